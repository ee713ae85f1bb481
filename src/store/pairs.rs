//! Pairs, and the log that says in which order they are learned.

use std::hash::{BuildHasher, RandomState};

use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use sqlx::{Row, any::AnyRow, query, query_as, query_scalar};

use super::{
    CorrectionId, MessageId, Request, Result, Store, Transaction,
    columns::{from_word, micros, optional_time, word},
    messages::{inquiry, inquiry_columns},
};
use crate::records::{Identity, LogPosition, Message, Origin, Pair, PairId};

/// A place in one particular log. No other database has it, unless it is a copy of this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Checkpoint {
    /// How far the log had come.
    pub position: LogPosition,
    /// The random stamp of the entry there.
    pub stamp: u32,
}

pub(super) struct NewPair {
    pub identity: Identity,
    pub request: MessageId,
    pub reply: MessageId,
    pub batch: Option<i64>,
    pub learned: Learned,
}

/// How a reply is to be learned.
#[derive(Clone, Copy)]
pub(super) struct Learned {
    pub origin: Origin,
    pub needs_quotes: bool,
    pub use_until: Option<Timestamp>,
}

impl Learned {
    /// For a reply that was not written at this desk.
    pub fn imported(needs_quotes: bool) -> Self {
        Self { origin: Origin::Imported, needs_quotes, use_until: None }
    }
}

macro_rules! select_pairs {
    ($rest:literal) => {
        concat!(
            "SELECT p.id, p.origin, p.use_until, p.needs_quotes, r.body AS response, ",
            inquiry_columns!(),
            " FROM pairs p JOIN messages m ON m.id = p.request JOIN messages r ON r.id = p.reply ",
            $rest
        )
    };
}

macro_rules! last_removal {
    () => {
        "SELECT COALESCE(MAX(position), 0) FROM log WHERE pair IS NULL AND correction IS NULL
            AND withdraws IS NULL"
    };
}
pub(super) use last_removal;

fn pair(row: &AnyRow) -> Result<Pair> {
    Ok(Pair {
        id: PairId(row.try_get("id")?),
        inquiry: inquiry(row)?,
        response: row.try_get("response")?,
        origin: from_word(row.try_get("origin")?)?,
        use_until: optional_time(row, "use_until")?,
        needs_quotes: row.try_get::<i64, _>("needs_quotes")? == 1,
    })
}

impl Store {
    /// The end of the log.
    pub async fn log_head(&self) -> Result<Checkpoint> {
        let sql = "SELECT position, stamp FROM log ORDER BY position DESC LIMIT 1";
        let head: Option<(i64, i64)> = query_as(sql).fetch_optional(&self.pool).await?;
        let (position, stamp) = head.unwrap_or_default();
        Ok(Checkpoint { position: LogPosition(position), stamp: stamp as u32 })
    }

    /// Where pairs were last removed. An engine that is not past it may still know them.
    pub async fn last_removal(&self) -> Result<LogPosition> {
        let sql = last_removal!();
        Ok(LogPosition(query_scalar(sql).fetch_one(&self.pool).await?))
    }

    /// Whether an engine that has learned up to a position may know a pair that has gone since.
    pub async fn is_superseded(&self, position: LogPosition) -> Result<bool> {
        let sql = "SELECT 1 FROM log WHERE pair IS NULL AND correction IS NULL
            AND position > $1 AND COALESCE(withdraws, 0) <= $1 LIMIT 1";
        Ok(!query(sql).bind(position.0).fetch_all(&self.pool).await?.is_empty())
    }

    /// Whether this log passed through a checkpoint.
    pub async fn has_passed(&self, checkpoint: Checkpoint) -> Result<bool> {
        let stamp: Option<i64> = query_scalar("SELECT stamp FROM log WHERE position = $1")
            .bind(checkpoint.position.0)
            .fetch_optional(&self.pool)
            .await?;
        Ok(stamp == Some(checkpoint.stamp.into()) || checkpoint == Checkpoint::default())
    }

    /// The pairs logged after one position and up to another, in log order.
    pub async fn logged_pairs(&self, after: LogPosition, until: LogPosition) -> Result<Vec<Pair>> {
        let sql = select_pairs!(
            "JOIN log ON log.pair = p.id WHERE log.position > $1 AND log.position <= $2
             ORDER BY log.position"
        );
        let rows = query(sql).bind(after.0).bind(until.0).fetch(&self.pool);
        rows.map(|row| pair(&row?)).try_collect().await
    }

