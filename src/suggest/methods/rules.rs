//! The papers' rules by which a sentence is admitted to a reply.
//!
//! 1. A cohesive, confidently predicted cluster gives its central sentence.
//! 2. A looser one gives the member that best recalls a sentence of the request, from a low threshold.
//! 3. Any other sentence must be found by retrieval alone, from a high threshold.

use crate::suggest::{
    Rule, SentenceEvidence,
    forecast::{Forecast, Pool, Query},
    ids::{PairIndex, SentenceId},
    train::Model,
};

/// The recall that singles out a member of a confidently predicted cluster.
pub const LOW_RECALL: f32 = 0.1;
/// The recall at which a sentence is taken with no prediction behind it.
const HIGH_RECALL: f32 = 0.7;
/// Matching a sentence of fewer terms than this is easy, and means little.
const FEWEST_MATCHED: usize = 3;
/// Retrieval alone looks through the replies of this many neighbours, the likest by text.
const SEARCHED: usize = 20;

/// Rule 2: of some members of a cluster, the first of those with the best recall.
pub fn best_match(
    model: &Model,
    query: &Query,
    members: impl DoubleEndedIterator<Item = SentenceId>,
) -> Option<SentenceId> {
    let recalls = members.map(|it| (it, query.recall(model.history.sentences.terms(it)).0));
    let matches = recalls.filter(|(_, recall)| *recall >= LOW_RECALL);
    matches.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
}

/// A sentence that all but repeats one of the request's.
#[derive(Clone, Copy)]
pub struct Retrieved {
    pub sentence: SentenceId,
    pub source: PairIndex,
    pub recall: f32,
}

/// Rule 3 as published: the sentence with the best recall, if that is high.
pub fn retrieved(model: &Model, query: &Query, pool: &Pool) -> Option<Retrieved> {
    let mut likest: Vec<_> = pool.independent().collect();
    likest.sort_by(|a, b| b.resemblance.document.total_cmp(&a.resemblance.document));
    let sentences = likest.into_iter().take(SEARCHED).flat_map(|neighbour| {
        model.history.layout(neighbour.pair).iter().map(|placed| (placed.sentence, neighbour.pair))
    });
    let matches = sentences.filter_map(|(sentence, source)| {
        let terms = model.history.sentences.terms(sentence);
        let (recall, matched) = query.recall(terms);
        // A sentence that only repeats the request answers nothing.
        let is_found = recall >= HIGH_RECALL && matched >= FEWEST_MATCHED && terms.len() > matched;
        is_found.then_some(Retrieved { sentence, source, recall })
    });
    matches.rev().max_by(|a, b| a.recall.total_cmp(&b.recall))
}

/// Why a sentence is in a reply. A retrieved one has its `score` in place of its cluster's probability.
pub fn evidence(
    model: &Model,
    forecast: &Forecast,
    sentence: SentenceId,
    rule: Rule,
    score: Option<f32>,
) -> SentenceEvidence {
    let cluster = model.sentences.of(sentence);
    SentenceEvidence {
        cluster: cluster.0,
        probability: score.unwrap_or_else(|| forecast.probability(cluster)),
        cohesion: model.sentences.get(cluster).cohesion,
        rule,
        words: Vec::new(),
    }
}
