//! Composing mail, and reading it: who wrote it, whether a person did, and which words are new.
//!
//! [`parse`] takes one raw message, wherever it came from. [`servers`] fetches and sends.

pub mod attachments;
mod attribution;
mod automatic;
pub mod compose;
mod heading;
mod html;
pub mod mbox;
mod quotations;
mod read;
pub mod servers;
mod signature;
mod staff;
pub mod traces;

pub use automatic::Automatic;
pub use heading::{Heading, Mailbox, Role, topic};
pub use html::html_to_text;
pub use quotations::{NewText, Stance, new_text};
pub use read::{MAX_MESSAGE_MB, Mail, MailError, parse, whole_text};
pub use staff::{People, Staff, domain};
