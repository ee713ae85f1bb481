//! A few connections to one database, on which every statement has a time limit.
//!
//! sqlx's own pool pings the server twice for each statement, hides why it cannot connect, and waits
//! for a frozen server for ever. Here a connection is kept only if its last statement succeeded.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::{
    FutureExt, StreamExt, TryFutureExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use sqlx::{
    Any, AnyConnection, AssertSqlSafe, ConnectOptions, Connection, Either, Error, Execute,
    Executor, Result, SqlStr,
    any::{AnyConnectOptions, AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo},
    query, raw_sql,
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time::{Instant, sleep, timeout},
};

use super::{Database, bulk::Batch, columns::Statement};

const CONNECTIONS: u32 = 4;
const CONNECTING: Duration = Duration::from_secs(10);
/// After this much silence, the server is asked on another connection whether it is still at work.
const SILENCE: Duration = Duration::from_secs(5);
/// The limit for a statement that the server says it is not running: it may still be on its way.
const IN_TRANSIT: Duration = Duration::from_secs(60);
/// The limit for one that it is running, such as erasing from millions of rows.
const RUNNING: Duration = Duration::from_secs(30 * 60);
/// A server may have restarted under a connection that has been idle for longer.
const TRUSTED: Duration = Duration::from_secs(1);
const LONGEST_IDLE: Duration = Duration::from_secs(60);
/// Rows that are read ahead of their consumer.
const ROWS_AHEAD: usize = 32;
/// SQLite's rows come from another thread. Sleeping until each one would cost more than the row.
const SPINNING: Duration = Duration::from_micros(20);

type Step = Either<AnyQueryResult, AnyRow>;
type Steps<'e> = BoxStream<'e, Result<Step>>;

/// Clones share their connections.
#[derive(Clone)]
pub(super) struct Pool(Arc<Shared>);

struct Shared {
    database: Database,
    options: AnyConnectOptions,
    /// What this process's connections are called in `pg_stat_activity`.
    name: String,
    permits: Arc<Semaphore>,
    /// Each with the time of its last use, the latest last.
    idle: Mutex<Vec<(AnyConnection, Instant)>>,
}

/// The options hold a password.
impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pool").field(&self.0.database).finish()
    }
}

fn no_answer() -> Error {
    Error::Io(io::Error::new(io::ErrorKind::TimedOut, "the server does not answer"))
}

impl Pool {
    pub fn new(database: Database, options: AnyConnectOptions) -> Self {
        Self(Arc::new(Shared {
            database,
            options: options.disable_statement_logging(),
            name: format!("replydesk {:016x}", RandomState::new().hash_one(std::process::id())),
            permits: Arc::new(Semaphore::new(CONNECTIONS as usize)),
            idle: Mutex::default(),
        }))
    }

