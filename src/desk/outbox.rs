//! The mail that operators have decided to send: releasing it, saving it and ruling on it.

use std::{path::PathBuf, sync::Arc};

use jiff::{SignedDuration, Timestamp};

use super::{
    Action, Decision, Delivery, DeskError, RequestId, Result, Settings, folder::OUTBOX,
    mailbox::SentCopy, spool::Spool,
};
use crate::{
    mail::compose::Outgoing,
    store::{DeliveryState, Due, NewMail, Store, Transaction},
};

/// How long another process is given to save the replies that it has in hand.
const SAVING: SignedDuration = SignedDuration::from_millis(100);

/// Who signs the notes that the desk writes by itself.
const SIGNED: &str = "replydesk";

/// An operator's word on a mail that has not gone, or may not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutboxAction {
    /// It arrived.
    Went,
    /// Send it now, even though it may arrive twice.
    Resend,
    /// Do not send it, and put its request back in the queue.
    Cancel,
}

/// The files that were written to the outbox folder.
pub type Saved = Vec<PathBuf>;

/// The mail on its way out, as one seat deals with it.
#[derive(Clone, Debug)]
pub struct Outbox {
    pub(super) store: Store,
    pub(super) settings: Arc<Settings>,
    pub(super) desk_folder: PathBuf,
    pub(super) folder_id: Arc<str>,
    pub(super) operator: String,
}

impl Outbox {
    /// The folder in which replies are saved.
    pub fn folder(&self) -> PathBuf {
        self.desk_folder.join(OUTBOX)
    }

