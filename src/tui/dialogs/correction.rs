//! The trainer's forms. One stays open until its correction is in force, so no typing is lost.

use std::sync::Arc;

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    text::Line,
};

use super::{Flow, field::Field};
use crate::{
    desk::{Approval, Proposal, Request, TopicChange},
    printable,
    records::NewAnswer,
    suggest::Correction,
    tui::{
        Amendment, AnswerChange, App,
        app::{Input, Target},
        keymap::{Command, Context},
        views::Hint,
        widgets::Canvas,
    },
};

const WIDTH: u16 = 90;
const NAME: &str = "Name";
const EXAMPLES: &str = "Requests that it answers, one a line";
const SLOTS: &str = "A marker such as [[customer name]] or [[order number]] stands for its slot.";

#[derive(Debug)]
enum Purpose {
    Pin,
    Replace,
    Private,
    Own,
    Write,
    Search,
    /// Approve this proposal, once it has been changed.
    Approve(Box<Proposal>),
    /// Change this approved answer.
    Change(NewAnswer),
    /// Remove the answer with this name.
    Remove(String),
    /// Propose the reply to this request.
    Nominate(Arc<Request>),
    /// Rename this topic, or add one.
    Topic(Option<String>),
}

#[derive(Debug)]
pub struct CorrectionForm {
    purpose: Purpose,
    fields: Vec<(&'static str, Field)>,
    focus: usize,
    /// Whether it waits to hear what became of its change to an answer or a topic.
    pub is_sent: bool,
}

impl CorrectionForm {
    fn new(purpose: Purpose, fields: &[(&'static str, &str)]) -> Self {
        let field = |label| {
            if purpose.has_lines() && label != NAME { Field::with_lines } else { Field::new }
        };
        let fields = fields.iter().map(|&(label, text)| (label, field(label)(text))).collect();
        Self { purpose, fields, focus: 0, is_sent: false }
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
        let examples = (EXAMPLES, &*examples.join("\n"));
        Self::new(Purpose::Write, &[("The answer", ""), examples, (NAME, "")])
    }

    fn answer(purpose: Purpose, answer: &NewAnswer) -> Self {
        let examples: Vec<_> = answer.examples.iter().map(|example| one_line(example)).collect();
        Self::new(
            purpose,
            &[("The answer", &answer.text), (EXAMPLES, &examples.join("\n")), (NAME, &answer.name)],
        )
    }

    pub fn proposal(proposal: &Proposal) -> Self {
        Self::answer(Purpose::Approve(Box::new(proposal.clone())), &proposal.into())
    }

    pub fn approved(approval: &Approval) -> Self {
        Self::answer(Purpose::Change(approval.into()), &approval.into())
    }

    pub fn remove_answer(name: &str) -> Self {
        Self::new(Purpose::Remove(name.to_owned()), &[])
    }

    pub fn nominate(request: Arc<Request>, text: &str) -> Self {
        Self::new(Purpose::Nominate(request), &[("The answer", text), (NAME, "")])
    }

    pub fn topic(name: Option<String>) -> Self {
        Self::new(Purpose::Topic(name.clone()), &[(NAME, &name.unwrap_or_default())])
    }

    /// The answer as typed. An example that was left alone keeps its lines.
    fn typed(&self, before: &[String]) -> NewAnswer {
        let [text, examples, name] = [0, 1, 2].map(|at| self.fields[at].1.text());
        let example = |line: &str| {
            before.iter().find(|old| one_line(old) == line).map_or(line, |old| old).to_owned()
        };
        NewAnswer { name, text, examples: examples.lines().map(example).collect() }
    }

    /// Its change to an answer or a topic, if it is for one.
    fn change(&self) -> Option<Amendment> {
        let text = |at: usize| self.fields[at].1.text();
        Some(Amendment::Answer(match &self.purpose {
            Purpose::Approve(old) => {
                AnswerChange::Approve(self.typed(&old.examples), Some((**old).clone()))
            }
            Purpose::Change(old) => AnswerChange::Edit(old.name.clone(), self.typed(&old.examples)),
            Purpose::Remove(name) => AnswerChange::Remove(name.clone()),
            Purpose::Nominate(request) => {
                AnswerChange::Nominate(Arc::clone(request), text(1), text(0))
            }
            Purpose::Topic(Some(old)) => {
                return Some(Amendment::Topic(TopicChange::Rename(old.clone(), text(0))));
            }
            Purpose::Topic(None) => return Some(Amendment::Topic(TopicChange::Add(text(0)))),
            _ => return None,
        }))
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
            Purpose::Approve(_) => {
                &[(Command::Send, "approve"), (Command::Complete, "next field"), CANCEL]
            }
            Purpose::Change(_) => {
                &[(Command::Send, "save"), (Command::Complete, "next field"), CANCEL]
            }
            Purpose::Nominate(_) => {
                &[(Command::Send, "propose"), (Command::Complete, "next field"), CANCEL]
            }
            Purpose::Remove(_) => &[(Command::Choose, "remove"), CANCEL],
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
            Input::Command(Command::Choose | Command::Send) if let Some(change) = self.change() => {
                if !std::mem::replace(&mut self.is_sent, true) {
                    app.amend(change);
                }
            }
            _ if count == 0 => {}
            Input::Command(Command::Choose | Command::Send) => {
                app.amend(Amendment::Correct(match self.purpose {
                    Purpose::Pin => Correction::Pin { text: text(0) },
                    Purpose::Replace => Correction::Replace { old: text(0), new: text(1) },
                    Purpose::Private => Correction::Private { value: text(0) },
                    Purpose::Own => Correction::Own { value: text(0) },
                    Purpose::Write => {
                        let examples = text(1).lines().map(str::to_owned).collect();
                        Correction::Write { name: text(2), reply: text(0), examples, date: app.now }
                    }
                    _ => {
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
        if let Purpose::Remove(name) = &self.purpose {
            canvas.text(foot, &format!("{}?", printable::excerpt(name, 70)), canvas.theme.accent);
        }
        let heights =
            self.fields.iter().map(|&(label, _)| if label == NAME { Length(2) } else { Fill(1) });
        let places = Layout::vertical(heights).split(body);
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
    fn has_lines(&self) -> bool {
        matches!(
            self,
            Self::Pin | Self::Write | Self::Approve(_) | Self::Change(_) | Self::Nominate(_)
        )
    }

    fn describe(&self) -> (&'static str, &'static str) {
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
            Self::Approve(_) => ("Change the answer, and approve it", SLOTS),
            Self::Change(_) => ("Change the answer", "A new text begins a new track record."),
            Self::Remove(_) => ("Remove this answer", ""),
            Self::Nominate(_) => (
                "Propose this reply as an answer",
                "This customer's details become slots. A trainer then decides.",
            ),
            Self::Topic(Some(_)) => ("Rename the topic", "The name outlasts retraining."),
            Self::Topic(None) => ("Add a topic", "A few words, as a customer would put them."),
            Self::Search => ("Find", "Leave it empty to list everything."),
        }
    }
}

fn one_line(text: &str) -> String {
    printable::line(text, usize::MAX)
}
