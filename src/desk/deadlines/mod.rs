//! When a reply is due: a target for each priority, counted in business hours.

mod hours;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use hours::{Holiday, Hours};

use super::{Priority, Request, settings::Settings};

/// The `[deadlines]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeadlineSettings {
    urgent: Option<Target>,
    high: Option<Target>,
    normal: Option<Target>,
    low: Option<Target>,
    /// How long before it is due a request is due soon.
    soon: Option<Target>,
    hours: Hours,
    holidays: Vec<Holiday>,
    time_zone: Option<Zone>,
}

/// A length of business time. Days are refused, as one could mean 8 hours or 24.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
struct Target(SignedDuration);

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let time = text.parse::<SignedDuration>().ok().filter(SignedDuration::is_positive);
        let mistake = || format!("{text:?} is not hours and minutes, such as \"4h\" or \"1h 30m\"");
        time.map(Self).ok_or_else(mistake)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
struct Zone(TimeZone);

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let mistake = |_| format!("{name:?} is not a time zone such as \"Europe/Berlin\"");
        TimeZone::get(&name).map(Self).map_err(mistake)
    }
}

/// When a request is to have its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline {
    /// From then on it is due soon.
    pub soon: Timestamp,
    /// From then on it is overdue.
    pub due: Timestamp,
}

/// How near a deadline is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// There is time.
    InTime,
    /// Little time is left.
    DueSoon,
    /// It has passed.
    Overdue,
}

impl Deadline {
    /// How near it is.
    pub fn urgency(self, now: Timestamp) -> Urgency {
        match now {
            _ if now >= self.due => Urgency::Overdue,
            _ if now >= self.soon => Urgency::DueSoon,
            _ => Urgency::InTime,
        }
    }
}

/// How many waiting requests are late, or nearly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Lateness {
    /// Those whose deadline has passed.
    pub overdue: usize,
    /// Those with little time left.
    pub due_soon: usize,
}

impl Lateness {
    /// Counts among some deadlines.
    pub fn of(deadlines: impl IntoIterator<Item = Deadline>, now: Timestamp) -> Self {
        let mut counts = Self::default();
        for urgency in deadlines.into_iter().map(|deadline| deadline.urgency(now)) {
            counts.overdue += usize::from(urgency == Urgency::Overdue);
            counts.due_soon += usize::from(urgency == Urgency::DueSoon);
        }
        counts
    }
}

impl Settings {
    /// The deadline of a request, if it is waiting.
    pub fn deadline(&self, request: &Request) -> Option<Deadline> {
        request.is_waiting().then(|| self.deadline_from(request.waiting_since, request.priority))?
    }

    /// The deadline for a request of some priority that has waited since a moment. There is none
    /// if the target is years away.
    pub fn deadline_from(&self, since: Timestamp, priority: Priority) -> Option<Deadline> {
        let DeadlineSettings { urgent, high, normal, low, soon, hours, holidays, time_zone } =
            &self.deadlines;
        let or = |set: &Option<Target>, usual| set.map_or(usual, |Target(time)| time);
        let normal = or(normal, SignedDuration::from_hours(self.desk.overdue_hours.into()));
        let high = or(high, normal / 3);
        let target = match priority {
            Priority::Low => or(low, normal.saturating_mul(2)),
            Priority::Normal => normal,
            Priority::High => high,
            Priority::Urgent => or(urgent, high / 2),
        };
        let zone = || time_zone.as_ref().map_or_else(TimeZone::system, |Zone(zone)| zone.clone());
        let after = |time| hours.after(since, time, holidays, zone);
        let calm = (target - or(soon, target / 4)).max(SignedDuration::ZERO);
        Some(Deadline { soon: after(calm)?, due: after(target)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hours(settings: &str) -> [(i64, i64); 4] {
        let settings = Settings::parse(settings).unwrap();
        Priority::ALL.map(|priority| {
            let deadline = settings.deadline_from(Timestamp::UNIX_EPOCH, priority).unwrap();
            (deadline.soon.as_second() / 3_600, deadline.due.as_second() / 3_600)
        })
    }

    #[test]
    fn unset_targets_follow_overdue_hours() {
        assert_eq!(hours(""), [(36, 48), (18, 24), (6, 8), (3, 4)]);
        assert_eq!(hours("desk.overdue_hours = 48")[1], (36, 48));
        assert_eq!(
            hours("deadlines = { normal = '12h', urgent = '1h', soon = '2h' }"),
            [(22, 24), (10, 12), (2, 4), (0, 1)]
        );
    }

    #[test]
    fn a_holiday_may_be_a_bare_date() {
        let settings = "deadlines = { time_zone = 'UTC', holidays = [1970-01-01, '01-02'] }";
        assert_eq!(hours(settings)[1], (66, 72));
    }

    #[test]
    fn a_mistake_is_named() {
        for (line, named) in [
            ("high = '2d'", "hours and minutes"),
            ("low = '-1h'", "hours and minutes"),
            ("time_zone = 'Mars/Olympus'", "not a time zone"),
            ("holidays = ['25.12.']", "not a day"),
        ] {
            let message = Settings::parse(&format!("[deadlines]\n{line}")).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }
}
