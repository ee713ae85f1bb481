//! A desk's topics: learning them when they are first wanted, naming them, and what is new.
//!
//! They are kept in the database, so that every seat has the same, and are no part of training.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::{Encoding, RequestId, Result, database::to_json, when};
use crate::{
    document::{Document, Run, Tone, row, sparkline},
    encoder::Embeddings,
    printable::{self, count},
    records::{Inquiry, LogPosition},
    store::{Preference, Received, Store},
    suggest::ModelError,
    topics::{
        BURST_HISTORY, BURST_WINDOW, Change, LEARNED_FROM, Learned, Naming, OTHER, TREND_WEEKS,
        TopicModel, Trend, find_bursts, trends,
    },
};

/// Bursts are usually looked for in so many days.
pub const BURST_DAYS: u16 = 30;
const ALL_TIME: Range<Timestamp> = Timestamp::MIN..Timestamp::MAX;
/// Topics are learned again once the desk has grown by a fifth, or by this many messages.
const MOST_UNLEARNED: i64 = 2_000;
const MOST_IN_TRENDS: usize = 50_000;
/// For each day in which bursts are looked for, so many requests are read at most, on average.
const MOST_A_DAY: usize = 100;
const LONGEST_NAME: usize = 60;
const EXAMPLES: usize = 5;
const EXCERPT: usize = 120;

/// Why a topic was not changed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TopicError {
    /// No topic has the name.
    #[error("no topic is called {0:?}; `replydesk topics list` lists them")]
    Unknown(String),
    /// The name is empty, too long or reserved.
    #[error("a topic's name has 1 to {LONGEST_NAME} characters and is not {OTHER:?}; change it")]
    BadName,
    /// Another topic has the name.
    #[error("there is already a topic called {0:?}; merge the two, or choose another name")]
    Taken(String),
}

/// A trainer's change to the topics, each of which is given by its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TopicChange {
    /// Call the first by the second name.
    Rename(String, String),
    /// Make the first a part of the second.
    Merge(String, String),
    /// Add a topic for the requests that a phrase fits.
    Add(String),
    /// Take back every change to a topic.
    Reset(String),
}

/// One topic, as a trainer sees it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TopicSummary {
    /// Its name, and its requests week by week.
    #[serde(flatten)]
    pub trend: Trend,
    /// The phrases that it gathers.
    pub phrases: Vec<String>,
    /// How its newest requests begin.
    pub examples: Vec<String>,
}

/// This week's topics against the weeks before.
#[derive(Clone, Debug, PartialEq)]
pub struct TopicWeek {
    /// Now or, if a week has passed with no mail, when the last came.
    pub end: Timestamp,
    /// Those that have changed, and then the commonest.
    pub topics: Vec<TopicSummary>,
}

/// Several like requests of a kind that the desk had seldom or never seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Alarm {
    /// How the most typical of them begins.
    pub about: String,
    /// When the request came that gave them away.
    pub noticed: Timestamp,
    /// How each begins, oldest first.
    pub requests: Vec<String>,
    /// Those that are still open.
    pub open: Vec<RequestId>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    learned: Learned,
    messages: i64,
    last_removal: LogPosition,
}

/// Tells and names topics. Its functions block while they work, so call them off the screen's thread.
#[derive(Clone, Debug)]
pub struct Topics {
    pub(super) store: Store,
    pub(super) encoding: Encoding,
}

impl Topics {
    /// The topics as they are now. They are learned first if enough has changed.
    pub async fn current(&self) -> Result<TopicModel> {
        let (embeddings, namings) = (self.encoding.embeddings().await?, self.namings().await?);
        let key = format!("{:x}", embeddings.as_deref().map_or(0, Embeddings::id));
        let stored = self.store.preferences(Preference::Topics).await?;
        let stored = stored.iter().find(|one| one.name == key);
        let saved: Option<Saved> = stored.and_then(|one| serde_json::from_str(&one.content).ok());
        let (messages, last_removal) =
            (self.store.messages_ever().await?, self.store.last_removal().await?);
        let is_current = |saved: &Saved| {
            saved.last_removal == last_removal
                && messages - saved.messages <= (saved.messages / 5).min(MOST_UNLEARNED)
                && namings.iter().all(|it| saved.learned.phrases().any(|own| own == it.phrase))
        };
        let saved = match saved {
            Some(saved) if is_current(&saved) => saved,
            earlier => {
                let mail = self.store.received(ALL_TIME, LEARNED_FROM).await?;
                let kept: Vec<_> = namings.iter().map(|it| it.phrase.as_str()).collect();
                let earlier: Vec<_> = earlier.iter().flat_map(|it| it.learned.phrases()).collect();
                let learned =
                    Learned::new(&inquiries(&mail), &kept, &earlier, embeddings.as_deref());
                let saved =
                    Saved { learned: learned.map_err(ModelError::from)?, messages, last_removal };
                let mut transaction = self.store.begin().await?;
                transaction
                    .set_preference(Preference::Topics, &key, Some(&to_json(&saved)?))
                    .await?;
                transaction.commit().await?;
                saved
            }
        };
        Ok(TopicModel::new(saved.learned, &namings, embeddings))
    }

