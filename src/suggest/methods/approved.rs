//! Approved answers as drafts. Each is considered for every request, and only ever whole.

use rustc_hash::FxHashMap;

use crate::{
    learn::ranking::descending,
    suggest::{
        forecast::Neighbour,
        ids::PairIndex,
        usefulness::{Draft, Scorer},
    },
};

/// An answer is scored as the reply to its first example, and to this many of the closest.
const CLOSEST_TRIED: usize = 2;

/// The best that a reply scores with any of some pairs that have it as its source.
pub fn best_example<'a>(
    scorer: &Scorer<'a>,
    examples: impl Iterator<Item = PairIndex>,
) -> Option<Draft<'a>> {
    let Scorer { model, query, pool, .. } = scorer;
    let offerable =
        examples.filter(|&pair| model.history.get(pair).suits(query.now, pool.language));
    let mut examples: Vec<_> = offerable.map(|pair| Neighbour::new(model, query, pair)).collect();
    examples.get_mut(1..)?.sort_by(|a, b| b.closeness.total_cmp(&a.closeness));
    let drafts = examples.into_iter().take(1 + CLOSEST_TRIED).map(|example| scorer.whole(example));
    drafts.max_by(|a, b| a.score.total_cmp(&b.score))
}

pub(super) fn drafts<'a>(scorer: &Scorer<'a>) -> impl Iterator<Item = Draft<'a>> {
    scorer.model.approved.iter().enumerate().filter_map(|(at, answer)| {
        Some(Draft { approved: Some(at), ..best_example(scorer, answer.examples.clone())? })
    })
}

/// One draft for each wording, the best first. An approved answer stands for the past replies that
/// have its wording, and takes their score if that is higher.
pub(super) fn best_of_each_wording<'a>(
    scorer: &Scorer,
    mut drafts: Vec<&Draft<'a>>,
) -> Vec<Draft<'a>> {
    drafts.sort_by_key(|draft| descending(draft.score));
    let mut places = FxHashMap::with_capacity_and_hasher(drafts.len(), Default::default());
    let mut kept: Vec<Draft> = Vec::with_capacity(drafts.len());
    for draft in drafts {
        let place = *places.entry(scorer.model.wording_of(&draft.layout)).or_insert(kept.len());
        match kept.get_mut(place) {
            None => kept.push(draft.clone()),
            Some(best) if best.approved.is_none() && draft.approved.is_some() => {
                *best = Draft { score: best.score, cues: best.cues, ..draft.clone() }
            }
            Some(_) => {}
        }
    }
    kept
}
