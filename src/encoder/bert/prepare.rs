//! Converts a model as sentence-transformers publishes it into the form that is run.

use std::{fs, path::Path};

use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    MOST_TOKENS,
    file::{Writer, map},
    network::{Pooling, Shape},
    tokens, unsupported,
};
use crate::encoder::{Result, at_path};

/// What is needed of `config.json`.
#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    vocab_size: usize,
    max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
}

fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let path = folder.join(name);
    if !path.exists() {
        return Err(unsupported(format!("it has no {name}")));
    }
    let text = at_path(&path, fs::read_to_string(&path))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| unsupported(format!("{name} is not as expected ({error})")))
}

fn read_config(folder: &Path) -> Result<Config> {
    let json: serde_json::Value = read_json(folder, "config.json")?;
    let supported =
        [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")];
    for (key, wanted) in supported {
        if let Some(found) = json.get(key).filter(|&found| found != wanted) {
            return Err(unsupported(format!("its {key} is {found}, not {wanted:?}")));
        }
    }
    let config: Config = read_json(folder, "config.json")?;
    let sizes = [config.hidden_size, config.intermediate_size, config.type_vocab_size];
    if sizes.contains(&0)
        || !config.hidden_size.is_multiple_of(config.num_attention_heads)
        || config.max_position_embeddings < MOST_TOKENS
    {
        return Err(unsupported("the sizes in config.json do not fit together"));
    }
    Ok(config)
}

/// A model without sentence-transformers' own files is pooled by its mean, as that library does.
fn read_pooling(folder: &Path) -> Result<Pooling> {
    #[derive(Deserialize)]
    struct Module {
        r#type: String,
    }
    if folder.join("modules.json").exists() {
        for module in read_json::<Vec<Module>>(folder, "modules.json")? {
            let kind = module.r#type.rsplit('.').next().unwrap_or_default();
            if !["Transformer", "Pooling", "Normalize"].contains(&kind) {
                return Err(unsupported(format!("it has a {kind} module")));
            }
        }
    }
    if !folder.join("1_Pooling/config.json").exists() {
        return Ok(Pooling::Mean);
    }
    let modes: serde_json::Value = read_json(folder, "1_Pooling/config.json")?;
    let uses = |key: &str, name: &str| modes[key] == true || modes["pooling_mode"] == name;
    match (uses("pooling_mode_mean_tokens", "mean"), uses("pooling_mode_cls_token", "cls")) {
        (true, false) => Ok(Pooling::Mean),
        (false, true) => Ok(Pooling::First),
        _ => Err(unsupported("it pools neither by the mean nor by the first token")),
    }
}

/// Refuses a model whose settings already show that it cannot be run, before its weights are there.
pub(in crate::encoder) fn check_settings(folder: &Path) -> Result<()> {
    read_config(folder).and_then(|_| read_pooling(folder)).map(drop)
}

struct Converter<'a> {
    published: SafeTensors<'a>,
    prepared: Writer,
}

