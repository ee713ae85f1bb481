//! Mail on its way out. It is pending for its undo time. Then it is released and saved or, if it
//! has recipients, queued; `deliveries` takes it from there.

use jiff::Timestamp;
use sqlx::{query, query_as, query_scalar};

use super::{
    Decision, Request, RequestId, Result, Store, Transaction,
    columns::{json, micros, text, time},
    decisions::last_move,
    pairs::NewPair,
};
use crate::records::{Message, Origin, PairId};

/// A reply is saved in the folder where it was written, since a process that was killed there may
/// have left its file. Only after a day does another folder take it that this one has gone.
const ABANDONED_MICROS: i64 = 24 * 60 * 60 * 1_000_000;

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
    pub async fn add_reply(&mut self, request: &Request, reply: &NewReply<'_>) -> Result<()> {
        let decision = self.record(request.id, reply.decision).await?;
        let message = self.add_staff_message(request, reply.message).await?;
        let mut pair = None;
        if let Some(origin) = reply.learn_as {
            let pending = self.add_pair(NewPair {
                identity: request.inquiry.pair_identity(&reply.message.content.text),
                request: request.message,
                reply: message,
                origin,
                batch: None,
                needs_quotes: false,
                use_until: reply.use_until,
            });
            pair = pending.await?;
        }
        self.add_mail(decision, reply.mail).await?;
        let sql = "UPDATE outbox SET message = $1, pair = $2, draft = $3 WHERE decision = $4";
        let statement = query(sql).bind(message.0).bind(pair.map(|pair| pair.0));
        statement.bind(reply.draft).bind(decision).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Stores the mail that a recorded decision sends.
    pub async fn add_mail(&mut self, decision: i64, mail: &NewMail<'_>) -> Result<()> {
        let sql = "INSERT INTO outbox (decision, state, due_at, file_name, draft, content, mail_id, recipients, folder)
            VALUES ($1, 'pending', $2, $3, '', $4, $5, $6, $7)";
        query(sql)
            .bind(decision)
            .bind(micros(mail.due_at))
            .bind(&mail.file_name)
            .bind(&mail.content)
            .bind(mail.id)
            .bind(json(&mail.recipients)?)
            .bind(mail.folder)
            .execute(&mut *self.sql)
            .await?;
        Ok(())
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
    pub async fn hasten_reply(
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
        let pairs: Vec<Option<i64>> =
            query_scalar(sql).bind(micros(now)).fetch_all(&mut *self.sql).await?;
        let mut pairs: Vec<PairId> = pairs.into_iter().flatten().map(PairId).collect();
        pairs.sort_unstable();
        self.log_pairs(&pairs).await
    }

    /// Marks as saved one released reply that falls to a folder, and returns its file name and
    /// mail. The caller writes the file and then commits, so no other process can write it too.
    pub async fn take_released_reply(
        &mut self,
        folder: &str,
        now: Timestamp,
    ) -> Result<Option<(String, Vec<u8>)>> {
        let sql = "UPDATE outbox SET state = 'saved' WHERE decision = (SELECT MIN(decision)
            FROM outbox WHERE state = 'released' AND (folder = $1 OR due_at <= $2))
            RETURNING file_name, content";
        let statement = query_as(sql).bind(folder).bind(micros(now) - ABANDONED_MICROS);
        Ok(statement.fetch_all(&mut *self.sql).await?.pop())
    }
}

impl Store {
    /// The next moment at which a reply, a snooze or a follow-up falls due for a folder, or a
    /// claim lapses.
    pub async fn next_due(&self, folder: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT MIN(due) FROM (
            SELECT MIN(returns_at) AS due FROM requests WHERE returns_at IS NOT NULL
            UNION ALL SELECT MIN(claimed_until) FROM requests WHERE claimed_until IS NOT NULL
            UNION ALL SELECT MIN(due_at + CASE WHEN state = 'pending' OR folder = $1 THEN 0 ELSE $2 END)
                FROM outbox WHERE state IN ('pending', 'released')) AS moments";
        let statement = query_scalar(sql).bind(folder).bind(ABANDONED_MICROS);
        let due: Option<i64> = statement.fetch_one(&self.pool).await?;
        due.map(time).transpose()
    }
}
