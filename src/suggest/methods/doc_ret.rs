//! Doc-Ret: the reply to a similar past request.

use super::{Context, Proposal};
use crate::suggest::{Evidence, forecast::Neighbour, ids::PairIndex};

/// Requests with this cosine are all but the same.
const NEAR_IDENTICAL: f32 = 0.6;
/// A lower cosine will do from here on, if few other requests come near it.
const SIMILAR: f32 = 0.25;
/// To stand out, the likest request must be this many times as like as the fifth likest.
const STANDS_OUT: f32 = 1.5;
/// Narrowing keeps the requests with this share of the best cosine.
const NEAR_BEST: f32 = 0.8;

pub(super) fn propose(context: Context) -> Option<Proposal> {
    let neighbours = &context.pool.neighbours;
    let specific =
        if context.model.published || !context.shown.is_empty() { None } else { specific(context) };
    let pair = specific
        .or_else(|| context.best_reply(context.forecast.voters.iter().map(|voter| voter.pair)))?;

    // The confidence is the best cosine of a pair in which a person gave this kind of reply.
    let terms = context.model.history.reply_terms(pair);
    let agrees = |it: &&Neighbour| {
        it.record.is_independent() && context.model.history.reply_terms(it.pair) == terms
    };
    let confidence =
        neighbours.iter().filter(agrees).map(|it| it.cues.document).fold(0.0, f32::max);
    let evidence = Evidence::Retrieved { neighbours: Vec::new(), narrowed: specific.is_some() };
    Some(context.whole_reply(pair, confidence, evidence))
}

/// The answer to a near-identical request, however old or rare, or to one that was just taught.
fn specific(context: Context) -> Option<PairIndex> {
    let neighbours = &context.pool.neighbours;
    let mut cosines: Vec<f32> = neighbours.iter().map(|neighbour| neighbour.cues.request).collect();
    cosines.sort_unstable_by(|a, b| b.total_cmp(a));
    let best = *cosines.first().filter(|&&best| best >= SIMILAR)?;
    let near = || neighbours.iter().filter(|neighbour| neighbour.cues.request >= NEAR_BEST * best);
    // What an operator last wrote to such a request is the desk's present answer, outnumbered or not.
    let taught = near()
        .filter(|it| it.record.is_taught())
        .min_by_key(|it| (it.cues.age, std::cmp::Reverse(it.pair)));
    let stands_out = best >= NEAR_IDENTICAL || best >= STANDS_OUT * cosines.get(4).unwrap_or(&0.0);
    taught
        .map(|it| it.pair)
        .or_else(|| context.best_reply(near().filter(|_| stands_out).map(|it| it.pair)))
}
