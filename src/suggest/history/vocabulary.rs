//! How often terms occur, which bigrams count, and the TF-IDF vectors that follow.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::reading::RequestTerms;
use crate::{
    suggest::snapshot::Table,
    text::{Term, bigram, term_set},
};

/// The log-likelihood ratio at which two terms go together with p < 0.001.
const SIGNIFICANT: f64 = 10.83;
/// Bigrams are chosen on this many of the newest requests.
const BIGRAM_SAMPLE: usize = 30_000;
/// A pair keeps only its heaviest terms.
const LONGEST_VECTOR: usize = 128;
const SCALE: f32 = u16::MAX as f32;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Frequency {
    requests: u32,
    replies: u32,
    both: u32,
    /// How many pairs there were once the last reply that has it was counted.
    last: u32,
}

/// How the desk's replies use a term.
#[derive(Clone, Copy, Debug)]
pub struct TermUse {
    /// Its inverse frequency among pairs.
    pub rarity: f32,
    pub replies: u32,
    /// How much likelier a reply is to have it when the request does: near 1 for a provider's name.
    pub prompted: f32,
    /// ln(requests with it / replies with it).
    pub request_like: f32,
    /// How many replies would have had it since the last that did, at its rate until then.
    pub missed: f32,
}

/// One term of a pair, with its weight in the request's vector and in the whole document's.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Weighted {
    pub term: Term,
    request: u16,
    document: u16,
}

impl Weighted {
    pub fn in_request(self) -> f32 {
        f32::from(self.request) * SCALE.recip()
    }

    /// The entry as it would be if the request had no reply.
    pub fn request_alone(self) -> Self {
        Self { document: self.request, ..self }
    }

    pub fn in_document(self) -> f32 {
        f32::from(self.document) * SCALE.recip()
    }
}

/// A term's weight in the request of a pair with this vector.
#[inline(always)]
pub fn in_request(vector: &[Weighted], term: Term) -> f32 {
    vector.binary_search_by_key(&term, |entry| entry.term).map_or(0.0, |at| vector[at].in_request())
}

/// The number of pairs that have each term.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    frequencies: Table<Frequency>,
    /// Each bigram's two terms.
    bigrams: Table<[Term; 2]>,
    pairs: u32,
}

