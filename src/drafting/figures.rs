//! The links, addresses, prices and numbers in a text, each in a form that ignores its spelling.

use std::{ops::Range, sync::LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::WORDING;
use crate::{
    pattern::{Pattern, pattern},
    text::{Case, Key, Language, SlotKind, Worded, facts, key_of},
};

/// A number of up to so many digits is in any long text by chance, so it counts only with a word
/// beside it: "3 days" does not bear out "3 weeks".
const SMALL: usize = 2;

static HOST: Pattern = pattern!(
    r"[\p{L}\d][\p{L}\d-]*(?:\.[\p{L}\d][\p{L}\d-]*)*\.(?:[a-z]{2,12}|[A-Z]{2,4})\b(?:/[^\s<>]*[\w/])?"
);
static LIST_NUMBER: Pattern =
    pattern!(r"(?m)^[ \t*#-]*(?:(?i:step|schritt) \d{1,2}\b|\(?\d{1,2}[.)]\s)");

static NUMBER_WORDS: LazyLock<FxHashMap<Key, &str>> = LazyLock::new(|| {
    let numbers = WORDING.numbers.iter();
    numbers
        .flat_map(|(digits, words)| {
            words.split(' ').map(move |word| (key_of(word), digits.as_str()))
        })
        .collect()
});

/// One link, address, price or number.
struct Figure {
    bytes: Range<usize>,
    /// It is borne out if any of these is known.
    forms: Vec<String>,
    /// What else it bears out, such as the site that a link is on.
    implies: Vec<String>,
}

/// The names of sites and files, such as `example.com`, that are no part of a link or an address.
pub(super) fn hosts<'a>(text: &'a Worded) -> impl Iterator<Item = Range<usize>> + 'a {
    HOST.find_iter(text.text).map(|host| host.range()).filter(|host| {
        let holder = text.words.partition_point(|word| word.end <= host.start);
        text.words.get(holder).is_some_and(|word| !matches!(word.case, Case::Link | Case::Email))
    })
}

fn link(bytes: Range<usize>, text: &str) -> Figure {
    let address = text.split_once("://").map_or(text, |(_, address)| address).trim_end_matches('/');
    let (host, path) = address.split_at(address.find(['/', '?', '#']).unwrap_or(address.len()));
    let host = host.to_lowercase().trim_start_matches("www.").to_owned();
    let page =
        format!("{host}{}", path.split('#').next().unwrap_or_default().trim_end_matches('/'));
    Figure { bytes, forms: vec![format!("{host}{path}")], implies: vec![page, host] }
}

fn only(text: &str, keep: impl Fn(char) -> bool) -> String {
    text.to_lowercase().replace(|letter| !keep(letter), "")
}

fn amount(text: &str) -> String {
    let sum =
        only(text, |letter| letter.is_ascii_digit() || ".,".contains(letter)).replace(',', ".");
    let unit = only(text, |letter| !letter.is_ascii_digit() && !" .,".contains(letter));
    let signs = [
        ("$", "usd dollars"),
        ("€", "eur euro euros"),
        ("£", "gbp pounds"),
        ("₹", "inr rs rupees"),
    ];
    let sign = signs.iter().find(|(_, names)| names.split(' ').any(|name| name == unit));
    format!(
        "{}{}",
        sign.map_or(unit.as_str(), |sign| sign.0),
        sum.trim_matches('.').trim_end_matches(".00")
    )
}

