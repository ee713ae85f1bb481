//! Taking times, and printing them.

use std::time::{Duration, Instant};

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

pub fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2]
}

pub fn report(what: &str, time: Duration) {
    println!("{what:<46} {:>10.2} ms", time.as_secs_f64() * 1e3);
}
