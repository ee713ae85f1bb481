//! What is measured of a draft. Nothing here depends on a desk's language or subject.

use bytemuck::{Pod, Zeroable};
use rten_simd::SimdUnaryOp;
use rten_vecmath::Exp;
use serde::{Deserialize, Serialize};

use super::{
    Draft, Scorer,
    panel::{Contacts, PerMember, SEATS, Word, mean, others},
};
use crate::{
    simd::{add_scaled, each, sum, vectorised},
    suggest::{
        Rule, SentenceEvidence,
        forecast::Neighbour,
        history::{Placed, in_request},
        ids::SentenceId,
        train::{BACKGROUND, Property},
    },
    text::{Overlap, Term, shared},
};

/// A term in no more replies than this is rare.
const RARE: u32 = 3;
/// Pairs with this many between them are from different times.
const APART: u32 = 100;
/// A term with less of the other members' vote than this is unsupported.
const UNSUPPORTED: f32 = 0.02;

/// The measures of one draft, or the weight of each. "It" is the draft, its "source" is the past
/// pair that it comes from, and the "others" are the rest of the most relevant neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[repr(C)]
pub struct Cues {
    /// The TF-IDF cosine of the request with the source's request.
    request: f32,
    /// The same with the source's request and reply.
    document: f32,
    /// The cosine of the sentences that the SVMs expect for the two requests.
    profile: f32,
    /// ln(1 + the source's age / 200).
    age: f32,
    /// ln of the source's learned weight against the heaviest.
    weight: f32,
    /// −|ln(ratio of the two requests' lengths)|.
    same_length: f32,
    /// ln of the length of the source's request. A short one could have been answered by anything.
    source_length: f32,
    /// ln of the request's length.
    request_length: f32,
    /// How strongly the SVMs expect the source's sentences for its own request.
    svm_own: f32,

    /// The whitened cosine of the two requests.
    whitened: f32,
    /// The canonical cosine of the two requests.
    canonical: f32,
    /// The canonical cosine of the source's reply with the request.
    fit: f32,
    /// The same with its own request.
    own_fit: f32,
    /// How much better the reply fits its own request than this one, if it does.
    lost_fit: f32,
    /// The reply's mean canonical cosine with the others' replies.
    canonical_agreement: f32,
    /// The same by the learned weights, which favour today's wording.
    recent_agreement: f32,
    /// ln of the mean of exp(5 × (that cosine − 1)).
    canonical_support: f32,
    /// The reply's mean whitened cosine with the others' replies.
    whitened_agreement: f32,
    /// ln of the mean cube of that cosine: high if some others say just the same.
    whitened_support: f32,

    /// Its mean TF-IDF cosine with the others' replies.
    agreement: f32,
    /// ln of the mean cube of that cosine.
    support: f32,
    /// The same among others from another time, so that one day's outage notices prove nothing.
    lasting_support: f32,
    /// Its expected word precision and recall.
    precision: f32,
    recall: f32,
    /// Its TF-IDF cosine with the source's request.
    own_words: f32,
    /// The share of its TF-IDF weight that is in the source's request and not in this one.
    foreign: f32,
    /// Of its terms that the request lacks, the most that one is prompted by requests.
    prompted: f32,
    /// ln(1 + its terms that neither the request nor the others have).
    unsupported: f32,
    /// How much its terms are those of requests, as against replies.
    request_like: f32,
    /// ln(1 + the most uses that one of its terms has missed), as an old address has.
    stale: f32,
    /// ln(1 + its rare terms).
    rare: f32,

