//! Tying each sentence of a draft to its source, and marking what the model made up.

use std::ops::Range;

use super::{
    Citation, Material, Source, SourceKind, WORDING, Wish,
    brief::opening,
    figures::Known,
    masks::{markers, without_private_words},
};
use crate::{
    suggest::{Hold, Mark, Reply, Sentence},
    text::{
        Case, Gap, HoldLists, Language, Shape, SlotKind, Span, Template, Term, Word, Worded,
        shared, split, term_set,
    },
};

/// A sentence comes from a passage that has this share of its terms.
const TIED: f32 = 0.6;
/// It says the same as a passage that has this share, and so makes no promise of its own.
const SAME: f32 = 0.8;
/// A passage is a run of up to this many sentences, since a model often joins steps.
const PASSAGE: usize = 3;

/// What a sentence of a draft rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tie {
    /// A source.
    Source(Citation),
    /// Nothing, and it needs nothing: it is only good manners.
    Courtesy,
    /// Nothing. These are the model's own words.
    Unsourced,
}

/// A checked draft.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drafted {
    /// Its sentences, with their slots and holds.
    pub reply: Reply,
    /// One for each sentence.
    pub ties: Vec<Tie>,
}

impl Drafted {
    /// The sources that it drew on, once each, in reading order.
    pub fn sources(&self) -> Vec<&Citation> {
        let mut sources = Vec::new();
        for tie in &self.ties {
            match tie {
                Tie::Source(source) if !sources.contains(&source) => sources.push(source),
                _ => {}
            }
        }
        sources
    }
}

struct Passage {
    source: usize,
    terms: Vec<Term>,
    promises: bool,
}

pub(super) struct Checker {
    language: Language,
    lists: HoldLists,
    general_holds: Vec<Hold>,
    known: Known,
    citations: Vec<Citation>,
    passages: Vec<Passage>,
    /// Figures that are held in a source, and so wherever the draft has them.
    held: Vec<(Hold, String)>,
}

impl Checker {
    /// The conversation bears figures out, and never a promise: a customer cannot make one for the
    /// desk. The operator's own words bear out both.
    pub fn new(material: &Material, wish: &Wish, most: usize) -> Self {
        let (language, request) = (material.lexicon.language, material.request);
        let mut checker = Self {
            language,
            lists: material.lists.clone(),
            general_holds: material.holds.clone(),
            known: Known::default(),
            citations: Vec::new(),
            passages: Vec::new(),
            held: Vec::new(),
        };
        let texts = material.conversation.iter().map(|turn| &turn.content.text);
        let names = request.email.iter().chain(&material.customer).chain(&material.operator);
        for text in texts.chain([&request.subject, &wish.instruction]).chain(names) {
            checker.learn_figures(opening(text, most));
        }
        let citation =
            Citation { kind: SourceKind::Notes, name: "your notes".into(), pairs: Vec::new() };
        let notes = wish.doubted.iter().fold(wish.notes.clone(), |notes, it| notes.replace(it, ""));
        checker.add(
            &Source { citation, request: None, reply: Reply::plain(&notes, language) },
            usize::MAX,
        );
        checker
    }

    fn language_of(&self, text: &str) -> Language {
        self.language.of_text(&Worded::new(text)).unwrap_or(self.language)
    }

    fn learn_figures(&mut self, text: &str) {
        self.known.add(text, self.language_of(text));
    }

    /// Takes in the first `most` characters of a source's text. A past customer's request bears
    /// nothing out.
    pub fn add(&mut self, source: &Source, most: usize) {
        let text = without_private_words(&source.reply);
        let (text, language) = (opening(&text, most), self.language_of(&text));
        self.learn_figures(text);
        let sentences = Reply::plain(text, language).sentences.into_iter();
        let sentences: Vec<_> = sentences
            .map(|it| (terms(&it.text, language), !self.promises(&it.text).is_empty()))
            .collect();
        for run in (1..=PASSAGE).flat_map(|length| sentences.windows(length)) {
            self.passages.push(Passage {
                source: self.citations.len(),
                terms: term_set(run.iter().flat_map(|(terms, _)| terms).copied().collect()),
                promises: run.iter().any(|&(_, promises)| promises),
            });
        }
        for Sentence { text, marks, .. } in &source.reply.sentences {
            let carried =
                marks.iter().filter(|mark| matches!(mark.hold, Hold::SaidOnce | Hold::Dormant));
            let figures = carried.filter(|mark| {
                text[mark.range.clone()].contains(|c: char| c.is_ascii_digit() || "/@".contains(c))
            });
            self.held.extend(figures.map(|mark| (mark.hold, text[mark.range.clone()].to_owned())));
        }
        self.citations.push(source.citation.clone());
    }

    fn promises(&self, text: &str) -> Vec<Range<usize>> {
        let text = Worded::new(text);
        let lists = [&self.lists.claims, &self.lists.promises, &WORDING.promises];
        let found = lists.into_iter().flat_map(|list| list.find(&text.words));
        found.map(|words| text.bytes(words)).collect()
    }

