//! Linear support vector machines with squared hinge loss, several at a time.
//!
//! Trained by dual coordinate descent (Hsieh and others, 2008). The bias is the weight of a
//! constant feature. Machines that learn from the same rows each have a vector lane, so a row is
//! read once for all of them. Training stops when no projected gradient is further than `tolerance`
//! from another, or after `most_passes`.

use rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};

use super::sparse::Matrix;
use crate::simd::{LANES, Lanes, each, vectorised};

/// How SVMs are fitted.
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

/// Fitted SVMs, one to a lane.
#[derive(Clone, Debug)]
pub struct Svms {
    /// For each column.
    pub weights: Vec<Lanes>,
    /// The constant terms.
    pub biases: Lanes,
    /// Each training row's margins with that row's own pull taken out.
    ///
    /// This approximates leaving the row out, so probabilities can be calibrated with no second fit.
    pub held_out_margins: Vec<Lanes>,
}

impl SvmParameters {
    /// A row's label is 1 or −1, or 0 in a lane that does not learn from it.
    pub fn fit(&self, matrix: &Matrix, labels: &[Lanes]) -> Svms {
        assert_eq!(matrix.rows(), labels.len(), "labels for each row");
        let mut svms = Svms {
            weights: vec![[0.0; LANES]; matrix.columns()],
            biases: [0.0; LANES],
            held_out_margins: vec![[0.0; LANES]; labels.len()],
        };
        let mut duals = vec![[0.0; LANES]; labels.len()];
        let mut rows: Vec<_> = (0..labels.len()).filter(|&at| labels[at] != [0.0; LANES]).collect();
        let (mut random, ridge) = (SmallRng::seed_from_u64(self.seed), 0.5 / self.cost);
        for _ in 0..self.most_passes {
            rows.shuffle(&mut random);
            let spread = vectorised(
                #[inline(always)]
                || svms.descend(matrix, labels, &rows, &mut duals, ridge),
            );
            if spread.iter().all(|&spread| spread <= self.tolerance) {
                break;
            }
        }
        rows.sort_unstable();
        vectorised(
            #[inline(always)]
            || svms.hold_out(matrix, labels, &rows, &duals, ridge),
        );
        svms
    }
}

impl Svms {
    /// The signed scores of a row: positive for the positive class.
    #[inline(always)]
    fn margins(&self, row: &[(u32, f32)]) -> Lanes {
        let mut margins = self.biases;
        for &(column, value) in row {
            let weights = self.weights[column as usize];
            margins = each(|lane| margins[lane] + weights[lane] * value);
        }
        margins
    }

    /// Makes one pass, and gives the spread of the projected gradients.
    #[inline(always)]
    fn descend(
        &mut self,
        matrix: &Matrix,
        labels: &[Lanes],
        rows: &[usize],
        duals: &mut [Lanes],
        ridge: f32,
    ) -> Lanes {
        let (mut highest, mut lowest) = ([0.0f32; LANES], [0.0f32; LANES]);
        for &at in rows {
            let (row, signs, old) = (matrix.row(at), labels[at], duals[at]);
            let curvature = row.iter().fold(1.0 + ridge, |sum, (_, value)| sum + value * value);
            let margins = self.margins(row);
            let gradients: Lanes =
                each(|lane| signs[lane] * margins[lane] - signs[lane].abs() + ridge * old[lane]);
            let new: Lanes = each(|lane| (old[lane] - gradients[lane] / curvature).max(0.0));
            highest =
                each(|lane| highest[lane].max(if old[lane] > 0.0 { gradients[lane] } else { 0.0 }));
            lowest = each(|lane| lowest[lane].min(gradients[lane]));
            let steps: Lanes = each(|lane| (new[lane] - old[lane]) * signs[lane]);
            duals[at] = new;
            self.biases = each(|lane| self.biases[lane] + steps[lane]);
            for &(column, value) in row {
                let weights = &mut self.weights[column as usize];
                *weights = each(|lane| weights[lane] + steps[lane] * value);
            }
        }
        each(|lane| highest[lane] - lowest[lane])
    }

    /// Without a row, the other support vectors would hold the weight of each feature they share.
    #[inline(always)]
    fn hold_out(
        &mut self,
        matrix: &Matrix,
        labels: &[Lanes],
        rows: &[usize],
        duals: &[Lanes],
        ridge: f32,
    ) {
        let mut stiffness = vec![[1.0f32; LANES]; matrix.columns()];
        for &at in rows {
            let supports: Lanes = each(|lane| if duals[at][lane] > 0.0 { 1.0 } else { 0.0 });
            for &(column, value) in matrix.row(at) {
                let (stiffness, own) = (&mut stiffness[column as usize], value * value / ridge);
                *stiffness = each(|lane| stiffness[lane] + supports[lane] * own);
            }
        }
        for &at in rows {
            let mut reach = [0.0; LANES];
            for &(column, value) in matrix.row(at) {
                let (all, square) = (stiffness[column as usize], value * value);
                reach = each(|lane| reach[lane] + square / (all[lane] - square / ridge).max(1.0));
            }
            let margins = self.margins(matrix.row(at));
            self.held_out_margins[at] =
                each(|lane| margins[lane] - labels[at][lane] * duals[at][lane] * reach[lane]);
        }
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
        let svms = EXACT.fit(&matrix, &[[1.0; LANES], [-1.0; LANES]]);
        assert!((svms.weights[0][0] - 20.0 / 29.0).abs() < 1e-4, "{svms:?}");
        assert!((svms.biases[0] + 16.0 / 29.0).abs() < 1e-4, "{svms:?}");
    }

    #[test]
    fn the_primal_gradient_vanishes_in_every_lane_of_random_problems() {
        for seed in 0..5 {
            let mut random = SmallRng::seed_from_u64(seed);
            let (mut matrix, mut labels) = (Matrix::new(8), Vec::<Lanes>::new());
            for row in 0..60 {
                let columns: Vec<u32> = (0..8).filter(|_| random.random_bool(0.4)).collect();
                labels.push(each(|lane| {
                    let is_positive =
                        columns.contains(&(lane as u32 % 8)) != random.random_bool(0.1);
                    if row < 2 * lane {
                        0.0
                    } else if is_positive {
                        1.0
                    } else {
                        -1.0
                    }
                }));
                matrix.push(columns.into_iter().map(|column| (column, random.random::<f32>())));
            }
            let svms = EXACT.fit(&matrix, &labels);
            for lane in 0..LANES {
                let mut gradient: Vec<f32> = svms.weights.iter().map(|it| it[lane]).collect();
                for (at, sign) in labels.iter().map(|signs| signs[lane]).enumerate() {
                    let loss = (1.0 - sign * svms.margins(matrix.row(at))[lane]).max(0.0);
                    for &(column, value) in matrix.row(at) {
                        gradient[column as usize] -= 2.0 * loss * sign * value;
                    }
                }
                assert!(gradient.iter().all(|it| it.abs() < 0.01), "seed {seed}: {gradient:?}");
            }
        }
    }
}
