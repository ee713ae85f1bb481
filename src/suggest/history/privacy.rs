//! Telling one customer's details from the desk's own, by how many people were told them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{audience::Audience, frames::Frames, reading::Reading};
use crate::{
    suggest::snapshot::Table,
    text::{Detail, Key, Look, Place, Secrecy, SlotKind, WordKind, Worded, key_of},
};

/// A value told to this many people unprompted is the desk's own.
const MANY: u32 = 3;
/// An address is a slip if one that differs by a letter has been given this many times as often.
const SLIP_RATIO: u32 = 20;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct ValueUse {
    /// Those who were told it without having given it.
    told: Audience,
    /// How often it was beyond doubt one person's.
    personal: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct WordUse {
    /// The cases that had it in small letters.
    small: Audience,
    /// The cases that had it with capitals, away from the places where names stand.
    capital: Audience,
}

/// How the desk has used each value and word.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Privacy {
    values: Table<ValueUse>,
    words: Table<WordUse>,
    frames: Frames,
    /// How many different amounts or dates have followed the same words.
    variety: Table<u32>,
    /// How often each e-mail address was given, under each of its spellings with a letter left out.
    addresses: Table<u32>,
    /// For the lines under a signer's name, the first signer, or 1 once there have been two.
    signatures: Table<Key>,
}

impl Privacy {
    /// Counts pairs. A suggestion sent back unchanged proves nothing about what is public.
    pub fn count(&mut self, readings: &[Reading]) {
        let independent = || readings.iter().filter(|reading| reading.is_independent());
        independent().for_each(|reading| self.count_values(reading));
        // Frames rest on which words are ordinary, and names on frames.
        let mut frames = std::mem::take(&mut self.frames);
        for reading in independent() {
            frames.count(&reading.salutation, &reading.closers, &|word| self.kind_of(word));
        }
        self.frames = frames;
        let mut names = Vec::new();
        for reading in independent() {
            let is_new = |name: &Detail| {
                let is_same = |it: &Detail| it.key == name.key && it.secrecy == Secrecy::Always;
                self.kind_of(name.key) != WordKind::Ordinary && !reading.details.iter().any(is_same)
            };
            // With no frame around it, a first word may be anything.
            let is_framed = |it: &Detail| {
                it.bytes.start > 0 || matches!(it.place, Place::Greeting { has_ending: true, .. })
            };
            let found =
                [self.greeted(reading).1.filter(is_framed), self.closing_name(reading, None)];
            names.extend(found.into_iter().flatten().filter(is_new).map(|name| name.key));
        }
        names.into_iter().for_each(|name| self.values.entry(name).personal += 1);
    }

    fn count_values(&mut self, reading: &Reading) {
        for (detail, &context) in reading.details.iter().zip(&reading.contexts) {
            if varies(detail) && self.values.get(detail.key).is_none() {
                *self.variety.entry(context) += 1;
            }
            match detail.secrecy {
                Secrecy::Always => self.values.entry(detail.key).personal += 1,
                Secrecy::UnlessCommon if detail.echoed => _ = self.values.entry(detail.key),
                Secrecy::UnlessCommon => self.values.entry(detail.key).told.add(reading.customer),
                Secrecy::UnlessOrdinary | Secrecy::UnlessRecurring | Secrecy::IfKnownName => {}
            }
            if detail.kind == SlotKind::Email {
                near_spellings(&reading.reply[detail.bytes.clone()])
                    .for_each(|key| *self.addresses.entry(key) += 1);
            }
            if let Some(lines) = reading.lines_under(detail) {
                let signer = self.signatures.entry(key_of(&reading.reply[lines]));
                *signer = if *signer == 0 || *signer == detail.key { detail.key } else { 1 };
            }
        }
        for &word in &reading.small_words {
            self.words.entry(word).small.add(reading.customer);
        }
        for &word in &reading.capital_words {
            self.words.entry(word).capital.add(reading.customer);
        }
    }

