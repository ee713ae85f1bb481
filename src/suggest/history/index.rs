//! Finding the pairs that share terms with a text: tantivy for the snapshot, a map for the tail.

use std::{collections::BTreeMap, io, path::Path, path::PathBuf, sync::Arc};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tantivy::{
    Directory, ReloadPolicy, Searcher, TantivyDocument,
    collector::TopDocs,
    directory::{
        DirectoryLock, FileHandle, Lock, OwnedBytes, RamDirectory, WatchCallback, WatchHandle,
        WritePtr,
        error::{DeleteError, LockError, OpenReadError, OpenWriteError},
    },
    query::{BooleanQuery, Query, TermQuery},
    schema::{Field, INDEXED, IndexRecordOption, NumericOptions, Schema},
};

use super::Reading;
use crate::{
    suggest::{ids::PairIndex, snapshot::Bulk},
    text::{Term, term_set},
};

/// Accepted suggestions are indexed apart, so that they never crowd out what people wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Partition {
    Independent,
    Accepted,
}

impl Partition {
    pub const ALL: [Self; 2] = [Self::Independent, Self::Accepted];

    fn of(reading: &Reading) -> Self {
        if reading.is_independent() { Self::Independent } else { Self::Accepted }
    }

    fn field(self) -> Field {
        Field::from_field_id(self as u32)
    }

    fn term(self, term: Term) -> tantivy::Term {
        tantivy::Term::from_field_u64(self.field(), term.into())
    }
}

/// A document is a request with its reply. Its number is its pair's.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
#[derive(Clone)]
pub struct Index {
    files: Files,
    searcher: Searcher,
    /// The terms of each later pair, and the same inverted.
    tail: Vec<(bool, Vec<Term>)>,
    postings: FxHashMap<(Partition, Term), Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Stored(BTreeMap<PathBuf, Bulk>, Vec<(bool, Vec<Term>)>);

impl From<Index> for Stored {
    fn from(index: Index) -> Self {
        Self((*index.files.0).clone(), index.tail)
    }
}

impl TryFrom<Stored> for Index {
    type Error = tantivy::TantivyError;

    fn try_from(Stored(files, tail): Stored) -> tantivy::Result<Self> {
        let files = Files(Arc::new(files));
        let reader = tantivy::Index::open(files.clone())?
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            .try_into()?;
        let mut index = Self {
            files,
            searcher: reader.searcher(),
            tail: Vec::new(),
            postings: FxHashMap::default(),
        };
        tail.into_iter().for_each(|(independent, terms)| index.push(independent, terms));
        Ok(index)
    }
}

fn document(reading: &Reading) -> Vec<Term> {
    term_set([reading.request.terms.as_slice(), &reading.searchable].concat())
}

impl Index {
    /// Indexes our own terms, so that tantivy's stems cannot differ from the rest of the engine's.
    pub fn new(readings: &[Reading]) -> tantivy::Result<Self> {
        let mut schema = Schema::builder();
        for name in ["independent", "accepted"] {
            schema.add_u64_field(name, NumericOptions::from(INDEXED).set_fieldnorm());
        }
        let folder = RamDirectory::create();
        let builder = tantivy::Index::builder().schema(schema.build());
        let mut writer = builder.single_segment_index_writer(folder.clone(), 15_000_000)?;
        for reading in readings {
            let mut entry = TantivyDocument::new();
            document(reading)
                .into_iter()
                .for_each(|term| entry.add_u64(Partition::of(reading).field(), term.into()));
            writer.add_document(entry)?;
        }
        let mut files = BTreeMap::new();
        for path in writer.finalize()?.directory().list_managed_files() {
            files.insert(path.clone(), Bulk(OwnedBytes::new(folder.atomic_read(&path)?)));
        }
        Stored(files, Vec::new()).try_into()
    }

    pub fn add(&mut self, reading: &Reading) {
        self.push(reading.is_independent(), document(reading));
    }

    fn push(&mut self, independent: bool, terms: Vec<Term>) {
        let partition = if independent { Partition::Independent } else { Partition::Accepted };
        terms.iter().for_each(|&term| {
            self.postings.entry((partition, term)).or_default().push(self.tail.len() as u32)
        });
        self.tail.push((independent, terms));
    }

