//! Every different sentence that the desk has written, as a template, and how it has been used.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{audience::Audience, reading::Reading};
use crate::{
    records::Origin,
    suggest::{
        ids::{PairIndex, SentenceId},
        snapshot::{Column, Ragged, Table},
    },
    text::{
        CUSTOMER_TERM, Detail, Gap, Key, Language, Place, Shape, SlotKind, Template, Term, Worded,
        key_of, split, term_set,
    },
};

/// Wording that operators have passed on to this many more customers is taken to suit others.
const FEWEST_PASSED: u32 = 3;

/// A sentence where it stands in a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Placed {
    pub sentence: SentenceId,
    gap: u32,
}

/// The key of the value that a slot replaced, so that a trainer can declare it the desk's own.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Hidden {
    pub key: Key,
    pub sentence: SentenceId,
    pub slot: u32,
}

impl Placed {
    pub fn new(sentence: SentenceId, gap: Gap) -> Self {
        Self { sentence, gap: gap as u32 }
    }
    /// What separates it from the sentence before.
    pub fn gap(self) -> Gap {
        Gap::ALL[self.gap as usize]
    }
}

/// The use of a word, or of all the sentences that have the same terms and digits.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Usage {
    /// Those to whom a person wrote it.
    written_to: Audience,
    /// Those who got it from this desk when it was already on offer.
    passed_to: Audience,
    /// The youngest pair that has it.
    pub last_pair: PairIndex,
}

impl Usage {
    /// Whether it is known to suit more than one customer. Passing it on counts for less than writing it.
    pub fn is_shared(self) -> bool {
        self.written_to.people() >= 2 || self.passed_to.cases() >= FEWEST_PASSED
    }

    /// Whether so few people were told it that it may belong to their cases.
    pub fn is_rare(self) -> bool {
        self.written_to.people() < 3 && self.passed_to.cases() < FEWEST_PASSED
    }

    /// In how many separate cases it was sent.
    pub fn cases(self) -> u32 {
        self.written_to.cases() + self.passed_to.cases()
    }

    fn add(&mut self, reading: &Reading, pair: PairIndex, is_younger: impl Fn(PairIndex) -> bool) {
        let is_new = self.cases() == 0;
        if is_new || is_younger(self.last_pair) {
            self.last_pair = pair;
        }
        // What an operator leaves standing while editing something else is not their own wording.
        match reading.pair.origin {
            Origin::Imported => self.written_to.add(reading.customer),
            Origin::Edited | Origin::Written if is_new => self.written_to.add(reading.customer),
            _ => self.passed_to.add(reading.customer),
        }
    }
}

/// One sentence of a reply that is about to be stored.
pub struct NewSentence {
    key: Key,
    gap: Gap,
    pub terms: Vec<Term>,
    /// Each slot's index and key, but for people's names and secrets.
    pub hidden: Vec<(u32, Key)>,
    /// The encoded shape and template, unless the sentence is known already.
    encoded: Option<Vec<u8>>,
}

/// What is stored ahead of a template, so that it can be read alone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Traits {
    pub shape: Shape,
    pub may_stay_unfilled: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sentences {
    ids: Table<SentenceId>,
    encoded: Ragged<u8>,
    terms: Ragged<Term>,
    /// For each sentence, the newest pair that has it and may be offered to others, plus one.
    sources: Column<u32>,
    /// For each sentence, its place in `usage`, which it shares with those of the same wording.
    wordings: Column<u32>,
    wording_places: Table<u32>,
    usage: Column<Usage>,
    term_usage: Table<Usage>,
    /// The sentences that a trainer wrote or approved.
    #[serde(skip)]
    approved: rustc_hash::FxHashSet<SentenceId>,
    #[serde(skip)]
    corrected: rustc_hash::FxHashMap<SentenceId, Usage>,
}

impl Sentences {
    pub fn len(&self) -> u32 {
        self.terms.len()
    }

    /// Sorted.
    #[inline]
    pub fn terms(&self, sentence: SentenceId) -> &[Term] {
        self.terms.row(sentence.0)
    }

    pub fn traits(&self, sentence: SentenceId) -> Traits {
        postcard::from_bytes(self.encoded.row(sentence.0))
            .expect("traits decode as they were encoded")
    }

