//! What became of the suggestions: counted from the decisions, week by week.

mod drafts;
mod tables;
mod team;

use std::collections::BTreeMap;

use jiff::{Zoned, civil::Date};
use serde::Serialize;

pub use team::{Team, TopicNames};

pub use drafts::DraftFates;

use super::{Action, Informativeness, Result, Trainer, when};
use crate::{
    learn::statistics::mean,
    records::{Method, Origin},
    store::{DecisionRecord, StoreError},
    text::{Language, Overlap},
};

/// How far back results go, unless another number is asked for.
pub const USUAL_WEEKS: u16 = 12;
/// Estimates are compared with reality in this many equal ranges.
const RANGES: usize = 5;

/// What became of the suggestions over some weeks.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Results {
    /// The Monday on which the first week began.
    pub since: Date,
    /// Over all weeks and methods.
    pub total: Fates,
    /// Over all weeks.
    pub methods: Vec<MethodFates>,
    /// The weeks in which anything was done, newest first.
    pub weeks: Vec<Week>,
    /// Estimated against real precision of the recommended replies, by range of estimate.
    pub calibration: Vec<Calibration>,
    /// Time to first reply, over all weeks.
    pub first_reply: Waits,
    /// What became of a language model's drafts.
    pub drafts: DraftFates,
    /// The trainers' ratings.
    pub informativeness: [Informativeness; 4],
}

/// How often each thing was done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Fates {
    /// Sent as shown, or with only its slots filled.
    pub accepted: u32,
    /// Changed and sent.
    pub edited: u32,
    /// Passed over for a reply written afresh, by a person or a language model.
    pub written: u32,
    /// The request was handed on.
    pub escalated: u32,
    /// Flagged as bad, whatever was done next.
    pub flagged: u32,
}

/// What became of one method's candidates: those used, and otherwise those recommended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct MethodFates {
    /// None where no candidate was shown, or a reply was found by searching.
    pub method: Option<Method>,
    /// The counts.
    #[serde(flatten)]
    pub fates: Fates,
}

/// One week, from Monday.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Week {
    /// Its Monday.
    pub week: Date,
    /// Over all methods.
    pub total: Fates,
    /// For each method.
    pub methods: Vec<MethodFates>,
    /// Time to first reply.
    pub first_reply: Waits,
}

/// The recommended replies whose estimated precision lay in one range.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// The range, in percent.
    pub range: String,
    /// How many there were.
    pub replies: usize,
    /// How many of them were sent unchanged, and so score 1 whether or not they were right.
    pub unchanged: usize,
    /// Their mean estimate.
    pub estimated: f32,
    /// Their mean precision against what was sent.
    pub real: f32,
}

/// How long customers waited for a first reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Waits {
    /// How many first replies there were.
    pub replies: usize,
    /// Half came within this.
    pub median_seconds: Option<i64>,
    /// Nine in ten came within this.
    pub p90_seconds: Option<i64>,
}

/// The little that is kept of each decision.
struct Fate {
    week: Date,
    action: Action,
    origin: Option<Origin>,
    method: Option<Method>,
    wait_seconds: Option<i64>,
    check: Option<Check>,
}

#[derive(Clone, Copy)]
struct Check {
    estimated: f32,
    real: f32,
    is_unchanged: bool,
}

impl Fate {
    fn of(record: DecisionRecord, now: &Zoned, language: Language) -> Result<Self, StoreError> {
        let DecisionRecord { decision, sent, unanswered_since, .. } = record;
        let shown = decision.suggestion()?;
        let recommended = shown.as_ref().and_then(|shown| shown.recommended());
        let check = || {
            let (candidate, sent) = (recommended?, sent.as_ref()?);
            let is_unchanged = decision.origin == Some(Origin::Accepted)
                && decision.method == Some(candidate.method);
            let offered = candidate.reply.as_ref()?.text();
            let real =
                Overlap::of_suggestion(&offered, &language.terms_of(sent), language).precision;
            Some(Check { estimated: candidate.estimate?.precision, real, is_unchanged })
        };
        let is_used = matches!(decision.origin, Some(Origin::Accepted | Origin::Edited));
        let waited = unanswered_since.filter(|_| decision.action == Action::Answer);
        Ok(Self {
            week: when::monday(decision.made_at, now.time_zone()),
            action: decision.action,
            origin: decision.origin,
            method: decision.method.or(recommended.filter(|_| !is_used).map(|one| one.method)),
            wait_seconds: waited
                .map(|since| decision.made_at.duration_since(since).as_secs().max(0)),
            check: check(),
        })
    }
}

