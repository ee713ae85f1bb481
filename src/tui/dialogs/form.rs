//! Short forms: an escalation, a note, a flag, a snooze, a reply's options, a new mail and a
//! ruling on stuck mail.

use std::{error::Error, sync::Arc};

use crossterm::event::KeyCode;
use jiff::{Timestamp, tz::TimeZone};
use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::Line,
};

use super::{Flow, field::Field};
use crate::{
    desk::{
        Delivery, DeskError, Move, Operation, Options, Priority, RequestId,
        mailbox::OutboxAction,
        when::{self, DayPart},
    },
    mail::compose::recipients,
    printable::count,
    records::Method,
    tui::{
        App, StoreJob,
        app::{Input, Target},
        keymap::Command,
        page::cut,
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] =
    &[(Command::Choose, "apply"), (Command::NextField, "next field"), (Command::Leave, "cancel")];

const WIDTH: u16 = 68;
const NOTE_ROWS: u16 = 4;

/// The first does nothing, so that a hasty key decides nothing.
const RULINGS: [(&str, Option<OutboxAction>); 4] = [
    ("decide later", None),
    ("it arrived", Some(OutboxAction::Went)),
    ("send it now, even if it arrives twice", Some(OutboxAction::Resend)),
    ("put the request back in the queue", Some(OutboxAction::Cancel)),
];

#[derive(Clone, Copy, Debug)]
enum Purpose {
    Escalation,
    Note,
    Instruction,
    Assignment,
    Priority,
    Filter,
    Flag(Method),
    Snooze,
    Options,
    NewMail,
    OutboxAction(RequestId),
}

#[derive(Debug)]
enum Value {
    Typed { field: Field, example: &'static str, rows: u16 },
    Chosen { choices: Vec<String>, chosen: usize },
}

impl Value {
    fn line(text: &str, example: &'static str) -> Self {
        Self::Typed { field: Field::new(text), example, rows: 1 }
    }

    fn note(example: &'static str) -> Self {
        Self::Typed { field: Field::new(""), example, rows: NOTE_ROWS }
    }

    fn text(&self) -> String {
        match self {
            Self::Typed { field, .. } => field.text().trim().to_owned(),
            Self::Chosen { choices, chosen } => choices[*chosen].clone(),
        }
    }

    fn rows(&self) -> u16 {
        match self {
            Self::Typed { rows, .. } => *rows,
            Self::Chosen { .. } => 1,
        }
    }
}

#[derive(Debug)]
pub struct Form {
    purpose: Purpose,
    fields: Vec<(&'static str, Value)>,
    focus: usize,
}

impl Form {
    /// It starts on the target that like requests went to.
    pub fn escalation(app: &App) -> Self {
        let choices: Vec<_> = app.settings.escalation.iter().map(|to| to.name.clone()).collect();
        let advised =
            app.current.as_ref().and_then(|current| current.advice.escalate_to.as_deref());
        let chosen = choices.iter().position(|name| Some(name.as_str()) == advised).unwrap_or(0);
        let target = match choices.is_empty() {
            true => Value::line(
                advised.unwrap_or_default(),
                "anyone; [[escalation]] in the settings lists targets",
            ),
            false => Value::Chosen { choices, chosen },
        };
        let note = Value::note("what they need to know; the customer never sees it");
        Self {
            purpose: Purpose::Escalation,
            fields: vec![("Note", note), ("To", target)],
            focus: 0,
        }
    }

    pub fn note() -> Self {
        let fields = vec![("Note", Value::note("it never leaves the desk"))];
        Self { purpose: Purpose::Note, fields, focus: 0 }
    }

    pub fn instruction() -> Self {
        let fields = vec![("Instruction", Value::line("", "none; or shorter, in French, …"))];
        Self { purpose: Purpose::Instruction, fields, focus: 0 }
    }

    pub fn assignment() -> Self {
        let fields = vec![("To", Value::line("", "nobody, or type the name that they work under"))];
        Self { purpose: Purpose::Assignment, fields, focus: 0 }
    }

    pub fn priority(present: Priority) -> Self {
        let choices = Priority::ALL.map(|priority| priority.to_string()).into();
        let fields = vec![("Priority", Value::Chosen { choices, chosen: present as usize })];
        Self { purpose: Purpose::Priority, fields, focus: 0 }
    }

    pub fn filter() -> Self {
        let fields = vec![("Name", Value::line("", "as the whole team will see it"))];
        Self { purpose: Purpose::Filter, fields, focus: 0 }
    }

    pub fn flag(method: Method) -> Self {
        let fields = vec![("Why", Value::note("optional"))];
        Self { purpose: Purpose::Flag(method), fields, focus: 0 }
    }

    pub fn snooze() -> Self {
        let fields = vec![("Until", Value::line("", "tomorrow, or type 2h, 3d, friday or a date"))];
        Self { purpose: Purpose::Snooze, fields, focus: 0 }
    }

    pub fn new_mail() -> Self {
        let fields = vec![("To", Value::line("", "one address")), ("Subject", Value::line("", ""))];
        Self { purpose: Purpose::NewMail, fields, focus: 0 }
    }

    pub fn ruling(mail: &Delivery) -> Self {
        let choices = RULINGS.map(|(label, _)| label.to_owned()).into();
        let fields = vec![("Decision", Value::Chosen { choices, chosen: 0 })];
        Self { purpose: Purpose::OutboxAction(mail.request), fields, focus: 0 }
    }

    pub fn options(options: &Options, zone: &TimeZone) -> Self {
        let time =
            |time: Option<Timestamp>| time.map(|t| when::minute(t, zone)).unwrap_or_default();
        let choices = ["yes", "no"].map(str::to_owned).into();
        let files = shell_words::join(options.attachments.iter().map(|f| f.to_string_lossy()));
        let fields = vec![
            ("To", Value::line(&options.to, "no address")),
            ("Cc", Value::line(&options.cc, "nobody")),
            ("Follow up", Value::line(&time(options.follow_up), "never; or 3d, friday, a date")),
            ("Learn", Value::Chosen { choices, chosen: usize::from(!options.learn) }),
            ("Use until", Value::line(&time(options.use_until), "always; or 4h, today, a date")),
            ("Attach", Value::line(&files, "nothing; or paths, quoted if they have spaces")),
        ];
        Self { purpose: Purpose::Options, fields, focus: 0 }
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        let count = self.fields.len();
        match (input, &mut self.fields[self.focus].1) {
            (Input::Command(Command::Choose), _) => match self.submit(app) {
                Ok(()) => return Flow::Close,
                Err(error) => app.fail(error),
            },
            (Input::Command(Command::NextField | Command::Down), _) => {
                self.focus = (self.focus + 1) % count;
            }
            (Input::Command(Command::Up), _) => self.focus = (self.focus + count - 1) % count,
            (Input::Key(key), _) if key.code == KeyCode::BackTab => {
                self.focus = (self.focus + count - 1) % count;
            }
            (Input::Row(row), _) if row < count => self.focus = row,
            (Input::Key(key), Value::Chosen { choices, chosen }) => {
                let starting =
                    |c: char| choices.iter().position(|one| one.to_lowercase().starts_with(c));
                *chosen = match key.code {
                    KeyCode::Right | KeyCode::Char(' ') => (*chosen + 1) % choices.len(),
                    KeyCode::Left => (*chosen + choices.len() - 1) % choices.len(),
                    KeyCode::Char(c) => starting(c.to_ascii_lowercase()).unwrap_or(*chosen),
                    _ => *chosen,
                };
            }
            (input, Value::Typed { field, .. }) => drop(field.take(input)),
            _ => {}
        }
        Flow::Stay
    }

    fn submit(&self, app: &mut App) -> Result<(), Box<dyn Error>> {
        let value = |at: usize| self.fields[at].1.text();
        match self.purpose {
            Purpose::NewMail => {
                if recipients(&value(0))?.len() != 1 {
                    return Err(DeskError::OneRecipient.into());
                }
                let subject =
                    Some(value(1)).filter(|s| !s.is_empty()).ok_or(DeskError::NoSubject)?;
                app.ask_store(StoreJob::StartMail(value(0), subject));
            }
            Purpose::Filter => app.ask_store(StoreJob::SetFilter(
                value(0),
                Some(app.queue.search().cloned().unwrap_or_default()),
            )),
            Purpose::OutboxAction(id) => {
                if let Some(&(_, Some(ruling))) = RULINGS.iter().find(|one| one.0 == value(0)) {
                    app.ask_store(StoreJob::Rule(id, ruling));
                }
            }
            _ => return self.submit_for_request(app),
        }
        Ok(())
    }

    fn submit_for_request(&self, app: &mut App) -> Result<(), Box<dyn Error>> {
        let Some(current) = &app.current else { return Ok(()) };
        let (request, shown) = (Arc::clone(&current.request), current.suggestion.clone());
        let value = |at: usize| self.fields[at].1.text();
        let note = || Some(value(0)).filter(|note| !note.is_empty()).ok_or(DeskError::EmptyNote);
        let now = app.now.to_zoned(app.zone.clone());
        let moment = |at, part| {
            let typed = Some(value(at)).filter(|typed| !typed.is_empty());
            typed.map(|typed| when::parse(&typed, &now, part)).transpose()
        };
        match self.purpose {
            Purpose::Escalation => {
                app.operate(Operation::Move(Move::Escalate { note: note()?, to: Some(value(1)) }));
            }
            Purpose::Instruction => app.order_draft_with(value(0)),
            Purpose::Note => app.ask_store(StoreJob::Note(request, note()?)),
            Purpose::Assignment => {
                app.operate(Operation::Assign(Some(value(0)).filter(|name| !name.is_empty())))
            }
            Purpose::Priority => app.operate(Operation::Prioritise(value(0).parse()?)),
            Purpose::Flag(method) => {
                if let Some(shown) = shown {
                    app.ask_store(StoreJob::Flag(request, shown, method, value(0)));
                    app.tell(format!("{method}'s candidate is flagged for the trainer."));
                }
            }
            Purpose::Snooze => {
                let tomorrow = when::parse("tomorrow", &now, DayPart::Start)?;
                let until = moment(0, DayPart::Start)?.unwrap_or(tomorrow);
                app.operate(Operation::Move(Move::Snooze(until)));
            }
            Purpose::Options => {
                let (to, cc) = (value(0), value(1));
                recipients(&to).and(recipients(&cc))?;
                let (follow_up, use_until) = (moment(2, DayPart::Start)?, moment(4, DayPart::End)?);
                let files = shell_words::split(&value(5))?.into_iter().map(std::path::absolute);
                let attachments = files.collect::<Result<Vec<_>, _>>()?;
                let learn = value(3) == "yes";
                let usual_cc = app.reply().and_then(|reply| reply.options.usual_cc.clone());
                app.set_options(Options {
                    to,
                    cc,
                    usual_cc,
                    learn,
                    use_until,
                    follow_up,
                    attachments,
                });
            }
            Purpose::Filter | Purpose::NewMail | Purpose::OutboxAction(_) => {}
        }
        Ok(())
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let several = match app.queue.marks() {
            0 => String::new(),
            marks => format!(" {}", count(marks, "request")),
        };
        let title = match self.purpose {
            Purpose::Escalation => format!("Escalate{several}"),
            Purpose::Instruction => "Have the language model write".to_owned(),
            Purpose::Note => "Internal note".to_owned(),
            Purpose::Assignment => format!("Assign{several}"),
            Purpose::Priority => format!("Prioritise{several}: low, normal, high or urgent"),
            Purpose::Filter => "Save this search as a filter".to_owned(),
            Purpose::Flag(method) => format!("Flag {method}'s candidate as bad"),
            Purpose::Snooze => format!("Snooze{several}"),
            Purpose::NewMail => "New mail".to_owned(),
            Purpose::OutboxAction(id) => format!("The mail about {id}"),
            Purpose::Options => "Options for this reply".to_owned(),
        };
        let heights: Vec<_> = self.fields.iter().map(|(_, value)| value.rows()).collect();
        let inside = canvas.popup(area, &title, WIDTH, heights.iter().sum());
        let rows = Layout::vertical(heights).split(inside);
        for (at, ((label, value), &row)) in self.fields.iter_mut().zip(rows.iter()).enumerate() {
            let has_focus = at == self.focus;
            let [left, right] = Layout::horizontal([
                Constraint::Length(if label.len() > 10 { 14 } else { 12 }),
                Constraint::Fill(1),
            ])
            .areas(row);
            let label = match has_focus {
                true => Line::styled(format!("▸ {label}"), canvas.theme.accent.bold()),
                false => Line::raw(format!("  {label}")),
            };
            canvas.rows(left, vec![label]);
            canvas.targets.push((row, Target::Row(at)));
            match value {
                Value::Typed { field, example, .. } => {
                    field.draw(canvas, right, example, has_focus)
                }
                Value::Chosen { choices, chosen } => {
                    let text = format!("← {} →", cut(&choices[*chosen], 48));
                    canvas.text(right, &text, Style::new());
                }
            }
        }
    }
}
