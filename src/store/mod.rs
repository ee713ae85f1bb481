//! Every SQL statement, written once for SQLite and PostgreSQL.
//!
//! [`Store`] reads. A [`Transaction`] writes, and only one is open at a time, so keys and log
//! positions are handed out in commit order.

mod accounts;
mod answer_uses;
mod articles;
mod backup;
mod blocks;
mod bulk;
mod cells;
mod claims;
mod columns;
mod conversations;
mod corrections;
mod counts;
mod databases;
mod decision_records;
mod decisions;
mod deliveries;
mod drafts;
mod due;
mod erasure;
mod imports;
mod intake;
mod labels;
mod leases;
mod mailbox;
mod messages;
mod migrations;
mod model_drafts;
mod outbox;
mod pairs;
mod pool;
mod preferences;
mod proposals;
mod ratings;
mod received;
mod requests;
mod schema;
mod threads;
mod transaction;
mod transitions;

use sqlx::query_scalar;

pub use answer_uses::{AnswerUse, Usage, Verdict};
pub use articles::StoredArticle;
pub use backup::{Archive, Held};
pub use corrections::{CorrectionId, StoredCorrection};
pub use counts::Counts;
use databases::Database;
pub use databases::postgres_url;
pub use decision_records::DecisionRecord;
pub use decisions::{Action, Decision, DecisionId};
pub use deliveries::{Delivery, DeliveryState};
pub use due::Due;
pub use erasure::{Erased, Expiry};
pub use imports::{Import, ImportId, Receipt};
pub use intake::{Added, NewExchange};
pub use labels::{LabelError, Labels, Priority, Tag};
pub use mailbox::{Backfill, Cursor, Outcome, Task};
pub use messages::{Author, MessageId, ThreadMessage};
pub use migrations::COPY_PREFIX;
pub use outbox::{NewMail, NewReply, SAVED_TOGETHER};
pub use pairs::Checkpoint;
use pool::{Pool, Session};
pub use preferences::Preference;
pub use proposals::StoredProposal;
pub use ratings::Rating;
pub use received::Received;
pub use requests::{Claim, Request, RequestId, Status};
pub use transaction::Transaction;
pub use transitions::{Heed, Transition};

/// Why the database could not be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Its format is one that this release does not know.
    #[error("this desk was written by a newer release of replydesk; upgrade to open it")]
    Newer,
    /// An upgrade failed, and was rolled back.
    #[error("the desk could not be upgraded, and is as it was: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    /// The copy that comes before an upgrade could not be written.
    #[error("the desk was not upgraded, as its copy {} could not be written: {cause}", copy.display())]
    NoCopy {
        /// The copy's file.
        copy: std::path::PathBuf,
        /// What went wrong.
        cause: std::io::Error,
    },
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
    /// SQLite's disk, or the server's, takes no more.
    #[error("the database failed, as its disk is full or cannot be written ({0}); make room there")]
    DiskFull(String),
    /// A statement failed.
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    /// A stored value makes no sense.
    #[error("the database holds a value that cannot be read: {0}")]
    Value(serde_json::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let Some(said) = error.as_database_error() else {
            let is_lost = matches!(error, sqlx::Error::Io(_));
            return if is_lost { Self::Unreachable } else { Self::Database(error) };
        };
        match &*said.code().unwrap_or_default() {
            // PostgreSQL is stopping or starting.
            code if code.starts_with("57P") => Self::Unreachable,
            // PostgreSQL's disk_full; SQLite's FULL, and its IOERR on writing, syncing, truncating
            // and growing the shared memory.
            "53100" | "13" | "778" | "1034" | "1546" | "4618" | "4874" => {
                Self::DiskFull(said.message().to_owned())
            }
            _ => Self::Database(error),
        }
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
    pool: Pool,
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
}
