//! Why something could not be done at a desk.

use std::{io, path::PathBuf};

use super::{
    Action, ApprovalError, CorrectionError, RequestId, Status, TopicError, attachments,
    recipients::MOST_RECIPIENTS, settings::SettingsError,
};
use crate::{
    drafting::DraftingError,
    mail::{compose::ComposeError, servers::ServerError},
    store::StoreError,
    suggest::ModelError,
    text::SlotKind,
};

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
pub enum DeskError {
    /// The database failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The engine failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The language model wrote no draft.
    #[error(transparent)]
    Drafting(#[from] DraftingError),
    /// A settings file is wrong.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The reply cannot be written as mail.
    #[error(transparent)]
    Compose(#[from] ComposeError),
    /// A correction cannot be made or undone.
    #[error(transparent)]
    Correction(#[from] CorrectionError),
    /// An answer cannot be found, approved or changed.
    #[error(transparent)]
    Approval(#[from] ApprovalError),
    /// A topic cannot be changed.
    #[error(transparent)]
    Topic(#[from] TopicError),
    /// A mail server cannot be used.
    #[error(transparent)]
    Server(#[from] ServerError),
    /// The SMTP server takes no mail for now.
    #[error("the server is busy ({0}); it will be tried again")]
    ServerBusy(String),
    /// The settings name a mailbox that the desk has not worked from.
    #[error(
        "{now} is a different mailbox than before ({before}), so nothing is read or filed there; \
         correct [imap], or accept it with `replydesk sync --new-mailbox`"
    )]
    OtherMailbox {
        /// The account in the settings.
        now: String,
        /// One that the desk has worked from.
        before: String,
    },
    /// Another process has kept the turn at a task.
    #[error("another replydesk has the turn to {0}; wait for it to finish")]
    Busy(&'static str),
    /// The request has a follow-up that had not been shown.
    #[error("not {}: the customer wrote again on {id}. Read \"{words}\", then try again", if *action == Action::Answer { "sent" } else { action.done() })]
    WroteAgain {
        /// The request.
        id: RequestId,
        /// What was stopped.
        action: Action,
        /// What they wrote.
        words: String,
    },
    /// No mail about the request is queued or of unknown outcome.
    #[error("no mail about {0} is waiting for that decision; `replydesk outbox` lists what is")]
    NothingToRuleOn(RequestId),
    /// A new mail has no recipient, or several.
    #[error("a new mail needs exactly one recipient; others can be copied")]
    OneRecipient,
    /// A mail has more recipients than any server takes.
    #[error("a mail can go to {MOST_RECIPIENTS} people at most; name fewer in To and Cc")]
    TooManyRecipients,
    /// A new mail has no subject.
    #[error("a new mail needs a subject")]
    NoSubject,
    /// A new mail is to a blocked address, whose answer would be closed unread.
    #[error("{0} is blocked; `replydesk unblock {0}` lets their mail in again")]
    Blocked(String),
    /// The attachments are over the limit.
    #[error("attachments can be {} MB in all; send a link instead", attachments::MOST_ATTACHED_MB)]
    TooMuchAttached,
    /// A file or folder of the desk cannot be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// No request has this number.
    #[error("there is no request {0}; `replydesk queue --all` lists them")]
    NoSuchRequest(RequestId),
    /// No import with this number has any pairs.
    #[error("there is no such import to take back; `replydesk import --list` lists them")]
    NoSuchImport,
    /// No run of `receive` has that number.
    #[error(
        "there is no such run of `receive` to take back; `replydesk receive --list` shows them"
    )]
    NoSuchReceipt,
    /// The request cannot be reopened.
    #[error("request {0} is already open")]
    AlreadyOpen(RequestId),
    /// The request has been dealt with.
    #[error("request {id} is already {status}{by}; reopen it first", by = by.iter().map(|name| format!(" by {name}")).collect::<String>())]
    Finished {
        /// The request.
        id: RequestId,
        /// Where it stands.
        status: Status,
        /// Who dealt with it.
        by: Option<String>,
    },
    /// A colleague has claimed the request.
    #[error("{1} is working on request {0}, so nothing was done; take it over first")]
    Claimed(RequestId, String),
    /// The database's password could not be had.
    #[error("{0}")]
    Password(String),
    /// A restore would overwrite something.
    #[error("this desk is not empty, and all that it holds would be replaced")]
    NotEmpty,
    /// A backup would take the place of the database.
    #[error("that is the desk's own database; name another file")]
    BackupOverDatabase,
    /// This cannot be forgotten.
    #[error("{0:?} is not a customer's e-mail address")]
    NoCustomer(String),
    /// Someone else moved the request first.
    #[error("request {id} was {} by {by} meanwhile, so nothing was done", action.done())]
    Overtaken {
        /// The request.
        id: RequestId,
        /// What they did.
        action: Action,
        /// Who did it.
        by: String,
    },
    /// The reply has no text.
    #[error("the reply is empty; write one, or close the request without a reply")]
    EmptyReply,
    /// The reply still holds the marker of one of its slots.
    #[error("the reply still holds {}; fill that in or remove it", .0.marker())]
    UnfilledSlot(SlotKind),
    /// The undo time is over.
    #[error("too late: the mail about {0} has already been saved or sent")]
    TooLate(RequestId),
    /// An escalation or a note has no text.
    #[error("the note is empty; say what the next person needs to know")]
    EmptyNote,
    /// The settings name no such target.
    #[error("no escalation target is called {name:?}; use one of: {known}")]
    NoSuchTarget {
        /// What was asked for.
        name: String,
        /// What the settings have.
        known: String,
    },
    /// Merging these would hide one customer's request behind another's.
    #[error("{0} and {1} are not two requests from one sender, so they cannot be merged")]
    NotDuplicates(RequestId, RequestId),
    /// The request has as many tags as it can.
    #[error("request {0} cannot have more than {most} tags; remove some first", most = super::bulk::MOST_TAGS)]
    TooManyTags(RequestId),
    /// This operator has no change to take back.
    #[error("you have made no change on the command line that can be undone")]
    NothingToUndo,
    /// No filter has this name.
    #[error("no filter is called {0:?}; `replydesk filter list` lists them")]
    NoSuchFilter(String),
    /// A filter lacks a name or a search, or its name is longer than this.
    #[error("a filter needs something to search for, and a name of 1 to {0} characters")]
    UnfitFilter(usize),
    /// The desk has as many filters as it can.
    #[error("a desk can have {} filters; remove one first", super::SavedFilter::MOST)]
    TooManyFilters,
    /// There is no address to block.
    #[error("request {0} came with no address, so there is no sender to block")]
    NoSender(RequestId),
}

impl DeskError {
    /// Whether a colleague has the request or has dealt with it, or the customer got in first.
    pub fn is_collision(&self) -> bool {
        matches!(
            self,
            Self::Claimed { .. }
                | Self::Overtaken { .. }
                | Self::Finished { .. }
                | Self::WroteAgain { .. }
        )
    }
}
