//! Taking private details out of what a model sees, and putting this customer's back afterwards.

use std::ops::Range;

use super::{Lexicon, figures::hosts};
use crate::{
    pattern::{Pattern, pattern},
    records::Inquiry,
    suggest::{Hold, Reply, Sentence},
    text::{Case, Particulars, Secrecy, SlotKind, WordKind, Worded, find_details, key_of},
};

type Span = (Range<usize>, SlotKind);

impl Lexicon<'_> {
    fn particulars(&self, text: &Worded, author: &Inquiry) -> Particulars {
        let language = self.language.of_text(text).unwrap_or(self.language);
        Particulars::new(text, language, author.customer.as_deref(), author.email.as_deref())
    }

    fn is_ordinary(&self, text: &Worded, at: usize) -> bool {
        self.language.is_stop_word(text.words[at].key)
            || (self.kind_of)(text, at) == WordKind::Ordinary
    }

    /// Every name, address, number, link and secret in a text. The spans may overlap.
    fn details(&self, text: &Worded, author: &Inquiry) -> Vec<Span> {
        let language = self.language.of_text(text).unwrap_or(self.language);
        let particulars = self.particulars(text, author);
        let mut spans = Vec::new();
        for detail in find_details(text, language, &particulars) {
            let mut words = text.within(&detail.bytes);
            let is_private = match detail.secrecy {
                Secrecy::Always | Secrecy::UnlessCommon => true,
                Secrecy::IfKnownName => words.any(|at| (self.kind_of)(text, at) == WordKind::Name),
                _ => !words.all(|at| self.is_ordinary(text, at)),
            };
            // These kinds tell who greets whom in a reply, and this may be a request.
            let is_person = matches!(detail.kind, SlotKind::Customer | SlotKind::Operator);
            let kind = if is_person { SlotKind::Name } else { detail.kind };
            spans.extend(is_private.then_some((detail.bytes, kind)));
        }
        for (at, word) in text.words.iter().enumerate() {
            let (owner, ending) = text.owner(at);
            let is_plain = word.case == Case::Lower && self.is_ordinary(text, at);
            if word.case == Case::Link {
                spans.push((word.start..word.end, SlotKind::Link));
            } else if particulars.is_name(owner) && !is_plain {
                spans.push((word.start..word.end - ending, SlotKind::Name));
            }
        }
        let rare_hosts =
            hosts(text).filter(|host| !text.within(host).all(|at| self.is_ordinary(text, at)));
        spans.extend(rare_hosts.map(|host| (host, SlotKind::Link)));
        for needle in &self.private {
            spans.extend(needle.find(text.text, language).into_iter().map(|it| (it, needle.kind)));
        }
        spans
    }

    /// A past request with only the words that the desk knows as ordinary ones. Rules would miss
    /// some names, so a rare word goes whatever it looks like.
    pub(super) fn anonymous(&self, text: &str, author: &Inquiry) -> String {
        let worded = Worded::new(text);
        let details =
            self.details(&worded, author).into_iter().map(|(bytes, kind)| (bytes, kind.marker()));
        let rare = (0..worded.words.len()).filter(|&at| !self.is_ordinary(&worded, at));
        replaced(text, details.chain(rare.map(|at| (worded.bytes(at..at + 1), "…"))).collect())
    }
}

/// A reply's text without the rare words that were written to one customer. Links stay, since a
/// personal one is a slot already.
pub(super) fn without_private_words(reply: &Reply) -> String {
    let mut reply = reply.clone();
    for Sentence { text, marks, .. } in &mut reply.sentences {
        let worded = Worded::new(text);
        let private = marks.iter().filter(|mark| mark.hold == Hold::SaidOnce);
        let words = private.flat_map(|mark| &worded.words[worded.within(&mark.range)]);
        let spans =
            words.filter(|word| word.case != Case::Link).map(|word| (word.start..word.end, "…"));
        *text = replaced(text, spans.collect());
    }
    reply.text()
}

