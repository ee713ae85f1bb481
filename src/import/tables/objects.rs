//! JSON objects as rows of a table.

use std::borrow::Cow;

use serde_json::Value;

use super::{
    Found, Sink,
    columns::{Columns, Findings, Row},
    first_rows,
    guesses::Sample,
    notices, tickets,
};
use crate::import::{
    events::Halt,
    options::{Column, Options, Purpose},
    readers::json::Object,
    skipped::Reason,
};

/// An object with more keys than this adds none to a sample.
const MOST_HEADINGS: usize = 500;

/// An object's keys and values. The fields of `"author": {"name": …}` count as `author.name`.
fn flat(object: Object) -> (Vec<String>, Vec<Value>) {
    let mut fields = (Vec::with_capacity(object.len()), Vec::with_capacity(object.len()));
    for (key, value) in object {
        match value {
            Value::Object(inner) => fields
                .extend(inner.into_iter().map(|(name, value)| (format!("{key}.{name}"), value))),
            value => fields.extend([(key, value)]),
        }
    }
    fields
}

/// None for a list or an object.
fn text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => Some("".into()),
        Value::String(text) => Some(text.into()),
        Value::Array(_) | Value::Object(_) => None,
        other => Some(other.to_string().into()),
    }
}

/// Reads objects as rows, remembering what the last one's keys meant.
#[derive(Default)]
pub(super) struct Fields {
    findings: Findings,
    columns: Option<Columns>,
}

impl Fields {
    /// For a file that begins with these objects.
    fn like<'a>(objects: impl Iterator<Item = &'a Object>, options: &Options) -> Self {
        let (mut headings, mut rows) = (Vec::new(), Vec::new());
        for object in objects {
            let (mut row, (keys, values)) = (Vec::new(), flat(object.clone()));
            for (key, value) in keys.into_iter().zip(values).take(MOST_HEADINGS) {
                let at = headings.iter().position(|known| *known == key).unwrap_or(headings.len());
                if at < MOST_HEADINGS {
                    headings.extend((at == headings.len()).then_some(key));
                    row.resize(row.len().max(at + 1), String::new());
                    row[at] = text(&value).unwrap_or_default().into_owned();
                }
            }
            rows.push(row);
        }
        let sample = Sample { headings: &headings, rows: rows.iter().map(Vec::as_slice).collect() };
        Self { findings: sample.findings(options), columns: None }
    }

    pub fn row(&mut self, object: Object, options: &Options) -> Result<Row, Reason> {
        let (keys, values) = flat(object);
        self.columns.take_if(|columns| columns.headings() != keys);
        let columns = self
            .columns
            .get_or_insert_with(|| Columns::checked(keys, &options.columns, &self.findings));
        if !columns.has(Column::Text) && columns.recognised() < values.len() {
            return Err(columns.lack(Column::Text, "the request"));
        }
        columns.row(&|at| match text(&values[at]) {
            None if columns.holds_words(at) => Err(Reason::NotText(columns.headings()[at].clone())),
            text => Ok(text.unwrap_or_default()),
        })
    }
}

/// Hands on each object as a row, and each ticket as a row for every message in it.
pub(super) fn read(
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
