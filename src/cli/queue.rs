//! `queue` and `show`.

use std::fmt::Write;

use anyhow::Result;
use clap::Args;
use indicatif::HumanBytes;
use jiff::{Timestamp, tz::TimeZone};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::{
    output::{Output, indented, tell},
    request_id,
    suggest::{Printed, describe},
    train,
};
use crate::{
    desk::{
        ARTICLES_SHOWN, Author, Case, Desk, Listing, Options, Order, Priority, Request, RequestId,
        Search, Status, Tag, Urgency, when,
    },
    printable,
    suggest::Reply,
};

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk queue --search 'battery owner:nobody older:2d'
  replydesk queue --search 'from:@example.com is:answered'
  replydesk queue --tag refund --sort priority")]
pub(super) struct Queue {
    /// List every status, and snoozed requests too
    #[arg(long)]
    all: bool,
    /// List the unanswered mail that was too old to queue when the mailbox was first fetched
    #[arg(long, conflicts_with = "all")]
    older: bool,
    /// List only those with these words, or that meet conditions such as from:, owner:, tag:, topic:, priority:, older:, newer: and is:
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    search: Vec<Search>,
    /// List only those with this tag; repeatable
    #[arg(long, value_name = "NAME")]
    tag: Vec<Tag>,
    /// List only what a saved filter finds
    #[arg(long, value_name = "NAME")]
    filter: Option<String>,
    /// The order
    #[arg(long, value_enum, default_value_t)]
    sort: Order,
}

#[derive(Debug, Args)]
pub(super) struct Show {
    /// The request's number
    #[arg(value_parser = request_id)]
    id: RequestId,
}

/// A request in the JSON shape that scripts rely on.
#[derive(Serialize)]
struct Listed<'a> {
    id: RequestId,
    status: Status,
    from: Option<&'a str>,
    customer: Option<&'a str>,
    subject: &'a str,
    text: &'a str,
    source: &'a str,
    source_id: Option<&'a str>,
    waiting_since: Timestamp,
    returns_at: Option<Timestamp>,
    owner: Option<&'a str>,
    claimed_by: Option<&'a str>,
    merged_into: Option<RequestId>,
    attachments: Vec<&'a str>,
    tags: &'a [Tag],
    priority: Priority,
    topic: Option<&'a str>,
    due: Option<Timestamp>,
    messages: usize,
}

impl<'a> From<Listing<'a>> for Listed<'a> {
    fn from(Listing { request, deadline, topic }: Listing<'a>) -> Self {
        let Request { inquiry, attachments, .. } = request;
        Self {
            id: request.id,
            status: request.status,
            from: inquiry.email.as_deref(),
            customer: inquiry.customer.as_deref(),
            subject: &inquiry.subject,
            text: &inquiry.text,
            source: &request.source,
            source_id: inquiry.source_id.as_deref(),
            waiting_since: request.waiting_since,
            returns_at: request.returns_at,
            owner: request.owner.as_deref(),
            claimed_by: request.claim.as_ref().map(|claim| claim.operator.as_str()),
            merged_into: request.merged_into,
            attachments: attachments.iter().map(|file| file.name.as_str()).collect(),
            tags: &request.tags,
            priority: request.priority,
            topic,
            due: deadline.map(|deadline| deadline.due),
            messages: request.thread.len().max(1),
        }
    }
}

fn listing<'a>(request: &'a Request, desk: &Desk) -> Listing<'a> {
    Listing { request, deadline: desk.settings().deadline(request), topic: None }
}

/// Who is working on an unfinished request, or whose it is.
fn holder(request: &Request) -> String {
    match (&request.claim, request.owner.as_ref().filter(|_| request.is_unfinished())) {
        (Some(claim), _) => format!("  [{} is working on it]", claim.operator),
        (None, Some(owner)) => format!("  [{owner}]"),
        (None, None) => String::new(),
    }
}

