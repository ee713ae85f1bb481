//! Putting sentences together into a reply that reads as one.
//!
//! Sentences are added while expected F rises, as long as each one says something new, fills a role
//! that is still free, has what it leans on, and has been seen to go with the others.

use super::{Context, Proposal, UNFILLED_DISCOUNT, stock::Offer};
use crate::{
    suggest::{
        Evidence, Rule, SentenceEvidence,
        forecast::{Forecast, Matches},
        ids::{ClusterId, SentenceId},
        train::{BACKGROUND, without_name},
    },
    text::{Footing, Gap, Overlap, Role, Shape, Term, term_set},
};

const MOST_SENTENCES: usize = 10;
/// Only this many offers, the most promising, are tried together.
const MOST_OFFERS: usize = 80;
/// A sentence is redundant unless this share of its terms is new.
const NEW_SHARE: f32 = 0.6;
/// Two clusters are alternatives if they should have met this often by chance, and never did.
const EXPECTED_MEETINGS: f32 = 3.0;
/// Two sentences say the same if the chance of a reply repeating all their shared terms is under this.
const UNLIKELY_REPEAT: f32 = 0.02;
/// A rare sentence is still stock if it has this F with the core of a cluster used this often.
const TYPICAL: f32 = 0.65;
const STOCK_USES: f32 = 5.0;
/// An offer's promise is its expected precision, times its length to this power.
const LENGTH_BONUS: f32 = 0.2;
/// At most this many of the offers are from one cluster.
const MOST_OF_A_CLUSTER: usize = 4;
/// Two clusters go together if they met at least this share as often as chance would have it.
const USUAL_COMPANY: f32 = 0.5;
/// How many of the first choices are reconsidered.
const RECONSIDERED: usize = 2;

#[derive(Clone, Copy)]
struct Part<'a> {
    offer: Offer,
    shape: Shape,
    terms: &'a [Term],
    /// A bit for each term. Sentences with no bit in common share no term.
    signature: u128,
    matches: Matches,
    /// Whether it says something, and is no stock sentence.
    one_off: bool,
    unfilled: bool,
    /// The index in the composition of the sentence that it leans on.
    anchor: Option<usize>,
}

#[derive(Clone, Default)]
struct Composition<'a> {
    parts: Vec<Part<'a>>,
    terms: Vec<Term>,
    matches: Matches,
}

impl Composition<'_> {
    fn score(&self) -> f32 {
        let discount =
            if self.parts.iter().any(|part| part.unfilled) { UNFILLED_DISCOUNT } else { 1.0 };
        discount * self.matches.overlap().f()
    }
}

struct Composer<'a> {
    context: Context<'a>,
}

pub(super) fn compose(context: Context, offers: Vec<Offer>) -> Option<Proposal> {
    let composer = Composer { context };
    let promise = |offer: Offer| {
        let matches = context
            .forecast
            .matches(context.model.history.sentences.terms(offer.sentence).iter().copied());
        let promise = matches.overlap().precision * (matches.terms as f32).powf(LENGTH_BONUS);
        (matches.terms > 0).then_some((offer, if offer.insisted { f32::INFINITY } else { promise }))
    };
    let mut offers: Vec<(Offer, f32)> = offers.into_iter().filter_map(promise).collect();
    offers.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.sentence.cmp(&b.0.sentence)));
    offers.dedup_by_key(|offer| offer.0.sentence);
    let mut taken = rustc_hash::FxHashMap::<ClusterId, usize>::default();
    offers.retain(|(offer, _)| {
        let taken = taken.entry(offer.cluster).or_default();
        *taken += 1;
        offer.cluster == BACKGROUND || *taken <= MOST_OF_A_CLUSTER
    });
    let parts = offers.into_iter().map(|offer| composer.part(offer.0));
    let parts: Vec<Part> = parts
        .filter(|part| part.shape.footing != Footing::Bound)
        .filter(|part| {
            part.shape.language.zip(context.pool.language).is_none_or(|(own, wanted)| own == wanted)
        })
        .take(MOST_OFFERS)
        .collect();

    let mut start = Composition::default();
    for &part in parts.iter().filter(|part| part.offer.insisted) {
        start = composer.with(&start, part).unwrap_or(start);
    }
    if context.model.published {
        return composer.finish(start);
    }
    let first = composer.grow(start.clone(), &parts, None);
    // An early choice may have shut out better ones, so each is once left out.
    let early = first.parts.iter().skip(start.parts.len()).take(RECONSIDERED);
    let others: Vec<_> =
        early.map(|part| composer.grow(start.clone(), &parts, Some(part.offer.sentence))).collect();
    let composition = others
        .into_iter()
        .fold(first, |best, other| if other.score() > best.score() { other } else { best });
    composer.finish(composition)
}

