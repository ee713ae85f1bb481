//! Small named values that every seat shares: saved filters, saved settings, and what undoes each
//! operator's last change.

use serde::Serialize;
use sqlx::{query, query_as};

use super::{
    Result, Store, Transaction,
    columns::{text, word},
};

/// What a named value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preference {
    /// A search, by the name of its filter.
    Filter,
    /// A TOML value, by its table and key.
    Setting,
    /// JSON, by operator.
    Undo,
    /// The learned topics as JSON, by the encoder that they were learned with.
    Topics,
    /// A trainer's name for a topic, by the phrase that it gathers.
    TopicName,
}

/// A value under its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    /// Unique among its kind.
    pub name: String,
    /// The value.
    pub content: String,
    /// Of the transaction that last wrote it.
    pub revision: i64,
}

impl Store {
    /// The values of a kind, in the order in which they were written.
    pub async fn preferences(&self, kind: Preference) -> Result<Vec<Named>> {
        let sql = "SELECT name, content, revision FROM preferences WHERE kind = $1
            ORDER BY revision, name";
        let rows = query_as(sql).bind(word(kind)?).fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(name, content, revision)| Named { name, content, revision })
            .collect())
    }
}

impl Transaction {
    /// Removes the learned topics, so that they are learned afresh. Their names stay.
    pub async fn forget_topics(&mut self) -> Result<()> {
        let remove = query("DELETE FROM preferences WHERE kind = $1");
        remove.bind(word(Preference::Topics)?).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Sets a value or, given none, removes it.
    pub async fn set_preference(
        &mut self,
        kind: Preference,
        name: &str,
        content: Option<&str>,
    ) -> Result<()> {
        let remove = query("DELETE FROM preferences WHERE kind = $1 AND name = $2");
        remove.bind(word(kind)?).bind(text(name)).execute(&mut *self.sql).await?;
        if let Some(content) = content {
            let sql =
                "INSERT INTO preferences (kind, name, content, revision) VALUES ($1, $2, $3, $4)";
            let statement = query(sql).bind(word(kind)?).bind(text(name)).bind(text(content));
            statement.bind(self.revision).execute(&mut *self.sql).await?;
        }
        Ok(())
    }
}
