//! Finding the pairs that share terms with a text: tantivy for the snapshot, a map for the tail.

use std::{cmp::Reverse, collections::BTreeMap, io, path::Path, path::PathBuf, sync::Arc};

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
    learn::statistics::mean,
    simd::LANES,
    suggest::{
        ids::PairIndex,
        snapshot::{Bulk, Column},
    },
    text::{Term, term_set},
};

/// The usual parameters of BM25.
const K1: f32 = 1.2;
const B: f32 = 0.75;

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
    /// BM25's factor for the length of each document that can be found so far.
    shortness: Vec<f32>,
    /// The same for the documents that wait for their pairs to be added, the next one last.
    waiting: Vec<f32>,
    /// The terms of each later pair, and the same inverted.
    tail: Vec<(bool, Vec<Term>)>,
    postings: FxHashMap<(Partition, Term), Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Stored(BTreeMap<PathBuf, Bulk>, Column<f32>, Vec<(bool, Vec<Term>)>);

impl From<Index> for Stored {
    fn from(index: Index) -> Self {
        Self((*index.files.0).clone(), index.shortness.into(), index.tail)
    }
}

impl TryFrom<Stored> for Index {
    type Error = tantivy::TantivyError;

    fn try_from(Stored(files, shortness, tail): Stored) -> tantivy::Result<Self> {
        let files = Files(Arc::new(files));
        let reader = tantivy::Index::open(files.clone())?
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            .try_into()?;
        let mut index = Self {
            files,
            searcher: reader.searcher(),
            shortness: shortness.parts().concat(),
            waiting: Vec::new(),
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
    /// The pairs after the first `known` are not found until they are [added](Self::add).
    pub fn new(readings: &[Reading], known: usize) -> tantivy::Result<Self> {
        let mut schema = Schema::builder();
        for name in ["independent", "accepted"] {
            schema.add_u64_field(name, NumericOptions::from(INDEXED).set_fieldnorm());
        }
        let folder = RamDirectory::create();
        let builder = tantivy::Index::builder().schema(schema.build());
        let mut writer = builder.single_segment_index_writer(folder.clone(), 15_000_000)?;
        let mut lengths = Vec::with_capacity(readings.len());
        for reading in readings {
            let (mut entry, terms) = (TantivyDocument::new(), document(reading));
            terms
                .iter()
                .for_each(|&term| entry.add_u64(Partition::of(reading).field(), term.into()));
            lengths.push(terms.len() as f32);
            writer.add_document(entry)?;
        }
        let mut files = BTreeMap::new();
        for path in writer.finalize()?.directory().list_managed_files() {
            files.insert(path.clone(), Bulk(OwnedBytes::new(folder.atomic_read(&path)?)));
        }
        let mean = mean(lengths.iter().copied()).unwrap_or(0.0).max(1.0) as f32;
        let shortness = |length: &f32| 1.0 / (1.0 + K1 * (1.0 - B + B * length / mean));
        let found = Column::from(lengths[..known].iter().map(shortness).collect::<Vec<_>>());
        let waiting = lengths[known..].iter().rev().map(shortness).collect();
        Ok(Self { waiting, ..Stored(files, found, Vec::new()).try_into()? })
    }

    pub fn add(&mut self, reading: &Reading) {
        match self.waiting.pop() {
            Some(shortness) => self.shortness.push(shortness),
            None => self.push(reading.is_independent(), document(reading)),
        }
    }

    /// Whether it has pairs that it was not made with.
    pub fn has_tail(&self) -> bool {
        !self.tail.is_empty()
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
        let mut pairs = best(&self.scores(terms, partition)?, 0, most);
        let mut scores = vec![0.0; self.tail.len()];
        for &(term, weight) in terms {
            self.postings
                .get(&(partition, term))
                .into_iter()
                .flatten()
                .for_each(|&at| scores[at as usize] += weight);
        }
        for (score, (_, terms)) in scores.iter_mut().zip(&self.tail) {
            *score /= (terms.len() as f32 + 10.0).sqrt();
        }
        pairs.extend(best(&scores, self.indexed(), most / 2));
        Ok(pairs)
    }

    /// Each document's BM25 score. A document has each term once, so that is the sum of the terms'
    /// rarities times its shortness, which is quicker to add up than a general query is to run.
    fn scores(&self, terms: &[(Term, f32)], partition: Partition) -> tantivy::Result<Vec<f32>> {
        let Some(segment) = self.searcher.segment_readers().first() else { return Ok(Vec::new()) };
        let (index, count) = (segment.inverted_index(partition.field())?, self.indexed() as f32);
        let mut scores = vec![0.0; self.indexed() as usize];
        for &(term, _) in terms {
            let postings =
                index.read_block_postings(&partition.term(term), IndexRecordOption::Basic);
            let Some(mut postings) = postings? else { continue };
            let rarity = ((count + 1.0) / (postings.doc_freq() as f32 + 0.5)).ln();
            while !postings.docs().is_empty() {
                postings.docs().iter().for_each(|&document| scores[document as usize] += rarity);
                postings.advance();
            }
        }
        scores.truncate(self.shortness.len());
        scores.iter_mut().zip(&self.shortness).for_each(|(score, shortness)| *score *= shortness);
        Ok(scores)
    }

    /// The pairs that have some term of every one of `groups`: all of the tail's, the newest first,
    /// and then the `most` with the highest scores.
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
        let query = BooleanQuery::intersection(groups.iter().map(any_of).collect());
        let top = TopDocs::with_limit(most.min(self.indexed() as usize).max(1)).order_by_score();
        let hits = self.searcher.search(&query, &top)?;
        Ok(in_tail
            .map(|at| PairIndex(self.indexed() + at as u32))
            .chain(hits.into_iter().map(|(_, address)| PairIndex(address.doc_id)))
            .collect())
    }

    fn indexed(&self) -> u32 {
        self.searcher.num_docs() as u32
    }
}

/// The `most` pairs with the highest positive scores, which are those of the pairs from `first` on.
/// The best come first, and of equals the later.
fn best(scores: &[f32], first: u32, most: usize) -> Vec<PairIndex> {
    // Positive floats are in the order of their bits.
    let (mut hits, mut floor) = (Vec::<Reverse<u64>>::new(), 0.0);
    for (chunk, scores) in scores.chunks(LANES).enumerate().rev() {
        let mut above =
            (0..).zip(scores).fold(0u32, |bits, (at, &it)| bits | u32::from(it > floor) << at);
        while above != 0 {
            let at = above.trailing_zeros();
            let pair = first + (chunk * LANES) as u32 + at;
            hits.push(Reverse(u64::from(scores[at as usize].to_bits()) << 32 | u64::from(pair)));
            above &= above - 1;
        }
        if hits.len() > 3 * most {
            floor = f32::from_bits((hits.select_nth_unstable(most).1.0 >> 32) as u32);
            hits.truncate(most);
        }
    }
    hits.sort_unstable();
    hits.into_iter().take(most).map(|hit| PairIndex(hit.0 as u32)).collect()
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

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn the_best_are_those_that_sorting_every_score_would_give() {
        let mut random = SmallRng::seed_from_u64(1);
        for (count, most) in [(0, 3), (40, 0), (5, 9), (3_000, 20), (3_000, 120)] {
            let scores: Vec<_> =
                (0..count).map(|_| f32::from(random.random_range(0..30u8))).collect();
            let mut all: Vec<_> = (7..).zip(&scores).filter(|hit| *hit.1 > 0.0).collect();
            all.sort_by(|a: &(u32, _), b| b.1.total_cmp(a.1).then(b.0.cmp(&a.0)));
            let sorted: Vec<_> = all.iter().take(most).map(|hit| PairIndex(hit.0)).collect();
            assert_eq!(best(&scores, 7, most), sorted);
        }
    }
}
