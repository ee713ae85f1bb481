//! Requests: the work items, and reading them.

use std::fmt;

use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow, query, query_as, query_scalar};

use super::{
    Author, MessageId, Priority, Result, Revision, Store, Tag, ThreadMessage, Transaction,
    columns::{Statement, from_json, from_word, micros, optional_time, text, time},
    messages::{correspondent, inquiry, inquiry_columns},
};
use crate::records::{Attachment, Envelope, Inquiry};

/// The number by which operators know a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RequestId(pub i64);

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("#{}", self.0))
    }
}

/// Where a request stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It waits for an operator, now or at the end of a snooze.
    #[default]
    Open,
    /// It has a reply.
    Answered,
    /// It was handed to someone else.
    Escalated,
    /// It needs no reply.
    Closed,
    /// A machine wrote it.
    Automatic,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["open", "answered", "escalated", "closed", "automatic"][*self as usize])
    }
}

/// An operator's hold on a request that they are working on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// Who has it.
    pub operator: String,
    /// When it lapses, unless it is renewed.
    pub until: Timestamp,
}

/// A customer's message as a piece of work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// Its number.
    pub id: RequestId,
    /// Where it stands.
    pub status: Status,
    /// How many transitions it has been through.
    pub version: i64,
    /// When it was written or received, or when its follow-up fell due.
    pub waiting_since: Timestamp,
    /// The operator who took it or last dealt with it.
    pub owner: Option<String>,
    /// Who is working on it now.
    pub claim: Option<Claim>,
    /// When its snooze ends or, once it is answered, when its follow-up is due.
    pub returns_at: Option<Timestamp>,
    /// The request of which it is a duplicate.
    pub merged_into: Option<RequestId>,
    /// How many replies it has had.
    pub replies: i64,
    /// The staff, if it only holds the place of a mail that the desk starts.
    pub opened_by: Author,
    /// The customer's message.
    pub message: MessageId,
    /// The first message of its conversation.
    pub conversation: MessageId,
    /// What the customer wrote.
    pub inquiry: Inquiry,
    /// The file or mailbox that it came from.
    pub source: String,
    /// Its mail headers.
    pub envelope: Envelope,
    /// Those of the customer's latest mail in the conversation, if they have written again.
    pub latest_envelope: Option<Envelope>,
    /// What was attached.
    pub attachments: Vec<Attachment>,
    /// Its tags.
    pub tags: Vec<Tag>,
    /// How soon it is to be answered.
    pub priority: Priority,
    /// Whom it was last escalated to.
    pub escalated_to: Option<String>,
    /// The latest messages of its conversation and of its duplicates, the newest first. Empty if
    /// there is only its own, and when it is read within a transaction.
    pub thread: Vec<ThreadMessage>,
}

impl Request {
    /// Whether it is open and not snoozed.
    pub fn is_waiting(&self) -> bool {
        self.status == Status::Open && self.returns_at.is_none()
    }

    /// Who is working on it, unless that is nobody or this operator.
    pub fn claimant_other_than(&self, operator: &str) -> Option<&str> {
        self.claim.as_ref().map(|claim| claim.operator.as_str()).filter(|&name| name != operator)
    }

    /// The customer's name, or else their address.
    pub fn sender(&self) -> &str {
        let Inquiry { customer, email, .. } = &self.inquiry;
        customer.as_deref().or(email.as_deref()).unwrap_or("unknown")
    }

    /// Its status in words. One that is shown under another is closed, but nobody dismissed it.
    pub fn standing(&self) -> String {
        self.merged_into.map_or_else(|| self.status.to_string(), |id| format!("merged into {id}"))
    }

    /// The subject, or else the text.
    pub fn topic(&self) -> &str {
        let Inquiry { subject, text, .. } = &self.inquiry;
        if subject.trim().is_empty() { text } else { subject }
    }

    /// Whether both have one sender: by address or, where neither has one, by name.
    pub fn has_sender_of(&self, other: &Self) -> bool {
        match (&self.inquiry.email, &other.inquiry.email) {
            (Some(ours), Some(theirs)) => correspondent(ours) == correspondent(theirs),
            (None, None) => {
                self.inquiry.customer.is_some() && self.inquiry.customer == other.inquiry.customer
            }
            _ => false,
        }
    }
}

