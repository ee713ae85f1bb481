//! The language in which requests are searched for, and the order in which they are listed.
//!
//! A search is words and conditions such as `tag:vip`, all of which must hold. A leading `-` turns
//! one round, and quotation marks keep a phrase together.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use regex::{Regex, RegexBuilder};

use super::{Deadline, LabelError, Priority, Request, RequestId, Status, Tag, Urgency};

const MOST_CHARACTERS: usize = 1_000;

type StateTest = fn(&Listing, Timestamp) -> bool;

/// The values of `is:`.
const STATES: [(&str, StateTest); 10] = [
    ("open", |it, _| it.request.is_waiting()),
    ("overdue", |it, now| it.urgency(now) == Urgency::Overdue),
    ("due-soon", |it, now| it.urgency(now) == Urgency::DueSoon),
    ("snoozed", |it, _| it.request.status == Status::Open && !it.request.is_waiting()),
    ("escalated", |it, _| it.request.status == Status::Escalated),
    ("answered", |it, _| it.request.status == Status::Answered),
    ("closed", |it, _| it.request.status == Status::Closed),
    ("automatic", |it, _| it.request.status == Status::Automatic),
    ("finished", |it, _| !it.request.is_unfinished()),
    ("any", |_, _| true),
];

/// A request with what has been worked out about it.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// The request.
    pub request: &'a Request,
    /// Its deadline, if it is waiting.
    pub deadline: Option<Deadline>,
    /// The name of its topic.
    pub topic: Option<&'a str>,
}

impl Listing<'_> {
    /// How near its deadline is.
    pub fn urgency(&self, now: Timestamp) -> Urgency {
        self.deadline.map_or(Urgency::InTime, |deadline| deadline.urgency(now))
    }
}

/// A search that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    /// A tag or a priority is none.
    #[error(transparent)]
    Label(#[from] LabelError),
    /// `is:` has no such value.
    #[error("is:{0} is unknown; use one of: {states}", states = STATES.map(|(name, _)| name).join(", "))]
    State(String),
    /// `older:` or `newer:` has no length of time.
    #[error("{0:?} is not an age; try 30m, 4h, 2d or 1w")]
    Age(String),
    /// A condition has nothing after its colon.
    #[error("{0}: needs something after it, with no space between")]
    Empty(String),
    /// It is over the limit.
    #[error("a search can have {MOST_CHARACTERS} characters at most")]
    TooLong,
}

#[derive(Clone, Debug)]
enum Condition {
    Words(Regex),
    Customer(Regex),
    Topic(Regex),
    /// In lower case.
    Owner(String),
    Mine,
    Unowned,
    Tag(Tag),
    Untagged,
    Priority(Priority),
    /// A place in [`STATES`].
    State(usize),
    Older(SignedDuration),
    Newer(SignedDuration),
    /// Any of these.
    Ids(Vec<RequestId>),
}

/// What to look for among requests.
#[derive(Clone, Debug, Default)]
pub struct Search {
    text: String,
    /// Each with whether it must hold, or must not.
    conditions: Vec<(Condition, bool)>,
}

impl PartialEq for Search {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl FromStr for Search {
    type Err = SearchError;

