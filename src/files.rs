//! Files that appear whole or not at all, and that a Unix group can share.

use std::{fs::File, io, path::Path};

use tempfile::NamedTempFile;

/// Gives a finished temporary file its name, in place of any other, and makes that durable.
pub fn put_in_place(partial: NamedTempFile, file: &Path) -> io::Result<()> {
    partial.as_file().sync_all()?;
    partial.persist(file)?;
    match file.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

/// Opens a new file or folder to the group, if the folder around it was set up for one: writable
/// by the group, with the set-group-ID bit.
pub fn share(path: &Path) {
    #[cfg(unix)]
    {
        use std::{fs, os::unix::fs::PermissionsExt};
        let around = path.parent().and_then(|folder| folder.metadata().ok());
        if around.is_some_and(|folder| folder.permissions().mode() & 0o2022 == 0o2020) {
            let mode = if path.is_dir() { 0o2770 } else { 0o660 };
            // This fails for a colleague's file, which they have shared already.
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).ok();
        }
    }
}
