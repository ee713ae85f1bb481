//! Dates as people and their programs spell them.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::{Offset, TimeZone},
};
use regex::Captures;

use crate::pattern::{Pattern, pattern};

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 01/02/2024 is in February.
    DayFirst,
    /// 01/02/2024 is in January.
    MonthFirst,
}

/// A date that cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    /// It is not a date at all.
    #[error("{0:?} is not a date; write it like 2024-03-31 or 2024-03-31T09:30:00")]
    Unknown(String),
    /// Day and month could be either way round.
    #[error(
        "{0:?} could have the day or the month first; write it like 2024-03-31, or pass --date-order day-first or month-first"
    )]
    Ambiguous(String),
    /// Day and month are the other way round from the rest of the column.
    #[error(
        "{0:?} has day and month the other way round from other dates; write it like 2024-03-31"
    )]
    Swapped(String),
    /// The name of a zone is unknown, or stands for several.
    #[error(
        "{0:?} is not the name of one time zone; say which it is, as in --time-zone Asia/Kolkata"
    )]
    Zone(String),
}

/// Reads the dates of one column, so that day and month never swap between rows.
#[derive(Clone, Debug, Default)]
pub struct DateColumn {
    /// The order, once it has been given or a date has shown it.
    pub order: Option<DateOrder>,
    /// The zone of times that name none, or none that is known.
    zone: Option<TimeZone>,
    /// Takes every zone that format 1 did not know for UTC, to find what it stored.
    is_format_1: bool,
}

/// Whether a text is a date, even if it takes an option to say which.
pub(super) fn is_date(text: &str) -> bool {
    let mut column = DateColumn::default();
    text.len() < 80 && !matches!(column.read(text), Err(DateError::Unknown(_)))
}

impl DateColumn {
    /// With what the user has said of its dates.
    pub fn new(order: Option<DateOrder>, zone: Option<TimeZone>) -> Self {
        Self { order, zone, is_format_1: false }
    }

    pub(super) fn as_in_format_1(&self) -> Self {
        Self { order: self.order, zone: None, is_format_1: true }
    }

    /// Whether format 1 may have read this date as another moment.
    pub(super) fn is_read_anew(&self, text: &str) -> bool {
        self.zone.is_some()
            || text.trim_end_matches('Z').contains(|c: char| c.is_alphabetic() && c != 'T')
                && named_zone(text).is_some()
    }

    /// The zone of a time that has no offset.
    fn zone_of(&self, text: &str) -> Result<TimeZone, DateError> {
        let named = named_zone(text).filter(|_| !self.is_format_1);
        let known = named.and_then(|name| {
            abbreviated(name).or_else(|| TimeZone::get(name).ok().filter(|_| name.contains('/')))
        });
        match (known.or(self.zone.clone()), named) {
            (None, Some(name)) => Err(DateError::Zone(name.to_owned())),
            (zone, _) => Ok(zone.unwrap_or(TimeZone::UTC)),
        }
    }

    /// Whether a date cannot be read until the order of day and month is known.
    pub(super) fn is_ambiguous(&self, text: &str) -> bool {
        let year_first =
            text.split_once('-').is_some_and(|(year, _)| matches!(year.parse::<u16>(), Ok(1000..)));
        !year_first && matches!(self.clone().read(text), Err(DateError::Ambiguous(_)))
    }

    /// Reads one date, and remembers the order of day and month if the date shows it.
    pub fn read(&mut self, text: &str) -> Result<Timestamp, DateError> {
        let shown = || text.chars().take(60).collect();
        let moment = |clock: Option<Clock>| -> Result<Option<Timestamp>, DateError> {
            let Some((time, offset)) = clock else { return Ok(None) };
            let zone = match offset {
                Some(offset) => offset.to_time_zone(),
                None => self.zone_of(text)?,
            };
            Ok(zone.to_timestamp(time).ok())
        };
        let trimmed = text.trim();
        let only = |clock| moment(clock)?.ok_or_else(|| DateError::Unknown(shown()));
        if let Ok(number) = trimmed.parse::<f64>() {
            // Days are counted on the clock, and seconds from a moment.
            let offset = (number >= 1e8).then_some(Offset::UTC);
            return only(from_number(number).map(|at| (Offset::UTC.to_datetime(at), offset)));
        } else if let Ok(exact) = trimmed.parse::<Timestamp>() {
            return Ok(exact);
        } else if let Ok(civil) = trimmed.parse::<DateTime>() {
            return only(Some((civil, None)));
        }
        let day_first = moment(spelled(trimmed, DateOrder::DayFirst))?;
        let month_first = moment(spelled(trimmed, DateOrder::MonthFirst))?;
        let (order, date) = match (day_first, month_first) {
            (None, None) => return Err(DateError::Unknown(shown())),
            (Some(one), Some(other)) if one == other => return Ok(one),
            (Some(day_first), Some(month_first)) => {
                return match self.order {
                    Some(DateOrder::DayFirst) => Ok(day_first),
                    Some(DateOrder::MonthFirst) => Ok(month_first),
                    None => Err(DateError::Ambiguous(shown())),
                };
            }
            (Some(date), None) => (DateOrder::DayFirst, date),
            (None, Some(date)) => (DateOrder::MonthFirst, date),
        };
        if *self.order.get_or_insert(order) == order {
            Ok(date)
        } else {
            Err(DateError::Swapped(shown()))
        }
    }
}

