//! Business hours, and counting time within them.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp, civil::Date, tz::TimeZone};
use serde::Deserialize;

const DAY_MINUTES: u16 = 24 * 60;
const DAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// A target that is not reached in this many days is never due.
const MOST_DAYS: usize = 3 * 366;

/// The minutes of each weekday, from Monday, in which the desk is open. They do not overlap.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Hours([Vec<Range<u16>>; 7]);

impl Default for Hours {
    fn default() -> Self {
        Self(std::array::from_fn(|_| std::iter::once(0..DAY_MINUTES).collect()))
    }
}

impl TryFrom<Vec<String>> for Hours {
    type Error = String;

    /// Reads entries such as `mon-fri 09:00-17:00`. Hours that pass midnight end on the next day.
    fn try_from(entries: Vec<String>) -> Result<Self, String> {
        if entries.is_empty() {
            return Ok(Self::default());
        }
        let mut week: [Vec<Range<u16>>; 7] = Default::default();
        for entry in &entries {
            let mistake =
                || format!("{entry:?} is not days and hours such as \"mon-fri 09:00-17:00\"");
            let (days, from, to) = read_entry(entry).ok_or_else(mistake)?;
            for day in days {
                if from < to {
                    week[day % 7].push(from..to);
                } else {
                    week[day % 7].push(from..DAY_MINUTES);
                    week[(day + 1) % 7].push(0..to);
                }
            }
        }
        for day in &mut week {
            day.retain(|span| !span.is_empty());
            day.sort_by_key(|span| span.start);
            day.dedup_by(|next, earlier| {
                let joins = next.start <= earlier.end;
                earlier.end = if joins { earlier.end.max(next.end) } else { earlier.end };
                joins
            });
        }
        Ok(Self(week))
    }
}

/// The days, counted from Monday and on into the next week, and the minutes of opening and closing.
fn read_entry(entry: &str) -> Option<(Range<usize>, u16, u16)> {
    let entry = entry.to_lowercase().replace('–', "-");
    let (days, times) = entry.split_at(entry.find(|c: char| c.is_ascii_digit())?);
    let day = |name: &str| {
        DAYS.iter().position(|day| name.trim().len() >= 2 && day.starts_with(name.trim()))
    };
    let minute = |time: &str| {
        let (hour, minute) = time.trim().split_once(':').unwrap_or((time.trim(), "0"));
        let [hour, minute] = [hour, minute].map(|part| part.parse::<u8>().ok().map(u16::from));
        Some(60 * hour? + minute.filter(|&it| it < 60)?).filter(|&it| it <= DAY_MINUTES)
    };
    let (first, last) = days.split_once('-').unwrap_or((days, days));
    let (first, last) = (day(first)?, day(last)?);
    let (from, to) = times.split_once('-')?;
    let (from, to) = (minute(from).filter(|&it| it < DAY_MINUTES)?, minute(to)?);
    (from != to).then_some((first..first + (last + 7 - first) % 7 + 1, from, to))
}

/// A day on which the desk is closed: once, or with no year, every year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Holiday {
    date: Date,
    is_yearly: bool,
}

impl TryFrom<toml::Value> for Holiday {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = match value {
            toml::Value::String(text) => text,
            toml::Value::Datetime(date) => date.to_string(),
            other => other.to_string(),
        };
        let is_yearly = text.len() <= "12-25".len();
        // A leap year, in which every day exists.
        let date =
            Date::strptime("%F", if is_yearly { format!("2000-{text}") } else { text.clone() });
        let mistake = |_| {
            format!("{text:?} is not a day such as \"2027-03-26\", or \"12-25\" for every year")
        };
        Ok(Self { date: date.map_err(mistake)?, is_yearly })
    }
}

impl Holiday {
    fn falls_on(self, day: Date) -> bool {
        (day.month(), day.day()) == (self.date.month(), self.date.day())
            && (self.is_yearly || day.year() == self.date.year())
    }
}

