//! Sent-Pred and Sent-Hybrid: replies made sentence by sentence, which still read as one person's.
//!
//! Sentences are never gathered from many replies. One past reply gives the order, the greeting and
//! the sign-off, and each of its other sentences passes through the [rules](super::rules): it is
//! replaced by a sentence of its own cluster, kept, or dropped. Sent-Pred has only the first rule.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::{Reason, are_alike, rules};
use crate::{
    suggest::{
        Band, Evidence, Rule, SentenceEvidence,
        history::{Placed, in_request},
        ids::{ClusterId, SentenceId},
        train::{BACKGROUND, Property, without_name},
        usefulness::{Draft, Scorer},
    },
    text::{Gap, Overlap, shared},
};

/// The probability from which a cluster is confidently predicted. A desk has many ways to say one
/// thing, so few clusters ever reach the papers' 0.5.
const CONFIDENT: f32 = 0.05;
/// Retrieval alone takes sentences only from this many of the best replies.
const RETRIEVED_REPLIES: usize = 4;
/// Prediction is tried on this many of the best replies that have a predicted sentence.
const PREDICTED_REPLIES: usize = 10;
/// A changed reply is offered only if it has this chance of being usable.
const OFFERED: f32 = 0.15;
/// A cluster can hold opposite advice in like words, so a replacement needs this F with the original.
const PARAPHRASE: f32 = 0.6;
/// A term is foreign to a request that lacks it if replies use it this much more when prompted.
const PROMPTED: f32 = 0.15;

/// A sentence of a reply that is being made.
type Admitted = (SentenceId, Rule);

/// Which sentences retrieval alone may keep.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Retrieval {
    None,
    /// Those that do not belong to the past case.
    Trimmed,
    All,
}

pub(super) struct Composer<'a, 'b> {
    scorer: &'b Scorer<'a>,
    /// The confidently predicted clusters.
    predicted: FxHashMap<ClusterId, Members>,
}

/// The members of a cluster that neighbours used.
#[derive(Default)]
struct Members {
    /// Each with its weight, those of the heaviest neighbours first.
    used: Vec<(SentenceId, f32)>,
    /// See [`most_central`]. Few clusters are ever asked for it.
    central: OnceCell<Vec<SentenceId>>,
}

/// Sent-Pred's drafts and Sent-Hybrid's, the best first, from `whole` replies in that order.
pub(super) fn drafts<'a>(scorer: &Scorer<'a>, whole: &[Draft<'a>]) -> [Vec<Draft<'a>>; 2] {
    let (composer, model) = (Composer::new(scorer), scorer.model);
    let replies = || whole.iter().filter(|draft| draft.approved.is_none());
    let is_predicted = |draft: &&Draft| {
        let is_predicted = |placed: &Placed| {
            !model.facts.has(placed.sentence, Property::Frames)
                && composer.predicted.contains_key(&model.sentences.of(placed.sentence))
        };
        draft.layout.iter().any(is_predicted)
    };
    let (mut predicted, mut hybrid) = (Vec::new(), Vec::new());
    for reply in replies().filter(is_predicted).take(PREDICTED_REPLIES) {
        composer.add(&mut predicted, reply, Band::High, Retrieval::None);
        composer.add(&mut hybrid, reply, Band::Medium, Retrieval::None);
    }
    for reply in replies().take(RETRIEVED_REPLIES) {
        composer.add(&mut hybrid, reply, Band::Medium, Retrieval::All);
        composer.add(&mut hybrid, reply, Band::Medium, Retrieval::Trimmed);
    }
    [predicted, hybrid].map(|mut drafts| {
        drafts.sort_by(|a, b| b.score.total_cmp(&a.score));
        drafts
    })
}

