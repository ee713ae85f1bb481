//! The rows of a CSV file or a workbook, which have cells under a heading.

use super::{
    Found, Item, Sink,
    columns::{Columns, Row},
    first_rows,
    guesses::Sample,
    heading, jira, notices, outlook, rows,
};
use crate::import::{
    dates::DateColumn,
    events::Halt,
    options::{Column, Options, Purpose},
    readers::{Cells, filled_rows, rows_under, workbook::Workbook},
    skipped::Reason,
};

/// How a table's cells are to be understood.
enum Layout {
    Columns(Box<Columns>),
    Jira(jira::Issues),
    Outlook(outlook::Mails),
}

impl Layout {
    /// An export with a shape of its own, unless the user has named the columns with the text.
    fn of_export(sample: &Sample, options: &Options) -> Option<Self> {
        if options.names(Column::Text) || options.names(Column::Response) {
            return None;
        }
        let outlook = outlook::Mails::find(sample.headings).map(Self::Outlook);
        outlook.or_else(|| jira::Issues::find(sample).map(Self::Jira))
    }
}

/// Reads every sheet that has a usable heading, and refuses a workbook with none.
pub(super) fn read_workbook(
    mut workbook: Workbook,
    options: &Options,
    sink: &mut Sink<Found>,
) -> Result<(), Halt> {
    let (mut refusal, mut any_rows) = (None, false);
    for sheet in workbook.sheets() {
        let outcome = read(workbook.rows(&sheet)?, options, &mut |found| {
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

/// Finds the heading, and hands on the rows below it.
pub(super) fn read(
    rows: impl Iterator<Item = Cells>,
    options: &Options,
    sink: &mut Sink<Found>,
) -> Result<(), Halt> {
    let mut rows = filled_rows(rows);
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
    let layout = match Layout::of_export(&sample, options) {
        Some(layout) => layout,
        None => {
            let findings = sample.findings(options);
            let columns = Columns::checked(headings.to_vec(), &options.columns, &findings);
            if let Err(reason) = columns.check(options) {
                return cause(first, Some(reason));
            }
            notices(&findings).try_for_each(&mut *sink)?;
            Layout::Columns(Box::new(columns))
        }
    };
    if matches!(layout, Layout::Jira(_)) && options.purpose == Purpose::History {
        sink(Found::Item(Item::Notice(jira::NOTICE.into())))?;
    }
    let mut dates = DateColumn::new(options.date_order, options.time_zone.clone());
    for (line, cells) in rows_under(headings, first.into_iter().skip(at + 1).chain(rows)) {
        match (cells, &layout) {
            (Err(reason), _) => sink(Found::new(line, Err(reason)))?,
            (Ok(cells), Layout::Columns(columns)) => sink(Found::new(line, row(columns, &cells)))?,
            (Ok(cells), Layout::Outlook(mails)) => {
                sink(Found::Item(Item::Mail(mails.mail(&cells))))?
            }
            (Ok(cells), Layout::Jira(issues)) => {
                // Format 1 took the issue for a plain row.
                let former = |dates: &DateColumn| {
                    let row = row(&by_heading, &cells).ok()?;
                    Some(rows::sides(row, &mut dates.as_in_format_1()).ok()?.0)
                };
                match issues.messages(line, &cells, &mut dates, &options.staff) {
                    Ok(mut messages) => {
                        if let Some(Some(description)) = messages.first_mut() {
                            description.text.former = former(&dates);
                        }
                        for message in messages {
                            sink(Found::Item(message.map_or(Item::Private, Item::Message)))?;
                        }
                    }
                    Err(reason) => sink(Found::new(line, Err(reason)))?,
                }
            }
        }
    }
    Ok(())
}

fn row(columns: &Columns, cells: &[String]) -> Result<Row, Reason> {
    columns.row(&|at| Ok(cells.get(at).map_or("", String::as_str).into()))
}
