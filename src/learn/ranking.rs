//! Putting things in order by a score.

/// A key under which the highest score comes first. Integers compare faster than floats do.
#[inline]
pub fn descending(score: f32) -> i32 {
    let bits = score.to_bits().cast_signed();
    !(bits ^ ((bits >> 31) & i32::MAX))
}

/// Keeps the `most` items with the lowest keys, in order.
pub fn keep_best<T, K: Ord>(items: &mut Vec<T>, most: usize, key: impl Fn(&T) -> K) {
    if items.len() > most {
        items.select_nth_unstable_by_key(most, &key);
        items.truncate(most);
    }
    items.sort_unstable_by_key(key);
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn the_best_are_the_first_of_a_full_sort() {
        let mut random = SmallRng::seed_from_u64(1);
        for most in 0..60 {
            let mut scores: Vec<f32> = (0..50).map(|_| random.random_range(-9.0..9.0)).collect();
            let mut sorted = scores.clone();
            sorted.sort_by(|a, b| b.total_cmp(a));
            sorted.truncate(most);
            keep_best(&mut scores, most, |&score| descending(score));
            assert_eq!(scores, sorted);
        }
    }
}
