//! Trying the real logins, without fetching or sending anything.

use futures_util::future::OptionFuture;
use serde::Serialize;

use super::Courier;
use crate::{desk::Result, mail::servers::Server, printable::count};

/// One thing that was tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    /// What was tried.
    pub check: &'static str,
    /// Whether it worked.
    pub ok: bool,
    /// Whether the settings have it at all.
    pub is_set: bool,
    /// What was found or, for a failure, its cause and remedy.
    pub detail: String,
}

impl Check {
    /// `found` is nothing if the settings lack it, and `unset` says what follows from that.
    pub fn new(
        check: &'static str,
        found: Option<Result<String, impl ToString>>,
        unset: &str,
    ) -> Self {
        let (is_set, found) = (found.is_some(), found.unwrap_or_else(|| Ok(unset.to_owned())));
        Self {
            check,
            is_set,
            ok: found.is_ok(),
            detail: found.unwrap_or_else(|why| why.to_string()),
        }
    }
}

impl Courier {
    /// Tries everything that fetching and sending depend on.
    pub async fn check_up(&self) -> Vec<Check> {
        let address = match &self.settings.desk.address {
            Some(address) => Some(Ok(format!("replies come from {address}"))),
            None => self
                .settings
                .has_mailbox()
                .then_some(Err("replies have no sender; set desk.address")),
        };
        let imap = OptionFuture::from(self.settings.imap.as_ref().map(|it| self.check_imap(it)));
        let smtp = OptionFuture::from(self.settings.smtp.as_ref().map(|it| self.check_smtp(it)));
        vec![
            Check::new("address", address, "`replydesk init` sets a mailbox up"),
            Check::new("imap", imap.await, "nothing is fetched"),
            Check::new("smtp", smtp.await, "replies are saved in outbox/, and not sent"),
        ]
    }

    async fn check_imap(&self, server: &Server) -> Result<String> {
        let mut mailbox = self.servers.connect_imap(server).await?;
        self.check_account(server, &mut mailbox).await?;
        mailbox.find_folders(&self.settings.fetching).await?;
        let mut found = vec![format!("logged in to {}", server.host)];
        for folder in [&mailbox.inbox].into_iter().chain(&mailbox.sent).chain(&mailbox.archive) {
            let unread = self.fetcher.unread(&mut mailbox.imap, folder).await?;
            let (name, listed) = (folder.shown(), count(unread.listed.len(), "message"));
            found.push(format!("{name} has {listed} to fetch"));
            let withheld = self.store.withheld(&folder.source, unread.validity).await?.len();
            found.extend(
                (withheld > 0).then(|| format!("{name} withholds {}", count(withheld, "message"))),
            );
        }
        if let Some(rest) = self.store.backfill(&mailbox.inbox.source).await? {
            found.push(format!(
                "the history before {} is still being fetched",
                rest.before.strftime("%F")
            ));
        }
        if mailbox.sent.is_none() {
            found.push(
                "no folder of sent mail was found, so name it as fetching.sent or one will be made"
                    .into(),
            );
        }
        found.push(match mailbox.imap.can_idle() && self.settings.fetching.idle {
            true => "new mail is announced".to_owned(),
            false => format!("it is polled every {} seconds", self.settings.fetching.poll_seconds),
        });
        Ok(found.join("; "))
    }

    async fn check_smtp(&self, server: &Server) -> Result<String> {
        let mut smtp = self.servers.connect_smtp(server).await?;
        let sender = self.settings.sender()?.email;
        smtp.check_sender(&sender).await?;
        smtp.quit().await;
        Ok(format!("{} takes mail from {sender}", server.host))
    }
}