impl Vocabulary {
    /// Starts with the bigrams that are statistically significant in these requests, newest last.
    pub fn new<'a>(requests: impl DoubleEndedIterator<Item = &'a RequestTerms>) -> Self {
        let mut together = FxHashMap::<(Term, Term), u32>::default();
        let mut alone = FxHashMap::<Term, u32>::default();
        for request in requests.rev().take(BIGRAM_SAMPLE) {
            request.terms.iter().for_each(|&term| *alone.entry(term).or_default() += 1);
            request
                .terms
                .windows(2)
                .for_each(|pair| *together.entry((pair[0], pair[1])).or_default() += 1);
        }
        let total: u32 = alone.values().sum();
        let mut vocabulary = Self::default();
        for ((first, second), count) in together {
            if count >= 3 && association(count, alone[&first], alone[&second], total) >= SIGNIFICANT
            {
                *vocabulary.bigrams.entry(bigram(first, second).into()) = [first, second];
            }
        }
        vocabulary
    }

    /// A request's terms and significant bigrams, sorted, each with its count. The subject counts twice.
    pub fn features(&self, request: &RequestTerms) -> Vec<(Term, u32)> {
        let bigrams = request.terms.windows(2).map(|pair| bigram(pair[0], pair[1]));
        let mut features: Vec<Term> =
            bigrams.filter(|&term| self.bigrams.get(term.into()).is_some()).collect();
        features.extend(request.terms.iter().chain(&request.terms[..request.in_subject]));
        features.sort_unstable();
        features.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).collect()
    }

    /// Counts a pair from its request's features and the terms of its reply's sentences, sorted.
    pub fn count(&mut self, features: &[(Term, u32)], reply: &[Term]) {
        self.pairs += 1;
        for &(term, _) in features {
            let frequency = self.frequencies.entry(term.into());
            frequency.requests += 1;
            frequency.both += u32::from(reply.binary_search(&term).is_ok());
        }
        for uses in reply.chunk_by(|a, b| a == b) {
            let frequency = self.frequencies.entry(uses[0].into());
            frequency.replies += 1;
            frequency.last = self.pairs;
        }
    }

    pub fn term_use(&self, term: Term) -> TermUse {
        let frequency = self.frequencies.at(term.into());
        let Frequency { requests, replies, both, last } = frequency;
        let (prompted, unprompted) = self.rates(frequency);
        TermUse {
            rarity: self.inverse(requests + replies - both),
            replies,
            prompted: (prompted - unprompted).max(0.0).powi(2) / prompted.max(1e-6),
            request_like: ((requests + 1) as f32 / (replies + 1) as f32).ln(),
            missed: replies.saturating_sub(1) as f32 * (self.pairs - last) as f32
                / (last + 50) as f32,
        }
    }

    /// The inverse frequency of a term among requests.
    pub fn rarity(&self, term: Term) -> f32 {
        self.inverse(self.frequencies.at(term.into()).requests)
    }

    fn inverse(&self, count: u32) -> f32 {
        1.0 + ((self.pairs + 1) as f32 / (count + 1) as f32).ln()
    }

    /// The two terms of a bigram.
    pub fn parts(&self, term: Term) -> Option<[Term; 2]> {
        self.bigrams.get(term.into())
    }

    /// The share of requests that have a term.
    pub fn request_share(&self, term: Term) -> f32 {
        self.frequencies.at(term.into()).requests as f32 / self.pairs.max(1) as f32
    }

    /// The share of pairs that have a term anywhere.
    pub fn share(&self, term: Term) -> f32 {
        let Frequency { requests, replies, both, .. } = self.frequencies.at(term.into());
        (requests + replies - both) as f32 / self.pairs.max(1) as f32
    }

    /// The chance that a reply has a term when its request has it, and when it does not.
    pub fn echo_rates(&self, term: Term) -> (f32, f32) {
        self.rates(self.frequencies.at(term.into()))
    }

    fn rates(&self, Frequency { requests, replies, both, .. }: Frequency) -> (f32, f32) {
        let unprompted = (replies - both) as f32 / (self.pairs - requests + 1) as f32;
        ((both as f32 + 2.0 * unprompted) / (requests + 2) as f32, unprompted)
    }

    /// The unit vectors of a request, and of that request with its reply, sorted by term.
    pub fn vector(&self, features: &[(Term, u32)], reply: &[Term]) -> Vec<Weighted> {
        let terms = term_set(
            features.iter().map(|feature| feature.0).chain(reply.iter().copied()).collect(),
        );
        let sublinear =
            |count: u32| if count <= 1 { count as f32 } else { 1.0 + (count as f32).ln() };
        let mut features = features.iter().peekable();
        let mut weights: Vec<(Term, f32, f32)> = (terms.into_iter())
            .map(|term| {
                let count =
                    features.next_if(|feature| feature.0 == term).map_or(0, |feature| feature.1);
                let Frequency { requests, replies, both, .. } = self.frequencies.at(term.into());
                let in_reply = u32::from(reply.binary_search(&term).is_ok());
                let in_request =
                    if count > 0 { sublinear(count) * self.inverse(requests) } else { 0.0 };
                (
                    term,
                    in_request,
                    sublinear(count + in_reply) * self.inverse(requests + replies - both),
                )
            })
            .collect();
        if weights.len() > LONGEST_VECTOR {
            weights
                .select_nth_unstable_by(LONGEST_VECTOR, |a, b| (b.1 + b.2).total_cmp(&(a.1 + a.2)));
            weights.truncate(LONGEST_VECTOR);
            weights.sort_unstable_by_key(|weight| weight.0);
        }
        let scale = |of: fn(&(Term, f32, f32)) -> f32| {
            SCALE / weights.iter().map(|it| of(it).powi(2)).sum::<f32>().sqrt().max(1e-6)
        };
        let (request, document) = (scale(|it| it.1), scale(|it| it.2));
        let quantise = |it: &(Term, f32, f32)| Weighted {
            term: it.0,
            request: (it.1 * request) as u16,
            document: (it.2 * document) as u16,
        };
        weights.iter().map(quantise).collect()
    }
}

/// Dunning's log-likelihood ratio for two terms in a row; zero unless they attract each other.
fn association(together: u32, first: u32, second: u32, total: u32) -> f64 {
    let [together, first, second, total] = [together, first, second, total].map(f64::from);
    if together * total <= first * second {
        return 0.0;
    }
    let entropy = |counts: &[f64]| {
        counts
            .iter()
            .filter(|&&count| count > 0.0)
            .map(|count| count * (count / total).ln())
            .sum::<f64>()
    };
    let cells = [together, first - together, second - together, total - first - second + together];
    2.0 * (entropy(&cells) - entropy(&[first, total - first]) - entropy(&[second, total - second]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_terms_that_go_together_make_a_bigram() {
        let request = |terms: Vec<Term>| RequestTerms { terms, in_subject: 0, language: None };
        let requests: Vec<_> =
            (0..64).map(|n| request(vec![10 + n % 8, 10 + n / 8, 30 + n, 2, 3])).collect();
        let vocabulary = Vocabulary::new(requests.iter());
        assert!(vocabulary.features(&request(vec![2, 3])).contains(&(bigram(2, 3), 1)));
        assert_eq!(vocabulary.features(&request(vec![10, 11, 10])), [(10, 2), (11, 1)]);
    }
}
