//! The queue's pane. Only the rows in view are laid out.

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    desk::{Deadline, Order, Priority, Request, Status, Urgency, when},
    topics,
    tui::{
        App,
        app::{Row, Target},
        keymap::Command,
        page::fit,
        widgets::Canvas,
    },
};

/// From this height on, a request has two rows.
const TALL: u16 = 30;
/// From this width on, a row shows its topic and tags.
const WIDE: usize = 60;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    let (position, length) = (app.queue.position(), app.queue.len());
    let filter = app.queue.filter();
    let title = format!("{} {}", app.queue.label(filter), app.queue.search_text());
    let order = if filter.is_of_finished() { Order::Newest } else { app.queue.order() };
    let inside = canvas.pane(area, title.trim_end(), order.label());
    let height = if inside.height >= TALL { 2 } else { 1 };
    let rows = usize::from(inside.height / height).max(1);
    // One row beyond the selected one stays in view, to show what comes next.
    let lowest = (position + 1 + usize::from(rows > 2)).saturating_sub(rows);
    let top = app.geometry.queue_top.clamp(lowest, position).min(length.saturating_sub(rows));
    (app.geometry.queue_top, app.geometry.queue_rows) = (top, rows);

    canvas.wheel(area, Command::Down, Command::Up);
    for (offset, row) in app.queue.rows_from(top).take(rows).enumerate() {
        let y = inside.y + offset as u16 * height;
        let area = Rect { y, height, ..inside }.intersection(inside);
        let lines = lines(row, inside.width.into(), height == 2, app);
        canvas.item(area, lines, top + offset == position, Target::Row(top + offset));
    }
}

pub fn urgency(request: &Request, deadline: Option<Deadline>, app: &App) -> Urgency {
    match deadline {
        Some(deadline) => deadline.urgency(app.now),
        None if app.health.overdue_escalations.contains(&request.id) => Urgency::Overdue,
        None => Urgency::InTime,
    }
}

/// A row's topic, unless it has none in particular.
pub fn topic(row: &Row) -> Option<&str> {
    row.topic.as_deref().filter(|&name| name != topics::OTHER)
}

/// A row's tags and topic.
fn labels(row: &Row) -> impl Iterator<Item = String> {
    let tags = row.request.tags.iter().map(|tag| format!("#{tag}"));
    tags.chain(topic(row).map(str::to_owned))
}

fn lines(row: &Row, width: usize, is_tall: bool, app: &App) -> Vec<Line<'static>> {
    let (request, theme) = (&row.request, &app.theme);
    let is_sensitive = row.is_sensitive && request.is_unfinished();
    let (sign, style) = match (request.status, row.triage) {
        _ if app.queue.is_marked(request.id) => ("■", theme.accent),
        (Status::Answered, _) => ("✓", theme.good),
        (Status::Closed | Status::Automatic, _) => ("–", theme.faint),
        _ if request.claimant_other_than(&app.operator).is_some() => ("»", theme.accent),
        _ if app.drafts.contains_key(&request.id) => ("✎", theme.accent),
        _ if is_sensitive => ("▲", theme.bad),
        (_, Some(triage)) if triage.is_ready => ("●", theme.good),
        (_, Some(_)) => ("○", theme.faint),
        (_, None) => (" ", theme.faint),
    };
    let waited = when::brief(app.now.duration_since(request.waiting_since));
    let waited = match urgency(request, row.deadline, app) {
        Urgency::Overdue => Span::styled(format!("{waited:>4}! "), theme.bad),
        Urgency::DueSoon => Span::styled(format!("{waited:>4}~ "), theme.warning),
        Urgency::InTime => Span::styled(format!("{waited:>4}  "), theme.faint),
    };
    let priority = match request.priority {
        Priority::Urgent => " ↑↑",
        Priority::High => " ↑",
        Priority::Normal => "",
        Priority::Low => " ↓",
    };
    let mut group = priority.to_owned();
    group.extend((!request.thread.is_empty()).then(|| format!(" ({})", request.thread.len())));
    group.extend(
        Some(app.queue.group_size(row)).filter(|&size| size > 1).map(|size| format!(" ×{size}")),
    );
    let labels = || labels(row).collect::<Vec<_>>().join(" ");
    let beside =
        if width >= WIDE { format!("  {}", fit(&labels(), width / 5)) } else { String::new() };
    let room = width.saturating_sub(7 + group.width() + beside.width());
    let mut first = vec![Span::styled(sign, style), waited];
    let is_named = request.inquiry.customer.is_some() || request.inquiry.email.is_some();
    let name_width = match width {
        _ if is_tall => room,
        _ if !is_named => 0,
        ..30 => 8,
        _ => 11,
    };
    if is_tall && !is_named {
        first.push(Span::raw(fit(request.topic(), room)));
    } else if name_width > 0 {
        // A first name, or the start of an address, says more than a name cut short.
        let (sender, cells) = (request.sender(), name_width.saturating_sub(1));
        let start = sender.split([' ', '@']).next().filter(|_| sender.width() > cells);
        let name = fit(start.unwrap_or(sender), cells) + " ";
        first.push(Span::styled(name, Style::new().bold()));
    }
    first.push(Span::raw(fit(request.topic(), room.saturating_sub(name_width))));
    first.push(Span::styled(group, theme.accent));
    first.push(Span::styled(beside, theme.faint));

    let mut lines = vec![Line::from(first)];
    if is_tall {
        let text = if is_named { request.topic() } else { &request.inquiry.text };
        let text = format!("       {}", fit(text, width.saturating_sub(7)));
        lines.push(Line::styled(text, theme.faint));
    }
    lines
}
