//! The engine: a trained snapshot, plus the pairs learned since.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    Answers, Candidate, ClusterMap, Completions, Correction, Estimate, Estimates, Gap, Hold,
    ModelError, Readiness, Reply, Seat, Selection, Stage, Suggestion, Training, WhatIf,
    forecast::Query,
    history::{Corrector, Spellings, search, touches, wording_key},
    insight,
    meta::{FEWEST_EXPERIENCES, Meta, Signals},
    methods::{Attempt, Proposal, choose_baselines},
    present::{Explainer, Renderer, hold_lists},
    snapshot,
    train::{Model, TrainingRun, read, rehearse, signals},
};
use crate::{
    records::{Inquiry, LogPosition, Method, Pair, PairId},
    text::{HoldLists, Language, PHRASES_SOURCE, Role, key_of},
};

/// Raised whenever the snapshot's layout, or the meaning of anything in it, changes.
const FORMAT: u32 = 2;
/// Every process replays the tail when it starts, so the tail is kept short.
const LONGEST_TAIL: usize = 300;
/// A precise candidate is partial if its recall is under both this, and this share of its precision.
const PARTIAL_RECALL: f32 = 0.6;
const PARTIAL_SHARE: f32 = 0.7;

#[derive(Serialize, Deserialize)]
struct Learned {
    model: Model,
    meta: Meta,
    spellings: Spellings,
    position: LogPosition,
    /// How many pairs there were at training.
    trained_on: usize,
}

/// Suggests replies from what it has learned of a desk.
pub struct Engine {
    learned: Learned,
    corrector: Corrector,
    lists: HoldLists,
    recipe: u64,
}