    /// ln of its length in words, and how far that is under 3.
    length: f32,
    short: f32,
    /// ln(1 + its numbers).
    numbers: f32,
    links: f32,
    /// 1 if a slot stays unfilled.
    unfilled: f32,
    /// The share of its sentences that ask something.
    asks: f32,
    /// The largest share of a question's terms that the request has already.
    asks_given: f32,
    /// 1 if its first sentence leans on something before it, or is a fragment.
    opens_badly: f32,
    /// The share of its sentences that are fragments or point elsewhere.
    bound: f32,
    /// 1 if it promises something, points to an attachment, or says what the customer's case is.
    promises: f32,
    attaches: f32,
    restates: f32,
    /// The share of the vote that is not glad, if it is.
    odd_joy: f32,
    /// The share of the vote that does not apologise if it does, and that does if it does not.
    odd_apology: f32,
    /// The same for giving an address or number, and for saying more than courtesies.
    odd_referral: f32,
    odd_substance: f32,
    /// How strongly the SVMs expect its sentences, and how far that is under `svm_own`.
    svm_fit: f32,
    svm_lost: f32,
    /// How unusual its address or phone number is among the neighbours, and among the newest
    /// replies. Of two that contradict each other, this prefers the one in use now.
    odd_contact: f32,
    old_contact: f32,
    /// The lowest lift of one of its sentences, or 0.
    lowest_lift: f32,
    /// The mean of ln(0.02 + the probability of a sentence's cluster).
    usual: f32,

    /// 1 if it is not the source's reply as it stands.
    changed: f32,
    /// The share of the source's terms that it lacks.
    dropped: f32,
    /// The share of its terms that the source lacks.
    added: f32,
    /// 1 if a sentence that said something is gone from before one that is kept.
    dropped_earlier: f32,
    /// `dropped` × `lost_fit`: what tied the reply to its case may be gone.
    dropped_tie: f32,
    /// 1 if it is changed and still has a sentence that is not stock.
    changed_one_off: f32,
}

impl Cues {
    fn values(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    pub(super) fn dot(&self, other: &Self) -> f32 {
        sum(self.values(), other.values(), |a, b| a * b)
    }

    /// The sum of some cues, each times its factor.
    pub(super) fn sum<'a>(terms: impl IntoIterator<Item = (f32, &'a Self)>) -> Self {
        let mut sum = [Self::default()];
        for (factor, cues) in terms {
            add_scaled(bytemuck::cast_slice_mut(&mut sum), factor, cues.values());
        }
        sum[0]
    }

    pub(super) fn expected(&self) -> Overlap {
        Overlap { precision: self.precision, recall: self.recall }
    }

    /// The highest of its cosines with the request and with the other replies.
    pub(super) fn grounds(&self) -> f32 {
        self.document.max(self.whitened).max(self.agreement)
    }

    pub(in crate::suggest) fn has_unfilled_slot(&self) -> bool {
        self.unfilled > 0.0
    }
}

fn flag(holds: bool) -> f32 {
    u8::from(holds).into()
}

#[inline(always)]
fn log_support(cosines: &PerMember, votes: &PerMember) -> f32 {
    (mean(cosines, votes, |cosine| cosine.max(0.0) * cosine * cosine) + 1e-3).ln()
}

