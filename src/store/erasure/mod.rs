//! Erasing customers' messages with all that hangs on them, and keeping them from coming back.

mod examples;
mod mention;
mod traces;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use serde::Serialize;
use sqlx::{AssertSqlSafe, Row, query, query_as, query_scalar};

use super::{RequestId, Result, Store, Transaction, columns::micros, messages::correspondent};
use crate::records::{Identity, Message};
use mention::Mention;

/// How much was erased.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Erased {
    /// Messages from customers, and replies to them.
    pub messages: u64,
    /// Pairs.
    pub pairs: u64,
    /// Requests, each with its drafts, decisions and outgoing mail.
    pub requests: u64,
    /// Places in other people's mail and notes where the address was blotted out.
    pub mentions: u64,
}

/// The customers' messages in conversations that have been finished and silent since `$1`. An
/// undated message is as old as its arrival.
const EXPIRED: &str = "SELECT id FROM messages WHERE author = 'customer' AND conversation IN (
    SELECT m.conversation FROM messages m GROUP BY m.conversation HAVING $1 > MAX(COALESCE(
        m.written_at, (SELECT waiting_since FROM requests WHERE message = m.id),
        (SELECT MAX(b.made_at) FROM pairs p JOIN batches b ON b.id = p.batch WHERE p.request = m.id)))
    EXCEPT SELECT m.conversation FROM requests q JOIN messages m ON m.id = q.message
    WHERE q.status IN ('open', 'escalated') OR q.returns_at IS NOT NULL
       OR q.merged_into IN (SELECT id FROM requests WHERE status IN ('open', 'escalated'))
       OR EXISTS (SELECT 1 FROM decisions d LEFT JOIN outbox o ON o.decision = d.id
            WHERE d.request = q.id AND (d.made_at >= $1
               OR o.state IN ('pending', 'released', 'queued', 'sending', 'unknown'))))";

macro_rules! doomed_requests {
    () => {
        "(SELECT id FROM requests WHERE message IN (SELECT id FROM doomed))"
    };
}

fn address_hash(address: &str) -> [u8; 32] {
    blake3::derive_key("replydesk forgotten address", correspondent(address).as_bytes())
}

impl Store {
    /// How many messages a customer has written or been sent.
    pub async fn messages_of(&self, address: &str) -> Result<i64> {
        let statement = query_scalar("SELECT COUNT(*) FROM messages WHERE correspondent = $1");
        Ok(statement.bind(correspondent(address)).fetch_one(&self.pool).await?)
    }

    /// Whether [`Transaction::erase_before`] has been done for this cutoff, with nothing older
    /// stored since.
    pub async fn is_expired_before(&self, cutoff: Timestamp) -> Result<bool> {
        let sql = "SELECT value FROM counters WHERE name = 'expired_before'";
        let done: i64 = query_scalar(sql).fetch_one(&self.pool).await?;
        Ok(done == micros(cutoff))
    }

    /// The name and content of each saved reply in which an address may have been blotted out.
    pub async fn blotted_replies(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let rows = query_as("SELECT file_name, content FROM outbox WHERE state = 'saved'");
        let is_blotted = |(_, mail): &(String, Vec<u8>)| std::future::ready(Mention::was_in(mail));
        Ok(rows.fetch(&self.pool).try_filter(is_blotted).try_collect().await?)
    }

    /// Every request that was ever erased.
    pub async fn erased_requests(&self) -> Result<Vec<RequestId>> {
        let ids = query_scalar("SELECT id FROM erased_requests").fetch_all(&self.pool).await?;
        Ok(ids.into_iter().map(RequestId).collect())
    }
}

