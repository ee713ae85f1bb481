//! Mixture modelling that picks its own number of classes by minimum message length, after Snob
//! (Wallace and Boulton, 1968).
//!
//! A message states the classes, then each item's class, then the item given its class. One search
//! looks for the shortest message, whatever the items are: it founds, splits, merges and dissolves
//! classes, each only if that shortens the message, and reassigns the items after every round. It
//! stops when a round gains almost nothing.

mod reals;
mod words;

use rand::{SeedableRng, rngs::SmallRng};
use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::MaxNum;
use rustc_hash::FxHashMap;

pub use reals::{RealClass, Reals};
pub use words::{WordClassifier, Words};

use crate::simd::LANES;

/// A round that shortens the message by less than this share of the gain so far is the last.
const NEGLIGIBLE: f64 = 0.004;

/// A kind of item, with the distributions that describe a class of them.
pub trait Family: Sync {
    /// The parameters of one class.
    type Class: Send + Sync;

    /// Whether class 0 is a background for items that fit nowhere.
    ///
    /// If so it is the class that [`Family::fit`] gives for no members, and lengths are measured
    /// from what the same items would cost in it.
    const HAS_BACKGROUND: bool;

    /// The number of items.
    fn items(&self) -> usize;

    /// How many identical things an item stands for.
    fn weight(&self, item: u32) -> f64;

    /// The class that describes `members`, and the nats for stating it and then them.
    fn fit(&self, members: &[u32]) -> (Self::Class, f64);

    /// For each item, the indices of its likeliest and next likeliest class.
    fn rank(&self, classes: &[Component<Self::Class>], items: &[u32]) -> Vec<[u32; 2]>;

    /// A first guess at two classes within `members`.
    fn bisect(&self, members: &[u32], random: &mut SmallRng) -> [Vec<u32>; 2];

    /// Disjoint groups within the background that might be classes. Later rounds try looser ones.
    fn gather(&self, _background: &[u32], _round: usize) -> Vec<Vec<u32>> {
        Vec::new()
    }
}

/// One class of a mixture.
#[derive(Clone, Debug)]
pub struct Component<Class> {
    /// Its parameters.
    pub class: Class,
    /// The items in it.
    pub members: Vec<u32>,
    /// Their total weight.
    pub weight: f64,
    length: f64,
}

/// How a mixture is searched for.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The most rounds of changes.
    pub most_rounds: usize,
    /// Seeds the first guesses at splits.
    pub seed: u64,
}

impl Search {
    /// The classes of the shortest message found, heaviest first after any background.
    ///
    /// `start` is a partition to go on from, such as an earlier fit's, with any background first.
    pub fn fit<F: Family>(
        &self,
        family: &F,
        start: Option<Vec<Vec<u32>>>,
    ) -> Vec<Component<F::Class>> {
        let items: Vec<u32> = (0..family.items() as u32).collect();
        let total = items.iter().map(|&item| family.weight(item)).sum();
        let mut state = State { family, total, components: Vec::new() };
        state.set(start.unwrap_or_else(|| vec![items.clone()]));
        let first = state.length();
        for round in 0..self.most_rounds {
            let before = state.length();
            state.found(round);
            state.split(self.seed.wrapping_add(round as u64));
            let runners_up = state.reassign(&items);
            state.merge(&runners_up);
            state.dissolve();
            let after = state.length();
            if round >= 2 && before - after <= NEGLIGIBLE * (first - after) {
                break;
            }
        }
        state.reassign(&items);
        state.dissolve();
        let mut components = state.components;
        components[usize::from(F::HAS_BACKGROUND)..].sort_by(|a, b| b.weight.total_cmp(&a.weight));
        components
    }
}

struct State<'a, F: Family> {
    family: &'a F,
    total: f64,
    components: Vec<Component<F::Class>>,
}

