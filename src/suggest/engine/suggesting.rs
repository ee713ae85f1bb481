//! From the methods' proposals to a suggestion: the choice, the holds and whether it is ready.

use serde::Serialize;

use super::{Engine, Learned};
use crate::{
    records::{Inquiry, Method},
    suggest::{
        Candidate, Cues, Estimate, Estimates, Hold, ModelError, Readiness, Reply, Seat, Selection,
        Source, Suggestion,
        forecast::{Forecast, Pool, Query},
        history::Placed,
        ids::PairIndex,
        meta::{Signal, Signals},
        methods::{Attempt, Precedence, Proposal, all_drafts},
        present::{Explainer, Renderer},
        train::Property,
        usefulness::Scorer,
    },
    text::Term,
};

/// A precise candidate is partial if its recall is under both this, and this share of its precision.
const PARTIAL_RECALL: f32 = 0.6;
const PARTIAL_SHARE: f32 = 0.7;
/// There is a good match if the recommended reply has this chance of being usable.
const GOOD_MATCH: f32 = 0.52;
/// Requests that get the same reply form a group only if it has this chance for each.
const GROUPS: f32 = 0.7;
/// No reply is ready with a lower chance of being fit to send, whatever its estimated precision.
const LEAST_READY: f32 = 0.5;

/// A reply that the methods considered, with what was measured of it.
#[derive(Clone, Debug, Serialize)]
pub struct ScoredDraft {
    /// The reply as it would be sent.
    pub text: String,
    /// The pair that it was made from.
    pub source: Source,
    /// The sentence method that made it, unless it is a whole reply.
    pub method: Option<Method>,
    /// What was measured.
    pub cues: Cues,
    /// The weighted sum of its cues.
    pub score: f32,
}

impl Engine {
    /// The four candidates for a request, and the choice among them.
    pub fn suggest(&self, inquiry: &Inquiry, seat: &Seat) -> Result<Suggestion, ModelError> {
        Ok(self.suggest_with_signals(inquiry, seat)?.0)
    }

    /// A suggestion, and the four estimates under each of some other settings.
    pub fn reconsider(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
        selections: &[Selection],
    ) -> Result<(Suggestion, Vec<Estimates>), ModelError> {
        let (suggestion, signals) = self.suggest_with_signals(inquiry, seat)?;
        let estimate = |&selection| self.learned.meta.judge(&signals, selection).estimates;
        Ok((suggestion, selections.iter().map(estimate).collect()))
    }

