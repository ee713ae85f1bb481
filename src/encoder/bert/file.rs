//! The prepared model's file: a header, and then named arrays in the safetensors format.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use bytemuck::{Pod, Zeroable};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Serialize, de::DeserializeOwned};
use tantivy::directory::OwnedBytes;

use super::unsupported;
use crate::{
    encoder::{EncoderError, Result, at_path},
    files::put_in_place,
};

/// The last byte is the version of the format.
const MAGIC: [u8; 8] = *b"RPLYENC1";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    /// A hash of the arrays, so one model has one id wherever it came from.
    id: u64,
    dimensions: u32,
    checksum: u32,
}

impl Header {
    fn checksum(mut self, body: &[u8]) -> u32 {
        self.checksum = 0;
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(bytemuck::bytes_of(&self));
        hasher.update(body);
        hasher.finalize()
    }
}

pub(super) fn map(path: &Path) -> Result<OwnedBytes> {
    let file = at_path(path, File::open(path))?;
    // SAFETY: models are replaced by renaming and never written in place.
    Ok(OwnedBytes::new(at_path(path, unsafe { memmap2::Mmap::map(&file) })?))
}

/// The arrays of a model that is being prepared.
#[derive(Default)]
pub(super) struct Writer(BTreeMap<String, Vec<u8>>);

impl Writer {
    pub fn put<T: Pod>(&mut self, name: &str, values: &[T]) {
        self.0.insert(name.to_owned(), bytemuck::cast_slice(values).to_vec());
    }

    pub fn put_json(&mut self, name: &str, value: &impl Serialize) {
        self.put(name, &serde_json::to_vec(value).expect("what came from JSON can go back"));
    }

    pub fn save(self, dimensions: usize, file: &Path) -> Result<()> {
        let views = self.0.iter().map(|(name, bytes)| {
            (name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes).expect("the shape fits"))
        });
        let body = safetensors::serialize(views, None).map_err(unsupported)?;
        let id = bytemuck::pod_read_unaligned(&blake3::hash(&body).as_bytes()[..8]);
        let mut header = Header { magic: MAGIC, id, dimensions: dimensions as u32, checksum: 0 };
        header.checksum = header.checksum(&body);
        let write = || {
            let mut partial = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
            partial.write_all(bytemuck::bytes_of(&header))?;
            partial.write_all(&body)?;
            put_in_place(partial, file)
        };
        at_path(file, write())
    }
}

/// A mapped file whose header has been read.
pub(super) struct Prepared {
    path: PathBuf,
    header: Header,
    body: OwnedBytes,
}

impl Prepared {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = map(path)?;
        if bytes.len() < size_of::<Header>() || !bytes.starts_with(&MAGIC) {
            return Err(EncoderError::Damaged(path.to_owned()));
        }
        let (header, body) = bytes.split(size_of::<Header>());
        Ok(Self { path: path.to_owned(), header: bytemuck::pod_read_unaligned(&header), body })
    }

    pub fn id(&self) -> u64 {
        self.header.id
    }

    pub fn dimensions(&self) -> usize {
        self.header.dimensions as usize
    }

    pub fn damaged(&self) -> EncoderError {
        EncoderError::Damaged(self.path.clone())
    }

    /// Checksums the whole file, since damaged weights would give wrong vectors and no error.
    pub fn tensors(&self) -> Result<Tensors<'_>> {
        if self.header.checksum(&self.body) != self.header.checksum {
            return Err(self.damaged());
        }
        let named = SafeTensors::deserialize(&self.body).map_err(|_| self.damaged())?;
        Ok(Tensors { named, body: &self.body })
    }
}

/// The arrays of a prepared model.
pub(super) struct Tensors<'a> {
    named: SafeTensors<'a>,
    body: &'a OwnedBytes,
}

impl Tensors<'_> {
    /// An array that stays in the file.
    pub fn mapped(&self, name: &str) -> Result<OwnedBytes> {
        let bytes = self.named.tensor(name).map_err(unsupported)?.data();
        let start = bytes.as_ptr().addr() - self.body.as_ptr().addr();
        Ok(self.body.slice(start..start + bytes.len()))
    }

    /// A copy of an array, which need not be aligned in the file.
    pub fn copied<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        let bytes = self.mapped(name)?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.mapped(name)?).map_err(unsupported)
    }
}
