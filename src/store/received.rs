//! What customers have asked over time, whether it was imported or came to the queue.

use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use sqlx::{Row, any::AnyRow, query, query_scalar};

use super::{
    RequestId, Result, Store,
    columns::{micros, optional_time},
    messages::{inquiry, inquiry_columns},
};
use crate::records::Inquiry;

/// The first message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Received {
    /// When it was written or, failing that, queued. Imported history may have neither.
    pub time: Option<Timestamp>,
    /// What it says.
    pub inquiry: Inquiry,
    /// Its request, if that is open.
    pub open: Option<RequestId>,
}

fn received(row: &AnyRow) -> Result<Received> {
    Ok(Received {
        time: optional_time(row, "received_at")?,
        inquiry: inquiry(row)?,
        open: row.try_get::<Option<i64>, _>("open")?.map(RequestId),
    })
}

/// The first messages of conversations that meet a condition, each with its time and open request.
macro_rules! first_messages {
    ($rest:literal) => {
        concat!(
            "SELECT m.id, COALESCE(m.written_at, q.waiting_since) AS received_at,
                CASE WHEN q.status = 'open' THEN q.id END AS open
            FROM messages m LEFT JOIN requests q ON q.message = m.id
            WHERE m.author = 'customer' AND m.follow_up = 0 AND (q.id IS NULL
                OR q.status <> 'automatic' AND q.opened_by = 'customer' AND q.merged_into IS NULL)
            AND ",
            $rest
        )
    };
}

impl Store {
    /// The newest requests of some period, oldest first. One with no time counts as of 1970.
    pub async fn received(&self, period: Range<Timestamp>, most: usize) -> Result<Vec<Received>> {
        // The dated ones are asked for apart, so that their index gives the newest at once.
        let sql = concat!(
            "SELECT m.id, newest.received_at, newest.open, ",
            inquiry_columns!(),
            " FROM (SELECT * FROM (SELECT * FROM (",
            first_messages!(
                "m.written_at >= $1 AND m.written_at < $2
                ORDER BY m.written_at DESC, m.id DESC LIMIT $3"
            ),
            ") dated UNION ALL ",
            first_messages!(
                "m.written_at IS NULL
                AND COALESCE(q.waiting_since, 0) >= $1 AND COALESCE(q.waiting_since, 0) < $2"
            ),
            ") either ORDER BY COALESCE(received_at, 0) DESC, id DESC LIMIT $3) newest
            JOIN messages m ON m.id = newest.id"
        );
        let statement = query(sql).bind(micros(period.start)).bind(micros(period.end));
        let rows = statement.bind(most as i64).fetch(&self.pool);
        let keyed = rows.map(|row| -> Result<_> {
            let row = row?;
            Ok((row.try_get::<i64, _>("id")?, received(&row)?))
        });
        let mut all: Vec<_> = keyed.try_collect().await?;
        all.sort_by_key(|(id, one)| (one.time, *id));
        Ok(all.into_iter().map(|(_, one)| one).collect())
    }

    /// How many messages were ever stored.
    pub async fn messages_ever(&self) -> Result<i64> {
        let sql = "SELECT value FROM counters WHERE name = 'messages'";
        Ok(query_scalar(sql).fetch_one(&self.pool).await?)
    }
}
