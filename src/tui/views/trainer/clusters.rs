//! Clusters: the meta-learner's kinds of case on a map, with the request on screen among them.

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::Color,
    symbols::Marker,
    text::Span,
    widgets::canvas::{self, Points},
};

use super::{Tab, Trainer};
use crate::{
    document::{ABSENT, Document, Run, Tone, figure, gauge, percent, row},
    records::Method,
    suggest::{ClusterMap, MappedCluster},
    tui::{
        App,
        cursor::Cursor,
        keymap::Command,
        views::{Hint, queue::kind_of_case},
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Down, "next cluster"),
    (Command::Open, "examples"),
    (Command::NextFilter, "next request"),
    (Command::NextView, "next view"),
    (Command::ReplyDown, "scroll"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

const LEGEND: &str = "● single winner  ◐ several  ○ none  ★ this request";
/// From this width on, the table has every centroid.
const WIDE: u16 = 150;
const WIDE_TABLE: u16 = 98;

pub fn selected(trainer: &Trainer) -> Option<&MappedCluster> {
    trainer.map.as_ref()?.clusters.get(trainer.cursor(Tab::Clusters).selected)
}

pub fn run(command: Command, app: &mut App) {
    match selected(&app.trainer).filter(|_| command == Command::Open) {
        Some(cluster) => app.open_sheet("A cluster of past cases", details(cluster, app)),
        None => app.run_correction(command, ""),
    }
}

fn sign(cluster: &MappedCluster) -> (&'static str, &'static str) {
    match cluster.winners.len() {
        0 => ("○", "no winner"),
        1 => ("●", "single winner"),
        _ => ("◐", "several winners"),
    }
}

/// A cluster's posterior for the request on screen. An older copy's numbers mean other clusters.
fn posterior(cluster: &MappedCluster, app: &App) -> Option<f32> {
    let explanation = app.explanation().filter(|explanation| explanation.decision.is_none())?;
    explanation.suggestion.clusters.iter().find(|it| it.id == cluster.id).map(|it| it.posterior)
}

fn details(cluster: &MappedCluster, app: &App) -> Document {
    let mut document = Document::default();
    let rows = Method::ALL.map(|method| {
        let Some(centroid) = cluster.centroid[method.index()] else {
            return row![
                method.to_string(),
                ABSENT,
                ABSENT,
                "",
                ABSENT,
                "",
                Tone::Faint.of("silent")
            ];
        };
        row![
            method.to_string(),
            figure(centroid.confidence),
            percent(centroid.outcome.precision),
            gauge(centroid.outcome.precision, 14),
            percent(centroid.outcome.recall),
            gauge(centroid.outcome.recall, 14),
            Tone::Good.of(if cluster.winners.contains(&method) { "wins" } else { "" }),
        ]
    });
    document.table(&["centroid", "conf", "prec", "", "rec", "", ""], rows);
    app.trainer.write_examples(&mut document, &cluster.examples);
    document
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let map = app.trainer.map.as_ref()?;
    if map.clusters.is_empty() {
        let inside = canvas.pane(area, "Clusters", "");
        canvas.text(
            inside,
            "There is too little history to find kinds of case yet.",
            app.theme.faint,
        );
        return Some(());
    }
    let is_wide = area.width >= WIDE;
    let [plot, table, below] = if is_wide {
        let [left, right] = Layout::horizontal([Fill(1), Length(WIDE_TABLE)]).areas(area);
        let rows = (map.clusters.len() as u16 + 3).min(area.height / 2);
        let [table, below] = Layout::vertical([Length(rows), Fill(1)]).areas(right);
        [left, table, below]
    } else {
        let [top, below] = Layout::vertical([Fill(5), Fill(3)]).areas(area);
        let [plot, table] = Layout::horizontal([Fill(1), Length(43)]).areas(top);
        [plot, table, below]
    };

    let inside = canvas.pane(table, "Centroids", if is_wide { "conf and prec/rec" } else { "" });
    let names = Method::ALL.map(|method| method.to_string());
    let methods = names.iter().map(String::as_str).filter(|_| is_wide);
    let header: Vec<_> =
        ["no.", "cases", "posterior"].into_iter().chain(methods).chain([""]).collect();
    let rows = map.clusters.iter().map(|cluster| {
        let posterior = posterior(cluster, app).filter(|&it| it >= 0.005).map(percent);
        let mut cells = row![
            cluster.id.to_string(),
            percent(cluster.share),
            Tone::Good.of(posterior.unwrap_or_default())
        ];
        let centroids = Method::ALL.map(|method| {
            let text = cluster.centroid[method.index()].map(|centroid| centroid.to_string());
            let tone = if cluster.winners.contains(&method) { Tone::Plain } else { Tone::Faint };
            tone.of(text.unwrap_or_else(|| ABSENT.to_owned()))
        });
        cells.extend(centroids.into_iter().filter(|_| is_wide));
        cells.push(Run::from(match (&cluster.winners[..], sign(cluster)) {
            ([winner], (sign, _)) => format!("{sign} {winner} alone"),
            (_, (sign, kind)) => format!("{sign} {kind}"),
        }));
        cells
    });
    canvas.choices(inside, &header, rows, cursor);

    let cluster = &map.clusters[cursor.selected];
    draw_map(canvas, plot, map, cluster.id, app);
    let title =
        format!("Cluster {}: {}. {}", cluster.id, sign(cluster).1, kind_of_case(&cluster.centroid));
    canvas.details(below, &title, &details(cluster, app), cursor);
    Some(())
}

fn draw_map(canvas: &mut Canvas, area: Rect, map: &ClusterMap, selected: usize, app: &App) {
    let [across, up] = map.explained.map(percent);
    let inside = canvas.pane(area, "Principal components", &format!("→ {across} ↑ {up}"));
    let [plot, legend] = Layout::vertical([Fill(1), Length(1)]).areas(inside);
    let is_roomy = usize::from(legend.width) >= LEGEND.chars().count();
    let short = "wins: ● one ◐ several ○ none  ★ this";
    canvas.text(legend, if is_roomy { LEGEND } else { short }, app.theme.faint);

    let request = app.explanation().and_then(|explanation| map.place(&explanation.suggestion));
    let centres = map.clusters.iter().map(|cluster| cluster.point);
    let all: Vec<_> = map.experiences.iter().map(|it| it.0).chain(centres).chain(request).collect();
    // A label runs to the right of its point, and needs room there.
    let bounds = |axis: usize, room: f64| {
        let values = || all.iter().map(|point| f64::from(point[axis]));
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
        let span = (high - low).max(0.01);
        [low - 0.02 * span, high + room * span]
    };
    let cases = |of_selected: bool| -> Vec<_> {
        let own =
            map.experiences.iter().filter(|(_, cluster)| (*cluster == selected) == of_selected);
        own.map(|&([x, y], _)| (x.into(), y.into())).collect()
    };
    let theme = app.theme;
    let (across, up) = (bounds(0, 4.0 / f64::from(plot.width.max(8))), bounds(1, 0.02));
    let widget = canvas::Canvas::default().marker(Marker::Braille).x_bounds(across).y_bounds(up);
    let widget = widget.paint(|context| {
        let [faint, accent] = [theme.faint, theme.accent].map(|it| it.fg.unwrap_or(Color::Reset));
        context.draw(&Points { coords: &cases(false), color: faint });
        context.draw(&Points { coords: &cases(true), color: accent });
        // Later labels cover earlier ones, so the larger clusters and the selected one come last.
        let mut clusters: Vec<_> = map.clusters.iter().collect();
        clusters.sort_by(|a, b| {
            (a.id == selected).cmp(&(b.id == selected)).then(a.share.total_cmp(&b.share))
        });
        for cluster in clusters {
            let style =
                if cluster.id == selected { theme.accent.reversed() } else { theme.warning };
            let label =
                Span::styled(format!("{}{}", sign(cluster).0, cluster.id), style.bold().not_dim());
            context.print(cluster.point[0].into(), cluster.point[1].into(), label);
        }
        if let Some([x, y]) = request {
            context.print(
                x.into(),
                y.into(),
                Span::styled("★", theme.good.bold().not_dim().reversed()),
            );
        }
    });
    canvas.frame.buffer_mut().set_style(plot, theme.faint);
    canvas.frame.render_widget(widget, plot);
}