    pub fn template(&self, sentence: SentenceId) -> Template {
        decode(self.encoded.row(sentence.0))
    }

    /// Bytes among which the template's text stands as it is written, for a quick look.
    pub fn bare_bytes(&self, sentence: SentenceId) -> &[u8] {
        self.encoded.row(sentence.0)
    }

    pub fn usage(&self, sentence: SentenceId) -> Usage {
        let own = self.usage.get(self.wordings.get(sentence.0));
        let with_own = |corrected: &Usage| Usage {
            last_pair: corrected.last_pair.max(own.last_pair),
            ..if own.is_shared() { own } else { *corrected }
        };
        self.corrected.get(&sentence).map_or(own, with_own)
    }

    /// How replies have used a term.
    pub fn term_usage(&self, term: Term) -> Usage {
        self.term_usage.at(term.into())
    }

    /// Whether a trainer wrote or approved the sentence.
    pub fn is_approved(&self, sentence: SentenceId) -> bool {
        self.approved.contains(&sentence)
    }

    /// A pair from which the sentence may be taken for another reply.
    pub fn source(&self, sentence: SentenceId) -> Option<PairIndex> {
        self.sources.get(sentence.0).checked_sub(1).map(PairIndex)
    }

    /// Cuts a reply into templates, leaving its `private` details out.
    pub fn cut(&self, reading: &Reading, private: &[Detail], usual: Language) -> Vec<NewSentence> {
        let reply = Worded::new(reading.reply);
        let language = reading.reply_language.unwrap_or(usual);
        let spans = split(&reply, language, &unbroken(&reading.details, private));
        let signer = private.iter().find(|detail| detail.place == Place::Closing);
        let signed_from = signer
            .and_then(|it| spans.iter().position(|span| span.bytes.contains(&it.bytes.start)));
        let is_dashed = signed_from.is_some_and(|at| {
            spans[at].gap == Gap::Space
                && !reading.reply[spans[at].bytes.start..].starts_with(char::is_alphanumeric)
        });
        let cut = |(at, span): (usize, &crate::text::Span)| {
            let first_from =
                |byte: usize| private.partition_point(|detail| detail.bytes.start < byte);
            let private = &private[first_from(span.bytes.start)..first_from(span.bytes.end)];
            let private: &[&Detail] = &private.iter().collect::<Vec<_>>();
            // A stray full stop on a line of its own is not worth repeating.
            let text = &reading.reply[span.bytes.clone()];
            let kept = text.strip_suffix("\n.").map_or(text, str::trim_end);
            let mut template = Template::new(
                reading.reply,
                span.bytes.start..span.bytes.start + kept.len(),
                private,
            );
            let is_cut_short = is_dashed && signed_from == Some(at + 1);
            if is_cut_short || at + 1 == spans.len() {
                template.mend_end(is_cut_short);
            }
            let was_timely = template.make_timeless();
            let key = template.key();
            let may_be_own = |kind| {
                !matches!(
                    kind,
                    SlotKind::Customer | SlotKind::Operator | SlotKind::Password | SlotKind::Card
                )
            };
            let hidden = (0..)
                .zip(private)
                .filter(|(_, detail)| may_be_own(detail.kind))
                .map(|(slot, detail)| (slot, detail.key))
                .collect();
            if let Some(known) = self.ids.get(key) {
                return NewSentence {
                    key,
                    gap: span.gap,
                    terms: self.terms(known).to_vec(),
                    hidden,
                    encoded: None,
                };
            }
            // A name that comes back only when the request has it is scored as the word that it is.
            let hides = |start: usize| {
                private
                    .iter()
                    .any(|detail| detail.kind != SlotKind::Name && detail.bytes.contains(&start))
            };
            let words =
                reply.words[reply.within(&span.bytes)].iter().filter(|word| !hides(word.start));
            let mut terms = language.terms(&reply, words);
            terms.extend(
                private
                    .iter()
                    .any(|detail| detail.kind == SlotKind::Customer)
                    .then_some(CUSTOMER_TERM),
            );
            NewSentence {
                key,
                gap: span.gap,
                terms: if was_timely { template.terms(language) } else { term_set(terms) },
                hidden,
                encoded: Some(encode(&template, language)),
            }
        };
        spans.iter().enumerate().map(cut).collect()
    }

