//! Everything that the four methods have learned from the pairs.

use serde::{Deserialize, Serialize};

use super::{
    clusters::Clusters,
    facts::{Facts, Properties},
    features::Features,
    graph::ReplyGraph,
    meanings::Meanings,
    predictor::Predictor,
};
use crate::{
    encoder::Embeddings,
    suggest::{
        ModelError, Policy, Training,
        forecast::Weighting,
        history::{History, Index, Placed, Reading},
        ids::{Ids, PairIndex, SentenceId},
    },
    text::{Key, Language, Term, term_set},
};

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub policy: Policy,
    pub history: History,
    pub index: Index,
    pub features: Features,
    pub replies: Clusters<PairIndex>,
    pub sentences: Clusters<SentenceId>,
    pub graph: ReplyGraph,
    pub predictor: Predictor,
    pub facts: Facts,
    /// Unless the desk works by words alone.
    pub meanings: Option<Meanings>,
    pub weighting: Weighting,
    /// The terms of each answer that a trainer has retired.
    #[serde(skip)]
    pub retired: Vec<Vec<Term>>,
    #[serde(skip)]
    pub approved: Vec<Approved>,
}

/// An answer that a trainer has approved.
pub struct Approved {
    pub name: String,
    /// One pair for each example, with the answer as its reply. There is at least one.
    pub examples: Ids<PairIndex>,
    /// False if its own name and text stand in for an example.
    pub has_examples: bool,
}

/// What a fit on fewer pairs hands on to the next.
struct WarmStart {
    replies: Clusters<PairIndex>,
    sentences: Clusters<SentenceId>,
    weighting: Weighting,
    facts: Facts,
}

impl Model {
    /// Fits on the first `known` of `readings`, which are oldest first. The rest are to be added.
    pub fn fit(
        readings: &[Reading],
        known: usize,
        language: Language,
        training: &Training,
    ) -> Result<Self, ModelError> {
        let (history, (index, meanings)) = rayon::join(
            || History::new(readings, known, language),
            || {
                let meanings = || fit_meanings(&readings[..known], training);
                rayon::join(|| Index::new(readings, known), meanings)
            },
        );
        Ok(Self::around(history, index?, meanings?, training, None))
    }

    /// Fits again on all the `readings` that it has, going on from what it had found.
    pub fn refit(self, readings: &[Reading], training: &Training) -> Result<Self, ModelError> {
        let Self { mut history, index, replies, sentences, weighting, mut facts, .. } = { self };
        facts.forget_pairs();
        let reindex =
            || if index.has_tail() { Index::new(readings, readings.len()) } else { Ok(index) };
        let ((), (index, meanings)) = rayon::join(
            || history.reweigh(readings),
            || rayon::join(reindex, || fit_meanings(readings, training)),
        );
        let earlier = WarmStart { replies, sentences, weighting, facts };
        Ok(Self::around(history, index?, meanings?, training, Some(earlier)))
    }

    /// Fits the clusters and their predictors.
    fn around(
        history: History,
        index: Index,
        meanings: Option<Meanings>,
        training: &Training,
        earlier: Option<WarmStart>,
    ) -> Self {
        let alpha = training.cohesion_alpha;
        let (features, rows) = Features::choose(&history);
        let fit_replies = || {
            let terms = |pair| history.reply_terms(pair);
            let replies = Clusters::fit(
                history.len(),
                terms,
                history.newest(),
                alpha,
                earlier.as_ref().map(|start| &start.replies),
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
                earlier.as_ref().map(|start| &start.sentences),
            );
            let predictor = Predictor::fit(&history, &sentences, &rows, training.policy.ageing);
            (sentences, predictor)
        };
        let ((replies, graph), (sentences, predictor)) = rayon::join(fit_replies, fit_sentences);
        let (weighting, facts) = earlier.map(|it| (it.weighting, it.facts)).unwrap_or_default();
        let mut model = Self {
            history,
            index,
            features,
            replies,
            sentences,
            graph,
            predictor,
            facts,
            meanings,
            weighting,
            retired: Vec::new(),
            approved: Vec::new(),
            policy: training.policy,
        };
        model.add_sentences();
        model.add_facts();
        model
    }

    /// Learns pairs with no refitting: they join the clusters that there are, and are found at once.
    pub fn add(&mut self, readings: &[Reading]) -> Result<(), ModelError> {
        // Only this can fail, so it comes first and a failure changes nothing.
        self.meanings.as_mut().map_or(Ok(()), |meanings| meanings.add(readings))?;
        let first = self.history.len();
        self.history.add(readings);
        self.add_sentences();
        let history = &self.history;
        self.replies.extend(history.len(), |pair| history.reply_terms(pair));
        for (pair, reading) in history.pairs_from(first).zip(readings) {
            self.index.add(reading);
            if reading.is_independent()
                && history.age(pair) < readings.len() as u32
                && self.policy.ageing
            {
                self.predictor.age(history, &self.sentences, pair);
                self.graph.add(pair, &self.features.row(history.vector(pair)));
            }
        }
        self.add_facts();
        Ok(())
    }

    /// Takes in the sentences that the history has gained.
    pub fn add_sentences(&mut self) {
        let sentences = &self.history.sentences;
        self.sentences.extend(sentences.len(), |sentence| sentences.terms(sentence));
        self.facts.add_sentences(&self.history);
    }

    fn add_facts(&mut self) {
        self.facts.add_pairs(&self.history, &self.sentences, &self.features, &self.predictor);
    }

    /// The set of all the terms of some sentences.
    pub fn terms_of(&self, layout: &[Placed]) -> Vec<Term> {
        let terms = layout.iter().flat_map(|placed| self.history.sentences.terms(placed.sentence));
        term_set(terms.copied().collect())
    }

    /// What any of some sentences has.
    pub fn properties_of(&self, layout: &[Placed]) -> Properties {
        let each = layout.iter().map(|placed| self.facts.sentence(placed.sentence).properties);
        each.fold(Properties::default(), Properties::or)
    }

    /// The hashes of the addresses and phone numbers that some sentences refer the customer to.
    pub fn contacts_of<'a>(&'a self, layout: &'a [Placed]) -> impl Iterator<Item = u16> + 'a {
        layout.iter().map(|it| self.facts.sentence(it.sentence).contact).filter(|&it| it != 0)
    }

    /// Equal for replies that say the same, apart from their greetings, sign-offs and slots.
    pub fn wording_of(&self, layout: &[Placed]) -> Key {
        layout.iter().map(|it| self.facts.sentence(it.sentence).wording).fold(0, Key::wrapping_add)
    }

    pub fn embeddings(&self) -> Option<&Embeddings> {
        self.meanings.as_ref().map(Meanings::embeddings)
    }
}

fn fit_meanings(readings: &[Reading], training: &Training) -> Result<Option<Meanings>, ModelError> {
    training.embeddings.as_ref().map(|it| Meanings::fit(readings, it)).transpose()
}
