//! The whole database as one ZIP file, with a JSON Lines file for each table.

use std::{
    fs::File,
    io::{BufRead, BufReader, BufWriter, Write},
    path::Path,
};

use futures_util::TryStreamExt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{AssertSqlSafe, query, query_as};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{
    Database, Result, Session, Store, StoreError, Transaction,
    cells::Cell,
    migrations::FORMAT,
    schema::{Backup, Table},
};

const HEADING: &str = "replydesk.json";
/// Bytes of JSON that are read before they are stored.
const CHUNK_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Heading {
    format: i64,
    made_at: Timestamp,
}

/// The unsent mail that a restore has put on hold.
#[derive(Debug)]
pub struct Held {
    /// How many mails wait for an operator's word before they go by SMTP.
    pub deliveries: u64,
    /// The replies that were to be saved, by file name. They now count as saved.
    pub files: Vec<(String, Vec<u8>)>,
}

/// A backup, open for reading.
pub struct Archive {
    zip: ZipArchive<BufReader<File>>,
    heading: Heading,
}

impl Archive {
    /// Opens a backup. One of an older format is upgraded as a desk would be, by way of a SQLite
    /// file in the folder `scratch`.
    pub async fn open(file: File, scratch: &Path) -> Result<Self> {
        let mut archive = Self::as_it_is(file)?;
        let Heading { format, made_at } = archive.heading;
        if format == FORMAT {
            return Ok(archive);
        }
        let store = Store::connect_sqlite(&scratch.join("upgrading.sqlite"))?;
        let upgrade = async {
            store.migrate(format, None).await?;
            let mut sql = store.pool.acquire().await?;
            sql.begin("BEGIN").await?;
            let mut transaction = Transaction::new(sql, store.database);
            transaction.fill_from(&mut archive).await?;
            transaction.commit().await?;
            store.migrate(FORMAT, None).await?;
            let upgraded = tempfile::tempfile_in(scratch).map_err(unwritable)?;
            store.back_up(&upgraded, made_at).await?;
            Self::as_it_is(upgraded)
        };
        let upgraded = upgrade.await;
        store.close().await;
        upgraded
    }

    fn as_it_is(file: File) -> Result<Self> {
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let heading: Heading =
            serde_json::from_reader(zip.by_name(HEADING).map_err(damaged)?).map_err(damaged)?;
        match heading.format {
            1..=FORMAT => Ok(Self { zip, heading }),
            ..1 => Err(damaged("it names no format")),
            _ => Err(StoreError::Newer),
        }
    }
}

async fn kept_tables(database: Database, connection: &mut Session) -> Result<Vec<Table>> {
    let mut tables = database.tables(connection).await?;
    tables.retain(|table| table.backup == Backup::Keeps);
    Ok(tables)
}

fn unwritable(error: impl Into<std::io::Error>) -> StoreError {
    StoreError::BackupUnwritable(error.into())
}

fn damaged(cause: impl ToString) -> StoreError {
    StoreError::BackupDamaged(cause.to_string())
}

fn write_line(output: &mut impl Write, value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    output.write_all(&line).map_err(unwritable)
}

impl Store {
    /// Writes everything as it is at one moment.
    pub async fn back_up(&self, file: &File, now: Timestamp) -> Result<()> {
        let mut sql = self.snapshot().await?;
        let mut zip = ZipWriter::new(BufWriter::new(file));
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(2));
        zip.start_file(HEADING, options).map_err(unwritable)?;
        write_line(&mut zip, &Heading { format: FORMAT, made_at: now })?;
        for table in &kept_tables(self.database, &mut sql).await? {
            zip.start_file(format!("{}.jsonl", table.name), options).map_err(unwritable)?;
            write_line(&mut zip, &table.column_names())?;
            let mut rows = table.select_all().fetch(&mut *sql);
            while let Some(row) = rows.try_next().await? {
                let values: Vec<_> = table.cells(&row)?.into_iter().map(Cell::into_json).collect();
                write_line(&mut zip, &values)?;
            }
        }
        zip.finish().map_err(unwritable)?.flush().map_err(unwritable)
    }
}

