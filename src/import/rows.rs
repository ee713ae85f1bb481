//! Turns the rows of any table into pairs, or into messages that are yet to be threaded.

use std::collections::VecDeque;

use super::{
    Column, DateColumn, DateOrder, Event, LeftOut, Options, Reason, Record,
    columns::{Columns, Row, plain},
    conversations::Conversations,
    dates::DateError,
    delimited,
    events::{Halt, Output},
    json,
    sources::{Source, Table},
    workbook,
};
use crate::{
    mail::{Mailbox, Role, Staff, html_to_text},
    pattern::{Pattern, pattern},
    records::{Inquiry, Message},
};

/// The heading is looked for in this many rows, below any title.
pub(super) const HEADING_ROWS: usize = 20;

/// Takes each row with the line on which it starts.
pub(super) type RowSink<'a> = dyn FnMut(u64, Result<Row, Reason>) -> Result<(), Halt> + 'a;

/// A row of a CSV file or a sheet, with the line on which it starts.
pub(super) type Cells = (u64, Result<Vec<String>, Reason>);

pub(super) fn read(
    source: &Source,
    table: Table,
    conversations: &mut Conversations,
    out: &mut Output,
) -> Result<(), Halt> {
    let options = out.options;
    let mut dates = DateColumn { order: options.date_order };
    let mut surveyed = false;
    each_row(source, table, options, &mut |line, row| {
        let ambiguous = |date| matches!({ dates }.read(date), Err(DateError::Ambiguous(_)));
        let date = row.as_ref().ok().and_then(|row| row.get(Column::Date));
        if !surveyed && date.is_some_and(ambiguous) {
            (dates.order, surveyed) = (date_order(source, table, options), true);
        }
        let event = match row {
            Ok(row) if row.is_message => match message(row, &mut dates, &options.staff) {
                Ok(Some(message)) => return conversations.add_row(source, message),
                Ok(None) => Ok(Event::LeftOut(LeftOut::Private)),
                Err(reason) => Err(reason),
            },
            row => row.and_then(|row| record(row, &source.name, &mut dates)).map(Event::Record),
        };
        out.send(event.unwrap_or_else(|reason| Event::Skipped(source.skipped(Some(line), reason))))
    })
}

fn each_row(
    source: &Source,
    table: Table,
    options: &Options,
    sink: &mut RowSink,
) -> Result<(), Halt> {
    match table {
        Table::Delimited => under_heading(delimited::rows(source, options)?, options, sink),
        Table::Workbook => workbook::read(source, options, sink),
        Table::JsonLines => json::read(json::lines(source.text(options.encoding)?), options, sink),
        Table::Json => json::read(json::document(source, options)?, options, sink),
    }
}

/// Reads ahead for a date that shows whether the day or the month comes first.
fn date_order(source: &Source, table: Table, options: &Options) -> Option<DateOrder> {
    let mut dates = DateColumn::default();
    // Any fault is reported when the row is read in earnest.
    let _ = each_row(source, table, options, &mut |_, row| {
        let _ = row.ok().and_then(|row| dates.read(row.get(Column::Date)?).ok());
        if dates.order.is_some() { Err(Halt::Stopped) } else { Ok(()) }
    });
    dates.order
}

/// Of a table's first rows, the one that is most like a heading.
pub(super) fn heading<'a>(
    rows: impl IntoIterator<Item = &'a Cells>,
    options: &Options,
) -> Option<(usize, Columns)> {
    let candidates = rows.into_iter().enumerate().filter_map(|(at, (_, cells))| {
        let headings = cells.as_ref().ok()?.iter().map(|cell| cell.trim().to_owned());
        Some((at, Columns::new(headings.collect(), &options.columns)))
    });
    candidates.min_by_key(|(_, columns)| std::cmp::Reverse(merit(columns, options)))
}

/// Orders possible headings: a usable one first, then the fullest.
pub(super) fn merit(columns: &Columns, options: &Options) -> (usize, usize) {
    let filled = columns.headings().iter().filter(|heading| !heading.is_empty()).count();
    if columns.check(options).is_ok() { (columns.recognised(), 0) } else { (0, filled) }
}

