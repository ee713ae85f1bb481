//! All that differs between SQLite and PostgreSQL: connecting, locking and housekeeping.

use std::{path::Path, time::Duration};

use sqlx::{
    Any, AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor, Row,
    any::{AnyConnectOptions, AnyPoolOptions},
    query, query_scalar, raw_sql,
    sqlite::SqliteConnectOptions,
};
use tokio::time::timeout;
use url::Url;

use super::{
    Result, Store, StoreError, Transaction,
    schema::{FORMAT, SCRIPT, postgres_script},
};
use crate::hosts::is_loopback;

/// How long to wait for a server that does not answer.
const PATIENCE: Duration = Duration::from_secs(10);
const USUAL_CONNECTING: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Database {
    Sqlite,
    Postgres,
}

impl Database {
    fn session(self) -> &'static str {
        match self {
            // A confirmed reply must survive a power cut, hence FULL. Pages that hold several mails
            // waste less room, and take fewer writes.
            Self::Sqlite => {
                "PRAGMA page_size = 16384; PRAGMA busy_timeout = 30000; PRAGMA synchronous = FULL;
                 PRAGMA cache_size = -32768"
            }
            // A machine that dies while it writes must not keep the others waiting for ever.
            Self::Postgres => {
                "SET idle_in_transaction_session_timeout = '60s'; SET lock_timeout = '90s';
                 SET default_transaction_isolation = 'read committed'; SET synchronous_commit = on"
            }
        }
    }

    fn pool(self, options: AnyConnectOptions) -> AnyPool {
        let pool = AnyPoolOptions::new().max_connections(4).after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(self.session()).await.map(drop) })
        });
        match self {
            Self::Sqlite => pool.test_before_acquire(false),
            Self::Postgres => pool.acquire_timeout(PATIENCE).idle_timeout(Duration::from_secs(60)),
        }
        .connect_lazy_with(options)
    }

    /// Creates the tables in an empty database, and refuses one that this release cannot use.
    async fn prepare(self, connection: &mut AnyConnection) -> Result<()> {
        let mut sql = connection.begin().await?;
        let tables = match self {
            Self::Sqlite => "SELECT name FROM sqlite_master WHERE type = 'table'",
            Self::Postgres => {
                // Two first uses can come at once. The number spells "replydes".
                sql.execute("SELECT pg_advisory_xact_lock(8243118316935800179)").await?;
                "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()"
            }
        };
        let tables: Vec<String> = query_scalar(tables).fetch_all(&mut *sql).await?;
        if tables.is_empty() {
            let script = if self == Self::Sqlite { SCRIPT.to_owned() } else { postgres_script() };
            raw_sql(AssertSqlSafe(script)).execute(&mut *sql).await?;
        } else if !tables.iter().any(|name| name == "counters") {
            return Err(StoreError::Foreign);
        }
        let format = query_scalar::<_, i64>("SELECT value FROM counters WHERE name = 'format'");
        match format.fetch_all(&mut *sql).await?[..] {
            [FORMAT] => Ok(sql.commit().await?),
            [format] if format > FORMAT => Err(StoreError::Newer),
            _ => Err(StoreError::Foreign),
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
        sqlx::any::install_default_drivers();
        // The name travels in a URL, and sqlx escapes everything in it but this.
        let file = file.to_string_lossy().replace('%', "%25");
        let url = SqliteConnectOptions::new().filename(file).create_if_missing(true).to_url_lossy();
        let database = Database::Sqlite;
        let pool = database.pool(AnyConnectOptions::from_url(&url)?.disable_statement_logging());
        let mut connection = pool.acquire().await?;
        database.prepare(&mut connection).await?;
        connection.execute("PRAGMA journal_mode = WAL").await?;
        connection.return_to_pool().await;
        Ok(Self { pool, database })
    }

    /// Opens a PostgreSQL database, and creates the tables if it is empty.
    pub async fn open_postgres(mut url: Url, password: Option<&str>) -> Result<Self> {
        sqlx::any::install_default_drivers();
        if let Some(password) = password {
            url.query_pairs_mut().append_pair("password", password);
        }
        let options = AnyConnectOptions::from_url(&url)?.disable_statement_logging();
        let database = Database::Postgres;
        let pool = database.pool(options.clone());
        let mut connection = match timeout(USUAL_CONNECTING, pool.acquire()).await {
            Ok(connected) => connected.map_err(StoreError::Connection)?,
            Err(_) => {
                // The pool would keep trying, and then say only that its time was up.
                let tried = timeout(PATIENCE, options.connect()).await;
                let tried = tried.unwrap_or(Err(sqlx::Error::PoolTimedOut));
                tried.map_err(StoreError::Connection)?.close().await?;
                pool.acquire().await?
            }
        };
        database.prepare(&mut connection).await?;
        connection.return_to_pool().await;
        Ok(Self { pool, database })
    }

    /// Has PostgreSQL measure the tables after many rows have come. It would take a minute to
    /// notice, and plan meanwhile as if they were still small.
    pub async fn survey(&self) -> Result<()> {
        if self.database == Database::Postgres {
            let sql = "ANALYZE messages (id, conversation), pairs (request, reply), requests, log";
            self.pool.execute(sql).await?;
        }
        Ok(())
    }

    /// A view of one moment, which keeps no writer waiting.
    pub(super) async fn snapshot(&self) -> Result<sqlx::Transaction<'static, Any>> {
        let mut sql = self.pool.begin().await?;
        if self.database == Database::Postgres {
            sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY").await?;
        }
        Ok(sql)
    }

    /// Rewrites SQLite's file and empties its log, so that nothing deleted is left in either.
    pub async fn scrub(&self) -> Result<()> {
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
