//! Decodes the text whose charset the parser does not know, or that is not in the charset named.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use mail_parser::{
    Message, MessagePart, MimeHeaders, PartType,
    decoders::{
        base64::base64_decode, charsets::map::charset_decoder,
        quoted_printable::quoted_printable_decode,
    },
};

use crate::pattern::{Pattern, pattern};

/// Begins each switch of character set in ISO-2022-JP, whose bytes are otherwise ASCII.
const ESCAPE: u8 = 0x1b;

/// How far decoded text can be trusted, the best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Decoding {
    #[default]
    Sound,
    /// The charset was missing or wrong, and a detector chose one.
    Detected,
    /// Some characters are lost.
    Damaged,
}

/// The encoding behind a Windows code page's many names, such as `cp932` and `x-windows-949`.
fn code_page(label: &str) -> Option<&'static Encoding> {
    static NUMBERED: Pattern =
        pattern!(r"(?i)^(?:x-)?(?:cp|ms|win|windows|ansi|ibm|dos)[-_ ]?([0-9]{3,5})$");
    codepage::to_encoding_no_replacement(NUMBERED.captures(label.trim())?[1].parse().ok()?)
}

fn as_labelled(bytes: &[u8], label: &str) -> Option<String> {
    match charset_decoder(label.as_bytes()) {
        // ASCII is the label of mailers that did not look.
        _ if label.to_ascii_lowercase().ends_with("ascii") => None,
        Some(decode) => Some(decode(bytes)),
        None => {
            let known = code_page(label).or_else(|| Encoding::for_label(label.as_bytes()));
            Some(known?.decode(bytes).0.into_owned())
        }
    }
}

fn is_damaged(text: &str) -> bool {
    text.contains([char::REPLACEMENT_CHARACTER, ESCAPE as char])
}

/// Valid UTF-8 is that, whatever its label. Other text is in its labelled charset if it decodes so.
fn decode(bytes: &[u8], label: Option<&str>) -> (String, Decoding) {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.is_ascii()) {
        return (text.to_owned(), Decoding::Sound);
    }
    if let Some(text) = label.and_then(|label| as_labelled(bytes, label))
        && !is_damaged(&text)
    {
        return (text, Decoding::Sound);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    // Not as the end of the text, which may be cut off inside a character.
    detector.feed(bytes, false);
    let guess = detector.guess(None, Utf8Detection::Allow);
    let text = match label.and_then(|label| Encoding::for_label(label.as_bytes())) {
        // A gateway may have added a footer in another charset, so the sound lines stay.
        Some(stated) if stated == UTF_8 && !bytes.is_ascii() => {
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            lines
                .map(|line| {
                    str::from_utf8(line).map_or_else(|_| guess.decode(line).0, Cow::Borrowed)
                })
                .collect()
        }
        _ => guess.decode(bytes).0.into_owned(),
    };
    let decoding = if is_damaged(&text) { Decoding::Damaged } else { Decoding::Detected };
    (text, decoding)
}

fn label<'a>(part: &'a MessagePart) -> Option<&'a str> {
    part.content_type()?.attribute("charset")
}

fn transfer_decoded<'a>(raw: &'a [u8], part: &MessagePart) -> Option<Cow<'a, [u8]>> {
    let bytes = raw.get(part.offset_body as usize..part.offset_end as usize)?;
    match part.encoding {
        mail_parser::Encoding::None => Some(bytes.into()),
        mail_parser::Encoding::Base64 => base64_decode(bytes).map(Cow::Owned),
        mail_parser::Encoding::QuotedPrintable => quoted_printable_decode(bytes).map(Cow::Owned),
    }
}

/// Decodes a message's bodies again where need be. Gives nothing if all were right already.
pub(super) fn repair(mail: &mut Message) -> Option<Decoding> {
    let mut worst = None;
    for (id, part) in (0..).zip(&mut mail.parts) {
        let is_body = mail.text_body.contains(&id) || mail.html_body.contains(&id);
        let is_plain = |text: &str| text.is_ascii() && !text.as_bytes().contains(&ESCAPE);
        if !is_body || part.text_contents().is_none_or(is_plain) {
            continue;
        }
        let Some(bytes) = transfer_decoded(&mail.raw_message, part) else { continue };
        let (new, decoding) = decode(&bytes, label(part));
        if let PartType::Text(text) | PartType::Html(text) = &mut part.body
            && (decoding != Decoding::Sound || !new.split_whitespace().eq(text.split_whitespace()))
        {
            *text = new.into();
            worst = worst.max(Some(decoding));
        }
    }
    worst
}

/// A header's value in a form that the parser decodes rightly, unless it is in one already.
pub(super) fn repaired_header(mail: &Message, value: &[u8]) -> Option<String> {
    static LABEL: Pattern = pattern!(r"=\?([\w-]+)\?");
    let body_label = mail.text_body.first().and_then(|&id| label(mail.part(id)?));
    let text = match str::from_utf8(value) {
        Ok(text) if !value.contains(&ESCAPE) => Cow::Borrowed(text),
        // Stray bytes in an encoded word are in that word's charset.
        _ if value.trim_ascii_start().starts_with(b"=?") => return None,
        _ => Cow::Owned(decode(value, body_label).0),
    };
    let renamed = match text.contains("=?") {
        true => LABEL.replace_all(&text, |word: &regex::Captures| {
            let unknown = charset_decoder(word[1].as_bytes()).is_none();
            let encoding = code_page(&word[1]).filter(|_| unknown);
            format!("=?{}?", encoding.map_or(&word[1], |encoding| encoding.name()))
        }),
        false => Cow::Borrowed(&*text),
    };
    (renamed.as_bytes() != value).then(|| renamed.into_owned())
}
