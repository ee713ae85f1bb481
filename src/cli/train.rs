//! `train`, and the progress that any command shows when it has to train.

use std::{
    env, io,
    process::{Command, Stdio},
    sync::OnceLock,
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::json;

use super::{
    encoder,
    output::{Output, tell},
};
use crate::{
    desk::{Desk, Freshness},
    printable::count,
    suggest::{Engine, Stage},
};

pub(super) const CANNOT_ESTIMATE: &str =
    "There is too little history to estimate yet, so no reply is called ready.";

#[derive(Debug, Args)]
pub(super) struct Train {
    /// Keep the model unless enough is new to be worth training again
    #[arg(long)]
    if_due: bool,
}

impl Train {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let models = desk.models();
        let engine = if self.if_due {
            // Commands have a model that knows every pair while the long encoding goes on.
            let engine = models.current(&progress()).await?;
            while models.lacks_vectors().await? {
                models.encode_more(&|_, _| {}).await?;
            }
            engine
        } else {
            encoder::offer(desk, output).await?;
            encoder::encode_all(desk).await?;
            models.train(&progress()).await?
        };
        let (pairs, experiences) = (engine.pairs(), engine.experiences());
        let value = json!({"pairs": pairs, "experiences": experiences, "can_estimate": engine.can_estimate()});
        Ok(output.report(&value, || {
            let trained = format!("Trained on {}", count(pairs, "pair"));
            match engine.can_estimate() {
                true => format!("{trained}, with {}.", count(experiences, "experience")),
                false => format!("{trained}. {CANNOT_ESTIMATE}"),
            }
        })?)
    }
}

/// An engine to answer with now. Any long retraining that is due goes on in the background.
pub(super) async fn engine(desk: &Desk) -> Result<Engine> {
    let models = desk.models();
    let (engine, freshness) = models.at_hand(&progress()).await?;
    if freshness == Freshness::Current && encoder::encode_in_background(desk).await? {
        tell("The history is still being encoded, so some of it is matched by words only.");
    }
    if let Freshness::RetrainingDue { unlearned } = freshness {
        if unlearned > 0 {
            let pairs = count(unlearned, "new pair");
            tell(format_args!("This leaves out {pairs}, until the model has been retrained."));
        }
        if models.book_background_training()?
            && let Err(error) = start_in_background(desk)
        {
            tracing::warn!(%error, "cannot start a training in the background");
            return Ok(models.current(&progress()).await?);
        }
    }
    Ok(engine)
}

/// Keeps the engine of a command that runs for long in step with the desk.
pub(super) async fn refresh(desk: &Desk, in_use: &mut Engine) -> Result<()> {
    let models = desk.models();
    let is_replaced = match models.catch_up(in_use).await? {
        Freshness::Current | Freshness::RetrainingDue { unlearned: 0 } => false,
        Freshness::RetrainingDue { .. } => models.has_newer_than(in_use).await?,
        Freshness::Superseded => true,
    };
    if is_replaced {
        *in_use = engine(desk).await?;
    }
    Ok(())
}

/// The process outlives this one, and holds none of its pipes open.
pub(super) fn start_in_background(desk: &Desk) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("--desk").arg(desk.folder()).args(["train", "--if-due"]);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // A command that runs for weeks must not collect dead processes.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Shows nothing until training starts, and clears itself when dropped.
pub(super) fn progress() -> impl Fn(Stage) + Sync {
    let spinner = OnceLock::new();
    move |stage| {
        let spinner = spinner.get_or_init(|| {
            let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        let (step, steps) = (stage as usize + 1, Stage::ALL.len());
        spinner.set_message(format!("Training, step {step} of {steps}: {}", stage.label()));
    }
}
