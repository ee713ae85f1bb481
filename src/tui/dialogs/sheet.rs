//! A document to read at full size.

use ratatui::layout::Rect;

use super::Flow;
use crate::{
    document::Document,
    tui::{app::Input, cursor::Cursor, documents::lines, keymap::Command, widgets::Canvas},
};

const WIDTH: u16 = 100;

#[derive(Debug)]
pub struct Sheet {
    title: &'static str,
    document: Document,
    cursor: Cursor,
}

impl Sheet {
    pub fn new(title: &'static str, document: Document) -> Self {
        Self { title, document, cursor: Cursor::default() }
    }

    pub fn take(&mut self, input: &Input) -> Flow {
        self.cursor.read(input);
        if matches!(input, Input::Command(Command::Choose)) { Flow::Close } else { Flow::Stay }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let width = WIDTH.min(area.width - 4);
        let rows = lines(&self.document, width, &canvas.theme);
        let inside = canvas.popup(area, self.title, width, rows.len().clamp(3, 999) as u16);
        self.cursor.rows = usize::from(inside.height).saturating_sub(1);
        canvas.scrolled(inside, &rows, &mut self.cursor.scroll);
        canvas.wheel(area, Command::ReplyDown, Command::ReplyUp);
    }
}
