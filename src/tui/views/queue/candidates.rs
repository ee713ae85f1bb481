//! The four candidates with their figures.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span},
};

use super::kind_of_case;
use crate::{
    desk::{Basis, Draft, Options, when},
    document::{figure, percent},
    records::Method,
    suggest::{Candidate, Reply, Suggestion},
    tui::{
        App,
        app::{Current, Showing, Target},
        keymap::Command,
        letters,
        page::{Page, cut, fit},
        views::guide,
        widgets::Canvas,
    },
};

const COMMANDS: [Command; 4] =
    [Command::DocRet, Command::DocPred, Command::SentPred, Command::SentHybrid];
/// The cells before the figures.
const NAME_WIDTH: usize = 16;
/// From this width on, a row says how likely its candidate is to be used.
const USABLE_WIDTH: usize = 68;
const GRID_LEGEND: &str = "conf prec rec";
/// With this many cells to spare, a row shows some of its candidate's text.
const GIST_WIDTH: usize = 16;
/// From this height on, each candidate shows its text.
const TALL: u16 = 16;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let Some(current) = &app.current else { return };
    let Some(suggestion) = &current.suggestion else {
        let text = match app.training {
            _ if !current.request.is_unfinished() => "None: this request is finished.".to_owned(),
            Some(stage) => format!("Training: {}. You can write meanwhile.", stage.label()),
            None => "Looking…".to_owned(),
        };
        let inside = canvas.pane(area, "Candidates", "");
        return canvas.text(inside, &text, app.theme.faint);
    };
    let (verdict, style) = match suggestion.is_ready() {
        true => ("● Ready", app.theme.good),
        false if suggestion.is_no_match() => ("No good match", app.theme.warning),
        false => ("Not ready", app.theme.accent),
    };
    if canvas.is_compact() {
        return draw_grid(
            canvas,
            area,
            Span::styled(format!(" {verdict} "), style.bold()),
            suggestion,
            app,
        );
    }
    let title = Line::from(vec![
        Span::styled(format!(" {}", fit(verdict, NAME_WIDTH)), style.bold()),
        Span::styled(" conf prec  rec    F ", app.theme.faint),
    ]);
    let refresh = app.keymap.name(Command::Refresh);
    let newer = current.newer.as_ref().map(|_| format!("{refresh}: newer")).unwrap_or_default();
    let mut inside = canvas.titled_pane(area, title, &newer);
    canvas.wheel(area, Command::NextCandidate, Command::PreviousCandidate);
    if inside.height >= TALL {
        let mut legend = Page::whole(inside.width);
        guide::glossary(&mut legend, &guide::NUMBERS, 5, app.theme.faint.bold(), app.theme.faint);
        let below = Constraint::Length(legend.rows.len() as u16);
        let [cards, below] = Layout::vertical([Constraint::Fill(1), below]).areas(inside);
        canvas.rows(below, legend.rows);
        inside = cards;
    }
    let height = (inside.height / 4).max(1);
    for (at, candidate) in suggestion.candidates.iter().enumerate() {
        let card = Rect { y: inside.y + at as u16 * height, height, ..inside }.intersection(inside);
        let target = Target::Button(COMMANDS[at]);
        if height > 1 {
            let text = text(candidate, suggestion, current, card, app);
            let below = Rect { y: card.y + 1, height: height - 1, ..card };
            canvas.item(below, text, false, target);
        }
        let is_chosen = current.showing() == Some(Showing::Candidate(candidate.method));
        let mut row = figures(candidate, suggestion, Detail::Full, inside.width.into(), app);
        let room = usize::from(inside.width).saturating_sub(row.width() + 1);
        if height == 1 && room >= GIST_WIDTH {
            row.push_span(Span::styled(
                format!(" {}", gist(candidate, suggestion, room)),
                app.theme.faint.italic(),
            ));
        }
        canvas.item(Rect { height: card.height.min(1), ..card }, vec![row], is_chosen, target);
    }
}

/// On a small screen: two rows of two, under the verdict and the likeliest kind of case.
fn draw_grid(canvas: &mut Canvas, area: Rect, verdict: Span, all: &Suggestion, app: &App) {
    let mut title = Line::from(verdict);
    let kind = all.clusters.first().filter(|_| !all.is_no_match()).map(|likeliest| {
        format!("· {}, {} ", kind_of_case(&likeliest.centroid), percent(likeliest.posterior))
    });
    let room = usize::from(area.width).saturating_sub(title.width() + GRID_LEGEND.len() + 3);
    title.extend(kind.filter(|kind| kind.chars().count() <= room).map(Span::raw));
    let inside = canvas.titled_pane(area, title, GRID_LEGEND);
    canvas.wheel(area, Command::NextCandidate, Command::PreviousCandidate);
    let showing = app.current.as_ref().and_then(Current::showing);
    let columns = Layout::horizontal([Constraint::Fill(1); 2]).spacing(2);
    let cells = inside.rows().flat_map(|row| columns.areas::<2>(row));
    for (cell, candidate) in cells.zip(&all.candidates) {
        let row = figures(candidate, all, Detail::Brief, cell.width.into(), app);
        let target = Target::Button(COMMANDS[candidate.method.index()]);
        canvas.item(cell, vec![row], showing == Some(Showing::Candidate(candidate.method)), target);
    }
}

/// How many of a candidate's figures and remarks there is room for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Brief,
    Full,
}