/// A request's deadline if it is near, and its priority, topic and tags.
fn labels(listing: &Listing, now: Timestamp) -> String {
    let Listing { request, deadline, topic } = listing;
    let due = deadline.and_then(|deadline| match deadline.urgency(now) {
        Urgency::InTime => None,
        Urgency::DueSoon => {
            Some(format!("due in {}", when::brief(now.duration_until(deadline.due))))
        }
        Urgency::Overdue => Some("overdue".to_owned()),
    });
    let priority = Some(request.priority).filter(|&it| it != Priority::Normal);
    let thread = (!request.thread.is_empty()).then(|| format!("{} messages", request.thread.len()));
    let labels = [due, priority.map(|it| it.to_string()), thread, topic.map(str::to_owned)];
    let tags = request.tags.iter().map(|tag| format!("#{tag}"));
    let all: Vec<_> = labels.into_iter().flatten().chain(tags).collect();
    if all.is_empty() { String::new() } else { format!("  ({})", all.join(", ")) }
}

impl Queue {
    pub async fn run(mut self, desk: &Desk, output: &mut Output) -> Result<()> {
        if let Some(name) = &self.filter {
            self.search.push(desk.finder().filter(name).await?.search);
        }
        let mut requests = match self {
            Self { older: true, .. } => desk.older_requests().await?,
            _ if self.all || self.search.iter().any(Search::names_a_state) => {
                desk.all_requests().await?
            }
            _ => desk.waiting_requests().await?,
        };
        let is_narrowed = !self.search.is_empty() || !self.tag.is_empty();
        let now = Timestamp::now();
        let is_wanted = |listing: &Listing| {
            !(is_narrowed && listing.request.is_joined())
                && self.tag.iter().all(|tag| listing.request.tags.contains(tag))
                && self.search.iter().all(|search| search.finds(listing, desk.operator(), now))
        };
        // Topics are told only for what is listed, unless the search is by topic.
        if !self.search.iter().any(Search::needs_topics) {
            requests.retain(|request| is_wanted(&listing(request, desk)));
        }
        let mut topics = Vec::new();
        if !requests.is_empty() {
            topics = desk.finder().topic_names().await?(&requests.iter().collect::<Vec<_>>());
        }
        let is_sensitive = desk.settings().holds.sensitivity();
        let is_urgent = |one: &Request| one.is_waiting() && is_sensitive(&one.in_context());
        let listings = requests
            .par_iter()
            .zip(&topics)
            .map(|(request, topic)| Listing { topic: topic.as_deref(), ..listing(request, desk) });
        let mut rows: Vec<_> =
            listings.filter(is_wanted).map(|it| (is_urgent(it.request), it)).collect();
        if rows.is_empty() {
            tell(match is_narrowed {
                true if self.all => "No request matches.",
                true => "No request matches. With --all, finished ones are searched too.",
                false => "No request is waiting. `replydesk receive PATH` puts some in the queue.",
            });
            return Ok(());
        }
        // With every status listed, only some have a deadline, so the list goes by age.
        let is_by_age = self.all && self.sort == Order::Due;
        rows.sort_by_key(|(is_sensitive, it)| {
            self.sort.key(
                &Listing { deadline: it.deadline.filter(|_| !is_by_age), ..*it },
                *is_sensitive,
            )
        });
        let overdue = desk.courier().health().await?.overdue_escalations;
        for (is_sensitive, listing) in rows {
            let request = listing.request;
            output.report(&Listed::from(listing), || {
                let status = match request.status {
                    Status::Open if is_sensitive => "sensitive".to_owned(),
                    Status::Open if !request.is_waiting() => "snoozed".to_owned(),
                    Status::Escalated if overdue.contains(&request.id) => "overdue".to_owned(),
                    Status::Closed if request.merged_into.is_some() => "merged".to_owned(),
                    status => status.to_string(),
                };
                format!(
                    "{:>6}  {status:<9}  {:>3}  {:<20}  {}{}{}",
                    request.id.0,
                    when::brief(now.duration_since(request.waiting_since)),
                    printable::line(request.sender(), 20),
                    printable::line(request.topic(), 60),
                    holder(request),
                    labels(&listing, now),
                )
            })?;
        }
        Ok(())
    }
}

