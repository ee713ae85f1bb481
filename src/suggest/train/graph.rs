//! The decision graph that predicts a reply's cluster from the words of its request.

use serde::{Deserialize, Serialize};

use super::{
    clusters::{BACKGROUND, Clusters},
    features::Rows,
};
use crate::{
    learn::graph::{Graph, Step},
    suggest::ids::PairIndex,
};

/// The graph tells this many clusters apart. The rest share one class, but are counted in its leaves.
const MOST_CLASSES: usize = 100;
/// A leaf remembers this many of its newest pairs.
const LEAF_MEMORY: usize = 400;

/// The decision graph, with the pairs that reached each leaf.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReplyGraph {
    graph: Graph,
    /// Oldest first.
    leaves: Vec<Vec<PairIndex>>,
}

impl ReplyGraph {
    pub fn fit(replies: &Clusters<PairIndex>, rows: &Rows) -> Self {
        // Clusters are numbered heaviest first.
        let class = |&pair: &PairIndex| {
            Some(replies.of(pair))
                .filter(|&cluster| cluster.index() < MOST_CLASSES)
                .unwrap_or(BACKGROUND)
                .0
        };
        let graph = Graph::fit(&rows.matrix, &rows.pairs.iter().map(class).collect::<Vec<_>>());
        let mut fitted = Self { leaves: vec![Vec::new(); graph.nodes()], graph };
        rows.pairs
            .iter()
            .enumerate()
            .for_each(|(row, &pair)| fitted.add(pair, rows.matrix.row(row)));
        fitted
    }

    pub fn add(&mut self, pair: PairIndex, row: &[(u32, f32)]) {
        let leaf = self.leaf(row, |_| ()) as usize;
        let pairs = &mut self.leaves[leaf];
        pairs.push(pair);
        if pairs.len() > LEAF_MEMORY {
            pairs.remove(0);
        }
    }

    /// The newest pairs that reached the same leaf as `row`, oldest first.
    pub fn pairs_like(&self, row: &[(u32, f32)]) -> &[PairIndex] {
        &self.leaves[self.leaf(row, |_| ()) as usize]
    }

    pub fn leaf(&self, row: &[(u32, f32)], visit: impl FnMut(Step)) -> u32 {
        self.graph.leaf(|feature| row.iter().any(|entry| entry.0 == feature), visit)
    }
}
