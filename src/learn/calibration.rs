//! Platt scaling: from an SVM's margin to a probability.

use rten_simd::SimdUnaryOp;
use rten_vecmath::Sigmoid;
use serde::{Deserialize, Serialize};

use crate::simd::{sum, vectorised};

/// The logistic function.
pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The inverse of [`sigmoid`], kept finite at 0 and 1.
pub fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-5, 1.0 - 1e-5);
    (probability / (1.0 - probability)).ln()
}

/// A straight line from margins to log odds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Platt {
    /// Log odds gained for each unit of margin. Never negative.
    pub slope: f32,
    /// The log odds at a margin of zero.
    pub intercept: f32,
}

impl Platt {
    /// Fits by damped Newton steps on Platt's smoothed targets, until a step is negligible.
    pub fn fit(margins: &[f32], positive: &[bool]) -> Self {
        let positives = positive.iter().filter(|&&positive| positive).count() as f32;
        let negatives = positive.len() as f32 - positives;
        let targets = [1.0 / (negatives + 2.0), (positives + 1.0) / (positives + 2.0)];
        let flat = Self { slope: 0.0, intercept: ((positives + 1.0) / (negatives + 1.0)).ln() };
        let targets: Vec<f32> = positive.iter().map(|&it| targets[usize::from(it)]).collect();
        let (target_total, target_moment) =
            (sum(&targets, margins, |target, _| target), sum(&targets, margins, |t, m| t * m));
        let (mut line, mut chances) = (flat, Vec::new());
        for _ in 0..40 {
            chances.clear();
            chances.extend(margins.iter().map(|&margin| line.log_odds(margin)));
            Sigmoid {}.map_mut(&mut chances);
            let [by_slope, by_intercept, squares, cross, total] = vectorised(
                #[inline(always)]
                || {
                    [
                        sum(&chances, margins, |p, margin| p * margin) - target_moment,
                        sum(&chances, margins, |p, _| p) - target_total,
                        sum(&chances, margins, |p, margin| p * (1.0 - p) * margin * margin) + 1e-3,
                        sum(&chances, margins, |p, margin| p * (1.0 - p) * margin),
                        sum(&chances, margins, |p, _| p * (1.0 - p)) + 1e-3,
                    ]
                },
            );
            let determinant = (squares * total - cross * cross).max(1e-9);
            let slope_step = (total * by_slope - cross * by_intercept) / determinant;
            let intercept_step = (squares * by_intercept - cross * by_slope) / determinant;
            // Far from the optimum a full step overshoots when positives are rare.
            let length = slope_step.abs().max(intercept_step.abs());
            let damping = (1.5 / length).min(1.0);
            line.slope -= damping * slope_step;
            line.intercept -= damping * intercept_step;
            if length < 0.02 {
                break;
            }
        }
        if line.slope > 0.0 && line.intercept.is_finite() { line } else { flat }
    }

    /// The log odds of the positive class.
    pub fn log_odds(&self, margin: f32) -> f32 {
        self.slope * margin + self.intercept
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn recovers_a_planted_line() {
        for (seed, slope, intercept) in [(1, 2.0, -1.0), (2, 5.0, -4.0), (3, 0.7, 1.0)] {
            let mut random = SmallRng::seed_from_u64(seed);
            let margins: Vec<f32> = (0..8_000).map(|_| random.random_range(-1.5..1.5)).collect();
            let positive: Vec<bool> = margins
                .iter()
                .map(|margin| random.random::<f32>() < sigmoid(slope * margin + intercept))
                .collect();
            let line = Platt::fit(&margins, &positive);
            assert!((line.slope / slope - 1.0).abs() < 0.12, "{line:?}");
            assert!((line.intercept - intercept).abs() < 0.3, "{line:?}");
        }
    }

    #[test]
    fn a_misleading_margin_gives_the_base_rate() {
        let line = Platt::fit(&[1.0, 1.0, 1.0, -1.0], &[false, false, false, true]);
        assert_eq!(line.slope, 0.0);
        assert!((sigmoid(line.intercept) - 1.0 / 3.0).abs() < 1e-6);
    }
}
