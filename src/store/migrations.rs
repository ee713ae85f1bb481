//! Bringing a database to this release's format, with sqlx's migrations.
//!
//! A format's number is that of its last migration. It is kept in `counters`, where every writing
//! transaction checks it, so a process that was open during an upgrade writes nothing more.

use std::path::{Path, PathBuf};

use sqlx::{
    Connection, Executor, SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
    query, query_as, query_scalar,
};
use tempfile::NamedTempFile;

use super::{Database, Result, Session, Store, StoreError, Transaction};
use crate::files::{put_in_place, share};

struct Script {
    version: i64,
    name: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

macro_rules! scripts {
    ($($version:literal => $name:literal,)*) => {
        &[$(Script {
            version: $version,
            name: $name,
            sqlite: include_str!(concat!("../../migrations/sqlite/", $name, ".sql")),
            postgres: include_str!(concat!("../../migrations/postgres/", $name, ".sql")),
        }),*]
    };
}

/// In rising order. A script that has been released never changes.
const SCRIPTS: &[Script] = scripts![
    1 => "0001_desk",
    2 => "0002_withdrawals",
    3 => "0003_safeguards",
    4 => "0004_intake",
    5 => "0005_triage",
    6 => "0006_answers",
    7 => "0007_model_drafts",
    8 => "0008_first_messages",
];

/// The stored format that this release writes.
pub(super) const FORMAT: i64 = SCRIPTS[SCRIPTS.len() - 1].version;

/// How the name of the copy that an upgrade keeps of a SQLite file begins.
pub const COPY_PREFIX: &str = "before-upgrade-";

/// What an opened database holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Nothing,
    /// Format 1, which was made without a record of migrations.
    Unrecorded,
    Older(i64),
    Current,
}

impl Database {
    fn migrator(self) -> Migrator {
        let migration = |script: &Script| {
            let sql = if self == Self::Sqlite { script.sqlite } else { script.postgres };
            let (name, kind) = (script.name.into(), MigrationType::Simple);
            Migration::new(script.version, name, kind, sql.into_sql_str(), false)
        };
        let mut migrator = Migrator::with_migrations(SCRIPTS.iter().map(migration).collect());
        // The transaction around the whole upgrade has the lock.
        migrator.set_locking(false);
        migrator
    }

    /// Refuses a database that this release cannot use.
    async fn inspect(self, connection: &mut Session) -> Result<Found> {
        let tables = match self {
            Self::Sqlite => "SELECT name FROM sqlite_master WHERE type = 'table'",
            Self::Postgres => {
                "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()"
            }
        };
        let tables: Vec<String> = query_scalar(tables).fetch_all(&mut *connection).await?;
        let has = |name: &str| tables.iter().any(|table| table == name);
        let sql = match (has("counters") && has("pairs"), has("_sqlx_migrations")) {
            (false, _) if tables.is_empty() => return Ok(Found::Nothing),
            (false, _) => return Err(StoreError::Foreign),
            (true, false) => "SELECT value, CAST(0 AS BIGINT) FROM counters WHERE name = 'format'",
            (true, true) => {
                "SELECT value, (SELECT COUNT(*) FROM _sqlx_migrations)
                 FROM counters WHERE name = 'format'"
            }
        };
        match query_as::<_, (i64, i64)>(sql).fetch_all(connection).await?[..] {
            [(format, _)] if format > FORMAT => Err(StoreError::Newer),
            [(FORMAT, applied)] if applied == SCRIPTS.len() as i64 => Ok(Found::Current),
            [(1, 0)] => Ok(Found::Unrecorded),
            [(format, 1..)] => Ok(Found::Older(format)),
            _ => Err(StoreError::Foreign),
        }
    }
}

impl Store {
    /// Creates the tables or upgrades them to `format`, in one transaction. Of several processes
    /// that start at once, one does it and the others wait. `file` is SQLite's, to keep a copy of.
    pub(super) async fn migrate(&self, format: i64, file: Option<&Path>) -> Result<()> {
        let database = self.database;
        let mut sql = self.pool.acquire().await?;
        if database.inspect(&mut sql).await? == Found::Current {
            return Ok(());
        }
        let begin = match database {
            Database::Sqlite => "BEGIN IMMEDIATE",
            // The number spells "replydes".
            Database::Postgres => "BEGIN; SELECT pg_advisory_xact_lock(8243118316935800179)",
        };
        // Begun through sqlx, so that it nests each migration inside. It is never told of the end,
        // so the connection is not used again.
        std::mem::forget(sql.connection().begin_with(begin).await?);
        let mut transaction = Transaction::new(sql, database);
        let upgraded = self.upgrade(&mut transaction, format, file).await;
        let closed = transaction.sql.close().await;
        upgraded.and(closed.map_err(Into::into))
    }

    async fn upgrade(
        &self,
        transaction: &mut Transaction,
        format: i64,
        file: Option<&Path>,
    ) -> Result<()> {
        let (database, sql) = (self.database, &mut *transaction.sql);
        let found = database.inspect(sql).await?;
        let from = match found {
            Found::Current => return Ok(()),
            Found::Nothing => 0,
            Found::Unrecorded => 1,
            Found::Older(format) => format,
        };
        if from > 0 && database == Database::Postgres {
            // Waits for any writer, and makes the next one see the new format.
            sql.execute("LOCK TABLE counters IN EXCLUSIVE MODE").await?;
        }
        if let Some(file) = file.filter(|_| from > 0) {
            self.keep_copy(file.with_file_name(format!("{COPY_PREFIX}{from}.sqlite"))).await?;
        }
        transaction.apply_migrations(found, format).await?;
        transaction.store_counters().await?;
        transaction.sql.commit().await?;
        if from > 0 {
            tracing::info!(from, to = format, "upgraded the database");
        }
        Ok(())
    }

    async fn keep_copy(&self, copy: PathBuf) -> Result<()> {
        let failed = |cause| StoreError::NoCopy { copy: copy.clone(), cause };
        let folder = copy.parent().unwrap_or(&copy);
        let partial = NamedTempFile::with_prefix_in(COPY_PREFIX, folder).map_err(failed)?;
        let vacuum = query("VACUUM INTO $1").bind(partial.path().to_string_lossy().into_owned());
        vacuum.execute(&self.pool).await.map_err(|error| failed(std::io::Error::other(error)))?;
        share(partial.path());
        put_in_place(partial, &copy).map_err(failed)
    }
}

impl Transaction {
    async fn apply_migrations(&mut self, found: Found, format: i64) -> Result<()> {
        let migrator = self.database.migrator();
        if found == Found::Unrecorded {
            migrator.skip(self.sql.connection(), Some(1)).await?;
        }
        migrator.run_to(format, self.sql.connection()).await?;
        let sql = "UPDATE counters SET value = $1 WHERE name = 'format'";
        query(sql).bind(format).execute(&mut *self.sql).await?;
        Ok(())
    }
}
