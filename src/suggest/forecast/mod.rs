//! From a request to its neighbours, and from them to what its reply will say.
//!
//! The forecast gives the probability of each word and sentence cluster in the reply that an
//! operator would write, and so any text's expected precision and recall.

mod neighbours;
mod query;
mod weighting;

use ndarray::{Array1, Array2, ArrayView1, s};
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
            voters.len() * 8,
            Default::default(),
        );
        let mut clusters = FxHashMap::<ClusterId, ClusterForecast>::default();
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
        let terms = self.filled(terms);
        let words = terms.iter().filter_map(|term| self.words.get(term));
        let (matches, recall) =
            words.fold((0.0, 0.0), |sums, word| (sums.0 + word.probability, sums.1 + word.recall));
        Overlap { precision: matches / terms.len().max(1) as f32, recall: f32::min(recall, 1.0) }
    }

    /// How the squared error of the word probabilities, against the reply sent, depends on the weighting.
    pub fn observation(&self, model: &Model, sent: &[Term]) -> Observation {
        let values: Vec<[f32; RESEMBLANCES]> =
            self.voters.iter().map(|voter| voter.resemblance.values()).collect();
        let mut mean = Array1::zeros(RESEMBLANCES);
        self.voters
            .iter()
            .zip(&values)
            .for_each(|(voter, values)| mean.scaled_add(voter.weight, &ArrayView1::from(values)));
        let mut slopes: FxHashMap<Term, [f32; RESEMBLANCES]> =
            FxHashMap::with_capacity_and_hasher(self.words.len(), Default::default());
        for (voter, values) in self.voters.iter().zip(&values) {
            let pull: [f32; RESEMBLANCES] =
                std::array::from_fn(|cue| voter.weight * (values[cue] - mean[cue]));
            for &term in model.history.reply_terms(voter.pair) {
                slopes
                    .entry(term)
                    .or_default()
                    .iter_mut()
                    .zip(pull)
                    .for_each(|(slope, pull)| *slope += pull);
            }
        }
        // Long and short replies count alike, as they do in the scores.
        let scale = 1.0 / (sent.len().max(4) as f32).sqrt();
        let mut errors = Array1::zeros(self.words.len());
        let mut derivatives = Array2::zeros((self.words.len(), PARAMETERS));
        for (row, (term, word)) in self.words.iter().enumerate() {
            errors[row] = word.probability - f32::from(u8::from(sent.binary_search(term).is_ok()));
            if let Some(slopes) = slopes.get(term) {
                derivatives.slice_mut(s![row, ..RESEMBLANCES]).assign(&ArrayView1::from(slopes));
            }
            derivatives
                .slice_mut(s![row, RESEMBLANCES..])
                .assign(&ArrayView1::from(&word.toward.values()));
        }
        Observation::new(&(errors * scale), &(derivatives * scale))
    }
}