impl Transaction {
    /// Whether anything has been stored that a restore would replace.
    pub async fn holds_anything(&mut self) -> Result<bool> {
        let tables = kept_tables(self.database, &mut self.sql).await?;
        for table in
            tables.iter().filter(|table| !["counters", "health", "log"].contains(&table.name))
        {
            let any = query(AssertSqlSafe(format!("SELECT 1 FROM {} LIMIT 1", table.name)));
            if !any.fetch_all(&mut *self.sql).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Replaces the rows of every table that a backup keeps. No counter goes back, so open screens
    /// notice the change and no key is used twice.
    async fn fill_from(&mut self, archive: &mut Archive) -> Result<()> {
        self.store_counters().await?;
        self.defer_references().await?;
        let tables = kept_tables(self.database, &mut self.sql).await?;
        for table in tables.iter().rev().filter(|table| table.name != "counters") {
            let clear = query(AssertSqlSafe(format!("DELETE FROM {}", table.name)));
            clear.execute(&mut *self.sql).await?;
        }
        for table in &tables {
            let entry = archive.zip.by_name(&format!("{}.jsonl", table.name)).map_err(damaged)?;
            self.restore_table(table, BufReader::new(entry)).await?;
        }
        Ok(())
    }

    /// Replaces everything with a backup, and says when that was taken. Customers who have been
    /// forgotten here since stay forgotten.
    pub async fn restore(&mut self, mut archive: Archive) -> Result<Timestamp> {
        let forgotten = self.forgotten().await?;
        self.fill_from(&mut archive).await?;
        self.revision = self.take_keys("revision", 1).await?;
        self.forget_again(forgotten).await?;
        let sql = "UPDATE requests SET claimed_by = NULL, claimed_until = NULL
            WHERE claimed_until IS NOT NULL";
        query(sql).execute(&mut *self.sql).await?;
        self.reset_retention_check(Timestamp::MIN).await?;
        self.log_removal().await?;
        Ok(archive.heading.made_at)
    }

    /// Stops all unsent mail, which may have gone since the backup was taken.
    pub async fn hold_unsent_mail(&mut self) -> Result<Held> {
        self.release_due_replies(Timestamp::MAX).await?;
        let sql = "UPDATE outbox SET state = 'unknown',
                reason = 'it comes from a backup, and may have gone since'
            WHERE recipients IS NOT NULL AND state IN ('queued', 'sending')";
        let deliveries = query(sql).execute(&mut *self.sql).await?.rows_affected();
        let sql = "UPDATE outbox SET state = 'saved' WHERE state = 'released'
            RETURNING file_name, content";
        let files = query_as(sql).fetch_all(&mut *self.sql).await?;
        Ok(Held { deliveries, files })
    }

    async fn raise_counter(&mut self, name: Cell, value: Cell) -> Result<()> {
        let statement = query("UPDATE counters SET value = $2 WHERE name = $1 AND value < $2");
        value.bind_to(name.bind_to(statement)).execute(&mut *self.sql).await?;
        Ok(())
    }

    async fn restore_table(&mut self, table: &Table, input: impl BufRead) -> Result<()> {
        let mismatch = || damaged(format!("its {} are not in the expected form", table.name));
        let mut lines = input.lines();
        let names = lines.next().ok_or_else(mismatch)?.map_err(damaged)?;
        if serde_json::from_str::<Vec<&str>>(&names).ok() != Some(table.column_names()) {
            return Err(mismatch());
        }
        let head =
            format!("INSERT INTO {} ({}) VALUES", table.name, table.column_names().join(","));
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let mut lines = lines.peekable();
        while let Some(line) = lines.next() {
            let line = line.map_err(damaged)?;
            let values: Vec<Value> = serde_json::from_str(&line).map_err(damaged)?;
            let is_whole = values.len() == table.columns.len();
            let cells = values.into_iter().zip(&table.columns);
            let cells: Option<Vec<_>> =
                cells.map(|(value, &(_, kind))| Cell::from_json(value, kind)).collect();
            let cells = cells.filter(|_| is_whole).ok_or_else(mismatch)?;
            if let ("counters", [name, value]) = (table.name, &cells[..]) {
                self.raise_counter(name.clone(), value.clone()).await?;
                continue;
            }
            rows.push(cells);
            bytes += line.len();
            if bytes >= CHUNK_BYTES || lines.peek().is_none() {
                self.insert_rows(&head, &rows, |statement, cells| {
                    Ok(cells.iter().cloned().fold(statement, |all, cell| cell.bind_to(all)))
                })
                .await?;
                (rows, bytes) = (Vec::new(), 0);
            }
        }
        Ok(())
    }
}
