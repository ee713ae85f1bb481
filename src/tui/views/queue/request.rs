//! The request's pane: the conversation with its notes, newest first, and what else there is to know.

use jiff::Timestamp;
use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::Style,
    text::{Line, Span},
};

use super::{layout::Need, list};
use crate::{
    desk::{Action, Author, Priority, Status, ThreadMessage, Urgency, when},
    mail::topic,
    printable::count,
    suggest::Article,
    tui::{
        App,
        app::{ARTICLE_LINKS, Current},
        keymap::Command,
        letters,
        page::{Page, cut},
        widgets::Canvas,
    },
};

/// No pane is taller, so no more rows are needed to choose a layout.
const MOST_ROWS: usize = 100;
/// On a screen this tall, each article has a row of its own.
const ROOMY_ROWS: u16 = 40;

/// The rows that it would like.
pub fn need(width: u16, app: &App) -> Need {
    let Some(current) = &app.current else { return Need::default() };
    Need::of(page(Page::new(width, MOST_ROWS), current, app))
        .plus(aside(width, current, app).len() as u16)
}

/// What stays in view under the message, however that is scrolled.
fn aside(width: u16, current: &Current, app: &App) -> Vec<Line<'static>> {
    let mut page = Page::new(width, 3);

    let mut advice = current.advice.clone();
    advice.tags.retain(|tag| !current.request.tags.contains(tag));
    let key =
        app.keymap.name(if advice.tags.is_empty() { Command::Escalate } else { Command::Tag });
    let topic = app.queue.selected().and_then(list::topic);
    let tags = current.request.tags.iter().map(|tag| format!("#{tag}"));
    let labels = topic.map(|topic| format!("Topic: {topic}")).into_iter().chain(tags);
    let labels = labels.chain(advice.describe().map(|it| format!("{it} ({key})")));
    // Run together, since each row here is one fewer of the message.
    let mut all = facts(current, app);
    let warnings = [(0..all.join(" · ").len(), app.theme.warning)];
    all.extend(labels);
    page.marked(&all.join(" · "), app.theme.accent, &warnings);
    page.rows.extend(articles(width.into(), app));
    page.rows
}

/// The articles, each after the key that inserts its link: one row for all, unless room is ample.
fn articles(width: usize, app: &App) -> Vec<Line<'static>> {
    let articles = app.articles();
    let per_row = if app.geometry.screen_rows >= ROOMY_ROWS { 1 } else { articles.len().max(1) };
    let keyed: Vec<_> =
        ARTICLE_LINKS.iter().map(|&command| app.keymap.name(command)).zip(articles).collect();
    let row = |keyed: &[(String, &Article)]| {
        let mut line = Line::default();
        for (at, (key, article)) in keyed.iter().enumerate() {
            let room = width.saturating_sub(line.width()) / (keyed.len() - at);
            line.push_span(Span::styled(format!("{key}↗ "), app.theme.accent.bold()));
            line.push_span(Span::styled(
                cut(&article.title, room.saturating_sub(key.len() + 3)) + " ",
                app.theme.accent,
            ));
        }
        line
    };
    keyed.chunks(per_row).map(row).collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    let Some(current) = &app.current else { return };
    let request = &current.request;
    let waited = when::brief(app.now.duration_since(request.waiting_since));
    let until = |time| when::brief(app.now.duration_until(time));
    let deadline = app.settings.deadline(request);
    let remark = match (request.status, request.returns_at) {
        (Status::Open, Some(time)) => format!("back in {}", until(time)),
        (_, Some(time)) => format!("follow up in {}", until(time)),
        _ if list::urgency(request, deadline, app) == Urgency::Overdue => {
            format!("{waited}, overdue")
        }
        (Status::Open, None) => {
            deadline.map_or(waited.clone(), |it| format!("{waited}, due in {}", until(it.due)))
        }
        (_, None) => request.standing(),
    };
    let title = format!("{} {}", request.id, request.inquiry.byline(&app.zone));
    let (rows, columns) = canvas.pane_margins();
    let is_cut = need(area.width - columns, app).tight + rows > area.height;
    let scroll_key = app.keymap.name(Command::RequestDown);
    let remark = if is_cut { format!("{scroll_key}: more · {remark}") } else { remark };
    let inside = canvas.pane(area, &title, &remark);
    let aside = aside(inside.width, current, app);
    let below = Length((aside.len() as u16).min(inside.height / 2));
    let [inside, below] = Layout::vertical([Fill(1), below]).areas(inside);
    canvas.rows(below, aside);
    let mut scroll = current.request_scroll;
    // Twice over, since every other row may be empty.
    let needed = 2 * (scroll + usize::from(inside.height) + 1);
    let mut page = page(Page::new(inside.width, needed), current, app);
    if page.rows.len() > inside.height.into() {
        page.close_up();
    }
    let is_at_end = canvas.scrolled(inside, &page.rows, &mut scroll);
    // A single follow-up is at the top.
    let is_seen = !request.thread.is_empty()
        && (is_at_end || request.unanswered() <= 2)
        && app.dialogs.is_empty();
    canvas.wheel(area, Command::RequestDown, Command::RequestUp);
    if let Some(current) = &mut app.current {
        current.request_scroll = scroll;
        current.is_thread_seen |= is_seen;
    }
}

