//! Why a record or a file could not be read, and what to do about it.

use std::fmt;

use super::dates::DateError;
use crate::mail::MailError;

/// The largest row of a table or JSON record that is read, in megabytes.
pub const MAX_RECORD_MB: usize = 16;

/// The most that a workbook may unpack to, in megabytes. Its strings are held in memory.
pub(super) const MAX_UNPACKED_MB: u128 = 1024;

/// How many times its own size an archive may unpack to. Mail seldom reaches twenty.
pub(super) const MAX_EXPANSION: u64 = 200;

/// How many layers of packing are opened. A `.tgz` inside a `.zip` has three.
pub(super) const MAX_LAYERS: u8 = 4;

/// A record or a file that could not be read. Nothing else is affected.
#[derive(Debug)]
pub struct Skipped {
    /// The file.
    pub file: String,
    /// The line or row on which the record starts, from 1. None for a whole file.
    pub line: Option<u64>,
    /// The cause.
    pub reason: Reason,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.reason),
            None => write!(f, "{}: {}", self.file, self.reason),
        }
    }
}

impl std::error::Error for Skipped {}

/// The cause of a skipped record. Its message includes the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Reason {
    /// The input could not be opened, or failed part of the way through.
    #[error("it cannot be read: {0}; check the path and run the command again")]
    Unreadable(#[from] std::io::Error),
    /// One record is over the limit.
    #[error("the record is larger than the limit of {MAX_RECORD_MB} MB; shorten or remove it")]
    TooLarge,
    /// The text is not a JSON object.
    #[error("this is not a JSON object ({0}); each record must be one complete object")]
    NotJson(String),
    /// The bytes are not UTF-8.
    #[error(
        "the text is not UTF-8; save the file as UTF-8, or name its encoding, as in \
         --encoding windows-1252"
    )]
    NotUtf8,
    /// The file has nothing in it.
    #[error("the file is empty; if it should not be, export it again")]
    EmptyFile,
    /// A field holds a list or an object.
    #[error("{0:?} holds a list or an object; give it as text")]
    NotText(String),
    /// There is nothing from the customer.
    #[error("the request is empty; fill it in or remove the record")]
    NoRequest,
    /// The date cannot be understood.
    #[error(transparent)]
    Date(#[from] DateError),
    /// A column that is needed was not recognised.
    #[error("no column holds {wanted}; the columns are {found}; name it with {option} COLUMN")]
    NoColumn {
        /// What the column should hold.
        wanted: String,
        /// The option that names it.
        option: &'static str,
        /// The headings, in quotes.
        found: String,
    },
    /// A quoted cell has no proper end.
    #[error("a quoted cell is never closed, so the row is cut off or has a stray \"; repair it")]
    OpenQuote,
    /// A row has text beyond the last heading.
    #[error("the row has {0} cells, more than the heading; put quotes around its text")]
    ExtraCells(usize),
    /// The side that wrote a message is given by an unknown word.
    #[error("{0:?} does not say who wrote this; use customer, agent or system")]
    UnknownRole(String),
    /// A message cannot be parsed.
    #[error(transparent)]
    Mail(#[from] MailError),
    /// A message ends too soon.
    #[error("the mail is cut off before its end; export it again to get the rest")]
    CutShort,
    /// One side of a pair is encrypted.
    #[error("the mail is encrypted; to learn from it, export it decrypted")]
    Encrypted,
    /// A workbook is damaged.
    #[error("the workbook cannot be read ({0}); save it again as .xlsx or CSV")]
    Workbook(String),
    /// A workbook is over the limit.
    #[error("the workbook unpacks to more than the limit of {MAX_UNPACKED_MB} MB; save it as CSV")]
    WorkbookTooLarge,
    /// An Outlook data file.
    #[error(
        "this is an Outlook data file; convert it with `mkdir mail && readpst -r -o mail FILE.pst` \
         (from pst-utils or libpst), then import the folder mail"
    )]
    Pst,
    /// An old Excel workbook or an Outlook message.
    #[error("this is an .xls or .msg file; save it as .xlsx or .eml")]
    OldOffice,
    /// A compressed archive of a kind that is not read.
    #[error("only zip, gzip and tar archives are read; unpack this one, then name what is inside")]
    Archive,
    /// An archive is damaged, or there is no room for its contents.
    #[error(
        "it cannot be unpacked to its end ({0}); check that it is whole and has no password, and that TMPDIR has room"
    )]
    Unpacking(std::io::Error),
    /// An archive is over a limit.
    #[error(
        "it unpacks to more than {MAX_EXPANSION} times its size, or is packed more than {MAX_LAYERS} \
         deep; if it is sound, unpack it and name what is inside"
    )]
    ArchiveTooLarge,
    /// A canned reply or an article cannot be used, for this cause and with this remedy.
    #[error("{0}")]
    Unusable(String),
    /// Anything else.
    #[error("this is neither mail nor a table; use mbox, Maildir, .eml, CSV, TSV, .xlsx or JSON")]
    UnknownFormat,
}

impl Reason {
    /// A name under which to count records with the same kind of fault.
    pub fn key(&self) -> &'static str {
        match self {
            Self::TooLarge
            | Self::WorkbookTooLarge
            | Self::ArchiveTooLarge
            | Self::Mail(MailError::TooLarge | MailError::TooManyParts) => "too_large",
            Self::Date(_) => "bad_date",
            Self::NotUtf8 => "bad_encoding",
            Self::NoRequest => "empty_request",
            Self::NoColumn { .. } => "unknown_columns",
            Self::Pst | Self::OldOffice | Self::Archive | Self::UnknownFormat => "unknown_format",
            _ => "unreadable",
        }
    }
}