    fn intern(&mut self, key: Key, new: impl FnOnce() -> (Vec<u8>, Vec<Term>)) -> SentenceId {
        self.ids.get(key).unwrap_or_else(|| {
            let (encoded, terms) = new();
            *self.ids.entry(key) = SentenceId(self.len());
            let wording = wording_key(&terms) ^ digits_key(&encoded);
            let place = self.wording_places.get(wording).unwrap_or_else(|| {
                *self.wording_places.entry(wording) = self.usage.len();
                self.usage.push(Usage::zeroed());
                self.usage.len() - 1
            });
            self.wordings.push(place);
            self.encoded.push(&encoded);
            self.terms.push(&terms);
            self.sources.push(0);
            SentenceId(self.len() - 1)
        })
    }

    /// Stores a trainer's sentence for `pair`. It counts as used like the `old` one, or else as stock.
    pub fn add_corrected(
        &mut self,
        template: &Template,
        language: Language,
        pair: PairIndex,
        old: Option<SentenceId>,
    ) -> SentenceId {
        let sentence =
            self.intern(template.key(), || (encode(template, language), template.terms(language)));
        let stock = Usage {
            written_to: Audience::everyone(),
            passed_to: Audience::everyone(),
            last_pair: pair,
        };
        if old.is_none_or(|old| self.is_approved(old)) {
            self.approved.insert(sentence);
        }
        let usage = old.map_or(stock, |old| self.usage(old));
        let known = self.corrected.entry(sentence).or_insert(usage);
        let last_pair = known.last_pair.max(usage.last_pair);
        *known = Usage { last_pair, ..if usage.is_shared() { usage } else { *known } };
        sentence
    }

    pub fn forget_corrected(&mut self) {
        self.corrected.clear();
        self.approved.clear();
    }

    /// Stores one sentence of `pair`. `is_younger` compares that pair with another.
    pub fn add(
        &mut self,
        cut: &NewSentence,
        reading: &Reading,
        pair: PairIndex,
        is_source: bool,
        is_younger: impl Fn(PairIndex) -> bool,
    ) -> Placed {
        let encoded = || cut.encoded.clone().expect("an unknown sentence comes encoded");
        let sentence = self.intern(cut.key, || (encoded(), cut.terms.clone()));
        if is_source && self.source(sentence).is_none_or(&is_younger) {
            *self.sources.entry(sentence.0) = pair.0 + 1;
        }
        self.usage.entry(self.wordings.get(sentence.0)).add(reading, pair, &is_younger);
        for &term in &cut.terms {
            self.term_usage.entry(term.into()).add(reading, pair, &is_younger);
        }
        Placed::new(sentence, cut.gap)
    }
}

/// Every detail within which no sentence may end, in order.
fn unbroken(found: &[Detail], private: &[Detail]) -> Vec<Detail> {
    let is_apart = |it: &&Detail| {
        let next = private.partition_point(|other| other.bytes.end <= it.bytes.start);
        it.kind != SlotKind::Operator
            && private.get(next).is_none_or(|other| other.bytes.start >= it.bytes.end)
    };
    let mut details: Vec<Detail> = found.iter().filter(is_apart).chain(private).cloned().collect();
    details.sort_by_key(|detail| detail.bytes.start);
    details
}

/// Stands for the digits of an encoded sentence, since a single digit is no term.
fn digits_key(encoded: &[u8]) -> Key {
    let digits = decode(encoded).bare_text().replace(|letter: char| !letter.is_numeric(), "");
    key_of(&digits)
}

fn decode(encoded: &[u8]) -> Template {
    let decoded: Result<(Traits, Template), _> = postcard::from_bytes(encoded);
    decoded.expect("a template decodes as it was encoded").1
}

fn encode(template: &Template, language: Language) -> Vec<u8> {
    let shape = Shape::of(template, language);
    let traits = Traits { shape, may_stay_unfilled: template.may_stay_unfilled() };
    postcard::to_stdvec(&(traits, template)).expect("a template can be encoded")
}

/// Equal for sentences with the same terms, whether or not they name the customer.
pub fn wording_key(terms: &[Term]) -> Key {
    let terms = terms.iter().filter(|&&term| term != CUSTOMER_TERM);
    terms.fold(0, |key: Key, &term| {
        (key.rotate_left(29) ^ Key::from(term)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}
