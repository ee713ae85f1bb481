//! A reply as it is offered: sentences with their slots filled and their holds marked.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::{Gap, SlotKind};

/// A reason to look at a reply before sending it. A candidate with one is never ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hold {
    /// A slot could not be filled, so the reply cannot be sent as it is.
    UnfilledSlot,
    /// A language model wrote a link, an address, a number or a promise that it was not given.
    Invented,
    /// A sentence that was written to one customer has words that are rare on this desk.
    SaidOnce,
    /// The reply speaks of a problem, or takes a tone, that the request gives no ground for.
    Unsupported,
    /// The reply says that something was or will be done.
    Claim,
    /// A sentence that was written to one customer advises a step that cannot be undone.
    Destructive,
    /// The request speaks of fraud, lost money, legal steps or a death.
    Sensitive,
    /// The reply points to an attachment, and has none.
    MissingAttachment,
    /// Some words have not been used for a long time.
    Dormant,
    /// The customer already got this answer, or it sends them to the mailbox that they wrote to.
    Repeat,
    /// Estimated recall is low.
    Partial,
    /// A language model wrote a sentence that is in none of its sources.
    Unsourced,
}

impl Hold {
    /// Every hold that a candidate can have, the gravest first.
    pub const ALL: [Self; 10] = [
        Self::UnfilledSlot,
        Self::SaidOnce,
        Self::Unsupported,
        Self::Claim,
        Self::Destructive,
        Self::Sensitive,
        Self::MissingAttachment,
        Self::Dormant,
        Self::Repeat,
        Self::Partial,
    ];

    /// A short name for the screen.
    pub fn label(self) -> &'static str {
        match self {
            Self::UnfilledSlot => "unfilled slot",
            Self::SaidOnce => "rare words",
            Self::Unsupported => "not in the request",
            Self::Claim => "claim or promise",
            Self::Destructive => "risk of loss",
            Self::Sensitive => "sensitive request",
            Self::MissingAttachment => "missing attachment",
            Self::Dormant => "dormant",
            Self::Repeat => "repeat",
            Self::Partial => "partial",
            Self::Invented => "invented",
            Self::Unsourced => "no source",
        }
    }

    /// What the operator should check.
    pub fn advice(self) -> &'static str {
        match self {
            Self::UnfilledSlot => "Fill in the marked slot before sending.",
            Self::SaidOnce => {
                "The marked words were written for another customer; check that they fit this one."
            }
            Self::Unsupported => "Check that the marked words are true of this customer.",
            Self::Claim => "Check that what it claims or promises is true for this customer.",
            Self::Destructive => "Check that this customer would lose nothing by the marked step.",
            Self::Sensitive => "The request may concern fraud, lost money, legal steps or a death.",
            Self::MissingAttachment => "It mentions an attachment, and none is attached.",
            Self::Dormant => {
                "The marked words have not been used for a long time, and may be out of date."
            }
            Self::Repeat => {
                "The customer has had this answer, or is told to write where they wrote."
            }
            Self::Invented => "The model made this up: it is in no source, and not in the request.",
            Self::Unsourced => "These are the model's own words; check that they are true.",
            Self::Partial => "It is probably not the whole answer.",
        }
    }
}

/// The words of a sentence that a hold is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// Why they are marked.
    pub hold: Hold,
    /// Byte offsets into the sentence's text.
    pub range: Range<usize>,
}

/// One sentence, greeting or list item of a reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sentence {
    /// What separates it from the sentence before.
    pub gap: Gap,
    /// Its text. An unfilled slot stands as its [`SlotKind::marker`].
    pub text: String,
    /// The slots that could not be filled.
    pub unfilled: Vec<SlotKind>,
    /// The words that holds are about.
    pub marks: Vec<Mark>,
}

/// The body of a reply, sentence by sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// In reading order.
    pub sentences: Vec<Sentence>,
    /// The holds that concern the reply as a whole and mark no words.
    pub general_holds: Vec<Hold>,
}

impl Reply {
    /// The body as plain text.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for sentence in &self.sentences {
            // Chinese and Japanese put no space after a full stop.
            let is_closed_up = sentence.gap == Gap::Space && text.ends_with(['。', '！', '？']);
            if !text.is_empty() && !is_closed_up {
                text.push_str(sentence.gap.as_str());
            }
            text.push_str(&sentence.text);
        }
        text
    }

    /// Every hold on the reply, once each, the gravest first.
    pub fn holds(&self) -> Vec<Hold> {
        let marks = self.sentences.iter().flat_map(|sentence| &sentence.marks);
        let mut holds: Vec<Hold> = marks.map(|mark| mark.hold).collect();
        holds.extend(&self.general_holds);
        holds.sort_unstable();
        holds.dedup();
        holds
    }

    /// The slots that could not be filled, in reading order.
    pub fn unfilled(&self) -> impl Iterator<Item = SlotKind> + '_ {
        self.sentences.iter().flat_map(|sentence| sentence.unfilled.iter().copied())
    }
}
