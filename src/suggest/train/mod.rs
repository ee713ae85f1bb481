//! Fitting the model: request features, clusters, the SVMs, the decision graph and meanings.

mod clusters;
mod facts;
mod features;
mod graph;
mod meanings;
mod model;
mod predictor;
mod rehearsal;
mod sensitivity;
mod training;

pub(super) use clusters::{BACKGROUND, Clusters, without_name};
pub(super) use facts::Property;
pub(super) use meanings::Meaning;
pub(super) use model::{Approved, Model};
pub(super) use predictor::{Prediction, likeness};
pub(super) use rehearsal::Rehearsals;
pub(super) use sensitivity::EXAMPLES_SOURCE;
pub use training::oldest_first;
pub(super) use training::{TrainingRun, read};
