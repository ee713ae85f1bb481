//! Replies that operators have proposed as answers, and proposals that were rejected.

use jiff::Timestamp;
use sqlx::{query, query_as};

use super::{
    RequestId, Result, Store, Transaction,
    columns::{micros, text},
};

/// A text that waits for a trainer, or that one has rejected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredProposal {
    /// The request that it answered, if an operator proposed it. It is erased with that request.
    pub request: Option<RequestId>,
    /// What it is to be called.
    pub name: String,
    /// The text, with markers for its slots.
    pub text: String,
    /// Who proposed it or, if the desk did, who rejected it.
    pub operator: String,
    /// Who rejected it.
    pub rejected_by: Option<String>,
}

impl Store {
    /// Every proposal, oldest first.
    pub async fn proposals(&self) -> Result<Vec<StoredProposal>> {
        let sql = "SELECT request, name, body, operator, rejected_by FROM proposals ORDER BY id";
        let rows = query_as(sql).fetch_all(&self.pool).await?;
        let proposal = |(request, name, text, operator, rejected_by): (Option<i64>, _, _, _, _)| {
            StoredProposal { request: request.map(RequestId), name, text, operator, rejected_by }
        };
        Ok(rows.into_iter().map(proposal).collect())
    }
}

impl Transaction {
    /// Stores a proposal, in place of any with the same text.
    pub async fn put_proposal(&mut self, proposal: &StoredProposal, now: Timestamp) -> Result<()> {
        self.remove_proposal(&proposal.text).await?;
        let sql = "INSERT INTO proposals (id, request, name, body, operator, made_at, rejected_by)
            VALUES ($1, $2, $3, $4, $5, $6, $7)";
        query(sql)
            .bind(self.take_keys("proposals", 1).await?)
            .bind(proposal.request.map(|id| id.0))
            .bind(text(&proposal.name))
            .bind(text(&proposal.text))
            .bind(text(&proposal.operator))
            .bind(micros(now))
            .bind(proposal.rejected_by.as_deref().map(text))
            .execute(&mut *self.sql)
            .await?;
        Ok(())
    }

    /// Removes any proposal with this text.
    pub async fn remove_proposal(&mut self, body: &str) -> Result<()> {
        query("DELETE FROM proposals WHERE body = $1")
            .bind(text(body))
            .execute(&mut *self.sql)
            .await?;
        Ok(())
    }
}
