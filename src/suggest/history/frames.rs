//! The desk's own ways of greeting and signing, learned from what varies in the same place.
//!
//! A frame is the words beside a place, such as "Boa tarde _", "_ 様" or "A presto _". It is a frame
//! for names if its place often holds a word that the desk uses nowhere else, and several different
//! ones. This is successor variety (Harris, 1955), applied to words.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{
    suggest::snapshot::Table,
    text::{Closer, Key, Look, OpeningWord, Salutation, WordKind},
};

/// A frame for names has held this many different ones.
const VARIETY: usize = 4;
/// A word is part of a frame if it continues one in this many of the uses of the frame so far.
const STEADY: u32 = 3;
/// The first word has every other opening to compete with.
const STEADY_FIRST: u32 = 5;
/// The most words on one side of a name, and the most ideographs in one.
const LONGEST_FRAME: usize = 4;
const LONGEST_NAME: usize = 6;
/// Small words within a name, such as "van" and "de la", have at most this many bytes.
const LONGEST_PARTICLE: usize = 3;

const BEFORE: Key = 1;
const AFTER: Key = 2;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    uses: u32,
    /// The uses in which its place held something like a name.
    named: u32,
    /// The first different names.
    names: [u32; VARIETY],
}

impl Frame {
    fn add(&mut self, name: Option<Key>) {
        self.uses += 1;
        if let Some(name) = name.map(|name| name as u32 | 1) {
            self.named += 1;
            if let Some(place) = self.names.iter_mut().find(|it| **it == name || **it == 0) {
                *place = name;
            }
        }
    }

    fn is_for_names(self) -> bool {
        !self.names.contains(&0) && self.named * STEADY >= self.uses
    }
}

/// A salutation, divided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Greeted {
    /// How many of its first words are the desk's own.
    pub frame: usize,
    /// The words that name the customer.
    pub name: Option<Range<usize>>,
    /// Whether an ending, such as an honorific, follows the name.
    pub has_ending: bool,
}

/// How each frame has been used.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Frames {
    frames: Table<Frame>,
    replies: u32,
}

/// What the desk's other text shows a word to be.
pub type Lexicon<'a> = &'a dyn Fn(Key) -> WordKind;

impl Frames {
    pub fn count(&mut self, salutation: &Salutation, closers: &[Closer], lexicon: Lexicon) {
        self.replies += 1;
        let words = salutation.words.as_slice();
        let filler = |words: &[OpeningWord], is_whole: bool| {
            let name = &words[..name_length(words, is_whole, lexicon)];
            let key = keys(0, name.iter()).last();
            key.filter(|_| name.iter().any(|word| is_strange(word, lexicon)))
        };
        for (length, key) in (1..).zip(keys(BEFORE, words.iter())) {
            // "We wrote to Dana." has a name too, but only a greeting teaches a frame.
            let greets = salutation.may_greet || length <= salutation.known.0;
            self.frames
                .entry(key)
                .add(filler(&words[length..], salutation.is_whole).filter(|_| greets));
        }
        if salutation.may_greet {
            for (length, key) in (1..).zip(keys(AFTER, words.iter().rev())) {
                let before = &words[..words.len() - length];
                let is_name = name_length(before, true, lexicon) == before.len();
                self.frames.entry(key).add(filler(before, true).filter(|_| is_name));
            }
        }
        for closer in closers {
            self.frames.entry(closer.frame).add(is_unusual(closer, lexicon).then_some(closer.key));
            self.frames.entry(closer.frame ^ closer.key).add(None);
        }
    }

    /// Which words of a salutation are the frame, and which the name.
    pub fn greeted(&self, salutation: &Salutation, lexicon: Lexicon) -> Greeted {
        let ending = self.ending(salutation);
        let words = &salutation.words[..salutation.words.len() - ending];
        let (frame, is_learned) = self.beginning(salutation, words, ending > 0, lexicon);
        let is_framed = frame > 0 || ending > 0;
        // In "Boa tarde Ximena," the first word has its capital only because it is first.
        let opens_phrase = !is_framed
            && words.len() > 1
            && (!is_strange(&words[0], lexicon) || words[1].look == Look::Small);
        let may_begin = |at: &usize| match words[*at].look {
            Look::Capital | Look::Title => true,
            Look::Caseless | Look::Ideograph => is_learned && *at == frame || ending > 0,
            Look::Small if ending > 0 => true,
            Look::Small => is_learned && *at == frame && at + 1 == words.len(),
            Look::Nobody => false,
        };
        let name =
            (frame.max(opens_phrase.into())..words.len()).find(may_begin).and_then(|start| {
                let rest = &words[start..];
                let length = match rest[0].look {
                    _ if ending > 0 => rest.len(),
                    Look::Small => usize::from(lexicon(rest[0].key) != WordKind::Ordinary),
                    _ => name_length(rest, salutation.is_whole, lexicon),
                };
                let closes = salutation.is_whole && length == rest.len();
                let is_in_place = ending > 0 || is_learned && start == frame;
                let is_unusual = rest[..length].iter().any(|word| is_strange(word, lexicon));
                // In "dear Acme Mail user", the capitalised words are the product's.
                let names_nobody = salutation.is_whole
                    && length + 1 == rest.len()
                    && rest[length].look == Look::Nobody;
                let is_name = match is_in_place {
                    true => closes || is_unusual,
                    false => {
                        is_unusual
                            && closes
                            && (salutation.is_line || frame > 0 && start <= frame + 1)
                    }
                };
                (is_name && length > 0 && !names_nobody).then_some(start..start + length)
            });
        Greeted { frame, has_ending: ending > 0 && name.is_some(), name }
    }

