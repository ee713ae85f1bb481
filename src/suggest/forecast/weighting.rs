//! How much each kind of evidence counts on this desk, learned from every reply that people write.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::learn::newton::{Newton, Observation};

/// The ways in which a past pair can resemble a request, or the weight of each. A neighbour's log
/// weight is the sum of the products.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Resemblance {
    /// The TF-IDF cosine of the two requests.
    pub request: f32,
    /// ln(`request` + 0.02).
    pub log_request: f32,
    /// The TF-IDF cosine of the request with the past request and its reply.
    pub document: f32,
    /// The cosines of the two requests' [meanings](crate::suggest::train::Meaning), or zeros.
    pub whitened: f32,
    pub canonical: f32,
    /// The cosine of the sentences that the SVMs expect for the two requests.
    pub profile: f32,
    /// How strongly the SVMs expect the sentences that the past reply has.
    pub svm_fit: f32,
    /// −|ln(ratio of the two requests' lengths)|.
    pub same_length: f32,
    /// 1 if both are first requests, or both follow-ups.
    pub same_turn: f32,
    /// A power law of the age, which fits a quick change of wording.
    pub recency: f32,
    /// A stretched exponential of the age, which fits a slow drift.
    pub freshness: f32,
}

/// How far word probabilities move from the neighbours' vote toward other evidence.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Blend {
    /// Toward the SVMs' probabilities.
    pub svm: f32,
    /// Toward the rate at which replies repeat a word of the request.
    pub echo: f32,
    /// Away from words that neighbours only repeated from their own requests.
    pub carry: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Parameters {
    weights: Resemblance,
    blend: Blend,
}

pub const RESEMBLANCES: usize = size_of::<Resemblance>() / size_of::<f32>();
pub const PARAMETERS: usize = size_of::<Parameters>() / size_of::<f32>();
/// Where a desk starts, before it has replies to learn from.
const START: Parameters = Parameters {
    weights: Resemblance {
        request: 3.0,
        log_request: 1.0,
        document: 1.0,
        whitened: 2.0,
        canonical: 3.0,
        profile: 1.0,
        svm_fit: 0.3,
        same_length: 0.3,
        same_turn: 1.5,
        recency: 0.5,
        freshness: 0.5,
    },
    blend: Blend { svm: 0.3, echo: 0.3, carry: 0.5 },
};
/// The age, in pairs, at which the power law sets in.
const AGE_SCALE: f32 = 20.0;
/// How much evidence it takes to move the parameters from their start.
const STIFFNESS: f32 = 0.05;

impl Resemblance {
    /// That of a pair with `age` later ones, and nothing in common with the request.
    pub fn of_age(age: u32) -> Self {
        Self {
            recency: -(1.0 + age as f32 / AGE_SCALE).ln(),
            freshness: -(age as f32 / 1_000.0).sqrt(),
            ..Self::default()
        }
    }

    pub fn values(self) -> [f32; RESEMBLANCES] {
        bytemuck::cast(self)
    }
}

impl Blend {
    pub fn values(self) -> [f32; 3] {
        bytemuck::cast(self)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weighting(Newton);

impl Default for Weighting {
    fn default() -> Self {
        Self(Newton::new(&bytemuck::cast::<_, [f32; PARAMETERS]>(START), STIFFNESS))
    }
}

impl Weighting {
    #[inline]
    pub fn weight(&self, resemblance: Resemblance) -> f32 {
        let products = resemblance.values().into_iter().zip(self.0.parameters());
        products.map(|(value, weight)| value * weight).sum::<f32>().clamp(-60.0, 60.0).exp()
    }

    /// The weight of a pair by its age alone.
    pub fn by_age(&self, age: u32) -> f32 {
        self.weight(Resemblance::of_age(age))
    }

    pub fn blend(&self) -> Blend {
        let shares: [f32; PARAMETERS] = std::array::from_fn(|at| self.0.parameters()[at].min(1.0));
        bytemuck::cast::<_, Parameters>(shares).blend
    }

    pub fn observe(&mut self, observation: &Observation) {
        self.0.observe(observation);
    }
}
