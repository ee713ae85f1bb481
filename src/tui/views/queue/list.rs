//! The queue's pane. Only the rows in view are laid out.

use jiff::SignedDuration;
use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use unicode_width::UnicodeWidthStr;

use crate::{
    desk::{Request, Status, when},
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

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    let (position, length) = (app.queue.position(), app.queue.len());
    let place = format!("{} of {length}", position + 1);
    let inside = canvas.pane(area, app.queue.filter().label(), &place);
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

pub fn is_overdue(request: &Request, app: &App) -> bool {
    let limit = SignedDuration::from_hours(app.settings.desk.overdue_hours.into());
    request.is_waiting() && app.now.duration_since(request.waiting_since) >= limit
        || app.health.overdue_escalations.contains(&request.id)
}

fn lines(row: &Row, width: usize, is_tall: bool, app: &App) -> Vec<Line<'static>> {
    let (request, theme) = (&row.request, &app.theme);
    let is_sensitive = row.is_sensitive && request.is_unfinished();
    let (sign, style) = match (request.status, row.triage) {
        (Status::Answered, _) => ("✓", theme.good),
        (Status::Closed | Status::Automatic, _) => ("–", theme.faint),
        _ if request.rival_of(&app.operator).is_some() => ("»", theme.accent),
        _ if app.drafts.contains_key(&request.id) => ("✎", theme.accent),
        _ if is_sensitive => ("▲", theme.bad),
        (_, Some(triage)) if triage.is_ready => ("●", theme.good),
        (_, Some(_)) => ("○", theme.faint),
        (_, None) => (" ", theme.faint),
    };
    let waited = when::brief(app.now.duration_since(request.waiting_since));
    let waited = match is_overdue(request, app) {
        true => Span::styled(format!("{waited:>4}! "), theme.bad),
        false => Span::styled(format!("{waited:>4}  "), theme.faint),
    };
    let group = match app.queue.group_size(row) {
        1 => String::new(),
        size => format!(" ×{size}"),
    };
    let room = width.saturating_sub(7 + group.chars().count());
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

    let mut lines = vec![Line::from(first)];
    if is_tall {
        let text = if is_named { request.topic() } else { &request.inquiry.text };
        let text = format!("       {}", fit(text, width.saturating_sub(7)));
        lines.push(Line::styled(text, theme.faint));
    }
    lines
}
