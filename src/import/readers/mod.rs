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

/// A byte-order mark decides the encoding, then `encoding`, and otherwise it is UTF-8.
pub fn decoded<R: Read>(input: R, encoding: Option<&'static Encoding>) -> impl BufRead + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    BufReader::new(decoder.build(input))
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
