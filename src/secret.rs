//! Secrets that a command of the user's prints, so that none has to stand in a settings file.

use std::{process::Stdio, time::Duration};

use secrecy::SecretString;
use tokio::{process::Command, time::timeout};

/// The first line that a command prints, or a complaint that names its setting, `key`. Neither the
/// command nor its output is ever quoted.
pub async fn printed_by(
    key: &str,
    command: &str,
    patience: Duration,
) -> Result<SecretString, String> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut shell = Command::new(shell);
    shell.args([flag, command]).stdin(Stdio::null()).kill_on_drop(true);
    let fault = match timeout(patience, shell.output()).await {
        Ok(Ok(output)) if output.status.success() => {
            match String::from_utf8_lossy(&output.stdout).lines().next() {
                Some(line) if !line.is_empty() => return Ok(line.into()),
                _ => "printed nothing".to_owned(),
            }
        }
        Ok(Ok(output)) => format!("failed ({})", output.status),
        Ok(Err(error)) => format!("could not be started ({error})"),
        Err(_) => "did not finish in time".to_owned(),
    };
    Err(format!("{key} {fault}; run it in a shell to see why"))
}
