//! One line of typed text.

use ratatui::{layout::Rect, style::Style};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use crate::{
    printable,
    tui::{app::Input, widgets::Canvas},
};

#[derive(Debug)]
pub struct Field(Box<TextArea<'static>>);

impl Field {
    pub fn new(text: &str) -> Self {
        let mut area = TextArea::from([text]);
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.move_cursor(CursorMove::End);
        Self(Box::new(area))
    }

    pub fn text(&self) -> String {
        self.0.lines().join(" ")
    }

    /// Says whether the text changed.
    pub fn take(&mut self, input: Input) -> bool {
        match input {
            Input::Key(key) => self.0.input(key),
            Input::Paste(text) => self.0.insert_str(printable::cleaned(&text).replace('\n', " ")),
            _ => false,
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, example: &str, has_focus: bool) {
        self.0.set_placeholder_text(example);
        self.0.set_placeholder_style(canvas.theme.faint);
        self.0.set_cursor_style(if has_focus { Style::new().reversed() } else { Style::new() });
        canvas.frame.render_widget(&*self.0, area);
    }
}
