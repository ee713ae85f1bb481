//! Telling a text's language from its function words.

use std::sync::LazyLock;

use rust_stemmers::Algorithm;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    phrases::PHRASES,
    words::{Key, Worded, is_ideograph, key_of},
};

const KNOWN: [(&str, Algorithm); 18] = [
    ("en", Algorithm::English),
    ("de", Algorithm::German),
    ("fr", Algorithm::French),
    ("es", Algorithm::Spanish),
    ("it", Algorithm::Italian),
    ("pt", Algorithm::Portuguese),
    ("nl", Algorithm::Dutch),
    ("sv", Algorithm::Swedish),
    ("da", Algorithm::Danish),
    ("no", Algorithm::Norwegian),
    ("fi", Algorithm::Finnish),
    ("hu", Algorithm::Hungarian),
    ("ro", Algorithm::Romanian),
    ("ru", Algorithm::Russian),
    ("el", Algorithm::Greek),
    ("tr", Algorithm::Turkish),
    ("ar", Algorithm::Arabic),
    ("ta", Algorithm::Tamil),
];
/// Only this many words of a text are looked at.
const SAMPLE: usize = 120;

/// For each stop word, a bit for each language that has it.
static STOP_WORDS: LazyLock<FxHashMap<Key, u32>> = LazyLock::new(|| {
    let mut masks = FxHashMap::<Key, u32>::default();
    for (at, (code, _)) in KNOWN.iter().enumerate() {
        let more = PHRASES.english_function_words.split_whitespace().filter(|_| at == 0);
        for word in stop_words::get(code).iter().copied().chain(more) {
            *masks.entry(key_of(word)).or_default() |= 1 << at;
        }
    }
    masks
});

/// A language with a stop list and a stemmer, or one of two that have neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Language(u8);

impl Language {
    /// English.
    pub const ENGLISH: Self = Self(0);
    /// Chinese or Japanese.
    const IDEOGRAPHIC: Self = Self(KNOWN.len() as u8);
    /// Any other language: its words are taken as they are.
    const OTHER: Self = Self(KNOWN.len() as u8 + 1);
    /// How many languages there are.
    pub const COUNT: usize = KNOWN.len() + 2;

    /// A number below [`Language::COUNT`].
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// The language with this [`Language::index`], if any.
    pub fn from_index(index: usize) -> Option<Self> {
        (index < Self::COUNT).then_some(Self(index as u8))
    }

    /// The language of most of a corpus. One short text says too little.
    pub fn of_corpus<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut votes = Votes::default();
        texts.for_each(|text| votes.count(&Worded::new(text)));
        match votes.leader() {
            (leader, hits) if hits * 14 >= votes.words => leader,
            // A few telegraphic lines are no reason to go without stems.
            _ if votes.words < 200 => Self::ENGLISH,
            _ => Self::OTHER,
        }
    }

    /// The language of one text on a desk that mostly writes in `self`, if the text shows it.
    pub fn of_text(self, text: &Worded) -> Option<Self> {
        let mut votes = Votes::default();
        votes.count(text);
        let ((leader, hits), usual) = (votes.leader(), votes.hits[self.index()]);
        if hits >= 3 && hits * 5 >= votes.words && hits >= 2 * usual + 2 {
            Some(leader)
        } else {
            (usual >= 2 && usual * 3 >= hits * 2).then_some(self)
        }
    }

    /// Whether a word carries no content in this language.
    pub fn is_stop_word(self, key: Key) -> bool {
        STOP_WORDS.get(&key).is_some_and(|mask| mask >> self.0 & 1 == 1)
    }

    /// Whether every noun has a capital, so that a capital is no sign of a name.
    pub(super) fn capitalises_nouns(self) -> bool {
        self.stemmer() == Some(Algorithm::German)
    }

    pub(super) fn stemmer(self) -> Option<Algorithm> {
        KNOWN.get(self.index()).map(|known| known.1)
    }
}

#[derive(Default)]
struct Votes {
    hits: [u32; Language::COUNT],
    words: u32,
}

impl Votes {
    fn count(&mut self, text: &Worded) {
        for (at, word) in text.words.iter().enumerate().take(SAMPLE) {
            self.words += 1;
            let is_ideograph =
                word.end - word.start == 3 && text.word(at).starts_with(is_ideograph);
            let mask = STOP_WORDS.get(&word.key).copied().unwrap_or(0)
                | u32::from(is_ideograph) << Language::IDEOGRAPHIC.0;
            for (language, hits) in self.hits.iter_mut().enumerate() {
                *hits += u32::from(mask & 1 << language != 0);
            }
        }
    }

    fn leader(&self) -> (Language, u32) {
        let best = (0..Language::COUNT).rev().max_by_key(|&at| self.hits[at]).unwrap_or(0);
        (Language(best as u8), self.hits[best])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_corpus_has_one_language_and_a_text_may_depart_from_it() {
        let german = Language::of_corpus(
            ["Danke!", "Es tut uns leid, dass die App nicht läuft."].into_iter(),
        );
        assert_eq!(german, Language(1));
        let of = |text| german.of_text(&Worded::new(text));
        assert_eq!(
            of("We are sorry that the app is not working for you."),
            Some(Language::ENGLISH)
        );
        assert_eq!(of("Wir melden uns bei Ihnen."), Some(german));
        assert_eq!(of("画面が表示されません"), Some(Language::IDEOGRAPHIC));
        assert_eq!(of("Top App"), None);
    }
}
