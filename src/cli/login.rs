//! `login`.

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::json;

use super::output::{Output, tell};
use crate::desk::Desk;

#[derive(Debug, Args)]
pub(super) struct Login {
    /// Sign in with a browser on this machine, even if the provider offers device codes
    #[arg(long)]
    browser: bool,
}

impl Login {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let courier = desk.courier();
        let tokens = courier
            .servers()
            .tokens()
            .context("the settings have no [oauth]; run `replydesk init`")?;
        if self.browser || tokens.provider.device_url.is_none() {
            let show =
                |url: &str| tell(format_args!("Open this in a browser on this machine:\n{url}"));
            tokens.sign_in_by_browser(show).await?;
        } else {
            let show = |url: &str, code: &str| tell(format_args!("Open {url} and enter {code}"));
            if let Err(error) = tokens.sign_in_by_code(show).await {
                let has_browser = tokens.provider.auth_url.is_some();
                let hint = "; if your organisation blocks device codes, add --browser";
                bail!("{error}{}", if has_browser { hint } else { "" });
            }
        }
        let text = || "Signed in. `replydesk doctor` tries the servers.".to_owned();
        Ok(output.report(&json!({"signed_in": true}), text)?)
    }
}
