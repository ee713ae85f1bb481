//! How files are to be read.

use jiff::{Timestamp, tz::TimeZone};

use super::dates::DateOrder;
use crate::mail::{Footers, People, Staff};

/// Which records are wanted. The rest are only counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Pairs, to learn from.
    #[default]
    History,
    /// Requests and automatic mail. A row that holds a whole pair gives its request.
    Requests,
}

/// How to read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which records are wanted.
    pub purpose: Purpose,
    /// Who speaks for the desk.
    pub staff: Staff,
    /// Columns whose headings are not among the usual ones.
    pub columns: Vec<(Column, String)>,
    /// The order of day and month, for a table whose dates never show it.
    pub date_order: Option<DateOrder>,
    /// The zone of a table's times that name none, or none that is known. Without it, UTC.
    pub time_zone: Option<TimeZone>,
    /// The encoding of tables with no byte-order mark, if it is not UTF-8.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Requests written before this moment are left out.
    pub since: Option<Timestamp>,
    /// Requests written at or after this moment are left out.
    pub before: Option<Timestamp>,
    /// Whatever these people asked or answered is left out.
    pub excluded: People,
    /// How the desk's earlier mail ends, which shows footers that these files alone would not.
    pub footers: Footers,
}

impl Options {
    /// Whether the user has named the heading of a column, or said that there is none.
    pub(super) fn names(&self, column: Column) -> bool {
        self.columns.iter().any(|(named, _)| *named == column)
    }
}

/// What a column can hold. Earlier ones have the first choice of headings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// The desk's reply.
    Response,
    /// The customer's words or, with a message a row, anyone's.
    Text,
    /// The subject line.
    Subject,
    /// When the request or message was written.
    Date,
    /// The address of the customer or, with a message a row, of the author.
    Email,
    /// The name of the customer or, with a message a row, of the author.
    Author,
    /// The row's own id.
    Id,
    /// The ticket or thread that a message belongs to.
    Conversation,
    /// The id of the message that this one answers.
    Parent,
    /// Which side wrote a message. True means the customer.
    Role,
    /// True if staff wrote a message.
    FromStaff,
    /// Either the side that wrote a message or its author.
    Sender,
    /// True for a private note.
    Private,
    /// False for a private note.
    Public,
    /// The kind of message, which may say that it is a note.
    Kind,
    /// Who wrote the response.
    Agent,
    /// Whether the text is HTML.
    ContentType,
    /// True if the request continues a conversation.
    FollowUp,
    /// True if the response makes no sense without its quotations.
    NeedsQuotes,
    /// Whom a message was sent to.
    Recipients,
    /// Who got a copy of it.
    Copies,
}
