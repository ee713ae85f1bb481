//! A linear layer in 8-bit arithmetic, which is where nearly all of the encoder's time goes.
//!
//! Weights have a scale for each output, and inputs a scale and a zero for each token, so that
//! `y[t][j] = scale[t] · scale[j] · Σᵢ (x[t][i] − zero[t]) · w[i][j] + bias[j]`.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

use super::file::Tensors;
use crate::{
    encoder::Result,
    simd::{low_byte, vectorised},
};

/// The kernel that suits this processor.
pub(super) type Kernel = GemmExecutor<u8, i8, i32>;

/// One row for each token, rounded to bytes.
#[derive(Default)]
pub(super) struct Inputs {
    bytes: Vec<u8>,
    scales: Vec<f32>,
    zeros: Vec<u8>,
}

impl Inputs {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.scales.clear();
        self.zeros.clear();
    }

    pub fn push(&mut self, row: &[f32]) {
        let (least, most) = MinMax::new(row).dispatch();
        let (least, most) = (least.min(0.0), most.max(1e-20));
        let scale = (most - least) / 255.0;
        let zero = (0.5 - least / scale) as u8;
        let (start, factor, offset) = (self.bytes.len(), scale.recip(), f32::from(zero));
        self.bytes.resize(start + row.len(), 0);
        vectorised(
            #[inline(always)]
            || {
                for (byte, value) in self.bytes[start..].iter_mut().zip(row) {
                    *byte = low_byte((value * factor + offset).clamp(0.0, 255.0));
                }
            },
        );
        self.scales.push(scale);
        self.zeros.push(zero);
    }

    pub fn set(&mut self, rows: &[f32], size: usize) {
        self.clear();
        rows.chunks_exact(size).for_each(|row| self.push(row));
    }
}

/// The integer sums of a layer, and room for one row of its result.
#[derive(Default)]
pub(super) struct Outputs {
    sums: Vec<i32>,
    row: Vec<f32>,
}

pub(super) struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    pub fn load(tensors: &Tensors, name: &str, kernel: &Kernel) -> Result<Self> {
        let mut scales: Vec<f32> = tensors.copied(&format!("{name}.scale"))?;
        let weights = tensors.mapped(&format!("{name}.weight"))?;
        let mut weights: &[i8] = bytemuck::cast_slice(&weights);
        let halved: Vec<i8>;
        // Without VNNI, x86 adds two products in 16 bits, which only 7-bit weights cannot overflow.
        if kernel.may_saturate() {
            // Halves are rounded to even, so that the weights do not drift.
            halved = weights
                .iter()
                .map(|&weight| (weight >> 1) + (weight & (weight >> 1) & 1))
                .collect();
            weights = &halved;
            scales.iter_mut().for_each(|scale| *scale *= 2.0);
        }
        let shape = [weights.len() / scales.len(), scales.len()];
        let weights = kernel.prepack_b(Matrix::from_data(shape, weights));
        Ok(Self { weights, scales, bias: tensors.copied(&format!("{name}.bias"))? })
    }

    /// Hands each token's result to `take`, while it is still in the nearest cache.
    pub fn apply(
        &self,
        kernel: &Kernel,
        inputs: &Inputs,
        outputs: &mut Outputs,
        mut take: impl FnMut(usize, &mut [f32]),
    ) {
        let (tokens, size) = (inputs.scales.len(), self.bias.len());
        let sums = at_least(&mut outputs.sums, tokens * size);
        let row = at_least(&mut outputs.row, size);
        let matrix = Matrix::from_data([tokens, inputs.bytes.len() / tokens], &inputs.bytes[..]);
        // Left to the product, the inputs would be packed again for each block of outputs.
        let packed = kernel.prepack_a_quantized(matrix, QuantParams { zero_point: &inputs.zeros });
        let multiplied = packed.and_then(|packed| {
            let (a, b) = (GemmInputA::Packed(&packed), GemmInputB::Packed(&self.weights));
            kernel.gemm(sums, a, b, GemmOptions::default())
        });
        multiplied.expect("the sizes were checked when the model was prepared");
        for (token, (sums, &scale)) in sums.chunks_exact(size).zip(&inputs.scales).enumerate() {
            vectorised(
                #[inline(always)]
                || {
                    let terms = sums.iter().zip(&self.scales).zip(&self.bias);
                    for (value, ((&sum, own_scale), bias)) in row.iter_mut().zip(terms) {
                        *value = sum as f32 * scale * own_scale + bias;
                    }
                },
            );
            take(token, row);
        }
    }
}

/// The beginning of a buffer that only ever grows. It holds whatever was last put there.
pub(super) fn at_least<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    buffer.resize(buffer.len().max(length), T::default());
    &mut buffer[..length]
}
