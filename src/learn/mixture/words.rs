//! Classes of binary bags of words.
//!
//! A class states only the words on which it differs from the population, and pays for naming each.
//! Paying for a whole vocabulary would leave room for just a handful of classes.

use rand::{rngs::SmallRng, seq::IndexedRandom};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Component, Family, best, best_two};

/// The cosine with a leader at which an item joins a trial group, round by round.
const GATHERING: [f32; 3] = [0.6, 0.45, 0.3];
/// A leader looks for companions among this many items under each of its rarest words.
const COMPANIONS: usize = 300;
const RAREST_WORDS: usize = 4;

/// Distinct bags of words, each with the number of times that it occurs.
pub struct Words<'a> {
    bags: &'a [(&'a [u32], f32)],
    rates: FxHashMap<u32, f64>,
    /// The words, commonest first.
    by_rate: Vec<(u32, f64)>,
    mean_length: f64,
}

/// The words on which a class differs from the population.
#[derive(Clone, Debug, Default)]
pub struct WordClass {
    /// What each stated word adds to a bag's log likelihood.
    stated: Vec<(u32, f32)>,
    /// The log likelihood of an empty bag, against the population's.
    empty: f32,
}

impl<'a> Words<'a> {
    /// Each bag must be sorted, with no word twice.
    pub fn new(bags: &'a [(&'a [u32], f32)]) -> Self {
        let total: f64 = bags.iter().map(|bag| f64::from(bag.1)).sum();
        let mut rates = count_words(bags.iter().copied());
        rates.values_mut().for_each(|rate| *rate /= total + 1.0);
        let mut by_rate: Vec<_> = rates.iter().map(|(&word, &rate)| (word, rate)).collect();
        by_rate.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mean_length = by_rate.iter().map(|word| word.1).sum::<f64>().max(2.0);
        Self { bags, rates, by_rate, mean_length }
    }

    /// The number of different words.
    pub fn vocabulary(&self) -> usize {
        self.rates.len()
    }

    /// The share of `members` that has each word: their centroid.
    pub fn centroid(&self, members: &[u32]) -> FxHashMap<u32, f64> {
        let total: f64 = members.iter().map(|&item| self.weight(item)).sum();
        let mut counts = self.counts(members);
        counts.values_mut().for_each(|count| *count /= total);
        counts
    }

    /// The member nearest the centroid.
    pub fn central(&self, members: &[u32]) -> Option<u32> {
        let centroid = self.centroid(members);
        let distance =
            |item: u32| self.bag(item).iter().map(|word| 1.0 - 2.0 * centroid[word]).sum::<f64>();
        let distances = members.iter().map(|&item| (item, distance(item)));
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|nearest| nearest.0)
    }

    /// The share of the vocabulary that nearly all members use or nearly all omit, within `alpha`.
    pub fn cohesion(&self, members: &[u32], alpha: f32) -> f32 {
        let alpha = f64::from(alpha);
        let centroid = self.centroid(members);
        let disputed = centroid.values().filter(|&&share| share > alpha && share < 1.0 - alpha);
        1.0 - disputed.count() as f32 / self.vocabulary().max(1) as f32
    }

    fn bag(&self, item: u32) -> &[u32] {
        self.bags[item as usize].0
    }

    fn counts(&self, members: &[u32]) -> FxHashMap<u32, f64> {
        count_words(members.iter().map(|&item| self.bags[item as usize]))
    }

    fn cosine(&self, left: u32, right: u32) -> f32 {
        let (left, right) = (self.bag(left), self.bag(right));
        let shared = left.iter().filter(|word| right.binary_search(word).is_ok()).count();
        shared as f32 / ((left.len() * right.len()) as f32).sqrt()
    }
}

fn count_words<'a>(bags: impl Iterator<Item = (&'a [u32], f32)>) -> FxHashMap<u32, f64> {
    let mut counts = FxHashMap::with_capacity_and_hasher(100, Default::default());
    for (bag, weight) in bags {
        bag.iter().for_each(|&word| *counts.entry(word).or_default() += f64::from(weight));
    }
    counts
}

