//! Completing the sentence that an operator is typing, from what the desk has told several customers.

use rustc_hash::FxHashMap;

use super::{Renderer, Sentence};
use crate::{
    suggest::{
        ModelError, Seat,
        forecast::{Pool, Query},
        ids::{PairIndex, SentenceId},
        train::Model,
    },
    text::{Key, Role, capitalise, key_of},
};

/// Sentences come from the neighbours' replies, and from this many of the newest.
const NEWEST: usize = 3_000;
/// The share of the weight that goes by age alone, so that any stock sentence can be completed.
const BY_AGE_SHARE: f32 = 0.1;
/// A sentence is this many times likelier after one that it has followed.
const FOLLOWS: f32 = 20.0;
/// Within a sentence, the last this many words must match, and at least this many bytes.
const TRAILING_WORDS: [usize; 3] = [4, 3, 2];
const FEWEST_BYTES: usize = 7;

#[derive(Clone, Debug)]
struct Entry {
    /// With a capital, and with a small letter.
    spellings: [String; 2],
    /// In ASCII lower case, so that its bytes line up with the spellings'.
    folded: String,
    weight: f32,
    /// The weight with which it opens a reply.
    opening: f32,
    /// The entries that it has followed, with the weight of doing so.
    follows: Vec<(usize, f32)>,
    is_greeting: bool,
}

/// The sentences on offer while one request is being answered.
#[derive(Clone, Debug, Default)]
pub struct Completions {
    entries: Vec<Entry>,
    /// The entries in the order of their folded text.
    by_text: Vec<usize>,
    /// Sorted, so that a phrase can be found by its last whole word.
    word_ends: Vec<WordEnd>,
    /// The sentences on offer that have a hold.
    held: Vec<Sentence>,
}

/// Where a word that stands between two spaces ends in an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct WordEnd {
    word: Key,
    entry: u32,
    byte: u32,
}

impl Completions {
    /// Without a `renderer`, no sentence is held.
    pub(in crate::suggest) fn new(
        model: &Model,
        query: &Query,
        seat: &Seat,
        renderer: Option<Renderer>,
    ) -> Result<Self, ModelError> {
        let history = &model.history;
        let pool = Pool::gather(model, query)?;
        let (renderer, mut held) = (renderer.map(|it| it.among(&pool)), Vec::new());
        let by_likeness =
            pool.neighbours.iter().map(|neighbour| (neighbour.pair, neighbour.weight)).collect();
        let newest = history
            .newest()
            .take(NEWEST)
            .filter(|&pair| history.get(pair).suits(seat.now, pool.language));
        let by_age = newest.map(|pair| (pair, model.weighting.by_age(history.age(pair)))).collect();

        let mut entries: Vec<Entry> = Vec::new();
        let mut places = FxHashMap::<SentenceId, Option<usize>>::with_capacity_and_hasher(
            NEWEST,
            Default::default(),
        );
        let mut known = FxHashMap::<String, usize>::default();
        for (pairs, share) in [(by_likeness, 1.0 - BY_AGE_SHARE), (by_age, BY_AGE_SHARE)] {
            let pairs: Vec<(PairIndex, f32)> = pairs;
            let total: f32 = pairs.iter().map(|pair| pair.1).sum();
            for (pair, weight) in pairs {
                let weight = share * weight / total.max(f32::MIN_POSITIVE);
                let mut previous = None;
                for (index, placed) in history.layout(pair).iter().enumerate() {
                    let mut enter = || {
                        let entry = Entry::new(model, query, seat, placed.sentence)?;
                        Some(*known.entry(entry.folded.clone()).or_insert_with(|| {
                            let text = &entry.spellings[0];
                            held.extend(
                                renderer.as_ref().and_then(|it| it.held(placed.sentence, text)),
                            );
                            entries.push(entry);
                            entries.len() - 1
                        }))
                    };
                    let is_shared = history.sentences.usage(placed.sentence).is_shared();
                    let place = is_shared
                        .then(|| *places.entry(placed.sentence).or_insert_with(&mut enter))
                        .flatten();
                    if let Some(entry) = place.map(|place| &mut entries[place]) {
                        entry.weight += weight;
                        entry.opening += if index == 0 { weight } else { 0.0 };
                        entry.follows.extend(previous.map(|previous| (previous, weight)));
                    }
                    previous = place;
                }
            }
        }
        Ok(Self { held, ..Self::indexed(entries) })
    }

    fn indexed(entries: Vec<Entry>) -> Self {
        let mut by_text: Vec<usize> = (0..entries.len()).collect();
        by_text.sort_unstable_by_key(|&entry| &entries[entry].folded);
        let mut word_ends = Vec::new();
        for (entry, Entry { folded, .. }) in (0..).zip(&entries) {
            let spaces = || memchr::memchr_iter(b' ', folded.as_bytes());
            word_ends.extend(spaces().zip(spaces().skip(1)).map(|(before, after)| WordEnd {
                word: key_of(&folded[before..after]),
                entry,
                byte: after as u32,
            }));
        }
        word_ends.sort_unstable();
        Self { entries, by_text, word_ends, held: Vec::new() }
    }

