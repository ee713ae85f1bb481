//! A request, analysed once for all four methods.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::{
    encoder::{self, Vector},
    records::Inquiry,
    suggest::{
        ModelError,
        history::{RequestTerms, Weighted, request_text},
        ids::PairIndex,
        train::{Meaning, Model, Prediction},
    },
    text::{Language, Particulars, Sieve, Term, Worded, split, term_set},
};

/// Sentence retrieval looks at this many of a request's sentences.
const MOST_SENTENCES: usize = 20;

pub struct Query {
    /// Its set of terms.
    pub terms: Vec<Term>,
    /// How many terms it has, counting repeats.
    pub length: f32,
    pub language: Option<Language>,
    pub vector: Vec<Weighted>,
    weights: FxHashMap<Term, Weighted>,
    /// Its features, for the graph and the SVMs.
    pub row: Vec<(u32, f32)>,
    pub prediction: Prediction,
    pub profile: Vec<i8>,
    /// What the encoder makes of it, if there is one.
    pub embedding: Option<Vector>,
    meaning: Option<Vec<i8>>,
    /// Each term of each sentence, with that sentence and its share of its TF-IDF weight. Sorted.
    in_sentences: Vec<(Term, usize, f32)>,
    /// Of the terms of the vector and of the sentences.
    sieve: Sieve,
    pub particulars: Particulars,
    pub follow_up: bool,
    pub now: Timestamp,
    /// For a past request, its pair, which must not be its neighbour.
    pub own_pair: Option<PairIndex>,
}

impl Query {
    pub fn new(model: &Model, inquiry: &Inquiry, now: Timestamp) -> Result<Self, ModelError> {
        let history = &model.history;
        let text = request_text(inquiry);
        let worded = Worded::new(&text);
        let request = RequestTerms::new(&worded, history.language);
        let language = request.language.unwrap_or(history.language);

        let weigh = |terms: Vec<Term>| {
            let mut weights: Vec<_> = term_set(terms)
                .into_iter()
                .map(|term| (term, history.vocabulary.rarity(term)))
                .collect();
            let total: f32 = weights.iter().map(|weight| weight.1).sum();
            weights.iter_mut().for_each(|weight| weight.1 /= total);
            weights
        };
        let spans = split(&worded, language, &[]).into_iter().take(MOST_SENTENCES);
        let sentences = spans
            .map(|span| weigh(language.terms(&worded, &worded.words[worded.within(&span.bytes)])));
        let mut in_sentences: Vec<_> = (sentences.enumerate())
            .flat_map(|(at, weights)| {
                weights.into_iter().map(move |(term, share)| (term, at, share))
            })
            .collect();
        in_sentences.sort_unstable_by_key(|entry| (entry.0, entry.1));
        let embedding = match model.embeddings() {
            Some(embeddings) => embeddings.embed(&[&encoder::request_text(inquiry)])?.pop(),
            None => None,
        };
        let meanings = model.meanings.as_ref().zip(embedding.as_ref());
        let vector = history.vocabulary.vector(&history.vocabulary.features(&request), &[]);
        Ok(Self {
            length: request.terms.len() as f32,
            language: request.language,
            meaning: meanings.map(|(meanings, vector)| meanings.place_request(vector)),
            embedding,
            in_sentences,
            particulars: history.particulars(&worded, language, inquiry),
            follow_up: inquiry.follow_up,
            ..Self::of_vector(model, term_set(request.terms), vector, now)
        })
    }

    /// A past request, as far as the history knows it: without its sentences or its sender.
    pub fn of_pair(model: &Model, pair: PairIndex, now: Timestamp) -> Self {
        let (history, record) = (&model.history, model.history.get(pair));
        let asked = history.vector(pair).iter().filter(|entry| entry.in_request() > 0.0);
        let vector: Vec<_> = asked.map(|entry| entry.request_alone()).collect();
        let terms = vector.iter().map(|entry| entry.term);
        let terms = terms.filter(|&term| history.vocabulary.parts(term).is_none()).collect();
        Self {
            length: record.request_length.into(),
            language: record.language(),
            meaning: model.meanings.as_ref().map(|meanings| meanings.request(pair).0.to_vec()),
            follow_up: record.is_follow_up(),
            own_pair: Some(pair),
            ..Self::of_vector(model, terms, vector, now)
        }
    }

    fn of_vector(model: &Model, terms: Vec<Term>, vector: Vec<Weighted>, now: Timestamp) -> Self {
        let row = model.features.row(&vector);
        let prediction = model.predictor.predict(&row);
        let mut sieve = Sieve::default();
        for term in vector.iter().map(|entry| entry.term).chain(terms.iter().copied()) {
            sieve.add(term.into());
        }
        Self {
            terms,
            length: 0.0,
            language: None,
            weights: vector.iter().map(|&entry| (entry.term, entry)).collect(),
            vector,
            row,
            profile: model.predictor.profile(&prediction),
            prediction,
            embedding: None,
            meaning: None,
            in_sentences: Vec::new(),
            sieve,
            particulars: Particulars::default(),
            follow_up: false,
            now,
            own_pair: None,
        }
    }

    pub fn meaning(&self) -> Option<Meaning<'_>> {
        self.meaning.as_deref().map(Meaning)
    }

    #[inline]
    pub fn has(&self, term: Term) -> bool {
        self.sieve.may_have(term.into()) && self.terms.binary_search(&term).is_ok()
    }

    /// Its cosines with a pair's request, and with that request and its reply.
    pub fn cosines(&self, pair: &[Weighted]) -> (f32, f32) {
        let (mut request, mut document) = (0.0, 0.0);
        for entries in pair.chunks(64) {
            // Sifting without a branch spares the processor a wrong guess at each shared term.
            let sift = |bits: u64, it: &Weighted| {
                bits << 1 | u64::from(self.sieve.may_have(it.term.into()))
            };
            let mut sifted = entries.iter().rev().fold(0, sift);
            while sifted != 0 {
                let entry = entries[sifted.trailing_zeros() as usize];
                if let Some(own) = self.weights.get(&entry.term) {
                    request += own.in_request() * entry.in_request();
                    document += own.in_document() * entry.in_document();
                }
                sifted &= sifted - 1;
            }
        }
        (request, document)
    }

    /// The highest TF-IDF recall of one sentence of the request, and how many terms make it up.
    pub fn recall(&self, terms: &[Term]) -> (f32, usize) {
        let mut shared = terms.iter().filter(|&&term| self.sieve.may_have(term.into())).peekable();
        if shared.peek().is_none() {
            return (0.0, 0);
        }
        let mut recalls = [(0.0f32, 0); MOST_SENTENCES];
        for &term in shared {
            let from = self.in_sentences.partition_point(|entry| entry.0 < term);
            for &(_, at, share) in self.in_sentences[from..].iter().take_while(|it| it.0 == term) {
                recalls[at] = (recalls[at].0 + share, recalls[at].1 + 1);
            }
        }
        recalls.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }
}
