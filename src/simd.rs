//! Plain loops, compiled for the widest vector instructions that the processor has.
//!
//! No sum is reordered by the compiler, so every processor gives the same result.

use rten_simd::{Isa, SimdOp};

/// How many numbers are worked on side by side.
pub const LANES: usize = 16;
/// One number in each lane.
pub type Lanes = [f32; LANES];

/// Runs `work` with those instructions. That reaches only code that is inlined into it.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Work(work).dispatch()
}

/// [`std::array::from_fn`], always inlined.
#[inline(always)]
pub fn each<const N: usize>(mut value: impl FnMut(usize) -> f32) -> [f32; N] {
    let mut values = [0.0; N];
    for (at, slot) in values.iter_mut().enumerate() {
        *slot = value(at);
    }
    values
}

/// The sum of `term` over the pairs of two slices, with a running total in each lane.
#[inline(always)]
pub fn sum(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let (lefts, left_rest) = left.as_chunks::<LANES>();
    let (rights, right_rest) = right[..left.len()].as_chunks::<LANES>();
    let mut totals = [0.0; LANES];
    for (left, right) in lefts.iter().zip(rights) {
        totals = each(|lane| totals[lane] + term(left[lane], right[lane]));
    }
    let totals: [f32; 8] = each(|lane| totals[lane] + totals[lane + 8]);
    let [a, b, c, d] = each(|lane| totals[lane] + totals[lane + 4]);
    let mut total = (a + c) + (b + d);
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        total += term(left, right);
    }
    total
}

/// The dot product of two vectors of bytes.
#[inline(always)]
pub fn byte_dot(left: &[i8], right: &[i8]) -> i32 {
    let (lefts, left_rest) = left.as_chunks::<32>();
    let (rights, right_rest) = right[..left.len()].as_chunks::<32>();
    let mut totals = [0i32; 32];
    for (left, right) in lefts.iter().zip(rights) {
        for lane in 0..32 {
            totals[lane] =
                totals[lane].wrapping_add(i32::from(left[lane]) * i32::from(right[lane]));
        }
    }
    let rest = left_rest.iter().zip(right_rest).map(|(&a, &b)| i32::from(a) * i32::from(b));
    totals.iter().fold(0i32, |sum, &total| sum.wrapping_add(total)) + rest.sum::<i32>()
}

/// `sums += factor × values`.
#[inline(always)]
pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// The low byte of a small number, rounded. Unlike `as`, this vectorises: adding 1.5 × 2²³ leaves
/// the number in the lowest bits.
#[inline(always)]
pub fn low_byte(value: f32) -> u8 {
    (value + 12_582_912.0).to_bits() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_takes_every_pair_whatever_the_length() {
        for length in 0..70u16 {
            let values: Vec<f32> = (0..length).map(f32::from).collect();
            let squares: f32 = values.iter().map(|value| value * value).sum();
            assert_eq!(vectorised(|| sum(&values, &values, |a, b| a * b)), squares);
            let bytes: Vec<i8> = values.iter().map(|value| -value as i8).collect();
            assert_eq!(byte_dot(&bytes, &bytes) as f32, squares);
        }
    }

    #[test]
    fn a_low_byte_is_rounded_for_either_sign() {
        assert_eq!([0.4, 0.6, 254.7].map(low_byte), [0, 1, 255]);
        assert_eq!([-0.6, -127.0, 126.6].map(|it| low_byte(it).cast_signed()), [-1, -127, 127]);
    }
}