    /// The details of a reply that must become slots, in order.
    pub fn private(&self, reading: &Reading) -> Vec<Detail> {
        let (frame_end, greeted) = self.greeted(reading);
        let is_in_frame = |it: &Detail| it.bytes.end <= frame_end && it.secrecy != Secrecy::Always;
        let details = reading.details.iter().zip(&reading.contexts);
        let mut private: Vec<Detail> = details
            .filter(|&(it, &context)| self.is_private(reading, it, context) && !is_in_frame(it))
            .map(|(detail, _)| detail.clone())
            .collect();
        if let Some(greeted) = &greeted {
            mentions(reading, greeted, &|word| self.kind_of(word))
                .into_iter()
                .for_each(|mention| lay_over(&mut private, mention));
            lay_over(&mut private, greeted.clone());
        }
        let is_signed = private.iter().any(|it| it.place == Place::Closing);
        let closing = self.closing_name(reading, greeted.as_ref()).filter(|name| {
            let is_value = |it: &&Detail| !matches!(it.kind, SlotKind::Name | SlotKind::Customer);
            !is_signed && !private.iter().filter(is_value).any(|it| overlap(&it.bytes, &name.bytes))
        });
        closing.into_iter().for_each(|name| lay_over(&mut private, name));
        if greeted.is_none() && reading.pair.inquiry.customer.is_none() {
            let is_name = |it: &&mut Detail| {
                it.kind == SlotKind::Name && self.kind_of(it.key) == WordKind::Name
            };
            for name in private
                .iter_mut()
                .filter(is_name)
                .filter(|it| is_addressed(reading.reply, &it.bytes))
            {
                (name.kind, name.place) = (SlotKind::Customer, Place::Address);
            }
        }

        // A job title or a direct line under one person's name is theirs too.
        let own_lines = private.iter().find_map(|signer| {
            let lines = reading.lines_under(signer)?;
            let is_shared = self.signatures.at(key_of(&reading.reply[lines.clone()])) == 1;
            (!is_shared).then(|| Detail { bytes: signer.bytes.start..lines.end, ..signer.clone() })
        });
        own_lines.into_iter().for_each(|signature| lay_over(&mut private, signature));
        private
    }

    /// The byte at which a greeting's frame ends, and the name that it greets.
    fn greeted(&self, reading: &Reading) -> (usize, Option<Detail>) {
        let (salutation, words) = (&reading.salutation, &reading.salutation.words);
        let greeted = self.frames.greeted(salutation, &|word| self.kind_of(word));
        let name = greeted.name.map(|name| {
            let closes = salutation.is_whole && (greeted.has_ending || name.end == words.len());
            let place = match closes && !salutation.says_more {
                true => Place::Greeting { words: words.len(), has_ending: greeted.has_ending },
                false => Place::Address,
            };
            let named = words[name.clone()].iter().rfind(|word| word.look != Look::Small);
            let bytes = words[name.start].bytes.start..words[name.end - 1].bytes.end;
            let key = match named {
                Some(word) if word.look != Look::Ideograph => word.key,
                _ => key_of(&reading.reply[bytes.clone()]),
            };
            Detail { place, ..Detail::new(bytes, SlotKind::Customer, key, Secrecy::Always) }
        });
        let name = name.filter(|name| {
            let is_value = |it: &&Detail| !matches!(it.kind, SlotKind::Customer | SlotKind::Name);
            !reading.details.iter().filter(is_value).any(|it| overlap(&it.bytes, &name.bytes))
        });
        (greeted.frame.checked_sub(1).map_or(0, |last| words[last].bytes.end), name)
    }

    /// The name in one of the desk's closing frames.
    fn closing_name(&self, reading: &Reading, greeted: Option<&Detail>) -> Option<Detail> {
        let closer = reading
            .closers
            .iter()
            .find(|it| self.frames.is_name(it, &|word| self.kind_of(word)))?;
        let may_be_theirs = closer.ends_sentence && reading.pair.inquiry.customer.is_none();
        let (kind, place) = match greeted.map_or(may_be_theirs, |it| it.key == closer.key) {
            true => (SlotKind::Customer, Place::Address),
            false => (SlotKind::Operator, Place::Closing),
        };
        Some(Detail {
            place,
            ..Detail::new(closer.bytes.clone(), kind, closer.key, Secrecy::Always)
        })
    }

