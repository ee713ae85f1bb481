//! Choosing what to retire, or which wording to pin.

use ratatui::{layout::Rect, style::Style, text::Line};

use super::{CorrectionForm, Dialog, Flow};
use crate::{
    desk::{Explanation, without_name},
    records::Method,
    suggest::{Answer, Correction},
    text::{Language, SlotKind, Worded, split},
    tui::{
        Amendment, App, app::Input, cursor::Cursor, keymap::Command, page::fit, views::Hint,
        widgets::Canvas,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Retire,
    Pin,
}

#[derive(Debug)]
pub struct Wordings {
    purpose: Purpose,
    /// Each with a word for what it is.
    choices: Vec<(&'static str, String)>,
    cursor: Cursor,
}

impl Wordings {
    /// A whole reply, and each of its sentences.
    pub fn to_retire(text: &str) -> Self {
        let worded = Worded::new(text);
        let language = Language::ENGLISH.of_text(&worded).unwrap_or(Language::ENGLISH);
        let spans = split(&worded, language, &[]).into_iter();
        let sentences = spans.map(|span| ("Sentence", text[span.bytes].to_owned()));
        let mut choices: Vec<_> = sentences.collect();
        if choices.len() != 1 {
            choices.insert(0, ("Whole reply", text.to_owned()));
        }
        Self { purpose: Purpose::Retire, choices, cursor: Cursor::default() }
    }

    pub fn of_candidate(explanation: &Explanation, method: Method) -> Option<Self> {
        let (text, marker) = (explanation.text_of(method)?, SlotKind::Customer.marker());
        Some(Self::to_retire(&without_name(&text, &explanation.inquiry, marker)))
    }

    pub fn to_pin(answer: &Answer) -> Self {
        let others = answer.variants.iter().map(|variant| ("Other", variant.clone()));
        let choices = [("Usual", answer.text.clone())].into_iter().chain(others).collect();
        Self { purpose: Purpose::Pin, choices, cursor: Cursor::default() }
    }

    pub fn hints(&self) -> &'static [Hint] {
        match self.purpose {
            Purpose::Retire => &[
                (Command::Choose, "retire this"),
                (Command::Down, "next"),
                (Command::Leave, "cancel"),
            ],
            Purpose::Pin => &[
                (Command::Choose, "edit and pin"),
                (Command::Down, "next"),
                (Command::Leave, "cancel"),
            ],
        }
    }

    pub fn take(&mut self, input: &Input, app: &mut App) -> Flow {
        let text = &self.choices[self.cursor.selected].1;
        match (input, self.purpose) {
            (Input::Command(Command::Choose), Purpose::Retire) => {
                app.amend(Amendment::Correct(Correction::Retire { text: text.clone() }));
            }
            (Input::Command(Command::Choose), Purpose::Pin) => {
                app.open(Dialog::Correction(CorrectionForm::pin(text)));
                return Flow::Close;
            }
            _ => drop(self.cursor.follow(input, self.choices.len())),
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let title = match self.purpose {
            Purpose::Retire => "Stop offering this, and its close variants",
            Purpose::Pin => "Which wording is to stand for the rest?",
        };
        let inside = canvas.popup(area, title, 100, 26);
        let choices = &self.choices;
        let item = |at: usize, width| {
            Line::raw(fit(&format!("{}: {}", choices[at].0, choices[at].1), width))
        };
        self.cursor.draw_with_preview(canvas, inside, choices.len(), item, |at, page| {
            page.text(&choices[at].1, Style::new());
        });
    }
}
