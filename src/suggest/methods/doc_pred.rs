//! Doc-Pred: a decision graph predicts a cluster of replies, and one of them is offered.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Context, Proposal};
use crate::{
    learn::graph::{Graph, Step},
    suggest::{
        Evidence,
        clusters::{BACKGROUND, Clusters},
        features::Rows,
    },
};

/// The graph tells this many clusters apart. The rest share one class, but are counted in its leaves.
const MOST_CLASSES: usize = 100;
/// A leaf remembers this many of its newest pairs.
const LEAF_MEMORY: usize = 400;
/// A cluster is predicted if it has this share of the likeliest cluster's probability.
const PLAUSIBLE: f32 = 0.1;

/// The decision graph, with the pairs that reached each leaf.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::suggest) struct ReplyGraph {
    graph: Graph,
    /// Oldest first.
    leaves: Vec<Vec<u32>>,
}

impl ReplyGraph {
    pub fn fit(replies: &Clusters, rows: &Rows) -> Self {
        // Clusters are numbered heaviest first.
        let class = |&pair: &u32| {
            Some(replies.of(pair))
                .filter(|&cluster| (cluster as usize) < MOST_CLASSES)
                .unwrap_or(BACKGROUND)
        };
        let graph = Graph::fit(&rows.matrix, &rows.pairs.iter().map(class).collect::<Vec<_>>());
        let mut fitted = Self { leaves: vec![Vec::new(); graph.nodes()], graph };
        rows.pairs
            .iter()
            .enumerate()
            .for_each(|(row, &pair)| fitted.add(pair, rows.matrix.row(row)));
        fitted
    }

    pub fn add(&mut self, pair: u32, row: &[(u32, f32)]) {
        let leaf = self.leaf(row, |_| ()) as usize;
        let pairs = &mut self.leaves[leaf];
        pairs.push(pair);
        if pairs.len() > LEAF_MEMORY {
            pairs.remove(0);
        }
    }

    pub fn leaf(&self, row: &[(u32, f32)], visit: impl FnMut(Step)) -> u32 {
        self.graph.leaf(|feature| row.iter().any(|entry| entry.0 == feature), visit)
    }
}

pub(super) fn propose(context: Context) -> Option<Proposal> {
    let model = context.model;
    let leaf = model.graph.leaf(&context.query.row, |_| ());
    // For each cluster, its aged count in the leaf and its newest pair there.
    let mut counts = FxHashMap::<u32, (f32, u32)>::default();
    let (mut total, mut heaviest) = (0.0, 0.0f32);
    for &pair in model.graph.leaves[leaf as usize].iter().filter(|&&pair| context.may_offer(pair)) {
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
    Some(context.whole_reply(pair, confidence, Evidence::Predicted { path: Vec::new(), cluster }))
}