    /// Makes a change that outlasts any learning, and says what was done.
    pub async fn change(&self, change: &TopicChange) -> Result<String> {
        let model = self.current().await?;
        let find = |typed: &str| {
            let typed = printable::line(typed, usize::MAX).to_lowercase();
            model.names().find(|name| name.to_lowercase() == typed)
        };
        let known = |typed: &str| find(typed).ok_or_else(|| TopicError::Unknown(typed.to_owned()));
        let free = |typed: &str, own: Option<&str>| {
            let name = printable::line(&printable::cleaned(typed), usize::MAX);
            let is_fit = (1..=LONGEST_NAME).contains(&name.chars().count());
            match find(&name).filter(|&holder| Some(holder) != own) {
                Some(holder) => Err(TopicError::Taken(holder.to_owned())),
                None if is_fit && !name.eq_ignore_ascii_case(OTHER) => Ok(name),
                None => Err(TopicError::BadName),
            }
        };
        let phrases = |name| model.phrases_of(name).map(str::to_owned);
        let (phrases, name, news): (Vec<_>, _, _) = match change {
            TopicChange::Rename(old, new) => {
                let old = known(old)?;
                let new = free(new, Some(old))?;
                (phrases(old).collect(), Some(new.clone()), format!("{old} is now called {new}."))
            }
            TopicChange::Merge(part, whole) => {
                let (part, whole) = (known(part)?, known(whole)?);
                let both = phrases(part).chain(phrases(whole)).collect();
                (both, Some(whole.to_owned()), format!("{part} is now a part of {whole}."))
            }
            TopicChange::Add(phrase) => {
                let name = free(phrase, None)?;
                // The phrase may have been renamed, and two spellings of it would be one topic.
                let same = |own: &&str| own.to_lowercase() == name.to_lowercase();
                let all = model.names().flat_map(|name| model.phrases_of(name));
                let phrase = { all }.find(same).unwrap_or(&name).to_owned();
                (vec![phrase], Some(name.clone()), format!("{name} is now a topic."))
            }
            TopicChange::Reset(name) => {
                let name = known(name)?;
                (phrases(name).collect(), None, format!("The changes to {name} are taken back."))
            }
        };
        let mut transaction = self.store.begin().await?;
        for phrase in phrases {
            transaction.set_preference(Preference::TopicName, &phrase, name.as_deref()).await?;
        }
        if name.is_none() {
            // A phrase that a trainer added must not linger until the next learning.
            transaction.forget_topics().await?;
        }
        transaction.commit().await?;
        Ok(news)
    }

    /// Every topic, with this week's requests against those of the weeks before.
    pub async fn week(&self, now: Timestamp) -> Result<TopicWeek> {
        let (model, latest) = (self.current().await?, self.latest(now).await?);
        let end = if latest > now - days(7) { now } else { latest };
        let since = end - days(7 * TREND_WEEKS as i64);
        let mail = self.store.received(since..Timestamp::MAX, MOST_IN_TRENDS).await?;
        let names = model.names_of(&inquiries(&mail)).map_err(ModelError::from)?;
        let named = || mail.iter().zip(names.iter().copied());
        let timed = named().filter_map(|(one, name)| Some((one.time?, name)));
        let summary = |trend: Trend| {
            let own = named().rev().filter(|(_, name)| *name == trend.name);
            let examples = own.take(EXAMPLES).map(|(one, _)| beginning(&one.inquiry)).collect();
            let phrases = model.phrases_of(&trend.name).map(str::to_owned).collect();
            TopicSummary { trend, phrases, examples }
        };
        Ok(TopicWeek {
            end,
            topics: trends(model.names(), timed, end).into_iter().map(summary).collect(),
        })
    }

