//! The four methods, the meta-learner, and the trained model with its file.
//!
//! [`Engine`] is the way in. For a request it gathers past pairs as neighbours, forecasts the words
//! of the reply from them, lets each method propose a reply, and has the meta-learner choose.

mod baselines;
mod clusters;
mod completions;
mod correction;
mod corrector;
mod engine;
mod evidence;
mod features;
mod forecast;
mod history;
mod index;
mod insight;
mod meta;
mod methods;
mod model;
mod neighbours;
mod origin;
mod predictor;
mod query;
mod render;
mod reply;
mod search;
mod settings;
mod snapshot;
mod spellings;
mod suggestion;
mod training;
mod weighting;

pub use baselines::Baseline;
pub use completions::Completions;
pub use correction::Correction;
pub use engine::Engine;
pub use insight::{Answer, Answers, Band, ClusterMap, Fact, Gap, MappedCluster, WhatIf};
pub use meta::winner;
pub use reply::{Hold, Mark, Reply, Sentence};
pub use settings::{Estimator, HoldPhrases, Seat, Selection, Stage, Training};
pub use snapshot::ModelError;
pub use suggestion::{
    Candidate, Centroid, Estimate, Estimates, Evidence, NeighbourEvidence, Posterior, Readiness,
    Rule, SentenceEvidence, Source, Suggestion, Test,
};
pub use training::oldest_first;
