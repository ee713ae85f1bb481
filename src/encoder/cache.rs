//! One encoder's vectors on disk, shared by every process that works in a desk's folder.
//!
//! `keys` has a header and then one hash for each text. `vectors` has, in the same order, each
//! vector and a checksum of it and its key. Both only grow, under a lock, and vectors are written
//! before their keys. Whatever a kill or a fault leaves behind fails its checksum, and the text is
//! encoded again. To drop vectors, both files are replaced.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::NamedTempFile;

use super::Vector;
use crate::files::{create_private_folder, open_shared, share};

/// The hash of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Key([u8; 8]);

impl Key {
    pub fn of(text: &str) -> Self {
        bytemuck::pod_read_unaligned(&blake3::hash(text.as_bytes()).as_bytes()[..size_of::<Self>()])
    }

    fn checksum(self, vector: &[u8]) -> [u8; CHECKSUM] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.0);
        hasher.update(vector);
        hasher.finalize().to_le_bytes()
    }
}

const CHECKSUM: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Differs each time that the files are replaced, so that other processes notice.
    generation: u64,
    dimensions: u64,
}

/// What this process has read of the files.
#[derive(Debug)]
pub(super) struct Cache {
    folder: PathBuf,
    header: Header,
    /// How many keys have been read, repeats included.
    length: usize,
    places: FxHashMap<Key, u32>,
    vectors: Option<Mmap>,
}

impl Cache {
    /// Reads nothing until [`Cache::refresh`].
    pub fn new(folder: PathBuf) -> Self {
        let (header, places) = (Header::zeroed(), FxHashMap::default());
        Self { folder, header, length: 0, places, vectors: None }
    }

    pub fn get(&self, key: Key) -> Option<&[i8]> {
        let dimensions = self.header.dimensions as usize;
        let start = (*self.places.get(&key)? as usize).checked_mul(self.record_size())?;
        let record = self.vectors.as_ref()?.get(start..)?.get(..self.record_size())?;
        let (vector, checksum) = record.split_at_checked(dimensions)?;
        (key.checksum(vector) == checksum).then(|| bytemuck::cast_slice(vector))
    }

    /// Reads what has been added since the last time. Files that cannot be read hold nothing.
    pub fn refresh(&mut self) {
        if self.read_new_keys().is_err() {
            *self = Self::new(self.folder.clone());
        }
    }

    fn read_new_keys(&mut self) -> io::Result<()> {
        let mut keys = File::open(self.folder.join("keys"))?;
        let mut header = Header::zeroed();
        keys.read_exact(bytemuck::bytes_of_mut(&mut header))?;
        if header != self.header {
            *self = Self { header, ..Self::new(self.folder.clone()) };
        }
        let mut new = Vec::new();
        keys.seek(self.end_of_keys())?;
        keys.read_to_end(&mut new)?;
        let (new, _torn) = new.as_chunks();
        if !new.is_empty() {
            self.places.extend(new.iter().map(|&key| Key(key)).zip(self.length as u32..));
            self.length += new.len();
            // SAFETY: the file is never shortened, and a record is final once it has a key.
            self.vectors = Some(unsafe { Mmap::map(&File::open(self.folder.join("vectors"))?) }?);
        }
        Ok(())
    }

    /// Adds vectors, which must all have the same length.
    pub fn add(&mut self, new: &[(Key, Vector)]) -> io::Result<()> {
        let Some(dimensions) = new.first().map(|(_, vector)| vector.len() as u64) else {
            return Ok(());
        };
        let _writing = self.lock()?;
        self.refresh();
        if self.header.dimensions != dimensions {
            self.replace(dimensions, [])?;
            self.read_new_keys()?;
        }
        let (mut keys, mut vectors) = (Vec::new(), Vec::new());
        for (key, vector) in new.iter().filter(|(key, _)| self.get(*key).is_none()) {
            write_record(*key, vector, &mut keys, &mut vectors)?;
        }
        let end_of_vectors = SeekFrom::Start((self.length * self.record_size()) as u64);
        for (name, end, bytes) in
            [("vectors", end_of_vectors, vectors), ("keys", self.end_of_keys(), keys)]
        {
            let mut file = File::options().write(true).open(self.folder.join(name))?;
            file.seek(end)?;
            file.write_all(&bytes)?;
        }
        self.read_new_keys()
    }

    /// Removes from the disk every vector but those wanted.
    pub fn retain(&mut self, wanted: &FxHashSet<Key>) -> io::Result<()> {
        let _writing = self.lock()?;
        self.refresh();
        // A process that was killed while replacing the files has left copies of vectors.
        for entry in self.folder.read_dir()? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(b".tmp") {
                std::fs::remove_file(entry.path())?;
            }
        }
        let kept = wanted.iter().filter_map(|&key| Some((key, self.get(key)?)));
        self.replace(self.header.dimensions, kept)?;
        self.read_new_keys()
    }

    fn replace<'a>(
        &self,
        dimensions: u64,
        records: impl IntoIterator<Item = (Key, &'a [i8])>,
    ) -> io::Result<()> {
        let new_file = || NamedTempFile::new_in(&self.folder).map(BufWriter::new);
        let (mut keys, mut vectors) = (new_file()?, new_file()?);
        let generation = jiff::Timestamp::now().as_nanosecond() as u64;
        let generation = generation.max(self.header.generation.wrapping_add(1));
        keys.write_all(bytemuck::bytes_of(&Header { generation, dimensions }))?;
        for (key, vector) in records {
            write_record(key, vector, &mut keys, &mut vectors)?;
        }
        for (name, file) in [("vectors", vectors), ("keys", keys)] {
            let file = file.into_inner()?;
            share(file.path());
            file.persist(self.folder.join(name))?;
        }
        Ok(())
    }

    fn lock(&self) -> io::Result<File> {
        create_private_folder(&self.folder)?;
        let file = open_shared(&self.folder.join("lock"))?;
        file.lock()?;
        Ok(file)
    }

    fn record_size(&self) -> usize {
        (self.header.dimensions as usize).saturating_add(CHECKSUM)
    }

    fn end_of_keys(&self) -> SeekFrom {
        SeekFrom::Start((size_of::<Header>() + self.length * size_of::<Key>()) as u64)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

fn write_record(
    key: Key,
    vector: &[i8],
    keys: &mut impl Write,
    vectors: &mut impl Write,
) -> io::Result<()> {
    let vector = bytemuck::cast_slice(vector);
    vectors.write_all(vector)?;
    vectors.write_all(&key.checksum(vector))?;
    keys.write_all(&key.0)
}
