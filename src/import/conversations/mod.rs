//! The first pass over mail and over tables with a message a row: where each message lies, and
//! what threading needs to know of it.

mod second_pass;

use std::{
    fs::File,
    io::{BufReader, BufWriter, Read, Seek, Write},
};

use rustc_hash::FxHashMap;

use super::{
    Event, LeftOut, Options, Reason,
    events::{Halt, Output},
    rows::RowMessage,
    sources::Source,
    threading::{Key, Post},
};
use crate::mail::{Heading, MAX_MESSAGE_MB, MailError, Role, Stance, domain, mbox};

/// Further back than this, a reference adds nothing that the first of the thread does not.
const NEAREST_ANCESTORS: usize = 3;

/// Progress is reported each time this many more bytes have been read.
const PROGRESS_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    /// A file with one message.
    File,
    /// An mbox, from this line.
    Mbox(u64),
    /// The temporary file that holds tables' rows. This one was written in this role.
    Spool(Role),
}

#[derive(Clone, Copy)]
struct Place {
    source: usize,
    holder: Holder,
    offset: u64,
    length: u64,
}

impl Place {
    fn line(&self) -> Option<u64> {
        if let Holder::Mbox(line) = self.holder { Some(line) } else { None }
    }
}

/// Every message met so far. Texts stay on disk, so that memory does not grow with their size.
pub(super) struct Conversations<'a> {
    options: &'a Options,
    sources: Vec<Source>,
    posts: Vec<Post>,
    places: Vec<Place>,
    /// The authors who might be staff.
    names: FxHashMap<Key, Box<str>>,
    /// The rows' texts, and how many bytes they take.
    spool: Option<(BufWriter<File>, u64)>,
}

impl<'a> Conversations<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (sources, posts, places) = (Vec::new(), Vec::new(), Vec::new());
        Self { options, sources, posts, places, names: FxHashMap::default(), spool: None }
    }

    /// Adds a file that holds one message.
    pub fn add_mail(&mut self, source: &Source, out: &mut Output) -> Result<(), Halt> {
        let mut file = source.open()?;
        let Some(entry) =
            mbox::entries(BufReader::new((&file).take(mbox::MAX_HEADER_BYTES as u64))).next()
        else {
            return Err(MailError::NotMail.into());
        };
        let mbox::Entry { offset, headers, .. } = entry?;
        let length = file.seek(std::io::SeekFrom::End(0))?.saturating_sub(offset);
        let place = Place { source: self.number(source), holder: Holder::File, offset, length };
        self.add(place, &headers)?.map_or(Ok(()), |why| out.send(Event::LeftOut(why)))
    }

    pub fn add_mbox(&mut self, source: &Source, out: &mut Output) -> Result<(), Halt> {
        let file = source.open()?;
        let (total, number) = (file.metadata()?.len(), self.number(source));
        for entry in mbox::entries(BufReader::with_capacity(1 << 18, file)) {
            let mbox::Entry { offset, length, line, headers } = entry?;
            let place = Place { source: number, holder: Holder::Mbox(line), offset, length };
            match self.add(place, &headers) {
                Ok(None) => {}
                Ok(Some(why)) => out.send(Event::LeftOut(why))?,
                Err(reason) => out.send(Event::Skipped(source.skipped(Some(line), reason)))?,
            }
            if offset / PROGRESS_BYTES != (offset + length) / PROGRESS_BYTES {
                out.send(Event::Progress { step: "Threading", done: offset + length, total })?;
            }
        }
        Ok(())
    }

    /// Notes a mail, or says why it is not wanted.
    fn add(&mut self, place: Place, headers: &[u8]) -> Result<Option<LeftOut>, Reason> {
        if let Some(why) = self.sources[place.source].left_out() {
            return Ok(Some(why));
        }
        if place.length > (MAX_MESSAGE_MB as u64) << 20 {
            return Err(MailError::TooLarge.into());
        }
        let staff = &self.options.staff;
        let heading = Heading::parse(headers, staff)?;
        if heading.discarded {
            return Ok(Some(LeftOut::Discarded));
        }
        let author = heading.author.as_ref().map_or("", |author| &author.address);
        let recipients = || heading.envelope.to.iter().chain(&heading.envelope.cc);
        let references = &heading.envelope.references;
        let first = references.first().filter(|_| references.len() > NEAREST_ANCESTORS);
        let topic = Some(heading.topic()).filter(|topic| !topic.is_empty());
        let post = Post {
            id: heading.envelope.message_id.as_ref().map(Key::of),
            ancestors: references
                .iter()
                .rev()
                .take(NEAREST_ANCESTORS)
                .chain(first)
                .map(Key::of)
                .collect(),
            ticket: None,
            topics: [topic.map(Key::of), heading.gmail_thread.as_ref().map(Key::of)],
            author: Key::of(author),
            recipients: recipients().map(Key::of).collect(),
            goes_outside: recipients().any(|to| !staff.include(to) && domain(to) != domain(author)),
            for_desk: recipients().any(|to| staff.is_desk(to))
                && recipients().all(|to| staff.include(to)),
            open_list: heading.open_list.as_ref().map(Key::of),
            date: self.date(heading.date),
            role: heading.role,
            stance: heading.stance,
        };
        self.push(post, place, author);
        Ok(None)
    }

    pub fn add_row(&mut self, source: &Source, row: RowMessage) -> Result<(), Halt> {
        let number = self.number(source);
        let (spool, end) = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert((BufWriter::new(tempfile::tempfile()?), 0)),
        };
        let bytes = postcard::to_stdvec(&row.content).map_err(std::io::Error::other)?;
        spool.write_all(&bytes)?;
        let place = Place {
            source: number,
            holder: Holder::Spool(row.role),
            offset: *end,
            length: bytes.len() as u64,
        };
        *end += place.length;
        // Two exports may both number from 1, and one may number each ticket's messages from 1.
        let key = |id: &String| Key::of((number, &row.conversation, id));
        let author = row.content.email.as_ref().or(row.content.customer.as_ref());
        let author = author.map(|author| author.to_lowercase()).unwrap_or_default();
        let post = Post {
            id: row.id.as_ref().map(key),
            ancestors: row.parent.iter().map(key).collect(),
            ticket: row.conversation.as_ref().map(|ticket| Key::of((number, ticket))),
            topics: [None; 2],
            author: Key::of(&author),
            recipients: Box::default(),
            goes_outside: true,
            for_desk: false,
            open_list: None,
            date: self.date(row.content.date),
            role: row.role,
            stance: if row.parent.is_some() { Stance::Reply } else { Stance::Opening },
        };
        self.push(post, place, &author);
        Ok(())
    }

    /// A message with no date is placed with the one before it.
    fn date(&self, date: Option<jiff::Timestamp>) -> i64 {
        date.map_or_else(|| self.posts.last().map_or(0, |post| post.date), |date| date.as_second())
    }

    fn number(&mut self, source: &Source) -> usize {
        if self.sources.last().is_none_or(|last| last.name != source.name) {
            self.sources.push(source.clone());
        }
        self.sources.len() - 1
    }

    fn push(&mut self, post: Post, place: Place, author: &str) {
        if (post.stance == Stance::Reply || post.ticket.is_some()) && !author.is_empty() {
            self.names.entry(post.author).or_insert_with(|| author.into());
        }
        self.posts.push(post);
        self.places.push(place);
    }
}
