//! The desk's usual replies, sentences and facts.

use std::{cmp::Reverse, hash::Hash};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Answer, Answers, Band, EXAMPLES, Fact, WORDS, telling_terms};
use crate::{
    suggest::{
        history::{History, Placed, Spellings},
        ids::{ClusterId, Id, PairIndex, SentenceId},
        train::{Clusters, Model},
    },
    text::{Key, Overlap, facts, key_of},
};

const MOST_LISTED: usize = 400;
/// A cluster's wording is the commonest among this many of its newest uses.
const WORDING_USES: usize = 40;
/// Its predictive words come from this many.
const WORD_USES: usize = 300;
const VARIANTS: usize = 8;
/// A use counts toward an answer if it has this F with the answer's wording.
const VARIANT: f32 = 0.6;
const FEWEST_USES: usize = 3;

/// One pair's reply, or one sentence of it.
type Use<'a> = (PairIndex, &'a [Placed]);

pub(in crate::suggest) fn answers(model: &Model, spellings: &Spellings) -> Answers {
    let history = &model.history;
    let mut pairs: Vec<PairIndex> =
        history.pairs().rev().filter(|&pair| history.get(pair).is_offerable()).collect();
    pairs.sort_by_key(|&pair| history.age(pair));
    let replies = pairs.iter().map(|&pair| (model.replies.of(pair), (pair, history.layout(pair))));
    let sentences = || {
        pairs
            .iter()
            .flat_map(|&pair| history.layout(pair).chunks(1).map(move |placed| (pair, placed)))
    };
    let clustered =
        sentences().map(|(pair, placed)| (model.sentences.of(placed[0].sentence), (pair, placed)));
    Answers {
        replies: listed(model, spellings, &model.replies, replies),
        sentences: listed(model, spellings, &model.sentences, clustered),
        facts: listed_facts(history, sentences().map(|(_, placed)| placed[0].sentence)),
    }
}

/// The different things with their counts, the commonest first, and of equals the earliest.
fn tally<T: Eq + Hash>(things: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = FxHashMap::<T, (usize, usize)>::default();
    things.enumerate().for_each(|(at, thing)| counts.entry(thing).or_insert((0, at)).0 += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|(_, (count, first))| (Reverse(*count), *first));
    counts.into_iter().map(|(thing, (count, _))| (thing, count)).collect()
}

/// Those of some uses that say much the same as their commonest recent wording.
fn variants_of_commonest<'a>(model: &Model, mut uses: Vec<Use<'a>>) -> Vec<Use<'a>> {
    let commonest = tally(uses.iter().take(WORDING_USES).map(|(_, placed)| *placed))[0].0;
    let terms = model.terms_of(commonest);
    uses.retain(|&(_, placed)| {
        placed == commonest || Overlap::between(&model.terms_of(placed), &terms).f() >= VARIANT
    });
    uses
}

fn listed<'a, T: Id>(
    model: &Model,
    spellings: &Spellings,
    clusters: &Clusters<T>,
    uses: impl Iterator<Item = (ClusterId, Use<'a>)>,
) -> Vec<Answer> {
    let history = &model.history;
    // A loose cluster is no answer, but the wordings that recur in it are.
    let mut groups = FxHashMap::<(ClusterId, Key), Vec<Use>>::default();
    let is_approved = |pair: PairIndex| history.get(pair).id().is_written_answer();
    for (cluster, (pair, placed)) in uses {
        let is_loose = clusters.get(cluster).band == Band::Low || is_approved(pair);
        let wording = if is_loose { model.wording_of(placed) } else { 0 };
        groups.entry((cluster, wording)).or_default().push((pair, placed));
    }
    let mut by_cluster: Vec<(ClusterId, Vec<Use>)> = (groups.into_iter())
        .filter(|(_, uses)| uses.len() >= FEWEST_USES || is_approved(uses[0].0))
        .map(|((cluster, _), uses)| (cluster, variants_of_commonest(model, uses)))
        .filter(|(_, uses)| uses.len() >= FEWEST_USES || is_approved(uses[0].0))
        .collect();
    by_cluster.sort_by_key(|(_, uses)| {
        (!is_approved(uses[0].0), Reverse(uses.len()), uses[0].0, uses[0].1[0].sentence)
    });
    by_cluster.truncate(MOST_LISTED);

    let span = history.newest().len().max(1);
    let describe = |(cluster, uses): &(ClusterId, Vec<Use>)| {
        let wordings = tally(uses.iter().take(WORDING_USES).map(|(_, placed)| *placed));
        let mut wordings: Vec<String> = wordings
            .into_iter()
            .take(VARIANTS + 1)
            .map(|(placed, _)| history.marked_text(placed))
            .collect();
        wordings.dedup();
        let pairs: Vec<PairIndex> = uses.iter().take(WORD_USES).map(|(pair, _)| *pair).collect();
        let mut trend = [0; 12];
        uses.iter().for_each(|(pair, _)| {
            trend[11 - (12 * history.age(*pair) as usize / span).min(11)] += 1
        });
        Answer {
            text: wordings.remove(0),
            variants: wordings,
            size: uses.len(),
            cohesion: clusters.get(*cluster).cohesion,
            band: clusters.get(*cluster).band,
            trend,
            words: spellings.strongest(
                &history.vocabulary,
                telling_terms(history, &pairs).into_iter(),
                WORDS,
            ),
            examples: pairs.iter().take(EXAMPLES).map(|&pair| history.get(pair).id()).collect(),
        }
    };
    by_cluster.par_iter().map(describe).collect()
}

fn listed_facts(history: &History, uses: impl Iterator<Item = SentenceId>) -> Vec<Fact> {
    let in_sentence = |&(sentence, uses): &(SentenceId, usize)| {
        let text = history.sentences.template(sentence).marked_text();
        let fact = |(kind, bytes): (_, std::ops::Range<usize>)| Fact {
            kind,
            value: text[bytes].to_owned(),
            uses,
            sentence: text.clone(),
        };
        facts(&text, history.language).into_iter().map(fact).collect::<Vec<_>>()
    };
    let mut merged = FxHashMap::<_, Fact>::default();
    for fact in tally(uses).par_iter().flat_map_iter(in_sentence).collect::<Vec<_>>() {
        let key = key_of(&fact.value.replace([' ', '-', '(', ')'], ""));
        merged.entry(key).and_modify(|known| known.uses += fact.uses).or_insert(fact);
    }
    let mut facts: Vec<Fact> = merged.into_values().collect();
    facts.sort_by(|a, b| b.uses.cmp(&a.uses).then(a.value.cmp(&b.value)));
    facts.truncate(MOST_LISTED);
    facts
}
