//! Clusters of replies or of sentences, and the cluster of each one.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    learn::{
        mixture::{Search, WordClassifier, Words},
        statistics::weighted_quantile,
    },
    suggest::{
        Band,
        history::wording_key,
        ids::{ClusterId, Id},
        snapshot::Column,
    },
    text::{CUSTOMER_TERM, Key, Term},
};

/// The cluster of things that resemble nothing else.
pub const BACKGROUND: ClusterId = ClusterId(0);
/// The search sees at most this many different bags: the newest, and then the repeated.
const MOST_SEARCHED: usize = 10_000;
/// A cluster remembers this many of its different members.
const MOST_MEMBERS: usize = 100;
/// The most rounds of a search from nothing, and of one that goes on from an earlier fit.
const ROUNDS: usize = 5;
const WARM_ROUNDS: usize = 2;
/// The share of clustered uses that falls under the high band.
const UNDER_HIGH: f32 = 0.15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cluster<T> {
    /// The member nearest the centroid.
    pub central: T,
    /// One member for each different bag of terms, newest first.
    pub members: Vec<T>,
    /// The terms that most members have.
    pub core: Vec<Term>,
    /// How often its members had been used at training.
    pub uses: f32,
    pub cohesion: f32,
    pub band: Band,
}

/// Clusters of replies, by their pairs, or of sentences.
#[derive(Debug, Serialize, Deserialize)]
pub struct Clusters<T> {
    classifier: WordClassifier,
    clusters: Vec<Cluster<T>>,
    assigned: Column<ClusterId>,
}

impl<T: Id> Clusters<T> {
    /// Clusters `count` things, given each of their `uses`, newest first.
    ///
    /// The search goes on from an `earlier` fit, if there is one.
    pub fn fit<'a>(
        count: u32,
        terms: impl Fn(T) -> &'a [Term] + Sync,
        uses: impl Iterator<Item = T>,
        alpha: f32,
        earlier: Option<&Self>,
    ) -> Self {
        let mut places = FxHashMap::<Key, usize>::default();
        let mut folded: Vec<(T, f32)> = Vec::new();
        for thing in uses.filter(|&thing| !without_name(terms(thing)).is_empty()) {
            let place = *places.entry(wording_key(terms(thing))).or_insert_with(|| {
                folded.push((thing, 0.0));
                folded.len() - 1
            });
            folded[place].1 += 1.0;
        }
        if folded.len() > MOST_SEARCHED {
            folded[MOST_SEARCHED * 2 / 3..].sort_by(|a, b| b.1.total_cmp(&a.1));
            folded.truncate(MOST_SEARCHED);
        }
        let bags: Vec<_> =
            folded.iter().map(|&(thing, uses)| (without_name(terms(thing)), uses)).collect();
        let words = Words::new(&bags);
        let start = earlier.map(|earlier| {
            let mut partition = vec![Vec::new(); earlier.clusters.len()];
            (0..).zip(&bags).for_each(|(at, bag)| {
                partition[earlier.classifier.classify(bag.0) as usize].push(at)
            });
            partition
        });
        let most_rounds = if start.is_some() { WARM_ROUNDS } else { ROUNDS };
        let components = Search { most_rounds, seed: 1 }.fit(&words, start);

        let describe = |members: &[u32]| {
            let mut members = members.to_vec();
            members.sort_unstable();
            let thing = |item: u32| folded[item as usize].0;
            let centroid = words.centroid(&members);
            Cluster {
                central: words.central(&members).map_or(T::from(0), thing),
                core: crate::text::term_set(
                    centroid.iter().filter(|word| *word.1 > 0.5).map(|word| *word.0).collect(),
                ),
                uses: members.iter().map(|&item| folded[item as usize].1).sum(),
                cohesion: words.cohesion(&members, alpha),
                members: members.into_iter().take(MOST_MEMBERS).map(thing).collect(),
                band: highest_band(&centroid),
            }
        };
        let mut clusters: Vec<Cluster<T>> =
            components[1..].par_iter().map(|component| describe(&component.members)).collect();
        set_bands(&mut clusters);
        clusters.insert(
            BACKGROUND.index(),
            Cluster { cohesion: 0.0, band: Band::Low, ..describe(&[]) },
        );

        let classifier = WordClassifier::new(&components);
        let assigned: Vec<ClusterId> = (0..count)
            .into_par_iter()
            .map(|thing| ClusterId(classifier.classify(without_name(terms(thing.into())))))
            .collect();
        Self { classifier, clusters, assigned: assigned.into() }
    }

    /// Lets the things up to `count` join the clusters that there are.
    pub fn extend<'a>(&mut self, count: u32, terms: impl Fn(T) -> &'a [Term]) {
        for thing in T::range(self.assigned.len()..count) {
            let cluster = self.classify(terms(thing));
            self.assigned.push(cluster);
            if cluster != BACKGROUND {
                let members = &mut self.clusters[cluster.index()].members;
                members.insert(0, thing);
                members.truncate(MOST_MEMBERS);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.clusters.len()
    }

    /// The cluster that something with these terms would join.
    pub fn classify(&self, terms: &[Term]) -> ClusterId {
        ClusterId(self.classifier.classify(without_name(terms)))
    }

    #[inline]
    pub fn of(&self, thing: T) -> ClusterId {
        self.assigned.get(thing.into())
    }

    pub fn get(&self, cluster: ClusterId) -> &Cluster<T> {
        &self.clusters[cluster.index()]
    }
}

/// Whether a reply uses the customer's name does not make it another kind of reply.
pub fn without_name(terms: &[Term]) -> &[Term] {
    terms.strip_prefix(&[CUSTOMER_TERM]).unwrap_or(terms)
}

/// Cohesion takes words that are each rare in a cluster to be omitted, however many there are. So
/// members that share only a greeting would be cohesive, unless their core must also be most of them.
fn highest_band(centroid: &FxHashMap<Term, f64>) -> Band {
    let core: f64 = centroid.values().filter(|&&share| share > 0.5).sum();
    match core / centroid.values().sum::<f64>() {
        0.6.. => Band::High,
        0.3.. => Band::Medium,
        _ => Band::Low,
    }
}

/// Over a whole vocabulary every cohesion is near 1, so the bands come from the desk's own clusters.
fn set_bands<T>(clusters: &mut [Cluster<T>]) {
    let cohesions: Vec<(f32, f32)> =
        clusters.iter().map(|cluster| (cluster.cohesion, cluster.uses)).collect();
    let high = weighted_quantile(cohesions.clone(), UNDER_HIGH).unwrap_or(1.0);
    let medium =
        weighted_quantile(cohesions.into_iter().filter(|entry| entry.0 < high).collect(), 0.1)
            .unwrap_or(high);
    for cluster in clusters {
        cluster.band = cluster.band.min(match cluster.cohesion {
            cohesion if cohesion >= high => Band::High,
            cohesion if cohesion >= medium => Band::Medium,
            _ => Band::Low,
        });
    }
}
