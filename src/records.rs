//! The records that every layer shares. This module depends on no other.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What makes two messages, or two pairs, the same: the day in two bytes, and then a hash. The day
/// keeps neighbours in time together in an index, which makes a large import several times faster.
pub type Identity = [u8; 32];

/// What a customer wrote, with whatever is known about them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inquiry {
    /// The id that the source gave it, such as a ticket number. Not unique.
    pub source_id: Option<String>,
    /// When it was written.
    pub date: Option<Timestamp>,
    /// The customer's name.
    pub customer: Option<String>,
    /// The customer's e-mail address.
    pub email: Option<String>,
    /// The subject line, or nothing.
    pub subject: String,
    /// What the customer newly wrote, without quoted history.
    pub text: String,
    /// Whether it continues a conversation, as "thanks, that worked" does.
    pub follow_up: bool,
}

impl Inquiry {
    /// What [`Message::identity`] is for a message with no attachments. An export keeps it.
    pub fn identity(&self) -> Identity {
        self.identity_with(&[])
    }

    fn identity_with(&self, attachments: &[Attachment]) -> Identity {
        let attachments = attachments.iter().map(|attachment| attachment.hash.as_str());
        self.digest(std::iter::once(self.text.as_str()).chain(attachments))
    }

    /// The same words in answer to the same message are one pair, by whichever way they come.
    pub fn pair_identity(&self, response: &str) -> Identity {
        dated(
            self.date,
            blake3::Hasher::new().update(&self.identity()).update(response.trim().as_bytes()),
        )
    }

    /// The subject and the text, run together.
    pub fn words(&self) -> String {
        format!("{} {}", self.subject, self.text)
    }

    /// Hashes who wrote it, when and under which id and subject, followed by `rest`.
    fn digest<'a>(&self, rest: impl IntoIterator<Item = &'a str>) -> Identity {
        let author = self.email.as_ref().or(self.customer.as_ref());
        let author = author.map(|author| author.to_lowercase()).unwrap_or_default();
        let date = self.date.map(|date| date.as_second().to_string()).unwrap_or_default();
        let mut words = Vec::with_capacity(self.text.len() + 256);
        let mut add = |field: &str| {
            // Line ends and wrapping change from one export to the next; words do not.
            for word in field.split_ascii_whitespace() {
                words.extend_from_slice(word.as_bytes());
                words.push(b' ');
            }
            words.push(b'\n');
        };
        add(self.source_id.as_deref().unwrap_or_default());
        add(&author);
        add(&date);
        add(&self.subject);
        rest.into_iter().for_each(add);
        dated(self.date, blake3::Hasher::new().update(&words))
    }
}

fn dated(date: Option<Timestamp>, hasher: &blake3::Hasher) -> Identity {
    let day = date.map_or(0, |date| date.as_second() / 86_400) as u16;
    let mut identity: Identity = hasher.finalize().into();
    identity[..2].copy_from_slice(&day.to_be_bytes());
    identity
}

/// What a message is known by however its text is decoded and cut: the day, and then hashes of its
/// heading and of its body as they came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub Identity);

impl Fingerprint {
    const BODY: std::ops::Range<usize> = 16..32;

    /// Line ends, and the marks with which an mbox escapes a line, play no part.
    pub fn new<'a>(
        date: Option<Timestamp>,
        heading: impl IntoIterator<Item = &'a [u8]>,
        body: impl IntoIterator<Item = &'a [u8]>,
    ) -> Self {
        fn hash<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> blake3::Hasher {
            let mut bytes = Vec::new();
            for field in fields {
                let mut start = 0;
                for end in memchr::memchr_iter(b'\n', field).chain([field.len()]) {
                    let line = field[start..end].trim_ascii();
                    bytes.extend(&line[line.iter().take_while(|&&byte| byte == b'>').count()..]);
                    start = end + 1;
                }
                bytes.push(b'\n');
            }
            let mut hasher = blake3::Hasher::new();
            hasher.update(&bytes);
            hasher
        }
        let mut whole = dated(date, &hash(heading));
        whole[Self::BODY].copy_from_slice(&hash(body).finalize().as_bytes()[Self::BODY]);
        Self(whole)
    }

    /// Whether both messages have the same body, as a reply that was sent twice has.
    pub fn has_body_of(self, other: Self) -> bool {
        self.0[Self::BODY] == other.0[Self::BODY]
    }

    /// Of this message with another's body after its own.
    pub fn followed_by(mut self, next: Self) -> Self {
        let both = blake3::hash(&[&self.0[Self::BODY], &next.0[Self::BODY]].concat());
        self.0[Self::BODY].copy_from_slice(&both.as_bytes()[Self::BODY]);
        self
    }
}

