//! The desk's prepared texts, canned replies and help articles: a row or a file for each.

mod articles;
mod canned;
mod markup;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, io::Read, path::Path};

pub use articles::help_pages;
pub use canned::canned_replies;
use encoding_rs::Encoding;
use serde_json::Value;

use super::{
    Reason, Skipped,
    readers::{
        Cells, HEADING_ROWS,
        delimited::{self, Rows, SEPARATORS},
        filled_rows,
        json::{self, Object},
        rows_under,
        workbook::Workbook,
    },
    sources::{self, Format, Source, Table},
    tables::{flag, plain},
};
use crate::printable;

/// The largest file that is read as one text, in megabytes.
const MAX_PAGE_MB: u64 = 4;
/// The most texts that one import reads.
const MOST_TEXTS: usize = 20_000;

/// How to read prepared texts.
#[derive(Clone, Debug, Default)]
pub struct TextOptions {
    /// The column with each text's name or title, if its heading is not a usual one.
    pub name: Option<String>,
    /// The column with the text, if its heading is not a usual one.
    pub text: Option<String>,
    /// The encoding of files with no byte-order mark, if it is not UTF-8.
    pub encoding: Option<&'static Encoding>,
}

/// What was read under one path.
#[derive(Debug)]
pub struct Texts<T> {
    /// Each text, with its file and line.
    pub found: Vec<(String, T)>,
    /// What could not be read.
    pub skipped: Vec<Skipped>,
    /// How many were marked as inactive, internal or drafts.
    pub withheld: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Markup {
    Plain,
    Markdown,
    Html,
}

/// What holds one text.
enum Holder {
    Row(Row),
    /// A whole file, with its path below the folder that was named.
    File {
        path: String,
        markup: Markup,
        content: String,
    },
}

/// The headings that may stand over each part of a text, the best first.
#[derive(Clone, Copy)]
struct Headings {
    names: &'static str,
    texts: &'static str,
}

struct Row {
    name: String,
    text: String,
    /// Every field, under its plain heading.
    fields: Object,
}

impl Row {
    /// The first of some fields that is filled.
    fn get(&self, headings: &str) -> Option<&Value> {
        let is_filled = |value: &&Value| {
            !value.is_null() && value.as_str().is_none_or(|it| !it.trim().is_empty())
        };
        headings.split(' ').filter_map(|heading| self.fields.get(heading)).find(is_filled)
    }

    fn string(&self, headings: &str) -> String {
        self.get(headings)
            .map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned))
            .unwrap_or_default()
    }
}

impl Holder {
    /// Whether its row or its front matter says that customers are not to see it.
    fn is_withheld(&self) -> bool {
        let matter = match self {
            Self::Row(_) => BTreeMap::new(),
            Self::File { content, .. } => markup::front_matter(content).0,
        };
        let says = |field: &str| match self {
            Self::Row(row) => flag(row.string(field).trim()),
            Self::File { .. } => flag(matter.get(field)?),
        };
        ["active", "enabled", "published", "public"].iter().any(|it| says(it) == Some(false))
            || ["draft", "internal", "private"].iter().any(|it| says(it) == Some(true))
    }
}

struct Reader<'a> {
    options: &'a TextOptions,
    usual: Headings,
}

type Sink<'a> = dyn FnMut(Option<u64>, Result<Holder, Reason>) -> Result<(), Reason> + 'a;

/// Reads every text at or under a path. `make` gives nothing for one that is to be withheld.
fn read<T>(
    path: &Path,
    options: &TextOptions,
    usual: Headings,
    make: impl Fn(Holder) -> Result<Option<T>, Reason>,
) -> Texts<T> {
    let mut texts = Texts { found: Vec::new(), skipped: Vec::new(), withheld: 0 };
    for source in sources::find(path) {
        let source = match source {
            Ok(source) => source,
            Err(skipped) => {
                texts.skipped.push(skipped);
                continue;
            }
        };
        let outcome = Reader { options, usual }.source(&source, path, &mut |line, holder| {
            if texts.found.len() + texts.skipped.len() >= MOST_TEXTS {
                return Err(Reason::Unusable(format!(
                    "one import reads {MOST_TEXTS} texts at most; split it"
                )));
            }
            let place = line.map_or_else(
                || source.name.clone(),
                |line| format!("{}, line {line}", source.name),
            );
            let is_withheld = holder.as_ref().is_ok_and(Holder::is_withheld);
            match if is_withheld { Ok(None) } else { holder.and_then(&make) } {
                Ok(Some(text)) => texts.found.push((place, text)),
                Ok(None) => texts.withheld += 1,
                Err(reason) => texts.skipped.push(source.skipped(line, reason)),
            }
            Ok(())
        });
        texts.skipped.extend(outcome.err().map(|reason| source.skipped(None, reason)));
        if texts.found.len() + texts.skipped.len() > MOST_TEXTS {
            break;
        }
    }
    texts
}

