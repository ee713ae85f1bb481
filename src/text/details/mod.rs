//! Finding what may belong to one case: names, addresses, numbers, secrets and personal links.
//!
//! Whether a find is private can depend on how many customers the desk has told it, which is not
//! known here. Each [`Detail`] says what would make it public.

mod links;
mod names;
mod numbers;
mod secrets;

use std::ops::Range;

pub(super) use names::{greeting, introduced, signature};
pub(super) use numbers::bare_key;

use super::{
    language::Language,
    particulars::Particulars,
    phrases::PHRASES,
    placeholders::placeholders,
    template::SlotKind,
    words::{Key, Worded},
};

/// What, if anything, lets a detail stay in a reply to someone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// Nothing does.
    Always,
    /// The desk tells this value to many customers unprompted, as it does its own phone number.
    UnlessCommon,
    /// The desk uses this word as an ordinary one, or as the name of a product.
    UnlessOrdinary,
    /// The same, or several customers have written it themselves, as they do a product's name.
    UnlessRecurring,
    /// It stays, unless the desk knows this word as a person's name.
    IfKnownName,
}

/// What a name does where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// It is part of its sentence, as far as is known.
    Text,
    /// It addresses the customer, and its sentence does without it.
    Address,
    /// It is greeted by the first words of the reply.
    Greeting {
        /// How many words the greeting has.
        words: usize,
        /// Whether the greeting has an ending that makes no sense without a name.
        has_ending: bool,
    },
    /// It signs the reply.
    Closing,
}

/// A value in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detail {
    /// Where it stands.
    pub bytes: Range<usize>,
    /// What it is.
    pub kind: SlotKind,
    /// The same for every spelling of the value.
    pub key: Key,
    /// What would make it public.
    pub secrecy: Secrecy,
    /// Whether the customer gave it.
    pub echoed: bool,
    /// What the customer gave it as, if it was the only one of its kind that they gave.
    pub given_as: Option<SlotKind>,
    /// What it does there, if it is a name.
    pub place: Place,
}

impl Detail {
    /// A value that the customer did not give.
    pub fn new(bytes: Range<usize>, kind: SlotKind, key: Key, secrecy: Secrecy) -> Self {
        Self { bytes, kind, key, secrecy, echoed: false, given_as: None, place: Place::Text }
    }
}

/// The details of a reply to the customer with these particulars, in order and never overlapping.
pub fn find_details(reply: &Worded, language: Language, customer: &Particulars) -> Vec<Detail> {
    let mut found = Found::values(reply, language);
    for (bytes, kind) in placeholders(reply.text) {
        found.details.retain(|it| it.bytes.end <= bytes.start || bytes.end <= it.bytes.start);
        found.add(bytes, kind.unwrap_or(SlotKind::Other), 0, Secrecy::Always);
    }
    if let Some(bytes) = names::signature_block(reply) {
        found.details.retain(|it| it.bytes.end <= bytes.start);
        let block = Detail::new(bytes, SlotKind::Operator, 0, Secrecy::Always);
        found.details.push(Detail { place: Place::Closing, ..block });
    }
    links::find_personal(&mut found, customer);
    names::find(&mut found, customer);
    for detail in &mut found.details {
        let before = &reply.words[..reply.within(&detail.bytes).start];
        let is_theirs = PHRASES.numbers.theirs.closes(before);
        if is_theirs
            && matches!(
                detail.kind,
                SlotKind::Phone | SlotKind::Email | SlotKind::Address | SlotKind::Account
            )
        {
            detail.secrecy = Secrecy::Always;
        }
        detail.echoed = customer.has_value(detail.key);
        let is_named = is_theirs && matches!(detail.kind, SlotKind::Order | SlotKind::Serial);
        detail.given_as = customer.sole_kind_of(detail.key).or(is_named.then_some(detail.kind));
    }
    found.details
}

/// The addresses, numbers and secrets in a text, in order.
pub(super) fn find_values(text: &Worded, language: Language) -> Vec<Detail> {
    Found::values(text, language).details
}

/// The details found so far. Where two finds overlap, the first one stands.
struct Found<'a> {
    text: &'a Worded<'a>,
    language: Language,
    details: Vec<Detail>,
}

impl<'a> Found<'a> {
    fn values(text: &'a Worded<'a>, language: Language) -> Self {
        let mut found = Self { text, language, details: Vec::new() };
        links::find_addresses(&mut found);
        secrets::find(&mut found);
        numbers::find(&mut found);
        found
    }

    /// Tells whether the bytes were still free.
    fn add(&mut self, bytes: Range<usize>, kind: SlotKind, key: Key, secrecy: Secrecy) -> bool {
        let at = self.details.partition_point(|detail| detail.bytes.end <= bytes.start);
        let is_free = self.details.get(at).is_none_or(|next| next.bytes.start >= bytes.end);
        if is_free {
            self.details.insert(at, Detail::new(bytes, kind, key, secrecy));
        }
        is_free
    }

    fn add_word(&mut self, at: usize, kind: SlotKind, secrecy: Secrecy) {
        self.add(self.text.bytes(at..at + 1), kind, self.text.words[at].key, secrecy);
    }

    fn is_stop_word(&self, at: usize) -> bool {
        self.language.is_stop_word(self.text.words[at].key)
    }
}

#[cfg(test)]
mod tests;
