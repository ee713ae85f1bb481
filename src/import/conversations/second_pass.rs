//! The second pass: reads the messages that threading has shown to be wanted.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

use rayon::prelude::*;

use super::{Conversations, Holder, Place};
use crate::{
    import::{
        Event, LeftOut, Purpose, Reason, Record, Skipped,
        events::{Halt, Output},
        likely_staff,
        threading::{Fate, Threads},
    },
    mail::{self, Mail, Role, Stance, mbox, new_text},
    pattern::{Pattern, pattern},
    records::{Inquiry, Message},
};

/// About this many bytes of messages are in memory, and parsed in parallel, at a time.
const BATCH_BYTES: u64 = 4 << 20;

/// The messages that make one record.
struct Job {
    /// The customer's messages, oldest first, and then any reply.
    posts: Vec<usize>,
    has_reply: bool,
    follow_up: bool,
}

impl Conversations<'_> {
    /// Threads everything that was added, and sends out the records.
    pub fn finish(mut self, out: &mut Output) -> Result<(), Halt> {
        let jobs = self.plan(out)?;
        // Freed now, to make room for the texts.
        (self.posts, self.names) = Default::default();
        let size = |job: &Job| job.posts.iter().map(|&at| self.places[at].length).sum::<u64>();
        let (mut done, total) = (0, jobs.iter().map(size).sum());
        let mut files = OpenFiles::default();
        let mut jobs = jobs.iter().peekable();
        if let Some(Err(error)) = self.spool.as_mut().map(|(spool, _)| spool.flush()) {
            let file = std::env::temp_dir().display().to_string();
            return out.send(Event::Refused(Skipped { file, line: None, reason: error.into() }));
        }
        while jobs.peek().is_some() {
            let (mut batch, end) = (Vec::new(), done + BATCH_BYTES);
            while let Some(job) = jobs.next_if(|_| done < end) {
                let bytes: Vec<_> =
                    job.posts.iter().map(|&at| files.read(&self, self.places[at])).collect();
                done += job.posts.iter().map(|&at| self.places[at].length).sum::<u64>();
                batch.push((job, bytes));
            }
            let events: Vec<_> = batch
                .into_par_iter()
                .flat_map_iter(|(job, bytes)| self.events(job, bytes))
                .collect();
            events.into_iter().try_for_each(|event| out.send(event))?;
            out.send(Event::Progress { step: "Reading", done, total })?;
        }
        Ok(())
    }

    /// Counts the messages that are not wanted, and lists the rest in the order of the files.
    fn plan(&self, out: &mut Output) -> Result<Vec<Job>, Halt> {
        let threads = Threads::new(&self.posts);
        let history = self.options.purpose == Purpose::History;
        if history {
            let none_known = !self.posts.iter().any(|post| post.role == Role::Staff);
            let people = likely_staff::propose(&self.posts, &threads, &self.names, none_known);
            let wasted = none_known && self.posts.iter().any(|post| post.role == Role::Customer);
            if wasted || !people.is_empty() {
                out.send(Event::LikelyStaff { people, none_known })?;
            }
        }
        let mut jobs = Vec::new();
        for (at, fate) in threads.fates().into_iter().enumerate() {
            let why = match fate {
                // A colleague may write to the desk, or pass a customer's mail on to it.
                Fate::LeftOut(LeftOut::NoRequest)
                    if !history
                        && self.posts[at].for_desk
                        && self.posts[at].stance != Stance::Reply =>
                {
                    jobs.push(Job { posts: vec![at], has_reply: false, follow_up: false });
                    continue;
                }
                _ if !history && self.posts[at].role == Role::Staff => LeftOut::FromStaff,
                Fate::Answers(mut posts) => {
                    let follow_up = threads.is_follow_up(posts[0]);
                    posts.push(at);
                    jobs.push(Job { posts, has_reply: true, follow_up });
                    continue;
                }
                Fate::Waiting | Fate::LeftOut(LeftOut::Automatic) if !history => {
                    let follow_up = threads.is_follow_up(at);
                    jobs.push(Job { posts: vec![at], has_reply: false, follow_up });
                    continue;
                }
                Fate::Paired if history => continue,
                Fate::Paired => LeftOut::Answered,
                Fate::Waiting => LeftOut::Unanswered,
                Fate::LeftOut(why) => why,
            };
            out.send(Event::LeftOut(why))?;
        }
        Ok(jobs)
    }

    fn events(&self, job: &Job, bytes: Vec<io::Result<Vec<u8>>>) -> Vec<Event> {
        let (mut events, mut mails) = (Vec::new(), Vec::new());
        for (&at, bytes) in job.posts.iter().zip(bytes) {
            let place = self.places[at];
            let skipped = |reason| self.sources[place.source].skipped(place.line(), reason);
            let opens = !job.follow_up && mails.is_empty();
            match bytes.map_err(Reason::from).and_then(|bytes| self.parse(place, bytes, opens)) {
                // Half a request is still worth seeing, but half a reply must not be offered.
                Ok(mail)
                    if mail.cut_short
                        && job.has_reply
                        && mail.role == Role::Staff
                        && mail.message.attachments.is_empty() =>
                {
                    return vec![Event::Skipped(skipped(Reason::CutShort))];
                }
                Ok(mail) => {
                    events
                        .extend(mail.cut_short.then(|| Event::Damaged(skipped(Reason::CutShort))));
                    mails.push(mail);
                }
                Err(reason) => return vec![Event::Skipped(skipped(reason))],
            }
        }
        let reply = mails.pop_if(|_| job.has_reply);
        let request = mails.into_iter().reduce(|mut all, next| {
            all.message.content.text += "\n\n";
            all.message.content.text += &next.message.content.text;
            all
        });
        events.extend(request.map(|Mail { message: mut request, role, .. }| {
            request.content.follow_up = job.follow_up;
            Event::Record(match reply {
                Some(Mail { message, needs_quotes, .. }) => {
                    Record::Pair { request, reply: message, needs_quotes }
                }
                None if matches!(role, Role::Automatic(_)) => Record::Automatic(request),
                None => Record::Request(request),
            })
        }));
        events
    }

    fn parse(&self, place: Place, bytes: Vec<u8>, opens: bool) -> Result<Mail, Reason> {
        // On social networks a reply begins with the customer's handle, which nobody else should get.
        static HANDLES: Pattern = pattern!(r"\A(@\w+\s+)+");
        let source = &self.sources[place.source].name;
        let raw = match place.holder {
            Holder::File => bytes,
            Holder::Mbox(_) => mbox::unescape(bytes),
            Holder::Spool(role) => {
                let mut content: Inquiry =
                    postcard::from_bytes(&bytes).map_err(io::Error::other)?;

                let words = match role {
                    Role::Staff => HANDLES.replace(&content.text, ""),
                    _ => content.text.as_str().into(),
                };
                let new = new_text(&words, if opens { Stance::Opening } else { Stance::Reply });
                let whole = std::mem::replace(&mut content.text, new.text);
                let original = (whole != content.text).then(|| whole.into_bytes());
                let message =
                    Message { content, source: source.clone(), original, ..Message::default() };
                return Ok(Mail {
                    message,
                    role,
                    needs_quotes: new.needs_quotes,
                    cut_short: false,
                });
            }
        };
        Ok(mail::parse(raw, source, &self.options.staff)?)
    }
}

/// The last few files that were read, since requests and replies alternate between Inbox and Sent.
#[derive(Default)]
struct OpenFiles(Vec<(usize, File)>);

impl OpenFiles {
    const KEPT: usize = 8;

    fn read(&mut self, all: &Conversations, place: Place) -> io::Result<Vec<u8>> {
        let mut file =
            match (&all.spool, self.0.iter().position(|(source, _)| *source == place.source)) {
                (Some((spool, _)), _) if matches!(place.holder, Holder::Spool(_)) => {
                    spool.get_ref()
                }
                (_, Some(at)) => &self.0[at].1,
                (_, None) => {
                    self.0.truncate(Self::KEPT - 1);
                    self.0.insert(0, (place.source, all.sources[place.source].open()?));
                    &self.0[0].1
                }
            };
        let mut bytes = vec![0; place.length as usize];
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