/// Finds the heading, and hands on the rows below it.
pub(super) fn under_heading(
    rows: impl Iterator<Item = Cells>,
    options: &Options,
    sink: &mut RowSink,
) -> Result<(), Halt> {
    let is_blank = |cells: &[String]| cells.iter().all(|cell| cell.trim().is_empty());
    let mut rows = rows.filter(|(_, cells)| !cells.as_deref().is_ok_and(is_blank)).fuse();
    let mut first: VecDeque<_> = rows.by_ref().take(HEADING_ROWS).collect();
    let found = heading(&first, options)
        .map(|(at, columns)| columns.check(options).map(|()| (at, columns)));
    let (at, columns) = match found {
        Some(Ok(found)) => found,
        // A heading that could not be read is the cause of whatever else is wrong.
        other => match (first.pop_front(), other) {
            (Some((_, Err(reason))), _) | (_, Some(Err(reason))) => return Err(reason.into()),
            _ => return Ok(()),
        },
    };
    let width = columns.headings().len();
    for (line, cells) in first.into_iter().skip(at + 1).chain(rows) {
        let row = match cells {
            // Exports that were joined end to end repeat their heading.
            Ok(cells) if cells == columns.headings() => continue,
            Ok(cells) if !is_blank(cells.get(width..).unwrap_or_default()) => {
                Err(Reason::ExtraCells(cells.len()))
            }
            Ok(cells) => columns.row(|at| Ok(cells.get(at).cloned().unwrap_or_default())),
            Err(reason) => Err(reason),
        };
        sink(line, row)?;
    }
    Ok(())
}

/// Reads a row that holds a request and perhaps its reply.
pub(super) fn record(mut row: Row, source: &str, dates: &mut DateColumn) -> Result<Record, Reason> {
    let mut content = content(&mut row, dates)?;
    if content.text.is_empty() && content.subject.is_empty() {
        return Err(Reason::NoRequest);
    }
    content.source_id = row.take(Column::Id).or_else(|| row.take(Column::Conversation));
    content.follow_up = row.flag(Column::FollowUp) == Some(true);
    let message = |content| Message { content, source: source.to_owned(), ..Message::default() };
    let Some(text) = words(&mut row, Column::Response) else {
        return Ok(Record::Request(message(content)));
    };
    let (customer, email) = person(row.take(Column::Agent), None);
    let (source_id, subject) = (content.source_id.clone(), content.subject.clone());
    let reply = Inquiry { source_id, customer, email, subject, text, ..content };
    let needs_quotes = row.flag(Column::NeedsQuotes) == Some(true);
    Ok(Record::Pair { request: message(content), reply: message(reply), needs_quotes })
}

/// One message of a conversation, from a table.
pub(super) struct RowMessage {
    /// Its text still has any quotations.
    pub content: Inquiry,
    pub id: Option<String>,
    pub parent: Option<String>,
    pub conversation: Option<String>,
    pub role: Role,
}

/// Reads a row that holds one message. Private notes and system messages give nothing.
fn message(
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
    if stated == Some(Side::Hidden) || is_private(&row) {
        return Ok(None);
    }
    let mut content = content(&mut row, dates)?;
    let is_staff = content.email.iter().chain(&content.customer).any(|who| staff.include(who));
    let role = if is_staff || stated == Some(Side::Staff) { Role::Staff } else { Role::Customer };
    // A column with gaps turns whole numbers into 3.0 on its way through a data frame.
    let mut id =
        |column| row.take(column).map(|id| id.strip_suffix(".0").unwrap_or(&id).to_owned());
    let (id, parent, conversation) = (id(Column::Id), id(Column::Parent), id(Column::Conversation));
    content.source_id = id.clone().or_else(|| conversation.clone());
    Ok(Some(RowMessage { content, id, parent, conversation, role }))
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Customer,
    Staff,
    /// The ticket system itself, or staff among themselves.
    Hidden,
}

fn side(word: &str) -> Option<Side> {
    match plain(word).as_str() {
        "customer" | "client" | "user" | "enduser" | "requester" | "contact" | "visitor"
        | "lead" | "in" | "inbound" | "incoming" | "received" | "kunde" => Some(Side::Customer),
        "agent" | "staff" | "admin" | "support" | "operator" | "team" | "teammate"
        | "assistant" | "out" | "outbound" | "outgoing" | "sent" => Some(Side::Staff),
        "system" | "bot" | "automation" | "trigger" | "activity" | "note" | "internal"
        | "private" | "internalnote" | "privatenote" => Some(Side::Hidden),
        _ => None,
    }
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

fn content(row: &mut Row, dates: &mut DateColumn) -> Result<Inquiry, Reason> {
    let is_missing =
        |date: &str| matches!(plain(date).as_str(), "" | "na" | "nat" | "nan" | "null" | "none");
    let date = row.get(Column::Date).filter(|date| !is_missing(date));
    let date = date.map(|date| dates.read(date)).transpose()?;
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
