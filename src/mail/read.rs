//! Turns one raw message into a record.

use mail_parser::{MessagePart, PartType};

use super::{
    Automatic, Footers, Heading, MAX_MESSAGE_MB, MailError, Mailbox, NewText, Role, Staff, Stance,
    charsets::Decoding,
    cutting, forms,
    forwards::{self, Forward},
    new_text,
    parts::{attachments, body, header, is_cut_short, one_line, raw_header, tree},
    reflow::reflow,
    wrappers::{self, Opened},
};
use crate::records::{Envelope, Fingerprint, Inquiry, Message, Note};

/// Marks a message of which only the start was fetched.
pub(super) const CUT_HEADER: &str = "X-Replydesk-Cut";

/// How many levels of attached messages are opened for their text.
const FORWARDED_DEPTH: usize = 3;

const ENCRYPTED: &str = "(This mail is encrypted, and replydesk has no key. Open it in a mail \
    program that has the desk's key, or ask the customer to send it unencrypted.)";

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
    /// Its text only says that it cannot be read, so there is nothing to learn from it.
    pub is_encrypted: bool,
    /// The customer's mail that a colleague passes on with this one, with their remark as a note.
    pub forwarded: Option<Box<Message>>,
}

impl Mail {
    /// A message whose text is whole and stands by itself.
    pub fn new(message: Message, role: Role) -> Self {
        Self {
            message,
            role,
            needs_quotes: false,
            cut_short: false,
            is_encrypted: false,
            forwarded: None,
        }
    }

    /// The mail that is passed on, if there is one, as if its author had written to the desk.
    pub fn into_request(mut self) -> Self {
        if let Some(mut message) = self.forwarded.take() {
            self.message.revise();
            (message.former, message.original) = (self.message.former, self.message.original);
            return Self::new(*message, Role::Customer);
        }
        self
    }

    /// Takes off a footer that repeats on this desk, and joins a reply's wrapped lines.
    pub fn tidy(&mut self, footers: &Footers) {
        let Inquiry { email, text, .. } = &self.message.content;
        if let Some((own, footer)) = footers.split(email.as_deref(), text) {
            // A footer under a quotation had passed for an answer to it.
            if self.needs_quotes
                && let Some(whole) = self.message.original.as_deref().and_then(whole_text)
            {
                let is_own =
                    |line: &&str| line.trim().is_empty() || !footer.contains(&line.trim_end());
                let rest: Vec<_> = whole.lines().filter(is_own).collect();
                let rest = new_text(&rest.join("\n"), Stance::Reply);
                self.needs_quotes = rest.needs_quotes || rest.text != own;
            }
            self.message.revise().text = own;
        }
        if self.role == Role::Staff
            && let Some(joined) = reflow(&self.message.content.text)
        {
            self.message.revise().text = joined;
        }
    }
}

/// All of a message's text, quotations and signature included.
pub fn whole_text(raw: &[u8]) -> Option<String> {
    let mut mail = tree(raw).ok()?;
    wrappers::open(&mut mail);
    Some(body(&mail))
}

/// Reads one message. `source` names the file or mailbox that it came from.
pub fn parse(raw: Vec<u8>, source: &str, staff: &Staff) -> Result<Mail, MailError> {
    let mut parts = tree(&raw)?;
    let heading = Heading::of(&parts, staff)?;
    let mut text = body(&parts);
    let mut mail = read(&parts, &heading, new_text(&text, heading.stance));
    mail.message.fingerprint = Some(fingerprint(&parts, &mail.message));
    mail.message.source = source.to_owned();

    // So far this is how format 1 read mail. All that follows revises that reading.
    let opened = wrappers::open(&mut parts);
    let heading = heading.decoded(&parts);
    if opened.is_changed {
        text = body(&parts);
    }
    let shortened = cutting::shortened(&text, &heading.setting());
    if opened.is_changed || shortened.is_some() || heading.is_decoded_again {
        let new = new_text(shortened.as_ref().unwrap_or(&text), heading.stance);
        let Mail { message, needs_quotes, .. } = read(&parts, &heading, new);
        *mail.message.revise() = message.content;
        (mail.message.attachments, mail.needs_quotes) = (message.attachments, needs_quotes);
    }
    note_unreadable(&mut mail, opened);
    if heading.may_relay {
        let forward = forwards::find(&parts, &heading, staff);
        mail.forwarded = forward.map(|it| Box::new(request(it, &mail.message, &heading, staff)));
    }
    if mail.forwarded.is_none() {
        find_form(&mut mail, &heading, staff);
    }
    drop(parts);
    mail.message.original = Some(raw);
    Ok(mail)
}

