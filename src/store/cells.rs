//! Rows of any table, for the work that must cover every one.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Row, any::AnyRow, query};

use super::{
    Result,
    columns::Statement,
    schema::{Kind, Table},
};

#[derive(Clone, Debug)]
pub(super) enum Cell {
    Integer(Option<i64>),
    Text(Option<String>),
    Blob(Option<Vec<u8>>),
}

impl Cell {
    pub fn bind_to(self, statement: Statement<'static>) -> Statement<'static> {
        match self {
            Self::Integer(value) => statement.bind(value),
            Self::Text(value) => statement.bind(value),
            Self::Blob(value) => statement.bind(value),
        }
    }

    pub fn into_json(self) -> Value {
        match self {
            Self::Integer(value) => value.into(),
            Self::Text(value) => value.into(),
            Self::Blob(value) => value.map(|bytes| BASE64_STANDARD.encode(bytes)).into(),
        }
    }

    pub fn from_json(value: Value, kind: Kind) -> Option<Self> {
        Some(match (kind, value) {
            (Kind::Integer, value) => Self::Integer(serde_json::from_value(value).ok()?),
            (Kind::Text, value) => Self::Text(serde_json::from_value(value).ok()?),
            (Kind::Blob, Value::Null) => Self::Blob(None),
            (Kind::Blob, value) => Self::Blob(Some(BASE64_STANDARD.decode(value.as_str()?).ok()?)),
        })
    }
}

impl Table {
    pub fn select_all(&self) -> Statement<'static> {
        self.select("")
    }

    /// The rows with text that is `LIKE` a lower-case pattern, or all of them if they hold mail.
    /// Nothing if the table has neither.
    pub fn select_like(&self, pattern: &str) -> Option<Statement<'static>> {
        if self.columns.iter().any(|(name, kind)| name == "content" && *kind == Kind::Blob) {
            return Some(self.select_all());
        }
        let texts = self.columns.iter().filter(|(_, kind)| *kind == Kind::Text);
        let tests: Vec<_> = texts.map(|(name, _)| format!("LOWER({name}) LIKE $1")).collect();
        let condition = format!("WHERE {}", tests.join(" OR "));
        (!tests.is_empty()).then(|| self.select(&condition).bind(pattern.to_owned()))
    }

    fn select(&self, condition: &str) -> Statement<'static> {
        let columns = self.column_names().join(", ");
        query(AssertSqlSafe(format!("SELECT {columns} FROM {} {condition} ORDER BY 1", self.name)))
    }

    /// Reads a selected row.
    pub fn cells(&self, row: &AnyRow) -> Result<Vec<Cell>> {
        let cell = |(at, (_, kind)): (usize, &(_, Kind))| {
            Ok(match kind {
                Kind::Integer => Cell::Integer(row.try_get(at)?),
                Kind::Text => Cell::Text(row.try_get(at)?),
                Kind::Blob => Cell::Blob(row.try_get(at)?),
            })
        };
        self.columns.iter().enumerate().map(cell).collect()
    }
}
