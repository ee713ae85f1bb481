//! Claims: who is working on a request right now. One lapses unless it is renewed.

use jiff::Timestamp;
use sqlx::{query, query_scalar};

use super::{
    RequestId, Result, Transaction,
    columns::{micros, text},
};

impl Transaction {
    /// Whose claim is on a request, unless it has lapsed.
    pub async fn claimant(&mut self, id: RequestId, now: Timestamp) -> Result<Option<String>> {
        let sql = "SELECT claimed_by FROM requests WHERE id = $1 AND claimed_until > $2";
        let statement = query_scalar(sql).bind(id.0).bind(micros(now));
        Ok(statement.fetch_optional(&mut *self.sql).await?)
    }

    /// Puts an operator's claim on an unfinished request, unless a colleague's lasts beyond `now`.
    /// Says whether it did.
    pub async fn claim(
        &mut self,
        id: RequestId,
        operator: &str,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<bool> {
        let sql = "UPDATE requests SET claimed_by = $1, claimed_until = $2, revision = $3
            WHERE id = $4 AND status IN ('open', 'escalated')
              AND (claimed_until IS NULL OR claimed_until <= $5 OR claimed_by = $1)";
        let statement = query(sql).bind(text(operator)).bind(micros(until)).bind(self.revision);
        let done = statement.bind(id.0).bind(micros(now)).execute(&mut *self.sql).await?;
        Ok(done.rows_affected() == 1)
    }

    /// Ends an operator's claim, if they still have it.
    pub async fn release_claim(&mut self, id: RequestId, operator: &str) -> Result<()> {
        let sql = "UPDATE requests SET claimed_by = NULL, claimed_until = NULL, revision = $1
            WHERE id = $2 AND claimed_by = $3";
        let statement = query(sql).bind(self.revision).bind(id.0).bind(text(operator));
        statement.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Ends the claims that were not renewed in time.
    pub async fn release_lapsed_claims(&mut self, now: Timestamp) -> Result<()> {
        let sql = "UPDATE requests SET claimed_by = NULL, claimed_until = NULL, revision = $1
            WHERE claimed_until <= $2";
        query(sql).bind(self.revision).bind(micros(now)).execute(&mut *self.sql).await?;
        Ok(())
    }
}
