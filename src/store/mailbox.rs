//! What has been read from the mail server, and how fetching and sending last went.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{query, query_as, query_scalar};

use super::{
    RequestId, Result, Store, Transaction,
    columns::{micros, text, time},
};

/// How far a folder has been read. A UID means nothing without its UIDVALIDITY.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// The folder's UIDVALIDITY.
    pub validity: u32,
    /// Every message up to this one has been dealt with.
    pub last_uid: u32,
}

/// How far the fetching of a mailbox's history has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backfill {
    /// What arrived before this moment is still to come.
    pub before: Timestamp,
    /// How much has been downloaded since the last pause of a day.
    pub spent_bytes: u64,
    /// When the last of that was.
    pub spent_at: Timestamp,
}

/// Work on the mailbox that one process does at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Reading the server's folders, and filing in Sent.
    Fetch,
    /// Handing mail to the SMTP server.
    Send,
    /// Staying connected, to do both as the need arises.
    Watch,
}

impl Task {
    /// The name of its lease, and of its row of health.
    pub fn name(self) -> &'static str {
        ["fetch", "send", "watch"][self as usize]
    }
}

/// How a task last went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// When it last succeeded.
    pub succeeded_at: Option<Timestamp>,
    /// Why it has failed since, if it has.
    pub failure: Option<String>,
}

impl Store {
    /// How far a folder has been read, if it ever was.
    pub async fn cursor(&self, folder: &str) -> Result<Option<Cursor>> {
        let sql = "SELECT uid_validity, last_uid FROM folders WHERE name = $1";
        let row: Option<(i64, i64)> = query_as(sql).bind(folder).fetch_optional(&self.pool).await?;
        Ok(row.map(|(validity, last)| Cursor { validity: validity as u32, last_uid: last as u32 }))
    }

    /// What is left to fetch of the history of the mailbox with this inbox, if anything is.
    pub async fn backfill(&self, inbox: &str) -> Result<Option<Backfill>> {
        let sql = "SELECT before_time, spent_bytes, spent_at FROM backfills WHERE inbox = $1";
        let row: Option<(i64, i64, i64)> =
            query_as(sql).bind(inbox).fetch_optional(&self.pool).await?;
        let backfill = |(before, spent, at)| {
            Ok(Backfill { before: time(before)?, spent_bytes: spent as u64, spent_at: time(at)? })
        };
        row.map(backfill).transpose()
    }

    /// The messages that a folder has withheld, and when each was last asked for, longest ago first.
    pub async fn withheld(&self, folder: &str, validity: u32) -> Result<Vec<(u32, Timestamp)>> {
        let sql = "SELECT uid, tried_at FROM withheld WHERE folder = $1 AND uid_validity = $2 ORDER BY tried_at, uid";
        let statement = query_as(sql).bind(folder).bind(i64::from(validity));
        let rows: Vec<(i64, i64)> = statement.fetch_all(&self.pool).await?;
        rows.into_iter().map(|(uid, at)| Ok((uid as u32, time(at)?))).collect()
    }

    /// Whether a fetched mail has been dealt with.
    pub async fn was_fetched(&self, identity: [u8; 32]) -> Result<bool> {
        let statement = query("SELECT identity FROM fetched WHERE identity = $1");
        Ok(statement.bind(identity.to_vec()).fetch_optional(&self.pool).await?.is_some())
    }

    /// How a task last went.
    pub async fn outcome(&self, task: Task) -> Result<Outcome> {
        let sql = "SELECT succeeded_at, failure FROM health WHERE task = $1";
        let row: Option<(Option<i64>, Option<String>)> =
            query_as(sql).bind(task.name()).fetch_optional(&self.pool).await?;
        let (succeeded_at, failure) = row.unwrap_or_default();
        Ok(Outcome { succeeded_at: succeeded_at.map(time).transpose()?, failure })
    }

    /// Records when a task succeeded, or why it failed.
    pub async fn record_outcome(&self, task: Task, outcome: Result<Timestamp, &str>) -> Result<()> {
        let succeeded = "INSERT INTO health (task, succeeded_at) VALUES ($1, $2)
            ON CONFLICT (task) DO UPDATE SET succeeded_at = $2, failure = NULL";
        let failed = "INSERT INTO health (task, failure) VALUES ($1, $2)
            ON CONFLICT (task) DO UPDATE SET failure = $2";
        let statement = match outcome {
            Ok(now) => query(succeeded).bind(task.name()).bind(micros(now)),
            Err(why) => query(failed).bind(task.name()).bind(text(why)),
        };
        statement.execute(&self.pool).await?;
        Ok(())
    }

