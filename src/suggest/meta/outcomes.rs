//! Each cluster's aged mean outcomes, and the rule that keeps accepted suggestions from raising them.

use serde::{Deserialize, Serialize};

use super::Experience;
use crate::{
    records::Method,
    suggest::policy::{Averaging, MetaPolicy},
    text::Overlap,
};

/// The most surplus that accepted replies can bank, so that a real change shows within a few replies.
const MOST_CREDIT: f32 = 2.0;
/// No history makes a reply certain.
const HIGHEST_ESTIMATE: f32 = 0.99;

fn measures(overlap: Overlap) -> [f32; 2] {
    [overlap.precision, overlap.recall]
}

/// The aged mean of real precision and recall, less the part that the forecast explains.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Mean {
    weight: f32,
    sums: [f32; 2],
}

impl Mean {
    fn add(&mut self, averaging: Averaging, weight: f32, values: [f32; 2]) {
        let kept = 0.5f32.powf(1.0 / averaging.half_life);
        self.weight = kept * self.weight + weight;
        self.sums = std::array::from_fn(|at| kept * self.sums[at] + weight * values[at]);
    }

    fn get(&self, averaging: Averaging) -> [f32; 2] {
        self.sums.map(|sum| sum / (self.weight + averaging.prior))
    }
}

/// outcome = slope × expected + the desk's offset for the method + the cluster's.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Outcomes {
    /// How much real precision and recall rise with the expected ones.
    slopes: [f32; 2],
    desk: [Mean; 4],
    clusters: Vec<[Mean; 4]>,
    /// For each cluster and method, what accepted replies scored above their estimates.
    credit: Vec<[[f32; 2]; 4]>,
    policy: MetaPolicy,
}

impl Outcomes {
    pub fn new(clusters: usize, experiences: &[&Experience], policy: MetaPolicy) -> Self {
        let slope = |measure: usize| {
            let points: Vec<(f32, f32)> = (experiences
                .iter()
                .flat_map(|it| it.signals.iter().zip(it.outcomes)))
            .filter_map(|(signal, real)| {
                Some((measures(signal.as_ref()?.expected)[measure], measures(real)[measure]))
            })
            .collect();
            let mean = |of: fn(&(f32, f32)) -> f32| {
                points.iter().map(of).sum::<f32>() / points.len().max(1) as f32
            };
            let (expected, real) = (mean(|point| point.0), mean(|point| point.1));
            let products: f32 =
                points.iter().map(|point| (point.0 - expected) * (point.1 - real)).sum();
            let squares: f32 = points.iter().map(|point| (point.0 - expected).powi(2)).sum();
            // Without much spread to learn from, the forecast is taken at its word.
            ((products + 0.5) / (squares + 0.5)).clamp(policy.slope.0, policy.slope.1)
        };
        Self {
            slopes: [slope(0), slope(1)],
            desk: Default::default(),
            clusters: vec![Default::default(); clusters],
            credit: vec![Default::default(); clusters],
            policy,
        }
    }

    /// What a method achieves in a cluster when the forecast expects this of it.
    pub fn expect(&self, cluster: usize, method: Method, expected: Overlap) -> Overlap {
        let desk = self.desk[method.index()].get(self.policy.desk);
        let own = self.clusters[cluster][method.index()].get(self.policy.cluster);
        let [precision, recall] = std::array::from_fn(|at| {
            let outcome = self.slopes[at] * measures(expected)[at] + desk[at] + own[at];
            outcome.clamp(0.0, HIGHEST_ESTIMATE)
        });
        Overlap { precision, recall }
    }

    /// Shares an experience among the clusters by their posteriors.
    pub fn add(&mut self, posteriors: &[f32], experience: &Experience) {
        for (method, signal) in experience.signals.iter().enumerate() {
            let Some(signal) = signal else { continue };
            let real = measures(experience.outcomes[method]);
            let offsets: [f32; 2] = std::array::from_fn(|at| {
                real[at] - self.slopes[at] * measures(signal.expected)[at]
            });
            // Backfitting: the desk's offset is fitted to the residual after the clusters', and theirs
            // after the desk's, so that a run of one kind of request does not move the others.
            let mut residual = offsets;
            for (cluster, posterior) in self.clusters.iter().zip(posteriors) {
                let own = cluster[method].get(self.policy.cluster);
                residual = std::array::from_fn(|at| residual[at] - posterior * own[at]);
            }
            self.desk[method].add(self.policy.desk, 1.0, residual);
            let desk = self.desk[method].get(self.policy.desk);
            let residual = std::array::from_fn(|at| offsets[at] - desk[at]);
            for (cluster, &posterior) in self.clusters.iter_mut().zip(posteriors) {
                cluster[method].add(self.policy.cluster, posterior, residual);
            }
        }
    }

    /// The outcomes to record for an experience.
    ///
    /// An accepted suggestion matches itself, so it must not raise an estimate. But if only edits
    /// counted, estimates would sink to the level of the worst cases. So an accepted reply banks its
    /// surplus, which can make up a later shortfall as far as the estimate and no further.
    pub fn credit(
        &mut self,
        cluster: usize,
        estimates: &[Option<Overlap>; 4],
        experience: &Experience,
    ) -> [Overlap; 4] {
        std::array::from_fn(|method| {
            let Some(estimate) = estimates[method] else { return Overlap::default() };
            let [precision, recall] = std::array::from_fn(|at| {
                let real = measures(experience.outcomes[method])[at];
                let surplus = real - measures(estimate)[at];
                let credit = &mut self.credit[cluster][method][at];
                let spent =
                    if experience.independent { (-surplus).clamp(0.0, *credit) } else { -surplus };
                *credit = (*credit - spent).clamp(0.0, MOST_CREDIT);
                real + spent
            });
            Overlap { precision, recall }
        })
    }
}
