//! A reply that has not been sent: its text, what it was made from, and how it is to go.

use std::{ops::Range, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Request, settings::Settings};
use crate::{
    printable,
    records::{Method, PairId},
    suggest::{Candidate, Hold, Reply, Sentence},
    text::SlotKind,
};

/// A reply that has not been sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    /// The body, without the signature.
    pub text: String,
    /// What it began as.
    pub basis: Basis,
    /// Sentences from elsewhere that may be in the text. Their slots and holds still count.
    pub borrowed: Vec<Sentence>,
    /// To whom it goes, and what becomes of it.
    pub options: Options,
}

/// The offered reply that a draft began as. Empty for one written afresh.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Basis {
    /// The method that offered it, unless it was found by searching.
    pub method: Option<Method>,
    /// The reply as it was offered.
    pub reply: Reply,
    /// The past pairs that it came from.
    pub sources: Vec<PairId>,
    /// Its name, if it is an approved answer.
    #[serde(default)]
    pub approved: Option<String>,
    /// Whether a language model wrote it.
    #[serde(default)]
    pub is_drafted: bool,
}

impl From<&Candidate> for Basis {
    fn from(candidate: &Candidate) -> Self {
        Self {
            method: Some(candidate.method),
            approved: candidate.approved.clone(),
            reply: candidate.reply.clone().unwrap_or_default(),
            sources: candidate.sources.iter().map(|source| source.pair).collect(),
            is_drafted: false,
        }
    }
}

/// To whom a reply goes, and what becomes of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// The recipients, separated by commas.
    pub to: String,
    /// Who gets a copy, separated by commas.
    pub cc: String,
    /// Whom the customer had copied when `cc` was last set from their mail. The rest of `cc` is the
    /// operator's doing. A draft of format 1 has none.
    #[serde(default)]
    pub usual_cc: Option<String>,
    /// Whether it is offered for later requests.
    pub learn: bool,
    /// It is not offered after this moment.
    pub use_until: Option<Timestamp>,
    /// When the request comes back, so that a promise is kept.
    pub follow_up: Option<Timestamp>,
    /// The files that go with it.
    pub attachments: Vec<PathBuf>,
}

impl Options {
    /// To the customer, with a copy to everyone whom they copied on their latest mail.
    pub fn for_request(request: &Request, settings: &Settings) -> Self {
        let to = request.addressees().join(", ");
        let cc = request.copies(settings).join(", ");
        // A second reply, such as "as promised, it is done", is no answer to the request's words.
        let learn = request.replies == 0 && !request.is_new_mail();
        Self {
            usual_cc: Some(cc.clone()),
            cc,
            to,
            learn,
            use_until: None,
            follow_up: None,
            attachments: Vec::new(),
        }
    }
}

impl Draft {
    /// The longest text that is taken from a file or a paste.
    pub const MOST_BYTES: usize = 1 << 20;

    /// A draft with the text of its basis.
    pub fn new(basis: Basis, options: Options) -> Self {
        let text = printable::cleaned(&basis.reply.text());
        Self { text, basis, borrowed: Vec::new(), options }
    }

