//! The answers that wait for a trainer: the desk's own proposals, and operators'.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    ApprovalError, Approvals, approvals, check_distinct,
    names::{folded, name_for, numbered},
    write_answer,
};
use crate::{
    desk::{Request, RequestId, Result},
    document::{Document, percent},
    encoder::request_text,
    records::{Inquiry, NewAnswer},
    store::{StoredProposal, Transaction},
    suggest::Engine,
};

/// So many can be reviewed in about ten minutes.
pub const MOST_PROPOSED: usize = 30;
const MOST_EXAMPLES: usize = 12;
const EXAMPLE_BYTES: usize = 4_000;
/// A trainer is told of a proposal that would answer this share of recent mail.
const WORTH_TELLING: f32 = 0.01;

/// An answer that waits to be approved, edited or rejected.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Proposal {
    /// What it would be called.
    pub name: String,
    /// Its text, with markers for its slots.
    pub text: String,
    /// The share of recent mail that it would answer, if the desk proposed it.
    pub share: Option<f32>,
    /// The words of the requests that call for it.
    pub words: Vec<String>,
    /// Requests that it answers.
    pub examples: Vec<String>,
    /// The operator who proposed it, if one did.
    pub proposed_by: Option<String>,
    /// The request that they wrote it for.
    pub request: Option<RequestId>,
}

impl Proposal {
    /// Whether it is worth calling a trainer for.
    pub fn is_notable(&self) -> bool {
        self.share.is_none_or(|share| share >= WORTH_TELLING)
    }

    /// Why it is proposed, its text and its examples.
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        document.heading(&self.name);
        document.remark(match (&self.proposed_by, &self.words[..]) {
            (Some(operator), _) => {
                format!("Proposed by {operator}. Check that it holds nothing of one customer's.")
            }
            (None, []) => format!("For {} of recent mail", percent(self.share)),
            (None, words) => {
                format!("For {} of recent mail: {}", percent(self.share), words.join(", "))
            }
        });
        write_answer(&mut document, &self.text, &self.examples);
        document
    }
}

impl From<&Proposal> for NewAnswer {
    fn from(Proposal { name, text, examples, .. }: &Proposal) -> Self {
        Self { name: name.clone(), text: text.clone(), examples: examples.clone() }
    }
}

fn example(inquiry: &Inquiry) -> String {
    let text = request_text(inquiry);
    text[..text.floor_char_boundary(EXAMPLE_BYTES)].to_owned()
}

impl Approvals {
    /// Operators' proposals, and then the desk's, best first. Nothing is stored.
    pub async fn proposals(&self, engine: &Engine) -> Result<Vec<Proposal>> {
        let (rejected, waiting): (Vec<_>, Vec<_>) =
            self.store.proposals().await?.into_iter().partition(|one| one.rejected_by.is_some());
        let mut all = Vec::new();
        for StoredProposal { request, name, text, operator, .. } in
            waiting.into_iter().take(MOST_PROPOSED)
        {
            let mut examples = Vec::new();
            if let Some(id) = request {
                examples.extend(self.store.request(id).await?.map(|one| example(&one.to_answer())));
            }
            let proposed_by = Some(operator);
            all.push(Proposal {
                name,
                text,
                examples,
                proposed_by,
                request,
                ..Proposal::default()
            });
        }
        let known =
            rejected.into_iter().map(|one| one.text).chain(all.iter().map(|one| one.text.clone()));
        for found in
            engine.propose_answers(&known.collect::<Vec<_>>(), MOST_PROPOSED - all.len())?
        {
            let pairs = self.store.pairs(&found.examples).await?;
            let examples = pairs.iter().take(MOST_EXAMPLES).map(|pair| example(&pair.inquiry));
            all.push(Proposal {
                text: found.text,
                share: Some(found.share),
                words: found.words,
                examples: examples.collect(),
                ..Proposal::default()
            });
        }
        let approved = approvals(self.store.corrections().await?);
        let mut taken: Vec<_> = approved.iter().map(|one| folded(&one.name)).collect();
        for Proposal { name, text, .. } in &mut all {
            let is_taken = |name: &str| taken.contains(&folded(name));
            *name =
                if name.is_empty() { name_for(text, is_taken) } else { numbered(name, is_taken) };
            taken.push(folded(name));
        }
        Ok(all)
    }