fn read(parts: &mail_parser::Message, heading: &Heading, mut new: NewText) -> Mail {
    // A bounce encloses the failed message, and often cuts it short on purpose.
    let by_person = !matches!(heading.role, Role::Automatic(_));
    if by_person {
        new.needs_quotes |= append_forwarded(parts, &mut new.text, FORWARDED_DEPTH);
    }
    let is_start = header(parts, CUT_HEADER).is_some();
    if is_start {
        new.text += &format!(
            "\n\n(This mail is over {MAX_MESSAGE_MB} MB, so only its start was fetched. All of it is in the mailbox.)"
        );
    }
    let message = Message {
        content: Inquiry { text: new.text, ..heading.inquiry() },
        envelope: heading.envelope.clone(),
        attachments: attachments(parts),
        ..Message::default()
    };
    let cut_short = by_person && (is_start || is_cut_short(parts));
    Mail { needs_quotes: new.needs_quotes, cut_short, ..Mail::new(message, heading.role) }
}

/// From the bytes as they came, so that no rule for decoding or cutting text can change it.
fn fingerprint(parts: &mail_parser::Message, message: &Message) -> Fingerprint {
    let heading = ["Message-ID", "From", "Reply-To", "Date", "Subject"]
        .map(|name| raw_header(parts, name).unwrap_or_default());
    let texts = parts
        .parts
        .iter()
        .filter(|part| matches!(part.body, PartType::Text(_) | PartType::Html(_)));
    let texts = texts.filter_map(|part| {
        parts.raw_message.get(part.offset_body as usize..part.offset_end as usize)
    });
    let files = message.attachments.iter().map(|file| file.hash.as_bytes());
    Fingerprint::new(message.content.date, heading, texts.chain(files))
}

/// Tells operators of a guessed charset, of lost characters and of encryption.
fn note_unreadable(mail: &mut Mail, opened: Opened) {
    let doubt = match opened.decoding {
        Decoding::Sound => None,
        Decoding::Detected => {
            Some("This mail names no charset, or a wrong one, so its encoding was guessed.")
        }
        Decoding::Damaged => {
            Some("Some characters of this mail are lost: they fit no charset that can be read.")
        }
    };
    mail.message.notes.extend(doubt.map(Note::by_the_desk));
    if opened.is_encrypted {
        let text = &mut mail.message.revise().text;
        let clear = text.split("-----BEGIN PGP MESSAGE").next().unwrap_or_default();
        *text = format!("{clear}\n\n{ENCRYPTED}").trim().to_owned();
        mail.is_encrypted = true;
    }
}

fn set_author(content: &mut Inquiry, author: Mailbox) {
    content.customer = author.name.as_deref().map(one_line);
    content.email = Some(author.address).filter(|address| !address.is_empty());
}

/// The request in a forward. It keeps the forward's date, which is when the desk had it, and its
/// id, which is what colleagues cite.
fn request(forward: Forward, cover: &Message, heading: &Heading, staff: &Staff) -> Message {
    let Forward { mut author, subject, text, ids, attachments, remark } = forward;
    let form = forms::read(&text, &author.address, staff).filter(|form| form.has_message);
    author = form.map_or(author, |form| form.author);
    let mut note = format!("Forwarded by {}.", heading.sender);
    if author.address.is_empty() {
        note += " The forward does not show the customer's address.";
    }
    let mut content =
        Inquiry { subject: one_line(&subject), text, follow_up: false, ..heading.inquiry() };
    set_author(&mut content, author);
    let references = if ids.is_empty() { cover.envelope.references.clone() } else { ids };
    let message_id = cover.envelope.message_id.clone();
    let colleague = cover.content.customer.clone().unwrap_or_else(|| heading.sender.clone());
    let remark =
        Note { author: colleague, text: format!("{note}\n\n{remark}").trim_end().to_owned() };
    Message {
        content,
        source: cover.source.clone(),
        envelope: Envelope { message_id, references, is_relayed: true, ..Envelope::default() },
        attachments: [cover.attachments.clone(), attachments].concat(),
        notes: cover.notes.iter().cloned().chain([remark]).collect(),
        fingerprint: cover.fingerprint,
        ..Message::default()
    }
}

/// Gives a contact form's mail to whoever filled it in.
fn find_form(mail: &mut Mail, heading: &Heading, staff: &Staff) {
    if !heading.may_be_form {
        return;
    }
    let Some(form) = forms::read(&mail.message.content.text, &heading.sender, staff) else {
        return;
    };
    // People also write out somebody's name and address, and shops report their orders so.
    let is_form = match mail.role {
        Role::Automatic(Automatic::Bulk) => form.has_message,
        Role::Automatic(_) => false,
        Role::Customer if form.looks_pasted => heading.is_from_program,
        Role::Customer | Role::Staff => form.has_message || heading.is_from_program,
    };
    if is_form {
        mail.message.notes.push(Note::by_the_desk(&format!(
            "The customer's address, {}, was taken from the form's fields. The mail came from {}.",
            form.author.address, heading.sender
        )));
        set_author(mail.message.revise(), form.author);
        // The site may copy others on its notices; the customer did not.
        (mail.message.envelope.to, mail.message.envelope.cc) = Default::default();
        // A person may have pasted the form under words of their own.
        mail.message.envelope.is_relayed = !heading.is_from_program;
        mail.role = Role::Customer;
    }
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

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::mail::parts::MAX_PARTS;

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
