//! Reading as the user sees it: progress, a message for each fault, and the closing account.

use std::{collections::BTreeMap, fmt::Write, io, path::PathBuf};

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use crate::{
    cli::output::{Output, tell},
    desk::Tally,
    import::{self, Event, LeftOut, LikelyStaff, Options, Record, jsonl},
    printable::count,
};

/// Past this many, faults of one kind are only counted.
const MOST_SHOWN: usize = 50;

/// The records in some files. Everything else that reading reports goes into its account.
pub(in crate::cli) struct Reading {
    events: Box<dyn Iterator<Item = Event>>,
    progress: ProgressBar,
    account: Account,
}

/// What was read but not handed on.
#[derive(Default)]
pub(in crate::cli) struct Account {
    records: usize,
    left_out: BTreeMap<LeftOut, usize>,
    /// By the kind of fault.
    skipped: BTreeMap<&'static str, usize>,
    refused_files: usize,
    likely_staff: Vec<LikelyStaff>,
    no_staff_known: bool,
}

impl Reading {
    pub fn files(paths: Vec<PathBuf>, options: Options) -> Self {
        let progress = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        let reading = Self::new(import::events(paths, options), progress);
        reading.style("{spinner} Reading {msg}");
        reading
    }

    /// JSON Lines on standard input, each handed on as soon as it is complete.
    pub fn live() -> Self {
        let records = jsonl::read(io::stdin(), "standard input");
        Self::new(
            records.map(|one| one.map_or_else(Event::Skipped, Event::Record)),
            ProgressBar::hidden(),
        )
    }

    fn new(events: impl Iterator<Item = Event> + 'static, progress: ProgressBar) -> Self {
        Self { events: Box::new(events), progress, account: Account::default() }
    }

    /// For a command that prints results while it reads.
    pub fn without_progress(self) -> Self {
        Self { progress: ProgressBar::hidden(), ..self }
    }

    fn style(&self, template: &str) {
        self.progress
            .set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    }

    /// Ends with `report`, unless nothing could be done. A file that was refused is a failure.
    pub fn finish(
        self,
        output: &mut Output,
        report: impl FnOnce(&Account, &mut Output) -> io::Result<()>,
    ) -> Result<()> {
        self.progress.finish_and_clear();
        let account = self.account;
        let skipped: usize = account.skipped.values().sum();
        if skipped > 0 {
            let kinds =
                account.skipped.iter().map(|(kind, n)| format!("{n} {}", kind.replace('_', " ")));
            let kinds = kinds.collect::<Vec<_>>().join(", ");
            tell(format_args!("Skipped {}: {kinds}.", count(skipped, "record")));
        }
        let any_read = account.records > 0 || !account.left_out.is_empty();
        let failed = account.refused_files > 0 || account.no_staff_known;
        if account.records > 0 || !failed && (any_read || skipped == 0) {
            report(&account, output)?;
            output.flush()?;
        }
        ensure!(
            account.refused_files == 0,
            "{} could not be read",
            count(account.refused_files, "file")
        );
        if account.no_staff_known {
            bail!(
                "none of these messages is from known staff, so no reply could be paired.\n{}",
                account.proposal()
            );
        } else if !account.likely_staff.is_empty() {
            tell(format_args!(
                "Not everyone who answered is known as staff.\n{}",
                account.proposal()
            ));
        }
        ensure!(any_read || skipped == 0, "no record could be read");
        Ok(())
    }
}

impl Iterator for Reading {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        loop {
            let event = self.events.next()?;
            let account = &mut self.account;
            match event {
                Event::Record(record) => {
                    account.records += 1;
                    if account.records.is_multiple_of(500) {
                        self.progress.set_message(count(account.records, "record"));
                    }
                    return Some(record);
                }
                Event::LeftOut(why) => *account.left_out.entry(why).or_default() += 1,
                Event::Skipped(fault) => {
                    let so_far = account.skipped.entry(fault.reason.key()).or_default();
                    *so_far += 1;
                    if *so_far <= MOST_SHOWN {
                        self.progress.suspend(|| tell(fault));
                    }
                }
                Event::Damaged(fault) => self.progress.suspend(|| tell(fault)),
                Event::Notice(notice) => self.progress.suspend(|| tell(notice)),
                Event::Refused(fault) => {
                    account.refused_files += 1;
                    self.progress.suspend(|| tell(fault));
                }
                Event::LikelyStaff { people, none_known } => {
                    (account.likely_staff, account.no_staff_known) = (people, none_known);
                }
                Event::Progress { step, done, total } => {
                    self.progress.set_prefix(step);
                    self.progress.set_length(total);
                    self.progress.set_position(done);
                    self.style("{prefix} {bar:30} {bytes} of {total_bytes} {msg}");
                }
            }
        }
    }
}