fn page(mut page: Page, current: &Current, app: &App) -> Page {
    let Current { request, details, .. } = current;
    page.text(&request.inquiry.subject, Style::new().bold());
    let mut notes = details.decisions.iter().rev().filter(|one| is_note(one.action)).peekable();
    let mut write_notes = |page: &mut Page, after: Option<Timestamp>| {
        while let Some(note) = notes.next_if(|note| Some(note.made_at) >= after) {
            page.blank();
            letters::decision(page, note, app);
        }
    };
    if request.thread.is_empty() {
        page.text(&request.inquiry.text, Style::new());
    }
    // The latest message leads, even where a note is newer.
    for (at, ThreadMessage { author, content }) in request.thread.iter().enumerate() {
        if at > 0 {
            write_notes(&mut page, content.date);
            page.blank();
        }
        let (side, style) = match author {
            Author::Customer => ("", app.theme.accent),
            Author::Staff => (" (the desk)", app.theme.good),
        };
        page.text(&format!("{}{side}", content.byline(&app.zone)), style);
        if *author == Author::Customer && topic(&content.subject) != topic(&request.inquiry.subject)
        {
            page.text(&content.subject, Style::new().bold());
        }
        page.text(&content.text, Style::new());
    }
    write_notes(&mut page, None);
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
    let merged = details.merged.iter().filter(|one| !one.is_joined()).count();
    let earlier = details.earlier.iter().filter(|one| one.author == Author::Customer).count();
    let owner = request.owner.as_ref().filter(|&name| {
        request.is_unfinished() && request.claimant_other_than(&app.operator) != Some(name)
    });
    let take = app.keymap.name(Command::Take);
    let facts = [
        request
            .claimant_other_than(&app.operator)
            .map(|name| format!("{name} is working on it ({take} takes over)")),
        is_sensitive.then(|| "▲ Sensitive".to_owned()),
        (request.priority != Priority::Normal).then(|| format!("Priority: {}", request.priority)),
        (request.replies > 0 && request.is_unfinished()).then(|| "Answered before".to_owned()),
        owner.map(|name| match *name == app.operator {
            true => "Yours".to_owned(),
            false => format!("{name} has it"),
        }),
        counted(notes, "note", Command::Conversation),
        counted(merged, "merged duplicate", Command::Conversation),
        counted(request.attachments.len(), "attachment", Command::Conversation),
        (!request.thread.is_empty())
            .then(|| format!("{} messages, newest first", request.thread.len())),
        counted(earlier, "other request", Command::Earlier),
    ];
    facts.into_iter().flatten().collect()
}
