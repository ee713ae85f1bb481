//! Documents and lists as the trainer's views draw them.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
};

use crate::{
    document::{Document, Paragraph, Run},
    tui::{
        cursor::Cursor,
        documents::{lines, spans},
        keymap::Command,
        page::cut,
        widgets::Canvas,
    },
};

/// From this width on, a list and its details stand side by side.
const SIDE_BY_SIDE: u16 = 130;

/// The places of a list and of the selected item's details.
pub fn list_and_details(area: Rect, length: usize) -> [Rect; 2] {
    let rows = (length as u16).saturating_add(2).clamp(3, area.height * 9 / 20);
    match area.width {
        ..SIDE_BY_SIDE => Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]),
        _ => Layout::horizontal([Constraint::Fill(1); 2]),
    }
    .areas(area)
}

impl Canvas<'_, '_> {
    /// Draws a document from its start, as far as it fits.
    pub(super) fn document(&mut self, area: Rect, document: &Document) {
        self.rows(area, lines(document, area.width, &self.theme));
    }

    /// Draws the selected item's details in a pane of their own.
    pub(super) fn details(
        &mut self,
        area: Rect,
        title: &str,
        document: &Document,
        at: &mut Cursor,
    ) {
        let inside = self.pane(area, title, "");
        self.scrolled(inside, &lines(document, inside.width, &self.theme), &mut at.scroll);
        self.wheel(area, Command::ReplyDown, Command::ReplyUp);
    }

    /// Draws documents side by side, which scroll together until each has ended.
    pub(super) fn columns(&mut self, columns: &[(Rect, &str, Document)], cursor: &mut Cursor) {
        let mut furthest = 0;
        for (area, title, document) in columns {
            let (inside, mut scroll) = (self.pane(*area, title, ""), cursor.scroll);
            self.scrolled(inside, &lines(document, inside.width, &self.theme), &mut scroll);
            self.wheel(*area, Command::ReplyDown, Command::ReplyUp);
            (furthest, cursor.rows) =
                (furthest.max(scroll), usize::from(inside.height).saturating_sub(1));
        }
        cursor.scroll = furthest;
    }

    /// Draws a table to choose from, with one line for each row.
    pub(super) fn choices(
        &mut self,
        area: Rect,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<Run>>,
        cursor: &mut Cursor,
    ) {
        let (mut table, theme) = (Document::default(), self.theme);
        table.table(header, rows);
        let line = |row: &Paragraph| {
            let room = usize::from(area.width).saturating_sub(row.indent());
            let last = row.text.iter().map(|run| match Span::raw(&run.text).width() > room {
                true => run.tone.of(cut(&run.text, room)),
                false => run.clone(),
            });
            Line::from(spans(&row.margin.iter().cloned().chain(last).collect::<Vec<_>>(), &theme))
        };
        let Some((header, rows)) = table.paragraphs.split_first() else { return };
        let [top, rest] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        self.rows(top, vec![line(header)]);
        cursor.selected = cursor.selected.min(rows.len().saturating_sub(1));
        cursor.draw_list(self, rest, rows.len(), |at, _| line(&rows[at]));
    }
}
