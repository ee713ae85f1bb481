//! Backing a desk up, and restoring one.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Serialize;
use tempfile::{NamedTempFile, TempDir};

use super::{
    DeskError, Result, at_path, create_private_folder,
    database::FILE,
    folder::{HELD, file_in},
    write_whole,
};
use crate::{
    files::put_in_place,
    store::{Archive, Store},
};

/// How the name of the folder begins in which an older backup is upgraded.
pub(super) const SCRATCH: &str = ".restore-";

/// What a restore did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Restored {
    /// When the backup was taken.
    pub made_at: Timestamp,
    /// How many unsent mails wait for an operator's word before they go by SMTP.
    pub held_mail: u64,
    /// The unsaved replies, which were written beside the outbox and not into it.
    pub held_files: Vec<PathBuf>,
}

/// Writes and restores a desk's backups.
#[derive(Clone, Debug)]
pub struct Backups {
    pub(super) store: Store,
    pub(super) folder: PathBuf,
}

impl Backups {
    /// Writes the database, as it is at one moment, to a file that appears whole or not at all.
    pub async fn back_up(&self, file: &Path) -> Result<()> {
        let file = at_path(file, std::path::absolute(file))?;
        let folder = file.parent().unwrap_or(&file);
        let is_here = folder.canonicalize().ok() == self.folder.canonicalize().ok();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if is_here && ["", "-wal", "-shm"].iter().any(|end| name == format!("{FILE}{end}")) {
            return Err(DeskError::BackupOverDatabase);
        }
        let partial = at_path(folder, NamedTempFile::new_in(folder))?;
        self.store.back_up(partial.as_file(), Timestamp::now()).await?;
        at_path(&file, put_in_place(partial, &file))
    }

    /// Fills the database from a backup, wholly or not at all. Unsent mail is put on hold.
    pub async fn restore(&self, file: &Path, may_replace: bool) -> Result<Restored> {
        let backup = at_path(file, File::open(file))?;
        let scratch = at_path(&self.folder, TempDir::with_prefix_in(SCRATCH, &self.folder))?;
        let backup = Archive::open(backup, scratch.path()).await?;
        let mut transaction = self.store.begin().await?;
        if !may_replace && transaction.holds_anything().await? {
            return Err(DeskError::NotEmpty);
        }
        let made_at = transaction.restore(backup).await?;
        let held = transaction.hold_unsent_mail().await?;
        let mut held_files = Vec::new();
        for (name, mail) in held.files {
            create_private_folder(&self.folder.join(HELD))?;
            let file = file_in(&self.folder.join(HELD), &name);
            write_whole(&self.folder, &file, &mail)?;
            held_files.push(file);
        }
        transaction.commit().await?;
        self.store.analyze().await?;
        Ok(Restored { made_at, held_mail: held.deliveries, held_files })
    }
}
