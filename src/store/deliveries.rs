//! Mail that goes out by SMTP, from the end of its undo time until its copy is in Sent.
//!
//! ```text
//! pending → queued ⇄ sending → sent → filed
//!              ↑        ↓       ↑
//!              └──── unknown ───┘        and from any of them, returned
//! ```
//!
//! Every step is a compare-and-set, so of two processes only one can take it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow, query, query_as, query_scalar};

use super::{
    Action, RequestId, Result, Store, Transaction,
    columns::{Statement, from_json, from_word, micros, optional_time, text, time, word},
    due::horizon,
};
use crate::records::PairId;

/// How far a mail has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeliveryState {
    /// It can still be taken back.
    Pending,
    /// It is final, has no recipients on record, and waits to be saved as a file.
    Released,
    /// It was saved as a file, and nothing is left to do.
    Saved,
    /// It has certainly not gone, and is to be tried.
    Queued,
    /// Its data may be on the wire.
    Sending,
    /// The server never said whether it took the data. Only proof or an operator moves it on.
    Unknown,
    /// It went, and has no copy in Sent yet.
    Sent,
    /// It went, and nothing is left to do.
    Filed,
    /// It was refused, bounced or held back, and its request went back to the queue.
    Returned,
}

/// A reply or an escalation that goes by SMTP.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Delivery {
    /// The key of the decision that made it.
    #[serde(skip)]
    key: i64,
    /// The request that it is about.
    #[serde(rename = "id")]
    pub request: RequestId,
    /// Whether it answers or escalates.
    pub action: Action,
    /// Who decided to send it.
    pub operator: String,
    /// When they did.
    pub made_at: Timestamp,
    /// How far it has come.
    pub state: DeliveryState,
    /// When it is next tried.
    pub due_at: Timestamp,
    /// Everyone whom it goes to.
    pub recipients: Vec<String>,
    /// How often it has been tried.
    pub attempts: i64,
    /// When it was last tried.
    pub tried_at: Option<Timestamp>,
    /// Why it has not gone.
    pub reason: Option<String>,
}

const CONTENT: &str = "SELECT content FROM outbox WHERE decision = $1";

macro_rules! select_deliveries {
    ($rest:literal) => {
        concat!(
            "SELECT o.decision, d.request, d.action, d.operator, d.made_at, o.state, o.due_at,
             o.recipients, o.attempts, o.tried_at, o.reason
             FROM outbox o JOIN decisions d ON d.id = o.decision
             WHERE o.recipients IS NOT NULL AND ",
            $rest
        )
    };
}

fn delivery(row: &AnyRow) -> Result<Delivery> {
    Ok(Delivery {
        key: row.try_get("decision")?,
        request: RequestId(row.try_get("request")?),
        action: from_word(row.try_get("action")?)?,
        operator: row.try_get("operator")?,
        made_at: time(row.try_get("made_at")?)?,
        state: from_word(row.try_get("state")?)?,
        due_at: time(row.try_get("due_at")?)?,
        recipients: from_json(row, "recipients")?,
        attempts: row.try_get("attempts")?,
        tried_at: optional_time(row, "tried_at")?,
        reason: row.try_get("reason")?,
    })
}

impl Store {
    async fn deliveries(&self, statement: Statement<'_>) -> Result<Vec<Delivery>> {
        statement.fetch_all(&self.pool).await?.iter().map(delivery).collect()
    }

    /// The mail in one state, oldest first.
    pub async fn deliveries_at(&self, state: DeliveryState) -> Result<Vec<Delivery>> {
        let sql = select_deliveries!("o.state = $1 ORDER BY o.decision");
        self.deliveries(query(sql).bind(word(state)?)).await
    }

    /// The queued mail that is due first.
    pub async fn next_delivery(&self) -> Result<Option<Delivery>> {
        let sql = select_deliveries!("o.state = 'queued' ORDER BY o.due_at, o.decision LIMIT 1");
        Ok(self.deliveries(query(sql)).await?.pop())
    }

    /// The mail that is not known to have gone, less what came back and has been dealt with.
    pub async fn unfinished_deliveries(&self) -> Result<Vec<Delivery>> {
        let sql = select_deliveries!(
            "(o.state IN ('pending', 'queued', 'sending', 'unknown') OR o.state = 'returned'
                AND EXISTS (SELECT 1 FROM requests WHERE id = d.request AND status = 'open')
                AND NOT EXISTS (SELECT 1 FROM decisions WHERE request = d.request AND id > d.id
                    AND undone_at IS NULL AND action NOT IN ('note', 'flag')))
             ORDER BY o.decision"
        );
        self.deliveries(query(sql)).await
    }

    /// The mail itself.
    pub async fn content_of(&self, delivery: &Delivery) -> Result<Vec<u8>> {
        Ok(query_scalar(CONTENT).bind(delivery.key).fetch_one(&self.pool).await?)
    }

    /// When the `nth` latest mail was tried, counting from 1. A wrong clock's attempts do not count.
    pub async fn nth_latest_attempt(&self, nth: u32) -> Result<Option<Timestamp>> {
        let sql = "SELECT tried_at FROM outbox WHERE tried_at <= $2
            ORDER BY tried_at DESC LIMIT 1 OFFSET $1";
        let statement = query_scalar(sql).bind(i64::from(nth) - 1).bind(horizon(Timestamp::now()));
        let found = statement.fetch_optional(&self.pool).await?;
        found.map(time).transpose()
    }
}

