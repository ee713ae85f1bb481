//! Turns a draft into one customer's mail and one operator's reply.

use std::collections::BTreeMap;

use rand::{Rng, rngs::SmallRng, seq::IteratorRandom};

use super::{
    cases::Draft,
    script::SCRIPT,
    wording::{expand, pick},
};
use crate::records::Inquiry;

pub fn write(draft: Draft, rng: &mut SmallRng) -> (Inquiry, String) {
    let (given_names, family_names) = pick(&SCRIPT.names, rng);
    let [given, family] = [given_names, family_names]
        .map(|names| names.split(' ').choose(rng).expect("splitting yields a piece"));
    let order = format!("LF-{}", rng.random_range(1_000_000..7_000_000));
    let serial = format!("SN{:08X}", rng.random::<u32>());
    let mut values = BTreeMap::from([
        ("given", given),
        ("family", family),
        ("order", order.as_str()),
        ("serial", serial.as_str()),
    ]);
    for (name, list) in &SCRIPT.lists {
        values.insert(name, pick(list, rng).as_str());
    }

    let body = type_carelessly(expand(&draft.request, &values, rng), rng);
    let inquiry = Inquiry {
        customer: Some(format!("{given} {family}")),
        email: Some(address(given, family, rng)),
        subject: expand(draft.subject, &values, rng),
        text: expand(&SCRIPT.request_layout.replace("<body>", &body), &values, rng),
        ..Default::default()
    };
    (inquiry, expand(&SCRIPT.reply_layout.replace("<body>", &draft.reply), &values, rng))
}

fn address(given: &str, family: &str, rng: &mut SmallRng) -> String {
    let first = if given.is_ascii() && rng.random() { given } else { &given[..1] };
    let number = rng.random_range(1..100);
    format!("{first}.{family}{number}@{}", pick(&SCRIPT.mail_hosts, rng)).to_lowercase()
}

/// Now and then swaps two letters of a long word, or leaves out apostrophes.
fn type_carelessly(mut text: String, rng: &mut SmallRng) -> String {
    if rng.random_bool(0.1) {
        text = text.replace('\'', "");
    }
    let is_long = |word: &&str| word.len() > 5 && word.bytes().all(|b| b.is_ascii_lowercase());
    if rng.random_bool(0.15)
        && let Some(word) = text.split(' ').filter(is_long).choose(rng)
    {
        let mut letters: Vec<_> = word.chars().collect();
        let place = rng.random_range(2..letters.len() - 1);
        letters.swap(place, place + 1);
        return text.replacen(word, &String::from_iter(letters), 1);
    }
    text
}
