//! A message's MIME parts: its body as text, and its attachments.

use std::{borrow::Cow, sync::LazyLock};

use mail_parser::{MessageParser, MessagePart, MimeHeaders, PartType};

use super::html_to_text;
use crate::{
    pattern::{BytePattern, pattern},
    records::Attachment,
};

/// The largest message that is read, in megabytes. Hosted mail stops well short of it.
pub const MAX_MESSAGE_MB: usize = 100;

/// The most MIME parts in one message, which also bounds how deeply they nest.
pub(super) const MAX_PARTS: usize = 1000;

pub(super) static PARSER: LazyLock<MessageParser> = LazyLock::new(MessageParser::default);

/// Why bytes could not be read as a message.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MailError {
    /// There are no mail headers.
    #[error("this is not a mail, or its headers are cut off; export the message again")]
    NotMail,
    /// It is over [`MAX_MESSAGE_MB`].
    #[error("the mail is larger than the limit of {MAX_MESSAGE_MB} MB; remove its attachments")]
    TooLarge,
    /// It has too many parts.
    #[error("the mail has or nests more than {MAX_PARTS} parts; open it in a mail program instead")]
    TooManyParts,
}

/// A message's parts, if it is within the limits.
pub(super) fn tree(raw: &[u8]) -> Result<mail_parser::Message<'_>, MailError> {
    static PART: BytePattern = pattern!(r"(?i-u)\ncontent-type");
    if raw.len() > MAX_MESSAGE_MB << 20 {
        return Err(MailError::TooLarge);
    }
    // Counted before parsing, because the parser's tree is dropped by recursion.
    if PART.find_iter(raw).nth(MAX_PARTS).is_some() {
        return Err(MailError::TooManyParts);
    }
    PARSER.parse(raw).ok_or(MailError::NotMail)
}

fn joined(mail: &mail_parser::Message, ids: &[u32]) -> String {
    let parts = ids.iter().filter_map(|&id| text_of(mail.part(id)?));
    parts.collect::<Vec<_>>().join("\n\n")
}

/// The HTML as text, or else the plain text.
pub(super) fn html_body(mail: &mail_parser::Message) -> String {
    joined(mail, &mail.html_body)
}

/// The plain text or, where that is missing or only points to it, the HTML as text.
pub(super) fn body(mail: &mail_parser::Message) -> String {
    let plain = joined(mail, &mail.text_body);
    let placeholder = plain.trim().is_empty() || plain.len() < 200 && plain.contains("HTML");
    let text = if placeholder && !mail.html_body.is_empty() { html_body(mail) } else { plain };
    if !text.is_empty() {
        return text;
    }
    // The parser files text that it could decode only in part among the attachments.
    let damaged = mail.parts.iter().find(|part| is_damaged_text(part));
    damaged.and_then(text_of).unwrap_or_default().into_owned()
}

fn text_of<'a>(part: &'a MessagePart) -> Option<Cow<'a, str>> {
    let parameter = |name, value: &str| {
        let given = part.content_type().and_then(|kind| kind.attribute(name));
        given.is_some_and(|given| given.eq_ignore_ascii_case(value))
    };
    match &part.body {
        PartType::Text(html) if part.is_content_type("text", "html") => {
            Some(html_to_text(html).into())
        }
        PartType::Html(html) => Some(html_to_text(html).into()),
        PartType::Text(text) if parameter("format", "flowed") => {
            Some(unflow(text, parameter("delsp", "yes")).into())
        }
        PartType::Text(text) => Some(Cow::Borrowed(text)),
        _ => None,
    }
}

/// Joins the lines that RFC 3676 marks as wrapped by a trailing space.
fn unflow(text: &str, delete_space: bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut open_depth = None;
    for line in text.lines() {
        let quoted = line.trim_start_matches('>');
        let depth = line.len() - quoted.len();
        let words = quoted.strip_prefix(' ').unwrap_or(quoted);
        if open_depth != Some(depth) || words.is_empty() || words == "-- " {
            out.push('\n');
            out.push_str(&line[..depth]);
            out.push_str(if depth > 0 { " " } else { "" });
        }
        let wrapped = words.ends_with(' ') && words != "-- " && !words.trim().is_empty();
        out.push_str(if wrapped && delete_space { &words[..words.len() - 1] } else { words });
        open_depth = wrapped.then_some(depth);
    }
    out
}

fn is_damaged_text(part: &MessagePart) -> bool {
    let is_text = part.content_type().is_none_or(|kind| kind.ctype().eq_ignore_ascii_case("text"));
    part.is_encoding_problem && is_text && part.attachment_name().is_none()
}

pub(super) fn attachments(mail: &mail_parser::Message) -> Vec<Attachment> {
    let attachment = |part: &MessagePart| Attachment {
        name: one_line(part.attachment_name().unwrap_or("unnamed")),
        size: part.len() as u64,
        hash: blake3::hash(part.contents()).to_hex().to_string(),
    };
    attached_parts(mail).map(attachment).collect()
}

pub(super) fn attached_parts<'a>(
    mail: &'a mail_parser::Message<'a>,
) -> impl Iterator<Item = &'a MessagePart<'a>> {
    mail.attachments().filter(|part| !is_damaged_text(part))
}

pub(super) fn is_cut_short(mail: &mail_parser::Message) -> bool {
    let boundary = mail.content_type().and_then(|kind| kind.attribute("boundary"));
    boundary.is_some_and(|boundary| {
        memchr::memmem::rfind(&mail.raw_message, format!("--{boundary}--").as_bytes()).is_none()
    })
}

/// The undecoded bytes of a header.
pub(super) fn raw_header<'a>(mail: &'a mail_parser::Message, name: &str) -> Option<&'a [u8]> {
    let found = mail.headers().iter().find(|one| one.name.as_str().eq_ignore_ascii_case(name))?;
    mail.raw_message.get(found.offset_start as usize..found.offset_end as usize)
}

/// The undecoded value of a header.
pub(super) fn header<'a>(mail: &'a mail_parser::Message, name: &str) -> Option<&'a str> {
    Some(str::from_utf8(raw_header(mail, name)?).unwrap_or_default().trim())
}

/// Encoded words can smuggle line breaks and other controls into a header.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_ascii_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
