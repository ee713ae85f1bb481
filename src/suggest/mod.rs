//! The four methods, the meta-learner, and the trained model with its file.
//!
//! [`Engine`] is the way in. For a request it gathers past pairs as neighbours, scores their
//! replies, lets each method propose one, and has the meta-learner choose.
//!
//! The folders follow that way: `history`, `train`, `forecast`, `usefulness`, `methods`, `meta` and `present`.

mod articles;
mod engine;
mod forecast;
mod history;
mod ids;
mod insight;
mod meta;
mod methods;
mod policy;
mod present;
mod settings;
mod snapshot;
mod suggestion;
mod train;
mod usefulness;

pub use articles::{Article, Library, page_key};
pub use engine::{Engine, ScoredDraft};
pub use history::Correction;
pub use insight::{
    Answer, Answers, Band, ClusterMap, Fact, Gap, MappedCluster, ProposedAnswer, WhatIf,
};
pub use meta::winner;
pub use methods::Baseline;
pub use policy::Policy;
pub use present::{Completions, Hold, Mark, Reply, Sentence};
pub use settings::{Estimator, HoldPhrases, Seat, Selection, Stage, Training};
pub use snapshot::ModelError;
pub use suggestion::{
    Candidate, Centroid, Estimate, Estimates, Evidence, NeighbourEvidence, Posterior, Readiness,
    Rule, SentenceEvidence, Source, Suggestion, Test, Usefulness,
};
pub use train::oldest_first;
pub use usefulness::Cues;
