//! A last look at a reply that has a hold, goes to a no-reply address, or did not fit on the screen.

use ratatui::{layout::Rect, style::Style};

use super::{Dialog, Flow, Form};
use crate::{
    suggest::Hold,
    tui::{
        App,
        app::{Current, Input},
        cursor::moved,
        keymap::Command,
        letters,
        page::Page,
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Confirm, "send"),
    (Command::Options, "options and follow-up"),
    (Command::Down, "scroll"),
    (Command::Leave, "back"),
];

const WIDTH: u16 = 96;

#[derive(Debug, Default)]
pub struct Confirm {
    scroll: usize,
    page_rows: usize,
    is_seen_whole: bool,
}

impl Confirm {
    pub fn take(&mut self, input: &Input, app: &mut App) -> Flow {
        let &Input::Command(command) = input else { return Flow::Stay };
        match command {
            Command::Confirm if !self.is_seen_whole => {
                self.scroll += self.page_rows;
                app.tell("Not sent yet: here is the rest of it.");
            }
            Command::Confirm if app.send_reply() => return Flow::CloseAll,
            Command::Options => {
                if let Some(reply) = app.reply() {
                    app.open(Dialog::Form(Form::options(&reply.options, &app.zone)));
                }
            }
            _ => {
                let scroll = moved(command, self.scroll, usize::MAX, self.page_rows);
                self.scroll = scroll.unwrap_or(self.scroll);
            }
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let Some(Current { request, reply: Some((_, draft)), .. }) = &app.current else { return };
        let width = WIDTH.min(area.width - 4);
        let mut page = Page::whole(width);
        if draft.holds().contains(&Hold::Claim) && draft.options.follow_up.is_none() {
            let key = app.keymap.name(Command::Options);
            page.text(&format!("If it makes a promise, {key} sets a follow-up."), app.theme.faint);
        }
        if let Some(address) = draft.options.no_reply_address() {
            let key = app.keymap.name(Command::Options);
            let warning =
                format!("Nobody may read mail to {address}; {key} changes the recipient.");
            page.text(&warning, app.theme.warning);
        }
        if app.is_showing_a_guess() {
            page.text(
                "There is no good match, so this is probably beside the point.",
                app.theme.warning,
            );
        }
        letters::outgoing(&mut page, request, draft, app, Style::new());
        let title = format!("Send this? {} sends it", app.keymap.name(Command::Confirm));
        let inside = canvas.popup(area, &title, width, page.rows.len().min(999) as u16);
        self.page_rows = inside.height.into();
        self.is_seen_whole |= canvas.scrolled(inside, &page.rows, &mut self.scroll);
        canvas.wheel(inside, Command::Down, Command::Up);
    }
}
