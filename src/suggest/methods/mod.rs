//! The four methods. Each proposes the most useful of the drafts that its own rules allow.

mod approved;
mod baselines;
mod compose;
mod doc_pred;
mod doc_ret;
mod published;
mod rules;
#[cfg(test)]
mod tests;

pub(super) use approved::best_example;
pub use baselines::Baseline;
pub(super) use baselines::choose_baselines;

use super::{
    Evidence, ModelError, Usefulness,
    forecast::{Forecast, Neighbour, Pool, Query},
    history::Placed,
    ids::PairIndex,
    meta::{Signal, Signals},
    policy::Proposing,
    train::{Model, without_name},
    usefulness::{Draft, Scorer},
};
use crate::{
    records::Method,
    text::{Overlap, Term},
};

/// Two candidates with this F between them are the same answer.
const ALIKE: f32 = 0.8;
/// The meta-learner chooses among the candidates whose scores are within this of the best. Scores
/// are log odds, so near the middle this is about 2 points of probability.
const CONTENDS: f32 = 0.08;
/// A next best reply is shown only if its score is within this of the best, or else the method
/// repeats what another has.
const WORTH_SHOWING: f32 = 1.5;
/// A request this close to an approved answer's example, and to little else, is of its kind.
const LIKE_AN_EXAMPLE: f32 = 0.6;

/// One method's reply, before its slots are filled.
#[derive(Clone, Debug)]
pub(super) struct Proposal {
    pub layout: Vec<Placed>,
    /// Sorted.
    pub terms: Vec<Term>,
    pub confidence: f32,
    /// The pairs that it drew on.
    pub sources: Vec<PairIndex>,
    /// Its lists of words and neighbours are filled in only when it is shown.
    pub evidence: Evidence,
    /// Whether the method's best was on offer already, and this is its next best.
    pub second_choice: bool,
    /// Unless the methods run as published.
    pub usefulness: Option<Usefulness>,
    /// Its place among the approved answers, if it is one.
    pub approved: Option<usize>,
    /// Whether it is an approved answer, and the request clearly is of its kind.
    pub clearly_fits: bool,
    pub precedence: Precedence,
    score: f32,
}

/// What decides between candidates before their scores do, the weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    #[default]
    None,
    /// It is an approved answer, and the request clearly is of its kind.
    Approved,
    /// A person has just given it for what is plainly the same problem, as in an outage.
    JustGiven,
}

impl Proposal {
    pub fn is_composed(&self) -> bool {
        matches!(self.evidence, Evidence::Composed(_))
    }

    /// One that has not been scored.
    fn new(model: &Model, layout: &[Placed], sources: Vec<PairIndex>, reason: Reason) -> Self {
        Self {
            layout: layout.to_vec(),
            terms: model.terms_of(layout),
            confidence: reason.confidence.clamp(0.0, 1.0),
            sources,
            evidence: reason.evidence,
            second_choice: false,
            usefulness: None,
            approved: None,
            clearly_fits: false,
            precedence: Precedence::None,
            score: 0.0,
        }
    }
}

/// A method's grounds for a reply.
struct Reason {
    confidence: f32,
    evidence: Evidence,
}

/// A draft that a method could propose.
struct Offer<'a> {
    draft: Draft<'a>,
    reason: Reason,
    precedence: Precedence,
}

/// What the methods choose from.
struct Choice<'a, 'b> {
    scorer: &'b Scorer<'a>,
    /// Past replies and approved answers, each wording once, the best first.
    whole: Vec<Draft<'a>>,
    /// What each sentence method's rules make of them, the best first.
    predicted: Vec<Draft<'a>>,
    hybrid: Vec<Draft<'a>>,
    leaf: doc_pred::Leaf,
}

impl<'a, 'b> Choice<'a, 'b> {
    fn new(scorer: &'b Scorer<'a>) -> Self {
        let leaf = doc_pred::Leaf::new(scorer.model, scorer.query, scorer.pool);
        let others: Vec<_> = leaf.drafts(scorer).chain(approved::drafts(scorer)).collect();
        let all = scorer.drafts.iter().chain(&others).collect();
        let whole = approved::best_of_each_wording(scorer, all);
        let [predicted, hybrid] = compose::drafts(scorer, &whole);
        Self { scorer, whole, predicted, hybrid, leaf }
    }

