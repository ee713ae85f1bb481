//! The two places where a reply has a name in any language: its salutation and its closing.
//!
//! This module finds the places. Which of their words are names is learned from the whole desk.

use std::ops::Range;

use super::{
    language::Language,
    phrases::PHRASES,
    words::{Case, Key, Word, Worded, is_ideograph},
};

/// The most words in a salutation. Each ideograph is half a word.
const LONGEST_SALUTATION: usize = 8;
/// A signer stands within this many words of the end.
const CLOSING_REACH: usize = 10;
/// What may stand before a signer's name or initials.
pub(super) const SIGNING_MARKS: [char; 6] = ['-', '–', '—', '~', '^', '/'];

/// What a word's spelling says of its being a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// In small letters, or in Japanese hiragana.
    Small,
    /// With a capital or a digit.
    Capital,
    /// In a script that has no capitals.
    Caseless,
    /// One character of Chinese or Japanese.
    Ideograph,
    /// A title or an abbreviation, which belongs to the name that follows.
    Title,
    /// Nobody in particular, such as "there", "Team" or a number.
    Nobody,
}

/// One word of a salutation.
#[derive(Clone, Debug)]
pub struct OpeningWord {
    /// Where it stands.
    pub bytes: Range<usize>,
    /// Its [`Word::spelling_key`].
    pub key: Key,
    /// How it is written.
    pub look: Look,
}

/// The first clause of a reply, which may greet someone.
#[derive(Clone, Debug, Default)]
pub struct Salutation {
    /// Its words, or the first few of a long one.
    pub words: Vec<OpeningWord>,
    /// Whether the clause ends with these words.
    pub is_whole: bool,
    /// Whether it ends as a greeting may, with more of the reply to come.
    pub may_greet: bool,
    /// Whether it is a line of its own that ends as a greeting does.
    pub is_line: bool,
    /// Whether it thanks or apologises, and so is more than a greeting.
    pub says_more: bool,
    /// How many of its first words, and of its last, are known to stand beside a name.
    pub known: (usize, usize),
}

impl Salutation {
    /// Reads the opening of a reply.
    pub fn of(text: &Worded) -> Self {
        let lists = &PHRASES.names;
        let greeting = lists.greetings.opening(&text.words).unwrap_or(0);
        let (mut words, mut room, mut is_whole) = (Vec::new(), 2 * LONGEST_SALUTATION, false);
        for (at, word) in text.words.iter().enumerate() {
            if is_whole || room < 2 || matches!(word.case, Case::Link | Case::Email) {
                break;
            }
            let look = look(text, at);
            room -= if text.word(at).starts_with(is_ideograph) { 1 } else { 2 };
            words.push(OpeningWord { bytes: word.start..word.end, key: word.spelling_key(), look });
            let is_nameless =
                || at < 3 && words.iter().skip(greeting.max(1)).all(|it| it.look == Look::Small);
            let goes_on = match text.before(at + 1) {
                "." if text.words.get(at + 1).is_some_and(|next| next.case == Case::Lower) => true,
                "." | ". " => look == Look::Title,
                ", " => is_nameless() && is_short_name(text, at + 1),
                _ => false,
            };
            is_whole = ends_clause(text, at + 1) && !goes_on;
        }
        let (clause, after) = (&text.words[..words.len()], text.before(words.len()));
        let ending = lists.endings.find(clause).find(|phrase| phrase.end == clause.len());
        Self {
            is_whole,
            may_greet: is_whole
                && words.len() < text.words.len()
                && after.trim_matches(' ') != "."
                && !after.contains(['?', '。']),
            is_line: is_whole && after.contains('\n') && after.contains([',', '!', '，', '،']),
            says_more: PHRASES.roles.thanks.is_in(clause) || PHRASES.holds.apologies.is_in(clause),
            known: (
                greeting.min(words.len()),
                ending.filter(|_| is_whole).map_or(0, |it| it.len()),
            ),
            words,
        }
    }
}