// Without the `+ 0`, PostgreSQL may walk the whole index of messages for each request.
macro_rules! select_unordered {
    ($rest:literal) => {
        concat!(
            "SELECT q.id, q.status, q.version, q.waiting_since, q.owner, q.returns_at,
             q.merged_into, q.replies, q.message, m.conversation, m.source, m.envelope,
             q.claimed_by, q.claimed_until, q.opened_by, q.tags, q.priority,
                (SELECT MAX(id) FROM requests WHERE merged_into = q.id) AS last_merged,
                CASE WHEN q.version > 0 THEN (SELECT target FROM decisions WHERE request = q.id
                    AND action || '' = 'escalate' AND undone_at IS NULL ORDER BY id DESC LIMIT 1)
                END AS escalated_to,
             m.attachments, (SELECT envelope FROM messages WHERE id = (
                SELECT MAX(l.id + 0) FROM messages l JOIN requests later ON later.message = l.id
                WHERE l.conversation = m.conversation AND l.id > m.id AND l.envelope IS NOT NULL
                  AND l.correspondent = m.correspondent AND later.status <> 'automatic'
             )) AS latest_envelope, ",
            inquiry_columns!(),
            " FROM requests q JOIN messages m ON m.id = q.message ",
            $rest
        )
    };
}

macro_rules! select_requests {
    ($rest:literal) => {
        concat!(select_unordered!($rest), " ORDER BY q.waiting_since, q.id")
    };
}

const ONE_REQUEST: &str = select_unordered!("WHERE q.id = $1");

fn request(row: &AnyRow) -> Result<Request> {
    let claimant: Option<String> = row.try_get("claimed_by")?;
    let claim = claimant.zip(optional_time(row, "claimed_until")?);
    Ok(Request {
        id: RequestId(row.try_get("id")?),
        status: from_word(row.try_get("status")?)?,
        version: row.try_get("version")?,
        waiting_since: time(row.try_get("waiting_since")?)?,
        owner: row.try_get("owner")?,
        claim: claim.map(|(operator, until)| Claim { operator, until }),
        returns_at: optional_time(row, "returns_at")?,
        merged_into: row.try_get::<Option<i64>, _>("merged_into")?.map(RequestId),
        replies: row.try_get("replies")?,
        opened_by: from_word(row.try_get("opened_by")?)?,
        message: MessageId(row.try_get("message")?),
        conversation: MessageId(row.try_get("conversation")?),
        inquiry: inquiry(row)?,
        source: row.try_get("source")?,
        envelope: from_json(row, "envelope")?,
        latest_envelope: from_json(row, "latest_envelope")?,
        attachments: from_json(row, "attachments")?,
        tags: from_json(row, "tags")?,
        priority: from_word(row.try_get("priority")?)?,
        escalated_to: row.try_get("escalated_to")?,
        thread: Vec::new(),
    })
}

impl Store {
    async fn requests(&self, statement: Statement<'_>) -> Result<Vec<Request>> {
        let read = |row: AnyRow| -> Result<_> {
            Ok((request(&row)?, row.try_get::<Option<i64>, _>("last_merged")?.is_some()))
        };
        self.with_threads(statement.fetch(&self.pool).map(|row| read(row?)).try_collect().await?)
            .await
    }

    /// One request.
    pub async fn request(&self, id: RequestId) -> Result<Option<Request>> {
        Ok(self.requests(query(ONE_REQUEST).bind(id.0)).await?.pop())
    }

    /// Those of the given requests that exist.
    pub async fn requests_by_id(&self, ids: &[RequestId]) -> Result<FxHashMap<RequestId, Request>> {
        let (head, mut found) = (select_unordered!("WHERE q.id IN"), FxHashMap::default());
        for statement in self.database.for_keys(head, ids.iter().map(|id| id.0)) {
            found.extend(self.requests(statement).await?.into_iter().map(|one| (one.id, one)));
        }
        Ok(found)
    }

    /// The requests that are open and not snoozed, the longest waiting first.
    pub async fn waiting_requests(&self) -> Result<Vec<Request>> {
        let sql = select_requests!("WHERE q.status = 'open' AND q.returns_at IS NULL");
        self.requests(query(sql)).await
    }

