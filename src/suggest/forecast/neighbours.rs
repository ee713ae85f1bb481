//! The past pairs that bear on a request, each weighed by its resemblance and its age.

use std::cmp::Reverse;

use super::{query::Query, weighting::Resemblance};
use crate::{
    learn::ranking::descending,
    suggest::{
        ModelError,
        history::{Partition, Record},
        ids::PairIndex,
        policy::Weighing,
        train::{Model, likeness},
    },
    text::{Language, Term},
};

/// A query has at most this many terms, the most telling first.
const MOST_QUERY_TERMS: usize = 16;
/// A term in more than this share of the pairs finds nothing that rarer ones miss, and is slow.
const COMMON: f32 = 0.2;
/// How many pairs are found by their words, by their meaning, and among accepted suggestions.
const FOUND_BY_WORDS: usize = 120;
const FOUND_BY_MEANING: usize = 160;
const FOUND_ACCEPTED: usize = 16;
/// A past request with this cosine tells the language of one that is too short to show its own.
const TELLS_LANGUAGE: f32 = 0.3;

#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub pair: PairIndex,
    pub record: Record,
    /// How many pairs have come since.
    pub age: u32,
    pub resemblance: Resemblance,
    /// How alike the two requests are, by a measure that is the same on every desk: about 1 at most.
    pub closeness: f32,
    pub weight: f32,
}

impl Neighbour {
    pub fn new(model: &Model, query: &Query, pair: PairIndex) -> Self {
        let history = &model.history;
        let record = history.get(pair);
        let age = history.age_of(record);
        let (request, document) = query.cosines(history.vector(pair));
        let lengths = (query.length + 2.0) / (f32::from(record.request_length) + 2.0);
        let mut resemblance = Resemblance {
            request,
            log_request: (request + 0.02).ln(),
            document,
            profile: likeness(&query.profile, model.facts.profile(pair)),
            svm_fit: model.predictor.fit_of(
                &query.prediction,
                &model.sentences,
                history.layout(pair),
            ),
            same_length: -lengths.ln().abs(),
            same_turn: u8::from(record.is_follow_up() == query.follow_up).into(),
            ..Resemblance::of_age(age)
        };
        let closeness = match model.meanings.as_ref().zip(query.meaning()) {
            Some((meanings, own)) => {
                resemblance.whitened = own.whitened(meanings.request(pair));
                resemblance.canonical = own.canonical(meanings.request(pair));
                0.35 * request + 0.45 * resemblance.whitened + 0.4 * resemblance.canonical
            }
            None => 0.7 * request + 0.3 * document + 0.2 * resemblance.profile,
        };
        let weight = match model.policy.weighing {
            Weighing::Cosine => document,
            Weighing::Learned => model.weighting.weight(resemblance),
        };
        Self { pair, record, age, resemblance, closeness, weight }
    }

    /// Its closeness, less a little for each doubling of its age.
    pub fn relevance(&self) -> f32 {
        self.closeness - 0.03 * (1.0 + self.age as f32 / 200.0).ln()
    }
}

/// The pairs worth weighing for one request: the best by words and by meaning, and the newest.
pub struct Pool {
    /// Heaviest first.
    pub neighbours: Vec<Neighbour>,
    /// The language in which to answer.
    pub language: Option<Language>,
}

impl Pool {
    pub fn gather(model: &Model, query: &Query) -> Result<Self, ModelError> {
        let history = &model.history;
        let terms = search_terms(model, query);
        let mut pairs = model.index.similar(&terms, Partition::Independent, FOUND_BY_WORDS)?;
        if history.newest().len() < history.len() as usize {
            pairs.extend(model.index.similar(&terms, Partition::Accepted, FOUND_ACCEPTED)?);
        }
        pairs.extend(history.newest().take(model.policy.newest));
        if let Some((meanings, own)) = model.meanings.as_ref().zip(query.meaning()) {
            pairs.extend(meanings.nearest(own, FOUND_BY_MEANING));
            pairs.retain(|&pair| meanings.is_encoded(pair));
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs.retain(|&pair| {
            Some(pair) != query.own_pair && history.get(pair).suits(query.now, None)
        });
        let mut neighbours: Vec<_> =
            pairs.into_iter().map(|pair| Neighbour::new(model, query, pair)).collect();

        let language = Some(reply_language(model, query, &neighbours)).filter(|&language| {
            model.policy.one_language
                && neighbours.iter().any(|it| it.record.suits(query.now, Some(language)))
        });
        neighbours.retain(|neighbour| neighbour.record.suits(query.now, language));
        neighbours.sort_by_cached_key(|it| (descending(it.weight), Reverse(it.pair)));
        Ok(Self { neighbours, language })
    }

    /// The neighbours whose replies people worded, heaviest first. Only they have a vote, so that
    /// accepting a suggestion cannot flatter it.
    pub fn independent(&self) -> impl Iterator<Item = &Neighbour> {
        self.neighbours.iter().filter(|neighbour| neighbour.record.is_independent())
    }
}

fn search_terms(model: &Model, query: &Query) -> Vec<(Term, f32)> {
    let vocabulary = &model.history.vocabulary;
    let words = query.vector.iter().filter(|entry| query.has(entry.term));
    let mut terms: Vec<_> = words
        .map(|entry| (entry.term, entry.in_document(), vocabulary.share(entry.term)))
        .collect();
    // Unseen terms weigh most and find least, so they must not take every place.
    terms.sort_by(|a, b| (a.2 == 0.0).cmp(&(b.2 == 0.0)).then(b.1.total_cmp(&a.1)));
    let telling =
        terms.into_iter().enumerate().filter(|(rank, term)| *rank < 4 || term.2 <= COMMON);
    telling.map(|(_, term)| (term.0, term.1)).take(MOST_QUERY_TERMS).collect()
}

/// The language in which the desk answers such requests, or in which it answered the likest one.
fn reply_language(model: &Model, query: &Query, neighbours: &[Neighbour]) -> Language {
    let history = &model.history;
    let likest = neighbours
        .iter()
        .filter(|it| it.resemblance.request >= TELLS_LANGUAGE)
        .max_by(|a, b| a.resemblance.request.total_cmp(&b.resemblance.request));
    let language = query.language.and_then(|language| history.answers_in(language));
    language.or_else(|| likest?.record.language()).unwrap_or(history.language)
}
