//! Sending what operators have decided to send, each mail at most once.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use lettre::Address;

use super::{Round, SentCopy, Stop};
use crate::{
    desk::{Action, Decision, Desk, DeskError, RequestId, Result},
    mail::{
        compose::ComposeError,
        servers::{
            Server,
            smtp::{Setback, Smtp},
        },
    },
    store::{Delivery, DeliveryState, Transaction},
};

/// A mail that the server has put off for this long goes back to its operator.
const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_hours(24);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(30 * 60);

/// Who signs the notes that the desk writes by itself.
const SIGNED: &str = "replydesk";

/// An operator's word on a mail that has not gone, or may not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// It arrived.
    Went,
    /// Send it now, even though it may arrive twice.
    Resend,
    /// Do not send it, and put its request back in the queue.
    Cancel,
}

/// A wait that doubles with each failure, from `first` up to `longest`.
pub(super) fn back_off(failures: u32, first: Duration, longest: Duration) -> Duration {
    first.saturating_mul(1 << failures.min(20)).min(longest)
}

impl Desk {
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

    /// Sends what is due. The caller has the turn to send. Says whether a server was reached.
    pub(super) async fn send(
        &self,
        server: &Server,
        round: &mut Round,
        stop: &Stop,
    ) -> Result<bool> {
        // Whoever was sending these has lost the turn, and so has most likely died.
        for delivery in self.store.deliveries_at(DeliveryState::Sending).await? {
            self.lose_track(&delivery, "replydesk stopped while sending it").await?;
        }
        let (mut connection, mut is_reached, began) = (None, false, Timestamp::now());
        while let Some((due, delivery)) = self.next_sending().await?
            && due <= Timestamp::now()
            && delivery.due_at <= began
            && !stop.is_asked()
        {
            let mut smtp = match connection.take() {
                Some(smtp) => smtp,
                None => self.connect_smtp(server).await?,
            };
            is_reached = true;
            match self.attempt(&mut smtp, &delivery).await? {
                None => {}
                Some(Ok(())) => {
                    let from =
                        [DeliveryState::Sending, DeliveryState::Unknown, DeliveryState::Queued];
                    self.step(&delivery, &from, self.state_once_sent(), None).await?;
                    round.sent += 1;
                    connection = Some(smtp);
                }
                Some(Err(Setback::Failed(error))) => return Err(error.into()),
                Some(Err(Setback::Refused(said))) => {
                    self.give_up(&delivery, &format!("the server refused it ({said})"), round)
                        .await?;
                }
                Some(Err(Setback::Deferred(said))) => self.defer(&delivery, &said, round).await?,
                Some(Err(Setback::Busy(said))) => {
                    self.defer(&delivery, &said, round).await?;
                    return Err(DeskError::ServerBusy(said));
                }
            }
        }
        if let Some(smtp) = connection {
            smtp.quit().await;
        }
        Ok(is_reached)
    }

    /// Tries one mail. Gives nothing if it was stopped at the last moment.
    async fn attempt(
        &self,
        smtp: &mut Smtp,
        delivery: &Delivery,
    ) -> Result<Option<Result<(), Setback>>> {
        let content = self.store.content_of(delivery).await?;
        let parse = |to: &String| to.parse().map_err(|_| ComposeError::Recipients(to.clone()));
        let to: Vec<Address> = delivery.recipients.iter().map(parse).collect::<Result<_, _>>()?;
        let offered = smtp.offer(&self.sender()?.email, &to, content.is_ascii()).await;

        let now = Timestamp::now();
        let next = now + back_off(delivery.attempts as u32, FIRST_RETRY, LONGEST_RETRY);
        let mut transaction = self.store.begin().await?;
        let to = if offered.is_ok() { DeliveryState::Sending } else { DeliveryState::Queued };
        if !transaction.advance(delivery, &[DeliveryState::Queued], to, None).await? {
            // The connection is dropped with no data, so nothing goes.
            return Ok(None);
        }
        transaction.count_attempt(delivery, now, next).await?;
        transaction.commit().await?;
        if offered.is_err() {
            return Ok(Some(offered));
        }
        let answer = smtp.transmit(&content).await;
        if let Err(Setback::Failed(_)) = answer {
            self.lose_track(delivery, "the server gave no answer after the data").await?;
        }
        Ok(Some(answer))
    }

