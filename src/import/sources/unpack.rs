//! Copies what is inside an archive to temporary files. No name in it is ever used as a path.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
};

use flate2::read::MultiGzDecoder;
use tempfile::{NamedTempFile, TempPath};
use zip::ZipArchive;

use super::format::Packing;
use crate::import::skipped::{MAX_EXPANSION, Reason};

/// Any archive may unpack to this many bytes, however small it is.
const ALWAYS_ALLOWED: u64 = 64 << 20;

pub(super) struct Entry {
    /// None if the packing holds one file and does not name it.
    pub name: Option<String>,
    pub copy: TempPath,
}

/// Reads a carriage return as a line feed, and passes over a line feed that follows one.
struct LineFeeds<R> {
    input: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.input.read(buffer)?, 0);
            for at in 0..length {
                let byte = buffer[at];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

struct Copies {
    entries: Vec<Entry>,
    /// How many more bytes may be written.
    room: u64,
}

impl Copies {
    /// An entry that is damaged is not kept, since its last message would pass for a whole one.
    fn add(&mut self, name: Option<String>, content: impl Read) -> io::Result<()> {
        let mut copy = NamedTempFile::new()?;
        self.room -= io::copy(&mut content.take(self.room), &mut copy)?;
        if self.room == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.entries.push(Entry { name, copy: copy.into_temp_path() });
        Ok(())
    }

    fn add_all(
        &mut self,
        path: &Path,
        packing: Packing,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> io::Result<()> {
        let file = File::open(path)?;
        self.room += file.metadata()?.len().saturating_mul(MAX_EXPANSION);
        match packing {
            Packing::BareReturns => self.add(None, LineFeeds { input: file, after_return: false }),
            Packing::Gzip => self.add(None, MultiGzDecoder::new(file)),
            Packing::Zip => {
                let mut archive = ZipArchive::new(BufReader::new(file))?;
                for at in 0..archive.len() {
                    let name = archive
                        .name_for_index(at)
                        .transpose()?
                        .unwrap_or_default()
                        .replace('\\', "/");
                    if !name.ends_with('/') && is_wanted(&name) {
                        self.add(Some(name), archive.by_index(at)?)?;
                    }
                }
                Ok(())
            }
            Packing::Tar => {
                for entry in tar::Archive::new(BufReader::new(file)).entries()? {
                    let entry = entry?;
                    let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                    if entry.header().entry_type().is_file() && is_wanted(&name) {
                        self.add(Some(name), entry)?;
                    }
                }
                Ok(())
            }
        }
    }
}

/// The wanted files in order of name, and the fault that ended the unpacking, if one did.
pub(super) fn entries(
    path: &Path,
    packing: Packing,
    is_wanted: &dyn Fn(&str) -> bool,
) -> (Vec<Entry>, Option<Reason>) {
    let mut copies = Copies { entries: Vec::new(), room: ALWAYS_ALLOWED };
    let fault = copies.add_all(path, packing, is_wanted).err().map(|error| match copies.room {
        0 => Reason::ArchiveTooLarge,
        _ => Reason::Unpacking(error),
    });
    copies.entries.sort_by(|one, other| one.name.cmp(&other.name));
    (copies.entries, fault)
}
