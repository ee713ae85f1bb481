//! The most relevant neighbours, whose replies are both the drafts and the judges of them.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{
    learn::ranking::{descending, keep_best},
    simd::sum,
    suggest::{
        forecast::{Forecast, Neighbour, Pool, Query},
        history::TermUse,
        ids::PairIndex,
        train::{Model, Property},
    },
    text::Term,
};

/// How many members there are at most.
pub const SEATS: usize = 96;
/// This many seats go to the heaviest neighbours, which on most desks means the newest wording.
const BY_WEIGHT: usize = 16;
/// A member's vote falls by a factor of e for each this much less relevance.
const TEMPERATURE: f32 = 0.08;

/// The desk's present address is the one that this many of its newest replies give.
const PRESENT: usize = 60;

/// One value for each member, and zeros after the last.
pub type PerMember = [f32; SEATS];

/// What one request makes of a term.
#[derive(Clone, Copy)]
pub struct Word {
    pub usage: TermUse,
    /// Whether the request has it.
    pub is_asked: bool,
    /// See [`Forecast::worth`].
    pub worth: (f32, f32),
    /// 1 for each member whose reply has it.
    seats: [u8; SEATS],
    /// The share of the vote whose replies have it.
    pub vote: f32,
}

impl Word {
    /// One that no member has.
    pub fn new(model: &Model, query: &Query, forecast: &Forecast, term: Term) -> Self {
        Self {
            usage: model.history.vocabulary.term_use(term),
            is_asked: query.has(term),
            worth: forecast.worth(term),
            seats: [0; SEATS],
            vote: 0.0,
        }
    }

    #[inline(always)]
    pub fn is_used_by(&self, seat: usize) -> bool {
        self.seats[seat] == 1
    }

    /// Adds its part of the TF-IDF product of some text with each reply that has it too.
    #[inline(always)]
    pub fn add_products(&self, products: &mut PerMember) {
        let square = self.usage.rarity * self.usage.rarity;
        for (product, &has) in products.iter_mut().zip(&self.seats) {
            *product += square * f32::from(has);
        }
    }
}

/// The weight with which some replies give each address or phone number.
#[derive(Default)]
pub struct Contacts(Vec<(u16, f32)>);

impl Contacts {
    fn of(model: &Model, replies: impl Iterator<Item = (PairIndex, f32)>) -> Self {
        let mut contacts = Self::default();
        for (pair, weight) in replies {
            for contact in model.contacts_of(model.history.layout(pair)) {
                match contacts.0.iter_mut().find(|known| known.0 == contact) {
                    Some(known) => known.1 += weight,
                    None => contacts.0.push((contact, weight)),
                }
            }
        }
        contacts
    }

    /// 0 for the commonest contact, and up to 1 for one that the replies do not give.
    pub fn oddness(&self, contact: u16) -> f32 {
        let most = self.0.iter().map(|known| known.1).fold(f32::MIN_POSITIVE, f32::max);
        let own = self.0.iter().find(|known| known.0 == contact).map_or(0.0, |known| known.1);
        1.0 - (own / most).sqrt()
    }
}

pub struct Panel {
    pub members: Vec<Neighbour>,
    /// By relevance. They sum to 1.
    pub votes: PerMember,
    /// By the weights that the desk has learned. They sum to 1.
    pub learned_votes: PerMember,
    /// The share of the vote whose replies have each [`Property`].
    shares: [f32; Property::COUNT],
    places: FxHashMap<Term, u32>,
    words: Vec<Word>,
    /// One over the length of each reply's TF-IDF vector.
    pub scales: PerMember,
    pub ages: [u32; SEATS],
    pairs: Vec<PairIndex>,
    /// The meanings of their replies, end to end, if there is an encoder.
    pub replies: Vec<i8>,
    /// The contacts that the heaviest neighbours give, and that the desk's newest replies do.
    pub usual_contacts: Contacts,
    pub present_contacts: Contacts,
    /// The closeness of the tenth closest member.
    pub tenth_closest: f32,
    pub heaviest: f32,
}

