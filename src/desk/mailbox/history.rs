//! Reads a mailbox's downloaded mail as `import` would: what was answered is learned, and what was
//! not is queued if it is recent, and otherwise kept where it can be found.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use rayon::prelude::*;

use super::{
    Fetcher, Round,
    arrival::{Arrival, Reader},
    connections::Side,
    spool::{Item, Spool},
};
use crate::{
    desk::{Result, Status, intake::next_chunk},
    import::{self, Event, Purpose, Record},
    mail::Role,
    records::{Identity, Message},
    store::Transaction,
};

/// So many messages are in memory, and read in parallel, at a time.
const READ_TOGETHER: usize = 32;

/// Whether mail came lately enough to be queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Age {
    Recent,
    History,
}

/// The downloaded mail, sorted by how it is to be dealt with.
#[derive(Default)]
struct Sorted {
    /// For the import's threading.
    threaded: Vec<Item>,
    /// Unreadable, or about mail that this desk sent: taken in one by one, as new mail is.
    singly: Vec<Item>,
    /// What came to the desk and has not been met before, each with its aliases.
    incoming: Vec<(Item, Vec<Identity>)>,
    identities: Vec<Identity>,
    /// Who has sent mail through the mailbox.
    staff: BTreeSet<String>,
}

impl Spool {
    fn arrival(&self, item: &Item, reader: &Reader) -> Result<Arrival> {
        Ok(reader.read(self.read(item)?, &self.folders[item.folder].folder))
    }
}

/// Stores mail closed, so that it can be listed and reopened.
pub(super) async fn keep_as_older(
    transaction: &mut Transaction,
    messages: &[&Message],
    round: &mut Round,
) -> Result<()> {
    round.older += transaction.add_requests(messages, Status::Closed, Timestamp::now()).await?.new;
    Ok(transaction.mark_as_backlog().await?)
}

impl Fetcher {
    /// Deals with all that has been downloaded. The transaction that it returns marks it as fetched.
    pub(super) async fn read_spool(
        &self,
        spool: &Spool,
        age: Age,
        round: &mut Round,
    ) -> Result<Transaction> {
        let reader = self.reader().await?;
        let sorted = self.sort(spool, &reader, age).await?;
        let senders = Vec::from_iter(sorted.staff);
        let staff = self.staff(&senders).await?;
        let paths: Vec<_> = sorted.threaded.iter().map(|item| spool.path(item)).collect();
        let by_path: HashMap<_, _> =
            paths.iter().map(|path| path.display().to_string()).zip(&sorted.threaded).collect();
        let records = |purpose| {
            let (staff, footers) = (staff.clone(), reader.footers.clone());
            let options = import::Options { purpose, staff, footers, ..Default::default() };
            import::events(paths.clone(), options).filter_map(|event| {
                let Event::Record(mut record) = event else { return None };
                let item = *by_path.get(&record.incoming().source)?;
                for message in record.messages_mut() {
                    let folder = by_path.get(&message.source).unwrap_or(&item).folder;
                    message.source = spool.folders[folder].folder.source.clone();
                }
                Some((record, item))
            })
        };
        let learned = self.intake.import(records(Purpose::History).map(|(pair, _)| pair)).await?;
        self.intake.remember_staff(learned, &senders).await?;
        round.learned += learned.added;

        // To archive a mail is to say that it needs no answer.
        let since = self.queue_since();
        let is_recent = |message: &Message, item: &Item| {
            age == Age::Recent
                && spool.folders[item.folder].folder.side != Side::Archive
                && message.content.date.is_none_or(|date| date >= since)
        };
        let mut recent = Vec::new();
        let mut older = records(Purpose::Requests).filter_map(|(record, item)| match record {
            _ if item.is_context => None,
            _ if is_recent(record.incoming(), item) => {
                recent.push(record);
                None
            }
            Record::Automatic(_) => None,
            unanswered => Some(unanswered),
        });
        while let Some(chunk) = next_chunk(&mut older) {
            let mut transaction = self.store.begin().await?;
            keep_as_older(
                &mut transaction,
                &Vec::from_iter(chunk.iter().map(Record::incoming)),
                round,
            )
            .await?;
            transaction.commit().await?;
        }
        drop(older);
        let tally = self.intake.queue(recent.into_iter()).await?;
        round.received += tally.added;
        round.automatic += tally.automatic;
        for item in &sorted.singly {
            self.take_in(&spool.arrival(item, &reader)?, round).await?;
        }
        for some in sorted.incoming.chunks(READ_TOGETHER) {
            self.keep_the_rest(some, spool, &reader, &is_recent, round).await?;
        }

        let mut transaction = self.store.begin().await?;
        for identity in sorted.identities {
            transaction.mark_fetched(identity).await?;
        }
        Ok(transaction)
    }

    /// Stores the incoming mail that threading had no use for, so that none of it is hidden.
    async fn keep_the_rest(
        &self,
        incoming: &[(Item, Vec<Identity>)],
        spool: &Spool,
        reader: &Reader,
        is_recent: &dyn Fn(&Message, &Item) -> bool,
        round: &mut Round,
    ) -> Result<()> {
        let (mut transaction, mut for_the_desk) = (self.store.begin().await?, Vec::new());
        let stored =
            transaction.find_messages(incoming.iter().map(|(_, aliases)| &aliases[..])).await?;
        for ((item, _), _) in incoming.iter().zip(stored).filter(|(_, stored)| stored.is_none()) {
            let arrival = spool.arrival(item, reader)?;
            let message = &arrival.mail.message;
            let status = match arrival.mail.role {
                Role::Staff if is_recent(message, item) && !message.content.follow_up => {
                    for_the_desk.push(arrival);
                    continue;
                }
                Role::Automatic(_) => Status::Automatic,
                Role::Staff | Role::Customer => Status::Closed,
            };
            transaction.add_requests(&[message], status, Timestamp::now()).await?;
        }
        transaction.commit().await?;
        for arrival in &for_the_desk {
            self.take_in(arrival, round).await?;
        }
        Ok(())
    }

    async fn sort(&self, spool: &Spool, reader: &Reader, age: Age) -> Result<Sorted> {
        let mut sorted = Sorted::default();
        let has_sent = self.store.nth_latest_attempt(1).await?.is_some();
        let mut items = spool.items.clone();
        items.sort_by_key(|item| (item.folder, item.listed.uid));
        for items in items.chunks(READ_TOGETHER) {
            let read: Result<Vec<_>> =
                items.par_iter().map(|item| spool.arrival(item, reader)).collect();
            for (&item, arrival) in items.iter().zip(read?) {
                let is_new = !self.has_fetched(&arrival, arrival.side).await?;
                // A reply that has been fetched may still be the answer to an older request.
                if !is_new && age == Age::Recent {
                    continue;
                }
                if !arrival.is_readable
                    || has_sent
                        && self.trace(&mut self.store.begin().await?, &arrival).await?.is_some()
                {
                    sorted.singly.push(item);
                    continue;
                }
                sorted.threaded.push(item);
                sorted.identities.push(arrival.identity());
                match (spool.folders[item.folder].folder.side, arrival.side) {
                    (Side::Sent, _) if arrival.mail.role == Role::Staff => {
                        sorted.staff.extend(arrival.mail.message.content.email)
                    }
                    (_, Side::Inbox) if is_new => {
                        sorted.incoming.push((item, arrival.mail.message.aliases()))
                    }
                    _ => {}
                }
            }
        }
        Ok(sorted)
    }
}
