//! Sent-Hybrid: prediction where a cluster speaks for itself, and retrieval where it does not.

use super::{
    Context, Proposal,
    compose::compose,
    stock::{Offer, Stock},
};
use crate::suggest::{Band, Rule, ids::ClusterId};

/// The recall that singles out a member of a confidently predicted cluster.
const LOW_RECALL: f32 = 0.1;
/// The recall at which a sentence is taken with no prediction behind it.
const HIGH_RECALL: f32 = 0.7;
/// Matching a sentence of fewer terms than this is easy, and means little.
const FEWEST_MATCHED: usize = 3;
/// Retrieval alone looks through the replies of this many neighbours, the likest by text.
const SEARCHED: usize = 20;

pub(super) fn propose(context: Context) -> Option<Proposal> {
    let stock = context.stock;
    let mut offers = Vec::new();
    for cluster in Stock::predicted(context) {
        offers.extend(match context.model.sentences.get(cluster).band {
            Band::High => stock.central(context, cluster),
            Band::Medium => best_match(context, cluster),
            Band::Low => None,
        });
    }
    offers.extend(retrieved(context));
    if !context.model.published {
        // The neighbours are retrieved too: their sentences compete on expected F alone.

        offers.extend(stock.all().map(|offer| Offer { rule: Rule::Retrieved, ..*offer }));
    }
    compose(context, offers)
}

/// The member of a cluster that best recalls a sentence of the request.
fn best_match(context: Context, cluster: ClusterId) -> Option<Offer> {
    let stock = context.stock;
    let sentences = &context.model.history.sentences;
    let members = stock
        .used(cluster)
        .iter()
        .map(|offer| offer.sentence)
        .chain(context.model.sentences.get(cluster).members.iter().copied());
    let mut matches: Vec<_> = (members
        .map(|sentence| (sentence, context.query.recall(sentences.terms(sentence)).0)))
    .filter(|(_, recall)| *recall >= LOW_RECALL)
    .map(|(sentence, recall)| {
        (sentence, recall + context.forecast.expect(sentences.terms(sentence)).precision)
    })
    .collect();
    matches.sort_by(|a, b| b.1.total_cmp(&a.1));
    let offer = matches.into_iter().find_map(|(sentence, _)| {
        let used = stock.used(cluster).iter().find(|offer| offer.sentence == sentence).copied();
        used.or_else(|| Stock::anywhere(context, sentence, cluster))
    })?;
    Some(Offer { rule: Rule::BestMatch, insisted: context.model.published, ..offer })
}

/// The sentence that all but repeats a sentence of the request, if there is one.
fn retrieved(context: Context) -> Option<Offer> {
    let model = context.model;
    let mut likest: Vec<_> = context.pool.neighbours.iter().collect();
    likest.sort_by(|a, b| b.cues.document.total_cmp(&a.cues.document));
    let mut best: Option<(f32, Offer)> = None;
    for neighbour in likest.into_iter().take(SEARCHED) {
        for (place, placed) in model.history.layout(neighbour.pair).iter().enumerate() {
            let terms = model.history.sentences.terms(placed.sentence);
            let (recall, matched) = context.query.recall(terms);
            // A sentence that only repeats the request answers nothing.
            let adds = terms.len() > matched;
            if recall >= HIGH_RECALL
                && matched >= FEWEST_MATCHED
                && adds
                && best.is_none_or(|best| recall > best.0)
            {
                let cluster = model.sentences.of(placed.sentence);
                let offer = Offer {
                    sentence: placed.sentence,
                    source: neighbour.pair,
                    place,
                    cluster,
                    vote: recall,
                    rule: Rule::Retrieved,
                    insisted: true,
                };
                best = Some((recall, offer));
            }
        }
    }
    best.map(|best| best.1)
}