impl Panel {
    pub fn new(model: &Model, query: &Query, pool: &Pool, forecast: &Forecast) -> Self {
        let history = &model.history;
        let mut rest: Vec<_> =
            pool.independent().skip(BY_WEIGHT).map(|it| (it.relevance(), it)).collect();
        keep_best(&mut rest, SEATS - BY_WEIGHT, |it| (descending(it.0), Reverse(it.1.pair)));
        let heaviest = pool.independent().take(BY_WEIGHT);
        let members: Vec<_> = heaviest.chain(rest.iter().map(|it| it.1)).copied().collect();
        let best = members.iter().map(Neighbour::relevance).fold(f32::MIN, f32::max);
        let votes = shares(members.iter().map(|it| ((it.relevance() - best) / TEMPERATURE).exp()));

        let uses: usize = members.iter().map(|it| history.reply_terms(it.pair).len()).sum();
        let mut places = FxHashMap::with_capacity_and_hasher(uses / 2, Default::default());
        let mut words: Vec<Word> = Vec::with_capacity(uses / 2);
        let mut scales = [0.0; SEATS];
        for (seat, member) in members.iter().enumerate() {
            let mut squares = f32::MIN_POSITIVE;
            for &term in history.reply_terms(member.pair) {
                let place = *places.entry(term).or_insert_with(|| {
                    words.push(Word::new(model, query, forecast, term));
                    words.len() as u32 - 1
                });
                let word = &mut words[place as usize];
                word.seats[seat] = 1;
                word.vote += votes[seat];
                squares += word.usage.rarity * word.usage.rarity;
            }
            scales[seat] = 1.0 / squares.sqrt();
        }
        let mut having = [0.0; Property::COUNT];
        for (member, vote) in members.iter().zip(votes) {
            let properties = model.properties_of(history.layout(member.pair));
            properties.indices().for_each(|property| having[property] += vote);
        }
        let mut closeness: Vec<f32> = members.iter().map(|member| member.closeness).collect();
        keep_best(&mut closeness, 10, |&it| descending(it));
        Self {
            votes,
            learned_votes: shares(members.iter().map(|member| member.weight)),
            shares: having,
            scales,
            ages: std::array::from_fn(|seat| members.get(seat).map_or(0, |member| member.age)),
            pairs: members.iter().map(|member| member.pair).collect(),
            replies: model.meanings.as_ref().map_or_else(Vec::new, |meanings| {
                members.iter().map(|it| meanings.reply(it.pair).0).collect::<Vec<_>>().concat()
            }),
            usual_contacts: Contacts::of(
                model,
                pool.independent().take(SEATS).map(|it| (it.pair, it.weight)),
            ),
            present_contacts: Contacts::of(
                model,
                history.newest().take(PRESENT).map(|it| (it, 1.0)),
            ),
            places,
            words,
            tenth_closest: closeness.get(9).copied().unwrap_or(0.0),
            heaviest: members.first().map_or(1.0, |member| member.weight),
            members,
        }
    }

    #[inline(always)]
    pub fn word(&self, term: Term) -> Option<&Word> {
        self.places.get(&term).map(|&at| &self.words[at as usize])
    }

    pub fn seat(&self, neighbour: &Neighbour) -> Option<usize> {
        self.pairs.iter().position(|&pair| pair == neighbour.pair)
    }

    /// The share of the vote whose replies have a property.
    pub fn share(&self, property: Property) -> f32 {
        self.shares[property as usize]
    }
}

fn shares(weights: impl Iterator<Item = f32>) -> PerMember {
    let mut shares = [0.0; SEATS];
    shares.iter_mut().zip(weights).for_each(|(share, weight)| *share = weight);
    let total = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    shares.map(|share| share / total)
}

/// Votes with the member at `seat` left out, since no reply votes for itself.
pub fn others(votes: &PerMember, seat: Option<usize>) -> PerMember {
    let mut votes = *votes;
    seat.into_iter().for_each(|seat| votes[seat] = 0.0);
    votes
}

/// The mean by `votes` of what `term` makes of some values.
#[inline(always)]
pub fn mean(values: &PerMember, votes: &PerMember, term: impl Fn(f32) -> f32) -> f32 {
    let total = sum(values, votes, |_, vote| vote);
    sum(values, votes, |value, vote| term(value) * vote) / total.max(1e-12)
}
