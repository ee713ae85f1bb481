//! A request or a phrase as weighted terms and, with an encoder, a meaning.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    encoder::{self, Embeddings, Vector, quantise, request_text},
    records::Inquiry,
    text::{Key, Language, Term, Worded, key_of},
};

/// People say what they want at the start. Logs and signatures come later.
const READ_BYTES: usize = 600;
const SUBJECT_WEIGHT: usize = 3;
/// So much is removed of the direction that all of a desk's mail shares.
const CENTRING: f32 = 0.85;
const LANGUAGE_SAMPLE: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// A TF-IDF unit vector, sorted by term.
    pub terms: Vec<(Term, f32)>,
    pub meaning: Option<Vector>,
}

impl Profile {
    /// The cosine by words, and the share of this profile's terms that the other has.
    pub fn overlap(&self, other: &Self) -> (f32, f32) {
        let (mut cosine, mut shared) = (0.0, 0.0);
        for (term, weight) in &self.terms {
            if let Ok(at) = other.terms.binary_search_by_key(term, |entry| entry.0) {
                (cosine, shared) = (cosine + weight * other.terms[at].1, shared + 1.0);
            }
        }
        (cosine, shared / self.terms.len().max(1) as f32)
    }
}

/// What is usual in a desk's mail, against which one request is weighed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub language: Language,
    requests: u32,
    /// How many requests have each term. A term that is in just one is left out.
    frequencies: BTreeMap<Term, u32>,
    /// The unit mean of the requests' meanings. Empty if they are not centred.
    centre: Vec<f32>,
}

impl Space {
    pub fn new(inquiries: &[&Inquiry]) -> Self {
        let sample = inquiries.iter().rev().take(LANGUAGE_SAMPLE);
        let language = Language::of_corpus(sample.map(|inquiry| opening(&inquiry.text)));
        let terms: Vec<_> = inquiries.par_iter().map(|one| terms_of(one, language)).collect();
        let mut frequencies = BTreeMap::new();
        for run in terms.iter().flat_map(|terms| terms.chunk_by(|a, b| a == b)) {
            *frequencies.entry(run[0]).or_default() += 1;
        }
        frequencies.retain(|_, requests| *requests > 1);
        Self { language, requests: inquiries.len() as u32, frequencies, centre: Vec::new() }
    }

    /// From now on, meanings leave out what these have in common. They are changed to match.
    pub fn centre_on(&mut self, profiles: &mut [Profile]) {
        let sum = sum_of_meanings(profiles.iter());
        let length = squared_length(&sum).sqrt().max(f32::EPSILON);
        self.centre = sum.iter().map(|value| value / length).collect();
        profiles.par_iter_mut().for_each(|profile| {
            profile.meaning = profile.meaning.take().map(|meaning| self.centred(meaning));
        });
    }

    /// The share of requests that have a term.
    pub fn share(&self, term: Term) -> f32 {
        self.frequencies.get(&term).map_or(0.0, |&count| count as f32 / self.requests as f32)
    }

    pub fn profiles(
        &self,
        inquiries: &[&Inquiry],
        embeddings: Option<&Embeddings>,
    ) -> encoder::Result<Vec<Profile>> {
        let weigh = |inquiry: &&Inquiry| Profile {
            terms: self.weigh(&terms_of(inquiry, self.language)),
            meaning: None,
        };
        let mut profiles: Vec<_> = inquiries.par_iter().map(weigh).collect();
        if let Some(embeddings) = embeddings {
            let texts: Vec<_> = inquiries.iter().map(|inquiry| request_text(inquiry)).collect();
            let meanings =
                embeddings.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
            for (profile, meaning) in profiles.iter_mut().zip(meanings) {
                profile.meaning = Some(self.centred(meaning));
            }
        }
        Ok(profiles)
    }

    fn weigh(&self, sorted: &[Term]) -> Vec<(Term, f32)> {
        let weigh = |run: &[Term]| {
            let requests = self.frequencies.get(&run[0]).copied().unwrap_or(1);
            let rarity = 1.0 + ((self.requests + 2) as f32 / (requests + 1) as f32).ln();
            (run[0], (1.0 + (run.len() as f32).ln()) * rarity)
        };
        let mut terms: Vec<_> = sorted.chunk_by(|a, b| a == b).map(weigh).collect();
        let length = terms.iter().map(|entry| entry.1.powi(2)).sum::<f32>().sqrt();
        terms.iter_mut().for_each(|entry| entry.1 /= length);
        terms
    }

    fn centred(&self, meaning: Vector) -> Vector {
        if self.centre.is_empty() {
            return meaning;
        }
        let pairs = || meaning.iter().map(|&value| f32::from(value)).zip(&self.centre);
        let along = CENTRING * pairs().map(|(value, centre)| value * centre).sum::<f32>();
        quantise(&pairs().map(|(value, centre)| value - along * centre).collect::<Vec<_>>())
    }
}

/// The sum of some profiles' meanings, each as a unit vector.
pub fn sum_of_meanings<'a>(profiles: impl Iterator<Item = &'a Profile>) -> Vec<f32> {
    let mut sum = Vec::new();
    for meaning in profiles.filter_map(|profile| profile.meaning.as_ref()) {
        let squares: i32 = meaning.iter().map(|&value| i32::from(value).pow(2)).sum();
        let length = (squares.max(1) as f32).sqrt();
        sum.resize(meaning.len(), 0.0);
        sum.iter_mut().zip(meaning).for_each(|(sum, &value)| *sum += f32::from(value) / length);
    }
    sum
}

pub fn squared_length(values: &[f32]) -> f32 {
    values.iter().map(|value| value * value).sum()
}

pub fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(READ_BYTES)]
}

/// Tells one customer from another. Requests that name nobody count as different people's.
pub fn customer(inquiry: &Inquiry, index: usize) -> Key {
    inquiry.email.as_deref().or(inquiry.customer.as_deref()).map_or(index as Key, key_of)
}

/// Sorted, with repeats.
fn terms_of(inquiry: &Inquiry, language: Language) -> Vec<Term> {
    let [subject, text] = [&inquiry.subject, &inquiry.text].map(|part| Worded::new(opening(part)));
    let language = language.of_text(&text).unwrap_or(language);
    let mut terms = language.terms(&subject, &subject.words).repeat(SUBJECT_WEIGHT);
    terms.extend(language.terms(&text, &text.words));
    terms.sort_unstable();
    terms
}
