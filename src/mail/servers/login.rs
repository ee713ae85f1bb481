//! Who logs in, and with what. Secrets are fetched for each connection and never stored.

use std::env;

use secrecy::{ExposeSecret, SecretString};

use super::{Result, Server, ServerError, brief, oauth::Tokens};
use crate::secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Password,
    CommandToken,
    OwnToken,
}

/// A user with their password or token.
#[derive(Debug)]
pub struct Login {
    pub(super) user: String,
    secret: SecretString,
    kind: Kind,
}

impl Login {
    /// The login that a server's settings describe, if they name a user.
    pub async fn for_server(server: &Server, tokens: Option<Tokens<'_>>) -> Result<Option<Self>> {
        let Some(user) = server.user.clone() else { return Ok(None) };
        let (secret, kind) = if let Some(command) = &server.password_command {
            (printed_by("password_command", command, server).await?, Kind::Password)
        } else if let Some(name) = &server.password_env {
            (from_environment(name)?, Kind::Password)
        } else if let Some(command) = &server.token_command {
            (printed_by("token_command", command, server).await?, Kind::CommandToken)
        } else {
            let missing = || ServerError::Secret("the settings have no [oauth]; add it".into());
            (tokens.ok_or_else(missing)?.access_token().await?, Kind::OwnToken)
        };
        Ok(Some(Self { user, secret, kind }))
    }

    pub(super) fn secret(&self) -> &str {
        self.secret.expose_secret()
    }

    pub(super) fn is_token(&self) -> bool {
        self.kind != Kind::Password
    }

    /// Some servers repeat what they were sent, plainly or in base64, so neither is passed on.
    pub(super) fn refused(&self, said: &str) -> ServerError {
        let is_encoded = |word: &str| {
            let is_base64 = |c: &char| c.is_ascii_alphanumeric() || "+/=".contains(*c);
            let is_code = !word.contains(char::is_lowercase);
            !is_code && word.chars().filter(is_base64).count() >= 16 && !word.contains("://")
        };
        let said = said.replace(self.secret(), "…");
        let words: Vec<_> = said.split(' ').map(|w| if is_encoded(w) { "…" } else { w }).collect();
        let remedy = match self.kind {
            Kind::Password => {
                "check the user and the password. Gmail needs an app password, and Microsoft 365 \
                 needs OAuth"
            }
            Kind::CommandToken => "check the user, and that token_command prints a current token",
            Kind::OwnToken => "check the user and the scopes, and run `replydesk login` again",
        };
        ServerError::Login { said: brief(&words.join(" ")), remedy }
    }
}

pub(super) fn from_environment(name: &str) -> Result<SecretString> {
    let value = env::var(name).ok().filter(|value| !value.is_empty());
    let unset = || format!("the variable {name} is not set; export it before starting replydesk");
    value.map(SecretString::from).ok_or_else(|| ServerError::Secret(unset()))
}

async fn printed_by(key: &str, command: &str, server: &Server) -> Result<SecretString> {
    secret::printed_by(key, command, server.patience()).await.map_err(ServerError::Secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_never_repeats_the_secret() {
        let login =
            Login { user: "sam".into(), secret: "open sesame".into(), kind: Kind::Password };
        let said = "[AUTHENTICATIONFAILED] open sesame is wrong: AHNhbQBvcGVuIHNlc2FtZQ==";
        let told = login.refused(said).to_string();
        assert!(told.contains("([AUTHENTICATIONFAILED] … is wrong: …)"), "{told}");
        assert!(!format!("{login:?}").contains("sesame"));
    }
}
