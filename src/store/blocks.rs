//! Blocked senders, whose mail arrives closed.

use jiff::Timestamp;
use sqlx::{query, query_scalar};

use super::{
    Result, Store, Transaction,
    columns::{micros, text},
    messages::correspondent,
};

impl Store {
    /// The blocked addresses, in alphabetical order.
    pub async fn blocked_senders(&self) -> Result<Vec<String>> {
        let sql = "SELECT correspondent FROM blocked_senders ORDER BY correspondent";
        Ok(query_scalar(sql).fetch_all(&self.pool).await?)
    }
}

impl Transaction {
    /// Has later mail from an address closed on arrival.
    pub async fn block(&mut self, address: &str, operator: &str, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO blocked_senders (correspondent, operator, made_at)
            VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        let statement = query(sql).bind(correspondent(address)).bind(text(operator));
        statement.bind(micros(now)).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Lifts a block. Says whether there was one.
    pub async fn unblock(&mut self, address: &str) -> Result<bool> {
        let sql = "DELETE FROM blocked_senders WHERE correspondent = $1";
        let done = query(sql).bind(correspondent(address)).execute(&mut *self.sql).await?;
        Ok(done.rows_affected() == 1)
    }
}
