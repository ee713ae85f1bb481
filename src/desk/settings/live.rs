//! Keeping an open desk's settings up to date.
//!
//! A folder's `config.toml` is what its seats work by. Seats that share a PostgreSQL database have
//! a folder each, so what one saves is stored too, and the others copy it into their own file once.

use std::{fs, path::PathBuf, sync::Arc};

use toml_edit::{DocumentMut, Item, Value};

use super::{Settings, SettingsError};
use crate::{
    desk::{Desk, Result, write_whole},
    store::Preference,
};

/// In a desk's folder: the revision up to which stored settings have been copied.
const COPIED_FILE: &str = "settings-copied";

/// Where a seat's settings come from.
#[derive(Debug)]
pub(in crate::desk) struct Sources {
    /// A later one wins.
    pub files: Vec<PathBuf>,
    pub adjust: fn(&mut Settings),
}

impl Sources {
    pub fn load(&self) -> Result<Settings, SettingsError> {
        let mut settings = Settings::load(&self.files)?;
        (self.adjust)(&mut settings);
        Ok(settings)
    }
}

/// Sets `table.key`, and keeps any comment on its line.
pub(in crate::desk) fn set(document: &mut DocumentMut, name: &str, mut value: Value) {
    let Some((table, key)) = name.split_once('.') else { return };
    let item = &mut document.entry(table).or_insert_with(toml_edit::table)[key];
    if let Some(present) = item.as_value() {
        *value.decor_mut() = present.decor().clone();
    }
    *item = Item::Value(value);
}

impl Desk {
    /// Reads the settings again, and says whether they have changed. The servers and the
    /// operator's name stay as they were when the desk was opened.
    pub async fn refresh_settings(&mut self) -> Result<bool> {
        self.copy_stored_settings().await?;
        let (mut new, old) = (self.sources.load()?, &*self.settings);
        (new.imap, new.smtp, new.oauth) = (old.imap.clone(), old.smtp.clone(), old.oauth.clone());
        new.desk.database.clone_from(&old.desk.database);
        new.operator.name.clone_from(&old.operator.name);
        let is_changed = new != *old;
        if is_changed {
            self.settings = Arc::new(new);
        }
        Ok(is_changed)
    }

    /// Writes values into the desk's settings file, and passes them on to other folders.
    pub(in crate::desk) async fn save_settings(&self, values: &[(&str, Value)]) -> Result<()> {
        self.edit_settings(|file| {
            values.iter().for_each(|(name, it)| set(file, name, it.clone()))
        })?;
        if self.settings.desk.database.is_some() {
            let mut transaction = self.store.begin().await?;
            for (name, value) in values {
                transaction
                    .set_preference(Preference::Setting, name, Some(&value.to_string()))
                    .await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    async fn copy_stored_settings(&self) -> Result<()> {
        if self.settings.desk.database.is_none() {
            return Ok(());
        }
        let file = self.folder.join(COPIED_FILE);
        let copied = fs::read_to_string(&file).ok().and_then(|text| text.parse().ok());
        let mut stored = self.store.preferences(Preference::Setting).await?;
        stored.retain(|it| {
            Some(it.revision) > copied && crate::desk::Tuning::NAMES.contains(&&*it.name)
        });
        let Some(latest) = stored.last() else { return Ok(()) };
        let values = stored.iter().filter_map(|it| Some((&it.name, it.content.parse().ok()?)));
        self.edit_settings(|file| values.for_each(|(name, value)| set(file, name, value)))?;
        write_whole(&self.folder, &file, latest.revision.to_string().as_bytes())
    }
}
