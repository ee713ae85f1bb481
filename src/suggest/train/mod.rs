//! Fitting the model: request features, clusters, the SVMs and the decision graph.

mod clusters;
mod features;
mod graph;
mod model;
mod predictor;
mod training;

pub(super) use clusters::{BACKGROUND, Clusters, without_name};
pub(super) use model::Model;
pub(super) use predictor::{Prediction, likeness};
pub use training::oldest_first;
pub(super) use training::{TrainingRun, read, rehearse, signals};
