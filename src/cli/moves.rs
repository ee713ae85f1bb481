//! `escalate`, `close` and the other commands that deal with a request without answering it.

use anyhow::{Result, ensure};
use clap::Subcommand;
use jiff::Timestamp;
use serde_json::json;

use super::{bulk, input::start_of, output::Output, request_id};
use crate::desk::{Desk, Move, Operation, RequestId};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Hand a request on, with a note
    #[command(after_help = "Examples:
  replydesk escalate 42 --to Billing --note 'Charged twice in May.'")]
    Escalate {
        /// The request's number
        #[arg(value_parser = request_id)]
        id: RequestId,
        /// What the next person needs to know; it is never sent to the customer or learned
        #[arg(long, value_name = "TEXT")]
        note: String,
        /// A target from the settings [default: the first]
        #[arg(long, value_name = "TARGET")]
        to: Option<String>,
    },
    /// Close requests without a reply
    Close {
        /// The requests' numbers
        #[arg(required = true, value_name = "ID", value_parser = request_id)]
        ids: Vec<RequestId>,
    },
    /// Put requests back in the queue
    Reopen {
        /// The requests' numbers
        #[arg(required = true, value_name = "ID", value_parser = request_id)]
        ids: Vec<RequestId>,
    },
    /// Hide requests until later
    Snooze {
        /// The requests' numbers
        #[arg(required = true, value_name = "ID", value_parser = request_id)]
        ids: Vec<RequestId>,
        /// When it comes back, such as 2h, tomorrow, friday or a date
        #[arg(value_parser = start_of)]
        until: Timestamp,
    },
    /// Close a sender's duplicates, and show them under the request that stays
    Merge {
        /// The duplicates' numbers
        #[arg(required = true, value_name = "ID", value_parser = request_id)]
        ids: Vec<RequestId>,
        /// The request that stays
        #[arg(long, value_name = "ID", value_parser = request_id)]
        into: RequestId,
    },
    /// Close all that is open from a request's sender, and whatever they send later
    Block {
        /// The request's number
        #[arg(value_parser = request_id)]
        id: RequestId,
    },
    /// Let a blocked sender's mail into the queue again
    Unblock {
        /// The sender's e-mail address
        address: String,
    },
    /// Add an internal note to a request
    Note {
        /// The request's number
        #[arg(value_parser = request_id)]
        id: RequestId,
        /// The note; it is never sent or learned
        text: String,
    },
}

/// Ends the undo time of an escalation's mail. Says whether it has one.
async fn queue_mail(desk: &Desk, id: RequestId) -> Result<bool> {
    desk.outbox().flush(&[id]).await?;
    Ok(desk.courier().health().await?.outbox.iter().any(|mail| mail.request == id))
}

impl Command {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let (ids, step) = match self {
            Self::Escalate { id, note, to } => (vec![id], Move::Escalate { to, note }),
            Self::Close { ids } => (ids, Move::Close),
            Self::Reopen { ids } => (ids, Move::Reopen),
            Self::Snooze { ids, until } => (ids, Move::Snooze(until)),
            Self::Merge { ids, into } => (ids, Move::Merge(into)),
            Self::Block { id } => (vec![id], Move::Block),
            Self::Unblock { address } => {
                let was_blocked = desk.unblock(&address).await?;
                ensure!(was_blocked, "{address} is not blocked; `replydesk status` lists who is");
                let text = || format!("Unblocked {address}.");
                return Ok(output.report(&json!({"unblocked": address}), text)?);
            }
            Self::Note { id, text } => {
                desk.note(desk.request(id).await?.id, &text).await?;
                return Ok(output.report(&json!({"id": id}), || format!("Noted on {id}."))?);
            }
        };
        let operation = Operation::Move(step.clone());
        let applied = bulk::apply(desk, &ids, &operation).await?;
        let done = match step {
            Move::Block => {
                // `unblock` and `reopen` take it back. An undo would leave the sender blocked.
                desk.bulk().forget().await?;
                "closed, and its sender blocked".to_owned()
            }
            Move::Escalate { .. }
                if !applied.done.is_empty() && queue_mail(desk, ids[0]).await? =>
            {
                "escalated; `replydesk sync` or the screen forwards it".to_owned()
            }
            _ => operation.done(),
        };
        bulk::report(desk, applied, &done, output).await
    }
}
