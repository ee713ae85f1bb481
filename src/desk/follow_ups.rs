//! Which conversation a customer's mail continues, and what it does to the requests there. Mail
//! from files and from the server both come this way.

use jiff::{SignedDuration, Timestamp};

use super::{Action, Request, RequestId, Result, Status, outbox::return_to_queue};
use crate::{
    mail::topic,
    records::{Envelope, Message},
    store::{DeliveryState, MessageId, Transaction},
};

/// A shared subject links mail only this close in time.
const SAME_SUBJECT_TIME: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How many of a mail's references are followed.
pub(super) const NEAREST_REFERENCES: usize = 20;

/// Where a mail was put.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queued {
    /// It has a row of its own.
    Alone,
    /// It is shown under the request that waits in its conversation.
    Joined,
}

/// Queues a customer's mail, unless it is known, answered or from a blocked sender. A follow-up
/// joins the request that still waits in its conversation, or else reopens the conversation as a
/// request of its own.
pub(super) async fn queue(
    transaction: &mut Transaction,
    message: &Message,
) -> Result<Option<Queued>> {
    let sender: Vec<_> = message.content.email.iter().map(String::as_str).collect();
    let conversation = match message.content.follow_up {
        true => conversation_of(transaction, message, &sender).await?,
        false => None,
    };
    let earlier = match conversation {
        Some(conversation) => transaction.requests_in(conversation).await?,
        None => Vec::new(),
    };
    let added = transaction.add_request(message, Status::Open, conversation, Timestamp::now());
    let Some(new) = added.await? else { return Ok(None) };
    let mut waiting = earlier.iter().rfind(|one| one.is_unfinished()).map(|one| one.id);
    for request in earlier.iter().filter(|one| one.status == Status::Answered) {
        if hold_back(transaction, request.id, "the customer wrote again first").await? {
            waiting = Some(request.id);
        }
    }
    if let Some(waiting) = waiting {
        transaction.attach_follow_up(new, waiting).await?;
        return Ok(Some(Queued::Joined));
    }
    // The conversation keeps its owner, its tags and its priority.
    if let Some(latest) = earlier.iter().rfind(|one| one.merged_into.is_none())
        && let Some(mut labels) = transaction.labels(&[latest.id]).await?.remove(&latest.id)
    {
        labels.owner = earlier.iter().rev().find_map(|one| one.owner.clone());
        transaction.set_labels(new, &labels, None).await?;
    }
    Ok(Some(Queued::Alone))
}

/// Stops the replies to a request that have not gone yet. Says whether there were any.
pub(super) async fn hold_back(
    transaction: &mut Transaction,
    request: RequestId,
    why: &str,
) -> Result<bool> {
    let mut is_held = false;
    for delivery in transaction.deliveries_about(request).await? {
        if delivery.action == Action::Answer {
            let unsent = [DeliveryState::Pending, DeliveryState::Queued];
            is_held |= return_to_queue(transaction, &delivery, &unsent, why).await?;
        }
    }
    Ok(is_held)
}

/// The conversation that a mail continues, among those in which one of `people` takes part:
/// anyone can cite an id. Failing its references, its subject decides.
pub(super) async fn conversation_of(
    transaction: &mut Transaction,
    message: &Message,
    people: &[&str],
) -> Result<Option<MessageId>> {
    let mut cited = Vec::new();
    for id in message.envelope.references.iter().rev().take(NEAREST_REFERENCES) {
        for conversation in transaction.conversations_with(id).await? {
            if cited.contains(&conversation) {
                continue;
            }
            let participants = transaction.participants(conversation).await?;
            if participants.iter().any(|one| people.contains(&one.as_str())) {
                return Ok(Some(conversation));
            }
            cited.push(conversation);
        }
    }
    if let Some(thread) = public_thread(transaction, message, &cited).await? {
        return Ok(Some(thread));
    }
    let wanted = topic(&message.content.subject);
    let written = message.content.date.unwrap_or_else(Timestamp::now);
    let since = written.checked_sub(SAME_SUBJECT_TIME).unwrap_or(written);
    for person in people.iter().filter(|_| !wanted.is_empty()) {
        let recent = transaction.recent_subjects(person, since).await?;
        if let Some((found, _)) = recent.iter().find(|(_, subject)| topic(subject) == wanted) {
            return Ok(Some(*found));
        }
    }
    Ok(None)
}

/// A list's archive names no recipients, as everyone on the list reads everything. There a post
/// joins the thread that it cites, or else a recent one with its subject, whoever wrote it.
async fn public_thread(
    transaction: &mut Transaction,
    message: &Message,
    cited: &[MessageId],
) -> Result<Option<MessageId>> {
    // A colleague's forward has no recipients either, and is as private as any mail.
    let is_public = |it: &Envelope| it.to.is_empty() && it.cc.is_empty() && !it.is_relayed;
    let references = &message.envelope.references;
    if !is_public(&message.envelope) || references.is_empty() {
        return Ok(None);
    }
    for &conversation in cited {
        let requests = transaction.requests_in(conversation).await?;
        if !requests.is_empty() && requests.iter().all(|one| is_public(&one.envelope)) {
            return Ok(Some(conversation));
        }
    }
    let is_near = |other: &Request| {
        let dates = message.content.date.zip(other.inquiry.date);
        dates.is_some_and(|(ours, theirs)| ours.duration_since(theirs).abs() <= SAME_SUBJECT_TIME)
    };
    let is_sibling = |other: &&Request| {
        let Envelope { message_id, references: theirs, .. } = &other.envelope;
        is_public(&other.envelope)
            && message_id.is_some()
            && (is_near(other) || theirs.iter().any(|id| references.contains(id)))
    };
    let alike = transaction.open_requests_about(&message.content.subject).await?;
    Ok(alike.iter().rfind(is_sibling).map(|sibling| sibling.conversation))
}
