//! The encoders that one user has, prepared once for all of their desks.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Bert, Downloaded, EncoderError, HubModel, Result, at_path, hub};
use crate::files::{create_private_folder, open_shared};

/// Where an encoder comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The model hub.
    Hub(HubModel),
    /// A folder that holds a model as the hub would.
    Folder(PathBuf),
}

impl Source {
    /// What people call it.
    pub fn name(&self) -> String {
        match self {
            Self::Hub(model) => model.name().to_owned(),
            Self::Folder(folder) => folder.display().to_string(),
        }
    }
}

/// A folder of prepared encoders.
#[derive(Clone, Debug)]
pub struct Library {
    folder: PathBuf,
}

impl Library {
    /// The folder is created when the first encoder is put there.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Whether a model has been downloaded.
    pub fn has(&self, model: &HubModel) -> bool {
        self.file(&model.file_stem()).exists()
    }

    /// An encoder, unless it has yet to be downloaded. A folder's is prepared on first use, and
    /// again whenever its files have changed.
    pub fn open(&self, source: &Source) -> Result<Option<Bert>> {
        let file = self.file_of(source)?;
        match source {
            _ if file.exists() => {}
            Source::Hub(_) => return Ok(None),
            Source::Folder(folder) => {
                let _preparing = self.lock()?;
                if !file.exists() {
                    Bert::prepare(folder, &file)?;
                }
            }
        }
        Bert::open(&source.name(), &file).map(Some)
    }

    /// Makes sure that an encoder is here and sound. Says whether there was anything to do.
    pub async fn fetch(&self, source: &Source, progress: Downloaded<'_>) -> Result<bool> {
        let (_preparing, file) = (self.lock()?, self.file_of(source)?);
        if Bert::open("", &file).and_then(|bert| bert.check()).is_ok() {
            return Ok(false);
        }
        match source {
            Source::Folder(folder) => Bert::prepare(folder, &file)?,
            Source::Hub(model) => {
                // One fixed name, so that what a killed download left is cleared by the next.
                let download = self.folder.join("download");
                fs::remove_dir_all(&download).ok();
                let downloaded = hub::download(model, &download, progress).await;
                let prepared = downloaded.and_then(|()| Bert::prepare(&download, &file));
                fs::remove_dir_all(&download).ok();
                prepared?;
            }
        }
        Ok(true)
    }

    /// Says whether this is the first time that a model is offered to this user, and notes it.
    pub fn offer(&self, model: &HubModel) -> bool {
        let note = self.file(&model.file_stem()).with_extension("offered");
        create_private_folder(&self.folder).and_then(|()| fs::File::create_new(note)).is_ok()
    }

    fn file(&self, stem: &str) -> PathBuf {
        self.folder.join(format!("{stem}.encoder"))
    }

    fn file_of(&self, source: &Source) -> Result<PathBuf> {
        Ok(self.file(&match source {
            Source::Hub(model) => model.file_stem(),
            Source::Folder(folder) => format!("folder-{}", fingerprint(folder)?),
        }))
    }

    fn lock(&self) -> Result<fs::File> {
        let lock = || {
            create_private_folder(&self.folder)?;
            let file = open_shared(&self.folder.join("lock"))?;
            file.lock().map(|()| file)
        };
        at_path(&self.folder, lock())
    }
}

/// Changes when a model's files do. Hashing their contents would take a second.
fn fingerprint(folder: &Path) -> Result<String> {
    if !folder.is_dir() {
        return Err(EncoderError::NoFolder(folder.to_owned()));
    }
    let states = hub::files().map(|name| {
        folder.join(name).metadata().ok().map(|file| (file.len(), file.modified().ok()))
    });
    let state = format!("{folder:?} {:?}", states.collect::<Vec<_>>());
    Ok(blake3::hash(state.as_bytes()).to_hex()[..16].to_owned())
}