/// A composed reply's confidence is the mean probability of its sentences.
pub(super) fn reason(sentences: Vec<SentenceEvidence>) -> Reason {
    let counted = || sentences.iter().filter(|sentence| sentence.rule != Rule::Context);
    let total: f32 = counted().map(|sentence| sentence.probability).sum();
    let confidence = total / counted().count().max(1) as f32;
    Reason { confidence, evidence: Evidence::Composed(sentences) }
}

impl<'a, 'b> Composer<'a, 'b> {
    pub fn new(scorer: &'b Scorer<'a>) -> Self {
        let (model, forecast) = (scorer.model, scorer.forecast);
        let mut predicted = FxHashMap::<ClusterId, Members>::default();
        for voter in &forecast.voters {
            for &Placed { sentence, .. } in model.history.layout(voter.pair) {
                let cluster = model.sentences.of(sentence);
                if cluster == BACKGROUND || forecast.probability(cluster) < CONFIDENT {
                    continue;
                }
                let members = &mut predicted.entry(cluster).or_default().used;
                match members.iter_mut().find(|member| member.0 == sentence) {
                    Some(member) => member.1 += voter.weight,
                    None => members.push((sentence, voter.weight)),
                }
            }
        }
        Self { scorer, predicted }
    }

    /// Adds what the rules make of a reply, if it reads well. Prediction admits clusters down to `band`.
    fn add(
        &self,
        drafts: &mut Vec<Draft<'a>>,
        reply: &Draft<'a>,
        band: Band,
        retrieval: Retrieval,
    ) {
        let Scorer { model, forecast, .. } = self.scorer;
        let Some(admitted) = self.admit_all(reply, band, retrieval) else { return };
        let layout: Vec<_> = admitted.iter().map(|&(placed, _)| placed).collect();
        if drafts.iter().any(|draft| *draft.layout == layout) {
            return;
        }
        let explain = |&(placed, rule): &(Placed, Rule)| {
            let score = (rule == Rule::Passage).then_some(reply.source.resemblance.document);
            rules::evidence(model, forecast, placed.sentence, rule, score)
        };
        let reasons = admitted.iter().map(explain).collect();
        if layout == *reply.layout {
            return drafts.push(Draft { reasons, ..reply.clone() });
        }
        let draft = self.scorer.rewritten(reply, layout, reasons);
        // The sentences of a retired reply may live on in others, and add up to it again.
        let is_retired = model.retired.iter().any(|terms| are_alike(terms, &draft.terms));
        if !is_retired && self.scorer.usefulness(&draft).usable >= OFFERED {
            drafts.push(draft);
        }
    }

    /// Nothing, if what is left would lean on what is gone or have lost its substance or its address.
    pub fn admit_all(
        &self,
        reply: &Draft,
        band: Band,
        retrieval: Retrieval,
    ) -> Option<Vec<(Placed, Rule)>> {
        let model = self.scorer.model;
        let has = |placed: &Placed, property| model.facts.has(placed.sentence, property);
        let mut admitted: Vec<(Placed, Rule)> = Vec::new();
        let (mut dropped_any, mut dropped_gap) = (false, None::<Gap>);
        for placed in reply.layout.iter() {
            let dangles = dropped_gap.is_some() && has(placed, Property::Leans);
            let next = self.admit(placed.sentence, reply, band, retrieval).filter(|next| {
                !dangles && admitted.iter().all(|earlier| earlier.0.sentence != next.0)
            });
            // The next sentence takes the place of a dropped one, after a greeting or in a paragraph.
            let follows_greeting = matches!(admitted[..], [(_, Rule::Context)]);
            let gap = match dropped_gap {
                Some(gap) if follows_greeting => gap,
                Some(gap) => gap.max(placed.gap()),
                None => placed.gap(),
            };
            dropped_gap = next.is_none().then_some(gap);
            dropped_any |= next.is_none();
            admitted.extend(next.map(|(sentence, rule)| (Placed::new(sentence, gap), rule)));
        }
        let keeps = |property| admitted.iter().any(|(placed, _)| has(placed, property));
        let had = model.properties_of(&reply.layout);
        let is_sound = admitted.iter().any(|(_, rule)| *rule != Rule::Context)
            && [Property::Informs, Property::Directs]
                .into_iter()
                .all(|it| keeps(it) == had.has(it))
            && !(dropped_any && keeps(Property::Bound));
        is_sound.then_some(admitted)
    }

