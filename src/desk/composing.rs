//! What the desk's mail says: a reply, an escalation, or a mail that starts a conversation.

use jiff::{Timestamp, tz::TimeZone};
use lettre::message::Mailbox;

use super::{Author, Desk, DeskError, Draft, Request, RequestId, Result, Settings, when};
use crate::{
    mail::{
        compose::{
            ComposeError, Outgoing, is_address, recipients, reply_subject, subject_line,
            with_ascii_domain,
        },
        whole_text,
    },
    printable,
    records::{Envelope, Inquiry, Message},
};

/// Stands in From until `desk.address` is set.
const UNSET_ADDRESS: &str = "support@localhost";

impl Settings {
    /// The desk, as it stands in From.
    pub(super) fn sender(&self) -> Result<Mailbox, ComposeError> {
        let desk = &self.desk;
        let mut from = recipients(desk.address.as_deref().unwrap_or(UNSET_ADDRESS))?.remove(0);
        from.name = desk.name.as_deref().map(|name| printable::line(name, 100));
        Ok(from)
    }
}

impl Request {
    /// Whether nobody wrote it, and it only holds the place of a mail that the desk starts.
    pub fn is_new_mail(&self) -> bool {
        self.opened_by == Author::Staff
    }

    /// Recipients as they are written to: the customer's address carries their name.
    pub fn named(&self, mut recipients: Vec<Mailbox>) -> Vec<Mailbox> {
        let Inquiry { customer, email, .. } = &self.inquiry;
        let name = customer.as_deref().map(|name| printable::line(&printable::cleaned(name), 100));
        // A name that holds an address could pass one recipient off as another.
        let name = name.filter(|name| !name.is_empty() && !name.contains('@'));
        for to in recipients.iter_mut().filter(|to| to.name.is_none()) {
            if email.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(to.email.as_ref())) {
                to.name.clone_from(&name);
            }
        }
        recipients
    }

    /// The subject of the mail that answers it.
    pub fn reply_subject(&self) -> String {
        match self.is_new_mail() {
            true => subject_line(&self.inquiry.subject),
            false => reply_subject(&self.inquiry.subject),
        }
    }

    fn byline(&self) -> String {
        let Inquiry { customer, email, date, .. } = &self.inquiry;
        let who = match (customer, email) {
            (Some(name), Some(email)) => format!("{name} <{email}>"),
            _ => self.sender().to_owned(),
        };
        let date = when::minute(date.unwrap_or(self.waiting_since), &TimeZone::system());
        format!("On {date}, {} wrote:", printable::line(&who, 200))
    }
}

impl Desk {
    /// Starts a conversation. The request that it returns is answered like any other.
    pub async fn start_mail(&self, to: &str, subject: &str) -> Result<Request> {
        let [Mailbox { name, email }] = &recipients(to)?[..] else {
            return Err(DeskError::OneRecipient);
        };
        let now = Timestamp::now();
        let content = Inquiry {
            source_id: Some(format!("new-{}", now.as_nanosecond())),
            date: Some(now),
            customer: name.clone(),
            email: Some(email.to_string()),
            subject: Some(subject_line(subject))
                .filter(|s| !s.is_empty())
                .ok_or(DeskError::NoSubject)?,
            ..Inquiry::default()
        };
        let message = Message { content, source: "new mail".into(), ..Message::default() };
        let mut transaction = self.store.begin().await?;
        let id = transaction.open_conversation(&message, &self.operator, now).await?;
        let id = id.ok_or_else(|| DeskError::Blocked(email.to_string()))?;
        transaction.commit().await?;
        self.request(id).await
    }

    fn blank_mail(&self, request: RequestId, to: &str, now: Timestamp) -> Result<Outgoing> {
        let from = self.settings.sender()?;
        let unique = format!("{}.{}.{}", now.as_nanosecond(), request.0, std::process::id());
        Ok(Outgoing {
            message_id: format!("{unique}@{}", with_ascii_domain(&from.email).domain()),
            from,
            to: recipients(to)?,
            cc: Vec::new(),
            subject: String::new(),
            date: now,
            references: Vec::new(),
            thread: None,
            body: String::new(),
            quotation: String::new(),
            attachments: Vec::new(),
        })
    }

    /// Only the request's own words are quoted, and only in a mail that goes to their author, so
    /// neither a note nor a colleague's covering remark can leave by way of the history.
    pub(super) fn compose(
        &self,
        request: &Request,
        draft: &Draft,
        now: Timestamp,
    ) -> Result<Outgoing> {
        let Envelope { message_id, references, thread, is_relayed, .. } = &request.envelope;
        let words = printable::cleaned(&request.inquiry.text);
        let quoted: String =
            words.lines().map(|line| format!("\n{}", format!("> {line}").trim_end())).collect();
        let mut mail = Outgoing {
            cc: recipients(&draft.options.cc)?,
            subject: request.reply_subject(),
            references: references.iter().chain(message_id).cloned().collect(),
            thread: request
                .latest_envelope
                .as_ref()
                .and_then(|it| it.thread.clone())
                .or(thread.clone()),
            body: draft.body(&self.settings),
            attachments: draft.read_attachments()?,
            ..self.blank_mail(request.id, &draft.options.to, now)?
        };
        mail.to = request.named(mail.to);
        let author = request.inquiry.email.as_deref().unwrap_or_default();
        if !quoted.is_empty()
            && !is_relayed
            && mail.addresses().iter().any(|to| to.eq_ignore_ascii_case(author))
        {
            mail.quotation = request.byline() + &quoted;
        }
        Ok(mail)
    }

    /// The mail that hands a request to a target, if the desk sends and the target has an address.
    /// It cites none of the customer's ids, so that its thread stays apart from theirs.
    pub(super) async fn compose_escalation(
        &self,
        request: &Request,
        target: Option<&str>,
        note: &str,
        now: Timestamp,
    ) -> Result<Option<Outgoing>> {
        let listed = self.settings.escalation.iter().find(|to| Some(to.name.as_str()) == target);
        let address = listed.map_or(target.filter(|to| is_address(to)), |to| to.address.as_deref());
        let Some(address) = address.filter(|_| self.settings.smtp.is_some()) else {
            return Ok(None);
        };
        let mut forwarded = Vec::new();
        for one in [request].into_iter().chain(&self.store.merged_requests(request.id).await?) {
            let original =
                self.original(one).await?.filter(|_| one.envelope != Envelope::default());
            let text = original.as_deref().and_then(whole_text);
            let text = printable::cleaned(text.as_ref().unwrap_or(&one.inquiry.text).trim());
            forwarded.push(format!(
                "---------- Forwarded message ----------\n{}\n\n{text}",
                one.byline()
            ));
        }
        Ok(Some(Outgoing {
            subject: format!("Fwd: {} [{}]", subject_line(&request.inquiry.subject), request.id),
            body: format!(
                "{}\n\n{} escalated this. Your answer goes to the desk, and not to the customer.",
                printable::cleaned(note),
                self.operator
            ),
            quotation: forwarded.join("\n\n"),
            attachments: self.attachments(request).await?,
            ..self.blank_mail(request.id, address, now)?
        }))
    }
}
