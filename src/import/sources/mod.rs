//! Finds the files under a path or inside an archive, and tells their formats.

mod format;
mod unpack;

use std::{
    fs::File,
    io::{self, BufRead, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use encoding_rs::Encoding;
pub(super) use format::{Format, Table};
use tempfile::{NamedTempFile, TempPath};
use walkdir::{DirEntry, WalkDir};

use self::format::{Packing, SAMPLE_BYTES};
use super::{
    readers::decoded,
    skipped::{MAX_LAYERS, Reason, Skipped},
};
use crate::{
    mail::folders,
    pattern::{Pattern, pattern},
};

/// One file to read.
#[derive(Clone, Debug)]
pub(super) struct Source {
    /// What messages call it.
    pub name: String,
    path: PathBuf,
    /// In lower case.
    extension: String,
    /// It was found in a folder or an archive, and not named itself.
    found: bool,
    /// It lies in a folder of drafts or spam, or has Maildir's flag for a draft.
    pub discarded: bool,
    /// How many layers of packing it was in.
    layers: u8,
    /// The contents of a pipe or an archive, which have to be read twice.
    _copy: Option<Arc<TempPath>>,
}

static BOOKKEEPING: Pattern = pattern!(
    r"(?ix) ^ (?: \.DS_Store | \._.* | \.git | Thumbs\.db | desktop\.ini | dovecot.* | courier.* | subscriptions
        | maildirfolder | maildirsize | \.uidvalidity | \.mbsyncstate | \.notmuch | table_of_contents
        | .*\.(?:msf|plist) | msgFilterRules\.dat | popstate\.dat
        | __MACOSX | archive_browser\.html | User\ Settings ) $"
);

fn is_discarded(name: &str) -> bool {
    static FLAGGED: Pattern = pattern!(r"(?i)[:;!]2,[A-Z]*[DT][A-Za-z]*$");
    let folder = name.strip_suffix(".mbox").unwrap_or(name);
    FLAGGED.is_match(name) || folder.rsplit('.').next().is_some_and(folders::is_unwanted)
}

fn extension(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The files at or under `path`, in order of name.
pub(super) fn find(path: &Path) -> Box<dyn Iterator<Item = Result<Source, Skipped>> + '_> {
    let unreadable = |path: &Path, error: io::Error| {
        let file = path.display().to_string();
        Skipped { file, line: None, reason: error.into() }
    };
    if !path.is_dir() {
        return Box::new(std::iter::once(Source::named(path).map_err(|e| unreadable(path, e))));
    }
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    Box::new(entries.filter_entry(is_content).filter_map(move |entry| match entry {
        Ok(entry) if !entry.file_type().is_file() => None,
        Ok(entry) => {
            let mut below = entry.path().iter().rev().take(entry.depth());
            let discarded = below.any(|name| is_discarded(&name.to_string_lossy()));
            Some(Ok(Source { found: true, discarded, ..Source::at(entry.path()) }))
        }
        Err(error) => {
            let at = error.path().unwrap_or(path).to_owned();
            Some(Err(unreadable(&at, error.into())))
        }
    }))
}

/// Leaves out mail programs' indexes, Maildir's half-written mail and Apple Mail's attachments.
fn is_content(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let unfinished = name == "tmp" && entry.path().with_file_name("cur").is_dir();
    let is_attached = name == "Attachments" && entry.path().with_file_name("Messages").is_dir();
    entry.depth() == 0 || !unfinished && !is_attached && !BOOKKEEPING.is_match(&name)
}

impl Source {
    fn at(path: &Path) -> Self {
        let name = path.display().to_string();
        Self {
            name,
            path: path.to_owned(),
            extension: extension(path),
            found: false,
            discarded: false,
            layers: 0,
            _copy: None,
        }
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
        format::sample(self.open()?, encoding)
    }

    pub fn skipped(&self, line: Option<u64>, reason: impl Into<Reason>) -> Skipped {
        Skipped { file: self.name.clone(), line, reason: reason.into() }
    }

    /// Names do not tell, since an archive can hold several files under one.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.path == other.path
    }

    pub fn is_found(&self) -> bool {
        self.found
    }

    pub fn format(&self) -> Result<Format, Reason> {
        format::of(self.open()?, &self.extension, self.found)
    }

    /// The files inside it, as far as they can be had, and why no more can.
    pub fn unpack(&self, packing: Packing) -> (Vec<Self>, Option<Reason>) {
        if self.layers >= MAX_LAYERS {
            return (Vec::new(), Some(Reason::ArchiveTooLarge));
        }
        let is_wanted = |name: &str| !name.split('/').any(|part| BOOKKEEPING.is_match(part));
        let (entries, fault) = unpack::entries(&self.path, packing, &is_wanted);
        let inner = |unpack::Entry { name, copy }| {
            let path = copy.to_path_buf();
            let same =
                Self { path, layers: self.layers + 1, _copy: Some(Arc::new(copy)), ..self.clone() };
            match name {
                Some(name) => Self {
                    extension: extension(name.as_ref()),
                    found: true,
                    discarded: self.discarded || name.split('/').any(is_discarded),
                    name: format!("{}/{name}", self.name),
                    ..same
                },
                None if matches!(packing, Packing::Gzip) => {
                    let stem = Path::new(&self.name).file_stem().unwrap_or_default();
                    let discarded =
                        self.discarded || self.found && is_discarded(&stem.to_string_lossy());
                    Self { extension: extension(stem.as_ref()), discarded, ..same }
                }
                None => same,
            }
        };
        (entries.into_iter().map(inner).collect(), fault)
    }
}