    fn from_str(text: &str) -> Result<Self, SearchError> {
        if text.chars().count() > MOST_CHARACTERS {
            return Err(SearchError::TooLong);
        }
        let mut is_quoted = false;
        let parts = text.split(|c: char| {
            is_quoted ^= is_quotation_mark(c);
            c.is_whitespace() && !is_quoted
        });
        let mut conditions = Vec::new();
        for part in parts.filter(|part| !unquoted(part).is_empty()) {
            let turned = part.strip_prefix('-').filter(|rest| !rest.starts_with('-'));
            let turned = turned.filter(|rest| !unquoted(rest).is_empty());
            conditions.push((Condition::parse(turned.unwrap_or(part))?, turned.is_none()));
        }
        // Reading the mail is the slow part, so it comes last.
        conditions.sort_by_key(|(condition, _)| matches!(condition, Condition::Words(_)));
        Ok(Self { text: text.trim().to_owned(), conditions })
    }
}

fn is_quotation_mark(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„')
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(is_quotation_mark).trim()
}

/// Finds some words in any case, however they are wrapped.
fn pattern(words: &str) -> Result<Regex, SearchError> {
    let words: Vec<_> = words.split_whitespace().map(regex::escape).collect();
    let built = RegexBuilder::new(&words.join(r"\s+")).case_insensitive(true).build();
    built.map_err(|_| SearchError::TooLong)
}

fn age(text: &str) -> Result<SignedDuration, SearchError> {
    let span = text.to_lowercase().parse::<Span>();
    let age = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    age.ok().filter(|age| !age.is_negative()).ok_or_else(|| SearchError::Age(text.to_owned()))
}

impl Condition {
    /// A colon after any other word is part of the words, as in a link or an error message.
    fn parse(part: &str) -> Result<Self, SearchError> {
        let (name, value) = part.split_once(':').unwrap_or_default();
        let (name, value) = (name.to_lowercase(), unquoted(value));
        let given =
            || Some(value).filter(|it| !it.is_empty()).ok_or(SearchError::Empty(name.clone()));
        Ok(match (name.as_str(), value.to_lowercase().as_str()) {
            ("from" | "customer", _) => Self::Customer(pattern(given()?)?),
            ("topic", _) => Self::Topic(pattern(given()?)?),
            ("owner", "me") => Self::Mine,
            ("owner", "nobody") => Self::Unowned,
            ("owner", _) => Self::Owner(given()?.to_lowercase()),
            ("tag", "none") => Self::Untagged,
            ("tag", _) => Self::Tag(given()?.parse()?),
            ("priority", _) => Self::Priority(given()?.parse()?),
            ("older", _) => Self::Older(age(given()?)?),
            ("newer", _) => Self::Newer(age(given()?)?),
            ("is", state) => {
                let found = STATES.iter().position(|(name, _)| *name == state);
                Self::State(found.ok_or_else(|| SearchError::State(value.to_owned()))?)
            }
            _ => match part
                .split(',')
                .map(|one| one.strip_prefix('#')?.parse().ok().map(RequestId))
                .collect()
            {
                Some(ids) => Self::Ids(ids),
                None => Self::Words(pattern(unquoted(part))?),
            },
        })
    }

    fn holds(&self, listing: &Listing, operator: &str, now: Timestamp) -> bool {
        let request = listing.request;
        let thread = request.thread.iter().map(|letter| &letter.content);
        let mut messages = std::iter::once(&request.inquiry).chain(thread);
        let names = |pattern: &Regex| {
            let names = request.inquiry.customer.iter().chain(&request.inquiry.email);
            names.into_iter().any(|name| pattern.is_match(name))
        };
        match self {
            Self::Words(pattern) => {
                messages.any(|it| pattern.is_match(&it.subject) || pattern.is_match(&it.text))
                    || names(pattern)
                    || request.inquiry.source_id.as_ref().is_some_and(|id| is_whole(pattern, id))
                    || request.tags.iter().any(|tag| pattern.is_match(&tag.to_string()))
            }
            Self::Customer(pattern) => names(pattern),
            Self::Topic(pattern) => listing.topic.is_some_and(|topic| pattern.is_match(topic)),
            Self::Owner(name) => request.owner.as_ref().is_some_and(|owner| {
                let owner = owner.to_lowercase();
                owner == *name || owner.split(' ').any(|part| part == name)
            }),
            Self::Mine => request.owner.as_deref() == Some(operator),
            Self::Unowned => request.owner.is_none(),
            Self::Tag(tag) => request.tags.contains(tag),
            Self::Untagged => request.tags.is_empty(),
            Self::Priority(priority) => request.priority == *priority,
            Self::State(at) => STATES[*at].1(listing, now),
            Self::Older(age) => now.duration_since(request.waiting_since) >= *age,
            Self::Newer(age) => now.duration_since(request.waiting_since) < *age,
            Self::Ids(ids) => ids.contains(&request.id),
        }
    }
}

fn is_whole(pattern: &Regex, text: &str) -> bool {
    pattern.find(text).is_some_and(|found| found.len() == text.len())
}

impl Search {
    /// Whether a request is among those that it finds, for some operator at some moment.
    pub fn finds(&self, listing: &Listing, operator: &str, now: Timestamp) -> bool {
        self.conditions.iter().all(|(it, wanted)| it.holds(listing, operator, now) == *wanted)
    }

    /// Finds just these requests, as `#4,#7` does.
    pub fn of_numbers(ids: &[RequestId]) -> Self {
        let text = ids.iter().map(RequestId::to_string).collect::<Vec<_>>().join(",");
        Self { text, conditions: vec![(Condition::Ids(ids.to_vec()), true)] }
    }

    /// Whether it finds everything.
    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// Whether it says where requests are to stand, or names one.
    pub fn names_a_state(&self) -> bool {
        self.has(|it| matches!(it, Condition::State(_) | Condition::Ids(_)))
    }

