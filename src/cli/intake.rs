//! `import`, `receive` and `export`.

use std::{
    cell::Cell,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;

use super::output::{Output, tell};
use crate::{
    desk::{Desk, Tally},
    import::{Record, jsonl},
    printable::count,
};

#[derive(Debug, Args)]
pub(super) struct Import {
    /// JSON Lines files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Receive {
    /// JSON Lines files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Export {}

impl Import {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let skipped = Cell::new(0);
        let tally = desk.import(read(&self.paths, &skipped)?).await?;
        report(output, tally, skipped.get(), "pair")
    }
}

impl Receive {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let skipped = Cell::new(0);
        let tally = desk.receive(read(&self.paths, &skipped)?).await?;
        report(output, tally, skipped.get(), "request")
    }
}

impl Export {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        for pair in desk.pairs().await? {
            let mut line = Vec::new();
            jsonl::write(&mut line, &pair.inquiry, &pair.response)?;
            output.json_line(str::from_utf8(&line)?)?;
        }
        Ok(())
    }
}

/// The records of every file. Those that cannot be read are reported as they come, and counted.
pub(super) fn read<'a>(
    paths: &[PathBuf],
    skipped: &'a Cell<usize>,
) -> Result<impl Iterator<Item = Record> + use<'a>> {
    let open = |path: &PathBuf| -> Result<(Box<dyn Read>, &'static str)> {
        if path == Path::new("-") {
            return Ok((Box::new(io::stdin()), "standard input"));
        }
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok((Box::new(file), path.display().to_string().leak()))
    };
    let inputs = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
    let records = inputs.into_iter().flat_map(|(input, name)| jsonl::read(input, name));
    Ok(records.filter_map(|record| {
        let skip = |reason| {
            skipped.set(skipped.get() + 1);
            tell(reason);
        };
        record.map_err(skip).ok()
    }))
}

fn report(output: &mut Output, tally: Tally, skipped: usize, noun: &str) -> Result<()> {
    let Tally { added, known, unanswered } = tally;
    if skipped > 0 {
        tell(format_args!("Skipped {}.", count(skipped, "record")));
    }
    ensure!(skipped == 0 || tally != Tally::default(), "no record could be read");
    let value =
        json!({"added": added, "known": known, "unanswered": unanswered, "skipped": skipped});
    Ok(output.report(&value, || {
        let mut text = format!("Added {}; {known} already known", count(added, noun));
        if unanswered > 0 {
            text += &format!("; {unanswered} with no reply, which `receive` would queue");
        }
        text + "."
    })?)
}
