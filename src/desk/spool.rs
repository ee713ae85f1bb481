//! Saving replies in the outbox folder, each exactly once.
//!
//! A reply is written to `spool/`, marked as saved, and then renamed into `outbox/`. After a crash
//! the mark says whether a file in the spool is to be renamed or written again, so whatever takes
//! files from the outbox never sees one twice. No file is written while other writers wait.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use super::{
    Outbox, Result, Saved, at_path, create_private_folder,
    folder::{SPOOL, file_in},
    lock, open_shared, try_lock,
};
use crate::store::SAVED_TOGETHER;

/// Held by whoever changes the files of saved replies.
pub(super) const LOCK: &str = "outbox.lock";

pub(super) struct Spool<'a> {
    outbox: &'a Outbox,
    folder: PathBuf,
}

impl<'a> Spool<'a> {
    pub fn new(outbox: &'a Outbox) -> Self {
        Self { outbox, folder: outbox.desk_folder.join(SPOOL) }
    }

    pub fn lock(&self) -> Result<File> {
        lock(&self.outbox.desk_folder.join(LOCK))
    }

    pub fn try_lock(&self) -> Result<Option<File>> {
        try_lock(&self.outbox.desk_folder.join(LOCK))
    }

    pub fn has_leftovers(&self) -> bool {
        self.leftovers().next().is_some()
    }

    /// Saves every released reply that falls to this folder. The caller has the lock.
    pub async fn save(&self, _lock: &File) -> Result<Saved> {
        let Outbox { store, folder_id, .. } = self.outbox;
        let mut saved = Saved::new();
        loop {
            let replies = store.released_replies(folder_id).await?;
            if replies.is_empty() {
                break;
            }
            let files = self.write(&replies)?;
            let keys: Vec<_> = replies.iter().map(|&(key, ..)| key).collect();
            let marked = store.mark_saved(folder_id, &keys).await?;
            for (file, _) in files.iter().zip(keys).filter(|(_, key)| marked.contains(key)) {
                saved.push(self.deliver(file)?);
            }
            if replies.len() < SAVED_TOGETHER {
                break;
            }
        }
        // A killed process's mark may still have been on its way. Only now is none of these files'
        // replies released, so only now is it safe to remove one that has no mark.
        for file in self.leftovers().collect::<Vec<_>>() {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            match store.is_saved_by(folder_id, &name).await? {
                true => saved.push(self.deliver(&file)?),
                false => at_path(&file, fs::remove_file(&file))?,
            }
        }
        Ok(saved)
    }

    fn leftovers(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// The files are on disk before this returns.
    fn write(&self, replies: &[(i64, String, Vec<u8>)]) -> Result<Vec<PathBuf>> {
        create_private_folder(&self.outbox.folder())?;
        create_private_folder(&self.folder)?;
        let mut written = Vec::new();
        for (_, name, mail) in replies {
            let path = file_in(&self.folder, name);
            let mut file = open_shared(&path)?;
            // A whole file may be about to get its mark, and must stay whole.
            if at_path(&path, fs::read(&path))? != *mail {
                at_path(&path, file.set_len(0).and_then(|()| file.write_all(mail)))?;
            }
            written.push((path, file));
        }
        for (path, file) in &written {
            at_path(path, file.sync_all())?;
        }
        if cfg!(unix) {
            at_path(&self.folder, File::open(&self.folder).and_then(|folder| folder.sync_all()))?;
        }
        Ok(written.into_iter().map(|(path, _)| path).collect())
    }

    /// Moves a file that is on record as saved to the outbox.
    fn deliver(&self, file: &Path) -> Result<PathBuf> {
        let place = self.outbox.folder().join(file.file_name().unwrap_or_default());
        at_path(&place, fs::rename(file, &place))?;
        Ok(place)
    }
}
