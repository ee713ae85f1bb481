//! Composing mail, and reading it: who wrote it, whether a person did, and which words are new.
//!
//! [`parse`] takes one raw message, wherever it came from. [`servers`] fetches and sends.

pub mod attachments;
mod attribution;
mod automatic;
mod charsets;
pub mod compose;
pub mod cutting;
pub mod folders;
mod footers;
mod forms;
mod forwards;
mod header_blocks;
mod heading;
mod html;
mod mailbox;
pub mod mbox;
mod parts;
mod quotations;
mod read;
mod reflow;
mod route;
mod rtf;
pub mod servers;
mod signature;
mod staff;
mod subject;
#[cfg(test)]
pub(crate) mod tests;
mod tnef;
pub mod traces;
mod wrappers;

pub use attribution::is_from_label;
pub use automatic::Automatic;
pub use footers::Footers;
pub use heading::{Heading, Role};
pub use html::html_to_text;
pub use mailbox::Mailbox;
pub use parts::{MAX_MESSAGE_MB, MailError};
pub use quotations::{NewText, Stance, new_text};
pub use read::{Mail, parse, whole_text};
pub use staff::{People, Staff, domain};
pub use subject::{stance, topic};
