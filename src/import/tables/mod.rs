//! Says what the rows of any table are: pairs, requests, or messages that are yet to be threaded.

mod columns;
mod guesses;
mod heading;
mod jira;
mod objects;
mod outlook;
mod rows;
mod tickets;

use std::io::BufRead;

pub(super) use rows::{RowMessage, RowText, fingerprint};

use self::{
    columns::{Columns, Findings, Row},
    guesses::Sample,
    objects::Fields,
};
use super::{
    dates::{DateColumn, DateError, DateOrder},
    events::Halt,
    options::{Column, Options, Purpose},
    readers::{
        Cells, delimited,
        json::{self, Object},
        workbook::Workbook,
    },
    record::Record,
    skipped::Reason,
    sources::{Source, Table},
};
pub(super) use columns::plain;

/// What the columns hold is checked against this many rows, or about this many bytes.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 8 << 20;

/// One thing that a table holds.
#[expect(clippy::large_enum_variant, reason = "items stream past one at a time")]
pub(super) enum Item {
    Record(Record),
    Message(RowMessage),
    /// A whole mail.
    Mail(Vec<u8>),
    /// A private note or a system's own message.
    Private,
    /// A row that cannot be read, with the line on which it starts.
    Fault(u64, Reason),
    Notice(String),
}

/// A row before its date has been read, or something that needs no more reading.
#[expect(clippy::large_enum_variant, reason = "rows stream past one at a time")]
enum Found {
    Row(u64, Row),
    Item(Item),
}

impl Found {
    fn new(line: u64, row: Result<Row, Reason>) -> Self {
        row.map_or_else(|reason| Self::Item(Item::Fault(line, reason)), |row| Self::Row(line, row))
    }
}

type Sink<'a, T> = dyn FnMut(T) -> Result<(), Halt> + 'a;

pub(super) fn read(
    source: &Source,
    table: Table,
    options: &Options,
    sink: &mut Sink<Item>,
) -> Result<(), Halt> {
    let mut dates = DateColumn::new(options.date_order, options.time_zone.clone());
    let mut has_looked_ahead = false;
    each_row(source, table, options, &mut |found| {
        let (line, row) = match found {
            Found::Row(line, row) => (line, row),
            Found::Item(item) => return sink(item),
        };
        let is_ambiguous = |date| matches!(dates.clone().read(date), Err(DateError::Ambiguous(_)));
        if !has_looked_ahead && row.get(Column::Date).is_some_and(is_ambiguous) {
            (dates.order, has_looked_ahead) = (date_order(source, table, options), true);
            if dates.order.is_none() && row.date_is_guess {
                let notice = "no date shows whether the day or the month comes first, so they are left out; pass --date-order";
                sink(Item::Notice(notice.into()))?;
            }
        }
        let item = match row.is_message {
            true => rows::message(row, &mut dates, &options.staff)
                .map(|one| one.map_or(Item::Private, Item::Message)),
            false => rows::record(row, &source.name, &mut dates).map(Item::Record),
        };
        sink(item.unwrap_or_else(|reason| Item::Fault(line, reason)))
    })
}

/// Reads a record from each line of JSON as soon as the line is complete.
pub(super) fn live(
    input: impl BufRead,
    source: &str,
) -> impl Iterator<Item = (u64, Result<Record, Reason>)> {
    let (options, mut fields, mut dates) =
        (Options::default(), Fields::default(), DateColumn::default());
    json::lines(input).map(move |(line, object)| {
        let row = object.and_then(|object| fields.row(object, &options));
        (line, row.and_then(|row| rows::record(row, source, &mut dates)))
    })
}

fn each_row(
    source: &Source,
    table: Table,
    options: &Options,
    sink: &mut Sink<Found>,
) -> Result<(), Halt> {
    let (text, start) = (|| source.text(options.encoding), || source.sample(options.encoding));
    match table {
        Table::Delimited => {
            let start = start()?;
            let line_end = delimited::line_end(&start);
            let separator = heading::separator(&start, line_end, options);
            under_heading(delimited::Rows::new(text()?, separator, line_end), options, sink)
        }
        Table::Workbook => sheets(Workbook::open(source.open()?)?, options, sink),
        Table::JsonLines => objects(json::lines(text()?), options, sink),
        Table::Json => objects(json::document(text()?, &start()?)?, options, sink),
    }
}

