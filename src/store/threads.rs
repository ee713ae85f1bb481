//! Placing fetched mail in its conversation, and what its arrival does to the requests there.

use jiff::Timestamp;
use sqlx::{Row, query, query_as, query_scalar};

use super::{
    Author, MessageId, Request, RequestId, Result, Status, Store, Transaction,
    columns::{from_json, micros, text, word},
    messages::correspondent,
    pairs::Learned,
    transaction::Update,
};
use crate::records::{Envelope, Message};

impl Store {
    /// Records that a request's follow-ups have been shown.
    pub async fn mark_seen(&self, id: RequestId) -> Result<()> {
        let condition = "id = $1 AND unseen > 0";
        let update = Update { table: "requests", key: "id", set: "unseen = 0", condition };
        self.update_alone(update, |statement| statement.bind(id.0)).await.map(drop)
    }
}

impl Transaction {
    /// The conversations that hold a mail with this id. Senders do reuse ids.
    pub async fn conversations_with(&mut self, id: &str) -> Result<Vec<MessageId>> {
        let sql = "SELECT conversation FROM messages WHERE mail_id = $1 UNION
            SELECT m.conversation FROM outbox o JOIN messages m ON m.id = o.message
            WHERE o.sent_as = $1 ORDER BY 1 DESC LIMIT 50";
        let found: Vec<i64> = query_scalar(sql).bind(text(id)).fetch_all(&mut *self.sql).await?;
        Ok(found.into_iter().map(MessageId).collect())
    }

    /// The addresses that wrote in a conversation or were written to, in lower case.
    pub async fn participants(&mut self, conversation: MessageId) -> Result<Vec<String>> {
        let sql = "SELECT correspondent, envelope FROM messages WHERE conversation = $1";
        let mut people = Vec::new();
        for row in query(sql).bind(conversation.0).fetch_all(&mut *self.sql).await? {
            let Envelope { to, cc, .. } = from_json(&row, "envelope")?;
            people.extend(row.try_get::<Option<String>, _>("correspondent")?);
            people.extend(to.iter().chain(&cc).map(|address| correspondent(address)));
        }
        Ok(people)
    }

    /// The conversation and subject of a customer's messages since a moment, newest first.
    pub async fn recent_subjects(
        &mut self,
        address: &str,
        since: Timestamp,
    ) -> Result<Vec<(MessageId, String)>> {
        let sql = "SELECT conversation, subject FROM messages
            WHERE correspondent = $1 AND written_at >= $2
              AND NOT EXISTS (SELECT 1 FROM requests
                  WHERE message = messages.id AND status = 'automatic')
            ORDER BY written_at DESC, id DESC LIMIT 100";
        let statement = query_as(sql).bind(correspondent(address)).bind(micros(since));
        let rows: Vec<(i64, String)> = statement.fetch_all(&mut *self.sql).await?;
        Ok(rows.into_iter().map(|(id, subject)| (MessageId(id), subject)).collect())
    }

    /// Adds one request, in a conversation if one is given. Returns its number if it is new and
    /// has the status asked for, which a blocked sender's has not.
    pub async fn add_request(
        &mut self,
        message: &Message,
        status: Status,
        conversation: Option<MessageId>,
        now: Timestamp,
    ) -> Result<Option<RequestId>> {
        if self.add_requests(&[message], status, now).await?.new == 0 {
            return Ok(None);
        }
        let sql = "SELECT id, message, status FROM requests ORDER BY id DESC LIMIT 1";
        let (id, key, given): (i64, i64, String) = query_as(sql).fetch_one(&mut *self.sql).await?;
        if let Some(conversation) = conversation {
            let sql = "UPDATE messages SET conversation = $1 WHERE id = $2";
            query(sql).bind(conversation.0).bind(key).execute(&mut *self.sql).await?;
        }
        Ok((given == status.to_string()).then_some(RequestId(id)))
    }

    /// Adds the request that holds the place of a mail which an operator starts. Gives nothing if
    /// its recipient is blocked.
    pub async fn open_conversation(
        &mut self,
        message: &Message,
        operator: &str,
        now: Timestamp,
    ) -> Result<Option<RequestId>> {
        let id = self.add_request(message, Status::Open, None, now).await?;
        let statement = query("UPDATE requests SET opened_by = $1, owner = $2 WHERE id = $3");
        let statement = statement.bind(word(Author::Staff)?).bind(text(operator));
        statement.bind(id.map(|id| id.0)).execute(&mut *self.sql).await?;
        Ok(id)
    }

    /// Shows a follow-up under the request that it continues, which no reply may pass unread.
    pub async fn attach_follow_up(&mut self, follow_up: RequestId, to: RequestId) -> Result<()> {
        let sql = "UPDATE requests SET status = 'closed', merged_into = $1 WHERE id = $2";
        query(sql).bind(to.0).bind(follow_up.0).execute(&mut *self.sql).await?;
        let sql = "UPDATE requests SET unseen = unseen + 1 WHERE id = $1";
        query(sql).bind(to.0).execute(&mut *self.sql).await?;
        self.reopen_request(to).await
    }

    /// Records that a request's follow-ups have been shown. Says how many had not been.
    pub async fn mark_seen(&mut self, id: RequestId) -> Result<usize> {
        let sql = "SELECT unseen FROM requests WHERE id = $1 AND unseen > 0";
        let unseen: Option<i64> =
            query_scalar(sql).bind(id.0).fetch_optional(&mut *self.sql).await?;
        if unseen.is_some() {
            let sql = "UPDATE requests SET unseen = 0 WHERE id = $1";
            query(sql).bind(id.0).execute(&mut *self.sql).await?;
        }
        Ok(unseen.unwrap_or_default() as usize)
    }

    /// Adds a reply that was sent from another mail program. `needs_quotes` is given if it is to
    /// be learned. Says whether the reply was new to the desk.
    pub async fn add_outside_reply(
        &mut self,
        request: &Request,
        reply: &Message,
        needs_quotes: Option<bool>,
    ) -> Result<bool> {
        if self.find_messages([&reply.aliases()[..]].into_iter()).await?[0].is_some() {
            return Ok(false);
        }
        let learned = needs_quotes.map(Learned::imported);
        let (_, pair) = self.add_staff_reply(request, reply, learned).await?;
        self.log_pairs(pair.as_slice()).await?;
        Ok(true)
    }
}
