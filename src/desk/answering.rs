//! A reply's life: drafted, answered, perhaps taken back, then saved and learned.

use std::{path::PathBuf, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use lettre::message::Mailbox;

use super::{
    Action, Decision, Desk, DeskError, Draft, Request, RequestId, Result,
    approvals::trust,
    database::{from_json, to_json},
};
use crate::{
    printable,
    records::{Envelope, Inquiry, Message, Origin},
    store::{NewReply, Transition},
    suggest::Suggestion,
};

/// An operator's decision to send a draft.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The request as they saw it.
    pub request: Arc<Request>,
    /// What is to go out.
    pub draft: Draft,
    /// The candidates that they were shown.
    pub shown: Option<Arc<Suggestion>>,
}

impl Desk {
    /// This operator's drafts.
    pub async fn drafts(&self) -> Result<Vec<(RequestId, Draft)>> {
        let drafts = self.store.drafts(&self.operator).await?;
        drafts.into_iter().map(|(id, json)| Ok((id, from_json(&json)?))).collect()
    }

    /// This operator's draft for a request.
    pub async fn draft(&self, id: RequestId) -> Result<Option<Draft>> {
        let mut drafts = self.store.drafts(&self.operator).await?.into_iter();
        drafts.find(|(own, _)| *own == id).map(|(_, json)| from_json(&json)).transpose()
    }

    /// Keeps or, given none, discards this operator's draft. Keeping one takes an unowned request.
    pub async fn set_draft(&self, id: RequestId, draft: Option<&Draft>) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        match draft {
            Some(draft) => transaction.save_draft(id, &self.operator, &to_json(draft)?).await?,
            None => transaction.discard_draft(id, &self.operator).await?,
        }
        Ok(transaction.commit().await?)
    }

    /// Stores a reply, which can be taken back for `undo_time`. After that, the housekeeper has it
    /// learned, and queues or saves it. Returns the file that it will be saved as, if it will be.
    pub async fn answer(
        &self,
        answer: &Answer,
        undo_time: SignedDuration,
    ) -> Result<Option<PathBuf>> {
        let Answer { request, draft, shown } = answer;
        request.check_unfinished()?;
        draft.check()?;
        let now = Timestamp::now();
        let text = printable::cleaned(draft.text.trim());
        let mail = self.compose(request, draft, now)?;
        let origin = draft.basis.origin_of(&text);
        let addresses = |list: &[Mailbox]| list.iter().map(|one| one.email.to_string()).collect();
        let envelope = Envelope {
            message_id: Some(mail.message_id.clone()),
            references: mail.references.clone(),
            to: addresses(&mail.to),
            cc: addresses(&mail.cc),
            ..Envelope::default()
        };
        let decision = Decision {
            method: draft.basis.method.filter(|_| origin != Origin::Written),
            origin: Some(origin),
            shown: shown.as_deref().map(to_json).transpose()?,
            text: mail.body.clone(),
            target: Some([&envelope.to[..], &envelope.cc].concat().join(", ")),
            ..self.decision(Action::Answer, now)
        };
        let content = Inquiry {
            source_id: envelope.message_id.clone(),
            date: Some(now),
            customer: Some(self.operator.clone()),
            email: self.settings.desk.address.clone(),
            subject: mail.subject.clone(),
            text,
            follow_up: false,
        };
        let outbox = self.outbox();
        let mail = outbox.new_mail(request.id, &mail, undo_time)?;
        let reply = NewReply {
            decision: &decision,
            message: &Message { content, envelope, source: "outbox".into(), ..Message::default() },
            learn_as: draft.options.learn.then_some(origin),
            use_until: self.use_until(draft, origin).await?,
            mail: &mail,
            draft: &to_json(draft)?,
        };

        let began_as = draft.basis.approved.as_deref();
        let uses = trust::uses(&self.store, &decision, shown.as_deref(), began_as).await?;

        let to = Transition::by_reply(draft.options.follow_up);
        let mut transaction = self.begin_by_moving(request, to, Action::Answer).await?;
        let key = transaction.add_reply(request, &reply).await?;
        trust::track(&mut transaction, key, now, uses).await?;
        transaction.discard_draft(request.id, &self.operator).await?;
        transaction.commit().await?;
        Ok(mail.recipients.is_empty().then(|| outbox.folder().join(mail.file_name)))
    }

    /// Records that a request's follow-ups have been shown, so that they stop no reply or move.
    pub async fn mark_seen(&self, id: RequestId) -> Result<()> {
        Ok(self.store.mark_seen(id).await?)
    }

    /// Takes back this operator's reply, so that nothing is saved or learned. It is a draft again.
    pub async fn take_back(&self, id: RequestId) -> Result<Draft> {
        let mut transaction = self.store.begin().await?;
        let json = transaction.withdraw_reply(id, &self.operator, Timestamp::now()).await?;
        let json = json.ok_or(DeskError::TooLate(id))?;
        trust::after_undoing(&mut transaction, id).await?;
        transaction.save_draft(id, &self.operator, &json).await?;
        transaction.commit().await?;
        from_json(&json)
    }

    /// A reply made from wording that expires, expires with it. Otherwise each reuse of an outage
    /// notice would be learned as a copy that is offered for ever.
    async fn use_until(&self, draft: &Draft, origin: Origin) -> Result<Option<Timestamp>> {
        if draft.options.use_until.is_some() || origin == Origin::Written {
            return Ok(draft.options.use_until);
        }
        let sources = self.store.pairs(&draft.basis.sources).await?;
        Ok(sources.iter().filter_map(|pair| pair.use_until).max())
    }
}

impl Draft {
    /// Says why it cannot be sent, if it cannot.
    pub fn check(&self) -> Result<()> {
        if printable::cleaned(&self.text).trim().is_empty() {
            return Err(DeskError::EmptyReply);
        }
        if let Some(&(slot, _)) = self.unfilled().first() {
            return Err(DeskError::UnfilledSlot(slot));
        }
        self.options.recipients().map(drop)
    }
}
