//! Meeting a mailbox for the first time: its history is learned, and only recent mail is queued.
//!
//! Everything is downloaded to a folder and read as `import` would read it. An interrupted download
//! goes on where it stopped, and the rest is safe to repeat.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

use super::{
    Fetcher, News, Round,
    arrival::Arrival,
    connections::{Folder, Side},
    fetching::Unread,
};
use crate::{
    desk::{Result, Status, at_path, create_private_folder, intake::next_chunk},
    import::{self, Event, Purpose, Record},
    mail::{
        Role,
        servers::imap::{Imap, batches},
    },
};

/// So many messages are in memory, and read in parallel, at a time.
const READ_TOGETHER: usize = 32;

/// The downloaded mail, sorted by how it is to be dealt with.
#[derive(Default)]
struct Sorted<'a> {
    /// For the import's threading.
    history: Vec<PathBuf>,
    identities: Vec<[u8; 32]>,
    /// Unreadable, or about mail that this desk sent: taken in one by one, as new mail is.
    singly: Vec<(PathBuf, &'a Folder)>,
    /// Who has sent mail through the mailbox.
    staff: BTreeSet<String>,
}

impl Fetcher {
    pub(super) async fn make_first_contact(
        &self,
        imap: &mut Imap,
        folders: &[Unread],
        round: &mut Round,
        tell: &dyn Fn(News),
    ) -> Result<()> {
        let spool = self.folder.join("first-contact");
        create_private_folder(&spool)?;
        let total = folders.iter().map(|unread| unread.listed.len()).sum();
        let mut left = total;
        for unread in folders {
            create_private_folder(&place(&spool, unread))?;
            let mut missing = unread.listed.clone();
            missing.retain(|one| !file(&spool, unread, one.uid).exists());
            left -= unread.listed.len() - missing.len();
            if !missing.is_empty() && !unread.reopen(imap).await? {
                // The folder was replaced just now. The next round starts afresh.
                return Ok(());
            }
            for batch in batches(&missing) {
                for (uid, raw) in imap.download(batch).await? {
                    let (partial, whole) = (spool.join("partial"), file(&spool, unread, uid));
                    let write =
                        fs::write(&partial, raw).and_then(|()| fs::rename(&partial, &whole));
                    at_path(&whole, write)?;
                }
                left -= batch.len();
                tell(News::Downloading(total - left, total));
            }
        }

        let sorted = self.sort_downloads(&spool, folders).await?;
        let staff = self.mailbox_staff(&Vec::from_iter(sorted.staff));
        let records = |purpose| {
            let options = import::Options { purpose, staff: staff.clone(), ..Default::default() };
            import::events(sorted.history.clone(), options).filter_map(|event| match event {
                Event::Record(record) => Some(from_the_server(record, &spool, folders)),
                _ => None,
            })
        };
        round.learned += self.intake.import(records(Purpose::History)).await?.added;
        self.queue_the_recent(records(Purpose::Requests), round).await?;
        for (path, folder) in sorted.singly {
            self.take_in(&self.read_download(&path, folder)?, round).await?;
        }

        let mut transaction = self.store.begin().await?;
        for identity in sorted.identities {
            transaction.mark_fetched(identity).await?;
        }
        for unread in
            folders.iter().filter(|one| one.folder.side == Side::Inbox || !one.listed.is_empty())
        {
            transaction
                .set_cursor(&unread.folder.source, unread.cursor_after(&unread.listed))
                .await?;
        }
        // Before the commit, so that a kill cannot leave customers' mail lying here for good.
        at_path(&spool, fs::remove_dir_all(&spool))?;
        Ok(transaction.commit().await?)
    }

    async fn is_about_own_mail(&self, arrival: &Arrival) -> Result<bool> {
        Ok(self.trace(&mut self.store.begin().await?, arrival).await?.is_some())
    }

    fn read_download(&self, path: &Path, folder: &Folder) -> Result<Arrival> {
        Ok(self.read_arrival(at_path(path, fs::read(path))?, folder))
    }

    async fn sort_downloads<'a>(&self, spool: &Path, folders: &'a [Unread]) -> Result<Sorted<'a>> {
        let mut sorted = Sorted::default();
        let has_sent = self.store.nth_latest_attempt(1).await?.is_some();
        for unread @ Unread { folder, listed, .. } in folders {
            let paths = listed.iter().map(|one| file(spool, unread, one.uid));
            let paths: Vec<_> = paths.filter(|path| path.exists()).collect();
            for paths in paths.chunks(READ_TOGETHER) {
                let read = paths.par_iter().map(|path| self.read_download(path, folder));
                for (path, arrival) in paths.iter().zip(read.collect::<Result<Vec<_>>>()?) {
                    let identity = arrival.identity();
                    if self.store.was_fetched(identity).await? {
                        continue;
                    }
                    if !arrival.is_readable || has_sent && self.is_about_own_mail(&arrival).await? {
                        sorted.singly.push((path.clone(), folder));
                        continue;
                    }
                    if folder.side == Side::Sent && arrival.mail.role == Role::Staff {
                        sorted.staff.extend(arrival.mail.message.content.email);
                    }
                    sorted.history.push(path.clone());
                    sorted.identities.push(identity);
                }
            }
        }
        Ok(sorted)
    }

    /// Older unanswered mail is stored closed, so that it can be listed and reopened.
    async fn queue_the_recent(
        &self,
        mut records: impl Iterator<Item = Record>,
        round: &mut Round,
    ) -> Result<()> {
        let now = Timestamp::now();
        let days = i64::from(self.settings.fetching.queue_days);
        let since = now - SignedDuration::from_hours(24 * days);
        let is_old = |record: &Record| record.incoming().content.date.is_some_and(|at| at < since);
        while let Some(chunk) = next_chunk(&mut records) {
            let (old, recent): (Vec<_>, Vec<_>) = chunk.into_iter().partition(is_old);
            let unanswered = old.iter().filter(|one| matches!(one, Record::Request(_)));
            let unanswered: Vec<_> = unanswered.map(Record::incoming).collect();
            let mut transaction = self.store.begin().await?;
            round.older += transaction.add_requests(&unanswered, Status::Closed, now).await?.new;
            transaction.mark_as_backlog().await?;
            transaction.commit().await?;
            let tally = self.intake.receive(recent.into_iter()).await?;
            round.received += tally.added;
            round.automatic += tally.automatic;
        }
        Ok(())
    }
}

/// Where a folder's mail is downloaded to. Another account or UIDVALIDITY has another place.
fn place(spool: &Path, unread: &Unread) -> PathBuf {
    let name = blake3::hash(format!("{} {}", unread.validity, unread.folder.source).as_bytes());
    spool.join(&name.to_hex()[..16])
}

fn file(spool: &Path, unread: &Unread, uid: u32) -> PathBuf {
    place(spool, unread).join(format!("{uid}.eml"))
}

/// Has a record name the server's folder as its source, and not the file that it was read from.
fn from_the_server(mut record: Record, spool: &Path, folders: &[Unread]) -> Record {
    let (first, second) = match &mut record {
        Record::Pair { request, reply, .. } => (request, Some(reply)),
        Record::Request(message) | Record::Automatic(message) => (message, None),
    };
    for message in [first].into_iter().chain(second) {
        let holds = |unread: &&Unread| Path::new(&message.source).starts_with(place(spool, unread));
        message.source = folders.iter().find(holds).unwrap_or(&folders[0]).folder.source.clone();
    }
    record
}
