//! Finds the files under a path, and tells their formats from their first bytes.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use tempfile::{NamedTempFile, TempPath};
use walkdir::{DirEntry, WalkDir};

use super::{Event, LeftOut, Reason, Skipped};
use crate::pattern::{Pattern, pattern};

/// How much of a file's start is looked at to tell how it is laid out.
const SAMPLE_BYTES: u64 = 64 << 10;

/// One file to read.
#[derive(Clone, Debug)]
pub(super) struct Source {
    /// What messages call it.
    pub name: String,
    path: PathBuf,
    /// It was found in a folder, and not named itself.
    found: bool,
    /// It lies in a folder of drafts or spam, or has Maildir's flag for a draft.
    discarded: bool,
    /// A pipe's contents, which have to be read twice.
    _copy: Option<Arc<TempPath>>,
}

pub(super) enum Format {
    Empty { expected: bool },
    Mail,
    Mbox,
    Table(Table),
}

#[derive(Clone, Copy)]
pub(super) enum Table {
    Delimited,
    Workbook,
    JsonLines,
    Json,
}

static BOOKKEEPING: Pattern = pattern!(
    r"(?ix) ^ (?: \.DS_Store | \._.* | \.git | Thumbs\.db | desktop\.ini | dovecot.* | courier.* | subscriptions
        | maildirfolder | maildirsize | \.uidvalidity | \.mbsyncstate | \.notmuch | table_of_contents
        | .*\.(?:msf|plist) | msgFilterRules\.dat | popstate\.dat ) $"
);
static DISCARDED: Pattern =
    pattern!(r"(?i)(^|\.)(drafts?|spam|junk|junk e-?mail)(\.mbox)?$|[:;!]2,[A-Z]*[DT][A-Za-z]*$");
static MAIL_HEADER: Pattern = pattern!(
    r"(?i)\A(?:[a-z][a-z0-9_.-]*:.*\n(?:[ \t].*\n)*)*(?:from|received|message-id|return-path|mime-version):"
);

/// The files at or under `path`, in order of name.
pub(super) fn find(path: &Path) -> Box<dyn Iterator<Item = Result<Source, Box<Event>>> + '_> {
    let unreadable = |path: &Path, error: io::Error| {
        let file = path.display().to_string();
        Box::new(Event::Refused(Skipped { file, line: None, reason: error.into() }))
    };
    if !path.is_dir() {
        return Box::new(std::iter::once(Source::named(path).map_err(|e| unreadable(path, e))));
    }
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    Box::new(entries.filter_entry(is_content).filter_map(move |entry| match entry {
        Ok(entry) if !entry.file_type().is_file() => None,
        Ok(entry) => {
            let mut below = entry.path().iter().rev().take(entry.depth());
            let discarded = below.any(|name| DISCARDED.is_match(&name.to_string_lossy()));
            Some(Ok(Source { found: true, discarded, ..Source::at(entry.path()) }))
        }
        Err(error) => {
            let at = error.path().unwrap_or(path).to_owned();
            Some(Err(unreadable(&at, error.into())))
        }
    }))
}

/// Leaves out mail programs' indexes, and the folder where Maildir keeps half-written mail.
fn is_content(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let unfinished = name == "tmp" && entry.path().with_file_name("cur").is_dir();
    entry.depth() == 0 || !unfinished && !BOOKKEEPING.is_match(&name)
}

impl Source {
    fn at(path: &Path) -> Self {
        let name = path.display().to_string();
        Self { name, path: path.to_owned(), found: false, discarded: false, _copy: None }
    }

