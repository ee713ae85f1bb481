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

use ratatui::layout::Rect;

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

use super::{
    App,
    app::Input,
    keymap::{Command, Context},
    views::Hint,
    widgets::Canvas,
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
