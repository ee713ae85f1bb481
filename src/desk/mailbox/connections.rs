//! Logging in to the desk's servers. `doctor` and `sync` both come this way.

use std::{path::PathBuf, sync::Arc};

use crate::{
    desk::{Result, Settings},
    mail::servers::{Login, Server, ServerError, imap::Imap, oauth::Tokens, smtp::Smtp},
};

/// A connection to the desk's mailbox.
pub(super) struct Mailbox {
    pub imap: Imap,
    pub inbox: Folder,
    /// None until the server has one.
    pub sent: Option<Folder>,
    account: String,
}

/// Which way the mail in a folder went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Inbox,
    Sent,
}

#[derive(Clone, Debug)]
pub(super) struct Folder {
    pub side: Side,
    /// What the server calls it.
    pub name: String,
    /// What the desk calls it, with its account.
    pub source: String,
}

impl Folder {
    fn new(account: &str, side: Side, name: &str) -> Self {
        Self { side, name: name.to_owned(), source: format!("imap://{account}/{name}") }
    }
}

impl Mailbox {
    /// Looks for Sent again if there was none, since a server may make it on first use.
    pub async fn find_sent(&mut self) -> Result<()> {
        if self.sent.is_none() {
            let name = self.imap.find_sent().await?;
            self.sent = name.map(|name| Folder::new(&self.account, Side::Sent, &name));
        }
        Ok(())
    }
}

/// The desk's mail servers.
#[derive(Clone, Debug)]
pub struct Servers {
    pub(super) settings: Arc<Settings>,
    pub(super) folder: PathBuf,
}

impl Servers {
    /// The OAuth tokens of this machine, if the settings name a provider.
    pub fn tokens(&self) -> Option<Tokens<'_>> {
        Some(Tokens {
            provider: self.settings.oauth.as_ref()?,
            file: self.folder.join("oauth.json"),
        })
    }

    pub(super) async fn connect_imap(&self, server: &Server) -> Result<Mailbox> {
        let connect = async |login: Option<Login>| {
            let no_user = || ServerError::Secret("[imap] names no user; add one".into());
            Imap::connect(server, &login.ok_or_else(no_user)?).await
        };
        let imap = self.log_in(server, connect).await?;
        let account = format!("{}@{}", server.user.as_deref().unwrap_or_default(), server.host);
        let names = &self.settings.fetching;
        let inbox = Folder::new(&account, Side::Inbox, &names.inbox);
        let sent = names.sent.as_ref().map(|name| Folder::new(&account, Side::Sent, name));
        Ok(Mailbox { imap, inbox, sent, account })
    }

    pub(super) async fn connect_smtp(&self, server: &Server) -> Result<Smtp> {
        self.log_in(server, async |login| Smtp::connect(server, login.as_ref()).await).await
    }

    /// A token can be withdrawn before its time, so one that is refused is refreshed, once.
    async fn log_in<T>(
        &self,
        server: &Server,
        connect: impl AsyncFn(Option<Login>) -> Result<T, ServerError>,
    ) -> Result<T> {
        let attempt = async || connect(Login::for_server(server, self.tokens()).await?).await;
        match (attempt().await, self.tokens().filter(|_| server.oauth)) {
            (Err(ServerError::Login { .. }), Some(tokens)) => {
                tokens.distrust()?;
                Ok(attempt().await?)
            }
            (outcome, _) => Ok(outcome?),
        }
    }
}
