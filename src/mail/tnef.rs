//! Outlook's `winmail.dat`, as MS-OXTNEF lays it out: a list of attributes, some of which are lists
//! of MAPI properties. Whatever comes before a fault is kept.

use encoding_rs::{Encoding, UTF_16LE, WINDOWS_1252};

use super::{html_to_text, rtf};

const SIGNATURE: u32 = 0x223e_9f78;

/// A body may unpack to this many bytes.
const MOST_RTF_BYTES: usize = 32 << 20;

/// The low half of an attribute's id. The high half is its type, on which writers disagree.
mod attribute {
    pub const BODY: u16 = 0x800c;
    pub const FILE_DATA: u16 = 0x800f;
    pub const FILE_TITLE: u16 = 0x8010;
    pub const FILE_START: u16 = 0x9002;
    pub const PROPERTIES: u16 = 0x9003;
    pub const FILE_PROPERTIES: u16 = 0x9005;
    pub const CODE_PAGE: u16 = 0x9007;
}

mod property {
    pub const BODY: u16 = 0x1000;
    pub const RTF: u16 = 0x1009;
    pub const HTML: u16 = 0x1013;
    pub const FILE_DATA: u16 = 0x3701;
    pub const LONG_NAME: u16 = 0x3707;
    pub const HTML_CODE_PAGE: u16 = 0x3fde;
    /// From here on, a property has a name after its id.
    pub const NAMED: u16 = 0x8000;
    pub const UNICODE: u16 = 0x001f;
    pub const MULTIPLE: u16 = 0x1000;
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Contents {
    pub text: String,
    /// Each with its name.
    pub files: Vec<(String, Vec<u8>)>,
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes(self.take(2)?.try_into().ok()?))
    }

    fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    /// A length, and so many bytes padded to a multiple of four.
    fn padded(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()? as usize;
        self.take(length.checked_next_multiple_of(4)?).map(|bytes| &bytes[..length])
    }

    fn attribute(&mut self) -> Option<(u16, &'a [u8])> {
        let (_level, id, _type, length) = (self.take(1)?, self.u16()?, self.u16()?, self.u32()?);
        let (data, _checksum) = (self.take(length as usize)?, self.u16()?);
        Some((id, data))
    }

    /// A property's id, type and last value.
    fn property(&mut self) -> Option<(u16, u16, &'a [u8])> {
        let (kind, id) = (self.u16()?, self.u16()?);
        if id >= property::NAMED {
            let _set = self.take(16)?;
            let _name = if self.u32()? == 0 { self.take(4)? } else { self.padded()? };
        }
        let size = match kind & !property::MULTIPLE {
            0x01..=0x04 | 0x0a | 0x0b => Some(4),
            0x05..=0x07 | 0x14 | 0x40 => Some(8),
            0x48 => Some(16),
            0x0d | 0x1e | 0x1f | 0x102 => None,
            _ => return None,
        };
        let count = if size.is_none() || kind & property::MULTIPLE != 0 { self.u32()? } else { 1 };
        let mut value: &[u8] = &[];
        for _ in 0..count {
            value = match size {
                Some(size) => self.take(size),
                None => self.padded(),
            }?;
        }
        Some((id, kind, value))
    }
}

fn properties(list: &[u8]) -> impl Iterator<Item = (u16, u16, &[u8])> {
    let mut input = Input(list.get(4..).unwrap_or_default());
    std::iter::from_fn(move || input.property())
}

fn code_page(value: &[u8]) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(Input(value).u16()?)
}

fn string(bytes: &[u8], kind: u16, encoding: &'static Encoding) -> String {
    let encoding = if kind == property::UNICODE { UTF_16LE } else { encoding };
    encoding.decode(bytes).0.trim_end_matches('\0').to_owned()
}

fn rich_text(packed: &[u8]) -> Option<String> {
    const HEADER_BYTES: usize = 16;
    let mut header = Input(packed.get(..HEADER_BYTES)?);
    let (_packed_size, size, method) = (header.u32()?, header.u32()? as usize, header.take(4)?);
    // The library trusts the stated size.
    let room = if method == b"LZFu" { MOST_RTF_BYTES } else { packed.len() - HEADER_BYTES };
    let document = (size <= room).then(|| compressed_rtf::decompress_rtf(packed))?.ok()?;
    Some(rtf::text(&document.chars().map(|byte| byte as u8).collect::<Vec<_>>()))
}

/// Gives nothing for bytes in another format.
pub(super) fn read(bytes: &[u8]) -> Option<Contents> {
    let mut input = Input(bytes);
    let (_, _key) = (input.u32().filter(|&start| start == SIGNATURE)?, input.u16()?);
    let (mut encoding, mut html_encoding) = (WINDOWS_1252, None);
    let (mut plain, mut html, mut rich) = (None, None, None);
    let mut files: Vec<(String, Vec<u8>)> = Vec::new();
    while let Some((id, data)) = input.attribute() {
        match (id, files.last_mut()) {
            (attribute::CODE_PAGE, _) => encoding = code_page(data).unwrap_or(encoding),
            (attribute::BODY, _) => plain = Some(string(data, 0, encoding)),
            (attribute::PROPERTIES, _) => {
                for (id, kind, value) in properties(data) {
                    match id {
                        property::BODY => plain = Some(string(value, kind, encoding)),
                        property::HTML => html = Some((kind, value)),
                        property::HTML_CODE_PAGE => html_encoding = code_page(value),
                        property::RTF => rich = Some(value),
                        _ => {}
                    }
                }
            }
            (attribute::FILE_START, _) => files.push(Default::default()),
            (attribute::FILE_TITLE, Some(file)) => file.0 = string(data, 0, encoding),
            (attribute::FILE_DATA, Some(file)) => file.1 = data.to_vec(),
            (attribute::FILE_PROPERTIES, Some(file)) => {
                for (id, kind, value) in properties(data) {
                    match id {
                        property::LONG_NAME => file.0 = string(value, kind, encoding),
                        property::FILE_DATA => file.1 = value.to_vec(),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    let html = || {
        let (kind, value) = html?;
        Some(html_to_text(&string(value, kind, html_encoding.unwrap_or(encoding))))
    };
    let text = plain.filter(|text| !text.trim().is_empty()).or_else(html);
    Some(Contents { text: text.or_else(|| rich_text(rich?)).unwrap_or_default(), files })
}
