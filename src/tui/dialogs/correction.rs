//! The trainer's forms. One stays open until its correction is in force, so no typing is lost.

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    text::Line,
};

use super::{Flow, field::Field};
use crate::{
    suggest::Correction,
    tui::{
        Amendment, App,
        app::{Input, Target},
        keymap::{Command, Context},
        views::Hint,
        widgets::Canvas,
    },
};

const WIDTH: u16 = 90;
const SLOTS: &str = "A marker such as [[customer name]] or [[order number]] stands for its slot.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Pin,
    Replace,
    Private,
    Own,
    Write,
    Search,
}

#[derive(Debug)]
pub struct CorrectionForm {
    purpose: Purpose,
    fields: Vec<(&'static str, Field)>,
    focus: usize,
}

impl CorrectionForm {
    fn new(purpose: Purpose, fields: &[(&'static str, &str)]) -> Self {
        let field = if purpose.has_lines() { Field::with_lines } else { Field::new };
        let fields = fields.iter().map(|&(label, text)| (label, field(text))).collect();
        Self { purpose, fields, focus: 0 }
    }

    pub fn pin(text: &str) -> Self {
        Self::new(Purpose::Pin, &[("Wording", text)])
    }

    pub fn replace(old: &str) -> Self {
        let form = Self::new(Purpose::Replace, &[("It was", old), ("It is now", "")]);
        Self { focus: usize::from(!old.is_empty()), ..form }
    }

    pub fn private(value: &str) -> Self {
        Self::new(Purpose::Private, &[("Value", value)])
    }

    pub fn own(value: &str) -> Self {
        Self::new(Purpose::Own, &[("Value", value)])
    }

    pub fn write(examples: &[String]) -> Self {
        let examples = ("Requests that it answers, one a line", &*examples.join("\n"));
        Self::new(Purpose::Write, &[("The answer", ""), examples])
    }

    pub fn search() -> Self {
        Self::new(Purpose::Search, &[("Words", "")])
    }

    pub fn context(&self) -> Context {
        if self.purpose.has_lines() { Context::Editor } else { Context::Field }
    }

    pub fn hints(&self) -> &'static [Hint] {
        const CANCEL: Hint = (Command::Leave, "cancel");
        match self.purpose {
            Purpose::Pin => &[(Command::Send, "pin"), CANCEL],
            Purpose::Write => &[(Command::Send, "add"), (Command::Complete, "next field"), CANCEL],
            Purpose::Replace => {
                &[(Command::Choose, "apply"), (Command::NextField, "next field"), CANCEL]
            }
            _ => &[(Command::Choose, "apply"), CANCEL],
        }
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        let count = self.fields.len();
        let text = |at: usize| self.fields[at].1.text();
        match input {
            Input::Command(Command::Choose) if self.focus + 1 < count && text(1).is_empty() => {
                self.focus += 1;
            }
            Input::Command(Command::Choose | Command::Send) => {
                app.amend(Amendment::Correct(match self.purpose {
                    Purpose::Pin => Correction::Pin { text: text(0) },
                    Purpose::Replace => Correction::Replace { old: text(0), new: text(1) },
                    Purpose::Private => Correction::Private { value: text(0) },
                    Purpose::Own => Correction::Own { value: text(0) },
                    Purpose::Write => {
                        let examples = text(1).lines().map(str::to_owned).collect();
                        Correction::Write {
                            name: String::new(),
                            reply: text(0),
                            examples,
                            date: app.now,
                        }
                    }
                    Purpose::Search => {
                        app.trainer.search_answers(&text(0));
                        return Flow::Close;
                    }
                }));
            }
            Input::Command(
                Command::NextField | Command::Complete | Command::Down | Command::Up,
            ) => {
                self.focus = (self.focus + 1) % count;
            }
            Input::Row(row) if row < count => self.focus = row,
            input => drop(self.fields[self.focus].1.take(input)),
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let (title, advice) = self.purpose.describe();
        let height = if self.purpose.has_lines() { 26 } else { 3 * self.fields.len() as u16 + 1 };
        let inside = canvas.popup(area, title, WIDTH, height);
        let [body, foot] = Layout::vertical([Fill(1), Length(1)]).areas(inside);
        canvas.text(foot, advice, canvas.theme.faint);
        let places = Layout::vertical(vec![Fill(1); self.fields.len()]).split(body);
        for (at, ((label, field), &place)) in self.fields.iter_mut().zip(places.iter()).enumerate()
        {
            let [top, rest] = Layout::vertical([Length(1), Fill(1)]).areas(place);
            let label = match at == self.focus {
                true => Line::styled(format!("▸ {label}"), canvas.theme.accent.bold()),
                false => Line::styled(format!("  {label}"), canvas.theme.accent),
            };
            canvas.rows(top, vec![label]);
            let [_, rest] = Layout::horizontal([Length(2), Fill(1)]).areas(rest);
            field.draw(canvas, rest, "", at == self.focus);
            canvas.targets.push((place, Target::Row(at)));
        }
    }
}

impl Purpose {
    fn has_lines(self) -> bool {
        matches!(self, Self::Pin | Self::Write)
    }

    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Pin => ("Pin the wording for its cluster", SLOTS),
            Self::Replace => {
                ("Replace a fact in every suggestion", "A number matches however it is spaced.")
            }
            Self::Private => {
                ("Mark a value as private", "It becomes a slot, however many were told it.")
            }
            Self::Own => ("Mark a value as the desk's own", "Any customer may then be told it."),
            Self::Write => ("Write an answer", SLOTS),
            Self::Search => ("Find", "Leave it empty to list everything."),
        }
    }
}
