//! Handing mail to a server in two steps, so that the caller can record "sending" between them.

use std::{error::Error as _, time::Duration};

use lettre::{
    Address,
    transport::smtp::{
        Error,
        authentication::{Credentials, Mechanism},
        client::AsyncSmtpConnection,
        commands::{Auth, Data, Mail, Rcpt},
        extension::{ClientId, Extension, MailBodyParameter, MailParameter},
        response::Response,
    },
};

use super::{Login, Result, Security, Server, ServerError, brief, in_time, tls};
use crate::{
    mail::compose::with_ascii_domain,
    pattern::{Pattern, pattern},
};

/// Providers word a limit on the day's mail as a permanent refusal: Gmail with the first code, and
/// Microsoft 365 with the others.
static DAILY_LIMIT: Pattern = pattern!(
    r"(?i)\b5\.(4\.5|7\.23[23])\b|SubmissionQuotaExceeded|\b(daily|hourly)\b.{0,30}\b(limit|quota)\b|\bsending (limit|quota)"
);

/// Why a server did not confirm a mail.
#[derive(Debug)]
pub enum SendFailure {
    /// It will never take this mail.
    Refused(String),
    /// It may take this mail later.
    Deferred(String),
    /// It may take mail later, but none now.
    Busy(String),
    /// The account has sent all that it may for the day.
    OverLimit(String),
    /// It gave no answer, or wants a login first.
    Failed(ServerError),
}

/// A connection that has logged in. After a setback it must be dropped.
pub struct Smtp {
    connection: AsyncSmtpConnection,
    patience: Duration,
}

/// A refusal's code and words.
fn said(error: &Error) -> Option<(u16, String)> {
    let code = u16::from(error.status()?);
    let words = error.source().map(ToString::to_string).unwrap_or_default();
    Some((code, format!("{code} {words}")))
}

fn failure(error: Error) -> ServerError {
    match said(&error) {
        Some((_, words)) => ServerError::Command(brief(&words)),
        None => ServerError::of_connection(&error),
    }
}

/// What an answer means. `about` names the recipient that it concerns, if it concerns one.
fn judge(
    answer: Result<Result<Response, Error>>,
    about: Option<&Address>,
) -> Result<u16, SendFailure> {
    let error = match answer.map_err(SendFailure::Failed)? {
        Ok(response) => return Ok(response.code().into()),
        Err(error) => error,
    };
    let Some((code, words)) = said(&error) else { return Err(SendFailure::Failed(failure(error))) };
    let words = brief(&about.map_or(words.clone(), |address| format!("{address}: {words}")));
    Err(match code {
        _ if DAILY_LIMIT.is_match(&words) => SendFailure::OverLimit(words),
        421 | 432 => SendFailure::Busy(words),
        ..500 => SendFailure::Deferred(words),
        _ => SendFailure::Refused(words),
    })
}

fn unexpected(code: u16) -> SendFailure {
    SendFailure::Failed(ServerError::Command(format!("it answered {code} out of turn")))
}

/// This machine's name if it is a full one, and otherwise the sender's domain. Some relays refuse
/// an address or a bare name.
fn greeting(machine: &str, sender: &Address) -> String {
    let is_host = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
    let is_public = machine.rsplit_once('.').is_some_and(|(_, end)| {
        end.starts_with(char::is_alphabetic) && !["local", "localdomain", "lan"].contains(&end)
    });
    match is_public && machine.chars().all(is_host) {
        true => machine.to_owned(),
        false => with_ascii_domain(sender).domain().to_owned(),
    }
}

async fn authenticate(
    connection: &mut AsyncSmtpConnection,
    login: &Login,
) -> Result<Response, Error> {
    let credentials = Credentials::new(login.user.clone(), login.secret().to_owned());
    if !login.is_token() {
        return connection.auth(&[Mechanism::Plain, Mechanism::Login], &credentials).await;
    }
    if !connection.server_info().supports_auth_mechanism(Mechanism::Xoauth2) {
        return connection.auth(&[Mechanism::Xoauth2], &credentials).await;
    }
    // Gmail refuses a token with a challenge, and gives its reason once that has been acknowledged.
    match connection.command(Auth::new(Mechanism::Xoauth2, credentials, None)?).await? {
        challenge if challenge.has_code(334) => connection.command("\r\n").await,
        accepted => Ok(accepted),
    }
}

