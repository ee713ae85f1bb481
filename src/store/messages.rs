//! Messages: what customers and staff wrote.

use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow, query, query_scalar};

use super::{
    Request, Result, Store, Transaction,
    columns::{from_word, json, micros, optional_time, text, word},
};
use crate::records::{Identity, Inquiry, Message};

/// The store's key for a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MessageId(pub(super) i64);

/// Which side wrote a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    /// Someone who wrote to the desk.
    #[default]
    Customer,
    /// Someone at the desk.
    Staff,
}

/// A message as it is read in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThreadMessage {
    /// Which side wrote it.
    pub author: Author,
    /// Who wrote what, and when.
    pub content: Inquiry,
}

/// A message with its place in the store.
pub(super) struct NewMessage<'a> {
    pub id: MessageId,
    pub identity: Identity,
    pub conversation: MessageId,
    pub author: Author,
    /// The customer's address, whichever side wrote.
    pub correspondent: Option<&'a str>,
    pub message: &'a Message,
}

/// The columns that [`inquiry`] reads, from `messages m`.
macro_rules! inquiry_columns {
    () => {
        "m.source_id, m.written_at, m.name, m.email, m.subject, m.body, m.follow_up"
    };
}
pub(super) use inquiry_columns;

pub(super) fn inquiry(row: &AnyRow) -> Result<Inquiry> {
    Ok(Inquiry {
        source_id: row.try_get("source_id")?,
        date: optional_time(row, "written_at")?,
        customer: row.try_get("name")?,
        email: row.try_get("email")?,
        subject: row.try_get("subject")?,
        text: row.try_get("body")?,
        follow_up: row.try_get::<i64, _>("follow_up")? == 1,
    })
}

/// The form in which addresses are compared.
pub(super) fn correspondent(address: &str) -> String {
    text(address.trim()).to_lowercase()
}

pub(super) fn letter(row: &AnyRow) -> Result<ThreadMessage> {
    Ok(ThreadMessage { author: from_word(row.try_get("author")?)?, content: inquiry(row)? })
}

impl Store {
    /// Every message in a request's conversation, oldest first.
    pub async fn conversation(&self, request: &Request) -> Result<Vec<ThreadMessage>> {
        let sql = concat!(
            "SELECT m.author, ",
            inquiry_columns!(),
            " FROM messages m WHERE m.conversation = $1 ORDER BY m.written_at NULLS FIRST, m.id"
        );
        let rows = query(sql).bind(request.conversation.0).fetch_all(&self.pool).await?;
        rows.iter().map(letter).collect()
    }

    /// The messages of the same customer's latest other conversations, the newest conversation
    /// first. Customers are told apart by address, since many share a name.
    pub async fn other_conversations(&self, request: &Request) -> Result<Vec<ThreadMessage>> {
        let sql = concat!(
            "SELECT m.author, ",
            inquiry_columns!(),
            " FROM messages m JOIN messages opening ON opening.id = m.conversation
              WHERE m.correspondent = $1 AND m.conversation <> $2
              ORDER BY opening.written_at DESC NULLS LAST, opening.id DESC, m.id LIMIT 200"
        );
        let rows = query(sql)
            .bind(request.inquiry.email.as_deref().map(correspondent))
            .bind(request.conversation.0)
            .fetch_all(&self.pool)
            .await?;
        rows.iter().map(letter).collect()
    }

    /// The addresses that have written the most replies, the busiest first.
    pub async fn busiest_staff(&self) -> Result<Vec<String>> {
        let sql = "SELECT email FROM messages WHERE author = 'staff' AND email IS NOT NULL
            GROUP BY email ORDER BY COUNT(*) DESC, email LIMIT 20";
        Ok(query_scalar(sql).fetch_all(&self.pool).await?)
    }

    /// The mail as it arrived, if the request came as mail.
    pub async fn original(&self, request: &Request) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT content FROM originals WHERE message = $1";
        Ok(query_scalar(sql).bind(request.message.0).fetch_optional(&self.pool).await?)
    }
}

impl Transaction {
    /// Adds a message from the desk to a request's conversation.
    pub(super) async fn add_staff_message(
        &mut self,
        request: &Request,
        message: &Message,
    ) -> Result<MessageId> {
        let id = MessageId(self.take_keys("messages", 1).await?);
        self.insert_messages(&[NewMessage {
            id,
            identity: message.identity(),
            conversation: request.conversation,
            author: Author::Staff,
            correspondent: request.inquiry.email.as_deref(),
            message,
        }])
        .await?;
        Ok(id)
    }

    pub(super) async fn insert_messages(&mut self, messages: &[NewMessage<'_>]) -> Result<()> {
        let head = "INSERT INTO messages (id, identity, conversation, author, correspondent,
            source_id, written_at, name, email, subject, body, follow_up, source, mail_id,
            envelope, attachments, fingerprint) VALUES";
        self.insert_rows(head, messages, |statement, new| {
            let Message { content, source, envelope, attachments, .. } = new.message;
            Ok(statement
                .bind(new.id.0)
                .bind(new.identity.to_vec())
                .bind(new.conversation.0)
                .bind(word(new.author)?)
                .bind(new.correspondent.map(correspondent))
                .bind(content.source_id.as_deref().map(text))
                .bind(content.date.map(micros))
                .bind(content.customer.as_deref().map(text))
                .bind(content.email.as_deref().map(text))
                .bind(text(&content.subject))
                .bind(text(&content.text))
                .bind(i64::from(content.follow_up))
                .bind(text(source))
                .bind(envelope.message_id.as_deref().map(text))
                .bind(json(envelope)?)
                .bind(json(attachments)?)
                .bind(new.message.fingerprint.map(|it| it.0.to_vec())))
        })
        .await?;
        let originals: Vec<_> = messages
            .iter()
            .filter_map(|new| Some((new.id, new.message.original.as_ref()?)))
            .collect();
        let head = "INSERT INTO originals (message, content) VALUES";
        self.insert_rows(head, &originals, |statement, (id, content)| {
            Ok(statement.bind(id.0).bind(content.to_vec()))
        })
        .await
    }
}
