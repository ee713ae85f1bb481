//! Every SQL statement, written once for SQLite and PostgreSQL.
//!
//! [`Store`] reads. A [`Transaction`] writes, and only one is open at a time, so keys and log
//! positions are handed out in commit order.

mod backup;
mod blocks;
mod bulk;
mod cells;
mod claims;
mod columns;
mod corrections;
mod counts;
mod databases;
mod decisions;
mod deliveries;
mod drafts;
mod erasure;
mod handlings;
mod imports;
mod intake;
mod leases;
mod mailbox;
mod messages;
mod outbox;
mod pairs;
mod ratings;
mod requests;
mod schema;
mod threads;

use sqlx::{Any, AnyPool, query_scalar};

pub use backup::Held;
pub use corrections::{CorrectionId, StoredCorrection};
pub use counts::Counts;
use databases::Database;
pub use databases::postgres_url;
pub use decisions::{Action, Decision};
pub use deliveries::{Delivery, DeliveryState};
pub use erasure::Erased;
pub use handlings::{DecisionId, Handling};
pub use imports::{Import, ImportId};
pub use intake::{Added, NewExchange};
pub use mailbox::{Cursor, Outcome, Task};
pub use messages::{Author, Letter, MessageId};
pub use outbox::{NewMail, NewReply};
pub use pairs::Checkpoint;
pub use ratings::Rating;
pub use requests::{Claim, Request, RequestId, Status, Transition};

/// Why the database could not be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Its format is one that this release does not know.
    #[error("this desk was written by a newer release of replydesk; upgrade to open it")]
    Newer,
    /// It has tables, and they are not a desk's.
    #[error("the database holds tables that are not a desk's; give replydesk an empty one")]
    Foreign,
    /// The server cannot be reached, or refuses the login.
    #[error("cannot connect to PostgreSQL ({0}); check desk.database, its password and the server")]
    Connection(sqlx::Error),
    /// The connection was lost.
    #[error("the database cannot be reached just now")]
    Unreachable,
    /// SQLite's log cannot be emptied while a backup or a training reads it.
    #[error("another process is still reading what was erased; the next command will clear it")]
    StillRead,
    /// A backup could not be written.
    #[error("the backup could not be written: {0}")]
    BackupUnwritable(std::io::Error),
    /// A file is no backup, or not a whole one.
    #[error("this is not a whole replydesk backup ({0}); nothing was changed")]
    BackupDamaged(String),
    /// A statement failed.
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    /// A stored value makes no sense.
    #[error("the database holds a value that cannot be read: {0}")]
    Value(serde_json::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        // PostgreSQL's codes for a server that is stopping or starting.
        let code = error.as_database_error().and_then(|error| error.code());
        let is_restart = code.is_some_and(|code| code.starts_with("57P"));
        if is_restart || matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut) {
            return Self::Unreachable;
        }
        Self::Database(error)
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Value(error)
    }
}

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Counts the transactions committed so far. Equal revisions mean that nothing has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(i64);

/// A desk's database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Store {
    pool: AnyPool,
    database: Database,
}

impl Store {
    /// Closes every connection, which folds SQLite's write-ahead log into the database file.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// The revision of the last commit.
    pub async fn revision(&self) -> Result<Revision> {
        let sql = "SELECT value FROM counters WHERE name = 'revision'";
        Ok(Revision(query_scalar(sql).fetch_one(&self.pool).await?))
    }

    /// Starts writing, once every other writer has finished.
    pub async fn begin(&self) -> Result<Transaction> {
        let mut sql = self.pool.begin().await?;
        // A newer release may have upgraded the desk since this process opened it.
        let raise = "UPDATE counters SET value = value + 1 WHERE name = 'revision'
            AND $1 = (SELECT value FROM counters WHERE name = 'format') RETURNING value";
        let revision = query_scalar(raise).bind(schema::FORMAT).fetch_all(&mut *sql).await?.pop();
        Ok(Transaction {
            sql,
            database: self.database,
            revision: revision.ok_or(StoreError::Newer)?,
        })
    }
}

/// Changes that are stored together or, if it is dropped, not at all.
pub struct Transaction {
    sql: sqlx::Transaction<'static, Any>,
    database: Database,
    revision: i64,
}

impl Transaction {
    /// Makes the changes durable.
    pub async fn commit(self) -> Result<()> {
        Ok(self.sql.commit().await?)
    }

    /// Reserves `count` consecutive numbers of a counter and returns the first.
    async fn take_keys(&mut self, counter: &str, count: usize) -> Result<i64> {
        let last: i64 =
            query_scalar("UPDATE counters SET value = value + $1 WHERE name = $2 RETURNING value")
                .bind(count as i64)
                .bind(counter)
                .fetch_one(&mut *self.sql)
                .await?;
        Ok(last - count as i64 + 1)
    }
}
