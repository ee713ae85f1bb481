//! What the engine tells a trainer about everything that it has learned.

use serde::Serialize;

use crate::{
    records::{Method, PairId},
    suggest::{Centroid, Suggestion},
    text::SlotKind,
};

/// The meta-learner's clusters on their first two principal components.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ClusterMap {
    /// By id. Empty while the engine cannot estimate.
    pub clusters: Vec<MappedCluster>,
    /// Where recent experiences lie, each with its likeliest cluster.
    pub experiences: Vec<([f32; 2], usize)>,
    /// The share of the variation that each of the two components accounts for.
    pub explained: [f32; 2],
    #[serde(skip)]
    pub(super) axes: Option<crate::learn::pca::Axes>,
}

/// One of the meta-learner's clusters.
#[derive(Clone, Debug, Serialize)]
pub struct MappedCluster {
    /// As in [`Posterior::id`](crate::suggest::Posterior::id).
    pub id: usize,
    /// Its share of the experiences.
    pub share: f32,
    /// For each method, unless it is silent here.
    pub centroid: [Option<Centroid>; 4],
    /// The methods that do well and about equally so: none, a single winner, or several.
    pub winners: Vec<Method>,
    /// Its place on the map.
    pub point: [f32; 2],
    /// Recent pairs whose requests fit it best.
    pub examples: Vec<PairId>,
}

impl ClusterMap {
    /// Where a request lies, by its confidences and estimates.
    pub fn place(&self, suggestion: &Suggestion) -> Option<[f32; 2]> {
        let values = suggestion.candidates.each_ref().map(|candidate| {
            let estimate = candidate.estimate?;
            Some([candidate.confidence?, estimate.precision, estimate.recall])
        });
        Some(self.axes.as_ref()?.project(&super::map::coordinates(values)))
    }
}

/// What some settings would have done on the latest requests, each answered before its reply was known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct WhatIf {
    /// How many requests that is.
    pub cases: usize,
    /// The share of them for which each method would be chosen.
    pub chosen: [f32; 4],
    /// The real mean precision of the choices.
    pub precision: f32,
    /// Their real mean recall.
    pub recall: f32,
    /// Their real mean F, with precision and recall weighted alike.
    pub f: f32,
    /// The share whose estimate reaches the ready precision, before holds.
    pub coverage: f32,
    /// The real mean precision of those.
    pub covered_precision: Option<f32>,
}

/// What the desk usually says, for a trainer to review.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Answers {
    /// The reply clusters, the largest first.
    pub replies: Vec<Answer>,
    /// The sentence clusters, the largest first.
    pub sentences: Vec<Answer>,
    /// The addresses, numbers, links and prices that suggestions may give, the commonest first.
    pub facts: Vec<Fact>,
}

/// A cluster of replies or of sentences, with corrections applied.
#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    /// The wording that stands for it, with markers for slots. Corrections take this text.
    pub text: String,
    /// Other wordings in it, newest first.
    pub variants: Vec<String>,
    /// How many replies had it.
    pub size: usize,
    /// The papers' cohesion, which is near 1 for any cluster.
    pub cohesion: f32,
    /// How that compares with the desk's other clusters.
    pub band: Band,
    /// How many replies had it in each twelfth of the history, oldest first.
    pub trend: [u32; 12],
    /// The request words that most call for it.
    pub words: Vec<String>,
    /// Its newest pairs.
    pub examples: Vec<PairId>,
}

/// One of the desk's own replies that is worth approving.
#[derive(Clone, Debug, Serialize)]
pub struct ProposedAnswer {
    /// Its wording, with markers for slots.
    pub text: String,
    /// The share of recent requests to which it would be the best proposal, and fit to send.
    pub share: f32,
    /// The request words that most call for it.
    pub words: Vec<String>,
    /// Pairs that got it, and then others that it suits.
    pub examples: Vec<PairId>,
}

/// How alike the members of a cluster are, against the desk's other clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Band {
    /// Only retrieval uses its members.
    Low,
    /// A member is chosen by the request's words.
    Medium,
    /// Any member can stand for it.
    High,
}

/// A value that the desk gives as its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fact {
    /// What kind of value it is.
    pub kind: SlotKind,
    /// As it is most often written.
    pub value: String,
    /// How many replies had it.
    pub uses: usize,
    /// A sentence that has it.
    pub sentence: String,
}

/// A frequent kind of request that suggestions serve badly.
#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    /// The words that such requests share, the most telling first.
    pub words: Vec<String>,
    /// How many recent requests of this kind were served badly.
    pub requests: usize,
    /// How many of those got a suggestion that an operator then changed heavily or replaced.
    pub rewritten: usize,
    /// The real mean F of their suggestions.
    pub f: f32,
    /// The newest of them.
    pub examples: Vec<PairId>,
}
