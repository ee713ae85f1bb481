//! Desks made from a seed, and shorthand for driving an engine through the library.

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use replydesk::{
    records::{Inquiry, LogPosition, Method, Origin, Pair, PairId},
    suggest::{Engine, Seat, Suggestion, Training},
};

pub fn ask(text: &str) -> Inquiry {
    Inquiry { text: text.into(), ..Inquiry::default() }
}

pub fn pair(inquiry: Inquiry, response: &str) -> Pair {
    let (origin, response) = (Origin::Imported, response.into());
    Pair { id: PairId(0), inquiry, response, origin, use_until: None, needs_quotes: false }
}

/// Trains on the pairs, numbered from 1.
pub fn train_with(mut pairs: Vec<Pair>, training: &Training) -> Engine {
    (1..).zip(&mut pairs).for_each(|(id, pair)| pair.id = PairId(id));
    Engine::train(&pairs, LogPosition(0), training, &|_| ()).unwrap()
}

pub fn train(pairs: Vec<Pair>) -> Engine {
    train_with(pairs, &Training::default())
}

pub fn learn(engine: &mut Engine, pair: Pair) {
    let id = PairId(engine.pairs() as i64 + 1);
    engine.learn(&[Pair { id, ..pair }], LogPosition(id.0)).unwrap();
}

pub fn suggest(engine: &Engine, inquiry: &Inquiry) -> Suggestion {
    engine.suggest(inquiry, &Seat::default()).unwrap()
}

/// A candidate's text, or nothing.
pub fn text(suggestion: &Suggestion, method: Method) -> String {
    suggestion.candidate(method).reply.as_ref().map(|reply| reply.text()).unwrap_or_default()
}

pub fn texts(suggestion: &Suggestion) -> [String; 4] {
    Method::ALL.map(|method| text(suggestion, method))
}

/// A pronounceable word that is different for each number.
pub fn word(number: usize) -> String {
    let syllable = |at: usize| {
        ["ba", "ko", "du", "fo", "gu", "ra", "mo", "zu", "ta", "vo", "nu", "pa"][at % 12]
    };
    [number, number / 12, number / 144, number / 1_728].map(syllable).concat() + "k"
}

fn sentence(words: impl Iterator<Item = usize>) -> String {
    format!("Try the {}.", words.map(word).collect::<Vec<_>>().join(" "))
}

/// The stock reply to a topic.
pub fn stock_reply(topic: usize) -> String {
    let first = 5_000 + 12 * topic;
    format!("{} {}", sentence(first..first + 6), sentence(first + 6..first + 12))
}

/// A request about a topic: three of its eight words among five of a thousand others.
pub fn request_about(topic: usize, random: &mut SmallRng) -> Inquiry {
    let own: Vec<usize> = (2_000 + 8 * topic..2_008 + 8 * topic).collect();
    let mut words: Vec<usize> = own.choose_multiple(random, 3).copied().collect();
    (0..5).for_each(|_| words.insert(random.random_range(0..3), random.random_range(0..1_000)));
    ask(&format!("It is the {}.", words.into_iter().map(word).collect::<Vec<_>>().join(" ")))
}

/// A desk with 25 topics. A request gets its topic's stock reply with the chance `follows`, and
/// a quarter of the requests have no topic. Every other reply is written afresh.
pub fn desk(pairs: usize, follows: f64, seed: u64) -> Vec<Pair> {
    let mut random = SmallRng::seed_from_u64(seed);
    let one = |_| {
        let has_topic = random.random_bool(0.75);
        let topic =
            if has_topic { random.random_range(0..25) } else { random.random_range(25..350) };
        let request = request_about(topic, &mut random);
        let afresh = sentence((0..10).map(|_| random.random_range(8_000..20_000)));
        pair(
            request,
            &if has_topic && random.random_bool(follows) { stock_reply(topic) } else { afresh },
        )
    };
    (0..pairs).map(one).collect()
}