    /// Whether a mail is sent or saved is settled here, whatever the settings say later.
    pub(super) fn new_mail<'a>(
        &'a self,
        request: RequestId,
        mail: &'a Outgoing,
        undo_time: SignedDuration,
    ) -> Result<NewMail<'a>> {
        Ok(NewMail {
            id: &mail.message_id,
            content: mail.to_eml()?,
            recipients: if self.settings.smtp.is_some() { mail.addresses() } else { Vec::new() },
            due_at: mail.date + undo_time,
            is_final: undo_time.is_zero(),
            folder: &self.folder_id,
            file_name: format!("{}-{}.eml", mail.date.strftime("%Y%m%d-%H%M%S-%6f"), request.0),
        })
    }

    /// Ends the undo time of this operator's mail about these requests, and saves or queues it.
    pub async fn flush(&self, ids: &[RequestId]) -> Result<Saved> {
        if !ids.is_empty() {
            let (mut transaction, now) = (self.store.begin().await?, Timestamp::now());
            for &id in ids {
                transaction.end_undo_time(id, &self.operator, now).await?;
            }
            transaction.release_due_replies(now).await?;
            transaction.commit().await?;
        }
        self.save().await
    }

    /// Saves the replies that have been released, once any other process here has saved its own.
    pub async fn save(&self) -> Result<Saved> {
        let spool = Spool::new(self);
        spool.save(&spool.lock()?).await
    }

    /// The next moment at which the housekeeper has something to do here.
    pub async fn next_due(&self) -> Result<Option<Timestamp>> {
        let now = Timestamp::now();
        let due = self.due(now).await?;
        Ok(if due.has_replies_to_save { Some(now + SAVING) } else { due.next })
    }

    pub(super) async fn due(&self, now: Timestamp) -> Result<Due> {
        Ok(self.store.due(&self.folder_id, now).await?)
    }

    /// Does whatever has fallen due, whoever left it. If another process is saving this folder's
    /// replies, they are left to it.
    pub(super) async fn release_and_save(&self, due: Due, now: Timestamp) -> Result<Saved> {
        let has_advanced = self.advance(due, now).await?;
        let spool = Spool::new(self);
        if (has_advanced || due.has_replies_to_save || spool.has_leftovers())
            && let Some(turn) = spool.try_lock()?
        {
            return spool.save(&turn).await;
        }
        Ok(Saved::new())
    }

    /// It is committed before any file is written, so that a saved reply can never be taken back.
    async fn advance(&self, due: Due, now: Timestamp) -> Result<bool> {
        let is_due = due.next.is_some_and(|next| next <= now);
        if is_due {
            let mut transaction = self.store.begin().await?;
            transaction.advance_to(now, &self.folder_id).await?;
            transaction.commit().await?;
        }
        Ok(is_due)
    }

    /// When the next mail may be tried, given the provider's limits.
    pub(super) async fn next_sending(&self) -> Result<Option<(Timestamp, Delivery)>> {
        let Some(next) = self.store.next_delivery().await? else { return Ok(None) };
        let limits = self.settings.sending;
        let mut due = next.due_at;
        for (most, minutes) in [(limits.per_minute, 1), (limits.per_day, 24 * 60)] {
            let oldest = self.store.nth_latest_attempt(most).await?;
            due = oldest.map_or(due, |oldest| due.max(oldest + SignedDuration::from_mins(minutes)));
        }
        Ok(Some((due, next)))
    }

    /// Whether a mail could be sent now.
    pub async fn has_mail_due(&self) -> Result<bool> {
        let is_due = |(due, _)| due <= Timestamp::now();
        Ok(self.settings.smtp.is_some() && self.next_sending().await?.is_some_and(is_due))
    }

    /// A sent mail waits to be filed only if it falls to the desk to put a copy in Sent.
    pub(super) fn state_once_sent(&self) -> DeliveryState {
        let settings = &self.settings;
        let is_ours_to_file = settings.sending.sent_copy == SentCopy::Auto
            && settings.imap.as_ref().is_some_and(|imap| {
                !settings.smtp.as_ref().is_some_and(|smtp| smtp.files_sent_mail_in(imap))
            });
        if is_ours_to_file { DeliveryState::Sent } else { DeliveryState::Filed }
    }

    /// Carries out an operator's word on a request's mail that is queued or of unknown outcome.
    pub async fn rule(&self, request: RequestId, ruling: OutboxAction) -> Result<()> {
        let open: &[_] = match ruling {
            OutboxAction::Went => &[DeliveryState::Unknown],
            OutboxAction::Resend | OutboxAction::Cancel => {
                &[DeliveryState::Unknown, DeliveryState::Queued]
            }
        };
        let mut transaction = self.store.begin().await?;
        let about = transaction.deliveries_about(request).await?;
        let delivery = open.iter().find_map(|&state| about.iter().find(|one| one.state == state));
        let delivery = delivery.ok_or(DeskError::NothingToRuleOn(request))?;
        let (from, now) = ([delivery.state], Timestamp::now());
        let (has_moved, said) = match ruling {
            OutboxAction::Went => {
                let to = self.state_once_sent();
                (transaction.advance(delivery, &from, to, None).await?, "The mail did arrive.")
            }
            OutboxAction::Resend => {
                let has_moved =
                    transaction.advance(delivery, &from, DeliveryState::Queued, None).await?;
                transaction.retry_now(delivery, now).await?;
                (has_moved, "Send the mail again.")
            }
            OutboxAction::Cancel => {
                let given = return_to_queue(&mut transaction, delivery, &from, "it was cancelled");
                (given.await?, "Do not send the mail.")
            }
        };
        if !has_moved {
            return Err(DeskError::NothingToRuleOn(request));
        }
        let note =
            Decision { text: said.to_owned(), ..Decision::new(Action::Note, &self.operator, now) };
        transaction.record(request, &note).await?;
        Ok(transaction.commit().await?)
    }
}

/// Puts a mail's request back before its operator, with the reason and their draft, if the
/// mail is in one of the states `from`. Says whether it was.
pub(super) async fn return_to_queue(
    transaction: &mut Transaction,
    delivery: &Delivery,
    from: &[DeliveryState],
    why: &str,
) -> Result<bool> {
    if !transaction.advance(delivery, from, DeliveryState::Returned, Some(why)).await? {
        return Ok(false);
    }
    let now = Timestamp::now();
    // A bounced mail did leave, and may have reached its other recipients.
    if !from.contains(&DeliveryState::Sent) {
        transaction.void(delivery, now).await?;
    }
    let note = Decision {
        text: format!("Not delivered to {}: {why}.", delivery.recipients.join(", ")),
        ..Decision::new(Action::Note, SIGNED, now)
    };
    transaction.record(delivery.request, &note).await?;
    transaction.give_draft_back(delivery).await?;
    transaction.reopen_request(delivery.request).await?;
    Ok(true)
}
