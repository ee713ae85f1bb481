//! The two ways into the screen: on the user's desk, and on the demo's.

use std::fs;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{sync, tell};
use crate::{
    demo,
    desk::{Desk, SETTINGS_FILE},
    printable::count,
    tui,
};

pub(super) async fn run(desk: &Desk) -> Result<()> {
    let summary = tui::run(desk).await?;
    summary.failures.iter().for_each(|failure| tell(format_args!("replydesk: {failure}")));
    if summary.saved > 0 {
        let replies = count(summary.saved, "reply");
        tell(format_args!("{replies} saved, not sent: {}", desk.outbox().folder().display()));
    }
    if desk.outbox().has_mail_due().await? {
        tell("Sending the last replies…");
        sync::last_round(desk).await?;
    }
    Ok(())
}

pub(super) async fn demo(operator: Option<String>) -> Result<()> {
    tui::check_terminal()?;
    let folder = tempfile::Builder::new().prefix("replydesk-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder for the demo")?;
    fs::write(folder.path().join(SETTINGS_FILE), demo::SETTINGS)?;
    let desk = Desk::open_apart(folder.path(), Desk::personal_settings_file(), operator).await?;
    let desk = desk.with_encoders(Desk::encoders_folder());

    demo::fill(&desk, Timestamp::now()).await?;
    let shift = tui::run(&desk).await;
    desk.close().await;
    shift?;
    tell("That desk was fictional, with model-written mail. Nothing was sent or kept.");
    Ok(())
}
