//! Cutting a text into words, once, for every later step to share.

use std::ops::Range;

/// A hash of a word or value, whatever its case. It is stored in models, so it must never change.
pub type Key = u64;

/// The key of a text.
pub fn key_of(text: &str) -> Key {
    mix(match text.is_ascii() {
        true => text.bytes().map(|it| char::from(it.to_ascii_lowercase())).fold(FNV_START, fnv),
        false => text.chars().flat_map(char::to_lowercase).map(straighten).fold(FNV_START, fnv),
    })
}

/// A key is FNV-1a over the lower-case characters, mixed so that every bit is usable.
const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

fn fnv(hash: u64, letter: char) -> u64 {
    (hash ^ u64::from(letter)).wrapping_mul(0x100_0000_01b3)
}

fn mix(hash: u64) -> Key {
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}

/// Turns a typographic apostrophe into a plain one.
pub(super) fn straighten(letter: char) -> char {
    if matches!(letter, '’' | '´') { '\'' } else { letter }
}

/// How a word is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// With no capitals.
    Lower,
    /// As a name is: `Dana`, `McAdam`, `O'Neil`.
    Title,
    /// With other capitals: `USB`, `PayPal`.
    Other,
    /// With a digit: `2023`, `CP-2W`.
    Code,
    /// A web address.
    Link,
    /// An e-mail address.
    Email,
}

/// One word of a text.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// The byte at which it starts.
    pub start: usize,
    /// The byte after it.
    pub end: usize,
    /// Its key.
    pub key: Key,
    /// How it is written.
    pub case: Case,
}

impl Word {
    /// Its key, but another one for a short word in capitals, so that "AS" is not "as".
    pub fn spelling_key(self) -> Key {
        self.key ^ Key::from(self.case == Case::Other && self.end - self.start <= 3)
    }
}

/// A text with its words.
#[derive(Clone, Debug)]
pub struct Worded<'a> {
    /// The whole text.
    pub text: &'a str,
    /// Its words, in order. Product codes, links and e-mail addresses are one word each.
    pub words: Vec<Word>,
}

impl<'a> Worded<'a> {
    /// Finds the words of a text.
    pub fn new(text: &'a str) -> Self {
        let mut worded = Self { text, words: Vec::with_capacity(text.len() / 5) };
        let mut at = 0;
        loop {
            at = worded.take_plain(at);
            let Some(offset) = text[at..].find(char::is_alphanumeric) else { return worded };
            at = worded.take(at + offset);
        }
    }

    /// The text of one word.
    #[inline]
    pub fn word(&self, at: usize) -> &'a str {
        &self.text[self.words[at].start..self.words[at].end]
    }

    /// The key of a word without any possessive ending, and the length of that ending.
    pub fn owner(&self, at: usize) -> (Key, usize) {
        let word = self.word(at);
        match word.strip_suffix("'s").or_else(|| word.strip_suffix("’s")) {
            Some(owner) => (key_of(owner), word.len() - owner.len()),
            None => (self.words[at].key, 0),
        }
    }

    /// What stands between a word and the one before it. Past the last word, the rest of the text.
    #[inline]
    pub fn before(&self, at: usize) -> &'a str {
        let start = at.checked_sub(1).map_or(0, |previous| self.words[previous].end);
        &self.text[start..self.words.get(at).map_or(self.text.len(), |word| word.start)]
    }

    /// The bytes that some words cover.
    pub fn bytes(&self, words: Range<usize>) -> Range<usize> {
        self.words[words.start].start..self.words[words.end - 1].end
    }

    /// The words that start within some bytes.
    pub fn within(&self, bytes: &Range<usize>) -> Range<usize> {
        let first_from = |byte: usize| self.words.partition_point(|word| word.start < byte);
        first_from(bytes.start)..first_from(bytes.end)
    }

    /// Whether a word opens a sentence, line or quotation, where any word has a capital.
    pub fn opens(&self, at: usize) -> bool {
        at == 0 || self.before(at).contains(['.', '!', '?', '\n', ':', '•', '…'])
    }

    /// Nine words in ten are plain letters before a space or a stop, and need no more thought. Takes
    /// those from byte `at` on, and gives the byte at which something else comes.
    fn take_plain(&mut self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        loop {
            while bytes.get(at).is_some_and(|it| it.is_ascii() && !it.is_ascii_alphanumeric()) {
                at += 1;
            }
            let (start, mut hash, mut are_small) = (at, FNV_START, true);
            while let Some(letter) = bytes.get(at).filter(|it| it.is_ascii_alphabetic()) {
                hash = fnv(hash, char::from(letter.to_ascii_lowercase()));
                are_small &= letter.is_ascii_lowercase();
                at += 1;
            }
            let ends = matches!(
                bytes[at..],
                [] | [b' ' | b'\n' | b',' | b'?' | b'!' | b')', ..]
                    | [b'.']
                    | [b'.', b' ' | b'\n', ..]
            );
            if at == start || !ends {
                return start;
            }
            let case = if are_small { Case::Lower } else { case_of(&self.text[start..at]) };
            self.words.push(Word { start, end: at, key: mix(hash), case });
        }
    }

    /// Takes the word that starts at `start`, and gives the byte after it.
    fn take(&mut self, start: usize) -> usize {
        let rest = &self.text[start..];
        if let Some(length) = link_length(rest) {
            return self.push(start..start + length, Case::Link);
        }
        let compound = &rest[..run_length(rest, |letter| "'-._@+".contains(letter))];
        if compound.split_once('@').is_some_and(|(_, host)| host.contains('.')) {
            return self.push(start..start + compound.len(), Case::Email);
        }
        if compound.bytes().any(|byte| byte.is_ascii_digit()) && !runs_into_next_sentence(compound)
        {
            return self.push(start..start + compound.len(), Case::Code);
        }
        let (mut at, end) = (start, start + compound.len());
        while let Some(offset) = self.text[at..end].find(char::is_alphanumeric) {
            let rest = &self.text[at + offset..end];
            let word = &rest[..run_length(rest, |letter| letter == '\'')];
            at = self.push(at + offset..at + offset + word.len(), case_of(word));
        }
        end
    }

    fn push(&mut self, bytes: Range<usize>, case: Case) -> usize {
        let key = key_of(&self.text[bytes.clone()]);
        self.words.push(Word { start: bytes.start, end: bytes.end, key, case });
        bytes.end
    }
}

