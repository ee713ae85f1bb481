//! The answers that are most worth approving: those that would be ready for the most recent mail.
//!
//! Recent requests are answered again, each without its own pair. The clean replies that do best
//! are then scored for all of them, and chosen greedily by how much each adds to the coverage.

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{EXAMPLES, ProposedAnswer, WORDS, telling_terms};
use crate::{
    learn::calibration::sigmoid,
    suggest::{
        ModelError,
        forecast::{Forecast, Pool, Query},
        history::Spellings,
        ids::PairIndex,
        methods::best_example,
        train::{Model, without_name},
        usefulness::{CLEARLY_FITS, Scorer},
    },
    text::{Key, Overlap, Template, Term, term_set},
};

const RECENT: usize = 500;
/// Each request names this many of its best replies, and this many in all are scored for every request.
const NAMED: usize = 5;
const SHORTLISTED: usize = 150;
/// A reply with this F against a rejected or approved one is not proposed.
const VARIANT: f32 = 0.8;
/// An answer must add this many requests' worth of coverage.
const LEAST_GAIN: f32 = 0.2;

/// How far an answer with this chance of being fit to send covers a request, from 0 to 1.
fn coverage(as_is: f32) -> f32 {
    as_is * sigmoid(15.0 * (as_is - CLEARLY_FITS))
}

pub(in crate::suggest) struct Proposer<'a> {
    pub model: &'a Model,
    pub spellings: &'a Spellings,
    pub now: Timestamp,
    /// Whether a pair's reply could go to anyone: no slot to fill, and nothing that needs a look.
    pub is_clean: &'a (dyn Fn(PairIndex) -> bool + Sync),
}

