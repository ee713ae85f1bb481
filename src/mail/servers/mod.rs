//! Talking to mail servers: their settings, logins, TLS, IMAP and SMTP.

pub mod imap;
mod login;
pub mod oauth;
pub mod smtp;
mod tls;
pub mod utf7;

use std::{error::Error, io, path::PathBuf, time::Duration};

pub use login::Login;
use serde::Deserialize;

use crate::hosts::is_loopback;

/// A connection that is slower than this, in bytes a second, counts as stalled.
const SLOWEST_LINE: u64 = 20_000;

/// How a connection is protected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Security {
    /// TLS from the first byte.
    Tls,
    /// TLS after the greeting. A server that does not offer it is refused.
    Starttls,
    /// None, for a server on this machine.
    None,
}

/// The `[imap]` or `[smtp]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// Its name or address.
    pub host: String,
    /// Without it, the usual one for the protocol and the security.
    pub port: Option<u16>,
    /// Without it, STARTTLS on ports 25, 143 and 587, and TLS on any other.
    pub security: Option<Security>,
    /// A PEM file of certificate authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    /// Whom to log in as. Without it there is no login.
    pub user: Option<String>,
    /// A shell command that prints the password.
    pub password_command: Option<String>,
    /// The environment variable that holds the password.
    pub password_env: Option<String>,
    /// A shell command that prints an OAuth access token.
    pub token_command: Option<String>,
    /// Whether to use the token that `login` got.
    #[serde(default)]
    pub oauth: bool,
    /// How long to wait for an answer.
    #[serde(default = "a_minute")]
    pub timeout_seconds: u32,
}

fn a_minute() -> u32 {
    60
}

impl Server {
    /// What the table lacks, if it cannot be used.
    pub fn fault(&self) -> Option<&'static str> {
        let sources = [&self.password_command, &self.password_env, &self.token_command];
        let sources = sources.into_iter().flatten().count() + usize::from(self.oauth);
        let is_host = |c: char| c.is_ascii_alphanumeric() || ".-_:".contains(c);
        if self.host.is_empty() || !self.host.chars().all(is_host) {
            Some("given a host such as \"mail.example.com\"")
        } else if self.security() == Security::None && !is_loopback(&self.host) {
            Some("given security \"tls\" or \"starttls\"; \"none\" is for loopback only")
        } else if sources != usize::from(self.user.is_some()) {
            Some(
                "given a user with exactly one of password_command, password_env, token_command \
                 and oauth, or none of these",
            )
        } else {
            (self.timeout_seconds == 0).then_some("given a timeout_seconds of at least 1")
        }
    }

    /// Whether the provider is known to file what is sent through it in the Sent folder of `mailbox`.
    /// It files in that of whoever logs in, which for a shared mailbox is another.
    pub fn files_sent_mail_in(&self, mailbox: &Self) -> bool {
        let user = |server: &Self| server.user.as_deref().map(str::to_lowercase);
        let host = self.host.to_ascii_lowercase();
        [".gmail.com", ".googlemail.com", ".office365.com", ".outlook.com"]
            .iter()
            .any(|provider| host.ends_with(provider))
            && user(self) == user(mailbox)
    }

    fn security(&self) -> Security {
        let usual = matches!(self.port, Some(25 | 143 | 587)).then_some(Security::Starttls);
        self.security.or(usual).unwrap_or(Security::Tls)
    }

    fn port_or(&self, tls: u16, plain: u16) -> u16 {
        self.port.unwrap_or(if self.security() == Security::Tls { tls } else { plain })
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }
}

/// Why a server cannot be used. Each message ends in its remedy, and none holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// There is no connection, or it broke.
    #[error("the connection failed ({0}); check the host, the port and the network")]
    Connection(String),
    /// It stopped answering.
    #[error("the server did not answer in time; check the port, `security` and the network")]
    Stalled,
    /// Its certificate is not trusted.
    #[error(
        "the server's certificate was refused ({0}); check the host's name, or give your \
         company's certificate authority as `ca_file`"
    )]
    Certificate(String),
    /// TLS could not be started.
    #[error(
        "TLS could not be started ({0}); check in config.toml that `security` suits the port. A server on this machine may have \"none\""
    )]
    Tls(String),
    /// The `ca_file` is of no use.
    #[error("cannot use the ca_file {} ({cause}); it must hold PEM certificates", file.display())]
    Authority {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The password or token could not be had.
    #[error("{0}")]
    Secret(String),
    /// The login was refused.
    #[error("the login was refused ({said}); {remedy}")]
    Login {
        /// What the server said.
        said: String,
        /// What to do, for this way of logging in.
        remedy: &'static str,
    },
    /// The settings name a folder that is not there.
    #[error("the folder {0:?} cannot be opened ({1}); correct its name under [fetching]")]
    Folder(String, String),
    /// A command was refused.
    #[error("the server refused a command ({0}); ask whoever runs it if this lasts")]
    Command(String),
}

impl From<io::Error> for ServerError {
    fn from(error: io::Error) -> Self {
        Self::of_connection(&error)
    }
}

impl ServerError {
    /// Tells TLS failures from others, however deeply a library has wrapped them.
    fn of_connection(error: &(dyn Error + 'static)) -> Self {
        let cause = crate::http::root_cause(error);
        match cause.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(why)) => Self::Certificate(why.to_string()),
            Some(other) => Self::Tls(other.to_string()),
            // A parser's complaint may quote a whole mail.
            None => Self::Connection(brief(&cause.to_string())),
        }
    }
}

type Result<T, E = ServerError> = std::result::Result<T, E>;

/// A server's words, fit for a status line.
fn brief(said: &str) -> String {
    crate::printable::line(said, 300)
}

/// Gives up on work that takes longer than `patience`, plus the time that `bytes` may need.
async fn in_time<T>(patience: Duration, bytes: usize, work: impl Future<Output = T>) -> Result<T> {
    let limit = patience + Duration::from_secs(bytes as u64 / SLOWEST_LINE);
    tokio::time::timeout(limit, work).await.map_err(|_| ServerError::Stalled)
}
