//! A report as tables for a terminal of 80 columns.

use std::fmt::{self, Display, Formatter};

use super::{Protocol, Report, report::Quality};
use crate::document::{ABSENT, Document};

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn figure(value: Option<f64>) -> String {
    value.map_or(ABSENT.into(), |value| format!("{value:.3}"))
}

fn with_deviation(mean: Option<f64>, deviation: Option<f64>) -> String {
    mean.zip(deviation)
        .map_or(ABSENT.into(), |(mean, deviation)| format!("{mean:.3} ({deviation:.2})"))
}

fn precision(quality: Quality) -> String {
    with_deviation(quality.precision, quality.precision_deviation)
}

fn f_score(quality: Quality) -> String {
    with_deviation(quality.f, quality.f_deviation)
}

fn p_value(value: Option<f64>) -> String {
    value.map_or(ABSENT.into(), |value| format!("{value:.4}"))
}

fn table<const N: usize>(
    out: &mut Formatter,
    title: &str,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let mut document = Document::default();
    document.heading(title);
    document.table(&header, rows.into_iter().map(|row| row.map(Into::into).into()));
    writeln!(out, "\n{}", document.to_string().trim_end())
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let how = match self.protocol {
            Protocol::Folds => "in five folds, each after training on all earlier pairs",
            Protocol::Replay => "in date order, with every reply learned before the next request",
            Protocol::Published => "by the methods as published, in five shuffled folds",
        };
        writeln!(out, "{} of {} requests were answered\n{how}.", self.cases, self.pairs)?;
        writeln!(
            out,
            "Scores are word overlap with the reply really sent; deviations are in brackets."
        )?;
        self.methods_tables(out)?;
        self.selection_tables(out)?;
        self.recommended_tables(out)
    }
}

impl Report {
    fn methods_tables(&self, out: &mut Formatter) -> fmt::Result {
        let rows = self.methods.iter().map(|(method, it)| {
            [
                method.to_string(),
                percent(it.coverage),
                precision(it.quality),
                f_score(it.quality),
                percent(it.unique_coverage),
            ]
        });
        table(
            out,
            "Each method, where it is confident",
            ["Method", "Coverage", "Precision", "F", "Only it"],
            rows,
        )?;
        writeln!(out, "Together they cover {}.", percent(self.combined_coverage))?;
        let rows = self.methods.iter().map(|(method, it)| {
            let [alone, cost, shown] = [it.f_alone, it.removal_cost, it.removal_cost_best_shown]
                .map(|value| figure(Some(value)));
            [method.to_string(), percent(it.chosen), alone, cost, shown]
        });
        let header = ["Method", "Chosen", "F alone", "F lost without it", "Best shown F lost"];
        table(out, "What each method adds, over all requests", header, rows)
    }

    fn selection_tables(&self, out: &mut Formatter) -> fmt::Result {
        let rows = self.selection.iter().map(|(policy, it)| {
            let ready_f = with_deviation(it.ready_f, it.ready_f_deviation);
            let ready_precision = with_deviation(it.ready_precision, it.ready_precision_deviation);
            [
                format!("{policy:?}"),
                f_score(it.quality),
                precision(it.quality),
                ready_f,
                ready_precision,
                percent(it.ready_coverage),
            ]
        });
        let title = format!(
            "Choosing a method: all cases, then those with precision estimated at {} or more",
            self.settings.ready_precision
        );
        table(out, &title, ["Policy", "F", "Precision", "F", "Precision", "Coverage"], rows)?;
        writeln!(
            out,
            "Random and Gold go by real precision. Weighted50 has {} of Gold50's F.",
            figure(self.share_of_gold)
        )?;
        let rows = self.comparisons.iter().map(|it| {
            let [f, precision] =
                [it.f_difference, it.precision_difference].map(|value| format!("{value:+.3}"));
            [
                format!("{:?} - {:?}", it.policy, it.against),
                f,
                p_value(it.f_p_value),
                precision,
                p_value(it.precision_p_value),
            ]
        });
        table(
            out,
            "Paired t-tests, over all cases",
            ["Difference", "F", "p", "Precision", "p"],
            rows,
        )
    }

    fn recommended_tables(&self, out: &mut Formatter) -> fmt::Result {
        let recommended = &self.recommended;
        let rows = (1..).zip(&recommended.calibration).map(|(fifth, it)| {
            [format!("{fifth}"), figure(Some(it.estimated)), figure(Some(it.real))]
        });
        table(
            out,
            "Precision of the recommended reply, in fifths by estimate",
            ["Fifth", "Estimated", "Real"],
            rows,
        )?;
        writeln!(
            out,
            "Mean error {}; correlation {}.",
            figure(recommended.calibration_error),
            figure(recommended.correlation)
        )?;
        let rows = recommended.precision_by_coverage.iter().map(|it| {
            [format!("{:.1} or more", it.estimated), percent(it.coverage), figure(it.precision)]
        });
        let ready = [
            "called ready".into(),
            percent(recommended.ready),
            figure(recommended.ready_precision),
        ];
        table(
            out,
            "Precision against coverage",
            ["Estimate", "Coverage", "Real precision"],
            rows.chain([ready]),
        )?;
        let rows = self.holds.iter().map(|(hold, &share)| [hold.label().into(), percent(share)]);
        table(out, "Holds on the recommended reply", ["Hold", "Share"], rows)?;

        let Some(replay) = &self.replay else { return Ok(()) };
        let baselines =
            replay.baselines.iter().map(|(baseline, &quality)| (baseline.label(), quality));
        let rows = [("recommended", recommended.quality)].into_iter().chain(baselines);
        let rows = rows.map(|(name, quality)| [name.into(), f_score(quality), precision(quality)]);
        table(out, "Against simpler ways", ["Reply", "F", "Precision"], rows)?;
        writeln!(
            out,
            "Completion saves {} of the keystrokes in typing the real reply.",
            percent(replay.keystrokes_saved)
        )?;
        writeln!(out, "\n{}", replay.summary)
    }
}