impl Engine {
    /// Trains on every pair up to `position` in the log. The same pairs give the same engine.
    pub fn train(
        pairs: &[Pair],
        position: LogPosition,
        training: &Training,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<Self, ModelError> {
        progress(Stage::Reading);
        let (mut run, words) = TrainingRun::new(pairs, training);
        let (learned, spellings) =
            rayon::join(|| run.learn(pairs.len(), None, progress), || Spellings::new(words));
        let (model, meta) = learned?;
        Ok(Self::new(
            Learned { model, meta, spellings, position, trained_on: pairs.len() },
            training,
        ))
    }

    /// Shows `visit` an engine that knows the oldest `end` pairs, for each of some rising `ends`.
    /// Each training goes on from the one before, so all but the first are quick. These engines
    /// are for scoring: they cannot spell out their evidence.
    pub fn train_in_steps(
        pairs: &[Pair],
        ends: impl IntoIterator<Item = usize>,
        training: &Training,
        mut visit: impl FnMut(&Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let (mut run, mut earlier) = (TrainingRun::new(pairs, training).0, None);
        for trained_on in ends {
            let (model, meta) = run.learn(trained_on, earlier, &|_| ())?;
            let (spellings, position) = Default::default();
            let engine =
                Self::new(Learned { model, meta, spellings, position, trained_on }, training);
            visit(&engine)?;
            earlier = Some(engine.learned.model);
        }
        Ok(())
    }

    /// Opens a saved engine, if this release made it with these settings and it is undamaged.
    pub fn open(file: &Path, training: &Training) -> Result<Self, ModelError> {
        Ok(Self::new(snapshot::open(recipe(training), file)?, training))
    }

    fn new(learned: Learned, training: &Training) -> Self {
        Self {
            learned,
            corrector: Corrector::default(),
            lists: hold_lists(&training.phrases),
            recipe: recipe(training),
        }
    }

    /// Saves an engine that has had no corrections, as one file that replaces any other at once.
    pub fn save(&self, file: &Path) -> Result<(), ModelError> {
        assert_eq!(
            self.corrector.written_pairs(),
            0,
            "written answers are never part of a snapshot"
        );
        snapshot::save(&self.learned, self.recipe, file)
    }

    /// Learns the pairs that follow in the log, up to `position`, with no retraining.
    pub fn learn(&mut self, pairs: &[Pair], position: LogPosition) -> Result<(), ModelError> {
        let Learned { model, meta, spellings, .. } = &mut self.learned;
        let (readings, words) = read(&pairs.iter().collect::<Vec<_>>(), model.history.language);
        spellings.add(words);
        rehearse(model, &readings)?.iter().for_each(|experience| meta.observe(experience));
        self.corrector.catch_up(model);
        self.learned.position = position;
        Ok(())
    }

    /// How far into the log the engine has learned.
    pub fn position(&self) -> LogPosition {
        self.learned.position
    }

    /// How many pairs it has learned.
    pub fn pairs(&self) -> usize {
        self.learned.model.history.len() as usize - self.corrector.written_pairs()
    }

    /// How many requests the meta-learner has seen answered.
    pub fn experiences(&self) -> usize {
        self.learned.meta.experiences()
    }

    /// Whether there is enough history to estimate precision and recall.
    pub fn can_estimate(&self) -> bool {
        self.learned.meta.can_estimate()
    }

    /// The language in which the desk mostly writes.
    pub fn language(&self) -> Language {
        self.learned.model.history.language
    }

    /// Whether enough would be new, after `more` further pairs, to be worth training again.
    pub fn wants_retraining(&self, more: usize) -> bool {
        let trained_on = self.learned.trained_on;
        let tail = self.pairs() + more - trained_on;
        // A young desk changes with every few pairs, and trains in no time.
        let young = trained_on < 2 * FEWEST_EXPERIENCES;
        tail > (trained_on / if young { 10 } else { 5 }).min(LONGEST_TAIL)
    }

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
        Ok((
            suggestion,
            selections
                .iter()
                .map(|&selection| self.learned.meta.judge(&signals, selection).estimates)
                .collect(),
        ))
    }

    fn suggest_with_signals(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<(Suggestion, Signals), ModelError> {
        let Learned { model, meta, spellings, .. } = &self.learned;
        let query = Query::new(model, inquiry, seat.now);
        let attempt = Attempt::new(model, &query)?;
        let signals = signals(&attempt);
        let verdict = meta.judge(&signals, seat.selection);
        let renderer = self.renderer(inquiry, &query, seat);
        let explainer = Explainer { model, spellings, query: &query, attempt: &attempt };
        let candidates = Method::ALL.map(|method| {
            self.candidate(method, verdict.estimates[method.index()], &explainer, &renderer)
        });
        let chosen = verdict.chosen.map(|method| &candidates[method.index()]);
        let readiness = match chosen.map(|candidate| (candidate.estimate, &candidate.reply)) {
            None | Some((_, None)) => Readiness::Nothing,
            Some((None, _)) => Readiness::Unestimated,
            Some((Some(estimate), _)) if estimate.precision < seat.selection.ready_precision => {
                Readiness::Imprecise
            }
            Some((_, Some(reply))) if !reply.holds().is_empty() => Readiness::Held,
            _ if meta.fell_short(seat.selection) => Readiness::RecentlyShort,
            _ => Readiness::Ready,
        };
        let wording = verdict
            .chosen
            .and_then(|method| attempt.proposals[method.index()].as_ref())
            .map(|it| self.wording(it));
        Ok((
            Suggestion {
                candidates,
                chosen: verdict.chosen,
                readiness,
                clusters: verdict.clusters,
                wording,
                selection: seat.selection,
            },
            signals,
        ))
    }

    fn candidate(
        &self,
        method: Method,
        estimate: Option<Estimate>,
        explainer: &Explainer,
        renderer: &Renderer,
    ) -> Candidate {
        let proposal = explainer.attempt.proposals[method.index()].as_ref();
        let history = &self.learned.model.history;
        let threshold = self.learned.meta.threshold(method);
        let sentences = || {
            proposal.into_iter().flat_map(|proposal| &proposal.sentences).map(|sentence| sentence.0)
        };
        let informs =
            sentences().any(|sentence| !history.sentences.traits(sentence).shape.courtesy);
        let reply = proposal.map(|proposal| {
            let mut reply =
                renderer.reply(&proposal.sentences, &proposal.terms, proposal.is_composed());
            let is_partial = |it: Estimate| {
                it.precision >= 0.5 && it.recall < PARTIAL_RECALL.min(PARTIAL_SHARE * it.precision)
            };
            reply.general_holds.extend(estimate.is_some_and(is_partial).then_some(Hold::Partial));
            reply
        });
        Candidate {
            method,
            reply,
            confidence: proposal.map(|proposal| proposal.confidence),
            threshold,
            confident: proposal.is_some_and(|proposal| {
                proposal.confidence >= threshold && (informs || !proposal.is_composed())
            }),
            second_choice: proposal.is_some_and(|proposal| proposal.second_choice),
            informative: informs,
            expected: proposal.map(|proposal| explainer.attempt.forecast.expect(&proposal.terms)),
            estimate,
            sources: proposal
                .into_iter()
                .flat_map(|proposal| &proposal.sources)
                .map(|&pair| history.source(pair))
                .collect(),
            last_used: sentences()
                .filter_map(|sentence| {
                    history.get(history.sentences.usage(sentence).last_pair).date()
                })
                .min(),
            evidence: proposal.map(|proposal| explainer.evidence(proposal)).unwrap_or_default(),
        }
    }

    fn wording(&self, proposal: &Proposal) -> u64 {
        let sentences = &self.learned.model.history.sentences;
        let body = proposal.sentences.iter().map(|sentence| sentence.0);
        let body = body.filter(|&sentence| {
            !matches!(sentences.traits(sentence).shape.role, Role::Greeting | Role::SignOff)
        });
        body.fold(0, |key, sentence| key.wrapping_add(wording_key(sentences.terms(sentence))))
    }

    fn renderer<'a>(&'a self, inquiry: &Inquiry, query: &'a Query, seat: &'a Seat) -> Renderer<'a> {
        Renderer::new(&self.learned.model, &self.lists, inquiry, query, seat)
    }

