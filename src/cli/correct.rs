//! `correct`: change what is suggested, list the changes, and undo them.

use anyhow::Result;
use clap::Subcommand;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::{
    output::{Output, tell},
    train,
};
use crate::{
    desk::{CorrectionId, Desk},
    suggest::Correction,
};

#[derive(Debug, Subcommand)]
#[command(after_help = "Examples:
  replydesk correct retire 'Our shop is closed on Mondays.'
  replydesk correct replace 555-0100 555-0199
  replydesk correct write 'We open at nine.' --example 'When do you open?'
  replydesk correct undo 3")]
pub(super) enum Correct {
    /// List every correction, with who made it and who undid it
    List,
    /// Stop offering a reply or a sentence, and its close variants
    Retire {
        /// Its wording
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Use one wording for every reply or sentence of its cluster
    Pin {
        /// The wording; a marker such as [[customer name]] stands for its slot
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Replace an outdated fact, such as a phone number, in every suggestion
    Replace {
        /// The fact as it was
        old: String,
        /// The fact as it is
        new: String,
    },
    /// Keep a value out of every suggestion: it becomes a slot
    Private {
        /// The value
        value: String,
    },
    /// Keep a value in suggestions as the desk's own, however rarely it was given
    Own {
        /// The value
        value: String,
    },
    /// Approve an answer that the history lacks
    Write {
        /// The answer; a marker such as [[customer name]] stands for its slot
        reply: String,
        /// A request that it answers; give several
        #[arg(long = "example", value_name = "REQUEST", required = true)]
        examples: Vec<String>,
        /// What operators call it [default: the opening of one of its sentences]
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
    },
    /// Take a correction out of force
    Undo {
        /// Its number, as `replydesk correct list` shows it
        id: i64,
    },
}

impl Correct {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let correction = match self {
            Self::List => return list(desk, output).await,
            Self::Undo { id } => {
                desk.trainer().undo_correction(CorrectionId(id)).await?;
                let text = || format!("Correction {id} is undone.");
                return Ok(output.report(&json!({"id": id, "undone": true}), text)?);
            }
            Self::Retire { text } => Correction::Retire { text },
            Self::Pin { text } => Correction::Pin { text },
            Self::Replace { old, new } => Correction::Replace { old, new },
            Self::Private { value } => Correction::Private { value },
            Self::Own { value } => Correction::Own { value },
            Self::Write { reply, examples, name } => {
                Correction::Write { name, reply, examples, date: Timestamp::now() }
            }
        };
        let corrected = desk.trainer().correct(&mut train::engine(desk).await?, correction).await?;
        Ok(output.report(&corrected, || corrected.message())?)
    }
}

async fn list(desk: &Desk, output: &mut Output) -> Result<()> {
    let entries = desk.trainer().corrections().await?;
    if entries.is_empty() {
        tell("There are no corrections; `replydesk correct --help` shows how to make one.");
    }
    for entry in entries {
        output.report(&entry, || entry.document(&TimeZone::system()).to_string())?;
    }
    Ok(())
}