/// The mailbox that an address delivers to: `Jo+gym@example.com` is `jo@example.com`.
pub fn mailbox_of(address: &str) -> String {
    let (name, domain) = address.rsplit_once('@').unwrap_or((address, ""));
    format!("{}@{domain}", name.split('+').next().unwrap_or(name)).to_lowercase()
}

/// The store's key for a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PairId(pub i64);

impl PairId {
    /// Whether it is an example of a trainer's written answer, which the store does not hold as a pair.
    pub fn is_written_answer(self) -> bool {
        self.0 < 0
    }
}

/// A place in the log of changes that affect learning. Zero is before the first entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LogPosition(pub i64);

/// A customer's message and the reply that it got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The store's key.
    pub id: PairId,
    /// What the customer wrote.
    pub inquiry: Inquiry,
    /// The body of the reply, without an appended signature or quotation.
    pub response: String,
    /// Who chose the reply's words.
    pub origin: Origin,
    /// The reply is not offered after this moment, as for an outage notice.
    pub use_until: Option<Timestamp>,
    /// The reply makes no sense without its quotations: it is searchable, but never offered whole.
    pub needs_quotes: bool,
}

/// How a reply came to be worded as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// Brought in from the desk's history.
    Imported,
    /// A candidate sent as it was shown, or with only its slots filled.
    Accepted,
    /// A candidate that the operator changed.
    Edited,
    /// Written afresh.
    Written,
    /// A language model's draft, sent as it stood or with only its slots filled.
    Drafted,
    /// A language model's draft that the operator changed.
    DraftEdited,
}

impl Origin {
    /// Whether a person chose the reply's words. Only then is it evidence of what people write.
    pub fn is_independent(self) -> bool {
        matches!(self, Self::Imported | Self::Edited | Self::Written)
    }

    /// Whether it began as a language model's draft.
    pub fn is_drafted(self) -> bool {
        matches!(self, Self::Drafted | Self::DraftEdited)
    }
}

/// One of the four ways of producing a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Retrieves the reply to a similar past request.
    DocRet,
    /// Predicts a kind of reply, and offers a whole reply of that kind.
    DocPred,
    /// Predicts stock sentences and puts them together.
    SentPred,
    /// Predicts sentences, and retrieves those that match the request's own words.
    SentHybrid,
}

impl Method {
    /// Every method, in the order in which candidates are listed.
    pub const ALL: [Self; 4] = [Self::DocRet, Self::DocPred, Self::SentPred, Self::SentHybrid];

    /// The method's place in [`Method::ALL`].
    pub fn index(self) -> usize {
        self as usize
    }

    /// The name in JSON and on the command line, such as `doc-ret`.
    pub fn key(self) -> &'static str {
        ["doc-ret", "doc-pred", "sent-pred", "sent-hybrid"][self.index()]
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["Doc-Ret", "Doc-Pred", "Sent-Pred", "Sent-Hybrid"][self.index()])
    }
}

/// A name that belongs to none of the four methods.
#[derive(Debug, thiserror::Error)]
#[error("no method is called {0:?}; use doc-ret, doc-pred, sent-pred or sent-hybrid")]
pub struct UnknownMethod(String);

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|method| method.key().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownMethod(name.to_owned()))
    }
}

/// One message as a reader hands it over, whether from a customer or from the desk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// Its author, date, subject and new text. For a reply, `customer` and `email` name the staff.
    pub content: Inquiry,
    /// The file or mailbox that it came from.
    pub source: String,
    /// What a reply needs from its mail headers. Empty for a row of a table.
    pub envelope: Envelope,
    /// What was attached.
    pub attachments: Vec<Attachment>,
    /// The mail as it arrived, quotations and all.
    pub original: Option<Vec<u8>>,
    /// What operators should know of it, and no customer may see.
    pub notes: Vec<Note>,
    /// None if its text is taken as it stands.
    pub fingerprint: Option<Fingerprint>,
    /// What format 1 would have stored for it, where that may differ. Such a desk knows the mail
    /// that it has fetched or erased by hashes of this alone.
    pub former: Option<Box<Reading>>,
}