impl Family for Words<'_> {
    type Class = WordClass;
    const HAS_BACKGROUND: bool = true;

    fn items(&self) -> usize {
        self.bags.len()
    }

    fn weight(&self, item: u32) -> f64 {
        f64::from(self.bags[item as usize].1)
    }

    fn fit(&self, members: &[u32]) -> (WordClass, f64) {
        let size: f64 = members.iter().map(|&item| self.weight(item)).sum();
        let mut counts = self.counts(members);
        // Only a word that would be expected several times can be conspicuous by its absence.
        for &(word, _) in self.by_rate.iter().take_while(|(_, rate)| rate * size > 3.0) {
            counts.entry(word).or_default();
        }
        let precision = 0.5 * (1.0 + size).ln();
        let (mut class, mut length) = (WordClass::default(), 0.0);
        for (word, count) in counts {
            // Naming a word costs more than one use of it can save.
            if count > 0.0 && count <= 1.0 {
                continue;
            }
            let (rate, own) = (self.rates[&word], (count + 0.5) / (size + 1.0));
            let (present, absent) = ((own / rate).ln(), ((1.0 - own) / (1.0 - rate)).ln());
            let price = (self.mean_length / rate).ln() + precision;
            let saving = count * present + (size - count) * absent - price;
            if saving > 0.0 {
                class.stated.push((word, (present - absent) as f32));
                class.empty += absent as f32;
                length -= saving;
            }
        }
        (class, length)
    }

    fn rank(&self, classes: &[Component<WordClass>], items: &[u32]) -> Vec<[u32; 2]> {
        let classifier = WordClassifier::new(classes);
        let rank = |&item: &u32| best_two(&mut classifier.scores(self.bag(item)));
        items.par_iter().with_min_len(256).map(rank).collect()
    }

    fn bisect(&self, members: &[u32], random: &mut SmallRng) -> [Vec<u32>; 2] {
        let mut words: Vec<_> = self.centroid(members).into_iter().collect();
        words.sort_by(|a, b| (a.1 - 0.5).abs().total_cmp(&(b.1 - 0.5).abs()).then(a.0.cmp(&b.0)));
        words.retain(|word| word.1 < 0.999);
        words.truncate(3);
        let Some((word, _)) = words.choose(random) else { return Default::default() };
        members.iter().partition(|&&item| self.bag(item).binary_search(word).is_ok()).into()
    }

    fn gather(&self, background: &[u32], round: usize) -> Vec<Vec<u32>> {
        let Some(&likeness) = GATHERING.get(round) else { return Vec::new() };
        let mut leaders = background.to_vec();
        leaders.sort_by(|&a, &b| self.weight(b).total_cmp(&self.weight(a)));
        let mut holders = FxHashMap::<u32, Vec<u32>>::default();
        for &item in &leaders {
            self.bag(item).iter().for_each(|&word| holders.entry(word).or_default().push(item));
        }
        let companions_of = |shares: &mut Vec<u16>, &leader: &u32| {
            let mut lists: Vec<_> = self.bag(leader).iter().map(|word| &holders[word]).collect();
            lists.retain(|list| list.len() > 1);
            lists.sort_by_key(|list| list.len());
            let looked_at = RAREST_WORDS.max(lists.len() / 2).min(lists.len());
            let lists = || lists[..looked_at].iter().map(|it| &it[..it.len().min(COMPANIONS)]);
            // A companion shares a fair part of the rare words, which rules out most at a glance.
            let least = ((looked_at as f32 * likeness * 0.7) as usize).max(looked_at.min(2));
            let mut near = Vec::new();
            for &item in lists().flatten() {
                shares[item as usize] += 1;
                near.extend((usize::from(shares[item as usize]) == least).then_some(item));
            }
            lists().for_each(|list| list.iter().for_each(|&item| shares[item as usize] = 0));
            near.retain(|&item| item != leader && self.cosine(leader, item) >= likeness);
            near.sort_unstable();
            near
        };
        let companions: Vec<Vec<u32>> = (leaders.par_iter().with_min_len(64))
            .map_init(|| vec![0; self.bags.len()], companions_of)
            .collect();
        let mut free = vec![true; self.bags.len()];
        let mut groups = Vec::new();
        for (leader, mut group) in leaders.into_iter().zip(companions) {
            if free[leader as usize] {
                group.retain(|&item| free[item as usize]);
                group.push(leader);
                if group.len() > 1 || self.weight(leader) > 1.0 {
                    group.iter().for_each(|&item| free[item as usize] = false);
                    groups.push(group);
                }
            }
        }
        groups
    }
}

