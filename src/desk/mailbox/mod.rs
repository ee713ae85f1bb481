//! Working from a real mailbox: fetching, sending, and saying how both are going.
//!
//! No step depends on finishing. A fetched mail is stored and marked in one transaction, and a mail
//! is marked as being sent before its data leaves, so the process may be killed at any point.

mod account;
mod arrival;
mod backfill;
mod checkup;
mod colleagues;
mod connections;
mod courier;
mod fetching;
mod health;
mod history;
mod own_mail;
mod sending;
mod settings;
mod spool;
mod turns;
mod withheld;

pub use checkup::Check;
pub use connections::Servers;
pub use courier::{Courier, Stop};
use fetching::Fetcher;
pub use health::{Health, unusual_erasure};
use serde::Serialize;
pub use settings::{FetchingSettings, SentCopy};

pub use super::OutboxAction;

/// What one round of fetching and sending did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Round {
    /// Requests and follow-ups that came into the queue.
    pub received: usize,
    /// Automatic mail that was set aside.
    pub automatic: usize,
    /// Pairs that were learned.
    pub learned: usize,
    /// Unanswered mail that was too old to queue.
    pub older: usize,
    /// Answers to escalations, and colleagues' remarks.
    pub notes: usize,
    /// Mail that the server accepted.
    pub sent: usize,
    /// Mail that the server asked to have later.
    pub deferred: usize,
    /// What went wrong.
    pub failures: Vec<String>,
}

/// What fetching and sending have to tell while they run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum News {
    /// First contact has downloaded so many messages of so many.
    Downloading(usize, usize),
    /// A round has ended.
    Round(Round),
}
