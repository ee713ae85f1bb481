//! The reply's pane: exactly what the accept key would send, and to whom.

use ratatui::{layout::Rect, style::Style};

use super::candidates::last_used;
use crate::{
    desk::{Action, Basis, Draft},
    tui::{
        App,
        app::{Current, Showing},
        keymap::Command,
        letters,
        page::Page,
        widgets::Canvas,
    },
};

/// More recipients than fit in a small screen's title get a row of their own.
const TITLE_RECIPIENTS: usize = 36;

/// The rows that a small screen needs for the recommended reply or the draft. The other
/// candidates play no part, so that the panes stay put while the operator looks through them.
pub fn height(width: u16, app: &App) -> u16 {
    let Some(current) = &app.current else { return 0 };
    let recommended = current.suggestion.as_ref().and_then(|one| one.recommended());
    let usual = app
        .drafts
        .get(&current.request.id)
        .cloned()
        .or_else(|| Some(Draft::new(Basis::from(recommended?), app.reply()?.options.clone())));
    let mut page = Page::new(width, 100);
    match usual {
        Some(draft) => brief(&mut page, &draft, app),
        None => outcome(&mut page, current, app),
    }
    page.close_up();
    page.rows.len() as u16
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    let Some(current) = &app.current else { return };
    let mut page = Page::whole(area.width - canvas.pane_margins().1);
    let inside = match &current.reply {
        None => {
            outcome(&mut page, current, app);
            canvas.pane(area, "Reply", "")
        }
        Some((showing, draft)) => {
            let (name, remark) = match (showing, current.candidate()) {
                (Showing::Candidate(method), Some(candidate)) => {
                    (method.to_string(), last_used(candidate, app))
                }
                _ => ("Your draft".to_owned(), String::new()),
            };
            let title = if canvas.is_compact() {
                brief(&mut page, draft, app);
                let subject = current.request.reply_subject();
                format!("{name} to {} · {subject}", letters::recipients(draft))
            } else {
                letters::outgoing(&mut page, &current.request, draft, app, Style::new());
                format!("Reply: {name}")
            };
            canvas.pane(area, &title, &remark)
        }
    };
    if canvas.is_compact() && page.rows.len() > inside.height.into() {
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

fn brief(page: &mut Page, draft: &Draft, app: &App) {
    letters::holds(page, draft, &app.theme, false);
    if draft.options.to.len() > TITLE_RECIPIENTS {
        page.text(&format!("To: {}", draft.options.to), app.theme.accent);
    }
    letters::copies(page, draft, app);
    letters::options(page, draft, app);
    letters::body(page, draft, app, Style::new());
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