fn look(text: &Worded, at: usize) -> Look {
    let (word, spelling) = (text.words[at], text.word(at));
    // "Sig. Rossi," fills its line, where "Hi Bob. Try this." runs on.
    let is_abbreviation = || {
        let line = text.text[word.end..].split_once('\n').map_or("", |(line, _)| line.trim_end());
        let leads_name = line.ends_with(',') && line.split(' ').count() <= 4;
        line.starts_with('.') && (leads_name && spelling.len() <= 5 || spelling.len() == 1)
    };
    if spelling.starts_with(is_ideograph) {
        if ("\u{3040}".."\u{30a0}").contains(&spelling) { Look::Small } else { Look::Ideograph }
    } else if PHRASES.names.titles.has(word.key) || at > 0 && is_abbreviation() {
        Look::Title
    } else if PHRASES.names.nobody.has(word.key) || spelling.starts_with(char::is_numeric) {
        Look::Nobody
    } else if word.case != Case::Lower {
        Look::Capital
    } else if spelling.contains(char::is_lowercase) {
        Look::Small
    } else {
        Look::Caseless
    }
}

/// Whether a clause ends before a word.
pub(super) fn ends_clause(text: &Worded, at: usize) -> bool {
    let is_stop =
        |it: char| ",.!?:;\n，、：！。،".contains(it) || it > '\u{2600}' && it != '\u{3000}';
    at == text.words.len() || text.before(at).contains(is_stop)
}

/// Whether a few capitalised words from `start` on make a clause, as in "¡Hola, Ximena!".
fn is_short_name(text: &Worded, start: usize) -> bool {
    let words = (start..text.words.len()).take(4);
    let mut capitals =
        words.take_while(|&at| matches!(look(text, at), Look::Capital | Look::Title));
    capitals.any(|at| look(text, at) == Look::Capital && ends_clause(text, at + 1))
}

/// Whether some words are no more than a team's name, such as "Acme Support".
pub fn names_team(words: &[Word]) -> bool {
    words.len() <= 4
        && words.iter().all(|word| !matches!(word.case, Case::Code | Case::Email | Case::Link))
        && words.last().is_some_and(|last| words.len() == 1 || PHRASES.names.nobody.has(last.key))
}

/// One or two words near the end of a reply, which may sign it.
#[derive(Clone, Debug)]
pub struct Closer {
    /// Where they stand.
    pub bytes: Range<usize>,
    /// The [`Word::spelling_key`] of the first.
    pub key: Key,
    /// The same of the last.
    pub last_key: Key,
    /// Stands for what comes before and after them.
    pub frame: Key,
    /// Whether they end a sentence, as when the customer is spoken to.
    pub ends_sentence: bool,
    /// Whether they are a line of their own.
    pub is_line: bool,
}

/// Everything near the end of a reply that may be its signer, the longer of two first.
pub fn closers(text: &Worded, language: Language) -> Vec<Closer> {
    let (count, lists) = (text.words.len(), &PHRASES.names);
    let is_line = |words: Range<usize>| {
        let after = text.before(words.end);
        text.before(words.start).contains('\n') && (after.starts_with('\n') || after.is_empty())
    };
    let may_sign = |at: usize| {
        let word = text.words[at];
        let is_last_line = at + 1 == count && is_line(at..count);
        (word.case == Case::Title
            || word.case == Case::Other && word.end - word.start <= 3
            || word.case == Case::Lower && is_last_line)
            && !lists.nobody.has(word.key)
            && !lists.sign_offs.closes(&text.words[..=at])
    };
    let closer = |words: Range<usize>| {
        let (before, after) = (text.before(words.start), text.before(words.end));
        let next = text.words.get(words.end);
        // "Marta from Acme" is signed, but "Marta will call" is not.
        let is_over = next.is_none_or(|next| {
            after.contains(['\n', ',', '|', '(', '-', '–'])
                || language.is_stop_word(next.key) && count - words.end <= 4 && after == " "
        });
        let is_set_off =
            before.contains(['\n', '.', '!', '?', '(']) || before.contains(SIGNING_MARKS);
        let lead = if is_set_off {
            1 + Key::from(is_line(words.clone()))
        } else {
            text.words[words.start - 1].key
        };
        (is_over && (words.len() == 1 || text.before(words.end - 1) == " ")).then(|| Closer {
            key: text.words[words.start].spelling_key(),
            frame: lead.rotate_left(21) ^ next.map_or(0, |next| next.key),
            last_key: text.words[words.end - 1].spelling_key(),
            ends_sentence: next.is_none() && !after.trim().is_empty() && !is_set_off,
            is_line: is_line(words.clone()),
            bytes: text.bytes(words),
        })
    };
    let starts = count.saturating_sub(CLOSING_REACH).max(2)..count;
    let runs = starts.flat_map(|at| [at..at + 2, at..at + 1]);
    runs.filter(|run| run.end <= count && run.clone().all(may_sign)).filter_map(closer).collect()
}
