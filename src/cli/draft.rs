//! `draft`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use super::{
    input::text_in,
    output::{Output, tell},
    request_id, train,
};
use crate::{
    desk::{ARTICLES_SHOWN, Basis, Desk, Draft, Options, Request, RequestId},
    drafting::{Drafted, Tie, Wish},
    printable,
    suggest::{Hold, Sentence},
};

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk draft 42
  replydesk draft 42 --instruction 'in French'
  replydesk draft 42 --notes-file notes.txt
  replydesk draft 42 --print-prompt")]
pub(super) struct WriteDraft {
    /// The request's number
    #[arg(value_parser = request_id)]
    id: RequestId,
    /// Tell the model something, such as "shorter" or "in French"
    #[arg(long, value_name = "TEXT")]
    instruction: Option<String>,
    /// Have the rough notes in this file written out, or - for standard input
    #[arg(long, value_name = "FILE")]
    notes_file: Option<PathBuf>,
    /// Print exactly what the model would be given, and give it nothing
    #[arg(long)]
    print_prompt: bool,
}

impl WriteDraft {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let drafter = desk.drafter();
        drafter.check_is_on()?;
        let request = desk.request(self.id).await?;
        let notes = text_in(self.notes_file.as_deref())?.unwrap_or_default();
        let wish =
            Wish { instruction: self.instruction.unwrap_or_default(), notes, ..Wish::default() };
        let engine = train::engine(desk).await?;
        let articles = desk.articles_for(&engine, &mut None, &request, ARTICLES_SHOWN).await?;
        let brief = drafter.brief(&engine, &request, &articles, &wish).await?;
        if self.print_prompt {
            let prompt = brief.prompt();
            return Ok(output
                .report(&json!({"id": self.id, "messages": prompt.messages()}), || {
                    prompt.to_string()
                })?);
        }
        request.check_unfinished()?;
        let drafted = drafter.write(self.id, &brief, progress()?).await?;
        let is_kept = keep(desk, &request, &drafted).await?;
        output.report(&describe(self.id, &drafted, is_kept), || drafted.reply.text())?;
        output.flush()?;
        if !output.is_json() {
            remarks(&drafted, is_kept).iter().for_each(tell);
        }
        Ok(())
    }
}

/// Shows the latest words in a terminal, and clears itself when dropped.
fn progress() -> Result<impl FnMut(String)> {
    let style = ProgressStyle::with_template("{spinner} Drafting: {wide_msg}")?;
    let spinner =
        ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    if io::stderr().is_terminal() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    Ok(move |text: String| {
        spinner.set_message(printable::line(
            &text[text.floor_char_boundary(text.len().saturating_sub(60))..],
            60,
        ));
    })
}

/// Makes it the operator's draft on the screen, unless that holds words of their own, or a
/// colleague has the request.
async fn keep(desk: &Desk, request: &Request, drafted: &Drafted) -> Result<bool> {
    let old = desk.draft(request.id).await?;
    let is_typed = |old: &Draft| !old.basis.is_drafted || old.text != old.basis.reply.text();
    if old.as_ref().is_some_and(is_typed) || request.claimant_other_than(desk.operator()).is_some()
    {
        return Ok(false);
    }
    let options =
        old.map_or_else(|| Options::for_request(request, desk.settings()), |old| old.options);
    desk.set_draft(request.id, Some(&Draft::new(Basis::from(drafted), options))).await?;
    Ok(true)
}

/// That a sentence has no source shows in its `source`, so it is not among the holds here.
fn describe(id: RequestId, drafted: &Drafted, is_kept: bool) -> Value {
    let sentence = |(sentence, tie): (&Sentence, &Tie)| {
        let marks = sentence.marks.iter().filter(|mark| mark.hold != Hold::Unsourced);
        let marks =
            marks.map(|mark| json!({"hold": mark.hold, "text": sentence.text[mark.range.clone()]}));
        let source = if let Tie::Source(source) = tie { Some(source) } else { None };
        json!({"text": sentence.text, "source": source, "unsourced": *tie == Tie::Unsourced, "marks": marks.collect::<Vec<_>>()})
    };
    let mut holds = drafted.reply.holds();
    holds.retain(|&hold| hold != Hold::Unsourced);
    json!({
        "id": id, "text": drafted.reply.text(), "ready": false, "holds": holds, "saved": is_kept,
        "sources": drafted.sources().iter().map(|source| &source.name).collect::<Vec<_>>(),
        "sentences": drafted.reply.sentences.iter().zip(&drafted.ties).map(sentence).collect::<Vec<_>>(),
    })
}

fn remarks(drafted: &Drafted, is_kept: bool) -> Vec<String> {
    let mut lines = vec![String::new()];
    let sources: Vec<_> = drafted.sources().iter().map(|source| source.to_string()).collect();
    lines.extend((!sources.is_empty()).then(|| format!("Sources: {}", sources.join(", "))));
    for hold in drafted.reply.holds() {
        lines.push(format!("Hold, {}: {}", hold.label(), hold.advice()));
        for sentence in &drafted.reply.sentences {
            let marks = sentence.marks.iter().filter(|mark| mark.hold == hold);
            lines.extend(marks.map(|mark| {
                format!("    {}", printable::excerpt(&sentence.text[mark.range.clone()], 100))
            }));
        }
    }
    lines.push(match is_kept {
        true => "Nothing was sent. This is now your draft on the screen.".to_owned(),
        false => "Nothing was sent, and what is being written on the screen was left as it is."
            .to_owned(),
    });
    lines
}
