//! Reads a desk's history and its waiting requests from the files that it already has.
//!
//! [`events`] is the one way in. Rows that hold a whole pair stream straight through. Mail, and
//! tables with a message a row, take two passes: the first keeps a few hashes of each message and
//! threads them, and the second reads in full only the messages that are wanted.

mod columns;
mod conversations;
mod dates;
mod delimited;
mod events;
pub mod export;
mod json;
pub mod jsonl;
mod likely_staff;
mod rows;
mod skipped;
mod sources;
mod threading;
mod tickets;
mod workbook;

use std::{panic, path::PathBuf, sync::mpsc, thread};

use jiff::Timestamp;

pub use columns::Column;
pub use dates::{DateColumn, DateOrder};
pub use events::{Event, LeftOut};
pub use likely_staff::LikelyStaff;
pub use skipped::{Reason, Skipped};

use self::{
    conversations::Conversations,
    events::{Halt, Output},
    sources::{Format, Source},
};
use crate::{
    mail::{People, Staff},
    records::Message,
};

/// The largest row of a table or JSON record that is read, in megabytes.
pub const MAX_RECORD_MB: usize = 16;

/// What a reader found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "records stream past one at a time")]
pub enum Record {
    /// A customer's message and the reply that it got.
    Pair {
        /// What the customer wrote.
        request: Message,
        /// What the desk answered.
        reply: Message,
        /// The reply makes no sense without its quotations.
        needs_quotes: bool,
    },
    /// A customer's message with no reply.
    Request(Message),
    /// A bounce, an absence notice, a receipt or list mail.
    Automatic(Message),
}

impl Record {
    /// The message that came to the desk.
    pub fn incoming(&self) -> &Message {
        match self {
            Self::Pair { request, .. } | Self::Request(request) | Self::Automatic(request) => {
                request
            }
        }
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let size =
            |one: &Message| one.content.text.len() + one.original.as_ref().map_or(0, Vec::len);
        size(self.incoming()) + if let Self::Pair { reply, .. } = self { size(reply) } else { 0 }
    }
}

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
    /// The encoding of tables with no byte-order mark, if it is not UTF-8.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Requests written before this moment are left out.
    pub since: Option<Timestamp>,
    /// Requests written at or after this moment are left out.
    pub before: Option<Timestamp>,
    /// Whatever these people asked or answered is left out.
    pub excluded: People,
}

/// Everything in some files and folders. A path of `-` is standard input.
///
/// Reading runs a little ahead on a thread of its own, and stops when the iterator is dropped.
pub fn events(paths: Vec<PathBuf>, options: Options) -> impl Iterator<Item = Event> {
    const BATCH_EVENTS: usize = 1000;
    const BATCH_BYTES: usize = 4 << 20;
    let (sender, receiver) = mpsc::sync_channel(4);
    let mut reader = Some(thread::spawn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        read(&paths, &options, |event| {
            match &event {
                Event::Record(record) => bytes += record.size(),
                Event::Progress { .. } => bytes = BATCH_BYTES,
                _ => {}
            }
            batch.push(event);
            if batch.len() >= BATCH_EVENTS || bytes >= BATCH_BYTES {
                bytes = 0;
                sender.send(std::mem::take(&mut batch)).map_err(|_| Halt::Stopped)?;
            }
            Ok(())
        });
        sender.send(batch).ok();
    }));
    // A reader that died must not pass for one that reached the end.
    let end = std::iter::from_fn(move || panic::resume_unwind(reader.take()?.join().err()?));
    receiver.into_iter().flatten().chain(end)
}

fn read(paths: &[PathBuf], options: &Options, mut sink: impl FnMut(Event) -> Result<(), Halt>) {
    let mut out = Output::new(options, &mut sink);
    let mut conversations = Conversations::new(options);
    let found = paths.iter().flat_map(|path| sources::find(path));
    for source in found {
        let outcome = match source {
            Ok(source) => match read_source(&source, &mut conversations, &mut out) {
                Err(Halt::Refused(reason)) => out.send(source.refusal(reason)),
                other => other,
            },
            Err(event) => out.send(*event),
        };
        if outcome.is_err() {
            return;
        }
    }
    // Only the sink can halt this, and it knows that it did.
    let _ = conversations.finish(&mut out);
}

fn read_source(
    source: &Source,
    conversations: &mut Conversations,
    out: &mut Output,
) -> Result<(), Halt> {
    match source.format()? {
        Format::Empty { expected: true } => Ok(()),
        Format::Empty { .. } => out.send(Event::Damaged(source.skipped(None, Reason::EmptyFile))),
        Format::Mail => conversations.add_mail(source, out),
        Format::Mbox => conversations.add_mbox(source, out),
        Format::Table(table) => rows::read(source, table, conversations, out),
    }
}

#[cfg(test)]
mod tests;
