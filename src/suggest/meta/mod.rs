//! The meta-learner: from the four methods' confidences to estimates of how well each will do.
//!
//! Experiences are clustered on confidences and outcomes together. A new request has only the
//! confidences, which give a posterior for each cluster; the clusters' outcomes give the estimates.

mod outcomes;
mod past;
mod thresholds;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use self::{
    outcomes::Outcomes,
    past::{Past, TrackRecord},
};
use super::{
    Centroid, Estimate, Estimator, Posterior, Selection, WhatIf, ids::PairIndex, policy::MetaPolicy,
};
use crate::{
    learn::mixture::{RealClass, Reals, Search},
    records::Method,
    text::{Overlap, f_score},
};

/// With fewer experiences than this there are no estimates.
pub(super) const FEWEST_EXPERIENCES: usize = 30;
/// No confidence or outcome is taken to be known more finely than this.
const CONFIDENCE_ACCURACY: f32 = 0.03;
const OUTCOME_ACCURACY: f32 = 0.1;
/// The most rounds of the search for clusters.
const ROUNDS: usize = 8;

/// What one method knows before the reply is sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Signal {
    pub confidence: f32,
    /// The overlap that the forecast expects of its proposal.
    pub expected: Overlap,
    /// Whether its proposal is about as useful as the best, and so may be chosen.
    pub contends: bool,
}

/// A silent method has no signal, and cannot win.
pub(super) type Signals = [Option<Signal>; 4];

/// How the methods did on one request that they had not seen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Experience {
    pub pair: PairIndex,
    pub signals: Signals,
    pub outcomes: [Overlap; 4],
    /// Whether a person worded the reply, as against accepting a suggestion.
    pub independent: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Meta {
    /// Each cluster with its log prior.
    classes: Vec<(RealClass, f32)>,
    outcomes: Outcomes,
    thresholds: [f32; 4],
    track_record: TrackRecord,
    experiences: usize,
    policy: MetaPolicy,
}

impl Meta {
    /// Learns from experiences, oldest first.
    pub fn fit(experiences: &[Experience], policy: MetaPolicy) -> Self {
        let independent: Vec<&Experience> =
            experiences.iter().filter(|it| it.independent).collect();
        let signal_columns = 4 * policy.signals;
        let mut accuracies = vec![CONFIDENCE_ACCURACY; signal_columns];
        accuracies.extend([OUTCOME_ACCURACY; 8]);
        let values = independent.iter().flat_map(|experience| {
            let outcomes = experience.signals.iter().zip(experience.outcomes);
            let outcomes = outcomes.flat_map(|(signal, it)| {
                signal.map_or([f32::NAN; 2], |_| [it.precision, it.recall])
            });
            row(&experience.signals, policy).into_iter().chain(outcomes)
        });
        let rows = Array2::from_shape_vec((independent.len(), accuracies.len()), values.collect())
            .expect("rows are of one length");
        let components = match independent.len() < FEWEST_EXPERIENCES {
            true => Vec::new(),
            false => Search { most_rounds: if policy.clustered { ROUNDS } else { 0 }, seed: 2 }
                .fit(&Reals::new(rows.view(), &accuracies), None),
        };
        let mut meta = Self {
            classes: components
                .iter()
                .map(|component| (component.class.clone(), component.weight.ln() as f32))
                .collect(),
            outcomes: Outcomes::new(components.len(), &independent, policy),
            thresholds: Method::ALL.map(|method| thresholds::fit(&independent, method)),
            track_record: TrackRecord::default(),
            experiences: 0,
            policy,
        };
        if policy.online {
            experiences.iter().for_each(|experience| meta.observe(experience));
        } else {
            for (cluster, component) in components.iter().enumerate() {
                let posteriors: Vec<f32> = (0..components.len())
                    .map(|other| f32::from(u8::from(other == cluster)))
                    .collect();
                component.members.iter().for_each(|&member| {
                    meta.outcomes.add(&posteriors, independent[member as usize])
                });
            }
            meta.experiences = experiences.len();
        }
        meta
    }

    pub fn observe(&mut self, experience: &Experience) {
        self.experiences += 1;
        if !self.can_estimate() || !self.policy.online {
            return;
        }
        let posteriors = self.posteriors(&experience.signals);
        let estimates = self.overlaps(&posteriors, &experience.signals, Estimator::Weighted);
        let likeliest = likeliest(&posteriors);
        let credited = self.outcomes.credit(likeliest, &estimates, experience);
        if experience.independent {
            let estimates =
                [estimates, self.overlaps(&posteriors, &experience.signals, Estimator::Max)];
            self.track_record.add(Past {
                experience: *experience,
                estimates,
                credited: credited.map(|it| it.precision),
            });
            self.outcomes.add(&posteriors, &Experience { outcomes: credited, ..*experience });
        }
    }