impl Smtp {
    /// Connects and, given a login, logs in.
    pub async fn connect(server: &Server, login: Option<&Login>, sender: &Address) -> Result<Self> {
        let hello = greeting(&gethostname::gethostname().to_string_lossy(), sender);
        let (patience, hello) = (server.patience(), ClientId::Domain(hello));
        let address = (server.host.as_str(), server.port_or(465, 587));
        let tls =
            (server.security() == Security::Tls).then(|| tls::for_smtp(server)).transpose()?;
        let connect = AsyncSmtpConnection::connect_tokio1(address, None, &hello, tls, None);
        let mut connection = in_time(patience, 0, connect).await?.map_err(failure)?;
        if server.security() == Security::Starttls {
            if !connection.can_starttls() {
                return Err(ServerError::Tls("the server does not offer STARTTLS".into()));
            }
            let start = connection.starttls(tls::for_smtp(server)?, &hello);
            in_time(patience, 0, start).await?.map_err(failure)?;
        }
        if let Some(login) = login {
            let answer = in_time(patience, 0, authenticate(&mut connection, login)).await?;
            answer.map_err(|error| match said(&error) {
                Some((_, words)) => login.refused(&words),
                None if error.is_client() => {
                    let remedy = "if it needs none, take `user` and its password out of [smtp]";
                    ServerError::Login {
                        said: "the server takes no login of this kind".into(),
                        remedy,
                    }
                }
                None => failure(error),
            })?;
        }
        Ok(Self { connection, patience })
    }

    /// Names the sender, which is where a server that wants a login says so.
    async fn begin(&mut self, from: &Address, is_ascii: bool) -> Result<(), SendFailure> {
        let extensions = [
            (Extension::SmtpUtfEight, MailParameter::SmtpUtfEight),
            (Extension::EightBitMime, MailParameter::Body(MailBodyParameter::EightBitMime)),
        ];
        let offered = self.connection.server_info();
        let wanted =
            extensions.into_iter().filter(|one| !is_ascii && offered.supports_feature(one.0));
        let mail = Mail::new(Some(with_ascii_domain(from)), wanted.map(|one| one.1).collect());
        match judge(in_time(self.patience, 0, self.connection.command(mail)).await, None) {
            Ok(_) => Ok(()),
            Err(SendFailure::Deferred(said)) => Err(SendFailure::Busy(said)),
            Err(SendFailure::Refused(said)) if said.starts_with("530") => {
                let remedy =
                    "give [smtp] a user and a password, and security \"starttls\" or \"tls\"";
                Err(SendFailure::Failed(ServerError::Login { said, remedy }))
            }
            Err(other) => Err(other),
        }
    }

    /// Asks whether the server would take mail from this sender, and sends none.
    pub async fn check_sender(&mut self, from: &Address) -> Result<()> {
        self.begin(from, true).await.map_err(|setback| match setback {
            SendFailure::Failed(error) => error,
            SendFailure::OverLimit(said) => {
                ServerError::Login { said, remedy: "mail waits until the limit is lifted" }
            }
            SendFailure::Refused(said) | SendFailure::Deferred(said) | SendFailure::Busy(said) => {
                ServerError::Login { said, remedy: "check that this user may send as desk.address" }
            }
        })
    }

    /// Gets as far as the server asking for the data. Nothing has gone, whatever happens here.
    /// One recipient's refusal stops the mail for all, so that a retry reaches nobody twice.
    pub async fn offer(
        &mut self,
        from: &Address,
        to: &[Address],
        is_ascii: bool,
    ) -> Result<(), SendFailure> {
        self.begin(from, is_ascii).await?;
        for address in to {
            let command =
                self.connection.command(Rcpt::new(with_ascii_domain(address), Vec::new()));
            judge(in_time(self.patience, 0, command).await, Some(address))?;
        }
        match judge(in_time(self.patience, 0, self.connection.command(Data)).await, None)? {
            354 => Ok(()),
            code => Err(unexpected(code)),
        }
    }

    /// Sends the data. After [`SendFailure::Failed`], nobody knows whether the mail went.
    pub async fn transmit(&mut self, mail: &[u8]) -> Result<(), SendFailure> {
        // The library ends the last line itself.
        let mail = mail.strip_suffix(b"\r\n").unwrap_or(mail);
        match judge(in_time(self.patience, mail.len(), self.connection.message(mail)).await, None)?
        {
            200..300 => Ok(()),
            code => Err(unexpected(code)),
        }
    }

    /// Says goodbye, which is a courtesy that need not succeed.
    pub async fn quit(mut self) {
        in_time(Duration::from_secs(2), 0, self.connection.quit()).await.ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_greeting_is_a_full_host_name() {
        let sender = "help@müller.example".parse().unwrap();
        assert_eq!(greeting("desk.shop.example", &sender), "desk.shop.example");
        for machine in ["laptop", "localhost.localdomain", "Ana's Mac.local", "127.0.0.1"] {
            assert_eq!(greeting(machine, &sender), "xn--mller-kva.example");
        }
    }

    #[test]
    fn a_senders_limit_is_told_from_a_recipients_full_mailbox() {
        assert!(
            DAILY_LIMIT.is_match(
                "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"
            )
        );
        assert!(DAILY_LIMIT.is_match("550 5.4.5 Try again tomorrow"));
        assert!(!DAILY_LIMIT.is_match("552 5.2.2 The account is over quota"));
    }
}
