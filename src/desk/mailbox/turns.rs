//! Taking turns at a task, between the processes of every machine that shares the desk.

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{Read, Write},
    path::PathBuf,
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep},
};

use crate::{
    desk::{DeskError, Result, at_path, log::Logged, try_lock},
    store::{Store, Task},
};

/// How long a machine that has died keeps the others waiting.
const TERM: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(200);

/// A lease that renews itself. If it is only dropped, other machines wait for it to expire.
pub(super) struct Lease {
    task: Task,
    holder: String,
    renewal: JoinHandle<()>,
    _lock: File,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewal.abort();
    }
}

async fn take_lease(store: &Store, task: Task, holder: &str) -> Result<bool> {
    let now = Timestamp::now();
    Ok(store.take_lease(task.name(), holder, now, now + TERM).await?)
}

/// Hands out turns to this process.
#[derive(Clone, Debug)]
pub(super) struct Leases {
    pub store: Store,
    pub folder: PathBuf,
}

impl Leases {
    /// Takes the turn at a task, unless another process has it.
    pub(super) async fn try_take(&self, task: Task) -> Result<Option<Lease>> {
        // The file names this folder's last holder. Whoever can lock it knows that holder to have
        // ended, so a killed process costs its successor no wait.
        let path = self.folder.join(format!("{}.lock", task.name()));
        let Some(mut lock) = try_lock(&path)? else { return Ok(None) };
        let mut dead = String::new();
        at_path(&path, lock.read_to_string(&mut dead))?;
        self.store.release_lease(task.name(), &dead).await?;
        let holder = format!("{:016x}", RandomState::new().hash_one(Timestamp::now()));
        at_path(&path, lock.set_len(0).and_then(|()| lock.write_all(holder.as_bytes())))?;
        if !take_lease(&self.store, task, &holder).await? {
            return Ok(None);
        }
        let (store, name) = (self.store.clone(), holder.clone());
        let renewal = tokio::spawn(async move {
            loop {
                sleep(TERM / 4).await;
                // Losing it costs no mail: each step that it guards is a compare-and-set as well.
                let renewed = take_lease(&store, task, &name).await.or_log("renew a lease");
                if renewed == Some(false) {
                    tracing::warn!(task = task.name(), "another process has taken the lease");
                }
            }
        });
        Ok(Some(Lease { task, holder, renewal, _lock: lock }))
    }

    /// Waits for the turn at a task, for a little longer than a dead holder can keep it.
    pub(super) async fn take(&self, task: Task) -> Result<Lease> {
        let deadline = Instant::now() + TERM + TERM / 4;
        loop {
            match self.try_take(task).await? {
                Some(turn) => return Ok(turn),
                None if Instant::now() > deadline => return Err(DeskError::Busy(task.name())),
                None => sleep(RETRY).await,
            }
        }
    }

    /// Hands the turn to whoever wants it next.
    pub(super) async fn end(&self, turn: Lease) -> Result<()> {
        turn.renewal.abort();
        Ok(self.store.release_lease(turn.task.name(), &turn.holder).await?)
    }
}
