//! Training: fit without the newest pairs, rehearse on them, and fit again with them.

use std::borrow::Borrow;

use rayon::prelude::*;

use super::{model::Model, rehearsal::Rehearsals};
use crate::{
    records::Pair,
    suggest::{
        ModelError, Stage, Training,
        history::{Reading, WordCounts, date_of},
        meta::{Experience, FEWEST_EXPERIENCES, Meta},
    },
    text::Language,
};

/// The forward pass answers the newest fifth of the pairs, within these bounds.
pub(super) const MOST_REHEARSED: usize = 1_000;
const FEWEST_REHEARSED: usize = 100;
/// The language is told from this many replies.
const LANGUAGE_SAMPLE: usize = 500;

/// Pairs that have been read once, to be learned up to one place and then perhaps further.
pub struct TrainingRun<'a> {
    /// Oldest first.
    readings: Vec<Reading<'a>>,
    language: Language,
    training: &'a Training,
    experiences: Vec<Experience>,
}

impl<'a> TrainingRun<'a> {
    /// Reads the pairs, and gives their words too.
    pub fn new(pairs: &'a [Pair], training: &'a Training) -> (Self, WordCounts) {
        let pairs = oldest_first(pairs);
        let sample = pairs.iter().rev().step_by(pairs.len().div_ceil(LANGUAGE_SAMPLE).max(1));
        let language = Language::of_corpus(sample.map(|pair| pair.response.as_str()));
        let (readings, words) = read(&pairs, language);
        (Self { readings, language, training, experiences: Vec::new() }, words)
    }

    /// Learns the first `end` pairs. The forward pass goes on from an `earlier` model of this
    /// run, or else from one that is fitted without the newest of them.
    pub fn learn(
        &mut self,
        end: usize,
        earlier: Option<Model>,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<(Model, Meta), ModelError> {
        let (readings, language, training) = (&self.readings[..end], self.language, self.training);
        let independent: Vec<usize> =
            (0..end).filter(|&at| readings[at].is_independent()).collect();
        let count = independent.len();
        let rehearsed = (count / 5).clamp(FEWEST_REHEARSED, MOST_REHEARSED).min(count / 2);
        let first_rehearsed = independent.get(count - rehearsed).copied().unwrap_or(end);

        let fit_meta = |experiences| Meta::fit(experiences, training.policy.meta);
        let mut model = match earlier {
            Some(model) => model,
            None if rehearsed < FEWEST_EXPERIENCES => {
                progress(Stage::Refitting);
                return Ok((Model::fit(readings, end, language, training)?, fit_meta(&[])));
            }
            None => {
                progress(Stage::Fitting);
                Model::fit(readings, first_rehearsed, language, training)?
            }
        };
        progress(Stage::Rehearsing);
        let unseen = &readings[model.history.len() as usize..];
        self.experiences.extend(Rehearsals::default().rehearse(&mut model, unseen)?);
        self.experiences.retain(|experience| experience.pair.index() >= first_rehearsed);
        progress(Stage::Refitting);
        let (model, meta) =
            rayon::join(|| model.refit(readings, training), || fit_meta(&self.experiences));
        Ok((model?, meta))
    }
}

/// By date, then by arrival.
pub fn oldest_first<P: Borrow<Pair>>(pairs: impl IntoIterator<Item = P>) -> Vec<P> {
    let dated = pairs.into_iter().scan(None, |newest, pair| {
        let date = date_of(pair.borrow(), *newest);
        *newest = date.max(*newest);
        Some((date, pair))
    });
    let mut dated: Vec<_> = dated.collect();
    dated.sort_by_key(|entry| entry.0);
    dated.into_iter().map(|entry| entry.1).collect()
}

pub fn read<'a>(pairs: &[&'a Pair], language: Language) -> (Vec<Reading<'a>>, WordCounts) {
    let read_chunk = |chunk: &[&'a Pair]| {
        let mut words = WordCounts::default();
        (
            chunk
                .iter()
                .map(|pair| Reading::new(pair, language, |text| words.see(text, language)))
                .collect::<Vec<_>>(),
            words,
        )
    };
    let join = |mut left: (Vec<Reading<'a>>, WordCounts), right: (Vec<Reading<'a>>, WordCounts)| {
        left.0.extend(right.0);
        (left.0, left.1.merge(right.1))
    };
    let chunk = pairs.len().div_ceil(4 * rayon::current_num_threads()).max(32);
    pairs.par_chunks(chunk).map(read_chunk).reduce(Default::default, join)
}