impl Fates {
    fn of<'a>(all: impl IntoIterator<Item = &'a Fate>) -> Self {
        let mut fates = Self::default();
        for fate in all {
            *match (fate.action, fate.origin) {
                (Action::Flag, _) => &mut fates.flagged,
                (Action::Escalate, _) => &mut fates.escalated,
                (_, Some(Origin::Accepted)) => &mut fates.accepted,
                (_, Some(Origin::Edited)) => &mut fates.edited,
                _ => &mut fates.written,
            } += 1;
        }
        fates
    }

    /// How many replies and escalations there were.
    pub fn handled(self) -> u32 {
        self.accepted + self.edited + self.written + self.escalated
    }
}

fn by_method(all: &[Fate]) -> Vec<MethodFates> {
    let methods = Method::ALL.map(Some).into_iter().chain([None]).map(|method| MethodFates {
        method,
        fates: Fates::of(all.iter().filter(|fate| fate.method == method)),
    });
    methods.filter(|one| one.fates != Fates::default()).collect()
}

impl Waits {
    fn of(all: &[Fate]) -> Self {
        Self::among(all.iter().filter_map(|fate| fate.wait_seconds).collect())
    }

    fn among(mut waits: Vec<i64>) -> Self {
        waits.sort_unstable();
        let within =
            |tenths: usize| Some(waits[(waits.len() * tenths).div_ceil(10).checked_sub(1)?]);
        Self { replies: waits.len(), median_seconds: within(5), p90_seconds: within(9) }
    }
}

fn calibration(all: &[Fate]) -> Vec<Calibration> {
    let mut ranges: BTreeMap<usize, Vec<Check>> = BTreeMap::new();
    for check in all.iter().filter_map(|fate| fate.check) {
        let range = ((check.estimated * RANGES as f32) as usize).min(RANGES - 1);
        ranges.entry(range).or_default().push(check);
    }
    let summed = ranges.into_iter().filter_map(|(range, checks)| {
        Some(Calibration {
            range: format!("{} to {}%", 100 * range / RANGES, 100 * (range + 1) / RANGES),
            replies: checks.len(),
            unchanged: checks.iter().filter(|check| check.is_unchanged).count(),
            estimated: mean(checks.iter().map(|check| check.estimated))? as f32,
            real: mean(checks.iter().map(|check| check.real))? as f32,
        })
    });
    summed.collect()
}

impl Trainer {
    /// The results of some weeks, of which the present one is the last.
    pub async fn results(&self, now: &Zoned, weeks: u16, language: Language) -> Result<Results> {
        let since = when::weeks_back(now, weeks);
        let mut fates = Vec::new();
        let keep = |record| Fate::of(record, now, language).map(|fate| fates.push(fate));
        self.store.visit_decision_records(since, keep).await?;
        fates.sort_by_key(|fate| std::cmp::Reverse(fate.week));
        let weeks = fates.chunk_by(|one, next| one.week == next.week).map(|fates| Week {
            week: fates[0].week,
            total: Fates::of(fates),
            methods: by_method(fates),
            first_reply: Waits::of(fates),
        });
        Ok(Results {
            since: when::monday(since, now.time_zone()),
            total: Fates::of(&fates),
            methods: by_method(&fates),
            weeks: weeks.collect(),
            calibration: calibration(&fates),
            first_reply: Waits::of(&fates),
            drafts: DraftFates::of(self.store.replies_after_drafts(since).await?),
            informativeness: Informativeness::by_method(&self.store.ratings(since).await?),
        })
    }
}