    fn admit(
        &self,
        sentence: SentenceId,
        reply: &Draft,
        band: Band,
        retrieval: Retrieval,
    ) -> Option<Admitted> {
        let Scorer { model, query, .. } = self.scorer;
        if model.facts.has(sentence, Property::Frames) {
            return Some((sentence, Rule::Context));
        }
        let cluster = model.sentences.of(sentence);
        let members = self.predicted.get(&cluster).map_or(&[][..], |members| {
            members.central.get_or_init(|| most_central(self.scorer, &members.used))
        });
        let mut members = members.iter().copied().filter(|&it| self.may_replace(sentence, it));
        let predicted = match model.sentences.get(cluster).band {
            Band::High => members.next().map(|it| (it, Rule::Central)),
            Band::Medium if band == Band::Medium => {
                rules::best_match(model, query, members).map(|it| (it, Rule::BestMatch))
            }
            _ => None,
        };
        let is_retrieved = || match retrieval {
            Retrieval::None => false,
            Retrieval::Trimmed => !self.belongs_to_its_case(sentence, reply),
            Retrieval::All => true,
        };
        predicted.or_else(|| is_retrieved().then_some((sentence, Rule::Passage)))
    }

    /// Whether `new` can stand where `old` did: in much the same words, role and language, and using the
    /// customer's name only if `old` did.
    fn may_replace(&self, old: SentenceId, new: SentenceId) -> bool {
        let sentences = &self.scorer.model.history.sentences;
        let is_named = |it| without_name(sentences.terms(it)).len() < sentences.terms(it).len();
        let part = |it| {
            let shape = sentences.traits(it).shape;
            (shape.role, shape.footing, shape.directs, shape.language)
        };
        let says_the_same =
            || Overlap::between(sentences.terms(old), sentences.terms(new)).f() >= PARAPHRASE;
        old == new || says_the_same() && part(old) == part(new) && (is_named(old) || !is_named(new))
    }

    /// Whether a sentence has a slot that stays unfilled, or a word that only its own request prompted.
    fn belongs_to_its_case(&self, sentence: SentenceId, reply: &Draft) -> bool {
        let Scorer { model, query, .. } = self.scorer;
        let asked = model.history.vector(reply.source.pair);
        let is_foreign = |&term: &_| {
            !query.has(term)
                && in_request(asked, term) > 0.0
                && model.history.vocabulary.term_use(term).prompted >= PROMPTED
        };
        self.scorer.stays_unfilled(sentence)
            || model.history.sentences.terms(sentence).iter().any(is_foreign)
    }
}

/// The members of a cluster that can be filled, the nearest to their weighted centroid first.
fn most_central(scorer: &Scorer, used: &[(SentenceId, f32)]) -> Vec<SentenceId> {
    /// Only the members of the heaviest neighbours are compared.
    const COMPARED: usize = 12;
    let used = &used[..used.len().min(COMPARED)];
    let terms = |sentence| without_name(scorer.model.history.sentences.terms(sentence));
    let total: f32 = used.iter().map(|member| member.1).sum();
    // −Σ weight × Hamming distance, less a constant. Among equals, the commonest wording.
    let closeness = |&(sentence, weight): &(SentenceId, f32)| {
        let common =
            used.iter().map(|other| other.1 * shared(terms(sentence), terms(other.0)) as f32);
        (2.0 * common.sum::<f32>() - total * terms(sentence).len() as f32 + 0.01 * weight, sentence)
    };
    let fillable = used.iter().filter(|member| !scorer.stays_unfilled(member.0));
    let mut ranked: Vec<_> = fillable.map(closeness).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|member| member.1).collect()
}
