//! A small model with random weights, against plain arithmetic and the `tokenizers` library.

use std::{collections::BTreeMap, fs, path::Path};

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};

use super::*;

const SIZE: usize = 24;
const HEADS: usize = 2;
const INNER: usize = 40;
const LAYERS: usize = 2;
const VOCABULARY: usize = 200;

type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

fn random_weights(rng: &mut SmallRng) -> Weights {
    let mut shapes = vec![
        ("embeddings.word_embeddings".to_owned(), vec![VOCABULARY, SIZE]),
        ("embeddings.position_embeddings".to_owned(), vec![MOST_TOKENS, SIZE]),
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

fn random_text(rng: &mut SmallRng, letters: &str, most: usize) -> String {
    let letters: Vec<_> = letters.chars().collect();
    (0..rng.random_range(1..=most)).map(|_| letters.choose(rng).unwrap()).collect()
}

fn tokenizer(rng: &mut SmallRng, unigram: bool) -> Value {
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
        "truncation": {"max_length": MOST_TOKENS, "strategy": "LongestFirst", "stride": 0},
        "model": model,
    })
}

/// Writes a model as sentence-transformers would.
fn publish(folder: &Path, weights: &Weights, tokenizer: &Value) {
    let config = json!({"model_type": "bert", "hidden_size": SIZE, "intermediate_size": INNER,
        "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "vocab_size": VOCABULARY,
        "max_position_embeddings": MOST_TOKENS, "type_vocab_size": 2, "layer_norm_eps": 1e-12});
    let views = weights.iter().map(|(name, (shape, values))| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    fs::write(folder.join("model.safetensors"), safetensors::serialize(views, None).unwrap())
        .unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}

/// Writes a small model that can be run, and knows nothing.
pub(in crate::encoder) fn publish_random(folder: &Path, seed: u64) {
    let mut rng = SmallRng::seed_from_u64(seed);
    publish(folder, &random_weights(&mut rng), &tokenizer(&mut rng, false));
}

fn prepared(folder: &Path) -> Result<Bert> {
    Bert::prepare(folder, &folder.join("prepared"))?;
    Bert::open("small", &folder.join("prepared"))
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The sum of the last layer's vectors, straight from the paper's formulas.
fn plainly(weights: &Weights, tokens: &[u32]) -> Vec<f32> {
    let get = |name: &str, part: &str| &weights[&format!("{name}.{part}")].1;
    let sum = |a: &[f32], b: &[f32]| -> Vec<f32> { a.iter().zip(b).map(|(a, b)| a + b).collect() };
    let linear = |name: &str, x: &[f32]| {
        let products: Vec<_> = get(name, "weight").chunks(x.len()).map(|row| dot(row, x)).collect();
        sum(&products, get(name, "bias"))
    };
    let norm = |name: &str, x: Vec<f32>| {
        let x = sum(&x, &[-x.iter().sum::<f32>() / SIZE as f32; SIZE]);
        let deviation = (dot(&x, &x) / SIZE as f32).sqrt();
        let x: Vec<_> = x.iter().zip(get(name, "weight")).map(|(x, w)| x * w / deviation).collect();
        sum(&x, get(name, "bias"))
    };
    let row =
        |table, at| &get(&format!("embeddings.{table}_embeddings"), "weight")[at * SIZE..][..SIZE];
    let embed = |(at, &token)| {
        let x = sum(&sum(row("word", token as usize), row("position", at)), row("token_type", 0));
        norm("embeddings.LayerNorm", x)
    };
    let mut states: Vec<_> = tokens.iter().enumerate().map(embed).collect();
    for layer in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        let [queries, keys, values] = ["query", "key", "value"].map(|part| -> Vec<_> {
            states.iter().map(|x| linear(&name(&format!("attention.self.{part}")), x)).collect()
        });
        for (state, query) in states.iter_mut().zip(&queries) {
            let (width, mut attended) = (SIZE / HEADS, Vec::new());
            for head in (0..HEADS).map(|head| head * width..(head + 1) * width) {
                let score = |key: &Vec<f32>| dot(&query[head.clone()], &key[head.clone()]);
                let odds: Vec<_> =
                    keys.iter().map(|k| (score(k) / (width as f32).sqrt()).exp()).collect();
                let mean =
                    |at: usize| values.iter().zip(&odds).map(|(v, o)| v[at] * o).sum::<f32>();
                attended.extend(head.map(|at| mean(at) / odds.iter().sum::<f32>()));
            }
            let x = sum(state, &linear(&name("attention.output.dense"), &attended));
            let x = norm(&name("attention.output.LayerNorm"), x);
            let gelu = |x: f32| 0.5 * x * (1.0 + (0.797_885 * (x + 0.044_715 * x.powi(3))).tanh());
            let wide: Vec<_> =
                linear(&name("intermediate.dense"), &x).into_iter().map(gelu).collect();
            *state =
                norm(&name("output.LayerNorm"), sum(&x, &linear(&name("output.dense"), &wide)));
        }
    }
    states.iter().fold(vec![0.0; SIZE], |total, state| sum(&total, state))
}

#[test]
fn vectors_agree_with_plain_arithmetic_whatever_else_is_in_the_batch() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), SmallRng::seed_from_u64(1));
    let weights = random_weights(&mut rng);
    publish(folder.path(), &weights, &tokenizer(&mut rng, false));
    let bert = prepared(folder.path()).unwrap();
    let mut texts: Vec<_> = (0..8).map(|_| random_text(&mut rng, "abcd  ", 60)).collect();
    texts.extend([String::new(), "ab ".repeat(5_000)]);
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    for (text, vector) in texts.iter().zip(bert.encode(&texts).unwrap()) {
        let plain = plainly(&weights, &bert.load().unwrap().0.tokens(text));
        let cosine = dot(&vector, &plain) / (dot(&vector, &vector) * dot(&plain, &plain)).sqrt();
        assert!(cosine > 0.998, "{cosine} for {text:?}");
        assert_eq!(bert.encode(&[text]).unwrap(), [vector]);
    }
}

