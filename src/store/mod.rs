//! Every SQL statement, written once for SQLite and PostgreSQL.
//!
//! [`Store`] reads. A [`Transaction`] writes, and only one is open at a time, so keys and log
//! positions are handed out in commit order.

mod columns;
mod corrections;
mod decisions;
mod deliveries;
mod drafts;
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
mod threads;

use std::path::Path;

use sqlx::{
    Any, AnyPool, ConnectOptions, Executor,
    any::{AnyConnectOptions, AnyPoolOptions},
    migrate::MigrateError,
    query_scalar,
    sqlite::SqliteConnectOptions,
};

pub use corrections::{CorrectionId, StoredCorrection};
pub use decisions::{Action, Decision};
pub use deliveries::{Delivery, Stage};
pub use handlings::{DecisionId, Handling};
pub use imports::{Import, ImportId};
pub use intake::{Added, NewExchange};
pub use mailbox::{Cursor, Outcome, Task};
pub use messages::{Author, Letter, MessageId};
pub use outbox::{NewMail, NewReply};
pub use pairs::Checkpoint;
pub use ratings::Rating;
pub use requests::{Counts, Request, RequestId, Status, Transition};

/// Why the database could not be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// It has tables that this release does not know.
    #[error("this desk was written by a newer release of replydesk; upgrade to open it")]
    Newer,
    /// Its tables could not be created or brought up to date.
    #[error("the database's tables could not be prepared: {0}")]
    Migration(MigrateError),
    /// A statement failed.
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    /// A stored value makes no sense.
    #[error("the database holds a value that cannot be read: {0}")]
    Value(serde_json::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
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
}

impl Store {
    /// Opens a SQLite file, named by its absolute path, and creates it if need be.
    pub async fn open_sqlite(file: &Path) -> Result<Self> {
        // A confirmed reply must survive a power cut, hence FULL.
        const PRAGMAS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL; PRAGMA cache_size = -32768";
        sqlx::any::install_default_drivers();
        // The name travels in a URL, and sqlx escapes everything in it but this.
        let file = file.to_string_lossy().replace('%', "%25");
        let url = SqliteConnectOptions::new().filename(file).create_if_missing(true).to_url_lossy();
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                Box::pin(async move { connection.execute(PRAGMAS).await.map(drop) })
            })
            .connect_with(AnyConnectOptions::from_url(&url)?.disable_statement_logging())
            .await?;
        match sqlx::migrate!("migrations/sqlite").run(&pool).await {
            Ok(()) => Ok(Self { pool }),
            Err(MigrateError::VersionMissing(_)) => Err(StoreError::Newer),
            Err(error) => Err(StoreError::Migration(error)),
        }
    }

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
        let mut transaction = Transaction { sql: self.pool.begin().await?, revision: 0 };
        transaction.revision = transaction.take_keys("revision", 1).await?;
        Ok(transaction)
    }
}

/// Changes that are stored together or, if it is dropped, not at all.
pub struct Transaction {
    sql: sqlx::Transaction<'static, Any>,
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
