//! The record of who did what to a request, and what they were shown.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow, query, query_as};

use super::{
    RequestId, Result, Store, Transaction,
    columns::{from_word, micros, text, time, word},
};
use crate::records::{Method, Origin};

/// The store's key for a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DecisionId(pub i64);

/// What an operator did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Replied.
    Answer,
    /// Handed the request on.
    Escalate,
    /// Closed it without a reply.
    Close,
    /// Put it back in the queue.
    Reopen,
    /// Put it off.
    Snooze,
    /// Closed it as a duplicate.
    Merge,
    /// Closed it and blocked its sender.
    Block,
    /// Wrote an internal note.
    Note,
    /// Flagged a candidate as bad.
    Flag,
}

impl Action {
    /// The action as a past participle, such as "answered".
    pub fn done(self) -> &'static str {
        match self {
            Self::Answer => "answered",
            Self::Escalate => "escalated",
            Self::Close => "closed",
            Self::Reopen => "reopened",
            Self::Snooze => "snoozed",
            Self::Merge => "merged",
            Self::Block => "blocked",
            Self::Note => "noted",
            Self::Flag => "flagged",
        }
    }
}

/// One thing that an operator did to a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decision {
    /// What they did.
    pub action: Action,
    /// Who did it.
    pub operator: String,
    /// When.
    pub made_at: Timestamp,
    /// The method whose candidate was used or flagged.
    pub method: Option<Method>,
    /// How a reply came to be worded.
    pub origin: Option<Origin>,
    /// The suggestion that they were shown, as JSON.
    #[serde(skip)]
    pub shown: Option<String>,
    /// The reply as it was sent, or the note.
    pub text: String,
    /// The reply's recipients, or whom the request was escalated to.
    pub target: Option<String>,
}

impl Decision {
    /// A decision with nothing but who did what, and when.
    pub fn new(action: Action, operator: &str, made_at: Timestamp) -> Self {
        Self {
            action,
            operator: operator.to_owned(),
            made_at,
            method: None,
            origin: None,
            shown: None,
            text: String::new(),
            target: None,
        }
    }
}

pub(super) fn decision(row: &AnyRow) -> Result<Decision> {
    Ok(Decision {
        action: from_word(row.try_get("action")?)?,
        operator: row.try_get("operator")?,
        made_at: time(row.try_get("made_at")?)?,
        method: row.try_get::<Option<String>, _>("method")?.map(from_word).transpose()?,
        origin: row.try_get::<Option<String>, _>("origin")?.map(from_word).transpose()?,
        shown: row.try_get("shown")?,
        text: row.try_get("body")?,
        target: row.try_get("target")?,
    })
}

impl Store {
    /// The decisions about a request that were not taken back, oldest first.
    pub async fn decisions(&self, request: RequestId) -> Result<Vec<Decision>> {
        let sql = "SELECT action, operator, made_at, method, origin, shown, body, target
            FROM decisions WHERE request = $1 AND undone_at IS NULL ORDER BY id";
        query(sql).bind(request.0).fetch_all(&self.pool).await?.iter().map(decision).collect()
    }
}

macro_rules! last_move {
    () => {
        "(SELECT MAX(id) FROM decisions
          WHERE request = $1 AND undone_at IS NULL AND action NOT IN ('note', 'flag'))"
    };
}
pub(super) use last_move;

impl Transaction {
    /// What last changed a request's status, and who did it.
    pub async fn last_move(&mut self, request: RequestId) -> Result<Option<(Action, String)>> {
        let sql = concat!("SELECT action, operator FROM decisions WHERE id = ", last_move!());
        let last = query_as(sql).bind(request.0).fetch_optional(&mut *self.sql).await?;
        last.map(|(action, operator)| Ok((from_word(action)?, operator))).transpose()
    }

    /// Marks as taken back what last changed a request's status.
    pub async fn undo_last_move(&mut self, request: RequestId, now: Timestamp) -> Result<()> {
        let sql = concat!("UPDATE decisions SET undone_at = $2 WHERE id = ", last_move!());
        query(sql).bind(request.0).bind(micros(now)).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Records a decision and returns its key.
    pub async fn record(&mut self, request: RequestId, decision: &Decision) -> Result<DecisionId> {
        let id = self.take_keys("decisions", 1).await?;
        let sql = "INSERT INTO decisions (id, request, operator, made_at, action, method, origin,
            shown, body, target) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
        let insert = query(sql)
            .bind(id)
            .bind(request.0)
            .bind(text(&decision.operator))
            .bind(micros(decision.made_at))
            .bind(word(decision.action)?)
            .bind(decision.method.map(word).transpose()?)
            .bind(decision.origin.map(word).transpose()?)
            .bind(decision.shown.clone())
            .bind(text(&decision.text))
            .bind(decision.target.as_deref().map(text));
        self.sql.defer(insert).await?;
        Ok(DecisionId(id))
    }
}