static CLOCK: Pattern = pattern!(
    r"(?ix) T? (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2}) (?: : (?<second>[0-9]{2}) (?:[.,][0-9]+)? )?
          \s* (?: (?<half>[ap]) \.? m \b \.? )? \s*
          (?: (?:GMT|UTC)? (?<sign>[+-]) (?<hours>[0-9]{1,2}) :? (?<minutes>[0-9]{2})?
            | (?<zone> [ECMP][SD]T | CES?T | BST ) \b )?"
);

/// How each month's name begins in English, German, French, Spanish, Italian, Dutch and Portuguese.
const MONTHS: [&str; 12] = [
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz maa mrt",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
];

/// The zones that [`CLOCK`] does not know, by their minutes east of UTC. Those that stand for
/// several zones, as IST and AST do, are left out.
const ZONES: [(i32, &str); 23] = [
    (-600, "HST"),
    (-540, "AKST"),
    (-480, "AKDT"),
    (-300, "COT PET"),
    (-240, "CLT"),
    (-210, "NST"),
    (-180, "ADT ART BRT CLST UYT"),
    (-150, "NDT"),
    (0, "UTC UT GMT WET"),
    (60, "WEST WAT MEZ"),
    (120, "EET SAST CAT MESZ"),
    (180, "EEST MSK EAT TRT IDT"),
    (300, "PKT"),
    (345, "NPT"),
    (420, "ICT WIB"),
    (480, "AWST SGT HKT MYT PHT WITA"),
    (540, "JST KST WIT"),
    (570, "ACST"),
    (600, "AEST"),
    (630, "ACDT"),
    (660, "AEDT"),
    (720, "NZST"),
    (780, "NZDT"),
];

fn abbreviated(name: &str) -> Option<TimeZone> {
    let (minutes, _) =
        ZONES.iter().find(|(_, names)| names.split(' ').any(|known| known == name))?;
    Some(Offset::from_seconds(minutes * 60).ok()?.to_time_zone())
}

/// The name of a zone after the time of day. All abbreviations in use end in T, but for a few.
fn named_zone(text: &str) -> Option<&str> {
    static NAMED: Pattern = pattern!(
        r"[0-9]:[0-9]{2}.*?[ (\[]([A-Z][A-Za-z]+/[A-Za-z_/-]+|[A-Z]{1,4}T|UTC|MES?Z|MSK|WIB|WITA)\b"
    );
    // Most dates have no name, and need not have the pattern compiled.
    text.split([' ', '(', '[']).skip(1).find(|word| word.starts_with(char::is_uppercase))?;
    let name = NAMED.captures(text)?.get(1)?.as_str();
    (!["OCT", "OKT", "SEPT", "SAT", "AT"].contains(&name)).then_some(name)
}

/// The time on the clock, and its offset if that is stated.
type Clock = (DateTime, Option<Offset>);

/// Reads a date that is neither a number nor in ISO 8601.
fn spelled(text: &str, order: DateOrder) -> Option<Clock> {
    let (time, offset) = match CLOCK.captures(text) {
        Some(clock) if clock.name("zone").or(clock.name("sign")).is_some() => {
            (time_of(&clock)?, Some(offset_of(&clock)?))
        }
        Some(clock) => (time_of(&clock)?, None),
        None => (Time::midnight(), None),
    };
    let rest = CLOCK.replace(text, " ");
    let rest =
        named_zone(text).map_or(rest.to_lowercase(), |zone| rest.replace(zone, " ").to_lowercase());
    Some((calendar_date(&rest, order)?.to_datetime(time), offset))
}

/// The ranges of the numeric forms do not overlap for any date on which e-mail existed.
fn from_number(number: f64) -> Option<Timestamp> {
    const SPREADSHEET_DAYS_TO_1970: f64 = 25_569.0;
    let seconds = match number {
        SPREADSHEET_DAYS_TO_1970..80_000.0 => {
            ((number - SPREADSHEET_DAYS_TO_1970) * 86_400.0).round()
        }
        19_700_101.0..21_000_101.0 => {
            let date: Date = number.to_string().parse().ok()?;
            return Offset::UTC.to_timestamp(date.into()).ok();
        }
        1e8..5e9 => number,
        1e11..5e12 => number / 1e3,
        1e14..5e15 => number / 1e6,
        _ => return None,
    };
    Timestamp::from_second(seconds as i64).ok()
}

fn part(clock: &Captures, name: &str) -> i8 {
    clock.name(name).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0)
}

fn time_of(clock: &Captures) -> Option<Time> {
    let hour = match clock.name("half").map(|half| half.as_str()) {
        Some("a" | "A") => part(clock, "hour") % 12,
        Some(_) => part(clock, "hour") % 12 + 12,
        None => part(clock, "hour"),
    };
    Time::new(hour, part(clock, "minute"), part(clock, "second"), 0).ok()
}

