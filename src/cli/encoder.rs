//! `encoder fetch`, asking a person before a download, and what is said about the encoder.

use std::io::{self, IsTerminal};

use anyhow::Result;
use clap::Subcommand;

use super::{
    output::{Output, bar, tell},
    train::start_in_background,
};
use crate::desk::{Desk, Encoder, Fetched};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Download the sentence encoder that suits this desk, unless it is already there
    Fetch,
}

impl Command {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let Self::Fetch = self;
        let done = fetch(desk).await?;
        let next = match desk.models().lacks_vectors().await? {
            true => " `replydesk train` encodes the history now; otherwise it is done meanwhile.",
            false => "",
        };
        let state = if done.fetched { "ready" } else { "already here" };
        Ok(output.report(&done, || format!("The encoder {} is {state}.{next}", done.encoder))?)
    }
}

async fn fetch(desk: &Desk) -> Result<Fetched> {
    let progress = bar("Downloading {wide_bar} {decimal_bytes}/{decimal_total_bytes}");
    Ok(desk.encoding().fetch(&progress).await?)
}

/// Asks a person at a terminal, once, whether to download the encoder. A failure stops nothing.
pub(super) async fn offer(desk: &Desk, output: &mut Output) -> Result<()> {
    let streams =
        [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()];
    if streams.contains(&false) || output.is_json() {
        return Ok(());
    }
    desk.encoding().reconsider().await?;
    let Some(model) = desk.encoding().offer().await? else { return Ok(()) };
    output.flush()?;
    let size = model.megabytes().map(|size| format!(" ({size} MB)")).unwrap_or_default();
    tell(format_args!(
        "Suggestions are much better with a sentence encoder, which matches requests by meaning.\n\
         It runs on this machine, and no mail leaves it.\n\
         Download {}{size} from the model hub? [Y/n]",
        model.name()
    ));
    let mut answer = String::new();
    let is_answered = io::stdin().read_line(&mut answer)? > 0;
    if !is_answered || !["", "y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        tell("Suggestions go by words. `replydesk encoder fetch` downloads it at any time.");
    } else if let Err(error) = fetch(desk).await {
        tell(format_args!("replydesk: {error}"));
    }
    Ok(())
}

/// Gives every pair its vectors, however long that takes.
pub(super) async fn encode_all(desk: &Desk) -> Result<()> {
    if let Encoder::Unusable(error) = desk.encoding().encoder().await? {
        tell(format_args!("replydesk: going by words, because {error}"));
    }
    if desk.models().lacks_vectors().await? && desk.encoding().is_running()? {
        tell("Waiting for another replydesk, which is encoding the history…");
    }
    let progress = bar("Encoding {wide_bar} {pos}/{len} pairs, {eta} left");
    Ok(desk.models().encode_all(&|done, total| progress(done as u64, total as u64)).await?)
}

/// Has what lacks vectors encoded by a process of its own. Says whether there is any such thing.
pub(super) async fn encode_in_background(desk: &Desk) -> Result<bool> {
    let is_due = desk.models().lacks_vectors().await?;
    if is_due
        && !desk.encoding().is_running()?
        && let Err(error) = start_in_background(desk)
    {
        tracing::warn!(%error, "cannot start an encoding in the background");
    }
    Ok(is_due)
}

/// What suggestions go by, and what would change that.
pub(super) fn describe(encoder: &Encoder) -> String {
    match encoder {
        Encoder::Ready(embeddings) => {
            format!("{}, so requests are matched by meaning", embeddings.name())
        }
        Encoder::Off => "none, so requests are matched by words".to_owned(),
        Encoder::NotFetched => {
            "none yet, so requests are matched by words; `replydesk encoder fetch` downloads it"
                .to_owned()
        }
        Encoder::Unusable(error) => format!("none, so requests are matched by words: {error}"),
    }
}
