//! Noticing that several like requests have come, of a kind that the desk seldom or never sees.
//!
//! A request has k others at likeness s or more among the n of the two days before it. Among the
//! N before those, h were as like it. By chance, k would be Poisson with mean n (h + 1) / N.
//! A burst is a request for which some k is too improbable, together with those k.

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::profile::{Profile, Space, customer};
use crate::{
    encoder::{self, Embeddings, cosine},
    records::Inquiry,
    text::Term,
};

/// Like requests make a burst if they come within this time.
pub const BURST_WINDOW: SignedDuration = SignedDuration::from_hours(48);
/// What is usual is judged on this many requests before the window.
pub const BURST_HISTORY: usize = 3_000;
/// With fewer, everything is new.
const LEAST_HISTORY: usize = 100;
const FEWEST_OTHERS: usize = 2;
/// Requests are alike from this cosine of their words on.
const ALIKE_BY_WORDS: f32 = 0.3;
/// With an encoder, from this mean of the cosines of words and meaning.
const ALIKE_WITH_MEANING: f32 = 0.5;
/// A burst is less probable than this.
const IMPROBABLE: f64 = 3e-4;
/// A busier desk has more chances, so the probability times the requests in the window must also be
/// less than this.
const FALSE_ALARMS_PER_WINDOW: f64 = 0.012;

/// Several like requests that came together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Burst {
    /// Their places among the requests, in order.
    pub members: Vec<usize>,
    /// The one that is most like the others.
    pub typical: usize,
    /// The one whose arrival gave it away.
    pub noticed: usize,
}

/// The bursts that come to light with the requests from `first` on. Requests are in order of
/// their times, and those with none come first.
pub fn find_bursts(
    requests: &[(Option<Timestamp>, &Inquiry)],
    first: usize,
    embeddings: Option<&Embeddings>,
) -> encoder::Result<Vec<Burst>> {
    if requests.len() <= LEAST_HISTORY.max(first) {
        return Ok(Vec::new());
    }
    let inquiries: Vec<_> = requests.iter().map(|request| request.1).collect();
    let mail = Mail::new(Space::new(&inquiries).profiles(&inquiries, embeddings)?);
    let company = |at: usize| {
        let since = requests[at].0?.checked_sub(BURST_WINDOW).ok()?;
        let window = requests.partition_point(|request| request.0 < Some(since));
        Some((at, mail.improbable_company(at, window, &inquiries)?))
    };
    let found: Vec<_> = (first..requests.len()).into_par_iter().filter_map(company).collect();

    let mut bursts: Vec<Burst> = Vec::new();
    for (noticed, mut members) in found {
        members.push(noticed);
        let is_same =
            |old: &mut Burst| members.iter().any(|at| old.members.binary_search(at).is_ok());
        let same: Vec<_> = bursts.extract_if(.., is_same).collect();
        members.extend(same.iter().flat_map(|old| &old.members));
        members.sort_unstable();
        members.dedup();
        let noticed = same.iter().map(|old| old.noticed).fold(noticed, usize::min);
        bursts.push(Burst { members, typical: noticed, noticed });
    }
    bursts.iter_mut().for_each(|burst| burst.typical = mail.most_typical(&burst.members));
    bursts.sort_by_key(|burst| burst.noticed);
    Ok(bursts)
}

struct Mail {
    profiles: Vec<Profile>,
    /// For each term, the requests that have it, in order, with its weight in each.
    postings: FxHashMap<Term, Vec<(usize, f32)>>,
}

impl Mail {
    fn new(profiles: Vec<Profile>) -> Self {
        let mut postings = FxHashMap::<Term, Vec<_>>::default();
        for (at, profile) in profiles.iter().enumerate() {
            for &(term, weight) in &profile.terms {
                postings.entry(term).or_default().push((at, weight));
            }
        }
        Self { profiles, postings }
    }

    /// The requests from `from` up to this one that are like it, each with its likeness.
    fn alike(&self, at: usize, from: usize) -> Vec<(usize, f32)> {
        let (own, mut words) = (&self.profiles[at], vec![0.0; at - from]);
        for (term, weight) in &own.terms {
            let postings = &self.postings[term];
            let postings = &postings[postings.partition_point(|posting| posting.0 < from)..];
            for (other, theirs) in postings.iter().take_while(|posting| posting.0 < at) {
                words[other - from] += weight * theirs;
            }
        }
        let likeness = |(other, words): (usize, f32)| {
            let (likeness, least) = match (&own.meaning, &self.profiles[other].meaning) {
                _ if words == 0.0 => return None,
                (Some(a), Some(b)) => (f32::midpoint(words, cosine(a, b)), ALIKE_WITH_MEANING),
                _ => (words, ALIKE_BY_WORDS),
            };
            (likeness >= least).then_some((other, likeness))
        };
        (from..).zip(words).filter_map(likeness).collect()
    }

    /// The like requests from `window` on, if so many are improbable.
    fn improbable_company(&self, at: usize, window: usize, all: &[&Inquiry]) -> Option<Vec<usize>> {
        let (history, recent) = (window.min(BURST_HISTORY), at - window);
        if history < LEAST_HISTORY || recent < FEWEST_OTHERS {
            return None;
        }
        let mut alike = self.alike(at, window - history);
        alike.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        let mut customers = FxHashSet::from_iter([customer(all[at], at)]);
        let (mut company, mut earlier, mut length) = (Vec::new(), 0, None);
        let limit = IMPROBABLE.min(FALSE_ALARMS_PER_WINDOW / recent as f64);
        for equals in alike.chunk_by(|a, b| a.1 == b.1) {
            let before = company.len();
            for &(other, _) in equals {
                if other < window {
                    earlier += 1;
                } else if customers.insert(customer(all[other], other)) {
                    company.push(other);
                }
            }
            let expected = (recent * (earlier + 1)) as f64 / history as f64;
            if company.len() > before.max(FEWEST_OTHERS - 1)
                && at_least(company.len(), expected) < limit
            {
                length = Some(company.len());
            }
        }
        company.truncate(length?);
        Some(company)
    }

    fn most_typical(&self, members: &[usize]) -> usize {
        const COMPARED: usize = 30;
        let members = &members[..members.len().min(COMPARED)];
        let centrality = |&at: &usize| -> f32 {
            members.iter().map(|&other| self.profiles[at].overlap(&self.profiles[other]).0).sum()
        };
        members.iter().copied().max_by(|a, b| centrality(a).total_cmp(&centrality(b))).unwrap_or(0)
    }
}

/// The probability that a Poisson variable with this mean is `count` or more.
pub fn at_least(count: usize, mean: f64) -> f64 {
    // In logarithms, as e^-mean alone would underflow on a busy desk.
    let logs = (0..count)
        .scan(-mean, |log, k| Some(std::mem::replace(log, *log + (mean / (k + 1) as f64).ln())));
    (1.0 - logs.map(f64::exp).sum::<f64>()).max(0.0)
}
