//! Why a record or a file could not be read, and what to do about it.

use std::fmt;

use super::{MAX_RECORD_MB, dates::DateError, workbook::MAX_UNPACKED_MB};
use crate::mail::MailError;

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
    /// Mail or JSON Lines with the line ends of the classic Mac OS.
    #[error("its lines end in a bare carriage return; convert it with `tr '\\r' '\\n'`")]
    BareReturns,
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
    /// A compressed archive.
    #[error("this is a compressed archive; unpack it, then name what is inside")]
    Archive,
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