/// Assigns bags to classes through an inverted index of the stated words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WordClassifier {
    /// Each class's log weight plus the log likelihood of an empty bag.
    starts: Vec<f32>,
    stated: FxHashMap<u32, Vec<(u32, f32)>>,
}

impl WordClassifier {
    /// Indexes the classes of a mixture.
    pub fn new(components: &[Component<WordClass>]) -> Self {
        let mut stated = FxHashMap::<u32, Vec<_>>::default();
        for (at, component) in components.iter().enumerate() {
            for &(word, gain) in &component.class.stated {
                stated.entry(word).or_default().push((at as u32, gain));
            }
        }
        let start = |of: &Component<WordClass>| (of.weight + 0.5).ln() as f32 + of.class.empty;
        Self { starts: components.iter().map(start).collect(), stated }
    }

    /// The number of classes, the background included.
    pub fn classes(&self) -> usize {
        self.starts.len()
    }

    /// The likeliest class of a bag; 0 is the background.
    pub fn classify(&self, bag: &[u32]) -> u32 {
        best(&self.scores(bag))
    }

    fn scores(&self, bag: &[u32]) -> Vec<f32> {
        let mut scores = self.starts.clone();
        for stated in bag.iter().filter_map(|word| self.stated.get(word)) {
            stated.iter().for_each(|&(class, gain)| scores[class as usize] += gain);
        }
        scores
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::{
        super::{Search, assert_recovers},
        *,
    };

    const SEARCH: Search = Search { most_rounds: 12, seed: 3 };

    /// Item i has most of the twelve words of topic i mod `topics`, and a few of 500 others.
    fn planted(topics: u32, topic_rate: f64, seed: u64) -> Vec<Vec<u32>> {
        let mut random = SmallRng::seed_from_u64(seed);
        let bag = |item: u32| {
            let own = 500 + item % topics * 12..500 + item % topics * 12 + 12;
            let rate = |word: u32| if word < 500 { 0.01 } else { topic_rate };
            (0..500).chain(own).filter(|&word| random.random_bool(rate(word))).collect()
        };
        (0..600).map(bag).collect()
    }

    fn weighted(bags: &[Vec<u32>]) -> Vec<(&[u32], f32)> {
        bags.iter().map(|bag| (bag.as_slice(), 1.0)).collect()
    }

    #[test]
    fn recovers_planted_clusters_and_their_number() {
        for topics in [3, 8, 25] {
            let bags = planted(topics, 0.85, u64::from(topics));
            assert_recovers(&SEARCH.fit(&Words::new(&weighted(&bags)), None), topics as usize);
        }
    }

    #[test]
    fn finds_one_cluster_in_noise() {
        for seed in 0..5 {
            let bags = planted(1, 0.4, seed);
            assert_eq!(SEARCH.fit(&Words::new(&weighted(&bags)), None).len(), 1, "seed {seed}");
        }
    }

    #[test]
    fn a_repeated_bag_is_a_class_and_one_offs_are_background() {
        let noise = planted(1, 0.0, 1);
        let mut bags = weighted(&noise);
        bags.push((&[900, 901, 902, 903, 904], 4.0));
        let components = SEARCH.fit(&Words::new(&bags), None);
        assert_eq!(components[1].members, [600]);
        let classifier = WordClassifier::new(&components);
        assert_eq!(classifier.classify(&[900, 901, 902, 903, 7]), 1);
        assert_eq!(classifier.classify(&[1, 2, 3]), 0);
    }

    #[test]
    fn cohesion_counts_the_disputed_words() {
        let bags: [(&[u32], f32); 3] = [(&[1, 2, 3], 3.0), (&[1, 2, 4], 1.0), (&[5, 6, 7, 8], 1.0)];
        let words = Words::new(&bags);
        assert_eq!(words.cohesion(&[0, 1], 0.01), 6.0 / 8.0);
        assert_eq!(words.cohesion(&[0, 1], 0.25), 1.0);
        assert_eq!(words.central(&[0, 1]), Some(0));
    }
}
