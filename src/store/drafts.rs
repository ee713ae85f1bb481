//! Each operator's unsent replies.

use sqlx::{query, query_as};

use super::{RequestId, Result, Store, Transaction, columns::text};

impl Store {
    /// An operator's drafts, as the JSON that was saved.
    pub async fn drafts(&self, operator: &str) -> Result<Vec<(RequestId, String)>> {
        let sql = "SELECT request, content FROM drafts WHERE operator = $1";
        let rows: Vec<(i64, String)> =
            query_as(sql).bind(text(operator)).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(id, draft)| (RequestId(id), draft)).collect())
    }
}

impl Transaction {
    /// Keeps an operator's draft, in place of any earlier one.
    pub async fn save_draft(&mut self, id: RequestId, operator: &str, json: &str) -> Result<()> {
        let sql = "INSERT INTO drafts (request, operator, content) VALUES ($1, $2, $3)
            ON CONFLICT (request, operator) DO UPDATE SET content = excluded.content";
        query(sql).bind(id.0).bind(text(operator)).bind(json).execute(&mut *self.sql).await?;
        let sql = "UPDATE requests SET owner = $1, revision = $2 WHERE id = $3 AND owner IS NULL";
        let statement = query(sql).bind(text(operator)).bind(self.revision).bind(id.0);
        statement.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Removes an operator's draft.
    pub async fn discard_draft(&mut self, id: RequestId, operator: &str) -> Result<()> {
        let sql = "DELETE FROM drafts WHERE request = $1 AND operator = $2";
        Ok(self.sql.defer(query(sql).bind(id.0).bind(text(operator))).await?)
    }
}
