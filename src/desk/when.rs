//! Moments and waiting times as people type and read them.

use jiff::{
    SignedDuration, Span, Timestamp, Zoned,
    civil::{Date, DateTime},
    tz::TimeZone,
};

/// Text that names no moment to come.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a time to come; try 2h, 3d, 1w, tomorrow, friday or YYYY-MM-DD")]
pub struct NotAMoment(String);

/// Which moment a bare day stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DayPart {
    /// Its start: a request snoozed until Friday is there on Friday morning.
    Start,
    /// Its end: a reply to use until Friday is offered all through Friday.
    End,
}

/// Reads a span from now, a day's name, a date, or a date and time.
pub fn parse(text: &str, now: &Zoned, part: DayPart) -> Result<Timestamp, NotAMoment> {
    let typed = text.trim().to_lowercase();
    let in_zone = |time: DateTime| time.to_zoned(now.time_zone().clone()).ok();
    let moment = match (day(&typed, now.date()), part) {
        (Some(day), DayPart::Start) => in_zone(day.at(0, 0, 0, 0)),
        (Some(day), DayPart::End) => in_zone(day.at(23, 59, 0, 0)),
        (None, _) => match typed.parse::<Span>() {
            Ok(span) => now.checked_add(span).ok(),
            Err(_) => typed.parse().ok().and_then(in_zone),
        },
    };
    let moment = moment.filter(|moment| moment > now).map(|moment| moment.timestamp());
    moment.ok_or_else(|| NotAMoment(text.to_owned()))
}

fn day(typed: &str, today: Date) -> Option<Date> {
    let mut days = today.series(Span::new().days(1));
    let is_named = |day: &Date| day.strftime("%A").to_string().to_lowercase().starts_with(typed);
    match typed {
        "today" => Some(today),
        "tomorrow" => days.nth(1),
        _ if typed.len() < 3 => None,
        _ => Date::strptime("%F", typed).ok().or_else(|| days.skip(1).take(7).find(is_named)),
    }
}

/// A moment in the form that [`parse`] reads.
pub fn minute(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned(zone.clone()).strftime("%F %R").to_string()
}

/// The day of a moment.
pub fn date(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned(zone.clone()).date().to_string()
}

/// The Monday of a moment's week.
pub fn monday(time: Timestamp, zone: &TimeZone) -> Date {
    let date = time.to_zoned(zone.clone()).date();
    date.saturating_sub(Span::new().days(date.weekday().to_monday_zero_offset()))
}

/// The start of some weeks, of which the present one is the last.
pub fn weeks_back(now: &Zoned, weeks: u16) -> Timestamp {
    let earlier = Span::new().weeks(weeks.saturating_sub(1));
    let first = monday(now.timestamp(), now.time_zone()).saturating_sub(earlier);
    first.to_zoned(now.time_zone().clone()).map_or(Timestamp::UNIX_EPOCH, |it| it.timestamp())
}

/// A length of time in at most three characters, such as `5m`, `3h` or `12d`.
pub fn brief(time: SignedDuration) -> String {
    match (time.as_mins().max(0), time.as_hours(), time.as_hours() / 24) {
        (minutes @ ..60, _, _) => format!("{minutes}m"),
        (_, hours @ ..48, _) => format!("{hours}h"),
        (_, _, days @ ..100) => format!("{days}d"),
        (_, _, days @ ..365) => format!("{}w", days / 7),
        (_, _, days) => format!("{}y", (days / 365).min(99)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn wednesday() -> Zoned {
        "2026-03-04T10:00+01:00[+01:00]".parse().unwrap()
    }

    #[test]
    fn reads_what_people_type() {
        let now = wednesday();
        for (typed, part, expected) in [
            ("2h", DayPart::Start, "2026-03-04 12:00"),
            (" 3 days", DayPart::End, "2026-03-07 10:00"),
            ("Tomorrow", DayPart::Start, "2026-03-05 00:00"),
            ("today", DayPart::End, "2026-03-04 23:59"),
            ("wed", DayPart::Start, "2026-03-11 00:00"),
            ("2026-04-01", DayPart::End, "2026-04-01 23:59"),
            ("2026-04-01 14:30", DayPart::End, "2026-04-01 14:30"),
        ] {
            assert_eq!(minute(parse(typed, &now, part).unwrap(), now.time_zone()), expected);
        }
        for typed in ["", "soon", "2 days ago", "2020-01-01", "04/05/2026", "3"] {
            assert!(parse(typed, &now, DayPart::Start).is_err(), "{typed}");
        }
    }

    proptest! {
        #[test]
        fn a_moment_is_always_to_come(typed in "[0-9]{0,6} ?[-dhwymo]{0,2}|.{0,12}") {
            let moment = parse(&typed, &wednesday(), DayPart::End);
            prop_assert!(moment.ok().is_none_or(|moment| moment > wednesday().timestamp()));
        }

        #[test]
        fn a_waiting_time_fits_its_column(seconds in -100_000_i64..10_000_000_000) {
            prop_assert!(brief(SignedDuration::from_secs(seconds)).len() <= 3);
        }
    }
}
