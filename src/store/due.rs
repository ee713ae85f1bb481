//! What falls due with time, and what a clock that ran ahead has left in the future.

use jiff::{SignedDuration, Timestamp};
use sqlx::{query, query_as};

use super::{
    Result, Store, StoreError, Transaction,
    columns::{micros, time},
    migrations::FORMAT,
};
use crate::records::LogPosition;

/// A reply is saved in the folder where it was written. Only after a day does another folder take
/// it that this one has gone.
const ABANDONED_MICROS: i64 = 24 * 60 * 60 * 1_000_000;
/// How far two seats' clocks may differ.
const SKEW: SignedDuration = SignedDuration::from_mins(5);

/// Whatever is on record as done after this was done by a wrong clock.
pub(super) fn horizon(now: Timestamp) -> i64 {
    micros(now).saturating_add(SKEW.as_micros() as i64)
}

/// The mail that was decided or last tried after the horizon `$1`, and waits for that clock.
macro_rules! stranded_mail {
    () => {
        "SELECT o.decision FROM outbox o WHERE o.state IN ('pending', 'queued') AND o.due_at > $1
            AND COALESCE(o.tried_at, (SELECT made_at FROM decisions WHERE id = o.decision)) > $1"
    };
}

/// The requests that were snoozed, or given a follow-up date, after the horizon `$1`.
macro_rules! stranded_requests {
    () => {
        "SELECT d.request FROM decisions d WHERE d.action IN ('snooze', 'answer') AND d.made_at > $1
            AND (SELECT returns_at FROM requests WHERE id = d.request) > $1
            AND d.id = (SELECT MAX(id + 0) FROM decisions
                WHERE request = d.request AND action IN ('snooze', 'answer'))"
    };
}

/// What a seat has to look after. One statement reads it all, as every seat asks again and again.
#[derive(Clone, Copy, Debug)]
pub struct Due {
    /// When [`Transaction::advance_to`] next has something to do.
    pub next: Option<Timestamp>,
    /// Whether the seat's folder has replies to save.
    pub has_replies_to_save: bool,
    /// Where pairs were last removed.
    pub last_removal: LogPosition,
}

impl Store {
    /// What is due for a folder. Fails once a newer release has upgraded the desk.
    pub async fn due(&self, folder: &str, now: Timestamp) -> Result<Due> {
        let sql = concat!(
            "SELECT (SELECT value FROM counters WHERE name = 'format'),
             (SELECT MIN(due) FROM (
                SELECT MIN(returns_at) AS due FROM requests WHERE returns_at IS NOT NULL
                UNION ALL SELECT MIN(claimed_until) FROM requests WHERE claimed_until IS NOT NULL
                UNION ALL SELECT MIN(due_at) FROM outbox WHERE state = 'pending'
                UNION ALL SELECT MIN(due_at) + $3 FROM outbox WHERE state = 'released' AND folder <> $2
                UNION ALL SELECT 0 WHERE (SELECT MAX(claimed_until) FROM requests
                    WHERE claimed_until IS NOT NULL) > $1 OR EXISTS (",
            stranded_mail!(),
            ") OR EXISTS (",
            stranded_requests!(),
            ")) AS moments),
             (SELECT MIN(due_at) FROM outbox WHERE state = 'released' AND folder = $2), (",
            super::pairs::last_removal!(),
            ")"
        );
        let statement = query_as(sql).bind(horizon(now)).bind(folder).bind(ABANDONED_MICROS);
        let (format, next, released, removal): (i64, Option<i64>, Option<i64>, i64) =
            statement.fetch_one(&self.pool).await?;
        if format != FORMAT {
            return Err(StoreError::Newer);
        }
        Ok(Due {
            next: next.map(time).transpose()?,
            has_replies_to_save: released.is_some(),
            last_removal: LogPosition(removal),
        })
    }
}

impl Transaction {
    /// Does what has fallen due by now: ends undo times, snoozes and lapsed claims, and gives
    /// abandoned replies to a folder. What waits for a wrong clock is due at once.
    pub async fn advance_to(&mut self, now: Timestamp, folder: &str) -> Result<()> {
        for sql in [
            concat!("UPDATE outbox SET due_at = $2 WHERE decision IN (", stranded_mail!(), ")"),
            concat!("UPDATE requests SET returns_at = $2 WHERE id IN (", stranded_requests!(), ")"),
            "UPDATE requests SET claimed_until = $2 WHERE claimed_until > $1",
        ] {
            query(sql).bind(horizon(now)).bind(micros(now)).execute(&mut *self.sql).await?;
        }
        let sql = "UPDATE outbox SET folder = $1, due_at = $2
            WHERE state = 'released' AND folder <> $1 AND due_at <= $3";
        let statement = query(sql).bind(folder).bind(micros(now));
        statement.bind(micros(now) - ABANDONED_MICROS).execute(&mut *self.sql).await?;
        self.release_due_replies(now).await?;
        self.return_due_requests(now).await?;
        self.release_lapsed_claims(now).await
    }
}
