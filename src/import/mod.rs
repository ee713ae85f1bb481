//! Reads a desk's history and its waiting requests from the files that it already has.

mod dates;
pub mod jsonl;
mod skipped;

pub use skipped::{Reason, Skipped};

use crate::records::Message;

/// What a reader found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "records stream past one at a time")]
pub enum Record {
    /// A customer's message and the reply that it got.
    Pair {
        /// What the customer wrote.
        request: Message,
        /// What the desk answered.
        reply: Message,
    },
    /// A customer's message with no reply.
    Request(Message),
}
