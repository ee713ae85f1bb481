//! Doc-Pred: a decision graph predicts a cluster of replies, and one of them is offered.

use rustc_hash::FxHashMap;

use super::{Context, Proposal};
use crate::suggest::{
    Evidence,
    ids::{ClusterId, PairIndex},
    train::BACKGROUND,
};

/// A cluster is predicted if it has this share of the likeliest cluster's probability.
const PLAUSIBLE: f32 = 0.1;

pub(super) fn propose(context: Context) -> Option<Proposal> {
    let model = context.model;
    let leaf = model.graph.pairs_like(&context.query.row);
    // For each cluster, its aged count in the leaf and its newest pair there.
    let mut counts = FxHashMap::<ClusterId, (f32, PairIndex)>::default();
    let (mut total, mut heaviest) = (0.0, 0.0f32);
    for &pair in leaf.iter().filter(|&&pair| context.may_offer(pair)) {
        let weight =
            if model.published { 1.0 } else { model.weighting.by_age(model.history.age(pair)) };
        let count = counts.entry(model.replies.of(pair)).or_default();
        *count = (count.0 + weight, pair);
        (total, heaviest) = (total + weight, heaviest.max(weight));
    }
    counts.remove(&BACKGROUND);
    let (&likeliest, &(most, _)) = counts.iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let pair = if model.published {
        model.replies.get(likeliest).central
    } else {
        let floor = if context.shown.is_empty() { PLAUSIBLE * most } else { 0.0 };
        counts.retain(|_, count| count.0 >= floor);
        let voters = context
            .forecast
            .voters
            .iter()
            .map(|voter| voter.pair)
            .filter(|&pair| counts.contains_key(&model.replies.of(pair)));
        let stock = counts
            .iter()
            .flat_map(|(&cluster, count)| [count.1, model.replies.get(cluster).central]);
        context.best_reply(voters.chain(stock.filter(|&pair| {
            context.may_offer(pair) && counts.contains_key(&model.replies.of(pair))
        })))?
    };
    let cluster = if model.published { likeliest } else { model.replies.of(pair) };
    // One more pair of some other kind is always possible, so a small leaf is never certain.
    let confidence = counts[&cluster].0 / (total + 0.5 * heaviest).max(f32::MIN_POSITIVE);
    Some(context.whole_reply(
        pair,
        confidence,
        Evidence::Predicted { path: Vec::new(), cluster: cluster.0 },
    ))
}