impl Show {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let request = desk.request(self.id).await?;
        desk.mark_seen(request.id).await?;
        let details = desk.details(&request).await?;
        let (mut suggestion, mut articles, mut nearest) = (None, Vec::new(), Vec::new());
        if request.is_unfinished() {
            let engine = train::engine(desk).await?;
            let pairs = suggestion.insert(desk.suggest(&engine, &request)?).nearest_pairs();
            nearest = desk.finder().nearest_cases(&engine, &pairs, &request).await?;
            articles = desk.articles_for(&engine, &mut None, &request, ARTICLES_SHOWN).await?;
        }
        let advice = desk.finder().precedents().await?.advise(&request);
        let topic = desk.finder().topic_names().await?(&[&request]).pop().flatten();
        let listed = Listing { topic: topic.as_deref(), ..listing(&request, desk) };
        let source_id = request.inquiry.source_id.as_deref();
        let recipients = Options::for_request(&request, desk.settings()).recipients();
        let value = json!({
            "recipients": recipients.as_ref().ok(),
            "request": Listed::from(listed),
            "merged": details.merged.iter().map(|it| Listed::from(listing(it, desk))).collect::<Vec<_>>(),
            "thread": request.thread.iter().map(|it| json!({
                "author": it.author, "name": it.content.customer, "date": it.content.date,
                "text": it.content.text,
            })).collect::<Vec<_>>(),
            "like_requests": advice,
            "nearest": nearest.iter().map(|Case { pair, reply }| json!({
                "id": pair.inquiry.source_id, "request": pair.inquiry.text,
                "response": pair.response, "reply": reply.as_ref().map(Reply::text),
            })).collect::<Vec<_>>(),
            "decisions": details.decisions,
            "suggestion": suggestion.as_ref().map(|one| Printed::new(source_id, one, &articles)),
        });
        Ok(output.report(&value, || {
            let zone = TimeZone::system();
            let (Request { id, inquiry, .. }, status) = (&request, request.standing());
            let since = when::minute(request.waiting_since, &zone);
            let remarks = labels(&listed, Timestamp::now()) + &holder(&request);
            let mut text = format!("{id} ({status}) from {}, {since}{remarks}\n", request.sender());
            writeln!(text, "{}", inquiry.subject).ok();
            if request.thread.is_empty() {
                writeln!(text, "{}\n", indented(&inquiry.text)).ok();
            }
            for letter in &request.thread {
                let side = if letter.author == Author::Staff { " (the desk)" } else { "" };
                writeln!(
                    text,
                    "{}{side}\n{}\n",
                    letter.content.byline(&zone),
                    indented(&letter.content.text)
                )
                .ok();
            }
            let files =
                [&request].into_iter().chain(&details.merged).flat_map(|one| &one.attachments);
            let files: Vec<_> =
                files.map(|file| format!("{} ({})", file.name, HumanBytes(file.size))).collect();
            if !files.is_empty() {
                writeln!(text, "Attached: {}\n", files.join(", ")).ok();
            }
            for duplicate in details.merged.iter().filter(|one| !one.is_joined()) {
                writeln!(text, "{} is {}.\n", duplicate.id, duplicate.standing()).ok();
            }
            if let Some(advice) = advice.describe() {
                writeln!(text, "{advice}.\n").ok();
            }
            for decision in &details.decisions {
                writeln!(text, "{}\n{}\n", decision.heading(&zone), indented(&decision.text)).ok();
            }
            match &recipients {
                _ if suggestion.is_none() => {}
                Ok(recipients) => text += &format!("{recipients}\n\n"),
                Err(error) => text += &format!("Cannot be sent as it is: {error}.\n\n"),
            }
            if !nearest.is_empty() {
text += "No good match. These are the nearest past cases; `accept --case N` uses one.\n\n";
}
for (number, Case { pair, reply }) in (1..).zip(&nearest) {
let asked = printable::excerpt(&pair.inquiry.words(), 200);
let reply = reply.as_ref().map_or_else(|| pair.response.clone(), Reply::text);
writeln!(text, "Case {number}: {asked}\n{}\n", indented(&reply)).ok();
}
text += &suggestion.as_ref().map(|one| describe(one, &articles)).unwrap_or_default();
            text.trim_end().to_owned()
        })?)
    }
}
