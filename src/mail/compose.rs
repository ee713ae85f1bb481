//! Writes a reply as a mail message.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use lettre::{
    Address, Message,
    address::Envelope,
    message::{
        Attachment, Body, Mailbox, Mailboxes, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType, HeaderName, HeaderValue},
    },
};

use super::attachments::File;
use crate::{printable, records::OutlookThread};

/// Repeats the Message-ID, for providers that replace it.
pub(super) const OWN_ID_HEADER: &str = "X-Replydesk-Id";

/// Long enough for any real subject, short enough for a header.
const MOST_SUBJECT_CHARACTERS: usize = 400;
/// A long thread names its first message and its latest ones.
const MOST_REFERENCES: usize = 20;

/// Why a reply could not be written as mail.
#[derive(Debug, thiserror::Error)]
pub enum ComposeError {
    /// A recipient is not an address.
    #[error("{0:?} is not a list of e-mail addresses; write them as a@example.com, b@example.com")]
    Recipients(String),
    /// The headers do not make a message.
    #[error("the reply could not be written as mail: {0}")]
    Message(lettre::error::Error),
}

/// Everything in an outgoing mail.
#[derive(Clone, Debug)]
pub struct Outgoing {
    /// The desk.
    pub from: Mailbox,
    /// Empty for a request that came with no address.
    pub to: Vec<Mailbox>,
    /// Who gets a copy.
    pub cc: Vec<Mailbox>,
    /// The whole subject line.
    pub subject: String,
    /// When it was written.
    pub date: Timestamp,
    /// Its Message-ID, without angle brackets.
    pub message_id: String,
    /// The ids of the earlier messages, ending with the one that it answers.
    pub references: Vec<String>,
    /// Outlook's marks on the message that it answers.
    pub thread: Option<OutlookThread>,
    /// The text, with any signature.
    pub body: String,
    /// What it answers or forwards, which follows the text.
    pub quotation: String,
    /// The files that go with it.
    pub attachments: Vec<File>,
}

impl Outgoing {
    /// Everyone whom it goes to, once each.
    pub fn addresses(&self) -> Vec<String> {
        let mut all: Vec<String> = Vec::new();
        for address in self.to.iter().chain(&self.cc).map(|one| one.email.to_string()) {
            if !all.iter().any(|other| other.eq_ignore_ascii_case(&address)) {
                all.push(address);
            }
        }
        all
    }

    /// The contents of an `.eml` file.
    pub fn to_eml(&self) -> Result<Vec<u8>, ComposeError> {
        // The envelope is not part of the file, but lettre wants one even with no recipient.
        let envelope = Envelope::new(None, vec![self.from.email.clone()]);
        let mut mail = Message::builder()
            .envelope(envelope.map_err(ComposeError::Message)?)
            .from(ascii_mailbox(&self.from))
            .subject(&self.subject)
            .date(self.date.into())
            .message_id(Some(format!("<{}>", self.message_id)))
            .raw_header(HeaderValue::new(
                HeaderName::new_from_ascii_str(OWN_ID_HEADER),
                self.message_id.clone(),
            ));
        mail = self.to.iter().map(ascii_mailbox).fold(mail, |mail, to| mail.to(to));
        mail = self.cc.iter().map(ascii_mailbox).fold(mail, |mail, cc| mail.cc(cc));

        let is_id = |id: &&String| id.len() < 900 && id.bytes().all(|b| b.is_ascii_graphic());
        let mut ids: Vec<_> =
            self.references.iter().filter(is_id).map(|id| format!("<{id}>")).collect();
        if ids.len() > MOST_REFERENCES {
            ids.drain(1..=ids.len() - MOST_REFERENCES);
        }
        if let Some(answered) = ids.last() {
            mail = mail.in_reply_to(answered.clone()).references(ids.join(" "));
        }
        if let Some(thread) = &self.thread
            && let Some(index) = child_index(&thread.index, self.date, &self.message_id)
        {
            let topic = thread.topic.as_deref().map(|topic| ("Thread-Topic", subject_line(topic)));
            for (name, value) in [("Thread-Index", index)].into_iter().chain(topic) {
                mail =
                    mail.raw_header(HeaderValue::new(HeaderName::new_from_ascii_str(name), value));
            }
        }
        let gap = if self.quotation.is_empty() { "" } else { "\n\n" };
        let text = SinglePart::plain(format!("{}{gap}{}", self.body, self.quotation));
        let mail = match &self.attachments[..] {
            [] => mail.singlepart(text),
            files => {
                let parts = MultiPart::mixed().singlepart(text);
                mail.multipart(files.iter().map(attached).fold(parts, MultiPart::singlepart))
            }
        };
        Ok(mail.map_err(ComposeError::Message)?.formatted())
    }
}

/// An address with its domain in punycode, which every server takes.
pub fn with_ascii_domain(address: &Address) -> Address {
    let domain =
        idna::domain_to_ascii(address.domain()).ok().filter(|_| !address.domain().is_ascii());
    domain.and_then(|domain| Address::new(address.user(), domain).ok()).unwrap_or(address.clone())
}

fn ascii_mailbox(mailbox: &Mailbox) -> Mailbox {
    Mailbox::new(mailbox.name.clone(), with_ascii_domain(&mailbox.email))
}

