//! The tables. One script defines them for both databases, and whatever must cover them all reads it.

use std::sync::LazyLock;

use regex::Regex;

/// The stored format that this release writes.
pub const FORMAT: i64 = 1;

pub(super) const SCRIPT: &str = include_str!("../../migrations/0001_desk.sql");

/// Every table, each after those that it refers to.
pub(super) static TABLES: LazyLock<Vec<Table>> = LazyLock::new(|| {
    let column = |line: &'static str| {
        let mut words = line.split([' ', ',']).filter(|word| !word.is_empty());
        let (name, kind) = (words.next()?, words.next()?);
        match kind {
            "INTEGER" | "BIGINT" => Some((name, Kind::Integer)),
            "TEXT" => Some((name, Kind::Text)),
            "BLOB" => Some((name, Kind::Blob)),
            _ => None,
        }
    };
    let table = |definition: &'static str| {
        let (name, body) = definition.split_once(" (")?;
        let lines = body.lines().take_while(|line| !line.starts_with(')'));
        Some(Table { name, columns: lines.filter_map(column).collect() })
    };
    SCRIPT.split("CREATE TABLE ").skip(1).filter_map(table).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Text,
    Blob,
}

#[derive(Debug)]
pub(super) struct Table {
    pub name: &'static str,
    /// The first is the key, or the start of it.
    pub columns: Vec<(&'static str, Kind)>,
}

impl Table {
    pub fn column_names(&self) -> Vec<&'static str> {
        self.columns.iter().map(|&(name, _)| name).collect()
    }
}

/// The script in PostgreSQL's words.
pub(super) fn postgres_script() -> String {
    let changes = [
        (r"\bINTEGER\b", "BIGINT"),
        (r"\bBLOB\b", "BYTEA"),
        // Text sorts as it does in SQLite.
        (r"\bTEXT\b", r#"TEXT COLLATE "C""#),
        // A restore meets some rows before those that they refer to.
        (r"REFERENCES \w+ \(\w+\)( ON DELETE CASCADE)?", "$0 DEFERRABLE"),
        // Senders choose these values, and a B-tree refuses long ones.
        (r"(ON \w+) (\((correspondent|mail_id|sent_as)\))", "$1 USING hash $2"),
    ];
    changes.iter().fold(SCRIPT.to_owned(), |script, (old, new)| {
        Regex::new(old).expect("the pattern is valid").replace_all(&script, *new).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[tokio::test]
    async fn no_table_or_column_is_missed_or_undocumented() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_sqlite(&folder.path().join("desk.sqlite")).await.unwrap();
        let sql = "SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
            WHERE t.type = 'table' ORDER BY t.rowid, c.cid";
        let created: Vec<String> = sqlx::query_scalar(sql).fetch_all(&store.pool).await.unwrap();
        let mut known = Vec::new();
        for Table { name, columns } in TABLES.iter() {
            known.extend(columns.iter().map(|(column, _)| format!("{name}.{column}")));
            let manual = include_str!("../../docs/formats.md");
            assert!(manual.contains(&format!("`{name}`")), "docs/formats.md lacks {name}");
        }
        assert_eq!(known, created);
    }
}
