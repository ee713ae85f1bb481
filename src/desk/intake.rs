//! Bringing pairs into the history and requests into the queue.

use jiff::Timestamp;
use serde::Serialize;

use super::{Desk, Result};
use crate::{import::Record, store::Added};

/// Records to a transaction: enough to be quick, and few enough not to keep operators waiting.
const CHUNK: usize = 5_000;

/// What became of the records that were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Those that were stored.
    pub added: usize,
    /// Those that the desk already had.
    pub known: usize,
    /// Requests with no reply, which an import cannot learn from.
    pub unanswered: usize,
}

impl Tally {
    fn count(&mut self, added: Added) {
        self.added += added.new;
        self.known += added.known;
    }
}

impl Desk {
    /// Adds past pairs to the history. Those that it already has add nothing.
    pub async fn import(&self, mut records: impl Iterator<Item = Record>) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut batch = None;
        loop {
            let chunk: Vec<_> = records.by_ref().take(CHUNK).collect();
            if chunk.is_empty() {
                return Ok(tally);
            }
            let mut pairs = Vec::with_capacity(chunk.len());
            for record in chunk {
                match record {
                    Record::Pair { request, reply } => pairs.push((request, reply)),
                    Record::Request(_) => tally.unanswered += 1,
                }
            }
            let mut transaction = self.store.begin().await?;
            let batch = match batch {
                Some(batch) => batch,
                None => {
                    *batch.insert(transaction.add_batch(&self.operator, Timestamp::now()).await?)
                }
            };
            tally.count(transaction.add_pairs(&pairs, batch).await?);
            transaction.commit().await?;
        }
    }

    /// Puts customers' messages in the queue, each at most once.
    pub async fn receive(&self, records: impl Iterator<Item = Record>) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut requests = records.map(|record| match record {
            Record::Pair { request, .. } | Record::Request(request) => request,
        });
        loop {
            let chunk: Vec<_> = requests.by_ref().take(CHUNK).collect();
            if chunk.is_empty() {
                return Ok(tally);
            }
            let mut transaction = self.store.begin().await?;
            tally.count(transaction.add_requests(&chunk, Timestamp::now()).await?);
            transaction.commit().await?;
        }
    }
}
