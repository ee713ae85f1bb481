//! Which pairs are learned and which are asked. An engine never sees a pair before it answers it.

use rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};
use rayon::prelude::*;
use serde::Serialize;

use super::{Report, case::Case};
use crate::{
    records::{LogPosition, Pair},
    suggest::{Engine, ModelError, Policy, Seat, Training, oldest_first},
};

/// With fewer pairs than this, a test could not follow a training that can estimate.
const FEWEST_PAIRS: usize = 120;
const FOLDS: usize = 5;
/// From this size on, the asked pairs change the model little. So each fold's training goes on from
/// the one before, and a replay trains only once. A smaller desk is quick to train afresh, and its
/// figures would come out a little low.
const MANY_PAIRS: usize = 10_000;
/// No fold, and no replay, asks more requests than this.
const MOST_ASKED: usize = 1_000;

/// How an evaluation is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// Five folds of the newest pairs, each answered by an engine trained on all earlier ones.
    Folds,
    /// The newest fifth in date order, with each reply learned before the next request.
    Replay,
    /// The papers' methods, on the papers' five shuffled folds.
    Published,
}

/// Why an evaluation could not be run.
#[derive(Debug, thiserror::Error)]
pub enum EvaluationError {
    /// The history is too short.
    #[error(
        "an evaluation needs {FEWEST_PAIRS} pairs whose replies people worded, and this desk has {0}; import more history"
    )]
    TooFewPairs(usize),
    /// An engine failed.
    #[error(transparent)]
    Model(#[from] ModelError),
}

/// Evaluates on `pairs`, given in log order. `progress` is told how many requests of how many are done.
pub fn evaluate(
    pairs: Vec<Pair>,
    protocol: Protocol,
    training: &Training,
    seat: &Seat,
    progress: &dyn Fn(usize, usize),
) -> Result<Report, EvaluationError> {
    let mut pairs = oldest_first(pairs);
    let policy = if protocol == Protocol::Published { Policy::PUBLISHED } else { training.policy };
    let training = &Training { policy, ..training.clone() };
    if protocol == Protocol::Published {
        pairs.retain(is_fair_test);
        pairs.shuffle(&mut SmallRng::seed_from_u64(0));
        pairs.iter_mut().for_each(|pair| pair.inquiry.date = None);
    }
    let tests: Vec<usize> = (0..pairs.len()).filter(|&at| is_fair_test(&pairs[at])).collect();
    if tests.len() < FEWEST_PAIRS {
        return Err(EvaluationError::TooFewPairs(tests.len()));
    }
    let train = |pairs: &[Pair]| Engine::train(pairs, LogPosition::default(), training, &|_| ());
    let newest = |count: usize| &tests[tests.len() - count..];
    let mut cases = Vec::new();

    if protocol == Protocol::Replay {
        let asked = newest((tests.len() / 5).min(MOST_ASKED));
        let mut engine = train(&pairs[..asked[0]])?;
        for (&at, next) in asked.iter().zip(asked[1..].iter().copied().chain([pairs.len()])) {
            let retrains = pairs.len() < MANY_PAIRS && engine.wants_retraining(next - at);
            let learned = if retrains { &[] } else { &pairs[at..next] };
            cases.push(Case::replayed(&mut engine, &pairs[at], seat, learned)?);
            if retrains && next < pairs.len() {
                engine = train(&pairs[..next])?;
            }
            progress(cases.len(), asked.len());
        }
    } else {
        let shuffled = protocol == Protocol::Published;
        // Folds in date order are short, because a desk retrains long before a long one would end.
        let size = if shuffled {
            tests.len() / FOLDS
        } else {
            (tests.len() / (2 * FOLDS)).min(MOST_ASKED / FOLDS)
        };
        let folds = newest(size * FOLDS).chunks(size);
        let mut unasked = folds.clone();
        let mut ask_next_fold = |engine: &Engine| {
            let asked = unasked.next().unwrap_or_default().par_iter().take(MOST_ASKED);
            let asked = asked.map(|&at| Case::new(engine, &pairs[at], seat));
            cases.extend(asked.collect::<Result<Vec<_>, _>>()?);
            progress(cases.len(), size.min(MOST_ASKED) * FOLDS);
            Ok(())
        };
        if shuffled || pairs.len() < MANY_PAIRS {
            for fold in folds {
                let later = if shuffled { &pairs[fold[size - 1] + 1..] } else { &[] };
                ask_next_fold(&train(&[&pairs[..fold[0]], later].concat())?)?;
            }
        } else {
            Engine::train_in_steps(&pairs, folds.map(|fold| fold[0]), training, ask_next_fold)?;
        }
    }
    Ok(Report::new(protocol, pairs.len(), &cases, seat.selection))
}

/// An accepted suggestion would be scored against itself.
fn is_fair_test(pair: &Pair) -> bool {
    pair.origin.is_independent() && !pair.needs_quotes
}
