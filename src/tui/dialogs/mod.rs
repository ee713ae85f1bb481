//! What opens over a view and takes the keyboard. Each has its state, keys and drawing in one file.

mod answers;
mod cases;
mod confirm;
mod correction;
mod editor;
mod field;
mod find;
mod form;
mod fuzzy;
mod group;
mod merge;
mod palette;
mod reader;
mod sentences;
mod sheet;
mod tags;
mod together;
mod wordings;

use ratatui::{
    layout::{Constraint, Layout, Rect},
    text::Line,
};

pub use answers::AnswerPicker;
pub use cases::Cases;
pub use confirm::Confirm;
pub use correction::CorrectionForm;
pub use editor::Editor;
pub use find::Find;
pub use form::Form;
pub use group::Group;
pub use merge::Merge;
pub use palette::Palette;
pub use reader::Reader;
pub use sentences::Sentences;
pub use sheet::Sheet;
pub use tags::Tags;
pub use together::Together;
pub use wordings::Wordings;

pub use crate::desk::without_name;

use super::{
    App,
    app::{Input, Target},
    keymap::{Command, Context},
    page::Page,
    views::Hint,
    widgets::{Canvas, moved},
};

/// What becomes of a dialog after some input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Stay,
    Close,
    /// Those under it are done too.
    CloseAll,
}

pub enum Dialog {
    Answers(AnswerPicker),
    Cases(Cases),
    Confirm(Confirm),
    Correction(CorrectionForm),
    Editor(Box<Editor>),
    Find(Find),
    Form(Form),
    Group(Group),
    Merge(Merge),
    Palette(Palette),
    Reader(Reader),
    Sentences(Box<Sentences>),
    Sheet(Sheet),
    Tags(Tags),
    Together(Box<Together>),
    Wordings(Wordings),
}

impl Dialog {
    pub fn context(&self) -> Context {
        match self {
            Self::Editor(_) | Self::Together(_) => Context::Editor,
            Self::Correction(form) => form.context(),
            Self::Find(_) | Self::Tags(_) | Self::Form(_) | Self::Answers(_) | Self::Palette(_) => {
                Context::Field
            }
            Self::Cases(cases) if cases.is_search() => Context::Field,
            _ => Context::List,
        }
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        match (self, input) {
            (Self::Editor(editor), input) => editor.take(input, app),
            (Self::Find(find), input) => find.take(input, app),
            (_, Input::Command(Command::Leave)) => Flow::Close,
            (Self::Answers(picker), input) => picker.take(input, app),
            (Self::Cases(cases), input) => cases.take(input, app),
            (Self::Confirm(confirm), input) => confirm.take(&input, app),
            (Self::Correction(form), input) => form.take(input, app),
            (Self::Form(form), input) => form.take(input, app),
            (Self::Group(group), input) => group.take(&input, app),
            (Self::Merge(merge), input) => merge.take(&input, app),
            (Self::Palette(palette), input) => palette.take(input, app),
            (Self::Reader(reader), input) => reader.take(&input),
            (Self::Sentences(sentences), input) => sentences.take(&input, app),
            (Self::Sheet(sheet), input) => sheet.take(&input),
            (Self::Tags(tags), input) => tags.take(input, app),
            (Self::Together(together), input) => together.take(input, app),
            (Self::Wordings(wordings), input) => wordings.take(&input, app),
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &mut App) {
        match self {
            Self::Answers(picker) => picker.draw(canvas, area),
            Self::Cases(cases) => cases.draw(canvas, area, app),
            Self::Confirm(confirm) => confirm.draw(canvas, area, app),
            Self::Correction(form) => form.draw(canvas, area),
            Self::Editor(editor) => editor.draw(canvas, area, app),
            Self::Find(find) => find.draw(canvas, area, app),
            Self::Form(form) => form.draw(canvas, area, app),
            Self::Group(group) => group.draw(canvas, area, app),
            Self::Merge(merge) => merge.draw(canvas, area, app),
            Self::Palette(palette) => palette.draw(canvas, area),
            Self::Reader(reader) => reader.draw(canvas, area, app),
            Self::Sentences(sentences) => sentences.draw(canvas, area),
            Self::Sheet(sheet) => sheet.draw(canvas, area),
            Self::Tags(tags) => tags.draw(canvas, area, app),
            Self::Together(together) => together.draw(canvas, area),
            Self::Wordings(wordings) => wordings.draw(canvas, area),
        }
    }

    pub fn hints(&self) -> &'static [Hint] {
        match self {
            Self::Answers(_) => answers::HINTS,
            Self::Cases(cases) => cases.hints(),
            Self::Find(_) => find::HINTS,
            Self::Confirm(_) => confirm::HINTS,
            Self::Correction(form) => form.hints(),
            Self::Editor(_) => editor::HINTS,
            Self::Form(_) => form::HINTS,
            Self::Group(group) => group.hints(),
            Self::Merge(_) => merge::HINTS,
            Self::Palette(_) => palette::HINTS,
            Self::Reader(_) | Self::Sheet(_) => reader::HINTS,
            Self::Sentences(_) => sentences::HINTS,
            Self::Tags(_) => tags::HINTS,
            Self::Together(_) => together::HINTS,
            Self::Wordings(wordings) => wordings.hints(),
        }
    }

    /// Whether it holds suggested words that it could send or make a draft of.
    pub fn may_send_candidates(&self) -> bool {
        matches!(self, Self::Answers(_) | Self::Confirm(_) | Self::Group(_) | Self::Sentences(_))
    }

    pub fn details_changed(&mut self) {
        if let Self::Reader(reader) = self {
            reader.lay_out_again();
        }
    }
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
            Input::Command(Command::ReplyDown) => self.scroll += 3,
            Input::Command(Command::ReplyUp) => self.scroll = self.scroll.saturating_sub(3),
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
    fn draw_with_preview(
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
