//! Reads a desk's history and its waiting requests from the files that it already has.
//!
//! [`events()`] is the one way in. Each step knows only those before it: `sources` finds and unpacks
//! files, `readers` yield their rows, `tables` says what the rows mean, and `conversations` threads
//! messages into pairs. Rows that hold a whole pair stream straight through. Mail, and tables with a
//! message a row, take two passes: the first keeps a few hashes of each message and threads them,
//! and the second reads in full only the messages that are wanted.

mod conversations;
mod dates;
mod events;
pub mod export;
pub mod jsonl;
mod options;
mod readers;
mod record;
mod skipped;
mod sources;
mod tables;
mod texts;

use std::{panic, path::PathBuf, sync::mpsc, thread};

pub use dates::{DateColumn, DateOrder};
pub use events::{Event, LeftOut, LikelyStaff};
pub use options::{Column, Options, Purpose};
pub use record::Record;
pub use skipped::{Reason, Skipped};
pub use texts::{TextOptions, Texts, canned_replies, help_pages};

use self::{
    conversations::Conversations,
    events::{Halt, Output},
    sources::{Format, Source, Table},
    tables::Item,
};
use crate::mail::{Mail, Role};

/// So many pairs of a table are looked at together, to see which endings repeat.
const PAIRS_AT_A_TIME: usize = 500;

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
    for source in paths.iter().flat_map(|path| sources::find(path)) {
        let outcome = match source {
            Ok(source) => read_source(&source, &mut conversations, &mut out),
            Err(unreadable) => out.send(Event::Refused(unreadable)),
        };
        if outcome.is_err() {
            return;
        }
    }
    // Only the sink can halt this, and it knows that it did.
    let _ = conversations.finish(&mut out);
}

/// A stray file in a folder is one bad record. A file that was named is a failure.
fn read_source(
    source: &Source,
    conversations: &mut Conversations,
    out: &mut Output,
) -> Result<(), Halt> {
    let outcome = source.format().map_err(Halt::from).and_then(|format| match format {
        Format::Empty { expected: true } => Ok(()),
        Format::Empty { .. } => out.send(Event::Damaged(source.skipped(None, Reason::EmptyFile))),
        Format::Mail { offset, length } => conversations.add_mail(source, offset, length, out),
        Format::Mbox => conversations.add_mbox(source, out),
        Format::Table(table) => read_table(source, table, conversations, out),
        Format::Packed(packing) => {
            let (inner, fault) = source.unpack(packing);
            inner.iter().try_for_each(|inner| read_source(inner, conversations, out))?;
            fault.map_or(Ok(()), |reason| Err(reason.into()))
        }
    });
    match outcome {
        Err(Halt::Refused(reason)) if source.is_found() => {
            out.send(Event::Skipped(source.skipped(None, reason)))
        }
        Err(Halt::Refused(reason)) => out.send(Event::Refused(source.skipped(None, reason))),
        other => other,
    }
}

fn read_table(
    source: &Source,
    table: Table,
    conversations: &mut Conversations,
    out: &mut Output,
) -> Result<(), Halt> {
    let (options, mut held) = (out.options, Vec::new());
    let mut footers = options.footers.clone();
    let mut release = |held: &mut Vec<Record>, out: &mut Output| {
        for record in held.iter() {
            if let Record::Pair { reply, .. } = record {
                footers.observe(reply.content.email.as_deref(), &reply.content.text);
            }
        }
        held.drain(..).try_for_each(|mut record| {
            if let Record::Pair { reply, .. } = &mut record {
                let mut mail = Mail::new(std::mem::take(reply), Role::Staff);
                mail.tidy(&footers);
                *reply = mail.message;
            }
            out.send(Event::Record(record))
        })
    };
    let outcome = tables::read(source, table, options, &mut |item| match item {
        // The product's own format has been tidied already, and has no fingerprint.
        Item::Record(record) if record.incoming().fingerprint.is_none() => {
            out.send(Event::Record(record))
        }
        Item::Record(record) => {
            let is_large = record.size() > 1 << 20;
            held.push(record);
            if is_large || held.len() >= PAIRS_AT_A_TIME { release(&mut held, out) } else { Ok(()) }
        }
        Item::Message(message) => conversations.add_row(source, message),
        Item::Mail(raw) => conversations.add_written_mail(source, &raw, out),
        Item::Private => out.send(Event::LeftOut(LeftOut::Private)),
        Item::Fault(line, reason) => out.send(Event::Skipped(source.skipped(Some(line), reason))),
        Item::Notice(notice) => out.send(Event::Notice(format!("{}: {notice}", source.name))),
    });
    release(&mut held, out).and(outcome)
}

#[cfg(test)]
mod tests;
