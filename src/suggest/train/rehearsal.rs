//! The forward pass, from which every experience comes: a request is answered, and then its reply
//! is learned.
//!
//! Training and the live tail both come through here, so estimates describe the code that runs.

use std::path::PathBuf;

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{model::Model, training::MOST_REHEARSED};
use crate::{
    files::share,
    learn::newton::Observation,
    records::Pair,
    suggest::{
        ModelError,
        forecast::Query,
        history::Reading,
        ids::PairIndex,
        meta::{Experience, Signals},
        methods::{Attempt, Proposal},
        policy::Weighing,
        snapshot,
    },
    text::{Key, Overlap, key_of},
};

/// Requests are answered this many at a time, as a queue is, before their replies are learned.
const BLOCK: usize = 20;

/// What answering one request showed. It holds no text.
#[derive(Serialize, Deserialize)]
struct Rehearsal {
    signals: Signals,
    outcomes: [Overlap; 4],
    observation: Option<Observation>,
}

/// The rehearsals of the pairs that were added to one model. Every process adds those pairs when it
/// starts, and with a file of these only the first has to answer them.
#[derive(Default)]
pub struct Rehearsals {
    /// Nothing, for a pair that proved nothing.
    known: FxHashMap<Key, Option<Rehearsal>>,
    /// With the recipe of its model.
    file: Option<(PathBuf, u64)>,
}

impl Rehearsals {
    /// Those in a file, where new ones will be kept too. One that cannot be read holds none.
    pub fn in_file(file: PathBuf, recipe: u64) -> Self {
        Self {
            known: snapshot::open(recipe, &file).unwrap_or_default(),
            file: Some((file, recipe)),
        }
    }

    /// Adds pairs to a model, and gives their experiences.
    pub fn rehearse(
        &mut self,
        model: &mut Model,
        readings: &[Reading],
    ) -> Result<Vec<Experience>, ModelError> {
        let (mut experiences, mut left, known) = (Vec::new(), readings.len(), self.known.len());
        for block in readings.chunks(BLOCK) {
            left -= block.len();
            let first = model.history.len();
            self.add(model, block, left < MOST_REHEARSED)?;
            for (pair, reading) in model.history.pairs_from(first).zip(block) {
                let Some(Some(rehearsal)) = self.known.get(&key(reading.pair)) else { continue };
                let Rehearsal { signals, outcomes, ref observation } = *rehearsal;
                let independent = reading.is_independent();
                experiences.push(Experience { pair, signals, outcomes, independent });
                observation.iter().for_each(|observation| model.weighting.observe(observation));
            }
        }
        // A file that cannot be written costs the next process some time, and nothing else.
        if let Some((file, recipe)) = self.file.as_ref().filter(|_| self.known.len() > known)
            && snapshot::save(&self.known, *recipe, file).is_ok()
        {
            share(file);
        }
        Ok(experiences)
    }

    fn add(
        &mut self,
        model: &mut Model,
        block: &[Reading],
        is_late: bool,
    ) -> Result<(), ModelError> {
        // Of a long run of accepted replies, only the latest have anything to tell.
        let is_wanted = |(_, reading): &(PairIndex, &Reading)| {
            !reading.pair.needs_quotes
                && (reading.is_independent() || is_late)
                && !self.known.contains_key(&key(reading.pair))
        };
        let pairs = (model.history.len()..).map(PairIndex);
        let wanted: Vec<_> = pairs.zip(block).filter(is_wanted).collect();
        let attempts = wanted.par_iter().with_max_len(1).map(|(_, reading)| answer(model, reading));
        let attempts: Vec<_> = attempts.collect::<Result<_, _>>()?;
        model.add(block)?;

        let judge = |((pair, reading), (attempt, outcomes)): ((_, &Reading), (Attempt, _))| {
            let sent = model.history.reply_terms(pair);
            // An old archive imported today was answered with what came after it, which proves nothing.
            let proves = !sent.is_empty() && (model.history.age(pair) as usize) < block.len();
            let teaches = reading.is_independent() && model.policy.weighing == Weighing::Learned;
            let rehearsal = proves.then(|| Rehearsal {
                signals: attempt.signals(),
                outcomes,
                observation: teaches.then(|| attempt.forecast.observation(model, sent)),
            });
            (key(reading.pair), rehearsal)
        };
        self.known.extend(wanted.into_par_iter().zip(attempts).map(judge).collect::<Vec<_>>());
        Ok(())
    }
}

/// After a restore, the same id may be another pair's.
fn key(pair: &Pair) -> Key {
    let texts = [&pair.inquiry.text, &pair.response].map(|text| crc32fast::hash(text.as_bytes()));
    key_of(&format!("{} {texts:?} {:?}", pair.id.0, pair.inquiry.date.map(Timestamp::as_second)))
}

/// The proposals for a pair's request, and how each compares with its real reply.
fn answer(model: &Model, reading: &Reading) -> Result<(Attempt, [Overlap; 4]), ModelError> {
    let inquiry = &reading.pair.inquiry;
    let query = Query::new(model, inquiry, inquiry.date.unwrap_or(Timestamp::MIN))?;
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
