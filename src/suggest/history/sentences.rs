//! Every different sentence that the desk has written, as a template, and how it has been used.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{privacy::Audience, reading::Reading};
use crate::{
    suggest::{
        ids::{PairIndex, SentenceId},
        snapshot::{Column, Ragged, Table},
    },
    text::{
        CUSTOMER_TERM, Detail, Gap, Key, Language, Shape, SlotKind, Template, Term, Worded, split,
        term_set,
    },
};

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

/// The use of all the sentences that have the same terms.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Usage {
    /// Those to whom a person wrote it.
    written_to: Audience,
    /// Those who got it, as a suggestion or not.
    sent_to: Audience,
    /// The youngest pair that has it.
    pub last_pair: PairIndex,
}

impl Usage {
    /// Whether it is known to suit more than one customer. An acceptance counts for less than writing it.
    pub fn is_shared(self) -> bool {
        self.written_to.count >= 2 || self.sent_to.count >= 4
    }

    /// Whether it has stood in enough replies to be known to stand alone.
    pub fn is_stock(self) -> bool {
        self.written_to.count >= 3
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
    usage: Table<Usage>,
    #[serde(skip)]
    corrected: rustc_hash::FxHashMap<SentenceId, Usage>,
}

impl Sentences {
    pub fn len(&self) -> u32 {
        self.terms.len()
    }

    /// Sorted.
    pub fn terms(&self, sentence: SentenceId) -> &[Term] {
        self.terms.row(sentence.0)
    }

    pub fn traits(&self, sentence: SentenceId) -> Traits {
        postcard::from_bytes(self.encoded.row(sentence.0))
            .expect("traits decode as they were encoded")
    }

    pub fn template(&self, sentence: SentenceId) -> Template {
        let decoded: Result<(Traits, Template), _> =
            postcard::from_bytes(self.encoded.row(sentence.0));
        decoded.expect("a template decodes as it was encoded").1
    }

    /// Bytes among which the template's text stands as it is written, for a quick look.
    pub fn bare_bytes(&self, sentence: SentenceId) -> &[u8] {
        self.encoded.row(sentence.0)
    }

    pub fn usage(&self, sentence: SentenceId) -> Usage {
        let own = self.usage.at(wording_key(self.terms(sentence)));
        let with_own = |corrected: &Usage| Usage {
            last_pair: corrected.last_pair.max(own.last_pair),
            ..if own.is_shared() { own } else { *corrected }
        };
        self.corrected.get(&sentence).map_or(own, with_own)
    }

    /// A pair from which the sentence may be taken for another reply.
    pub fn source(&self, sentence: SentenceId) -> Option<PairIndex> {
        self.sources.get(sentence.0).checked_sub(1).map(PairIndex)
    }

    /// Cuts a reply into templates, leaving its `private` details out.
    pub fn cut(&self, reading: &Reading, private: &[&Detail], usual: Language) -> Vec<NewSentence> {
        let reply = Worded::new(reading.reply);
        let language = reading.reply_language.unwrap_or(usual);
        let cut = |span: crate::text::Span| {
            let first_from =
                |byte: usize| private.partition_point(|detail| detail.bytes.start < byte);
            let private = &private[first_from(span.bytes.start)..first_from(span.bytes.end)];
            // A stray full stop on a line of its own is not worth repeating.
            let text = &reading.reply[span.bytes.clone()];
            let kept = text.strip_suffix("\n.").map_or(text, str::trim_end);
            let template = Template::new(
                reading.reply,
                span.bytes.start..span.bytes.start + kept.len(),
                private,
            );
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
                terms: term_set(terms),
                hidden,
                encoded: Some(encode(&template, language)),
            }
        };
        split(&reply, language, &reading.details).into_iter().map(cut).collect()
    }

    fn intern(&mut self, key: Key, new: impl FnOnce() -> (Vec<u8>, Vec<Term>)) -> SentenceId {
        self.ids.get(key).unwrap_or_else(|| {
            let (encoded, terms) = new();
            *self.ids.entry(key) = SentenceId(self.len());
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
            sent_to: Audience::everyone(),
            last_pair: pair,
        };
        let usage = old.map_or(stock, |old| self.usage(old));
        let known = self.corrected.entry(sentence).or_insert(usage);
        let last_pair = known.last_pair.max(usage.last_pair);
        *known = Usage { last_pair, ..if usage.is_shared() { usage } else { *known } };
        sentence
    }

    pub fn forget_corrected(&mut self) {
        self.corrected.clear();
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
        let usage = self.usage.entry(wording_key(self.terms.row(sentence.0)));
        if usage.sent_to.count == 0 || is_younger(usage.last_pair) {
            usage.last_pair = pair;
        }
        usage.sent_to.add(reading.customer);
        if reading.is_independent() {
            usage.written_to.add(reading.customer);
        }
        Placed::new(sentence, cut.gap)
    }
}

fn encode(template: &Template, language: Language) -> Vec<u8> {
    let shape = Shape::of(template.bare_text(), language, template.is_signed());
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
