//! The kinds of request that suggestions serve badly, and often enough to be worth a written answer.

use super::{EXAMPLES, Gap, WORDS, telling_terms};
use crate::{
    suggest::{Selection, history::Spellings, ids::PairIndex, meta::Meta, train::Model},
    text::Term,
};

const MOST_GAPS: usize = 30;
const FEWEST_REQUESTS: usize = 3;
/// A suggestion with a lower F than this against the reply sent was heavily changed.
const HEAVILY_CHANGED: f32 = 0.5;
/// A word in more than this share of all requests names no kind.
const TOO_COMMON: f32 = 0.08;

pub(in crate::suggest) fn gaps(
    model: &Model,
    meta: &Meta,
    spellings: &Spellings,
    selection: Selection,
) -> Vec<Gap> {
    let history = &model.history;
    // A request is served if its suggestion was really close, or was ready and not far off.
    let unserved = meta.past().filter_map(|past| {
        let choice = past.choice(selection);
        let f = choice.map_or(0.0, |choice| choice.real.f());
        let was_ready =
            choice.is_some_and(|choice| choice.estimate.precision >= selection.ready_precision);
        (f < if was_ready { HEAVILY_CHANGED } else { selection.ready_precision })
            .then_some((past.experience.pair, f))
    });
    let mut left: Vec<(PairIndex, f32)> = unserved.collect();
    let mut gaps = Vec::new();
    while gaps.len() < MOST_GAPS {
        let mut weights = rustc_hash::FxHashMap::<Term, (usize, f32)>::default();
        for &(pair, f) in &left {
            for entry in history.vector(pair).iter().filter(|entry| entry.in_request() > 0.0) {
                let weight = weights.entry(entry.term).or_default();
                *weight = (
                    weight.0 + 1,
                    weight.1
                        + (1.0 - f) * entry.in_request() * history.vocabulary.rarity(entry.term),
                );
            }
        }
        let naming = weights.into_iter().filter(|(term, weight)| {
            weight.0 >= FEWEST_REQUESTS && history.vocabulary.request_share(*term) <= TOO_COMMON
        });
        let Some((term, _)) = naming.max_by(|a, b| a.1.1.total_cmp(&b.1.1)) else { break };
        let has_term = |(pair, _): &mut (PairIndex, f32)| {
            history.vector(*pair).iter().any(|entry| entry.term == term && entry.in_request() > 0.0)
        };
        let members: Vec<(PairIndex, f32)> = left.extract_if(.., has_term).collect();
        let pairs: Vec<PairIndex> = members.iter().map(|member| member.0).collect();
        let terms = telling_terms(history, &pairs).into_iter().chain([(term, f32::MAX)]);
        gaps.push(Gap {
            words: spellings.strongest(&history.vocabulary, terms, WORDS),
            requests: members.len(),
            rewritten: members
                .iter()
                .filter(|&&(pair, f)| f < HEAVILY_CHANGED && history.get(pair).is_taught())
                .count(),
            f: members.iter().map(|member| member.1).sum::<f32>() / members.len() as f32,
            examples: pairs.iter().take(EXAMPLES).map(|&pair| history.get(pair).id()).collect(),
        });
    }
    gaps.retain(|gap| !gap.words.is_empty());
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.requests));
    gaps
}
