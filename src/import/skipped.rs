//! Why a record was left out, and what to do about it.

use std::fmt;

use super::dates::DateError;

/// A record that was left out. The rest of its file is unaffected.
#[derive(Debug)]
pub struct Skipped {
    /// The file that holds it.
    pub file: String,
    /// The line on which it starts, from 1.
    pub line: u64,
    /// The cause.
    pub reason: Reason,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}: {}", self.file, self.line, self.reason)
    }
}

impl std::error::Error for Skipped {}

/// The cause of a skipped record. Its message includes the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Reason {
    /// The input failed part of the way through.
    #[error("reading stopped here ({0}); check the file and run the command again")]
    Unreadable(#[from] std::io::Error),
    /// One record is over the limit, given in megabytes.
    #[error("the record is larger than the limit of {0} MB; shorten or remove it")]
    TooLarge(usize),
    /// The text is not a JSON object.
    #[error("this is not a JSON object ({0}); each record must be one complete object in UTF-8")]
    NotJson(String),
    /// A field holds a list or an object.
    #[error("{0:?} holds a list or an object; give it as text")]
    NotText(String),
    /// There is nothing from the customer.
    #[error("there is no request; put the customer's words in \"request\"")]
    NoRequest,
    /// The date cannot be understood.
    #[error(transparent)]
    Date(#[from] DateError),
}
