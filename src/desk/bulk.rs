//! One change to any number of requests, and taking it back as a whole.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{
    Desk, DeskError, Move, Priority, Request, RequestId, Result, Status, Tag,
    database::{from_json, to_json},
};
use crate::store::{Labels, Preference};

/// A request can have this many tags.
pub(super) const MOST_TAGS: usize = 50;

/// What can be done to many requests at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Close, snooze, escalate, reopen, merge or block.
    Move(Move),
    /// Give them to an operator, or to nobody.
    Assign(Option<String>),
    /// Add some tags, and remove others.
    Tag {
        /// Those to add.
        add: Vec<Tag>,
        /// Those to remove.
        remove: Vec<Tag>,
    },
    /// Set their priority.
    Prioritise(Priority),
}

impl Operation {
    /// What the requests then are, such as "closed".
    pub fn done(&self) -> String {
        match self {
            Self::Move(step) => step.action().done().to_owned(),
            Self::Assign(name) => format!("{}'s", name.as_deref().unwrap_or("nobody")),
            Self::Tag { add, remove } if add.is_empty() => {
                format!("no longer tagged {}", Tag::joined(remove))
            }
            Self::Tag { add, .. } => format!("tagged {}", Tag::joined(add)),
            Self::Prioritise(priority) => format!("of {priority} priority"),
        }
    }

    /// Changes some labels, and says how to change them back. Only what it really altered is
    /// noted, so that an undo leaves alone what was there before and what colleagues add later.
    fn relabel(&self, labels: &mut Labels) -> Option<Back> {
        match self {
            Self::Move(_) => None,
            Self::Assign(name) => {
                let name = name.as_deref().map(str::trim).filter(|name| !name.is_empty());
                Some(Back::Owner(std::mem::replace(&mut labels.owner, name.map(str::to_owned))))
            }
            Self::Prioritise(new) => {
                Some(Back::Priority(std::mem::replace(&mut labels.priority, *new)))
            }
            Self::Tag { add, remove } => {
                let removed = labels.tags.extract_if(.., |tag| remove.contains(tag)).collect();
                let kept = labels.tags.len();
                for tag in add {
                    if !labels.tags.contains(tag) {
                        labels.tags.push(tag.clone());
                    }
                }
                Some(Back::Tags { added: labels.tags[kept..].to_vec(), removed })
            }
        }
    }
}

/// What takes a change to one request back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Back {
    Move {
        version: i64,
        status: Status,
        returns_at: Option<Timestamp>,
        owner: Option<String>,
        merged_into: Option<i64>,
    },
    Owner(Option<String>),
    Tags {
        added: Vec<Tag>,
        removed: Vec<Tag>,
    },
    Priority(Priority),
    Reply,
}

impl Back {
    fn to(before: &Request) -> (i64, Self) {
        let Request { id, version, status, returns_at, .. } = *before;
        let (owner, merged_into) = (before.owner.clone(), before.merged_into.map(|id| id.0));
        (id.0, Self::Move { version, status, returns_at, owner, merged_into })
    }
}

/// What takes one operation back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reversal(Vec<(i64, Back)>);

impl Reversal {
    /// What takes back some replies, within their undo time.
    pub fn of_replies(ids: &[RequestId]) -> Self {
        Self(ids.iter().map(|id| (id.0, Back::Reply)).collect())
    }
}

/// What became of an operation. One request that is refused does not stop the rest.
#[derive(Debug, Default)]
pub struct Applied {
    /// The requests that were changed.
    pub done: Vec<RequestId>,
    /// Why the others were not.
    pub refused: Vec<DeskError>,
    /// What takes it back.
    pub reversal: Reversal,
}

impl Applied {
    /// The first refusal, with the number of the others.
    pub fn complaint(&self) -> Option<String> {
        Some(match (self.refused.first()?, self.refused.len() - 1) {
            (first, 0) => first.to_string(),
            (first, more) => format!("{first} (and {more} more could not be changed)"),
        })
    }

    /// Keeps a refusal. Says whether to go on: a failed database would only fail again.
    fn survives(&mut self, error: DeskError) -> bool {
        let goes_on = !matches!(error, DeskError::Store(_));
        self.refused.push(error);
        goes_on
    }
}

/// Changes many requests at once.
#[derive(Clone, Copy, Debug)]
pub struct Bulk<'a> {
    pub(super) desk: &'a Desk,
}

