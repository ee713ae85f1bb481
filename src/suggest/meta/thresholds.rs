//! Each method's confidence threshold, fitted on the desk's own experiences.

use super::{Experience, FEWEST_EXPERIENCES};
use crate::records::Method;

/// What is asked of a method until the desk has experience of it.
const UNFITTED: f32 = 0.5;
/// Attempts this precise on average are good ones, even if they are the method's less confident.
const GOOD_ENOUGH: f32 = 0.45;

/// The confidence that best separates a method's more precise attempts from its less precise.
pub(super) fn fit(experiences: &[&Experience], method: Method) -> f32 {
    let attempt = |it: &&Experience| {
        Some((it.signals[method.index()]?.confidence, it.outcomes[method.index()].precision))
    };
    let mut attempts: Vec<(f32, f32)> = experiences.iter().filter_map(attempt).collect();
    if attempts.len() < FEWEST_EXPERIENCES {
        return UNFITTED;
    }
    attempts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = attempts.as_slice();
    while let Some((cut, below)) = best_cut(rest) {
        if below < GOOD_ENOUGH {
            return rest[cut].0;
        }
        rest = &rest[..cut];
    }
    rest[0].0
}

/// The cut that explains most of the variance in precision, and the mean precision below it.
fn best_cut(attempts: &[(f32, f32)]) -> Option<(usize, f32)> {
    let count = attempts.len();
    let total: f32 = attempts.iter().map(|attempt| attempt.1).sum();
    let margin = (count / 20).max(5);
    let sums = attempts.iter().scan(0.0, |sum, attempt| {
        *sum += attempt.1;
        Some(*sum)
    });
    let cuts = (1..).zip(sums).filter(|&(cut, _)| {
        cut >= margin && cut + margin <= count && attempts[cut - 1].0 < attempts[cut].0
    });
    let separation = |&(cut, sum): &(usize, f32)| {
        (total * cut as f32 / count as f32 - sum) / ((cut * (count - cut)) as f32).sqrt()
    };
    cuts.max_by(|a, b| separation(a).total_cmp(&separation(b)))
        .map(|(cut, sum)| (cut, sum / cut as f32))
}
