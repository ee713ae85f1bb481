//! JSON objects as rows: one a line, or in an array, perhaps under a key such as `tickets`.

use std::io::{self, BufRead, Read};

use serde_json::{Map, Value};

use super::bounded_line;
use crate::{
    import::skipped::{MAX_RECORD_MB, Reason},
    pattern::{Pattern, pattern},
};

pub type Object = Map<String, Value>;

/// The start of an object whose records are in one array.
static WRAPPER: Pattern = pattern!(
    r#"(?ix) \A \s* \{ (?: \s* "[^"]*" \s* : \s* (?: "[^"]*" | [-+.\w]+ | \{ [^{}]* \} ) \s* , )*? \s*
       " (?: tickets | results | data | items | records | rows | pairs | conversations | reviews | requests ) " \s* : \s* \[
     | \A \s* \{ \s* " (?: articles | messages ) " \s* : \s* \["#
);

/// Whether text that starts like this is one document, and not an object a line.
pub fn is_document(start: &str) -> bool {
    static DOCUMENT: Pattern = pattern!(r"\A(\[\s*[\[{\]]|\{[ \t\r]*\n)");
    let second_line = start.lines().skip(1).find(|line| !line.trim().is_empty());
    let opens_object = |line: &str| line.starts_with("{\"");
    if opens_object(start) && second_line.is_some_and(opens_object) {
        return false;
    }
    DOCUMENT.is_match(start) && !(start.starts_with("[[") && second_line.is_some())
        || WRAPPER.is_match(start) && !second_line.is_some_and(opens_object)
        || start.starts_with('{')
            && second_line.is_some_and(|line| line.trim_start().starts_with('"'))
}

fn object(bytes: &[u8]) -> Result<Object, Reason> {
    let text = std::str::from_utf8(bytes.trim_ascii()).map_err(|_| Reason::NotUtf8)?;
    serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        Reason::NotJson(cause.chars().take(80).collect())
    })
}

/// Gives each line's object as soon as the line is complete.
pub fn lines(input: impl BufRead) -> impl Iterator<Item = (u64, Result<Object, Reason>)> {
    let mut input = Some(input);
    let mut line = 0;
    std::iter::from_fn(move || {
        loop {
            line += 1;
            match bounded_line(input.as_mut()?, b'\n') {
                Ok(bytes) if bytes.is_empty() => return None,
                Ok(bytes) if bytes.trim_ascii().is_empty() => {}
                Ok(bytes) => return Some((line, object(&bytes))),
                Err(reason) => {
                    input.take_if(|_| matches!(reason, Reason::Unreadable(_)));
                    return Some((line, Err(reason)));
                }
            }
        }
    })
}

/// Gives a document's objects one at a time, so that a fault in one costs no other.
/// `start` is how the text begins.
pub fn document<R: BufRead>(
    mut input: R,
    start: &str,
) -> io::Result<impl Iterator<Item = (u64, Result<Object, Reason>)> + use<R>> {
    let wrapper = WRAPPER.find(start).map_or("", |found| found.as_str());
    io::copy(&mut input.by_ref().take(wrapper.len() as u64), &mut io::sink())?;
    let wrapped = !wrapper.is_empty();
    let line = 1 + wrapper.matches('\n').count() as u64;
    Ok(Objects { input: Some(input.bytes()), line, wrapped, in_array: wrapped })
}

struct Objects<R> {
    input: Option<io::Bytes<R>>,
    line: u64,
    /// The records end with their array.
    wrapped: bool,
    in_array: bool,
}

impl<R: BufRead> Iterator for Objects<R> {
    type Item = (u64, Result<Object, Reason>);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut bytes, mut first_line) = (Vec::new(), self.line);
        let (mut depth, mut in_string, mut escaped) = (0_u64, false, false);
        loop {
            let byte = match self.input.as_mut()?.next() {
                Some(Ok(byte)) => byte,
                end => {
                    self.input = None;
                    match end {
                        Some(Err(error)) => return Some((self.line, Err(error.into()))),
                        _ if !bytes.is_empty() => break,
                        _ => {
                            let cut =
                                Reason::NotJson("the file is cut off inside its array".into());
                            return self.in_array.then_some((self.line, Err(cut)));
                        }
                    }
                }
            };
            self.line += u64::from(byte == b'\n');
            if bytes.is_empty() {
                match byte {
                    b']' if self.wrapped => self.input = None,
                    b'[' if !self.in_array => self.in_array = true,
                    b']' => self.in_array = false,
                    b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
                    _ => {
                        first_line = self.line;
                        bytes.push(byte);
                        (depth, in_string) = (u64::from(matches!(byte, b'{' | b'[')), byte == b'"');
                    }
                }
                continue;
            }
            if bytes.len() <= MAX_RECORD_MB << 20 {
                bytes.push(byte);
            }
            match (in_string, byte) {
                (true, _) if escaped => escaped = false,
                (true, b'\\') => escaped = true,
                (_, b'"') => in_string = !in_string,
                (false, b'{' | b'[') => depth += 1,
                (false, b'}' | b']') if depth > 1 => depth -= 1,
                (false, b'}' | b']') => break,
                (false, b',') if depth == 0 => break,
                _ => {}
            }
        }
        let too_large = bytes.len() > MAX_RECORD_MB << 20;
        Some((first_line, if too_large { Err(Reason::TooLarge) } else { object(&bytes) }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn objects(text: &str) -> Vec<(u64, Option<Object>)> {
        let objects = Objects {
            input: Some(io::Cursor::new(text).bytes()),
            line: 1,
            wrapped: false,
            in_array: false,
        };
        objects.map(|(line, object)| (line, object.ok())).collect()
    }

    #[test]
    fn a_bad_element_costs_no_other() {
        let deep = "{\"a\":".repeat(100_000) + "1" + &"}".repeat(100_000);
        let found = objects(&format!("[\n{{\"a\":1}},\n{deep},\n7,\n{{\"a\":2}},\n{{\"a\":\"cut"));
        let read: Vec<_> = found.iter().map(|(line, object)| (*line, object.is_some())).collect();
        assert_eq!(read, [(2, true), (3, false), (4, false), (5, true), (6, false)]);
    }

    #[test]
    fn an_array_that_is_cut_off_between_its_elements_says_so() {
        assert_eq!(objects("[{},\n"), [(1, Some(Object::new())), (2, None)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_array_gives_its_objects(texts in prop::collection::vec(r#"[a{}\[\]",\\\n]{0,8}"#, 0..5)) {
            let array: Vec<_> = texts.iter().map(|text| json!({"a": text, "b": [{}]})).collect();
            let found = objects(&serde_json::to_string_pretty(&array).unwrap());
            let found: Vec<_> = found.into_iter().map(|(_, one)| Value::from(one.unwrap())).collect();
            prop_assert_eq!(found, array);
        }
    }
}