    /// Every draft for a request, and the mean cues of its neighbours' replies. The weights of the
    /// cues are fitted on ratings of these.
    pub fn drafts(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<(Vec<ScoredDraft>, Cues), ModelError> {
        let model = &self.learned.model;
        let query = Query::new(model, inquiry, seat.now)?;
        let pool = Pool::gather(model, &query)?;
        let forecast = Forecast::new(model, &query, &pool);
        let scorer = Scorer::new(model, &query, &pool, &forecast);
        let renderer = self.renderer(inquiry, &query, seat).among(&pool);
        let drafts = all_drafts(&scorer).into_iter().map(|(method, draft)| ScoredDraft {
            text: self.render(&renderer, &draft.layout, &draft.terms, draft.source.pair).text(),
            source: model.history.source(draft.source.pair),
            method,
            cues: draft.cues,
            score: draft.score,
        });
        Ok((drafts.collect(), scorer.context))
    }

    fn suggest_with_signals(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<(Suggestion, Signals), ModelError> {
        let Learned { model, meta, spellings, .. } = &self.learned;
        let query = Query::new(model, inquiry, seat.now)?;
        let attempt = Attempt::new(model, &query)?;
        let signals = attempt.signals();
        let verdict = meta.judge(&signals, seat.selection);
        let renderer = self.renderer(inquiry, &query, seat).among(&attempt.pool);
        let explainer = Explainer { model, spellings, query: &query, attempt: &attempt };
        let candidates = Method::ALL.map(|method| {
            let (signal, estimate) = (signals[method.index()], verdict.estimates[method.index()]);
            self.candidate(method, signal, estimate, &explainer, &renderer)
        });
        let chosen = verdict.chosen.and_then(|method| {
            Some((attempt.proposals[method.index()].as_ref()?, &candidates[method.index()]))
        });
        let readiness = chosen.map_or(Readiness::Nothing, |(proposal, candidate)| {
            self.readiness(proposal, candidate, seat.selection)
        });
        let grouped = chosen.map(|it| it.0).filter(|proposal| is_likely(proposal, GROUPS));
        let suggestion = Suggestion {
            wording: grouped.map(|proposal| model.wording_of(&proposal.layout)),
            nearest: if readiness == Readiness::NoMatch { explainer.nearest() } else { Vec::new() },
            candidates,
            chosen: verdict.chosen,
            readiness,
            clusters: verdict.clusters,
            selection: seat.selection,
        };
        Ok((suggestion, signals))
    }

    fn readiness(
        &self,
        proposal: &Proposal,
        candidate: &Candidate,
        selection: Selection,
    ) -> Readiness {
        let is_held = candidate.reply.as_ref().is_some_and(|reply| !reply.holds().is_empty());
        let unless_held = if is_held { Readiness::Held } else { Readiness::Ready };
        if let Some(name) = &candidate.approved {
            if self.distrusted.contains(name) {
                return Readiness::Distrusted;
            } else if proposal.clearly_fits {
                return unless_held;
            }
        }
        let is_doubtful = proposal.usefulness.is_some_and(|chances| chances.as_is < LEAST_READY);
        match candidate.estimate {
            None => Readiness::Unestimated,
            _ if !is_likely(proposal, GOOD_MATCH) => Readiness::NoMatch,
            Some(it) if it.precision < selection.ready_precision || is_doubtful => {
                Readiness::Imprecise
            }
            _ if !is_held && self.learned.meta.fell_short(selection) => Readiness::RecentlyShort,
            _ => unless_held,
        }
    }

    fn candidate(
        &self,
        method: Method,
        signal: Option<Signal>,
        estimate: Option<Estimate>,
        explainer: &Explainer,
        renderer: &Renderer,
    ) -> Candidate {
        let Learned { model, meta, .. } = &self.learned;
        let (history, threshold) = (&model.history, meta.threshold(method));
        let silent = Candidate { threshold, ..Candidate::silent(method) };
        let Some((proposal, signal)) =
            explainer.attempt.proposals[method.index()].as_ref().zip(signal)
        else {
            return silent;
        };
        let informative = model.properties_of(&proposal.layout).has(Property::Informs);
        let mut reply =
            self.render(renderer, &proposal.layout, &proposal.terms, proposal.sources[0]);
        let is_partial = |it: Estimate| {
            it.precision >= 0.5 && it.recall < PARTIAL_RECALL.min(PARTIAL_SHARE * it.precision)
        };
        // Whoever approved an answer has judged it complete.
        if proposal.approved.is_none() && estimate.is_some_and(is_partial) {
            reply.general_holds.push(Hold::Partial);
        }
        let last_sent = |placed: &Placed| {
            history.get(history.sentences.usage(placed.sentence).last_pair).date()
        };
        Candidate {
            reply: Some(reply),
            confidence: Some(proposal.confidence),
            confident: proposal.confidence >= threshold && (informative || !proposal.is_composed()),
            second_choice: proposal.second_choice,
            informative,
            expected: Some(signal.expected),
            estimate,
            usefulness: proposal.usefulness,
            set_aside: !signal.contends,
            approved: proposal.approved.map(|at| model.approved[at].name.clone()),
            sources: proposal.sources.iter().map(|&pair| history.source(pair)).collect(),
            last_used: proposal.layout.iter().filter_map(last_sent).min(),
            evidence: explainer.evidence(proposal),
            ..silent
        }
    }

    /// Sentences that did not stand so in their source have their joins mended.
    fn render(
        &self,
        renderer: &Renderer,
        layout: &[Placed],
        terms: &[Term],
        source: PairIndex,
    ) -> Reply {
        let sentences: Vec<_> =
            layout.iter().map(|placed| (placed.sentence, placed.gap())).collect();
        renderer.reply(&sentences, terms, layout != self.learned.model.history.layout(source))
    }
}

/// Whether a proposal has this chance of being usable, or is given by a person's recent choice.
fn is_likely(proposal: &Proposal, chance: f32) -> bool {
    proposal.precedence != Precedence::None
        || proposal.usefulness.is_none_or(|chances| chances.usable >= chance)
}
