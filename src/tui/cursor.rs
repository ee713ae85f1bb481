//! Moving through lists and long texts.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    text::Line,
};

use super::{
    app::{Input, Target},
    keymap::Command,
    page::Page,
    widgets::Canvas,
};

/// Rows that one key scrolls a text by.
pub const SCROLL_STEP: usize = 3;

/// Where a movement command leads from `position`, among `length` places.
pub fn moved(command: Command, position: usize, length: usize, page: usize) -> Option<usize> {
    let position = match command {
        Command::Down => position.saturating_add(1),
        Command::Up => position.saturating_sub(1),
        Command::PageDown => position.saturating_add(page.max(1)),
        Command::PageUp => position.saturating_sub(page.max(1)),
        Command::First => 0,
        Command::Last => length,
        _ => return None,
    };
    Some(position.min(length.saturating_sub(1)))
}

/// The place in a list, and in the preview of the selected item.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub selected: usize,
    pub scroll: usize,
    /// How many items were in view when it was last drawn.
    pub rows: usize,
}

impl Cursor {
    /// Follows input that moves among `length` items, and says whether it was such input.
    pub fn follow(&mut self, input: &Input, length: usize) -> bool {
        match *input {
            Input::Command(Command::ReplyDown) => self.scroll += SCROLL_STEP,
            Input::Command(Command::ReplyUp) => {
                self.scroll = self.scroll.saturating_sub(SCROLL_STEP)
            }
            Input::Row(selected) if selected < length => {
                *self = Self { selected, scroll: 0, ..*self }
            }
            Input::Command(command) => match moved(command, self.selected, length, self.rows) {
                Some(selected) => *self = Self { selected, scroll: 0, ..*self },
                None => return false,
            },
            _ => return false,
        }
        true
    }

    /// Follows input that moves through a text with no list, and says whether it was such input.
    pub fn read(&mut self, input: &Input) -> bool {
        let &Input::Command(command) = input else { return false };
        match moved(command, self.scroll, usize::MAX / 2, self.rows) {
            Some(scroll) => self.scroll = scroll,
            None => return self.follow(input, 0),
        }
        true
    }

    /// Draws a list of single rows. `item` lays out one row of a given width.
    pub fn draw_list(
        &mut self,
        canvas: &mut Canvas,
        list: Rect,
        length: usize,
        item: impl Fn(usize, usize) -> Line<'static>,
    ) {
        canvas.wheel(list, Command::Down, Command::Up);
        self.rows = list.height.into();
        let first = (self.selected + 1).saturating_sub(self.rows);
        for (row, at) in list.rows().zip(first..length) {
            let line = item(at, list.width.into());
            canvas.item(row, vec![line], at == self.selected, Target::Row(at));
        }
    }

    /// Draws a list with a preview: side by side if there is room, and otherwise one over the other.
    pub fn draw_with_preview(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        length: usize,
        item: impl Fn(usize, usize) -> Line<'static>,
        preview: impl FnOnce(usize, &mut Page),
    ) {
        let rows = (length as u16).clamp(1, (area.height / 3).max(1));
        let layout = match area.width {
            ..120 => Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).spacing(1),
            _ => Layout::horizontal([Constraint::Fill(1); 2]).spacing(3),
        };
        let [list, beside] = layout.areas(area);
        self.draw_list(canvas, list, length, item);
        if self.selected < length {
            let mut page = Page::new(beside.width, self.scroll + usize::from(beside.height) + 1);
            preview(self.selected, &mut page);
            canvas.scrolled(beside, &page.rows, &mut self.scroll);
            canvas.wheel(beside, Command::ReplyDown, Command::ReplyUp);
        }
    }
}