    /// Whether what it finds changes as time passes.
    pub fn depends_on_time(&self) -> bool {
        self.has(|it| matches!(it, Condition::State(_) | Condition::Older(_) | Condition::Newer(_)))
    }

    /// Whether it asks for a topic.
    pub fn needs_topics(&self) -> bool {
        self.has(|it| matches!(it, Condition::Topic(_)))
    }

    fn has(&self, test: impl Fn(&Condition) -> bool) -> bool {
        self.conditions.iter().any(|(condition, _)| test(condition))
    }
}

/// The order in which waiting requests are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// Sensitive requests, and then the soonest due
    #[default]
    Due,
    /// The highest priority first
    Priority,
    /// The longest waiting first
    Oldest,
    /// The latest first
    Newest,
}

impl Order {
    /// The one that follows it, round in a circle.
    pub fn next(self) -> Self {
        [Self::Priority, Self::Oldest, Self::Newest, Self::Due][self as usize]
    }

    /// How it lists, in a few words.
    pub fn label(self) -> &'static str {
        ["by deadline", "by priority", "oldest first", "newest first"][self as usize]
    }

    /// What to sort by, the lowest first.
    pub fn key(self, listing: &Listing, is_sensitive: bool) -> (u8, i64, i64) {
        let since = listing.request.waiting_since.as_microsecond();
        let due = listing.deadline.map_or(i64::MAX, |deadline| deadline.due.as_microsecond());
        match self {
            Self::Due => (u8::from(!is_sensitive), due, since),
            Self::Priority => (Priority::Urgent as u8 - listing.request.priority as u8, due, since),
            Self::Oldest => (0, since, 0),
            Self::Newest => (0, -since, 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{desk::settings::Settings, records::Inquiry};

    fn finds(search: &str) -> Result<bool, SearchError> {
        let inquiry = Inquiry {
            customer: Some("Jürgen Groß".into()),
            email: Some("jg@home.example".into()),
            subject: "Error: 0x80 (again)".into(),
            text: "The BATTERY is\nswollen. See https://x.example/a?b=1 and try --force.".into(),
            ..Inquiry::default()
        };
        let request = Request {
            id: RequestId(7),
            owner: Some("Sam Hill".into()),
            tags: Tag::list("VIP, needs a look").unwrap(),
            inquiry,
            ..Request::default()
        };
        let deadline = Settings::default().deadline(&request);
        let listing = Listing { request: &request, deadline, topic: Some("Swollen batteries") };
        let now = request.waiting_since + SignedDuration::from_hours(20);
        Ok(search.parse::<Search>()?.finds(&listing, "Lee", now))
    }

    #[test]
    fn every_word_and_condition_must_hold() {
        for search in [
            "",
            "swoll battery",
            "\"battery is swollen\" “is swollen",
            "JÜRGEN vip",
            "Error: (again) https://x.example/a?b=1 --force",
            "from:@HOME.example customer:\"jürgen groß\"",
            "owner:sam -owner:me -owner:nobody",
            "tag:vip tag:\"needs a look\" -tag:none priority:normal topic:batteries",
            "older:19h newer:1d is:open IS:due-soon -is:overdue #7 -refund",
        ] {
            assert_eq!(finds(search), Ok(true), "{search}");
        }
        for search in [
            "battery refund",
            "\"swollen battery\"",
            "b.ttery",
            "-battery",
            "from:battery",
            "owner:sa",
            "tag:vi",
            "older:1w",
            "is:finished",
            "#8",
        ] {
            assert_eq!(finds(search), Ok(false), "{search}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (search, named) in [
            ("older:soon", "not an age"),
            ("tag: vip", "no space"),
            ("is:late", "overdue"),
            ("priority:1", "urgent"),
            (&"x".repeat(1_001), "1000 characters"),
        ] {
            assert!(finds(search).unwrap_err().to_string().contains(named), "{search}");
        }
    }

    proptest! {
        #[test]
        fn a_minus_turns_any_condition_round(part in "(tag:|from:|older:|is:|#)?[a-e7ü(*\\\\:]{1,4}") {
            prop_assert_eq!(finds(&format!("-{part}")), finds(&part).map(|found| !found));
        }

        #[test]
        fn nothing_typed_panics(search in "[-\" :#a-z0-9“\\\\(é]{0,24}") {
            prop_assert_eq!(finds(&search), finds(&format!(" {search}")));
        }
    }
}