    pub fn can_estimate(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn experiences(&self) -> usize {
        self.experiences
    }

    pub fn threshold(&self, method: Method) -> f32 {
        self.thresholds[method.index()]
    }

    /// Each cluster's probability given the signals alone.
    fn posteriors(&self, signals: &Signals) -> Vec<f32> {
        let row = row(signals, self.policy);
        let logs: Vec<f32> = self
            .classes
            .iter()
            .map(|(class, prior)| prior + self.policy.temper * class.log_likelihood(&row))
            .collect();
        let highest = logs.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let total: f32 = logs.iter().map(|log| (log - highest).exp()).sum();
        logs.iter().map(|log| (log - highest).exp() / total).collect()
    }

    /// Equations 1 (Max) and 2 (Weighted) of the meta-learning paper.
    fn overlaps(
        &self,
        posteriors: &[f32],
        signals: &Signals,
        estimator: Estimator,
    ) -> [Option<Overlap>; 4] {
        Method::ALL.map(|method| {
            let signal = signals[method.index()].filter(|_| self.can_estimate())?;
            let in_cluster =
                |cluster: usize| self.outcomes.expect(cluster, method, signal.expected);
            Some(match estimator {
                Estimator::Max => in_cluster(likeliest(posteriors)),
                Estimator::Weighted => posteriors.iter().enumerate().fold(
                    Overlap::default(),
                    |sum, (cluster, posterior)| {
                        let Overlap { precision, recall } = in_cluster(cluster);
                        Overlap {
                            precision: (sum.precision + posterior * precision).min(1.0),
                            recall: (sum.recall + posterior * recall).min(1.0),
                        }
                    },
                ),
            })
        })
    }

    pub fn judge(&self, signals: &Signals, selection: Selection) -> Verdict {
        let posteriors = self.posteriors(signals);
        let overlaps = self.overlaps(&posteriors, signals, selection.estimator);
        let estimate = |overlap: Overlap| Estimate {
            precision: overlap.precision,
            recall: overlap.recall,
            f: f_score(overlap, selection.precision_weight),
        };
        let mut clusters: Vec<_> = posteriors
            .into_iter()
            .enumerate()
            .map(|(id, posterior)| Posterior {
                id,
                posterior,
                centroid: self.centroid(id),
                outcomes: Method::ALL.map(|method| {
                    Some(self.outcomes.expect(id, method, signals[method.index()]?.expected))
                }),
            })
            .collect();
        clusters.sort_by(|a, b| b.posterior.total_cmp(&a.posterior));
        // With no estimates yet, the forecast still knows which candidate is the likeliest.
        let ranked = if self.can_estimate() {
            overlaps
        } else {
            signals.map(|signal| Some(signal?.expected))
        };
        Verdict {
            chosen: winner(contending(ranked, signals), selection.precision_weight),
            estimates: overlaps.map(|overlap| overlap.map(estimate)),
            clusters,
        }
    }

    /// Whether recent replies that were estimated to be ready really fell short.
    pub fn fell_short(&self, selection: Selection) -> bool {
        self.track_record.fell_short(selection)
    }

    pub fn what_if(&self, selection: Selection) -> WhatIf {
        self.track_record.what_if(selection)
    }

    /// The latest experiences, newest first.
    pub fn past(&self) -> impl Iterator<Item = &Past> {
        self.track_record.0.iter()
    }

    /// Each cluster's share of the experiences.
    pub fn shares(&self) -> impl Iterator<Item = f32> {
        let total: f32 = self.classes.iter().map(|(_, prior)| prior.exp()).sum();
        self.classes.iter().map(move |(_, prior)| prior.exp() / total)
    }

    pub fn centroid(&self, cluster: usize) -> [Option<Centroid>; 4] {
        let width = self.policy.signals;
        Method::ALL.map(|method| {
            let mean = |offset: usize| {
                self.classes[cluster].0.mean(width * method.index() + offset.min(width - 1))
            };
            let expected = Overlap { precision: mean(1)?, recall: mean(2)? };
            Some(Centroid {
                confidence: mean(0)?,
                outcome: self.outcomes.expect(cluster, method, expected),
            })
        })
    }
}

/// The meta-learner's view of one request.
pub(super) struct Verdict {
    pub chosen: Option<Method>,
    pub estimates: [Option<Estimate>; 4],
    pub clusters: Vec<Posterior>,
}

/// The method with the highest weighted F-score. Of equals, the first.
pub fn winner(overlaps: [Option<Overlap>; 4], precision_weight: f32) -> Option<Method> {
    let scored = Method::ALL
        .into_iter()
        .filter_map(|method| Some((method, f_score(overlaps[method.index()]?, precision_weight))));
    scored.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
}

fn likeliest(posteriors: &[f32]) -> usize {
    (0..posteriors.len())
        .rev()
        .max_by(|&a, &b| posteriors[a].total_cmp(&posteriors[b]))
        .unwrap_or(0)
}

/// The overlaps of those methods that may be chosen.
fn contending(overlaps: [Option<Overlap>; 4], signals: &Signals) -> [Option<Overlap>; 4] {
    std::array::from_fn(|at| overlaps[at].filter(|_| signals[at].is_some_and(|it| it.contends)))
}

/// The signals as the mixture sees them.
fn row(signals: &Signals, policy: MetaPolicy) -> Vec<f32> {
    let values = |signal: &Option<Signal>| {
        signal
            .map_or([f32::NAN; 3], |it| [it.confidence, it.expected.precision, it.expected.recall])
    };
    signals.iter().flat_map(|signal| values(signal).into_iter().take(policy.signals)).collect()
}

#[cfg(test)]
mod tests;