/// A text with spans replaced. Spans that overlap become one, which the first and longest names.
fn replaced(text: &str, mut spans: Vec<(Range<usize>, &str)>) -> String {
    spans.sort_by_key(|(bytes, _)| (bytes.start, std::cmp::Reverse(bytes.end)));
    let (mut result, mut from) = (String::new(), 0);
    for (bytes, with) in spans {
        if bytes.start >= from {
            result += &text[from..bytes.start];
            result += with;
        }
        from = from.max(bytes.end);
    }
    result + &text[from..]
}

struct Mask {
    marker: String,
    kind: SlotKind,
    value: String,
}

/// The details of the conversation at hand, each under a numbered marker such as
/// `[[order number 1]]`. A past case's slots have no number, so they are never filled from here.
#[derive(Default)]
pub(super) struct Masks(Vec<Mask>);

impl Masks {
    /// Notes the details in a text, and the name and address of its author.
    pub fn learn(&mut self, text: &str, author: &Inquiry, lexicon: &Lexicon) {
        let mut spans = lexicon.details(&Worded::new(text), author);
        spans.sort_by_key(|(bytes, _)| bytes.start);
        spans.into_iter().for_each(|(bytes, kind)| self.add(&text[bytes], kind));
        author.customer.iter().for_each(|name| self.add(name, SlotKind::Name));
        author.email.iter().for_each(|email| self.add(email, SlotKind::Email));
    }

    pub fn add(&mut self, value: &str, kind: SlotKind) {
        let value = value.trim();
        if value.chars().count() > 1 && self.0.iter().all(|mask| mask.value != value) {
            let number = 1 + self.0.iter().filter(|mask| mask.kind == kind).count();
            let marker = kind.marker().replace("]]", &format!(" {number}]]"));
            self.0.push(Mask { marker, kind, value: value.to_owned() });
        }
    }

    /// The text with a marker in place of each detail that has been noted.
    pub fn hide(&self, text: &str, lexicon: &Lexicon) -> String {
        if self.0.is_empty() {
            return text.to_owned();
        }
        let worded = Worded::new(text);
        let mut spans = Vec::new();
        for Mask { marker, value, .. } in &self.0 {
            // Only digits and cased letters make a value part of a longer word. Chinese, Japanese,
            // Korean and Thai put their own words right against it.
            let joins = |beside: Option<char>, own: Option<char>| {
                beside.is_some_and(|it| it.is_numeric() || it.is_lowercase() || it.is_uppercase())
                    && own.is_some_and(|it| it.is_ascii_alphanumeric())
            };
            let exact =
                text.match_indices(value).map(|(at, _)| at..at + value.len()).filter(|it| {
                    !joins(text[..it.start].chars().next_back(), value.chars().next())
                        && !joins(text[it.end..].chars().next(), value.chars().next_back())
                });
            let key = key_of(value);
            let recased = (0..worded.words.len())
                .filter(|&at| worded.words[at].key == key && !lexicon.is_ordinary(&worded, at));
            spans.extend(
                exact
                    .chain(recased.map(|at| worded.bytes(at..at + 1)))
                    .map(|it| (it, marker.as_str())),
            );
        }
        let markers: Vec<_> = markers(text).collect();
        spans.retain(|(bytes, _)| !markers.iter().any(|marker| marker.contains(&bytes.start)));
        replaced(text, spans)
    }

    /// What a marker stands for. A card or a password is not repeated even to its owner.
    pub fn value_of(&self, marker: &str) -> Option<&str> {
        let mask = self.0.iter().find(|mask| mask.marker.eq_ignore_ascii_case(marker))?;
        (!matches!(mask.kind, SlotKind::Card | SlotKind::Password)).then_some(&mask.value)
    }
}

/// Where a text has something short in double square brackets.
pub(super) fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    static MARKER: Pattern = pattern!(r"\[\[[\p{L}][\p{L}\d '’_-]{0,40}\]\]");
    MARKER.find_iter(text).map(|marker| marker.range())
}

/// The text with each marker replaced as `value` says.
pub(super) fn filled(text: &str, value: impl Fn(&str) -> String) -> String {
    let values: Vec<_> =
        markers(text).map(|marker| (marker.clone(), value(&text[marker]))).collect();
    replaced(text, values.iter().map(|(marker, value)| (marker.clone(), value.as_str())).collect())
}
