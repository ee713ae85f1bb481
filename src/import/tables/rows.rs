//! What a row means: a pair, a request, or one message that is yet to be threaded.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    columns::{Row, Side, plain, side},
    guesses::is_missing,
};
use crate::{
    import::{dates::DateColumn, options::Column, record::Record, skipped::Reason},
    mail::{Mailbox, Role, Staff, cutting::above_history, html_to_text},
    pattern::{Pattern, pattern},
    records::{Fingerprint, Inquiry, Message, Reading},
};

/// One message of a conversation, from a table.
pub struct RowMessage {
    pub text: RowText,
    pub id: Option<String>,
    pub parent: Option<String>,
    pub conversation: Option<String>,
    pub role: Role,
    /// The addresses that it was sent to, if the table has them.
    pub recipients: Vec<String>,
}

/// What such a message says.
#[derive(Serialize, Deserialize)]
pub struct RowText {
    /// Its text still has any quotations.
    pub content: Inquiry,
    /// What format 1 made of the row, if that differs.
    pub former: Option<Inquiry>,
    /// Format 1 took the row for a request of its own, and so cut nothing.
    pub was_whole: bool,
}

/// Of a row's words before anything is cut from them.
pub fn fingerprint(content: &Inquiry) -> Fingerprint {
    let date = content.date.map(|date| date.to_string());
    let heading = [&content.source_id, &content.customer, &content.email, &date];
    let heading = heading.map(|field| field.as_deref().unwrap_or_default()).into_iter();
    let heading = heading.chain([content.subject.as_str()]).map(str::as_bytes);
    Fingerprint::new(content.date, heading, [content.text.as_bytes()])
}

/// Reads a row that holds a request and perhaps its reply.
pub(super) fn record(row: Row, source: &str, dates: &mut DateColumn) -> Result<Record, Reason> {
    let former =
        as_in_format_1(&row, dates).and_then(|(row, mut dates)| sides(row, &mut dates).ok());
    let (own_format, needs_quotes) = (row.own_format, row.flag(Column::NeedsQuotes) == Some(true));
    let (request, reply) = sides(row, dates)?;
    let (former_request, former_reply) = former.unzip();
    let message = |content: Inquiry, former: Option<Inquiry>| Message {
        fingerprint: (!own_format).then(|| fingerprint(&content)),
        former: former.map(|content| Box::new(Reading { content, attachments: Vec::new() })),
        content,
        source: source.to_owned(),
        ..Message::default()
    };
    let request = message(request, former_request);
    let Some(mut reply) = reply.map(|reply| message(reply, former_reply.flatten())) else {
        return Ok(Record::Request(request));
    };
    if !own_format {
        let own = above_history(&reply.content.text, &reply.content.subject).len();
        if own < reply.content.text.len() {
            reply.revise().text.truncate(own);
        }
    }
    Ok(Record::Pair { request, reply, needs_quotes })
}

/// The row, and the way to read its date, that give what format 1 stored, if that may differ.
fn as_in_format_1(row: &Row, dates: &DateColumn) -> Option<(Row, DateColumn)> {
    let differs = row.unchecked.is_some()
        || row.get(Column::Date).is_some_and(|date| dates.is_read_anew(date));
    differs.then(|| (row.unchecked.as_deref().unwrap_or(row).clone(), dates.as_in_format_1()))
}

/// The request in a row, and any reply.
pub(super) fn sides(
    mut row: Row,
    dates: &mut DateColumn,
) -> Result<(Inquiry, Option<Inquiry>), Reason> {
    let mut content = content(&mut row, dates)?;
    if content.text.is_empty() && content.subject.is_empty() {
        return Err(Reason::NoRequest);
    }
    content.source_id = row.take(Column::Id).or_else(|| row.take(Column::Conversation));
    content.follow_up = row.flag(Column::FollowUp) == Some(true);
    let reply = words(&mut row, Column::Response);
    let reply = reply.filter(|text| row.own_format || !is_missing(text)).map(|text| {
        let (customer, email) = person(row.take(Column::Agent), None);
        let (source_id, subject) = (content.source_id.clone(), content.subject.clone());
        Inquiry { source_id, customer, email, subject, text, ..content }
    });
    Ok((content, reply))
}

