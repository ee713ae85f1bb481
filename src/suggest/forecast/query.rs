//! A request, analysed once for all four methods.

use jiff::Timestamp;

use crate::{
    records::Inquiry,
    suggest::{
        history::{RequestTerms, Weighted, request_text},
        train::{Model, Prediction},
    },
    text::{Particulars, Term, Worded, split, term_set},
};

/// Sentence retrieval looks at this many of a request's sentences.
const MOST_SENTENCES: usize = 20;

pub struct Query {
    pub request: RequestTerms,
    /// Its set of terms.
    pub terms: Vec<Term>,
    pub vector: Vec<Weighted>,
    /// Its features, for the graph and the SVMs.
    pub row: Vec<(u32, f32)>,
    pub prediction: Prediction,
    /// Each term of each sentence, with that sentence and its share of its TF-IDF weight. Sorted.
    in_sentences: Vec<(Term, usize, f32)>,
    /// A bit for each term of the vector and of the sentences.
    sieve: [u64; 64],
    pub particulars: Particulars,
    pub follow_up: bool,
    pub now: Timestamp,
}

impl Query {
    pub fn new(model: &Model, inquiry: &Inquiry, now: Timestamp) -> Self {
        let history = &model.history;
        let text = request_text(inquiry);
        let worded = Worded::new(&text);
        let request = RequestTerms::new(&worded, history.language);
        let language = request.language.unwrap_or(history.language);
        let particulars = history.particulars(&worded, language, inquiry);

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
        let vector = history.vocabulary.vector(&history.vocabulary.features(&request), &[]);
        let row = model.features.row(&vector);
        let mut sieve = [0; 64];
        for term in vector.iter().map(|entry| entry.term).chain(in_sentences.iter().map(|it| it.0))
        {
            sieve[term as usize >> 6 & 63] |= 1 << (term & 63);
        }
        Self {
            terms: term_set(request.terms.clone()),
            prediction: model.predictor.predict(&row),
            request,
            vector,
            row,
            in_sentences,
            sieve,
            particulars,
            follow_up: inquiry.follow_up,
            now,
        }
    }

    /// False for most terms that the request lacks, and much faster than looking them up.
    pub fn may_have(&self, term: Term) -> bool {
        self.sieve[term as usize >> 6 & 63] >> (term & 63) & 1 == 1
    }

    /// The highest TF-IDF recall of one sentence of the request, and how many terms make it up.
    pub fn recall(&self, terms: &[Term]) -> (f32, usize) {
        let mut shared = terms.iter().filter(|&&term| self.may_have(term)).peekable();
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
