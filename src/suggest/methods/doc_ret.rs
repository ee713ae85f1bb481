//! Doc-Ret: the reply to a similar past request.

use std::cmp::Reverse;

use super::{Offer, Precedence, Reason};
use crate::suggest::{
    Evidence,
    forecast::Neighbour,
    usefulness::{Draft, Scorer},
};

/// Requests with a lower TF-IDF cosine than this are not about the same thing.
pub(super) const SIMILAR: f32 = 0.25;
/// A request with this cosine is an approved answer's example over again, however common it is.
const THE_SAME: f32 = 0.9;
/// A request is among the closest if it has this share of the best closeness.
pub(super) const NEAR_BEST: f32 = 0.8;
/// It stands out if it is this many times as close as the tenth closest.
const STANDS_OUT: f32 = 1.2;
/// One that stands out this much is offered however old or rare its reply is.
const STANDS_ALONE: f32 = 2.0;
/// A reply has just been given while fewer pairs than this have come since.
const FRESH: u32 = 300;

pub(super) fn offer<'a>(
    scorer: &Scorer<'a>,
    whole: &[Draft<'a>],
    allows: &dyn Fn(&Draft) -> bool,
) -> Option<Offer<'a>> {
    let specific = specific(scorer, whole).filter(|(draft, _)| allows(draft));
    let approved = whole.iter().find(|draft| scorer.clearly_fits(draft) && allows(draft));
    let specific = specific.filter(|it| approved.is_none() || it.1 != Precedence::None);
    let narrowed = specific.is_some();
    let best = || approved.or_else(|| whole.iter().find(|draft| allows(draft)));
    let (draft, precedence) = specific.or_else(|| Some((best()?.clone(), Precedence::None)))?;

    // The confidence is the best cosine of a pair in which a person gave this reply.
    let history = &scorer.model.history;
    let gave_it = |it: &&Neighbour| {
        is_chosen_by_a_person(it) && history.reply_terms(it.pair) == &*draft.terms
    };
    let givers = scorer.pool.neighbours.iter().chain([&draft.source]).filter(gave_it);
    let confidence = givers.map(|it| it.resemblance.document).fold(0.0, f32::max);
    let evidence = Evidence::Retrieved { neighbours: Vec::new(), narrowed };
    Some(Offer { draft, reason: Reason { confidence, evidence }, precedence })
}

fn is_chosen_by_a_person(neighbour: &Neighbour) -> bool {
    neighbour.record.is_independent() || neighbour.record.id().is_written_answer()
}

/// The answer that one past case calls for, whatever the others say: what a trainer or an operator
/// last gave for such a request, or the reply to the only request that is like it.
fn specific<'a>(scorer: &Scorer<'a>, whole: &[Draft<'a>]) -> Option<(Draft<'a>, Precedence)> {
    let (model, panel) = (scorer.model, &scorer.panel);
    let given = || scorer.pool.neighbours.iter().filter(|it| is_chosen_by_a_person(it));
    let best = given().map(|it| it.closeness).fold(0.0, f32::max);
    let near = || {
        given().filter(|it| it.closeness >= NEAR_BEST * best && it.resemblance.request >= SIMILAR)
    };
    let stands_out = |it: &Neighbour, times: f32| it.closeness >= times * panel.tenth_closest;
    let is_example = |it: &Neighbour| it.record.id().is_written_answer();
    let is_plain = |it: &Neighbour| {
        stands_out(it, STANDS_OUT) || is_example(it) && it.resemblance.request >= THE_SAME
    };

    let taught = near()
        .filter(|it| it.record.is_taught() && it.age < FRESH || is_example(it) && is_plain(it));
    // Of two that were taught, the later holds.
    let taught = taught.min_by_key(|it| (it.age, Reverse(it.pair)));
    let alone = || {
        let alone = near().filter(|it| stands_out(it, STANDS_ALONE));
        alone.max_by(|a, b| a.relevance().total_cmp(&b.relevance()))
    };
    let source = *taught.or_else(alone)?;
    let wording = model.wording_of(model.history.layout(source.pair));
    let is_same =
        |draft: &&Draft| draft.approved.is_some() && model.wording_of(&draft.layout) == wording;
    let draft = whole.iter().find(is_same).cloned().unwrap_or_else(|| scorer.whole(source));
    let is_decisive = taught.is_some() && is_plain(&source);
    Some((draft, if is_decisive { Precedence::JustGiven } else { Precedence::None }))
}
