//! Where the panes go. The customer's message and the reply get their rows first.

use ratatui::layout::{
    Constraint::{Fill, Length},
    Layout, Rect,
};

use super::{reply, request};
use crate::tui::{App, page::Page};

/// From this width on, the candidates have a column of their own and show their texts.
const WIDE: u16 = 160;
/// On a small screen: a rule and two rows of two candidates.
const CANDIDATE_ROWS: u16 = 3;
/// A shorter list than this, with its rule, is not worth its rows.
const SHORTEST_LIST: u16 = 3;
/// A pane is never so short that the next candidate's text has no room to differ.
const SHORTEST_TEXT: u16 = 5;

/// A pane with no rows is not drawn.
#[derive(Default)]
pub struct Panes {
    pub list: Rect,
    pub clusters: Rect,
    pub request: Rect,
    pub candidates: Rect,
    pub reply: Rect,
}

/// The rows that a text takes.
#[derive(Clone, Copy, Default)]
pub struct Need {
    /// Without its empty lines.
    pub tight: u16,
    pub loose: u16,
}

impl Need {
    pub fn of(mut page: Page) -> Self {
        let loose = page.rows.len() as u16;
        page.close_up();
        Self { tight: page.rows.len() as u16, loose }
    }

    pub fn plus(self, rows: u16) -> Self {
        Self { tight: self.tight + rows, loose: self.loose + rows }
    }
}

/// The request's share of the rows that it divides with the reply. Each has what the other does
/// not need, and when both need more the request has the larger half.
fn share(rows: u16, request: u16, reply: u16) -> u16 {
    request.min(rows.saturating_sub(reply).max(rows.div_ceil(2)))
}

/// Every pane has the full width. The list has the rows that are left over, or half of the screen
/// while the operator is working in it.
pub fn compact(area: Rect, app: &App) -> Panes {
    let is_listing = app.is_listing();
    let has_candidates = app.current.as_ref().is_some_and(|it| it.request.is_unfinished());
    let candidates = if has_candidates && !is_listing { CANDIDATE_ROWS } else { 0 };
    let request = request::need(area.width - 2, app).plus(1);
    let reply = reply::need(area.width - 2, true, app).plus(1);
    let [roomy_request, roomy_reply] = [request, reply].map(|it| it.loose.max(SHORTEST_TEXT));
    let left_over = (area.height - candidates).saturating_sub(roomy_request + roomy_reply);
    let list = match left_over {
        _ if is_listing => area.height / 2,
        SHORTEST_LIST.. => left_over,
        _ => 0,
    };
    let list = list.min(app.queue.len().min(999) as u16 + 1);
    let rows = area.height - candidates - list;
    let request = match roomy_request + reply.loose <= rows {
        true => roomy_request,
        false => share(rows, request.tight, reply.tight),
    };
    let [above, below] = if is_listing { [list, 0] } else { [0, list] }.map(Length);
    let [above, request, candidates, reply, below] =
        Layout::vertical([above, Length(request), Length(candidates), Fill(1), below]).areas(area);
    let list = if is_listing { above } else { below };
    Panes { list, request, candidates, reply, ..Panes::default() }
}

pub fn roomy(area: Rect, app: &App) -> Panes {
    let left = match app.is_listing() {
        true => Length(area.width * 2 / 5),
        false => Length((area.width / 4).clamp(34, 56)),
    };
    let request_height = |column: Rect, rest: u16| {
        let (rows, width) = (column.height - rest, column.width - 4);
        let request = (request::need(width, app).loose + 2).max(rows / 3);
        Length(share(rows, request, (reply::need(width, false, app).loose + 2).max(rows / 3)))
    };
    if area.width >= WIDE && !app.is_listing() {
        let right = Length((area.width * 3 / 10).clamp(54, 80));
        let [list, middle, right] = Layout::horizontal([left, Fill(1), right]).areas(area);
        let [request, reply] = Layout::vertical([request_height(middle, 0), Fill(1)]).areas(middle);
        let [candidates, clusters] = Layout::vertical([Fill(1), Length(6)]).areas(right);
        return Panes { list, clusters, request, candidates, reply };
    }
    let [left, right] = Layout::horizontal([left, Fill(1)]).areas(area);
    let [list, clusters] = Layout::vertical([Fill(1), Length(6)]).areas(left);
    let [request, candidates, reply] =
        Layout::vertical([request_height(right, 6), Length(6), Fill(1)]).areas(right);
    Panes { list, clusters, request, candidates, reply }
}
