//! The moves between a request's statuses. Each raises its version.

use jiff::Timestamp;
use sqlx::query;

use super::{
    Request, RequestId, Result, Status, Transaction,
    columns::{micros, text, word},
};

/// Where a request is to stand next.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transition {
    /// Its new status.
    pub status: Status,
    /// When it comes back to the queue by itself.
    pub returns_at: Option<Timestamp>,
    /// The request of which it is a duplicate.
    pub merged_into: Option<RequestId>,
    /// Whether it has one more reply.
    pub is_reply: bool,
}

impl Transition {
    /// To answered, by a new reply.
    pub fn by_reply(returns_at: Option<Timestamp>) -> Self {
        Self { status: Status::Answered, returns_at, merged_into: None, is_reply: true }
    }
}

/// What stops a transition, besides another having come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heed {
    /// Nothing: it has happened already.
    Nothing,
    /// A colleague's claim.
    Claims,
    /// That, or a follow-up that nobody has been shown.
    ClaimsAndFollowUps,
}

impl Transaction {
    /// Moves a request on, unless someone else has since it was read. Says whether it moved.
    pub async fn transition(
        &mut self,
        request: &Request,
        to: Transition,
        operator: &str,
        heed: Heed,
    ) -> Result<bool> {
        if to.merged_into.is_some() || matches!(to.status, Status::Open | Status::Escalated) {
            // The request that it joins or leaves has another thread, which screens are to read.
            let sql = "UPDATE requests SET revision = $1
                WHERE id IN ($2, (SELECT merged_into FROM requests WHERE id = $3))";
            let statement =
                query(sql).bind(self.revision).bind(to.merged_into.map_or(0, |id| id.0));
            statement.bind(request.id.0).execute(&mut *self.sql).await?;
        }
        let lapsed_by = if heed == Heed::Nothing { Timestamp::MAX } else { Timestamp::now() };
        let most_unseen = if heed == Heed::ClaimsAndFollowUps { 0 } else { i64::MAX };
        let sql = "UPDATE requests SET status = $1, returns_at = $2, merged_into = $3, owner = $4,
            replies = replies + $5, version = version + 1, revision = $6,
            claimed_by = NULL, claimed_until = NULL
            WHERE id = $7 AND version = $8 AND unseen <= $9
              AND (claimed_until IS NULL OR claimed_until <= $10 OR claimed_by = $4)";
        let done = query(sql)
            .bind(word(to.status)?)
            .bind(to.returns_at.map(micros))
            .bind(to.merged_into.map(|id| id.0))
            .bind(text(operator))
            .bind(i64::from(to.is_reply))
            .bind(self.revision)
            .bind(request.id.0)
            .bind(request.version)
            .bind(most_unseen)
            .bind(micros(lapsed_by))
            .execute(&mut *self.sql)
            .await?;
        Ok(done.rows_affected() == 1)
    }

    /// Puts a request back in the queue, whatever its status. It keeps its owner.
    pub async fn reopen_request(&mut self, id: RequestId) -> Result<()> {
        let sql = "UPDATE requests SET status = 'open', returns_at = NULL, merged_into = NULL,
            version = version + 1, revision = $1 WHERE id = $2";
        query(sql).bind(self.revision).bind(id.0).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Gives a request to an operator, or to nobody.
    pub async fn set_owner(&mut self, id: RequestId, owner: Option<&str>) -> Result<()> {
        let sql = "UPDATE requests SET owner = $1, revision = $2 WHERE id = $3";
        let statement = query(sql).bind(owner.map(text)).bind(self.revision).bind(id.0);
        statement.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Puts back in the queue the requests whose snooze has ended or whose follow-up is due.
    pub async fn return_due_requests(&mut self, now: Timestamp) -> Result<()> {
        let sql = "UPDATE requests SET
            waiting_since = CASE WHEN status = 'open' THEN waiting_since ELSE returns_at END,
            status = 'open', returns_at = NULL, version = version + 1, revision = $1
            WHERE returns_at <= $2";
        query(sql).bind(self.revision).bind(micros(now)).execute(&mut *self.sql).await?;
        Ok(())
    }
}
