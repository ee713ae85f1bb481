//! JSON objects as rows of a table.

use serde_json::Value;

use super::{
    columns::{Columns, Findings, Row},
    guesses::Sample,
};
use crate::import::{
    options::{Column, Options},
    readers::json::Object,
    skipped::Reason,
};

/// An object with more keys than this adds none to a sample.
const MOST_HEADINGS: usize = 500;

/// The fields of `"author": {"name": …}` count as `author.name`.
fn flat(object: Object) -> impl Iterator<Item = (String, Value)> {
    object.into_iter().flat_map(|(key, value)| match value {
        Value::Object(inner) => {
            inner.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)).collect()
        }
        value => vec![(key, value)],
    })
}

/// None for a list or an object.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Object(_) => None,
        other => Some(other.to_string()),
    }
}

/// Reads objects as rows, remembering what the last one's keys meant.
#[derive(Default)]
pub(super) struct Fields {
    pub findings: Findings,
    pub columns: Option<Columns>,
}

impl Fields {
    /// For a file that begins with these objects.
    pub fn like<'a>(objects: impl Iterator<Item = &'a Object>, options: &Options) -> Self {
        let (mut headings, mut rows) = (Vec::new(), Vec::new());
        for object in objects {
            let mut row = Vec::new();
            for (key, value) in flat(object.clone()).take(MOST_HEADINGS) {
                let at = headings.iter().position(|known| *known == key).unwrap_or(headings.len());
                if at < MOST_HEADINGS {
                    headings.extend((at == headings.len()).then_some(key));
                    row.resize(row.len().max(at + 1), String::new());
                    row[at] = text(&value).unwrap_or_default();
                }
            }
            rows.push(row);
        }
        let sample = Sample { headings: &headings, rows: rows.iter().map(Vec::as_slice).collect() };
        Self { findings: sample.findings(options), columns: None }
    }

    pub fn row(&mut self, object: Object, options: &Options) -> Result<Row, Reason> {
        let (keys, values): (Vec<String>, Vec<Value>) = flat(object).unzip();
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
