//! Values in a desk's own sentences, which a trainer reviews and corrects.

use std::ops::Range;

use super::{
    details::{bare_key, find_values},
    language::Language,
    template::SlotKind,
    words::{Case, Key, Worded, key_of},
};

/// The addresses, numbers, links and prices in a text.
pub fn facts(text: &str, language: Language) -> Vec<(SlotKind, Range<usize>)> {
    if !text.bytes().any(|byte| byte.is_ascii_digit() || byte == b'@' || byte == b'/')
        && !text.contains("www.")
    {
        return Vec::new();
    }
    let worded = Worded::new(text);
    let links = worded
        .words
        .iter()
        .filter(|word| word.case == Case::Link)
        .map(|word| (SlotKind::Link, word.start..word.end));
    find_values(&worded, language)
        .into_iter()
        .map(|value| (value.kind, value.bytes))
        .chain(links)
        .collect()
}

/// A value that a trainer named, to be found however it is written.
#[derive(Clone, Debug)]
pub struct Needle {
    /// As the trainer wrote it.
    pub value: String,
    /// What kind of slot it would be.
    pub kind: SlotKind,
    folded: String,
}

impl Needle {
    /// Prepares to look for `value`.
    pub fn new(value: &str, language: Language) -> Self {
        let value = value.trim();
        let whole =
            facts(value, language).into_iter().find(|(_, bytes)| bytes.len() == value.len());
        let other =
            if value.contains(char::is_alphabetic) { SlotKind::Name } else { SlotKind::Number };
        Self {
            value: value.to_owned(),
            kind: whole.map_or(other, |fact| fact.0),
            folded: value.to_ascii_lowercase(),
        }
    }

    /// Whether a detail with this key is the value.
    pub fn is(&self, key: Key) -> bool {
        key == key_of(&self.value) || key == bare_key(&self.value)
    }

    /// False only if [`Needle::find`] would find nothing in any text among these bytes.
    pub fn may_be_in(&self, bytes: &[u8]) -> bool {
        let value = self.folded.as_bytes();
        if self.may_be_spaced() {
            return bytes.iter().any(u8::is_ascii_digit) || !value.iter().any(u8::is_ascii_digit);
        }
        let Some(&first) = value.first() else { return false };
        let mut starts = memchr::memchr2_iter(first, first.to_ascii_uppercase(), bytes);
        starts.any(|at| {
            bytes.get(at..at + value.len()).is_some_and(|it| it.eq_ignore_ascii_case(value))
        })
    }

    fn may_be_spaced(&self) -> bool {
        matches!(self.kind, SlotKind::Phone | SlotKind::Number | SlotKind::Card)
    }

    /// Where a text has the value whole, in order.
    pub fn find(&self, text: &str, language: Language) -> Vec<Range<usize>> {
        // "$12" is not in "$12.50", nor "help@example.com" in "tech.help@example.com".
        fn runs_on(mut beyond: impl Iterator<Item = char>) -> bool {
            match beyond.next() {
                Some('.' | ',' | '-' | '_') => beyond.next().is_some_and(char::is_alphanumeric),
                next => next.is_some_and(char::is_alphanumeric),
            }
        }
        let folded = text.to_ascii_lowercase();
        let spelled = folded.match_indices(&self.folded).map(|(at, found)| at..at + found.len());
        let mut found: Vec<_> = spelled
            .filter(|it| {
                !it.is_empty()
                    && !runs_on(text[..it.start].chars().rev())
                    && !runs_on(text[it.end..].chars())
            })
            .collect();
        if self.may_be_spaced() {
            let spaced = facts(text, language).into_iter().map(|fact| fact.1);
            found.extend(spaced.filter(|bytes| self.is(bare_key(&text[bytes.clone()]))));
            found.sort_by_key(|bytes| (bytes.start, std::cmp::Reverse(bytes.end)));
            found.dedup_by(|later, earlier| later.start < earlier.end);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_whole_however_it_is_spaced() {
        let count =
            |value, text| Needle::new(value, Language::ENGLISH).find(text, Language::ENGLISH).len();
        assert_eq!(count("555-010-2233", "Ring (555) 010 2233 or 555-010-2233."), 2);
        assert_eq!(count("$12", "It was $12.50, then $120, and is $12."), 1);
        assert_eq!(count("Help@example.com", "help@example.com, not tech.help@example.com"), 1);
        assert_eq!(count(" ", "a b"), 0);
    }
}