    fn named(path: &Path) -> io::Result<Self> {
        let (name, mut pipe): (_, Box<dyn Read>) = if path == Path::new("-") {
            ("standard input".to_owned(), Box::new(io::stdin()))
        } else if path.metadata()?.is_file() {
            return Ok(Self::at(path));
        } else {
            (path.display().to_string(), Box::new(File::open(path)?))
        };
        // An endless device is refused by its first bytes, before it can fill the disk.
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut pipe.by_ref().take(SAMPLE_BYTES), &mut copy)?;
        if !matches!(Self::at(copy.path()).format(), Err(Reason::UnknownFormat)) {
            io::copy(&mut pipe, &mut copy)?;
        }
        let copy = copy.into_temp_path();
        Ok(Self { name, path: copy.to_path_buf(), _copy: Some(Arc::new(copy)), ..Self::at(path) })
    }

    pub fn open(&self) -> io::Result<File> {
        File::open(&self.path)
    }

    /// Its contents as UTF-8.
    pub fn text(&self, encoding: Option<&'static Encoding>) -> io::Result<impl BufRead + use<>> {
        Ok(decoded(self.open()?, encoding))
    }

    /// The start of its text.
    pub fn sample(&self, encoding: Option<&'static Encoding>) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.text(encoding)?.take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Why its messages are not wanted, if its place says so.
    pub fn left_out(&self) -> Option<LeftOut> {
        self.discarded.then_some(LeftOut::Discarded)
    }

    pub fn skipped(&self, line: Option<u64>, reason: impl Into<Reason>) -> Skipped {
        Skipped { file: self.name.clone(), line, reason: reason.into() }
    }

    /// A stray file in a folder is one bad record. A file that was named is a failure.
    pub fn refusal(&self, reason: Reason) -> Event {
        let skipped = self.skipped(None, reason);
        if self.found { Event::Skipped(skipped) } else { Event::Refused(skipped) }
    }

    pub fn format(&self) -> Result<Format, Reason> {
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let sample = self.sample(None)?;
        let start = sample.trim_start();
        let controls =
            sample.chars().filter(|c| matches!(c, '\0'..='\x08' | '\x10'..='\x19')).count();
        let bare_returns = start.trim_end().contains('\r') && !start.contains('\n');
        let table = match extension.as_str() {
            _ if start.is_empty() && sample.len() < SAMPLE_BYTES as usize => {
                // Mail programs keep an empty file for each empty folder.
                return Ok(Format::Empty { expected: self.found && extension.is_empty() });
            }
            _ if sample.starts_with("!BDN") => return Err(Reason::Pst),
            _ if sample.starts_with("PK\x03\x04") => Table::Workbook,
            "gz" | "tgz" | "bz2" | "xz" | "zst" | "7z" | "tar" if controls > 0 => {
                return Err(Reason::Archive);
            }
            "xls" | "msg" if controls > 0 => return Err(Reason::OldOffice),
            "eml" | "mbox" | "jsonl" if bare_returns => return Err(Reason::BareReturns),
            _ if bare_returns && start.starts_with("From ") => return Err(Reason::BareReturns),
            "eml" => return Ok(Format::Mail),
            "csv" | "tsv" | "tab" | "jsonl" | "ndjson" if controls > 8 + sample.len() / 50 => {
                return Err(Reason::UnknownFormat);
            }
            "csv" | "tsv" | "tab" => Table::Delimited,
            _ if start.starts_with("From ") => return Ok(Format::Mbox),
            _ if MAIL_HEADER.is_match(start) => return Ok(Format::Mail),
            "mbox" | "mbx" if sample.contains("\nFrom ") => return Ok(Format::Mbox),
            "jsonl" | "ndjson" if !super::json::is_document(start) => Table::JsonLines,
            _ if controls > 8 + sample.len() / 50 => return Err(Reason::UnknownFormat),
            _ if super::json::is_document(start) => Table::Json,
            _ if start.starts_with('{') || extension == "json" => Table::JsonLines,
            _ if self.found || start.starts_with('<') => return Err(Reason::UnknownFormat),
            _ => Table::Delimited,
        };
        Ok(Format::Table(table))
    }
}

/// A byte-order mark decides the encoding, then `encoding`, and otherwise it is UTF-8.
pub(super) fn decoded<R: Read>(
    input: R,
    encoding: Option<&'static Encoding>,
) -> impl BufRead + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    BufReader::new(decoder.build(input))
}

/// Reads through `end`, and passes over a line that is too long. Empty at the end of the input.
pub(super) fn bounded_line(input: &mut impl BufRead, end: u8) -> Result<Vec<u8>, Reason> {
    let limit = super::MAX_RECORD_MB << 20;
    let mut line = Vec::new();
    input.take(limit as u64).read_until(end, &mut line)?;
    if line.len() == limit && line.last() != Some(&end) {
        input.skip_until(end)?;
        return Err(Reason::TooLarge);
    }
    Ok(line)
}
