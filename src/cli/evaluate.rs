//! `evaluate`: how well the desk's own past requests would have been answered.

use anyhow::Result;
use clap::Args;

use super::{
    encoder,
    output::{Output, bar},
};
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
        if protocol != Protocol::Published {
            encoder::offer(desk, output).await?;
            encoder::encode_all(desk).await?;
        }
        let report = evaluation(desk, protocol).await?;
        Ok(output.report(&report, || report.to_string().trim_end().to_owned())?)
    }
}

/// Evaluates on the desk's pairs, with a progress bar that clears itself.
pub(super) async fn evaluation(desk: &Desk, protocol: Protocol) -> Result<Report> {
    let pairs = desk.pairs().await?;
    let training = match protocol {
        Protocol::Published => desk.training(),
        _ => desk.models().training(&pairs).await?,
    };
    let bar = bar("Evaluating {wide_bar} {pos}/{len}");
    let progress = |done: usize, total: usize| bar(done as u64, total as u64);
    Ok(evaluate(pairs, protocol, &training, &desk.seat(), &progress)?)
}
