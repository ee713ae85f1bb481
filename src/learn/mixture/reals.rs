//! Classes of real values, some of them missing: an independent Gaussian for each column.

use ndarray::ArrayView2;
use rand::{Rng, rngs::SmallRng};
use serde::{Deserialize, Serialize};

use super::{Component, Family, best_two};

/// Rows of real values in which NaN stands for a missing one.
pub struct Reals<'a> {
    rows: ArrayView2<'a, f32>,
    accuracies: &'a [f32],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Gaussian {
    mean: f32,
    variance: f32,
    /// The log density at the mean, with the log probability of being present.
    peak: f32,
    /// The log probability of being missing.
    missing: f32,
}

/// One class of rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RealClass {
    columns: Vec<Gaussian>,
}

impl RealClass {
    /// The log likelihood of the leading columns of a row. The rest are left out, as unknown.
    pub fn log_likelihood<'a>(&self, values: impl IntoIterator<Item = &'a f32>) -> f32 {
        let of = |(column, value): (&Gaussian, &f32)| match value.is_nan() {
            true => column.missing,
            false => column.peak - 0.5 * (value - column.mean).powi(2) / column.variance,
        };
        self.columns.iter().zip(values).map(of).sum()
    }

    /// The mean of one column, unless it is mostly missing.
    pub fn mean(&self, column: usize) -> Option<f32> {
        let Gaussian { mean, missing, .. } = self.columns[column];
        (missing.exp() < 0.5).then_some(mean)
    }
}

impl<'a> Reals<'a> {
    /// No column is known more finely than its accuracy, so equal values give no infinite density.
    pub fn new(rows: ArrayView2<'a, f32>, accuracies: &'a [f32]) -> Self {
        assert_eq!(rows.ncols(), accuracies.len(), "one accuracy for each column");
        Self { rows, accuracies }
    }

    fn distance(&self, left: u32, right: u32) -> f32 {
        let values = self.rows.row(left as usize).into_iter().zip(self.rows.row(right as usize));
        let apart = |((a, b), accuracy): ((&f32, &f32), &f32)| match (a.is_nan(), b.is_nan()) {
            (false, false) => ((a - b) / accuracy).powi(2),
            (true, true) => 0.0,
            _ => 100.0,
        };
        values.zip(self.accuracies).map(apart).sum()
    }
}

impl Family for Reals<'_> {
    type Class = RealClass;
    const HAS_BACKGROUND: bool = false;

    fn items(&self) -> usize {
        self.rows.nrows()
    }

    fn weight(&self, _: u32) -> f64 {
        1.0
    }

    fn fit(&self, members: &[u32]) -> (RealClass, f64) {
        let size = members.len() as f32;
        let mut length = 0.0;
        let mut columns = Vec::new();
        for (column, accuracy) in self.rows.columns().into_iter().zip(self.accuracies) {
            let known =
                || members.iter().map(|&row| column[row as usize]).filter(|value| !value.is_nan());
            let count = known().count() as f32;
            let mean = known().sum::<f32>() / count.max(1.0);
            let squares: f32 = known().map(|value| (value - mean).powi(2)).sum();
            let variance = squares / (count - 1.0).max(1.0) + accuracy * accuracy;
            let present = (count + 0.5) / (size + 1.0);
            let peak = present.ln() - 0.5 * (std::f32::consts::TAU * variance).ln();
            let gaussian = Gaussian { mean, variance, peak, missing: (1.0 - present).ln() };
            // The mean and deviation are stated as finely as this many values can tell them.
            let parameters = (1.0 + count).ln() + (20.0 * accuracy / variance.sqrt()).ln().max(0.0);
            let data = 0.5 * (squares + count * accuracy * accuracy) / variance
                - count * peak
                - (size - count) * gaussian.missing;
            length += f64::from(parameters + data);
            columns.push(gaussian);
        }
        (RealClass { columns }, length)
    }

    fn rank(&self, classes: &[Component<RealClass>], items: &[u32]) -> Vec<[u32; 2]> {
        let priors: Vec<f32> = classes.iter().map(|class| class.weight.ln() as f32).collect();
        let rank = |&item: &u32| {
            let row = self.rows.row(item as usize);
            let scores =
                classes.iter().zip(&priors).map(|(of, prior)| prior + of.class.log_likelihood(row));
            best_two(&mut scores.collect::<Vec<_>>())
        };
        items.iter().map(rank).collect()
    }

    fn bisect(&self, members: &[u32], random: &mut SmallRng) -> [Vec<u32>; 2] {
        let mut pick = || members[random.random_range(0..members.len())];
        let first = pick();
        // The furthest of a few is likely to be of another class, and unlikely to be an outlier.
        let others: [u32; 5] = std::array::from_fn(|_| pick());
        let from_first = |item: &u32| self.distance(first, *item);
        let second = others
            .into_iter()
            .max_by(|a, b| from_first(a).total_cmp(&from_first(b)))
            .unwrap_or(first);
        members.iter().partition(|item| from_first(item) <= self.distance(second, **item)).into()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::SeedableRng;

    use super::{
        super::{Search, assert_recovers},
        *,
    };

    const SEARCH: Search = Search { most_rounds: 20, seed: 5 };

    /// Row i lies near corner i mod `classes` of a cube, and a tenth of the last column is missing.
    fn planted(classes: usize, seed: u64) -> Array2<f32> {
        let mut random = SmallRng::seed_from_u64(seed);
        Array2::from_shape_fn((600, 4), |(row, column)| {
            let noise = (0..12).map(|_| random.random::<f32>() - 0.5).sum::<f32>() * 0.07;
            let missing = column == 3 && random.random_bool(0.1);
            if missing { f32::NAN } else { ((row % classes) >> column & 1) as f32 + noise }
        })
    }

    #[test]
    fn recovers_planted_clusters_and_their_number() {
        for classes in [2, 3, 6] {
            let rows = planted(classes, classes as u64);
            assert_recovers(&SEARCH.fit(&Reals::new(rows.view(), &[0.03; 4]), None), classes);
        }
    }

    #[test]
    fn finds_one_cluster_in_noise() {
        for seed in 0..5 {
            let rows = planted(1, seed);
            assert_eq!(
                SEARCH.fit(&Reals::new(rows.view(), &[0.03; 4]), None).len(),
                1,
                "seed {seed}"
            );
        }
    }

    #[test]
    fn equal_values_have_a_finite_likelihood() {
        let rows = Array2::from_elem((50, 2), 1.0);
        let components = SEARCH.fit(&Reals::new(rows.view(), &[0.05; 2]), None);
        assert_eq!(components.len(), 1);
        assert!(components[0].class.log_likelihood(&[0.0, f32::NAN]).is_finite());
    }
}
