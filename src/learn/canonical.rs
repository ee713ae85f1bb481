//! Regularised canonical correlation analysis (Hotelling, 1936) of two views of the same rows.
//!
//! Each view is whitened by the Cholesky factor of XᵀX + λI. The singular vectors of the whitened
//! cross-covariance, found by orthogonal iteration, are the directions along which one view best
//! predicts the other. Each is scaled by a power of its correlation, so that weak ones fade.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

const ITERATIONS: usize = 10;

/// The parameters of the analysis.
#[derive(Clone, Copy, Debug)]
pub struct Canonical {
    /// λ, which must be positive. With few rows against it, whitening changes nothing.
    pub ridge: f32,
    /// How many pairs of directions to find.
    pub directions: usize,
    /// A direction is scaled by its correlation to this power.
    pub emphasis: f32,
}

impl Canonical {
    /// For each centred view, the matrix that takes a row to its whitened coordinates followed by
    /// its canonical ones. Canonical coordinates compare across the two views.
    pub fn fit(self, left: ArrayView2<f32>, right: ArrayView2<f32>) -> [Array2<f32>; 2] {
        let ((whiten_left, whiten_right), cross) = rayon::join(
            || rayon::join(|| self.whitening(left), || self.whitening(right)),
            || {
                let half = left.nrows() / 2;
                let (top, bottom) = rayon::join(
                    || left.slice(s![..half, ..]).t().dot(&right.slice(s![..half, ..])),
                    || left.slice(s![half.., ..]).t().dot(&right.slice(s![half.., ..])),
                );
                top + bottom
            },
        );
        let cross = whiten_left.dot(&cross).dot(&whiten_right.t());
        let mut lefts = leading_eigenvectors(&cross.dot(&cross.t()), self.directions);
        let mut rights = lefts.dot(&cross);
        for (mut left, mut right) in lefts.rows_mut().into_iter().zip(rights.rows_mut()) {
            let correlation = right.dot(&right).sqrt();
            left *= correlation.powf(self.emphasis);
            right *= correlation.powf(self.emphasis) / correlation.max(f32::MIN_POSITIVE);
        }
        [(whiten_left, lefts), (whiten_right, rights)].map(|(whiten, directions)| {
            let both = concatenate![Axis(0), whiten, directions.dot(&whiten)];
            both.t().as_standard_layout().into_owned()
        })
    }

    /// L⁻¹, where LLᵀ = XᵀX + λI.
    fn whitening(self, rows: ArrayView2<f32>) -> Array2<f32> {
        let (covariance, size) = (rows.t().dot(&rows), rows.ncols());
        let mut factor = Array2::<f32>::zeros((size, size));
        let mut inverse = Array2::<f32>::eye(size);
        for row in 0..size {
            for column in 0..=row {
                let known =
                    factor.slice(s![row, ..column]).dot(&factor.slice(s![column, ..column]));
                let rest = covariance[(row, column)] - known;
                factor[(row, column)] = match column == row {
                    true => (rest.max(0.0) + self.ridge).sqrt(),
                    false => rest / factor[(column, column)],
                };
            }
            let (done, mut rest) = inverse.view_mut().split_at(Axis(0), row);
            let mut next = rest.row_mut(0);
            for (earlier, &entry) in done.rows().into_iter().zip(factor.row(row)) {
                next.scaled_add(-entry, &earlier);
            }
            next /= factor[(row, row)];
        }
        inverse
    }
}

/// One to a row, of a positive semi-definite matrix. Rows beyond its rank are zero.
fn leading_eigenvectors(matrix: &Array2<f32>, count: usize) -> Array2<f32> {
    let mut vectors = Array2::from_shape_fn((count, matrix.ncols()), |(row, column)| {
        ((row + 1) as f32 * (column + 1) as f32 * 12.9898).sin()
    });
    for _ in 0..ITERATIONS {
        vectors = vectors.dot(matrix);
        for row in 0..count {
            let (done, mut rest) = vectors.view_mut().split_at(Axis(0), row);
            let mut next = rest.row_mut(0);
            let before = next.dot(&next).sqrt();
            for earlier in done.rows() {
                let along = earlier.dot(&next);
                next.scaled_add(-along, &earlier);
            }
            // What is left of a vector that lay among the earlier ones is rounding error.
            let length = next.dot(&next).sqrt();
            next *= if length > 1e-3 * before { 1.0 / length } else { 0.0 };
        }
    }
    vectors
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    const PARAMETERS: Canonical = Canonical { ridge: 0.01, directions: 2, emphasis: 1.0 };

    #[test]
    fn a_faint_shared_signal_is_found_under_loud_noise() {
        for seed in 0..5 {
            let mut random = SmallRng::seed_from_u64(seed);
            let mut noise = |scale: f32| {
                Array2::from_shape_fn((500, 6), |_| scale * random.random_range(-1.0..1.0))
            };
            let (mut left, mut right, signal) = (noise(9.0), noise(9.0), noise(0.3));
            left.column_mut(1).assign(&signal.column(0));
            right.column_mut(4).assign(&(-2.0 * &signal.column(0)));
            let [to_left, to_right] = PARAMETERS.fit(left.view(), right.view());
            let (left, right) = (left.dot(&to_left), right.dot(&to_right));
            let whitened = left.slice(s![.., ..6]);
            let error = whitened.t().dot(&whitened) - Array2::<f32>::eye(6);
            assert!(error.iter().all(|entry| entry.abs() < 0.01), "{error}");
            assert!(left.column(6).dot(&right.column(6)) > 0.99);
            assert!(left.column(7).dot(&right.column(7)) < 0.05);
        }
    }

    #[test]
    fn too_few_rows_give_finite_maps() {
        for rows in [0, 1] {
            let view = Array2::ones((rows, 4));
            let maps = PARAMETERS.fit(view.view(), view.view());
            assert!(maps.iter().flatten().all(|entry| entry.is_finite()));
            assert_eq!(maps[0].dim(), (4, 6));
        }
    }
}
