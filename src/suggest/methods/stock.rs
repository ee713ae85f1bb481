//! The sentences from which the two sentence methods choose.

use rustc_hash::FxHashMap;

use super::Context;
use crate::{
    suggest::{
        Rule,
        forecast::Forecast,
        history::Placed,
        ids::{ClusterId, PairIndex, SentenceId},
        train::{BACKGROUND, Model},
    },
    text::Footing,
};

/// The probability at which the papers' methods take a cluster to be predicted.
const PUBLISHED_CONFIDENT: f32 = 0.5;
/// Ours start lower, since expected F has the last word.
const CONFIDENT: f32 = 0.04;

/// A sentence that a method would take, with the past reply that it comes from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    pub sentence: SentenceId,
    pub source: PairIndex,
    /// Its index in the source reply.
    pub place: usize,
    pub cluster: ClusterId,
    /// The weight of the neighbours that have this very sentence.
    pub vote: f32,
    pub rule: Rule,
    /// Whether it is taken even if expected F falls.
    pub insisted: bool,
}

/// The sentences of the neighbours' replies.
#[derive(Default)]
pub(super) struct Stock {
    by_cluster: FxHashMap<ClusterId, Vec<Offer>>,
}

impl Stock {
    pub fn new(model: &Model, forecast: &Forecast) -> Self {
        let mut by_cluster = FxHashMap::<ClusterId, Vec<Offer>>::default();
        for voter in &forecast.voters {
            for (place, placed) in model.history.layout(voter.pair).iter().enumerate() {
                let cluster = model.sentences.of(placed.sentence);
                let offers = by_cluster.entry(cluster).or_default();
                match offers
                    .iter_mut()
                    .find(|offer| cluster != BACKGROUND && offer.sentence == placed.sentence)
                {
                    Some(offer) => offer.vote += voter.weight,
                    None => offers.push(Offer {
                        sentence: placed.sentence,
                        source: voter.pair,
                        place,
                        cluster,
                        vote: voter.weight,
                        rule: Rule::Central,
                        insisted: false,
                    }),
                }
            }
        }
        Self { by_cluster }
    }

    /// The confidently predicted clusters, likeliest first.
    pub fn predicted(context: Context) -> Vec<ClusterId> {
        let floor = if context.model.published { PUBLISHED_CONFIDENT } else { CONFIDENT };
        let mut clusters: Vec<_> =
            context.forecast.clusters.iter().filter(|(_, it)| it.probability >= floor).collect();
        clusters.sort_by(|a, b| b.1.probability.total_cmp(&a.1.probability).then(a.0.cmp(b.0)));
        clusters.into_iter().map(|(&cluster, _)| cluster).collect()
    }

    /// The members of a cluster that the neighbours used.
    pub fn used(&self, cluster: ClusterId) -> &[Offer] {
        self.by_cluster.get(&cluster).map_or(&[], Vec::as_slice)
    }

    /// Every sentence that the neighbours used.
    pub fn all(&self) -> impl Iterator<Item = &Offer> {
        self.by_cluster.values().flatten()
    }

    /// A sentence from anywhere in the history, if it may be offered.
    pub fn anywhere(context: Context, sentence: SentenceId, cluster: ClusterId) -> Option<Offer> {
        let history = &context.model.history;
        let source = history.sentences.source(sentence).filter(|&pair| context.may_offer(pair))?;
        let layout = history.layout(source);
        // A correction may have put another wording in its place.
        let stands_in = |placed: &Placed| {
            cluster != BACKGROUND && context.model.sentences.of(placed.sentence) == cluster
        };
        let place = layout
            .iter()
            .position(|placed| placed.sentence == sentence)
            .or_else(|| layout.iter().position(stands_in))?;
        let sentence = layout[place].sentence;
        Some(Offer {
            sentence,
            source,
            place,
            cluster,
            vote: 0.0,
            rule: Rule::Central,
            insisted: context.model.published,
        })
    }

    /// The sentence nearest the centroid of a cluster, with its members weighed as the neighbours are.
    pub fn central(&self, context: Context, cluster: ClusterId) -> Option<Offer> {
        let sentences = &context.model.history.sentences;
        let used = if context.model.published { &[] } else { self.used(cluster) };
        let total: f32 = used.iter().map(|offer| offer.vote).sum();
        let closeness = |offer: &Offer| {
            let terms = context.forecast.filled(sentences.terms(offer.sentence));
            let shared: f32 = used
                .iter()
                .map(|other| {
                    other.vote * crate::text::shared(terms, sentences.terms(other.sentence)) as f32
                })
                .sum();
            // Among sentences with the same terms, the commonest wording.
            2.0 * shared - total * terms.len() as f32 + 0.01 * offer.vote
        };
        let usable = used
            .iter()
            .take(12)
            .filter(|offer| sentences.traits(offer.sentence).shape.footing != Footing::Bound);
        let nearest =
            usable.map(|offer| (offer, closeness(offer))).max_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map(|nearest| *nearest.0).or_else(|| {
            Self::anywhere(context, context.model.sentences.get(cluster).central, cluster)
        })
    }
}
