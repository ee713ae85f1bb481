//! Everything that the four methods have learned from the pairs.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{clusters::Clusters, features::Features, graph::ReplyGraph, predictor::Predictor};
use crate::{
    suggest::{
        ModelError, Training,
        forecast::Weighting,
        history::{History, Index, Reading},
        ids::{PairIndex, SentenceId},
        snapshot::Ragged,
    },
    text::{Language, Term},
};

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub history: History,
    pub index: Index,
    pub features: Features,
    pub replies: Clusters<PairIndex>,
    pub sentences: Clusters<SentenceId>,
    pub graph: ReplyGraph,
    pub predictor: Predictor,
    /// Each pair's [`Predictor::profile`].
    pub profiles: Ragged<i8>,
    pub weighting: Weighting,
    /// The terms of each answer that a trainer has retired.
    #[serde(skip)]
    pub retired: Vec<Vec<Term>>,
    /// Whether to follow the papers to the letter.
    pub published: bool,
}

/// What a fit on fewer pairs hands on to the next.
pub struct WarmStart {
    replies: Clusters<PairIndex>,
    sentences: Clusters<SentenceId>,
    weighting: Weighting,
}

impl Model {
    pub fn into_warm_start(self) -> WarmStart {
        WarmStart { replies: self.replies, sentences: self.sentences, weighting: self.weighting }
    }
    /// Fits on `readings`, oldest first, going on from an `earlier` fit on fewer of them.
    pub fn fit(
        readings: &[Reading],
        language: Language,
        training: &Training,
        earlier: Option<&WarmStart>,
    ) -> Result<Self, ModelError> {
        let (history, index) =
            rayon::join(|| History::new(readings, language), || Index::new(readings));
        let alpha = training.cohesion_alpha;
        let (features, rows) = Features::choose(&history);
        let fit_replies = || {
            let terms = |pair| history.reply_terms(pair);
            let replies = Clusters::fit(
                history.len(),
                terms,
                history.newest(),
                alpha,
                earlier.map(|start| &start.replies),
            );
            let graph = ReplyGraph::fit(&replies, &rows);
            (replies, graph)
        };
        let fit_sentences = || {
            let uses = history
                .newest()
                .flat_map(|pair| history.layout(pair))
                .map(|placed| placed.sentence);
            let terms = |sentence| history.sentences.terms(sentence);
            let sentences = Clusters::fit(
                history.sentences.len(),
                terms,
                uses,
                alpha,
                earlier.map(|start| &start.sentences),
            );
            let predictor = Predictor::fit(&history, &sentences, &rows, !training.published);
            (sentences, predictor)
        };
        let ((replies, graph), (sentences, predictor)) = rayon::join(fit_replies, fit_sentences);
        let mut model = Self {
            history,
            index: index?,
            features,
            replies,
            sentences,
            graph,
            predictor,
            profiles: Ragged::default(),
            weighting: earlier.map_or_else(Weighting::default, |start| start.weighting.clone()),
            retired: Vec::new(),
            published: training.published,
        };
        model.add_profiles();
        Ok(model)
    }

    /// Learns pairs with no refitting: they join the clusters that there are, and are found at once.
    pub fn add(&mut self, readings: &[Reading]) {
        let first = self.history.len();
        self.history.add(readings);
        let history = &self.history;
        self.replies.extend(history.len(), |pair| history.reply_terms(pair));
        self.sentences
            .extend(history.sentences.len(), |sentence| history.sentences.terms(sentence));
        for (pair, reading) in history.pairs_from(first).zip(readings) {
            self.index.add(reading);
            if reading.is_independent()
                && history.age(pair) < readings.len() as u32
                && !self.published
            {
                self.predictor.age(history, &self.sentences, pair);
                self.graph.add(pair, &self.features.row(history.vector(pair)));
            }
        }
        self.add_profiles();
    }

    fn add_profiles(&mut self) {
        let profile = |pair| {
            let pair = PairIndex(pair);
            self.predictor
                .profile(&self.predictor.predict(&self.features.row(self.history.vector(pair))))
        };
        let profiles: Vec<_> = (self.profiles.len()..self.history.len())
            .into_par_iter()
            .with_min_len(64)
            .map(profile)
            .collect();
        profiles.iter().for_each(|profile| self.profiles.push(profile));
    }
}
