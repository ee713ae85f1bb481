//! Sharing a desk's folder with a Unix group.

use std::path::Path;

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
