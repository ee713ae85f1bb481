//! The model's file: one immutable, checksummed snapshot that is mapped, not decoded.
//!
//! After a header come the bulk columns, which are used in place, and then the small structures
//! that point into them.

mod columns;

use std::{
    cell::RefCell,
    fs::File,
    io::{self, BufWriter, Seek, Write},
    path::Path,
};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use tantivy::directory::OwnedBytes;

pub(super) use columns::{Column, Ragged, Table};

const MAGIC: [u8; 8] = *b"RPLYDESK";
const ALIGNMENT: usize = 8;

/// Why a model could not be made or used.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// There is no model file.
    #[error("there is no model yet; train one")]
    Missing,
    /// The file is not as it was written.
    #[error("the model file is damaged; train again to rebuild it")]
    Damaged,
    /// Another release made it, or other settings did.
    #[error("the model was made by another release or with other settings; train again")]
    Outdated,
    /// The file could not be read or written.
    #[error("cannot read or write the model file: {0}")]
    Io(#[from] io::Error),
    /// The search index failed.
    #[error("the search index failed: {0}; train again to rebuild it")]
    Index(#[from] tantivy::TantivyError),
    /// The sentence encoder failed.
    #[error(transparent)]
    Encoder(#[from] crate::encoder::EncoderError),
    /// Approved answers are never part of a model file.
    #[error(
        "an engine that has had approved answers cannot be saved; save it before correcting it"
    )]
    Corrected,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    /// Stands for the format and everything else that the contents depend on.
    recipe: u64,
    bulk_length: u64,
    checksum: u64,
}

thread_local! {
    // Serde passes no context to the fields that it visits, so the bulk part travels here.
    static WRITING: RefCell<Option<Writer>> = RefCell::default();
    static READING: RefCell<OwnedBytes> = RefCell::new(OwnedBytes::empty());
}

/// The body of a snapshot on its way to the disk.
struct Writer {
    file: BufWriter<File>,
    hasher: crc32fast::Hasher,
    length: usize,
    /// Serde would flatten the error to a message, so it waits here.
    outcome: io::Result<()>,
}

impl Writer {
    fn write(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.length += bytes.len();
        if self.outcome.is_ok() {
            self.outcome = self.file.write_all(bytes);
        }
    }
}

/// Writes a snapshot beside `file` and renames it into place, so a mapped file is never rewritten.
///
/// A crash before the bytes reach the disk leaves a file that fails its checksum and is rebuilt.
pub(super) fn save(model: &impl Serialize, recipe: u64, file: &Path) -> Result<(), ModelError> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    let mut new = tempfile::NamedTempFile::new_in(folder.unwrap_or(Path::new(".")))?;
    new.write_all(bytemuck::bytes_of(&Header::zeroed()))?;
    let body = BufWriter::new(new.as_file().try_clone()?);
    WRITING.set(Some(Writer {
        file: body,
        hasher: Default::default(),
        length: 0,
        outcome: Ok(()),
    }));
    let structure = postcard::to_stdvec(model);
    let mut writer = WRITING.take().expect("only this function takes the writer");
    let bulk_length = writer.length as u64;
    writer.write(&structure.map_err(io::Error::other)?);
    writer.outcome.and(writer.file.flush())?;
    let header =
        Header { magic: MAGIC, recipe, bulk_length, checksum: writer.hasher.finalize().into() };
    new.rewind()?;
    new.write_all(bytemuck::bytes_of(&header))?;
    new.persist(file).map_err(|failure| failure.error)?;
    Ok(())
}

/// The checksum of a large file, on every core.
fn checksum(bytes: &[u8]) -> u64 {
    let part = |chunk: &[u8]| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(chunk);
        hasher
    };
    let whole =
        bytes.par_chunks(1 << 23).map(part).reduce(crc32fast::Hasher::new, |mut first, second| {
            first.combine(&second);
            first
        });
    whole.finalize().into()
}

