//! What a mail's headers say: who wrote it, to whom, and in answer to what.

use jiff::Timestamp;
use mail_parser::{Address, HeaderValue, parsers::MessageStream};

use super::{
    Automatic, MailError, Mailbox, Staff, Stance, automatic, charsets,
    cutting::Setting,
    folders,
    mailbox::mailboxes,
    parts::{PARSER, header, one_line, raw_header},
    route::Route,
    staff::domain,
    subject::{stance, topic},
};
use crate::{
    pattern::{Pattern, pattern},
    records::{Envelope, Inquiry, OutlookThread},
};

/// On whose behalf a message was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A person outside the desk.
    Customer,
    /// The desk.
    Staff,
    /// A program.
    Automatic(Automatic),
}

/// All that can be known of a mail without reading its body.
#[derive(Clone, Debug)]
pub struct Heading {
    /// Whom an answer should go to: for a customer, the Reply-To where there is one.
    pub author: Option<Mailbox>,
    /// On whose behalf it was written.
    pub role: Role,
    /// When it was written or, failing that, received.
    pub date: Option<Timestamp>,
    /// The decoded subject.
    pub subject: String,
    /// Whether it answers or forwards another message.
    pub stance: Stance,
    /// Its ids and recipients.
    pub envelope: Envelope,
    /// The conversation in which Gmail filed it.
    pub gmail_thread: Option<String>,
    /// The address of the list that it came through, if its author reads that list too.
    pub open_list: Option<String>,
    /// It is a draft, spam, a chat or deleted.
    pub discarded: bool,
    /// The From address, looking through a group that has put its own there.
    pub sender: String,
    /// The recipients of whom Exchange has kept only the name, in lower case.
    pub recipient_names: Vec<String>,
    /// A colleague wrote it to colleagues or forwards it, so it may hold a customer's mail.
    pub may_relay: bool,
    /// It names nobody to answer, so it may be from a contact form that has the address in its text.
    pub may_be_form: bool,
    /// A web site or the desk's own address sent it.
    pub is_from_program: bool,
    /// The address of the list that carried it.
    list: Option<String>,
    pub(super) is_decoded_again: bool,
}

/// The names under which web sites send mail.
static PROGRAM: Pattern = pattern!(
    r"^(wordpress|wp|www(-data|run)?|apache|nginx|nobody|web(site|server|master)?|mailer|notifications?|\w*[-_.]?form(s|ular|ulaire|ulario)?)@"
);

impl Heading {
    /// Reads the headers at the start of `raw`, which need not hold the body.
    pub fn parse(raw: &[u8], staff: &Staff) -> Result<Self, MailError> {
        Self::of(&PARSER.parse_headers(raw).ok_or(MailError::NotMail)?, staff)
    }

    pub(super) fn of(mail: &mail_parser::Message, staff: &Staff) -> Result<Self, MailError> {
        if mail.from().is_none() && mail.subject().is_none() && mail.to().is_none() {
            return Err(MailError::NotMail);
        }
        let subject = one_line(mail.subject().unwrap_or_default());
        let mut envelope = envelope(mail);
        let stance = stance(&subject, !envelope.references.is_empty());
        let route = Route::of(mail, &envelope, stance, staff);
        let role = match automatic::kind(mail, &subject, stance, &route) {
            Some(kind) => Role::Automatic(kind),
            None if route.author.as_ref().is_some_and(|one| staff.include(&one.address)) => {
                Role::Staff
            }
            // Whoever writes to the world from inside the mailbox's own Exchange works there.
            None if route.is_internal && envelope.to.iter().any(|to| !staff.include(to)) => {
                Role::Staff
            }
            None => Role::Customer,
        };
        let at_home = |to: &String| domain(to) == domain(&route.sender);
        let mut recipients = envelope.to.iter().chain(&envelope.cc);
        let is_inside = recipients.clone().all(|to| staff.include(to) || at_home(to));
        let is_colleague = role == Role::Staff
            || role == Role::Customer
                && stance == Stance::Forward
                && staff.is_colleague(&route.sender)
            || role == Role::Customer
                && automatic::is_passed_on(mail, stance, &route)
                && recipients.any(at_home)
                && stance == Stance::Forward;
        // Whatever is said in a forward from the desk's own company was not said to a customer.
        envelope.is_relayed = stance == Stance::Forward && (is_colleague || is_inside);
        let author = route.author.as_ref().map(|author| author.address.as_str());
        if role == Role::Customer {
            let others = mailboxes(mail.reply_to()).map(|one| one.address);
            let is_other = |to: &String| {
                Some(to.as_str()) != author && Some(to) != route.list.as_ref() && !staff.include(to)
            };
            envelope.reply_to = others.filter(is_other).collect();
        }
        let may_be_form = stance == Stance::Opening
            && author
                .is_none_or(|author| author == route.sender || automatic::is_unattended(author))
            && (role != Role::Staff || is_inside)
            && (route.own_list || header(mail, "List-Id").is_none());
        let is_from_program = PROGRAM.is_match(&route.sender)
            || automatic::is_unattended(&route.sender)
            || staff.include(&route.sender) && staff.is_desk(&route.sender)
            || header(mail, "X-PHP-Originating-Script").is_some()
            || header(mail, "X-Mailer").is_some_and(|mailer| mailer.contains("PHP"));
        let received = || mail.received().and_then(|received| received.date());
        let date = mail.date().copied().filter(|date| date.is_valid()).or_else(received);
        Ok(Self {
            role,
            date: date.and_then(|date| Timestamp::from_second(date.to_timestamp()).ok()),
            subject,
            stance,
            envelope,
            gmail_thread: header(mail, "X-GM-THRID").map(str::to_owned),
            // A customer who writes to a Google group is not a member, and sees no post to it.
            open_list: route.list.clone().filter(|_| header(mail, "X-Google-Group-Id").is_none()),
            discarded: discarded(mail),
            recipient_names: if route.is_internal { recipient_names(mail) } else { Vec::new() },
            may_relay: is_colleague
                && match stance {
                    Stance::Forward => true,
                    Stance::Opening => is_inside && !is_from_program,
                    // On the desk's own list, that is how customers are answered.
                    Stance::Reply => is_inside && route.list.is_none(),
                },
            may_be_form,
            is_from_program,
            author: route.author,
            sender: route.sender,
            list: route.list,
            is_decoded_again: false,
        })
    }

