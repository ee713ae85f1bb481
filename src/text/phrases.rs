//! The lists in `assets/phrases.toml`, and matching them against words.

use std::{ops::Range, sync::LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::{
    sieve::Sieve,
    words::{Key, Word, Worded, key_of},
};

/// The most words that `...` skips.
const LONGEST_SKIP: usize = 3;
/// The most words in a phrase that is looked for at the end of a text.
const LONGEST_CLOSING: usize = 5;

/// The bundled lists as written. A model made with other lists is outdated.
pub const PHRASES_SOURCE: &str = include_str!("../../assets/phrases.toml");

pub(super) static PHRASES: LazyLock<Phrases> =
    LazyLock::new(|| toml::from_str(PHRASES_SOURCE).expect("the bundled phrases are valid"));

/// The built-in lists behind the holds.
pub fn hold_phrases() -> &'static HoldLists {
    &PHRASES.holds
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Phrases {
    pub negations: WordSet,
    pub english_function_words: String,
    pub abbreviations: WordSet,
    pub always_capital: WordSet,
    pub names: NameLists,
    pub numbers: NumberLists,
    pub roles: RoleLists,
    pub wishes: Vec<Wish>,
    pub holds: HoldLists,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NameLists {
    pub greetings: PhraseList,
    pub plain_greetings: Vec<PlainGreeting>,
    pub sign_offs: PhraseList,
    pub endings: PhraseList,
    pub titles: WordSet,
    pub degrees: WordSet,
    pub bodies: WordSet,
    pub nobody: WordSet,
    pub self_introductions: PhraseList,
    pub introductions: PhraseList,
    pub ambiguous: WordSet,
    pub given: WordSet,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlainGreeting {
    #[serde(rename = "for")]
    pub replaces: PhraseList,
    #[serde(rename = "use")]
    pub plain: String,
    pub gendered: bool,
}

/// Good wishes for one day or season, and what stands for them on any day.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wish {
    pub opens: PhraseList,
    pub fillers: WordSet,
    pub times: WordSet,
    #[serde(rename = "use")]
    pub plain: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NumberLists {
    pub order: WordSet,
    pub ticket: WordSet,
    pub serial: WordSet,
    pub account: WordSet,
    pub card: WordSet,
    pub fillers: WordSet,
    pub public: WordSet,
    pub theirs: PhraseList,
    pub secrets: PhraseList,
    pub secret_links: WordSet,
    pub not_secrets: WordSet,
    pub personal_links: WordSet,
    pub public_links: WordSet,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RoleLists {
    pub thanks: PhraseList,
    pub restatements: PhraseList,
    pub farewells: PhraseList,
    pub leaning: PhraseList,
    pub standalone: PhraseList,
    pub pointers: PhraseList,
}

/// The phrases that raise holds.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HoldLists {
    /// A reply says that something was done, or promises money or goods.
    pub claims: PhraseList,
    /// A reply promises to get in touch.
    pub promises: PhraseList,
    /// A reply is pleased with what the customer wrote.
    pub delight: PhraseList,
    /// A reply is sorry.
    pub apologies: PhraseList,
    /// A reply states something of the customer's case.
    pub assertions: PhraseList,
    /// What follows is the customer's.
    pub possessives: PhraseList,
    /// A sentence only supposes what it says.
    pub hedges: PhraseList,
    /// A reply advises a step that cannot be undone.
    pub destructive: PhraseList,
    /// A request is sensitive.
    pub sensitive: PhraseList,
    /// A reply points to an attachment.
    pub attachments: PhraseList,
    /// A reply asks the customer to write somewhere.
    pub write_to: PhraseList,
}

/// Single words, from a list separated by white space.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(super) struct WordSet(FxHashSet<Key>);

impl From<String> for WordSet {
    fn from(list: String) -> Self {
        Self(list.split_whitespace().map(key_of).collect())
    }
}

impl WordSet {
    pub fn has(&self, key: Key) -> bool {
        self.0.contains(&key)
    }
}

#[derive(Clone, Debug)]
enum Part {
    AnyOf(Vec<Key>),
    Skip,
}

/// Phrases matched word by word. In a phrase, `a|b` is either word and `...` skips a few.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct PhraseList {
    phrases: Vec<Vec<Part>>,
    by_first_word: FxHashMap<Key, Vec<usize>>,
    first_words: Sieve,
}

impl From<Vec<String>> for PhraseList {
    fn from(phrases: Vec<String>) -> Self {
        Self::default().with(&phrases)
    }
}

impl PhraseList {
    /// This list with more phrases.
    pub fn with(mut self, phrases: &[String]) -> Self {
        for phrase in phrases {
            let mut parts = Vec::new();
            for part in phrase.split_whitespace() {
                if part == "..." {
                    parts.push(Part::Skip);
                } else if part.contains('|') {
                    parts.push(Part::AnyOf(part.split('|').map(key_of).collect()));
                } else {
                    parts.extend(
                        Worded::new(part).words.iter().map(|word| Part::AnyOf(vec![word.key])),
                    );
                }
            }
            let parts: Vec<_> =
                parts.into_iter().skip_while(|part| matches!(part, Part::Skip)).collect();
            if let Some(Part::AnyOf(firsts)) = parts.first() {
                for &first in firsts {
                    self.first_words.add(first);
                    self.by_first_word.entry(first).or_default().push(self.phrases.len());
                }
                self.phrases.push(parts);
            }
        }
        self
    }

    /// How many of `words` the longest phrase covers, starting at the first.
    pub fn opening(&self, words: &[Word]) -> Option<usize> {
        let phrases = self.by_first_word.get(&words.first()?.key)?;
        phrases.iter().filter_map(|&phrase| covered(&self.phrases[phrase], words)).max()
    }

    /// Every place at which a phrase stands, as indices into `words`.
    pub fn find<'a>(&'a self, words: &'a [Word]) -> impl Iterator<Item = Range<usize>> + 'a {
        let starts = words.iter().enumerate().filter(|(_, it)| self.first_words.may_have(it.key));
        starts.filter_map(|(at, _)| Some(at..at + self.opening(&words[at..])?))
    }

    /// Whether `words` end with a phrase.
    pub fn closes(&self, words: &[Word]) -> bool {
        let last = &words[words.len().saturating_sub(LONGEST_CLOSING)..];
        self.find(last).any(|phrase| phrase.end == last.len())
    }

    /// Whether any phrase stands in `words`.
    pub fn is_in(&self, words: &[Word]) -> bool {
        self.find(words).next().is_some()
    }
}

fn covered(parts: &[Part], words: &[Word]) -> Option<usize> {
    match parts.split_first() {
        None => Some(0),
        Some((Part::AnyOf(keys), rest)) => {
            keys.contains(&words.first()?.key).then(|| Some(1 + covered(rest, &words[1..])?))?
        }
        Some((Part::Skip, rest)) => (0..=LONGEST_SKIP.min(words.len()))
            .find_map(|skipped| Some(skipped + covered(rest, &words[skipped..])?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_match_alternatives_and_short_gaps() {
        let list =
            PhraseList::from(vec!["we|i will ... call".into(), "Money-back!".into(), "...".into()]);
        let found = |text| list.find(&Worded::new(text).words).collect::<Vec<_>>();
        assert_eq!(found("Yes, I will of course CALL; money back."), [1..6, 6..8]);
        assert!(found("We will do what we can and call.").is_empty());
    }
}