    pub fn check(&self, text: &str) -> Drafted {
        let language = self.language_of(text);
        let mut reply = Reply::plain(text, language);
        reply.general_holds.clone_from(&self.general_holds);
        // Figures are found in the whole text, because an address may run over several lines.
        let invented = self.known.invented_in(text, language);
        let mut ties = Vec::new();
        for (sentence, span) in reply.sentences.iter_mut().zip(spans(text, language)) {
            let within = |it: &Range<usize>| {
                let (start, end) = (it.start.max(span.bytes.start), it.end.min(span.bytes.end));
                (start < end).then(|| start - span.bytes.start..end - span.bytes.start)
            };
            let marks = invented
                .iter()
                .filter_map(within)
                .map(|range| Mark { hold: Hold::Invented, range });
            sentence.marks.extend(marks);
            ties.push(self.tie(sentence, language));
            sentence.marks.sort_by_key(|mark| (mark.hold, mark.range.start));
            sentence.marks.dedup_by(|later, earlier| {
                let overlaps = later.hold == earlier.hold && later.range.start <= earlier.range.end;
                if overlaps {
                    earlier.range.end = earlier.range.end.max(later.range.end);
                }
                overlaps
            });
        }
        Drafted { reply, ties }
    }

    fn tie(&self, sentence: &mut Sentence, language: Language) -> Tie {
        let (own, text) = (terms(&sentence.text, language), Worded::new(&sentence.text));
        let share =
            |passage: &Passage| shared(&own, &passage.terms) as f32 / own.len().max(1) as f32;
        // Reversed, so that a tie goes to the first source and its shortest passage.
        let best = self.passages.iter().rev().max_by(|a, b| share(a).total_cmp(&share(b)));
        let (tied, same) =
            (best.filter(|it| share(it) >= TIED), best.filter(|it| share(it) >= SAME));
        let is_noted = |it: &Passage| self.citations[it.source].kind == SourceKind::Notes;
        let is_courtesy = own.is_empty()
            || Template::parse(&sentence.text, language)
                .iter()
                .all(|(it, _)| Shape::of(it, language).courtesy);

        let mut mark = |hold, range| sentence.marks.push(Mark { hold, range });
        if !same.is_some_and(|it| it.promises) && !tied.is_some_and(is_noted) {
            self.promises(text.text).into_iter().for_each(|range| mark(Hold::Invented, range));
        }
        let HoldLists { claims, attachments, destructive, .. } = &self.lists;
        for (list, hold) in [
            (claims, Hold::Claim),
            (attachments, Hold::MissingAttachment),
            (destructive, Hold::Destructive),
        ] {
            list.find(&text.words).for_each(|words| mark(hold, text.bytes(words)));
        }
        for (hold, words) in &self.held {
            let found = text.text.match_indices(words).map(|(at, _)| at..at + words.len());
            found
                .filter(|it| !text.within(it).is_empty() && text.bytes(text.within(it)) == *it)
                .for_each(|it| mark(*hold, it));
        }
        match tied {
            _ if is_courtesy => Tie::Courtesy,
            Some(passage) => Tie::Source(self.citations[passage.source].clone()),
            None => {
                mark(Hold::Unsourced, 0..text.text.len());
                Tie::Unsourced
            }
        }
    }
}

/// The set of a sentence's terms, without its slots, and without its links, which have many spellings.
fn terms(text: &str, language: Language) -> Vec<Term> {
    let (worded, markers) = (Worded::new(text), markers(text).collect::<Vec<_>>());
    let words =
        worded.words.iter().filter(|word| !markers.iter().any(|it| it.contains(&word.start)));
    let is_list_number = |word: &Word| word.case == Case::Code && word.end <= 2;
    term_set(
        language
            .terms(&worded, words.filter(|word| word.case != Case::Link && !is_list_number(word))),
    )
}

/// A text's sentences. A suggestion keeps a list with its lead, but here each line has its own source.
fn spans(text: &str, language: Language) -> Vec<Span> {
    let mut spans = Vec::new();
    for Span { bytes, mut gap } in split(&Worded::new(text), language, &[]) {
        let mut start = bytes.start;
        for line in text[bytes].split('\n') {
            if line.trim().is_empty() {
                gap = Gap::Paragraph;
            } else {
                spans.push(Span { bytes: start..start + line.trim_end().len(), gap });
                gap = Gap::Line;
            }
            start += line.len() + 1;
        }
    }
    spans
}

impl Reply {
    /// A text as sentences, with no holds but for the slots whose markers it has.
    pub fn plain(text: &str, language: Language) -> Self {
        let sentence = |span: Span| {
            let text = &text[span.bytes];
            let slot = |range: Range<usize>| {
                let kind =
                    SlotKind::ALL.into_iter().find(|kind| kind.marker() == &text[range.clone()])?;
                Some((kind, Mark { hold: Hold::UnfilledSlot, range }))
            };
            let (unfilled, marks) = markers(text).filter_map(slot).unzip();
            Sentence { gap: span.gap, text: text.to_owned(), unfilled, marks }
        };
        let sentences = spans(text, language).into_iter().map(sentence).collect();
        Self { sentences, ..Self::default() }
    }
}
