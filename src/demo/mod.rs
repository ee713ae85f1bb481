//! The mail of a fictional computer maker, generated from the model-written parts in `assets/demo`.
//!
//! It is shaped so that each method has requests that suit it, and so is no measure of quality.

mod cases;
mod desk;
mod letter;
mod script;
#[cfg(test)]
mod tests;
mod wording;

use jiff::{SignedDuration, Timestamp};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::records::Inquiry;
use script::SCRIPT;

pub use desk::fill;

/// The demo desk's settings file.
pub const SETTINGS: &str = include_str!("../../assets/demo/settings.toml");

const PAIRS: usize = 1_500;
const SEED: u64 = 1;
const OLDEST_PAIR: SignedDuration = SignedDuration::from_hours(24 * 545);
/// Keeps the history clear of the waiting requests, which are up to two days old.
const NEWEST_PAIR: SignedDuration = SignedDuration::from_hours(48);

/// The demo desk's past requests and replies, in date order over the 18 months before `now`.
pub fn history(now: Timestamp) -> Vec<(Inquiry, String)> {
    history_of(PAIRS, SEED, now)
}

/// A history like [`history`] of any size. The same count and seed give the same text.
pub fn history_of(count: usize, seed: u64, now: Timestamp) -> Vec<(Inquiry, String)> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut ages: Vec<i64> = (0..count)
        .map(|_| rng.random_range(NEWEST_PAIR.as_secs()..OLDEST_PAIR.as_secs()))
        .collect();
    ages.sort_unstable();
    let dates = ages.into_iter().rev().map(|age| now - SignedDuration::from_secs(age));

    let cases = cases::deal(count, rng);
    let pairs = cases.into_iter().zip(dates).enumerate().map(|(index, (case, date))| {
        let (inquiry, reply) = letter::write(case.draft(index >= count / 2, rng), rng);
        let source_id = Some(format!("past-{}", index + 1));
        (Inquiry { source_id, date: Some(date), ..inquiry }, reply)
    });
    pairs.collect()
}

/// The requests in the demo desk's queue, oldest first, from two days to minutes before `now`.
pub fn waiting(now: Timestamp) -> Vec<Inquiry> {
    let mut inquiries: Vec<_> = SCRIPT
        .waiting
        .iter()
        .map(|request| Inquiry {
            date: Some(now - SignedDuration::from_mins(request.minutes_old)),
            customer: Some(request.customer.clone()),
            email: Some(request.email.clone()),
            subject: request.subject.clone(),
            follow_up: request.subject.starts_with("Re: "),
            text: request.text.clone(),
            ..Default::default()
        })
        .collect();
    inquiries.sort_by_key(|inquiry| inquiry.date);
    for (index, inquiry) in inquiries.iter_mut().enumerate() {
        inquiry.source_id = Some(format!("new-{}", index + 1));
    }
    inquiries
}
