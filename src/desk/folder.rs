//! The files in a desk's folder: private from the start, and locked where processes take turns.

use std::{
    fs::{File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{DeskError, Result};
use crate::files::{self, put_in_place, share};
pub(super) use crate::files::{private_file, private_folder};

/// The folders, inside the desk's, of replies that are being saved, that are saved, and that a
/// restore held back.
pub(super) const SPOOL: &str = "spool";
pub(super) const OUTBOX: &str = "outbox";
pub(super) const HELD: &str = "held";
/// Those of saved attachments, and of a mailbox's mail while it is first read.
pub(super) const ATTACHMENTS: &str = "attachments";
pub(super) const FIRST_CONTACT: &str = "first-contact";
/// How the name of a reply's file begins while it is being written.
pub(super) const PARTIAL_REPLY: &str = ".reply-";

pub(super) fn at_path<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| DeskError::File { path: path.to_owned(), cause })
}

/// The place of a reply's file. Its name may come from a backup, and must not lead out of the folder.
pub(super) fn file_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(Path::new(name).file_name().unwrap_or_default())
}

pub(super) fn create_private_folder(folder: &Path) -> Result<()> {
    at_path(folder, files::create_private_folder(folder))
}

pub(super) fn open_shared(path: &Path) -> Result<File> {
    at_path(path, files::open_shared(path))
}

/// Waits for a lock that lasts until the file is dropped or the process ends.
pub(super) fn lock(path: &Path) -> Result<File> {
    let file = open_shared(path)?;
    at_path(path, file.lock())?;
    Ok(file)
}

/// As [`lock`], but gives nothing if another has it.
pub(super) fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = open_shared(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => at_path(path, locked.map(|()| Some(file)).map_err(Into::into)),
    }
}

/// Whatever watches the outbox sees the whole file or none. A retry after a crash overwrites.
pub(super) fn write_whole(desk_folder: &Path, file: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let mut partial = tempfile::NamedTempFile::with_prefix_in(PARTIAL_REPLY, desk_folder)?;
        partial.write_all(content)?;
        share(partial.path());
        put_in_place(partial, file)
    };
    at_path(file, write())
}
