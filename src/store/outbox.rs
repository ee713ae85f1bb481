//! Mail on its way out. It is pending for its undo time. Then it is released and saved or, if it
//! has recipients, queued; `deliveries` takes it from there.

use jiff::Timestamp;
use sqlx::{query, query_as, query_scalar};

use super::{
    Decision, DecisionId, DeliveryState, Request, RequestId, Result, Store, Transaction,
    columns::{Statement, json, micros, text, word},
    decisions::last_move,
    pairs::Learned,
    transaction::Update,
};
use crate::records::{Message, Origin, PairId};

/// How many replies are read at a time to be saved. Each may have 25 MB attached.
pub const SAVED_TOGETHER: usize = 16;

/// A mail for the outbox.
pub struct NewMail<'a> {
    /// Its Message-ID.
    pub id: &'a str,
    /// The mail itself.
    pub content: Vec<u8>,
    /// Whom to send it to. With nobody, it is saved.
    pub recipients: Vec<String>,
    /// The end of its undo time.
    pub due_at: Timestamp,
    /// Whether it has no undo time, and so is released as it is stored.
    pub is_final: bool,
    /// The desk's folder in which it is to be saved, if it is.
    pub folder: &'a str,
    /// Its name in the outbox folder.
    pub file_name: String,
}

/// A reply that an operator has decided to send.
pub struct NewReply<'a> {
    /// Who decided, and what they saw.
    pub decision: &'a Decision,
    /// The reply as a message of its conversation.
    pub message: &'a Message,
    /// How it was worded, if it is to be learned.
    pub learn_as: Option<Origin>,
    /// It is not offered after this moment.
    pub use_until: Option<Timestamp>,
    /// The mail that goes out.
    pub mail: &'a NewMail<'a>,
    /// The draft to give back if it is undone, as JSON.
    pub draft: &'a str,
}

impl Transaction {
    /// Stores the decision, the outgoing message and the pending pair.
    pub async fn add_reply(
        &mut self,
        request: &Request,
        reply: &NewReply<'_>,
    ) -> Result<DecisionId> {
        let use_until = reply.use_until;
        let learned =
            reply.learn_as.map(|origin| Learned { origin, needs_quotes: false, use_until });
        let (message, pair) = self.add_staff_reply(request, reply.message, learned).await?;
        let decision = self.record(request.id, reply.decision).await?;
        self.insert_mail(decision, reply.mail, Some(message.0), pair, reply.draft).await?;
        self.log_pairs(pair.filter(|_| reply.mail.is_final).as_slice()).await?;
        Ok(decision)
    }

    /// Stores the mail that a recorded decision sends.
    pub async fn add_mail(&mut self, decision: DecisionId, mail: &NewMail<'_>) -> Result<()> {
        self.insert_mail(decision, mail, None, None, "").await
    }

