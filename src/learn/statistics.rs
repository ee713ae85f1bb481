//! Means, deviations, correlation and the paired test.

use serde::Serialize;

/// The mean and sample standard deviation of some values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation; zero for a single value.
    pub deviation: f64,
}

/// The mean, unless there are no values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> Option<f64> {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0u32), |(sum, count), value| (sum + f64::from(value), count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// The mean and deviation, unless there are no values.
pub fn spread(values: &[f32]) -> Option<Spread> {
    let mean = mean(values.iter().copied())?;
    let squares: f64 = values.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum();
    Some(Spread { mean, deviation: (squares / (values.len() - 1).max(1) as f64).sqrt() })
}

/// Pearson's correlation, unless one side does not vary.
pub fn correlation(left: &[f32], right: &[f32]) -> Option<f64> {
    let (of_left, of_right) = (spread(left)?, spread(right)?);
    let products: f64 = left
        .iter()
        .zip(right)
        .map(|(&x, &y)| (f64::from(x) - of_left.mean) * (f64::from(y) - of_right.mean))
        .sum();
    let scale = of_left.deviation * of_right.deviation * (left.len() - 1) as f64;
    (scale > 1e-9).then(|| products / scale)
}

/// The two-sided p-value of Student's paired t-test, given at least two differences.
pub fn paired_p_value(differences: &[f32]) -> Option<f64> {
    let freedom = differences.len().checked_sub(1).filter(|&freedom| freedom > 0)?;
    let Spread { mean, deviation } = spread(differences)?;
    if deviation == 0.0 {
        return Some(if mean == 0.0 { 1.0 } else { 0.0 });
    }
    let t = mean.abs() / deviation * (differences.len() as f64).sqrt();
    // For whole degrees of freedom the distribution is a finite series in cos(angle).
    let angle = (t / (freedom as f64).sqrt()).atan();
    let odd = freedom % 2;
    let (mut term, mut series) = (angle.cos().powi(odd as i32), 0.0);
    for power in (odd..freedom - 1).step_by(2) {
        series += term;
        term *= angle.cos().powi(2) * (power + 1) as f64 / (power + 2) as f64;
    }
    let within = match odd {
        0 => angle.sin() * series,
        _ => (angle + angle.sin() * series) / std::f64::consts::FRAC_PI_2,
    };
    Some((1.0 - within).clamp(0.0, 1.0))
}

/// The value below which `share` of the total weight lies, among (value, weight) entries.
pub fn weighted_quantile(mut entries: Vec<(f32, f32)>, share: f32) -> Option<f32> {
    entries.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * entries.iter().map(|entry| entry.1).sum::<f32>();
    let reached = entries.iter().find(|entry| {
        left -= entry.1;
        left < 0.0
    });
    reached.or(entries.last()).map(|entry| entry.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_paired_test_matches_students_sleep_data() {
        // The ten differences of Student's 1908 example: t = 4.062 on 9 degrees of freedom.
        let differences = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        assert!((paired_p_value(&differences).unwrap() - 0.002833).abs() < 1e-5);
    }

    #[test]
    fn the_paired_test_matches_closed_forms() {
        // t = 2 on one degree of freedom, and t = 2√3 on two.
        let one = 1.0 - 2.0f64.atan() / std::f64::consts::FRAC_PI_2;
        assert!((paired_p_value(&[1.0, 3.0]).unwrap() - one).abs() < 1e-9);
        let two = 1.0 - (12.0f64 / 14.0).sqrt();
        assert!((paired_p_value(&[1.0, 2.0, 3.0]).unwrap() - two).abs() < 1e-9);
        assert_eq!(paired_p_value(&[0.0, 0.0]), Some(1.0));
        assert_eq!(paired_p_value(&[1.0]), None);
    }

    #[test]
    fn correlation_needs_variation() {
        assert!((correlation(&[1.0, 2.0, 3.0], &[6.0, 4.0, 2.0]).unwrap() + 1.0).abs() < 1e-9);
        assert_eq!(correlation(&[1.0, 1.0], &[1.0, 2.0]), None);
    }

    #[test]
    fn quantiles_follow_the_weights() {
        let entries = vec![(3.0, 1.0), (1.0, 8.0), (2.0, 1.0)];
        assert_eq!(weighted_quantile(entries.clone(), 0.5), Some(1.0));
        assert_eq!(weighted_quantile(entries, 0.85), Some(2.0));
    }
}