    /// The alarms that the last days of mail raise, had it been watched as it came. Newest first.
    pub async fn alarms(&self, now: Timestamp, last_days: u16) -> Result<Vec<Alarm>> {
        let from = self.latest(now).await? - days(last_days.into());
        let (since, most) =
            (from - BURST_WINDOW, MOST_A_DAY * usize::from(last_days.max(BURST_DAYS)));
        let mut mail = self.store.received(Timestamp::MIN..since, BURST_HISTORY).await?;
        mail.extend(self.store.received(since..Timestamp::MAX, most).await?);
        let first = mail.partition_point(|one| one.time < Some(from));
        let timed: Vec<_> = mail.iter().map(|one| (one.time, &one.inquiry)).collect();
        let embeddings = self.encoding.embeddings().await?;
        let bursts = find_bursts(&timed, first, embeddings.as_deref()).map_err(ModelError::from)?;
        let alarms = bursts.into_iter().rev().map(|burst| Alarm {
            about: beginning(&mail[burst.typical].inquiry),
            noticed: mail[burst.noticed].time.unwrap_or(now),
            requests: burst.members.iter().map(|&at| beginning(&mail[at].inquiry)).collect(),
            open: burst.members.iter().filter_map(|&at| mail[at].open).collect(),
        });
        Ok(alarms.collect())
    }

    /// When the last request up to now came.
    async fn latest(&self, now: Timestamp) -> Result<Timestamp> {
        let last = self.store.received(Timestamp::MIN..now, 1).await?;
        Ok(last.first().and_then(|one| one.time).unwrap_or(now))
    }

    async fn namings(&self) -> Result<Vec<Naming>> {
        let stored = self.store.preferences(Preference::TopicName).await?;
        Ok(stored.into_iter().map(|one| Naming { phrase: one.name, name: one.content }).collect())
    }
}

fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

fn inquiries(mail: &[Received]) -> Vec<&Inquiry> {
    mail.iter().map(|one| &one.inquiry).collect()
}

fn beginning(inquiry: &Inquiry) -> String {
    let joint = if inquiry.subject.is_empty() { "" } else { " – " };
    printable::excerpt(&format!("{}{joint}{}", inquiry.subject, inquiry.text), EXCERPT)
}

impl TopicSummary {
    /// The headings over [`TopicSummary::row`].
    pub const HEADER: [&str; 5] = ["this week", "usually", "8 weeks", "", "topic"];

    /// Its row in a table.
    pub fn row(&self) -> Vec<Run> {
        let Trend { name, this_week, usual, change, weeks } = &self.trend;
        let change = match change {
            Change::New => Tone::Bad.of("new"),
            Change::Rising => Tone::Bad.of("rising"),
            Change::Falling => Tone::Faint.of("falling"),
            Change::Steady => "".into(),
        };
        let usual = usual.map(|usual| format!("{usual:.1}")).unwrap_or_default();
        row![this_week.to_string(), usual, Tone::Accent.of(sparkline(weeks)), change, name.as_str()]
    }

    /// What it gathers, with examples.
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        document.heading(&self.trend.name);
        document.remark(match &self.phrases[..] {
            [] => "Requests that no topic fits.".to_owned(),
            phrases => format!("Requests like: {}.", phrases.join("; ")),
        });
        self.examples.iter().for_each(|example| document.beside(Tone::Accent.of("· "), example));
        document
    }
}

impl Alarm {
    /// When it was raised, and for which requests.
    pub fn document(&self, zone: &TimeZone) -> Document {
        let mut document = Document::default();
        let (requests, time) = (self.requests.len(), when::minute(self.noticed, zone));
        document.heading(format!("{} of a new kind, {time}", count(requests, "request")));
        if !self.open.is_empty() {
            let ids: Vec<_> = self.open.iter().map(RequestId::to_string).collect();
            document.remark(format!("Still open: {}", ids.join(" ")));
        }
        self.requests.iter().for_each(|request| document.beside(Tone::Accent.of("· "), request));
        document
    }
}
