//! One calibrated SVM for each common sentence cluster: will the reply have such a sentence?

use std::ops::Range;

use rayon::prelude::*;
use rten_simd::SimdUnaryOp;
use rten_vecmath::Sigmoid;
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
    simd::{LANES, Lanes, add_scaled, byte_dot, each, low_byte, sum, vectorised},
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
const SVM: SvmParameters = SvmParameters { cost: 0.05, tolerance: 0.3, most_passes: 6, seed: 1 };
/// The half-life, in replies, of a cluster's recent rate.
const RATE_HALF_LIFE: f32 = 150.0;
/// A profile shorter than this is mostly noise, and is not stretched to full length.
const FAINT: f32 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Target {
    cluster: ClusterId,
    /// The share of replies that had the cluster while it was in use.
    base_rate: f32,
    base_odds: f32,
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
    intercepts: Vec<f32>,
}

/// What the SVMs make of one request.
pub struct Prediction {
    /// For each target, how far the request raises its log odds above the base rate's.
    lifts: Vec<f32>,
}

/// What one SVM learns from.
struct Task<'a> {
    cluster: ClusterId,
    /// The rows whose replies have the cluster, in order.
    uses: &'a [usize],
    era: Range<usize>,
}

/// Fits up to [`LANES`] SVMs, and gives each one's target and intercept, and their weights in log odds.
fn fit_together(tasks: &[Task], rows: &Rows) -> (Vec<(Target, f32)>, Vec<Lanes>) {
    let mut labels = vec![[0.0; LANES]; rows.pairs.len()];
    for (lane, task) in tasks.iter().enumerate() {
        labels[task.era.clone()].iter_mut().for_each(|labels| labels[lane] = -1.0);
        task.uses.iter().for_each(|&row| labels[row][lane] = 1.0);
    }
    let (mut svms, mut slopes) = (SVM.fit(&rows.matrix, &labels), [0.0; LANES]);
    let calibrate = |(lane, Task { cluster, uses, era }): (usize, &Task)| {
        let (margins, positive): (Vec<_>, Vec<_>) =
            era.clone().map(|at| (svms.held_out_margins[at][lane], labels[at][lane] > 0.0)).unzip();
        let platt = Platt::fit(&margins, &positive);
        slopes[lane] = platt.slope;
        let base_rate = (uses.len() as f32 + 0.5) / (era.len() as f32 + 1.0);
        let base_odds = logit(base_rate);
        let target = Target { cluster: *cluster, base_rate, base_odds, recent_rate: base_rate };
        (target, platt.log_odds(svms.biases[lane]) - base_odds)
    };
    let targets = tasks.iter().enumerate().map(calibrate).collect();
    svms.weights.iter_mut().for_each(|it| *it = each(|lane| slopes[lane] * it[lane]));
    (targets, svms.weights)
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

        let task = |&(cluster, _): &(ClusterId, f32)| {
            let uses = &uses[cluster.index()];
            // Replies from before a wording existed say nothing about which requests call for it.
            let margin = if ageing {
                ERA_MARGIN.max(2 * (uses[uses.len() - 1] - uses[0]) / uses.len())
            } else {
                count
            };
            let era = uses[0].saturating_sub(margin)..count.min(uses[uses.len() - 1] + margin);
            Task { cluster, uses, era }
        };
        let mut tasks: Vec<_> = chosen.iter().map(task).collect();
        // SVMs that are fitted together visit every row that any of them learns from.
        tasks.sort_by_key(|task| task.era.start);
        let fitted: Vec<_> =
            tasks.par_chunks(LANES).with_max_len(1).map(|it| fit_together(it, rows)).collect();

        let mut weights = Vec::with_capacity(rows.matrix.columns() * tasks.len());
        for column in 0..rows.matrix.columns() {
            fitted.iter().for_each(|(targets, all)| weights.extend(&all[column][..targets.len()]));
        }
        let (targets, intercepts) = fitted.into_iter().flat_map(|fitted| fitted.0).unzip();
        let places = vec![None; sentences.len()];
        let mut predictor = Self { targets, places, weights: weights.into(), intercepts };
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
        vectorised(
            #[inline(always)]
            || {
                for &(column, value) in row {
                    let start = column as usize * self.targets.len();
                    let weights = self.weights.slice(start..start + self.targets.len());
                    add_scaled(&mut lifts, value, weights);
                }
            },
        );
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
    #[inline]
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
        let odds = self.targets.iter().zip(&prediction.lifts);
        let mut rises: Vec<f32> = odds.map(|(target, lift)| lift + target.base_odds).collect();
        Sigmoid {}.map_mut(&mut rises);
        for (rise, target) in rises.iter_mut().zip(&self.targets) {
            *rise = rise.sqrt() - target.base_rate.sqrt();
        }
        let scale = 127.0 / (sum(&rises, &rises, |a, b| a * b).sqrt() + FAINT);
        rises.iter().map(|rise| low_byte(rise * scale).cast_signed()).collect()
    }
}

/// The cosine of two profiles.
pub fn likeness(left: &[i8], right: &[i8]) -> f32 {
    vectorised(
        #[inline(always)]
        || byte_dot(left, right),
    ) as f32
        / (127.0 * 127.0)
}
