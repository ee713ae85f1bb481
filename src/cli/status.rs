//! `status`.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::{output::Output, train::CANNOT_ESTIMATE};
use crate::{
    desk::{Counts, Desk},
    printable::count,
};

#[derive(Serialize)]
struct Status<'a> {
    desk: &'a Path,
    operator: &'a str,
    #[serde(flatten)]
    counts: Counts,
    blocked: Vec<String>,
    model: Option<Model>,
}

#[derive(Serialize)]
struct Model {
    pairs: usize,
    newer_pairs: usize,
    experiences: usize,
    can_estimate: bool,
}

pub(super) async fn run(desk: &Desk, output: &mut Output) -> Result<()> {
    let model = match desk.saved_engine().await? {
        Some(engine) => Some(Model {
            pairs: engine.pairs(),
            newer_pairs: desk.unlearned(&engine).await?,
            experiences: engine.experiences(),
            can_estimate: engine.can_estimate(),
        }),
        None => None,
    };
    let status = Status {
        desk: desk.folder(),
        operator: desk.operator(),
        counts: desk.counts().await?,
        blocked: desk.blocked_senders().await?,
        model,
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
    let mut lines = vec![
        format!("Desk      {}", status.desk.display()),
        format!("Operator  {}", status.operator),
        format!("Pairs     {pairs}"),
        format!("Model     {model}"),
        format!("Queue     {open} open, {snoozed} snoozed, {escalated} escalated"),
        format!(
            "Finished  {answered} answered ({follow_ups} to follow up), {closed} closed, \
             {automatic} automatic"
        ),
        format!("Outbox    replies are saved in outbox/, not sent; {unsaved} still to save"),
        format!("Flagged   {flags}"),
    ];
    if !status.blocked.is_empty() {
        lines.push(format!("Blocked   {}", status.blocked.join(", ")));
    }
    lines.join("\n")
}
