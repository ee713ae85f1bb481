//! What a desk could do with no learning at all, for evaluations to compare with.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{
    suggest::{
        ModelError,
        forecast::{Pool, Query},
        ids::PairIndex,
        train::Model,
    },
    text::Term,
};

/// How many pairs count as recent.
const RECENT: usize = 100;

/// A simple way of choosing a past reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Baseline {
    /// The reply to the most similar past request.
    Nearest,
    /// The same, among recent pairs only.
    NearestRecent,
    /// The most typical recent reply, whatever the request.
    Usual,
}

impl Baseline {
    /// Every baseline.
    pub const ALL: [Self; 3] = [Self::Nearest, Self::NearestRecent, Self::Usual];

    /// What it is, in words.
    pub fn label(self) -> &'static str {
        ["nearest past request", "nearest recent request", "usual recent reply"][self as usize]
    }
}

/// The pair whose reply each baseline would send.
pub fn choose_baselines(
    model: &Model,
    query: &Query,
) -> Result<[Option<PairIndex>; 3], ModelError> {
    let history = &model.history;
    let pool = Pool::gather(model, query)?;
    let nearest = |within: usize| {
        let near = pool.neighbours.iter().filter(|it| (it.age as usize) < within);
        near.max_by(|a, b| {
            a.resemblance.request.total_cmp(&b.resemblance.request).then(a.pair.cmp(&b.pair))
        })
        .map(|it| it.pair)
    };
    let recent: Vec<PairIndex> = history
        .newest()
        .take(RECENT)
        .filter(|&pair| history.get(pair).suits(query.now, None))
        .collect();
    // F = 2 × shared / (the sum of the lengths), so each shared term adds a part of its own.
    let lengths: Vec<_> = recent.iter().map(|&pair| history.reply_terms(pair).len()).collect();
    let mut holders = FxHashMap::<Term, Vec<usize>>::default();
    let mut typicality = vec![0.0; recent.len()];
    for (own, &pair) in recent.iter().enumerate() {
        for &term in history.reply_terms(pair) {
            let others = holders.entry(term).or_default();
            for &other in others.iter() {
                let part = 2.0 / (lengths[own] + lengths[other]) as f32;
                typicality[own] += part;
                typicality[other] += part;
            }
            others.push(own);
        }
    }
    let usual = recent.into_iter().zip(typicality).max_by(|a, b| a.1.total_cmp(&b.1));
    Ok([nearest(usize::MAX), nearest(RECENT), usual.map(|usual| usual.0)])
}
