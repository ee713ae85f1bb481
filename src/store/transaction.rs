//! Writing. Writers take turns, so a transaction can read the counters once and hand out keys itself.

use rustc_hash::FxHashMap;
use sqlx::{AssertSqlSafe, Row, any::AnyRow, query};

use super::{Database, Result, Session, Store, StoreError, columns::Statement, migrations::FORMAT};

/// Changes that are stored together or, if it is dropped, not at all.
pub struct Transaction {
    pub(super) sql: Box<Session>,
    pub(super) database: Database,
    pub(super) revision: i64,
    /// As they were read, or have been raised by [`Transaction::take_keys`] since.
    counters: FxHashMap<String, i64>,
    raised: Vec<&'static str>,
}

/// An `UPDATE` that is a whole transaction. `set` can read its revision from the table `turn`.
pub(super) struct Update<'a> {
    pub table: &'a str,
    pub key: &'a str,
    pub set: &'a str,
    pub condition: &'a str,
}

impl Store {
    /// Starts writing, once every other writer has finished.
    pub async fn begin(&self) -> Result<Transaction> {
        let begin = match self.database {
            Database::Sqlite => "BEGIN IMMEDIATE; SELECT name, value FROM counters",
            Database::Postgres => {
                "BEGIN; LOCK TABLE counters IN EXCLUSIVE MODE; SELECT name, value FROM counters"
            }
        };
        let mut transaction = Transaction::new(self.pool.acquire().await?, self.database);
        transaction.counters = counters(transaction.sql.begin(begin).await?)?;
        // A newer release may have upgraded the desk since this process opened it.
        if transaction.counters.get("format") != Some(&FORMAT) {
            return Err(StoreError::Newer);
        }
        transaction.revision = transaction.take_keys("revision", 1).await?;
        Ok(transaction)
    }

    /// Takes a turn for one update, and returns the keys of the rows that it changed.
    ///
    /// PostgreSQL does it all in one statement, so no writer waits through a round trip. Raising
    /// the revision first is what takes the turn: that waits for the lock of [`Store::begin`], and
    /// for any other such statement.
    pub(super) async fn update_alone(
        &self,
        Update { table, key, set, condition }: Update<'_>,
        bind: impl FnOnce(Statement<'static>) -> Statement<'static>,
    ) -> Result<Vec<i64>> {
        let update = format!(
            "UPDATE {table} SET {set} WHERE {condition} AND EXISTS (SELECT 1 FROM turn)
            RETURNING {key}"
        );
        let rows = match self.database {
            Database::Sqlite => {
                let sql = format!(
                    "WITH turn AS (SELECT value + 1 AS revision FROM counters
                        WHERE name = 'revision') {update}"
                );
                let mut transaction = self.begin().await?;
                let rows = bind(query(AssertSqlSafe(sql))).fetch_all(&mut *transaction.sql).await?;
                if !rows.is_empty() {
                    transaction.commit().await?;
                }
                rows
            }
            Database::Postgres => {
                // A NULL among the keys says that the format is another.
                let sql = format!(
                    "WITH turn AS (UPDATE counters SET value = value + 1 WHERE name = 'revision'
                        AND (SELECT value FROM counters WHERE name = 'format') = {FORMAT}
                        AND EXISTS (SELECT 1 FROM {table} WHERE {condition})
                        RETURNING value AS revision), changed AS ({update})
                    SELECT {key} FROM changed
                    UNION ALL SELECT NULL FROM counters WHERE name = 'format' AND value <> {FORMAT}"
                );
                bind(query(AssertSqlSafe(sql))).fetch_all(&self.pool).await?
            }
        };
        rows.iter().map(|row| row.try_get::<Option<i64>, _>(0)?.ok_or(StoreError::Newer)).collect()
    }
}

impl Transaction {
    /// For a session on which the caller begins a transaction.
    pub(super) fn new(sql: Box<Session>, database: Database) -> Self {
        Self { sql, database, revision: 0, counters: FxHashMap::default(), raised: Vec::new() }
    }

    /// Makes the changes durable.
    pub async fn commit(mut self) -> Result<()> {
        self.store_counters().await?;
        Ok(self.sql.commit().await?)
    }

    /// Reserves `count` consecutive numbers of a counter and returns the first.
    pub(super) async fn take_keys(&mut self, counter: &'static str, count: usize) -> Result<i64> {
        if self.counters.is_empty() {
            let all = query("SELECT name, value FROM counters").fetch_all(&mut *self.sql);
            self.counters = counters(all.await?)?;
        }
        let last = self.counters.get_mut(counter).ok_or(sqlx::Error::RowNotFound)?;
        let first = *last + 1;
        *last += count as i64;
        if count > 0 && !self.raised.contains(&counter) {
            self.raised.push(counter);
        }
        Ok(first)
    }

    /// Writes the counters back and forgets them, so that statements may change them too.
    pub(super) async fn store_counters(&mut self) -> Result<()> {
        let counters = std::mem::take(&mut self.counters);
        for name in std::mem::take(&mut self.raised) {
            let raise = query("UPDATE counters SET value = $1 WHERE name = $2");
            self.sql.defer(raise.bind(counters[name]).bind(name)).await?;
        }
        Ok(())
    }
}

fn counters(rows: Vec<AnyRow>) -> Result<FxHashMap<String, i64>> {
    rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
}
