//! Opening the database that the settings name, and the JSON that is kept in it.

use std::{
    hash::{BuildHasher, RandomState},
    io::{Read, Write},
    path::Path,
    time::Duration,
};

use secrecy::ExposeSecret;
use serde::{Serialize, de::DeserializeOwned};

use super::{DeskError, Result, at_path, lock, open_shared, settings::DeskSettings};
use crate::{
    secret::printed_by,
    store::{Store, StoreError, postgres_url},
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

/// A name for the folder that lasts. With SQLite there is only one folder, which needs none.
pub(super) fn folder_id(folder: &Path, settings: &DeskSettings) -> Result<String> {
    let mut id = String::new();
    if settings.database.is_some() {
        let path = folder.join("folder-id");
        let mut file = lock(&path)?;
        if at_path(&path, file.read_to_string(&mut id))? == 0 {
            id = format!("{:016x}", RandomState::new().hash_one(folder));
            at_path(&path, file.write_all(id.as_bytes()))?;
        }
    }
    Ok(id)
}

pub(super) fn to_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(StoreError::from)?)
}

pub(super) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json).map_err(StoreError::from)?)
}
