//! A request, analysed once for all four methods.

use jiff::Timestamp;

use super::{
    history::{RequestTerms, Weighted, request_text},
    model::Model,
    predictor::Prediction,
};
use crate::{
    records::Inquiry,
    text::{Particulars, Term, Worded, split, term_set},
};

/// Sentence retrieval looks at this many of a request's sentences.
const MOST_SENTENCES: usize = 20;

pub(super) struct Query {
    pub request: RequestTerms,
    /// Its set of terms.
    pub terms: Vec<Term>,
    pub vector: Vec<Weighted>,
    /// Its features, for the graph and the SVMs.
    pub row: Vec<(u32, f32)>,
    pub prediction: Prediction,
    /// The terms of each sentence, with their shares of its TF-IDF weight.
    pub sentences: Vec<Vec<(Term, f32)>>,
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
        let mut particulars = Particulars::new(
            &worded,
            language,
            inquiry.customer.as_deref(),
            inquiry.email.as_deref(),
        );
        particulars.doubt_name(|word| history.privacy.is_ordinary(word));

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
            .map(|span| weigh(language.terms(&worded, &worded.words[worded.within(&span.bytes)])))
            .collect();
        let vector = history.vocabulary.vector(&history.vocabulary.features(&request), &[]);
        let row = model.features.row(&vector);
        Self {
            terms: term_set(request.terms.clone()),
            prediction: model.predictor.predict(&row),
            request,
            vector,
            row,
            sentences,
            particulars,
            follow_up: inquiry.follow_up,
            now,
        }
    }

    /// The highest TF-IDF recall of one sentence of the request, and how many terms make it up.
    pub fn recall(&self, terms: &[Term]) -> (f32, usize) {
        if crate::text::shared(&self.terms, terms) == 0 {
            return (0.0, 0);
        }
        let recall = |sentence: &Vec<(Term, f32)>| {
            let found = sentence.iter().filter(|weight| terms.binary_search(&weight.0).is_ok());
            found.fold((0.0, 0), |(recall, count), weight| (recall + weight.1, count + 1))
        };
        self.sentences.iter().map(recall).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }
}