impl Scorer<'_> {
    /// The cues that depend on the source alone.
    pub(super) fn source_cues(&self, source: &Neighbour) -> Cues {
        let (panel, resemblance) = (&self.panel, source.resemblance);
        let mut cues = Cues {
            request: resemblance.request,
            document: resemblance.document,
            profile: resemblance.profile,
            age: (1.0 + source.age as f32 / 200.0).ln(),
            weight: (source.weight / panel.heaviest).ln().clamp(-8.0, 0.0),
            same_length: resemblance.same_length,
            source_length: (f32::from(source.record.request_length) + 2.0).ln().min(5.5),
            request_length: (self.query.length + 2.0).ln().min(5.5),
            svm_own: self.model.facts.svm_fit(source.pair),
            whitened: resemblance.whitened,
            canonical: resemblance.canonical,
            ..Cues::default()
        };
        if let Some((meanings, request)) = self.model.meanings.as_ref().zip(self.query.meaning()) {
            let (reply, seat) = (meanings.reply(source.pair), panel.seat(source));
            let (mut whitened, mut canonical) = ([0.0; SEATS], [0.0; SEATS]);
            reply.compare(&panel.replies, &mut whitened, &mut canonical);
            let votes = others(&panel.votes, seat);
            cues.fit = reply.canonical(request);
            cues.own_fit = reply.canonical(meanings.request(source.pair));
            cues.lost_fit = (cues.own_fit - cues.fit).max(0.0);
            cues.canonical_agreement = mean(&canonical, &votes, |it| it);
            cues.recent_agreement = mean(&canonical, &others(&panel.learned_votes, seat), |it| it);
            let mut near: PerMember = each(|at| 5.0 * (canonical[at] - 1.0));
            Exp {}.map_mut(&mut near);
            cues.canonical_support = (mean(&near, &votes, |it| it) + 1e-3).ln();
            cues.whitened_agreement = mean(&whitened, &votes, |it| it);
            cues.whitened_support = log_support(&whitened, &votes);
        }
        cues
    }

    /// Sets the cues that depend on what the draft says.
    pub(super) fn text_cues(
        &self,
        cues: &mut Cues,
        source: &Neighbour,
        layout: &[Placed],
        terms: &[Term],
    ) {
        vectorised(
            #[inline(always)]
            || self.word_cues(cues, source, terms),
        );
        self.sentence_cues(cues, layout);
    }

    #[inline(always)]
    fn word_cues(&self, cues: &mut Cues, source: &Neighbour, terms: &[Term]) {
        let (panel, asked) = (&self.panel, self.model.history.vector(source.pair));
        let seat = panel.seat(source);
        let (own_seat, own_vote) = seat.map_or((0, 0.0), |seat| (seat, panel.votes[seat]));
        let (mut products, mut worth) = ([0.0; SEATS], (0.0, 0.0));
        let (mut squares, mut own_words, mut foreign, mut request_like) = (1e-6, 0.0, 0.0, 0.0);
        let (mut prompted, mut missed, mut unsupported, mut rare) = (0.0f32, 0.0f32, 0.0, 0.0);
        for &term in terms {
            let unseen;
            let word = match panel.word(term) {
                Some(word) => word,
                None => {
                    unseen = Word::new(self.model, self.query, self.forecast, term);
                    &unseen
                }
            };
            word.add_products(&mut products);
            let (usage, is_new) = (word.usage, flag(!word.is_asked));
            let vote = word.vote - own_vote * flag(word.is_used_by(own_seat));
            let in_source = in_request(asked, term);
            let square = usage.rarity * usage.rarity;
            squares += square;
            own_words += usage.rarity * in_source;
            request_like += square * usage.request_like;
            missed = missed.max(usage.missed);
            rare += flag(usage.replies <= RARE);
            foreign += is_new * square * flag(in_source > 0.0);
            prompted = prompted.max(is_new * usage.prompted);
            unsupported += is_new * flag(vote < UNSUPPORTED);
            worth = (worth.0 + word.worth.0, worth.1 + word.worth.1);
        }
        let length = f32::sqrt(squares);
        let cosines = each(|at| products[at] * panel.scales[at] / length);
        let (votes, expected) = (others(&panel.votes, seat), self.forecast.overlap(terms, [worth]));
        cues.agreement = mean(&cosines, &votes, |it| it);
        cues.support = log_support(&cosines, &votes);
        let is_apart = |at: usize| panel.ages[at].abs_diff(source.age) >= APART;
        cues.lasting_support =
            log_support(&cosines, &each(|at| panel.votes[at] * flag(is_apart(at))));
        (cues.precision, cues.recall) = (expected.precision, expected.recall);
        (cues.own_words, cues.foreign) = (own_words / length, foreign / squares);
        (cues.prompted, cues.request_like) = (prompted, request_like / squares);
        (cues.unsupported, cues.rare) = (f32::ln(1.0 + unsupported), f32::ln(1.0 + rare));
        cues.stale = (1.0 + missed / 3.0).ln();
    }

    fn sentence_cues(&self, cues: &mut Cues, layout: &[Placed]) {
        let (model, query) = (self.model, self.query);
        let (mut words, mut numbers, mut count) = (0.0, 0.0, 0.0);
        let (mut asks, mut bound, mut usual) = (0.0, 0.0, 0.0);
        (cues.unfilled, cues.asks_given, cues.opens_badly, cues.lowest_lift) = Default::default();
        for &Placed { sentence, .. } in layout {
            let facts = model.facts.sentence(sentence);
            let has = |property| facts.properties.has(property);
            (words, numbers) = (words + f32::from(facts.words), numbers + f32::from(facts.numbers));
            cues.unfilled = cues.unfilled.max(flag(self.stays_unfilled(sentence)));
            if has(Property::Frames) {
                continue;
            }
            if count == 0.0 {
                cues.opens_badly = flag(has(Property::Leans) || has(Property::Bound));
            }
            if has(Property::Asks) {
                let terms = model.history.sentences.terms(sentence);
                let given = terms.iter().filter(|&&term| query.has(term)).count();
                cues.asks_given = cues.asks_given.max(given as f32 / (terms.len() + 1) as f32);
            }
            let cluster = model.sentences.of(sentence);
            let lift = model.predictor.lift(&query.prediction, cluster);
            cues.lowest_lift = cues.lowest_lift.min(lift.max(-4.0));
            usual += (0.02 + self.forecast.probability(cluster)).ln();
            (asks, bound) = (asks + flag(has(Property::Asks)), bound + flag(has(Property::Bound)));
            count += 1.0;
        }
        let properties = model.properties_of(layout);
        let odd = |property| (flag(properties.has(property)) - self.panel.share(property)).abs();
        cues.length = f32::ln(words + 3.0);
        cues.short = (3.0 - cues.length).max(0.0);
        cues.numbers = f32::ln(1.0 + numbers);
        cues.links = flag(properties.has(Property::Links));
        cues.promises = flag(properties.has(Property::Promises));
        (cues.asks, cues.bound) = (asks / f32::max(count, 1.0), bound / f32::max(count, 1.0));
        cues.usual = if count > 0.0 { usual / count } else { 0.02f32.ln() };
        cues.attaches = flag(properties.has(Property::Attaches));
        cues.restates = flag(properties.has(Property::Restates));
        cues.odd_joy = flag(properties.has(Property::Rejoices)) * odd(Property::Rejoices);
        let oddness = |contacts: &Contacts| {
            model.contacts_of(layout).map(|it| contacts.oddness(it)).reduce(f32::min).unwrap_or(0.0)
        };
        cues.odd_contact = oddness(&self.panel.usual_contacts);
        cues.old_contact = oddness(&self.panel.present_contacts);
        cues.odd_apology = odd(Property::Apologises);
        cues.odd_referral = odd(Property::Directs);
        cues.odd_substance = odd(Property::Informs);
        cues.svm_fit = model.predictor.fit_of(&query.prediction, &model.sentences, layout);
        cues.svm_lost = (cues.svm_own - cues.svm_fit).max(0.0);
    }

    /// Whether a sentence has a slot that this request cannot fill.
    pub(in crate::suggest) fn stays_unfilled(&self, sentence: SentenceId) -> bool {
        self.model.facts.has(sentence, Property::MayStayUnfilled) && {
            let template = self.model.history.sentences.template(sentence);
            !template.fill(&self.query.particulars, Some("")).unfilled.is_empty()
        }
    }

    /// Sets the cues of how a draft differs from the `whole` reply that it was made from.
    pub(super) fn change_cues(
        &self,
        cues: &mut Cues,
        whole: &Draft,
        layout: &[Placed],
        terms: &[Term],
        reasons: &[SentenceEvidence],
    ) {
        let kept = shared(terms, &whole.terms) as f32;
        let is_one_off = |reason: &SentenceEvidence| {
            reason.rule != Rule::Context && reason.cluster == BACKGROUND.0
        };
        cues.changed = 1.0;
        cues.dropped = 1.0 - kept / whole.terms.len().max(1) as f32;
        cues.added = 1.0 - kept / terms.len().max(1) as f32;
        let model = self.model;
        let is_kept = |old: &&Placed| {
            let cluster = model.sentences.of(old.sentence);
            let is_same =
                |new: &Placed| cluster != BACKGROUND && model.sentences.of(new.sentence) == cluster;
            layout.iter().any(|new| new.sentence == old.sentence || is_same(new))
        };
        let body = whole.layout.iter().filter(|it| model.facts.has(it.sentence, Property::Informs));
        cues.dropped_earlier = flag(body.skip_while(is_kept).any(|it| is_kept(&it)));
        cues.dropped_tie = cues.dropped * cues.lost_fit;
        cues.changed_one_off = flag(reasons.iter().any(is_one_off));
    }
}