/// Reads ahead for a date that shows whether the day or the month comes first.
fn date_order(source: &Source, table: Table, options: &Options) -> Option<DateOrder> {
    let mut dates = DateColumn::new(None, options.time_zone.clone());
    // Any fault is reported when the row is read in earnest.
    let _ = each_row(source, table, options, &mut |found| {
        if let Found::Row(_, row) = found {
            let _ = row.get(Column::Date).map(|date| dates.read(date));
        }
        if dates.order.is_some() { Err(Halt::Stopped) } else { Ok(()) }
    });
    dates.order
}

/// Reads every sheet that has a usable heading, and refuses a workbook with none.
fn sheets(mut workbook: Workbook, options: &Options, sink: &mut Sink<Found>) -> Result<(), Halt> {
    let (mut refusal, mut any_rows) = (None, false);
    for sheet in workbook.sheets() {
        let outcome = under_heading(workbook.rows(&sheet)?, options, &mut |found| {
            any_rows = true;
            sink(found)
        });
        match outcome {
            Err(Halt::Refused(reason @ Reason::NoColumn { .. })) => {
                refusal = refusal.or(Some(reason))
            }
            other => other?,
        }
    }
    refusal.filter(|_| !any_rows).map_or(Ok(()), |reason| Err(reason.into()))
}

/// Takes the first rows, by which the rest are understood.
fn first_rows<T>(
    rows: &mut impl Iterator<Item = (u64, Result<T, Reason>)>,
    size: impl Fn(&T) -> usize,
) -> Vec<(u64, Result<T, Reason>)> {
    let (mut first, mut bytes) = (Vec::new(), 0);
    while first.len() < SAMPLE_ROWS
        && bytes < SAMPLE_BYTES
        && let Some(row) = rows.next()
    {
        bytes += row.1.as_ref().map_or(0, &size);
        first.push(row);
    }
    first
}

fn notices(findings: &Findings) -> impl Iterator<Item = Found> {
    let ignored = findings.misleading.iter().map(|one| {
        format!(
            "the column {:?} is passed over, since it has values such as {:?}",
            one.heading, one.example
        )
    });
    let dates = findings.date.iter().map(|heading| {
        format!("dates are taken from the column {heading:?}; --date names another, or none")
    });
    ignored.chain(dates).map(|notice| Found::Item(Item::Notice(notice)))
}

