//! `status`.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::{encoder, output::Output, sync::DECIDE, train::CANNOT_ESTIMATE};
use crate::{
    desk::{Counts, Desk, Encoder, Lateness, mailbox::Health},
    printable::count,
};

#[derive(Serialize)]
struct Status<'a> {
    desk: &'a Path,
    operator: &'a str,
    #[serde(flatten)]
    counts: Counts,
    #[serde(flatten)]
    lateness: Lateness,
    blocked: Vec<String>,
    model: Option<Model>,
    /// The name of the encoder in use.
    encoder: Option<String>,
    #[serde(skip)]
    about_encoder: String,
    #[serde(flatten)]
    health: Health,
    older: i64,
    alarms: Vec<String>,
}

#[derive(Serialize)]
struct Model {
    pairs: usize,
    newer_pairs: usize,
    experiences: usize,
    can_estimate: bool,
    /// How many of its pairs it knows by meaning too.
    encoded_pairs: usize,
}

pub(super) async fn run(desk: &Desk, output: &mut Output) -> Result<()> {
    let counts = desk.counts().await?;
    let (encoder, unencoded) = (desk.encoding().encoder().await?, desk.models().unencoded().await?);
    let model = desk.models().saved().await?.map(|engine| Model {
        pairs: engine.pairs(),
        newer_pairs: (counts.pairs as usize).saturating_sub(engine.pairs()),
        experiences: engine.experiences(),
        can_estimate: engine.can_estimate(),
        encoded_pairs: unencoded.map_or(0, |unencoded| engine.pairs().saturating_sub(unencoded)),
    });
    let health = desk.courier().health().await?;
    let status = Status {
        desk: desk.folder(),
        operator: desk.operator(),
        counts,
        lateness: desk.finder().lateness(Timestamp::now()).await?,
        blocked: desk.blocked_senders().await?,
        model,
        about_encoder: encoder::describe(&encoder),
        encoder: match encoder {
            Encoder::Ready(embeddings) => Some(embeddings.name().to_owned()),
            _ => None,
        },
        older: desk.count_older_requests().await?,
        alarms: health.alarms(desk.settings(), Timestamp::now(), DECIDE),
        health,
    };
    Ok(output.report(&status, || describe(&status))?)
}

fn describe(status: &Status) -> String {
    let Counts { pairs, open, snoozed, answered, escalated, closed, automatic, .. } = status.counts;
    let Counts { follow_ups, unsaved, flags, .. } = status.counts;
    let model = match &status.model {
        None => "none yet; the first command that needs one trains it".to_owned(),
        Some(model) => format!(
            "trained on {}, with {} since. {}",
            count(model.pairs, "pair"),
            model.newer_pairs,
            if model.can_estimate { "It can estimate." } else { CANNOT_ESTIMATE }
        ),
    };
    let encoded = match (&status.encoder, &status.model) {
        (Some(_), Some(Model { encoded_pairs, pairs, .. })) if encoded_pairs < pairs => {
            format!("; {encoded_pairs} of {pairs} pairs so far, and the rest by words")
        }
        _ => String::new(),
    };
    let mut lines = vec![
        format!("Desk      {}", status.desk.display()),
        format!("Operator  {}", status.operator),
        format!("Pairs     {pairs}"),
        format!("Model     {model}"),
        format!("Encoder   {}{encoded}", status.about_encoder),
        format!("Queue     {open} open, {snoozed} snoozed, {escalated} escalated"),
        format!(
            "Due       {} overdue, {} due soon",
            status.lateness.overdue, status.lateness.due_soon
        ),
        format!(
            "Finished  {answered} answered ({follow_ups} to follow up), {closed} closed, \
             {automatic} automatic"
        ),
        match status.health.send {
            Some(_) => format!("Outbox    {} to send", status.health.unsent()),
            None => {
                format!("Outbox    replies are saved in outbox/, not sent; {unsaved} still to save")
            }
        },
        format!("Flagged   {flags}"),
    ];
    if !status.blocked.is_empty() {
        lines.push(format!("Blocked   {}", status.blocked.join(", ")));
    }
    let summary = status.health.summary(Timestamp::now());
    lines.extend((!summary.is_empty()).then(|| format!("Mailbox   {summary}")));
    if status.older > 0 {
        lines.push(format!(
            "Older     {} unanswered; `replydesk queue --older` lists them",
            status.older
        ));
    }
    lines.extend(status.alarms.iter().map(|alarm| format!("PROBLEM   {alarm}")));
    lines.join("\n")
}