#[test]
fn texts_are_split_as_the_tokenizers_library_splits_them() {
    for unigram in [false, true] {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), SmallRng::seed_from_u64(2));
        publish(folder.path(), &random_weights(&mut rng), &tokenizer(&mut rng, unigram));
        let library =
            tokenizers::Tokenizer::from_file(folder.path().join("tokenizer.json")).unwrap();
        let bert = prepared(folder.path()).unwrap();
        for _ in 0..100 {
            let text = random_text(&mut rng, "aAbbccddß☃,   \n", 400);
            let expected = library.encode(text.as_str(), true).unwrap();
            assert_eq!(bert.load().unwrap().0.tokens(&text), expected.get_ids(), "{text:?}");
        }
    }
}

#[test]
fn a_damaged_model_gives_no_vectors() {
    let folder = tempfile::tempdir().unwrap();
    publish_random(folder.path(), 3);
    prepared(folder.path()).unwrap().check().unwrap();
    let (whole, file) =
        (fs::read(folder.path().join("prepared")).unwrap(), folder.path().join("copy"));
    for at in (0..30).chain((30..whole.len()).step_by(997)) {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        for bytes in [&changed, &whole[..at]] {
            fs::write(&file, bytes).unwrap();
            let encoded = Bert::open("small", &file).and_then(|bert| bert.encode(&["a"]));
            assert!(matches!(encoded, Err(EncoderError::Damaged(_))), "byte {at}");
        }
    }
}

#[test]
fn a_model_that_cannot_be_run_is_refused_with_the_cause() {
    let cases = [
        ("config.json", r#"{"model_type": "mpnet"}"#, "its model_type is \"mpnet\""),
        ("config.json", "<html>", "config.json is not as expected"),
        ("modules.json", r#"[{"type": "sentence_transformers.models.Dense"}]"#, "a Dense module"),
        ("model.safetensors", "version https://git-lfs", "Git LFS pointer"),
        ("tokenizer.json", r#"{"model": {"type": "BPE"}}"#, "neither WordPiece nor Unigram"),
    ];
    for (name, contents, cause) in cases {
        let folder = tempfile::tempdir().unwrap();
        publish_random(folder.path(), 4);
        fs::write(folder.path().join(name), contents).unwrap();
        let refusal = prepared(folder.path()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