    async fn insert_mail(
        &mut self,
        decision: DecisionId,
        mail: &NewMail<'_>,
        message: Option<i64>,
        pair: Option<PairId>,
        draft: &str,
    ) -> Result<()> {
        let state = match (mail.is_final, mail.recipients.is_empty()) {
            (false, _) => DeliveryState::Pending,
            (true, true) => DeliveryState::Released,
            (true, false) => DeliveryState::Queued,
        };
        let sql = "INSERT INTO outbox (decision, message, pair, state, due_at, file_name, draft,
            content, mail_id, recipients, folder) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
        let insert = query(sql)
            .bind(decision.0)
            .bind(message)
            .bind(pair.map(|pair| pair.0))
            .bind(word(state)?)
            .bind(micros(mail.due_at))
            .bind(&mail.file_name)
            .bind(draft)
            .bind(&mail.content)
            .bind(mail.id)
            .bind(json(&mail.recipients)?)
            .bind(mail.folder);
        Ok(self.sql.defer(insert).await?)
    }

    /// Withdraws any mail that a request's last move made. Says whether that was still possible.
    pub async fn withdraw_last_mail(&mut self, request: RequestId) -> Result<bool> {
        let sql =
            concat!("DELETE FROM outbox WHERE state = 'pending' AND decision = ", last_move!());
        query(sql).bind(request.0).execute(&mut *self.sql).await?;
        let sql = concat!("SELECT decision FROM outbox WHERE decision = ", last_move!());
        Ok(query(sql).bind(request.0).fetch_optional(&mut *self.sql).await?.is_none())
    }

    /// Withdraws an operator's pending reply and reopens its request. Returns the draft that it
    /// was made from, or nothing if no such reply is pending.
    pub async fn withdraw_reply(
        &mut self,
        request: RequestId,
        operator: &str,
        now: Timestamp,
    ) -> Result<Option<String>> {
        let sql = "DELETE FROM outbox WHERE state = 'pending' AND decision = (SELECT MAX(id)
                FROM decisions WHERE request = $1 AND operator = $2 AND action = 'answer')
            RETURNING decision, message, pair, draft";
        let statement = query_as(sql).bind(request.0).bind(text(operator));
        let found: Vec<(i64, i64, Option<i64>, String)> =
            statement.fetch_all(&mut *self.sql).await?;
        let Some((decision, message, pair, draft)) = found.into_iter().next() else {
            return Ok(None);
        };
        let reopen = "UPDATE requests SET status = 'open', returns_at = NULL,
            replies = replies - 1, version = version + 1, revision = $1 WHERE id = $2";
        let undo = "UPDATE decisions SET undone_at = $1 WHERE id = $2";
        for statement in [
            query("DELETE FROM pairs WHERE id = $1").bind(pair),
            query("DELETE FROM messages WHERE id = $1").bind(message),
            query(undo).bind(micros(now)).bind(decision),
            query(reopen).bind(self.revision).bind(request.0),
        ] {
            statement.execute(&mut *self.sql).await?;
        }
        Ok(Some(draft))
    }

    /// Ends the undo time of an operator's pending reply to a request.
    pub async fn end_undo_time(
        &mut self,
        request: RequestId,
        operator: &str,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE outbox SET due_at = $1 WHERE state = 'pending' AND decision IN (
            SELECT id FROM decisions WHERE request = $2 AND operator = $3)";
        let statement = query(sql).bind(micros(now)).bind(request.0).bind(text(operator));
        statement.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Makes final the replies whose undo time is over, and logs their pairs.
    pub async fn release_due_replies(&mut self, now: Timestamp) -> Result<()> {
        let sql = "UPDATE outbox
            SET state = CASE WHEN recipients IS NULL THEN 'released' ELSE 'queued' END
            WHERE state = 'pending' AND due_at <= $1 RETURNING pair";
        let statement = query_scalar(sql).bind(micros(now));
        let pairs: Vec<Option<i64>> = statement.fetch_all(&mut *self.sql).await?;
        let mut pairs: Vec<PairId> = pairs.into_iter().flatten().map(PairId).collect();
        pairs.sort_unstable();
        self.log_pairs(&pairs).await
    }
}

impl Store {
    /// The key, file name and content of some released replies that a folder is to save.
    pub async fn released_replies(&self, folder: &str) -> Result<Vec<(i64, String, Vec<u8>)>> {
        let sql = "SELECT decision, file_name, content FROM outbox
            WHERE state = 'released' AND folder = $1 ORDER BY due_at LIMIT $2";
        Ok(query_as(sql).bind(folder).bind(SAVED_TOGETHER as i64).fetch_all(&self.pool).await?)
    }

    /// Marks some released replies as saved. Returns those that were still this folder's to save.
    pub async fn mark_saved(&self, folder: &str, keys: &[i64]) -> Result<Vec<i64>> {
        // Padded with NULLs, so that one prepared statement serves any number of them.
        let places = keys.len().max(SAVED_TOGETHER);
        let list: Vec<_> = (0..places).map(|at| format!("${}", at + 2)).collect();
        let condition =
            &format!("state = 'released' AND folder = $1 AND decision IN ({})", list.join(","));
        let update = Update { table: "outbox", key: "decision", set: "state = 'saved'", condition };
        let keys = (0..places).map(|at| keys.get(at).copied());
        self.update_alone(update, |statement| keys.fold(statement.bind(folder), Statement::bind))
            .await
    }

    /// Whether the reply with this file name is on record as saved by a folder.
    pub async fn is_saved_by(&self, folder: &str, file_name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM outbox WHERE state = 'saved' AND folder = $1 AND file_name = $2";
        let statement = query(sql).bind(folder).bind(file_name);
        Ok(!statement.fetch_all(&self.pool).await?.is_empty())
    }
}