/// The Thread-Index of an answer. By MS-OXOMSG 2.2.1.3 that is the parent's, whose first six bytes
/// are the top of a FILETIME, and five bytes more: the time since then, and a byte to tell siblings.
fn child_index(parent: &str, now: Timestamp, message_id: &str) -> Option<String> {
    const HEADER_BYTES: usize = 22;
    /// Longer, it would not fit on one line of a header.
    const MOST_BYTES: usize = 700;
    const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;
    let mut index = BASE64_STANDARD.decode(parent).ok()?;
    if !(HEADER_BYTES..MOST_BYTES).contains(&index.len()) {
        return None;
    }
    let began = index[..6].iter().fold(0, |time, &byte| time << 8 | u64::from(byte)) << 16;
    let now = (now.as_second() + SECONDS_FROM_1601_TO_1970) as u64 * 10_000_000;
    let delta = match now.saturating_sub(began) {
        short if short >> 49 == 0 => (short >> 18) as u32,
        long => (long >> 23) as u32 | 1 << 31,
    };
    index.extend(delta.to_be_bytes());
    index.push(blake3::hash(message_id.as_bytes()).as_bytes()[0]);
    Some(BASE64_STANDARD.encode(index))
}

/// Always in base64, which keeps every byte. MIME does not allow that for `message/*`.
fn attached(file: &File) -> SinglePart {
    let guess = mime_guess::from_path(&file.name).first_raw();
    let kind =
        guess.filter(|kind| !kind.starts_with("message/")).unwrap_or("application/octet-stream");
    let body = Body::new_with_encoding(file.content.clone(), ContentTransferEncoding::Base64);
    Attachment::new(file.name.clone()).body(
        body.expect("base64 suits any bytes"),
        ContentType::parse(kind).expect("the table's types are valid"),
    )
}

/// Any text as a subject.
pub fn subject_line(text: &str) -> String {
    printable::line(&printable::cleaned(text), MOST_SUBJECT_CHARACTERS)
}

/// The subject of a reply to a message with this one.
pub fn reply_subject(subject: &str) -> String {
    let subject = subject_line(subject);
    match subject.get(..3) {
        Some(start) if start.eq_ignore_ascii_case("re:") => subject,
        _ if subject.is_empty() => "Re: your message".to_owned(),
        _ => format!("Re: {subject}"),
    }
}

/// Reads recipients as an operator types them.
pub fn recipients(typed: &str) -> Result<Vec<Mailbox>, ComposeError> {
    let list = typed.replace(';', ",");
    match list.trim_matches([' ', ',']) {
        "" => Ok(Vec::new()),
        list => match list.parse::<Mailboxes>() {
            Ok(mailboxes) if !list.contains(char::is_control) => Ok(mailboxes.into()),
            _ => Err(ComposeError::Recipients(typed.to_owned())),
        },
    }
}

/// Whether mail can be addressed to this.
pub fn is_address(text: &str) -> bool {
    text.parse::<Address>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn eml(change: impl FnOnce(&mut Outgoing)) -> String {
        let mut mail = Outgoing {
            from: "support@example.com".parse().unwrap(),
            to: recipients("dana@example.com; Lee <lee@example.com>,").unwrap(),
            cc: Vec::new(),
            subject: reply_subject("No sound"),
            date: Timestamp::UNIX_EPOCH,
            message_id: "new@example.com".into(),
            references: vec!["first@example.com".into(), "last@example.com".into()],
            thread: None,
            body: "Turn it up.".into(),
            quotation: String::new(),
            attachments: Vec::new(),
        };
        change(&mut mail);
        String::from_utf8(mail.to_eml().unwrap()).unwrap()
    }

    #[test]
    fn a_reply_joins_its_thread() {
        let eml = eml(|_| {});
        assert!(eml.contains("To: dana@example.com, Lee <lee@example.com>\r\n"), "{eml}");
        assert!(eml.contains("In-Reply-To: <last@example.com>\r\n"));
        assert!(eml.contains("References: <first@example.com> <last@example.com>\r\n"));
        assert!(eml.ends_with("\r\n\r\nTurn it up.\r\n"));
    }

    #[test]
    fn a_reply_stays_in_outlooks_conversation() {
        let parent = [1; 27];
        let thread = |index| Some(OutlookThread { index, topic: Some("No sound".into()) });
        let sound = eml(|mail| mail.thread = thread(BASE64_STANDARD.encode(parent)));
        let index = sound.lines().find_map(|line| line.strip_prefix("Thread-Index: ")).unwrap();
        let index = BASE64_STANDARD.decode(index).unwrap();
        assert_eq!((&index[..27], index.len()), (&parent[..], 32));
        assert!(sound.contains("Thread-Topic: No sound\r\n"));
        assert!(!eml(|mail| mail.thread = thread("x\r\nBcc: a".into())).contains("Thread-"));
    }

    #[test]
    fn an_international_domain_is_written_in_punycode() {
        let eml = eml(|mail| mail.to = recipients("dana@müller.example").unwrap());
        assert!(eml.contains("To: dana@xn--mller-kva.example\r\n"), "{eml}");
    }

    #[test]
    fn attachments_arrive_byte_for_byte() {
        let file = |name: &str, content: &[u8]| File { name: name.into(), content: content.into() };
        let files = vec![file("Grüße.txt", b"a\nb\r\n"), file("a.png", &[0, 255, 10])];
        let eml = eml(|mail| mail.attachments = files.clone());
        assert_eq!(crate::mail::attachments::of(eml.as_bytes()), files);
    }

    #[test]
    fn a_reply_needs_no_recipient() {
        assert!(!eml(|mail| mail.to.clear()).contains("\nTo:"));
    }

    #[test]
    fn a_customers_text_adds_no_header() {
        let eml = eml(|mail| {
            mail.subject = reply_subject("RE: Hi\r\nBcc: other@example.com");
            mail.references.push("x>\r\nBcc: other@example.com".into());
        });
        assert!(eml.contains("Subject: RE: Hi Bcc: other@example.com\r\n"), "{eml}");
        assert!(!eml.contains("\nBcc:"));
        assert!(recipients("a@example.com\nBcc: b@example.com").is_err());
    }
}