    /// The requests that were escalated before a moment and still are.
    pub async fn escalated_before(&self, moment: Timestamp) -> Result<Vec<RequestId>> {
        let sql = "SELECT id FROM requests WHERE status = 'escalated' AND $1 > (
                SELECT MAX(made_at) FROM decisions
                WHERE request = requests.id AND action = 'escalate' AND undone_at IS NULL)
            ORDER BY id";
        let ids: Vec<i64> = query_scalar(sql).bind(micros(moment)).fetch_all(&self.pool).await?;
        Ok(ids.into_iter().map(RequestId).collect())
    }

    /// How many requests were too old to queue at first contact, and have not been touched.
    pub async fn backlog_size(&self) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM requests WHERE backlog = 1 AND version = 0";
        Ok(query_scalar(sql).fetch_one(&self.pool).await?)
    }
}

impl Transaction {
    /// Records how far a folder has been read.
    pub async fn set_cursor(&mut self, folder: &str, cursor: Cursor) -> Result<()> {
        let sql = "INSERT INTO folders (name, uid_validity, last_uid) VALUES ($1, $2, $3)
            ON CONFLICT (name) DO UPDATE SET uid_validity = $2, last_uid = $3";
        let statement = query(sql).bind(folder).bind(i64::from(cursor.validity));
        statement.bind(i64::from(cursor.last_uid)).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Records what is left to fetch of a mailbox's history.
    pub async fn set_backfill(&mut self, inbox: &str, rest: Option<Backfill>) -> Result<()> {
        query("DELETE FROM backfills WHERE inbox = $1").bind(inbox).execute(&mut *self.sql).await?;
        if let Some(Backfill { before, spent_bytes, spent_at }) = rest {
            let sql = "INSERT INTO backfills (inbox, before_time, spent_bytes, spent_at) VALUES ($1, $2, $3, $4)";
            let statement = query(sql).bind(inbox).bind(micros(before)).bind(spent_bytes as i64);
            statement.bind(micros(spent_at)).execute(&mut *self.sql).await?;
        }
        Ok(())
    }

    /// Records when a message was last withheld, or that it no longer is.
    pub async fn set_withheld(
        &mut self,
        folder: &str,
        validity: u32,
        uid: u32,
        at: Option<Timestamp>,
    ) -> Result<()> {
        let statement = query("DELETE FROM withheld WHERE folder = $1 AND uid = $2");
        statement.bind(folder).bind(i64::from(uid)).execute(&mut *self.sql).await?;
        if let Some(at) = at {
            let sql = "INSERT INTO withheld (folder, uid_validity, uid, tried_at) VALUES ($1, $2, $3, $4)";
            let statement = query(sql).bind(folder).bind(i64::from(validity)).bind(i64::from(uid));
            statement.bind(micros(at)).execute(&mut *self.sql).await?;
        }
        Ok(())
    }

    /// Closes the request that stood in for a withheld message, unless somebody has moved it.
    pub async fn close_stand_in(&mut self, source_id: &str) -> Result<()> {
        let sql = "UPDATE requests SET status = 'closed', version = 1, revision = $1
            WHERE status = 'open' AND version = 0
              AND (SELECT source_id FROM messages WHERE id = requests.message) = $2";
        query(sql).bind(self.revision).bind(source_id).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Records that a mail has been dealt with. Says whether it had not been.
    pub async fn mark_fetched(&mut self, identity: [u8; 32]) -> Result<bool> {
        let sql = "INSERT INTO fetched (identity) VALUES ($1) ON CONFLICT DO NOTHING";
        Ok(query(sql).bind(identity.to_vec()).execute(&mut *self.sql).await?.rows_affected() == 1)
    }

    /// Marks the requests that this transaction has added as too old to queue.
    pub async fn mark_as_backlog(&mut self) -> Result<()> {
        let sql = "UPDATE requests SET backlog = 1 WHERE revision = $1";
        query(sql).bind(self.revision).execute(&mut *self.sql).await?;
        Ok(())
    }
}
