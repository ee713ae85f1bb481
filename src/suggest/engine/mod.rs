//! The engine: a trained snapshot, plus the pairs learned since.

mod grounds;
mod prepared;
mod suggesting;

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use suggesting::ScoredDraft;

use super::{
    Answers, ClusterMap, Completions, Correction, Gap, ModelError, ProposedAnswer, Reply, Seat,
    Selection, Stage, Training, WhatIf,
    forecast::Query,
    history::{Corrector, Spellings, search, touches},
    insight::{self, Proposer},
    meta::{FEWEST_EXPERIENCES, Meta},
    methods::choose_baselines,
    present::{Renderer, hold_lists},
    snapshot,
    train::{EXAMPLES_SOURCE, Model, Rehearsals, TrainingRun, read},
    usefulness::WEIGHTS_SOURCE,
};
use crate::{
    encoder::request_text,
    records::{Inquiry, LogPosition, Pair, PairId},
    text::{HoldLists, Language, PHRASES_SOURCE, key_of},
};

/// Raised whenever the snapshot's layout, or the meaning of anything in it, changes.
const FORMAT: u32 = 6;
/// Every process replays the tail when it starts, so the tail is kept short.
const LONGEST_TAIL: usize = 300;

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
    rehearsals: Rehearsals,
    /// Tells it from any other engine of this process, and from itself under other corrections.
    edition: u64,
    /// The names of the approved answers that are never ready.
    distrusted: Vec<String>,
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

    fn new(mut learned: Learned, training: &Training) -> Self {
        if let Some(meanings) = &mut learned.model.meanings {
            meanings.embeddings.clone_from(&training.embeddings);
        }
        Self {
            learned,
            corrector: Corrector::default(),
            rehearsals: Rehearsals::default(),
            edition: new_edition(),
            distrusted: Vec::new(),
            lists: hold_lists(&training.phrases),
            recipe: recipe(training),
        }
    }

    /// Saves an engine that has had no approved answers, as one file that replaces any other at once.
    pub fn save(&self, file: &Path) -> Result<(), ModelError> {
        if self.corrector.written_pairs() > 0 {
            return Err(ModelError::Corrected);
        }
        snapshot::save(&self.learned, self.recipe, file)
    }

    /// Learns the pairs that follow in the log, up to `position`, with no retraining.
    pub fn learn(&mut self, pairs: &[Pair], position: LogPosition) -> Result<(), ModelError> {
        let Learned { model, meta, spellings, .. } = &mut self.learned;
        let (readings, words) = read(&pairs.iter().collect::<Vec<_>>(), model.history.language);
        spellings.add(words);
        let experiences = self.rehearsals.rehearse(model, &readings)?;
        experiences.iter().for_each(|experience| meta.observe(experience));
        self.corrector.catch_up(model);
        self.learned.position = position;
        Ok(())
    }

    /// Keeps in a file what [`learn`](Self::learn) finds out about the methods, and uses what is
    /// there already. The next engine that is opened from the same model then catches up quickly.
    pub fn keep_rehearsals(&mut self, file: PathBuf) {
        self.rehearsals = Rehearsals::in_file(file, self.recipe);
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
        Some(self.renderer(inquiry, &Query::new(model, inquiry, seat.now).ok()?, seat).whole(pair))
    }

    /// What each [`Baseline`](super::Baseline) would send.
    pub fn baselines(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<[Option<Reply>; 3], ModelError> {
        let query = Query::new(&self.learned.model, inquiry, seat.now)?;
        let renderer = self.renderer(inquiry, &query, seat);
        Ok(choose_baselines(&self.learned.model, &query)?.map(|pair| Some(renderer.whole(pair?))))
    }

    /// The sentences with which to complete what an operator types in answer to a request.
    pub fn completions(&self, inquiry: &Inquiry, seat: &Seat) -> Result<Completions, ModelError> {
        let query = Query::new(&self.learned.model, inquiry, seat.now)?;
        let renderer = self.renderer(inquiry, &query, seat);
        Completions::new(&self.learned.model, &query, seat, Some(renderer))
    }

    /// The same with no holds, for counting keystrokes.
    pub(crate) fn bare_completions(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<Completions, ModelError> {
        let model = &self.learned.model;
        Completions::new(model, &Query::new(model, inquiry, seat.now)?, seat, None)
    }

    /// Encodes requests together, which is quicker than their suggestions would do it one by one.
    pub fn encode_ahead(&self, inquiries: &[Inquiry]) -> Result<(), ModelError> {
        if let Some(embeddings) = self.learned.model.embeddings() {
            let texts: Vec<_> = inquiries.iter().map(request_text).collect();
            embeddings.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Puts these corrections in force, oldest first, in place of any earlier ones.
    pub fn correct(&mut self, corrections: &[Correction]) -> Result<(), ModelError> {
        if corrections != self.corrections() {
            self.edition = new_edition();
        }
        self.corrector.set(&mut self.learned.model, corrections)
    }

    /// Keeps the approved answers of these names from being ready, in place of any earlier ones.
    pub fn distrust(&mut self, names: Vec<String>) {
        self.distrusted = names;
    }

    /// The desk's own replies that would cover most of its recent mail, beyond what is approved
    /// already. None is like a `rejected` text.
    pub fn propose_answers(
        &self,
        rejected: &[String],
        most: usize,
    ) -> Result<Vec<ProposedAnswer>, ModelError> {
        let Learned { model, spellings, .. } = &self.learned;
        let (blank, seat) = (Inquiry::default(), Seat { now: Timestamp::now(), ..Seat::default() });
        let query = Query::new(model, &blank, seat.now)?;
        let renderer = self.renderer(&blank, &query, &seat);
        let is_clean = &|pair| renderer.whole(pair).holds().is_empty();
        Proposer { model, spellings, now: seat.now, is_clean }.propose(rejected, most)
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

fn new_edition() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Stands for everything that a snapshot depends on, apart from its pairs.
fn recipe(training: &Training) -> u64 {
    let built_in = [PHRASES_SOURCE, WEIGHTS_SOURCE, EXAMPLES_SOURCE]
        .map(|text| crc32fast::hash(text.as_bytes()));
    key_of(&format!(
        "{FORMAT} {} {built_in:?} {} {:?} {:?}",
        env!("CARGO_PKG_VERSION"),
        training.cohesion_alpha,
        training.policy,
        training.embeddings.as_ref().map(|embeddings| embeddings.id())
    ))
}