impl Hours {
    /// The moment at which the desk has been open for `time` since `start`.
    pub(super) fn after(
        &self,
        start: Timestamp,
        mut time: SignedDuration,
        holidays: &[Holiday],
        zone: impl FnOnce() -> TimeZone,
    ) -> Option<Timestamp> {
        let is_whole = |day: &Vec<Range<u16>>| day.first() == Some(&(0..DAY_MINUTES));
        if holidays.is_empty() && self.0.iter().all(is_whole) {
            return start.checked_add(time).ok();
        }
        let zone = zone();
        let days =
            std::iter::successors(Some(zone.to_datetime(start).date()), |day| day.tomorrow().ok());
        for day in days.take(MOST_DAYS).filter(|&day| !holidays.iter().any(|it| it.falls_on(day))) {
            // By the clock on the wall, so that a change to summer time moves no opening.
            let moment = |minute: u16| {
                let time = day.at(0, 0, 0, 0).checked_add(SignedDuration::from_mins(minute.into()));
                zone.to_timestamp(time.ok()?).ok()
            };
            for span in &self.0[day.weekday().to_monday_zero_offset() as usize] {
                let from = moment(span.start)?.max(start);
                let open = from.duration_until(moment(span.end)?).max(SignedDuration::ZERO);
                if time <= open {
                    return from.checked_add(time).ok();
                }
                time -= open;
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn hours(entries: &[&str]) -> Result<Hours, String> {
        entries.iter().map(|&entry| entry.to_owned()).collect::<Vec<_>>().try_into()
    }

    fn berlin() -> TimeZone {
        TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap()
    }

    fn after(entries: &[&str], holidays: &[&str], start: &str, time: i64) -> String {
        let holidays: Vec<Holiday> =
            holidays.iter().map(|&day| toml::Value::from(day).try_into().unwrap()).collect();
        let start = berlin().to_timestamp(start.parse().unwrap()).unwrap();
        let time = SignedDuration::from_hours(time);
        let due = hours(entries).unwrap().after(start, time, &holidays, berlin).unwrap();
        due.to_zoned(berlin()).strftime("%a %d %R").to_string()
    }

    #[test]
    fn closed_hours_do_not_count() {
        let office = ["Mon-Fri 9:00-12:00", "monday – friday 13-17"];
        assert_eq!(after(&office, &[], "2026-03-04T11:30", 2), "Wed 04 14:30");
        assert_eq!(after(&office, &[], "2026-03-04T16:00", 1), "Wed 04 17:00");
        // Over a weekend on which the clocks change.
        assert_eq!(after(&office, &[], "2026-03-27T16:00", 2), "Mon 30 10:00");
        assert_eq!(after(&office, &["12-25", "2026-12-28"], "2026-12-24T18:00", 1), "Tue 29 10:00");
        assert_eq!(after(&office, &["2025-12-28"], "2026-12-26T18:00", 1), "Mon 28 10:00");
        assert_eq!(after(&["sat-sun 22:00-06:00"], &[], "2026-03-08T23:00", 8), "Sat 14 23:00");
        assert_eq!(after(&[], &["03-05"], "2026-03-04T23:00", 2), "Fri 06 01:00");
    }

    #[test]
    fn a_mistake_is_named() {
        for entry in ["9-17", "mon", "t 9-17", "mon 9-25", "mon 9:60-17", "mon 9-9", "mon 9am-5pm"]
        {
            assert!(hours(&[entry]).unwrap_err().contains(entry));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_counting_hour_by_hour(
            spans in prop::collection::vec((0_usize..7, 0_u16..24, 1_u16..24), 1..5),
            start in 0_i64..9_000,
            time in 1_usize..20,
        ) {
            let entry = |&(day, from, length): &(usize, u16, u16)| {
                format!("{} {from}-{}", DAYS[day], (from + length) % 24)
            };
            let hours: Hours = spans.iter().map(entry).collect::<Vec<_>>().try_into().unwrap();
            // Hour 0 of 1970 was on a Thursday.
            let is_open = |hour: &i64| spans.iter().any(|&(day, from, length)| {
                (hour + 72 - 24 * day as i64 - i64::from(from)).rem_euclid(168) < length.into()
            });
            let last = (start..).filter(is_open).nth(time - 1).unwrap();
            let at = |hour: i64| Timestamp::from_second(3_600 * hour).unwrap();
            let time = SignedDuration::from_hours(time as i64);
            prop_assert_eq!(hours.after(at(start), time, &[], || TimeZone::UTC), Some(at(last + 1)));
        }
    }
}
