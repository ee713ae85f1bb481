//! Says what the rows of any table are: pairs, requests, or messages that are yet to be threaded.

mod cells;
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
    columns::{Findings, Row},
    objects::Fields,
};
use super::{
    dates::{DateColumn, DateOrder},
    events::Halt,
    options::{Column, Options},
    readers::{delimited, json, workbook::Workbook},
    record::Record,
    skipped::Reason,
    sources::{Source, Table},
};
pub(super) use columns::{flag, plain};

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
        if !has_looked_ahead && row.get(Column::Date).is_some_and(|date| dates.is_ambiguous(date)) {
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
            cells::read(delimited::Rows::new(text()?, separator, line_end), options, sink)
        }
        Table::Workbook => cells::read_workbook(Workbook::open(source.open()?)?, options, sink),
        Table::JsonLines => objects::read(json::lines(text()?), options, sink),
        Table::Json => objects::read(json::document(text()?, &start()?)?, options, sink),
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
