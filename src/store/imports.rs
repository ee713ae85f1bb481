//! Runs of `import` and `receive`, each of which can be taken back, and the staff that they named.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{query, query_as, query_scalar};

use super::{
    RequestId, Result, Store, Transaction,
    columns::{micros, text, time},
};

/// The number by which operators know an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ImportId(pub i64);

impl fmt::Display for ImportId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One run of `import`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Import {
    /// Its number.
    pub id: ImportId,
    /// When it began to add pairs.
    pub date: Timestamp,
    /// Who ran it.
    pub operator: String,
    /// How many pairs it added.
    pub pairs: usize,
    /// The file that its first pair came from.
    pub source: String,
}

/// One run of `receive`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Receipt {
    /// Its number.
    pub id: ImportId,
    /// When it last added requests.
    pub date: Timestamp,
    /// Who ran it.
    pub operator: String,
    /// How many requests and automatic mails it added.
    pub requests: usize,
    /// The file that the first of them came from.
    pub source: String,
}

/// Larger mail has attachments, and would only slow the search for footers.
const LARGEST_SAMPLE_BYTES: i64 = 100_000;

impl Store {
    /// The runs of `receive` that still have requests, oldest first.
    pub async fn receipts(&self) -> Result<Vec<Receipt>> {
        let sql = "SELECT b.id, b.made_at, b.operator, added.requests, m.source
            FROM (SELECT batch, COUNT(*) AS requests, MIN(message) AS first FROM requests
                  WHERE batch IS NOT NULL GROUP BY batch) added
            JOIN batches b ON b.id = added.batch JOIN messages m ON m.id = added.first ORDER BY b.id";
        self.runs(sql, |id, date, operator, requests, source| Receipt {
            id,
            date,
            operator,
            requests,
            source,
        })
        .await
    }

    /// Reads rows of a run's number, time, operator, count and source.
    async fn runs<T>(
        &self,
        sql: &'static str,
        run: fn(ImportId, Timestamp, String, usize, String) -> T,
    ) -> Result<Vec<T>> {
        let rows: Vec<(i64, i64, String, i64, String)> =
            query_as(sql).fetch_all(&self.pool).await?;
        let read = |(id, at, operator, count, source)| {
            Ok(run(ImportId(id), time(at)?, operator, count as usize, source))
        };
        rows.into_iter().map(read).collect()
    }

    /// Those who have been named as staff, for one run or for any.
    pub async fn remembered_staff(&self, run: Option<ImportId>) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT entry FROM staff WHERE $1 IN (0, batch) ORDER BY entry";
        Ok(query_scalar(sql).bind(run.map_or(0, |id| id.0)).fetch_all(&self.pool).await?)
    }

    /// The addresses of those who wrote the latest requests, once each.
    pub async fn latest_customers(&self, messages: i64) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT correspondent FROM (SELECT correspondent FROM messages
            WHERE author = 'customer' ORDER BY id DESC LIMIT $1) latest WHERE correspondent IS NOT NULL";
        Ok(query_scalar(sql).bind(messages).fetch_all(&self.pool).await?)
    }

    /// The small ones among the latest mails, as they arrived.
    pub async fn latest_originals(&self, count: i64) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT o.content FROM originals o JOIN messages m ON m.id = o.message
            WHERE o.message IN (SELECT message FROM originals ORDER BY message DESC LIMIT $1)
              AND m.mail_id IS NOT NULL AND LENGTH(o.content) < $2";
        Ok(query_scalar(sql).bind(count).bind(LARGEST_SAMPLE_BYTES).fetch_all(&self.pool).await?)
    }

    /// The imports that still have pairs, oldest first.
    pub async fn imports(&self) -> Result<Vec<Import>> {
        let sql = "SELECT b.id, b.made_at, b.operator, added.pairs, m.source
            FROM (SELECT batch, COUNT(*) AS pairs, MIN(id) AS first FROM pairs GROUP BY batch) added
            JOIN batches b ON b.id = added.batch
            JOIN pairs p ON p.id = added.first JOIN messages m ON m.id = p.reply ORDER BY b.id";
        self.runs(sql, |id, date, operator, pairs, source| Import {
            id,
            date,
            operator,
            pairs,
            source,
        })
        .await
    }
}

impl Transaction {
    /// Records a run of `import`.
    pub async fn add_import(&mut self, operator: &str, now: Timestamp) -> Result<ImportId> {
        let id = self.take_keys("batches", 1).await?;
        let sql = "INSERT INTO batches (id, made_at, operator) VALUES ($1, $2, $3)";
        query(sql).bind(id).bind(micros(now)).bind(text(operator)).execute(&mut *self.sql).await?;
        Ok(ImportId(id))
    }

    /// Remembers who was named as staff for a run.
    pub async fn remember_staff(&mut self, run: ImportId, entries: &[String]) -> Result<()> {
        for entry in entries {
            let sql = "INSERT INTO staff (batch, entry) VALUES ($1, $2) ON CONFLICT DO NOTHING";
            query(sql).bind(run.0).bind(text(entry)).execute(&mut *self.sql).await?;
        }
        Ok(())
    }

