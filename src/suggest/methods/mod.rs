//! The four methods. Each proposes a reply; the [`Forecast`] scores them all.

mod baselines;
mod compose;
mod doc_pred;
mod doc_ret;
mod sent_hybrid;
mod sent_pred;
mod stock;

pub use baselines::Baseline;
pub(super) use baselines::choose_baselines;
use stock::Stock;

use super::{
    Evidence, ModelError,
    forecast::{Forecast, Pool, Query},
    ids::{PairIndex, SentenceId},
    train::{Model, without_name},
};
use crate::{
    records::Method,
    text::{Gap, Overlap, Term},
};

/// A reply that the operator must first complete is worth this much of one that is whole.
const UNFILLED_DISCOUNT: f32 = 0.9;
/// Two candidates with this F between them are the same answer.
const ALIKE: f32 = 0.8;
/// A reply that a person wrote whole reads better than one put together, so it wins a near tie.
const WHOLE_BONUS: f32 = 0.01;

/// One method's reply, before its slots are filled.
#[derive(Clone, Debug)]
pub(super) struct Proposal {
    pub sentences: Vec<(SentenceId, Gap)>,
    /// Sorted.
    pub terms: Vec<Term>,
    pub confidence: f32,
    /// The pairs that it drew on.
    pub sources: Vec<PairIndex>,
    /// Its lists of words and neighbours are filled in only when it is shown.
    pub evidence: Evidence,
    /// Whether the method's best was on offer already, and this is its next best.
    pub second_choice: bool,
}

impl Proposal {
    pub fn is_composed(&self) -> bool {
        matches!(self.evidence, Evidence::Composed(_))
    }
}

/// What a method works from.
#[derive(Clone, Copy)]
struct Context<'a> {
    model: &'a Model,
    query: &'a Query,
    pool: &'a Pool,
    forecast: &'a Forecast,
    stock: &'a Stock,
    /// Replies that are on offer already, and that this one should not repeat.
    shown: &'a [&'a [Term]],
}

impl Context<'_> {
    fn propose(self, method: Method) -> Option<Proposal> {
        let proposal = match method {
            Method::DocRet => doc_ret::propose(self),
            Method::DocPred => doc_pred::propose(self),
            Method::SentPred => sent_pred::propose(self),
            Method::SentHybrid => sent_hybrid::propose(self),
        };
        // The sentences of a retired reply may live on in others, and add up to it again.
        let is_retired = |it: &Proposal| {
            self.model
                .retired
                .iter()
                .any(|terms| Overlap::between(terms, without_name(&it.terms)).f() >= ALIKE)
        };
        proposal.filter(|proposal| !(proposal.is_composed() && is_retired(proposal)))
    }

    fn repeats(self, terms: &[Term]) -> bool {
        self.shown.iter().any(|shown| Overlap::between(shown, terms).f() >= ALIKE)
    }

    fn may_offer(self, pair: PairIndex) -> bool {
        self.model.history.get(pair).suits(self.query.now, self.pool.language)
    }

    fn stays_unfilled(self, sentence: SentenceId) -> bool {
        let sentences = &self.model.history.sentences;
        sentences.traits(sentence).may_stay_unfilled
            && !sentences
                .template(sentence)
                .fill(&self.query.particulars, Some(""))
                .unfilled
                .is_empty()
    }

    /// The pair whose whole reply has the best expected F. Of equals, the first.
    fn best_reply(self, pairs: impl Iterator<Item = PairIndex>) -> Option<PairIndex> {
        let history = &self.model.history;
        let mut best: Option<(PairIndex, f32)> = None;
        for pair in pairs {
            let terms = history.reply_terms(pair);
            let mut score = self.forecast.expect(terms).f();
            if best.is_none_or(|best| score > best.1) && !self.repeats(terms) {
                if history.layout(pair).iter().any(|placed| self.stays_unfilled(placed.sentence)) {
                    score *= UNFILLED_DISCOUNT;
                }
                best = best.filter(|best| best.1 >= score).or(Some((pair, score)));
            }
        }
        best.map(|best| best.0)
    }

    /// A past reply as it stands. Its sources are its pair, then neighbours that got the same.
    fn whole_reply(self, pair: PairIndex, confidence: f32, evidence: Evidence) -> Proposal {
        let history = &self.model.history;
        let terms = history.reply_terms(pair);
        let same = self
            .forecast
            .voters
            .iter()
            .map(|voter| voter.pair)
            .filter(|&other| other != pair && history.reply_terms(other) == terms);
        Proposal {
            sentences: history
                .layout(pair)
                .iter()
                .map(|placed| (placed.sentence, placed.gap()))
                .collect(),
            terms: terms.to_vec(),
            confidence: confidence.clamp(0.0, 1.0),
            sources: std::iter::once(pair).chain(same.take(4)).collect(),
            evidence,
            second_choice: false,
        }
    }
}