    /// With the subject and the author's name decoded by charsets that the parser does not know.
    pub(super) fn decoded(mut self, mail: &mail_parser::Message) -> Self {
        let repaired = |name| charsets::repaired_header(mail, raw_header(mail, name)?);
        if let Some(subject) = repaired("Subject") {
            (self.subject, self.is_decoded_again) = (unstructured(&subject), true);
        }
        let mut named = ["Reply-To", "From"]
            .into_iter()
            .filter_map(|name| Mailbox::parse(repaired(name)?.trim()));
        if let Some(author) = &mut self.author
            && let Some(same) = named.find(|one| one.address == author.address)
        {
            (*author, self.is_decoded_again) = (same, true);
        }
        self
    }

    /// Who wrote it, when and about what, with no text.
    pub fn inquiry(&self) -> Inquiry {
        let (customer, email) = self.author.clone().map(|one| (one.name, one.address)).unzip();
        let customer = customer.flatten();
        let is_name =
            |email: &String| customer.as_ref().is_some_and(|name| name.to_lowercase() == *email);
        Inquiry {
            source_id: self.envelope.message_id.clone(),
            date: self.date,
            email: email.filter(|email| !is_name(email)),
            customer,
            subject: self.subject.clone(),
            text: String::new(),
            follow_up: self.stance == Stance::Reply,
        }
    }

    pub(super) fn setting(&self) -> Setting<'_> {
        Setting { stance: self.stance, subject: &self.subject, list: self.list.as_deref() }
    }

    /// The subject without `Re:`, `Fwd:` and list tags, in lower case.
    pub fn topic(&self) -> String {
        topic(&self.subject)
    }
}

fn envelope(mail: &mail_parser::Message) -> Envelope {
    let ids = |value: &HeaderValue| -> Vec<String> {
        value.as_text_list().unwrap_or_default().iter().map(|id| id_text(id)).collect()
    };
    let mut references = ids(mail.references());
    // Some clients put the author's address after the id, so the first one is the parent.
    if let Some(parent) = ids(mail.in_reply_to()).into_iter().next() {
        references.retain(|id| *id != parent);
        references.push(parent);
    }
    references.retain(|id| !id.is_empty());
    Envelope {
        message_id: mail.message_id().map(id_text).filter(|id| !id.is_empty()),
        references,
        to: addresses(mail.to()),
        cc: addresses(mail.cc()),
        thread: header(mail, "Thread-Index").map(|index| OutlookThread {
            index: id_text(index),
            topic: header(mail, "Thread-Topic").map(unstructured),
        }),
        ..Envelope::default()
    }
}

/// Outlook puts an address that is not in its address book between apostrophes.
fn addresses(field: Option<&Address>) -> Vec<String> {
    mailboxes(field).map(|one| one.address.trim_matches('\'').to_owned()).collect()
}

/// `readpst` writes Outlook's own line of recipients, which has names between semicolons.
fn recipient_names(mail: &mail_parser::Message) -> Vec<String> {
    let lines = ["To", "Cc"].map(|name| unstructured(header(mail, name).unwrap_or_default()));
    let names = lines.iter().flat_map(|line| line.split(';')).filter(|name| !name.contains('@'));
    let names = names.map(|name| name.trim_matches([' ', '\'', '"']).to_lowercase());
    names.filter(|name| !name.is_empty()).collect()
}

