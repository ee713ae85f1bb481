//! A desk on a real mailbox: Dovecot and aiosmtpd on loopback, which `servers.py` starts.
#![cfg(unix)]

mod fetching;
mod kills;
mod providers;
mod safeguards;
mod screen;
mod sending;
mod setting_up;

use std::{
    cell::Cell,
    fs,
    io::{BufRead, BufReader},
    ops::Deref,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use assert_cmd::cargo::cargo_bin;
use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::Value;
use tempfile::TempDir;

use crate::fixture::Fixture;

const DESK: &str = "support@shop.example";
const DANA: &str = "dana@home.example";
const PASSWORD: &str = "password_command = 'echo open-sesame'";
const REPLY: &str = "Please turn the volume up.";

struct Site {
    desk: Fixture,
    servers: Child,
    folder: TempDir,
    ports: Value,
    delivered: Cell<u32>,
}

impl Deref for Site {
    type Target = Fixture;

    fn deref(&self) -> &Fixture {
        &self.desk
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.servers.wait().ok();
    }
}

/// The program in the background. Dropping it kills it without warning.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Site {
    /// Servers with an empty mailbox, and a desk that has not met it.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut servers = Command::new("/usr/bin/python3")
            .args([
                "-W",
                "ignore",
                concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/mailbox/servers.py"),
            ])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(servers.stdout.take().unwrap()).lines().next();
        let ports =
            serde_json::from_str(&line.expect("see .ci/run for the servers").unwrap()).unwrap();
        let site = Self { desk: Fixture::empty(), servers, folder, ports, delivered: Cell::new(0) };
        site.settings("");
        site
    }

    /// A desk past first contact, with Dana's request as number 1.
    fn with_request() -> Self {
        let site = Self::new();
        site.sync();
        site.deliver(&mail(
            DANA,
            "d1",
            "No sound",
            "Cc: lee@home.example\n",
            "My speaker is silent.",
        ));
        site.sync();
        site
    }

    /// The same, with a reply queued.
    fn with_reply() -> Self {
        let site = Self::with_request();
        site.accept("1");
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn server(&self, table: &str, port: &str, security: &str, rest: &str) -> String {
        let port = &self.ports[port];
        format!(
            "[{table}]\nhost = '127.0.0.1'\nport = {port}\nsecurity = '{security}'\nuser = '{DESK}'\n{rest}\n"
        )
    }

    fn settings(&self, rest: &str) {
        let imap = self.server("imap", "relay", "none", PASSWORD);
        let smtp = self.server("smtp", "smtp", "none", PASSWORD);
        let targets = "[[escalation]]\nname = 'Billing'\naddress = 'billing@shop.example'";
        self.configure(&format!("{targets}\n{imap}{smtp}{rest}"));
    }

    fn script(&self, script: &str) {
        fs::write(self.path("script"), script).unwrap();
        fs::remove_file(self.path("stalled")).ok();
    }

    /// Puts a mail where Dovecot keeps them, under a name that ends in `flags`.
    fn place(&self, folder: &str, flags: &str, mail: &str) {
        self.delivered.update(|count| count + 1);
        let name = format!("{}.test{flags}", 1_000_000_000 + self.delivered.get());
        fs::write(self.path("placing"), mail).unwrap();
        fs::rename(self.path("placing"), self.path("mail").join(folder).join(name)).unwrap();
    }

    fn deliver(&self, mail: &str) {
        self.place("new", "", mail);
    }

    fn put_in_sent(&self, mail: &str) {
        self.place(".Sent/new", "", mail);
    }

    /// What the SMTP server has taken, oldest first.
    fn accepted(&self) -> Vec<String> {
        contents(&self.path("accepted"))
    }

    fn sent(&self) -> Vec<String> {
        [contents(&self.path("mail/.Sent/cur")), contents(&self.path("mail/.Sent/new"))].concat()
    }

    fn sync(&self) -> Value {
        self.json(&["sync"]).remove(0)
    }

    fn accept(&self, id: &str) -> String {
        self.ok(&["accept", id, "--text-file", &self.file("reply.txt", REPLY)])
    }

    /// The texts of the open requests, sorted.
    fn open(&self) -> Vec<String> {
        let texts =
            self.json(&["queue"]).into_iter().map(|one| one["text"].as_str().unwrap().into());
        let mut texts: Vec<_> = texts.collect();
        texts.sort();
        texts
    }

    fn alarms(&self) -> String {
        self.json(&["status"])[0]["alarms"].to_string()
    }

    fn start(&self, words: &[&str]) -> Running {
        let mut command = Command::new(cargo_bin!("replydesk"));
        command.envs(self.environment()).args(words).stdout(Stdio::null()).stderr(Stdio::piped());
        Running(command.spawn().unwrap())
    }

    /// Runs `sync` until a server hangs as scripted, and kills it. Says whether it got that far.
    fn kill_sync_at(&self, script: &str) -> bool {
        self.script(script);
        let mut sync = self.start(&["sync"]);
        until(|| self.path("stalled").exists() || sync.0.try_wait().unwrap().is_some());
        drop(sync);
        let has_stalled = self.path("stalled").exists();
        self.script("");
        has_stalled
    }
}

fn contents(folder: &Path) -> Vec<String> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect()
}

#[track_caller]
fn until(mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(50);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(30));
    }
}

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// A mail written now. It goes to the desk unless `headers` has a To.
fn mail(from: &str, id: &str, subject: &str, headers: &str, body: &str) -> String {
    aged(0, from, id, subject, headers, body)
}

fn aged(days: i64, from: &str, id: &str, subject: &str, headers: &str, body: &str) -> String {
    let date = Timestamp::now() - SignedDuration::from_hours(24 * days);
    let date = DateTimePrinter::new().timestamp_to_string(&date).unwrap();
    let to = if headers.starts_with("To:") { String::new() } else { format!("To: {DESK}\n") };
    format!(
        "From: {from}\n{to}Date: {date}\nMessage-ID: <{id}@x.example>\nSubject: {subject}\n{headers}\n{body}\n"
    )
}

fn answering(id: &str) -> String {
    format!("In-Reply-To: <{id}@x.example>\n")
}

/// The In-Reply-To for an answer to a mail.
fn answering_mail(mail: &str) -> String {
    let id = mail.lines().find_map(|line| line.strip_prefix("Message-ID:")).unwrap();
    format!("In-Reply-To:{id}\n")
}
