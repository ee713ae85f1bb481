//! A trainer's changes, laid over the history in memory. They are never saved in a snapshot.

use rustc_hash::FxHashMap;

use super::{History, Placed};
use crate::{
    suggest::ids::PairIndex,
    text::{Term, term_set},
};

/// A reply as it is now to be suggested. With no sentences, it is withdrawn.
#[derive(Debug)]
pub(super) struct Amended {
    pub layout: Vec<Placed>,
    pub terms: Vec<Term>,
    pub carries: Vec<u8>,
}

pub(super) type Amendments = FxHashMap<PairIndex, Amended>;

impl History {
    /// From now on the pair's reply reads as `layout`, or is not offered if that is empty.
    pub fn amend(&mut self, pair: PairIndex, layout: Vec<Placed>) {
        let terms = term_set(
            layout
                .iter()
                .flat_map(|placed| self.sentences.terms(placed.sentence))
                .copied()
                .collect(),
        );
        let carry = |term: &Term| {
            self.reply_terms(pair).binary_search(term).map_or(u8::MAX, |at| self.carries(pair)[at])
        };
        let carries = terms.iter().map(carry).collect();
        self.amendments.insert(pair, Amended { layout, terms, carries });
    }

    /// Takes back every amendment.
    pub fn unamend(&mut self) {
        self.amendments.clear();
        self.sentences.forget_corrected();
    }
}
