//! Turns one raw message into a record.

use std::{borrow::Cow, sync::LazyLock};

use mail_parser::{MessageParser, MessagePart, MimeHeaders, PartType};

use super::{
    Heading, Role, Staff, Stance,
    heading::{header, one_line},
    html_to_text, new_text,
};
use crate::{
    pattern::{BytePattern, pattern},
    records::{Attachment, Inquiry, Message},
};

/// The largest message that is read, in megabytes. Hosted mail stops well short of it.
pub const MAX_MESSAGE_MB: usize = 100;

/// Marks a message of which only the start was fetched.
pub(super) const CUT_HEADER: &str = "X-Replydesk-Cut";
/// The most MIME parts in one message, which also bounds how deeply they nest.
const MAX_PARTS: usize = 1000;

/// How many levels of attached messages are opened for their text.
const FORWARDED_DEPTH: usize = 3;

pub(super) static PARSER: LazyLock<MessageParser> = LazyLock::new(MessageParser::default);

/// A message that has been read.
#[derive(Clone, Debug)]
pub struct Mail {
    /// Its new text, author and original.
    pub message: Message,
    /// On whose behalf it was written.
    pub role: Role,
    /// Its new text makes no sense without what it quotes.
    pub needs_quotes: bool,
    /// It ends before its last part does. What there is has been read.
    pub cut_short: bool,
}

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

/// All of a message's text, quotations and signature included.
pub fn whole_text(raw: &[u8]) -> Option<String> {
    tree(raw).ok().map(|mail| body(&mail))
}

/// Reads one message. `source` names the file or mailbox that it came from.
pub fn parse(raw: Vec<u8>, source: &str, staff: &Staff) -> Result<Mail, MailError> {
    let mail = tree(&raw)?;
    let heading = Heading::of(&mail, staff)?;
    let mut new = new_text(&body(&mail), heading.stance);
    // A bounce encloses the failed message, and often cuts it short on purpose.
    let by_person = !matches!(heading.role, Role::Automatic(_));
    if by_person {
        new.needs_quotes |= append_forwarded(&mail, &mut new.text, FORWARDED_DEPTH);
    }
    let attachments = attachments(&mail);
    let is_start = header(&mail, CUT_HEADER).is_some();
    if is_start {
        new.text += &format!(
            "\n\n(This mail is over {MAX_MESSAGE_MB} MB, so only its start was fetched. All of it is in the mailbox.)"
        );
    }
    let cut_short = by_person && (is_start || is_cut_short(&mail));
    drop(mail);
    let (customer, email) =
        heading.author.map_or((None, None), |author| (author.name, Some(author.address)));
    let content = Inquiry {
        source_id: heading.envelope.message_id.clone(),
        date: heading.date,
        customer,
        email,
        subject: heading.subject,
        text: new.text,
        follow_up: heading.stance == Stance::Reply,
    };
    let message = Message {
        content,
        source: source.to_owned(),
        envelope: heading.envelope,
        attachments,
        original: Some(raw),
    };
    Ok(Mail { message, role: heading.role, needs_quotes: new.needs_quotes, cut_short })
}

