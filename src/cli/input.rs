//! What several commands read: numbers and moments as they are typed, texts, and a person's word.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::{Timestamp, Zoned};

use super::tell;
use crate::{
    desk::{
        Draft, RequestId,
        when::{self, DayPart, NotAMoment},
    },
    printable,
};

/// Reads a request's number, with or without the `#` that the screen shows.
pub(super) fn request_id(typed: &str) -> Result<RequestId, &'static str> {
    let number = typed.trim_start_matches('#').parse().map(RequestId);
    number.map_err(|_| "expected a request's number, as `replydesk queue` lists it")
}

/// Reads a moment to come. A bare day stands for its start.
pub(super) fn start_of(typed: &str) -> Result<Timestamp, NotAMoment> {
    when::parse(typed, &Zoned::now(), DayPart::Start)
}

/// Reads a moment to come. A bare day stands for its end.
pub(super) fn end_of(typed: &str) -> Result<Timestamp, NotAMoment> {
    when::parse(typed, &Zoned::now(), DayPart::End)
}

/// The text in a file or, for `-`, on standard input.
pub(super) fn read_text(file: &Path) -> Result<String> {
    let read = || {
        let input: Box<dyn Read> = if file == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(file)?)
        };
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut bytes = Vec::new();
        input.take(Draft::MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= Draft::MOST_BYTES, "a reply can be 1 MB at most");
        String::from_utf8(bytes).ok().context("it is not text; save it as UTF-8")
    };
    let text = read().with_context(|| format!("cannot read {}", file.display()))?;
    Ok(printable::cleaned(text.trim()))
}

/// As [`read_text`], if a file is named.
pub(super) fn text_in(file: Option<&Path>) -> Result<Option<String>> {
    file.map(read_text).transpose()
}

/// Fails unless a person agrees to go on.
pub(super) fn confirm(warning: &str) -> Result<()> {
    ensure!(io::stdin().is_terminal(), "{warning}; add --yes to go ahead");
    tell(format_args!("Careful: {warning}. Go ahead? [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was changed");
    Ok(())
}
