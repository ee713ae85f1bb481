//! The operator's screen.
//!
//! [`App`] is a state machine with no I/O: an [`Event`] goes in, and [`Effect`]s come out as data.
//! [`run`] connects it to the terminal and to the `workers`, which do all that is slow. `views`
//! are what `Tab` goes round, and `dialogs` open over them.

mod app;
mod cursor;
mod dialogs;
mod documents;
mod key;
mod keymap;
mod letters;
mod messages;
mod page;
mod screen;
mod shift;
mod terminal;
mod theme;
mod trainer_messages;
mod views;
mod widgets;
mod workers;

pub use app::{App, DraftNews, DraftOrder};
pub use keymap::{Keymap, KeymapError};
pub use messages::{
    Effect, EncoderNews, EngineJob, EngineReport, EngineStatus, Event, StoreJob, StoreReport,
    Triage,
};
pub use shift::{Summary, check_terminal, run};
pub use trainer_messages::{Amendment, AnswerChange, Finding, Outlook, Question};
