//! The reply's pane: exactly what the accept key would send, and to whom.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::{candidates::last_used, layout::Need};
use crate::{
    desk::{Action, Basis, Case, Draft, when},
    printable::excerpt,
    suggest::Reply,
    tui::{
        App,
        app::{Current, Showing, Target},
        keymap::{CASE_COMMANDS, Command},
        letters,
        page::{Page, cut, fit},
        views::guide,
        widgets::Canvas,
    },
};

/// The rows that a past case would like: its request, and three of its reply. A long message
/// leaves each case half of that.
const CASE_ROWS: u16 = 4;
/// The cells of a pane's width that its title cannot have.
const TITLE_MARGIN: usize = 5;

/// The rows for the recommended reply or the draft. The other candidates play no part, so that the
/// panes stay put while the operator looks through them.
pub fn need(width: u16, is_compact: bool, app: &App) -> Need {
    let Some(current) = &app.current else { return Need::default() };
    if current.has_no_match() && !app.drafts.contains_key(&current.request.id) {
        return Need { tight: CASE_ROWS, loose: 2 * (CASE_ROWS + 1) };
    }
    let recommended = current.suggestion.as_ref().and_then(|one| one.recommended());
    let usual = app.drafts.get(&current.request.id).map(|draft| (Showing::Draft, draft.clone()));
    let usual = usual.or_else(|| {
        let draft = Draft::new(Basis::from(recommended?), app.reply()?.options.clone());
        Some((Showing::Candidate(recommended?.method), draft))
    });
    let mut page = Page::new(width, 100);
    lay_out(&mut page, usual.as_ref(), is_compact, current, app);
    Need::of(page)
}

/// Fills the page, and returns its title.
fn lay_out(
    page: &mut Page,
    reply: Option<&(Showing, Draft)>,
    is_compact: bool,
    current: &Current,
    app: &App,
) -> String {
    let Some((showing, draft)) = reply else {
        outcome(page, current, app);
        return "Reply".to_owned();
    };
    let name = match showing {
        Showing::Candidate(method) => {
            let approved = current
                .suggestion
                .as_ref()
                .and_then(|all| all.candidate(*method).approved.as_ref());
            let approved = approved.map(|name| format!("approved: {}", cut(name, 28)));
            format!("{method}, {}", approved.as_deref().unwrap_or(guide::gloss(*method)))
        }
        _ => "Your draft".to_owned(),
    };
    if !is_compact {
        letters::outgoing(page, &current.request, draft, app, Style::new());
        return format!("Reply: {name}");
    }
    let to = format!("To: {}", letters::recipients(&current.request, draft));
    let title = format!("{name} · {to}");
    let fits = title.width() + TITLE_MARGIN <= page.width();
    letters::holds(page, draft, &app.theme, false);
    if !fits {
        page.text(&to, app.theme.faint);
    }
    letters::copies(page, draft, app);
    letters::options(page, draft, app);
    letters::body(page, draft, app, Style::new());
    if fits { title } else { name }
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    let Some(current) = &app.current else { return };
    if current.reply.is_none() && !current.nearest.is_empty() {
        return draw_nearest(canvas, area, &current.nearest, app);
    }
    let mut page = Page::whole(area.width - canvas.pane_margins().1);
    let title = lay_out(&mut page, current.reply.as_ref(), canvas.is_compact(), current, app);
    let candidate = current.candidate().filter(|_| current.showing() != Some(Showing::Draft));
    let remark = candidate.map(|candidate| last_used(candidate, app));
    let remark = remark.filter(|it| title.width() + it.len() + TITLE_MARGIN <= page.width());
    let inside = canvas.pane(area, &title, &remark.unwrap_or_default());
    if page.rows.len() > inside.height.into() {
        page.close_up();
    }
    let mut scroll = current.reply_scroll;
    let is_at_end = canvas.scrolled(inside, &page.rows, &mut scroll);
    canvas.wheel(area, Command::ReplyDown, Command::ReplyUp);
    if let Some(current) = &mut app.current {
        current.reply_scroll = scroll;
        if current.reply.is_some() {
            app.geometry.is_reply_seen_whole |= is_at_end;
            app.guard.reply_drawn(app.now);
        }
    }
}

/// The cases share the rows, so that all are in view.
fn draw_nearest(canvas: &mut Canvas, area: Rect, cases: &[Case], app: &App) {
    let cases = &cases[..cases.len().min(CASE_COMMANDS.len())];
    let read = format!("{} reads more", app.keymap.name(Command::Sources));
    let inside = canvas.pane(area, "The nearest past cases", &read);
    let places = Layout::vertical(vec![Constraint::Fill(1); cases.len()]).split(inside);
    for ((case, &place), command) in cases.iter().zip(places.iter()).zip(CASE_COMMANDS) {
        let (width, height) =
            (usize::from(place.width).saturating_sub(2), usize::from(place.height));
        let inquiry = &case.pair.inquiry;
        let date = inquiry
            .date
            .map(|date| format!(" {}", when::date(date, &app.zone)))
            .unwrap_or_default();
        let mut page = Page::whole(place.width);
        page.rows.push(Line::from(vec![
            Span::styled(fit(&app.keymap.name(command), 2), app.theme.accent.bold()),
            Span::styled(
                fit(&inquiry.words(), width.saturating_sub(date.len())),
                Style::new().bold(),
            ),
            Span::styled(date, app.theme.faint),
        ]));
        let reply = case.reply.as_ref().map_or_else(|| case.pair.response.clone(), Reply::text);
        let rows = height.saturating_sub(if height > 5 { 2 } else { 1 });
        // A reply that does not fit is run together. Wrapping wastes a few cells of each row.
        let mut whole = Page::new(width as u16, rows + 1);
        whole.text(&reply, Style::new());
        let reply = if whole.rows.len() <= rows {
            reply
        } else {
            excerpt(&reply, rows * width.saturating_sub(5))
        };
        page.hanging(Span::raw("  "), |page| page.text(&reply, Style::new()));
        canvas.item(place, page.rows, false, Target::Button(command));
    }
}

/// What became of a finished request, or what to do when there is no candidate.
fn outcome(page: &mut Page, current: &Current, app: &App) {
    if !current.request.is_unfinished() {
        let mut decisions = current.details.decisions.iter().rev();
        if let Some(last) = decisions.find(|one| !matches!(one.action, Action::Note | Action::Flag))
        {
            letters::decision(page, last, app);
        }
        if let Some(draft) = app.drafts.get(&current.request.id) {
            page.blank();
            page.text("Your unsent draft", app.theme.warning);
            page.text(&draft.text, Style::new());
        }
    } else if current.suggestion.is_some() {
        let [write, search, escalate] =
            [Command::Write, Command::Search, Command::Escalate].map(|key| app.keymap.name(key));
        let advice = format!("{write} writes one, {search} searches, and {escalate} escalates.");
        page.text(&format!("No past reply fits this request.\n{advice}"), Style::new());
    }
}