/// Decodes a header that holds free text.
fn unstructured(value: &str) -> String {
    let line = format!("{}\n", value.trim());
    one_line(MessageStream::new(line.as_bytes()).parse_unstructured().as_text().unwrap_or_default())
}

/// A long id is sometimes folded in the middle.
fn id_text(id: &str) -> String {
    id.replace(|c: char| c.is_whitespace() || c.is_control(), "")
}

fn discarded(mail: &mail_parser::Message) -> bool {
    const THUNDERBIRD_DELETED: u16 = 0x8;
    let labels = header(mail, "X-Gmail-Labels").map(unstructured);
    let is_unwanted = |label: &str| {
        folders::is_unwanted(label)
            || ["chat", "chats"].contains(&label.trim().to_lowercase().as_str())
    };
    let status = header(mail, "X-Mozilla-Status").and_then(|hex| u16::from_str_radix(hex, 16).ok());
    labels.is_some_and(|labels| labels.split(',').any(is_unwanted))
        || status.is_some_and(|status| status & THUNDERBIRD_DELETED != 0)
        || header(mail, "X-Unsent") == Some("1")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heading(headers: &str) -> Heading {
        let staff = Staff::new(Some("support@shop.example"), ["ana@shop.example"]);
        Heading::parse(format!("{headers}\n\n").as_bytes(), &staff).unwrap()
    }

    fn who(headers: &str) -> (Role, String) {
        let heading = heading(headers);
        (heading.role, heading.author.unwrap().address)
    }

    const GROUP: &str = "To: support@shop.example\nPrecedence: list\n\
        List-Id: <support.shop.example>\nList-Post: <mailto:support@shop.example>";

    #[test]
    fn the_customer_is_found_behind_forms_and_groups() {
        for headers in [
            "From: old@home.example\nReply-To: Dana@home.example".to_owned(),
            "From: dana@home.example\nReply-To: support@shop.example".to_owned(),
            "From: support@shop.example\nTo: support@shop.example\nReply-To: dana@home.example\n\
             Auto-Submitted: auto-generated"
                .to_owned(),
            format!("From: dana@home.example\nReply-To: support@shop.example\n{GROUP}"),
            format!("From: support@shop.example\nX-Original-Sender: dana@home.example\n{GROUP}"),
            format!(
                "From: Dana via Support <support@shop.example>\nCc: dana@home.example\n{GROUP}"
            ),
        ] {
            assert_eq!(who(&headers), (Role::Customer, "dana@home.example".into()), "{headers}");
        }
    }

    #[test]
    fn staff_stay_staff_with_a_reply_to_or_through_the_group() {
        for headers in [
            "From: ana@shop.example\nTo: dana@home.example\nReply-To: t-1@tickets.example".into(),
            format!("From: support@shop.example\nX-Original-From: <ana@shop.example>\n{GROUP}"),
        ] {
            assert_eq!(who(&headers), (Role::Staff, "ana@shop.example".into()), "{headers}");
        }
    }

    #[test]
    fn automatic_mail_is_told_from_mail_about_it() {
        use Automatic::*;
        for (headers, kind) in [
            ("From: MAILER-DAEMON@home.example", Some(Bounce)),
            ("From: MAILER-DAEMON", Some(Bounce)),
            ("Subject: Login error", None),
            ("From: postmaster@home.example\nSubject: Undeliverable: Your order", Some(Bounce)),
            ("From: d@home.example\nSubject: Automatische Antwort: Rechnung", Some(AutoReply)),
            ("From: support@shop.example\nAuto-Submitted: auto-replied", Some(AutoReply)),
            (
                "From: d@home.example\nContent-Type: multipart/report; \
                 report-type=disposition-notification",
                Some(Receipt),
            ),
            (
                "From: news@shop.example\nTo: support@shop.example\nList-Id: <n.shop.example>",
                Some(Bulk),
            ),
            ("From: postmaster@home.example\nSubject: Your server is blocking us", None),
            ("From: d@home.example\nSubject: Out of office replies do not work", None),
            ("From: d@home.example\nSubject: Fwd: Undeliverable: Your order", None),
            ("From: d@home.example\nX-Auto-Response-Suppress: All\nAuto-Submitted: no", None),
        ] {
            assert_eq!(
                heading(headers).role,
                kind.map_or(Role::Customer, Role::Automatic),
                "{headers}"
            );
        }
    }

    #[test]
    fn a_subject_loses_its_prefixes_and_controls() {
        let heading = heading("Subject: [help] AW: Fwd: =?utf-8?q?No=0D=0Asound?=");
        assert_eq!((heading.stance, heading.topic().as_str()), (Stance::Reply, "no sound"));
    }
}
