//! The words of the history as they are spelled, since terms are only hashes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Vocabulary, partition_point};
use crate::{
    suggest::snapshot::{Ragged, Table},
    text::{Case, Key, Language, NEGATION_TERM, Term, Worded},
};

const LONGEST_WORD: usize = 60;

/// Gathers words while texts are being read, each with its term and its number of uses.
#[derive(Default)]
pub struct WordCounts(FxHashMap<Key, (Box<str>, Option<Term>, u32)>);

impl WordCounts {
    pub fn see(&mut self, text: &Worded, language: Language) {
        for (at, word) in text.words.iter().enumerate() {
            if word.case != Case::Link && word.end - word.start <= LONGEST_WORD {
                let new = || {
                    (
                        text.word(at).to_lowercase().replace('’', "'").into(),
                        language.term_of(text, word),
                        0,
                    )
                };
                self.0.entry(word.key).or_insert_with(new).2 += 1;
            }
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (key, word) in other.0 {
            self.0.entry(key).and_modify(|known| known.2 += word.2).or_insert(word);
        }
        self
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Spellings {
    /// In lower case. The first `sorted` are in order, and the rest are in `tail` too.
    words: Ragged<u8>,
    sorted: u32,
    tail: BTreeSet<Box<str>>,
    /// For each term, the place of its commonest word.
    by_term: Table<u32>,
}

impl Spellings {
    pub fn new(counts: WordCounts) -> Self {
        let mut words: Vec<_> = counts.0.into_values().collect();
        words.sort_unstable();
        let mut spellings = Self { sorted: words.len() as u32, ..Self::default() };
        for (place, (word, term, uses)) in (0..).zip(&words) {
            spellings.words.push(word.as_bytes());
            if let Some(term) = *term
                && spellings
                    .by_term
                    .get(term.into())
                    .is_none_or(|known| words[known as usize].2 < *uses)
            {
                *spellings.by_term.entry(term.into()) = place;
            }
        }
        spellings
    }

    pub fn add(&mut self, counts: WordCounts) {
        for (word, term, _) in counts.0.into_values() {
            if let Some(term) = term.filter(|&term| self.by_term.get(term.into()).is_none()) {
                *self.by_term.entry(term.into()) = self.words.len();
                self.words.push(word.as_bytes());
            }
            self.tail.insert(word);
        }
    }

    fn word(&self, place: u32) -> &str {
        str::from_utf8(self.words.row(place)).unwrap_or_default()
    }

    /// The words that begin with a lower-case `prefix`.
    pub fn starting_with<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let first = partition_point(self.sorted, |at| self.word(at) < prefix);
        let tail = self.tail.range(Box::from(prefix)..).map(AsRef::as_ref);
        let matches = move |word: &&str| word.starts_with(prefix);
        tail.take_while(matches)
            .chain((first..self.sorted).map(|at| self.word(at)).take_while(matches))
    }

    /// A term or bigram in words. Links and words of other languages have no spelling.
    pub fn spell(&self, vocabulary: &Vocabulary, term: Term) -> String {
        let single = |term: Term| {
            if term == NEGATION_TERM {
                "not"
            } else {
                self.by_term.get(term.into()).map_or("…", |place| self.word(place))
            }
        };
        vocabulary
            .parts(term)
            .map_or_else(|| single(term).to_owned(), |parts| parts.map(single).join(" "))
    }

    /// The words for the `most` terms with the highest positive scores, none within another.
    pub fn strongest(
        &self,
        vocabulary: &Vocabulary,
        terms: impl Iterator<Item = (Term, f32)>,
        most: usize,
    ) -> Vec<String> {
        let mut terms: Vec<_> = terms.filter(|term| term.1 > 0.0).collect();
        terms.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut words: Vec<String> = Vec::new();
        for word in terms.into_iter().take(3 * most).map(|term| self.spell(vocabulary, term.0)) {
            let is_told = word
                .split(' ')
                .all(|part| words.iter().any(|told| told.split(' ').any(|other| other == part)));
            words.extend((!is_told && !word.contains('…')).then_some(word));
            if words.len() == most {
                break;
            }
        }
        words
    }
}
