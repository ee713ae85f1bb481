//! What a draft by a language model rests on: the nearest past cases, and the desk's own words.

use super::Engine;
use crate::{
    records::{Inquiry, PairId},
    suggest::{
        ModelError, Seat,
        forecast::{Pool, Query},
        history::request_text,
    },
    text::{Case, HoldLists, WordKind, Worded},
};

/// A word in small letters that this many pairs have tells nothing about any one customer.
const COMMON: f32 = 5.0;

impl Engine {
    /// The past pairs most like a request, with a little preference for newer ones. People worded
    /// their replies.
    pub fn nearest_cases(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
        most: usize,
    ) -> Result<Vec<PairId>, ModelError> {
        let model = &self.learned.model;
        let pool = Pool::gather(model, &Query::new(model, inquiry, seat.now)?)?;
        let mut nearest: Vec<_> = pool.independent().collect();
        nearest.sort_by(|a, b| b.relevance().total_cmp(&a.relevance()));
        Ok(nearest.iter().take(most).map(|neighbour| neighbour.record.id()).collect())
    }

    /// Whether the desk knows a word of a text as an ordinary one or as a name, if at all.
    pub fn word_kind(&self, text: &Worded, at: usize) -> WordKind {
        let (history, word) = (&self.learned.model.history, &text.words[at]);
        let is_common = || {
            let pairs = |term| history.vocabulary.share(term) * history.len() as f32;
            history.language.term_of(text, word).is_some_and(|term| pairs(term) >= COMMON)
        };
        match history.privacy.kind_of(word.spelling_key()) {
            WordKind::Unknown if word.case == Case::Lower && is_common() => WordKind::Ordinary,
            kind => kind,
        }
    }

    /// The name by which a suggestion would greet a request's customer.
    pub fn customer_name(&self, inquiry: &Inquiry) -> Option<String> {
        let (history, text) = (&self.learned.model.history, request_text(inquiry));
        let text = Worded::new(&text);
        let language = history.language.of_text(&text).unwrap_or(history.language);
        history.particulars(&text, language, inquiry).name(false).map(str::to_owned)
    }

    /// The phrases behind the holds, with the desk's additions.
    pub fn hold_lists(&self) -> &HoldLists {
        &self.lists
    }
}
