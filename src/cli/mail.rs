//! `compose`, `attachments` and `outbox`.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::{
    accept::send,
    input::read_text,
    output::{Output, tell},
    request_id,
};
use crate::desk::{Answer, Basis, Desk, Draft, Options, RequestId, mailbox::OutboxAction};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Start a new mail
    Compose(Compose),
    /// Save a request's attachments, under safe names
    Attachments {
        /// The request's number
        #[arg(value_parser = request_id)]
        id: RequestId,
        /// Where to save them [default: attachments/ID in the desk's folder]
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
    /// List the mail that is not known to have gone, or decide about some
    Outbox(Outbox),
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk compose --to dana@example.com --subject Repair --text-file mail.txt")]
pub(super) struct Compose {
    /// The recipient
    #[arg(long, value_name = "ADDRESS")]
    to: String,
    /// Who gets a copy
    #[arg(long, value_name = "ADDRESSES", default_value = "", hide_default_value = true)]
    cc: String,
    /// The subject
    #[arg(long, value_name = "TEXT")]
    subject: String,
    /// The file with the text, or - for standard input
    #[arg(long, value_name = "FILE")]
    text_file: PathBuf,
    /// Attach a file; repeatable
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

#[derive(Debug, Args)]
#[group(multiple = false)]
pub(super) struct Outbox {
    /// This request's mail of unknown outcome did arrive
    #[arg(long, value_name = "ID", value_parser = request_id)]
    went: Option<RequestId>,
    /// Send this request's mail at the next sync, even though it may arrive twice
    #[arg(long, value_name = "ID", value_parser = request_id)]
    resend: Option<RequestId>,
    /// Do not send this request's mail, and put the request back in the queue
    #[arg(long, value_name = "ID", value_parser = request_id)]
    cancel: Option<RequestId>,
}

impl Command {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        match self {
            Self::Compose(compose) => compose.run(desk, output).await,
            Self::Outbox(outbox) => outbox.run(desk, output).await,
            Self::Attachments { id, into } => {
                let files = desk.save_attachments(&desk.request(id).await?, into).await?;
                if files.is_empty() {
                    tell(format_args!("Request {id} has no attachments."));
                }
                for file in files {
                    output
                        .report(&json!({"id": id, "saved": file}), || file.display().to_string())?;
                }
                Ok(())
            }
        }
    }
}

impl Compose {
    async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let text = read_text(&self.text_file)?;
        let options = Options {
            to: self.to,
            cc: self.cc,
            usual_cc: None,
            learn: false,
            use_until: None,
            follow_up: None,
            attachments: self.attach,
        };
        let draft = Draft { text, ..Draft::new(Basis::default(), options) };
        // Checked first, so that a mistake leaves no request behind.
        draft.check()?;
        draft.read_attachments()?;
        let request = Arc::new(desk.start_mail(&draft.options.to, &self.subject).await?);
        send(desk, &Answer { request, draft, shown: None }, output).await
    }
}

impl Outbox {
    async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let rulings = [
            (self.went, OutboxAction::Went, "is recorded as sent"),
            (self.resend, OutboxAction::Resend, "goes at the next sync"),
            (
                self.cancel,
                OutboxAction::Cancel,
                "is cancelled, and the request is back in the queue",
            ),
        ];
        if let Some((Some(id), ruling, done)) = rulings.into_iter().find(|(id, ..)| id.is_some()) {
            desk.outbox().rule(id, ruling).await?;
            return Ok(
                output.report(&json!({"id": id}), || format!("The mail about {id} {done}."))?
            );
        }
        let outbox = desk.courier().health().await?.outbox;
        if outbox.is_empty() {
            tell("No mail is waiting.");
        }
        for mail in outbox {
            output.report(&mail, || {
                format!("To {}: {}", mail.recipients.join(", "), mail.describe())
            })?;
        }
        Ok(())
    }
}
