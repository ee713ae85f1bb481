//! Runs of `import`, each of which can be taken back whole.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{query, query_as};

use super::{
    Result, Store, Transaction,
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

impl Store {
    /// The imports that still have pairs, oldest first.
    pub async fn imports(&self) -> Result<Vec<Import>> {
        let sql = "SELECT b.id, b.made_at, b.operator, added.pairs, m.source
            FROM (SELECT batch, COUNT(*) AS pairs, MIN(id) AS first FROM pairs GROUP BY batch) added
            JOIN batches b ON b.id = added.batch
            JOIN pairs p ON p.id = added.first JOIN messages m ON m.id = p.reply ORDER BY b.id";
        let rows: Vec<(i64, i64, String, i64, String)> =
            query_as(sql).fetch_all(&self.pool).await?;
        let import = |(id, made_at, operator, pairs, source)| {
            Ok(Import {
                id: ImportId(id),
                date: time(made_at)?,
                operator,
                pairs: pairs as usize,
                source,
            })
        };
        rows.into_iter().map(import).collect()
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

    /// Removes an import's pairs, and those of their messages that nothing else needs.
    pub async fn remove_import(&mut self, import: ImportId) -> Result<()> {
        let sql = "DELETE FROM log WHERE pair IN (SELECT id FROM pairs WHERE batch = $1)";
        query(sql).bind(import.0).execute(&mut *self.sql).await?;
        let sql = "DELETE FROM pairs WHERE batch = $1 RETURNING request, reply";
        let pairs: Vec<(i64, i64)> = query_as(sql).bind(import.0).fetch_all(&mut *self.sql).await?;
        let head = "DELETE FROM messages
            WHERE NOT EXISTS (SELECT 1 FROM pairs WHERE request = messages.id)
              AND NOT EXISTS (SELECT 1 FROM pairs WHERE reply = messages.id)
              AND NOT EXISTS (SELECT 1 FROM requests WHERE message = messages.id)
              AND NOT EXISTS (SELECT 1 FROM outbox WHERE message = messages.id)
              AND id IN";
        for statement in self.database.for_keys(head, pairs.into_iter().flat_map(<[i64; 2]>::from))
        {
            statement.execute(&mut *self.sql).await?;
        }
        self.mend_conversations().await?;
        self.log_removal().await
    }

    /// A conversation that has lost its first message goes by its next.
    pub(super) async fn mend_conversations(&mut self) -> Result<()> {
        let sql = "UPDATE messages SET conversation = orphans.first
            FROM (SELECT conversation AS lost, MIN(id) AS first FROM messages
                  WHERE NOT EXISTS (SELECT 1 FROM messages head WHERE head.id = messages.conversation)
                  GROUP BY conversation) orphans
            WHERE conversation = orphans.lost";
        query(sql).execute(&mut *self.sql).await?;
        Ok(())
    }
}
