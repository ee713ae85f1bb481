//! The request features from which the decision graph and the SVMs predict.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    learn::sparse::Matrix,
    suggest::{
        history::{History, Weighted},
        ids::PairIndex,
        snapshot::{Column, Table},
    },
    text::Term,
};

/// Learners see this many of the newest pairs, and a sample of as many older ones as half that.
const NEWEST_ROWS: usize = 6_000;
const MOST_FEATURES: usize = 12_000;

/// The terms and bigrams that are common enough to learn from, each with a column.
#[derive(Debug, Serialize, Deserialize)]
pub struct Features {
    columns: Table<u32>,
    terms: Column<Term>,
}

/// The pairs that are learned from, oldest first, with a row of features for each.
pub struct Rows {
    pub pairs: Vec<PairIndex>,
    pub matrix: Matrix,
}

impl Features {
    pub fn choose(history: &History) -> (Self, Rows) {
        let older = history.newest().len().saturating_sub(NEWEST_ROWS);
        let sample =
            history.newest().skip(NEWEST_ROWS).step_by(older.div_ceil(NEWEST_ROWS / 2).max(1));
        let mut pairs: Vec<PairIndex> = history.newest().take(NEWEST_ROWS).chain(sample).collect();
        pairs.reverse();

        let mut counts = FxHashMap::<Term, u32>::default();
        for entry in pairs
            .iter()
            .flat_map(|&pair| history.vector(pair))
            .filter(|entry| entry.in_request() > 0.0)
        {
            *counts.entry(entry.term).or_default() += 1;
        }
        let mut common: Vec<_> = counts.into_iter().filter(|&(_, count)| count >= 2).collect();
        common.sort_unstable_by_key(|&(term, count)| (std::cmp::Reverse(count), term));
        let mut features = Self { columns: Table::default(), terms: Column::default() };
        for (term, _) in common.into_iter().take(MOST_FEATURES) {
            *features.columns.entry(term.into()) = features.terms.len();
            features.terms.push(term);
        }
        let mut matrix = Matrix::new(features.terms.len() as usize);
        pairs.iter().for_each(|&pair| matrix.push(features.row(history.vector(pair))));
        (features, Rows { pairs, matrix })
    }

    pub fn term(&self, column: u32) -> Term {
        self.terms.get(column)
    }

    /// The features of a request, from its vector.
    pub fn row(&self, vector: &[Weighted]) -> Vec<(u32, f32)> {
        let in_request = vector.iter().filter(|entry| entry.in_request() > 0.0);
        in_request
            .filter_map(|entry| Some((self.columns.get(entry.term.into())?, entry.in_request())))
            .collect()
    }
}
