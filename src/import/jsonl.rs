//! The product's own format, one JSON object a line, read from a pipe.

use std::io::Read;

use super::{readers::decoded, record::Record, skipped::Skipped, tables};

/// Reads a record from each line as soon as the line is complete. A bad line costs only itself.
pub fn read(input: impl Read, source: &str) -> impl Iterator<Item = Result<Record, Skipped>> {
    tables::live(decoded(input, None), source).map(move |(line, record)| {
        record.map_err(|reason| Skipped { file: source.to_owned(), line: Some(line), reason })
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{import::skipped::MAX_RECORD_MB, records::Message};

    fn records(input: &str) -> Vec<Result<Record, Skipped>> {
        read(input.as_bytes(), "in.jsonl").collect()
    }

    fn request(line: &str) -> Message {
        records(line).remove(0).unwrap().incoming().clone()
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
        let huge = "x".repeat(MAX_RECORD_MB << 20);
        let found = records(&format!("{{\"request\":\n\n{huge}\n{{}}\n{{\"request\":\"Help\"}}"));
        let lines: Vec<_> =
            found.iter().map(|one| one.as_ref().err().and_then(|e| e.line)).collect();
        assert_eq!(lines, [Some(1), Some(3), Some(4), None]);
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
