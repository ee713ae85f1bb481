//! Giving requests their threads, in a few statements for any number of them.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use sqlx::Row;

use super::{
    Request, Result, Status, Store, ThreadMessage,
    messages::{inquiry_columns, letter},
};

/// A request keeps this many of its conversation's latest messages.
const MOST_LETTERS: usize = 50;

/// Messages with their keys, under the key that they were looked up by.
type Found = FxHashMap<i64, Vec<(i64, ThreadMessage)>>;

impl Store {
    async fn letters_by(&self, head: &'static str, keys: Vec<i64>) -> Result<Found> {
        let mut found = Found::default();
        for statement in self.database.for_keys(head, keys) {
            for row in statement.fetch_all(&self.pool).await? {
                found.entry(row.try_get(0)?).or_default().push((row.try_get(1)?, letter(&row)?));
            }
        }
        Ok(found)
    }

    /// Takes each request with whether any other is merged into it. A first mail that waits alone,
    /// as most do, costs nothing.
    pub(super) async fn with_threads(&self, rows: Vec<(Request, bool)>) -> Result<Vec<Request>> {
        let has_thread = |(request, has_merged): &(Request, bool)| {
            let is_answered = request.replies > 0 || request.status == Status::Answered;
            request.merged_into.is_none()
                && (*has_merged || is_answered || request.conversation != request.message)
        };
        let mut keys: Vec<_> =
            rows.iter().filter(|row| has_thread(row)).map(|row| row.0.conversation.0).collect();
        keys.sort_unstable();
        keys.dedup();
        let head = concat!(
            "SELECT m.conversation, m.id, m.author, ",
            inquiry_columns!(),
            " FROM messages m WHERE m.conversation IN"
        );
        let conversations = self.letters_by(head, keys).await?;
        let head = concat!(
            "SELECT q.merged_into, m.id, m.author, ",
            inquiry_columns!(),
            " FROM requests q JOIN messages m ON m.id = q.message WHERE q.merged_into IN"
        );
        let keys = rows.iter().filter(|row| row.1).map(|row| row.0.id.0).collect();
        let merged = self.letters_by(head, keys).await?;

        let complete = |row: (Request, bool)| {
            let own = conversations.get(&row.0.conversation.0).filter(|_| has_thread(&row));
            let mut all: Vec<_> =
                own.into_iter().chain(merged.get(&row.0.id.0)).flatten().collect();
            // By date, unless one has none: the order of arrival is then all that is known.
            let is_dated = all.iter().all(|(_, letter)| letter.content.date.is_some());
            all.sort_by_key(|(key, it)| Reverse((it.content.date.filter(|_| is_dated), *key)));
            all.dedup_by_key(|(key, _)| *key);
            all.truncate(if all.len() > 1 { MOST_LETTERS } else { 0 });
            Request { thread: all.into_iter().map(|(_, letter)| letter.clone()).collect(), ..row.0 }
        };
        Ok(rows.into_iter().map(complete).collect())
    }
}
