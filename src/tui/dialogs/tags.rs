//! Typing tags, with those of like requests and those in use on offer.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
};

use super::{Flow, field::Field};
use crate::{
    desk::{Operation, Tag},
    printable::count,
    tui::{
        App, app::Input, cursor::Cursor, keymap::Command, page::fit, views::Hint, widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Choose, "apply"),
    (Command::NextField, "take this tag"),
    (Command::Down, "next"),
    (Command::Leave, "cancel"),
];

#[derive(Debug)]
pub struct Tags {
    field: Field,
    /// Those that all of the requests had.
    before: Vec<Tag>,
    /// Each with the reason for offering it.
    offers: Vec<(Tag, String)>,
    cursor: Cursor,
}

impl Tags {
    pub fn new(app: &App) -> Self {
        let targets = app.targets();
        let mut before = targets.first().map(|first| first.tags.clone()).unwrap_or_default();
        before.retain(|tag| targets.iter().all(|request| request.tags.contains(tag)));
        let advised = app.current.iter().flat_map(|current| &current.advice.tags);
        let mut offers: Vec<_> =
            advised.map(|tag| (tag.clone(), "as on like requests".to_owned())).collect();
        for (tag, uses) in app.queue.tags_in_use() {
            if offers.iter().all(|(offered, _)| *offered != tag) {
                offers.push((tag, format!("on {}", count(uses, "request"))));
            }
        }
        Self { field: Self::field(&before), before, offers, cursor: Cursor::default() }
    }

    fn field(tags: &[Tag]) -> Field {
        Field::new(&tags.iter().map(|tag| format!("{tag}, ")).collect::<String>())
    }

    /// The tags before the last comma, and the offers that fit what follows it.
    fn typed_and_offered(&self) -> (Vec<Tag>, Vec<&(Tag, String)>) {
        let text = self.field.text();
        let (done, begun) = text.rsplit_once(',').unwrap_or(("", &text));
        let (typed, begun) = (Tag::list(done).unwrap_or_default(), begun.trim().to_lowercase());
        let fits =
            |tag: &Tag| !typed.contains(tag) && tag.to_string().to_lowercase().contains(&begun);
        let offered = self.offers.iter().filter(|(tag, _)| fits(tag)).collect();
        (typed, offered)
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        let is_moved = self.cursor.follow(&input, self.typed_and_offered().1.len());
        match input {
            Input::Command(Command::Choose) => match Tag::list(&self.field.text()) {
                Err(error) => app.fail(error),
                Ok(tags) => {
                    let only = |these: &[Tag], not: &[Tag]| -> Vec<_> {
                        these.iter().filter(|tag| !not.contains(tag)).cloned().collect()
                    };
                    let (add, remove) = (only(&tags, &self.before), only(&self.before, &tags));
                    if !(add.is_empty() && remove.is_empty()) {
                        app.operate(Operation::Tag { add, remove });
                    }
                    return Flow::Close;
                }
            },
            Input::Command(Command::NextField) | Input::Row(_) => {
                let (mut typed, offered) = self.typed_and_offered();
                if let Some((tag, _)) = offered.get(self.cursor.selected) {
                    typed.push(tag.clone());
                    (self.field, self.cursor.selected) = (Self::field(&typed), 0);
                }
            }
            input if !is_moved => {
                self.field.take(input);
                self.cursor.selected = 0;
            }
            _ => {}
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let title = match app.queue.marks() {
            0 => "Tags".to_owned(),
            marks => format!("Tags of {}", count(marks, "request")),
        };
        let inside = canvas.popup(area, &title, 60, 2 + self.offers.len().min(7) as u16);
        let [line, list] =
            Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(inside);
        self.field.draw(canvas, line, "separated by commas", true);
        let (mut cursor, (_, offered)) = (self.cursor, self.typed_and_offered());
        cursor.draw_list(canvas, list, offered.len(), |at, width| {
            let (tag, reason) = offered[at];
            let tag = fit(&tag.to_string(), width.saturating_sub(reason.len()));
            Line::from(vec![Span::raw(tag), Span::styled(reason.clone(), app.theme.faint)])
        });
        self.cursor = cursor;
    }
}
