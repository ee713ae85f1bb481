//! Claims: who is working on a request right now. One lapses unless it is renewed.

use jiff::Timestamp;
use sqlx::{query, query_scalar};

use super::{
    RequestId, Result, Store, Transaction,
    columns::{micros, text},
    transaction::Update,
};

impl Store {
    /// Puts an operator's claim on an unfinished request, unless a colleague's lasts beyond `now`.
    /// Says whether it did.
    pub async fn claim(
        &self,
        id: RequestId,
        operator: &str,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<bool> {
        let update = Update {
            table: "requests",
            key: "id",
            set: "claimed_by = $2, claimed_until = $4, revision = (SELECT revision FROM turn)",
            condition: "id = $1 AND status IN ('open', 'escalated')
                AND (claimed_until IS NULL OR claimed_until <= $3 OR claimed_by = $2)",
        };
        let claimed = self.update_alone(update, |statement| {
            statement.bind(id.0).bind(text(operator)).bind(micros(now)).bind(micros(until))
        });
        Ok(!claimed.await?.is_empty())
    }

    /// Ends an operator's claim, if they still have it.
    pub async fn release_claim(&self, id: RequestId, operator: &str) -> Result<()> {
        let update = Update {
            table: "requests",
            key: "id",
            set: "claimed_by = NULL, claimed_until = NULL, revision = (SELECT revision FROM turn)",
            condition: "id = $1 AND claimed_by = $2",
        };
        self.update_alone(update, |statement| statement.bind(id.0).bind(text(operator))).await?;
        Ok(())
    }
}

impl Transaction {
    /// Whose claim is on a request, unless it has lapsed.
    pub async fn claimant(&mut self, id: RequestId, now: Timestamp) -> Result<Option<String>> {
        let sql = "SELECT claimed_by FROM requests WHERE id = $1 AND claimed_until > $2";
        let statement = query_scalar(sql).bind(id.0).bind(micros(now));
        Ok(statement.fetch_optional(&mut *self.sql).await?)
    }

    /// Puts an operator's claim on an unfinished request, in place of any other.
    pub async fn seize_claim(
        &mut self,
        id: RequestId,
        operator: &str,
        until: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE requests SET claimed_by = $1, claimed_until = $2, revision = $3
            WHERE id = $4 AND status IN ('open', 'escalated')";
        let statement = query(sql).bind(text(operator)).bind(micros(until)).bind(self.revision);
        statement.bind(id.0).execute(&mut *self.sql).await?;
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
