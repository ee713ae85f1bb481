//! Choosing which of a sender's other requests are duplicates of the one on screen.

use std::sync::Arc;

use ratatui::{
    layout::Rect,
    text::{Line, Span},
};

use super::Flow;
use crate::{
    desk::{Move, Request, RequestId},
    tui::{
        App,
        app::Input,
        cursor::Cursor,
        keymap::Command,
        letters,
        page::fit,
        views::Hint,
        widgets::{Canvas, tick},
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Toggle, "tick"),
    (Command::Choose, "merge the ticked, or this one"),
    (Command::Leave, "cancel"),
];

#[derive(Debug)]
pub struct Merge {
    into: RequestId,
    others: Vec<(Arc<Request>, bool)>,
    cursor: Cursor,
}

impl Merge {
    pub fn new(into: RequestId, others: Vec<Arc<Request>>) -> Self {
        let others = others.into_iter().map(|other| (other, false)).collect();
        Self { into, others, cursor: Cursor::default() }
    }

    pub fn take(&mut self, input: &Input, app: &mut App) -> Flow {
        match input {
            Input::Command(Command::Toggle) => self.others[self.cursor.selected].1 ^= true,
            Input::Command(Command::Choose) => {
                if self.others.iter().all(|(_, is_ticked)| !is_ticked) {
                    self.others[self.cursor.selected].1 = true;
                }
                let ticked = self.others.iter().filter(|(_, is_ticked)| *is_ticked);
                app.move_on(
                    ticked.map(|(one, _)| Arc::clone(one)).collect(),
                    Move::Merge(self.into),
                );
                return Flow::Close;
            }
            _ => drop(self.cursor.follow(input, self.others.len())),
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let inside = canvas.popup(area, &format!("Merge into {}", self.into), 100, 24);
        let item = |at: usize, width: usize| {
            let (request, is_ticked) = &self.others[at];
            let text = fit(&format!("{} {}", request.id, request.topic()), width.saturating_sub(4));
            Line::from(vec![tick(*is_ticked), Span::raw(text)])
        };
        self.cursor.draw_with_preview(canvas, inside, self.others.len(), item, |at, page| {
            let inquiry = &self.others[at].0.inquiry;
            page.text(&inquiry.byline(&app.zone), app.theme.faint);
            letters::message(page, inquiry);
        });
    }
}
