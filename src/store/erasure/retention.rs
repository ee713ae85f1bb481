//! Applying the retention period. A wrong clock or a mistyped setting would erase a history for good,
//! so an unusual erasure waits for a person.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use sqlx::{query, query_as, query_scalar};

use super::Erased;
use crate::store::{
    Result, Store, Transaction,
    columns::{micros, time},
};

/// The customers' messages in conversations that have been finished and silent since `$1`. An
/// undated message is as old as its arrival.
const EXPIRED: &str = "SELECT id FROM messages WHERE author = 'customer' AND conversation IN (
    SELECT m.conversation FROM messages m GROUP BY m.conversation HAVING $1 > MAX(COALESCE(
        m.written_at, (SELECT waiting_since FROM requests WHERE message = m.id),
        (SELECT MAX(b.made_at) FROM pairs p JOIN batches b ON b.id = p.batch WHERE p.request = m.id)))
    EXCEPT SELECT m.conversation FROM requests q JOIN messages m ON m.id = q.message
    WHERE q.status IN ('open', 'escalated') OR q.returns_at IS NOT NULL
       OR q.merged_into IN (SELECT id FROM requests WHERE status IN ('open', 'escalated'))
       OR EXISTS (SELECT 1 FROM decisions d LEFT JOIN outbox o ON o.decision = d.id
            WHERE d.request = q.id AND (d.made_at >= $1
               OR o.state IN ('pending', 'released', 'queued', 'sending', 'unknown'))))";

/// An erasure is unusual if it exceeds two of these three: a number of customers' messages, a share
/// of all of them, and a step of the cutoff since it was last applied.
const USUAL_MESSAGES: usize = 20;
const USUAL_SHARE: f64 = 0.1;
const USUAL_STEP: SignedDuration = SignedDuration::from_hours(21 * 24);

/// What applying the retention period came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Expiry {
    /// What was erased.
    #[serde(flatten)]
    pub erased: Erased,
    /// How many customers' messages are past it, and wait for a person's word.
    pub waiting: u64,
}

impl Store {
    /// The cutoff that [`Transaction::erase_before`] last looked at, unless something older has been
    /// stored since, and how many messages it left waiting.
    pub async fn last_expiry(&self) -> Result<(Timestamp, u64)> {
        let sql = "SELECT value, (SELECT value FROM counters WHERE name = 'expiry_waiting')
            FROM counters WHERE name = 'expired_before'";
        let (cutoff, waiting): (i64, i64) = query_as(sql).fetch_one(&self.pool).await?;
        Ok((time(cutoff)?, waiting as u64))
    }
}

impl Transaction {
    /// Erases the conversations that have been finished and silent since a moment, unless that would
    /// be unusual and nobody has confirmed it.
    pub async fn erase_before(&mut self, cutoff: Timestamp, is_confirmed: bool) -> Result<Expiry> {
        let cutoff = micros(cutoff);
        let expired: Vec<i64> =
            query_scalar(EXPIRED).bind(cutoff).fetch_all(&mut *self.sql).await?;
        let waits =
            !is_confirmed && !expired.is_empty() && self.is_unusual(expired.len(), cutoff).await?;
        let waiting = if waits { expired.len() as i64 } else { 0 };
        let applied = (!waits).then_some(("expiry_applied", cutoff));
        for (name, value) in
            [("expired_before", cutoff), ("expiry_waiting", waiting)].into_iter().chain(applied)
        {
            let set = query("UPDATE counters SET value = $1 WHERE name = $2");
            set.bind(value).bind(name).execute(&mut *self.sql).await?;
        }
        let erased = if waits || expired.is_empty() {
            Erased::default()
        } else {
            self.erase(expired).await?
        };
        Ok(Expiry { erased, waiting: waiting as u64 })
    }

    async fn is_unusual(&mut self, expired: usize, cutoff: i64) -> Result<bool> {
        let sql = "SELECT value, (SELECT COUNT(*) FROM messages WHERE author = 'customer')
            FROM counters WHERE name = 'expiry_applied'";
        let (applied, all): (i64, i64) = query_as(sql).fetch_one(&mut *self.sql).await?;
        let signs = [
            expired > USUAL_MESSAGES,
            expired as f64 > USUAL_SHARE * all as f64,
            applied != 0 && SignedDuration::from_micros(cutoff - applied) > USUAL_STEP,
        ];
        Ok(signs.into_iter().filter(|&sign| sign).count() >= 2)
    }

    /// Has the retention period applied again, if something written then may be past it.
    pub(in crate::store) async fn reset_retention_check(
        &mut self,
        written: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE counters SET value = 0 WHERE name = 'expired_before' AND value > $1";
        query(sql).bind(micros(written)).execute(&mut *self.sql).await?;
        Ok(())
    }
}