fn offset_of(clock: &Captures) -> Option<Offset> {
    if let Some(zone) = clock.name("zone") {
        let hours = match zone.as_str().to_ascii_uppercase().as_str() {
            "CEST" => 2,
            "CET" | "BST" => 1,
            "EDT" => -4,
            "EST" | "CDT" => -5,
            "CST" | "MDT" => -6,
            "MST" | "PDT" => -7,
            _ => -8,
        };
        return Offset::from_hours(hours).ok();
    }
    let seconds = i32::from(part(clock, "hours")) * 3600 + i32::from(part(clock, "minutes")) * 60;
    let west = clock.name("sign").is_some_and(|sign| sign.as_str() == "-");
    Offset::from_seconds(if west { -seconds } else { seconds }).ok()
}

fn calendar_date(text: &str, order: DateOrder) -> Option<Date> {
    let numbers: Vec<&str> =
        text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
    // From the end, because a weekday such as "mardi" or "martes" begins like a month.
    let named = text.rsplit(|c: char| !c.is_alphabetic()).find_map(|word| {
        MONTHS.iter().position(|starts| starts.split(' ').any(|start| word.starts_with(start)))
    });
    let (year, month, day) = match (named, numbers.as_slice()) {
        (Some(month), &[year, day]) if year.len() == 4 => (year, month as i8 + 1, day),
        (Some(month), &[day, year]) => (year, month as i8 + 1, day),
        (_, &[year, month, day]) if year.len() == 4 => (year, month.parse().ok()?, day),
        // Dots are only ever written with the day first.
        (_, &[day, month, year]) if order == DateOrder::DayFirst || text.contains('.') => {
            (year, month.parse().ok()?, day)
        }
        (_, &[month, day, year]) => (year, month.parse().ok()?, day),
        _ => return None,
    };
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, short @ ..70) => 2000 + short,
        (2, short) => 1900 + short,
        (4, full) => full,
        _ => return None,
    };
    Date::new(year, month, day.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn read(text: &str) -> Result<String, DateError> {
        DateColumn::default().read(text).map(|date| date.to_string())
    }

    #[test]
    fn every_usual_spelling_gives_the_same_moment() {
        for text in [
            "2023-03-14T15:30:00",
            "2023-03-14 16:30:00+01:00",
            "2023-03-14 15:30:00 UTC",
            "2023/03/14 15:30",
            "14.03.2023 15:30",
            "14/03/23 15:30",
            "3/14/2023 3:30 PM",
            "March 14th, 2023 at 3:30 p.m.",
            "14-Mar-2023 15:30",
            "14. März 2023, 16:30 CET",
            "Tue, 14 Mar 2023 10:30:00 -0500",
            "Tue Mar 14 15:30:00 +0000 2023",
            "2023年3月14日 15:30",
            "15/03/2023 01:30 AEST",
            "2023-03-15 00:30:00 (JST)",
            "Wed Mar 15 04:30:00 NZDT 2023",
            "14.03.2023 16:30 Uhr MEZ",
            "1678807800",
            "1678807800000",
            "44999.6458333333",
        ] {
            assert_eq!(read(text).as_deref(), Ok("2023-03-14T15:30:00Z"), "{text}");
        }
    }

    #[test]
    fn day_and_month_are_never_guessed_or_swapped() {
        let mut column = DateColumn::default();
        assert!(matches!(column.read("01/02/2024"), Err(DateError::Ambiguous(_))));
        column.read("25/01/2024").unwrap();
        assert_eq!(column.read("01/02/2024").unwrap().to_string(), "2024-02-01T00:00:00Z");
        assert!(matches!(column.read("01/25/2024"), Err(DateError::Swapped(_))));
    }

    #[test]
    fn a_zone_in_doubt_is_asked_for() {
        assert_eq!(read("2023-03-14 21:00 IST"), Err(DateError::Zone("IST".into())));
        let india = Offset::from_seconds(19_800).unwrap().to_time_zone();
        let mut column = DateColumn::new(None, Some(india));
        for text in
            ["2023-03-14 21:00 IST", "2023-03-14 21:00", "2023-03-14 15:30 UTC", "1678807800"]
        {
            assert_eq!(column.read(text).unwrap().to_string(), "2023-03-14T15:30:00Z", "{text}");
        }
    }

    #[test]
    fn other_text_is_not_a_date() {
        for text in ["soon", "17", "2023-02-30", "NaN", "12:30", "2023-03-14 25:00"] {
            assert!(matches!(read(text), Err(DateError::Unknown(_))), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_printed_date_reads_back(second in 100_000_000_i64..3_000_000_000) {
            let date = Timestamp::from_second(second).unwrap();
            for format in ["%s", "%F %T", "%d.%m.%Y %T", "%b %-d, %Y %-I:%M:%S %p", "%a %b %d %T %z %Y"] {
                let text = date.strftime(format).to_string();
                prop_assert_eq!(DateColumn::default().read(&text), Ok(date));
            }
        }
    }
}
