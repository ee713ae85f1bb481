//! `backup`, `restore`, `forget` and `expire`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::{input::confirm, output::Output};
use crate::{
    desk::{
        Desk, DeskError, Erased, Expiry, SETTINGS_FILE, Upkeep, mailbox::unusual_erasure, when,
    },
    printable::count,
};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Write the whole desk to one file, while people work
    Backup {
        /// The file to write
        file: PathBuf,
        /// Overwrite the file if it exists
        #[arg(long, short)]
        yes: bool,
    },
    /// Fill this desk from a backup of either database
    Restore {
        /// The file that `backup` wrote
        file: PathBuf,
        /// Replace whatever the desk holds, without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Erase a customer from the desk, for good
    Forget {
        /// The customer's e-mail address
        address: String,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Erase what is past the retention period, even if that is unusually much
    Expire {
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

impl Command {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let (value, text) = match self {
            Self::Backup { file, yes } => {
                if file.exists() && !yes {
                    confirm(&format!("{} exists, and would be overwritten", file.display()))?;
                }
                desk.backups().back_up(&file).await?;
                (json!({"file": file}), format!("The desk is backed up in {}.", file.display()))
            }
            Self::Restore { file, yes } => {
                let restored = match desk.backups().restore(&file, yes).await {
                    Err(error @ DeskError::NotEmpty) => {
                        confirm(&error.to_string())?;
                        desk.backups().restore(&file, true).await?
                    }
                    restored => restored?,
                };
                let time = when::minute(restored.made_at, &TimeZone::system());
                let mut text = format!("The desk is as it was at {time}.");
                let settings = desk.folder().join(SETTINGS_FILE);
                if !settings.exists() && !desk.settings().has_mailbox() {
                    text += &format!(
                        "\nA backup holds no settings: copy the old desk's to {}.",
                        settings.display()
                    );
                }
                if restored.held_mail > 0 {
                    let mail = count(restored.held_mail as usize, "unsent mail");
                    text += &format!(
                        "\nOn hold, as it may have gone since: {mail}. See `replydesk outbox`."
                    );
                }
                for file in &restored.held_files {
                    text += &format!("\nOn hold, as it may have gone since: {}", file.display());
                }
                (json!(restored), text)
            }
            Self::Forget { address, yes } => {
                let address = address.trim();
                let messages =
                    count(desk.erasure().messages_of(address).await? as usize, "message");
                if !yes {
                    confirm(&format!("this would erase {address} for good, with {messages}"))?;
                }
                let erased = desk.erasure().forget(address).await?;
                let mentions = count(erased.mentions as usize, "other mention");
                (
                    json!(erased),
                    format!("Erased {}, and {mentions} of the address or name.", listed(erased)),
                )
            }
            Self::Expire { yes } => {
                let (erasure, now) = (desk.erasure(), Timestamp::now());
                let cutoff =
                    erasure.cutoff(now).context("nothing expires; set desk.retention_days")?;
                let waiting = erasure.expire(now, false).await?.waiting;
                if waiting > 0 && !yes {
                    confirm(&format!(
                        "today is {} by this clock, so this would erase for good {} from before {}",
                        now.strftime("%F"),
                        count(waiting as usize, "customers' message"),
                        cutoff.strftime("%F")
                    ))?;
                }
                let erased = erasure.expire(now, true).await?.erased;
                desk.housekeeper().run(now).await.erased?;
                (json!(erased), format!("Erased {}.", listed(erased)))
            }
        };
        Ok(output.report(&value, || text)?)
    }
}

/// What a person should hear of the housekeeper's work.
pub(super) fn report_upkeep(Upkeep { saved, erased }: Upkeep) -> Vec<String> {
    let saved = saved.err().map(|error| format!("Replies are waiting to be saved: {error}"));
    let erased = match erased {
        Ok(Expiry { waiting: waiting @ 1.., .. }) => {
            Some(format!("Note: {}.", unusual_erasure(waiting)))
        }
        Ok(Expiry { erased, .. }) if erased == Erased::default() => None,
        Ok(Expiry { erased, .. }) => {
            Some(format!("Past the retention period, and erased: {}.", listed(erased)))
        }
        Err(error) => Some(format!("Some data is waiting to be erased: {error}")),
    };
    saved.into_iter().chain(erased).collect()
}

fn listed(erased: Erased) -> String {
    let counts =
        [(erased.messages, "message"), (erased.pairs, "pair"), (erased.requests, "request")];
    counts.map(|(number, noun)| count(number as usize, noun)).join(", ")
}
