//! Everything that can be set. `config.toml` at the top of the project is the reference.

mod file;
mod live;

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::Deserialize;

pub use file::{Problem, SettingsError};
pub(super) use live::Sources;
#[cfg(test)]
pub(super) use live::set;

use super::mailbox::{FetchingSettings, SentCopy};
use crate::{
    drafting::DraftingSettings,
    mail::servers::{Server, oauth::Provider},
    suggest::{HoldPhrases, Selection, Training},
};

/// Everything that can be set.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The desk as its customers know it.
    pub desk: DeskSettings,
    /// The person at this seat.
    pub operator: OperatorSettings,
    /// How a candidate is chosen.
    pub selection: Selection,
    /// How the model is trained.
    pub learning: LearningSettings,
    /// The language model that writes drafts. Without it, nothing is drafted.
    pub drafting: Option<DraftingSettings>,
    /// Additions to the phrase lists behind the holds.
    pub holds: HoldPhrases,
    /// The server that mail is fetched from.
    pub imap: Option<Server>,
    /// The server that mail is sent through. Without it, replies are saved.
    pub smtp: Option<Server>,
    /// Who issues the tokens for servers that log in by OAuth.
    pub oauth: Option<Provider>,
    /// What is fetched, and how often.
    pub fetching: FetchingSettings,
    /// How replies go out.
    pub sending: SendingSettings,
    /// When replies are due.
    pub deadlines: super::DeadlineSettings,
    /// Whom requests can be escalated to. The first is the default.
    pub escalation: Vec<Target>,
    /// How the screen looks.
    pub screen: ScreenSettings,
    /// Keys by the name of their action. The keymap checks both.
    pub keys: BTreeMap<String, Keys>,
}

/// The `[desk]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeskSettings {
    /// The mailbox that customers write to.
    pub address: Option<String>,
    /// The name that replies come from.
    pub name: Option<String>,
    /// Who else answers for the desk, by address or `@domain`.
    pub staff: Vec<String>,
    /// A request that has waited this long is overdue.
    pub overdue_hours: u32,
    /// The URL of a PostgreSQL database, in place of SQLite in the desk's folder.
    pub database: Option<String>,
    /// A command that prints that database's password.
    pub database_password_command: Option<String>,
    /// Finished conversations are erased once they have been silent for this long.
    pub retention_days: Option<u16>,
}

impl Default for DeskSettings {
    fn default() -> Self {
        Self {
            address: None,
            name: None,
            staff: Vec::new(),
            overdue_hours: 24,
            database: None,
            database_password_command: None,
            retention_days: None,
        }
    }
}

/// The `[operator]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OperatorSettings {
    /// The name that signs replies.
    pub name: Option<String>,
    /// Added under every reply.
    pub signature: Option<String>,
}

/// The `[learning]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LearningSettings {
    /// The sentence encoder: `auto`, `none`, a model's name on the hub, or a folder.
    pub encoder: String,
    /// See [`Training::cohesion_alpha`].
    pub cohesion_alpha: f32,
}

impl Default for LearningSettings {
    fn default() -> Self {
        Self { encoder: "auto".to_owned(), cohesion_alpha: Training::default().cohesion_alpha }
    }
}

/// The `[sending]` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SendingSettings {
    /// How long a reply can be taken back.
    pub undo_seconds: u32,
    /// The most mails that are tried in a minute.
    pub per_minute: u32,
    /// The most mails that are tried in a day.
    pub per_day: u32,
    /// Who files the copy in Sent.
    pub sent_copy: SentCopy,
}

impl SendingSettings {
    /// How long a reply can be taken back.
    pub fn undo_time(self) -> SignedDuration {
        SignedDuration::from_secs(self.undo_seconds.into())
    }
}

impl Default for SendingSettings {
    fn default() -> Self {
        Self { undo_seconds: 10, per_minute: 30, per_day: 2_000, sent_copy: SentCopy::Auto }
    }
}

/// Someone whom requests can be escalated to.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// What operators call them.
    pub name: String,
    /// Their mailbox.
    pub address: Option<String>,
}

/// The `[screen]` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScreenSettings {
    /// Which colours to use.
    pub theme: ThemeName,
    /// Whether clicks and the wheel are taken from the terminal.
    pub mouse: bool,
}

impl Default for ScreenSettings {
    fn default() -> Self {
        Self { theme: ThemeName::Terminal, mouse: true }
    }
}

/// A set of colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ThemeName {
    /// The terminal's own palette.
    Terminal,
    /// For a dark background.
    Dark,
    /// For a light background.
    Light,
    /// No colour.
    Plain,
}

/// The keys of one action.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected a key such as \"ctrl+a\", or a list of keys")]
pub enum Keys {
    /// A single key.
    One(String),
    /// Any number of keys.
    Many(Vec<String>),
}

impl Keys {
    /// The keys' names.
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}
