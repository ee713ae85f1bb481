//! Mail that the desk's own people wrote in another mail program.

use jiff::Timestamp;

use super::{Fetcher, Round, arrival::Arrival, connections::Side};
use crate::{
    desk::{
        Action, Decision, Request, RequestId, Result, Status,
        follow_ups::{self, NEAREST_REFERENCES},
    },
    mail::Mail,
    records::Message,
    store::{Heed, Transaction, Transition},
};

fn recipients(message: &Message) -> impl Iterator<Item = &str> {
    message.envelope.to.iter().chain(&message.envelope.cc).map(String::as_str)
}

fn author(message: &Message) -> &str {
    let content = &message.content;
    content.customer.as_deref().or(content.email.as_deref()).unwrap_or("someone")
}

fn is_from(request: &Request, address: &str) -> bool {
    request.inquiry.email.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(address))
}

fn is_cited(request: &Request, by: &Message) -> bool {
    request.envelope.message_id.as_ref().is_some_and(|id| by.envelope.references.contains(id))
}

impl Fetcher {
    /// A reply to the customer answers their request. A remark to the desk is a note, a forward is
    /// the request of the customer in it, and anything else is a request like anyone's.
    pub(super) async fn take_colleagues(
        &self,
        transaction: &mut Transaction,
        arrival: &Arrival,
        round: &mut Round,
    ) -> Result<()> {
        let (message, staff) = (&arrival.mail.message, self.settings.staff(&[]));
        let others: Vec<_> = recipients(message).filter(|to| !staff.is_desk(to)).collect();
        let sender = message.content.email.as_deref().unwrap_or_default();
        let mut requests = Vec::new();
        if message.content.follow_up || !message.envelope.references.is_empty() {
            let mut conversation =
                follow_ups::conversation_of(transaction, message, &others).await?;
            for id in message.envelope.references.iter().rev().take(NEAREST_REFERENCES) {
                if conversation.is_none() {
                    conversation = transaction.conversations_with(id).await?.first().copied();
                }
            }
            if let Some(conversation) = conversation {
                requests = transaction.requests_in(conversation).await?;
            }
        }
        requests.retain(|request| request.status != Status::Automatic);
        // A forward may cite a conversation that the desk has, and yet hold somebody else's mail.
        if let Some(customer) =
            arrival.mail.forwarded.as_ref().and_then(|it| it.content.email.as_ref())
            && !message.content.follow_up
            && arrival.side == Side::Inbox
            && !requests.iter().any(|request| is_from(request, customer))
        {
            requests.clear();
        }
        let is_reached = |request: &&Request| others.iter().any(|to| is_from(request, to));
        let is_earlier = |request: &&Request| match (request.inquiry.date, message.content.date) {
            (Some(asked), Some(answered)) => asked <= answered,
            _ => true,
        };
        let reached = || requests.iter().filter(is_reached);
        let answered =
            reached().rfind(|one| is_cited(one, message)).or(reached().rfind(is_earlier));
        let is_own_request = requests.iter().any(|request| is_from(request, sender));
        match (answered, requests.last(), arrival.side) {
            (_, _, Side::Inbox) if is_own_request => {}
            (Some(answered), ..) => {
                return self
                    .take_reply(transaction, &arrival.mail, answered, &requests, round)
                    .await;
            }
            (None, _, Side::Sent | Side::Archive) => return Ok(()),
            (None, Some(latest), Side::Inbox) => {
                let about = latest.merged_into.unwrap_or(latest.id);
                return self.take_remark(transaction, about, message, round).await;
            }
            // The desk's own mail to somebody else, of which it has sent itself a copy.
            (None, None, Side::Inbox)
                if staff.is_desk(sender)
                    && !others.is_empty()
                    && arrival.mail.forwarded.is_none() =>
            {
                transaction.add_requests(&[message], Status::Closed, Timestamp::now()).await?;
                return Ok(());
            }
            (None, None, Side::Inbox) => {}
        }
        self.take_request(transaction, &arrival.mail.clone().into_request().message, round).await
    }

    async fn take_reply(
        &self,
        transaction: &mut Transaction,
        mail: &Mail,
        answered: &Request,
        conversation: &[Request],
        round: &mut Round,
    ) -> Result<()> {
        let Mail { message, needs_quotes, cut_short, is_encrypted, .. } = mail;
        let whole = conversation.iter().find(|one| Some(one.id) == answered.merged_into);
        let request = whole.unwrap_or(answered);
        let is_learned =
            request.replies == 0 && !cut_short && !is_encrypted && !message.content.text.is_empty();
        let learn = is_learned.then_some(*needs_quotes);
        let is_new = transaction.add_outside_reply(request, message, learn).await?;
        round.learned += usize::from(is_new && is_learned);
        if !is_new && request.version > 0 {
            return Ok(());
        }
        let by = author(message);
        let decision = Decision {
            text: message.content.text.clone(),
            target: Some(recipients(message).collect::<Vec<_>>().join(", ")),
            ..Decision::new(Action::Answer, by, Timestamp::now())
        };
        transaction.record(request.id, &decision).await?;
        let why = format!("{by} answered from another mail program first");
        if follow_ups::hold_back(transaction, request.id, &why).await? {
            return Ok(());
        }
        // A promised follow-up still falls due.
        let returns_at = request.returns_at.filter(|_| request.status == Status::Answered);
        transaction
            .transition(request, Transition::by_reply(returns_at), by, Heed::Nothing)
            .await?;
        // What the customer wrote after the mail that was answered has not been answered.
        for later in conversation.iter().filter(|one| one.merged_into == Some(request.id)) {
            if later.id > answered.id && request.is_unfinished() {
                transaction.reopen_request(later.id).await?;
            }
        }
        Ok(())
    }

    /// Keeps a mail as an internal note, and puts the request back before its owner.
    pub(super) async fn take_remark(
        &self,
        transaction: &mut Transaction,
        request: RequestId,
        message: &Message,
        round: &mut Round,
    ) -> Result<()> {
        let files = message.attachments.iter();
        let files = files.map(|file| format!("\n(Attached, in the mailbox: {})", file.name));
        let note = Decision {
            text: message.content.text.clone() + &files.collect::<String>(),
            ..Decision::new(Action::Note, author(message), Timestamp::now())
        };
        transaction.record(request, &note).await?;
        round.notes += 1;
        Ok(transaction.reopen_request(request).await?)
    }
}