impl Bulk<'_> {
    /// Does one thing to each request.
    pub async fn apply(self, requests: &[&Request], operation: &Operation) -> Result<Applied> {
        let Operation::Move(step) = operation else {
            return self.relabel(requests.iter().map(|it| (it.id, operation)).collect()).await;
        };
        let mut applied = Applied::default();
        for &request in requests {
            match self.desk.apply(request, step, None).await {
                Ok(others) => {
                    let moved = || others.iter().chain([request]);
                    applied.reversal.0.extend(moved().map(Back::to));
                    applied.done.extend(moved().map(|one| one.id));
                }
                Err(error) => {
                    if !applied.survives(error) {
                        break;
                    }
                }
            }
        }
        Ok(applied)
    }

    /// As [`Bulk::apply`], for a caller that cannot show each unread follow-up that a refusal would
    /// quote. Such requests are left where they are, and stay unread.
    pub async fn apply_to_read(
        self,
        requests: &[&Request],
        operation: &Operation,
    ) -> Result<Applied> {
        let step = match operation {
            Operation::Move(step) if *step != Move::Reopen => step,
            _ => return self.apply(requests, operation).await,
        };
        let unread = FxHashSet::from_iter(self.desk.store.with_unseen_follow_ups().await?);
        let (left, read): (Vec<&Request>, Vec<_>) =
            requests.iter().partition(|it| unread.contains(&it.id));
        let mut applied = self.apply(&read, operation).await?;
        applied.refused.extend(left.iter().map(|request| {
            let words = "it is shown with the request".to_owned();
            DeskError::WroteAgain { id: request.id, action: step.action(), words }
        }));
        Ok(applied)
    }

    /// Changes labels in one transaction. Only a request's first change counts.
    pub(super) async fn relabel(
        self,
        mut changes: Vec<(RequestId, &Operation)>,
    ) -> Result<Applied> {
        let (mut applied, mut seen) = (Applied::default(), FxHashSet::default());
        changes.retain(|&(id, _)| seen.insert(id));
        let mut transaction = self.desk.store.begin().await?;
        let mut all = transaction.labels(&Vec::from_iter(seen)).await?;
        for (id, operation) in changes {
            let Some(mut labels) = all.remove(&id) else {
                applied.refused.push(DeskError::NoSuchRequest(id));
                continue;
            };
            let back = operation.relabel(&mut labels);
            if labels.tags.len() > MOST_TAGS {
                applied.refused.push(DeskError::TooManyTags(id));
                continue;
            }
            let lets_go = matches!(operation, Operation::Assign(_)).then(|| self.desk.operator());
            transaction.set_labels(id, &labels, lets_go).await?;
            applied.done.push(id);
            applied.reversal.0.extend(back.map(|back| (id.0, back)));
        }
        transaction.commit().await?;
        Ok(applied)
    }

    /// Takes an operation back, except for requests that have been moved again since.
    pub async fn reverse(self, Reversal(steps): Reversal) -> Result<Applied> {
        let (mut applied, mut labels) = (Applied::default(), Vec::new());
        for (id, back) in steps {
            let id = RequestId(id);
            let undone = match back {
                Back::Reply => self.desk.take_back(id).await.map(drop),
                Back::Move { version, status, returns_at, owner, merged_into } => {
                    let merged_into = merged_into.map(RequestId);
                    let before = Request {
                        id,
                        version,
                        status,
                        returns_at,
                        owner,
                        merged_into,
                        ..Request::default()
                    };
                    self.desk.undo_move(&before).await
                }
                Back::Owner(name) => {
                    labels.push((id, Operation::Assign(name)));
                    continue;
                }
                Back::Priority(priority) => {
                    labels.push((id, Operation::Prioritise(priority)));
                    continue;
                }
                Back::Tags { added, removed } => {
                    labels.push((id, Operation::Tag { add: removed, remove: added }));
                    continue;
                }
            };
            match undone {
                Ok(()) => applied.done.push(id),
                Err(error) => {
                    if !applied.survives(error) {
                        break;
                    }
                }
            }
        }
        if labels.is_empty() {
            return Ok(applied);
        }
        self.relabel(labels.iter().map(|(id, operation)| (*id, operation)).collect()).await
    }

    /// Keeps what takes this operator's latest operation back, for [`Bulk::undo`] in a later run.
    /// An empty reversal leaves nothing to undo.
    pub async fn remember(self, reversal: &Reversal) -> Result<()> {
        let json = (!reversal.0.is_empty()).then(|| to_json(reversal)).transpose()?;
        let mut transaction = self.desk.store.begin().await?;
        transaction.set_preference(Preference::Undo, self.desk.operator(), json.as_deref()).await?;
        Ok(transaction.commit().await?)
    }

    /// Leaves nothing to undo, after a step that cannot be: an undo must not reach past it.
    pub async fn forget(self) -> Result<()> {
        match self.remembered().await? {
            Some(_) => self.remember(&Reversal::default()).await,
            None => Ok(()),
        }
    }

    async fn remembered(self) -> Result<Option<String>> {
        let all = self.desk.store.preferences(Preference::Undo).await?;
        Ok(all.into_iter().find(|one| one.name == self.desk.operator()).map(|own| own.content))
    }

    /// Takes back what was last remembered for this operator, once.
    pub async fn undo(self) -> Result<Applied> {
        let json = &self.remembered().await?.ok_or(DeskError::NothingToUndo)?;
        let applied = self.reverse(from_json(json)?).await?;
        self.remember(&Reversal::default()).await?;
        Ok(applied)
    }
}