impl Transaction {
    /// Erases what a customer wrote and was sent, and their address wherever else it stands.
    pub async fn erase_customer(&mut self, address: &str, now: Timestamp) -> Result<Erased> {
        let address = correspondent(address);
        let mention = Mention::new(&address);
        let sql =
            "SELECT id, written_at FROM messages WHERE correspondent = $1 AND author = 'customer'";
        let own: Vec<(i64, Option<i64>)> =
            query_as(sql).bind(&address).fetch_all(&mut *self.sql).await?;
        // Another export may give the same mail another identity, but not a later date.
        if let Some(latest) = own.iter().filter_map(|&(_, written)| written).max() {
            let sql = "INSERT INTO erased (identity, written_by) VALUES ($1, $2)
                ON CONFLICT (identity) DO UPDATE SET written_by = $2 WHERE erased.written_by < $2";
            let statement = query(sql).bind(address_hash(&address).to_vec());
            statement.bind(latest.min(micros(now))).execute(&mut *self.sql).await?;
        }
        let mut messages: Vec<_> = own.into_iter().map(|(id, _)| id).collect();
        messages.extend(self.bounces(&mention).await?);
        let sql = "DELETE FROM blocked_senders WHERE correspondent = $1";
        query(sql).bind(&address).execute(&mut *self.sql).await?;
        let erased = self.erase(messages).await?;
        Ok(Erased { mentions: self.blot_out(&mention).await?, ..erased })
    }

    /// Erases the conversations that have been finished and silent since a moment.
    pub async fn erase_before(&mut self, cutoff: Timestamp) -> Result<Erased> {
        let sql = "UPDATE counters SET value = $1 WHERE name = 'expired_before'";
        query(sql).bind(micros(cutoff)).execute(&mut *self.sql).await?;
        let expired = query_scalar(EXPIRED).bind(micros(cutoff)).fetch_all(&mut *self.sql).await?;
        if expired.is_empty() { Ok(Erased::default()) } else { self.erase(expired).await }
    }

    /// Has the retention period applied again, if something written then may be past it.
    pub(super) async fn doubt_retention(&mut self, written: Timestamp) -> Result<()> {
        let sql = "UPDATE counters SET value = 0 WHERE name = 'expired_before' AND value > $1";
        query(sql).bind(micros(written)).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Says of each message whether it was erased, and so must not be stored again.
    pub(super) async fn were_erased(&mut self, messages: &[&Message]) -> Result<Vec<bool>> {
        if query("SELECT 1 FROM erased LIMIT 1").fetch_all(&mut *self.sql).await?.is_empty() {
            return Ok(vec![false; messages.len()]);
        }
        let hashes = |one: &&Message| {
            (one.aliases(), address_hash(one.content.email.as_deref().unwrap_or_default()))
        };
        let hashes: Vec<_> = messages.iter().map(hashes).collect();
        let all: Vec<_> =
            hashes.iter().flat_map(|(own, sender)| own.iter().chain([sender])).copied().collect();
        let head = "SELECT identity, written_by FROM erased WHERE identity IN";
        let found = self.look_up(head, &all).await?;
        let was_erased = |(message, (own, sender)): (&&Message, &(Vec<Identity>, Identity))| {
            let dates = message.content.date.zip(found.get(sender));
            own.iter().any(|alias| found.contains_key(alias))
                || dates.is_some_and(|(date, &last)| micros(date) <= last)
        };
        Ok(messages.iter().zip(&hashes).map(was_erased).collect())
    }

    /// The automatic mail that names an address. A bounce holds the whole reply that it is about.
    async fn bounces(&mut self, mention: &Mention) -> Result<Vec<i64>> {
        let sql =
            "SELECT m.id, m.body, o.content FROM requests q JOIN messages m ON m.id = q.message
            LEFT JOIN originals o ON o.message = m.id WHERE q.status = 'automatic'";
        let (mut rows, mut found) = (query(sql).fetch(&mut *self.sql), Vec::new());
        while let Some(row) = rows.try_next().await? {
            let (body, original): (String, Option<Vec<u8>>) = (row.try_get(1)?, row.try_get(2)?);
            if mention.is_in(body.as_bytes()) || mention.is_in(&original.unwrap_or_default()) {
                found.push(row.try_get(0)?);
            }
        }
        Ok(found)
    }

    async fn run(&mut self, sql: &'static str) -> Result<u64> {
        // Not kept prepared, since the temporary table that it names comes and goes.
        Ok(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *self.sql).await?.rows_affected())
    }