/// What was made of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Its author, date, subject and new text.
    pub content: Inquiry,
    /// What was attached.
    pub attachments: Vec<Attachment>,
}

/// An internal note that comes with a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Who wrote it.
    pub author: String,
    /// What it says.
    pub text: String,
}

impl Note {
    /// One that the program writes.
    pub fn by_the_desk(text: &str) -> Self {
        Self { author: "replydesk".to_owned(), text: text.to_owned() }
    }
}

impl Message {
    /// What makes two messages the same one: the source's id, the correspondent, the date, the
    /// subject, the body and the attachments. The file that it came from plays no part.
    pub fn identity(&self) -> Identity {
        self.content.identity_with(&self.attachments)
    }

    /// Its identity in format 1.
    pub fn former_identity(&self) -> Identity {
        let former = self.former.as_ref().map(|it| it.content.identity_with(&it.attachments));
        former.unwrap_or_else(|| self.identity())
    }

    /// Every hash under which a desk may know it, its identity first.
    pub fn aliases(&self) -> Vec<Identity> {
        let former = self.former.as_ref().map(|_| self.former_identity());
        let fingerprint = self.fingerprint.map(|it| it.0);
        [Some(self.identity()), fingerprint, former].into_iter().flatten().collect()
    }

    /// The identity of the pair that it makes with a reply, and then any other that it had in format 1.
    pub fn pair_identities(&self, reply: &Self) -> [Identity; 2] {
        let own = self.content.pair_identity(&reply.content.text);
        let is_revised = self.former.is_some() || reply.former.is_some();
        let former =
            is_revised.then(|| self.former_content().pair_identity(&reply.former_content().text));
        [own, former.unwrap_or(own)]
    }

    fn former_content(&self) -> &Inquiry {
        self.former.as_ref().map_or(&self.content, |former| &former.content)
    }

    /// Its content, to be changed in a way that format 1 did not.
    pub fn revise(&mut self) -> &mut Inquiry {
        let Self { content, attachments, former, .. } = self;
        former.get_or_insert_with(|| {
            Box::new(Reading { content: content.clone(), attachments: attachments.clone() })
        });
        content
    }

    /// Adds what its author wrote next, before any reply.
    pub fn append(&mut self, next: Self) {
        if next.former.is_some() {
            self.revise();
        }
        if let Some(former) = &mut self.former {
            former.content.text += &format!("\n\n{}", next.former_content().text);
        }
        self.content.text += &format!("\n\n{}", next.content.text);
        self.fingerprint =
            self.fingerprint.zip(next.fingerprint).map(|(own, next)| own.followed_by(next));
    }
}

/// The mail headers that place a message in a conversation. Ids have no angle brackets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    /// Its Message-ID.
    pub message_id: Option<String>,
    /// The ids in References and then In-Reply-To, oldest first.
    pub references: Vec<String>,
    /// The addresses in To.
    pub to: Vec<String>,
    /// The addresses in Cc.
    pub cc: Vec<String>,
    /// The addresses in Reply-To beside the customer's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reply_to: Vec<String>,
    /// What Outlook knows its conversation by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<OutlookThread>,
    /// A colleague forwarded it, and may have written into its text. No reply quotes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_relayed: bool,
}

/// The Thread-Index and Thread-Topic headers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutlookThread {
    /// In base64.
    pub index: String,
    /// The conversation's first subject.
    pub topic: Option<String>,
}

/// A file attached to a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// The name that the sender gave it.
    pub name: String,
    /// Its decoded size in bytes.
    pub size: u64,
    /// The BLAKE3 hash of its decoded bytes, in hexadecimal.
    pub hash: String,
}

/// An answer that is to be approved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NewAnswer {
    /// What operators are to call it. If this is empty, it is named after its text.
    pub name: String,
    /// Its text, with markers or other systems' placeholders for its slots.
    pub text: String,
    /// Requests that it answers.
    pub examples: Vec<String>,
}

/// A help article that has been imported.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HelpPage {
    /// Its title.
    pub title: String,
    /// Its address, if that is known.
    pub url: Option<String>,
    /// Its text, without markup.
    pub text: String,
}
