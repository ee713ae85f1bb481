//! The encoder against plain arithmetic and the `tokenizers` library.

use std::{fs, path::Path};

use rand::{SeedableRng, rngs::SmallRng};

use super::{small::*, *};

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
