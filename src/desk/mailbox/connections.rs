//! Logging in to the desk's servers. `doctor` and `sync` both come this way.

use std::{path::PathBuf, sync::Arc};

use super::{FetchingSettings, backfill::Part};
use crate::{
    desk::{Result, Settings},
    mail::servers::{Login, Server, ServerError, imap::Imap, oauth::Tokens, smtp::Smtp, utf7},
};

/// A connection to the desk's mailbox.
pub(super) struct Mailbox {
    pub imap: Imap,
    pub inbox: Folder,
    /// None until the server has one.
    pub sent: Option<Folder>,
    /// The folder of all mail, or else that of archived mail.
    pub archive: Option<Folder>,
    /// If the archive shows all mail: the folders of drafts and spam, whose mail it may show too.
    pub shown_twice: Option<Vec<String>>,
    /// Whether a round has ended on this connection.
    pub has_fetched: bool,
    /// The history that is being downloaded.
    pub history: Option<Part>,
    /// More of it can be fetched at once.
    pub has_history_due: bool,
    prefix: String,
}

/// Which way the mail in a folder went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Inbox,
    Sent,
    /// Either way. Each mail is given one of the others.
    Archive,
}

#[derive(Clone, Debug)]
pub(super) struct Folder {
    pub side: Side,
    /// What the server calls it.
    pub name: String,
    /// What the desk calls it, with its account.
    pub source: String,
}

/// How the desk's names for an account's folders begin.
pub(super) fn folders_prefix(server: &Server) -> String {
    format!("imap://{}@{}/", server.user.as_deref().unwrap_or_default(), server.host)
}

impl Folder {
    fn new(prefix: &str, side: Side, name: &str) -> Self {
        Self { side, name: utf7::for_server(name), source: format!("{prefix}{name}") }
    }

    /// What people call it.
    pub fn shown(&self) -> String {
        utf7::for_people(&self.name)
    }
}

impl Mailbox {
    /// Looks for the folders that the settings do not name. It looks again while there is no Sent,
    /// since a server may make that on first use.
    pub async fn find_folders(&mut self, names: &FetchingSettings) -> Result<()> {
        if self.sent.is_some() && self.has_fetched {
            return Ok(());
        }
        let found = self.imap.special_folders().await?;
        let folder = |side, name: String| Folder::new(&self.prefix, side, &name);
        self.sent = names.sent.clone().or(found.sent).map(|name| folder(Side::Sent, name));
        let archive = names.archive.clone().or(found.all.clone()).or(found.archive);
        let archive =
            archive.filter(|name| !name.is_empty()).map(|name| folder(Side::Archive, name));
        self.archive = archive.filter(|archive| archive.name != self.inbox.name);
        let shows_all =
            self.archive.as_ref().is_some_and(|it| Some(&it.name) == found.all.as_ref());
        self.shown_twice = shows_all.then_some(found.unwanted);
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
        let prefix = folders_prefix(server);
        Ok(Mailbox {
            imap,
            inbox: Folder::new(&prefix, Side::Inbox, &self.settings.fetching.inbox),
            sent: None,
            archive: None,
            shown_twice: None,
            has_fetched: false,
            history: None,
            has_history_due: false,
            prefix,
        })
    }

    pub(super) async fn connect_smtp(&self, server: &Server) -> Result<Smtp> {
        let sender = self.settings.sender()?.email;
        self.log_in(server, async |login| Smtp::connect(server, login.as_ref(), &sender).await)
            .await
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
