//! The first two principal components, by power iteration on the covariance with deflation.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

const ITERATIONS: usize = 200;

/// A plane through the mean of some rows, along which they vary most.
#[derive(Clone, Debug)]
pub struct Axes {
    mean: Array1<f32>,
    directions: [Array1<f32>; 2],
    /// The share of the variance along each direction.
    pub explained: [f32; 2],
}

impl Axes {
    /// Fits on at least one row.
    pub fn fit(rows: ArrayView2<f32>) -> Option<Self> {
        let mean = rows.mean_axis(Axis(0))?;
        let centred = &rows - &mean;
        let mut covariance: Array2<f32> = centred.t().dot(&centred);
        let total = covariance.diag().sum().max(f32::MIN_POSITIVE);
        let components = [(); 2].map(|()| {
            // An uneven start is not at right angles to any likely direction, and fixes the sign.
            let mut direction = Array1::from_shape_fn(mean.len(), |at| 1.0 + (at as f32).sqrt());
            let mut variance = 0.0;
            for _ in 0..ITERATIONS {
                direction = covariance.dot(&direction);
                variance = direction.dot(&direction).sqrt();
                direction /= variance.max(f32::MIN_POSITIVE);
            }
            let column = direction.view().insert_axis(Axis(1));
            covariance.scaled_add(-variance, &column.dot(&column.t()));
            (direction, variance / total)
        });
        let explained = [components[0].1, components[1].1];
        Some(Self { mean, directions: components.map(|component| component.0), explained })
    }

    /// Where a row lies on the plane.
    pub fn project(&self, row: &[f32]) -> [f32; 2] {
        let centred = &ArrayView1::from(row) - &self.mean;
        self.directions.each_ref().map(|direction| direction.dot(&centred))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn recovers_a_planted_plane() {
        // Around (1, 1, 1): five along (3, 4, 0) / 5, and one along the third axis.
        let rows = array![[4.0, 5.0, 1.0], [-2.0, -3.0, 1.0], [1.0, 1.0, 2.0], [1.0, 1.0, 0.0]];
        let axes = Axes::fit(rows.view()).unwrap();
        assert!(
            (axes.explained[0] - 25.0 / 26.0).abs() < 1e-4
                && (axes.explained[1] - 1.0 / 26.0).abs() < 1e-4
        );
        let [along, across] = axes.project(&[4.0, 5.0, 3.0]);
        assert!((along - 5.0).abs() < 1e-3 && (across.abs() - 2.0).abs() < 1e-3);
    }

    #[test]
    fn equal_rows_lie_at_the_origin() {
        let axes = Axes::fit(Array2::ones((3, 2)).view()).unwrap();
        assert_eq!(axes.project(&[1.0, 1.0]), [0.0, 0.0]);
    }
}
