//! Online Gauss-Newton: fits a few parameters of a least-squares problem in one pass.
//!
//! Each observation is used once, after it has been predicted, so no prediction has seen its own
//! outcome. Old curvature fades, which lets the parameters follow a slow change.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

/// The share of the curvature that survives one observation.
const MEMORY: f32 = 0.998;
/// No observation moves a parameter further than this.
const LONGEST_STEP: f32 = 0.25;

/// The slope and curvature of one observation's squared error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    gradient: Array1<f32>,
    curvature: Array2<f32>,
}

impl Observation {
    /// From the errors of some predictions, each one's derivative by each parameter, and the weight
    /// of their squares.
    pub fn new(errors: ArrayView1<f32>, derivatives: ArrayView2<f32>, weight: f32) -> Self {
        let (gradient, curvature) = (errors.dot(&derivatives), derivatives.t().dot(&derivatives));
        Self { gradient: gradient * weight, curvature: curvature * weight }
    }
}

/// Parameters under estimation. None of them goes below zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Newton {
    parameters: Vec<f32>,
    curvature: Array2<f32>,
    stiffness: f32,
}

impl Newton {
    /// Starts at `parameters`. A higher `stiffness` asks for more evidence before moving.
    pub fn new(parameters: &[f32], stiffness: f32) -> Self {
        let count = parameters.len();
        Self {
            parameters: parameters.to_vec(),
            curvature: Array2::zeros((count, count)),
            stiffness,
        }
    }

    /// The present estimate.
    #[inline]
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// Takes one step.
    pub fn observe(&mut self, observation: &Observation) {
        self.curvature *= MEMORY;
        self.curvature += &observation.curvature;
        // Coordinate descent solves the system and honours the bounds at once.
        let mut step = Array1::<f32>::zeros(self.parameters.len());
        for _ in 0..30 {
            for at in 0..step.len() {
                let slope = observation.gradient[at]
                    + self.curvature.row(at).dot(&step)
                    + self.stiffness * step[at];
                let moved = step[at] - slope / (self.curvature[(at, at)] + self.stiffness);
                step[at] = moved.clamp(-LONGEST_STEP.min(self.parameters[at]), LONGEST_STEP);
            }
        }
        self.parameters.iter_mut().zip(step).for_each(|(parameter, step)| *parameter += step);
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array, aview1};
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn finds_planted_parameters_and_keeps_to_its_bounds() {
        let truth = array![2.0, 0.5, -1.0];
        let mut random = SmallRng::seed_from_u64(4);
        let mut newton = Newton::new(&[1.0, 1.0, 1.0], 0.1);
        for _ in 0..3_000 {
            let inputs = Array1::from_shape_fn(3, |_| random.random_range(-1.0..1.0f32));
            let error = aview1(newton.parameters()).dot(&inputs) - truth.dot(&inputs);
            let derivatives = inputs.view().insert_axis(Axis(0));
            newton.observe(&Observation::new(aview1(&[error]), derivatives, 1.0));
        }
        let found = newton.parameters();
        assert!((found[0] - 2.0).abs() < 0.1 && (found[1] - 0.5).abs() < 0.1, "{found:?}");
        assert!((0.0..0.05).contains(&found[2]), "{found:?}");
    }
}
