//! From words to terms: stemmed content words, with codes and negations kept.

use std::cell::RefCell;

use rust_stemmers::Stemmer;
use rustc_hash::FxHashMap;

use super::{
    language::Language,
    phrases::PHRASES,
    words::{Case, Key, Word, Worded, is_ideograph, key_of, straighten},
};

/// A hash of a stem. Hashing needs no shared vocabulary, so unseen words cost nothing to keep.
pub type Term = u32;

/// Stands for the customer's name, whoever the customer is.
pub const CUSTOMER_TERM: Term = 0;
/// Stands for every negation.
pub const NEGATION_TERM: Term = 1;
/// A thread forgets its stems when it has remembered this many.
const MOST_REMEMBERED: usize = 200_000;

type Stems = FxHashMap<(Key, Language), Option<Term>>;

thread_local! {
    /// Stemming is most of the cost of analysis, and a desk uses the same words all day.
    static TERMS: RefCell<Stems> = RefCell::default();
}

/// The term for two terms in a row.
pub fn bigram(first: Term, second: Term) -> Term {
    ((u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 29) as Term
}

/// The terms sorted, each once.
pub fn term_set(mut terms: Vec<Term>) -> Vec<Term> {
    terms.sort_unstable();
    terms.dedup();
    terms
}

impl Language {
    /// The terms of some of the words of `text`, in order.
    pub fn terms<'a>(self, text: &Worded, words: impl IntoIterator<Item = &'a Word>) -> Vec<Term> {
        let words = words.into_iter();
        let mut terms = Vec::with_capacity(words.size_hint().1.unwrap_or(0));
        TERMS.with_borrow_mut(|known| {
            terms.extend(words.filter_map(|it| self.recall(known, text, it)))
        });
        terms
    }

    /// The term of one word of `text`, unless it is a function word.
    pub fn term_of(self, text: &Worded, word: &Word) -> Option<Term> {
        TERMS.with_borrow_mut(|known| self.recall(known, text, word))
    }

    #[inline]
    fn recall(self, known: &mut Stems, text: &Worded, word: &Word) -> Option<Term> {
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        let term = || self.term(&text.text[word.start..word.end], word);
        *known.entry((word.key, self)).or_insert_with(term)
    }

    /// The set of terms of a whole text, in its own language if that is not this one.
    pub fn terms_of(self, text: &str) -> Vec<Term> {
        let text = Worded::new(text);
        term_set(self.of_text(&text).unwrap_or(self).terms(&text, &text.words))
    }

    fn term(self, spelling: &str, word: &Word) -> Option<Term> {
        if PHRASES.negations.has(word.key) {
            return Some(NEGATION_TERM);
        }
        if self.is_stop_word(word.key)
            || (spelling.chars().count() < 2 && !spelling.starts_with(is_ideograph))
        {
            return None;
        }
        if matches!(word.case, Case::Code | Case::Link | Case::Email) {
            return Some(word.key as Term);
        }
        let lower: String = spelling.to_lowercase().chars().map(straighten).collect();
        // Of "member's" and "l'écran", the longer part is the word.
        let core = lower.rsplit('\'').max_by_key(|part| part.len()).unwrap_or(&lower);
        if self.is_stop_word(key_of(core)) {
            return None;
        }
        let stem =
            self.stemmer().map_or(core.into(), |algorithm| Stemmer::create(algorithm).stem(core));
        Some(key_of(&stem) as Term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<Term> {
        Language::ENGLISH.terms_of(text)
    }

    #[test]
    fn stems_agree_and_function_words_go() {
        assert_eq!(terms("The printers were printing"), terms("a printer's prints"));
        assert!(terms("It is what it is.").is_empty());
        assert_eq!(terms("computer problem order").len(), 3);
    }

    #[test]
    fn codes_and_negations_survive() {
        assert_eq!(terms("CP-2W"), [key_of("cp-2w") as Term]);
        assert_eq!(terms("It doesn’t work"), terms("not working"));
        assert_ne!(terms("It does work"), terms("not working"));
    }
}