    /// The `most` requests that have waited longest, and as many of those with a raised priority.
    pub async fn first_waiting_requests(&self, most: i64) -> Result<Vec<Request>> {
        let sql = select_requests!(
            "WHERE q.id IN (
                SELECT id FROM (SELECT id FROM requests WHERE status = 'open' AND returns_at IS NULL
                    ORDER BY waiting_since, id LIMIT $1) oldest
                UNION SELECT id FROM (SELECT id FROM requests WHERE status = 'open'
                    AND returns_at IS NULL AND priority IN ('high', 'urgent')
                    ORDER BY waiting_since, id LIMIT $1) raised)"
        );
        self.requests(query(sql).bind(most)).await
    }

    /// Every request that is not finished, and the `finished` ones that changed last.
    pub async fn current_requests(&self, finished: i64) -> Result<Vec<Request>> {
        let sql = select_requests!(
            "WHERE q.status IN ('open', 'escalated') OR q.returns_at IS NOT NULL OR q.id IN (
                SELECT id FROM requests WHERE status NOT IN ('open', 'escalated')
                ORDER BY revision DESC LIMIT $1)"
        );
        self.requests(query(sql).bind(finished)).await
    }

    /// The requests that arrived or changed after a revision.
    pub async fn requests_changed_after(&self, revision: Revision) -> Result<Vec<Request>> {
        // With one bound, PostgreSQL reckons on a third of all rows, and may read both whole tables.
        let sql = select_requests!("WHERE q.revision > $1 AND q.revision < 9223372036854775807");
        self.requests(query(sql).bind(revision.0)).await
    }

    /// The latest finished requests with lower numbers than one.
    pub async fn finished_before(&self, id: RequestId, most: i64) -> Result<Vec<Request>> {
        let sql = select_requests!(
            "WHERE q.id IN (SELECT id FROM requests WHERE id < $1
                AND status NOT IN ('open', 'escalated') ORDER BY id DESC LIMIT $2)"
        );
        self.requests(query(sql).bind(id.0).bind(most)).await
    }

    /// The latest requests that have a tag or were escalated.
    pub async fn labelled_requests(&self, most: i64) -> Result<Vec<Request>> {
        let sql = select_requests!(
            "WHERE q.id IN (SELECT id FROM requests WHERE tags IS NOT NULL
                UNION SELECT request FROM decisions WHERE action = 'escalate' AND undone_at IS NULL
                ORDER BY 1 DESC LIMIT $1)"
        );
        self.requests(query(sql).bind(most)).await
    }

    /// The requests that are unfinished, or were answered since a moment.
    pub async fn requests_handled_since(&self, since: Timestamp) -> Result<Vec<Request>> {
        let sql = select_requests!(
            "WHERE q.id IN (SELECT id FROM requests WHERE status IN ('open', 'escalated')
                UNION SELECT request FROM decisions WHERE action = 'answer' AND made_at >= $1)"
        );
        self.requests(query(sql).bind(micros(since))).await
    }

    /// The unfinished requests with a follow-up that nobody has been shown.
    pub async fn with_unseen_follow_ups(&self) -> Result<Vec<RequestId>> {
        let sql = "SELECT id FROM requests WHERE status IN ('open', 'escalated') AND unseen > 0";
        Ok(query_scalar(sql).fetch(&self.pool).map_ok(RequestId).try_collect().await?)
    }

    /// Since when each waiting request has waited, with its priority.
    pub async fn waits(&self) -> Result<Vec<(Timestamp, Priority)>> {
        let sql = "SELECT waiting_since, priority FROM requests
            WHERE status = 'open' AND returns_at IS NULL";
        let rows: Vec<(i64, String)> = query_as(sql).fetch_all(&self.pool).await?;
        rows.into_iter().map(|(since, priority)| Ok((time(since)?, from_word(priority)?))).collect()
    }

    /// The duplicates that were merged into a request.
    pub async fn merged_requests(&self, id: RequestId) -> Result<Vec<Request>> {
        self.requests(query(select_requests!("WHERE q.merged_into = $1")).bind(id.0)).await
    }

    /// The requests that were too old to queue at first contact, and have not been touched.
    pub async fn backlog(&self) -> Result<Vec<Request>> {
        self.requests(query(select_requests!("WHERE q.backlog = 1 AND q.version = 0"))).await
    }

    /// The open requests from an address.
    pub async fn open_requests_from(&self, address: &str) -> Result<Vec<Request>> {
        let sql = select_requests!("WHERE q.status = 'open' AND m.correspondent = $1");
        self.requests(query(sql).bind(correspondent(address))).await
    }
}

impl Transaction {
    async fn requests(&mut self, statement: Statement<'_>) -> Result<Vec<Request>> {
        statement.fetch_all(&mut *self.sql).await?.iter().map(request).collect()
    }

    /// One request.
    pub async fn request(&mut self, id: RequestId) -> Result<Option<Request>> {
        Ok(self.requests(query(ONE_REQUEST).bind(id.0)).await?.pop())
    }

    /// The requests of a conversation, in the order in which they arrived.
    pub async fn requests_in(&mut self, conversation: MessageId) -> Result<Vec<Request>> {
        let sql = select_requests!("WHERE m.conversation = $1");
        let mut requests = self.requests(query(sql).bind(conversation.0)).await?;
        requests.sort_by_key(|request| request.id);
        Ok(requests)
    }

    /// The open requests that have a subject.
    pub async fn open_requests_about(&mut self, subject: &str) -> Result<Vec<Request>> {
        let sql = select_requests!("WHERE q.status = 'open' AND m.subject = $1");
        self.requests(query(sql).bind(text(subject))).await
    }

    /// The number that the latest request was given.
    pub async fn last_request(&mut self) -> Result<RequestId> {
        Ok(RequestId(self.take_keys("requests", 0).await? - 1))
    }
}
