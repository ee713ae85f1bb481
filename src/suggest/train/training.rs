//! Training, and the forward pass from which every experience comes.

use std::borrow::Borrow;

use jiff::Timestamp;
use rayon::prelude::*;

use super::model::Model;
use crate::{
    records::Pair,
    suggest::{
        ModelError, Stage, Training,
        forecast::Query,
        history::{Reading, WordCounts, date_of},
        ids::PairIndex,
        meta::{Experience, FEWEST_EXPERIENCES, Meta},
        methods::{Attempt, Proposal},
        policy::Weighing,
    },
    text::{Language, Overlap},
};

/// The forward pass answers the newest fifth of the pairs, within these bounds.
const MOST_REHEARSED: usize = 1_000;
const FEWEST_REHEARSED: usize = 100;
/// The language is told from this many replies.
const LANGUAGE_SAMPLE: usize = 500;
/// Requests are answered this many at a time, as a queue is, before their replies are learned.
const BLOCK: usize = 20;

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
        mut earlier: Option<Model>,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<(Model, Meta), ModelError> {
        let (readings, language, training) = (&self.readings[..end], self.language, self.training);
        let independent: Vec<usize> =
            (0..end).filter(|&at| readings[at].is_independent()).collect();
        let count = independent.len();
        let rehearsed = (count / 5).clamp(FEWEST_REHEARSED, MOST_REHEARSED).min(count / 2);
        let first_rehearsed = independent.get(count - rehearsed).copied().unwrap_or(end);

        if earlier.is_none() && rehearsed >= FEWEST_EXPERIENCES {
            progress(Stage::Fitting);
            earlier = Some(Model::fit(&readings[..first_rehearsed], language, training, None)?);
        }
        if let Some(model) = &mut earlier {
            progress(Stage::Rehearsing);
            let unseen = &readings[model.history.len() as usize..];
            self.experiences.extend(rehearse(model, unseen)?);
            self.experiences.retain(|experience| experience.pair.index() >= first_rehearsed);
        }
        progress(Stage::Refitting);
        let earlier = earlier.map(Model::into_warm_start);
        let (model, meta) = rayon::join(
            || Model::fit(readings, language, training, earlier.as_ref()),
            || Meta::fit(&self.experiences, training.policy.meta),
        );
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

/// Answers each request, then learns its reply, and gives the experiences.
///
/// Training and the live tail both come through here, so estimates describe the code that runs.
pub fn rehearse(model: &mut Model, readings: &[Reading]) -> Result<Vec<Experience>, ModelError> {
    let mut experiences = Vec::new();
    let mut left = readings.len();
    for block in readings.chunks(BLOCK) {
        left -= block.len();
        let attempt = |reading: &Reading| {
            // Of a long run of accepted replies, only the latest have anything to tell.
            let tells =
                !reading.pair.needs_quotes && (reading.is_independent() || left < MOST_REHEARSED);
            let inquiry = &reading.pair.inquiry;
            let now = inquiry.date.unwrap_or(Timestamp::MIN);
            tells.then(|| answer(model, reading, now)).transpose()
        };
        let attempts: Vec<_> = block.par_iter().map(attempt).collect::<Result<_, _>>()?;
        let first = model.history.len();
        model.add(block)?;

        let judge = |(at, attempt): (usize, Option<(Attempt, [Overlap; 4])>)| {
            let pair = PairIndex(first + at as u32);
            let ((attempt, outcomes), sent) = (attempt?, model.history.reply_terms(pair));
            // An old archive imported today was answered with what came after it, which proves nothing.
            if sent.is_empty() || model.history.age(pair) as usize >= block.len() {
                return None;
            }
            let independent = block[at].is_independent();
            let experience = Experience { pair, signals: attempt.signals(), outcomes, independent };
            Some((
                experience,
                (independent && model.policy.weighing == Weighing::Learned)
                    .then(|| attempt.forecast.observation(model, sent)),
            ))
        };
        let judged: Vec<_> = attempts.into_par_iter().enumerate().filter_map(judge).collect();
        for (experience, observation) in judged {
            experiences.push(experience);
            observation.inspect(|observation| model.weighting.observe(observation));
        }
    }
    Ok(experiences)
}

/// The proposals for a pair's request, and how each compares with its real reply.
fn answer(
    model: &Model,
    reading: &Reading,
    now: Timestamp,
) -> Result<(Attempt, [Overlap; 4]), ModelError> {
    let query = Query::new(model, &reading.pair.inquiry, now)?;
    let attempt = Attempt::new(model, &query)?;
    let sent = model.history.language.terms_of(reading.reply);
    let outcome = |proposal: &Proposal| {
        let templates =
            proposal.layout.iter().map(|it| model.history.sentences.template(it.sentence));
        let filled: Vec<_> = templates.map(|it| it.fill(&query.particulars, None).text).collect();
        Overlap::of_suggestion(&filled.join("\n"), &sent, model.history.language)
    };
    let outcomes =
        attempt.proposals.each_ref().map(|it| it.as_ref().map(outcome).unwrap_or_default());
    Ok((attempt, outcomes))
}
