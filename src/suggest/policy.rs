//! What differs between the methods as the papers give them and as they are run here.

use serde::{Deserialize, Serialize};

/// The parameters of the whole engine, chosen once for a training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub(super) proposing: Proposing,
    pub(super) weighing: Weighing,
    /// How many of the newest pairs are neighbours of every request.
    pub(super) newest: usize,
    /// How many of the heaviest neighbours vote on the words of the reply.
    pub(super) voters: usize,
    /// Whether the SVMs and the decision graph follow changes of wording.
    pub(super) ageing: bool,
    /// Whether replies in another language than the request calls for are left out.
    pub(super) one_language: bool,
    pub(super) meta: MetaPolicy,
}

/// How each method chooses among the replies that it could give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Proposing {
    /// The nearest request's, or the nearest to a centroid.
    Nearest,
    /// The one that an operator is likeliest to use.
    Useful,
}

/// What a neighbour's weight is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Weighing {
    /// Its TF-IDF cosine.
    Cosine,
    /// A function of its likeness and age that is fitted on the desk.
    Learned,
}

/// The meta-learner's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct MetaPolicy {
    /// Whether experiences are clustered at all. Without clusters, they form one group.
    pub clustered: bool,
    /// How many of a method's signals are clustered: its confidence, expected precision and recall.
    pub signals: usize,
    /// The power to which the signals' likelihood is raised, since they largely repeat one another.
    pub temper: f32,
    /// Whether outcomes are shared by posterior as they come, as against averaged over members.
    pub online: bool,
    /// The bounds of the slope of real overlap on expected overlap.
    pub slope: (f32, f32),
    pub desk: Averaging,
    pub cluster: Averaging,
}

/// An exponentially aged mean that is shrunk toward zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Averaging {
    /// In experiences.
    pub half_life: f32,
    /// The mean counts for half once it has this many experiences.
    pub prior: f32,
}

impl Policy {
    /// What a desk runs.
    pub const TUNED: Self = Self {
        proposing: Proposing::Useful,
        weighing: Weighing::Learned,
        newest: 200,
        voters: 100,
        ageing: true,
        one_language: true,
        meta: MetaPolicy {
            clustered: true,
            signals: 3,
            temper: 0.5,
            online: true,
            slope: (0.2, 1.3),
            // The desk's overall means follow a change faster than one cluster's can.
            desk: Averaging { half_life: 100.0, prior: 2.0 },
            cluster: Averaging { half_life: 600.0, prior: 40.0 },
        },
    };

    /// The papers to the letter, for comparison.
    pub const PUBLISHED: Self = Self {
        proposing: Proposing::Nearest,
        weighing: Weighing::Cosine,
        newest: 0,
        voters: 1,
        ageing: false,
        one_language: false,
        meta: MetaPolicy {
            clustered: true,
            signals: 1,
            temper: 1.0,
            online: false,
            slope: (0.0, 0.0),
            desk: Averaging { half_life: f32::INFINITY, prior: f32::INFINITY },
            cluster: Averaging { half_life: f32::INFINITY, prior: 1e-6 },
        },
    };

    /// The same with all experiences in one group, which shows what the clusters add.
    pub const fn without_clusters(self) -> Self {
        Self { meta: MetaPolicy { clustered: false, ..self.meta }, ..self }
    }
}
