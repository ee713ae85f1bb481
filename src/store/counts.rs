//! How much a desk holds.

use serde::Serialize;
use sqlx::query_as;

use super::{Result, Status, Store, columns::from_word};

/// How much a desk holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Pairs to learn from.
    pub pairs: i64,
    /// Requests that wait now.
    pub open: i64,
    /// Open requests that come back later.
    pub snoozed: i64,
    /// Requests with a reply.
    pub answered: i64,
    /// Requests that were handed on.
    pub escalated: i64,
    /// Requests that needed no reply.
    pub closed: i64,
    /// Mail that machines wrote.
    pub automatic: i64,
    /// Answered requests that come back for a follow-up.
    pub follow_ups: i64,
    /// Replies that are not in the outbox folder yet.
    pub unsaved: i64,
    /// Candidates flagged for the trainer.
    pub flags: i64,
}

impl Store {
    /// How much the desk holds.
    pub async fn counts(&self) -> Result<Counts> {
        let sql = "SELECT (SELECT COUNT(pair) FROM log),
            (SELECT COUNT(*) FROM outbox WHERE state IN ('pending', 'released')
                AND recipients IS NULL),
            (SELECT COUNT(*) FROM decisions WHERE action = 'flag')";
        let (pairs, unsaved, flags) = query_as(sql).fetch_one(&self.pool).await?;
        let mut counts = Counts { pairs, unsaved, flags, ..Counts::default() };
        let sql = "SELECT status, COUNT(*), COUNT(returns_at) FROM requests GROUP BY status";
        let statuses: Vec<(String, i64, i64)> = query_as(sql).fetch_all(&self.pool).await?;
        for (status, all, returning) in statuses {
            match from_word(status)? {
                Status::Open => (counts.open, counts.snoozed) = (all - returning, returning),
                Status::Answered => (counts.answered, counts.follow_ups) = (all, returning),
                Status::Escalated => counts.escalated = all,
                Status::Closed => counts.closed = all,
                Status::Automatic => counts.automatic = all,
            }
        }
        Ok(counts)
    }
}
