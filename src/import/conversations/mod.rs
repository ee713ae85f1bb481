//! The first pass over mail and over tables with a message a row: what threading needs to know of
//! each message.

mod likely_staff;
mod places;
mod second_pass;
mod threading;

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use rustc_hash::{FxHashMap, FxHashSet};

use self::{
    places::{Files, Holder, Place},
    threading::{Key, Post},
};
use super::{
    events::{Event, Halt, LeftOut, Output},
    options::Options,
    skipped::Reason,
    sources::Source,
    tables::RowMessage,
};
use crate::mail::{
    self, Automatic, Heading, MAX_MESSAGE_MB, MailError, Role, Staff, Stance, domain, mbox, topic,
};

/// Further back than this, a reference adds nothing that the first of the thread does not.
const NEAREST_ANCESTORS: usize = 3;

/// Progress is reported each time this many more bytes have been read.
const PROGRESS_BYTES: u64 = 4 << 20;

/// A colleague's mail that holds a customer's.
struct Forward {
    at: usize,
    customer: Key,
    topic: Key,
}

/// Every message met so far. Texts stay on disk, so that memory does not grow with their size.
pub(super) struct Conversations<'a> {
    options: &'a Options,
    files: Files,
    posts: Vec<Post>,
    places: Vec<Place>,
    forwards: Vec<Forward>,
    /// The authors who might be staff.
    names: FxHashMap<Key, Box<str>>,
}

/// Whether a mail from staff is meant for the desk's queue, and is not the desk's own to a customer.
fn is_for_desk(heading: &Heading, staff: &Staff) -> bool {
    let recipients = || heading.envelope.to.iter().chain(&heading.envelope.cc);
    let is_colleague = |to: &String| staff.include(to) || domain(to) == domain(&heading.sender);
    let is_inside = recipients().next().is_some() && recipients().all(|to| staff.include(to));
    let is_own = staff.is_desk(&heading.sender);
    recipients().any(|to| staff.is_desk(to) && is_colleague(to)) && (is_inside || !is_own)
        || !staff.knows_desk() && heading.stance == Stance::Forward && is_inside && !is_own
}

