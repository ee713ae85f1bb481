//! `import`, `receive` and `export`.

mod options;
mod reading;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

pub(super) use options::ReadOptions;
pub(super) use reading::Reading;

use super::output::{Output, indented};
use crate::{
    desk::{Desk, ImportId, Tally, when},
    import::{Purpose, Record, export},
    printable::{self, count},
    records::Inquiry,
};
pub(super) use options::encoding;

/// How many pairs a dry run shows.
const SAMPLES: usize = 5;

const REMEMBERED: &str = "\nThe staff are remembered for later commands, until this is taken back.";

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
  replydesk receive Inbox.mbox Sent.mbox --staff @example.com --since 2025-03-01
  replydesk receive --undo")]
pub(super) struct Receive {
    /// Anything that `import` reads
    #[arg(required_unless_present_any = ["list", "undo"], value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// List the runs that can be taken back
    #[arg(long, conflicts_with_all = ["paths", "undo"])]
    list: bool,
    /// Take a run back, but for the requests that have been worked on [default: the latest]
    #[arg(long, value_name = "NUMBER", conflicts_with = "paths")]
    undo: Option<Option<i64>>,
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
        let staff = self.options.staff.clone();
        let mut reading =
            Reading::files(self.paths, self.options.resolve(desk, Purpose::History).await?);
        let mut samples = Vec::new();
        let tally = if self.dry_run {
            let keep = |record: &Record| {
                samples.extend(Sample::of(record).filter(|_| samples.len() < SAMPLES));
            };
            desk.intake().dry_run_import(reading.by_ref().inspect(keep)).await?
        } else {
            desk.intake().import(&mut reading).await?
        };
        let is_remembered = !self.dry_run && desk.intake().remember_staff(tally, &staff).await?;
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
            if is_remembered {
                text += REMEMBERED;
            }
            if let Some(advice) = account.advice().filter(|_| added + known == 0) {
                text += &format!("\n{advice}");
                value["advice"] = advice.into();
            }
            if let Some(import) = import {
                text += &format!("\n`replydesk import --undo {import}` takes this import back.");
            }
            value["import"] = json!(import);
            if self.dry_run {
                value["samples"] = samples.iter().map(Sample::json).collect();
            }
            output.report(&value, || text)
        })?;
        if self.dry_run { Ok(()) } else { super::encoder::offer(desk, output).await }
    }
}

async fn list(desk: &Desk, output: &mut Output) -> Result<()> {
    let imports = desk.intake().imports().await?;
    if imports.is_empty() {
        super::tell("Nothing has been imported.");
    }
    for import in imports {
        let what = format!("{} from {}", count(import.pairs, "pair"), import.source);
        let line = run_line(desk, import.id, import.date, &import.operator, &what).await?;
        output.report(&import, || line)?;
    }
    Ok(())
}

async fn list_receipts(desk: &Desk, output: &mut Output) -> Result<()> {
    let receipts = desk.intake().receipts().await?;
    if receipts.is_empty() {
        super::tell("Nothing has been received from files.");
    }
    for receipt in receipts {
        let what = format!("{} from {}", count(receipt.requests, "request"), receipt.source);
        let line = run_line(desk, receipt.id, receipt.date, &receipt.operator, &what).await?;
        output.report(&receipt, || line)?;
    }
    Ok(())
}

async fn run_line(
    desk: &Desk,
    id: ImportId,
    date: Timestamp,
    operator: &str,
    what: &str,
) -> Result<String> {
    let date = when::minute(date, &TimeZone::system());
    let staff = desk.intake().staff_of(id).await?;
    let staff =
        if staff.is_empty() { String::new() } else { format!("; staff: {}", staff.join(", ")) };
    Ok(format!("{id:>3}  {date}  {operator}  {what}{staff}"))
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
        if self.list {
            return list_receipts(desk, output).await;
        }
        if let Some(number) = self.undo {
            let (receipt, removed) = desk.intake().take_back_receipt(number.map(ImportId)).await?;
            let (id, kept, source) = (receipt.id, receipt.requests - removed, &receipt.source);
            let mut text =
                format!("Took back run {id}: {} from {source}.", count(removed, "request"));
            if kept > 0 {
                text += &format!("\nKept, since somebody has worked on them: {kept}.");
            }
            return Ok(
                output.report(&json!({"id": id, "removed": removed, "kept": kept}), || text)?
            );
        }
        let staff = self.options.staff.clone();
        let mut reading =
            Reading::files(self.paths, self.options.resolve(desk, Purpose::Requests).await?);
        let tally = desk.intake().receive(&mut reading).await?;
        let is_remembered = desk.intake().remember_staff(tally, &staff).await?;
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
            text += &account.left_out();
            if is_remembered {
                text += REMEMBERED;
            }
            if let Some(run) = tally.import {
                text += &format!("\n`replydesk receive --undo {run}` takes this back.");
            }
            value["run"] = json!(tally.import);
            output.report(&value, || text)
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
