//! Fetched mail that is about the desk's own: a copy, a bounce, or the answer to an escalation.

use jiff::{SignedDuration, Timestamp};

use super::{
    Fetcher, Round,
    arrival::{Arrival, set_aside},
    connections::Side,
};
use crate::{
    desk::{Action, RequestId, Result, follow_ups::NEAREST_REFERENCES, outbox::return_to_queue},
    mail::{
        self, Automatic, Role,
        traces::{Bounce, own_id},
    },
    pattern::{Pattern, pattern},
    records::Message,
    store::{Delivery, DeliveryState, Transaction},
};

/// How far a provider's clock may be from ours.
const CLOCK_ERROR: SignedDuration = SignedDuration::from_mins(5);

/// The number that an escalation carries in its subject.
static TAG: Pattern = pattern!(r"\[#(\d{1,18})\]");

pub(super) enum Trace {
    Copy(Delivery),
    Bounce(Delivery, String),
    Answer(RequestId),
}

impl Fetcher {
    /// Which of the desk's own mail a fetched one is about, if any.
    pub(super) async fn trace(
        &self,
        transaction: &mut Transaction,
        arrival: &Arrival,
    ) -> Result<Option<Trace>> {
        let message = &arrival.mail.message;
        let is_ours = arrival.side == Side::Sent || arrival.mail.role == Role::Staff;
        if is_ours && let Some(delivery) = self.original_of(transaction, message).await? {
            return Ok(Some(Trace::Copy(delivery)));
        }
        match (arrival.side, arrival.mail.role) {
            (Side::Inbox, Role::Automatic(Automatic::Bounce)) => {
                let Some(Bounce { ids, reason }) = Bounce::read(message) else { return Ok(None) };
                Ok(self
                    .first_named(transaction, &ids)
                    .await?
                    .map(|failed| Trace::Bounce(failed, reason)))
            }
            (Side::Inbox, Role::Customer | Role::Staff) => {
                Ok(self.escalation_behind(transaction, message).await?.map(Trace::Answer))
            }
            _ => Ok(None),
        }
    }

    pub(super) async fn follow_trace(
        &self,
        transaction: &mut Transaction,
        trace: Trace,
        arrival: &Arrival,
        round: &mut Round,
    ) -> Result<()> {
        let message = &arrival.mail.message;
        match trace {
            Trace::Copy(delivery) => {
                // A copy proves that it went, even if an operator has asked to send it again.
                let from = [
                    DeliveryState::Queued,
                    DeliveryState::Sending,
                    DeliveryState::Unknown,
                    DeliveryState::Sent,
                ];
                let to = if arrival.side == Side::Sent {
                    DeliveryState::Filed
                } else {
                    DeliveryState::Sent
                };
                transaction.advance(&delivery, &from, to, None).await?;
                let id = message.envelope.message_id.as_deref().unwrap_or_default();
                Ok(transaction.record_copy(&delivery, id).await?)
            }
            Trace::Bounce(delivery, reason) => {
                use DeliveryState::{Filed, Queued, Returned, Sending, Sent, Unknown};
                let from = [Filed, Sent, Unknown, Sending, Queued, Returned];
                let why = format!("it bounced ({reason})");
                return_to_queue(transaction, &delivery, &from, &why).await?;
                set_aside(transaction, message, round).await
            }
            Trace::Answer(request) => self.take_remark(transaction, request, message, round).await,
        }
    }

    async fn first_named(
        &self,
        transaction: &mut Transaction,
        ids: &[String],
    ) -> Result<Option<Delivery>> {
        for id in ids {
            if let Some(delivery) = transaction.delivery_named(id).await? {
                return Ok(Some(delivery));
            }
        }
        Ok(None)
    }

    /// The mail of ours of which this is a copy: by our own header, by its Message-ID or, where a
    /// provider has kept neither, by saying the same to the same people at the same time.
    async fn original_of(
        &self,
        transaction: &mut Transaction,
        copy: &Message,
    ) -> Result<Option<Delivery>> {
        let own = copy.original.as_deref().and_then(own_id);
        let ids: Vec<_> = own.into_iter().chain(copy.envelope.message_id.clone()).collect();
        if let Some(delivery) = self.first_named(transaction, &ids).await? {
            return Ok(Some(delivery));
        }
        let written = copy.content.date.unwrap_or_else(Timestamp::now);
        let from = written.checked_sub(CLOCK_ERROR).unwrap_or(written);
        let until = written.checked_add(CLOCK_ERROR).unwrap_or(written);
        let first = copy.envelope.to.first();
        let is_first = |to: &String| first.is_some_and(|first| first.eq_ignore_ascii_case(to));
        for delivery in transaction.deliveries_without_copy(from, until).await? {
            if delivery.recipients.iter().any(is_first) {
                let content = transaction.content_of(&delivery).await?;
                let ours =
                    mail::parse(content, "", &self.settings.staff(&[])).map(|mail| mail.message);
                if ours.is_ok_and(|ours| says_the_same(&ours, copy)) {
                    return Ok(Some(delivery));
                }
            }
        }
        Ok(None)
    }

    /// The request whose escalation a mail answers: by its references or else, if it comes from
    /// the target, by the number in its subject. The customer's own mail never is such an answer.
    async fn escalation_behind(
        &self,
        transaction: &mut Transaction,
        message: &Message,
    ) -> Result<Option<RequestId>> {
        let sender = message.content.email.as_deref().unwrap_or_default();
        let is_sender = |address: &String| address.eq_ignore_ascii_case(sender);
        let mut found = Vec::new();
        for id in message.envelope.references.iter().rev().take(NEAREST_REFERENCES) {
            found.extend(transaction.delivery_named(id).await?);
        }
        let tag = TAG.captures_iter(&message.content.subject).last();
        if let Some(number) = tag.and_then(|tag| tag[1].parse().ok()) {
            let about = transaction.deliveries_about(RequestId(number)).await?;
            found.extend(about.into_iter().filter(|one| one.recipients.iter().any(is_sender)));
        }
        let Some(escalation) = found.iter().find(|one| one.action == Action::Escalate) else {
            return Ok(None);
        };
        let request = transaction.request(escalation.request).await?;
        Ok(request.filter(|one| !one.inquiry.email.iter().any(is_sender)).map(|one| one.id))
    }
}

fn says_the_same(ours: &Message, copy: &Message) -> bool {
    ours.content.text.split_whitespace().eq(copy.content.text.split_whitespace())
        && ours.content.subject == copy.content.subject
        && ours.envelope.to == copy.envelope.to
        && ours.envelope.references.last() == copy.envelope.references.last()
}
