//! Everything that an operator can do to a request, short of answering it.

use jiff::Timestamp;

use super::{
    Action, Decision, Desk, DeskError, Request, RequestId, Result, Status, approvals::trust,
    database::to_json,
};
use crate::{
    printable,
    records::Method,
    store::{Heed, Transaction, Transition},
    suggest::Suggestion,
};

/// A way for a request to leave the queue, or to come back to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// Hand it to someone else. The note is never learned.
    Escalate {
        /// A target's name or address. Without one, the first in the settings.
        to: Option<String>,
        /// What they need to know.
        note: String,
    },
    /// Close it without a reply.
    Close,
    /// Put it back in the queue.
    Reopen,
    /// Hide it until then.
    Snooze(Timestamp),
    /// Close it as a duplicate of another from the same sender, under which it is then shown.
    Merge(RequestId),
    /// Close all that is open from its sender, and whatever they send later.
    Block,
}

impl Move {
    /// How the move is recorded.
    pub fn action(&self) -> Action {
        match self {
            Self::Escalate { .. } => Action::Escalate,
            Self::Close => Action::Close,
            Self::Reopen => Action::Reopen,
            Self::Snooze(_) => Action::Snooze,
            Self::Merge(_) => Action::Merge,
            Self::Block => Action::Block,
        }
    }
}

impl Request {
    /// Whether it is open or escalated, and so can still be worked on.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.status, Status::Open | Status::Escalated)
    }

    /// Fails unless it can still be worked on.
    pub fn check_unfinished(&self) -> Result<()> {
        let finished =
            || DeskError::Finished { id: self.id, status: self.status, by: self.owner.clone() };
        self.is_unfinished().then_some(()).ok_or_else(finished)
    }
}

impl Desk {
    /// Moves a request, unless someone else has since it was read. Returns the others that
    /// were moved with it, as they stood before.
    pub async fn apply(
        &self,
        request: &Request,
        step: &Move,
        shown: Option<&Suggestion>,
    ) -> Result<Vec<Request>> {
        if *step != Move::Reopen {
            request.check_unfinished()?;
        }
        let now = Timestamp::now();
        let mut decision = self.decision(step.action(), now);
        let mut to = Transition { status: Status::Closed, ..Transition::default() };
        let (mut others, mut forward) = (Vec::new(), None);
        match step {
            Move::Reopen if request.is_waiting() => {
                return Err(DeskError::AlreadyOpen(request.id));
            }
            Move::Reopen => to.status = Status::Open,
            Move::Close => {}
            Move::Escalate { to: target, note } => {
                to.status = Status::Escalated;
                decision.text = written(note)?;
                decision.target = self.escalation_target(target.as_deref())?;
                let target = decision.target.as_deref();
                forward = self.compose_escalation(request, target, &decision.text, now).await?;
            }
            Move::Snooze(until) => (to.status, to.returns_at) = (Status::Open, Some(*until)),
            Move::Merge(into) => {
                let kept = self.request(*into).await?;
                kept.check_unfinished()?;
                if kept.id == request.id || !kept.has_sender_of(request) {
                    return Err(DeskError::NotDuplicates(kept.id, request.id));
                }
                to.merged_into = Some(kept.id);
                decision.target = Some(kept.id.to_string());
                // Its own duplicates go with it, or they would be shown nowhere.
                others = self.store.merged_requests(request.id).await?;
            }
            Move::Block => {
                let sender = request.inquiry.email.as_ref();
                let sender = sender.ok_or(DeskError::NoSender(request.id))?;
                others = self.store.open_requests_from(sender).await?;
                others.retain(|other| other.id != request.id);
                decision.target = Some(sender.clone());
            }
        }

        let uses = trust::uses(&self.store, &decision, shown, None).await?;
        let (shown, outbox) = (shown.map(to_json).transpose()?, self.outbox());
        let undo_time = self.settings.sending.undo_time();
        let mail = forward.as_ref().map(|it| outbox.new_mail(request.id, it, undo_time));
        let mail = mail.transpose()?;

        let mut transaction = self.begin_by_moving(request, to, step.action()).await?;
        if let Some(into) = to.merged_into {
            // Had it been finished or merged since it was read, both would be out of sight.
            let kept = transaction.request(into).await?;
            kept.ok_or(DeskError::NoSuchRequest(into))?.check_unfinished()?;
        }
        for other in &others {
            if !transaction.transition(other, to, &self.operator, Heed::Claims).await? {
                return Err(collision(&mut transaction, other).await?);
            }
            transaction.record(other.id, &decision).await?;
        }
        decision.shown = shown;
        let key = transaction.record(request.id, &decision).await?;
        trust::track(&mut transaction, key, now, uses).await?;
        if let Some(mail) = &mail {
            transaction.add_mail(key, mail).await?;
        }
        if let (Move::Block, Some(sender)) = (step, &decision.target) {
            transaction.block(sender, &self.operator, now).await?;
        }
        transaction.commit().await?;
        Ok(others)
    }

