//! Putting sentences together into a reply that reads as one.
//!
//! Sentences are added while expected F rises, as long as each one says something new, fills a role
//! that is still free, has what it leans on, and has been seen to go with the others.

use super::{
    Context, Proposal, UNFILLED_DISCOUNT,
    stock::{Offer, Stock},
};
use crate::{
    suggest::{
        Evidence, Rule, SentenceEvidence,
        clusters::{BACKGROUND, nameless},
        forecast::{Forecast, Matches},
        knob,
    },
    text::{Footing, Gap, Role, Shape, Term, shared, term_set},
};

const MOST_SENTENCES: usize = 10;
/// Only this many offers, the most promising, are tried together.
const MOST_OFFERS: usize = 40;
/// A sentence is redundant unless this share of its terms is new.
const NEW_SHARE: f32 = 0.6;
/// Two clusters are alternatives if they should have met this often by chance, and never did.
const EXPECTED_MEETINGS: f32 = 3.0;
/// One-off sentences come from at most this many replies, or the result reads as a patchwork.
const MOST_LENDERS: usize = 2;

#[derive(Clone, Copy)]
struct Part<'a> {
    offer: Offer,
    shape: Shape,
    terms: &'a [Term],
    /// The index in the draft of the sentence that it leans on.
    anchor: Option<usize>,
}

#[derive(Clone, Default)]
struct Draft<'a> {
    parts: Vec<Part<'a>>,
    terms: Vec<Term>,
    matches: Matches,
}

struct Composer<'a> {
    context: Context<'a>,
    /// For each offered cluster, a bit for each neighbour whose reply has it.
    company: rustc_hash::FxHashMap<u32, Vec<u64>>,
}

pub(super) fn compose(context: Context, stock: &Stock, offers: Vec<Offer>) -> Option<Proposal> {
    let composer = Composer::new(context, &offers);
    let mut parts: Vec<(Part, f32)> = Vec::new();
    for offer in offers {
        let terms = context.model.history.sentences.terms(offer.sentence);
        let matches = context.forecast.matches(terms.iter().copied());
        if matches.terms > 0 {
            let promise =
                matches.overlap().precision * (matches.terms as f32).powf(knob("lenpow", 0.2));
            parts
                .push((composer.part(offer), if offer.insisted { f32::INFINITY } else { promise }));
        }
    }
    parts.retain(|(part, _)| part.shape.footing != Footing::Bound);
    parts.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.offer.sentence.cmp(&b.0.offer.sentence)));
    parts.dedup_by_key(|part| part.0.offer.sentence);
    parts.truncate(knob("offers", MOST_OFFERS as f32) as usize);
    let parts: Vec<Part> = parts.into_iter().map(|part| part.0).collect();

    let mut start = Draft::default();
    for &part in parts.iter().filter(|part| part.offer.insisted) {
        start = composer.with(&start, part).unwrap_or(start);
    }
    let insisted = start.parts.len();
    let mut draft = if context.model.published {
        start.clone()
    } else {
        composer.grow(start.clone(), &parts, None)
    };
    // The first choice may have shut out better ones, so each is once left out.
    for _ in 0..knob("retries", 1.0) as usize {
        let firsts: Vec<_> = draft
            .parts
            .iter()
            .skip(insisted)
            .take(knob("firsts", 2.0) as usize)
            .map(|part| part.offer.sentence)
            .collect();
        for banned in firsts.into_iter().filter(|_| !context.model.published) {
            let other = composer.grow(start.clone(), &parts, Some(banned));
            if other.matches.overlap().f() > draft.matches.overlap().f() {
                draft = other;
            }
        }
    }
    composer.finish(stock, draft)
}

/// Sets each sentence's probability from `forecast`, and gives their mean: the reply's confidence.
pub(super) fn restate(forecast: &Forecast, evidence: &mut [SentenceEvidence]) -> f32 {
    for sentence in evidence.iter_mut().filter(|sentence| sentence.cluster != BACKGROUND) {
        sentence.probability =
            forecast.clusters.get(&sentence.cluster).map_or(0.0, |cluster| cluster.probability);
    }
    (evidence.iter().map(|sentence| sentence.probability).sum::<f32>() / evidence.len() as f32)
        .clamp(0.0, 1.0)
}

