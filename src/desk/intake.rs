//! Bringing pairs into the history and requests into the queue, and taking an import back.

use std::collections::HashSet;

use jiff::Timestamp;
use rayon::prelude::*;

use super::{
    DeskError, Result, Settings,
    follow_ups::{self, Queued},
};
use crate::{
    import::Record,
    mail::{self, Footers, Staff},
    records::Message,
    store::{Added, Import, ImportId, NewExchange, Receipt, Status, Store},
};

/// Records to a transaction: enough to be quick, and few enough not to keep operators waiting.
const CHUNK_RECORDS: usize = 5_000;

/// Bytes to a transaction, which bounds the memory that mail with attachments takes.
const CHUNK_BYTES: usize = 16 << 20;

/// So many of the latest mails show which footers the desk's mail has.
const FOOTER_SAMPLE: i64 = 100;

/// So many of the latest requests show whether customers share the desk's domain.
const CUSTOMER_SAMPLE: i64 = 300;

/// Fewer new rows do not change how a query is best planned.
const WORTH_ANALYZING: usize = 1_000;

/// What became of the records that were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those that were stored.
    pub added: usize,
    /// Those that the desk already had.
    pub known: usize,
    /// Those of the added mails that are shown under a request which waits in their conversation.
    pub joined: usize,
    /// Automatic mail that was stored out of the queue. It is not among `added`.
    pub automatic: usize,
    /// The number by which what was added can be taken back.
    pub import: Option<ImportId>,
}

impl Tally {
    fn count(&mut self, added: Added) {
        self.added += added.new;
        self.known += added.known;
    }
}

/// Adds pairs to the history and requests to the queue.
#[derive(Clone, Debug)]
pub struct Intake {
    pub(super) store: Store,
    pub(super) operator: String,
}

impl Settings {
    /// The desk's address and its staff, with `others`.
    pub fn staff(&self, others: &[String]) -> Staff {
        Staff::new(self.desk.address.as_deref(), self.desk.staff.iter().chain(others))
    }
}

impl Intake {
    /// Adds the pairs among `records` to the history. Those that it already has add nothing.
    pub async fn import(&self, mut records: impl Iterator<Item = Record>) -> Result<Tally> {
        let mut tally = Tally::default();
        while let Some(chunk) = next_chunk(&mut records) {
            let offered = exchanges(&chunk);
            let mut transaction = self.store.begin().await?;
            let fresh = transaction.fresh_pairs(&offered, &mut HashSet::new()).await?;
            tally.known += offered.len() - fresh.len();
            if fresh.is_empty() {
                continue;
            }
            let import = match tally.import {
                Some(import) => import,
                None => transaction.add_import(&self.operator, Timestamp::now()).await?,
            };
            transaction.add_pairs(&fresh, import).await?;
            transaction.commit().await?;
            self.analyze_if_grown(tally.added, tally.added + fresh.len()).await?;
            tally.added += fresh.len();
            tally.import = Some(import);
        }
        Ok(tally)
    }

    /// Has the store look at its tables whenever a number of rows has grown fourfold.
    async fn analyze_if_grown(&self, before: usize, after: usize) -> Result<()> {
        let magnitude = |rows: usize| (rows / WORTH_ANALYZING).checked_ilog(4);
        if magnitude(after) > magnitude(before) {
            self.store.analyze().await?;
        }
        Ok(())
    }

    /// Counts what [`Intake::import`] would do, and stores nothing.
    pub async fn dry_run_import(&self, mut records: impl Iterator<Item = Record>) -> Result<Tally> {
        let (mut tally, mut seen) = (Tally::default(), HashSet::new());
        while let Some(chunk) = next_chunk(&mut records) {
            let offered = exchanges(&chunk);
            let mut transaction = self.store.begin().await?;
            let new = transaction.fresh_pairs(&offered, &mut seen).await?.len();
            tally.count(Added { new, known: offered.len() - new });
        }
        Ok(tally)
    }

    /// The imports that still have pairs, oldest first.
    pub async fn imports(&self) -> Result<Vec<Import>> {
        Ok(self.store.imports().await?)
    }

    /// Removes the pairs that an import added, by default the latest. Every engine is rebuilt
    /// without them before its next suggestion.
    pub async fn take_back_import(&self, id: Option<ImportId>) -> Result<Import> {
        let mut imports = self.imports().await?.into_iter();
        let import = imports.rfind(|import| id.is_none_or(|id| import.id == id));
        let import = import.ok_or(DeskError::NoSuchImport)?;
        let mut transaction = self.store.begin().await?;
        transaction.remove_import(import.id).await?;
        transaction.commit().await?;
        Ok(import)
    }

    /// The runs of `receive` that can be taken back, oldest first.
    pub async fn receipts(&self) -> Result<Vec<Receipt>> {
        Ok(self.store.receipts().await?)
    }