    /// The pairs that match any text, best first. Its last word may be unfinished.
    pub fn search(&self, text: &str, most: usize) -> Result<Vec<PairId>, ModelError> {
        search(&self.learned.model, &self.learned.spellings, text, most)
    }

    /// A past reply as it would go to another request, unless it cannot stand alone or has expired.
    pub fn reuse(&self, pair: PairId, inquiry: &Inquiry, seat: &Seat) -> Option<Reply> {
        let model = &self.learned.model;
        let pair = model
            .history
            .find(pair)
            .filter(|&pair| model.history.get(pair).suits(seat.now, None))?;
        Some(self.renderer(inquiry, &Query::new(model, inquiry, seat.now), seat).whole(pair))
    }

    /// What each [`Baseline`](super::Baseline) would send.
    pub fn baselines(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<[Option<Reply>; 3], ModelError> {
        let query = Query::new(&self.learned.model, inquiry, seat.now);
        let renderer = self.renderer(inquiry, &query, seat);
        Ok(choose_baselines(&self.learned.model, &query)?.map(|pair| Some(renderer.whole(pair?))))
    }

    /// The sentences with which to complete what an operator types in answer to a request.
    pub fn completions(&self, inquiry: &Inquiry, seat: &Seat) -> Result<Completions, ModelError> {
        Completions::new(
            &self.learned.model,
            &Query::new(&self.learned.model, inquiry, seat.now),
            seat,
        )
    }

    /// Puts these corrections in force, oldest first, in place of any earlier ones.
    pub fn correct(&mut self, corrections: &[Correction]) {
        self.corrector.set(&mut self.learned.model, corrections);
    }

    /// The corrections in force.
    pub fn corrections(&self) -> &[Correction] {
        self.corrector.corrections()
    }

    /// How many past replies one more correction would change.
    pub fn touches(&self, correction: &Correction) -> usize {
        touches(&self.learned.model, correction)
    }

    /// The meta-learner's clusters, laid out on a plane.
    pub fn cluster_map(&self) -> ClusterMap {
        insight::cluster_map(&self.learned.meta, &self.learned.model.history)
    }

    /// What other settings would have done on the latest requests.
    pub fn what_if(&self, selection: Selection) -> WhatIf {
        self.learned.meta.what_if(selection)
    }

    /// The desk's usual replies, sentences and facts.
    pub fn answers(&self) -> Answers {
        insight::answers(&self.learned.model, &self.learned.spellings)
    }

    /// The frequent kinds of request that suggestions have lately served badly.
    pub fn gaps(&self, selection: Selection) -> Vec<Gap> {
        insight::gaps(&self.learned.model, &self.learned.meta, &self.learned.spellings, selection)
    }
}

/// Stands for everything that a snapshot depends on, apart from its pairs.
fn recipe(training: &Training) -> u64 {
    let phrases = crc32fast::hash(PHRASES_SOURCE.as_bytes());
    key_of(&format!(
        "{FORMAT} {} {phrases} {} {} {:?}",
        env!("CARGO_PKG_VERSION"),
        training.cohesion_alpha,
        training.published,
        training.embeddings.as_ref().map(|embeddings| embeddings.id())
    ))
}
