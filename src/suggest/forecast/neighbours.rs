//! The past pairs that bear on a request, each weighed by its likeness and its age.

use rustc_hash::FxHashMap;

use super::{query::Query, weighting::Cues};
use crate::{
    suggest::{
        ModelError,
        history::{Partition, Record},
        ids::{ClusterId, PairIndex},
        train::{BACKGROUND, Model, likeness},
    },
    text::{Language, Term},
};

/// A query has at most this many terms, the most telling first.
const MOST_QUERY_TERMS: usize = 16;
/// A term in more than this share of the pairs finds nothing that rarer ones miss, and is slow.
const COMMON: f32 = 0.2;
const FOUND_ACCEPTED: usize = 16;
/// Which sentences go together is judged on this many neighbours.
const COMPANY: usize = 384;
/// Accepted suggestions together have at most this share of the say in what is offered.
const ACCEPTED_SHARE: f32 = 0.3;
/// The pool has this many pairs found by text, and this many of the newest.
const FOUND: usize = 120;
const NEWEST: usize = 200;

#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub pair: PairIndex,
    pub record: Record,
    pub cues: Cues,
    pub weight: f32,
}

/// The pairs worth weighing for one request: the best by text, and the newest.
pub struct Pool {
    /// Heaviest first.
    pub neighbours: Vec<Neighbour>,
    /// The language in which to answer.
    pub language: Option<Language>,
    /// For each sentence cluster, a bit for each neighbour whose reply has it.
    company: FxHashMap<ClusterId, [u64; COMPANY / 64]>,
}

impl Pool {
    pub fn gather(model: &Model, query: &Query) -> Result<Self, ModelError> {
        let history = &model.history;
        let terms = search_terms(model, query);
        let mut pairs = model.index.similar(&terms, Partition::Independent, FOUND)?;
        if history.newest().len() < history.len() as usize {
            pairs.extend(model.index.similar(&terms, Partition::Accepted, FOUND_ACCEPTED)?);
        }
        if !model.published {
            pairs.extend(history.newest().take(NEWEST));
        }
        pairs.sort_unstable();
        pairs.dedup();

        let weights: FxHashMap<Term, (f32, f32)> = query
            .vector
            .iter()
            .map(|entry| (entry.term, (entry.in_request(), entry.in_document())))
            .collect();
        let profile = model.predictor.profile(&query.prediction);
        let length = (query.request.terms.len() as f32 + 2.0).ln();
        let weigh = |pair: PairIndex| {
            let record = history.get(pair);
            let mut cues = Cues {
                age: history.age(pair),
                profile: likeness(&profile, model.profiles.row(pair.0)),
                length_ratio: length - (f32::from(record.request_length) + 2.0).ln(),
                same_turn: record.is_follow_up() == query.follow_up,
                ..Cues::default()
            };
            for entry in history.vector(pair).iter().filter(|entry| query.may_have(entry.term)) {
                if let Some((in_request, in_document)) = weights.get(&entry.term) {
                    cues.request += in_request * entry.in_request();
                    cues.document += in_document * entry.in_document();
                }
            }
            let layout = history.layout(pair);
            let lifts = layout.iter().map(|placed| {
                model.predictor.lift(&query.prediction, model.sentences.of(placed.sentence))
            });
            cues.fit = lifts.map(|lift| lift.clamp(-4.0, 4.0)).sum::<f32>()
                / (layout.len().max(1) as f32).sqrt();
            let weight = if model.published {
                cues.document
            } else {
                model.weighting.log_weight(&cues.values()).clamp(-60.0, 60.0).exp()
            };
            Neighbour { pair, record, cues, weight }
        };
        let mut neighbours: Vec<Neighbour> =
            pairs.into_iter().map(weigh).filter(|it| it.record.suits(query.now, None)).collect();

        let language = reply_language(model, query, &neighbours);
        let language = language.filter(|&language| {
            neighbours.iter().any(|it| it.record.suits(query.now, Some(language)))
        });
        neighbours.retain(|neighbour| neighbour.record.suits(query.now, language));
        let total = |independent: bool| {
            neighbours
                .iter()
                .filter(|it| it.record.is_independent() == independent)
                .map(|it| it.weight)
                .sum::<f32>()
        };
        let allowed = total(true) * ACCEPTED_SHARE / (1.0 - ACCEPTED_SHARE);
        let damping = if allowed > 0.0 { (allowed / total(false)).min(0.5) } else { 1.0 };
        neighbours
            .iter_mut()
            .filter(|it| !it.record.is_independent())
            .for_each(|it| it.weight *= damping);
        neighbours.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight).then(b.pair.cmp(&a.pair)));
        let mut company = FxHashMap::<ClusterId, [u64; COMPANY / 64]>::default();
        for (at, neighbour) in neighbours.iter().enumerate().take(COMPANY) {
            let clusters = history
                .layout(neighbour.pair)
                .iter()
                .map(|placed| model.sentences.of(placed.sentence));
            clusters
                .filter(|&cluster| cluster != BACKGROUND)
                .for_each(|cluster| company.entry(cluster).or_default()[at / 64] |= 1 << (at % 64));
        }
        Ok(Self { neighbours, language, company })
    }

    /// How many neighbours' replies have both sentence clusters, and how many would by chance.
    pub fn meetings(&self, left: ClusterId, right: ClusterId) -> (f32, f32) {
        let (Some(left), Some(right)) = (self.company.get(&left), self.company.get(&right)) else {
            return (0.0, 0.0);
        };
        let both = |left: &[u64], right: &[u64]| {
            left.iter().zip(right).map(|(a, b)| (a & b).count_ones()).sum::<u32>() as f32
        };
        (
            both(left, right),
            both(left, left) * both(right, right) / self.neighbours.len().min(COMPANY) as f32,
        )
    }
}

fn search_terms(model: &Model, query: &Query) -> Vec<(Term, f32)> {
    let vocabulary = &model.history.vocabulary;
    let words = query.vector.iter().filter(|entry| query.terms.binary_search(&entry.term).is_ok());
    let mut terms: Vec<(Term, f32)> =
        words.map(|entry| (entry.term, entry.in_document())).collect();
    // Unseen terms weigh most and find least, so they must not take every place.
    terms.sort_by(|a, b| {
        (vocabulary.share(a.0) == 0.0)
            .cmp(&(vocabulary.share(b.0) == 0.0))
            .then(b.1.total_cmp(&a.1))
    });
    let mut rank = 0;
    terms.retain(|term| {
        rank += 1;
        rank <= 4 || vocabulary.share(term.0) <= COMMON
    });
    terms.truncate(MOST_QUERY_TERMS);
    terms
}

/// The language in which the desk answers such requests, or in which it answered the likest one.
fn reply_language(model: &Model, query: &Query, neighbours: &[Neighbour]) -> Option<Language> {
    let history = &model.history;
    let likest = neighbours
        .iter()
        .filter(|it| it.cues.request >= 0.3)
        .max_by(|a, b| a.cues.request.total_cmp(&b.cues.request));
    let language = query.request.language.and_then(|language| history.answers_in(language));
    (!model.published)
        .then(|| language.or_else(|| likest?.record.language()).unwrap_or(history.language))
}
