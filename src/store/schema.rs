//! The tables, for the work that must cover every one: backup, restore and erasure.

use sqlx::query_as;

use super::{Database, Result, Session};

/// Every table, each after those that it refers to. Its columns are read from the database.
const TABLES: &[(&str, Backup)] = &[
    ("counters", Backup::Keeps),
    ("batches", Backup::Keeps),
    ("staff", Backup::Keeps),
    ("messages", Backup::Keeps),
    ("originals", Backup::Keeps),
    ("pairs", Backup::Keeps),
    ("log", Backup::Keeps),
    ("requests", Backup::Keeps),
    ("decisions", Backup::Keeps),
    ("outbox", Backup::Keeps),
    ("mailboxes", Backup::Keeps),
    ("folders", Backup::Keeps),
    ("backfills", Backup::Keeps),
    ("withheld", Backup::Keeps),
    ("fetched", Backup::Keeps),
    ("health", Backup::Keeps),
    ("leases", Backup::Omits),
    ("erased", Backup::Keeps),
    ("erased_requests", Backup::Keeps),
    ("drafts", Backup::Keeps),
    ("model_drafts", Backup::Keeps),
    ("blocked_senders", Backup::Keeps),
    ("corrections", Backup::Keeps),
    ("ratings", Backup::Keeps),
    ("answer_uses", Backup::Keeps),
    ("proposals", Backup::Keeps),
    ("articles", Backup::Keeps),
    ("preferences", Backup::Keeps),
];

/// What a backup does with a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Backup {
    Keeps,
    /// It is a cache, or belongs to running processes. A restore leaves it alone.
    Omits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Text,
    Blob,
}

#[derive(Debug)]
pub(super) struct Table {
    pub name: &'static str,
    pub backup: Backup,
    /// The first is the key, or the start of it.
    pub columns: Vec<(String, Kind)>,
}

impl Table {
    pub fn column_names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).collect()
    }
}

impl Database {
    /// Those of the desk's tables that the database has. One of an older format lacks some.
    pub(super) async fn tables(self, connection: &mut Session) -> Result<Vec<Table>> {
        let sql = match self {
            Self::Sqlite => {
                "SELECT t.name, c.name, LOWER(c.type) FROM sqlite_master t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' ORDER BY c.cid"
            }
            Self::Postgres => {
                "SELECT CAST(table_name AS TEXT), CAST(column_name AS TEXT), CAST(data_type AS TEXT)
                 FROM information_schema.columns WHERE table_schema = current_schema()
                 ORDER BY ordinal_position"
            }
        };
        let all: Vec<(String, String, String)> = query_as(sql).fetch_all(connection).await?;
        let kind = |declared: &str| match declared {
            "integer" | "bigint" => Kind::Integer,
            "blob" | "bytea" => Kind::Blob,
            _ => Kind::Text,
        };
        let table = |&(name, backup)| {
            let own = all.iter().filter(|(table, ..)| table == name);
            let columns = own.map(|(_, column, declared)| (column.clone(), kind(declared)));
            Table { name, backup, columns: columns.collect() }
        };
        Ok(TABLES.iter().map(table).filter(|table| !table.columns.is_empty()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[tokio::test]
    async fn no_table_is_missed_or_undocumented_and_every_column_is_portable() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_sqlite(&folder.path().join("desk.sqlite")).await.unwrap();
        let sql = "SELECT t.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND t.name <> '_sqlx_migrations'";
        let created: Vec<(String, String)> = query_as(sql).fetch_all(&store.pool).await.unwrap();
        for (name, kind) in created {
            assert!(TABLES.iter().any(|(listed, _)| *listed == name), "TABLES lacks {name}");
            assert!(["INTEGER", "BIGINT", "TEXT", "BLOB"].contains(&&*kind), "{name} has {kind}");
            let manual = include_str!("../../docs/formats.md");
            assert!(manual.contains(&format!("`{name}`")), "docs/formats.md lacks {name}");
        }
    }
}
