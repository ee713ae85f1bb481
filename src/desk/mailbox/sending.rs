//! Sending what operators have decided to send, each mail at most once.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use lettre::Address;

use super::{Round, Servers, Stop};
use crate::{
    desk::{DeskError, Outbox, Result, outbox::return_to_queue},
    mail::{
        compose::ComposeError,
        servers::{
            Server,
            smtp::{SendFailure, Smtp},
        },
    },
    store::{Delivery, DeliveryState, Store},
};

/// A mail that the server has put off for this long goes back to its operator.
const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_hours(24);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(30 * 60);

/// A wait that doubles with each failure, from `first` up to `longest`.
pub(super) fn back_off(failures: u32, first: Duration, longest: Duration) -> Duration {
    first.saturating_mul(1 << failures.min(20)).min(longest)
}

/// Hands queued mail to the SMTP server.
#[derive(Clone, Debug)]
pub(super) struct Sender {
    pub store: Store,
    pub outbox: Outbox,
    pub servers: Servers,
}

impl Sender {
    /// Sends what is due. The caller has the turn to send. Says whether a server was reached.
    pub(super) async fn send(
        &self,
        server: &Server,
        round: &mut Round,
        stop: &Stop,
    ) -> Result<bool> {
        // Whoever was sending these has lost the turn, and so has most likely died.
        for delivery in self.store.deliveries_at(DeliveryState::Sending).await? {
            self.mark_unknown(&delivery, "replydesk stopped while sending it").await?;
        }
        let (mut connection, mut is_reached, began) = (None, false, Timestamp::now());
        while let Some((due, delivery)) = self.outbox.next_sending().await?
            && due <= Timestamp::now()
            && delivery.due_at <= began
            && !stop.is_asked()
        {
            let mut smtp = match connection.take() {
                Some(smtp) => smtp,
                None => self.servers.connect_smtp(server).await?,
            };
            is_reached = true;
            match self.attempt(&mut smtp, &delivery).await? {
                None => {}
                Some(Ok(())) => {
                    let from =
                        [DeliveryState::Sending, DeliveryState::Unknown, DeliveryState::Queued];
                    self.step(&delivery, &from, self.outbox.state_once_sent(), None).await?;
                    tracing::info!(request = delivery.request.0, "sent a mail");
                    round.sent += 1;
                    connection = Some(smtp);
                }
                Some(Err(SendFailure::Failed(error))) => return Err(error.into()),
                Some(Err(SendFailure::Refused(said))) => {
                    self.give_up(&delivery, &format!("the server refused it ({said})"), round)
                        .await?;
                }
                Some(Err(SendFailure::Deferred(said))) => {
                    self.defer(&delivery, &said, round).await?
                }
                // However long that lasts, the mail is sound, and only has to wait.
                Some(Err(SendFailure::OverLimit(said))) => {
                    self.put_back(&delivery, &said, round).await?;
                    return Err(DeskError::ServerBusy(said));
                }
                Some(Err(SendFailure::Busy(said))) => {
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
    ) -> Result<Option<Result<(), SendFailure>>> {
        let content = self.store.content_of(delivery).await?;
        let parse = |to: &String| to.parse().map_err(|_| ComposeError::Recipients(to.clone()));
        let to: Vec<Address> = delivery.recipients.iter().map(parse).collect::<Result<_, _>>()?;
        let offered =
            smtp.offer(&self.servers.settings.sender()?.email, &to, content.is_ascii()).await;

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
        if let Err(SendFailure::Failed(_)) = answer {
            self.mark_unknown(delivery, "the server gave no answer after the data").await?;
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

    async fn mark_unknown(&self, delivery: &Delivery, why: &str) -> Result<()> {
        tracing::warn!(request = delivery.request.0, "a mail may or may not have gone");
        self.step(delivery, &[DeliveryState::Sending], DeliveryState::Unknown, Some(why))
            .await
            .map(drop)
    }

    async fn defer(&self, delivery: &Delivery, said: &str, round: &mut Round) -> Result<()> {
        let waited = Timestamp::now().duration_since(delivery.made_at);
        if waited > GIVE_UP_AFTER && delivery.attempts >= 10 {
            let why = format!("the server kept putting it off for a day ({said})");
            return self.give_up(delivery, &why, round).await;
        }
        self.put_back(delivery, said, round).await
    }

    async fn put_back(&self, delivery: &Delivery, said: &str, round: &mut Round) -> Result<()> {
        tracing::info!(request = delivery.request.0, "the server put a mail off");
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
        return_to_queue(
            &mut transaction,
            delivery,
            &[DeliveryState::Sending, DeliveryState::Queued],
            why,
        )
        .await?;
        tracing::warn!(request = delivery.request.0, "the server refused a mail");
        round.failures.push(format!("{} was not sent: {why}", delivery.name()));
        Ok(transaction.commit().await?)
    }
}