impl Account {
    /// A line for each reason why records were left out, each after a line break.
    pub fn left_out(&self) -> String {
        let mut text = if self.left_out.is_empty() { "" } else { "\nLeft out:" }.to_owned();
        for (why, number) in &self.left_out {
            write!(text, "\n{number:>8} {why}").ok();
        }
        text
    }

    /// Why an import gave no pair, going by what became of most records, and what to do about it.
    pub(super) fn advice(&self) -> Option<&'static str> {
        let has = |why| self.left_out.contains_key(&why);
        // Unanswered requests are the result of most causes, so any other reason says more.
        let telling = self.left_out.iter().filter(|(why, _)| **why != LeftOut::Unanswered);
        Some(match telling.max_by_key(|(_, number)| **number).map(|(why, _)| why) {
            Some(LeftOut::Date) => "Everything lies outside --since and --before; widen them.",
            Some(LeftOut::Author) => "--exclude has left everything out; name fewer people.",
            Some(LeftOut::NoRequest) if has(LeftOut::Unanswered) => {
                "No reply could be matched to a request. Check that the received and the sent mail \
                 are of the same mailbox and time, and that archived mail is among them."
            }
            Some(LeftOut::NoRequest) => {
                "Everything is from staff. Name the received mail in the same command or, if \
                 customers share the staff's domain, name the staff one by one."
            }
            Some(LeftOut::Internal) => {
                "No reply went to the customer who asked. If replies go to a group or list, set \
                 desk.address to its address."
            }
            Some(LeftOut::Automatic) => {
                "The mail looks automatic. If it came through the desk's own group or list, set \
                 desk.address to its address."
            }
            Some(LeftOut::Private) => {
                "The replies are marked as private or as a system's. If a column misleads, pass \
                 --private none or --role none."
            }
            Some(LeftOut::Discarded) => {
                "This is drafts or spam; name the received and the sent mail."
            }
            Some(LeftOut::Empty) => {
                "The text is empty; name its columns with --request and --response."
            }
            Some(_) | None if has(LeftOut::Unanswered) => {
                "No request has a reply. For mail, name the sent mail in the same command; for a \
                 table, name the column of replies with --response."
            }
            None if self.skipped.is_empty() => {
                "No message or row was found; check the path, or export again."
            }
            Some(_) | None => return None,
        })
    }

    /// The counts in the shape that scripts rely on.
    pub(super) fn json(&self, tally: Tally) -> Value {
        let left_out: BTreeMap<_, _> =
            self.left_out.iter().map(|(why, n)| (why.key(), n)).collect();
        json!({
            "added": tally.added,
            "known": tally.known,
            "unanswered": self.left_out.get(&LeftOut::Unanswered).unwrap_or(&0),
            "left_out": left_out,
            "skipped": self.skipped.values().sum::<usize>(),
            "skipped_by_reason": self.skipped,
        })
    }

    fn proposal(&self) -> String {
        if self.likely_staff.is_empty() {
            return "Name the Sent mail in the same command, and the staff with --staff ADDRESS \
                    or --staff @DOMAIN."
                .to_owned();
        }
        let mut text = "These answer like staff:".to_owned();
        let mut options = String::new();
        for LikelyStaff { who, answered } in &self.likely_staff {
            write!(text, "\n  {who} answered {}", count(*answered, "customer")).ok();
            // The line is there to be pasted into a shell, and strangers chose these addresses.
            if who.chars().all(|c| c.is_alphanumeric() || "@.+-_".contains(c))
                && !who.starts_with('-')
            {
                write!(options, " --staff {who}").ok();
            } else {
                write!(options, " --staff='{}'", who.replace('\'', r"'\''")).ok();
            }
        }
        format!(
            "{text}\nIf they are, add them to desk.staff in the settings, or run this again with:\n {options}"
        )
    }
}
