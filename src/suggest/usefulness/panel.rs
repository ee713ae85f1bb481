//! The most relevant neighbours, whose replies are both the drafts and the judges of them.

use rustc_hash::FxHashMap;

use crate::{
    suggest::{
        forecast::{Neighbour, Pool},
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

/// A term of the members' replies.
pub struct Word {
    pub usage: TermUse,
    /// A bit for each member whose reply has it.
    seats: u128,
    /// The share of the vote whose replies have it.
    pub vote: f32,
}

impl Word {
    pub fn is_used_by(&self, seat: usize) -> bool {
        self.seats >> seat & 1 == 1
    }

    /// Adds its part of the TF-IDF product of some text with each reply that has it too.
    pub fn add_products(&self, products: &mut PerMember) {
        let square = self.usage.rarity * self.usage.rarity;
        for (first, mut bits) in [(0, self.seats as u64), (64, (self.seats >> 64) as u64)] {
            while bits != 0 {
                products[first + bits.trailing_zeros() as usize] += square;
                bits &= bits - 1;
            }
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
    /// The contacts that the heaviest neighbours give, and that the desk's newest replies do.
    pub usual_contacts: Contacts,
    pub present_contacts: Contacts,
    /// The closeness of the tenth closest member.
    pub tenth_closest: f32,
    pub heaviest: f32,
}

impl Panel {
    pub fn new(model: &Model, pool: &Pool) -> Self {
        let history = &model.history;
        let mut members: Vec<Neighbour> = pool.independent().copied().collect();
        if members.len() > SEATS {
            let mut rest: Vec<_> =
                members.drain(BY_WEIGHT..).map(|it| (it.relevance(), it)).collect();
            rest.select_nth_unstable_by(SEATS - BY_WEIGHT, |a, b| {
                b.0.total_cmp(&a.0).then(b.1.pair.cmp(&a.1.pair))
            });
            members.extend(rest[..SEATS - BY_WEIGHT].iter().map(|entry| entry.1));
        }
        let best = members.iter().map(Neighbour::relevance).fold(f32::MIN, f32::max);
        let votes = shares(members.iter().map(|it| ((it.relevance() - best) / TEMPERATURE).exp()));

        let mut places =
            FxHashMap::with_capacity_and_hasher(16 * members.len(), Default::default());
        let mut words: Vec<Word> = Vec::with_capacity(16 * members.len());
        let mut scales = [0.0; SEATS];
        for (seat, member) in members.iter().enumerate() {
            let mut squares = f32::MIN_POSITIVE;
            for &term in history.reply_terms(member.pair) {
                let place = *places.entry(term).or_insert_with(|| {
                    words.push(Word {
                        usage: history.vocabulary.term_use(term),
                        seats: 0,
                        vote: 0.0,
                    });
                    words.len() as u32 - 1
                });
                let word = &mut words[place as usize];
                word.seats |= 1 << seat;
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
        closeness.sort_unstable_by(|a, b| b.total_cmp(a));
        Self {
            votes,
            learned_votes: shares(members.iter().map(|member| member.weight)),
            shares: having,
            scales,
            ages: std::array::from_fn(|seat| members.get(seat).map_or(0, |member| member.age)),
            pairs: members.iter().map(|member| member.pair).collect(),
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

/// The mean of some values by `votes`, leaving out the member at `seat`: no reply votes for itself.
pub fn others_mean(values: &PerMember, votes: &PerMember, seat: Option<usize>) -> f32 {
    let mut votes = *votes;
    if let Some(seat) = seat {
        votes[seat] = 0.0;
    }
    let (values, votes) = (ndarray::aview1(values), ndarray::aview1(&votes));
    values.dot(&votes) / votes.sum().max(1e-12)
}
