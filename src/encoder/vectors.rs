//! Unit vectors at one byte a dimension, and the search among them.

use std::{cmp::Reverse, collections::BinaryHeap};

use rayon::prelude::*;

use crate::simd::{byte_dot, low_byte, sum, vectorised};

/// A unit vector, scaled to a fixed length and rounded. Its cosines are true to about 0.002.
pub type Vector = Box<[i8]>;

/// The length of every [`Vector`]. One dimension can hold at most half of it, which is more than
/// a sentence encoder puts there.
const LENGTH: f32 = 254.0;

/// A scan is shared among threads in parts of this many rows.
const ROWS_PER_TASK: usize = 1 << 15;

/// The direction of `values` as a [`Vector`]. What has no direction becomes all zeros.
pub fn quantise(values: &[f32]) -> Vector {
    let (mut values, mut vector) = (values.to_vec(), vec![0; values.len()]);
    vectorised(
        #[inline(always)]
        || {
            // Clamping shortens the vector, so the other dimensions are stretched to make up for it.
            for _ in 0..16 {
                let length = sum(&values, &values, |a, b| a * b).sqrt();
                let (scale, mut clamped) = (LENGTH / length.max(1e-30), 0u32);
                for value in &mut values {
                    *value = (*value * scale).clamp(-127.0, 127.0);
                    clamped += u32::from(value.abs() == 127.0);
                }
                if clamped == 0 {
                    break;
                }
            }
            for (byte, &value) in vector.iter_mut().zip(&values) {
                *byte = low_byte(value).cast_signed();
            }
        },
    );
    vector.into()
}

#[inline(always)]
fn as_cosine(dot: i32) -> f32 {
    (dot as f32 / (LENGTH * LENGTH)).clamp(-1.0, 1.0)
}

/// The cosine of the angle between two [`Vector`]s.
pub fn cosine(a: &[i8], b: &[i8]) -> f32 {
    as_cosine(vectorised(
        #[inline(always)]
        || byte_dot(a, b),
    ))
}

/// The cosines of one [`Vector`] with as many `others` as there is room for.
pub fn cosines<'a>(own: &[i8], others: impl Iterator<Item = &'a [i8]>, cosines: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for (cosine, other) in cosines.iter_mut().zip(others) {
                *cosine = as_cosine(byte_dot(own, other));
            }
        },
    );
}

/// The `most` rows with the greatest cosine to `query`, best first, and the later of two equals
/// first. `rows` holds [`Vector`]s end to end.
pub fn nearest(query: &[i8], rows: &[i8], most: usize) -> Vec<(u32, f32)> {
    if query.is_empty() {
        return Vec::new();
    }
    let parts = rows.par_chunks(ROWS_PER_TASK * query.len()).enumerate();
    let mut best: Vec<_> = parts
        .flat_map_iter(|(part, rows)| scan(query, rows, (part * ROWS_PER_TASK) as u32, most))
        .collect();
    best.sort_unstable();
    best.into_iter().take(most).map(|Reverse((dot, row))| (row, as_cosine(dot))).collect()
}

fn scan(query: &[i8], rows: &[i8], first: u32, most: usize) -> BinaryHeap<Reverse<(i32, u32)>> {
    let mut best = BinaryHeap::new();
    let mut floor = i32::MIN;
    vectorised(
        #[inline(always)]
        || {
            for (vector, row) in rows.chunks_exact(query.len()).zip(first..) {
                let dot = byte_dot(query, vector);
                if dot >= floor {
                    best.push(Reverse((dot, row)));
                    if best.len() > most {
                        floor = best.pop().map_or(floor, |Reverse((worst, _))| worst);
                    }
                }
            }
        },
    );
    best
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    fn random(rng: &mut SmallRng, dimensions: usize) -> Vec<f32> {
        (0..dimensions).map(|_| rng.random_range(-1.0..1.0)).collect()
    }

    #[test]
    fn cosines_survive_quantising() {
        let mut rng = SmallRng::seed_from_u64(1);
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        for step in 0..200 {
            let a = random(&mut rng, 384);
            let noise = random(&mut rng, 384);
            let b: Vec<_> = a.iter().zip(noise).map(|(a, n)| a + n * step as f32 / 50.0).collect();
            let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            assert!((cosine(&quantise(&a), &quantise(&b)) - exact).abs() < 0.008);
        }
    }

    #[test]
    fn a_lopsided_vector_keeps_its_length_and_an_empty_one_is_like_nothing() {
        let mut values = random(&mut SmallRng::seed_from_u64(2), 384);
        values[7] = 40.0;
        let vector = quantise(&values);
        assert!(cosine(&vector, &vector) > 0.99);
        assert_eq!(cosine(&quantise(&[0.0; 384]), &vector), 0.0);
    }

    #[test]
    fn a_scan_finds_what_sorting_every_row_would() {
        let mut rng = SmallRng::seed_from_u64(3);
        for (count, most) in [(0, 3), (5, 0), (5, 9), (900, 40), (ROWS_PER_TASK + 50, 25)] {
            let rows: Vec<i8> = (0..count * 5).map(|_| rng.random_range(-3..4)).collect();
            let query = [9, -20, 3, 0, 14];
            let mut all: Vec<_> = (0..).zip(rows.chunks(5).map(|r| cosine(&query, r))).collect();
            all.sort_by(|a: &(u32, f32), b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
            all.truncate(most);
            assert_eq!(nearest(&query, &rows, most), all);
        }
    }
}
