//! The four methods, the meta-learner, and the trained model with its file.
//!
//! [`Engine`] is the way in. For a request it gathers past pairs as neighbours, forecasts the words
//! of the reply from them, lets each method propose a reply, and has the meta-learner choose.

mod baselines;
mod clusters;
mod completions;
mod engine;
mod features;
mod forecast;
mod history;
mod index;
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
pub use engine::Engine;
pub use meta::winner;
pub use reply::{Hold, Mark, Reply, Sentence};
pub use settings::{Estimator, HoldPhrases, Seat, Selection, Stage, Training};
pub use snapshot::ModelError;
pub use suggestion::{
    Candidate, Estimate, Estimates, Evidence, Posterior, Readiness, Rule, SentenceEvidence, Source,
    Suggestion,
};
pub use training::oldest_first;

/// A tuning constant that the environment may override while defaults are being compared.
fn knob(name: &str, default: f32) -> f32 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f32)>> = std::sync::LazyLock::new(|| {
        let set = std::env::var("KNOBS").unwrap_or_default();
        set.split(',')
            .filter_map(|it| it.split_once('='))
            .filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
            .collect()
    });
    KNOBS.iter().find(|it| it.0 == name).map_or(default, |it| it.1)
}
