//! `evaluate`: how well the desk's own past requests would have been answered.

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::Output;
use crate::{
    desk::Desk,
    evaluate::{Protocol, Report, evaluate},
};

#[derive(Debug, Args)]
pub(super) struct Evaluate {
    /// Answer in date order, learn every reply at once, and compare with simpler ways
    #[arg(long, conflicts_with = "published")]
    replay: bool,
    /// Use the methods and the shuffled folds exactly as the papers give them
    #[arg(long)]
    published: bool,
}

impl Evaluate {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let protocol = match self {
            Self { replay: true, .. } => Protocol::Replay,
            Self { published: true, .. } => Protocol::Published,
            Self { .. } => Protocol::Folds,
        };
        let report = evaluation(desk, protocol).await?;
        Ok(output.report(&report, || report.to_string().trim_end().to_owned())?)
    }
}

/// Evaluates on the desk's pairs, with a progress bar that clears itself.
pub(super) async fn evaluation(desk: &Desk, protocol: Protocol) -> Result<Report> {
    let style = ProgressStyle::with_template("Evaluating {wide_bar} {pos}/{len}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let progress = move |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    Ok(evaluate(desk.pairs().await?, protocol, &desk.training(), &desk.seat(), &progress)?)
}
