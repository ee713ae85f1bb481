//! `topics`: what the mail is about, what is new, and a trainer's changes.

use anyhow::Result;
use clap::Subcommand;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::output::{Output, tell};
use crate::{
    desk::{BURST_DAYS, Desk, TopicChange, TopicSummary, when},
    document::Document,
    printable::count,
};

#[derive(Debug, Subcommand)]
#[command(after_help = "Examples:
  replydesk topics list
  replydesk topics new --days 365
  replydesk topics rename 'Send fails' 'Cannot send'
  replydesk topics merge 'Reset my password' Password")]
pub(super) enum Topics {
    /// List the topics, with this week's requests against the weeks before
    List,
    /// List the bursts of like requests that the desk had seldom or never seen
    New {
        /// Replay so many of the last days of mail
        #[arg(long, default_value_t = BURST_DAYS, value_parser = clap::value_parser!(u16).range(1..=3_660))]
        days: u16,
    },
    /// Give a topic another name
    Rename {
        /// Its name now
        topic: String,
        /// Its new name
        name: String,
    },
    /// Make one topic a part of another
    Merge {
        /// The topic that goes
        topic: String,
        /// The topic that takes its requests
        into: String,
    },
    /// Add a topic for the requests that a phrase fits
    Add {
        /// A few words, as a customer would put them
        phrase: String,
    },
    /// Take back the renaming, merging or adding of a topic
    Reset {
        /// Its name
        topic: String,
    },
}

impl Topics {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let change = match self {
            Self::List => return list(desk, output).await,
            Self::New { days } => return alarms(desk, days, output).await,
            Self::Rename { topic, name } => TopicChange::Rename(topic, name),
            Self::Merge { topic, into } => TopicChange::Merge(topic, into),
            Self::Add { phrase } => TopicChange::Add(phrase),
            Self::Reset { topic } => TopicChange::Reset(topic),
        };
        let done = desk.topics().change(&change).await?;
        Ok(output.report(&json!({"done": done}), || done.clone())?)
    }
}

async fn list(desk: &Desk, output: &mut Output) -> Result<()> {
    let week = desk.topics().week(Timestamp::now()).await?;
    if week.topics.is_empty() {
        tell("There is too little mail to learn topics from; import some history.");
        return Ok(());
    }
    let mut table = Document::default();
    table.heading(format!("The seven days up to {}", when::date(week.end, &TimeZone::system())));
    table.table(&TopicSummary::HEADER, week.topics.iter().map(TopicSummary::row));
    Ok(output.report_all(&week.topics, &table)?)
}

async fn alarms(desk: &Desk, days: u16, output: &mut Output) -> Result<()> {
    let (alarms, zone) = (desk.topics().alarms(Timestamp::now(), days).await?, TimeZone::system());
    for alarm in &alarms {
        output.report(alarm, || format!("{}\n", alarm.document(&zone)))?;
    }
    output.flush()?;
    tell(format_args!("{} in the last {days} days of mail.", count(alarms.len(), "alarm")));
    Ok(())
}
