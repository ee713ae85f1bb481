//! Erasing a customer, or whatever is past the retention period, from the database and the folder.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashSet;

use super::{
    DeskError, Erased, Expiry, Models, Result, Settings, at_path,
    backup::SCRATCH,
    folder::{ATTACHMENTS, FIRST_CONTACT, HELD, OUTBOX, PARTIAL_REPLY, SPOOL, file_in},
    lock,
    log::Logged,
    models::TRAINING_LOCK,
    open_shared, spool, try_lock, write_whole,
};
use crate::{
    mail::compose::is_address,
    records::LogPosition,
    store::{COPY_PREFIX, Store},
};

const DAY: i64 = 24 * 60 * 60;

/// Erases from the database, and clears this seat's folder of what any seat has erased.
#[derive(Clone, Debug)]
pub struct Erasure {
    pub(super) store: Store,
    pub(super) settings: Arc<Settings>,
    pub(super) folder: PathBuf,
    pub(super) models: Models,
}

impl Erasure {
    /// How many messages a customer has written or been sent.
    pub async fn messages_of(&self, address: &str) -> Result<i64> {
        let is_own = self.settings.desk.address.iter().any(|own| own.eq_ignore_ascii_case(address));
        if is_own || !is_address(address) {
            return Err(DeskError::NoCustomer(address.to_owned()));
        }
        Ok(self.store.messages_of(address).await?)
    }

    /// Erases a customer, also from a SQLite file that a move to PostgreSQL left behind. Other
    /// seats clear their own folders when they next look.
    pub async fn forget(&self, address: &str) -> Result<Erased> {
        self.messages_of(address).await?;
        let erased = erase_customer(&self.store, address).await?;
        let left_behind = self.folder.join(super::database::FILE);
        if self.settings.desk.database.is_some() && left_behind.exists() {
            let store = Store::open_sqlite(&left_behind).await?;
            erase_customer(&store, address).await?;
            store.vacuum().await?;
            store.close().await;
        }
        self.remove_copies()?;
        // A training that began earlier is about to save a model that knows the customer.
        let _training = self.models.lock()?;
        self.clear_folder(self.store.last_removal().await?).await?;
        self.store
            .rewrite_tables()
            .await
            .map_err(DeskError::from)
            .or_log("rewrite PostgreSQL's files");
        tracing::info!(erased.messages, erased.mentions, "forgot a customer");
        Ok(erased)
    }

    /// Erases what is past the retention period, if there is one. An unusual erasure waits until it
    /// `is_confirmed`. The housekeeper clears the folder.
    pub async fn expire(&self, now: Timestamp, is_confirmed: bool) -> Result<Expiry> {
        let Some(cutoff) = self.cutoff(now) else { return Ok(Expiry::default()) };
        let (looked_at, waiting) = self.store.last_expiry().await?;
        if looked_at == cutoff && !(is_confirmed && waiting > 0) {
            return Ok(Expiry { waiting, ..Expiry::default() });
        }
        let mut transaction = self.store.begin().await?;
        let expiry = transaction.erase_before(cutoff, is_confirmed).await?;
        if expiry.erased != Erased::default() {
            self.remove_copies()?;
        }
        transaction.commit().await?;
        tracing::info!(expiry.erased.messages, expiry.waiting, "applied the retention period");
        Ok(expiry)
    }

    /// The moment before which finished conversations are past the retention period.
    pub fn cutoff(&self, now: Timestamp) -> Option<Timestamp> {
        // Whole days, so that the model is rebuilt once a day at most.
        let day = now.as_second().div_euclid(DAY) - i64::from(self.settings.desk.retention_days?);
        Some(Timestamp::UNIX_EPOCH + SignedDuration::from_secs(day * DAY))
    }

    /// Clears this folder of whatever any seat has removed, unless that is done or a training is
    /// in the way.
    pub(super) async fn clear_if_needed(&self, removal: LogPosition) -> Result<()> {
        if removal > LogPosition(0)
            && !self.is_cleared(removal)
            && let Some(_training) = self.models.try_lock()?
        {
            self.clear_folder(removal).await?;
        }
        Ok(())
    }

    /// Removes the copies of the whole database that an upgrade kept, or a killed restore left.
    fn remove_copies(&self) -> Result<()> {
        remove_from(&self.folder, |name| name.starts_with(COPY_PREFIX) || name.starts_with(SCRATCH))
    }

    fn is_cleared(&self, removal: LogPosition) -> bool {
        fs::read_to_string(self.folder.join("cleared")).is_ok_and(|at| at == removal.0.to_string())
    }

    /// Needs the training lock. It is recorded last, so the next process redoes what was cut short.
    async fn clear_folder(&self, removal: LogPosition) -> Result<()> {
        let current: Vec<_> = self
            .models
            .files()
            .into_iter()
            .filter(|file| file.checkpoint.position >= removal)
            .collect();
        remove_from(self.models.folder(), |name| {
            name != TRAINING_LOCK && !current.iter().any(|file| file.path.ends_with(name))
        })?;
        self.models.encoding().drop_erased().await?;
        let _saving = lock(&self.folder.join(spool::LOCK))?;
        let erased: FxHashSet<_> =
            self.store.erased_requests().await?.iter().map(|id| id.0.to_string()).collect();
        for folder in [SPOOL, OUTBOX, HELD, ATTACHMENTS].map(|name| self.folder.join(name)) {
            // Each of their names ends with its request's number.
            remove_from(&folder, |name| {
                name.trim_end_matches(".eml")
                    .rsplit('-')
                    .next()
                    .is_some_and(|id| erased.contains(id))
            })?;
        }
        for (name, mail) in self.store.blotted_replies().await? {
            for folder in [SPOOL, OUTBOX, HELD].map(|name| self.folder.join(name)) {
                let file = file_in(&folder, &name);
                if fs::read(&file).is_ok_and(|old| old != mail) {
                    write_whole(&self.folder, &file, &mail)?;
                }
            }
        }
        {
            // A restore writes inside a transaction, so these files were left by a crash.
            let _writing = self.store.begin().await?;
            remove_from(&self.folder, |name| name.starts_with(PARTIAL_REPLY))?;
        }
        if let Some(_fetching) = try_lock(&self.folder.join("fetch.lock"))? {
            remove_from(&self.folder, |name| name == FIRST_CONTACT)?;
        }
        self.store.vacuum().await?;
        let path = self.folder.join("cleared");
        let mut file = open_shared(&path)?;
        at_path(&path, file.set_len(0).and_then(|()| write!(file, "{}", removal.0)))
    }
}

async fn erase_customer(store: &Store, address: &str) -> Result<Erased> {
    let mut transaction = store.begin().await?;
    let erased = transaction.erase_customer(address, Timestamp::now()).await?;
    transaction.commit().await?;
    Ok(erased)
}

fn remove_from(folder: &Path, is_doomed: impl Fn(&str) -> bool) -> Result<()> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        entries => at_path(folder, entries)?,
    };
    for entry in entries {
        let entry = at_path(folder, entry)?;
        if entry.file_name().to_str().is_some_and(&is_doomed) {
            let path = entry.path();
            match if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) } {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => at_path(&path, removed)?,
            }
        }
    }
    Ok(())
}