    /// Puts an operator's reply to a request before the trainers, with slots for what was that
    /// customer's. Gives it as it was stored.
    pub async fn propose(
        &self,
        engine: &Engine,
        request: &Request,
        name: &str,
        reply: &str,
    ) -> Result<NewAnswer> {
        let text = engine.with_slots(reply, &request.to_answer());
        let mut answer =
            NewAnswer { name: name.to_owned(), text, examples: Vec::new() }.tidied()?;
        let mut transaction = self.store.begin().await?;
        let all = approvals(transaction.corrections().await?);
        check_distinct(&answer, all.iter())?;
        answer.name = answer.free_name(&all);
        let proposal = StoredProposal {
            request: Some(request.id),
            name: answer.name.clone(),
            text: answer.text.clone(),
            operator: self.operator.clone(),
            rejected_by: None,
        };
        transaction.put_proposal(&proposal, Timestamp::now()).await?;
        transaction.commit().await?;
        Ok(answer)
    }

    /// The reply that was last sent to a request.
    pub async fn reply_to(&self, request: RequestId) -> Result<String> {
        let records = self.store.decision_records_of(request).await?;
        Ok(records
            .into_iter()
            .rev()
            .find_map(|one| one.sent)
            .ok_or(ApprovalError::NoReply(request))?)
    }

    /// Keeps a text, and those like it, from being proposed.
    pub async fn reject(&self, proposal: &Proposal) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        self.reject_in(&mut transaction, proposal).await?;
        Ok(transaction.commit().await?)
    }

    /// Takes back the approval or the rejection of a proposal, which then waits again.
    pub async fn reopen(
        &self,
        proposal: &Proposal,
        approved: Option<crate::desk::CorrectionId>,
    ) -> Result<()> {
        let (mut transaction, now) = (self.store.begin().await?, Timestamp::now());
        if let Some(id) = approved {
            transaction.undo_correction(id, &self.operator, now).await?;
        }
        match proposal.request {
            Some(_) => transaction.put_proposal(&self.stored(proposal), now).await?,
            None => transaction.remove_proposal(&proposal.text).await?,
        }
        Ok(transaction.commit().await?)
    }

    /// Takes back every rejection, and says how many there were.
    pub async fn reconsider(&self) -> Result<usize> {
        let mut rejected = self.store.proposals().await?;
        rejected.retain(|one| one.rejected_by.is_some());
        let mut transaction = self.store.begin().await?;
        for one in &rejected {
            let waiting = StoredProposal { rejected_by: None, ..one.clone() };
            match one.request {
                Some(_) => transaction.put_proposal(&waiting, Timestamp::now()).await?,
                None => transaction.remove_proposal(&one.text).await?,
            }
        }
        transaction.commit().await?;
        Ok(rejected.len())
    }

    pub(super) async fn reject_in(
        &self,
        transaction: &mut Transaction,
        proposal: &Proposal,
    ) -> Result<()> {
        let rejected =
            StoredProposal { rejected_by: Some(self.operator.clone()), ..self.stored(proposal) };
        Ok(transaction.put_proposal(&rejected, Timestamp::now()).await?)
    }

    fn stored(&self, proposal: &Proposal) -> StoredProposal {
        let Proposal { name, text, proposed_by, request, .. } = proposal.clone();
        let operator = proposed_by.unwrap_or_else(|| self.operator.clone());
        StoredProposal { request, name, text, operator, rejected_by: None }
    }
}
