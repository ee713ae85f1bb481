//! The team's figures, by operator and by topic.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Waits, tables::waiting_time};
use crate::{
    desk::{Action, Desk, Request, RequestId, Result, Urgency},
    document::{Document, Run, Tone, percent, row},
    printable,
    records::Origin,
    store::DecisionRecord,
};

/// The rows of a table that are printed. JSON and CSV have every one.
const MOST_ROWS: usize = 25;

/// Names the topic of each of some requests.
pub type TopicNames<'a> = &'a (dyn Fn(&[&Request]) -> Vec<Option<String>> + Sync);

/// How the team did over some weeks, and what it has left.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Team {
    /// Over everyone.
    pub team: Figures,
    /// The busiest first. The backlog that nobody owns has a row with no name.
    pub operators: Vec<ByOperator>,
    /// The busiest first.
    pub topics: Vec<ByTopic>,
}

/// The replies that an operator sent, and the requests that are theirs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ByOperator {
    /// Their name.
    pub operator: Option<String>,
    /// How the requests were served.
    #[serde(flatten)]
    pub figures: Figures,
}

/// The requests on a topic.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ByTopic {
    /// Its name.
    pub topic: Option<String>,
    /// How the requests were served.
    #[serde(flatten)]
    pub figures: Figures,
}

/// How some requests were served.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figures {
    /// Replies sent.
    pub answered: usize,
    /// Time to first reply, by the clock.
    pub first_reply: Waits,
    /// The share of first replies that came before their deadline.
    pub targets_met: Option<f32>,
    /// The share of replies that were suggestions sent as they stood.
    pub one_key: Option<f32>,
    /// The requests that are open, snoozed or escalated now.
    pub backlog: usize,
    /// Those of them that are overdue.
    pub overdue: usize,
}

/// A reply, or a request that waits for one.
struct Entry {
    request: RequestId,
    operator: Option<String>,
    kind: Kind,
}

enum Kind {
    Reply { is_one_key: bool, first: Option<FirstReply> },
    Backlog { is_overdue: bool },
}

#[derive(Clone, Copy)]
struct FirstReply {
    seconds: i64,
    is_in_time: bool,
}

impl Figures {
    fn of(entries: &[&Entry]) -> Self {
        let (mut one_key, mut firsts, mut backlog) = (Vec::new(), Vec::new(), Vec::new());
        for entry in entries {
            match entry.kind {
                Kind::Reply { is_one_key, first } => {
                    one_key.push(is_one_key);
                    firsts.extend(first);
                }
                Kind::Backlog { is_overdue } => backlog.push(is_overdue),
            }
        }
        let count = |all: &[bool]| all.iter().filter(|&&it| it).count();
        let share = |all: &[bool]| (!all.is_empty()).then(|| count(all) as f32 / all.len() as f32);
        Self {
            answered: one_key.len(),
            first_reply: Waits::among(firsts.iter().map(|first| first.seconds).collect()),
            targets_met: share(&firsts.iter().map(|first| first.is_in_time).collect::<Vec<_>>()),
            one_key: share(&one_key),
            backlog: backlog.len(),
            overdue: count(&backlog),
        }
    }

    fn by<'a>(
        entries: &'a [Entry],
        name: impl Fn(&'a Entry) -> Option<&'a String>,
    ) -> impl Iterator<Item = (Option<String>, Self)> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        entries.iter().for_each(|entry| groups.entry(name(entry)).or_default().push(entry));
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(name, entries)| (name.is_none(), Reverse(entries.len())));
        groups.into_iter().map(|(name, entries)| (name.cloned(), Self::of(&entries)))
    }

    fn cells(self, name: Run) -> Vec<Run> {
        row![
            name,
            self.answered.to_string(),
            waiting_time(self.first_reply.median_seconds),
            percent(self.targets_met),
            percent(self.one_key),
            self.backlog.to_string(),
            self.overdue.to_string(),
        ]
    }
}

impl Team {
    /// Counts the replies since a moment, and the backlog as it is now.
    pub async fn of(
        desk: &Desk,
        since: Timestamp,
        now: Timestamp,
        topics: TopicNames<'_>,
    ) -> Result<Self> {
        let settings = desk.settings();
        let requests = desk.store.requests_handled_since(since).await?;
        let by_id: FxHashMap<_, _> = requests.iter().map(|it| (it.id, it)).collect();
        let backlog = requests.iter().filter(|it| it.is_unfinished()).map(|request| {
            let urgency = settings.deadline(request).map(|deadline| deadline.urgency(now));
            let kind = Kind::Backlog { is_overdue: urgency == Some(Urgency::Overdue) };
            Entry { request: request.id, operator: request.owner.clone(), kind }
        });
        let mut entries: Vec<_> = backlog.collect();
        let visit = |record: DecisionRecord| {
            let decision = record.decision;
            let request = by_id.get(&record.request).filter(|_| decision.action == Action::Answer);
            let Some(request) = request else { return Ok(()) };
            let asked = record.unanswered_since.filter(|_| !request.is_new_mail());
            let first = asked.map(|asked| FirstReply {
                seconds: decision.made_at.duration_since(asked).as_secs().max(0),
                is_in_time: (settings.deadline_from(asked, request.priority))
                    .is_none_or(|deadline| decision.made_at < deadline.due),
            });
            let kind = Kind::Reply { is_one_key: decision.origin == Some(Origin::Accepted), first };
            entries.push(Entry { request: request.id, operator: Some(decision.operator), kind });
            Ok(())
        };
        desk.store.visit_decision_records(since, visit).await?;

        let names = topics(&requests.iter().collect::<Vec<_>>());
        let names: FxHashMap<_, _> = requests.iter().map(|it| it.id).zip(names).collect();
        let operators = Figures::by(&entries, |entry| entry.operator.as_ref());
        let topics = Figures::by(&entries, |entry| names.get(&entry.request)?.as_ref());
        Ok(Self {
            team: Figures::of(&entries.iter().collect::<Vec<_>>()),
            operators: operators
                .map(|(operator, figures)| ByOperator { operator, figures })
                .collect(),
            topics: topics.map(|(topic, figures)| ByTopic { topic, figures }).collect(),
        })
    }

    /// The two tables.
    pub fn document(&self) -> Document {
        const COLUMNS: [&str; 7] =
            ["", "answered", "1st reply", "in time", "one key", "backlog", "overdue"];
        let name = |name: &Option<String>, none: &str| match name {
            Some(name) => Run::from(printable::excerpt(name, 18)),
            None => Tone::Faint.of(none),
        };
        let mut document = Document::default();
        if self.operators.is_empty() {
            return document;
        }
        document.heading("By operator");
        let rows = self.operators.iter().map(|it| it.figures.cells(name(&it.operator, "nobody's")));
        document.table(&COLUMNS, rows.chain([self.team.cells(Tone::Strong.of("All"))]));
        document.remark(
            "1st reply is the median wait, and in time the share of first replies that met their \
             target. One key is the share of replies sent as they were suggested.",
        );
        if self.topics.iter().any(|it| it.topic.is_some()) {
            document.heading("By topic");
            let rows = self.topics.iter().take(MOST_ROWS).map(|it| {
                let mut cells = it
                    .figures
                    .cells(it.topic.as_deref().map_or(Tone::Faint.of("no topic"), Run::from));
                cells.rotate_left(1);
                cells
            });
            let mut columns = COLUMNS;
            columns.rotate_left(1);
            document.table(&columns, rows);
        }
        document
    }
}
