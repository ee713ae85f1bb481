//! The product's own format: one JSON object a line.

use std::io::{self, BufRead, BufReader, Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::{Map, Value, json};

use super::{Reason, Record, Skipped, dates::DateColumn};
use crate::records::{Inquiry, Message};

/// The longest line that is read, in megabytes.
pub const MAX_LINE_MB: usize = 16;

/// Reads a record from each line as soon as the line is complete. A bad line costs only itself.
pub fn read(input: impl Read, source: &str) -> impl Iterator<Item = Result<Record, Skipped>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut input = Some(BufReader::new(text));
    let mut dates = DateColumn::default();
    let mut line = 0;
    std::iter::from_fn(move || {
        let record = loop {
            line += 1;
            match next_line(input.as_mut()?).transpose()? {
                Ok(bytes) if bytes.trim_ascii().is_empty() => {}
                Ok(bytes) => break record(&bytes, source, &mut dates),
                Err(reason) => break Err(reason),
            }
        };
        if let Err(Reason::Unreadable(_)) = record {
            input = None;
        }
        Some(record.map_err(|reason| Skipped { file: source.to_owned(), line, reason }))
    })
}

/// Writes one pair as a line that [`read`] reads back.
pub fn write(out: &mut impl Write, inquiry: &Inquiry, response: &str) -> io::Result<()> {
    let mut pair = json!({
        "id": inquiry.source_id,
        "date": inquiry.date,
        "customer": inquiry.customer,
        "email": inquiry.email,
        "subject": inquiry.subject,
        "request": inquiry.text,
        "response": response,
    });
    if inquiry.follow_up {
        pair["follow_up"] = true.into();
    }
    writeln!(out, "{pair}")
}

fn next_line(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, Reason> {
    let limit = MAX_LINE_MB << 20;
    let mut line = Vec::new();
    input.take(limit as u64).read_until(b'\n', &mut line)?;
    if line.len() == limit && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Err(Reason::TooLarge(MAX_LINE_MB));
    }
    Ok((!line.is_empty()).then_some(line))
}

fn record(line: &[u8], source: &str, dates: &mut DateColumn) -> Result<Record, Reason> {
    let object: Map<String, Value> = serde_json::from_slice(line.trim_ascii())
        .map_err(|error| Reason::NotJson(error.to_string().replace("line 1 ", "")))?;
    let field = |name: &str| {
        let text = match object.get(name) {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::String(text)) => text.replace('\0', "").replace("\r\n", "\n"),
            Some(Value::Array(_) | Value::Object(_)) => return Err(Reason::NotText(name.into())),
            Some(other) => other.to_string(),
        };
        Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    };
    let content = Inquiry {
        source_id: field("id")?,
        date: field("date")?.map(|date| dates.read(&date)).transpose()?,
        customer: field("customer")?,
        email: field("email")?,
        subject: field("subject")?.unwrap_or_default(),
        text: field("request")?.unwrap_or_default(),
        follow_up: object.get("follow_up") == Some(&Value::Bool(true)),
    };
    if content.text.is_empty() && content.subject.is_empty() {
        return Err(Reason::NoRequest);
    }
    let message = |content| Message { content, source: source.to_owned(), ..Message::default() };
    Ok(match field("response")? {
        Some(text) => Record::Pair {
            reply: message(Inquiry { text, customer: None, email: None, ..content.clone() }),
            request: message(content),
        },
        None => Record::Request(message(content)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(input: &str) -> Vec<Result<Record, Skipped>> {
        read(input.as_bytes(), "in.jsonl").collect()
    }

    fn request(line: &str) -> Message {
        match records(line).remove(0).unwrap() {
            Record::Pair { request, .. } | Record::Request(request) => request,
        }
    }

    #[test]
    fn an_untidy_line_reads_like_a_clean_one() {
        assert_eq!(
            request(
                "\u{feff}\r\n{\"id\":7,\"email\":null,\"request\":\"No\\u0000 sound\"}\r\n\r\n"
            ),
            request(r#"{"id":"7","request":"No sound"}"#)
        );
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        let huge = "x".repeat(MAX_LINE_MB << 20);
        let found = records(&format!("{{\"request\":\n\n{huge}\n{{}}\n{{\"request\":\"Help\"}}"));
        let lines: Vec<_> = found.iter().map(|one| one.as_ref().err().map(|e| e.line)).collect();
        assert_eq!(lines, [Some(1), Some(3), Some(4), None]);
    }

    #[test]
    fn a_written_pair_reads_back() {
        let line =
            r#"{"id":"t","date":"2023-04-01","customer":"Dana","request":"a\nb","follow_up":true}"#;
        let mut out = Vec::new();
        write(&mut out, &request(line).content, "Yes.").unwrap();
        assert_eq!(request(std::str::from_utf8(&out).unwrap()), request(line));
    }

    #[test]
    fn identity_tells_customers_apart_but_not_wrapping() {
        let identity = |email: &str, text: &str| {
            request(&json!({"id": 1, "email": email, "request": text}).to_string()).identity()
        };
        assert_eq!(identity("a@example.com", "no sound"), identity("A@example.com", "no\nsound"));
        assert_ne!(identity("a@example.com", "no sound"), identity("b@example.com", "no sound"));
    }
}
