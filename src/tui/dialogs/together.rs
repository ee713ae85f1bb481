//! Writing the one text that several requests get.

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};

use super::{Flow, Group, field::Field};
use crate::{
    desk::{Request, SharedText},
    printable::count,
    tui::{App, app::Input, keymap::Command, views::Hint, widgets::Canvas},
};

pub const HINTS: &[Hint] = &[(Command::Send, "look each reply over"), (Command::Leave, "cancel")];

const SLOTS: &str = "[[customer name]] and [[order number]] become each customer's own.";

#[derive(Debug)]
pub struct Together {
    text: SharedText,
    field: Field,
    members: Vec<Arc<Request>>,
}

impl Together {
    pub fn new(text: SharedText, members: Vec<Arc<Request>>) -> Self {
        Self { field: Field::with_lines(&text.text), text, members }
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        match input {
            Input::Command(Command::Send) if self.text.text.trim().is_empty() => {
                app.tell("Write the text first.")
            }
            Input::Command(Command::Send) => {
                Group::open(Some(self.text.clone()), std::mem::take(&mut self.members), app);
                return Flow::Close;
            }
            input => {
                if self.field.take(input) {
                    self.text.text = self.field.text();
                    app.unsent_text =
                        Some(self.text.clone()).filter(|it| !it.text.trim().is_empty());
                }
            }
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let title = format!("One text for {}", count(self.members.len(), "request"));
        let inside = canvas.popup(area, &title, 96, 24);
        let [text, foot] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(inside);
        self.field.draw(canvas, text, "Hello [[customer name]], …", true);
        canvas.text(foot, SLOTS, canvas.theme.faint);
    }
}
