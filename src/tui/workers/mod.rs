//! The slow work, away from the screen. The store, the engine, the mailbox and the topics each have
//! a worker, and training has a thread of its own, so none of them ever waits for another.

mod bulk;
mod claim;
mod drafter;
mod encoder;
pub mod engine;
pub mod mailbox;
mod prepared;
pub mod store;
pub mod topics;
mod trainer;

use std::thread;

/// Where workers send their news. Sending fails only once the screen has closed.
pub type EventSender = tokio::sync::mpsc::UnboundedSender<super::Event>;

/// Starts long work with a thread pool of its own, so that the short parallel steps of the engine's
/// worker never queue behind it.
fn in_background(work: impl FnOnce() + Send + 'static) {
    in_pool(cores(), work);
}

/// As [`in_background`], but it leaves a core to the screen. For work that nobody is waiting for.
fn at_leisure(work: impl FnOnce() + Send + 'static) {
    in_pool((cores() - 1).max(1), work);
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn in_pool(threads: usize, work: impl FnOnce() + Send + 'static) {
    thread::spawn(move || match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    });
}
