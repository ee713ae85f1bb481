//! One calibrated SVM for each common sentence cluster: will the reply have such a sentence?

use ndarray::{Array1, ArrayView1};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    clusters::{BACKGROUND, Clusters},
    features::Rows,
};
use crate::{
    learn::{
        calibration::{Platt, logit, sigmoid},
        svm::SvmParameters,
    },
    suggest::{
        history::{History, Placed},
        ids::{ClusterId, PairIndex, SentenceId},
        snapshot::Column,
    },
};

const MOST_SVMS: usize = 128;
const FEWEST_USES: usize = 4;
/// Training reaches this many pairs past a cluster's first and last use, to learn how rare it is.
const ERA_MARGIN: usize = 100;
/// A low cost suits requests that often get a different reply for no visible reason.
const COST: f32 = 0.05;
const PASSES: usize = 6;
/// The half-life, in replies, of a cluster's recent rate.
const RATE_HALF_LIFE: f32 = 150.0;
/// A profile shorter than this is mostly noise, and is not stretched to full length.
const FAINT: f32 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Target {
    cluster: ClusterId,
    /// The share of replies that had the cluster while it was in use.
    base_rate: f32,
    /// The same share among recent replies.
    recent_rate: f32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Predictor {
    targets: Vec<Target>,
    /// For each cluster, its place among the targets.
    places: Vec<Option<u16>>,
    /// Log odds for each feature and target, one feature after another.
    weights: Column<f32>,
    intercepts: Array1<f32>,
}

/// What the SVMs make of one request.
pub struct Prediction {
    /// For each target, how far the request raises its log odds above the base rate's.
    lifts: Array1<f32>,
}

impl Predictor {
    pub fn fit(
        history: &History,
        sentences: &Clusters<SentenceId>,
        rows: &Rows,
        ageing: bool,
    ) -> Self {
        let mut uses = vec![Vec::new(); sentences.len()];
        for (row, &pair) in rows.pairs.iter().enumerate() {
            for placed in history.layout(pair) {
                let uses: &mut Vec<usize> = &mut uses[sentences.of(placed.sentence).index()];
                if uses.last() != Some(&row) {
                    uses.push(row);
                }
            }
        }
        let count = rows.pairs.len();
        let importance = |uses: &[usize]| {
            uses.iter().map(|&row| 1.0 / ((count - row) as f32 + 300.0)).sum::<f32>()
        };
        let mut chosen: Vec<(ClusterId, f32)> = (0..)
            .map(ClusterId)
            .zip(&uses)
            .filter(|(cluster, uses)| *cluster != BACKGROUND && uses.len() >= FEWEST_USES)
            .map(|(cluster, uses)| (cluster, importance(uses)))
            .collect();
        chosen.sort_by(|a, b| b.1.total_cmp(&a.1));
        chosen.truncate(MOST_SVMS);

        let fit = |&(cluster, _): &(ClusterId, f32)| {
            let uses = &uses[cluster.index()];
            // Replies from before a wording existed say nothing about which requests call for it.
            let margin = if ageing {
                ERA_MARGIN.max(2 * (uses[uses.len() - 1] - uses[0]) / uses.len())
            } else {
                count
            };
            let era = uses[0].saturating_sub(margin)..count.min(uses[uses.len() - 1] + margin);
            let mut positive = vec![false; era.len()];
            uses.iter().for_each(|&row| positive[row - era.start] = true);
            let parameters = SvmParameters {
                cost: COST,
                tolerance: 0.3,
                most_passes: PASSES,
                seed: cluster.0.into(),
            };
            let svm = parameters.fit(&rows.matrix, era, &positive);
            let platt = Platt::fit(&svm.held_out_margins, &positive);
            let base_rate = (uses.len() as f32 + 0.5) / (positive.len() as f32 + 1.0);
            (
                Target { cluster, base_rate, recent_rate: base_rate },
                svm.weights,
                platt.slope,
                platt.log_odds(svm.bias),
            )
        };
        let fitted: Vec<_> = chosen.par_iter().with_max_len(1).map(fit).collect();

        let weights = (0..rows.matrix.columns()).flat_map(|column| {
            fitted.iter().map(move |(_, weights, slope, _)| slope * weights[column])
        });
        let mut predictor = Self {
            weights: weights.collect::<Vec<_>>().into(),
            intercepts: fitted
                .iter()
                .map(|(target, _, _, intercept)| intercept - logit(target.base_rate))
                .collect(),
            places: vec![None; sentences.len()],
            targets: fitted.into_iter().map(|fitted| fitted.0).collect(),
        };
        (0..)
            .zip(&predictor.targets)
            .for_each(|(place, target)| predictor.places[target.cluster.index()] = Some(place));
        if ageing {
            rows.pairs[count.saturating_sub(3_000)..]
                .iter()
                .for_each(|&pair| predictor.age(history, sentences, pair));
        }
        predictor
    }

    /// Moves the recent rates toward one more reply.
    pub fn age(&mut self, history: &History, sentences: &Clusters<SentenceId>, pair: PairIndex) {
        let step = std::f32::consts::LN_2 / RATE_HALF_LIFE;
        self.targets.iter_mut().for_each(|target| target.recent_rate *= 1.0 - step);
        for placed in history.layout(pair) {
            if let Some(place) = self.places[sentences.of(placed.sentence).index()] {
                let target = &mut self.targets[usize::from(place)];
                target.recent_rate = (target.recent_rate + step).min(0.999);
            }
        }
    }

    pub fn predict(&self, row: &[(u32, f32)]) -> Prediction {
        let mut lifts = self.intercepts.clone();
        for &(column, value) in row {
            let start = column as usize * self.targets.len();
            lifts.scaled_add(
                value,
                &ArrayView1::from(self.weights.slice(start..start + self.targets.len())),
            );
        }
        Prediction { lifts }
    }

    /// Each predicted cluster with its probability, at the rate at which it is used now.
    pub fn probabilities<'a>(
        &'a self,
        prediction: &'a Prediction,
    ) -> impl Iterator<Item = (ClusterId, f32)> + 'a {
        self.targets
            .iter()
            .zip(&prediction.lifts)
            .map(|(target, lift)| (target.cluster, sigmoid(lift + logit(target.recent_rate))))
    }

    /// How strongly a request calls for some sentences: the sum of their lifts over √count.
    pub fn fit_of(
        &self,
        prediction: &Prediction,
        clusters: &Clusters<SentenceId>,
        layout: &[Placed],
    ) -> f32 {
        let lifts = layout.iter().map(|placed| self.lift(prediction, clusters.of(placed.sentence)));
        lifts.map(|lift| lift.clamp(-4.0, 4.0)).sum::<f32>() / (layout.len().max(1) as f32).sqrt()
    }

    /// How far a request raises the log odds of a cluster; zero for one with no SVM.
    pub fn lift(&self, prediction: &Prediction, cluster: ClusterId) -> f32 {
        self.places[cluster.index()].map_or(0.0, |place| prediction.lifts[usize::from(place)])
    }

    /// What each feature of a row adds to the log odds of a cluster.
    pub fn pushes<'a>(
        &'a self,
        row: &'a [(u32, f32)],
        cluster: ClusterId,
    ) -> impl Iterator<Item = (u32, f32)> + 'a {
        let place = self.places[cluster.index()];
        row.iter().filter_map(move |&(column, value)| {
            Some((
                column,
                value * self.weights.get(column * self.targets.len() as u32 + u32::from(place?)),
            ))
        })
    }

    /// A unit vector that is alike for requests that are answered alike, whatever their words.
    pub fn profile(&self, prediction: &Prediction) -> Vec<i8> {
        let rise = |(target, lift): (&Target, &f32)| {
            sigmoid(lift + logit(target.base_rate)).sqrt() - target.base_rate.sqrt()
        };
        let rises: Array1<f32> = self.targets.iter().zip(&prediction.lifts).map(rise).collect();
        let scale = 127.0 / (rises.dot(&rises).sqrt() + FAINT);
        rises.iter().map(|rise| (rise * scale).round() as i8).collect()
    }
}

/// The cosine of two profiles.
pub fn likeness(left: &[i8], right: &[i8]) -> f32 {
    left.iter().zip(right).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b))).sum::<i32>()
        as f32
        / (127.0 * 127.0)
}
