//! The request's pane: the new text, any duplicates and the notes, and what else there is to know.

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    text::Line,
};

use super::{layout::Need, list::is_overdue};
use crate::{
    desk::{Action, Author, Status, when},
    printable::count,
    tui::{App, app::Current, keymap::Command, letters, page::Page, widgets::Canvas},
};

/// No pane is taller, so no more rows are needed to choose a layout.
const MOST_ROWS: usize = 100;

/// The rows that it would like.
pub fn need(width: u16, app: &App) -> Need {
    let Some(current) = &app.current else { return Need::default() };
    Need::of(page(Page::new(width, MOST_ROWS), current, app))
        .plus(aside(width, current, app).len() as u16)
}

/// What stays in view under the message, however that is scrolled.
fn aside(width: u16, current: &Current, app: &App) -> Vec<Line<'static>> {
    let mut page = Page::new(width, 2);
    page.text(&facts(current, app).join(" · "), app.theme.warning);
    page.rows
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    let Some(current) = &app.current else { return };
    let request = &current.request;
    let waited = when::brief(app.now.duration_since(request.waiting_since));
    let until = |time| when::brief(app.now.duration_until(time));
    let remark = match (request.status, request.returns_at) {
        (Status::Open, Some(time)) => format!("back in {}", until(time)),
        (_, Some(time)) => format!("follow up in {}", until(time)),
        _ if is_overdue(request, app) => format!("{waited}, overdue"),
        (Status::Open, None) => waited,
        (_, None) => request.standing(),
    };
    let title = format!("{} {}", request.id, letters::byline(&request.inquiry, &app.zone));
    let inside = canvas.pane(area, &title, &remark);
    let aside = aside(inside.width, current, app);
    let below = Length((aside.len() as u16).min(inside.height / 2));
    let [inside, below] = Layout::vertical([Fill(1), below]).areas(inside);
    canvas.rows(below, aside);
    let mut scroll = current.request_scroll;
    // Twice over, since every other row may be empty.
    let needed = 2 * (scroll + usize::from(inside.height) + 1);
    let mut page = page(Page::new(inside.width, needed), current, app);
    if canvas.is_compact() && page.rows.len() > inside.height.into() {
        page.close_up();
    }
    canvas.scrolled(inside, &page.rows, &mut scroll);
    canvas.wheel(area, Command::RequestDown, Command::RequestUp);
    if let Some(current) = &mut app.current {
        current.request_scroll = scroll;
    }
}

fn page(mut page: Page, current: &Current, app: &App) -> Page {
    let Current { request, details, .. } = current;
    letters::message(&mut page, &request.inquiry);
    for duplicate in &details.merged {
        page.blank();
        let how = if duplicate.inquiry.follow_up { "Wrote again," } else { "Merged" };
        let byline = letters::byline(&duplicate.inquiry, &app.zone);
        page.text(&format!("{how} {}: {byline}", duplicate.id), app.theme.faint);
        letters::message(&mut page, &duplicate.inquiry);
    }
    for note in details.decisions.iter().filter(|one| is_note(one.action)) {
        page.blank();
        letters::decision(&mut page, note, app);
    }
    page
}

fn is_note(action: Action) -> bool {
    matches!(action, Action::Note | Action::Escalate)
}

/// What is worth knowing before answering, with the keys that lead to it.
fn facts(current: &Current, app: &App) -> Vec<String> {
    let Current { request, details, .. } = current;
    let counted = |number, noun, command| {
        (number > 0).then(|| format!("{} ({})", count(number, noun), app.keymap.name(command)))
    };
    let is_sensitive = app.queue.selected().is_some_and(|row| row.is_sensitive);
    let notes = details.decisions.iter().filter(|one| is_note(one.action)).count();
    let thread = details.conversation.len().saturating_sub(request.replies as usize);
    let earlier = details.earlier.iter().filter(|one| one.author == Author::Customer).count();
    let owner = request
        .owner
        .as_ref()
        .filter(|&name| request.is_unfinished() && request.rival_of(&app.operator) != Some(name));
    let take = app.keymap.name(Command::Take);
    let facts = [
        request
            .rival_of(&app.operator)
            .map(|name| format!("{name} is working on it ({take} takes over)")),
        is_sensitive.then(|| "▲ Sensitive".to_owned()),
        (request.replies > 0 && request.is_unfinished()).then(|| "Answered before".to_owned()),
        owner.map(|name| match *name == app.operator {
            true => "Yours".to_owned(),
            false => format!("{name} has it"),
        }),
        counted(notes, "note", Command::Conversation),
        counted(details.merged.len(), "merged duplicate", Command::Conversation),
        counted(request.attachments.len(), "attachment", Command::Conversation),
        counted(if thread > 1 { thread } else { 0 }, "message", Command::Conversation),
        counted(earlier, "other request", Command::Earlier),
    ];
    facts.into_iter().flatten().collect()
}
