//! A decision graph (Oliver, 1993): a decision tree whose branches may join again.
//!
//! It grows depth first. A leaf is split on the feature that most shortens the message, and each
//! new leaf is at once joined to another wherever that shortens it too, so that what a tree would
//! learn twice is learned once, from all the rows. Growth stops when no step shortens the message.

use serde::{Deserialize, Serialize};

use super::sparse::Matrix;

/// The nats for saying that a node is a split, and for its two new leaves.
const SPLIT_OVERHEAD: f64 = 2.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Node {
    Leaf,
    Split { feature: u32, present: u32, absent: u32 },
    Join { into: u32 },
}

/// A fitted graph over binary features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    nodes: Vec<Node>,
}

/// One test on the way to a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The column that was looked for.
    pub feature: u32,
    /// Whether the row has it.
    pub present: bool,
}

impl Graph {
    /// Learns to tell `classes`, one for each row, from the columns that each row has.
    pub fn fit(matrix: &Matrix, classes: &[u32]) -> Self {
        let coder = Coder::new(classes);
        let mut rows: Vec<u32> = (0..classes.len() as u32).collect();
        rows.sort_by_key(|&row| classes[row as usize]);
        let mut growth = Growth {
            matrix,
            classes,
            nodes: vec![Node::Leaf],
            leaves: vec![coder.leaf(0, rows, classes)],
            pending: vec![0],
            coder,
        };
        while let Some(node) = growth.pending.pop() {
            growth.split(node);
        }
        Self { nodes: growth.nodes }
    }

    /// The leaf that a row reaches. `visit` is told of each test on the way.
    pub fn leaf(&self, has: impl Fn(u32) -> bool, mut visit: impl FnMut(Step)) -> u32 {
        let mut at = 0;
        loop {
            at = match self.nodes[at as usize] {
                Node::Leaf => return at,
                Node::Join { into } => into,
                Node::Split { feature, present, absent } => {
                    let step = Step { feature, present: has(feature) };
                    visit(step);
                    if step.present { present } else { absent }
                }
            };
        }
    }

    /// One more than the highest number that a leaf can have.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }
}

/// Codes a leaf's classes adaptively, under a Dirichlet prior centred on the base rates.
struct Coder {
    /// The logarithm of the rising factorial of each class's prior count, by the number of rows.
    by_class: Vec<Vec<f64>>,
    /// The same for the prior's total.
    by_total: Vec<f64>,
}

struct Leaf {
    node: u32,
    /// Sorted by class.
    rows: Vec<u32>,
    counts: Vec<usize>,
    length: f64,
}

impl Coder {
    fn new(classes: &[u32]) -> Self {
        let mut counts = vec![0; classes.iter().max().map_or(0, |&class| class as usize + 1)];
        classes.iter().for_each(|&class| counts[class as usize] += 1);
        let concentration = (counts.len() as f64 / 4.0).max(2.0);
        let rising = |count: usize| {
            let prior = concentration * count as f64 / classes.len() as f64;
            let mut sums = vec![0.0];
            (0..count).for_each(|seen| sums.push(sums[seen] + (prior + seen as f64).ln()));
            sums
        };
        Self { by_total: rising(classes.len()), by_class: counts.into_iter().map(rising).collect() }
    }

    fn length(&self, counts: impl Iterator<Item = usize>) -> f64 {
        let (mut total, mut saved) = (0, 0.0);
        for (count, rising) in counts.zip(&self.by_class) {
            total += count;
            saved += rising[count];
        }
        self.by_total[total] - saved
    }

    fn leaf(&self, node: u32, rows: Vec<u32>, classes: &[u32]) -> Leaf {
        let mut counts = vec![0; self.by_class.len()];
        rows.iter().for_each(|&row| counts[classes[row as usize] as usize] += 1);
        Leaf { node, rows, length: self.length(counts.iter().copied()), counts }
    }
}

struct Growth<'a> {
    matrix: &'a Matrix,
    classes: &'a [u32],
    coder: Coder,
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    pending: Vec<u32>,
}