impl Proposer<'_> {
    pub fn propose(
        &self,
        rejected: &[String],
        most: usize,
    ) -> Result<Vec<ProposedAnswer>, ModelError> {
        let (model, history) = (self.model, &self.model.history);
        let recent: Vec<PairIndex> = history.newest().take(RECENT).collect();
        let wordings = self.shortlist(&recent, rejected)?;
        // For each request: what the approved answers cover already, and then each wording's chance.
        let chances = self.for_each(&recent, |scorer| {
            let as_is = |draft: Option<_>| draft.map_or(0.0, |it| scorer.usefulness(&it).as_is);
            let approved =
                model.approved.iter().map(|it| best_example(scorer, it.examples.clone()));
            let others = |pairs: &Vec<PairIndex>| {
                let others =
                    pairs.iter().copied().filter(|&pair| Some(pair) != scorer.query.own_pair);
                as_is(best_example(scorer, others))
            };
            (
                approved.map(as_is).fold(0.0, f32::max),
                wordings.iter().map(others).collect::<Vec<_>>(),
            )
        })?;
        let (mut best, chances): (Vec<f32>, Vec<Vec<f32>>) = chances.into_iter().unzip();

        let mut chosen: Vec<usize> = Vec::new();
        let mut served_by = vec![None; recent.len()];
        while chosen.len() < most {
            let gain = |wording: usize| {
                let gains = chances
                    .iter()
                    .zip(&best)
                    .map(|(it, &best)| coverage(it[wording]) - coverage(best));
                gains.map(|gain| gain.max(0.0)).sum::<f32>()
            };
            let terms = |wording: usize| history.reply_terms(wordings[wording][0]);
            let is_new =
                |&it: &usize| chosen.iter().all(|&other| !is_variant(terms(it), terms(other)));
            let gains = (0..wordings.len()).filter(is_new).map(|wording| (wording, gain(wording)));
            let Some((next, _)) =
                gains.filter(|it| it.1 >= LEAST_GAIN).max_by(|a, b| a.1.total_cmp(&b.1))
            else {
                break;
            };
            for (request, chances) in chances.iter().enumerate() {
                if chances[next] > best[request] {
                    (best[request], served_by[request]) = (chances[next], Some(next));
                }
            }
            chosen.push(next);
        }

        let describe = |wording: usize| {
            let mut served: Vec<_> =
                (0..recent.len()).filter(|&at| served_by[at] == Some(wording)).collect();
            served.sort_by(|&a, &b| best[b].total_cmp(&best[a]));
            let share = served.iter().map(|&at| best[at]).sum::<f32>() / recent.len() as f32;
            let mut pairs = wordings[wording].clone();
            let fitting =
                served.iter().filter(|&&at| best[at] >= CLEARLY_FITS).map(|&at| recent[at]);
            pairs.extend(fitting.filter(|pair| !wordings[wording].contains(pair)));
            let telling = telling_terms(history, &pairs).into_iter();
            ProposedAnswer {
                text: history.marked_text(history.layout(pairs[0])),
                share,
                words: self.spellings.strongest(&history.vocabulary, telling, WORDS),
                examples: pairs.iter().take(EXAMPLES).map(|&pair| history.get(pair).id()).collect(),
            }
        };
        let mut proposed: Vec<_> = chosen.into_iter().map(describe).collect();
        proposed.sort_by(|a, b| b.share.total_cmp(&a.share));
        Ok(proposed)
    }

    /// The clean wordings that are most often among a request's best, each as some pairs that have it.
    fn shortlist(
        &self,
        recent: &[PairIndex],
        rejected: &[String],
    ) -> Result<Vec<Vec<PairIndex>>, ModelError> {
        let (model, history) = (self.model, &self.model.history);
        let named = self.for_each(recent, |scorer| {
            let mut drafts: Vec<_> =
                scorer.drafts.iter().filter(|it| !it.cues.has_unfilled_slot()).collect();
            drafts.sort_by(|a, b| b.score.total_cmp(&a.score));
            let named = drafts.into_iter().take(NAMED);
            named.map(|it| (it.source.pair, scorer.usefulness(it).as_is)).collect::<Vec<_>>()
        })?;
        let mut tally = FxHashMap::<Key, (f32, Vec<PairIndex>)>::default();
        for (pair, as_is) in named.into_iter().flatten() {
            let (total, pairs) = tally.entry(model.wording_of(history.layout(pair))).or_default();
            *total += coverage(as_is);
            pairs.extend((pairs.len() < EXAMPLES && !pairs.contains(&pair)).then_some(pair));
        }
        let mut wordings: Vec<_> = tally.into_values().collect();
        wordings.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let terms_of = |text: &String| {
            let templates = Template::parse(text, history.language);
            term_set(templates.iter().flat_map(|it| it.0.terms(history.language)).collect())
        };
        let mut settled: Vec<Vec<Term>> = rejected.iter().map(terms_of).collect();
        let approved = model.approved.iter().filter_map(|answer| answer.examples.clone().next());
        settled.extend(approved.map(|pair| history.reply_terms(pair).to_vec()));
        let is_open = |pairs: &Vec<PairIndex>| {
            settled.iter().all(|terms| !is_variant(terms, history.reply_terms(pairs[0])))
                && (self.is_clean)(pairs[0])
        };
        Ok(wordings.into_iter().map(|it| it.1).filter(is_open).take(SHORTLISTED).collect())
    }

    fn for_each<T: Send>(
        &self,
        requests: &[PairIndex],
        measure: impl Fn(&Scorer) -> T + Sync,
    ) -> Result<Vec<T>, ModelError> {
        let answer = |&pair: &PairIndex| {
            let query = Query::of_pair(self.model, pair, self.now);
            let pool = Pool::gather(self.model, &query)?;
            let forecast = Forecast::new(self.model, &query, &pool);
            Ok(measure(&Scorer::new(self.model, &query, &pool, &forecast)))
        };
        requests.par_iter().map(answer).collect()
    }
}

fn is_variant(left: &[Term], right: &[Term]) -> bool {
    Overlap::between(without_name(left), without_name(right)).f() >= VARIANT
}
