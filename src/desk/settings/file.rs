//! Reading, checking and editing the settings files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;
use toml::{Table, Value};
use toml_edit::DocumentMut;

use super::Settings;
use crate::{
    desk::{Desk, DeskError, SETTINGS_FILE, at_path, lock},
    drafting::DraftingSettings,
    files::{put_in_place, share},
    mail::{
        compose::is_address,
        servers::{Server, oauth::Provider},
    },
    pattern::{Pattern, pattern},
    store::postgres_url,
};

static SECRET: Pattern =
    pattern!(r"(?im)^\s*(\w+\.)?(pass|passwd|password|token|key|api_key|secret|client_secret)\s*=");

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
                token_command, key_command, key_env or client_secret_env";
            return Err(Problem::Invalid { key: "a password or token", expected });
        }
        let settings: Self = toml::from_str(text)?;
        let faults = [
            ("[imap]", settings.imap.as_ref().and_then(Server::fault)),
            ("[smtp]", settings.smtp.as_ref().and_then(Server::fault)),
            ("[drafting]", settings.drafting.as_ref().and_then(DraftingSettings::fault)),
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
            (
                named(&learning.encoder),
                "learning.encoder",
                "\"auto\", \"none\", a model or a folder",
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
    let text = read_if_there(file)?;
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

fn read_if_there(file: &Path) -> io::Result<String> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text,
    }
}

impl Desk {
    /// Changes the desk's settings file, with its comments, layout and permissions kept. If it is
    /// broken or would be, it is left as it is.
    pub fn edit_settings(&self, edit: impl FnOnce(&mut DocumentMut)) -> Result<PathBuf, DeskError> {
        let file = self.folder.join(SETTINGS_FILE);
        let _editing = lock(&self.folder.join("settings.lock"))?;
        let edited = || {
            let text = read_if_there(&file)?;
            Settings::parse(&text)?;
            let mut document: DocumentMut = text.parse().map_err(io::Error::other)?;
            edit(&mut document);
            Settings::parse(&document.to_string()).map(|_| document.to_string())
        };
        let text = edited().map_err(|problem| SettingsError { file: file.clone(), problem })?;
        let write = || {
            // A link stays a link.
            let target = file.canonicalize().unwrap_or_else(|_| file.clone());
            let partial = NamedTempFile::new_in(target.parent().unwrap_or(&self.folder))?;
            fs::write(&partial, text)?;
            if let Ok(old) = target.metadata() {
                partial.as_file().set_permissions(old.permissions())?;
            }
            share(partial.path());
            put_in_place(partial, &target)
        };
        at_path(&file, write())?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desk::settings::OperatorSettings;

    const REFERENCE: &str = include_str!("../../../config.toml");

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
