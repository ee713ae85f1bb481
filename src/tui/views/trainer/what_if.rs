//! What if: try the settings that choose among candidates, see what they would have done, and save.

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    symbols::Marker,
    widgets::{Axis, Chart, Dataset, GraphType},
};

use super::Tab;
use crate::{
    desk::Tuning,
    document::{Document, Run, Tone, figure, gauge, percent, row},
    printable::count,
    records::Method,
    suggest::{Estimator, WhatIf},
    tui::{Amendment, App, Outlook, cursor::Cursor, keymap::Command, views::Hint, widgets::Canvas},
};

pub const HINTS: &[Hint] = &[
    (Command::Down, "next setting"),
    (Command::Less, "less"),
    (Command::More, "more"),
    (Command::Save, "save"),
    (Command::Reset, "reset"),
    (Command::NextView, "next view"),
    (Command::NextFilter, "next request"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

#[derive(Clone, Copy)]
pub enum Setting {
    Weight,
    Estimator,
    Readiness,
    Alpha,
}

pub const SETTINGS: [Setting; 4] =
    [Setting::Weight, Setting::Estimator, Setting::Readiness, Setting::Alpha];

#[derive(Default)]
pub struct State {
    /// None while they are the saved ones.
    tried: Option<Tuning>,
    pub outlook: Option<Box<Outlook>>,
}

pub fn tried(app: &App) -> Tuning {
    app.trainer.what_if.tried.unwrap_or_else(|| app.settings.tuning())
}

impl Setting {
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Weight => ("w", "higher prefers precise replies"),
            Self::Estimator => ("estimator", "all clusters, or the likeliest"),
            Self::Readiness => ("ready precision", "higher calls fewer ready"),
            Self::Alpha => ("cohesion's α", "shows only after a retraining"),
        }
    }

    fn value(self, Tuning { selection, cohesion_alpha }: Tuning) -> String {
        match self {
            Self::Weight => figure(selection.precision_weight),
            Self::Estimator => format!("{:?}", selection.estimator).to_lowercase(),
            Self::Readiness => figure(selection.ready_precision),
            Self::Alpha => figure(cohesion_alpha),
        }
    }

    fn step(self, Tuning { selection, cohesion_alpha }: &mut Tuning, direction: f32) {
        // In whole hundredths, so that steps never gather a rounding error.
        let step = |value: &mut f32, size: f32, most: f32| {
            *value = ((100.0 * *value).round() + direction * size).clamp(0.0, most) / 100.0;
        };
        match (self, selection.estimator) {
            (Self::Weight, _) => step(&mut selection.precision_weight, 5.0, 100.0),
            (Self::Estimator, Estimator::Max) => selection.estimator = Estimator::Weighted,
            (Self::Estimator, Estimator::Weighted) => selection.estimator = Estimator::Max,
            (Self::Readiness, _) => step(&mut selection.ready_precision, 2.0, 100.0),
            (Self::Alpha, _) => step(cohesion_alpha, 1.0, 50.0),
        }
    }
}

pub fn run(command: Command, app: &mut App) {
    let (mut tuning, saved) = (tried(app), app.settings.tuning());
    let setting = SETTINGS[app.trainer.cursor(Tab::WhatIf).selected];
    match command {
        Command::More => setting.step(&mut tuning, 1.0),
        Command::Less => setting.step(&mut tuning, -1.0),
        Command::Reset => tuning = saved,
        Command::Save if tuning == saved => return app.tell("These are the saved settings."),
        Command::Save => return app.amend(Amendment::Tune(tuning)),
        _ => return app.run_correction(command, ""),
    }
    app.trainer.what_if.tried = Some(tuning);
    app.trainer.refresh();
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let outlook = app.trainer.what_if.outlook.as_ref()?;
    let is_roomy = area.width >= 150 && area.height >= 36;
    let (frame, _) = canvas.pane_margins();
    let [settings, effects, curve, sweep] = if is_roomy {
        let [left, curve] = Layout::horizontal([Length(84), Fill(1)]).areas(area);
        let [settings, effects, sweep] =
            Layout::vertical([Length(7), Length(17), Fill(1)]).areas(left);
        [settings, effects, curve, sweep]
    } else {
        let [settings, rest] = Layout::vertical([Length(5 + frame), Fill(1)]).areas(area);
        let [effects, curve] = Layout::horizontal([Length(44), Fill(1)]).areas(rest);
        [settings, effects, curve, Rect::ZERO]
    };

    let (tuning, saved) = (tried(app), app.settings.tuning());
    let inside = canvas.pane(settings, "Settings", if tuning == saved { "" } else { "not saved" });
    let rows = SETTINGS.map(|setting| {
        let ((name, effect), value) = (setting.describe(), setting.value(tuning));
        let value = Tone::Accent.of(format!("← {value:^8} →"));
        row![name, value, format!("{:8}", setting.value(saved)), Tone::Faint.of(effect)]
    });
    canvas.choices(inside, &["", "   trying", "saved", ""], rows, cursor);

    let cases = outlook.tried.cases;
    if cases == 0 {
        let inside = canvas.pane(effects, "What they would do", "");
        canvas.text(inside, "There is too little history to try them on yet.", app.theme.faint);
        return Some(());
    }
    let inside = canvas.pane(effects, &format!("On the latest {}", count(cases, "request")), "");
    canvas.document(inside, &consequences(outlook, if is_roomy { 40 } else { 8 }, app));
    draw_curve(canvas, curve, outlook);
    if is_roomy {
        let inside = canvas.pane(sweep, "As w goes from recall to precision", "");
        canvas.document(inside, &by_weight(outlook));
    }
    Some(())
}

