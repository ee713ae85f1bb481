//! Noticing that the settings name another mailbox than before. Reading it would learn from
//! somebody's other mail, and filing there would give them the customers'.

use super::{
    Courier,
    connections::{Mailbox, folders_prefix},
};
use crate::{
    desk::{DeskError, Result},
    mail::servers::Server,
};

/// The usual ports lead to the same mailbox.
fn account(server: &Server) -> String {
    let port = server.port.filter(|port| ![143, 993].contains(port)).map(|port| format!(":{port}"));
    let user = server.user.as_deref().unwrap_or_default();
    format!("{user}@{}{}", server.host, port.unwrap_or_default()).to_lowercase()
}

impl Courier {
    /// Accepts the mailbox in the settings. If it is a new one, it is met as a first one would be,
    /// and nothing that was sent before is filed in it.
    pub async fn adopt_mailbox(&self) -> Result<()> {
        let Some(server) = &self.settings.imap else { return Ok(()) };
        let mut transaction = self.store.begin().await?;
        if transaction.accept_account(&account(server)).await? {
            transaction.start_mailbox_afresh(&folders_prefix(server)).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Fails unless a mailbox is the desk's first, or one that it knows. Says whether it is on record.
    pub(super) async fn check_account(
        &self,
        server: &Server,
        mailbox: &mut Mailbox,
    ) -> Result<bool> {
        let (now, known) = (account(server), self.store.accounts().await?);
        if known.contains(&now) {
            return Ok(true);
        }
        let Some(folder) = self.store.some_folder().await? else { return Ok(false) };
        // The same inbox by another port, or on a desk of format 1, which recorded no account.
        if let Some(cursor) = self.store.cursor(&mailbox.inbox.source).await?
            && mailbox.imap.open(&mailbox.inbox.name).await? == cursor.validity
        {
            return Ok(false);
        }
        Err(DeskError::OtherMailbox { now, before: known.into_iter().next().unwrap_or(folder) })
    }

    /// As [`Courier::check_account`], and puts it on record.
    pub(super) async fn recognise(&self, server: &Server, mailbox: &mut Mailbox) -> Result<()> {
        if !self.check_account(server, mailbox).await? {
            let mut transaction = self.store.begin().await?;
            transaction.accept_account(&account(server)).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