pub(super) fn open<Model: DeserializeOwned>(recipe: u64, file: &Path) -> Result<Model, ModelError> {
    let file = File::open(file).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ModelError::Missing,
        _ => error.into(),
    })?;
    // SAFETY: snapshots are replaced by renaming and never written in place.
    let bytes = OwnedBytes::new(unsafe { memmap2::Mmap::map(&file) }?);
    let header: Header =
        bytemuck::pod_read_unaligned(bytes.get(..size_of::<Header>()).ok_or(ModelError::Damaged)?);
    let body = bytes.slice(size_of::<Header>()..bytes.len());
    if header.magic != MAGIC {
        return Err(ModelError::Damaged);
    }
    if header.recipe != recipe {
        return Err(ModelError::Outdated);
    }
    if header.bulk_length > body.len() as u64 || header.checksum != checksum(&body) {
        return Err(ModelError::Damaged);
    }
    let (bulk, structure) = body.split(header.bulk_length as usize);
    READING.set(bulk);
    let model = postcard::from_bytes(&structure);
    READING.set(OwnedBytes::empty());
    model.map_err(|_| ModelError::Damaged)
}

/// Bytes that a snapshot keeps in its bulk part.
#[derive(Clone, Debug)]
pub(super) struct Bulk(pub OwnedBytes);

impl Default for Bulk {
    fn default() -> Self {
        Self(OwnedBytes::empty())
    }
}

impl Bulk {
    fn write<S: Serializer>(parts: &[&[u8]], serializer: S) -> Result<S::Ok, S::Error> {
        let range = WRITING.with_borrow_mut(|writer| {
            let writer = writer.as_mut().expect("bulk is only serialised into a snapshot");
            let start = writer.length.next_multiple_of(ALIGNMENT);
            writer.write(&[0; ALIGNMENT][..start - writer.length]);
            parts.iter().for_each(|part| writer.write(part));
            start..writer.length
        });
        range.serialize(serializer)
    }

    #[inline(always)]
    fn cast<T: Pod>(&self) -> &[T] {
        // An empty slice need not be aligned.
        if self.0.is_empty() { &[] } else { bytemuck::cast_slice(&self.0) }
    }
}

impl Serialize for Bulk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::write(&[&self.0], serializer)
    }
}

impl<'de> Deserialize<'de> for Bulk {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let range = std::ops::Range::<usize>::deserialize(deserializer)?;
        let bytes = READING
            .with_borrow(|bulk| bulk.get(range.clone()).is_some().then(|| bulk.slice(range)));
        bytes.map(Self).ok_or_else(|| serde::de::Error::custom("a column lies outside the file"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Model = (Column<u32>, Ragged<u8>, Table<u64>);

    fn saved(folder: &Path) -> std::path::PathBuf {
        let mut model = Model::default();
        model.0.push(7);
        model.1.push(b"abc");
        *model.2.entry(5) = 50;
        let file = folder.join("model");
        save(&model, 1, &file).unwrap();
        file
    }

    #[test]
    fn a_snapshot_takes_changes_in_memory_and_can_be_saved_again() {
        let folder = tempfile::tempdir().unwrap();
        let file = saved(folder.path());
        let mut model: Model = open(1, &file).unwrap();
        *model.0.entry(0) += 1;
        model.0.push(9);
        model.1.push(b"de");
        *model.2.entry(5) += 1;
        *model.2.entry(2) = 20;
        save(&model, 1, &file).unwrap();
        for model in [model, open(1, &file).unwrap()] {
            assert_eq!((model.0.get(0), model.0.get(1)), (8, 9));
            assert_eq!((model.1.row(0), model.1.row(1)), (&b"abc"[..], &b"de"[..]));
            assert_eq!([2, 3, 5].map(|key| model.2.get(key)), [Some(20), None, Some(51)]);
        }
    }

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let file = saved(folder.path());
        assert!(matches!(open::<Model>(2, &file), Err(ModelError::Outdated)));
        assert!(matches!(open::<Model>(1, &folder.path().join("none")), Err(ModelError::Missing)));
        let whole = std::fs::read(&file).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 0x40;
            for bytes in [&flipped, &whole[..at]] {
                std::fs::write(&file, bytes).unwrap();
                let opened = open::<Model>(1, &file);
                assert!(
                    matches!(opened, Err(ModelError::Damaged | ModelError::Outdated)),
                    "byte {at}"
                );
            }
        }
    }
}
