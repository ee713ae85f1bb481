//! Whether a request supports what a sentence says of the customer's case.
//!
//! A customer may say "cannot sign in" where the reply says "login". So a word is supported if the
//! request has it, or if the likest past requests have it about as often as those that it answered.

use std::{cmp::Reverse, sync::OnceLock};

use crate::{
    learn::ranking::{descending, keep_best},
    suggest::{
        forecast::{Pool, Query},
        history::in_request,
        ids::PairIndex,
        train::{Model, Property},
    },
    text::{Role, Shape, Term},
};

/// The most past requests that stand for this one, and the share of the best closeness that they have.
const MOST_LIKEST: usize = 30;
const NEAR_BEST: f32 = 0.5;
/// The desk's habits are read from this many of its newest replies.
const RECENT: usize = 200;
/// A word names a topic if this share of the replies that have it answer a request that has it too,
/// and such a request makes it this many times likelier.
const TOPIC_ECHO: f32 = 0.2;
const TOPIC_LIFT: f32 = 2.0;
/// The likest requests support a word if they have it this share as often as those that it answered.
const SUPPORTED: f32 = 0.6;
/// An apology is out of place if the likest requests got one this share as often as requests do.
const SELDOM_SORRY: f32 = 0.4;
/// A promise is routine on a desk that makes one in this share of its replies.
const ROUTINE: f32 = 0.1;

/// The shares of some replies that are sorry, that are pleased, and that promise something.
#[derive(Clone, Copy, Debug, Default)]
struct Tone {
    sorry: f32,
    pleased: f32,
    promising: f32,
}

/// What the history says of one request. Each part is worked out when it is first needed.
pub struct Support<'a> {
    model: &'a Model,
    query: &'a Query,
    likest: OnceLock<Vec<PairIndex>>,
    likest_tone: OnceLock<Tone>,
    usual_tone: OnceLock<Tone>,
}

impl<'a> Support<'a> {
    pub fn new(model: &'a Model, query: &'a Query) -> Self {
        let (likest, likest_tone, usual_tone) = Default::default();
        Self { model, query, likest, likest_tone, usual_tone }
    }

    /// Uses neighbours that have been gathered already.
    pub fn among(&self, pool: &Pool) {
        self.likest.get_or_init(|| likest_of(pool));
    }

    /// Whether the request has a term.
    pub fn is_asked(&self, term: Term) -> bool {
        self.query.has(term)
    }

    /// Whether a term names a topic that neither the request nor those like it are about.
    pub fn is_other_topic(&self, term: Term) -> bool {
        let history = &self.model.history;
        let (prompted, unprompted) = history.vocabulary.echo_rates(term);
        // P(request has it | reply has it), by Bayes' rule.
        let asked = history.vocabulary.request_share(term);
        let echo = prompted * asked / (prompted * asked + unprompted * (1.0 - asked)).max(1e-9);
        let has_term = |pair: &&PairIndex| in_request(history.vector(**pair), term) > 0.0;
        !self.is_asked(term) && echo >= TOPIC_ECHO && prompted >= TOPIC_LIFT * unprompted && {
            let likest = self.likest();
            (likest.iter().filter(has_term).count() as f32) < SUPPORTED * echo * likest.len() as f32
        }
    }

    /// Whether a sentence is pleased where the desk is more often sorry, or sorry where it seldom is.
    pub fn is_wrong_tone(&self, shape: Shape) -> bool {
        let likest = || *self.likest_tone.get_or_init(|| self.tone(self.likest().iter().copied()));
        if shape.rejoices {
            likest().sorry > likest().pleased
        } else {
            shape.role == Role::Apology
                && !self.likest().is_empty()
                && likest().sorry < SELDOM_SORRY * self.usual_tone().sorry
                && likest().sorry < likest().pleased.max(ROUTINE)
        }
    }

    /// Whether the desk so often promises to get in touch that it has a way of doing so.
    pub fn are_promises_routine(&self) -> bool {
        self.usual_tone().promising >= ROUTINE
    }

    /// None for a request with no words, which contradicts nothing.
    fn likest(&self) -> &[PairIndex] {
        self.likest.get_or_init(|| match self.query.terms.is_empty() {
            true => Vec::new(),
            false => {
                Pool::gather(self.model, self.query).map(|it| likest_of(&it)).unwrap_or_default()
            }
        })
    }

    fn usual_tone(&self) -> Tone {
        *self.usual_tone.get_or_init(|| self.tone(self.model.history.newest().take(RECENT)))
    }

    fn tone(&self, pairs: impl ExactSizeIterator<Item = PairIndex>) -> Tone {
        let (history, share) = (&self.model.history, 1.0 / pairs.len().max(1) as f32);
        let mut tone = Tone::default();
        for pair in pairs {
            let properties = self.model.properties_of(history.layout(pair));
            let vote = |property| if properties.has(property) { share } else { 0.0 };
            tone.sorry += vote(Property::Apologises);
            tone.pleased += vote(Property::Rejoices);
            tone.promising += vote(Property::Promises);
        }
        tone
    }
}

fn likest_of(pool: &Pool) -> Vec<PairIndex> {
    let mut likest: Vec<_> = pool.independent().map(|it| (it.closeness, it.pair)).collect();
    keep_best(&mut likest, MOST_LIKEST, |it| (descending(it.0), Reverse(it.1)));
    let least = NEAR_BEST * likest.first().map_or(0.0, |best| best.0);
    likest.into_iter().filter(|it| it.0 >= least).map(|it| it.1).collect()
}