impl Transaction {
    async fn deliveries(&mut self, statement: Statement<'_>) -> Result<Vec<Delivery>> {
        statement.fetch_all(&mut *self.sql).await?.iter().map(delivery).collect()
    }

    /// All the mail about a request, oldest first.
    pub async fn deliveries_about(&mut self, request: RequestId) -> Result<Vec<Delivery>> {
        let sql = select_deliveries!("d.request = $1 ORDER BY o.decision");
        self.deliveries(query(sql).bind(request.0)).await
    }

    /// The mail with a Message-ID, whether the desk or its provider gave it that.
    pub async fn delivery_named(&mut self, id: &str) -> Result<Option<Delivery>> {
        let sql = select_deliveries!("(o.mail_id = $1 OR o.sent_as = $1)");
        Ok(self.deliveries(query(sql).bind(text(id))).await?.pop())
    }

    /// The mail that was tried in a span of time, and whose copy has not been met.
    pub async fn deliveries_without_copy(
        &mut self,
        from: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<Delivery>> {
        let sql = select_deliveries!(
            "o.sent_as IS NULL AND o.tried_at >= $1 AND d.made_at <= $2 ORDER BY o.decision"
        );
        self.deliveries(query(sql).bind(micros(from)).bind(micros(until))).await
    }

    /// The mail itself.
    pub async fn content_of(&mut self, delivery: &Delivery) -> Result<Vec<u8>> {
        Ok(query_scalar(CONTENT).bind(delivery.key).fetch_one(&mut *self.sql).await?)
    }

    /// Moves a mail to a state, if it is in one of the states `from`. Says whether it moved.
    pub async fn advance(
        &mut self,
        delivery: &Delivery,
        from: &[DeliveryState],
        to: DeliveryState,
        reason: Option<&str>,
    ) -> Result<bool> {
        for &from in from {
            let sql = "UPDATE outbox SET state = $1, reason = NULLIF($2, '')
                WHERE decision = $3 AND state = $4";
            let statement = query(sql).bind(word(to)?).bind(text(reason.unwrap_or_default()));
            let done =
                statement.bind(delivery.key).bind(word(from)?).execute(&mut *self.sql).await?;
            if done.rows_affected() == 1 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Counts an attempt, and says when the next may follow.
    pub async fn count_attempt(
        &mut self,
        delivery: &Delivery,
        now: Timestamp,
        next: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE outbox SET attempts = $1, tried_at = $2, due_at = $3 WHERE decision = $4";
        let statement = query(sql).bind(delivery.attempts + 1).bind(micros(now)).bind(micros(next));
        statement.bind(delivery.key).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Has a queued mail tried at once.
    pub async fn retry_now(&mut self, delivery: &Delivery, now: Timestamp) -> Result<()> {
        let sql = "UPDATE outbox SET due_at = $1 WHERE decision = $2 AND state = 'queued'";
        query(sql).bind(micros(now)).bind(delivery.key).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Remembers the Message-ID under which the server knows a mail.
    pub async fn record_copy(&mut self, delivery: &Delivery, id: &str) -> Result<()> {
        let sql = "UPDATE outbox SET sent_as = $1 WHERE decision = $2";
        query(sql).bind(text(id)).bind(delivery.key).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Gives the draft of a returned reply back to its operator, unless they have a newer one.
    pub async fn give_draft_back(&mut self, delivery: &Delivery) -> Result<()> {
        let sql = "INSERT INTO drafts (request, operator, content)
            SELECT d.request, d.operator, o.draft FROM outbox o JOIN decisions d ON d.id = o.decision
            WHERE o.decision = $1 AND o.draft <> '' ON CONFLICT DO NOTHING";
        query(sql).bind(delivery.key).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Records that a mail never went: its decision is undone, and its reply is neither learned
    /// from nor a part of the conversation.
    pub async fn void(&mut self, delivery: &Delivery, now: Timestamp) -> Result<()> {
        let undo = query("UPDATE decisions SET undone_at = $1 WHERE id = $2");
        undo.bind(micros(now)).bind(delivery.key).execute(&mut *self.sql).await?;
        let uncount = query("UPDATE requests SET replies = replies - $1 WHERE id = $2");
        let replies = i64::from(delivery.action == Action::Answer);
        uncount.bind(replies).bind(delivery.request.0).execute(&mut *self.sql).await?;
        let made = query_as("SELECT pair, message FROM outbox WHERE decision = $1");
        let (pair, message): (Option<i64>, Option<i64>) =
            made.bind(delivery.key).fetch_one(&mut *self.sql).await?;
        if let Some(pair) = pair {
            self.withdraw_pair(PairId(pair)).await?;
        }
        for sql in [
            "UPDATE outbox SET message = NULL WHERE message = $1",
            "DELETE FROM messages WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM pairs WHERE reply = $1)",
        ] {
            query(sql).bind(message).execute(&mut *self.sql).await?;
        }
        Ok(())
    }
}
