//! `doctor`.

use anyhow::{Result, ensure};

use super::{encoder, output::Output};
use crate::{
    desk::{Desk, Encoder, log, mailbox::Check},
    printable::count,
};

const LAST_ERRORS: usize = 5;

pub(super) async fn run(desk: &Desk, output: &mut Output) -> Result<()> {
    let mut checks = desk.courier().check_up().await;
    checks.push(check_encoder(desk).await?);
    checks.push(Check::new("drafting", desk.drafter().try_out().await, "nothing is drafted"));
    for check in &checks {
        let verdict = match (check.ok, check.is_set) {
            (false, _) => "FAILED",
            (_, true) => "ok",
            (_, false) => "unset",
        };
        output.report(check, || format!("{verdict:<7} {:<8} {}", check.check, check.detail))?;
    }
    let errors = log::last_errors(desk.folder(), LAST_ERRORS);
    if !errors.is_empty() {
        // They are past, so they fail nothing.
        let check = Check { check: "log", ok: true, is_set: true, detail: errors.join("\n") };
        let file = desk.folder().join(log::FILE);
        output.report(&check, || {
            format!("\nThe last errors in {}:\n{}", file.display(), check.detail)
        })?;
    }
    output.flush()?;
    let failed = checks.iter().filter(|check| !check.ok).count();
    ensure!(failed == 0, "{} failed", count(failed, "check"));
    Ok(())
}

/// Reads the whole model and has it encode a text.
async fn check_encoder(desk: &Desk) -> Result<Check> {
    let encoder = desk.encoding().encoder().await?;
    let found = match &encoder {
        Encoder::Ready(embeddings) => Some(embeddings.check()),
        Encoder::Unusable(error) => Some(Err(error.clone())),
        Encoder::Off | Encoder::NotFetched => None,
    };
    let about = encoder::describe(&encoder);
    Ok(Check::new("encoder", found.map(|found| found.map(|()| about.clone())), &about))
}
