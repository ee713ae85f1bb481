//! `doctor`.

use anyhow::{Result, ensure};

use super::output::Output;
use crate::{desk::Desk, printable::count};

pub(super) async fn run(desk: &Desk, output: &mut Output) -> Result<()> {
    let checks = desk.courier().check_up().await;
    for check in &checks {
        let verdict = match (check.ok, check.is_set) {
            (false, _) => "FAILED",
            (_, true) => "ok",
            (_, false) => "unset",
        };
        output.report(check, || format!("{verdict:<7} {:<8} {}", check.check, check.detail))?;
    }
    output.flush()?;
    let failed = checks.iter().filter(|check| !check.ok).count();
    ensure!(failed == 0, "{} failed", count(failed, "check"));
    Ok(())
}
