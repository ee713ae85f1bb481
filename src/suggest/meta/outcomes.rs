//! Each cluster's aged mean outcomes, and the rule that keeps accepted suggestions from raising them.

use serde::{Deserialize, Serialize};

use super::Experience;
use crate::{records::Method, text::Overlap};

/// The desk's overall means follow a change faster than one cluster's can.
const DESK_HALF_LIFE: f32 = 100.0;
const CLUSTER_HALF_LIFE: f32 = 600.0;
/// A cluster's own means count for half once it has this many experiences.
const CLUSTER_PRIOR: f32 = 40.0;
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
    fn add(&mut self, kept: f32, weight: f32, values: [f32; 2]) {
        self.weight = kept * self.weight + weight;
        self.sums = std::array::from_fn(|at| kept * self.sums[at] + weight * values[at]);
    }

    fn toward(&self, prior: [f32; 2], strength: f32) -> [f32; 2] {
        std::array::from_fn(|at| (self.sums[at] + strength * prior[at]) / (self.weight + strength))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Outcomes {
    /// How much real precision and recall rise with the expected ones.
    slopes: [f32; 2],
    desk: [Mean; 4],
    clusters: Vec<[Mean; 4]>,
    /// For each cluster and method, what accepted replies scored above their estimates.
    credit: Vec<[[f32; 2]; 4]>,
    published: bool,
}

impl Outcomes {
    pub fn new(clusters: usize, experiences: &[&Experience], published: bool) -> Self {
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
            ((products + 0.5) / (squares + 0.5)).clamp(0.2, 1.3)
        };
        Self {
            slopes: if published { [0.0; 2] } else { [slope(0), slope(1)] },
            desk: Default::default(),
            clusters: vec![Default::default(); clusters],
            credit: vec![Default::default(); clusters],
            published,
        }
    }

    /// What a method achieves in a cluster when the forecast expects this of it.
    pub fn expect(&self, cluster: usize, method: Method, expected: Overlap) -> Overlap {
        let desk =
            self.desk[method.index()].toward([0.0; 2], if self.published { 1e-6 } else { 2.0 });
        let own = self.clusters[cluster][method.index()];
        let offsets = match self.published {
            true => own.toward(desk, 1e-6),
            false => std::array::from_fn(|at| desk[at] + own.toward([0.0; 2], CLUSTER_PRIOR)[at]),
        };
        let [precision, recall] = std::array::from_fn(|at| {
            (offsets[at] + self.slopes[at] * measures(expected)[at]).clamp(0.0, HIGHEST_ESTIMATE)
        });
        Overlap { precision, recall }
    }

    /// Shares an experience among the clusters by their posteriors.
    pub fn add(&mut self, posteriors: &[f32], experience: &Experience) {
        let kept = |half_life: f32| if self.published { 1.0 } else { 0.5f32.powf(1.0 / half_life) };
        let (kept_by_desk, kept_by_cluster) = (kept(DESK_HALF_LIFE), kept(CLUSTER_HALF_LIFE));
        for (method, signal) in experience.signals.iter().enumerate() {
            let Some(signal) = signal else { continue };
            let real = measures(experience.outcomes[method]);
            let offsets: [f32; 2] = std::array::from_fn(|at| {
                real[at] - self.slopes[at] * measures(signal.expected)[at]
            });
            // Each learns what the other leaves unexplained, so a run of one kind of request moves nothing.
            let mut rest = offsets;
            for (cluster, posterior) in
                self.clusters.iter().zip(posteriors).filter(|_| !self.published)
            {
                let own = cluster[method].toward([0.0; 2], CLUSTER_PRIOR);
                rest = std::array::from_fn(|at| rest[at] - posterior * own[at]);
            }
            self.desk[method].add(kept_by_desk, 1.0, rest);

            let desk =
                if self.published { [0.0; 2] } else { self.desk[method].toward([0.0; 2], 2.0) };
            for (cluster, &posterior) in self.clusters.iter_mut().zip(posteriors) {
                cluster[method].add(
                    kept_by_cluster,
                    posterior,
                    std::array::from_fn(|at| offsets[at] - desk[at]),
                );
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
