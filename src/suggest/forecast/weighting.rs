//! How much each kind of evidence counts on this desk, learned from every reply that people write.

use serde::{Deserialize, Serialize};

use crate::learn::newton::{Newton, Observation};

/// The ways in which a past pair can resemble a request. A neighbour's log weight is their weighted sum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cues {
    /// The cosine of the two requests.
    pub request: f32,
    /// The cosine of the request with the past request and its reply.
    pub document: f32,
    pub age: u32,
    /// Whether the SVMs expect the same sentences for both requests.
    pub profile: f32,
    /// Whether the SVMs expect the sentences that the past reply has.
    pub fit: f32,
    /// The logarithm of the ratio of the two requests' lengths.
    pub length_ratio: f32,
    /// Whether both are first requests, or both follow-ups.
    pub same_turn: bool,
}

pub const CUES: usize = 9;
/// The cues' weights, then the three shares of a [`Blend`].
pub const PARAMETERS: usize = CUES + 3;
/// Where a desk starts, before it has replies to learn from.
const START: [f32; PARAMETERS] = [1.0, 3.0, 1.0, 0.5, 0.5, 1.0, 0.3, 0.3, 1.5, 0.3, 0.3, 0.5];
/// The age, in pairs, at which the power law sets in.
const AGE_SCALE: f32 = 20.0;
/// How much evidence it takes to move the parameters from their start.
const STIFFNESS: f32 = 0.05;

impl Cues {
    pub fn values(&self) -> [f32; CUES] {
        let [recency, freshness] = age_values(self.age);
        let turn = f32::from(u8::from(self.same_turn));
        [
            (self.request + 0.02).ln(),
            self.request,
            self.document,
            recency,
            freshness,
            self.profile,
            self.fit,
            -self.length_ratio.abs(),
            turn,
        ]
    }
}

/// A power law and a stretched exponential: between them they fit a quick change and a slow drift.
fn age_values(age: u32) -> [f32; 2] {
    [-(1.0 + age as f32 / AGE_SCALE).ln(), -(age as f32 / 1_000.0).sqrt()]
}

/// How far word probabilities move from the neighbours' vote toward other evidence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blend {
    /// Toward the SVMs' probabilities.
    pub svm: f32,
    /// Toward the rate at which replies repeat a word of the request.
    pub echo: f32,
    /// Away from words that neighbours only repeated from their own requests.
    pub carry: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weighting(Newton);

impl Default for Weighting {
    fn default() -> Self {
        Self(Newton::new(&START, STIFFNESS))
    }
}

impl Weighting {
    pub fn log_weight(&self, values: &[f32; CUES]) -> f32 {
        values.iter().zip(self.0.parameters()).map(|(value, weight)| value * weight).sum()
    }

    /// The weight of a pair by its age alone.
    pub fn by_age(&self, age: u32) -> f32 {
        let mut values = [0.0; CUES];
        values[3..5].copy_from_slice(&age_values(age));
        self.log_weight(&values).exp()
    }

    pub fn blend(&self) -> Blend {
        let share = |at: usize| self.0.parameters()[CUES + at].min(1.0);
        Blend { svm: share(0), echo: share(1), carry: share(2) }
    }

    pub fn observe(&mut self, observation: &Observation) {
        self.0.observe(observation);
    }
}
