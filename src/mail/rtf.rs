//! The words of a Rich Text document, which is the form of most bodies in `winmail.dat`.

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::pattern::{BytePattern, pattern};

/// Groups that hold no text of the document's own.
const HIDDEN: [&[u8]; 8] =
    [b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"object", b"header", b"footer"];

#[derive(Clone, Copy)]
struct Group {
    is_hidden: bool,
    /// How many characters follow `\u`, for readers that do not know it.
    fallback: usize,
}

struct Text {
    units: Vec<u16>,
    /// Bytes in the document's code page, of which a character may take two.
    bytes: Vec<u8>,
    encoding: &'static Encoding,
}

impl Text {
    fn push(&mut self, unit: Option<u16>) {
        self.units.extend(self.encoding.decode_without_bom_handling(&self.bytes).0.encode_utf16());
        self.bytes.clear();
        self.units.extend(unit);
    }
}

pub(super) fn text(rtf: &[u8]) -> String {
    static TOKEN: BytePattern =
        pattern!(r"(?s-u)\\([a-z]+)(-?[0-9]+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|[^\r\n]");
    let mut out = Text { units: Vec::new(), bytes: Vec::new(), encoding: WINDOWS_1252 };
    let (mut group, mut outer) = (Group { is_hidden: false, fallback: 1 }, Vec::new());
    let mut to_skip = 0;
    for token in TOKEN.captures_iter(rtf) {
        let part = |at| token.get(at).map(|part| part.as_bytes());
        let number = |at, base| i32::from_str_radix(str::from_utf8(part(at)?).ok()?, base).ok();
        match (part(1).or(part(4)), &token[0]) {
            (None, b"{") => outer.push(group),
            (None, b"}") => (group, to_skip) = (outer.pop().unwrap_or(group), 0),
            (Some(word), _) if word == b"*" || HIDDEN.contains(&word) => group.is_hidden = true,
            _ if group.is_hidden => {}
            (Some(b"ansicpg"), _) => {
                let named = number(2, 10).and_then(|page| codepage::to_encoding(page as u16));
                out.encoding = named.unwrap_or(out.encoding);
            }
            (Some(b"uc"), _) => group.fallback = number(2, 10).unwrap_or(1).clamp(0, 4) as usize,
            (Some(b"u"), _) => {
                out.push(number(2, 10).map(|unit| unit as u16));
                to_skip = group.fallback;
            }
            (Some(word), _) => {
                if let Some(character) = character(word) {
                    out.push(Some(character as u16));
                }
            }
            (None, _) if to_skip > 0 => to_skip -= 1,
            (None, literal) => out.bytes.push(number(3, 16).map_or(literal[0], |byte| byte as u8)),
        }
    }
    out.push(None);
    String::from_utf16_lossy(&out.units)
}

/// The character that a control word stands for.
fn character(word: &[u8]) -> Option<char> {
    Some(match word {
        b"par" | b"line" | b"row" | b"\n" | b"\r" => '\n',
        b"tab" | b"cell" | b"~" => ' ',
        b"lquote" | b"rquote" => '\'',
        b"ldblquote" | b"rdblquote" => '"',
        b"endash" | b"emdash" | b"bullet" | b"_" => '-',
        &[literal @ (b'\\' | b'{' | b'}')] => literal.into(),
        _ => return None,
    })
}