    /// Records that a run of `receive` has brought the requests after one, and their notes.
    pub async fn add_to_receipt(
        &mut self,
        run: ImportId,
        after: RequestId,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE requests SET batch = $1 WHERE id > $2";
        query(sql).bind(run.0).bind(after.0).execute(&mut *self.sql).await?;
        let sql = "UPDATE batches SET made_at = $2 WHERE id = $1";
        query(sql).bind(run.0).bind(micros(now)).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Removes the requests of a run of `receive` that nobody has worked on, and says how many. The
    /// others stay, with the mail that is shown under them, and no longer belong to the run.
    pub async fn remove_receipt(&mut self, run: ImportId) -> Result<usize> {
        let spare = "UPDATE requests SET batch = NULL WHERE batch = $1 AND (claimed_by IS NOT NULL
            OR tags IS NOT NULL OR priority <> 'normal' OR owner IS NOT NULL AND version > 0
            OR EXISTS (SELECT 1 FROM drafts WHERE request = requests.id)
            OR EXISTS (SELECT 1 FROM decisions d WHERE d.request = requests.id
                AND (d.action <> 'note' OR d.made_at > (SELECT made_at FROM batches WHERE id = $1)))
            OR id IN (SELECT merged_into FROM requests WHERE merged_into IS NOT NULL AND COALESCE(batch, 0) <> $1))";
        let spare_followers = "UPDATE requests SET batch = NULL WHERE batch = $1
            AND merged_into >= $2
            AND merged_into IN (SELECT id FROM requests WHERE batch IS NULL)";
        let first: Option<i64> = query_scalar("SELECT MIN(id) FROM requests WHERE batch = $1")
            .bind(run.0)
            .fetch_one(&mut *self.sql)
            .await?;
        query(spare).bind(run.0).execute(&mut *self.sql).await?;
        query(spare_followers).bind(run.0).bind(first).execute(&mut *self.sql).await?;
        for sql in [
            "UPDATE requests SET unseen = unseen - (SELECT COUNT(*) FROM requests later
                WHERE later.merged_into = requests.id AND later.batch = $1)
             WHERE unseen > 0 AND id IN (SELECT merged_into FROM requests WHERE batch = $1)",
            "UPDATE requests SET unseen = 0 WHERE unseen < 0 AND id IN (SELECT merged_into FROM requests WHERE batch = $1)",
            "DELETE FROM decisions WHERE request IN (SELECT id FROM requests WHERE batch = $1)",
            "INSERT INTO erased_requests (id) SELECT id FROM requests WHERE batch = $1",
        ] {
            query(sql).bind(run.0).execute(&mut *self.sql).await?;
        }
        let sql = "DELETE FROM requests WHERE batch = $1 RETURNING message";
        let messages: Vec<i64> = query_scalar(sql).bind(run.0).fetch_all(&mut *self.sql).await?;
        let removed = messages.len();
        self.remove_run(run, messages).await?;
        Ok(removed)
    }

    /// Removes an import's pairs, and those of their messages that nothing else needs.
    pub async fn remove_import(&mut self, import: ImportId) -> Result<()> {
        let sql = "DELETE FROM log WHERE pair IN (SELECT id FROM pairs WHERE batch = $1)";
        query(sql).bind(import.0).execute(&mut *self.sql).await?;
        let sql = "DELETE FROM pairs WHERE batch = $1 RETURNING request, reply";
        let pairs: Vec<(i64, i64)> = query_as(sql).bind(import.0).fetch_all(&mut *self.sql).await?;
        self.remove_run(import, pairs.into_iter().flat_map(<[i64; 2]>::from).collect()).await
    }

    /// Forgets a run's staff, and those of its messages that nothing else needs.
    async fn remove_run(&mut self, run: ImportId, messages: Vec<i64>) -> Result<()> {
        query("DELETE FROM staff WHERE batch = $1").bind(run.0).execute(&mut *self.sql).await?;
        let head = "DELETE FROM messages
            WHERE NOT EXISTS (SELECT 1 FROM pairs WHERE request = messages.id)
              AND NOT EXISTS (SELECT 1 FROM pairs WHERE reply = messages.id)
              AND NOT EXISTS (SELECT 1 FROM requests WHERE message = messages.id)
              AND NOT EXISTS (SELECT 1 FROM outbox WHERE message = messages.id)
              AND id IN";
        for statement in self.database.for_keys(head, messages) {
            statement.execute(&mut *self.sql).await?;
        }
        self.rekey_conversations().await?;
        self.log_removal().await
    }

    /// A conversation that has lost its first message goes by its next.
    pub(super) async fn rekey_conversations(&mut self) -> Result<()> {
        let sql = "UPDATE messages SET conversation = orphans.first
            FROM (SELECT conversation AS lost, MIN(id) AS first FROM messages
                  WHERE NOT EXISTS (SELECT 1 FROM messages head WHERE head.id = messages.conversation)
                  GROUP BY conversation) orphans
            WHERE conversation = orphans.lost";
        query(sql).execute(&mut *self.sql).await?;
        Ok(())
    }
}
