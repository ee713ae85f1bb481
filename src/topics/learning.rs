//! Choosing the phrases that together describe the most mail.
//!
//! This is facility location: maximise Σ over requests of (best fit)^1.5. The sum is submodular,
//! so adding the phrase with the greatest gain each time comes within 1 − 1/e of the best choice.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    LEAST_FIT, Learned, Phrase,
    phrases::candidates,
    profile::{Profile, Space, squared_length, sum_of_meanings},
};
use crate::{
    encoder::{self, Embeddings, cosine},
    learn::statistics::weighted_quantile,
    records::Inquiry,
    text::{NEGATION_TERM, Term},
};

/// Topics are learned from this many of the newest requests.
pub const LEARNED_FROM: usize = 3_000;
const MOST_TOPICS: usize = 70;
/// A topic must gain as much as this many perfect fits, in all and for each request.
const LEAST_GAIN: f32 = 0.6;
const LEAST_GAIN_PER_REQUEST: f32 = 0.0004;
/// An earlier phrase's gain counts this many times, so that names last from week to week.
const INCUMBENCY: f32 = 1.5;
/// Two phrases as alike as this are not both chosen.
const SYNONYMS: f32 = 0.85;
/// A term in this share of the requests, such as the product's name, adds nothing to a name.
const UBIQUITOUS: f32 = 0.2;
const COHESION_SAMPLE: usize = 200;

impl Learned {
    /// Learns from some requests. The `kept` phrases are chosen in any case, and the `earlier`
    /// ones are preferred. The same arguments give the same phrases.
    pub fn new(
        inquiries: &[&Inquiry],
        kept: &[&str],
        earlier: &[&str],
        embeddings: Option<&Embeddings>,
    ) -> encoder::Result<Self> {
        let mut space = Space::new(inquiries);
        let mut requests = space.profiles(inquiries, embeddings)?;
        space.centre_on(&mut requests);

        let found = candidates(inquiries, space.language);
        let mut seen = FxHashSet::default();
        let texts = kept.iter().copied().chain(found.iter().map(String::as_str));
        let texts: Vec<_> = (texts.filter(|text| seen.insert(text.to_lowercase())))
            .map(|text| Inquiry { text: text.to_owned(), ..Inquiry::default() })
            .collect();
        let profiles = space.profiles(&texts.iter().collect::<Vec<_>>(), embeddings)?;
        let merits = merits(&profiles, &requests, &space);
        let phrase = |((Inquiry { text, .. }, profile), merit): ((Inquiry, Profile), f32)| Phrase {
            merit: if kept.contains(&text.as_str()) { 1.0 } else { merit },
            text,
            profile,
        };
        let all: Vec<_> = texts.into_iter().zip(profiles).zip(merits).map(phrase).collect();
        Ok(Self { space, phrases: choose(&all, &requests, kept, earlier) })
    }
}

/// A phrase is a good name if the requests that have it are alike in other ways too. That tells
/// "address book" from "kind regards" and "few days" with no list of either.
fn merits(phrases: &[Profile], requests: &[Profile], space: &Space) -> Vec<f32> {
    let by_chance = likeness_among(&requests.iter().collect::<Vec<_>>());
    let cohesion = |phrase: &Profile| {
        let has_it = |request: &&Profile| phrase.overlap(request).1 >= 1.0;
        let holders: Vec<_> = requests.iter().filter(has_it).take(COHESION_SAMPLE).collect();
        let count = holders.len() as f32;
        (likeness_among(&holders) - by_chance).max(0.0) * count / (count + 3.0)
    };
    let cohesions: Vec<_> = phrases.par_iter().map(cohesion).collect();
    let good = weighted_quantile(cohesions.iter().map(|&it| (it, 1.0)).collect(), 0.6);
    let merit = |(phrase, cohesion): (&Profile, &f32)| {
        let is_idle = |term: Term| term != NEGATION_TERM && space.share(term) > UBIQUITOUS;
        let idle = phrase.terms.iter().filter(|entry| is_idle(entry.0)).count();
        // Meaning already prefers phrases with substance, so cohesion need say less, unless
        // the phrase has only words that are everywhere.
        let power = if phrase.meaning.is_some() && idle < phrase.terms.len() { 0.3 } else { 1.0 };
        let relative = cohesion / good.unwrap_or_default().max(f32::EPSILON);
        relative.min(1.0).powf(power) * 0.9f32.powi(idle as i32)
    };
    phrases.iter().zip(&cohesions).map(merit).collect()
}

/// The mean cosine between two of some requests: (‖Σ x‖² − n) / (n (n − 1)).
fn likeness_among(requests: &[&Profile]) -> f32 {
    let mut sum = sum_of_meanings(requests.iter().copied());
    if sum.is_empty() {
        let mut by_term = FxHashMap::<Term, f32>::default();
        for &(term, weight) in requests.iter().flat_map(|request| &request.terms) {
            *by_term.entry(term).or_default() += weight;
        }
        sum.extend(by_term.into_values());
    }
    let count = requests.len() as f32;
    (squared_length(&sum) - count) / (count * (count - 1.0)).max(1.0)
}

fn choose(all: &[Phrase], requests: &[Profile], kept: &[&str], earlier: &[&str]) -> Vec<Phrase> {
    let served = |phrase: &Phrase| {
        let fits = requests.iter().map(|request| phrase.fit(request)).enumerate();
        fits.filter(|&(_, fit)| fit >= LEAST_FIT).map(|(at, fit)| (at, fit.powf(1.5))).collect()
    };
    let mut left: Vec<(&Phrase, Vec<(usize, f32)>)> =
        all.par_iter().map(|phrase| (phrase, served(phrase))).collect();
    let least_gain = LEAST_GAIN.max(LEAST_GAIN_PER_REQUEST * requests.len() as f32);
    let (mut best, mut chosen) = (vec![0.0f32; requests.len()], Vec::new());
    loop {
        let gain = |(phrase, served): &(&Phrase, Vec<(usize, f32)>)| {
            let gain: f32 = served.iter().map(|&(at, worth)| (worth - best[at]).max(0.0)).sum();
            match phrase.text.as_str() {
                text if kept.contains(&text) => f32::INFINITY,
                _ if chosen.len() >= MOST_TOPICS.max(kept.len() + MOST_TOPICS / 2) => 0.0,
                text if earlier.contains(&text) => gain * INCUMBENCY,
                _ => gain,
            }
        };
        let gains: Vec<_> = left.par_iter().map(gain).collect();
        let top = gains.iter().enumerate().rev().max_by(|a, b| a.1.total_cmp(b.1));
        let Some((at, _)) = top.filter(|&(_, &gain)| gain >= least_gain) else { return chosen };
        let (phrase, served) = left.remove(at);
        served.into_iter().for_each(|(at, worth)| best[at] = best[at].max(worth));
        left.retain(|(other, _)| kept.contains(&&*other.text) || !are_synonyms(phrase, other));
        chosen.push(phrase.clone());
    }
}

fn are_synonyms(
    Phrase { profile: one, .. }: &Phrase,
    Phrase { profile: other, .. }: &Phrase,
) -> bool {
    let meanings = one.meaning.as_ref().zip(other.meaning.as_ref());
    one.overlap(other).0 >= SYNONYMS || meanings.is_some_and(|(a, b)| cosine(a, b) >= SYNONYMS)
}
