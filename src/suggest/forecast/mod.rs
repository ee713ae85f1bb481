//! The probability of each word and sentence cluster in the reply that an operator would write.
//!
//! It gives any text's expected precision and recall, and is the one function that scores what
//! the four methods propose.

mod neighbours;
mod query;
mod weighting;

use ndarray::{Array1, Array2, ArrayView1, s};
use rustc_hash::FxHashMap;

pub(super) use neighbours::{Neighbour, Pool};
pub(super) use query::Query;
pub(super) use weighting::Weighting;

use self::weighting::{Blend, CUES, PARAMETERS};
use super::{
    ids::ClusterId,
    train::{BACKGROUND, Model},
};
use crate::{
    learn::newton::Observation,
    text::{CUSTOMER_TERM, Overlap, Term},
};

/// How many of the heaviest neighbours vote, and how many do on a second choice.
const VOTERS: usize = 100;
const SECOND_VOTERS: usize = 40;
/// A neighbour is fully served by a text with this F against its reply.
const SERVED: f32 = 0.8;
/// Another answer is looked for only if this share of the vote is not served.
const WORTH_ANOTHER: f32 = 0.02;

#[derive(Clone, Copy, Debug, Default)]
struct WordForecast {
    /// The neighbours' vote.
    vote: f32,
    /// The vote with each neighbour's divided by the length of its reply.
    vote_by_length: f32,
    /// How the vote would move at a full share of each part of the [`Blend`].
    toward: [f32; 3],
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
    /// From the heaviest of `neighbours`, which are sorted, blended as the desk has learned to.
    pub fn new(model: &Model, query: &Query, neighbours: impl Iterator<Item = Neighbour>) -> Self {
        let (voters, blend) = match model.published {
            true => (1, Blend { svm: 1.0, ..Blend::default() }),
            false => (VOTERS, model.weighting.blend()),
        };
        Self::blended(model, query, neighbours.take(voters).collect(), blend)
    }

    /// The forecast for the case that none of the `shown` texts is right, if that is at all likely.
    pub fn beyond(&self, model: &Model, query: &Query, shown: &[&[Term]]) -> Option<Self> {
        let mut voters = self.voters.clone();
        for voter in &mut voters {
            let sent = model.history.reply_terms(voter.pair);
            let best =
                shown.iter().map(|shown| Overlap::between(shown, sent).f()).fold(0.0, f32::max);
            voter.weight *= (1.0 - best / SERVED).max(0.0);
        }
        voters.retain(|voter| voter.weight > 0.0);
        voters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let left: f32 = voters.iter().map(|voter| voter.weight).sum();
        voters.truncate(SECOND_VOTERS);
        (left >= WORTH_ANOTHER).then(|| {
            Self::blended(model, query, voters, Blend { svm: 0.0, ..model.weighting.blend() })
        })
    }

    fn blended(model: &Model, query: &Query, mut voters: Vec<Neighbour>, blend: Blend) -> Self {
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
                word.toward[2] -= voter.weight * f32::from(u8::MAX - carry) / 255.0;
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
                    words.entry(term).or_default().toward[0] += predicted - cluster.vote;
                }
            }
        }
        for &term in &query.terms {
            let word = words.entry(term).or_default();
            // A word that all replies use lately is not made less likely by its long-run rate.
            let (prompted, unprompted) = history.vocabulary.echo_rates(term);
            word.toward[1] = (prompted - unprompted).max(0.0) * (1.0 - word.vote);
            word.toward[2] = 0.0;
        }
        for word in words.values_mut() {
            let moved = blend.svm * word.toward[0]
                + blend.echo * word.toward[1]
                + blend.carry * word.toward[2];
            word.probability = (word.vote + moved).clamp(0.0, 1.0);
            word.recall =
                word.probability * (word.vote_by_length + 0.01 * by_length) / (word.vote + 0.01);
        }
        Self { voters, words, clusters, named: query.particulars.name(false).is_some() }
    }

    /// The terms of a template that the filled text will have.
    pub fn filled<'a>(&self, terms: &'a [Term]) -> &'a [Term] {
        if self.named { terms } else { terms.strip_prefix(&[CUSTOMER_TERM]).unwrap_or(terms) }
    }

    /// The expected matches of some terms, none of them twice.
    pub fn matches(&self, terms: impl IntoIterator<Item = Term>) -> Matches {
        let mut matches = Matches::default();
        for term in terms.into_iter().filter(|&term| self.named || term != CUSTOMER_TERM) {
            matches.terms += 1;
            if let Some(word) = self.words.get(&term) {
                matches.expected += word.probability;
                matches.recall += word.recall;
            }
        }
        matches
    }

    /// The expected precision and recall of a text with this set of terms.
    pub fn expect(&self, terms: &[Term]) -> Overlap {
        self.matches(terms.iter().copied()).overlap()
    }

    /// How the squared error of the word probabilities, against the reply sent, depends on the weighting.
    pub fn observation(&self, model: &Model, sent: &[Term]) -> Observation {
        let values: Vec<[f32; CUES]> =
            self.voters.iter().map(|voter| voter.cues.values()).collect();
        let mut mean = Array1::zeros(CUES);
        self.voters
            .iter()
            .zip(&values)
            .for_each(|(voter, values)| mean.scaled_add(voter.weight, &ArrayView1::from(values)));
        let mut slopes: FxHashMap<Term, [f32; CUES]> =
            FxHashMap::with_capacity_and_hasher(self.words.len(), Default::default());
        for (voter, values) in self.voters.iter().zip(&values) {
            let pull: [f32; CUES] =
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
                derivatives.slice_mut(s![row, ..CUES]).assign(&ArrayView1::from(slopes));
            }
            derivatives.slice_mut(s![row, CUES..]).assign(&ArrayView1::from(&word.toward));
        }
        Observation::new(&(errors * scale), &(derivatives * scale))
    }
}

/// The sums from which expected precision and recall follow, so that a text can grow by parts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Matches {
    pub terms: usize,
    expected: f32,
    recall: f32,
}

impl Matches {
    pub fn and(self, more: Self) -> Self {
        Self {
            terms: self.terms + more.terms,
            expected: self.expected + more.expected,
            recall: self.recall + more.recall,
        }
    }

    pub fn overlap(self) -> Overlap {
        Overlap {
            precision: self.expected / self.terms.max(1) as f32,
            recall: self.recall.min(1.0),
        }
    }
}
