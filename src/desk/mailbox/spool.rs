//! The folder that holds downloaded mail until it has been read as `import` would read it.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use super::fetching::Unread;
use crate::{
    desk::{Result, at_path, create_private_folder, folder::FIRST_CONTACT},
    mail::servers::imap::Listed,
};

/// A message on the server, and the place of its folder among those that are being read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub folder: usize,
    pub listed: Listed,
    /// It has been dealt with, and is only here because older mail may be what it answers.
    pub is_context: bool,
}

/// Some of a mailbox's messages, to be downloaded and then read together.
pub(super) struct Spool {
    root: PathBuf,
    pub folders: Vec<Unread>,
    pub items: Vec<Item>,
}

/// Removes whatever has been downloaded to a desk's folder.
pub(super) fn clear(desk_folder: &Path) -> Result<()> {
    let root = desk_folder.join(FIRST_CONTACT);
    if root.exists() { at_path(&root, fs::remove_dir_all(&root)) } else { Ok(()) }
}

impl Spool {
    /// Keeps those of the items that an earlier run has downloaded, and removes all other mail.
    pub fn new(desk_folder: &Path, folders: Vec<Unread>, items: Vec<Item>) -> Result<Self> {
        let spool = Self { root: desk_folder.join(FIRST_CONTACT), folders, items };
        let wanted: HashSet<_> = spool.items.iter().map(|item| spool.path(item)).collect();
        for file in walkdir::WalkDir::new(&spool.root).into_iter().flatten() {
            if file.file_type().is_file() && !wanted.contains(file.path()) {
                at_path(file.path(), fs::remove_file(file.path()))?;
            }
        }
        Ok(spool)
    }

    /// Another account or UIDVALIDITY has another place.
    pub fn path(&self, item: &Item) -> PathBuf {
        let Unread { validity, folder, .. } = &self.folders[item.folder];
        let place = blake3::hash(format!("{validity} {}", folder.source).as_bytes());
        self.root.join(&place.to_hex()[..16]).join(format!("{}.eml", item.listed.uid))
    }

    /// The items that have yet to be downloaded. An erasure may have emptied the folder.
    pub fn missing(&self) -> Vec<Item> {
        self.items.iter().copied().filter(|item| !self.path(item).exists()).collect()
    }

    pub fn write(&self, item: &Item, raw: &[u8]) -> Result<()> {
        let (partial, whole) = (self.root.join("partial"), self.path(item));
        if !whole.with_file_name("").exists() {
            create_private_folder(&self.root)?;
            create_private_folder(&whole.with_file_name(""))?;
        }
        at_path(&whole, fs::write(&partial, raw).and_then(|()| fs::rename(&partial, &whole)))
    }

    pub fn read(&self, item: &Item) -> Result<Vec<u8>> {
        let path = self.path(item);
        at_path(&path, fs::read(&path))
    }
}