    /// Removes the requests that a run of `receive` added, by default the latest, but for those on
    /// which somebody has worked. Says how many were removed.
    pub async fn take_back_receipt(&self, id: Option<ImportId>) -> Result<(Receipt, usize)> {
        let mut receipts = self.receipts().await?.into_iter();
        let receipt = receipts.rfind(|receipt| id.is_none_or(|id| receipt.id == id));
        let receipt = receipt.ok_or(DeskError::NoSuchReceipt)?;
        let mut transaction = self.store.begin().await?;
        let removed = transaction.remove_receipt(receipt.id).await?;
        transaction.commit().await?;
        Ok((receipt, removed))
    }

    /// The staff in the settings, those who were named for earlier runs, and `others`.
    pub async fn staff(&self, settings: &Settings, others: &[String]) -> Result<Staff> {
        let staff = settings.staff(&[&self.store.remembered_staff(None).await?, others].concat());
        Ok(staff.serving(&self.store.latest_customers(CUSTOMER_SAMPLE).await?))
    }

    /// Those who were named as staff for one run.
    pub async fn staff_of(&self, run: ImportId) -> Result<Vec<String>> {
        Ok(self.store.remembered_staff(Some(run)).await?)
    }

    /// Remembers who was named as staff, until the run is taken back. If it only met what the desk
    /// had, they go with the latest import. Says whether there was a run for them.
    pub async fn remember_staff(&self, tally: Tally, staff: &[String]) -> Result<bool> {
        let run = match tally.import {
            _ if staff.is_empty() => None,
            None if tally.known > 0 => self.imports().await?.pop().map(|latest| latest.id),
            run => run,
        };
        let Some(run) = run else { return Ok(false) };
        let mut transaction = self.store.begin().await?;
        transaction.remember_staff(run, staff).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// How the desk's latest mail ends.
    pub async fn footers(&self) -> Result<Footers> {
        let (originals, nobody) =
            (self.store.latest_originals(FOOTER_SAMPLE).await?, Staff::default());
        let read = originals.into_par_iter().filter_map(|raw| mail::parse(raw, "", &nobody).ok());
        let mut footers = Footers::default();
        for content in read.map(|mail| mail.message.content).collect::<Vec<_>>() {
            footers.observe(content.email.as_deref(), &content.text);
        }
        Ok(footers)
    }

    /// Puts customers' messages in the queue, and automatic mail beside it, each at most once. It
    /// can be taken back like an import.
    pub async fn receive(&self, records: impl Iterator<Item = Record>) -> Result<Tally> {
        self.add_requests(records, true).await
    }

    /// The same for fetched mail, which is not fetched again and so cannot be taken back.
    pub(super) async fn queue(&self, records: impl Iterator<Item = Record>) -> Result<Tally> {
        self.add_requests(records, false).await
    }

    async fn add_requests(
        &self,
        mut records: impl Iterator<Item = Record>,
        is_run: bool,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        while let Some(chunk) = next_chunk(&mut records) {
            let of_kind = |automatic| -> Vec<&Message> {
                let wanted =
                    chunk.iter().filter(|one| matches!(one, Record::Automatic(_)) == automatic);
                wanted.map(Record::incoming).collect()
            };
            let now = Timestamp::now();
            let mut transaction = self.store.begin().await?;
            let earlier = transaction.last_request().await?;
            let (mut later, first): (Vec<_>, Vec<_>) = of_kind(false)
                .into_iter()
                .partition(|one| one.content.follow_up && one.content.email.is_some());
            tally.count(transaction.add_requests(&first, Status::Open, now).await?);
            // In the order in which a mailbox would have had them.
            later.sort_by_key(|message| message.content.date);
            let last = transaction.last_request().await?;
            for message in &later {
                let queued = follow_ups::queue(&mut transaction, message).await?;
                tally.joined += usize::from(queued == Some(Queued::Joined));
            }
            let new = (transaction.last_request().await?.0 - last.0) as usize;
            tally.count(Added { new, known: later.len() - new });
            let automatic =
                transaction.add_requests(&of_kind(true), Status::Automatic, now).await?;
            let latest = transaction.last_request().await?;
            if is_run && latest > earlier {
                let run = match tally.import {
                    Some(run) => run,
                    None => transaction.add_import(&self.operator, now).await?,
                };
                transaction.add_to_receipt(run, earlier, Timestamp::now()).await?;
                tally.import = Some(run);
            }
            transaction.commit().await?;
            self.analyze_if_grown(earlier.0 as usize, latest.0 as usize).await?;
            tally.automatic += automatic.new;
            tally.known += automatic.known;
        }
        Ok(tally)
    }
}

pub(super) fn next_chunk(records: &mut impl Iterator<Item = Record>) -> Option<Vec<Record>> {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    while chunk.len() < CHUNK_RECORDS
        && bytes < CHUNK_BYTES
        && let Some(record) = records.next()
    {
        bytes += record.size();
        chunk.push(record);
    }
    (!chunk.is_empty()).then_some(chunk)
}

fn exchanges(records: &[Record]) -> Vec<NewExchange<'_>> {
    let exchanges = records.par_iter().with_min_len(64).filter_map(|record| match record {
        Record::Pair { request, reply, needs_quotes } => {
            Some(NewExchange::new(request, reply, *needs_quotes))
        }
        Record::Request(_) | Record::Automatic(_) => None,
    });
    exchanges.collect()
}
