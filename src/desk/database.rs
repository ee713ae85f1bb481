//! Opening the database that the settings name.

use std::{path::Path, time::Duration};

use secrecy::ExposeSecret;

use super::{DeskError, Result, lock, open_shared, settings::DeskSettings};
use crate::{
    secret::printed_by,
    store::{Store, postgres_url},
};

pub(super) const FILE: &str = "desk.sqlite";

/// Long enough for someone to unlock their password manager.
const PASSWORD_PATIENCE: Duration = Duration::from_secs(120);

pub(super) async fn open(folder: &Path, settings: &DeskSettings) -> Result<Store> {
    if let Some(url) = settings.database.as_deref().and_then(postgres_url) {
        let mut password = None;
        if let Some(command) = &settings.database_password_command {
            let printed = printed_by("desk.database_password_command", command, PASSWORD_PATIENCE);
            password = Some(printed.await.map_err(DeskError::Password)?);
        }
        let password = password.as_ref().map(ExposeSecret::expose_secret);
        return Ok(Store::open_postgres(url, password).await?);
    }
    // Two first uses can come at once.
    let _opening = lock(&folder.join("open.lock"))?;
    let file = folder.join(FILE);
    if !file.exists() {
        // Made here to be private even in a folder that already was there.
        open_shared(&file)?;
    }
    Ok(Store::open_sqlite(&file).await?)
}
