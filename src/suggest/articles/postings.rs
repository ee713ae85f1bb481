//! An inverted index of TF-IDF vectors, which gives a request's cosine with thousands at once.

use rustc_hash::FxHashMap;

use crate::{suggest::history::Weighted, text::Term};

#[derive(Default)]
pub(super) struct Postings {
    /// For each term, the number of each vector that has it, with its weight there.
    by_term: FxHashMap<Term, Vec<(u32, f32)>>,
    count: usize,
}

impl Postings {
    /// Adds a pair's vector, and gives its number.
    pub fn add(&mut self, vector: &[Weighted]) -> usize {
        for entry in vector {
            self.by_term
                .entry(entry.term)
                .or_default()
                .push((self.count as u32, entry.in_document()));
        }
        self.count += 1;
        self.count - 1
    }

    /// By number.
    pub fn cosines(&self, request: &[Weighted]) -> Vec<f32> {
        let mut cosines = vec![0.0; self.count];
        for entry in request {
            for &(number, weight) in self.by_term.get(&entry.term).into_iter().flatten() {
                cosines[number as usize] += entry.in_document() * weight;
            }
        }
        cosines
    }
}
