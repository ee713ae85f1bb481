//! The slow work, away from the screen. The store and the engine each have a worker, and training
//! has a thread of its own, so none of them ever waits for another.

mod claim;
mod drafter;
mod encoder;
pub mod engine;
pub mod mailbox;
pub mod naming;
mod prepared;
pub mod store;
mod trainer;
mod triage;

/// Where workers send their news. Sending fails only once the screen has closed.
pub type EventSender = tokio::sync::mpsc::UnboundedSender<super::Event>;

/// Starts long work with a thread pool of its own, so that the short parallel steps of the engine's
/// worker never queue behind it.
fn in_background(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(|| match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    });
}
