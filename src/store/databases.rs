//! All that differs between SQLite and PostgreSQL: connecting, locking and housekeeping.

use std::{path::Path, time::Duration};

use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor, Row, any::AnyConnectOptions, query, raw_sql,
    sqlite::SqliteConnectOptions,
};
use url::Url;

use super::{
    Result, Store, StoreError, Transaction,
    migrations::FORMAT,
    pool::{Pool, Session},
};
use crate::hosts::is_loopback;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Database {
    Sqlite,
    Postgres,
}

impl Database {
    /// The settings of a new connection, by a process that calls itself `name`.
    pub(super) fn session(self, name: &str) -> String {
        match self {
            // A confirmed reply must survive a power cut, hence FULL. Pages that hold several mails
            // waste less room, and take fewer writes.
            Self::Sqlite => {
                "PRAGMA page_size = 16384; PRAGMA busy_timeout = 30000; PRAGMA synchronous = FULL;
                 PRAGMA cache_size = -32768"
                    .to_owned()
            }
            // A machine that dies while it writes must not keep the others waiting for ever.
            // A long list of requests looks costly enough to compile, which takes longer than it saves.
            Self::Postgres => {
                format!(
                    "SET idle_in_transaction_session_timeout = '60s'; SET lock_timeout = '90s';
                 SET default_transaction_isolation = 'read committed'; SET synchronous_commit = on;
                 SET jit = off; SET application_name = '{name}'"
                )
            }
        }
    }
}

/// Reads a PostgreSQL URL. Unless it says otherwise, another machine must prove itself by TLS.
pub fn postgres_url(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok()?;
    let option = |names: &[&str]| {
        url.query_pairs().find(|(key, _)| names.contains(&&**key)).map(|(_, to)| to.into_owned())
    };
    let host = option(&["hostaddr"]).or(option(&["host"])).or(url.host_str().map(str::to_owned))?;
    let is_socket = host.starts_with('/') || host.to_ascii_lowercase().starts_with("%2f");
    let is_here = is_socket || is_loopback(&host);
    if !is_here && option(&["sslmode", "ssl-mode"]).is_none() {
        url.query_pairs_mut().append_pair("sslmode", "verify-full");
    }
    matches!(url.scheme(), "postgres" | "postgresql").then_some(url)
}

impl Store {
    /// Opens a SQLite file, named by its absolute path, and creates it if need be.
    pub async fn open_sqlite(file: &Path) -> Result<Self> {
        let store = Self::connect_sqlite(file)?;
        store.migrate(FORMAT, Some(file)).await?;
        store.pool.execute("PRAGMA journal_mode = WAL").await?;
        Ok(store)
    }

    /// A SQLite file in whatever format it has.
    pub(super) fn connect_sqlite(file: &Path) -> Result<Self> {
        // The name travels in a URL, and sqlx escapes everything in it but this.
        let file = file.to_string_lossy().replace('%', "%25");
        let url = SqliteConnectOptions::new().filename(file).create_if_missing(true).to_url_lossy();
        Self::new(Database::Sqlite, &url)
    }

    fn new(database: Database, url: &Url) -> Result<Self> {
        sqlx::any::install_default_drivers();
        Ok(Self { pool: Pool::new(database, AnyConnectOptions::from_url(url)?), database })
    }

    /// Opens a PostgreSQL database, and creates the tables if it is empty.
    pub async fn open_postgres(mut url: Url, password: Option<&str>) -> Result<Self> {
        if let Some(password) = password {
            url.query_pairs_mut().append_pair("password", password);
        }
        let store = Self::new(Database::Postgres, &url)?;
        store.pool.acquire().await.map_err(StoreError::Connection)?;
        store.migrate(FORMAT, None).await?;
        Ok(store)
    }

    /// Has PostgreSQL measure the tables after many rows have come. It would take a minute to
    /// notice, and plan meanwhile as if they were still small.
    pub async fn analyze(&self) -> Result<()> {
        if self.database == Database::Postgres {
            let sql = "ANALYZE messages (id, conversation), pairs (request, reply), requests, log";
            self.pool.execute(sql).await?;
        }
        Ok(())
    }

    /// A view of one moment, which keeps no writer waiting.
    pub(super) async fn snapshot(&self) -> Result<Box<Session>> {
        let begin = match self.database {
            Database::Sqlite => "BEGIN",
            Database::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        };
        let mut sql = self.pool.acquire().await?;
        sql.begin(begin).await?;
        Ok(sql)
    }

    /// Rewrites SQLite's file and empties its log, so that nothing deleted is left in either.
    pub async fn vacuum(&self) -> Result<()> {
        if self.database == Database::Sqlite {
            self.pool.execute("VACUUM").await?;
            // This gives up at once if another connection is at a checkpoint of its own.
            for _ in 0..3 {
                let rows = query("PRAGMA wal_checkpoint(TRUNCATE)").fetch_all(&self.pool).await?;
                if rows.iter().all(|row| row.try_get::<i64, _>(0).is_ok_and(|busy| busy == 0)) {
                    return Ok(());
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            return Err(StoreError::StillRead);
        }
        Ok(())
    }

    /// Rewrites PostgreSQL's tables, whose files would keep deleted rows until they are reused. It
    /// gives up if a long read is in the way, as every other seat would wait behind both.
    pub async fn rewrite_tables(&self) -> Result<()> {
        if self.database == Database::Postgres {
            let mut sql = self.pool.acquire().await?;
            let tables = self.database.tables(&mut sql).await?;
            let names: Vec<_> = tables.iter().map(|table| table.name).collect();
            sql.execute("SET lock_timeout = '5s'").await?;
            sql.execute(raw_sql(AssertSqlSafe(format!(
                "VACUUM (FULL, ANALYZE) {}",
                names.join(", ")
            ))))
            .await?;
            sql.close().await?;
        }
        Ok(())
    }
}

impl Transaction {
    /// Has references checked at the commit, so that rows can come and go in any order.
    pub(super) async fn defer_references(&mut self) -> Result<()> {
        let sql = match self.database {
            Database::Sqlite => "PRAGMA defer_foreign_keys = ON",
            Database::Postgres => "SET CONSTRAINTS ALL DEFERRED",
        };
        self.sql.execute(sql).await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machine_needs_tls_unless_the_url_says_otherwise() {
        let is_verified = |text| postgres_url(text).unwrap().as_str().contains("verify-full");
        assert!(is_verified("postgres://sam@db.example.com/desk"));
        assert!(is_verified("postgres://localhost/desk?host=db.example.com"));
        assert!(!is_verified("postgres://db.example.com/desk?sslmode=disable"));
        assert!(!is_verified("postgresql://[::1]/desk") && !is_verified("postgres:///d?host=/run"));
        assert_eq!(postgres_url("mysql://localhost/desk"), None);
    }
}
