//! Statements over many rows or keys. Prepared ones are large, so only sizes that recur are kept.

use std::fmt::Write;

use sqlx::{Any, AssertSqlSafe, Encode, Type};

use super::{Database, Result, Transaction, columns::Statement};

/// Enough to make the cost of a statement negligible, and well within both databases' limits.
const MOST_PARAMETERS: usize = 2_048;
/// A statement's values are copied several times on their way, and a row can hold a whole mail.
const MOST_ROWS: usize = 160;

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
            rows.iter().try_fold(statement, &bind)?.execute(&mut *self.sql).await?;
        }
        Ok(())
    }
}
