//! Values on their way into and out of columns, and statements over many rows.

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{
    Any, AssertSqlSafe, Row,
    any::{AnyArguments, AnyRow},
    query::Query,
};

use super::{Result, Transaction};

pub(super) type Statement<'q> = Query<'q, Any, AnyArguments>;

/// SQLite looks `$n` up by a linear search, so longer statements are slower for each row.
pub(super) const MOST_PARAMETERS: usize = 128;

/// Text that either engine can hold: PostgreSQL refuses NUL.
pub(super) fn text(value: &str) -> String {
    value.replace('\0', "")
}

pub(super) fn micros(time: Timestamp) -> i64 {
    time.as_microsecond()
}

pub(super) fn time(micros: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(micros).map_err(|error| sqlx::Error::decode(error).into())
}

pub(super) fn optional_time(row: &AnyRow, column: &str) -> Result<Option<Timestamp>> {
    row.try_get::<Option<i64>, _>(column)?.map(time).transpose()
}

/// The name that serde gives a plain enum value.
pub(super) fn word(value: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}

pub(super) fn from_word<T: DeserializeOwned>(word: String) -> Result<T> {
    Ok(serde_json::from_value(word.into())?)
}

/// JSON for a value, or NULL for the default, which most rows have.
pub(super) fn json<T: Serialize + Default + PartialEq>(value: &T) -> Result<Option<String>> {
    Ok((*value != T::default()).then(|| serde_json::to_string(value)).transpose()?)
}

pub(super) fn from_json<T: DeserializeOwned + Default>(row: &AnyRow, column: &str) -> Result<T> {
    let json: Option<String> = row.try_get(column)?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
}

/// `head` followed by `rows` bracketed groups of `width` parameters.
pub(super) fn with_parameters<'q>(head: &str, rows: usize, width: usize) -> Statement<'q> {
    let group = |row: usize| {
        let numbers: Vec<_> = (1..=width).map(|at| format!("${}", row * width + at)).collect();
        format!("({})", numbers.join(","))
    };
    let groups: Vec<_> = (0..rows).map(group).collect();
    sqlx::query(AssertSqlSafe(format!("{head} {}", groups.join(","))))
}

impl Transaction {
    /// Runs `INSERT INTO table (columns) VALUES`, many rows to a statement.
    pub(super) async fn insert_rows<T>(
        &mut self,
        head: &str,
        rows: &[T],
        bind: impl Fn(Statement<'static>, &T) -> Result<Statement<'static>>,
    ) -> Result<()> {
        let width = head.matches(',').count() + 1;
        for rows in rows.chunks(MOST_PARAMETERS / width) {
            let statement =
                rows.iter().try_fold(with_parameters(head, rows.len(), width), &bind)?;
            statement.execute(&mut *self.sql).await?;
        }
        Ok(())
    }
}
