//! How well the engine would have answered a desk's own past requests.
//!
//! A [`Protocol`] says which pairs are learned and which are asked. Each request asked becomes a
//! case, and the cases become a [`Report`].

mod case;
mod protocol;
pub mod report;
mod tables;
mod typist;

pub use protocol::{EvaluationError, Protocol, evaluate};
pub use report::Report;