    fn is_private(&self, reading: &Reading, detail: &Detail, context: Key) -> bool {
        let value = self.values.at(detail.key);
        match detail.secrecy {
            Secrecy::Always => true,
            // Among many different refunds, a few happen to be equal. A list price outnumbers them.
            Secrecy::UnlessCommon if varies(detail) => {
                detail.echoed || value.told.people() < MANY.max(self.variety.at(context))
            }
            Secrecy::UnlessCommon => {
                value.told.people() < MANY.max(4 * value.personal)
                    || detail.kind == SlotKind::Email
                        && self.is_slip(&reading.reply[detail.bytes.clone()])
            }
            Secrecy::UnlessOrdinary | Secrecy::UnlessRecurring => {
                self.kind_of(detail.key) != WordKind::Ordinary
            }
            Secrecy::IfKnownName => self.kind_of(detail.key) == WordKind::Name,
        }
    }

    /// Whether an address is a misspelling of a much commoner one.
    fn is_slip(&self, address: &str) -> bool {
        let uses = || near_spellings(address).map(|key| self.addresses.at(key));
        uses().max() > uses().min().map(|own| SLIP_RATIO * own.max(1))
    }

    /// Whether a word is a name or an ordinary one. Being a common name does not make it ordinary.
    pub fn kind_of(&self, word: Key) -> WordKind {
        let (uses, personal) = (self.words.at(word), self.values.at(word).personal);
        if uses.small.cases() >= MANY.max(personal / 2)
            || uses.capital.cases() >= MANY + 10 * personal
        {
            WordKind::Ordinary
        } else if personal > 0 {
            WordKind::Name
        } else {
            WordKind::Unknown
        }
    }
}

fn varies(detail: &Detail) -> bool {
    matches!(detail.kind, SlotKind::Amount | SlotKind::Date)
}

/// The keys of a text, and of the text without each letter. Two texts share one if a letter was
/// added, dropped, changed or swapped with the next.
fn near_spellings(text: &str) -> impl Iterator<Item = Key> {
    let without =
        |(at, letter): (usize, char)| [&text[..at], &text[at + letter.len_utf8()..]].concat();
    text.char_indices().take(80).map(without).map(|it| key_of(&it)).chain([key_of(text)])
}

/// Where the rest of a reply has the name that it greets.
fn mentions(reading: &Reading, greeted: &Detail, kind_of: &dyn Fn(Key) -> WordKind) -> Vec<Detail> {
    let (reply, from) = (reading.reply, greeted.bytes.end);
    let is_signer = |bytes: &Range<usize>| {
        reading.details.iter().any(|it| it.kind != SlotKind::Name && overlap(&it.bytes, bytes))
    };
    let name = &reply[greeted.bytes.clone()];
    let parts =
        name.split(' ').filter(|part| part.len() > 2 && !part.starts_with(char::is_lowercase));
    let mut found = Vec::new();
    for part in parts.filter(|part| reply[from..].contains(part)) {
        let words = Worded::new(reply);
        let is_whole = |bytes: &Range<usize>| {
            let within = words.within(bytes);
            !within.is_empty() && words.words[within.start].start == bytes.start && {
                let last = within.end - 1;
                words.words[last].end - words.owner(last).1 == bytes.end
            }
        };
        if kind_of(key_of(part)) != WordKind::Ordinary {
            let places =
                reply[from..].match_indices(part).map(|(at, _)| from + at..from + at + part.len());
            let places = places.filter(|bytes| is_whole(bytes) && !is_signer(bytes));
            found.extend(places.map(|bytes| Detail {
                bytes,
                place: Place::Text,
                ..greeted.clone()
            }));
        }
    }
    found
}

/// Whether a name stands as in "Dana: try this" or "Good to hear Dana!".
fn is_addressed(reply: &str, name: &Range<usize>) -> bool {
    let (before, after) = (&reply[..name.start], reply[name.end..].trim_start_matches(' '));
    before.is_empty() && after.starts_with([':', '-', '–'])
        || after.starts_with('!')
        || before.ends_with(", ") && after.starts_with('.')
}

fn overlap(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end && right.start < left.end
}

/// Adds a detail, which takes in any that it overlaps.
fn lay_over(details: &mut Vec<Detail>, mut new: Detail) {
    let first = details.partition_point(|it| it.bytes.end <= new.bytes.start);
    let end = details.partition_point(|it| it.bytes.start < new.bytes.end);
    for covered in &details[first..end] {
        new.bytes = new.bytes.start.min(covered.bytes.start)..new.bytes.end.max(covered.bytes.end);
    }
    details.splice(first..end, [new]);
}
