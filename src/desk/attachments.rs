//! Attached files: saving a request's, and reading those that are to go with a reply.

use std::{
    fs,
    io::{ErrorKind, Read, Write},
    path::PathBuf,
};

use super::{
    Desk, DeskError, Draft, Request, Result, at_path, create_private_folder, folder::ATTACHMENTS,
    private_file,
};
use crate::{
    files::share,
    mail::attachments::{self, File, safe_name},
};

/// The most that can be attached to a reply, in megabytes. Hosted mail takes no more.
pub const MOST_ATTACHED_MB: u64 = 25;

impl Desk {
    /// The files that came with a request and with those merged into it.
    pub(super) async fn attachments(&self, request: &Request) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for one in [request].into_iter().chain(&self.store.merged_requests(request.id).await?) {
            let original = self.original(one).await?.filter(|_| !one.attachments.is_empty());
            files.extend(original.iter().flat_map(|raw| attachments::of(raw)));
        }
        Ok(files)
    }

    /// Saves a request's attachments, by default in a folder of the desk's. Nothing is overwritten:
    /// a name that another file has is numbered.
    pub async fn save_attachments(
        &self,
        request: &Request,
        folder: Option<PathBuf>,
    ) -> Result<Vec<PathBuf>> {
        let folder =
            folder.unwrap_or_else(|| self.folder.join(ATTACHMENTS).join(request.id.0.to_string()));
        let mut saved = Vec::new();
        for file in self.attachments(request).await? {
            create_private_folder(&folder)?;
            for number in 1.. {
                let name =
                    if number == 1 { file.name.clone() } else { format!("{number}-{}", file.name) };
                let path = folder.join(name);
                match private_file().create_new(true).open(&path) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                        if !(path.is_file() && fs::read(&path).is_ok_and(|old| old == file.content))
                        {
                            continue;
                        }
                    }
                    opened => {
                        at_path(&path, opened.and_then(|mut new| new.write_all(&file.content)))?
                    }
                }
                share(&path);
                saved.push(path);
                break;
            }
        }
        Ok(saved)
    }
}

impl Draft {
    /// Reads the files that are to go with it.
    pub fn read_attachments(&self) -> Result<Vec<File>> {
        let mut room = MOST_ATTACHED_MB << 20;
        let read = |path: &PathBuf| {
            let mut content = Vec::new();
            at_path(
                path,
                fs::File::open(path).and_then(|file| file.take(room + 1).read_to_end(&mut content)),
            )?;
            room = room.checked_sub(content.len() as u64).ok_or(DeskError::TooMuchAttached)?;
            Ok(File { name: safe_name(&path.to_string_lossy()), content })
        };
        self.options.attachments.iter().map(read).collect()
    }
}
