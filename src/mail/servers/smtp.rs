//! Handing mail to a server in two steps, so that the caller can record "sending" between them.

use std::{error::Error as _, time::Duration};

use lettre::{
    Address,
    transport::smtp::{
        Error,
        authentication::{Credentials, Mechanism},
        client::AsyncSmtpConnection,
        commands::{Data, Mail, Rcpt},
        extension::{ClientId, Extension, MailBodyParameter, MailParameter},
        response::Response,
    },
};

use super::{Login, Result, Security, Server, ServerError, brief, in_time, tls};

/// Why a server did not confirm a mail.
#[derive(Debug)]
pub enum Setback {
    /// It will never take this mail.
    Refused(String),
    /// It may take this mail later.
    Deferred(String),
    /// It may take mail later, but none now.
    Busy(String),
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
fn judge(answer: Result<Result<Response, Error>>, about: Option<&Address>) -> Result<u16, Setback> {
    let error = match answer.map_err(Setback::Failed)? {
        Ok(response) => return Ok(response.code().into()),
        Err(error) => error,
    };
    let Some((code, words)) = said(&error) else { return Err(Setback::Failed(failure(error))) };
    let words = brief(&about.map_or(words.clone(), |address| format!("{address}: {words}")));
    Err(match code {
        421 | 432 => Setback::Busy(words),
        ..500 => Setback::Deferred(words),
        _ => Setback::Refused(words),
    })
}

fn unexpected(code: u16) -> Setback {
    Setback::Failed(ServerError::Command(format!("it answered {code} out of turn")))
}

impl Smtp {
    /// Connects and, given a login, logs in.
    pub async fn connect(server: &Server, login: Option<&Login>) -> Result<Self> {
        let (patience, hello) = (server.patience(), ClientId::default());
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
            let mechanisms: &[_] = match login.is_token() {
                true => &[Mechanism::Xoauth2],
                false => &[Mechanism::Plain, Mechanism::Login],
            };
            let credentials = Credentials::new(login.user.clone(), login.secret().to_owned());
            let answer = in_time(patience, 0, connection.auth(mechanisms, &credentials)).await?;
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
    async fn begin(&mut self, from: &Address, is_ascii: bool) -> Result<(), Setback> {
        let extensions = [
            (Extension::SmtpUtfEight, MailParameter::SmtpUtfEight),
            (Extension::EightBitMime, MailParameter::Body(MailBodyParameter::EightBitMime)),
        ];
        let offered = self.connection.server_info();
        let wanted =
            extensions.into_iter().filter(|one| !is_ascii && offered.supports_feature(one.0));
        let mail = Mail::new(Some(from.clone()), wanted.map(|one| one.1).collect());
        match judge(in_time(self.patience, 0, self.connection.command(mail)).await, None) {
            Ok(_) => Ok(()),
            Err(Setback::Deferred(said)) => Err(Setback::Busy(said)),
            Err(Setback::Refused(said)) if said.starts_with("530") => {
                let remedy =
                    "give [smtp] a user and a password, and security \"starttls\" or \"tls\"";
                Err(Setback::Failed(ServerError::Login { said, remedy }))
            }
            Err(other) => Err(other),
        }
    }

    /// Asks whether the server would take mail from this sender, and sends none.
    pub async fn check_sender(&mut self, from: &Address) -> Result<()> {
        self.begin(from, true).await.map_err(|setback| match setback {
            Setback::Failed(error) => error,
            Setback::Refused(said) | Setback::Deferred(said) | Setback::Busy(said) => {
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
    ) -> Result<(), Setback> {
        self.begin(from, is_ascii).await?;
        for address in to {
            let command = self.connection.command(Rcpt::new(address.clone(), Vec::new()));
            judge(in_time(self.patience, 0, command).await, Some(address))?;
        }
        match judge(in_time(self.patience, 0, self.connection.command(Data)).await, None)? {
            354 => Ok(()),
            code => Err(unexpected(code)),
        }
    }

    /// Sends the data. After [`Setback::Failed`], nobody knows whether the mail went.
    pub async fn transmit(&mut self, mail: &[u8]) -> Result<(), Setback> {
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
