//! The phrases that could name a topic: short runs of words that several customers wrote.

use std::{cmp::Reverse, collections::BTreeMap, sync::LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::profile::{customer, opening};
use crate::{
    records::Inquiry,
    text::{Case, Key, Language, NEGATION_TERM, Term, Worded, capitalise, key_of, term_set},
};

const MOST_WORDS: usize = 4;
/// Only so many words of a subject or text are searched.
const READ_WORDS: usize = 50;
/// Fewer would let one customer's own words name a topic.
const FEWEST_CUSTOMERS: usize = 3;
const MOST_PHRASES: usize = 1_000;
/// Articles and possessives, after which a word is a noun.
static DETERMINERS: LazyLock<FxHashSet<Key>> = LazyLock::new(|| {
    keys(
        "the a an my your our their his her der die das den dem ein eine einen mein meine meinen \
         le la les un une mon ma mes el los las una mi mis il lo gli mio mia de het een mijn o os um uma meu",
    )
});
/// The words for "and" and "but", which end a clause as a comma does.
static CONJUNCTIONS: LazyLock<FxHashSet<Key>> =
    LazyLock::new(|| keys("and but und aber et mais y pero e ma en maar mas och men"));

fn keys(words: &str) -> FxHashSet<Key> {
    words.split_whitespace().map(key_of).collect()
}

/// How a run of words has been used. Each customer counts once.
#[derive(Default)]
struct Uses<'a> {
    customers: FxHashSet<Key>,
    /// It had no content word on either side, so it was not part of a longer phrase.
    whole: usize,
    /// A clause ended with it, as "credit card" can and "credit" or "trying" seldom do.
    closing: usize,
    /// It had several words or was used as a noun. Alone, a verb or an adjective names nothing.
    naming: usize,
    spellings: BTreeMap<&'a str, usize>,
}

impl Uses<'_> {
    fn is_phrase(&self) -> bool {
        let customers = self.customers.len();
        customers >= FEWEST_CUSTOMERS
            && self.whole >= 2.max(customers / 4)
            && self.closing >= 1.max(customers / 6)
            && self.naming >= 2.max(customers / 6)
    }

    fn spelling(&self) -> &str {
        let usual = self.spellings.iter().max_by_key(|&(text, count)| (count, text));
        usual.map_or("", |(text, _)| text)
    }
}

/// The best attested phrases, no two of them with the same terms.
pub fn candidates(inquiries: &[&Inquiry], language: Language) -> Vec<String> {
    let mut uses = FxHashMap::<Key, Uses>::default();
    let mut names = FxHashSet::default();
    for (index, inquiry) in inquiries.iter().enumerate() {
        let name = Worded::new(inquiry.customer.as_deref().unwrap_or_default());
        names.clear();
        names.extend(name.words.iter().map(|word| word.key));
        for part in [&inquiry.subject, &inquiry.text] {
            count(opening(part), language, customer(inquiry, index), &names, &mut uses);
        }
    }
    let phrases = uses.values().filter(|uses| uses.is_phrase()).map(|uses| {
        let (text, evidence) = (uses.spelling(), uses.whole + uses.closing);
        // Single words recur far more easily.
        (Reverse(if text.contains(' ') { 4 * evidence } else { evidence }), text)
    });
    let mut phrases: Vec<_> = phrases.collect();
    phrases.sort_unstable();
    let mut seen = FxHashSet::default();
    let is_new = |text: &&str| seen.insert(terms(text, language));
    phrases
        .into_iter()
        .map(|(_, text)| text)
        .filter(is_new)
        .take(MOST_PHRASES)
        .map(as_name)
        .collect()
}

fn as_name(phrase: &str) -> String {
    let is_shouted = phrase.contains(' ') && !phrase.contains(char::is_lowercase);
    capitalise(&if is_shouted { phrase.to_lowercase() } else { phrase.to_owned() })
}

/// A phrase's set of terms.
fn terms(phrase: &str, language: Language) -> Vec<Term> {
    let phrase = Worded::new(phrase);
    term_set(language.terms(&phrase, &phrase.words))
}

fn count<'a>(
    text: &'a str,
    language: Language,
    customer: Key,
    own_name: &FxHashSet<Key>,
    uses: &mut FxHashMap<Key, Uses<'a>>,
) {
    let text = Worded::new(text);
    let words = &text.words[..text.words.len().min(READ_WORDS + 1)];
    let terms: Vec<_> = words.iter().map(|word| language.terms(&text, [word]).pop()).collect();
    let is_content =
        |at: usize| terms.get(at).copied().flatten().is_some_and(|it| it != NEGATION_TERM);
    // A hyphen joins the parts of one word, and so does an accent or an Indic vowel sign.
    let is_joint = |c: char| matches!(c, '-' | '\u{300}'..='\u{36f}' | '\u{900}'..='\u{dff}');
    let is_joined = |at: usize| {
        at > 0 && text.before(at).starts_with(is_joint) && !text.before(at).contains(' ')
    };
    let opens_clause = |at: usize| {
        at == 0 || at >= words.len() || !matches!(text.before(at), " " | "") && !is_joined(at)
    };
    let is_plain = |at: usize| {
        matches!(words[at].case, Case::Lower | Case::Title | Case::Other)
            && !own_name.contains(&words[at].key)
    };
    let last = words.len().min(READ_WORDS);
    for start in (0..last).filter(|&at| terms[at].is_some() && !is_joined(at)) {
        let within = (start..last.min(start + MOST_WORDS))
            .take_while(|&at| is_plain(at) && (at == start || !opens_clause(at)));
        for end in within.filter(|&at| is_content(at) && !is_joined(at + 1)).map(|at| at + 1) {
            let spelling = &text.text[text.bytes(start..end)];
            let uses = uses.entry(key_of(spelling)).or_default();
            if uses.customers.insert(customer) {
                let stands_free = opens_clause(start) || terms[start - 1].is_none();
                let closes = opens_clause(end) || CONJUNCTIONS.contains(&words[end].key);
                let is_noun = match opens_clause(start) {
                    true => opens_clause(end),
                    false => {
                        words[start].case != Case::Lower
                            || DETERMINERS.contains(&words[start - 1].key)
                    }
                };
                uses.naming += usize::from(end > start + 1 || is_noun);
                uses.whole += usize::from(stands_free && (opens_clause(end) || !is_content(end)));
                uses.closing += usize::from(closes);
                *uses.spellings.entry(spelling).or_default() += 1;
            }
        }
    }
}
