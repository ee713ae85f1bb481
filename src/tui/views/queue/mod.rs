//! The operator's view: the queue beside the request, its candidates and the reply.

mod candidates;
mod clusters;
mod layout;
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

pub use clusters::kind_of_case;
use layout::{Panes, compact, roomy};

const WELCOME: &str = "This desk has no history yet. Bring in past requests and their replies:

    replydesk import PATH

Then put waiting requests in the queue, and they appear here:

    replydesk receive PATH

A file can be as simple as one JSON object a line:

    {\"request\": \"My order is late.\", \"response\": \"It ships today.\"}

`replydesk import --help` names the other formats. To look around a
fictional desk first, quit and run `replydesk demo`.";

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
        let height = (request::need(area.width - 2, app).tight + 1).min(area.height * 2 / 5);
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
    request::draw(canvas, panes.request, app);
    if !panes.list.is_empty() {
        list::draw(canvas, panes.list, app);
    }
    if !panes.candidates.is_empty() {
        candidates::draw(canvas, panes.candidates, app);
    }
    if !panes.clusters.is_empty() {
        clusters::draw(canvas, panes.clusters, app);
    }
}

fn draw_empty(canvas: &mut Canvas, area: Rect, app: &App) {
    let filter = app.queue.filter();
    let has_no_history = app.engine_status.is_some_and(|status| status.pairs == 0);
    let text = match filter {
        _ if !app.is_loaded => String::new(),
        _ if app.queue.is_unused() && has_no_history && app.training.is_none() => WELCOME.into(),
        Filter::Open => "No request is waiting.\n\n\
            New ones appear here as `replydesk receive PATH` brings them in."
            .to_owned(),
        Filter::Found => format!("No request matches {}", app.queue.search_text()),
        _ => {
            format!("Nothing here. {} shows the next filter.", app.keymap.name(Command::NextFilter))
        }
    };
    let inside = canvas.pane(area, app.queue.label(filter), "");
    canvas.text(inside.inner(Margin::new(2, 1)), &text, Style::new());
}

pub fn hints(app: &App) -> &'static [Hint] {
    use Command as C;
    match &app.current {
        _ if app.queue.marks() > 0 => &[
            (C::Group, "answer"),
            (C::Tag, "tag"),
            (C::Assign, "assign"),
            (C::Snooze, "snooze"),
            (C::Close, "close"),
            (C::Priority, "priority"),
            (C::Select, "select"),
            (C::SelectAll, "all"),
            (C::Escalate, "escalate"),
            (C::Reopen, "reopen"),
            (C::Back, "none"),
        ],
        Some(_) if app.is_listing() => &[
            (C::Select, "select"),
            (C::SelectAll, "all"),
            (C::List, "read and answer"),
            (C::Find, "find"),
            (C::Sort, "sort"),
            (C::Back, "back"),
            (C::SaveFilter, "save as a filter"),
            (C::Tag, "tag"),
            (C::Priority, "priority"),
            (C::Help, "keys"),
        ],
        None if app.queue.filter() == Filter::Found => {
            &[(C::Find, "change the search"), (C::Back, "back"), (C::Help, "keys")]
        }
        None => &[
            (C::NextFilter, "filter"),
            (C::Find, "find"),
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
        Some(current) if current.has_no_match() && current.reply.is_none() => &[
            (C::Write, "write"),
            (C::FirstCase, "use a case"),
            (C::Escalate, "escalate"),
            (C::Search, "search"),
            (C::Palette, "commands"),
            (C::Quit, "quit"),
            (C::DocRet, "see a guess"),
            (C::Sources, "read the cases"),
            (C::Find, "find"),
            (C::Close, "close"),
            (C::Help, "keys"),
        ],
        Some(_) => &[
            (C::Accept, "accept"),
            (C::Edit, "edit"),
            (C::Escalate, "escalate"),
            (C::DocRet, "choose"),
            (C::Search, "search"),
            (C::Palette, "commands"),
            (C::Quit, "quit"),
            (C::Write, "write"),
            (C::Find, "find"),
            (C::Select, "select"),
            (C::Tag, "tag"),
            (C::Sentences, "sentences"),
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