/// Scripts that put no space between words, so that each character must serve as one.
pub(super) fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{9fff}')
}

/// The length of the leading letters and digits, with single `joins` characters between them.
fn run_length(text: &str, joins: impl Fn(char) -> bool) -> usize {
    let mut end = 0;
    for (at, letter) in text.char_indices() {
        if is_ideograph(letter) {
            return if at == 0 { letter.len_utf8() } else { end };
        } else if letter.is_alphanumeric() {
            end = at + letter.len_utf8();
        } else if at > end || !joins(straighten(letter)) {
            break;
        }
    }
    end
}

/// "version 2.Please" is a sentence end with its space missing.
fn runs_into_next_sentence(compound: &str) -> bool {
    compound
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.len() > 2 && case_of(last) == Case::Title)
}

fn link_length(text: &str) -> Option<usize> {
    let opens =
        |prefix: &&str| text.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
    if !["http://", "https://", "www."].iter().any(opens) {
        // A bare host counts only with a path, as in "example.com/reset/x7".
        let host = text
            .bytes()
            .take_while(|&byte| byte.is_ascii_lowercase() || b".-".contains(&byte))
            .count();
        let ending = text[..host].rsplit_once('.')?.1;
        if !(2..=7).contains(&ending.len()) || !text[host..].starts_with('/') {
            return None;
        }
    }
    let end = text.find(|letter: char| letter.is_whitespace() || "<>\"".contains(letter));
    Some(
        text[..end.unwrap_or(text.len())]
            .trim_end_matches(|letter| ".,;:!?)]'*".contains(letter))
            .len(),
    )
}

fn case_of(word: &str) -> Case {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Case::Lower;
    }
    if word.bytes().any(|byte| byte.is_ascii_digit()) {
        return Case::Code;
    }
    let core = ["Mc", "Mac", "O'", "O’", "D'"].iter().find_map(|prefix| {
        word.strip_prefix(prefix).filter(|core| core.starts_with(char::is_uppercase))
    });
    let mut letters = core.unwrap_or(word).chars();
    let capital = letters.next().is_some_and(char::is_uppercase);
    match (capital, letters.as_str().is_empty(), letters.any(char::is_uppercase)) {
        (false, _, false) => Case::Lower,
        (true, false, false) => Case::Title,
        _ => Case::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<&str> {
        let worded = Worded::new(text);
        (0..worded.words.len()).map(|at| worded.word(at)).collect()
    }

    #[test]
    fn codes_links_and_addresses_stay_whole() {
        assert_eq!(
            words(
                "My easy-to-use CP-2W won’t run 10.2.1 (see https://example.com/a?b=1), a.b@example.com."
            ),
            ["My", "easy", "to", "use", "CP-2W", "won’t", "run", "10.2.1", "see"]
                .into_iter()
                .chain(["https://example.com/a?b=1", "a.b@example.com"])
                .collect::<Vec<_>>()
        );
        assert_eq!(
            words("Win10の画面 version 2.Please"),
            ["Win10", "の", "画", "面", "version", "2", "Please"]
        );
    }

    #[test]
    fn keys_ignore_case_and_the_kind_of_apostrophe() {
        assert_eq!(key_of("WON’T"), key_of("won't"));
        assert_eq!(key_of("Grüße"), key_of("grüße"));
        assert_ne!(key_of("form"), key_of("from"));
    }
}
