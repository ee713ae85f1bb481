//! Files that are private from the start, that appear whole or not at all, and that a Unix group can share.

use std::{
    fs::{DirBuilder, File, OpenOptions},
    io,
    path::Path,
};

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

/// Makes folders that only their owner may enter.
pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    builder
}

/// Creates a folder and those around it, each private unless a group shares the one around it.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    if let Some(around) = folder.parent().filter(|around| !around.exists()) {
        create_private_folder(around)?;
    }
    private_folder().create(folder)?;
    share(folder);
    Ok(())
}

/// Appends to a file, which is created for its owner alone.
pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true);
    options
}

/// Opens or creates a file that every operator of the folder must be able to write.
pub fn open_shared(path: &Path) -> io::Result<File> {
    let file = private_file().read(true).open(path)?;
    share(path);
    Ok(file)
}