impl<'a> Composer<'a> {
    fn new(context: Context<'a>, offers: &[Offer]) -> Self {
        let (model, neighbours) = (context.model, &context.pool.neighbours);
        let clusters =
            offers.iter().map(|offer| offer.cluster).filter(|&cluster| cluster != BACKGROUND);
        let mut company: rustc_hash::FxHashMap<_, _> =
            clusters.map(|cluster| (cluster, vec![0u64; neighbours.len().div_ceil(64)])).collect();
        for (at, neighbour) in neighbours.iter().enumerate() {
            for placed in model.history.layout(neighbour.pair) {
                if let Some(bits) = company.get_mut(&model.sentences.of(placed.sentence)) {
                    bits[at / 64] |= 1 << (at % 64);
                }
            }
        }
        Self { context, company }
    }

    fn part(&self, offer: Offer) -> Part<'a> {
        let sentences = &self.context.model.history.sentences;
        Part {
            offer,
            shape: sentences.traits(offer.sentence).shape,
            terms: sentences.terms(offer.sentence),
            anchor: None,
        }
    }

    fn grow(&self, mut draft: Draft<'a>, parts: &[Part<'a>], banned: Option<u32>) -> Draft<'a> {
        let mut open: Vec<Part> =
            parts.iter().filter(|part| Some(part.offer.sentence) != banned).copied().collect();
        while draft.parts.len() < MOST_SENTENCES {
            open.retain(|part| self.fits(&draft, part));
            let mut gains: Vec<(f32, Part)> = open
                .iter()
                .map(|&part| {
                    (draft.matches.and(self.new_matches(&draft, &part)).overlap().f(), part)
                })
                .collect();
            gains.sort_by(|a, b| b.0.total_cmp(&a.0));
            let now = draft.matches.overlap().f();
            let mut best: Option<(f32, Draft)> = None;
            for (at_most, part) in gains {
                if at_most <= best.as_ref().map_or(now, |best| best.0) {
                    break;
                }
                let Some(next) = self.with(&draft, part) else { continue };
                let discount = if self.context.stays_unfilled(part.offer.sentence) {
                    UNFILLED_DISCOUNT
                } else {
                    1.0
                };
                let score = now + (next.matches.overlap().f() - now) * discount;
                if score > best.as_ref().map_or(now, |best| best.0) {
                    best = Some((score, next));
                }
            }
            let Some((_, next)) = best else { break };
            draft = next;
        }
        draft
    }

    fn new_matches(&self, draft: &Draft, part: &Part) -> Matches {
        self.context.forecast.matches(
            part.terms.iter().copied().filter(|term| draft.terms.binary_search(term).is_err()),
        )
    }

    /// The draft with one more sentence, and with whatever that leans on.
    fn with(&self, draft: &Draft<'a>, mut part: Part<'a>) -> Option<Draft<'a>> {
        let mut draft = draft.clone();
        if part.shape.footing == Footing::Leaning {
            let model = self.context.model;
            let place = part.offer.place.checked_sub(1)?;
            let sentence = model.history.layout(part.offer.lender)[place].sentence;
            let cluster = model.sentences.of(sentence);
            let before =
                self.part(Offer { sentence, place, cluster, rule: Rule::Context, ..part.offer });
            // After a greeting, "it" can only mean something in the request that the lender answered.
            if before.shape.role == Role::Greeting || before.shape.footing == Footing::Bound {
                return None;
            }
            let serves = |other: &Part| {
                other.offer.sentence == sentence
                    || cluster != BACKGROUND && other.offer.cluster == cluster
            };
            if !draft.parts.iter().any(serves) {
                draft = self.with(&draft, before)?;
            }
            part.anchor = draft.parts.iter().position(serves);
            if draft.parts.iter().any(|other| other.anchor == part.anchor) {
                return None;
            }
        }
        self.fits(&draft, &part).then(|| {
            draft.matches = draft.matches.and(self.new_matches(&draft, &part));
            draft.terms = term_set([draft.terms.as_slice(), part.terms].concat());
            draft.parts.push(part);
            draft
        })
    }

    fn fits(&self, draft: &Draft, part: &Part) -> bool {
        let own = nameless(part.terms);
        let is_new =
            shared(own, &draft.terms) as f32 <= (1.0 - knob("new", NEW_SHARE)) * own.len() as f32;
        let clashes = |other: &Part| {
            let names_twice =
                other.terms.len() > nameless(other.terms).len() && part.terms.len() > own.len();
            let others = nameless(other.terms);
            other.offer.sentence == part.offer.sentence
                || part.shape.role != Role::Body && other.shape.role == part.shape.role
                || names_twice
                || others.len() > 2
                    && shared(own, others) as f32 > knob("swallow", 0.6) * others.len() as f32
                || self.are_alternatives(other.offer.cluster, part.offer.cluster)
        };
        let mut lenders: Vec<u32> = (draft.parts.iter().chain([part]))
            .filter(|part| part.offer.cluster == BACKGROUND && !part.shape.courtesy)
            .map(|part| part.offer.lender)
            .collect();
        lenders.sort_unstable();
        lenders.dedup();
        is_new
            && lenders.len() <= knob("lenders", MOST_LENDERS as f32) as usize
            && !draft.parts.iter().any(clashes)
    }

    /// Whether the desk says one or the other, but never both.
    fn are_alternatives(&self, left: u32, right: u32) -> bool {
        if left == right {
            return left != BACKGROUND;
        }
        let (Some(left), Some(right)) = (self.company.get(&left), self.company.get(&right)) else {
            return false;
        };
        let count = |bits: &[u64]| bits.iter().map(|bits| bits.count_ones()).sum::<u32>() as f32;
        let by_chance = count(left) * count(right) / self.context.pool.neighbours.len() as f32;
        by_chance >= knob("meet", EXPECTED_MEETINGS)
            && left.iter().zip(right).all(|(left, right)| left & right == 0)
    }

    /// Where in a reply a sentence usually stands, from 0 to 1.
    fn position(&self, stock: &Stock, part: &Part) -> f32 {
        let history = &self.context.model.history;
        let of =
            |offer: &Offer| (offer.place as f32 + 0.5) / history.layout(offer.lender).len() as f32;
        let used =
            if part.offer.cluster == BACKGROUND { &[] } else { stock.used(part.offer.cluster) };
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

    fn finish(&self, stock: &Stock, draft: Draft) -> Option<Proposal> {
        let model = self.context.model;
        if draft.parts.iter().all(|part| matches!(part.shape.role, Role::Greeting | Role::SignOff))
        {
            return None;
        }
        // A leaning sentence follows its anchor, and one-offs from one reply stay together in their order.
        let mut keys: Vec<(f32, usize, usize)> = Vec::new();
        for part in &draft.parts {
            let is_one_off =
                |part: &Part| part.offer.cluster == BACKGROUND && part.shape.role == Role::Body;
            let sibling = draft.parts.iter().find(|other| {
                is_one_off(part) && is_one_off(other) && other.offer.lender == part.offer.lender
            });
            keys.push(match part.anchor {
                Some(anchor) => (keys[anchor].0, keys[anchor].1, keys[anchor].2 + 1),
                None => (
                    self.position(stock, sibling.unwrap_or(part)),
                    part.offer.lender as usize * 1_000 + part.offer.place,
                    0,
                ),
            });
        }
        let mut ordered: Vec<_> = keys.into_iter().zip(&draft.parts).collect();
        ordered.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let parts: Vec<&Part> = ordered.into_iter().map(|(_, part)| part).collect();

        let gap_at = |offer: Offer, step: usize| {
            model.history.layout(offer.lender).get(offer.place + step).map(|placed| placed.gap())
        };
        let gap = |at: usize| {
            let Some(previous) = at.checked_sub(1).map(|previous| parts[previous]) else {
                return Gap::Space;
            };
            let offer = parts[at].offer;
            let opened_lender = offer.place == 0
                || offer.place == 1 && {
                    let first = model.history.layout(offer.lender)[0].sentence;
                    model.history.sentences.traits(first).shape.role == Role::Greeting
                };
            let gap = if previous.shape.role == Role::Greeting || opened_lender {
                gap_at(previous.offer, 1)
            } else {
                gap_at(offer, 0)
            };
            gap.unwrap_or(Gap::Space)
        };
        let explain = |part: &&Part| SentenceEvidence {
            cluster: part.offer.cluster,
            probability: part.offer.vote,
            cohesion: model.sentences.get(part.offer.cluster).cohesion,
            rule: part.offer.rule,
        };
        let mut evidence: Vec<_> = parts.iter().map(explain).collect();
        let mut sources = Vec::new();
        for part in draft.parts.iter().filter(|part| !part.shape.courtesy).chain(&draft.parts) {
            if !sources.contains(&part.offer.lender) {
                sources.push(part.offer.lender);
            }
        }
        Some(Proposal {
            sentences: (0..parts.len()).map(|at| (parts[at].offer.sentence, gap(at))).collect(),
            confidence: restate(self.context.forecast, &mut evidence),
            terms: draft.terms.clone(),
            sources,
            evidence: Evidence::Composed(evidence),
        })
    }
}
