//! BERT's forward pass. The texts of a batch lie end to end, without padding.

use rten_gemm::{GemmExecutor, GemmInputA::Unpacked, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::{Deserialize, Serialize};
use tantivy::directory::OwnedBytes;

use super::{
    file::Tensors,
    linear::{Inputs, Kernel, Linear, Outputs, at_least},
};
use crate::{encoder::Result, simd::vectorised};

/// How the tokens' vectors become the text's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Pooling {
    Mean,
    First,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    /// The length of a token's vector.
    pub size: usize,
    pub layers: usize,
    pub heads: usize,
    /// Added to the variance in layer normalisation.
    pub epsilon: f32,
    pub pooling: Pooling,
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    /// `state = (x − mean(x)) / deviation(x) · weight + bias`, where `x = state + change`.
    fn add(&self, state: &mut [f32], change: &[f32]) {
        add(state, change);
        let size = state.len() as f32;
        let mean = Sum::new(state).dispatch() / size;
        let variance = SumSquareSub::new(state, mean).dispatch() / size;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + self.epsilon).sqrt().recip(),
            element_scale: Some(&self.weight),
            bias: 0.0,
            element_bias: Some(&self.bias),
        };
        Normalize::new_mut(state, options).dispatch();
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
    );
}

struct Layer {
    query_key_value: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    narrow_norm: Norm,
}

/// Kernels and buffers that one thread reuses from batch to batch.
#[derive(Default)]
pub(super) struct Scratch {
    integers: Kernel,
    floats: GemmExecutor,
    inputs: Inputs,
    widened: Inputs,
    outputs: Outputs,
    query_key_value: Vec<f32>,
    attention: Vec<f32>,
    head: Vec<f32>,
    attended: Vec<f32>,
}

pub(super) struct Network {
    shape: Shape,
    words: OwnedBytes,
    word_scales: Vec<f32>,
    positions: Vec<f32>,
    words_norm: Norm,
    layers: Vec<Layer>,
}

impl Network {
    pub fn load(tensors: &Tensors) -> Result<Self> {
        let shape: Shape = tensors.json("shape")?;
        let integers = Kernel::new();
        let norm = |name: &str| -> Result<_> {
            let weight = tensors.copied(&format!("{name}.norm.weight"))?;
            let bias = tensors.copied(&format!("{name}.norm.bias"))?;
            Ok(Norm { weight, bias, epsilon: shape.epsilon })
        };
        let layer = |layer| {
            let linear = |name| Linear::load(tensors, &format!("{layer}.{name}"), &integers);
            Ok(Layer {
                query_key_value: linear("query_key_value")?,
                attended: linear("attended")?,
                attended_norm: norm(&format!("{layer}.attended"))?,
                widen: linear("widen")?,
                narrow: linear("narrow")?,
                narrow_norm: norm(&format!("{layer}.narrow"))?,
            })
        };
        Ok(Self {
            words: tensors.mapped("words.weight")?,
            word_scales: tensors.copied("words.scale")?,
            positions: tensors.copied("positions")?,
            words_norm: norm("words")?,
            layers: (0..shape.layers).map(layer).collect::<Result<_>>()?,
            shape,
        })
    }

    /// One vector for each text's tokens.
    pub fn encode(&self, texts: &[Vec<u32>], scratch: &mut Scratch) -> Vec<Vec<f32>> {
        let size = self.shape.size;
        let mut states = self.embed(texts);
        self.layers.iter().for_each(|layer| self.transform(layer, texts, &mut states, scratch));
        let mut rest = &states[..];
        let pool = |text: &Vec<u32>| {
            let states;
            (states, rest) = rest.split_at(text.len() * size);
            let mut sum = states[..size].to_vec();
            if let Pooling::Mean = self.shape.pooling {
                states.chunks_exact(size).skip(1).for_each(|state| add(&mut sum, state));
            }
            sum
        };
        texts.iter().map(pool).collect()
    }

    fn embed(&self, texts: &[Vec<u32>]) -> Vec<f32> {
        let size = self.shape.size;
        let mut states = Vec::with_capacity(texts.iter().map(Vec::len).sum::<usize>() * size);
        for text in texts {
            for (&token, position) in text.iter().zip(self.positions.chunks_exact(size)) {
                let (start, scale) = (states.len(), self.word_scales[token as usize]);
                let word = &self.words[token as usize * size..][..size];
                states.extend(word.iter().map(|&byte| f32::from(byte.cast_signed()) * scale));
                self.words_norm.add(&mut states[start..], position);
            }
        }
        states
    }

    fn transform(&self, layer: &Layer, texts: &[Vec<u32>], states: &mut [f32], s: &mut Scratch) {
        let size = self.shape.size;
        s.inputs.set(states, size);
        s.query_key_value.clear();
        layer.query_key_value.apply(&s.integers, &s.inputs, &mut s.outputs, |_, row| {
            s.query_key_value.extend_from_slice(row);
        });
        s.inputs.clear();
        let mut first = 0;
        for text in texts {
            self.attend(first, text.len(), s);
            first += text.len();
        }
        layer.attended.apply(&s.integers, &s.inputs, &mut s.outputs, |token, row| {
            layer.attended_norm.add(&mut states[token * size..][..size], row);
        });
        s.inputs.set(states, size);
        s.widened.clear();
        layer.widen.apply(&s.integers, &s.inputs, &mut s.outputs, |_, row| {
            Gelu {}.map_mut(row);
            s.widened.push(row);
        });
        layer.narrow.apply(&s.integers, &s.widened, &mut s.outputs, |token, row| {
            layer.narrow_norm.add(&mut states[token * size..][..size], row);
        });
    }

    /// Adds `softmax(Q Kᵀ / √width) V` for each head of one text to the next layer's inputs.
    fn attend(&self, first: usize, tokens: usize, s: &mut Scratch) {
        let Shape { size, heads, .. } = self.shape;
        let (width, stride) = (size / heads, 3 * size);
        let attention = at_least(&mut s.attention, tokens * tokens);
        let head = at_least(&mut s.head, tokens * width);
        let attended = at_least(&mut s.attended, tokens * size);
        let view = |column: usize, shape, strides| {
            let data = &s.query_key_value[first * stride + column..];
            Matrix::from_slice_with_strides(shape, data, strides).expect("the text is in the batch")
        };
        let multiply = |product: &mut [f32], a: Matrix<f32>, b: Matrix<f32>, alpha| {
            let options = GemmOptions { alpha, ..GemmOptions::default() };
            let done = s.floats.gemm(product, Unpacked(a), GemmInputB::Unpacked(b), options);
            done.expect("the shapes agree");
        };
        for column in (0..size).step_by(width) {
            let queries = view(column, [tokens, width], [stride, 1]);
            let keys = view(size + column, [width, tokens], [1, stride]);
            let values = view(2 * size + column, [tokens, width], [stride, 1]);
            multiply(attention, queries, keys, (width as f32).sqrt().recip());
            for row in attention.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(head, Matrix::from_data([tokens, tokens], &*attention), values, 1.0);
            for (row, part) in attended.chunks_exact_mut(size).zip(head.chunks_exact(width)) {
                row[column..][..width].copy_from_slice(part);
            }
        }
        attended.chunks_exact(size).for_each(|row| s.inputs.push(row));
    }
}
