//! `train`, and the progress that any command shows when it has to train.

use std::{sync::OnceLock, time::Duration};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::json;

use super::output::Output;
use crate::{
    desk::Desk,
    printable::count,
    suggest::{Engine, Stage},
};

pub(super) const CANNOT_ESTIMATE: &str =
    "There is too little history to estimate yet, so no reply is called ready.";

pub(super) async fn run(desk: &Desk, output: &mut Output) -> Result<()> {
    let engine = desk.train(&progress()).await?;
    let (pairs, experiences) = (engine.pairs(), engine.experiences());
    let value =
        json!({"pairs": pairs, "experiences": experiences, "can_estimate": engine.can_estimate()});
    Ok(output.report(&value, || {
        let trained = format!("Trained on {}", count(pairs, "pair"));
        match engine.can_estimate() {
            true => format!("{trained}, with {}.", count(experiences, "experience")),
            false => format!("{trained}. {CANNOT_ESTIMATE}"),
        }
    })?)
}

/// An engine that knows every pair, trained now if need be.
pub(super) async fn engine(desk: &Desk) -> Result<Engine> {
    Ok(desk.engine(&progress()).await?)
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
