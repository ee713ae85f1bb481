//! The four methods, the meta-learner, and the trained model with its file.

mod reply;
mod settings;
mod suggestion;

pub use reply::{Hold, Mark, Reply, Sentence};
pub use settings::{Estimator, HoldPhrases, Seat, Selection, Stage, Training};
pub use suggestion::{
    Candidate, Estimate, Evidence, Posterior, Readiness, Rule, SentenceEvidence, Source, Suggestion,
};
