//! What a language model wrote for each request, and what was sent in the end.

use jiff::Timestamp;
use sqlx::{query, query_scalar};

use super::{
    RequestId, Result, Store, Transaction,
    columns::{from_word, micros, text},
};
use crate::records::Origin;

impl Store {
    /// A request's drafts, as the JSON that was saved, the newest first.
    pub async fn model_drafts(&self, request: RequestId) -> Result<Vec<String>> {
        let sql = "SELECT content FROM model_drafts WHERE request = $1 ORDER BY made_at DESC";
        Ok(query_scalar(sql).bind(request.0).fetch_all(&self.pool).await?)
    }

    /// For each request that has had a draft since then, how the next reply to it was worded.
    pub async fn replies_after_drafts(&self, since: Timestamp) -> Result<Vec<Option<Origin>>> {
        let sql = "SELECT (SELECT d.origin FROM decisions d WHERE d.request = first.request
                AND d.action = 'answer' AND d.undone_at IS NULL AND d.made_at >= first.made_at
                ORDER BY d.id LIMIT 1)
            FROM (SELECT request, MIN(made_at) AS made_at FROM model_drafts WHERE made_at >= $1
                GROUP BY request) first";
        let origins: Vec<Option<String>> =
            query_scalar(sql).bind(micros(since)).fetch_all(&self.pool).await?;
        origins.into_iter().map(|origin| origin.map(from_word).transpose()).collect()
    }
}

impl Transaction {
    /// Records a draft, unless its request has been erased meanwhile.
    pub async fn add_model_draft(
        &mut self,
        request: RequestId,
        operator: &str,
        now: Timestamp,
        json: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO model_drafts (request, made_at, operator, content)
            SELECT id, $2, $3, $4 FROM requests WHERE id = $1";
        let statement = query(sql).bind(request.0).bind(micros(now)).bind(text(operator));
        statement.bind(json).execute(&mut *self.sql).await?;
        Ok(())
    }
}
