//! A desk in a temporary folder, and the program run on it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use assert_cmd::{Command, cargo::cargo_bin};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::postgres::Postgres;

pub const PASSWORD_REQUEST: &str = "I forgot my password and cannot log in to my account.";
pub const PASSWORD_REPLY: &str = "You can reset your password on the sign-in page.";
pub const PARCEL_REQUEST: &str = "My parcel has not arrived and the tracking shows nothing.";

pub struct Fixture {
    home: TempDir,
    pub server: Option<Postgres>,
}

impl Fixture {
    /// On SQLite, unless `REPLYDESK_TEST_POSTGRES` is set.
    pub fn empty() -> Self {
        match std::env::var_os("REPLYDESK_TEST_POSTGRES") {
            Some(_) => Self::on_postgres(),
            None => Self::on_sqlite(),
        }
    }

    pub fn on_sqlite() -> Self {
        Self { home: tempfile::tempdir().unwrap(), server: None }
    }

    pub fn on_postgres() -> Self {
        let (fixture, server) = (Self::on_sqlite(), Postgres::start());
        fs::create_dir_all(fixture.personal_settings().parent().unwrap()).unwrap();
        fs::write(fixture.personal_settings(), server.settings()).unwrap();
        Self { server: Some(server), ..fixture }
    }

    pub fn personal_settings(&self) -> PathBuf {
        self.home().join("config/replydesk/config.toml")
    }

    /// A desk that has answered two kinds of request many times. One reply has a slot.
    pub fn with_history() -> Self {
        let fixture = Self::empty();
        let pairs: Vec<_> = (0..240)
            .map(|n| {
                let parcel = format!("Your parcel with order number {} is on its way.", 7_310_000 + n * 37);
                let (request, response) = match n % 2 {
                    0 => (PASSWORD_REQUEST, PASSWORD_REPLY),
                    _ => (PARCEL_REQUEST, parcel.as_str()),
                };
                let email = format!("past{n}@example.com");
                json!({"id": format!("t-{n}"), "email": email, "request": request, "response": response})
            })
            .collect();
        fixture.ok(&["import", &fixture.lines("history.jsonl", &pairs)]);
        fixture
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn desk(&self) -> PathBuf {
        self.home().join("desk")
    }

    pub fn configure(&self, settings: &str) {
        fs::create_dir_all(self.desk()).unwrap();
        fs::write(self.desk().join("config.toml"), settings).unwrap();
    }

    /// Writes a file and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.home().join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    pub fn lines(&self, name: &str, rows: &[Value]) -> String {
        self.file(name, rows.iter().map(|row| format!("{row}\n")).collect::<String>())
    }

    /// Queues requests, given as the sender's address and their text.
    pub fn receive(&self, requests: &[(&str, &str)]) {
        let rows: Vec<_> =
            requests.iter().map(|(email, text)| json!({"email": email, "request": text})).collect();
        self.ok(&["receive", &self.lines("requests.jsonl", &rows)]);
    }

    /// The variables that keep the program away from the real user's files.
    pub fn environment(&self) -> [(&str, PathBuf); 5] {
        [
            ("HOME", self.home().to_owned()),
            ("XDG_CONFIG_HOME", self.home().join("config")),
            ("XDG_CACHE_HOME", self.home().join("cache")),
            ("REPLYDESK_DESK", self.desk()),
            ("USER", "tester".into()),
        ]
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(cargo_bin!("replydesk"));
        command.envs(self.environment()).args(words);
        command
    }

    /// Runs a command that must succeed, and returns its standard output.
    pub fn ok(&self, words: &[&str]) -> String {
        String::from_utf8(self.command(words).assert().success().get_output().stdout.clone())
            .unwrap()
    }

    /// Runs a command that must fail with status 1, and returns its standard error.
    pub fn fails(&self, words: &[&str]) -> String {
        String::from_utf8(self.command(words).assert().code(1).get_output().stderr.clone()).unwrap()
    }

    /// Runs a command with `--json`, and returns a value for each line.
    pub fn json(&self, words: &[&str]) -> Vec<Value> {
        let output = self.ok(&[&["--json"], words].concat());
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn count(&self, name: &str) -> i64 {
        self.json(&["status"])[0][name].as_i64().unwrap()
    }

    /// The saved replies, oldest first.
    pub fn outbox(&self) -> Vec<String> {
        let entries = fs::read_dir(self.desk().join("outbox")).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
    }
}