    /// Has the slots and holds of these sentences count while their words are in the text.
    pub fn borrow<'a>(&mut self, sentences: impl IntoIterator<Item = &'a Sentence>) {
        for sentence in sentences {
            let matters = !sentence.marks.is_empty() || !sentence.unfilled.is_empty();
            if matters && !self.sentences().any(|known| known == sentence) {
                self.borrowed.push(sentence.clone());
            }
        }
    }

    /// The markers of its own slots that are still in the text, in reading order.
    pub fn unfilled(&self) -> Vec<(SlotKind, Range<usize>)> {
        // An outside editor may have wrapped a marker's line.
        let text = self.text.replace(['\n', '\t'], " ").to_ascii_lowercase();
        let slots = self.sentences().flat_map(|sentence| sentence.unfilled.iter().copied());
        let mut found: Vec<_> = slots
            .flat_map(|slot| occurrences(&text, slot.marker()).map(move |range| (slot, range)))
            .collect();
        found.sort_by_key(|(_, range)| range.start);
        found.dedup();
        found
    }

    /// Where the words that holds are about still stand in the text.
    pub fn marks(&self) -> Vec<(Hold, Range<usize>)> {
        let slots = self.unfilled().into_iter().map(|(_, range)| (Hold::UnfilledSlot, range));
        let mut marks: Vec<_> = slots.collect();
        for sentence in self.sentences() {
            for mark in sentence.marks.iter().filter(|mark| mark.hold != Hold::UnfilledSlot) {
                let words = sentence.text.get(mark.range.clone()).unwrap_or_default();
                // Filling a slot among the words does not lift their hold.
                let mut parts = printable::cleaned(words);
                for slot in &sentence.unfilled {
                    parts = parts.replace(slot.marker(), "\0");
                }
                let has_words = |part: &&str| part.contains(char::is_alphanumeric);
                for part in parts.split('\0').map(str::trim).filter(has_words) {
                    marks.extend(occurrences(&self.text, part).map(|range| (mark.hold, range)));
                }
            }
        }
        marks
    }

    /// What a language model made up, as far as it is still in the text.
    pub fn inventions(&self) -> Vec<&str> {
        let invented = self.marks().into_iter().filter(|(hold, _)| *hold == Hold::Invented);
        let mut words: Vec<_> = invented.map(|(_, range)| &self.text[range]).collect();
        words.dedup();
        words
    }

    /// The holds that still apply, once each, the gravest first.
    pub fn holds(&self) -> Vec<Hold> {
        let is_changed = self.text != printable::cleaned(&self.basis.reply.text());
        let mut holds: Vec<_> = self.marks().into_iter().map(|(hold, _)| hold).collect();
        if is_changed {
            let general = self.basis.reply.general_holds.iter();
            holds.extend(general.filter(|&&hold| hold != Hold::Partial));
        } else {
            holds.extend(self.basis.reply.holds());
        }
        holds.sort_unstable();
        holds.dedup();
        holds
    }

    /// The text as it goes out, with the signature.
    pub fn body(&self, settings: &Settings) -> String {
        let signature = settings.operator.signature.as_deref().unwrap_or_default();
        printable::cleaned(format!("{}\n\n{signature}", self.text.trim_end()).trim_end())
    }

    /// Every offered sentence that may be in the text.
    pub fn sentences(&self) -> impl Iterator<Item = &Sentence> {
        self.basis.reply.sentences.iter().chain(&self.borrowed)
    }
}

fn occurrences<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(part).map(|(start, part)| start..start + part.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{suggest::Mark, text::Gap};

    fn draft(text: &str) -> Draft {
        let sentence = Sentence {
            gap: Gap::Space,
            text: "We have refunded [[order number]].".into(),
            unfilled: vec![SlotKind::Order],
            marks: vec![Mark { hold: Hold::Claim, range: 0..34 }],
        };
        let reply = Reply { sentences: vec![sentence], general_holds: vec![Hold::Partial] };
        let options = Options::for_request(&Request::default(), &Settings::default());
        Draft { text: text.into(), ..Draft::new(Basis { reply, ..Basis::default() }, options) }
    }

    #[test]
    fn only_its_own_slots_count() {
        assert_eq!(draft("See [[Order\nnumber]].").unfilled(), [(SlotKind::Order, 4..20)]);
        assert_eq!(draft("Type [[amount]] or [[this]].").unfilled(), []);
    }

    #[test]
    fn a_hold_lasts_as_long_as_its_words() {
        assert_eq!(draft("We have refunded 123.").holds(), [Hold::Claim]);
        assert_eq!(draft("Please send the receipt.").holds(), []);
    }
}
