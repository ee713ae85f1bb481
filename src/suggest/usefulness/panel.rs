//! The most relevant neighbours, whose replies are both the drafts and the judges of them.

use rustc_hash::FxHashMap;

use crate::{
    suggest::{
        forecast::{Neighbour, Pool},
        history::TermUse,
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

/// One value for each member, and zeros after the last.
pub type PerMember = [f32; SEATS];

/// A term of the members' replies.
pub struct Word {
    pub usage: TermUse,
    /// Its entry in each reply's unit TF-IDF vector.
    pub entries: PerMember,
    /// The share of the vote whose replies have it.
    pub vote: f32,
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
        let mut own = Vec::new();
        for (seat, member) in members.iter().enumerate() {
            own.clear();
            own.extend(history.reply_terms(member.pair).iter().map(|&term| {
                *places.entry(term).or_insert_with(|| {
                    let usage = history.vocabulary.term_use(term);
                    words.push(Word { usage, entries: [0.0; SEATS], vote: 0.0 });
                    words.len() as u32 - 1
                }) as usize
            }));
            let length = own.iter().map(|&at| words[at].usage.rarity.powi(2)).sum::<f32>().sqrt();
            for &at in &own {
                words[at].entries[seat] = words[at].usage.rarity / length;
                words[at].vote += votes[seat];
            }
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
        self.members.iter().position(|member| member.pair == neighbour.pair)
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