    /// A method's best among the drafts that `allows` lets through.
    fn offer(&self, method: Method, allows: &dyn Fn(&Draft) -> bool) -> Option<Offer<'a>> {
        let composed = |drafts: &[Draft<'a>]| {
            let draft = drafts.iter().find(|draft| allows(draft))?.clone();
            let reason = compose::reason(draft.reasons.clone());
            Some(Offer { draft, reason, precedence: Precedence::None })
        };
        let mut offer = match method {
            Method::DocRet => doc_ret::offer(self.scorer, &self.whole, allows),
            Method::DocPred => self.leaf.offer(self.scorer.model, &self.whole, allows),
            Method::SentPred => composed(&self.predicted),
            Method::SentHybrid => composed(&self.hybrid),
        }?;
        if self.scorer.clearly_fits(&offer.draft) {
            offer.precedence = offer.precedence.max(Precedence::Approved);
        }
        Some(offer)
    }

    /// Whether a draft is an approved answer with an example among the closest requests. It is
    /// worth showing although every past reply says otherwise.
    fn is_meant_for_it(&self, draft: &Draft) -> bool {
        let source = &draft.source;
        draft.approved.is_some()
            && source.resemblance.request >= doc_ret::SIMILAR
            && source.closeness >= doc_ret::NEAR_BEST * self.scorer.panel.tenth_closest
    }

    /// Each method's best. Where two agree, the weaker shows its next best, if it has a fair one.
    fn propose(&self) -> [Option<Proposal>; 4] {
        let mut offers = Method::ALL.map(|method| self.offer(method, &|_| true));
        let strength = |method: &Method| {
            let offer = offers[method.index()].as_ref()?;
            let is_specific =
                matches!(offer.reason.evidence, Evidence::Retrieved { narrowed: true, .. });
            Some((
                offer.precedence,
                is_specific,
                offer.draft.score + 1e-3 * offer.reason.confidence,
            ))
        };
        let mut order = Method::ALL;
        order.sort_by(|a, b| strength(b).partial_cmp(&strength(a)).unwrap_or(a.cmp(b)));
        let best = offers.iter().flatten().map(|it| it.draft.score).fold(f32::MIN, f32::max);

        let mut proposals = [const { None::<Proposal> }; 4];
        for method in order {
            let Some(first) = offers[method.index()].take() else { continue };
            let is_new = |draft: &Draft| {
                proposals.iter().flatten().all(|shown| !are_alike(&shown.terms, &draft.terms))
            };
            let is_fair = |draft: &Draft| {
                (draft.score >= best - WORTH_SHOWING || self.is_meant_for_it(draft))
                    && is_new(draft)
            };
            let second = if is_new(&first.draft) { None } else { self.offer(method, &is_fair) };
            let second_choice = second.is_some();
            let proposal = self.proposal(second.unwrap_or(first));
            proposals[method.index()] = Some(Proposal { second_choice, ..proposal });
        }
        proposals
    }

    /// Its sources are its own pair, and then those that gave a sentence or got the same reply.
    fn proposal(&self, Offer { draft, reason, precedence }: Offer) -> Proposal {
        let (model, own) = (self.scorer.model, draft.source.pair);
        let mut sources = vec![own];
        let foreign = draft.layout.iter().filter(|placed| {
            model.history.layout(own).iter().all(|it| it.sentence != placed.sentence)
        });
        let givers = foreign.filter_map(|placed| model.history.sentences.source(placed.sentence));
        let members = self.scorer.panel.members.iter().map(|member| member.pair);
        let same = members.filter(|&pair| model.history.reply_terms(pair) == &*draft.terms);
        for pair in givers.chain(same.take(4)) {
            sources.extend((!sources.contains(&pair)).then_some(pair));
        }
        let is_like_an_example = precedence == Precedence::JustGiven
            && draft.source.closeness >= LIKE_AN_EXAMPLE
            && draft.approved.is_some_and(|at| model.approved[at].has_examples);
        Proposal {
            clearly_fits: is_like_an_example || self.scorer.clearly_fits(&draft),
            usefulness: Some(self.scorer.usefulness(&draft)),
            approved: draft.approved,
            precedence,
            score: draft.score,
            ..Proposal::new(model, &draft.layout, sources, reason)
        }
    }
}

fn are_alike(left: &[Term], right: &[Term]) -> bool {
    left == right || Overlap::between(without_name(left), without_name(right)).f() >= ALIKE
}

/// The four proposals for a request, and the forecast from which their estimates come.
pub(super) struct Attempt {
    pub proposals: [Option<Proposal>; 4],
    pub forecast: Forecast,
    pub pool: Pool,
}

impl Attempt {
    pub fn new(model: &Model, query: &Query) -> Result<Self, ModelError> {
        let pool = Pool::gather(model, query)?;
        let forecast = Forecast::new(model, query, &pool);
        let proposals = match model.policy.proposing {
            Proposing::Nearest => published::propose(model, query, &pool, &forecast),
            Proposing::Useful => {
                Choice::new(&Scorer::new(model, query, &pool, &forecast)).propose()
            }
        };
        Ok(Self { proposals, forecast, pool })
    }

    /// What the meta-learner is told.
    pub fn signals(&self) -> Signals {
        let all = || self.proposals.iter().flatten();
        let precedence = all().map(|proposal| proposal.precedence).max().unwrap_or_default();
        let leading = all().filter(|proposal| proposal.precedence == precedence);
        let best = leading.map(|proposal| proposal.score).fold(f32::MIN, f32::max);
        self.proposals.each_ref().map(|proposal| {
            proposal.as_ref().map(|it| Signal {
                confidence: it.confidence,
                expected: self.forecast.expect(&it.terms),
                contends: it.precedence == precedence && it.score >= best - CONTENDS,
            })
        })
    }

    /// The past cases that are most like the request, the likest first.
    pub fn nearest(&self) -> Vec<&Neighbour> {
        let mut nearest: Vec<_> = self.pool.independent().collect();
        nearest.sort_by(|a, b| b.closeness.total_cmp(&a.closeness));
        nearest
    }
}

/// Every draft that the methods consider for a request, with the method that made it if it is not
/// a whole reply.
pub(super) fn all_drafts<'a>(scorer: &Scorer<'a>) -> Vec<(Option<Method>, Draft<'a>)> {
    let Choice { whole, predicted, hybrid, .. } = Choice::new(scorer);
    let lists =
        [(None, whole), (Some(Method::SentPred), predicted), (Some(Method::SentHybrid), hybrid)];
    lists.into_iter().flat_map(|(by, drafts)| drafts.into_iter().map(move |it| (by, it))).collect()
}