    /// The best `most` pairs of the snapshot for some weighted terms, and then a share as many of the tail.
    pub fn similar(
        &self,
        terms: &[(Term, f32)],
        partition: Partition,
        most: usize,
    ) -> tantivy::Result<Vec<PairIndex>> {
        let query = BooleanQuery::new_multiterms_query(
            terms.iter().map(|term| partition.term(term.0)).collect(),
        );
        let mut pairs: Vec<PairIndex> =
            self.top(&query, most)?.into_iter().map(|hit| hit.1).collect();
        let mut scores = vec![0.0; self.tail.len()];
        for &(term, weight) in terms {
            self.postings
                .get(&(partition, term))
                .into_iter()
                .flatten()
                .for_each(|&at| scores[at as usize] += weight);
        }
        let shortness = |at: usize| 1.0 / (self.tail[at].1.len() as f32 + 10.0).sqrt();
        let mut hits: Vec<(f32, PairIndex)> = (scores.into_iter().enumerate())
            .filter(|hit| hit.1 > 0.0)
            .map(|(at, score)| (score * shortness(at), PairIndex(self.indexed() + at as u32)))
            .collect();
        if hits.len() > most / 2 {
            hits.select_nth_unstable_by(most / 2, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            hits.truncate(most / 2);
        }
        pairs.extend(hits.into_iter().map(|hit| hit.1));
        Ok(pairs)
    }

    /// The pairs that have some term of every one of `groups`: the tail's newest first, then by score.
    pub fn with_all(&self, groups: &[Vec<Term>], most: usize) -> tantivy::Result<Vec<PairIndex>> {
        let has_all = |terms: &[Term]| {
            groups.iter().all(|group| group.iter().any(|term| terms.binary_search(term).is_ok()))
        };
        let in_tail = (0..self.tail.len()).rev().filter(|&at| has_all(&self.tail[at].1));
        let any_of = |group: &Vec<Term>| -> Box<dyn Query> {
            let terms =
                group.iter().flat_map(|&term| Partition::ALL.map(|partition| partition.term(term)));
            let query = |term| -> Box<dyn Query> {
                Box::new(TermQuery::new(term, IndexRecordOption::Basic))
            };
            Box::new(BooleanQuery::union(terms.map(query).collect()))
        };
        let hits =
            self.top(&BooleanQuery::intersection(groups.iter().map(any_of).collect()), most)?;
        Ok(in_tail
            .map(|at| PairIndex(self.indexed() + at as u32))
            .chain(hits.into_iter().map(|hit| hit.1))
            .take(most)
            .collect())
    }

    fn indexed(&self) -> u32 {
        self.searcher.num_docs() as u32
    }

    fn top(&self, query: &dyn Query, most: usize) -> tantivy::Result<Vec<(f32, PairIndex)>> {
        let most = most.min(self.indexed() as usize);
        if most == 0 {
            return Ok(Vec::new());
        }
        let hits = self.searcher.search(query, &TopDocs::with_limit(most).order_by_score())?;
        Ok(hits.into_iter().map(|(score, address)| (score, PairIndex(address.doc_id))).collect())
    }
}

/// Lets tantivy read its files from within the snapshot, under the snapshot's one checksum.
#[derive(Clone, Debug)]
struct Files(Arc<BTreeMap<PathBuf, Bulk>>);

impl Files {
    fn bytes(&self, path: &Path) -> Result<&OwnedBytes, OpenReadError> {
        self.0
            .get(path)
            .map(|file| &file.0)
            .ok_or_else(|| OpenReadError::FileDoesNotExist(path.into()))
    }
}

impl Directory for Files {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(self.bytes(path)?.clone()))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.0.contains_key(path))
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Ok(self.bytes(path)?.to_vec())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError {
            io_error: Arc::new(io::ErrorKind::ReadOnlyFilesystem.into()),
            filepath: path.into(),
        })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(io::ErrorKind::ReadOnlyFilesystem.into(), path.into()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn acquire_lock(&self, _: &Lock) -> Result<DirectoryLock, LockError> {
        Ok(Box::new(()).into())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
