//! Yield the rows of CSV, workbooks and JSON, and know nothing of what the rows mean.

pub mod delimited;
pub mod json;
pub mod workbook;

use std::io::{BufRead, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::skipped::{MAX_RECORD_MB, Reason};

/// A row of a CSV file or a sheet, with the line on which it starts.
pub type Cells = (u64, Result<Vec<String>, Reason>);

/// A table's heading is looked for in this many rows.
pub const HEADING_ROWS: usize = 20;

fn is_blank(cells: &[String]) -> bool {
    cells.iter().all(|cell| cell.trim().is_empty())
}

/// The rows that hold anything.
pub fn filled_rows(rows: impl Iterator<Item = Cells>) -> impl Iterator<Item = Cells> {
    rows.filter(|(_, cells)| !cells.as_deref().is_ok_and(is_blank)).fuse()
}

/// The rows under a heading. One with text beyond the heading's last column is a fault.
pub fn rows_under(
    heading: &[String],
    rows: impl Iterator<Item = Cells>,
) -> impl Iterator<Item = Cells> {
    rows.filter_map(move |(line, cells)| match cells {
        // Exports that were joined end to end repeat their heading.
        Ok(cells) if cells == heading => None,
        Ok(cells) if !is_blank(cells.get(heading.len()..).unwrap_or_default()) => {
            Some((line, Err(Reason::ExtraCells(cells.len()))))
        }
        cells => Some((line, cells)),
    })
}

/// A byte-order mark decides the encoding, then `encoding`, and otherwise it is UTF-8.
pub fn decoded<R: Read>(input: R, encoding: Option<&'static Encoding>) -> impl BufRead + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    BufReader::with_capacity(64 << 10, decoder.build(input))
}

/// Reads through `end`, and passes over a line that is too long. Empty at the end of the input.
fn bounded_line(input: &mut impl BufRead, end: u8) -> Result<Vec<u8>, Reason> {
    let limit = MAX_RECORD_MB << 20;
    let mut line = Vec::new();
    input.take(limit as u64).read_until(end, &mut line)?;
    if line.len() == limit && line.last() != Some(&end) {
        input.skip_until(end)?;
        return Err(Reason::TooLarge);
    }
    Ok(line)
}