/// Reads a row that holds one message. Private notes and system messages give nothing.
pub(super) fn message(
    mut row: Row,
    dates: &mut DateColumn,
    staff: &Staff,
) -> Result<Option<RowMessage>, Reason> {
    let stated = match (row.get(Column::Role), row.flag(Column::Role)) {
        (_, Some(inbound)) => Some(if inbound { Side::Customer } else { Side::Staff }),
        (Some(word), None) => {
            Some(side(word).ok_or_else(|| Reason::UnknownRole(word.chars().take(40).collect()))?)
        }
        (None, None) => match row.flag(Column::FromStaff) {
            Some(staff) => Some(if staff { Side::Staff } else { Side::Customer }),
            None => [Column::Sender, Column::Author].iter().find_map(|&at| side(row.get(at)?)),
        },
    };
    // What an agent enters as a call or a fax is their own account of it, however public.
    let is_account = row.get(Column::Kind).is_some_and(|kind| {
        matches!(
            plain(kind).as_str(),
            "phone" | "call" | "phonecall" | "voicecomment" | "voicemail" | "fax"
        )
    });
    if stated == Some(Side::Hidden) || is_private(&row) || is_account && stated == Some(Side::Staff)
    {
        return Ok(None);
    }
    let signed = row
        .get(Column::Text)
        .and_then(|text| text.find("<div data-signature"))
        .filter(|&at| at > 0);
    let former =
        as_in_format_1(&row, dates).or_else(|| signed.map(|_| (row.clone(), dates.clone())));
    if let Some(at) = signed {
        row.truncate(Column::Text, at);
    }
    // A column with gaps turns whole numbers into 3.0 on its way through a data frame.
    let mut id =
        |column| row.take(column).map(|id| id.strip_suffix(".0").unwrap_or(&id).to_owned());
    let (id, parent, conversation) = (id(Column::Id), id(Column::Parent), id(Column::Conversation));
    let read = |row: &mut Row, dates: &mut DateColumn| {
        let source_id = id.clone().or_else(|| conversation.clone());
        content(row, dates).map(|content| Inquiry { source_id, ..content })
    };
    let content = read(&mut row, dates)?;
    let former = former.and_then(|(mut row, mut dates)| read(&mut row, &mut dates).ok());
    let is_staff = content.email.iter().chain(&content.customer).any(|who| staff.include(who));
    let role = if is_staff || stated == Some(Side::Staff) { Role::Staff } else { Role::Customer };
    let lists =
        [Column::Recipients, Column::Copies].into_iter().filter_map(|column| row.get(column));
    let recipients = lists.flat_map(|list| list.split([',', ';'])).filter(|one| one.contains('@'));
    let recipients = recipients.filter_map(|one| Some(Mailbox::parse(one)?.address)).collect();
    let text = RowText { content, former, was_whole: false };
    Ok(Some(RowMessage { text, id, parent, conversation, role, recipients }))
}

/// A value that cannot be understood counts as private.
fn is_private(row: &Row) -> bool {
    let says = |column, word: &str, flag| {
        row.get(column)
            .map(|value| value.eq_ignore_ascii_case(word) || row.flag(column) == Some(flag))
    };
    match (says(Column::Private, "public", false), says(Column::Public, "public", true)) {
        (None, None) => row.get(Column::Kind).and_then(side) == Some(Side::Hidden),
        (one, other) => one == Some(false) || other == Some(false),
    }
}

fn date(row: &Row, dates: &mut DateColumn) -> Result<Option<Timestamp>, Reason> {
    let date = row.get(Column::Date).filter(|date| !is_missing(date));
    match date.map(|date| dates.read(date)).transpose() {
        Err(_) if row.date_is_guess => Ok(None),
        date => Ok(date?),
    }
}

fn content(row: &mut Row, dates: &mut DateColumn) -> Result<Inquiry, Reason> {
    let date = date(row, dates)?;
    let name = row.take(Column::Author).or_else(|| row.take(Column::Sender));
    let name = name.filter(|name| !row.is_message || side(name).is_none());
    let (customer, email) = person(name, row.take(Column::Email));
    let subject = row.take(Column::Subject).unwrap_or_default();
    let text = words(row, Column::Text).unwrap_or_default();
    Ok(Inquiry { date, customer, email, subject, text, ..Inquiry::default() })
}

/// Either column may hold `Dana Ruiz <dana@example.com>`.
fn person(name: Option<String>, email: Option<String>) -> (Option<String>, Option<String>) {
    let whole = match &email {
        Some(email) => Some(email).filter(|email| email.ends_with('>')),
        None => name.as_ref().filter(|name| name.contains('@') && !name.starts_with('@')),
    };
    match whole.and_then(|whole| Mailbox::parse(whole)) {
        Some(found) => (email.and(name).or(found.name), Some(found.address)),
        None => (name, email),
    }
}

/// A cell's text, converted if it is HTML. Text that merely mentions a tag is left alone.
fn words(row: &mut Row, column: Column) -> Option<String> {
    static MARKUP: Pattern =
        pattern!(r"(?is)\A<(p|div|html|body|span|!doctype)\b.*(</\w+|<br */?)>");
    static LINE_BREAK: Pattern = pattern!(r"(?i)\S<br */?>|</(p|div)>\z");
    let text = row.take(column)?;
    let is_html = match row.get(Column::ContentType) {
        Some(kind) => kind.to_lowercase().contains("html"),
        None if row.own_format => false,
        None => MARKUP.is_match(&text) || !text.contains('\n') && LINE_BREAK.is_match(&text),
    };
    Some(if is_html { html_to_text(&text).trim().to_owned() } else { text })
}
