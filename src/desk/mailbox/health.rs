//! How the mailbox is doing, and what somebody has to know about it.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Courier;
use crate::{
    desk::{Action, RequestId, Result, settings::Settings, when},
    printable::count,
    store::{Delivery, DeliveryState, Outcome, Task},
};

/// Mail that has waited this long to go, or fetching that is this late, is an alarm.
const TOO_LONG: SignedDuration = SignedDuration::from_mins(10);

/// How the mailbox is doing, whichever process tends it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Health {
    /// How fetching last went, if the desk fetches.
    pub fetch: Option<Outcome>,
    /// How sending last went, if the desk sends.
    pub send: Option<Outcome>,
    /// The mail that is not known to have gone.
    pub outbox: Vec<Delivery>,
    /// The escalations that have gone unanswered for too long.
    pub overdue_escalations: Vec<RequestId>,
    /// How many messages past the retention period wait for a person's word.
    pub awaiting_erasure: u64,
}

impl Delivery {
    /// What it is called in a sentence.
    pub fn name(&self) -> String {
        match self.action {
            Action::Escalate => format!("the escalation of {}", self.request),
            _ => format!("the reply to {}", self.request),
        }
    }

    /// Where it stands, as a sentence without its capital and full stop.
    pub fn describe(&self) -> String {
        let (name, why) = (self.name(), self.reason.as_deref());
        match (self.state, why) {
            (DeliveryState::Unknown, Some(why)) => {
                format!("{name} may or may not have gone: {why}")
            }
            (DeliveryState::Returned, Some(why)) => format!("{name} is back in the queue: {why}"),
            (DeliveryState::Queued, Some(why)) => format!("{name} will be tried again: {why}"),
            (DeliveryState::Sending, _) => format!("{name} is being sent"),
            _ => format!("{name} is waiting to be sent"),
        }
    }
}

/// Says that so many messages wait to be erased, and what to do.
pub fn unusual_erasure(messages: u64) -> String {
    format!(
        "the retention period would erase {}, which is unusual; check the clock and \
         desk.retention_days, then run `replydesk expire`",
        count(messages as usize, "message")
    )
}

impl Health {
    /// The mail of which only an operator can say what is to happen.
    pub fn unknown(&self) -> impl Iterator<Item = &Delivery> {
        self.outbox.iter().filter(|one| one.state == DeliveryState::Unknown)
    }

    /// The mail that has yet to go.
    pub fn queued(&self) -> impl Iterator<Item = &Delivery> {
        self.outbox
            .iter()
            .filter(|one| matches!(one.state, DeliveryState::Queued | DeliveryState::Sending))
    }

    /// How much that is.
    pub fn unsent(&self) -> usize {
        self.queued().count()
    }

    /// What is wrong, the gravest first. `decide` says how to rule on an unknown outcome.
    pub fn alarms(&self, settings: &Settings, now: Timestamp, decide: &str) -> Vec<String> {
        let mut alarms = Vec::new();
        let ago = |time| when::brief(now.duration_since(time).abs());
        let late = TOO_LONG + SignedDuration::from_secs(settings.fetching.poll_seconds.into());
        match &self.fetch {
            Some(Outcome { failure: Some(why), .. }) => alarms.push(format!("cannot fetch: {why}")),
            Some(Outcome { succeeded_at: Some(last), .. })
                if now.duration_since(*last).abs() > late =>
            {
                alarms.push(format!("nothing has been fetched for {}", ago(*last)));
            }
            _ => {}
        }
        alarms.extend(self.unknown().map(|one| format!("{}; {decide}", one.describe())));
        let failure = self.send.as_ref().and_then(|send| send.failure.as_ref());
        if let Some(why) = failure.filter(|_| self.unsent() > 0) {
            alarms.push(format!("cannot send: {why}"));
        }
        for one in &self.outbox {
            match one.state {
                DeliveryState::Returned => alarms.push(one.describe()),
                DeliveryState::Queued | DeliveryState::Sending
                    if now.duration_since(one.made_at).abs() > TOO_LONG =>
                {
                    alarms.push(format!("after {}, {}", ago(one.made_at), one.describe()));
                }
                _ => {}
            }
        }
        alarms.extend((self.awaiting_erasure > 0).then(|| unusual_erasure(self.awaiting_erasure)));
        alarms
    }

    /// The last fetch and what waits, in a few words.
    pub fn summary(&self, now: Timestamp) -> String {
        let fetched = self.fetch.as_ref().map(|fetch| match fetch.succeeded_at {
            Some(last) if now.duration_since(last).as_mins() < 1 => "fetched just now".to_owned(),
            Some(last) => format!("fetched {} ago", when::brief(now.duration_since(last))),
            None => "never fetched".to_owned(),
        });
        let unsent = (self.unsent() > 0).then(|| format!("{} to send", self.unsent()));
        let overdue = self.overdue_escalations.len();
        let overdue = (overdue > 0).then(|| format!("{} overdue", count(overdue, "escalation")));
        [fetched, unsent, overdue].into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Courier {
    /// How the mailbox is doing.
    pub async fn health(&self) -> Result<Health> {
        let outcome = async |task, is_set: bool| -> Result<_> {
            Ok(if is_set { Some(self.store.outcome(task).await?) } else { None })
        };
        let limit = SignedDuration::from_hours(self.settings.desk.overdue_hours.into());
        let overdue = Timestamp::now().checked_sub(limit).unwrap_or(Timestamp::UNIX_EPOCH);
        Ok(Health {
            fetch: outcome(Task::Fetch, self.settings.imap.is_some()).await?,
            send: outcome(Task::Send, self.settings.smtp.is_some()).await?,
            outbox: self.store.unfinished_deliveries().await?,
            awaiting_erasure: match self.settings.desk.retention_days {
                Some(_) => self.store.last_expiry().await?.1,
                None => 0,
            },
            overdue_escalations: self.store.escalated_before(overdue).await?,
        })
    }
}
