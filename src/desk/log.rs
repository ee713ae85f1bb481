//! The desk's log: a size-capped file in its folder.
//!
//! It holds no secret, address or mail text. Events carry only numbers and fixed words, an error is
//! logged by its kind and never by its message, and the libraries' own events are left out.

use std::{
    env, fmt, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use tracing::Level;
use tracing_subscriber::{
    filter::{Targets, filter_fn},
    layer::SubscriberExt,
};

use super::DeskError;
use crate::{
    files::open_shared, mail::servers::ServerError, store::StoreError, suggest::ModelError,
};

/// The log's name in the desk's folder.
pub const FILE: &str = "replydesk.log";
const OLDER: &str = "replydesk.log.1";
/// At this size the file takes the place of the older one.
const MOST_BYTES: u64 = 512 << 10;
/// A failure that lasts is logged this often.
const REPEAT: Duration = Duration::from_secs(60);

/// Logs this process's events, and its details too if it `is_verbose`. `echoes` copies them to
/// standard error. The file is opened only when there is something to write.
pub fn start(folder: &Path, is_verbose: bool, echoes: bool) {
    let asked: Targets =
        env::var("RUST_LOG").ok().and_then(|it| it.parse().ok()).unwrap_or_default();
    // A variable that was set for another program leaves the usual level.
    let levels = match (is_verbose, asked.default_level()) {
        (true, _) => asked.with_default(Level::DEBUG),
        (false, None) => asked.with_default(Level::INFO),
        (false, Some(_)) => asked,
    };
    let folder = folder.to_owned();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::TRACE)
        .log_internal_errors(false)
        .with_writer(move || Appender { folder: folder.clone(), echoes })
        .finish()
        .with(levels)
        .with(filter_fn(|event| event.target().starts_with(env!("CARGO_CRATE_NAME"))));
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // Its message may quote a mail.
            tracing::error!(at = panic.location().map(ToString::to_string), "internal error");
            report(panic);
        }));
    }
}

/// The latest errors and warnings in a folder's log, oldest first.
pub fn last_errors(folder: &Path, most: usize) -> Vec<String> {
    let read = |name| fs::read(folder.join(name)).unwrap_or_default();
    let bytes = [OLDER, FILE].map(read).concat();
    let text = String::from_utf8_lossy(&bytes);
    let is_error = |line: &&str| matches!(line.split_whitespace().nth(1), Some("ERROR" | "WARN"));
    let mut errors: Vec<_> =
        text.lines().rev().filter(is_error).take(most).map(str::to_owned).collect();
    errors.reverse();
    errors
}

/// Each event is one write at the end of the file, so processes can share it.
struct Appender {
    folder: PathBuf,
    echoes: bool,
}

impl Write for Appender {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.echoes {
            io::stderr().write_all(line).ok();
        }
        let path = self.folder.join(FILE);
        if path.metadata().is_ok_and(|file| file.len() >= MOST_BYTES) {
            fs::rename(&path, self.folder.join(OLDER))?;
        }
        open_shared(&path)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The name of an enum's variant, without what it holds.
pub fn variant(value: &impl fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

/// For a failure that stops nothing.
pub trait Logged<T> {
    /// Logs an error as the failure to do something, and gives nothing for it.
    fn or_log(self, to_do: &'static str) -> Option<T>;
}

impl<T> Logged<T> for Result<T, DeskError> {
    fn or_log(self, to_do: &'static str) -> Option<T> {
        self.inspect_err(|error| error.log(to_do)).ok()
    }
}

impl DeskError {
    /// Logs it as the failure to do something. A refusal of what someone asked is only a detail.
    pub fn log(&self, to_do: &'static str) {
        static LAST: Mutex<Vec<(String, Instant)>> = Mutex::new(Vec::new());
        let Some(fault) = self.fault() else {
            return tracing::debug!("refused to {to_do}: {}", variant(self));
        };
        let line = format!("cannot {to_do}: {fault}");
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.retain(|(_, at)| at.elapsed() < REPEAT);
        if last.iter().all(|(logged, _)| *logged != line) {
            tracing::error!(target: "replydesk", "{line}");
            last.push((line, Instant::now()));
        }
    }

    /// What went wrong, without the words of a server, a file or a person.
    fn fault(&self) -> Option<String> {
        let of_system = |cause: &io::Error| {
            format!("{} ({:?})", cause.kind(), cause.raw_os_error().unwrap_or_default())
        };
        Some(match self {
            Self::Store(StoreError::Database(error) | StoreError::Connection(error)) => {
                match error.as_database_error().and_then(|said| said.code()) {
                    Some(code) => format!("the database failed with code {code}"),
                    None => format!("the database failed ({})", variant(error)),
                }
            }
            Self::Store(StoreError::DiskFull(_)) => "the database's disk is full".to_owned(),
            Self::Store(
                fixed @ (StoreError::Newer | StoreError::Unreachable | StoreError::StillRead),
            ) => fixed.to_string(),
            Self::Store(error) => format!("the store failed ({})", variant(error)),
            Self::Model(ModelError::Io(cause)) => format!("the model's file: {}", of_system(cause)),
            Self::Model(ModelError::Encoder(error)) => {
                format!("the encoder failed ({})", variant(error))
            }
            Self::Model(error) => format!("the model failed ({})", variant(error)),
            Self::Server(ServerError::Connection(_)) => {
                "the connection to the mail server failed".to_owned()
            }
            Self::Server(ServerError::Login { .. }) => {
                "the mail server refused the login".to_owned()
            }
            Self::Server(fixed @ ServerError::Stalled) => fixed.to_string(),
            Self::Server(error) => format!("the mail server cannot be used ({})", variant(error)),
            Self::ServerBusy(_) => "the mail server is busy".to_owned(),
            Self::OtherMailbox { .. } => "the settings name another mailbox than before".to_owned(),
            Self::File { cause, .. } => format!("a file: {}", of_system(cause)),
            Self::Settings(_) => "a settings file is wrong".to_owned(),
            Self::Password(_) => "the database's password could not be had".to_owned(),
            Self::Busy(_) => self.to_string(),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_small_and_keeps_its_latest_errors() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Appender { folder: folder.path().to_owned(), echoes: false };
        for n in 0..400 {
            let level = if n % 2 == 0 { "ERROR" } else { " INFO" };
            log.write_all(format!("{n} {level} {}\n", "x".repeat(10_000)).as_bytes()).unwrap();
        }
        let sizes = fs::read_dir(folder.path())
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().len());
        assert!(sizes.sum::<u64>() < 2 * (MOST_BYTES + 10_100));
        let last = last_errors(folder.path(), 2);
        assert_eq!([&last[0][..3], &last[1][..3]], ["396", "398"]);
    }
}
