//! The operator's view: the queue beside the request, its candidates and the reply.

mod candidates;
mod list;
mod reply;
mod request;

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Margin, Rect,
    },
    style::Style,
};

use super::Hint;
use crate::tui::{App, app::Filter, keymap::Command, widgets::Canvas};

/// From this width on, the candidates have a column of their own and show their texts.
const WIDE: u16 = 160;

const WELCOME: &str = "This desk has no history yet. Bring in past requests and their replies:

    replydesk import PATH

Then put waiting requests in the queue, and they appear here:

    replydesk receive PATH

A file can be as simple as one JSON object a line:

    {\"request\": \"My order is late.\", \"response\": \"It ships today.\"}

`replydesk import --help` names the other formats. To look around a
fictional desk first, quit and run `replydesk demo`.";

struct Panes {
    list: Rect,
    clusters: Rect,
    request: Rect,
    candidates: Rect,
    reply: Rect,
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    if app.current.is_none() {
        return draw_empty(canvas, area, app);
    }
    let panes = if canvas.is_compact() { compact(area, app) } else { roomy(area, app) };
    draw_surroundings(canvas, &panes, app);
    reply::draw(canvas, panes.reply, app);
}

/// Draws what stays in view around the editor, and returns the editor's place.
pub fn draw_around_editor(canvas: &mut Canvas, area: Rect, app: &mut App) -> Rect {
    if canvas.is_compact() {
        let height = (request::height(area.width - 2, app) + 1).min(area.height / 3);
        let [request, editor] = Layout::vertical([Length(height), Fill(1)]).areas(area);
        request::draw(canvas, request, app);
        return editor;
    }
    let panes = roomy(area, app);
    draw_surroundings(canvas, &panes, app);
    canvas.targets.clear();
    canvas.wheel(panes.request, Command::RequestDown, Command::RequestUp);
    panes.reply
}

fn draw_surroundings(canvas: &mut Canvas, panes: &Panes, app: &mut App) {
    list::draw(canvas, panes.list, app);
    request::draw(canvas, panes.request, app);
    candidates::draw(canvas, panes.candidates, app);
    candidates::draw_clusters(canvas, panes.clusters, app);
}

/// The reply has the full width, and takes rows from the request so as to be seen whole.
fn compact(area: Rect, app: &App) -> Panes {
    let columns = Layout::horizontal([Length(area.width * 7 / 20), Fill(1)]).spacing(1);
    let spare = area.height - 5;
    let needed = reply::height(area.width - 2, app) + 1;
    let top = spare.saturating_sub(needed).clamp(spare * 5 / 16, spare * 7 / 16);
    let [top, middle, reply] = Layout::vertical([Length(top), Length(5), Fill(1)]).areas(area);
    let ([list, request], [clusters, candidates]) = (columns.areas(top), columns.areas(middle));
    Panes { list, clusters, request, candidates, reply }
}

fn roomy(area: Rect, app: &App) -> Panes {
    let left = Length((area.width / 4).clamp(34, 56));
    let request_height = |column: Rect, rest: u16| {
        let spare = column.height - rest;
        Length((request::height(column.width - 4, app) + 2).clamp(spare / 3, spare / 2))
    };
    if area.width >= WIDE {
        let right = Length((area.width * 3 / 10).clamp(54, 80));
        let [list, middle, right] = Layout::horizontal([left, Fill(1), right]).areas(area);
        let [request, reply] = Layout::vertical([request_height(middle, 0), Fill(1)]).areas(middle);
        let [candidates, clusters] = Layout::vertical([Fill(1), Length(7)]).areas(right);
        return Panes { list, clusters, request, candidates, reply };
    }
    let [left, right] = Layout::horizontal([left, Fill(1)]).areas(area);
    let [list, clusters] = Layout::vertical([Fill(1), Length(6)]).areas(left);
    let [request, candidates, reply] =
        Layout::vertical([request_height(right, 6), Length(6), Fill(1)]).areas(right);
    Panes { list, clusters, request, candidates, reply }
}

fn draw_empty(canvas: &mut Canvas, area: Rect, app: &App) {
    let filter = app.queue.filter();
    let has_no_history = app.knowledge.is_some_and(|knowledge| knowledge.pairs == 0);
    let text = match filter {
        _ if !app.is_loaded => String::new(),
        _ if app.queue.is_unused() && has_no_history && app.training.is_none() => WELCOME.into(),
        Filter::Open => "No request is waiting.\n\n\
            New ones appear here as `replydesk receive PATH` brings them in."
            .to_owned(),
        _ => {
            format!("Nothing here. {} shows the next filter.", app.keymap.name(Command::NextFilter))
        }
    };
    let inside = canvas.pane(area, filter.label(), "");
    canvas.text(inside.inner(Margin::new(2, 1)), &text, Style::new());
}

pub fn hints(app: &App) -> &'static [Hint] {
    use Command as C;
    match &app.current {
        None => &[
            (C::NextFilter, "filter"),
            (C::Search, "search"),
            (C::Quit, "quit"),
            (C::Help, "keys"),
        ],
        Some(current) if !current.request.is_unfinished() => &[
            (C::Reopen, "reopen"),
            (C::Conversation, "conversation"),
            (C::Note, "note"),
            (C::NextFilter, "filter"),
            (C::Search, "search"),
            (C::Quit, "quit"),
            (C::Help, "keys"),
        ],
        Some(_) => &[
            (C::Accept, "accept"),
            (C::Edit, "edit"),
            (C::Escalate, "escalate"),
            (C::DocRet, "choose"),
            (C::Search, "search"),
            (C::Quit, "quit"),
            (C::Sentences, "sentences"),
            (C::Write, "write"),
            (C::Group, "group"),
            (C::Options, "options"),
            (C::Sources, "past cases"),
            (C::Conversation, "conversation"),
            (C::Note, "note"),
            (C::Close, "close"),
            (C::Snooze, "snooze"),
            (C::NextFilter, "filter"),
            (C::NextView, "why"),
            (C::Help, "keys"),
        ],
    }
}
