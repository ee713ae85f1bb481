//! Statements over many rows or keys. Prepared ones are large, so only sizes that recur are kept.

use std::fmt::Write;

use sqlx::{Any, AssertSqlSafe, Encode, Execute, Type, any::AnyArguments, query_with};

use super::{Database, Result, Transaction, columns::Statement};

/// Enough to make the cost of a statement negligible, and well within both databases' limits.
const MOST_PARAMETERS: usize = 2_048;
/// A statement's values are copied several times on their way, and a row can hold a whole mail.
const MOST_ROWS: usize = 160;

/// Each different run of deferred writes is prepared and kept, so runs are short.
const MOST_DEFERRED: usize = 16;

/// Writes for PostgreSQL, joined as `WITH w0 AS (…), w1 AS (…) SELECT 1`.
#[derive(Default)]
pub(super) struct Batch {
    sql: String,
    arguments: AnyArguments,
    writes: usize,
}

impl Batch {
    /// Adds a write whose only dollar signs are its parameters'. Says whether there is room for more.
    pub fn add(&mut self, mut write: Statement<'_>) -> sqlx::Result<bool> {
        let arguments = write.take_arguments().map_err(sqlx::Error::Encode)?.unwrap_or_default();
        let sql = renumbered(write.sql().as_str(), self.arguments.values.0.len());
        let joint = if self.writes == 0 { "WITH" } else { "," };
        self.sql += &format!("{joint} w{} AS ({sql})", self.writes);
        self.arguments.values.0.extend(arguments.values.0);
        self.writes += 1;
        Ok(self.writes < MOST_DEFERRED)
    }

    pub fn take(&mut self) -> Option<Statement<'static>> {
        let Self { sql, arguments, writes } = std::mem::take(self);
        (writes > 0).then(|| query_with(AssertSqlSafe(sql + " SELECT 1"), arguments))
    }
}

/// Adds `offset` to the number of each parameter.
fn renumbered(sql: &str, offset: usize) -> String {
    let mut parts = sql.split('$');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |sql, part| {
        let rest = part.trim_start_matches(|one: char| one.is_ascii_digit());
        let number: usize = part[..part.len() - rest.len()].parse().unwrap_or_default();
        sql + &format!("${}{rest}", number + offset)
    })
}

impl Database {
    /// `head` followed by `rows` bracketed groups of `width` parameters.
    fn with_parameters(self, head: &str, rows: usize, width: usize) -> Statement<'static> {
        let mut sql = head.to_owned();
        for at in 0..rows * width {
            sql += match (at, at % width) {
                (0, _) => " (",
                (_, 0) => "),(",
                _ => ",",
            };
            match self {
                // It would look each `$n` up by a linear search.
                Self::Sqlite => sql.push('?'),
                Self::Postgres => drop(write!(sql, "${}", at + 1)),
            }
        }
        sqlx::query(AssertSqlSafe(sql + ")"))
    }

    /// `head`, which ends in `IN`, over any number of keys. Each statement takes some of them.
    pub(super) fn for_keys<Key: for<'q> Encode<'q, Any> + Type<Any>>(
        self,
        head: &str,
        keys: impl IntoIterator<Item = Key>,
    ) -> Vec<Statement<'static>> {
        let (mut keys, mut statements) = (keys.into_iter().peekable(), Vec::new());
        while keys.peek().is_some() {
            let some: Vec<_> = keys.by_ref().take(MOST_PARAMETERS).collect();
            let recurs = [1, MOST_PARAMETERS].contains(&some.len());
            let statement = self.with_parameters(head, 1, some.len()).persistent(recurs);
            statements.push(some.into_iter().fold(statement, Statement::bind));
        }
        statements
    }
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
        let full = MOST_ROWS.min(MOST_PARAMETERS / width);
        for rows in rows.chunks(full) {
            let recurs = [1, full].contains(&rows.len());
            let statement =
                self.database.with_parameters(head, rows.len(), width).persistent(recurs);
            let statement = rows.iter().try_fold(statement, &bind)?;
            if rows.len() == 1 {
                self.sql.defer(statement).await?;
            } else {
                statement.execute(&mut *self.sql).await?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sqlx::query;

    use super::*;

    #[test]
    fn joined_writes_keep_their_own_parameters() {
        let mut batch = Batch::default();
        batch.add(query("UPDATE a SET b = $2 WHERE c = $1").bind(1).bind(2)).unwrap();
        batch.add(query("DELETE FROM d WHERE e IN ($1, $1)").bind(3)).unwrap();
        assert_eq!(
            batch.take().unwrap().sql().as_str(),
            "WITH w0 AS (UPDATE a SET b = $2 WHERE c = $1), w1 AS (DELETE FROM d WHERE e IN ($3, $3)) SELECT 1"
        );
        assert!(batch.take().is_none());
    }
}