/// The four proposals for a request, and the forecast by which they are judged.
pub(super) struct Attempt {
    pub proposals: [Option<Proposal>; 4],
    /// Made only from replies that people worded, so that accepting a suggestion cannot flatter it.
    pub forecast: Forecast,
    pub pool: Pool,
    /// Each voting pair's share of the say in what was proposed.
    pub votes: Vec<(PairIndex, f32)>,
}

impl Attempt {
    pub fn new(model: &Model, query: &Query) -> Result<Self, ModelError> {
        let pool = Pool::gather(model, query)?;
        let neighbours = || pool.neighbours.iter().copied();
        let forecast = Forecast::new(model, query, neighbours());
        let stock = Stock::new(model, &forecast);
        let context =
            Context { model, query, pool: &pool, forecast: &forecast, stock: &stock, shown: &[] };
        let mut proposals = Method::ALL.map(|method| context.propose(method));
        if !model.published {
            diversify(context, &mut proposals);
        }
        let votes = forecast.voters.iter().map(|voter| (voter.pair, voter.weight)).collect();
        let forecast = match forecast.voters.iter().all(|voter| voter.record.is_independent()) {
            true => forecast,
            false => {
                Forecast::new(model, query, neighbours().filter(|it| it.record.is_independent()))
            }
        };
        Ok(Self { proposals, forecast, pool, votes })
    }
}

/// Where two methods agree and the evidence allows another answer, the weaker shows its next best.
fn diversify(context: Context, proposals: &mut [Option<Proposal>; 4]) {
    let strength = |method: &Method| {
        proposals[method.index()].as_ref().map_or(0.0, |proposal| {
            let whole = if proposal.is_composed() { 0.0 } else { WHOLE_BONUS };
            context.forecast.expect(&proposal.terms).f() + whole + 1e-3 * proposal.confidence
        })
    };
    let mut order = Method::ALL;
    order.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let is_specific = |proposal: &Proposal| {
        matches!(proposal.evidence, Evidence::Retrieved { narrowed: true, .. })
    };
    let specific = proposals[Method::DocRet.index()]
        .as_ref()
        .filter(|proposal| is_specific(proposal))
        .map(|it| it.terms.clone());
    let mut shown: Vec<Vec<Term>> = Vec::new();
    for method in order {
        let Some(proposal) = &mut proposals[method.index()] else { continue };
        // The specific answer stays in any case, so an equal of it adds nothing.
        let is_spare = specific.as_ref() == Some(&proposal.terms);
        let texts: Vec<&[Term]> = shown
            .iter()
            .chain(specific.iter().filter(|_| is_spare || !shown.is_empty()))
            .map(Vec::as_slice)
            .collect();
        let context = Context { shown: &texts, ..context };
        if !is_specific(proposal)
            && context.repeats(&proposal.terms)
            && let Some(forecast) = context.forecast.beyond(context.model, context.query, &texts)
            && let stock = if proposal.is_composed() {
                Stock::new(context.model, &forecast)
            } else {
                Stock::default()
            }
            && let Some(mut other) =
                (Context { forecast: &forecast, stock: &stock, ..context }).propose(method)
            && !context.repeats(&other.terms)
        {
            if let Evidence::Composed(evidence) = &mut other.evidence {
                other.confidence = compose::restate(context.forecast, evidence);
            }
            *proposal = Proposal { second_choice: true, ..other };
        }
        shown.push(proposal.terms.clone());
    }
}