fn consequences(outlook: &Outlook, bar_width: usize, app: &App) -> Document {
    let line = |name: String, of: &dyn Fn(&WhatIf) -> Option<f32>| -> Vec<Run> {
        let (tried, saved) = (of(&outlook.tried), of(&outlook.saved));
        let text =
            |share: Option<f32>| share.map_or(percent(None), |it| format!("{:.1}%", 100.0 * it));
        row![name, text(tried), gauge(tried.unwrap_or(0.0), bar_width), Tone::Faint.of(text(saved))]
    };
    let mut rows = vec![
        line("Ready".into(), &|it| Some(it.coverage)),
        line(" their precision".into(), &|it| it.covered_precision),
        line("All: precision".into(), &|it| Some(it.precision)),
        line(" recall".into(), &|it| Some(it.recall)),
        line(" F".into(), &|it| Some(it.f)),
    ];
    rows.extend(
        Method::ALL.map(|one| line(format!("★ {one}"), &|it| Some(it.chosen[one.index()]))),
    );
    let mut document = Document::default();
    document.table(&["", "trying", "", "saved"], rows);
    document.remark("Ready counts estimates, before holds.");
    if let (Some(current), Some(suggestion)) = (&app.current, &outlook.suggestion)
        && let Some(candidate) = suggestion.recommended()
    {
        let precision = percent(candidate.estimate.map(|estimate| estimate.precision));
        let verdict = if suggestion.is_ready() { "ready" } else { "not ready" };
        document.gap();
        document.text(format!(
            "{} gets {}: {precision}, {verdict}.",
            current.request.id, candidate.method
        ));
    }
    document
}

fn by_weight(outlook: &Outlook) -> Document {
    let mut document = Document::default();
    let rows = outlook.by_weight.iter().map(|(weight, it)| {
        let mut cells = row![format!("{weight:.1}")];
        for share in [it.precision, it.recall, it.coverage] {
            cells.extend(row![format!("{:.1}%", 100.0 * share), gauge(share, 14)]);
        }
        cells
    });
    document.table(&["w", "prec", "", "rec", "", "ready", ""], rows);
    document
}

/// Precision against coverage as the ready precision moves, with the setting that is being tried.
fn draw_curve(canvas: &mut Canvas, area: Rect, outlook: &Outlook) {
    let inside = canvas.pane(area, "Their precision", "◆ trying");
    let point = |it: &WhatIf| Some((f64::from(it.coverage), f64::from(it.covered_precision?)));
    let curve: Vec<_> = outlook.by_readiness.iter().filter_map(|(_, it)| point(it)).collect();
    let here = Vec::from_iter(point(&outlook.tried));
    // The axis starts at the fifth below the curve, which is flat on a good desk.
    let lowest = (5.0 * curve.iter().map(|point| point.1).fold(0.8, f64::min)).floor() / 5.0;
    let theme = canvas.theme;
    let axis = |low: f64| {
        let labels = [low, low.midpoint(1.0), 1.0].map(|share| percent(share as f32));
        Axis::default().bounds([low, 1.0]).labels(labels).style(theme.faint)
    };
    let line = Dataset::default().marker(Marker::Braille).graph_type(GraphType::Line);
    let mark = Dataset::default().marker(Marker::Custom('◆')).graph_type(GraphType::Scatter);
    let sets = vec![line.style(theme.accent).data(&curve), mark.style(theme.good).data(&here)];
    let chart = Chart::new(sets).x_axis(axis(0.0).title("share ready")).y_axis(axis(lowest));
    canvas.frame.render_widget(chart, inside);
}