    /// Undoes the one move that a request has made since it was read: it stands as it did.
    pub async fn undo_move(&self, before: &Request) -> Result<()> {
        let moved = Request { version: before.version + 1, ..before.clone() };
        let Request { status, returns_at, merged_into, .. } = *before;
        let back = Transition { status, returns_at, merged_into, is_reply: false };
        let mut transaction = self.begin_by_moving(&moved, back, Action::Reopen).await?;
        if !transaction.withdraw_last_mail(before.id).await? {
            return Err(DeskError::TooLate(before.id));
        }
        transaction.undo_last_move(before.id, Timestamp::now()).await?;
        trust::after_undoing(&mut transaction, before.id).await?;
        transaction.set_owner(before.id, before.owner.as_deref()).await?;
        Ok(transaction.commit().await?)
    }

    /// Lets mail from an address into the queue again. Says whether it was blocked.
    pub async fn unblock(&self, address: &str) -> Result<bool> {
        let mut transaction = self.store.begin().await?;
        let was_blocked = transaction.unblock(address).await?;
        transaction.commit().await?;
        Ok(was_blocked)
    }

    /// Adds an internal note, which is never sent or learned.
    pub async fn note(&self, id: RequestId, note: &str) -> Result<()> {
        let blank = self.decision(Action::Note, Timestamp::now());
        self.record(id, &Decision { text: written(note)?, ..blank }, None).await
    }

    /// Flags a candidate as bad, for the trainer.
    pub async fn flag(
        &self,
        id: RequestId,
        shown: &Suggestion,
        method: Method,
        note: &str,
    ) -> Result<()> {
        let flag = Decision {
            method: Some(method),
            shown: Some(to_json(shown)?),
            text: note.trim().to_owned(),
            ..self.decision(Action::Flag, Timestamp::now())
        };
        self.record(id, &flag, Some(shown)).await
    }

    async fn record(
        &self,
        id: RequestId,
        decision: &Decision,
        shown: Option<&Suggestion>,
    ) -> Result<()> {
        let uses = trust::uses(&self.store, decision, shown, None).await?;
        let mut transaction = self.store.begin().await?;
        let key = transaction.record(id, decision).await?;
        trust::track(&mut transaction, key, decision.made_at, uses).await?;
        Ok(transaction.commit().await?)
    }

    /// Starts writing with a request's transition, or says who has it or got there first.
    ///
    /// A follow-up that nobody has been shown stops it too. The error then quotes it, so the next
    /// attempt goes through.
    pub(super) async fn begin_by_moving(
        &self,
        request: &Request,
        to: Transition,
        action: Action,
    ) -> Result<Transaction> {
        let heed = match action {
            // One hides nothing, and the other is meant to hide all that the sender writes.
            Action::Reopen | Action::Block => Heed::Claims,
            _ => Heed::ClaimsAndFollowUps,
        };
        let (id, mut transaction) = (request.id, self.store.begin().await?);
        if transaction.transition(request, to, &self.operator, heed).await? {
            return Ok(transaction);
        }
        let unseen = if heed == Heed::Claims { 0 } else { transaction.mark_seen(id).await? };
        if unseen == 0 {
            return Err(collision(&mut transaction, request).await?);
        }
        transaction.commit().await?;
        let mut merged = self.store.merged_requests(id).await?;
        merged.sort_by_key(|one| one.id);
        let latest = merged[merged.len().saturating_sub(unseen)..].iter();
        let words: Vec<_> = latest.map(|one| printable::line(&one.inquiry.text, 2_000)).collect();
        Err(DeskError::WroteAgain { id, action, words: words.join(" | ") })
    }

    /// Until the settings list targets, any name will do.
    fn escalation_target(&self, asked: Option<&str>) -> Result<Option<String>> {
        let targets = &self.settings.escalation;
        let Some(asked) = asked.map(str::trim).filter(|asked| !asked.is_empty()) else {
            return Ok(targets.first().map(|target| target.name.clone()));
        };
        let is_asked = |name: &String| name.to_lowercase() == asked.to_lowercase();
        match targets.iter().find(|to| is_asked(&to.name) || to.address.iter().any(is_asked)) {
            Some(target) => Ok(Some(target.name.clone())),
            None if targets.is_empty() => Ok(Some(asked.to_owned())),
            None => {
                let names: Vec<_> = targets.iter().map(|target| target.name.as_str()).collect();
                Err(DeskError::NoSuchTarget { name: asked.to_owned(), known: names.join(", ") })
            }
        }
    }
}

/// Who has a request that could not be moved, or moved it first.
async fn collision(transaction: &mut Transaction, request: &Request) -> Result<DeskError> {
    let unmoved = transaction.request(request.id).await?.filter(|it| it.version == request.version);
    if let Some(claim) = unmoved.and_then(|it| it.claim) {
        return Ok(DeskError::Claimed(request.id, claim.operator));
    }
    let last_move = transaction.last_move(request.id).await?;
    let (action, by) = last_move.unwrap_or((Action::Reopen, "someone else".to_owned()));
    Ok(DeskError::Overtaken { id: request.id, action, by })
}

fn written(note: &str) -> Result<String> {
    Some(note.trim().to_owned()).filter(|note| !note.is_empty()).ok_or(DeskError::EmptyNote)
}
