//! From a request to its neighbours, and from them to what its reply will say.
//!
//! The forecast gives the probability of each word and sentence cluster in the reply that an
//! operator would write, and so any text's expected precision and recall.

mod neighbours;
mod query;
mod weighting;

use ndarray::{aview1, aview2};
use rustc_hash::FxHashMap;

pub(super) use neighbours::{Neighbour, Pool};
pub(super) use query::Query;
pub(super) use weighting::Weighting;

use self::weighting::{Blend, PARAMETERS, RESEMBLANCES};
use super::{
    ids::ClusterId,
    policy::Weighing,
    train::{BACKGROUND, Model},
};
use crate::{
    learn::newton::Observation,
    simd::{add_scaled, each},
    text::{CUSTOMER_TERM, Overlap, Term},
};

#[derive(Clone, Copy, Debug, Default)]
struct WordForecast {
    /// The neighbours' vote.
    vote: f32,
    /// The vote with each neighbour's divided by the length of its reply.
    vote_by_length: f32,
    /// How the vote would move at a full share of each part of the [`Blend`].
    toward: Blend,
    probability: f32,
    /// What the word adds to expected recall.
    recall: f32,
}

/// What is expected of one sentence cluster.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ClusterForecast {
    /// The share of the neighbours that have it.
    pub vote: f32,
    /// The vote blended with the cluster's SVM.
    pub probability: f32,
}

pub(super) struct Forecast {
    /// Heaviest first, with weights that sum to 1.
    pub voters: Vec<Neighbour>,
    words: FxHashMap<Term, WordForecast>,
    pub clusters: FxHashMap<ClusterId, ClusterForecast>,
    /// Whether the customer's name is known, so that a reply can use it.
    named: bool,
}

impl Forecast {
    /// From the heaviest neighbours, blended as the desk has learned to.
    pub fn new(model: &Model, query: &Query, pool: &Pool) -> Self {
        let blend = match model.policy.weighing {
            Weighing::Cosine => Blend { svm: 1.0, ..Blend::default() },
            Weighing::Learned => model.weighting.blend(),
        };
        let mut voters: Vec<_> = pool.independent().take(model.policy.voters).copied().collect();
        let history = &model.history;
        let total: f32 = voters.iter().map(|voter| voter.weight).sum();
        voters.iter_mut().for_each(|voter| voter.weight /= total.max(f32::MIN_POSITIVE));
        let mut words = FxHashMap::<Term, WordForecast>::with_capacity_and_hasher(
            voters.iter().map(|it| history.reply_terms(it.pair).len()).sum::<usize>() / 2,
            Default::default(),
        );
        let mut clusters = FxHashMap::<ClusterId, ClusterForecast>::with_capacity_and_hasher(
            2 * voters.len(),
            Default::default(),
        );
        let mut by_length = 0.0;
        for voter in &voters {
            let terms = history.reply_terms(voter.pair);
            let share = voter.weight / terms.len().max(1) as f32;
            by_length += share;
            for (&term, &carry) in terms.iter().zip(history.carries(voter.pair)) {
                let word = words.entry(term).or_default();
                word.vote += voter.weight;
                word.vote_by_length += share;
                word.toward.carry -= voter.weight * f32::from(u8::MAX - carry) / 255.0;
            }
            for placed in history.layout(voter.pair) {
                let cluster = clusters.entry(model.sentences.of(placed.sentence)).or_default();
                cluster.vote = (cluster.vote + voter.weight).min(1.0);
                cluster.probability = cluster.vote;
            }
        }
        clusters.remove(&BACKGROUND);
        for (id, predicted) in model.predictor.probabilities(&query.prediction) {
            if predicted > 0.02 || clusters.contains_key(&id) {
                let cluster = clusters.entry(id).or_default();
                cluster.probability += blend.svm * (predicted - cluster.vote);
                for &term in &model.sentences.get(id).core {
                    words.entry(term).or_default().toward.svm += predicted - cluster.vote;
                }
            }
        }
        for &term in &query.terms {
            let word = words.entry(term).or_default();
            // A word that all replies use lately is not made less likely by its long-run rate.
            let (prompted, unprompted) = history.vocabulary.echo_rates(term);
            word.toward.echo = (prompted - unprompted).max(0.0) * (1.0 - word.vote);
            word.toward.carry = 0.0;
        }
        for word in words.values_mut() {
            let moved = blend.svm * word.toward.svm
                + blend.echo * word.toward.echo
                + blend.carry * word.toward.carry;
            word.probability = (word.vote + moved).clamp(0.0, 1.0);
            word.recall =
                word.probability * (word.vote_by_length + 0.01 * by_length) / (word.vote + 0.01);
        }
        Self { voters, words, clusters, named: query.particulars.name(false).is_some() }
    }

    /// The terms of a template that the filled text will have.
    fn filled<'a>(&self, terms: &'a [Term]) -> &'a [Term] {
        if self.named { terms } else { terms.strip_prefix(&[CUSTOMER_TERM]).unwrap_or(terms) }
    }

    /// The probability that the reply has a sentence of this cluster.
    pub fn probability(&self, cluster: ClusterId) -> f32 {
        self.clusters.get(&cluster).map_or(0.0, |cluster| cluster.probability)
    }

    /// The expected precision and recall of a text with this set of terms.
    pub fn expect(&self, terms: &[Term]) -> Overlap {
        self.overlap(terms, terms.iter().map(|&term| self.worth(term)))
    }

    /// What a term adds to the expected number of matches, and to the expected recall.
    pub fn worth(&self, term: Term) -> (f32, f32) {
        let word = self.words.get(&term).filter(|_| self.named || term != CUSTOMER_TERM);
        word.map_or((0.0, 0.0), |word| (word.probability, word.recall))
    }

    /// The same as [`expect`](Self::expect), from the terms' [`worth`](Self::worth).
    pub fn overlap(&self, terms: &[Term], worth: impl IntoIterator<Item = (f32, f32)>) -> Overlap {
        let (matches, recall) =
            worth.into_iter().fold((0.0, 0.0), |sums, it| (sums.0 + it.0, sums.1 + it.1));
        let count = self.filled(terms).len().max(1);
        Overlap { precision: matches / count as f32, recall: f32::min(recall, 1.0) }
    }

    /// How the squared error of the word probabilities, against the reply sent, depends on the weighting.
    pub fn observation(&self, model: &Model, sent: &[Term]) -> Observation {
        let mut mean = [0.0; RESEMBLANCES];
        for voter in &self.voters {
            add_scaled(&mut mean, voter.weight, &voter.resemblance.values());
        }
        let mut rows = FxHashMap::with_capacity_and_hasher(self.words.len(), Default::default());
        let mut derivatives = vec![[0.0; PARAMETERS]; self.words.len()];
        let mut errors = Vec::with_capacity(self.words.len());
        for (row, (&term, word)) in self.words.iter().enumerate() {
            rows.insert(term, row);
            errors.push(word.probability);
            derivatives[row][RESEMBLANCES..].copy_from_slice(&word.toward.values());
        }
        sent.iter().filter_map(|term| rows.get(term)).for_each(|&row| errors[row] -= 1.0);
        for voter in &self.voters {
            let values = voter.resemblance.values();
            let pull: [f32; RESEMBLANCES] = each(|cue| values[cue] - mean[cue]);
            for term in model.history.reply_terms(voter.pair) {
                add_scaled(&mut derivatives[rows[term]], voter.weight, &pull);
            }
        }
        // Long and short replies count alike, as they do in the scores.
        Observation::new(aview1(&errors), aview2(&derivatives), 1.0 / sent.len().max(4) as f32)
    }
}
