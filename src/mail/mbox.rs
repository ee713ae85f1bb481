//! Finds the messages in an mbox file without holding them in memory.

use std::io::{self, BufRead, Read};

use crate::pattern::{BytePattern, pattern};

/// Headers past this many bytes play no part in threading.
pub const MAX_HEADER_BYTES: usize = 256 << 10;

/// Where one message lies, and its headers.
#[derive(Debug, Default)]
pub struct Entry {
    /// The offset of its first header.
    pub offset: u64,
    /// Its length in bytes.
    pub length: u64,
    /// The line of the `From ` that starts it.
    pub line: u64,
    /// Its headers.
    pub headers: Vec<u8>,
}

/// Many programs leave a body line that begins "From " as it is, so the word alone proves nothing.
fn is_separator(line: &[u8]) -> bool {
    static SEPARATOR: BytePattern = pattern!(
        r#"(?x-u) ^From\  (?: -? \s* $ | \S+ \s* $ | (?: "[^"]*" \S* | \S+ (?: \ at\ \S+ )? )? \s+
               (?: [A-Z][a-z]{2} ,? \s+ (?: [A-Z][a-z]{2} \s+ \d | \d+ \s+ [A-Z][a-z]{2} ) | \d{4}-\d\d-\d\d ) )"#
    );
    // `git format-patch` starts every patch with this one date.
    line.starts_with(b"From ")
        && SEPARATOR.is_match(line)
        && !line.trim_ascii_end().ends_with(b"Mon Sep 17 00:00:00 2001")
}

fn is_header(line: &[u8]) -> bool {
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
    let length = name.count();
    length > 0 && line.get(length) == Some(&b':')
}

/// Lists the messages in order. Anything before the first separator is an entry too.
pub fn entries(mut input: impl BufRead) -> impl Iterator<Item = io::Result<Entry>> {
    let mut entry = Entry { line: 1, ..Entry::default() };
    let (mut offset, mut number, mut line) = (0, 1, Vec::new());
    let (mut in_headers, mut at_line_start) = (true, true);
    // Where the previous line began, if it could be a separator.
    let mut separator = None;
    std::iter::from_fn(move || {
        loop {
            line.clear();
            let length = match input.by_ref().take(1 << 16).read_until(b'\n', &mut line) {
                Ok(length) => length as u64,
                Err(error) => return Some(Err(error)),
            };
            let mut finished = None;
            let end = separator.take().filter(|_| is_header(&line));
            if let Some(end) = end.or((length == 0).then_some(offset)) {
                let next = Entry { offset, line: number - 1, ..Entry::default() };
                let done = std::mem::replace(&mut entry, next);
                finished = Some(Entry { length: end - done.offset, ..done });
                in_headers = true;
            }
            let text = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line);
            if at_line_start && is_separator(text) {
                separator = Some(offset);
            } else if in_headers && entry.headers.len() < MAX_HEADER_BYTES {
                entry.headers.extend_from_slice(&line);
                in_headers = !(at_line_start && matches!(text, b"\n" | b"\r\n"));
            }
            at_line_start = line.ends_with(b"\n");
            number += u64::from(at_line_start);
            offset += length;
            match finished.filter(|done| !done.headers.trim_ascii().is_empty()) {
                Some(done) => return Some(Ok(done)),
                None if length == 0 => return None,
                None => {}
            }
        }
    })
}

/// Restores a message as it arrived: `>From ` loses a `>`, and the blank line after it goes.
pub fn unescape(mut raw: Vec<u8>) -> Vec<u8> {
    static ESCAPED: BytePattern = pattern!(r"(?m-u)^>(>*From )");
    if let Some(end) = [&b"\r\n\r\n"[..], b"\n\n"].into_iter().find(|end| raw.ends_with(end)) {
        raw.truncate(raw.len() - end.len() / 2);
    }
    if memchr::memmem::find(&raw, b">From ").is_some() {
        raw = ESCAPED.replace_all(&raw, b"$1").into_owned();
    }
    raw
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn messages(mbox: &str) -> Vec<String> {
        let text = |entry: Entry| {
            let raw = &mbox.as_bytes()[entry.offset as usize..][..entry.length as usize];
            String::from_utf8(unescape(raw.to_vec())).unwrap()
        };
        entries(mbox.as_bytes()).map(|entry| text(entry.unwrap())).collect()
    }

    #[test]
    fn a_body_line_that_begins_with_from_does_not_split_the_message() {
        let one = "To: a\n\nFrom what I see it broke at 09:12 in 2024\nError: 5\n";
        let mbox =
            format!("From a@b Tue Mar  4 09:12:00 2025\n{one}\nFrom - \nTo: b\n\n>From me\n");
        assert_eq!(messages(&mbox), [one, "To: b\n\nFrom me\n"]);
        let lines: Vec<_> = entries(mbox.as_bytes()).map(|entry| entry.unwrap().line).collect();
        assert_eq!(lines, [1, 7]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_written_is_read_back(
            bodies in prop::collection::vec("((>{0,2}From )?[a-z: ]{0,9}\n){0,5}", 0..5),
            end in "\r?\n",
        ) {
            let escape = regex::Regex::new("(?m)^(>*From )").unwrap();
            let mails: Vec<_> =
                bodies.iter().map(|body| format!("To: a\n\n{body}").replace('\n', &end)).collect();
            let mbox: String = mails
                .iter()
                .map(|mail| escape.replace_all(mail, ">$1"))
                .map(|mail| format!("From 17@xxx Tue Mar 04 09:12:00 +0000 2025{end}{mail}{end}"))
                .collect();
            prop_assert_eq!(messages(&mbox), mails);
        }
    }
}