impl Converter<'_> {
    fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.published.tensor(name);
        let tensor = tensor.or_else(|_| self.published.tensor(&format!("bert.{name}")));
        let tensor = tensor.map_err(|_| unsupported(format!("its weights lack {name}")))?;
        if tensor.shape() != shape {
            return Err(unsupported(format!("{name} is not of the size that config.json gives")));
        }
        let halves = || tensor.data().as_chunks().0.iter().map(|&half| u16::from_le_bytes(half));
        let values: Vec<_> = match tensor.dtype() {
            Dtype::F32 => {
                tensor.data().as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect()
            }
            Dtype::F16 => halves().map(|bits| rten_simd::f16::from_bits(bits).to_f32()).collect(),
            Dtype::BF16 => halves().map(|bits| f32::from_bits(u32::from(bits) << 16)).collect(),
            other => return Err(unsupported(format!("{name} holds {other} numbers"))),
        };
        if !values.iter().all(|value| value.is_finite()) {
            return Err(unsupported(format!("{name} holds values that are not numbers")));
        }
        Ok(values)
    }

    /// Rounds each row to bytes, with a scale of its own.
    fn quantised(&mut self, name: &str, values: &[f32], columns: usize) -> Vec<i8> {
        let (mut bytes, mut scales) = (Vec::with_capacity(values.len()), Vec::new());
        for row in values.chunks_exact(columns) {
            let scale = row.iter().fold(1e-20, |most, value| value.abs().max(most)) / 127.0;
            bytes.extend(row.iter().map(|value| (value / scale).round() as i8));
            scales.push(scale);
        }
        self.prepared.put(&format!("{name}.scale"), &scales);
        bytes
    }

    /// Joins the published `parts`, which all read the same input, into one layer.
    fn linear(
        &mut self,
        name: &str,
        parts: &[String],
        [outputs, inputs]: [usize; 2],
    ) -> Result<()> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for part in parts {
            weights.extend(self.floats(&format!("{part}.weight"), &[outputs, inputs])?);
            bias.extend(self.floats(&format!("{part}.bias"), &[outputs])?);
        }
        let weights = self.quantised(name, &weights, inputs);
        // One row for each input is the layout that loads fastest.
        let transposed = (0..inputs).flat_map(|input| weights[input..].iter().step_by(inputs));
        self.prepared.put(&format!("{name}.weight"), &transposed.copied().collect::<Vec<_>>());
        self.prepared.put(&format!("{name}.bias"), &bias);
        Ok(())
    }

    fn norm(&mut self, name: &str, published: &str, size: usize) -> Result<()> {
        for part in ["weight", "bias"] {
            let values = self.floats(&format!("{published}.LayerNorm.{part}"), &[size])?;
            self.prepared.put(&format!("{name}.{part}"), &values);
        }
        Ok(())
    }

    fn embeddings(&mut self, config: &Config) -> Result<()> {
        let size = config.hidden_size;
        let table = |name, rows| self.floats(&format!("embeddings.{name}.weight"), &[rows, size]);
        let words = table("word_embeddings", config.vocab_size)?;
        let mut positions = table("position_embeddings", config.max_position_embeddings)?;
        // Every token is of the first type, so that type's vector is added here, once.
        let types = table("token_type_embeddings", config.type_vocab_size)?;
        positions.truncate(MOST_TOKENS * size);
        positions.iter_mut().zip(types[..size].iter().cycle()).for_each(|(sum, one)| *sum += one);
        self.prepared.put("positions", &positions);
        let words = self.quantised("words", &words, size);
        self.prepared.put("words.weight", &words);
        self.norm("words.norm", "embeddings", size)
    }

    fn layer(&mut self, layer: usize, config: &Config) -> Result<()> {
        let (size, inner) = (config.hidden_size, config.intermediate_size);
        let new = |name: &str| format!("{layer}.{name}");
        let old = |name: &str| format!("encoder.layer.{layer}.{name}");
        let parts = ["query", "key", "value"].map(|part| old(&format!("attention.self.{part}")));
        self.linear(&new("query_key_value"), &parts, [size, size])?;
        self.linear(&new("attended"), &[old("attention.output.dense")], [size, size])?;
        self.norm(&new("attended.norm"), &old("attention.output"), size)?;
        self.linear(&new("widen"), &[old("intermediate.dense")], [inner, size])?;
        self.linear(&new("narrow"), &[old("output.dense")], [size, inner])?;
        self.norm(&new("narrow.norm"), &old("output"), size)
    }
}

pub(super) fn prepare(folder: &Path, file: &Path) -> Result<()> {
    let config = read_config(folder)?;
    let shape = Shape {
        size: config.hidden_size,
        layers: config.num_hidden_layers,
        heads: config.num_attention_heads,
        epsilon: config.layer_norm_eps,
        pooling: read_pooling(folder)?,
    };
    let mut prepared = Writer::default();
    prepared.put_json("shape", &shape);
    tokens::prepare(read_json(folder, "tokenizer.json")?, config.vocab_size, &mut prepared)?;
    if !folder.join("model.safetensors").exists() {
        return Err(unsupported("it has no model.safetensors"));
    }
    let weights = map(&folder.join("model.safetensors"))?;
    let published = SafeTensors::deserialize(&weights).map_err(|error| {
        unsupported(format!("model.safetensors is incomplete or only a Git LFS pointer ({error})"))
    })?;
    let mut converter = Converter { published, prepared };
    converter.embeddings(&config)?;
    (0..shape.layers).try_for_each(|layer| converter.layer(layer, &config))?;
    converter.prepared.save(shape.size, file)
}
