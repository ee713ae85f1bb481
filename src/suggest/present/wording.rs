//! The holds on a sentence's own words. Each marks the words that it is about.

use std::ops::Range;

use super::support::Support;
use crate::{
    suggest::{
        Hold, Mark,
        history::History,
        ids::{PairIndex, SentenceId},
    },
    text::{Case, HoldLists, NEGATION_TERM, PhraseList, Shape, Term, Worded},
};

/// A word is dormant once this many days and this many pairs have both passed without it.
const DORMANT_DAYS: i64 = 365;
const DORMANT_PAIRS: u32 = 50;
/// Without dates, this many pairs alone make it so.
const UNDATED_DORMANT_PAIRS: u32 = 3_000;

/// An ordinary word has been given up only if it was used in this many cases. Rarer ones come and go.
const ONCE_USUAL: u32 = 8;

/// Checks sentences against one request.
pub struct WordingCheck<'a> {
    pub history: &'a History,
    pub lists: &'a HoldLists,
    pub support: Support<'a>,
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
        let is_stated = !text.text.contains('?') && !self.lists.hedges.is_in(&text.words);
        let mut marked: Vec<(Hold, Range<usize>)> = Vec::new();
        for (at, word) in text.words.iter().enumerate() {
            // A word that fills a slot is none of the sentence's terms.
            let is_own = |term: &Term| sentences.terms(id).binary_search(term).is_ok();
            let term = language.term_of(text, word).filter(is_own);
            // "Your divorce" was said of one customer, however often the desk meets divorces.
            let is_theirs =
                !is_shared && is_stated && self.lists.possessives.closes(&text.words[..at]);
            let shape = Shape { restates: shape.restates || is_theirs, ..shape };
            let hold = term.and_then(|term| self.hold_on(term, word.case, shape, is_shared));
            marked.extend(hold.map(|hold| (hold, at..at + 1)));
        }
        let mut mark = |list: &PhraseList, hold: Hold| {
            marked.extend(list.find(&text.words).map(|words| (hold, words)));
        };
        mark(&self.lists.claims, Hold::Claim);
        if shape.promises && !self.support.are_promises_routine() {
            mark(&self.lists.promises, Hold::Claim);
        }
        if !is_shared {
            mark(&self.lists.destructive, Hold::Destructive);
            if is_stated {
                mark(&self.lists.assertions, Hold::Unsupported);
            }
        }
        if self.support.is_wrong_tone(shape) {
            mark(
                if shape.rejoices { &self.lists.delight } else { &self.lists.apologies },
                Hold::Unsupported,
            );
        }
        join(text, marked)
    }

    fn hold_on(&self, term: Term, case: Case, sentence: Shape, is_shared: bool) -> Option<Hold> {
        if self.support.is_asked(term) || term == NEGATION_TERM {
            return None;
        }
        let usage = self.history.sentences.term_usage(term);
        if !is_shared && usage.is_rare() {
            Some(Hold::SaidOnce)
        } else if sentence.restates && self.support.is_other_topic(term) {
            Some(Hold::Unsupported)
        } else {
            let is_fact = matches!(case, Case::Code | Case::Link | Case::Email);
            let fewest = if is_fact { 1 } else { ONCE_USUAL };
            let is_stale =
                !sentence.courtesy && usage.cases() >= fewest && self.is_dormant(usage.last_pair);
            is_stale.then_some(Hold::Dormant)
        }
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