impl Growth<'_> {
    fn split(&mut self, node: u32) {
        let Some(at) = self.leaves.iter().position(|leaf| leaf.node == node) else { return };
        let Some(feature) = self.best_feature(&self.leaves[at]) else { return };
        let has = |row: &u32| self.matrix.row(*row as usize).iter().any(|entry| entry.0 == feature);
        let (with, without) = self.leaves.swap_remove(at).rows.into_iter().partition(has);
        // The branch with the word is explored first: it is the smaller, and the more telling.
        let absent = self.add_leaf(without);
        let present = self.add_leaf(with);
        self.nodes[node as usize] = Node::Split { feature, present, absent };
        self.join(absent, present);
        self.join(present, absent);
    }

    fn add_leaf(&mut self, rows: Vec<u32>) -> u32 {
        let node = self.nodes.len() as u32;
        self.nodes.push(Node::Leaf);
        self.leaves.push(self.coder.leaf(node, rows, self.classes));
        self.pending.push(node);
        node
    }

    /// The feature whose split shortens the message most, if any does.
    fn best_feature(&self, leaf: &Leaf) -> Option<u32> {
        let columns = self.matrix.columns();
        let (mut rows_with, mut in_class) = (vec![0usize; columns], vec![0usize; columns]);
        let mut saving = vec![0.0; columns];
        let mut touched = Vec::new();
        let class_of = |row: &u32| self.classes[*row as usize] as usize;
        for run in leaf.rows.chunk_by(|a, b| class_of(a) == class_of(b)) {
            for &(column, _) in run.iter().flat_map(|&row| self.matrix.row(row as usize)) {
                if in_class[column as usize] == 0 {
                    touched.push(column as usize);
                }
                in_class[column as usize] += 1;
            }
            let rising = &self.coder.by_class[class_of(&run[0])];
            for column in touched.drain(..) {
                let count = std::mem::take(&mut in_class[column]);
                rows_with[column] += count;
                saving[column] += rising[count] + rising[run.len() - count] - rising[run.len()];
            }
        }
        let (rows, total) = (leaf.rows.len(), &self.coder.by_total);
        let price = (columns as f64).ln() + SPLIT_OVERHEAD;
        (0..columns)
            .filter(|&column| (1..rows).contains(&rows_with[column]))
            .map(|column| {
                let with = rows_with[column];
                (column, saving[column] + total[rows] - total[with] - total[rows - with] - price)
            })
            .filter(|&(_, saving)| saving > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(column, _)| column as u32)
    }

    /// Joins a new leaf to the leaf that it most resembles, if that shortens the message.
    fn join(&mut self, node: u32, sibling: u32) {
        let Some(at) = self.leaves.iter().position(|leaf| leaf.node == node) else { return };
        let leaf = &self.leaves[at];
        let price = ((self.leaves.len() - 1) as f64).ln();
        let partner = (self.leaves.iter().enumerate())
            .filter(|(_, other)| other.node != node && other.node != sibling)
            .map(|(index, other)| {
                let together = leaf.counts.iter().zip(&other.counts).map(|(a, b)| a + b);
                (index, leaf.length + other.length - self.coder.length(together) - price)
            })
            .filter(|&(_, saving)| saving > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((other, _)) = partner else { return };
        let both = [at.max(other), at.min(other)].map(|index| self.leaves.swap_remove(index));
        let mut rows = [both[0].rows.as_slice(), &both[1].rows].concat();
        rows.sort_by_key(|&row| self.classes[row as usize]);
        let into = self.add_leaf(rows);
        // It waits for the leaves now pending, which may yet join it.
        self.pending.rotate_right(1);
        for leaf in both {
            self.nodes[leaf.node as usize] = Node::Join { into };
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    fn sample(seed: u64, mut class: impl FnMut(&[bool]) -> bool) -> (Matrix, Vec<u32>) {
        let mut random = SmallRng::seed_from_u64(seed);
        let (mut matrix, mut classes) = (Matrix::new(12), Vec::new());
        for _ in 0..3_000 {
            let bits: Vec<bool> = (0..12).map(|_| random.random()).collect();
            matrix.push((0..12).filter(|&bit| bits[bit as usize]).map(|bit| (bit, 1.0)));
            classes.push(u32::from(class(&bits)));
        }
        (matrix, classes)
    }

    fn splits(graph: &Graph) -> usize {
        graph.nodes.iter().filter(|node| matches!(node, Node::Split { .. })).count()
    }

    #[test]
    fn joins_where_a_tree_would_repeat_itself() {
        for seed in 0..5 {
            // A tree needs six tests for this, since it must test the second pair twice.
            let (matrix, classes) = sample(seed, |bits| bits[0] && bits[1] || bits[2] && bits[3]);
            let graph = Graph::fit(&matrix, &classes);
            assert_eq!(splits(&graph), 4, "seed {seed}: {graph:?}");
            let mut class_of_leaf = std::collections::BTreeMap::new();
            for (row, class) in classes.iter().enumerate() {
                let has = |feature| matrix.row(row).iter().any(|entry| entry.0 == feature);
                assert_eq!(class_of_leaf.entry(graph.leaf(has, |_| ())).or_insert(class), &class);
            }
            assert_eq!(class_of_leaf.len(), 2);
        }
    }

    #[test]
    fn finds_nothing_in_noise() {
        let mut random = SmallRng::seed_from_u64(99);
        let (matrix, classes) = sample(7, |_| random.random());
        assert_eq!(splits(&Graph::fit(&matrix, &classes)), 0);
    }

    #[test]
    fn no_rows_give_one_leaf() {
        assert_eq!(Graph::fit(&Matrix::new(0), &[]).leaf(|_| true, |_| ()), 0);
    }
}
