//! A small model with random weights, for tests. The integration tests include this file too.

use std::{collections::BTreeMap, fs, path::Path};

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};

pub const SIZE: usize = 24;
pub const HEADS: usize = 2;
const INNER: usize = 40;
pub const LAYERS: usize = 2;
const POSITIONS: usize = 128;
const VOCABULARY: usize = 200;

pub type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

pub fn random_weights(rng: &mut SmallRng) -> Weights {
    let mut shapes = vec![
        ("embeddings.word_embeddings".to_owned(), vec![VOCABULARY, SIZE]),
        ("embeddings.position_embeddings".to_owned(), vec![POSITIONS, SIZE]),
        ("embeddings.token_type_embeddings".to_owned(), vec![2, SIZE]),
        ("embeddings.LayerNorm".to_owned(), vec![SIZE]),
    ];
    for layer in 0..LAYERS {
        let parts: [(_, &[_]); 8] = [
            ("attention.self.query", &[SIZE, SIZE]),
            ("attention.self.key", &[SIZE, SIZE]),
            ("attention.self.value", &[SIZE, SIZE]),
            ("attention.output.dense", &[SIZE, SIZE]),
            ("attention.output.LayerNorm", &[SIZE]),
            ("intermediate.dense", &[INNER, SIZE]),
            ("output.dense", &[SIZE, INNER]),
            ("output.LayerNorm", &[SIZE]),
        ];
        shapes.extend(parts.map(|(name, s)| (format!("encoder.layer.{layer}.{name}"), s.to_vec())));
    }
    let mut weights = Weights::new();
    for (name, shape) in shapes {
        let centre = if name.ends_with("Norm") { 1.0 } else { 0.0 };
        for (part, shape, centre) in [("bias", shape[..1].to_vec(), 0.0), ("weight", shape, centre)]
        {
            let values = (0..shape.iter().product()).map(|_| centre + rng.random_range(-0.4..0.4));
            weights.insert(format!("{name}.{part}"), (shape, values.collect()));
        }
    }
    weights
}

pub fn random_text(rng: &mut SmallRng, letters: &str, most: usize) -> String {
    let letters: Vec<_> = letters.chars().collect();
    (0..rng.random_range(1..=most)).map(|_| letters.choose(rng).unwrap()).collect()
}

pub fn tokenizer(rng: &mut SmallRng, unigram: bool) -> Value {
    let mut pieces = ["[UNK]", "[CLS]", "[SEP]"].map(String::from).to_vec();
    while pieces.len() < VOCABULARY {
        let lead = *["", if unigram { "▁" } else { "##" }].choose(rng).unwrap();
        let piece = format!("{lead}{}", random_text(rng, "abcdß", 3));
        if !pieces.contains(&piece) {
            pieces.push(piece);
        }
    }
    let (pre_tokenizer, model) = if unigram {
        // No two ways to split a word score the same unless they hold the same pieces.
        let vocab: Vec<_> = pieces.iter().map(|p| (p, rng.random_range(-9.0..-1.0_f32))).collect();
        let parts = json!([{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁"}]);
        let words = json!({"type": "Sequence", "pretokenizers": parts});
        (words, json!({"type": "Unigram", "unk_id": 0, "vocab": vocab}))
    } else {
        let vocab: BTreeMap<_, _> = pieces.iter().zip(0..).collect();
        let model = json!({"type": "WordPiece", "unk_token": "[UNK]", "vocab": vocab,
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 12});
        (json!({"type": "BertPreTokenizer"}), model)
    };
    json!({
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": pre_tokenizer,
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "truncation": {"max_length": POSITIONS, "strategy": "LongestFirst", "stride": 0},
        "model": model,
    })
}

/// Writes a model as sentence-transformers would.
pub fn publish(folder: &Path, weights: &Weights, tokenizer: &Value) {
    let config = json!({"model_type": "bert", "hidden_size": SIZE, "intermediate_size": INNER,
        "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "vocab_size": VOCABULARY,
        "max_position_embeddings": POSITIONS, "type_vocab_size": 2, "layer_norm_eps": 1e-12});
    let views = weights.iter().map(|(name, (shape, values))| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    fs::write(folder.join("model.safetensors"), safetensors::serialize(views, None).unwrap())
        .unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}

/// Writes a small model that can be run, and knows nothing.
pub fn publish_random(folder: &Path, seed: u64) {
    let mut rng = SmallRng::seed_from_u64(seed);
    publish(folder, &random_weights(&mut rng), &tokenizer(&mut rng, false));
}