fn figures(text: &str, language: Language) -> Vec<Figure> {
    let worded = Worded::new(text);
    let mut found: Vec<Figure> = Vec::new();
    for (kind, bytes) in facts(text, language) {
        let value = &text[bytes.clone()];
        let (form, implies) = match kind {
            SlotKind::Link => {
                found.push(link(bytes, value));
                continue;
            }
            SlotKind::Email => {
                (value.to_lowercase(), value.split('@').skip(1).map(str::to_lowercase).collect())
            }
            SlotKind::Amount => (amount(value), Vec::new()),
            _ => {
                let parts = value.split(|letter: char| !letter.is_alphanumeric());
                let parts = parts.filter(|part| part.len() > SMALL).map(str::to_lowercase);
                (only(value, char::is_alphanumeric), parts.collect())
            }
        };
        found.push(Figure { bytes, forms: vec![form], implies });
    }
    let mut taken = vec![false; text.len()];
    found.iter().for_each(|figure| taken[figure.bytes.clone()].fill(true));
    LIST_NUMBER.find_iter(text).for_each(|number| taken[number.range()].fill(true));
    for host in hosts(&worded) {
        if !taken[host.start] {
            taken[host.clone()].fill(true);
            found.push(link(host.clone(), &text[host]));
        }
    }
    let free = (0..worded.words.len()).filter(|&at| !taken[worded.words[at].start]);
    found.extend(free.filter_map(|at| number(&worded, at, language)));
    found
}

fn number(text: &Worded, at: usize, language: Language) -> Option<Figure> {
    let word = text.words[at];
    let digits = match word.case {
        Case::Code => text.word(at).to_lowercase(),
        // "Due" is a number in Italian, and not in English.
        _ if language.is_stop_word(word.key)
            || (language == Language::ENGLISH && !is_english_number(word.key)) =>
        {
            return None;
        }
        _ => (*NUMBER_WORDS.get(&word.key)?).to_owned(),
    };
    let bytes = word.start..word.end;
    // "30-day" is "30 days".
    let (digits, unit) = match digits.split_once('-') {
        Some((digits, unit))
            if digits.parse::<u32>().is_ok() && unit.chars().all(char::is_alphabetic) =>
        {
            (digits, Some(unit))
        }
        _ => (digits.as_str(), None),
    };
    let bare = only(digits, char::is_alphanumeric);
    if bare.len() > SMALL || bare.contains(char::is_alphabetic) {
        let major = digits.split('.').next().filter(|major| major.len() > SMALL);
        let implies = major.map(str::to_owned).into_iter().chain([bare]).collect();
        return Some(Figure { bytes, forms: vec![digits.to_owned()], implies });
    }
    let next = (at + 1 < text.words.len() && text.before(at + 1) == " ").then(|| text.word(at + 1));
    let previous = (at > 0 && text.before(at) == " ").then(|| text.word(at - 1));
    let percent = text.before(at + 1).trim_start().starts_with('%').then_some("percent");
    let term = |word: Option<&str>| language.terms_of(word?).first().copied();
    let after = term(percent.or(unit).or(next)).map(|term| format!("{digits} {term}"));
    let before = term(previous).map(|term| format!("{term} {digits}"));
    // The word that it counts is marked with it, or the same digit would be found everywhere.
    let bytes = if after.is_some() && next.is_some() && unit.is_none() {
        text.bytes(at..at + 2)
    } else {
        bytes
    };
    let mut forms: Vec<_> = after.into_iter().chain(before).collect();
    // With nothing that it counts, a number in words is no figure: "the two of them".
    if forms.is_empty() && word.case == Case::Code {
        forms.push(digits.to_owned());
    }
    (!forms.is_empty()).then(|| Figure { bytes, forms, implies: vec![digits.to_owned()] })
}

/// The first word for each number is the English one.
fn is_english_number(key: Key) -> bool {
    WORDING.numbers.values().any(|words| words.split(' ').next().map(key_of) == Some(key))
}

/// The figures that a model was given.
#[derive(Default)]
pub(super) struct Known(FxHashSet<String>);

impl Known {
    pub fn add(&mut self, text: &str, language: Language) {
        self.0.extend(
            figures(text, language)
                .into_iter()
                .flat_map(|it| it.forms.into_iter().chain(it.implies)),
        );
    }

    /// Where a text has any other.
    pub fn invented_in(&self, text: &str, language: Language) -> Vec<Range<usize>> {
        let is_invented = |figure: &Figure| !figure.forms.iter().any(|form| self.0.contains(form));
        figures(text, language).into_iter().filter(is_invented).map(|figure| figure.bytes).collect()
    }
}