fn figures(
    candidate: &Candidate,
    all: &Suggestion,
    detail: Detail,
    width: usize,
    app: &App,
) -> Line<'static> {
    let (method, theme) = (candidate.method, &app.theme);
    let key = fit(&app.keymap.name(COMMANDS[method.index()]), 2);
    let star = if all.starred() == Some(method) { "★ " } else { "  " };
    let estimate = candidate.estimate;
    let confidence = figure(candidate.confidence);
    let precision = percent(estimate.map(|estimate| estimate.precision));
    let recall = percent(estimate.map(|estimate| estimate.recall));
    let f = figure(estimate.map(|estimate| estimate.f));
    let figures = match detail {
        Detail::Brief => format!("{method:<12}{confidence:>4}{precision:>5}{recall:>4} "),
        Detail::Full => format!("{method:<12}{confidence:>5}{precision:>5}{recall:>5}{f:>5} "),
    };
    let holds = candidate.reply.as_ref().map(|reply| reply.holds()).unwrap_or_default();
    let mut remarks: Vec<_> =
        all.same_as(method).map(|one| same_as(one, app)).into_iter().collect();
    match candidate.reply {
        None => remarks.push("nothing".to_owned()),
        // Its row is dimmed, which has to do where the other remarks leave no room.
        Some(_) if detail == Detail::Brief && !(remarks.is_empty() && holds.is_empty()) => {}
        Some(_) if !candidate.confident => remarks.push("weak".to_owned()),
        Some(_) => {}
    }
    let usable = candidate.usefulness.filter(|_| detail == Detail::Full && width >= USABLE_WIDTH);
    remarks.splice(0..0, usable.map(|it| format!("usable {:>3}", percent(it.usable))));
    let remarks: String = remarks.iter().map(|remark| format!("{remark} ")).collect();
    let room = width.saturating_sub(4 + figures.chars().count() + remarks.len());
    let named = format!("hold: {}", letters::hold_names(&holds));
    let hold = match holds.len() {
        0 => String::new(),
        _ if named.len() <= room => named,
        several @ 2.. if room > 7 => format!("{several} holds"),
        _ => "hold".to_owned(),
    };
    Line::from(vec![
        Span::styled(key, theme.accent.bold()),
        Span::styled(star, theme.good),
        Span::styled(figures, weight(candidate, all, app)),
        Span::styled(remarks, theme.faint),
        Span::styled(hold, theme.warning),
    ])
}

/// A candidate that is weak or clearly outdone is dimmed, unless it is the one with the star.
fn weight(candidate: &Candidate, all: &Suggestion, app: &App) -> Style {
    let is_doubted = candidate.set_aside || !candidate.confident || all.is_no_match();
    if is_doubted && all.starred() != Some(candidate.method) {
        app.theme.faint
    } else {
        Style::new()
    }
}

/// What a candidate is, with its chance of being used if its row had no room for that.
fn caption(candidate: &Candidate, width: usize) -> String {
    let usable = candidate.usefulness.filter(|_| width < USABLE_WIDTH);
    let usable = usable.map(|it| format!("Usable {}. ", percent(it.usable))).unwrap_or_default();
    match &candidate.approved {
        Some(name) => format!("{usable}Approved: {name}"),
        None => usable + guide::METHODS[candidate.method.index()].1,
    }
}

/// The start of what a candidate says and the recommended one does not.
fn gist(candidate: &Candidate, all: &Suggestion, width: usize) -> String {
    let usual = all
        .starred()
        .map(|method| all.candidate(method))
        .and_then(|one| one.reply.as_ref())
        .map(Reply::text);
    let sentences = candidate.reply.iter().flat_map(|reply| &reply.sentences);
    let own = sentences.filter(|one| usual.as_ref().is_none_or(|usual| !usual.contains(&one.text)));
    cut(&own.map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" "), width)
}

fn same_as(method: Method, app: &App) -> String {
    format!("= {}", app.keymap.name(COMMANDS[method.index()]))
}

/// As much of a candidate's text as fits under its figures, run together to save rows.
fn text(
    candidate: &Candidate,
    all: &Suggestion,
    current: &Current,
    card: Rect,
    app: &App,
) -> Vec<Line<'static>> {
    let rows = usize::from(card.height).saturating_sub(2).max(1);
    let mut page = Page::new(card.width, rows + 1);
    let caption = caption(candidate, card.width.into());
    page.hanging(Span::raw("    "), |page| page.text(&caption, app.theme.accent.italic()));
    page.hanging(Span::raw("    "), |page| match all.same_as(candidate.method) {
        Some(earlier) => page.text(&format!("The same as {earlier}."), app.theme.faint),
        None => {
            let options = Options::for_request(&current.request, &app.settings);
            let mut draft = Draft::new(Basis::from(candidate), options);
            draft.text = draft.text.replace("\n\n", " ").replace('\n', " ");
            let style = weight(candidate, all, app);
            page.marked(&draft.text, style, &letters::marks(&draft, &app.theme));
            page.text(&last_used(candidate, app), app.theme.faint.italic());
        }
    });
    if page.rows.len() > rows {
        page.rows.truncate(rows - 1);
        let rest = format!("    … {}", last_used(candidate, app));
        page.rows.push(Line::styled(rest, app.theme.faint.italic()));
    }
    page.rows
}

pub fn last_used(candidate: &Candidate, app: &App) -> String {
    let date = candidate.last_used.map(|time| when::date(time, &app.zone));
    date.map(|date| format!("last used {date}")).unwrap_or_default()
}