impl<'a> Conversations<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (files, posts, places, forwards, names) = Default::default();
        Self { options, files, posts, places, forwards, names }
    }

    /// Adds a file that holds one message, at an offset and with at most this length.
    pub fn add_mail(
        &mut self,
        source: &Source,
        start: u64,
        length: u64,
        out: &mut Output,
    ) -> Result<(), Halt> {
        let mut file = source.open()?;
        let (size, end) = (file.metadata()?.len(), start.saturating_add(length));
        file.seek(SeekFrom::Start(start))?;
        let head = BufReader::new(file.take(length.min(mbox::MAX_HEADER_BYTES as u64)));
        let mbox::Entry { offset, headers, .. } =
            mbox::entries(head).next().ok_or(MailError::NotMail)??;
        if end > size {
            out.send(Event::Damaged(source.skipped(None, Reason::CutShort)))?;
        }
        let (offset, number) = (start + offset, self.files.number(source));
        let place = Place::new(number, Holder::File, offset, end.min(size).saturating_sub(offset));
        self.add(place, &headers)?.map_or(Ok(()), |why| out.send(Event::LeftOut(why)))
    }

    pub fn add_mbox(&mut self, source: &Source, out: &mut Output) -> Result<(), Halt> {
        let file = source.open()?;
        let (total, number) = (file.metadata()?.len(), self.files.number(source));
        for entry in mbox::entries(BufReader::with_capacity(1 << 18, file)) {
            let mbox::Entry { offset, length, line, headers } = entry?;
            let place = Place::new(number, Holder::Mbox(line), offset, length);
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

    /// Adds a table's row that has been written out as mail.
    pub fn add_written_mail(
        &mut self,
        source: &Source,
        raw: &[u8],
        out: &mut Output,
    ) -> Result<(), Halt> {
        let place = self.files.spool(source, Holder::WrittenMail, raw)?;
        self.add(place, raw)?.map_or(Ok(()), |why| out.send(Event::LeftOut(why)))
    }

    /// Notes a mail, or says why it is not wanted.
    fn add(&mut self, place: Place, headers: &[u8]) -> Result<Option<LeftOut>, Reason> {
        if self.files.sources[place.source].discarded {
            return Ok(Some(LeftOut::Discarded));
        }
        if place.length > (MAX_MESSAGE_MB as u64) << 20 {
            return Err(MailError::TooLarge.into());
        }
        let staff = &self.options.staff;
        let heading = Heading::parse(headers, staff)?;
        if heading.discarded {
            return Ok(Some(LeftOut::Discarded));
        }
        let for_desk = is_for_desk(&heading, staff);
        let mut author =
            heading.author.as_ref().map(|author| author.address.clone()).unwrap_or_default();
        let mut role = heading.role;
        // Only the body names the customer behind a form or a forward.
        let may_be_form = heading.may_be_form
            && (heading.is_from_program
                || matches!(role, Role::Staff | Role::Automatic(Automatic::Bulk)));
        let may_be_forward = heading.may_relay && (for_desk || role == Role::Customer);
        if may_be_form || may_be_forward {
            let mail = mail::parse(self.files.read(place)?, "", staff)?;
            (role, author) = (mail.role, mail.message.content.email.unwrap_or(author));
            self.forwards.extend(mail.forwarded.filter(|_| may_be_forward).map(|inner| Forward {
                at: self.posts.len(),
                customer: Key::of(inner.content.email.unwrap_or_default()),
                topic: Key::of(topic(&inner.content.subject)),
            }));
        }
        let recipients = || heading.envelope.to.iter().chain(&heading.envelope.cc);
        let name = heading.author.as_ref().and_then(|author| author.name.as_ref());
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
            author: Key::of(&author),
            name: name.map(|name| Key::of(name.to_lowercase())),
            has_address: true,
            recipients: recipients().chain(&heading.recipient_names).map(Key::of).collect(),
            goes_outside: recipients()
                .any(|to| !staff.include(to) && domain(to) != domain(&author)),
            for_desk,
            open_list: heading.open_list.as_ref().map(Key::of),
            date: self.date(heading.date),
            role,
            stance: heading.stance,
        };
        self.push(post, place, &author);
        Ok(None)
    }

    pub fn add_row(&mut self, source: &Source, row: RowMessage) -> Result<(), Halt> {
        let bytes = postcard::to_stdvec(&row.text).map_err(io::Error::other)?;
        let place = self.files.spool(source, Holder::Row(row.role), &bytes)?;
        let (number, content) = (place.source, &row.text.content);
        // Two exports may both number from 1, and one may number each ticket's messages from 1.
        let key = |id: &String| Key::of((number, &row.conversation, id));
        let author = content.email.as_ref().or(content.customer.as_ref());
        let author = author.map(|author| author.to_lowercase()).unwrap_or_default();
        let post = Post {
            id: row.id.as_ref().map(key),
            ancestors: row.parent.iter().map(key).collect(),
            ticket: row.conversation.as_ref().map(|ticket| Key::of((number, ticket))),
            topics: [None; 2],
            author: Key::of(&author),
            name: None,
            recipients: row.recipients.iter().map(Key::of).collect(),
            has_address: content.email.is_some(),
            goes_outside: false,
            for_desk: false,
            open_list: None,
            date: self.date(content.date),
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

    /// Has each forward stand for the customer's mail in it, unless it continues a conversation that
    /// is in the files, of which it is then only a remark.
    fn adopt_forwards(&mut self) {
        if self.forwards.is_empty() {
            return;
        }
        let ids: FxHashSet<Key> = self.posts.iter().filter_map(|post| post.id).collect();
        for Forward { at, customer, topic } in self.forwards.drain(..) {
            let post = &mut self.posts[at];
            if post.role == Role::Customer || !post.ancestors.iter().any(|id| ids.contains(id)) {
                (post.role, post.stance, post.author, post.name) =
                    (Role::Customer, Stance::Opening, customer, None);
                (post.topics[0], self.places[at].is_forward) = (Some(topic), true);
            }
        }
    }

    fn push(&mut self, post: Post, place: Place, author: &str) {
        if (post.stance == Stance::Reply || post.ticket.is_some()) && !author.is_empty() {
            self.names.entry(post.author).or_insert_with(|| author.into());
        }
        self.posts.push(post);
        self.places.push(place);
    }
}