impl Reader<'_> {
    fn source(&self, source: &Source, named: &Path, sink: &mut Sink) -> Result<(), Reason> {
        let file = Path::new(&source.name);
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let markup = match &*extension {
            "txt" | "text" => Markup::Plain,
            "md" | "markdown" | "mdx" => Markup::Markdown,
            "html" | "htm" | "xhtml" => Markup::Html,
            "csv" | "tsv" | "xlsx" | "json" | "jsonl" | "ndjson" => {
                return self.table(source, named, sink);
            }
            // Pictures, styles and scripts lie beside the pages of any site.
            _ if source.is_found() => return Ok(()),
            _ => return self.table(source, named, sink),
        };
        // A spreadsheet saves tab-separated text as .txt.
        let start = source.sample(self.options.encoding)?;
        if markup == Markup::Plain && self.separator(&start) == Some(b'\t') {
            let text = source.text(self.options.encoding)?;
            return self.rows(Rows::new(text, b'\t', delimited::line_end(&start)), sink);
        }
        let mut bytes = Vec::new();
        source
            .text(self.options.encoding)?
            .take((MAX_PAGE_MB << 20) + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_PAGE_MB << 20 {
            return Err(Reason::Unusable(format!(
                "a page can be {MAX_PAGE_MB} MB at most; split it"
            )));
        }
        let content =
            String::from_utf8(bytes).ok().filter(|it| !it.contains('\0')).ok_or(Reason::NotUtf8)?;
        let below = file.strip_prefix(named).ok().filter(|_| source.is_found());
        let path = below.unwrap_or(file.file_name().unwrap_or_default().as_ref());
        let path = path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        sink(None, Ok(Holder::File { path, markup, content: printable::cleaned(&content) }))
    }

    fn table(&self, source: &Source, named: &Path, sink: &mut Sink) -> Result<(), Reason> {
        let encoding = self.options.encoding;
        let (text, start) = (|| source.text(encoding), source.sample(encoding)?);
        match source.format()? {
            Format::Empty { .. } => Ok(()),
            Format::Packed(packing) => {
                let (inner, fault) = source.unpack(packing);
                let outcomes: Vec<_> =
                    inner.iter().map(|one| self.source(one, named, sink)).collect();
                outcomes.into_iter().chain(fault.map(Err)).collect()
            }
            Format::Table(Table::Delimited) => {
                let separator = self.separator(&start).unwrap_or(SEPARATORS[0]);
                self.rows(Rows::new(text()?, separator, delimited::line_end(&start)), sink)
            }
            Format::Table(Table::Workbook) => {
                let (mut workbook, mut outcomes) = (Workbook::open(source.open()?)?, Vec::new());
                for sheet in workbook.sheets() {
                    outcomes.push(self.rows(workbook.rows(&sheet)?, sink));
                }
                outcomes.into_iter().reduce(|one, other| one.or(other)).unwrap_or(Ok(()))
            }
            Format::Table(Table::JsonLines) => self.objects(json::lines(text()?), sink),
            Format::Table(Table::Json) => self.objects(json::document(text()?, &start)?, sink),
            _ => Err(Reason::Unusable(
                "this is neither a table nor a page; use CSV, TSV, .xlsx, JSON, .txt, .md or .html"
                    .into(),
            )),
        }
    }

    fn headings(&self) -> [String; 2] {
        [(&self.options.name, self.usual.names), (&self.options.text, self.usual.texts)]
            .map(|(given, usual)| given.as_deref().map_or(usual.to_owned(), plain))
    }

    /// Of a table's first rows, the one with a text's heading and the most others that are known.
    fn heading(&self, rows: &[Cells]) -> Option<(usize, usize)> {
        let [names, texts] = self.headings();
        let merit = |(at, (_, cells)): (usize, &Cells)| {
            let cells: Vec<_> = cells.as_ref().ok()?.iter().map(|cell| plain(cell)).collect();
            let has =
                |headings: &str| headings.split(' ').any(|it| cells.iter().any(|cell| cell == it));
            has(&texts).then(|| (at, usize::from(has(&names))))
        };
        rows.iter().enumerate().filter_map(merit).rev().max_by_key(|found| found.1)
    }

    /// The separator under which a text that starts like this has a heading.
    fn separator(&self, start: &str) -> Option<u8> {
        let merit = |separator| {
            let rows = Rows::new(start.as_bytes(), separator, delimited::line_end(start));
            Some((self.heading(&rows.take(HEADING_ROWS).collect::<Vec<_>>())?.1, separator))
        };
        SEPARATORS
            .into_iter()
            .filter_map(merit)
            .rev()
            .max_by_key(|found| found.0)
            .map(|found| found.1)
    }

    fn rows(&self, rows: impl Iterator<Item = Cells>, sink: &mut Sink) -> Result<(), Reason> {
        let mut rows = filled_rows(rows);
        let mut first: Vec<_> = rows.by_ref().take(HEADING_ROWS).collect();
        let Some((at, _)) = self.heading(&first) else {
            return Err(no_text(&first.into_iter().next().map_or(Ok(Vec::new()), |row| row.1)?));
        };
        let below = first.split_off(at + 1);
        let heading = first.swap_remove(at).1?;
        for (line, cells) in rows_under(&heading, below.into_iter().chain(rows)) {
            let row = cells.and_then(|cells| {
                let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
                self.row(heading.iter().cloned().zip(cells.map(Value::from)).collect())
            });
            sink(Some(line), row.map(Holder::Row))?;
        }
        Ok(())
    }

    fn objects(
        &self,
        objects: impl Iterator<Item = (u64, Result<Object, Reason>)>,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        for (line, object) in objects {
            let objects = match object {
                Ok(object) => self.unwrapped(object).into_iter().map(Ok).collect(),
                Err(reason) => vec![Err(reason)],
            };
            for object in objects {
                sink(Some(line), object.and_then(|object| self.row(object)).map(Holder::Row))?;
            }
        }
        Ok(())
    }

    /// An export has its records in a list, under a key such as `macros`.
    fn unwrapped(&self, object: Object) -> Vec<Object> {
        let [_, texts] = self.headings();
        let is_record = object.keys().any(|key| texts.split(' ').any(|it| it == plain(key)));
        let list = object
            .values()
            .filter_map(Value::as_array)
            .find(|list| list.iter().any(Value::is_object));
        match list.filter(|_| !is_record) {
            Some(list) => list.iter().filter_map(Value::as_object).cloned().collect(),
            None => vec![object],
        }
    }

    fn row(&self, object: Object) -> Result<Row, Reason> {
        let [names, texts] = self.headings();
        let headings: Vec<_> = object.keys().cloned().collect();
        let fields: Object = object.into_iter().map(|(key, value)| (plain(&key), value)).collect();
        if !texts.split(' ').any(|heading| fields.contains_key(heading)) {
            return Err(no_text(&headings));
        }
        let row = Row { name: String::new(), text: String::new(), fields };
        let text = match row.get(&texts) {
            Some(Value::Array(_)) if row.fields.contains_key("actions") => String::new(),
            Some(Value::Array(_) | Value::Object(_)) => {
                return Err(Reason::NotText("the text".into()));
            }
            _ => row.string(&texts),
        };
        Ok(Row { name: row.string(&names), text, ..row })
    }
}

fn no_text(headings: &[String]) -> Reason {
    let found: Vec<_> =
        headings.iter().take(20).map(|it| format!("{:?}", printable::line(it, 40))).collect();
    Reason::NoColumn { wanted: "the text".into(), option: "--text", found: found.join(", ") }
}

/// "billing/late-refund.txt" is "billing/late-refund".
fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn filled(text: String) -> Result<String, Reason> {
    let text = printable::cleaned(&text).trim().to_owned();
    Some(text)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Reason::Unusable("it has no text; fill it in or remove it".into()))
}
