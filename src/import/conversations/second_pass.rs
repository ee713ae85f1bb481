//! The second pass: reads the messages that threading has shown to be wanted.

use std::io;

use rayon::prelude::*;

use super::{
    Conversations, likely_staff,
    places::{Holder, Place},
    threading::{Fate, Threads},
};
use crate::{
    import::{
        events::{Event, Halt, LeftOut, Output},
        options::Purpose,
        record::Record,
        skipped::{Reason, Skipped},
        tables::{RowText, fingerprint},
    },
    mail::{
        self, Footers, Mail, Role, Stance,
        cutting::{self, Setting},
        new_text,
    },
    pattern::{Pattern, pattern},
    records::{Inquiry, Message, Reading},
};

/// About this many bytes of messages are in memory, and parsed in parallel, at a time.
const BATCH_BYTES: u64 = 4 << 20;

/// A footer shows only among several messages, so a batch of large ones may be this much larger.
const FEWEST_JOBS: usize = 50;
const LARGEST_BATCH_BYTES: u64 = 32 << 20;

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
        self.adopt_forwards();
        let jobs = self.plan(out)?;
        // Freed now, to make room for the texts.
        (self.posts, self.names) = Default::default();
        let size = |job: &Job| job.posts.iter().map(|&at| self.places[at].length).sum::<u64>();
        let (mut done, total) = (0, jobs.iter().map(size).sum());
        let (mut jobs, mut footers) = (jobs.iter().peekable(), self.options.footers.clone());
        while jobs.peek().is_some() {
            let (mut batch, start) = (Vec::new(), done);
            let room = |jobs| if jobs < FEWEST_JOBS { LARGEST_BATCH_BYTES } else { BATCH_BYTES };
            while let Some(job) = jobs.next_if(|_| done - start < room(batch.len())) {
                let bytes: Vec<_> =
                    job.posts.iter().map(|&at| self.files.read(self.places[at])).collect();
                done += size(job);
                batch.push((job, bytes));
            }
            let read: Vec<_> =
                batch.into_par_iter().map(|(job, bytes)| (job, self.mails(job, bytes))).collect();
            for Mail { message, .. } in read.iter().flat_map(|(_, mails)| mails).flatten() {
                footers.observe(message.content.email.as_deref(), &message.content.text);
            }
            let events = read.into_par_iter().flat_map_iter(|(job, mails)| match mails {
                Ok(mails) => self.events(job, mails, &footers),
                Err(fault) => vec![Event::Skipped(fault)],
            });
            events.collect::<Vec<_>>().into_iter().try_for_each(|event| out.send(event))?;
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

    fn skipped(&self, at: usize, reason: Reason) -> Skipped {
        let place = self.places[at];
        self.files.sources[place.source].skipped(place.line(), reason)
    }

    fn mails(&self, job: &Job, bytes: Vec<io::Result<Vec<u8>>>) -> Result<Vec<Mail>, Skipped> {
        let read = |(&at, bytes): (&usize, io::Result<_>)| {
            let opens = !job.follow_up && at == job.posts[0];
            let mail = bytes
                .map_err(Reason::from)
                .and_then(|bytes| self.parse(self.places[at], bytes, opens));
            mail.map_err(|reason| self.skipped(at, reason))
        };
        job.posts.iter().zip(bytes).map(read).collect()
    }

    fn events(&self, job: &Job, mut mails: Vec<Mail>, footers: &Footers) -> Vec<Event> {
        let mut events = Vec::new();
        for (&at, mail) in job.posts.iter().zip(&mut mails) {
            let is_reply = job.has_reply && mail.role == Role::Staff;
            if job.has_reply && mail.is_encrypted {
                return vec![Event::Skipped(self.skipped(at, Reason::Encrypted))];
            } else if mail.cut_short && is_reply && mail.message.attachments.is_empty() {
                // Half a request is still worth seeing, but half a reply must not be offered.
                return vec![Event::Skipped(self.skipped(at, Reason::CutShort))];
            }
            events
                .extend(mail.cut_short.then(|| Event::Damaged(self.skipped(at, Reason::CutShort))));
            mail.tidy(footers);
        }
        let reply = mails.pop_if(|_| job.has_reply);
        let request = mails.into_iter().reduce(|mut all, next| {
            all.message.append(next.message);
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
        let source = &self.files.sources[place.source].name;
        let Holder::Row(role) = place.holder else {
            let mail = mail::parse(bytes, source, &self.options.staff)?;
            return Ok(if place.is_forward { mail.into_request() } else { mail });
        };
        let text = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
        let mut mail = row_as_mail(text, role, if opens { Stance::Opening } else { Stance::Reply });
        mail.message.source = source.clone();
        Ok(mail)
    }
}

fn row_as_mail(
    RowText { content, former, was_whole }: RowText,
    role: Role,
    stance: Stance,
) -> Mail {
    // On social networks a reply begins with the customer's handle, which nobody else should get.
    static HANDLES: Pattern = pattern!(r"\A(@\w+\s+)+");
    let words = |content: &Inquiry| match role {
        Role::Staff => HANDLES.replace(&content.text, "").into_owned(),
        _ => content.text.clone(),
    };
    let whole = words(&content);
    let shortened =
        cutting::shortened(&whole, &Setting { stance, subject: &content.subject, list: None });
    let new = new_text(shortened.as_ref().unwrap_or(&whole), stance);
    let former = former.or_else(|| shortened.map(|_| content.clone())).map(|mut content| {
        if !was_whole {
            content.text = new_text(&words(&content), stance).text;
        }
        Box::new(Reading { content, attachments: Vec::new() })
    });
    let message = Message {
        fingerprint: Some(fingerprint(&content)),
        former,
        original: (content.text != new.text).then(|| content.text.clone().into_bytes()),
        content: Inquiry { text: new.text, ..content },
        ..Message::default()
    };
    Mail { needs_quotes: new.needs_quotes, ..Mail::new(message, role) }
}
