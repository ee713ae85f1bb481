//! The results as people read them.

use jiff::SignedDuration;

use super::{Fates, MethodFates, Results};
use crate::{
    desk::{Informativeness, when},
    document::{ABSENT, Document, Run, Tone, gauge, percent, row},
    printable::count,
};

const COLUMNS: [&str; 7] = ["", "accepted", "edited", "written", "escalated", "flagged", ""];
const LEGEND: &str = "█ accepted  ▓ edited  ░ written afresh  · escalated";
const STACK_WIDTH: u32 = 14;

impl Results {
    /// The totals by method, the estimates against reality, the waits and the ratings.
    pub fn overview(&self) -> Document {
        let mut document = Document::default();
        let Self { since, total, .. } = self;
        if *total == Fates::default() {
            document.text(format!("No request has been answered or escalated here since {since}."));
            return document;
        }
        let share = |part: u32| percent(part as f32 / total.handled().max(1) as f32);
        document.text(Tone::Strong.of(format!(
            "Since {since}, operators dealt with {}: {} with a suggestion as it stood, and {} \
             with an edited one.",
            count(total.handled() as usize, "request"),
            share(total.accepted),
            share(total.edited),
        )));
        document.heading("By method");
        let rows = self.methods.iter().map(|one| fates(name(one).into(), one.fates));
        document.table(&COLUMNS, rows.chain([fates(Tone::Strong.of("All"), *total)]));
        document.remark(LEGEND);

        self.drafts.write(&mut document);
        self.write_calibration(&mut document);
        self.write_waits(&mut document);
        if self.informativeness.iter().any(|method| method.mean.is_some()) {
            document.heading("Informativeness in the weekly samples, from 0 to 3");
            Informativeness::write(&self.informativeness, 12, &mut document);
        }
        document
    }

    /// Each week, with its methods under it.
    pub fn weekly(&self) -> Document {
        let mut document = Document::default();
        if !self.weeks.is_empty() {
            document.heading("By week and method");
            let rows = self.weeks.iter().flat_map(|week| {
                let methods = week.methods.iter();
                let methods = methods.map(|one| fates(format!(" {}", name(one)).into(), one.fates));
                [fates(Tone::Strong.of(week.week.to_string()), week.total)]
                    .into_iter()
                    .chain(methods)
            });
            document.table(&COLUMNS, rows);
        }
        document
    }

    fn write_calibration(&self, document: &mut Document) {
        if self.calibration.is_empty() {
            return;
        }
        document.heading("Estimated against real precision of the recommended reply");
        let rows = self.calibration.iter().map(|range| {
            row![
                &range.range,
                range.replies.to_string(),
                range.unchanged.to_string(),
                percent(range.estimated),
                gauge(range.estimated, 10),
                percent(range.real),
                gauge(range.real, 10),
            ]
        });
        document.table(&["", "replies", "unchanged", "estimated", "", "real", ""], rows);
        document.remark("A reply sent unchanged is compared with itself, which flatters it.");
    }

    fn write_waits(&self, document: &mut Document) {
        if self.first_reply.replies == 0 {
            return;
        }
        document.heading("Time to first reply");
        let weeks = self.weeks.iter().map(|week| (week.week.to_string().into(), week.first_reply));
        let all: Vec<_> = weeks.chain([(Tone::Strong.of("All"), self.first_reply)]).collect();
        let longest = all.iter().filter_map(|(_, waits)| waits.median_seconds).fold(1, i64::max);
        let rows = all.into_iter().map(|(name, waits)| {
            row![
                name,
                waits.replies.to_string(),
                waiting_time(waits.p90_seconds),
                waiting_time(waits.median_seconds),
                gauge(waits.median_seconds.unwrap_or(0) as f32 / longest as f32, 20),
            ]
        });
        document.table(&["week of", "replies", "9 in 10", "median", ""], rows);
    }
}

pub(super) fn waiting_time(seconds: Option<i64>) -> String {
    seconds.map_or_else(|| ABSENT.to_owned(), |it| when::brief(SignedDuration::from_secs(it)))
}

fn name(fates: &MethodFates) -> String {
    fates.method.map_or_else(|| "Search or none".to_owned(), |method| method.to_string())
}

fn fates(name: Run, fates: Fates) -> Vec<Run> {
    let Fates { accepted, edited, written, escalated, flagged } = fates;
    let mut cells = vec![name];
    cells.extend([accepted, edited, written, escalated, flagged].map(|n| n.to_string().into()));
    // Each part ends where the running total does, so that rounding never changes the length.
    let (mut stack, mut so_far, whole) = (Vec::new(), 0, fates.handled().max(1));
    for (part, shade) in [(accepted, '█'), (edited, '▓'), (written, '░'), (escalated, '·')] {
        so_far += part;
        stack.resize(((so_far * STACK_WIDTH + whole / 2) / whole) as usize, shade);
    }
    cells.push(Tone::Accent.of(String::from_iter(stack)));
    cells
}
