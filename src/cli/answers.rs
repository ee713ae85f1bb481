//! `answers`: proposing, approving and keeping the desk's approved answers.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use encoding_rs::Encoding;
use serde_json::json;

use super::{
    input::text_in,
    intake::encoding,
    output::{Output, indented, tell},
    request_id, train,
};
use crate::{
    desk::{Approval, ApprovalError, Desk, Proposal, RequestId},
    import::{TextOptions, Texts, canned_replies},
    printable::count,
    records::NewAnswer,
    text::placeholders,
};

/// So many faults are told one by one.
const MOST_TOLD: usize = 20;

#[derive(Debug, Subcommand)]
#[command(after_help = "Examples:
  replydesk answers propose --json > proposed.jsonl
  replydesk answers import proposed.jsonl macros.csv
  replydesk answers edit 'Late refund' --text-file refund.txt
  replydesk accept 42 --answer 'Late refund'")]
pub(super) enum Answers {
    /// Print the answers worth approving, best first; stores nothing
    Propose,
    /// Approve what `answers propose --json` prints, or canned replies; safe to repeat
    Import {
        /// Tables, JSON, text files or folders of them, or - for standard input
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        columns: ColumnOptions,
    },
    /// Print the approved answers, with their track records
    List,
    /// Approve proposed answers, or trust again one whose track record has fallen
    Approve {
        /// Their names
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
    /// Keep proposed answers, and those like them, from being proposed again
    Reject {
        /// Their names
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
    /// Take back every rejection
    Reconsider,
    /// Change an approved answer's text or examples
    Edit {
        /// Its name
        name: String,
        /// The file with its new text, or - for standard input
        #[arg(long, value_name = "FILE", required_unless_present = "examples")]
        text_file: Option<PathBuf>,
        /// One more request that it answers; repeatable
        #[arg(long = "example", value_name = "REQUEST")]
        examples: Vec<String>,
    },
    /// Give an approved answer another name
    Rename {
        /// Its name now
        name: String,
        /// Its new name
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        new_name: String,
    },
    /// Stop offering an approved answer
    Remove {
        /// Its name
        name: String,
    },
    /// Put your reply to a request before the trainers, to become an answer
    Nominate {
        /// The request's number
        #[arg(value_parser = request_id)]
        id: RequestId,
        /// What to call it [default: the opening of one of its sentences]
        #[arg(long)]
        name: Option<String>,
        /// The file with the text [default: your draft, or else the reply that was sent]
        #[arg(long, value_name = "FILE")]
        text_file: Option<PathBuf>,
    },
}

#[derive(Debug, Args)]
pub(super) struct ColumnOptions {
    /// In a table, the column with each name or title
    #[arg(long, value_name = "COLUMN")]
    name: Option<String>,
    /// In a table, the column with each text
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

impl From<ColumnOptions> for TextOptions {
    fn from(ColumnOptions { name, text, encoding }: ColumnOptions) -> Self {
        Self { name, text, encoding }
    }
}

/// Tells what could not be read. The rest is imported, and the command then fails.
#[derive(Default)]
pub(super) struct Faults(usize);

impl Faults {
    fn tell(&mut self, fault: impl std::fmt::Display) {
        self.0 += 1;
        if self.0 <= MOST_TOLD {
            tell(fault);
        }
    }

    pub fn take<T>(&mut self, path: &Path, texts: Texts<T>) -> Vec<(String, T)> {
        texts.skipped.iter().for_each(|skipped| self.tell(skipped));
        if texts.withheld > 0 {
            tell(format_args!(
                "{}: left out {} as inactive, internal or drafts",
                path.display(),
                texts.withheld
            ));
        } else if texts.found.is_empty() && texts.skipped.is_empty() {
            tell(format_args!(
                "{}: it holds no .txt, .md or .html text, and no row",
                path.display()
            ));
        }
        texts.found
    }

    pub fn finish(self, output: &mut Output) -> Result<()> {
        output.flush()?;
        ensure!(
            self.0 == 0,
            "{} could not be imported; mend that and import again",
            count(self.0, "item")
        );
        Ok(())
    }
}

impl Answers {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let approvals = desk.approvals();
        match self {
            Self::Propose => propose(desk, output).await,
            Self::Import { paths, columns } => import(desk, &paths, &columns.into(), output).await,
            Self::List => list(desk, output).await,
            Self::Approve { names } => approve(desk, &names, output).await,
            Self::Reject { names } => {
                let all = proposals(desk).await?;
                for one in
                    names.iter().map(|name| proposed(&all, name)).collect::<Result<Vec<_>, _>>()?
                {
                    approvals.reject(one).await?;
                    output.report(&json!({"name": one.name, "rejected": true}), || {
                        format!("Rejected {:?}.", one.name)
                    })?;
                }
                Ok(())
            }
            Self::Reconsider => {
                let taken_back = approvals.reconsider().await?;
                let text = || format!("Took back {}.", count(taken_back, "rejection"));
                Ok(output.report(&json!({"taken_back": taken_back}), text)?)
            }
            Self::Edit { name, text_file, examples } => {
                let mut answer = NewAnswer::from(&approvals.get(&name).await?);
                answer.text = text_in(text_file.as_deref())?.unwrap_or(answer.text);
                answer.examples.extend(examples);
                report("Changed", &approvals.edit(&name, answer).await?, output)
            }
            Self::Rename { name, new_name } => {
                let answer = NewAnswer { name: new_name, ..(&approvals.get(&name).await?).into() };
                report("It is now called", &approvals.edit(&name, answer).await?, output)
            }
            Self::Remove { name } => report("Removed", &approvals.remove(&name).await?, output),
            Self::Nominate { id, name, text_file } => {
                nominate(
                    desk,
                    id,
                    &name.unwrap_or_default(),
                    text_in(text_file.as_deref())?,
                    output,
                )
                .await
            }
        }
    }
}

fn report(verb: &str, answer: &Approval, output: &mut Output) -> Result<()> {
    Ok(output.report(answer, || format!("{verb} {:?}.", answer.name))?)
}

async fn proposals(desk: &Desk) -> Result<Vec<Proposal>> {
    Ok(desk.approvals().proposals(&train::engine(desk).await?).await?)
}

fn proposed<'a>(all: &'a [Proposal], name: &str) -> Result<&'a Proposal, ApprovalError> {
    let found = all.iter().find(|one| one.name.to_lowercase() == name.trim().to_lowercase());
    found.ok_or_else(|| ApprovalError::NotProposed(name.to_owned()))
}

