//! Why a request got its candidates. Nothing is worked out here: every figure is the engine's own.

mod chain;
mod difference;
mod evidence;

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde::Serialize;

pub use difference::{Change, Piece};

use super::{Action, Decision, Request, RequestId, Result, Trainer};
use crate::{
    document::{Document, Tone},
    printable,
    records::{Inquiry, Method, Pair},
    store::{DecisionRecord, StoreError},
    suggest::{Evidence, Reply, Suggestion},
};

/// A long request must not push its reply out of view.
const REQUEST_CHARACTERS: usize = 600;

/// All that lies behind the candidates for one request.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    /// The request.
    pub id: RequestId,
    /// The choice in one sentence.
    pub summary: String,
    /// The recommended reply.
    pub reply: Option<String>,
    /// The candidates, the clusters and the settings.
    #[serde(flatten)]
    pub suggestion: Arc<Suggestion>,
    /// The decision that kept this copy of them. With none, they are today's.
    pub decision: Option<Decision>,
    /// The reply that was sent, without its signature.
    pub sent: Option<String>,
    /// From the candidate that was used, or else recommended, to what was sent.
    pub difference: Vec<Piece>,
    /// What the customer wrote.
    #[serde(skip)]
    pub inquiry: Inquiry,
    /// Doc-Ret's neighbours, as far as the store still has them.
    #[serde(skip)]
    neighbours: Vec<Pair>,
}

impl Decision {
    /// The candidates that the operator was shown.
    pub(super) fn suggestion(&self) -> Result<Option<Suggestion>, StoreError> {
        Ok(self.shown.as_deref().map(serde_json::from_str).transpose()?)
    }
}

impl Trainer {
    /// What was seen when a finished request was dealt with, if a decision kept a copy.
    pub async fn explain_past(&self, request: &Request) -> Result<Option<Explanation>> {
        if request.is_unfinished() {
            return Ok(None);
        }
        let records = self.store.decision_records_of(request.id).await?.into_iter();
        let kept = records.filter(|one| one.decision.shown.is_some());
        match kept.max_by_key(|one| (one.decision.action == Action::Answer, one.id)) {
            Some(record) => self.explain_decision(request, record).await,
            None => Ok(None),
        }
    }

    pub(super) async fn explain_decision(
        &self,
        request: &Request,
        DecisionRecord { decision, sent, .. }: DecisionRecord,
    ) -> Result<Option<Explanation>> {
        let Some(suggestion) = decision.suggestion()? else { return Ok(None) };
        let mut explanation = self.explain(request, Arc::new(suggestion)).await?;
        explanation.decision = Some(decision);
        if let Some(sent) = &sent {
            let offered = explanation.method().and_then(|method| explanation.text_of(method));
            explanation.difference = difference::between(&offered.unwrap_or_default(), sent);
        }
        Ok(Some(Explanation { sent, ..explanation }))
    }

    /// Explains some candidates for a request.
    pub async fn explain(&self, request: &Request, shown: Arc<Suggestion>) -> Result<Explanation> {
        let ids = match &shown.candidate(Method::DocRet).evidence {
            Evidence::Retrieved { neighbours, .. } => {
                neighbours.iter().map(|neighbour| neighbour.source.pair).collect()
            }
            _ => Vec::new(),
        };
        Ok(Explanation {
            id: request.id,
            summary: chain::summary(&shown),
            reply: shown.recommended().and_then(|one| one.reply.as_ref()).map(Reply::text),
            suggestion: shown,
            decision: None,
            sent: None,
            difference: Vec::new(),
            inquiry: request.inquiry.clone(),
            neighbours: self.store.pairs(&ids).await?,
        })
    }
}

impl Explanation {
    /// The method whose candidate was used or flagged, or else recommended.
    pub fn method(&self) -> Option<Method> {
        self.decision.as_ref().and_then(|decision| decision.method).or(self.suggestion.chosen)
    }

    /// One method's reply.
    pub fn text_of(&self, method: Method) -> Option<String> {
        self.suggestion.candidate(method).reply.as_ref().map(Reply::text)
    }

    /// The choice in one sentence, and then the steps that led to it.
    pub fn chain(&self, zone: &TimeZone) -> Document {
        let mut document = Document::default();
        document.text(Tone::Strong.of(&self.summary));
        if let Some(decision) = &self.decision {
            document.remark(format!("As it was seen then: {}", decision.heading(zone)));
        }
        chain::write(&mut document, &self.suggestion);
        document
    }

    /// What the customer asked.
    pub fn request(&self) -> Document {
        let mut document = Document::default();
        document.heading(format!(
            "Request {} {}",
            self.id,
            printable::line(&self.inquiry.subject, 100)
        ));
        document.text(printable::excerpt(&self.inquiry.text, REQUEST_CHARACTERS));
        document
    }

    /// The request, the recommended reply and what became of it.
    pub fn outcome(&self) -> Document {
        let mut document = self.request();
        if let (Some(method), Some(reply)) = (self.suggestion.chosen, &self.reply) {
            document.heading(format!("{method}'s reply"));
            document.text(reply);
        }
        if self.sent.is_some() {
            let from = self.method().map(|method| format!(", against {method}'s reply"));
            document.heading(format!("What was sent{}", from.unwrap_or_default()));
            difference::write(&mut document, &self.difference);
        }
        document
    }

    /// How each method came to its candidate, the recommended one first.
    pub fn evidence(&self) -> Document {
        let mut document = Document::default();
        let mut methods = Method::ALL;
        methods.sort_by_key(|&method| Some(method) != self.suggestion.chosen);
        for method in methods {
            evidence::write(&mut document, &self.suggestion, method, &self.neighbours);
        }
        document
    }

    /// All of it.
    pub fn document(&self, zone: &TimeZone) -> Document {
        let mut document = self.chain(zone);
        document.append(self.outcome());
        document.append(self.evidence());
        document
    }
}
