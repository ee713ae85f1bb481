//! A linear support vector machine with squared hinge loss.
//!
//! Trained by dual coordinate descent with shrinking (Hsieh and others, 2008). The bias is the
//! weight of a constant feature. It stops when no projected gradient is further than `tolerance`
//! from another, or after `most_passes`.

use std::ops::Range;

use rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};

use super::sparse::Matrix;

/// How an SVM is fitted.
#[derive(Clone, Copy, Debug)]
pub struct SvmParameters {
    /// The cost of a margin violation.
    pub cost: f32,
    /// The stopping tolerance.
    pub tolerance: f32,
    /// The most passes over the rows.
    pub most_passes: usize,
    /// Seeds the order in which rows are visited.
    pub seed: u64,
}

/// A fitted SVM.
#[derive(Clone, Debug)]
pub struct Svm {
    /// One weight for each column.
    pub weights: Vec<f32>,
    /// The constant term.
    pub bias: f32,
    /// Each training row's margin with that row's own pull taken out.
    ///
    /// This approximates leaving the row out, so probabilities can be calibrated with no second fit.
    pub held_out_margins: Vec<f32>,
}

impl SvmParameters {
    /// Fits on the given rows of `matrix`, which many SVMs can share.
    pub fn fit(&self, matrix: &Matrix, rows: Range<usize>, positive: &[bool]) -> Svm {
        assert_eq!(rows.len(), positive.len(), "one label for each row");
        let row = |at: usize| matrix.row(rows.start + at);
        let sign = |at: usize| if positive[at] { 1.0 } else { -1.0 };
        let ridge = 0.5 / self.cost;
        let squares: Vec<f32> = (0..rows.len())
            .map(|at| 1.0 + row(at).iter().map(|(_, value)| value * value).sum::<f32>())
            .collect();

        let mut svm =
            Svm { weights: vec![0.0; matrix.columns()], bias: 0.0, held_out_margins: Vec::new() };
        let mut duals = vec![0.0f32; rows.len()];
        let mut active: Vec<usize> = (0..rows.len()).collect();
        let mut random = SmallRng::seed_from_u64(self.seed);
        let mut shrink_above = f32::INFINITY;
        for _ in 0..self.most_passes {
            let whole = active.len() == rows.len();
            let (mut highest, mut lowest) = (0.0f32, 0.0f32);
            active.shuffle(&mut random);
            active.retain(|&at| {
                let gradient = sign(at) * svm.margin(row(at)) - 1.0 + ridge * duals[at];
                if duals[at] == 0.0 && gradient >= 0.0 {
                    return gradient <= shrink_above;
                }
                (highest, lowest) = (highest.max(gradient), lowest.min(gradient));
                let dual = (duals[at] - gradient / (squares[at] + ridge)).max(0.0);
                let step = (dual - duals[at]) * sign(at);
                duals[at] = dual;
                svm.bias += step;
                for &(column, value) in row(at) {
                    svm.weights[column as usize] += step * value;
                }
                true
            });
            shrink_above = if highest > 0.0 { highest } else { f32::INFINITY };
            if highest - lowest <= self.tolerance {
                if whole {
                    break;
                }
                active = (0..rows.len()).collect();
                shrink_above = f32::INFINITY;
            }
        }
        // Without a row, the other support vectors would hold the weight of each feature they share.
        let mut stiffness = vec![1.0; matrix.columns()];
        for &(column, value) in (0..rows.len()).filter(|&at| duals[at] > 0.0).flat_map(row) {
            stiffness[column as usize] += value * value / ridge;
        }
        let pull = |at: usize| {
            let own = |&(column, value): &(u32, f32)| {
                value * value / (stiffness[column as usize] - value * value / ridge).max(1.0)
            };
            if duals[at] > 0.0 {
                sign(at) * duals[at] * row(at).iter().map(own).sum::<f32>()
            } else {
                0.0
            }
        };
        svm.held_out_margins = (0..rows.len()).map(|at| svm.margin(row(at)) - pull(at)).collect();
        svm
    }
}

impl Svm {
    /// The signed score of a row: positive for the positive class.
    pub fn margin(&self, row: &[(u32, f32)]) -> f32 {
        row.iter()
            .fold(self.bias, |sum, &(column, value)| sum + self.weights[column as usize] * value)
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    const EXACT: SvmParameters =
        SvmParameters { cost: 1.0, tolerance: 1e-5, most_passes: 5_000, seed: 1 };

    #[test]
    fn reaches_the_known_optimum() {
        // With +1 at x = 2 and -1 at x = 0 the objective is (w² + b²)/2 + (1 - 2w - b)² + (1 + b)².
        // Its gradient vanishes where 9w + 4b = 4 and 4w + 5b = 0.
        let mut matrix = Matrix::new(1);
        matrix.push([(0, 2.0)]);
        matrix.push([]);
        let svm = EXACT.fit(&matrix, 0..2, &[true, false]);
        assert!((svm.weights[0] - 20.0 / 29.0).abs() < 1e-4, "{svm:?}");
        assert!((svm.bias + 16.0 / 29.0).abs() < 1e-4, "{svm:?}");
    }

    #[test]
    fn the_primal_gradient_vanishes_on_random_problems() {
        for seed in 0..20 {
            let mut random = SmallRng::seed_from_u64(seed);
            let mut matrix = Matrix::new(8);
            let mut positive = Vec::new();
            for _ in 0..60 {
                let columns: Vec<u32> = (0..8).filter(|_| random.random_bool(0.4)).collect();
                positive.push(columns.contains(&0) != random.random_bool(0.1));
                matrix.push(columns.into_iter().map(|column| (column, random.random::<f32>())));
            }
            let svm = EXACT.fit(&matrix, 0..60, &positive);
            let mut gradient = svm.weights.clone();
            for (at, &positive) in positive.iter().enumerate() {
                let sign = if positive { 1.0 } else { -1.0 };
                let loss = (1.0 - sign * svm.margin(matrix.row(at))).max(0.0);
                for &(column, value) in matrix.row(at) {
                    gradient[column as usize] -= 2.0 * loss * sign * value;
                }
            }
            assert!(gradient.iter().all(|slope| slope.abs() < 0.01), "seed {seed}: {gradient:?}");
        }
    }
}