/// Sets each sentence's probability from `forecast`, and gives their mean: the reply's confidence.
pub(super) fn restate(forecast: &Forecast, evidence: &mut [SentenceEvidence]) -> f32 {
    for sentence in evidence.iter_mut().filter(|sentence| ClusterId(sentence.cluster) != BACKGROUND)
    {
        sentence.probability = forecast
            .clusters
            .get(&ClusterId(sentence.cluster))
            .map_or(0.0, |cluster| cluster.probability);
    }
    (evidence.iter().map(|sentence| sentence.probability).sum::<f32>() / evidence.len() as f32)
        .clamp(0.0, 1.0)
}

impl<'a> Composer<'a> {
    fn part(&self, offer: Offer) -> Part<'a> {
        let model = self.context.model;
        let shape = model.history.sentences.traits(offer.sentence).shape;

        let unfilled = self.context.stays_unfilled(offer.sentence);
        let terms = model.history.sentences.terms(offer.sentence);
        let cluster = model.sentences.get(offer.cluster);
        let is_typical = cluster.uses >= STOCK_USES
            && Overlap::between(without_name(terms), &cluster.core).f() >= TYPICAL;
        // Quite different remarks can share their one or two terms.
        let is_stock = terms.len() >= 3
            && (is_typical || model.history.sentences.usage(offer.sentence).is_stock());
        let one_off = !shape.courtesy && !is_stock;
        let signature = terms.iter().fold(0, |bits, term| bits | 1 << (term % 128));
        Part {
            offer,
            shape,
            terms,
            signature,
            matches: self.context.forecast.matches(terms.iter().copied()),
            one_off,
            unfilled,
            anchor: None,
        }
    }

    fn grow(
        &self,
        mut composition: Composition<'a>,
        parts: &[Part<'a>],
        banned: Option<SentenceId>,
    ) -> Composition<'a> {
        // Each open part, with what its terms would add to the composition.
        let open = parts.iter().filter(|part| Some(part.offer.sentence) != banned);
        let mut open: Vec<(&Part, Matches)> = open.map(|part| (part, part.matches)).collect();
        let mut checked = 0;
        while composition.parts.len() < MOST_SENTENCES {
            let added =
                composition.parts[checked..].iter().fold(0, |bits, part| bits | part.signature);
            open.retain_mut(|(part, adds)| {
                if part.signature & added != 0 {
                    *adds = self.new_matches(&composition, part);
                }
                self.fits(&composition, part, *adds, checked)
            });
            checked = composition.parts.len();
            // A greeting and a sign-off are no reply, so something else comes first.
            let allowed = open.iter().filter(|(part, _)| {
                checked > 0 || !matches!(part.shape.role, Role::Greeting | Role::SignOff)
            });
            let mut bounds: Vec<(f32, &Part)> = allowed
                .map(|&(part, adds)| (composition.matches.and(adds).overlap().f(), part))
                .collect();
            bounds.retain(|bound| bound.0 > composition.score());
            bounds.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut best: Option<Composition> = None;
            for (bound, part) in bounds {
                let to_beat = best.as_ref().unwrap_or(&composition).score();
                if bound <= to_beat {
                    break;
                }
                best =
                    self.with(&composition, *part).filter(|next| next.score() > to_beat).or(best);
            }
            let Some(next) = best else { break };
            composition = next;
        }
        composition
    }

    fn new_matches(&self, composition: &Composition, part: &Part) -> Matches {
        self.context.forecast.matches(
            part.terms
                .iter()
                .copied()
                .filter(|term| composition.terms.binary_search(term).is_err()),
        )
    }

    /// The sentence before a part in its source reply.
    fn before(&self, part: &Part) -> Option<Part<'a>> {
        let model = self.context.model;
        let place = part.offer.place.checked_sub(1)?;
        let sentence = model.history.layout(part.offer.source)[place].sentence;
        Some(self.part(Offer {
            sentence,
            place,
            cluster: model.sentences.of(sentence),
            rule: Rule::Context,
            ..part.offer
        }))
    }

    /// The composition with one more sentence, and with whatever that leans on.
    fn with(&self, composition: &Composition<'a>, mut part: Part<'a>) -> Option<Composition<'a>> {
        let mut composition = composition.clone();
        let before = self.before(&part).filter(|before| before.shape.role != Role::Greeting);
        let gap = self.context.model.history.layout(part.offer.source)[part.offer.place].gap();
        // Within a paragraph that was written afresh, each sentence builds on the one before.
        let builds = part.one_off
            && !part.offer.insisted
            && gap != Gap::Paragraph
            && before.is_some_and(|before| before.one_off);
        if part.shape.footing == Footing::Leaning || builds {
            // With nothing before it, "it" meant something in the request that the source reply answered.
            let before = before?;
            let Offer { sentence, cluster, .. } = before.offer;
            let serves = |other: &Part| {
                other.offer.sentence == sentence
                    || cluster != BACKGROUND && other.offer.cluster == cluster
            };
            if !composition.parts.iter().any(serves) {
                composition = self.with(&composition, before)?;
            }
            part.anchor = composition.parts.iter().position(serves);
            if composition.parts.iter().any(|other| other.anchor == part.anchor) {
                return None;
            }
        }
        let adds = self.new_matches(&composition, &part);
        (part.shape.footing != Footing::Bound
            && composition.parts.len() < MOST_SENTENCES
            && self.fits(&composition, &part, adds, 0))
        .then(|| {
            composition.matches = composition.matches.and(adds);
            composition.terms = term_set([composition.terms.as_slice(), part.terms].concat());
            composition.parts.push(part);
            composition
        })
    }

    /// Whether a part may join a composition, given that it goes with the first `checked` sentences.
    fn fits(&self, composition: &Composition, part: &Part, adds: Matches, checked: usize) -> bool {
        let is_new = adds.terms as f32 >= NEW_SHARE * part.matches.terms as f32;
        is_new && composition.parts[checked..].iter().all(|other| self.go_together(other, part))
    }

    fn go_together(&self, left: &Part, right: &Part) -> bool {
        let is_named = |part: &Part| without_name(part.terms).len() < part.terms.len();
        let same_cluster =
            left.offer.cluster == right.offer.cluster && left.offer.cluster != BACKGROUND;
        let same_role = left.shape.role == right.shape.role && left.shape.role != Role::Body;
        if left.offer.sentence == right.offer.sentence
            || same_cluster
            || same_role
            || is_named(left) && is_named(right)
        {
            return false;
        }
        let (met, by_chance) = self.context.pool.meetings(left.offer.cluster, right.offer.cluster);
        if left.offer.source == right.offer.source || met >= 2.0f32.max(USUAL_COMPANY * by_chance) {
            return true;
        }
        let vocabulary = &self.context.model.history.vocabulary;
        let own =
            if left.signature & right.signature == 0 { &[] } else { without_name(left.terms) };
        let repeated = own.iter().filter(|term| right.terms.binary_search(term).is_ok());
        let alternatives = met == 0.0 && by_chance >= EXPECTED_MEETINGS;
        // One-offs from two replies read as a patchwork.
        let patchwork = left.one_off && right.one_off;
        // One way to get in touch is enough, and so is one promise besides.
        let says_again = left.shape.directs == right.shape.directs
            && (left.shape.directs || left.shape.promises && right.shape.promises);
        !(alternatives || patchwork || says_again)
            && repeated.map(|&term| vocabulary.repeat_rate(term)).product::<f32>()
                >= UNLIKELY_REPEAT
    }

    /// Where in a reply a sentence usually stands, from 0 to 1.
    fn position(&self, part: &Part) -> f32 {
        let history = &self.context.model.history;
        let of =
            |offer: &Offer| (offer.place as f32 + 0.5) / history.layout(offer.source).len() as f32;
        let used = if part.offer.cluster == BACKGROUND {
            &[]
        } else {
            self.context.stock.used(part.offer.cluster)
        };
        let (sum, weight) =
            used.iter().fold((1e-6 * of(&part.offer), 1e-6), |(sum, weight), offer| {
                (sum + offer.vote * of(offer), weight + offer.vote)
            });
        match part.shape.role {
            Role::Greeting => -1.0,
            Role::Farewell => 2.0,
            Role::SignOff => 3.0,
            _ => sum / weight,
        }
    }

    fn finish(&self, composition: Composition) -> Option<Proposal> {
        let model = self.context.model;
        if composition
            .parts
            .iter()
            .all(|part| matches!(part.shape.role, Role::Greeting | Role::SignOff))
        {
            return None;
        }
        // A leaning sentence follows its anchor, and one-offs from one reply stay together in their order.
        let mut keys: Vec<(f32, usize, usize)> = Vec::new();
        for part in &composition.parts {
            let sibling = composition.parts.iter().find(|other| {
                part.one_off && other.one_off && other.offer.source == part.offer.source
            });
            keys.push(match part.anchor {
                Some(anchor) => (keys[anchor].0, keys[anchor].1, keys[anchor].2 + 1),
                None => (
                    self.position(sibling.unwrap_or(part)),
                    part.offer.source.index() * 1_000 + part.offer.place,
                    0,
                ),
            });
        }
        let mut ordered: Vec<_> = keys.into_iter().zip(&composition.parts).collect();
        ordered.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let parts: Vec<&Part> = ordered.into_iter().map(|(_, part)| part).collect();

        let gap_at = |offer: Offer, step: usize| {
            model.history.layout(offer.source).get(offer.place + step).map(|placed| placed.gap())
        };
        let gap = |at: usize| {
            let Some(previous) = at.checked_sub(1).map(|previous| parts[previous]) else {
                return Gap::Space;
            };
            let offer = parts[at].offer;
            let opened_source = offer.place == 0
                || offer.place == 1 && {
                    let first = model.history.layout(offer.source)[0].sentence;
                    model.history.sentences.traits(first).shape.role == Role::Greeting
                };
            let gap = if previous.shape.role == Role::Greeting || opened_source {
                gap_at(previous.offer, 1)
            } else {
                gap_at(offer, 0)
            };
            gap.unwrap_or(Gap::Space)
        };
        let explain = |part: &&Part| SentenceEvidence {
            cluster: part.offer.cluster.0,
            probability: part.offer.vote,
            cohesion: model.sentences.get(part.offer.cluster).cohesion,
            rule: part.offer.rule,
            words: Vec::new(),
        };
        let mut evidence: Vec<_> = parts.iter().map(explain).collect();
        let mut sources = Vec::new();
        for part in
            composition.parts.iter().filter(|part| !part.shape.courtesy).chain(&composition.parts)
        {
            if !sources.contains(&part.offer.source) {
                sources.push(part.offer.source);
            }
        }
        Some(Proposal {
            sentences: (0..parts.len()).map(|at| (parts[at].offer.sentence, gap(at))).collect(),
            confidence: restate(self.context.forecast, &mut evidence),
            terms: composition.terms.clone(),
            sources,
            evidence: Evidence::Composed(evidence),
            second_choice: false,
        })
    }
}
