//! `queue`, and how a request is listed.

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::output::{Output, tell};
use crate::{
    desk::{
        Desk, Listing, Order, Priority, Request, RequestId, Search, Status, Tag, Urgency, when,
    },
    printable,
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

/// A request in the JSON shape that scripts rely on.
#[derive(Serialize)]
pub(super) struct Listed<'a> {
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

pub(super) fn listing<'a>(request: &'a Request, desk: &Desk) -> Listing<'a> {
    Listing { request, deadline: desk.settings().deadline(request), topic: None }
}

/// Who is working on an unfinished request, or whose it is.
pub(super) fn holder(request: &Request) -> String {
    match (&request.claim, request.owner.as_ref().filter(|_| request.is_unfinished())) {
        (Some(claim), _) => format!("  [{} is working on it]", claim.operator),
        (None, Some(owner)) => format!("  [{owner}]"),
        (None, None) => String::new(),
    }
}

/// A request's deadline if it is near, and its priority, topic and tags.
pub(super) fn labels(listing: &Listing, now: Timestamp) -> String {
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