    /// Every learned pair's key, by the date of its request and then by its place in the log.
    pub async fn pair_ids_newest_first(&self) -> Result<Vec<PairId>> {
        let sql = "SELECT p.id FROM log JOIN pairs p ON p.id = log.pair
            JOIN messages request ON request.id = p.request
            ORDER BY request.written_at DESC NULLS LAST, log.position DESC";
        Ok(query_scalar(sql).fetch(&self.pool).map_ok(PairId).try_collect().await?)
    }

    /// Those of the given pairs that exist, in the given order.
    pub async fn pairs(&self, ids: &[PairId]) -> Result<Vec<Pair>> {
        let (head, mut found) = (select_pairs!("WHERE p.id IN"), FxHashMap::default());
        for statement in self.database.for_keys(head, ids.iter().map(|id| id.0)) {
            for row in statement.fetch_all(&self.pool).await? {
                found.insert(PairId(row.try_get("id")?), pair(&row)?);
            }
        }
        Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
    }
}

impl Transaction {
    /// Adds a reply to a request's conversation. If it is `learned`, and the history lacks this
    /// very pair, that is added too, and is pending until it is logged.
    pub(super) async fn add_staff_reply(
        &mut self,
        request: &Request,
        reply: &Message,
        learned: Option<Learned>,
    ) -> Result<(MessageId, Option<PairId>)> {
        let identity = request.inquiry.pair_identity(&reply.content.text);
        // Read before any write, so that all the writes can go together.
        let known = query("SELECT id FROM pairs WHERE identity = $1").bind(identity.to_vec());
        let is_new = learned.is_some() && known.fetch_optional(&mut *self.sql).await?.is_none();
        let reply = self.add_staff_message(request, reply).await?;
        let pair =
            |learned| NewPair { identity, request: request.message, reply, batch: None, learned };
        let pair = learned.filter(|_| is_new).map(pair);
        Ok((reply, self.insert_pairs(pair.as_slice()).await?.pop()))
    }

    pub(super) async fn insert_pairs(&mut self, pairs: &[NewPair]) -> Result<Vec<PairId>> {
        let first = self.take_keys("pairs", pairs.len()).await?;
        let rows: Vec<_> = (first..).zip(pairs).collect();
        let head = "INSERT INTO pairs
            (id, identity, request, reply, origin, batch, needs_quotes, use_until) VALUES";
        self.insert_rows(head, &rows, |statement, &(id, pair)| {
            Ok(statement
                .bind(id)
                .bind(pair.identity.to_vec())
                .bind(pair.request.0)
                .bind(pair.reply.0)
                .bind(word(pair.learned.origin)?)
                .bind(pair.batch)
                .bind(i64::from(pair.learned.needs_quotes))
                .bind(pair.learned.use_until.map(micros)))
        })
        .await?;
        Ok(rows.iter().map(|&(id, _)| PairId(id)).collect())
    }

    /// Hands pairs to every engine, by appending them to the log.
    pub(super) async fn log_pairs(&mut self, pairs: &[PairId]) -> Result<()> {
        self.log(&pairs.iter().map(|pair| Some(pair.0)).collect::<Vec<_>>(), None).await
    }

    /// Tells every engine that it must be trained again, because pairs have gone.
    pub(super) async fn log_removal(&mut self) -> Result<()> {
        self.log(&[None], None).await
    }

    /// Takes back a pair, and tells those engines that have learned it. Nothing need be erased.
    pub(super) async fn withdraw_pair(&mut self, pair: PairId) -> Result<()> {
        let unlog = query_scalar("DELETE FROM log WHERE pair = $1 RETURNING position").bind(pair.0);
        let logged: Vec<i64> = unlog.fetch_all(&mut *self.sql).await?;
        query("DELETE FROM pairs WHERE id = $1").bind(pair.0).execute(&mut *self.sql).await?;
        for position in logged {
            self.log(&[None], None).await?;
            let sql =
                "UPDATE log SET withdraws = $1 WHERE position = (SELECT MAX(position) FROM log)";
            query(sql).bind(position).execute(&mut *self.sql).await?;
        }
        Ok(())
    }

    /// Tells every engine that a correction was made or undone.
    pub(super) async fn log_correction(&mut self, id: CorrectionId) -> Result<()> {
        self.log(&[None], Some(id.0)).await
    }

    async fn log(&mut self, pairs: &[Option<i64>], correction: Option<i64>) -> Result<()> {
        let stamp = RandomState::new().hash_one(self.revision) as u32;
        let first = self.take_keys("log", pairs.len()).await?;
        let entries: Vec<_> = (first..).zip(pairs).collect();
        let head = "INSERT INTO log (position, stamp, pair, correction) VALUES";
        self.insert_rows(head, &entries, |statement, &(position, pair)| {
            Ok(statement.bind(position).bind(i64::from(stamp)).bind(*pair).bind(correction))
        })
        .await
    }
}
