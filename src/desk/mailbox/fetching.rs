//! Reading what is new in Inbox, Sent and the archive, by UID, and filing our own mail in Sent.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use jiff::{SignedDuration, Timestamp};

use super::{
    News, Round,
    arrival::Reader,
    connections::{Folder, Mailbox, Side},
    history::Age,
};
use crate::{
    desk::{DeskError, Intake, Result, Settings},
    mail::servers::{
        ServerError,
        imap::{Download, Imap, Listed, batches},
    },
    store::{Backfill, Cursor, Delivery, DeliveryState, Store},
};

/// The folder that is made on a server with none for sent mail.
const SENT: &str = "Sent";

/// The messages of a folder that have yet to be read.
pub(super) struct Unread {
    pub folder: Folder,
    pub validity: u32,
    pub listed: Vec<Listed>,
    /// Where the folder stands once all of them have been dealt with.
    pub end: Cursor,
    /// Whether the folder has been read before.
    is_known: bool,
}

impl Unread {
    /// Opens the folder again. Says whether the listing still holds.
    pub async fn reopen(&self, imap: &mut Imap) -> Result<bool> {
        Ok(imap.open(&self.folder.name).await? == self.validity)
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
        mailbox.find_folders(&self.settings.fetching).await?;
        let folders = self.list(mailbox, Age::Recent).await?;
        if !folders[0].is_known {
            self.make_first_contact(&mut mailbox.imap, folders, round, tell).await?;
        } else {
            for unread in &folders {
                if unread.folder.side == Side::Archive && !unread.is_known {
                    self.meet_archive(&mailbox.inbox, unread).await?;
                } else {
                    self.ask_again(&mut mailbox.imap, unread, !mailbox.has_fetched, round).await?;
                    self.read_folder(&mut mailbox.imap, unread, round).await?;
                }
            }
        }
        mailbox.has_fetched = true;
        self.backfill(mailbox, round, tell).await
    }

    /// An archive that is met later than its inbox is history, whose replies lie in Sent.
    async fn meet_archive(&self, inbox: &Folder, archive: &Unread) -> Result<()> {
        let (now, mut transaction) = (Timestamp::now(), self.store.begin().await?);
        transaction.set_cursor(&archive.folder.source, archive.end).await?;
        if !archive.listed.is_empty() {
            // A day ahead, as the server's clock may be.
            let all = Backfill {
                before: now + SignedDuration::from_hours(24),
                spent_bytes: 0,
                spent_at: now,
            };
            transaction.set_backfill(&inbox.source, Some(all)).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Lists the inbox, any archive and any Sent, in the order in which they are to be read, so
    /// that no reply is met before its request.
    pub(super) async fn list(&self, mailbox: &mut Mailbox, age: Age) -> Result<Vec<Unread>> {
        let Mailbox { imap, inbox, sent, archive, shown_twice, .. } = mailbox;
        // Whatever comes meanwhile is then listed in the inbox, if it is anywhere.
        let mut folders = Vec::new();
        for folder in [archive.as_ref(), sent.as_ref(), Some(&*inbox)].into_iter().flatten() {
            match self.listing(imap, folder, age, shown_twice.is_some()).await {
                // An archive that cannot be opened must not keep new mail out. `doctor` names it.
                Err(DeskError::Server(ServerError::Folder(..))) if folder.side == Side::Archive => {
                    tracing::warn!("the archive cannot be opened");
                }
                listing => folders.push(listing?),
            }
        }
        let elsewhere = folders.iter().filter(|unread| unread.folder.side != Side::Archive);
        let mut keys: HashSet<_> =
            elsewhere.flat_map(|unread| &unread.listed).filter_map(|one| one.key).collect();
        if let Some(archive) =
            folders.first_mut().filter(|first| first.folder.side == Side::Archive)
        {
            let is_own = |one: &Listed, keys: &HashSet<_>| {
                !one.is_draft && one.key.is_none_or(|key| !keys.contains(&key))
            };
            archive.listed.retain(|one| is_own(one, &keys));
            for unwanted in shown_twice.iter().flatten().filter(|_| !archive.listed.is_empty()) {
                imap.open(unwanted).await?;
                keys.extend(imap.list_after(0, true).await?.iter().filter_map(|one| one.key));
            }
            archive.listed.retain(|one| is_own(one, &keys));
        }
        folders.rotate_right(1);
        Ok(folders)
    }

    /// Opens a folder and lists what is new.
    pub(super) async fn unread(&self, imap: &mut Imap, folder: &Folder) -> Result<Unread> {
        self.listing(imap, folder, Age::Recent, false).await
    }

    /// What lies after the folder's cursor, or up to it. With another UIDVALIDITY, all is after it.
    async fn listing(
        &self,
        imap: &mut Imap,
        folder: &Folder,
        age: Age,
        with_keys: bool,
    ) -> Result<Unread> {
        let cursor = self.store.cursor(&folder.source).await?;
        let validity = imap.open(&folder.name).await?;
        let last = cursor.filter(|cursor| cursor.validity == validity).unwrap_or_default().last_uid;
        let mut listed =
            imap.list_after(if age == Age::Recent { last } else { 0 }, with_keys).await?;
        listed.retain(|one| age == Age::Recent || one.uid <= last);
        let end = Cursor { validity, last_uid: listed.last().map_or(last, |one| one.uid) };
        let is_known =
            cursor.is_some_and(|it| it.validity == validity || folder.side != Side::Archive);
        Ok(Unread { folder: folder.clone(), validity, listed, end, is_known })
    }

    async fn read_folder(&self, imap: &mut Imap, unread: &Unread, round: &mut Round) -> Result<()> {
        let Unread { folder, validity, listed, end, .. } = unread;
        let advance = async |last_uid| {
            let mut transaction = self.store.begin().await?;
            transaction
                .set_cursor(&folder.source, Cursor { validity: *validity, last_uid })
                .await?;
            transaction.commit().await
        };
        if !listed.is_empty() {
            if !unread.reopen(imap).await? {
                return Ok(());
            }
            let reader = self.reader().await?;
            for batch in batches(listed) {
                for (uid, download) in imap.download(batch).await? {
                    match download {
                        Download::Whole(raw) => self.take_new(raw, folder, &reader, round).await?,
                        Download::Withheld { headers, said } => {
                            self.take_withheld(unread, uid, &headers, &said, Age::Recent, round)
                                .await?;
                        }
                    }
                }
                advance(batch[batch.len() - 1].uid).await?;
            }
        }
        // What the archive shows of other folders has been passed over.
        if folder.side == Side::Archive && self.store.cursor(&folder.source).await? != Some(*end) {
            advance(end.last_uid).await?;
        }
        Ok(())
    }

    /// Of an archive, only what came to the desk and was moved before it could be fetched is new.
    /// What staff sent is read in Sent, where no draft can pass for it.
    pub(super) async fn take_new(
        &self,
        raw: Vec<u8>,
        folder: &Folder,
        reader: &Reader,
        round: &mut Round,
    ) -> Result<()> {
        let arrival = reader.read(raw, folder);
        let is_elsewhere = folder.side == Side::Archive
            && (arrival.side == Side::Sent || self.has_fetched(&arrival, Side::Sent).await?);
        if is_elsewhere { Ok(()) } else { self.take_in(&arrival, round).await }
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
                mailbox.find_folders(&self.settings.fetching).await?;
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