    /// How many of the first words are the desk's own, and whether names are known to follow them.
    fn beginning(
        &self,
        salutation: &Salutation,
        words: &[OpeningWord],
        has_ending: bool,
        lexicon: Lexicon,
    ) -> (usize, bool) {
        let known = salutation.known.0.min(words.len());
        let (mut found, mut shorter) = ((known, false), self.replies);
        for (at, key) in keys(BEFORE, words.iter()).enumerate() {
            let (word, frame) = (&words[at], self.frames.at(key));
            let share = if at == 0 && word.look == Look::Capital { STEADY_FIRST } else { STEADY };
            let is_steady = frame.uses * share >= shorter && lexicon(word.key) != WordKind::Name;
            let opens_phrase = at == 0
                && !has_ending
                && word.look == Look::Capital
                && (!is_strange(word, lexicon)
                    || words.get(1).is_some_and(|it| it.look == Look::Small));
            let stays = match word.look {
                Look::Small | Look::Nobody => true,
                Look::Title => false,
                _ => opens_phrase || is_steady && frame.is_for_names(),
            };
            // A desk that opens most replies with one word alone is not naming anyone.
            let is_usual =
                words.len() == 1 && frame.uses as usize >= VARIETY && frame.uses * 2 > shorter;
            if is_usual && is_steady && !has_ending {
                return (1, false);
            } else if at >= known && !stays {
                break;
            } else if frame.is_for_names() && at + 1 >= known {
                found = (at + 1, true);
            }
            shorter = frame.uses;
        }
        found
    }

    /// How many of the last words follow a name, as an honorific does.
    fn ending(&self, salutation: &Salutation) -> usize {
        let words = salutation.words.iter().skip(1).rev().filter(|_| salutation.is_whole);
        let (mut found, mut shorter) = (salutation.known.1, self.replies);
        for (length, (word, key)) in (1..).zip(words.clone().zip(keys(AFTER, words))) {
            let frame = self.frames.at(key);
            let is_steady = frame.uses * STEADY >= shorter;
            if matches!(word.look, Look::Capital | Look::Title) || !is_steady {
                break;
            } else if frame.is_for_names() {
                found = found.max(length);
            }
            shorter = frame.uses;
        }
        if found < salutation.words.len() { found } else { 0 }
    }

    /// Whether words near the end of a reply stand where the desk's replies have different names.
    pub fn is_name(&self, closer: &Closer, lexicon: Lexicon) -> bool {
        let frame = self.frames.at(closer.frame);
        let is_usual = || self.frames.at(closer.frame ^ closer.key).uses * 3 > frame.uses * 2;
        frame.is_for_names()
            && frame.named * 2 > frame.uses
            && (closer.is_line || is_unusual(closer, lexicon))
            && !is_usual()
    }
}

/// A key for the first word, for the first two, and so on.
fn keys<'a>(seed: Key, words: impl Iterator<Item = &'a OpeningWord>) -> impl Iterator<Item = Key> {
    words.take(LONGEST_FRAME).scan(seed, |key, word| {
        *key = (key.rotate_left(23) ^ word.key).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Some(*key)
    })
}

/// Whether a word is written as names are, and is none of the desk's ordinary words.
fn is_strange(word: &OpeningWord, lexicon: Lexicon) -> bool {
    match word.look {
        Look::Capital | Look::Caseless => lexicon(word.key) != WordKind::Ordinary,
        Look::Ideograph => true,
        Look::Small | Look::Title | Look::Nobody => false,
    }
}

fn is_unusual(closer: &Closer, lexicon: Lexicon) -> bool {
    [closer.key, closer.last_key].into_iter().any(|word| lexicon(word) != WordKind::Ordinary)
}

/// How many of the first words could be one name. `is_whole` tells that their clause ends with them.
fn name_length(words: &[OpeningWord], is_whole: bool, lexicon: Lexicon) -> usize {
    let is_small = |word: &OpeningWord| matches!(word.look, Look::Small | Look::Nobody);
    let Some(first) = words.first().filter(|first| !is_small(first)) else { return 0 };
    let is_particle =
        |word: &OpeningWord| word.look == Look::Small && word.bytes.len() <= LONGEST_PARTICLE;
    let fills_clause = is_whole
        && words.len() <= LONGEST_NAME
        && words.iter().all(|word| !is_small(word) || is_particle(word));
    let is_plain = words.iter().all(|word| !is_small(word));
    if first.look == Look::Ideograph {
        if fills_clause { words.len() } else { 0 }
    } else if fills_clause
        && (is_plain || words.last().is_some_and(|last| is_strange(last, lexicon)))
    {
        words.len()
    } else {
        // The sentence runs on from the name.
        let titles = words.iter().take_while(|word| word.look == Look::Title).count();
        let names = words[titles..].iter().take_while(|word| is_strange(word, lexicon)).count();
        if names == 0 { 0 } else { titles + names.min(2) }
    }
}