async fn propose(desk: &Desk, output: &mut Output) -> Result<()> {
    let all = proposals(desk).await?;
    if all.is_empty() {
        tell("Nothing is left to propose: no other reply recurs in recent mail.");
    }
    for one in all {
        let brief =
            || Proposal { examples: one.examples.iter().take(3).cloned().collect(), ..one.clone() };
        output.report(&one, || format!("{}\n", brief().document()))?;
    }
    Ok(())
}

async fn import(
    desk: &Desk,
    paths: &[PathBuf],
    options: &TextOptions,
    output: &mut Output,
) -> Result<()> {
    let (mut faults, mut answers) = (Faults::default(), Vec::new());
    for path in paths {
        for (place, answer) in faults.take(path, canned_replies(path, options)) {
            match answer.tidied() {
                Ok(answer) => answers.push(answer),
                Err(error) => faults.tell(format_args!("{place}: {error}")),
            }
        }
    }
    let mut unknown = Vec::new();
    for NewAnswer { text, .. } in &answers {
        unknown.extend(
            placeholders(text).into_iter().filter(|it| it.1.is_none()).map(|it| &text[it.0]),
        );
    }
    unknown.sort_unstable();
    unknown.dedup();
    if !unknown.is_empty() {
        let some = unknown[..unknown.len().min(MOST_TOLD)].join(", ");
        tell(format_args!("Operators must fill these in before sending: {some}"));
    }
    let done = desk.approvals().import(answers).await?;
    output.report(&done, || done.message())?;
    faults.finish(output)
}

async fn list(desk: &Desk, output: &mut Output) -> Result<()> {
    let all = desk.approvals().list().await?;
    if all.is_empty() {
        tell("No answer is approved; `replydesk answers propose` shows which are worth it.");
    }
    for one in all {
        output.report(&one, || {
            format!("{}\n", Approval { examples: Vec::new(), ..one.clone() }.document())
        })?;
    }
    Ok(())
}

async fn approve(desk: &Desk, names: &[String], output: &mut Output) -> Result<()> {
    let (approvals, all) = (desk.approvals(), proposals(desk).await?);
    for name in names {
        let approval = match (proposed(&all, name), approvals.get(name).await) {
            (Ok(proposal), _) => approvals.approve(proposal.into(), Some(proposal)).await?,
            (_, Ok(known)) if known.trusted => known,
            (_, Ok(_)) => approvals.renew(name).await?,
            (Err(unknown), _) => return Err(unknown.into()),
        };
        report("Approved", &approval, output)?;
    }
    Ok(())
}

async fn nominate(
    desk: &Desk,
    id: RequestId,
    name: &str,
    text: Option<String>,
    output: &mut Output,
) -> Result<()> {
    let (request, approvals) = (desk.request(id).await?, desk.approvals());
    let draft = desk.draft(id).await?.map(|draft| draft.text);
    let text = match text.or(draft) {
        Some(text) => text,
        None => approvals.reply_to(id).await?,
    };
    let NewAnswer { name, text, .. } =
        approvals.propose(&train::engine(desk).await?, &request, name, &text).await?;
    let told =
        || format!("Proposed {name:?}, which a trainer can now approve:\n{}", indented(&text));
    Ok(output.report(&json!({"name": name, "text": text}), told)?)
}
