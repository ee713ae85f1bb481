//! What a trainer can ask about everything that the engine has learned.

mod answers;
mod findings;
mod gaps;
mod map;
mod proposals;

use rustc_hash::FxHashMap;

pub(super) use answers::answers;
pub use findings::{
    Answer, Answers, Band, ClusterMap, Fact, Gap, MappedCluster, ProposedAnswer, WhatIf,
};
pub(super) use gaps::gaps;
pub(super) use map::cluster_map;
pub(super) use proposals::Proposer;

use super::{history::History, ids::PairIndex};
use crate::text::Term;

/// How many pairs a finding gives as examples.
const EXAMPLES: usize = 12;
/// How many words describe a kind of request.
const WORDS: usize = 6;

/// The features of the requests of some pairs, each with how much it sets them apart from the rest.
fn telling_terms(history: &History, pairs: &[PairIndex]) -> Vec<(Term, f32)> {
    let mut counts = FxHashMap::<Term, f32>::default();
    for entry in
        pairs.iter().flat_map(|&pair| history.vector(pair)).filter(|entry| entry.in_request() > 0.0)
    {
        *counts.entry(entry.term).or_default() += 1.0;
    }
    let score = |(term, count): (Term, f32)| {
        let expected = history.vocabulary.request_share(term) * pairs.len() as f32;
        (term, (count - 1.0) * (count / (expected + 0.5)).ln().max(0.0))
    };
    counts.into_iter().filter(|count| count.1 > 1.0).map(score).collect()
}
