//! Reading what is new in Inbox and Sent, by UID, and filing our own mail in Sent.

use std::{path::PathBuf, sync::Arc};

use super::{
    News, Round,
    connections::{Folder, Mailbox},
};
use crate::{
    desk::{Intake, Result, Settings},
    mail::servers::imap::{Imap, Listed, batches},
    store::{Cursor, Delivery, DeliveryState, Store},
};

/// The folder that is made on a server with none for sent mail.
const SENT: &str = "Sent";

/// The messages of a folder that have yet to be read.
pub(super) struct Unread {
    pub folder: Folder,
    pub validity: u32,
    pub listed: Vec<Listed>,
    /// Whether the folder has been read before.
    is_known: bool,
}

impl Unread {
    /// Opens the folder again. Says whether the listing still holds.
    pub async fn reopen(&self, imap: &mut Imap) -> Result<bool> {
        Ok(!self.listed.is_empty() && imap.open(&self.folder.name).await? == self.validity)
    }

    /// Where the folder stands once these of its messages have been dealt with.
    pub fn cursor_after(&self, read: &[Listed]) -> Cursor {
        Cursor { validity: self.validity, last_uid: read.last().map_or(0, |last| last.uid) }
    }
}

/// Takes in what is new on the IMAP server.
#[derive(Clone, Debug)]
pub(super) struct Fetcher {
    pub store: Store,
    pub settings: Arc<Settings>,
    pub folder: PathBuf,
    pub intake: Intake,
}

impl Fetcher {
    /// Takes in whatever is new. The caller has the turn to fetch.
    pub(super) async fn fetch(
        &self,
        mailbox: &mut Mailbox,
        round: &mut Round,
        tell: &dyn Fn(News),
    ) -> Result<()> {
        // Sent is listed first and read last, so that no reply is met before its request.
        mailbox.find_sent().await?;
        let sent = match &mailbox.sent {
            Some(folder) => Some(self.unread(&mut mailbox.imap, folder).await?),
            None => None,
        };
        let inbox = self.unread(&mut mailbox.imap, &mailbox.inbox).await?;
        let folders: Vec<_> = [inbox].into_iter().chain(sent).collect();
        if !folders[0].is_known {
            return self.make_first_contact(&mut mailbox.imap, &folders, round, tell).await;
        }
        for unread in &folders {
            self.read_folder(&mut mailbox.imap, unread, round).await?;
        }
        Ok(())
    }

    /// Opens a folder and lists what is new. With another UIDVALIDITY, everything may be.
    pub(super) async fn unread(&self, imap: &mut Imap, folder: &Folder) -> Result<Unread> {
        let cursor = self.store.cursor(&folder.source).await?;
        let validity = imap.open(&folder.name).await?;
        let last = cursor.filter(|cursor| cursor.validity == validity).unwrap_or_default().last_uid;
        let listed = imap.list_after(last).await?;
        Ok(Unread { folder: folder.clone(), validity, listed, is_known: cursor.is_some() })
    }

    async fn read_folder(&self, imap: &mut Imap, unread: &Unread, round: &mut Round) -> Result<()> {
        if !unread.reopen(imap).await? {
            return Ok(());
        }
        for batch in batches(&unread.listed) {
            for (_, raw) in imap.download(batch).await? {
                self.take_in(&self.read_arrival(raw, &unread.folder), round).await?;
            }
            let mut transaction = self.store.begin().await?;
            transaction.set_cursor(&unread.folder.source, unread.cursor_after(batch)).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Files the sent mail of which Sent has no copy. The caller has just fetched, in the same
    /// turn, so a copy that the server or a killed process filed has been met.
    pub(super) async fn file_copies(&self, mailbox: &mut Mailbox, due: &[Delivery]) -> Result<()> {
        for delivery in self.store.deliveries_at(DeliveryState::Sent).await? {
            if !due.contains(&delivery) {
                continue;
            }
            if mailbox.sent.is_none() {
                mailbox.imap.create(SENT).await?;
                mailbox.find_sent().await?;
            }
            let folder = mailbox.sent.as_ref().map_or(SENT, |folder| &folder.name);
            mailbox.imap.append(folder, &self.store.content_of(&delivery).await?).await?;
            let mut transaction = self.store.begin().await?;
            transaction
                .advance(&delivery, &[DeliveryState::Sent], DeliveryState::Filed, None)
                .await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
