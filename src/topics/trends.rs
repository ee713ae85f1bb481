//! This week's topics against the weeks before.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use serde::Serialize;

use super::bursts::at_least;

/// This week, and those that it is compared with.
pub const TREND_WEEKS: usize = 8;
const WEEK_SECONDS: i64 = 7 * 24 * 60 * 60;
/// A week's count is a change if chance gives one as far out less often than this.
const SURPRISING: f64 = 0.01;
const FEWEST_RISEN: u32 = 3;

/// How this week differs from the weeks before, by more than chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// There was none before.
    New,
    /// There are more.
    Rising,
    /// There are fewer.
    Falling,
    /// It does not.
    Steady,
}

/// One topic's requests over time.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trend {
    /// The topic.
    pub name: String,
    /// How many came in the last seven days.
    pub this_week: u32,
    /// The mean of the earlier weeks that had any mail.
    pub usual: Option<f32>,
    /// How the two compare.
    pub change: Change,
    /// How many came in each week, the oldest first.
    pub weeks: [u32; TREND_WEEKS],
}

/// The trends of some topics and of those of these requests, in the weeks that close at `end`.
/// What has changed comes first, and then what is commonest.
pub fn trends<'a>(
    names: impl Iterator<Item = &'a str>,
    requests: impl Iterator<Item = (Timestamp, &'a str)>,
    end: Timestamp,
) -> Vec<Trend> {
    const LAST: usize = TREND_WEEKS - 1;
    let mut counts: BTreeMap<_, _> = names.map(|name| (name, [0; TREND_WEEKS])).collect();
    let mut has_mail = [false; TREND_WEEKS];
    for (time, name) in requests {
        let weeks_ago = (end.as_second() - time.as_second()).max(0) / WEEK_SECONDS;
        if let Some(week) = LAST.checked_sub(weeks_ago as usize) {
            counts.entry(name).or_default()[week] += 1;
            has_mail[week] = true;
        }
    }
    let earlier_weeks = has_mail[..LAST].iter().filter(|&&has| has).count() as f64;
    let trend = |(name, weeks): (&str, [u32; TREND_WEEKS])| {
        let (this_week, before) = (weeks[LAST], f64::from(weeks[..LAST].iter().sum::<u32>()));
        let expected = (before + 0.5) / earlier_weeks;
        let is_high =
            || this_week >= FEWEST_RISEN && at_least(this_week as usize, expected) < SURPRISING;
        let change = match () {
            () if earlier_weeks == 0.0 => Change::Steady,
            () if is_high() && before == 0.0 => Change::New,
            () if is_high() => Change::Rising,
            () if 1.0 - at_least(this_week as usize + 1, expected) < SURPRISING => Change::Falling,
            () => Change::Steady,
        };
        let usual = (earlier_weeks > 0.0).then(|| (before / earlier_weeks) as f32);
        Trend { name: name.to_owned(), this_week, usual, change, weeks }
    };
    let mut trends: Vec<_> = counts.into_iter().map(trend).collect();
    trends.sort_by_key(|it| (it.change, Reverse((it.this_week, it.weeks.iter().sum::<u32>()))));
    trends
}
