//! Telling a sensitive request by its meaning, from the examples in `assets/requests.toml`.
//!
//! A request's score is its cosine with the nearest sensitive example, plus twice the difference
//! between its mean cosines with the sensitive and with the ordinary examples.

use serde::{Deserialize, Serialize};

use crate::{
    encoder::{Embeddings, Vector, cosine},
    suggest::ModelError,
};

/// The bundled examples as written. A model made with others is outdated.
pub const EXAMPLES_SOURCE: &str = include_str!("../../../assets/requests.toml");
/// The weight of the difference between the means.
const CONTRAST: f32 = 2.0;
/// Encoders differ in scale, so the threshold is the score that this share of the ordinary examples
/// stay under. They were written to be hard, and real requests score lower.
const UNDER_THRESHOLD: f32 = 0.7;

/// A request this near to an ordinary example, and nearer to no sensitive one, is ordinary whatever
/// its score. Otherwise a forgotten password would pass for a stolen one.
const PARAPHRASE: f32 = 0.65;

#[derive(Deserialize)]
struct Examples {
    sensitive: Vec<String>,
    ordinary: Vec<String>,
}

/// The examples, as one encoder sees them.
#[derive(Serialize, Deserialize)]
pub struct Sensitivity {
    sensitive: Vec<Vector>,
    ordinary: Vec<Vector>,
    threshold: f32,
}

impl Sensitivity {
    pub fn new(embeddings: &Embeddings) -> Result<Self, ModelError> {
        let examples: Examples =
            toml::from_str(EXAMPLES_SOURCE).expect("the bundled examples are valid");
        let embed = |texts: &[String]| {
            embeddings.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())
        };
        let (sensitive, ordinary) = (embed(&examples.sensitive)?, embed(&examples.ordinary)?);
        let others = |own: usize| ordinary[..own].iter().chain(&ordinary[own + 1..]);
        let mut scores: Vec<f32> =
            (0..ordinary.len()).map(|own| score(&ordinary[own], &sensitive, others(own))).collect();
        scores.sort_by(f32::total_cmp);
        let threshold = scores[(UNDER_THRESHOLD * scores.len() as f32) as usize];
        Ok(Self { sensitive, ordinary, threshold })
    }

    /// Whether the request with this vector is sensitive.
    pub fn holds(&self, request: &[i8]) -> bool {
        let nearest =
            |examples: &[Vector]| examples.iter().map(|it| cosine(request, it)).fold(0.0, f32::max);
        score(request, &self.sensitive, self.ordinary.iter()) >= self.threshold
            && nearest(&self.ordinary) < nearest(&self.sensitive).max(PARAPHRASE)
    }
}

fn score<'a>(
    request: &[i8],
    sensitive: &[Vector],
    ordinary: impl Iterator<Item = &'a Vector>,
) -> f32 {
    let mean = |cosines: &[f32]| cosines.iter().sum::<f32>() / cosines.len() as f32;
    let sensitive: Vec<f32> = sensitive.iter().map(|it| cosine(request, it)).collect();
    let ordinary: Vec<f32> = ordinary.map(|it| cosine(request, it)).collect();
    sensitive.iter().copied().fold(0.0, f32::max) + CONTRAST * (mean(&sensitive) - mean(&ordinary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoder::HashedWords;

    #[test]
    fn a_request_is_sensitive_if_it_is_like_a_sensitive_example() {
        let embeddings = Embeddings::in_memory(HashedWords);
        let sensitivity = Sensitivity::new(&embeddings).unwrap();
        let holds = |text| sensitivity.holds(&embeddings.embed(&[text]).unwrap()[0]);
        assert!(holds("Somebody took out a loan in my name, without my knowledge."));
        assert!(!holds("Please add a dark mode."));
        assert!(!holds("Which cable fits the dock?"));
    }
}
