//! A pretrained BERT as a sentence encoder (Devlin et al. 2019; Reimers and Gurevych 2019).
//!
//! A published model is prepared once: its matrices are rounded to bytes and its vocabulary is
//! sorted, in one file that is mapped, not parsed.

mod file;
mod linear;
mod network;
mod prepare;
#[cfg(test)]
mod small;
#[cfg(test)]
mod tests;
mod tokens;

use std::{fmt, path::Path, sync::OnceLock};

use rayon::prelude::*;

pub(super) use self::prepare::check_settings;
use self::{file::Prepared, network::Network, tokens::Tokeniser};
use super::{Encode, EncoderError, Result};

/// Only the beginning of a text is read. The usual models were trained on no more than this.
const MOST_TOKENS: usize = 128;

/// Short texts pass through the network together, up to a size that stays in a core's cache.
const TOKENS_PER_BATCH: usize = 160;

/// A prepared model. Its weights are loaded when the first text is encoded.
pub struct Bert {
    name: String,
    file: Prepared,
    loaded: OnceLock<Result<(Tokeniser, Network)>>,
}

impl Bert {
    /// Converts the sentence-transformers model in `folder`, and writes it to `file`.
    pub fn prepare(folder: &Path, file: &Path) -> Result<()> {
        prepare::prepare(folder, file)
    }

    /// Opens what [`Bert::prepare`] wrote, and reads only its header.
    pub fn open(name: &str, file: &Path) -> Result<Self> {
        Ok(Self { name: name.to_owned(), file: Prepared::open(file)?, loaded: OnceLock::new() })
    }

    /// Reads the whole model, and says whether it is sound.
    pub fn check(&self) -> Result<()> {
        self.load().map(drop)
    }

    /// This must not use rayon: a thread that waits there takes on other tasks, which may be
    /// waiting for this one.
    fn load(&self) -> Result<&(Tokeniser, Network)> {
        let load = || {
            let tensors = self.file.tensors()?;
            let loaded = Tokeniser::load(&tensors).and_then(|t| Ok((t, Network::load(&tensors)?)));
            loaded.map_err(|_| self.file.damaged())
        };
        self.loaded.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}

impl Encode for Bert {
    fn id(&self) -> u64 {
        self.file.id()
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn dimensions(&self) -> usize {
        self.file.dimensions()
    }

    fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let (tokeniser, network) = self.load()?;
        let texts: Vec<_> = texts.par_iter().map(|text| tokeniser.tokens(text)).collect();
        let mut batches = Vec::new();
        let mut rest = &texts[..];
        while !rest.is_empty() {
            let mut tokens = 0;
            let fitting = rest.iter().take_while(|text| {
                tokens += text.len();
                tokens <= TOKENS_PER_BATCH
            });
            batches.extend(rest.split_off(..fitting.count().max(1)));
        }
        let vectors = batches
            .par_iter()
            .map_init(Default::default, |scratch, batch| network.encode(batch, scratch));
        // From outside the pool, each of a lone text's many products would have to wake it.
        Ok(rayon::scope(|_| vectors.flatten_iter().collect()))
    }
}

impl fmt::Debug for Bert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bert").field(&self.name).finish()
    }
}

fn unsupported(cause: impl ToString) -> EncoderError {
    EncoderError::Unsupported(cause.to_string())
}
