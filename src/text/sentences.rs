//! Cutting a text into sentences.
//!
//! What cannot stand apart stays together as one: a list with its introduction, a link with the
//! words that point to it, a sign-off with its name. A greeting is a sentence of its own.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    details::{Detail, Place, Secrecy, greeting},
    language::Language,
    phrases::PHRASES,
    places::SIGNING_MARKS,
    template::SlotKind,
    words::{Case, Worded},
};

/// A line at least this long that ends in mid-sentence was wrapped by a mail program.
const WRAPPED_LINE: usize = 55;
/// A sign-off has at most this many words, with its name and signature lines.
const LONGEST_SIGN_OFF: usize = 24;

/// What stands between two sentences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// They share a line.
    Space,
    /// A line break.
    Line,
    /// An empty line.
    Paragraph,
}

impl Gap {
    /// Every gap, the narrowest first.
    pub const ALL: [Self; 3] = [Self::Space, Self::Line, Self::Paragraph];

    /// The gap as text.
    pub fn as_str(self) -> &'static str {
        [" ", "\n", "\n\n"][self as usize]
    }
}

/// One sentence of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its bytes.
    pub bytes: Range<usize>,
    /// What separates it from the one before.
    pub gap: Gap,
}

/// The text with a capital first letter.
pub fn capitalise(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The sentence as it is written after a greeting's comma, or else after a full stop.
pub fn recase(sentence: &str, language: Language, after_comma: bool) -> String {
    let text = Worded::new(sentence);
    let Some(first) = text.words.first().filter(|word| word.start == 0) else {
        return sentence.to_owned();
    };
    let is_plain = language.is_stop_word(first.key)
        || PHRASES.names.nobody.has(first.key)
        || PHRASES.roles.thanks.is_in(&text.words[..1]);
    match first.case {
        Case::Lower if !after_comma => capitalise(sentence),
        Case::Title if after_comma && is_plain && !PHRASES.always_capital.has(first.key) => {
            text.word(0).to_lowercase() + &sentence[first.end..]
        }
        _ => sentence.to_owned(),
    }
}

/// The sentences of a text. None ends within one of `details`.
pub fn split(text: &Worded, language: Language, details: &[Detail]) -> Vec<Span> {
    let count = text.words.len();
    let framed = details.iter().find_map(|detail| match detail.place {
        Place::Greeting { words, .. } => Some(words),
        _ => None,
    });
    let after_greeting = framed.or_else(|| Some(greeting(text, language)?.length));
    // A name after a dash is a sign-off even where no full stop comes before it.
    let signer = details.iter().find(|detail| detail.place == Place::Closing);
    let dashed = signer.map(|signer| text.within(&signer.bytes).start).filter(|&at| {
        let follows_sign_off = PHRASES.names.sign_offs.closes(&text.words[..at]);
        at > 0 && text.before(at).trim_end().ends_with(SIGNING_MARKS) && !follows_sign_off
    });
    let cut = |at: usize| match dashed == Some(at) {
        true => cut_before_mark(text, at),
        false => cut(text, at),
    };
    let mut starts: Vec<usize> = (1..count)
        .filter(|&at| {
            let greeted =
                after_greeting == Some(at) && text.before(at).contains([',', '.', '!', ':', '\n']);
            (greeted
                || framed == Some(at)
                || dashed == Some(at)
                || begins_sentence(text, language, at))
                && {
                    let (end, resume) = cut(at);
                    let next = details.partition_point(|detail| detail.bytes.end <= end);
                    details.get(next).is_none_or(|detail| detail.bytes.start >= resume)
                }
        })
        .collect();
    starts.insert(0, 0);
    if let Some(sign_off) = sign_off(text, &starts, details) {
        starts.truncate(sign_off + 1);
    }

    let mut spans: Vec<Span> = Vec::new();
    let (mut from, mut in_list) = (text.text.len() - text.text.trim_start().len(), false);
    for (index, &first) in starts.iter().enumerate() {
        let next = starts.get(index + 1).copied().unwrap_or(count);
        let (end, resume) = cut(next);
        let end = end.max(from);
        let previous = spans.last().map_or(from, |span| span.bytes.end);
        let gap = Gap::ALL[text.text[previous..from].matches('\n').count().min(2)];
        let is_item = is_list_item(&text.text[from..end]) && (gap != Gap::Space || index == 0);
        let words = &text.words[first..next];
        let is_link = words.iter().any(|word| word.case == Case::Link);
        let is_apart = after_greeting == Some(first) || dashed == Some(first);
        let joins = spans.last().filter(|_| !is_apart).is_some_and(|last| {
            let before = &text.words[text.within(&last.bytes)];
            let points = || {
                PHRASES.roles.pointers.is_in(before)
                    && before.iter().all(|word| word.case != Case::Link)
            };
            is_item
                || in_list && gap == Gap::Space
                || text.text[last.bytes.clone()].ends_with(':')
                || is_link && (words.len() == 1 || points())
        });
        in_list = is_item || in_list && gap == Gap::Space;
        match spans.last_mut() {
            Some(last) if joins => last.bytes.end = end,
            _ if from < end => spans.push(Span { bytes: from..end, gap }),
            _ => {}
        }
        from = resume;
    }
    spans
}

/// Where the sentence before word `at` ends, and where the one with that word begins.
fn cut(text: &Worded, at: usize) -> (usize, usize) {
    let Some(word) = text.words.get(at) else {
        return (text.text.trim_end().len(), text.text.len());
    };
    let gap = text.before(at);
    // Bullets and opening quotes belong to the new sentence; emoji close the old one.
    let opening = match gap.rfind('\n') {
        Some(line) => gap[line..].trim_start(),
        None => gap
            .rsplit(char::is_whitespace)
            .next()
            .filter(|last| last.len() < gap.len() && last.chars().all(|it| it < '\u{2100}'))
            .unwrap_or(""),
    };
    let resume = word.start - opening.len();
    (text.text[..resume].trim_end().len(), resume)
}

/// As [`cut`], but the dash before a signer goes with the signer.
fn cut_before_mark(text: &Worded, at: usize) -> (usize, usize) {
    let gap = text.before(at);
    let loose = |letter: char| letter == ' ' || SIGNING_MARKS.contains(&letter);
    let opening = gap[gap.trim_end_matches(loose).len()..].trim_start();
    let resume = text.words[at].start - opening.len();
    (text.text[..resume].trim_end().len(), resume)
}

fn begins_sentence(text: &Worded, language: Language, at: usize) -> bool {
    let gap = text.before(at);
    if gap == " " {
        return false;
    }
    let previous = text.words[at - 1];
    // "It works.Please try" has lost a space, where "Booking.Com" has not.
    if gap == "." && text.words[at].case == Case::Title {
        return previous.end - previous.start > 2 && language.is_stop_word(text.words[at].key);
    }
    let stops = gap.contains(['.', '!', '?', '…']) && gap.contains(char::is_whitespace)
        || gap.contains(['。', '！', '？', '।']);
    if gap.contains('\n') {
        let line = text.text[..previous.end]
            .bytes()
            .rev()
            .take(WRAPPED_LINE)
            .take_while(|&byte| byte != b'\n')
            .count();
        let bare = gap.trim_matches([' ', '\r', ',']) == "\n";
        let wrapped = bare
            && line >= WRAPPED_LINE
            && previous.case != Case::Link
            && !is_list_item(&text.text[text.words[at].start..]);
        return !(wrapped || bare && gap.contains(',') && text.words[at].case == Case::Lower);
    }
    let is_short = text.word(at - 1).len() <= 2;
    let numbers_item = previous.case == Case::Code
        && is_short
        && (at == 1 || text.before(at - 1).contains(['\n', ':']));
    let is_initial = text.word(at - 1).chars().count() == 1 && previous.case != Case::Code;
    let abbreviated = is_initial
        || numbers_item
        || PHRASES.abbreviations.has(previous.key)
        || text.word(at - 1).eq_ignore_ascii_case("no") && text.words[at].case == Case::Code;
    let trails_off = text.words[at].case == Case::Lower
        && (gap.contains("..") || gap.contains(['…', '"', ')']) || text.word(at - 1) == "etc");
    stops && !(abbreviated && gap.starts_with('.')) && !trails_off
}

fn is_list_item(line: &str) -> bool {
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let numbered = (1..=2).contains(&(line.len() - unnumbered.len()))
        && [". ", ") "].iter().any(|mark| unnumbered.starts_with(mark));
    numbered || ["- ", "* ", "• ", "# ", "– "].iter().any(|bullet| line.starts_with(bullet))
}

/// The index of the sentence with which the sign-off and signature begin.
fn sign_off(text: &Worded, starts: &[usize], details: &[Detail]) -> Option<usize> {
    let count = text.words.len();
    let is_operator = |detail: &&Detail| {
        detail.kind == SlotKind::Operator
            && (detail.secrecy == Secrecy::Always || detail.place == Place::Closing)
    };
    let signer = details.iter().rfind(is_operator).map(|detail| text.within(&detail.bytes).start);
    (1..starts.len()).find(|&index| {
        let first = starts[index];
        let after =
            PHRASES.names.sign_offs.opening(&text.words[first..]).map(|length| first + length);
        let is_signature =
            |at: usize| text.words[at].case != Case::Lower || text.word(at).len() <= 4;
        let signed = |after: usize| {
            signer == Some(after)
                || after < count
                    && text.before(after).contains('\n')
                    && (after..count).all(is_signature)
        };
        count - first <= LONGEST_SIGN_OFF && (signer == Some(first) || after.is_some_and(signed))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{Particulars, find_details};

    fn sentences(text: &str) -> Vec<&str> {
        let worded = Worded::new(text);
        let details = find_details(&worded, Language::ENGLISH, &Particulars::default());
        split(&worded, Language::ENGLISH, &details)
            .into_iter()
            .map(|span| &text[span.bytes])
            .collect()
    }

    #[test]
    fn a_greeting_and_a_sign_off_are_sentences() {
        assert_eq!(
            sentences(
                "Hi Dr. Okafor, it costs approx. $4.50, e.g. by card. Really! 🙂 \"Yes.\"\n\nBest regards,\nSam\nAcme Support"
            ),
            [
                "Hi Dr. Okafor,",
                "it costs approx. $4.50, e.g. by card.",
                "Really! 🙂",
                "\"Yes.\"",
                "Best regards,\nSam\nAcme Support"
            ]
        );
    }

    #[test]
    fn lists_and_links_stay_with_their_introduction() {
        assert_eq!(
            sentences(
                "Try this:\n1. Unplug it. Wait.\n2. Plug it in.\n\nUse the link below. https://example.com/a\nDone."
            ),
            [
                "Try this:\n1. Unplug it. Wait.\n2. Plug it in.",
                "Use the link below. https://example.com/a",
                "Done."
            ]
        );
    }

    #[test]
    fn a_wrapped_line_does_not_end_a_sentence() {
        let wrapped =
            "We looked at the logs that you sent us and found that the\nprinter was offline.";
        assert_eq!(sentences(wrapped), [wrapped]);
        assert_eq!(sentences("Short line\nAnother one"), ["Short line", "Another one"]);
        assert_eq!(sentences("Try Booking.Com first.We do."), ["Try Booking.Com first.", "We do."]);
        assert_eq!(sentences(" 👍 "), ["👍"]);
        assert_eq!(sentences(" \n"), [""; 0]);
    }
}