    /// Erases customers' messages, and the replies that answer nothing else.
    async fn erase(&mut self, mut messages: Vec<i64>) -> Result<Erased> {
        messages.sort_unstable();
        messages.dedup();
        self.run("CREATE TEMPORARY TABLE doomed (id BIGINT PRIMARY KEY)").await?;
        self.insert_rows("INSERT INTO doomed (id) VALUES", &messages, |row, &id| Ok(row.bind(id)))
            .await?;
        self.run(
            "INSERT INTO erased (identity, written_by) SELECT identity, 0 FROM messages
                WHERE id IN (SELECT id FROM doomed) ON CONFLICT DO NOTHING",
        )
        .await?;
        self.run(
            "INSERT INTO erased (identity, written_by) SELECT fingerprint, 0 FROM messages
                WHERE id IN (SELECT id FROM doomed) AND fingerprint IS NOT NULL ON CONFLICT DO NOTHING",
        )
        .await?;
        self.run(concat!(
            "INSERT INTO doomed (id)
             SELECT reply FROM pairs WHERE request IN (SELECT id FROM doomed)
             UNION SELECT o.message FROM outbox o JOIN decisions d ON d.id = o.decision
                WHERE o.message IS NOT NULL AND d.request IN ",
            doomed_requests!(),
            " UNION SELECT m.id FROM messages m JOIN messages asked
                ON asked.conversation = m.conversation
                AND COALESCE(asked.correspondent, '') = COALESCE(m.correspondent, '')
                WHERE m.author = 'staff' AND asked.id IN (SELECT id FROM doomed)
             EXCEPT SELECT id FROM doomed"
        ))
        .await?;
        self.erase_quotations().await?;
        self.erase_examples().await?;

        self.run("DELETE FROM log WHERE pair IN (SELECT id FROM pairs WHERE request IN (SELECT id FROM doomed))").await?;
        let pairs = self.run("DELETE FROM pairs WHERE request IN (SELECT id FROM doomed)").await?;
        let sql = concat!(
            "UPDATE requests SET merged_into = NULL, revision = $1 WHERE merged_into IN ",
            doomed_requests!()
        );
        query(sql).bind(self.revision).execute(&mut *self.sql).await?;
        for sql in [
            "INSERT INTO erased_requests (id) SELECT id FROM requests
                WHERE message IN (SELECT id FROM doomed)",
            concat!(
                "DELETE FROM outbox WHERE decision IN (SELECT id FROM decisions WHERE request IN ",
                doomed_requests!(),
                ")"
            ),
            concat!("DELETE FROM decisions WHERE request IN ", doomed_requests!()),
            concat!("DELETE FROM drafts WHERE request IN ", doomed_requests!()),
            // Whoever else wrote in the conversation quoted it. Their own words stay.
            "DELETE FROM originals WHERE message IN (SELECT id FROM messages WHERE conversation IN (
                SELECT conversation FROM messages
                WHERE author = 'customer' AND id IN (SELECT id FROM doomed)))",
            // The same words to several customers are one message, which goes to the next of them.
            "UPDATE messages SET (conversation, correspondent) = (
                SELECT asked.conversation, asked.correspondent FROM pairs p
                JOIN messages asked ON asked.id = p.request WHERE p.reply = messages.id
                ORDER BY p.id LIMIT 1)
             WHERE id IN (SELECT id FROM doomed) AND id IN (SELECT reply FROM pairs)",
            "DELETE FROM doomed WHERE id IN (SELECT reply FROM pairs UNION SELECT message FROM outbox)",
        ] {
            self.run(sql).await?;
        }
        let requests =
            self.run("DELETE FROM requests WHERE message IN (SELECT id FROM doomed)").await?;
        let messages = self.run("DELETE FROM messages WHERE id IN (SELECT id FROM doomed)").await?;
        self.run("DROP TABLE doomed").await?;
        self.mend_conversations().await?;
        self.log_removal().await?;
        Ok(Erased { messages, pairs, requests, mentions: 0 })
    }
}
