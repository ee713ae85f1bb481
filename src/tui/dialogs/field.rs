//! Typed text: one line, or several.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use crate::{
    printable,
    tui::{app::Input, widgets::Canvas},
};

#[derive(Debug)]
pub struct Field {
    area: Box<TextArea<'static>>,
    /// What a line break becomes.
    line_break: &'static str,
}

impl Field {
    pub fn new(text: &str) -> Self {
        Self { line_break: " ", ..Self::with_lines(text) }
    }

    pub fn with_lines(text: &str) -> Self {
        let mut area = TextArea::from(printable::cleaned(text).split('\n'));
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.move_cursor(CursorMove::End);
        Self { area: Box::new(area), line_break: "\n" }
    }

    pub fn text(&self) -> String {
        self.area.lines().join(self.line_break)
    }

    /// Says whether the text changed.
    pub fn take(&mut self, input: Input) -> bool {
        match input {
            Input::Key(key) => self.area.input(key),
            Input::Paste(text) => {
                self.area.insert_str(printable::cleaned(&text).replace('\n', self.line_break))
            }
            _ => false,
        }
    }

    /// Draws it as a search line at the top of `area`, and returns the place for the hits.
    pub fn draw_as_query(&mut self, canvas: &mut Canvas, area: Rect, example: &str) -> Rect {
        let layout = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]);
        let [line, hits] = layout.spacing(1).areas(area);
        self.draw(canvas, line, example, true);
        hits
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, example: &str, has_focus: bool) {
        self.area.set_placeholder_text(example);
        self.area.set_placeholder_style(canvas.theme.faint);
        self.area.set_cursor_style(if has_focus { Style::new().reversed() } else { Style::new() });
        canvas.frame.render_widget(&*self.area, area);
    }
}
