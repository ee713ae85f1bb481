//! Tells a file's format from its first bytes, and from its name where they leave doubt.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek},
};

use encoding_rs::Encoding;
use zip::ZipArchive;

use crate::{
    import::{
        readers::{decoded, json},
        skipped::Reason,
    },
    pattern::{Pattern, pattern},
};

/// How much of a file's start is looked at to tell how it is laid out.
pub(super) const SAMPLE_BYTES: u64 = 64 << 10;

pub enum Format {
    Empty {
        expected: bool,
    },
    /// One message, which may have other things before and after it.
    Mail {
        offset: u64,
        length: u64,
    },
    Mbox,
    Table(Table),
    Packed(Packing),
}

#[derive(Clone, Copy)]
pub enum Table {
    Delimited,
    Workbook,
    JsonLines,
    Json,
}

/// What has to be undone before a file can be read.
#[derive(Clone, Copy)]
pub enum Packing {
    Zip,
    Gzip,
    Tar,
    /// The line ends of the classic Mac OS.
    BareReturns,
}

static MAIL_HEADER: Pattern = pattern!(
    r"(?i)\A(?:[a-z][a-z0-9_.-]*:.*\n(?:[ \t].*\n)*)*(?:from|received|message-id|return-path|mime-version):"
);

/// The start of a file's text.
pub(super) fn sample(file: impl Read, encoding: Option<&'static Encoding>) -> io::Result<String> {
    let mut bytes = Vec::new();
    decoded(file, encoding).take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A workbook is a zip archive too. One that is damaged is reported as what its name says.
fn zipped(file: File, extension: &str) -> Result<Format, Reason> {
    let archive = ZipArchive::new(BufReader::new(file)).ok();
    let has = |name| archive.as_ref().is_some_and(|archive| archive.index_for_name(name).is_some());
    if has("xl/workbook.xml") || extension == "xlsx" {
        Ok(Format::Table(Table::Workbook))
    } else if has("content.xml") {
        Err(Reason::Workbook("it is not in Excel's format".into()))
    } else if has("[Content_Types].xml") {
        Err(Reason::UnknownFormat)
    } else {
        Ok(Format::Packed(Packing::Zip))
    }
}

/// `found` says that the file lies in a folder or an archive, and was not named itself.
pub(super) fn of(mut file: File, extension: &str, found: bool) -> Result<Format, Reason> {
    /// Apple Mail's `.emlx` begins with the length of its message.
    static COUNTED: Pattern = pattern!(r"\A([0-9]{1,12})[ \t]*\r?\n");
    let (mut magic, size) = (Vec::new(), file.metadata()?.len());
    (&file).take(262).read_to_end(&mut magic)?;
    file.rewind()?;
    if magic.starts_with(b"PK\x03\x04") {
        return zipped(file, extension);
    } else if magic.starts_with(b"\x1f\x8b") {
        return Ok(Format::Packed(Packing::Gzip));
    } else if magic.get(257..) == Some(b"ustar") {
        return Ok(Format::Packed(Packing::Tar));
    }
    let sample = sample(file, None)?;
    if sample.starts_with(|c: char| c.is_ascii_digit())
        && let Some(count) = COUNTED.captures(&sample)
        && MAIL_HEADER.is_match(&sample[count[0].len()..])
    {
        return Ok(Format::Mail {
            offset: count[0].len() as u64,
            length: count[1].parse().unwrap_or(size),
        });
    }
    let mail = Ok(Format::Mail { offset: 0, length: size });
    let start = sample.trim_start();
    let controls = sample.chars().filter(|c| matches!(c, '\0'..='\x08' | '\x10'..='\x19')).count();
    let bare_returns = start.lines().next().is_some_and(|line| line.trim_end().contains('\r'))
        && start.matches('\r').count() > 2 * start.matches('\n').count();
    let table = match extension {
        _ if start.is_empty() && sample.len() < SAMPLE_BYTES as usize => {
            // Mail programs keep an empty file for each empty folder.
            return Ok(Format::Empty { expected: found && extension.is_empty() });
        }
        _ if sample.starts_with("!BDN") => return Err(Reason::Pst),
        "bz2" | "xz" | "zst" | "7z" | "rar" if controls > 0 => {
            return Err(Reason::Archive);
        }
        "xls" | "msg" if controls > 0 => return Err(Reason::OldOffice),
        _ if bare_returns && controls == 0 && !["csv", "tsv", "tab"].contains(&extension) => {
            return Ok(Format::Packed(Packing::BareReturns));
        }
        "eml" => return mail,
        "csv" | "tsv" | "tab" | "jsonl" | "ndjson" if controls > 8 + sample.len() / 50 => {
            return Err(Reason::UnknownFormat);
        }
        "csv" | "tsv" | "tab" => Table::Delimited,
        _ if start.starts_with("From ") => return Ok(Format::Mbox),
        _ if start.starts_with(char::is_alphabetic) && MAIL_HEADER.is_match(start) => return mail,
        "mbox" | "mbx" if sample.contains("\nFrom ") => return Ok(Format::Mbox),
        "jsonl" | "ndjson" if !json::is_document(start) => Table::JsonLines,
        _ if controls > 8 + sample.len() / 50 => return Err(Reason::UnknownFormat),
        _ if json::is_document(start) => Table::Json,
        _ if start.starts_with('{') || extension == "json" => Table::JsonLines,
        _ if found || start.starts_with('<') => return Err(Reason::UnknownFormat),
        _ => Table::Delimited,
    };
    Ok(Format::Table(table))
}
