//! `queue` and `show`.

use std::fmt::Write;

use anyhow::Result;
use clap::Args;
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
    desk::{Desk, Options, Request, RequestId, Status, when},
    printable,
};

#[derive(Debug, Args)]
pub(super) struct Queue {
    /// List every status, and snoozed requests too
    #[arg(long)]
    all: bool,
    /// List the unanswered mail that was too old to queue when the mailbox was first fetched
    #[arg(long, conflicts_with = "all")]
    older: bool,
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
}

impl<'a> From<&'a Request> for Listed<'a> {
    fn from(request: &'a Request) -> Self {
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
        }
    }
}

/// Who is working on an unfinished request, or whose it is.
fn holder(request: &Request) -> String {
    match (&request.claim, request.owner.as_ref().filter(|_| request.is_unfinished())) {
        (Some(claim), _) => format!("  [{} is working on it]", claim.operator),
        (None, Some(owner)) => format!("  [{owner}]"),
        (None, None) => String::new(),
    }
}

impl Queue {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let requests = match self {
            Self { older: true, .. } => desk.older_requests().await?,
            Self { all: true, .. } => desk.all_requests().await?,
            _ => desk.waiting_requests().await?,
        };
        if requests.is_empty() {
            tell("No request is waiting. `replydesk receive PATH` puts some in the queue.");
            return Ok(());
        }
        let is_sensitive = desk.settings().holds.sensitivity();
        let is_urgent = |one: &Request| one.is_waiting() && is_sensitive(&one.inquiry);
        let mut rows: Vec<_> = requests.par_iter().map(|one| (is_urgent(one), one)).collect();
        rows.sort_by_key(|&(is_sensitive, _)| !is_sensitive);
        let now = Timestamp::now();
        let overdue = desk.courier().health().await?.overdue_escalations;
        for (is_sensitive, request) in rows {
            output.report(&Listed::from(request), || {
                let status = match request.status {
                    Status::Open if is_sensitive => "sensitive".to_owned(),
                    Status::Open if !request.is_waiting() => "snoozed".to_owned(),
                    Status::Escalated if overdue.contains(&request.id) => "overdue".to_owned(),
                    Status::Closed if request.merged_into.is_some() => "merged".to_owned(),
                    status => status.to_string(),
                };
                format!(
                    "{:>6}  {status:<9}  {:>3}  {:<20}  {}{}",
                    request.id.0,
                    when::brief(now.duration_since(request.waiting_since)),
                    printable::line(request.sender(), 20),
                    printable::line(request.topic(), 60),
                    holder(request),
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
        let suggestion = match request.check_unfinished() {
            Ok(()) => Some(desk.suggest(&train::engine(desk).await?, &request)?),
            Err(_) => None,
        };
        let source_id = request.inquiry.source_id.as_deref();
        let recipients = Options::for_request(&request, desk.settings()).recipients();
        let value = json!({
            "recipients": recipients.as_ref().ok(),
            "request": Listed::from(&request),
            "merged": details.merged.iter().map(Listed::from).collect::<Vec<_>>(),
            "decisions": details.decisions,
            "suggestion": suggestion.as_ref().map(|one| Printed::new(source_id, one)),
        });
        Ok(output.report(&value, || {
            let zone = TimeZone::system();
            let mut text = String::new();
            for request in [&request].into_iter().chain(&details.merged) {
                let (Request { id, inquiry, .. }, status) = (request, request.standing());
                let since = when::minute(request.waiting_since, &zone);
                writeln!(
                    text,
                    "{id} ({status}) from {}, {since}{}",
                    request.sender(),
                    holder(request)
                )
                .ok();
                writeln!(text, "{}\n{}\n", inquiry.subject, indented(&inquiry.text)).ok();
            }
            for decision in &details.decisions {
                writeln!(text, "{}\n{}\n", decision.heading(&zone), indented(&decision.text)).ok();
            }
            match &recipients {
                _ if suggestion.is_none() => {}
                Ok(recipients) => text += &format!("{recipients}\n\n"),
                Err(error) => text += &format!("Cannot be sent as it is: {error}.\n\n"),
            }
            text += &suggestion.as_ref().map(describe).unwrap_or_default();
            text.trim_end().to_owned()
        })?)
    }
}