impl<F: Family> State<'_, F> {
    const FIRST: usize = F::HAS_BACKGROUND as usize;

    fn length(&self) -> f64 {
        self.components.iter().map(|component| component.length).sum()
    }

    /// The nats for saying of items of this weight that they belong to their class.
    fn labels(&self, weight: f64) -> f64 {
        if weight > 0.0 { weight * (self.total / weight).ln() } else { 0.0 }
    }

    fn weigh(&self, members: &[u32]) -> f64 {
        members.iter().map(|&item| self.family.weight(item)).sum()
    }

    fn component(&self, members: Vec<u32>) -> Component<F::Class> {
        let weight = self.weigh(&members);
        let (class, length) = self.family.fit(&members);
        let proportion = 0.5 * (1.0 + weight).ln() + 1.0;
        Component { class, members, weight, length: length + self.labels(weight) + proportion }
    }

    fn background(&self, members: Vec<u32>) -> Component<F::Class> {
        let weight = self.weigh(&members);
        Component { class: self.family.fit(&[]).0, members, weight, length: self.labels(weight) }
    }

    fn set(&mut self, partition: Vec<Vec<u32>>) {
        self.components = (partition.into_par_iter().enumerate())
            .filter(|(at, members)| *at < Self::FIRST || !members.is_empty())
            .map(|(at, members)| match at < Self::FIRST {
                true => self.background(members),
                false => self.component(members),
            })
            .collect();
    }

    /// Whether a class is worth more than leaving its members to a background of `others`.
    fn pays(&self, component: &Component<F::Class>, others: f64) -> bool {
        component.length + self.labels(others) < self.labels(others + component.weight)
    }

    fn found(&mut self, round: usize) {
        if !F::HAS_BACKGROUND {
            return;
        }
        let background = &self.components[0];
        let founded: Vec<_> = (self.family.gather(&background.members, round).into_par_iter())
            .map(|members| self.component(members))
            .filter(|new| self.pays(new, background.weight - new.weight))
            .collect();
        let mut taken = vec![false; self.family.items()];
        founded.iter().flat_map(|new| &new.members).for_each(|&item| taken[item as usize] = true);
        let left = background.members.iter().copied().filter(|&item| !taken[item as usize]);
        self.components[0] = self.background(left.collect());
        self.components.extend(founded);
    }

    fn dissolve(&mut self) {
        if !F::HAS_BACKGROUND {
            return;
        }
        let mut classes = self.components.split_off(1);
        let mut members = std::mem::take(&mut self.components[0].members);
        classes.retain(|class| {
            let pays = self.pays(class, self.components[0].weight);
            if !pays {
                members.extend(&class.members);
            }
            pays
        });
        self.components[0] = self.background(members);
        self.components.extend(classes);
    }

    fn split(&mut self, seed: u64) {
        let classes = self.components.split_off(Self::FIRST);
        let split: Vec<_> = (classes.into_par_iter().enumerate())
            .flat_map_iter(|(at, whole)| {
                let mut random = SmallRng::seed_from_u64(seed << 32 | at as u64);
                self.halves(&whole, &mut random).map_or_else(|| vec![whole], Vec::from)
            })
            .collect();
        self.components.extend(split);
    }

    fn halves(
        &self,
        whole: &Component<F::Class>,
        random: &mut SmallRng,
    ) -> Option<[Component<F::Class>; 2]> {
        let fitted = |sides: [Vec<u32>; 2]| {
            sides
                .iter()
                .all(|side| !side.is_empty())
                .then(|| sides.map(|side| self.component(side)))
        };
        let mut halves = fitted(self.family.bisect(&whole.members, random))?;
        for _ in 0..4 {
            let mut sides = [Vec::new(), Vec::new()];
            for (&item, [best, _]) in
                whole.members.iter().zip(self.family.rank(&halves, &whole.members))
            {
                sides[best as usize].push(item);
            }
            if sides[0] == halves[0].members {
                break;
            }
            halves = fitted(sides)?;
        }
        (halves[0].length + halves[1].length < whole.length).then_some(halves)
    }

    /// Moves each item to its likeliest class. Gives, for each item, a member of its next likeliest.
    fn reassign(&mut self, items: &[u32]) -> Vec<Option<u32>> {
        let ranks = self.family.rank(&self.components, items);
        let mut partition = vec![Vec::new(); self.components.len()];
        items
            .iter()
            .zip(&ranks)
            .for_each(|(&item, [best, _])| partition[*best as usize].push(item));
        let runners_up =
            ranks.iter().map(|[_, next]| partition[*next as usize].first().copied()).collect();
        self.set(partition);
        runners_up
    }

    /// Tries each class with the one that its members would most often go to instead.
    fn merge(&mut self, runners_up: &[Option<u32>]) {
        let mut class_of = vec![0; self.family.items()];
        for (at, component) in self.components.iter().enumerate() {
            component.members.iter().for_each(|&item| class_of[item as usize] = at);
        }
        let mut mergers: Vec<_> = (Self::FIRST..self.components.len())
            .into_par_iter()
            .filter_map(|at| {
                let own = &self.components[at];
                let mut votes = FxHashMap::<usize, u32>::default();
                for rival in own.members.iter().filter_map(|&item| runners_up[item as usize]) {
                    *votes.entry(class_of[rival as usize]).or_default() += 1;
                }
                let (rival, _) = (votes.into_iter())
                    .filter(|&(rival, _)| rival != at && rival >= Self::FIRST)
                    .max_by_key(|&(rival, votes)| (votes, rival))?;
                let other = &self.components[rival];
                let merged = self.component([own.members.as_slice(), &other.members].concat());
                let saving = own.length + other.length - merged.length;
                (saving > 0.0).then_some((saving, at, rival, merged))
            })
            .collect();
        mergers.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut gone = vec![false; self.components.len()];
        let mut merged = Vec::new();
        for (_, left, right, component) in mergers {
            if !gone[left] && !gone[right] {
                (gone[left], gone[right]) = (true, true);
                merged.push(component);
            }
        }
        let mut gone = gone.into_iter();
        self.components.retain(|_| gone.next() == Some(false));
        self.components.extend(merged);
    }
}

/// The indices of the two highest scores. With one score, both are its index.
fn best_two(scores: &mut [f32]) -> [u32; 2] {
    let first = best(scores);
    scores[first as usize] = f32::NEG_INFINITY;
    [first, best(scores)]
}

/// The index of the highest score. Of equals, the first.
fn best(scores: &[f32]) -> u32 {
    let highest = MaxNum::new(scores).dispatch();
    let has_it = |chunk: &[f32]| chunk.iter().fold(false, |has, &score| has | (score == highest));
    let start = LANES * scores.chunks(LANES).position(has_it).unwrap_or(0);
    (start + scores[start..].iter().position(|&score| score == highest).unwrap_or(0)) as u32
}

/// Asserts that `components` are the planted classes, give or take a few items.
#[cfg(test)]
fn assert_recovers<Class>(components: &[Component<Class>], planted: usize) {
    let found: Vec<_> = components.iter().filter(|class| !class.members.is_empty()).collect();
    assert_eq!(
        found.len(),
        planted,
        "{:?}",
        found.iter().map(|class| class.weight).collect::<Vec<_>>()
    );
    for class in found {
        let from = |source| {
            class.members.iter().filter(|&&item| item as usize % planted == source).count()
        };
        let purity = (0..planted).map(from).max().unwrap_or(0) as f64 / class.members.len() as f64;
        assert!(purity > 0.97, "purity {purity}");
    }
}
