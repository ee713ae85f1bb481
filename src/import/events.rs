//! What reading reports, and the filters that every record passes on its way out.

use std::fmt;

use super::{
    options::{Options, Purpose},
    record::Record,
    skipped::{Reason, Skipped},
};
use crate::records::Message;

/// One thing that reading has to say.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is a record")]
pub enum Event {
    /// A record that was asked for.
    Record(Record),
    /// A sound record that is not wanted.
    LeftOut(LeftOut),
    /// A record that could not be read.
    Skipped(Skipped),
    /// A record or a file that was read, though something seems to be missing from it.
    Damaged(Skipped),
    /// A file that was named and could not be read.
    Refused(Skipped),
    /// Something that was guessed about a file, or that it cannot show.
    Notice(String),
    /// People who answer like staff but were not named.
    LikelyStaff {
        /// The likeliest first.
        people: Vec<LikelyStaff>,
        /// No message at all was from staff, so nothing could be paired.
        none_known: bool,
    },
    /// How far a long step has come, in bytes.
    Progress {
        /// What is being done, in one word.
        step: &'static str,
        /// The bytes dealt with.
        done: u64,
        /// The bytes in this step.
        total: u64,
    },
}

/// Someone who answers like staff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LikelyStaff {
    /// Their address or, in a table, their name.
    pub who: String,
    /// How many different people they answered.
    pub answered: usize,
}

/// Why a sound record is not wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    /// A request with no reply, in a history.
    Unanswered,
    /// A customer's message that the desk answered, or whose sequel it answered.
    Answered,
    /// Bounces, absence notices, receipts and list mail, in a history.
    Automatic,
    /// A ticket system's private note or own message.
    Private,
    /// A draft, spam, a chat or deleted mail.
    Discarded,
    /// A message from staff, among requests.
    FromStaff,
    /// A staff message whose request is not in the files.
    NoRequest,
    /// A staff message that follows another one.
    FurtherReply,
    /// A staff message that did not go to the customer.
    Internal,
    /// A pair in which one side has no words.
    Empty,
    /// Outside the dates asked for.
    Date,
    /// By or to someone excluded.
    Author,
}

impl LeftOut {
    /// Its name in JSON, and in words.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Unanswered => ("unanswered", "unanswered"),
            Self::Answered => ("answered", "in a conversation that was answered later"),
            Self::Automatic => ("automatic", "automatic mail"),
            Self::Private => ("private", "private notes and system messages"),
            Self::Discarded => ("discarded", "drafts, spam, chats and deleted mail"),
            Self::FromStaff => ("from_staff", "written by staff"),
            Self::NoRequest => (
                "no_request",
                "from staff, with no request in these files (name Inbox and Sent together)",
            ),
            Self::FurtherReply => ("further_reply", "from staff, after another reply"),
            Self::Internal => ("internal", "from staff, not sent to the customer"),
            Self::Empty => ("empty", "with no text in the request or in the reply"),
            Self::Date => ("date", "outside the dates"),
            Self::Author => ("author", "by an excluded author"),
        }
    }

    /// Its name in JSON.
    pub fn key(self) -> &'static str {
        self.names().0
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().1)
    }
}

/// Why a file is not read to its end.
#[derive(Debug)]
pub(super) enum Halt {
    /// Whoever is listening has heard enough.
    Stopped,
    /// The file cannot be read.
    Refused(Reason),
}

impl<T: Into<Reason>> From<T> for Halt {
    fn from(reason: T) -> Self {
        Self::Refused(reason.into())
    }
}

pub(super) struct Output<'a> {
    pub options: &'a Options,
    sink: &'a mut dyn FnMut(Event) -> Result<(), Halt>,
}

impl<'a> Output<'a> {
    pub fn new(options: &'a Options, sink: &'a mut dyn FnMut(Event) -> Result<(), Halt>) -> Self {
        Self { options, sink }
    }

    pub fn send(&mut self, event: Event) -> Result<(), Halt> {
        let event = match event {
            Event::Record(record) => self.sift(record).map_or_else(Event::LeftOut, Event::Record),
            other => other,
        };
        (self.sink)(event)
    }

    fn sift(&self, record: Record) -> Result<Record, LeftOut> {
        let Options { purpose, since, before, excluded, .. } = self.options;
        let (request, reply) = match &record {
            Record::Pair { request, reply, .. } => (request, Some(reply)),
            Record::Request(message) | Record::Automatic(message) => (message, None),
        };
        let outside =
            |date| since.is_some_and(|at| date < at) || before.is_some_and(|at| date >= at);
        if request.content.date.is_some_and(outside) {
            return Err(LeftOut::Date);
        }
        let is_excluded = |Message { content, .. }: &Message| {
            content.email.iter().chain(&content.customer).any(|who| excluded.include(who))
        };
        if is_excluded(request) || reply.is_some_and(is_excluded) {
            return Err(LeftOut::Author);
        }
        match (purpose, record) {
            (Purpose::Requests, Record::Pair { request, .. }) => Ok(Record::Request(request)),
            (Purpose::History, Record::Request(_)) => Err(LeftOut::Unanswered),
            (Purpose::History, Record::Automatic(_)) => Err(LeftOut::Automatic),
            (_, Record::Pair { request: Message { content, .. }, reply, .. })
                if reply.content.text.is_empty()
                    || content.text.is_empty() && content.subject.is_empty() =>
            {
                Err(LeftOut::Empty)
            }
            (_, record) => Ok(record),
        }
    }
}
