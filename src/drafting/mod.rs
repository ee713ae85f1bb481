//! Having the desk's own language model write a draft, and checking what it wrote.
//!
//! [`Material`] is what the desk knows that bears on a request. A [`Brief`] is that material cut
//! to size and cleared of private details: its [`Prompt`] is all that leaves, and it checks the
//! answer against the very sources that the model saw. [`Chat`] speaks to the server.

mod brief;
mod chat;
mod check;
mod figures;
mod masks;
mod settings;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, fmt, sync::LazyLock};

use serde::{Deserialize, Serialize};

pub use brief::{Brief, Prompt};
pub use chat::Chat;
pub use check::{Drafted, Tie};
pub use settings::DraftingSettings;

use crate::{
    records::{Inquiry, PairId},
    suggest::{Hold, Reply},
    text::{HoldLists, Language, Needle, PhraseList, WordKind, Worded},
};

static WORDING: LazyLock<Wording> = LazyLock::new(|| {
    toml::from_str(include_str!("../../assets/drafting.toml")).expect("the bundled file is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wording {
    instructions: String,
    promises: PhraseList,
    numbers: BTreeMap<String, String>,
}

/// What the operator asks for. Both parts may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wish {
    /// Such as "shorter" or "in French".
    pub instruction: String,
    /// Rough notes to write out, or a text to change.
    pub notes: String,
    /// The sentences of the notes in which an earlier draft invented something. They bear out nothing.
    pub doubted: Vec<String>,
}

/// One message of the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    /// Whether the desk wrote it.
    pub is_desk: bool,
    /// Who wrote what.
    pub content: Inquiry,
}

/// What kind of text a draft may draw on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// An approved answer.
    Answer,
    /// A help article.
    Article,
    /// A past request and its reply.
    Case,
    /// One of the four candidates.
    Candidate,
    /// What the operator wrote.
    Notes,
}

/// Names a text that a draft may draw on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Citation {
    /// What it is.
    pub kind: SourceKind,
    /// A case's id, an answer's name, an article's title or a candidate's method.
    pub name: String,
    /// The past pairs behind it.
    #[serde(skip)]
    pub pairs: Vec<PairId>,
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, name, .. } = self;
        match kind {
            SourceKind::Answer => write!(f, "the answer {name:?}"),
            SourceKind::Article => write!(f, "the article {name:?}"),
            SourceKind::Case => write!(f, "case {name}"),
            SourceKind::Candidate => write!(f, "the candidate {name}"),
            SourceKind::Notes => f.write_str(name),
        }
    }
}

/// A text that a draft may draw on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its name.
    pub citation: Citation,
    /// For a past case, the request as it was written. The brief takes the private words out.
    pub request: Option<Inquiry>,
    /// Its text, with slots in place of any past customer's details.
    pub reply: Reply,
}

/// What the desk knows that bears on one request.
pub struct Material<'a> {
    /// The request that is to be answered.
    pub request: &'a Inquiry,
    /// Its conversation, oldest first. Internal notes are no part of it.
    pub conversation: Vec<Turn>,
    /// The most useful first, since the last may not fit.
    pub sources: Vec<Source>,
    /// The holds that any reply to this request has.
    pub holds: Vec<Hold>,
    /// What the desk knows of its words.
    pub lexicon: Lexicon<'a>,
    /// The name by which the customer may be greeted.
    pub customer: Option<String>,
    /// The name that signs the reply.
    pub operator: Option<String>,
    /// The phrases that claim or promise something, and those that point to an attachment.
    pub lists: HoldLists,
}

/// What a desk knows of its words.
pub struct Lexicon<'a> {
    /// The language in which it mostly writes.
    pub language: Language,
    /// Whether a word of a text is an ordinary one, a name, or too rare to tell.
    pub kind_of: &'a (dyn Fn(&Worded, usize) -> WordKind + Sync),
    /// The values that trainers have marked as private.
    pub private: Vec<Needle>,
}

/// Why no draft was written. Whatever the operator has typed stays as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DraftingError {
    /// The settings have no `[drafting]`.
    #[error("drafting is off; name a language model under [drafting], as docs/drafting.md says")]
    Off,
    /// The operator's own words would not fit in the prompt.
    #[error(
        "the {what} can be {most} characters at most; shorten that, or raise drafting.prompt_characters"
    )]
    TooLong {
        /// Which of them.
        what: &'static str,
        /// The limit.
        most: usize,
    },
    /// The key or the certificate authorities could not be had.
    #[error("{0}")]
    Setup(String),
    /// No connection could be made or kept.
    #[error(
        "the connection to the language model at {host} failed ({cause}); check that it is running, and drafting.url"
    )]
    Connection {
        /// Its host and port.
        host: String,
        /// What the system said.
        cause: String,
    },
    /// It was silent, or did not finish.
    #[error("the language model {0}; try again, or raise drafting.timeout_seconds")]
    Slow(String),
    /// It answered with an error.
    #[error("the language model's server {said}; {remedy}")]
    Refused {
        /// Its status, and its own words.
        said: String,
        /// What to do.
        remedy: String,
    },
    /// What came is not this protocol.
    #[error(
        "the server's answer is not a chat completion; check that drafting.url is an OpenAI-compatible API, which usually ends in /v1"
    )]
    NotChat,
    /// What came is no reply.
    #[error("the language model {0}, so its draft was dropped; try again, or use a larger model")]
    Unusable(&'static str),
}

type Result<T, E = DraftingError> = std::result::Result<T, E>;