/// Finds the heading, and hands on the rows below it.
fn under_heading(
    rows: impl Iterator<Item = Cells>,
    options: &Options,
    sink: &mut Sink<Found>,
) -> Result<(), Halt> {
    let is_blank = |cells: &[String]| cells.iter().all(|cell| cell.trim().is_empty());
    let mut rows = rows.filter(|(_, cells)| !cells.as_deref().is_ok_and(is_blank)).fuse();
    let first = first_rows(&mut rows, |cells| cells.iter().map(String::len).sum());
    // A heading that could not be read is the cause of whatever else is wrong.
    let cause = |first: Vec<Cells>, other: Option<Reason>| {
        let unread = first.into_iter().next().and_then(|(_, cells)| cells.err());
        unread.or(other).map_or(Ok(()), |reason| Err(reason.into()))
    };
    let Some((at, by_heading)) = heading::find(&first, options) else { return cause(first, None) };
    let headings = by_heading.headings();
    let below = first[at + 1..].iter().filter_map(|(_, cells)| cells.as_deref().ok());
    let sample = Sample { headings, rows: below.filter(|cells| *cells != headings).collect() };
    let is_told =
        options.columns.iter().any(|(column, _)| matches!(column, Column::Text | Column::Response));
    let issues = jira::Issues::find(&sample).filter(|_| !is_told);
    let mails = outlook::Mails::find(headings).filter(|_| !is_told);
    let findings = sample.findings(options);
    let columns = Columns::checked(headings.to_vec(), &options.columns, &findings);
    if issues.is_some() && options.purpose == Purpose::History {
        sink(Found::Item(Item::Notice(jira::NOTICE.into())))?;
    } else if issues.is_none() && mails.is_none() {
        if let Err(reason) = columns.check(options) {
            return cause(first, Some(reason));
        }
        notices(&findings).try_for_each(&mut *sink)?;
    }
    let mut dates = DateColumn::new(options.date_order, options.time_zone.clone());
    for (line, cells) in first.into_iter().skip(at + 1).chain(rows) {
        let fault = |reason| Found::Item(Item::Fault(line, reason));
        let cells = match cells {
            // Exports that were joined end to end repeat their heading.
            Ok(cells) if cells == headings => continue,
            Ok(cells) if !is_blank(cells.get(headings.len()..).unwrap_or_default()) => {
                Err(Reason::ExtraCells(cells.len()))
            }
            cells => cells,
        };
        let row = |columns: &Columns, cells: &[String]| {
            columns.row(&|at| Ok(cells.get(at).cloned().unwrap_or_default()))
        };
        match (cells, &issues, &mails) {
            (Err(reason), ..) => sink(fault(reason))?,
            (Ok(cells), _, Some(mails)) => sink(Found::Item(Item::Mail(mails.mail(&cells))))?,
            (Ok(cells), Some(issues), _) => {
                match issues.messages(line, &cells, &mut dates, &options.staff) {
                    Ok(mut messages) => {
                        let former = row(&by_heading, &cells)
                            .and_then(|row| rows::sides(row, &mut dates.as_in_format_1()));
                        if let Some(Some(description)) = messages.first_mut() {
                            description.text.former = former.ok().map(|(request, _)| request);
                        }
                        let mut items = messages
                            .into_iter()
                            .map(|one| one.map_or(Item::Private, Item::Message));
                        items.try_for_each(|item| sink(Found::Item(item)))?;
                    }
                    Err(reason) => sink(fault(reason))?,
                }
            }
            (Ok(cells), ..) => sink(Found::new(line, row(&columns, &cells)))?,
        }
    }
    Ok(())
}

/// Hands on each object as a row, and each ticket as a row for every message in it.
fn objects(
    objects: impl Iterator<Item = (u64, Result<Object, Reason>)>,
    options: &Options,
    sink: &mut Sink<Found>,
) -> Result<(), Halt> {
    let mut objects = objects.fuse().flat_map(|(line, object)| match object {
        Ok(object) => tickets::messages(object).into_iter().map(|one| (line, Ok(one))).collect(),
        Err(reason) => vec![(line, Err(reason))],
    });
    let first = first_rows(&mut objects, |object| {
        object.values().filter_map(|it| it.as_str()).map(str::len).sum()
    });
    let mut fields =
        Fields::like(first.iter().filter_map(|(_, object)| object.as_ref().ok()), options);
    notices(&fields.findings).try_for_each(&mut *sink)?;
    // An object may leave any field out, so only the whole file can show that one is missing.
    let (mut lacking, mut complete) = (None, false);
    for (line, object) in first.into_iter().chain(objects) {
        let row = object.and_then(|object| fields.row(object, options));
        if let Some(columns) = fields.columns.as_ref().filter(|_| !complete) {
            let unused = columns.recognised() < columns.headings().len();
            match columns.check(options) {
                Ok(()) => complete = true,
                Err(reason) if unused || !options.columns.is_empty() => lacking = Some(reason),
                Err(_) => {}
            }
        }
        sink(Found::new(line, row))?;
    }
    let needed = !complete && (options.purpose == Purpose::History || !options.columns.is_empty());
    lacking.filter(|_| needed).map_or(Ok(()), |reason| Err(reason.into()))
}