    async fn step(
        &self,
        one: &Delivery,
        from: &[DeliveryState],
        to: DeliveryState,
        why: Option<&str>,
    ) -> Result<bool> {
        let mut transaction = self.store.begin().await?;
        let has_moved = transaction.advance(one, from, to, why).await?;
        transaction.commit().await?;
        Ok(has_moved)
    }

    async fn lose_track(&self, delivery: &Delivery, why: &str) -> Result<()> {
        self.step(delivery, &[DeliveryState::Sending], DeliveryState::Unknown, Some(why))
            .await
            .map(drop)
    }

    /// A sent mail waits to be filed only if it falls to the desk to put a copy in Sent.
    fn state_once_sent(&self) -> DeliveryState {
        let settings = &self.settings;
        let is_ours_to_file = settings.imap.is_some()
            && settings.sending.sent_copy == SentCopy::Auto
            && !settings.smtp.as_ref().is_some_and(Server::files_sent_mail);
        if is_ours_to_file { DeliveryState::Sent } else { DeliveryState::Filed }
    }

    async fn defer(&self, delivery: &Delivery, said: &str, round: &mut Round) -> Result<()> {
        let waited = Timestamp::now().duration_since(delivery.made_at);
        if waited > GIVE_UP_AFTER && delivery.attempts >= 10 {
            let why = format!("the server kept putting it off for a day ({said})");
            return self.give_up(delivery, &why, round).await;
        }
        round.deferred += 1;
        self.step(
            delivery,
            &[DeliveryState::Sending, DeliveryState::Queued],
            DeliveryState::Queued,
            Some(said),
        )
        .await
        .map(drop)
    }

    async fn give_up(&self, delivery: &Delivery, why: &str, round: &mut Round) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        self.give_back(
            &mut transaction,
            delivery,
            &[DeliveryState::Sending, DeliveryState::Queued],
            why,
        )
        .await?;
        round.failures.push(format!("{} was not sent: {why}", delivery.name()));
        Ok(transaction.commit().await?)
    }

    /// Puts a mail's request back before its operator, with the reason and their draft, if the
    /// mail is in one of the states `from`. Says whether it was.
    pub(super) async fn give_back(
        &self,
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
            transaction.strike(delivery, now).await?;
        }
        let note = Decision {
            operator: SIGNED.to_owned(),
            text: format!("Not delivered to {}: {why}.", delivery.recipients.join(", ")),
            ..self.decision(Action::Note, now)
        };
        transaction.record(delivery.request, &note).await?;
        transaction.give_draft_back(delivery).await?;
        transaction.bring_back(delivery.request).await?;
        Ok(true)
    }

    /// Carries out an operator's word on a request's mail that is queued or of unknown outcome.
    pub async fn rule(&self, request: RequestId, ruling: Ruling) -> Result<()> {
        let open: &[_] = match ruling {
            Ruling::Went => &[DeliveryState::Unknown],
            Ruling::Resend | Ruling::Cancel => &[DeliveryState::Unknown, DeliveryState::Queued],
        };
        let about = self.store.deliveries_about(request).await?;
        let delivery = open.iter().find_map(|&state| about.iter().find(|one| one.state == state));
        let delivery = delivery.ok_or(DeskError::NothingToRuleOn(request))?;
        let (from, now) = ([delivery.state], Timestamp::now());
        let mut transaction = self.store.begin().await?;
        let (has_moved, said) = match ruling {
            Ruling::Went => {
                let to = self.state_once_sent();
                (transaction.advance(delivery, &from, to, None).await?, "The mail did arrive.")
            }
            Ruling::Resend => {
                let has_moved =
                    transaction.advance(delivery, &from, DeliveryState::Queued, None).await?;
                transaction.hasten_delivery(delivery, now).await?;
                (has_moved, "Send the mail again.")
            }
            Ruling::Cancel => {
                // The operator has thought better of it, so it is no example for others.
                transaction.unlearn(delivery).await?;
                let given = self.give_back(&mut transaction, delivery, &from, "it was cancelled");
                (given.await?, "Do not send the mail.")
            }
        };
        if !has_moved {
            return Err(DeskError::NothingToRuleOn(request));
        }
        let note = Decision { text: said.to_owned(), ..self.decision(Action::Note, now) };
        transaction.record(request, &note).await?;
        Ok(transaction.commit().await?)
    }
}