    pub async fn acquire(&self) -> Result<Box<Session>> {
        let permit = self.0.permits.clone().acquire_owned().await.map_err(|_| Error::PoolClosed)?;
        let connection = match self.take_idle().await {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let (pool, lent) = (self.clone(), Some((connection, permit)));
        Ok(Box::new(Session {
            pool,
            lent,
            is_sound: true,
            is_in_transaction: false,
            deferred: Batch::default(),
        }))
    }

    /// Closes the connections, once those in use have come back.
    pub async fn close(&self) {
        let _all = timeout(SILENCE, self.0.permits.acquire_many(CONNECTIONS)).await;
        self.0.permits.close();
        let idle = std::mem::take(&mut *self.idle());
        for (connection, _) in idle {
            // The process is ending, and SQLite's next user recovers what this leaves undone.
            connection.close().await.ok();
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(AnyConnection, Instant)>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn take_idle(&self) -> Option<AnyConnection> {
        let (mut connection, used) = self.idle().pop()?;
        if self.0.database == Database::Postgres {
            self.idle().retain(|(_, used)| used.elapsed() < LONGEST_IDLE);
            if used.elapsed() > TRUSTED
                && !matches!(timeout(SILENCE, connection.ping()).await, Ok(Ok(())))
            {
                self.idle().clear();
                return None;
            }
        }
        Some(connection)
    }

    async fn connect(&self) -> Result<AnyConnection> {
        let Shared { database, options, name, .. } = &*self.0;
        let connect = async {
            let mut connection = options.connect().await?;
            connection.execute(raw_sql(AssertSqlSafe(database.session(name)))).await?;
            Ok(connection)
        };
        match database {
            Database::Sqlite => connect.await,
            Database::Postgres => timeout(CONNECTING, connect).await.map_err(|_| no_answer())?,
        }
    }

    /// SQLite's next row, if it comes within [`SPINNING`].
    fn at_once(&self, steps: &mut Steps) -> Option<Result<Option<Step>>> {
        let began = Instant::now();
        while self.0.database == Database::Sqlite && began.elapsed() < SPINNING {
            if let Some(step) = steps.try_next().now_or_never() {
                return Some(step);
            }
            (0..50).for_each(|_| std::hint::spin_loop());
        }
        None
    }

    /// Waits for a server's answer, for as long as one can be expected. SQLite has `busy_timeout`.
    async fn in_time<T>(&self, answer: impl Future<Output = Result<T>>) -> Result<T> {
        let give_up = async {
            let began = Instant::now();
            loop {
                sleep(SILENCE).await;
                let limit = match timeout(SILENCE, self.is_running_a_statement().boxed()).await {
                    // A refusal, as of one connection too many, shows that it is alive.
                    Ok(Ok(true) | Err(Error::Database(_))) => RUNNING,
                    Ok(Ok(false)) => IN_TRANSIT,
                    _ => Duration::ZERO,
                };
                if began.elapsed() > limit {
                    return;
                }
            }
        };
        tokio::select! {
            biased;
            answer = answer => answer,
            () = give_up, if self.0.database == Database::Postgres => Err(no_answer()),
        }
    }

    async fn is_running_a_statement(&self) -> Result<bool> {
        let mut connection = self.0.options.connect().await?;
        let sql = "SELECT 1 FROM pg_stat_activity WHERE application_name = $1 AND state = 'active'";
        let running = query(sql).bind(&self.0.name).fetch_all(&mut connection).await?;
        connection.close().await?;
        Ok(!running.is_empty())
    }
}

/// A connection in use. Dropping it rolls back any transaction.
pub(super) struct Session {
    pool: Pool,
    /// None only while it is dropped.
    lent: Option<(AnyConnection, OwnedSemaphorePermit)>,
    /// False from the start of a statement until it has succeeded.
    is_sound: bool,
    is_in_transaction: bool,
    deferred: Batch,
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pool.fmt(f)
    }
}

impl Session {
    /// Runs statements of which the first is `BEGIN`, in one round trip, and returns their rows.
    pub async fn begin(&mut self, statements: &'static str) -> Result<Vec<AnyRow>> {
        self.is_in_transaction = true;
        self.fetch_all(statements).await
    }

    /// Runs a write in a transaction, by the next statement or the commit at the latest. Other
    /// writers wait through every round trip, so PostgreSQL is sent those that come in a row as one.
    /// They do not see each other's changes, and no two may change the same row.
    pub async fn defer(&mut self, write: Statement<'_>) -> Result<()> {
        match self.pool.0.database {
            Database::Sqlite => self.execute(write).await.map(drop),
            Database::Postgres if self.deferred.add(write)? => Ok(()),
            Database::Postgres => self.flush().await,
        }
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        if let Some(writes) = self.deferred.take() {
            let (pool, connection, is_sound) = self.start();
            pool.in_time(connection.execute(writes)).await?;
            *is_sound = true;
        }
        Ok(())
    }

    /// The connection itself, for sqlx's own code.
    pub fn connection(&mut self) -> &mut AnyConnection {
        self.start().1
    }

    /// Closes the connection, so that it is not used again.
    pub async fn close(mut self) -> Result<()> {
        match self.lent.take() {
            Some((connection, _permit)) => connection.close().await,
            None => Ok(()),
        }
    }

    fn start(&mut self) -> (&Pool, &mut AnyConnection, &mut bool) {
        self.is_sound = false;
        let (connection, _) = self.lent.as_mut().expect("it is there until the session is dropped");
        (&self.pool, connection, &mut self.is_sound)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Hanging up rolls back as well.
        let Some((mut connection, permit)) = self.lent.take().filter(|_| self.is_sound) else {
            return;
        };
        if !self.is_in_transaction {
            self.pool.idle().push((connection, Instant::now()));
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let pool = self.pool.clone();
            runtime.spawn(async move {
                if pool.in_time(connection.execute("ROLLBACK")).await.is_ok() {
                    pool.idle().push((connection, Instant::now()));
                }
                drop(permit);
            });
        }
    }
}

impl<'c> Executor<'c> for &'c mut Session {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> Steps<'e>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        let steps = async move {
            self.flush().await?;
            let (pool, connection, is_sound) = self.start();
            let next = move |(mut steps, is_sound): (Steps<'e>, &'e mut bool)| async move {
                let step = match pool.at_once(&mut steps) {
                    Some(step) => step?,
                    None => pool.in_time(steps.try_next()).await?,
                };
                *is_sound = step.is_none();
                Ok(step.map(|step| (step, (steps, is_sound))))
            };
            Ok(stream::try_unfold((connection.fetch_many(query), is_sound), next))
        };
        steps.try_flatten_stream().boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, Result<Option<AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        let row = async move {
            self.flush().await?;
            let (pool, connection, is_sound) = self.start();
            pool.in_time(connection.fetch_optional(query)).inspect_ok(|_| *is_sound = true).await
        };
        row.boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, Result<AnyStatement>>
    where
        'c: 'e,
    {
        let (pool, connection, _) = self.start();
        pool.in_time(connection.prepare_with(sql, parameters)).boxed()
    }
}

impl<'p> Executor<'p> for &'p Pool {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> Steps<'e>
    where
        'p: 'e,
        E: 'q + Execute<'q, Any>,
    {
        // The rows borrow the session, so one future owns both and passes them out.
        let (sender, mut receiver) = mpsc::channel(ROWS_AHEAD);
        let read = async move {
            let mut session = self.acquire().await?;
            let mut steps = session.fetch_many(query);
            while let Some(step) = steps.try_next().await? {
                sender.send(Ok(step)).await.ok();
            }
            Ok(())
        };
        let failure = stream::once(read).filter_map(|done| std::future::ready(done.err().map(Err)));
        stream::select(stream::poll_fn(move |context| receiver.poll_recv(context)), failure).boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, Result<Option<AnyRow>>>
    where
        'p: 'e,
        E: 'q + Execute<'q, Any>,
    {
        async move { self.acquire().await?.fetch_optional(query).await }.boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, Result<AnyStatement>>
    where
        'p: 'e,
    {
        async move { self.acquire().await?.prepare_with(sql, parameters).await }.boxed()
    }
}