/// The plain text or, where that is missing or only points to it, the HTML as text.
fn body(mail: &mail_parser::Message) -> String {
    let join = |ids: &[u32]| {
        let parts = ids.iter().filter_map(|&id| text_of(mail.part(id)?));
        parts.collect::<Vec<_>>().join("\n\n")
    };
    let plain = join(&mail.text_body);
    let placeholder = plain.trim().is_empty() || plain.len() < 200 && plain.contains("HTML");
    let text =
        if placeholder && !mail.html_body.is_empty() { join(&mail.html_body) } else { plain };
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

/// Adds the text of attached messages, and says whether there were any.
fn append_forwarded(mail: &mail_parser::Message, text: &mut String, depth: usize) -> bool {
    let before = text.len();
    for inner in mail.attachments().filter_map(MessagePart::message).filter(|_| depth > 0) {
        let subject = one_line(inner.subject().unwrap_or_default());
        let words = new_text(&body(inner), Stance::Forward).text;
        text.push_str(if text.is_empty() { "" } else { "\n\n" });
        text.push_str(format!("Forwarded message: {subject}\n\n{words}").trim_end());
        append_forwarded(inner, text, depth - 1);
    }
    text.len() > before
}

fn is_damaged_text(part: &MessagePart) -> bool {
    let is_text = part.content_type().is_none_or(|kind| kind.ctype().eq_ignore_ascii_case("text"));
    part.is_encoding_problem && is_text && part.attachment_name().is_none()
}

fn attachments(mail: &mail_parser::Message) -> Vec<Attachment> {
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

fn is_cut_short(mail: &mail_parser::Message) -> bool {
    let boundary = mail.content_type().and_then(|kind| kind.attribute("boundary"));
    boundary.is_some_and(|boundary| {
        memchr::memmem::rfind(&mail.raw_message, format!("--{boundary}--").as_bytes()).is_none()
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn read(rest: impl AsRef<[u8]>) -> Result<Mail, MailError> {
        let raw = [b"From: Dana <dana@home.example>\n", rest.as_ref()].concat();
        parse(raw, "in.eml", &Staff::default())
    }

    fn text(rest: impl AsRef<[u8]>) -> String {
        read(rest).unwrap().message.content.text
    }

    const MIXED: &str = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee this.\n--b\n";

    #[test]
    fn charsets_and_transfer_encodings_are_decoded() {
        let latin = "Content-Type: text/plain; charset=iso-8859-1\n\
            Content-Transfer-Encoding: quoted-printable\n\nGr=FC=\n=DFe";
        assert_eq!(text(latin), "Grüße");
        assert_eq!(text("Content-Transfer-Encoding: base64\n\nTm8gc291bmQ="), "No sound");
        // The second character is in GBK but not in GB2312.
        assert_eq!(text(b"Content-Type: text/plain; charset=gb2312\n\n\xd6\xec\xe9\x46"), "朱镕");
    }

    #[test]
    fn flowed_lines_are_joined() {
        let flowed =
            "Content-Type: text/plain; format=flowed\n\nIt is \nbroken.\nTruly.\n-- \nDana";
        assert_eq!(text(flowed), "It is broken.\nTruly.");
    }

    #[test]
    fn html_stands_in_for_an_empty_plain_part() {
        let mail = "Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/plain\n\n\n\
            --b\nContent-Type: text/html\n\n<p>No sound</p>\n--b--\n";
        assert_eq!(text(mail), "No sound");
    }

    #[test]
    fn an_attached_message_is_kept() {
        let mail =
            format!("{MIXED}Content-Type: message/rfc822\n\nSubject: Bill\n\nPay 40.\n--b--\n");
        assert_eq!(text(mail), "See this.\n\nForwarded message: Bill\n\nPay 40.");
    }

    #[test]
    fn attachments_are_part_of_identity() {
        let with = |bytes| {
            let part = format!("{MIXED}Content-Type: image/png; name=a.png\n\n{bytes}\n--b--\n");
            read(part).unwrap().message
        };
        assert_eq!(with("one").attachments[0].name, "a.png");
        assert_ne!(with("one").identity(), with("two").identity());
    }

    #[test]
    fn a_truncated_mail_keeps_its_text_and_says_so() {
        let mail = read("Content-Type: multipart/mixed; boundary=b\n\n--b\n\nNo sou").unwrap();
        assert_eq!((mail.message.content.text.as_str(), mail.cut_short), ("No sou", true));
    }

    #[test]
    fn the_start_of_a_huge_mail_says_what_it_is() {
        let mail = read(format!("{CUT_HEADER}: yes\n\nNo sou")).unwrap();
        assert!(
            mail.cut_short && mail.message.content.text.starts_with("No sou\n\n(This mail is over")
        );
    }

    #[test]
    fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
        let nested = |depth| read("Content-Type: message/rfc822\n\n".repeat(depth) + "A: b\n\nHi");
        assert!(nested(MAX_PARTS - 1).is_ok());
        assert_eq!(nested(100_000).unwrap_err(), MailError::TooManyParts);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_damage_panics_or_lets_nul_through(at in 0_usize..170, noise: Vec<u8>, cut: bool) {
            let whole = format!(
                "Subject: Re: é\n{MIXED}Content-Type: text/html\n\n<blockquote><a href=x>é</a></blockquote>\
                 <p>Thanks for that.</p>\n--b--\n"
            );
            let (head, tail) = whole.as_bytes().split_at(at.min(whole.len()));
            if let Ok(mail) = read([head, &noise, if cut { &[] } else { tail }].concat()) {
                let content = mail.message.content;
                prop_assert!(!content.text.contains('\0') && !content.subject.contains('\0'));
            }
        }
    }
}