    /// The held sentences whose marked words stand in a text. A draft keeps their holds.
    pub fn held_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Sentence> {
        // A completion ends where its sentence does, wherever it began.
        self.held.iter().filter(move |sentence| {
            let first = sentence.marks.iter().map(|mark| mark.range.start).min().unwrap_or(0);
            text.contains(&sentence.text[first..])
        })
    }

    /// What to insert after the text that stands before the cursor: the rest of a sentence, or the next.
    pub fn complete(&self, before_cursor: &str) -> Option<&str> {
        let typed = before_cursor.to_ascii_lowercase();
        let starts = self.sentence_starts(&typed);
        let from_start = starts.iter().find_map(|&start| self.sentence_from(&typed, start));
        from_start.or_else(|| self.rest_of_phrase(&typed))
    }

    /// Where the present sentence may have begun, the earliest first.
    fn sentence_starts(&self, typed: &str) -> Vec<usize> {
        let after = |(at, _): (usize, &str)| {
            let (done, rest) = typed.split_at(at + 1);
            let ends = done.ends_with('\n')
                || done
                    .trim_end()
                    .ends_with(|last: char| ".!?".contains(last) || last > '\u{2100}');
            let greets = done.trim_end().ends_with(',')
                && done.matches(',').count() == 1
                && done.split_whitespace().count() <= 4;
            ((ends || greets) && !rest.starts_with([' ', '\n'])).then_some(at + 1)
        };
        let mut starts: Vec<usize> =
            typed.rmatch_indices([' ', '\n']).filter_map(after).take(3).collect();
        starts.extend((starts.len() < 3).then_some(0));
        starts.reverse();
        starts
    }

    fn sentence_from(&self, typed: &str, start: usize) -> Option<&str> {
        let (done, prefix) = (typed[..start].trim_end(), &typed[start..]);
        let folded = |entry: usize| self.entries[entry].folded.as_str();
        let later = &self.by_text[self.by_text.partition_point(|&entry| folded(entry) <= prefix)..];
        let continuing =
            &later[..later.partition_point(|&entry| folded(entry).starts_with(prefix))];
        let is_contested = continuing.len() > 1;
        let previous = is_contested
            .then(|| self.entries.iter().position(|entry| done.ends_with(&entry.folded)))
            .flatten();
        let mut best: Option<(f32, usize)> = None;
        for &at in continuing {
            let entry = &self.entries[at];
            let after = entry.follows.iter().filter(|follows| Some(follows.0) == previous);
            let in_place =
                if done.is_empty() { entry.opening } else { after.map(|follows| follows.1).sum() };
            let ranked = Some((entry.weight + FOLLOWS * in_place, at));
            if ranked > best
                && (done.is_empty() || !entry.is_greeting)
                && !done.contains(&entry.folded)
            {
                best = ranked;
            }
        }
        self.entries[best?.1].spellings[usize::from(typed[..start].ends_with(", "))]
            .get(prefix.len()..)
    }

    /// The end of a sentence that has the last few words typed somewhere within it.
    fn rest_of_phrase(&self, typed: &str) -> Option<&str> {
        let space = |from_end: usize| Some(typed.rmatch_indices(' ').nth(from_end - 1)?.0);
        let last = space(1)?;
        let word = key_of(&typed[space(2)?..last]);
        let later = &self.word_ends[self.word_ends.partition_point(|end| end.word < word)..];
        TRAILING_WORDS.into_iter().find_map(|words| {
            let start = space(words).filter(|start| typed.len() - start >= FEWEST_BYTES)?;
            let rests = later.iter().take_while(|end| end.word == word).filter_map(|end| {
                let (entry, byte) = (&self.entries[end.entry as usize], end.byte as usize);
                let (before, after) = entry.folded.split_at(byte);
                let is_there =
                    before.ends_with(&typed[start..last]) && after.starts_with(&typed[last..]);
                let rest = entry.spellings[0].get(byte + typed.len() - last..)?;
                (is_there && !rest.is_empty()).then_some((rest, entry.weight))
            });
            rests.max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
        })
    }
}

impl Entry {
    fn new(model: &Model, query: &Query, seat: &Seat, sentence: SentenceId) -> Option<Self> {
        let sentences = &model.history.sentences;
        let filled =
            sentences.template(sentence).fill(&query.particulars, seat.operator_name.as_deref());
        // A marker typed by completion would not be known as a slot, and could be sent.
        let text =
            Some(filled.text).filter(|text| filled.unfilled.is_empty() && !text.is_empty())?;
        let shape = sentences.traits(sentence).shape;
        let small =
            crate::text::recase(&text, shape.language.unwrap_or(model.history.language), true);
        let capital = Some(capitalise(&text))
            .filter(|capital| capital.len() == text.len() && !text.contains("://"))
            .unwrap_or(text);
        Some(Self {
            folded: capital.to_ascii_lowercase(),
            spellings: [capital, small],
            weight: 0.0,
            opening: 0.0,
            follows: Vec::new(),
            is_greeting: shape.role == Role::Greeting,
        })
    }
}
