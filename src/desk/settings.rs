//! The settings files. `config.toml` at the top of the project is their reference.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use jiff::SignedDuration;
use serde::Deserialize;
use toml::{Table, Value};

use super::mailbox::{FetchingSettings, SentCopy};
use crate::{
    mail::{
        Pattern,
        compose::is_address,
        pattern,
        servers::{Server, oauth::Provider},
    },
    store::postgres_url,
    suggest::{HoldPhrases, Selection, Training},
};

static SECRET: Pattern =
    pattern!(r"(?im)^\s*(\w+\.)?(pass|passwd|password|token|secret|client_secret)\s*=");

/// Why a settings file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the settings in {}: {problem}", file.display())]
pub struct SettingsError {
    file: PathBuf,
    problem: Problem,
}

/// What is wrong with some settings.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    /// It is not TOML, or has an unknown key or a value of the wrong type.
    #[error(transparent)]
    Malformed(#[from] toml::de::Error),
    /// A value is not one that the key can take.
    #[error("{key} must be {expected}")]
    Invalid {
        /// The key, with its table.
        key: &'static str,
        /// What it takes.
        expected: &'static str,
    },
}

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
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LearningSettings {
    /// See [`Training::cohesion_alpha`].
    pub cohesion_alpha: f32,
}

impl Default for LearningSettings {
    fn default() -> Self {
        Self { cohesion_alpha: Training::default().cohesion_alpha }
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

impl Settings {
    /// Reads those of the files that exist. A later file's keys win over an earlier one's.
    pub fn load(files: &[PathBuf]) -> Result<Self, SettingsError> {
        let mut merged = Table::new();
        let mut settings = Self::default();
        for file in files {
            settings = merge_file(&mut merged, file)
                .map_err(|problem| SettingsError { file: file.clone(), problem })?;
        }
        let mut users =
            settings.smtp.iter().chain(&settings.imap).filter_map(|one| one.user.clone());
        settings.desk.address = settings.desk.address.or(users.find(|user| is_address(user)));
        Ok(settings)
    }

    /// Reads and checks the text of one file.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // TOML's own complaint would quote the line, and so the secret.
        if SECRET.is_match(text) {
            let expected = "left out of the settings; use password_command, password_env, \
                token_command or client_secret_env";
            return Err(Problem::Invalid { key: "a password or token", expected });
        }
        let settings: Self = toml::from_str(text)?;
        let faults = [
            ("[imap]", settings.imap.as_ref().and_then(Server::fault)),
            ("[smtp]", settings.smtp.as_ref().and_then(Server::fault)),
            ("[oauth]", settings.oauth.as_ref().and_then(Provider::fault)),
        ];
        if let Some((key, Some(expected))) = faults.into_iter().find(|(_, fault)| fault.is_some()) {
            return Err(Problem::Invalid { key, expected });
        }
        let share = |value: f32| (0.0..=1.0).contains(&value);
        let address = |value: &Option<String>| value.as_deref().is_none_or(is_address);
        let named = |name: &str| !name.trim().is_empty();
        let Self { desk, operator, selection, learning, sending, escalation, .. } = &settings;
        let checks = [
            (address(&desk.address), "desk.address", "an e-mail address"),
            (
                desk.database.as_deref().is_none_or(|url| postgres_url(url).is_some()),
                "desk.database",
                "a URL such as postgres://user@host/name",
            ),
            (desk.retention_days != Some(0), "desk.retention_days", "at least 1, or left out"),
            (desk.overdue_hours > 0, "desk.overdue_hours", "at least 1"),
            (operator.name.as_deref().is_none_or(named), "operator.name", "a name, or left out"),
            (share(selection.precision_weight), "selection.precision_weight", "from 0 to 1"),
            (share(selection.ready_precision), "selection.ready_precision", "from 0 to 1"),
            (
                (0.0..=0.5).contains(&learning.cohesion_alpha),
                "learning.cohesion_alpha",
                "from 0 to 0.5",
            ),
            (sending.undo_seconds <= 600, "sending.undo_seconds", "from 0 to 600"),
            (sending.per_minute > 0, "sending.per_minute", "at least 1"),
            (sending.per_day > 0, "sending.per_day", "at least 1"),
            (
                (1..=1_500).contains(&settings.fetching.poll_seconds),
                "fetching.poll_seconds",
                "from 1 to 1500",
            ),
            (escalation.iter().all(|to| named(&to.name)), "escalation.name", "a name"),
            (
                escalation.iter().all(|to| address(&to.address)),
                "escalation.address",
                "an e-mail address",
            ),
        ];
        match checks.into_iter().find(|(holds, ..)| !holds) {
            Some((_, key, expected)) => Err(Problem::Invalid { key, expected }),
            None => Ok(settings),
        }
    }
}

fn merge_file(merged: &mut Table, file: &Path) -> Result<Settings, Problem> {
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    // Checked alone first, so that an error names its own line.
    Settings::parse(&text)?;
    for (name, value) in text.parse::<Table>()? {
        match (merged.get_mut(&name), value) {
            (Some(Value::Table(table)), Value::Table(keys)) => table.extend(keys),
            (_, value) => drop(merged.insert(name, value)),
        }
    }
    Ok(merged.clone().try_into()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFERENCE: &str = include_str!("../../config.toml");

    #[test]
    fn the_reference_states_the_defaults() {
        assert_eq!(Settings::parse(REFERENCE).unwrap(), Settings::default());
    }

    #[test]
    fn the_examples_in_the_reference_are_valid() {
        let is_example = |line: &&str| line.contains(" = ") || line.starts_with('[');
        let lines = REFERENCE.lines().map(|l| l.strip_prefix("# ").filter(is_example).unwrap_or(l));
        let settings = Settings::parse(&lines.collect::<Vec<_>>().join("\n")).unwrap();
        assert_eq!(settings.escalation[0].name, "Billing");
        assert_eq!(settings.keys["down"].names(), ["n", "down"]);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, named) in [
            ("[desk]\nadress = 'a@example.com'", "adress"),
            ("[desk]\naddress = 'support'", "desk.address"),
            ("[selection]\nready_precision = 80", "ready_precision must be from 0 to 1"),
            ("[selection]\nprecision_weight = nan", "precision_weight"),
            ("[keys]\naccept = 1", "a list of keys"),
            ("[smtp]\nhost = 'mail.example.com'\nsecurity = 'none'", "for loopback only"),
            ("[imap]\nhost = 'mail.example.com'\nuser = 'sam'", "exactly one of password_command"),
            ("[imap]\npassword = 'sesame'", "a password or token must be left out"),
        ] {
            let message = Settings::parse(text).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn personal_settings_win_key_by_key() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["desk", "personal", "missing"].map(|name| folder.path().join(name));
        fs::write(&files[0], "\u{feff}[operator]\r\nname = 'Desk'\r\nsignature = 'Bye'").unwrap();
        fs::write(&files[1], "[operator]\nname = 'Sam'").unwrap();
        let OperatorSettings { name, signature } = Settings::load(&files).unwrap().operator;
        assert_eq!((name.as_deref(), signature.as_deref()), (Some("Sam"), Some("Bye")));
    }
}
