//! An encoder that needs no model, for tests and examples.

use super::{Encode, Result};

/// Gives each word an arbitrary direction, and a text the sum of its words. Texts are alike as far
/// as they share words; it knows nothing of meaning.
#[derive(Clone, Copy, Debug)]
pub struct HashedWords;

impl Encode for HashedWords {
    fn id(&self) -> u64 {
        1
    }

    fn name(&self) -> &str {
        "hashed words"
    }

    fn dimensions(&self) -> usize {
        blake3::OUT_LEN * 8
    }

    fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let encode = |text: &&str| {
            let mut sum = vec![0.0; self.dimensions()];
            for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                let hash = blake3::hash(word.to_lowercase().as_bytes());
                for (bit, value) in sum.iter_mut().enumerate() {
                    *value +=
                        if hash.as_bytes()[bit / 8] >> (bit % 8) & 1 == 1 { 1.0 } else { -1.0 };
                }
            }
            sum
        };
        Ok(texts.iter().map(encode).collect())
    }
}
