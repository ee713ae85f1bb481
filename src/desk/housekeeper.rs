//! The work that falls due with time. The command line, the screen and `sync --watch` all have it
//! done here.

use jiff::{SignedDuration, Timestamp};

use super::{Erased, Erasure, Expiry, Outbox, Result, Saved};
use crate::records::LogPosition;

/// How often a process that stays open applies the retention period.
const EXPIRY: SignedDuration = SignedDuration::from_hours(1);

/// Does what has fallen due, whoever left it.
#[derive(Clone, Debug)]
pub struct Housekeeper {
    outbox: Outbox,
    erasure: Erasure,
    expired_at: Option<Timestamp>,
}

/// What one run did. Either half may fail without the other.
#[derive(Debug)]
pub struct Upkeep {
    /// The replies that were saved.
    pub saved: Result<Saved>,
    /// What was past the retention period.
    pub erased: Result<Expiry>,
}

impl Housekeeper {
    pub(super) fn new(outbox: Outbox, erasure: Erasure) -> Self {
        Self { outbox, erasure, expired_at: None }
    }

    /// Releases the replies whose undo time is over, brings back snoozed requests, applies the
    /// retention period, and clears this folder of what any seat has erased.
    pub async fn run(&mut self, now: Timestamp) -> Upkeep {
        let upkeep = match self.outbox.due(now).await {
            Ok(due) => Upkeep {
                saved: self.outbox.release_and_save(due, now).await,
                erased: self.erase(due.last_removal, now).await,
            },
            Err(error) => Upkeep { saved: Err(error), erased: Ok(Expiry::default()) },
        };
        upkeep.saved.as_ref().err().iter().for_each(|error| error.log("do what is due"));
        upkeep.erased.as_ref().err().iter().for_each(|error| error.log("erase"));
        upkeep
    }

    async fn erase(&mut self, mut removal: LogPosition, now: Timestamp) -> Result<Expiry> {
        let mut expiry = Expiry::default();
        if self.expired_at.is_none_or(|last| now.duration_since(last).abs() > EXPIRY) {
            expiry = self.erasure.expire(now, false).await?;
            self.expired_at = Some(now);
            if expiry.erased != Erased::default() {
                removal = self.outbox.due(now).await?.last_removal;
            }
        }
        self.erasure.clear_if_needed(removal).await?;
        Ok(expiry)
    }
}
