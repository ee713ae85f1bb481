//! The learning algorithms: numbers in, numbers out. Each fit is seeded and repeatable.

pub mod calibration;
pub mod canonical;
pub mod graph;
pub mod mixture;
pub mod newton;
pub mod pca;
pub mod ranking;
pub mod sparse;
pub mod statistics;
pub mod svm;
