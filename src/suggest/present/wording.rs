//! The holds on a sentence's own words. Each marks the words that it is about.

use std::ops::Range;

use crate::{
    suggest::{
        Hold, Mark,
        history::History,
        ids::{PairIndex, SentenceId},
    },
    text::{HoldLists, Term, Worded},
};

/// A word is dormant once this many days and this many pairs have both passed without it.
const DORMANT_DAYS: i64 = 365;
const DORMANT_PAIRS: u32 = 50;
/// Without dates, this many pairs alone make it so.
const UNDATED_DORMANT_PAIRS: u32 = 3_000;

/// Checks sentences against one request.
pub struct WordingCheck<'a> {
    pub history: &'a History,
    pub lists: &'a HoldLists,
    /// The request's set of terms.
    pub asked: &'a [Term],
}

impl WordingCheck<'_> {
    /// The marks on a sentence, given as it reads with its slots filled.
    pub fn marks(&self, id: SentenceId, text: &Worded) -> Vec<Mark> {
        let sentences = &self.history.sentences;
        if sentences.is_approved(id) {
            return Vec::new();
        }
        let (shape, is_shared) = (sentences.traits(id).shape, sentences.usage(id).is_shared());
        let language = shape.language.unwrap_or(self.history.language);
        let mut marked: Vec<(Hold, Range<usize>)> = Vec::new();
        for (at, word) in text.words.iter().enumerate() {
            // A word that fills a slot is none of the sentence's terms.
            let is_own = |term: &Term| sentences.terms(id).binary_search(term).is_ok();
            let Some(term) = language.terms(text, [word]).pop().filter(is_own) else { continue };
            let usage = sentences.term_usage(term);
            if !is_shared && usage.is_rare() && self.asked.binary_search(&term).is_err() {
                marked.push((Hold::SaidOnce, at..at + 1));
            } else if !shape.courtesy && usage.cases() > 0 && self.is_dormant(usage.last_pair) {
                marked.push((Hold::Dormant, at..at + 1));
            }
        }
        marked.extend(self.lists.claims.find(&text.words).map(|words| (Hold::Claim, words)));
        join(text, marked)
    }

    fn is_dormant(&self, last_used: PairIndex) -> bool {
        let age = self.history.age(last_used);
        match self.history.days_old(last_used) {
            Some(days) => days >= DORMANT_DAYS && age >= DORMANT_PAIRS,
            None => age >= UNDATED_DORMANT_PAIRS,
        }
    }
}

/// One mark for each run of words that have the same hold.
fn join(text: &Worded, mut marked: Vec<(Hold, Range<usize>)>) -> Vec<Mark> {
    marked.sort_by_key(|(hold, words)| (*hold, words.start));
    marked.dedup_by(|later, earlier| {
        let adjoins = later.0 == earlier.0 && later.1.start <= earlier.1.end;
        if adjoins {
            earlier.1.end = earlier.1.end.max(later.1.end);
        }
        adjoins
    });
    marked.into_iter().map(|(hold, words)| Mark { hold, range: text.bytes(words) }).collect()
}
