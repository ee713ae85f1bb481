//! The plain parameters that the engine is given.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Policy;
use crate::encoder::Embeddings;

/// How cluster posteriors become an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Estimator {
    /// Every cluster, weighted by its posterior.
    #[default]
    Weighted,
    /// The likeliest cluster alone.
    Max,
}

/// How one of the four candidates is chosen. None of this needs retraining.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// How posteriors become an estimate.
    pub estimator: Estimator,
    /// The weight of precision in the F-score, from 0 to 1.
    pub precision_weight: f32,
    /// The estimated precision from which a reply may be called ready.
    pub ready_precision: f32,
}

impl Default for Selection {
    fn default() -> Self {
        Self { estimator: Estimator::Weighted, precision_weight: 0.5, ready_precision: 0.8 }
    }
}

/// Who is asking for a suggestion, and when.
#[derive(Clone, Debug, Default)]
pub struct Seat {
    /// How to choose among the candidates.
    pub selection: Selection,
    /// The name that signs replies. Without one, a sign-off goes unsigned.
    pub operator_name: Option<String>,
    /// The mailbox that customers write to.
    pub desk_address: Option<String>,
    /// The present moment, against which "use until" dates are checked.
    pub now: Timestamp,
}

/// What a desk adds to the built-in phrase lists behind the holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HoldPhrases {
    /// Phrases in a reply that claim or promise something.
    pub claims: Vec<String>,
    /// Phrases that make a request sensitive.
    pub sensitive: Vec<String>,
    /// Phrases in a reply that point to an attachment.
    pub attachments: Vec<String>,
}

/// What training depends on, apart from the pairs. A model trained otherwise is outdated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Cohesion's α: a cluster agrees on a word that all but this share of it use, or omit.
    pub cohesion_alpha: f32,
    /// The desk's additions to the phrase lists.
    pub phrases: HoldPhrases,
    /// Whether to run the methods as tuned, or as published.
    pub policy: Policy,
    /// The sentence encoder. Without one, requests are matched by their words alone.
    #[serde(skip)]
    pub embeddings: Option<Arc<Embeddings>>,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            cohesion_alpha: 0.05,
            phrases: HoldPhrases::default(),
            policy: Policy::TUNED,
            embeddings: None,
        }
    }
}

/// The step that training has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Finding terms and slots.
    Reading,
    /// Fitting the methods without the newest pairs.
    Fitting,
    /// Answering the newest pairs to gain experiences.
    Rehearsing,
    /// Fitting the methods on every pair.
    Refitting,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Self; 4] = [Self::Reading, Self::Fitting, Self::Rehearsing, Self::Refitting];

    /// What to tell a person who is waiting.
    pub fn label(self) -> &'static str {
        match self {
            Self::Reading => "reading the history",
            Self::Fitting => "finding kinds of reply",
            Self::Rehearsing => "rehearsing on the newest pairs",
            Self::Refitting => "learning from every pair",
        }
    }
}
