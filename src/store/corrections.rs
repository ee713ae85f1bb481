//! The trainers' corrections. None is ever deleted: undoing one is recorded too.

use std::fmt;

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Row, any::AnyRow, query, query_scalar};

use super::{
    Result, Store, Transaction,
    columns::{micros, optional_time, text, time},
};

const SELECT_ALL: &str =
    "SELECT id, content, operator, made_at, undone_by, undone_at, distrusted_at
    FROM corrections ORDER BY id";

/// The number by which trainers know a correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CorrectionId(pub i64);

impl fmt::Display for CorrectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A correction with its record. What it says is the engine's business.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StoredCorrection<T> {
    /// Its number.
    pub id: CorrectionId,
    /// What it says.
    #[serde(flatten)]
    pub content: T,
    /// Who made it.
    pub operator: String,
    /// When.
    pub made_at: Timestamp,
    /// Who undid it.
    pub undone_by: Option<String>,
    /// When.
    pub undone_at: Option<Timestamp>,
    /// For an approved answer, since when its track record has kept it from being ready.
    #[serde(skip)]
    pub distrusted_at: Option<Timestamp>,
}

fn correction<T: DeserializeOwned>(row: &AnyRow) -> Result<StoredCorrection<T>> {
    Ok(StoredCorrection {
        id: CorrectionId(row.try_get("id")?),
        content: serde_json::from_str(&row.try_get::<String, _>("content")?)?,
        operator: row.try_get("operator")?,
        made_at: time(row.try_get("made_at")?)?,
        undone_by: row.try_get("undone_by")?,
        undone_at: optional_time(row, "undone_at")?,
        distrusted_at: optional_time(row, "distrusted_at")?,
    })
}

impl Store {
    /// Every correction, undone or not, oldest first.
    pub async fn corrections<T: DeserializeOwned>(&self) -> Result<Vec<StoredCorrection<T>>> {
        query(SELECT_ALL).fetch_all(&self.pool).await?.iter().map(correction).collect()
    }

    /// Whether there is imported history whose answers nobody has looked through.
    pub async fn has_unseen_answers(&self) -> Result<bool> {
        let sql = "SELECT COUNT(*) FROM counters WHERE name = 'answers_seen' AND value = 0
            AND EXISTS (SELECT 1 FROM pairs WHERE batch IS NOT NULL)";
        Ok(query_scalar::<_, i64>(sql).fetch_one(&self.pool).await? > 0)
    }
}

impl Transaction {
    /// As [`Store::corrections`], with no writer in between.
    pub async fn corrections<T: DeserializeOwned>(&mut self) -> Result<Vec<StoredCorrection<T>>> {
        query(SELECT_ALL).fetch_all(&mut *self.sql).await?.iter().map(correction).collect()
    }

    /// Changes what a correction says, and tells every engine.
    pub async fn rewrite_correction(
        &mut self,
        id: CorrectionId,
        content: &impl Serialize,
    ) -> Result<()> {
        let update = query("UPDATE corrections SET content = $1 WHERE id = $2");
        update.bind(serde_json::to_string(content)?).bind(id.0).execute(&mut *self.sql).await?;
        self.log_correction(id).await
    }

    /// Stores a correction, and tells every engine of it through the log.
    pub async fn add_correction(
        &mut self,
        content: &impl Serialize,
        operator: &str,
        now: Timestamp,
    ) -> Result<CorrectionId> {
        let id = CorrectionId(self.take_keys("corrections", 1).await?);
        query("INSERT INTO corrections (id, content, operator, made_at) VALUES ($1, $2, $3, $4)")
            .bind(id.0)
            .bind(serde_json::to_string(content)?)
            .bind(text(operator))
            .bind(micros(now))
            .execute(&mut *self.sql)
            .await?;
        self.log_correction(id).await?;
        Ok(id)
    }

    /// Takes a correction out of force. Says whether it was in force.
    pub async fn undo_correction(
        &mut self,
        id: CorrectionId,
        operator: &str,
        now: Timestamp,
    ) -> Result<bool> {
        let sql = "UPDATE corrections SET undone_by = $1, undone_at = $2
            WHERE id = $3 AND undone_at IS NULL";
        let statement = query(sql).bind(text(operator)).bind(micros(now)).bind(id.0);
        let was_in_force = statement.execute(&mut *self.sql).await?.rows_affected() > 0;
        if was_in_force {
            self.log_correction(id).await?;
        }
        Ok(was_in_force)
    }

    /// Notes that someone has looked through the answers.
    pub async fn mark_answers_seen(&mut self) -> Result<()> {
        self.take_keys("answers_seen", 1).await.map(drop)
    }
}
