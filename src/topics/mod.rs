//! What a desk's mail is about: topics, their trends, and bursts of something new.
//!
//! A topic is a phrase that several customers wrote, and a request belongs to the phrase that fits
//! it best. The name is thus the classifier too, so the two cannot drift apart. Fit is judged by
//! meaning and words where there is an encoder, and by words alone otherwise.

mod bursts;
mod learning;
mod phrases;
mod profile;
#[cfg(test)]
mod tests;
mod trends;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use bursts::{BURST_HISTORY, BURST_WINDOW, Burst, find_bursts};
pub use learning::LEARNED_FROM;
pub use trends::{Change, TREND_WEEKS, Trend, trends};

use self::profile::{Profile, Space};
use crate::{
    encoder::{self, Embeddings, cosine},
    records::Inquiry,
};

/// The topic of a request that no phrase fits.
pub const OTHER: &str = "Other";
/// With an encoder, the share of a fit that words decide.
const WORDS_SHARE: f32 = 0.35;
/// A phrase does not describe a request that it fits less than this.
const LEAST_FIT: f32 = 0.16;

/// A phrase that requests are filed under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Phrase {
    text: String,
    profile: Profile,
    /// From 0 to 1: how well it serves as a name.
    merit: f32,
}

impl Phrase {
    /// By words, √cosine × (share of the phrase's terms that the request has)², so that a phrase
    /// which says more than the request does is a poor fit.
    fn fit(&self, request: &Profile) -> f32 {
        let (words, coverage) = self.profile.overlap(request);
        let words = words.sqrt() * coverage.powi(2);
        self.merit
            * match (&self.profile.meaning, &request.meaning) {
                (Some(own), Some(other)) => {
                    WORDS_SHARE * words + (1.0 - WORDS_SHARE) * cosine(own, other)
                }
                _ => words,
            }
    }
}

/// The phrases that were learned from a desk's mail. It holds no request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    space: Space,
    phrases: Vec<Phrase>,
}

impl Learned {
    /// The phrases, the most useful first.
    pub fn phrases(&self) -> impl Iterator<Item = &str> {
        self.phrases.iter().map(|phrase| phrase.text.as_str())
    }
}

/// A trainer's name for a phrase. Phrases with the same name are one topic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Naming {
    /// The phrase, which is kept whenever topics are learned again.
    pub phrase: String,
    /// What its topic is called.
    pub name: String,
}

/// Tells a request's topic. Clones are cheap.
#[derive(Clone, Debug)]
pub struct TopicModel {
    learned: Arc<Learned>,
    /// For each phrase, its topic's name.
    names: Arc<[String]>,
    embeddings: Option<Arc<Embeddings>>,
}

impl TopicModel {
    /// `embeddings` are those with which the phrases were learned.
    pub fn new(learned: Learned, namings: &[Naming], embeddings: Option<Arc<Embeddings>>) -> Self {
        let name = |phrase: &str| {
            let given = namings.iter().find(|naming| naming.phrase == phrase);
            given.map_or(phrase, |naming| &naming.name).to_owned()
        };
        Self { names: learned.phrases().map(name).collect(), learned: learned.into(), embeddings }
    }

    /// Each topic's name, once, but for [`OTHER`].
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let is_first = |(at, name): &(usize, &String)| !self.names[..*at].contains(name);
        self.names.iter().enumerate().filter(is_first).map(|(_, name)| name.as_str())
    }

    /// The phrases whose requests have this topic.
    pub fn phrases_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.learned.phrases().zip(self.names.iter());
        named.filter(move |(_, own)| *own == name).map(|(phrase, _)| phrase)
    }

    /// Each request's topic.
    pub fn names_of(&self, inquiries: &[&Inquiry]) -> encoder::Result<Vec<&str>> {
        let embeddings = self.embeddings.as_deref().filter(|_| !self.names.is_empty());
        let best = |request: &Profile| {
            let fits = self.learned.phrases.iter().map(|phrase| phrase.fit(request));
            let best = fits.zip(self.names.iter()).rev().max_by(|a, b| a.0.total_cmp(&b.0));
            best.filter(|(fit, _)| *fit >= LEAST_FIT).map_or(OTHER, |(_, name)| name.as_str())
        };
        Ok(self.learned.space.profiles(inquiries, embeddings)?.par_iter().map(best).collect())
    }
}
