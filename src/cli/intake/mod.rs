//! `import`, `receive` and `export`.

mod options;
mod reading;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::json;

pub(super) use options::ReadOptions;
pub(super) use reading::Reading;

use super::output::{Output, indented};
use crate::{
    desk::{Desk, ImportId, Tally},
    import::{Purpose, Record, export},
    printable::{self, count},
    records::Inquiry,
};

/// How many pairs a dry run shows.
const SAMPLES: usize = 5;

const IMPORT_EXAMPLES: &str = "Examples:
  replydesk import Inbox.mbox Sent.mbox --staff @example.com
  replydesk import tickets.xlsx --dry-run
  replydesk import old.csv --request Problem --response Outcome --since 2023-01-01
  replydesk import --undo";

#[derive(Debug, Args)]
#[command(after_help = IMPORT_EXAMPLES)]
pub(super) struct Import {
    /// Mail (mbox, Maildir, .eml), tables (CSV, TSV, .xlsx, JSON), folders of them, or -
    #[arg(required_unless_present_any = ["list", "undo"], value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show a few pairs as they would be learned, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// List the imports that can be taken back
    #[arg(long, conflicts_with_all = ["paths", "dry_run", "undo"])]
    list: bool,
    /// Take an import back [default: the latest]
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["paths", "dry_run"])]
    undo: Option<Option<i64>>,
    #[command(flatten)]
    options: ReadOptions,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk receive new-mail/
  replydesk receive Inbox.mbox Sent.mbox --staff @example.com --since 2025-03-01")]
pub(super) struct Receive {
    /// Anything that `import` reads
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    options: ReadOptions,
}

#[derive(Debug, Args)]
pub(super) struct Export {
    /// The form to print them in
    #[arg(long, value_enum, default_value_t = Format::Jsonl)]
    format: Format,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// A JSON object a line
    #[value(alias = "json")]
    Jsonl,
    /// A table in which no cell can run as a formula
    Csv,
}

impl Import {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        if self.list {
            return list(desk, output).await;
        }
        if let Some(number) = self.undo {
            let import = desk.intake().take_back_import(number.map(ImportId)).await?;
            let (id, pairs, source) = (import.id, count(import.pairs, "pair"), &import.source);
            return Ok(output
                .report(&import, || format!("Took back import {id}: {pairs} from {source}."))?);
        }
        let mut reading = Reading::files(self.paths, self.options.resolve(desk, Purpose::History));
        let mut samples = Vec::new();
        let tally = if self.dry_run {
            let keep = |record: &Record| {
                samples.extend(Sample::of(record).filter(|_| samples.len() < SAMPLES));
            };
            desk.intake().rehearse_import(reading.by_ref().inspect(keep)).await?
        } else {
            desk.intake().import(&mut reading).await?
        };
        reading.finish(output, |account, output| {
            let mut value = account.json(tally);
            let Tally { added, known, import, .. } = tally;
            let mut text: String = samples.iter().map(Sample::describe).collect();
            let verb = if self.dry_run { "Would add" } else { "Added" };
            text += &format!(
                "{verb} {}; {known} already known.{}",
                count(added, "pair"),
                account.left_out()
            );
            if let Some(import) = import {
                text += &format!("\n`replydesk import --undo {import}` takes this import back.");
            }
            value["import"] = json!(import);
            if self.dry_run {
                value["samples"] = samples.iter().map(Sample::json).collect();
            }
            output.report(&value, || text)
        })
    }
}

async fn list(desk: &Desk, output: &mut Output) -> Result<()> {
    let imports = desk.intake().imports().await?;
    if imports.is_empty() {
        super::tell("Nothing has been imported.");
    }
    for import in imports {
        output.report(&import, || {
            let date = import.date.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %R");
            let (id, pairs) = (import.id, count(import.pairs, "pair"));
            format!("{id:>3}  {date}  {}  {pairs} from {}", import.operator, import.source)
        })?;
    }
    Ok(())
}

/// A pair as it would be learned.
struct Sample {
    inquiry: Inquiry,
    response: String,
    needs_quotes: bool,
}

impl Sample {
    fn of(record: &Record) -> Option<Self> {
        let Record::Pair { request, reply, needs_quotes } = record else { return None };
        let (inquiry, response) = (request.content.clone(), reply.content.text.clone());
        Some(Self { inquiry, response, needs_quotes: *needs_quotes })
    }

    fn json(&self) -> serde_json::Value {
        json!(export::Line::new(&self.inquiry, &self.response, self.needs_quotes))
    }

    fn describe(&self) -> String {
        let Inquiry { date, customer, email, subject, text, follow_up, .. } = &self.inquiry;
        let date = date.map(|date| date.strftime("%F").to_string());
        let subject = Some(printable::line(subject, 80)).filter(|subject| !subject.is_empty());
        let facts: Vec<_> =
            [&date, customer, email, &subject].into_iter().flatten().cloned().collect();
        format!(
            "== {}\n{}:\n{}\n{}:\n{}\n\n",
            facts.join(", "),
            if *follow_up { "Follow-up" } else { "Request" },
            indented(text),
            if self.needs_quotes { "Reply (searchable, never offered whole)" } else { "Reply" },
            indented(&self.response),
        )
    }
}

impl Receive {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let mut reading = Reading::files(self.paths, self.options.resolve(desk, Purpose::Requests));
        let tally = desk.intake().receive(&mut reading).await?;
        reading.finish(output, |account, output| {
            let Tally { added, known, automatic, joined, .. } = tally;
            let mut value = account.json(tally);
            value["automatic"] = automatic.into();
            value["joined"] = joined.into();
            let mut text = format!("Added {}; {known} already known.", count(added, "request"));
            if joined > 0 {
                text +=
                    &format!("\nShown under an earlier request of their conversation: {joined}.");
            }
            if automatic > 0 {
                let mails = count(automatic, "automatic mail");
                text += &format!("\nSet aside {mails}, which `replydesk queue --all` lists.");
            }
            output.report(&value, || text + &account.left_out())
        })
    }
}

impl Export {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        if matches!(self.format, Format::Csv) {
            output.data(export::CSV_HEADING)?;
        }
        for pair in desk.pairs().await? {
            let line = export::Line::new(&pair.inquiry, &pair.response, pair.needs_quotes);
            match self.format {
                Format::Jsonl => output.json_line(&serde_json::to_string(&line)?)?,
                Format::Csv => output.data(&line.csv())?,
            }
        }
        Ok(())
    }
}
