//! The words of the history as they are spelled, since terms are only hashes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{history::partition_point, snapshot::Ragged};
use crate::text::{Case, Key, Worded};

const LONGEST_WORD: usize = 60;

/// Gathers words while texts are being read.
#[derive(Default)]
pub(super) struct Gathered(FxHashMap<Key, Box<str>>);

impl Gathered {
    pub fn see(&mut self, text: &Worded) {
        for (at, word) in text.words.iter().enumerate() {
            if word.case != Case::Link && word.end - word.start <= LONGEST_WORD {
                self.0
                    .entry(word.key)
                    .or_insert_with(|| text.word(at).to_lowercase().replace('’', "'").into());
            }
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}

/// Lower-case words, sorted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Spellings {
    sorted: Ragged<u8>,
    tail: BTreeSet<Box<str>>,
}

impl Spellings {
    pub fn new(gathered: Gathered) -> Self {
        let mut words: Vec<_> = gathered.0.into_values().collect();
        words.sort_unstable();
        let mut spellings = Self::default();
        words.iter().for_each(|word| spellings.sorted.push(word.as_bytes()));
        spellings
    }

    pub fn add(&mut self, gathered: Gathered) {
        self.tail.extend(gathered.0.into_values());
    }

    /// The words that begin with a lower-case `prefix`.
    pub fn starting_with<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let first =
            partition_point(self.sorted.len(), |at| self.sorted.row(at) < prefix.as_bytes());
        let sorted =
            (first..self.sorted.len()).filter_map(|at| str::from_utf8(self.sorted.row(at)).ok());
        let tail = self.tail.range(Box::from(prefix)..).map(AsRef::as_ref);
        let matches = move |word: &&str| word.starts_with(prefix);
        tail.take_while(matches).chain(sorted.take_while(matches))
    }
}
