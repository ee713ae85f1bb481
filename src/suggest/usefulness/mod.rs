//! How likely an operator is to use a draft: the one function by which the methods choose.
//!
//! A draft's score is a weighted sum of its [`Cues`]. Its chances follow by ordinal logistic
//! regression, P(mark ≥ k) = σ(score + context + cₖ), where the context is a weighted sum of the
//! mean cues of all the request's drafts. The weights were fitted on blind ratings, and are the
//! same for every desk. What the cues measure is learned from the desk.

mod cues;
mod panel;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, sync::LazyLock};

use serde::Deserialize;

pub use cues::Cues;
pub(super) use panel::Panel;

use super::{
    SentenceEvidence, Usefulness,
    forecast::{Forecast, Neighbour, Pool, Query},
    history::Placed,
    train::Model,
};
use crate::{learn::calibration::sigmoid, text::Term};

/// An approved answer with this chance of being fit to send is clearly the answer to the request.
pub(super) const CLEARLY_FITS: f32 = 0.81;
/// It does not if a past reply scores this much higher, since the case then calls for something else.
const OUTSCORED: f32 = 0.6;
pub(super) const WEIGHTS_SOURCE: &str = include_str!("../../../assets/usefulness.toml");

/// The neighbours' mean expected precision up to which a request is bespoke, and from which it is
/// routine. In between, the two sets of weights are blended.
const BESPOKE: f32 = 0.12;
const ROUTINE: f32 = 0.28;
/// The rated desks seldom gave one kind of request one reply word for word, so the weights say
/// little about that. Beyond this expected F, a score therefore rises by this slope.
const UNANIMOUS: f32 = 0.7;
const UNANIMITY: f32 = 10.0;
/// Few rated drafts had nothing in common with the request or with any other reply, and a quarter of
/// those were usable. So a chance is at most this, plus this slope times the draft's grounds.
const GROUNDLESS: f32 = 0.2;
const GROUNDS: f32 = 6.0;
/// No history makes a reply certain.
const SUREST: f32 = 0.99;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Weights {
    usable: f32,
    as_is: f32,
    draft: Cues,
    context: Cues,
}

impl Weights {
    fn score(&self, cues: &Cues) -> f32 {
        self.draft.dot(cues) + UNANIMITY * (cues.expected().f() - UNANIMOUS).max(0.0)
    }
}

/// Where replies are written afresh, a good one is one that a few others repeat closely. Where they
/// follow a routine, it is one that all the others roughly agree with.
#[derive(Deserialize)]
struct Regimes {
    bespoke: Weights,
    routine: Weights,
}

impl Regimes {
    fn blend(&self, context: &Cues) -> Weights {
        let share =
            ((context.expected().precision - BESPOKE) / (ROUTINE - BESPOKE)).clamp(0.0, 1.0);
        let (from, to) = (&self.bespoke, &self.routine);
        Weights {
            usable: from.usable + share * (to.usable - from.usable),
            as_is: from.as_is + share * (to.as_is - from.as_is),
            draft: Cues::sum([(1.0 - share, &from.draft), (share, &to.draft)]),
            context: Cues::sum([(1.0 - share, &from.context), (share, &to.context)]),
        }
    }
}

#[derive(Deserialize)]
struct WeightSets {
    words: Regimes,
    meaning: Regimes,
}

static WEIGHTS: LazyLock<WeightSets> =
    LazyLock::new(|| toml::from_str(WEIGHTS_SOURCE).expect("the built-in weights are well formed"));

/// A reply that a method could propose: one past reply, whole or with sentences changed.
#[derive(Clone, Debug)]
pub(super) struct Draft<'a> {
    /// The pair whose reply it is, or was made from.
    pub source: Neighbour,
    pub layout: Cow<'a, [Placed]>,
    /// Sorted.
    pub terms: Cow<'a, [Term]>,
    /// Why each sentence is there. Empty if the reply is whole.
    pub reasons: Vec<SentenceEvidence>,
    /// Its place among the approved answers, if it is one.
    pub approved: Option<usize>,
    pub cues: Cues,
    pub score: f32,
}

/// Scores drafts for one request.
pub(super) struct Scorer<'a> {
    pub model: &'a Model,
    pub query: &'a Query,
    pub pool: &'a Pool,
    pub forecast: &'a Forecast,
    pub panel: Panel,
    /// The whole reply of each of the panel's members.
    pub drafts: Vec<Draft<'a>>,
    /// Their mean cues.
    pub context: Cues,
    weights: Weights,
}

impl<'a> Scorer<'a> {
    pub fn new(model: &'a Model, query: &'a Query, pool: &'a Pool, forecast: &'a Forecast) -> Self {
        let mut scorer = Self {
            model,
            query,
            pool,
            forecast,
            panel: Panel::new(model, query, pool, forecast),
            drafts: Vec::new(),
            context: Cues::default(),
            weights: Weights::default(),
        };
        let mut drafts: Vec<_> = scorer.panel.members.iter().map(|&it| scorer.whole(it)).collect();
        let share = 1.0 / drafts.len() as f32;
        scorer.context = Cues::sum(drafts.iter().map(|draft| (share, &draft.cues)));
        let regimes = if model.meanings.is_some() { &WEIGHTS.meaning } else { &WEIGHTS.words };
        scorer.weights = regimes.blend(&scorer.context);
        drafts.iter_mut().for_each(|draft| draft.score = scorer.weights.score(&draft.cues));
        scorer.drafts = drafts;
        scorer
    }

    /// A neighbour's reply as it stands.
    pub fn whole(&self, source: Neighbour) -> Draft<'a> {
        let history = &self.model.history;
        let (layout, terms) = (history.layout(source.pair), history.reply_terms(source.pair));
        let mut cues = self.source_cues(&source);
        self.text_cues(&mut cues, &source, layout, terms);
        Draft {
            source,
            layout: layout.into(),
            terms: terms.into(),
            reasons: Vec::new(),
            approved: None,
            score: self.weights.score(&cues),
            cues,
        }
    }

    /// A whole draft with other sentences, each for a reason.
    pub fn rewritten(
        &self,
        whole: &Draft,
        layout: Vec<Placed>,
        reasons: Vec<SentenceEvidence>,
    ) -> Draft<'a> {
        let terms = self.model.terms_of(&layout);
        let mut cues = whole.cues;
        self.text_cues(&mut cues, &whole.source, &layout, &terms);
        self.change_cues(&mut cues, whole, &layout, &terms, &reasons);
        Draft {
            source: whole.source,
            layout: layout.into(),
            terms: terms.into(),
            reasons,
            approved: None,
            score: self.weights.score(&cues),
            cues,
        }
    }

    /// Whether a draft is an approved answer that is very likely fit to send.
    pub fn clearly_fits(&self, draft: &Draft) -> bool {
        draft.approved.is_some()
            && self.usefulness(draft).as_is >= CLEARLY_FITS
            && self.drafts.iter().all(|other| other.score < draft.score + OUTSCORED)
    }

    pub fn usefulness(&self, draft: &Draft) -> Usefulness {
        let odds = draft.score + self.weights.context.dot(&self.context);
        // A reply is at least as good as it is like the one that an operator would write.
        let f = draft.cues.expected().f();
        let floor = f * f / (f * f + (1.0 - f) * (1.0 - f));
        let ceiling = GROUNDLESS + GROUNDS * draft.cues.grounds();
        let chance = |offset: f32| sigmoid(odds + offset).min(ceiling).max(floor).min(SUREST);
        Usefulness { usable: chance(self.weights.usable), as_is: chance(self.weights.as_is) }
    }
}
