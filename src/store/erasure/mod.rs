//! Erasing customers' messages with all that hangs on them, and keeping them from coming back.

mod examples;
mod mention;
mod retention;
mod traces;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Serialize;
use sqlx::{AssertSqlSafe, Row, query, query_as, query_scalar};

use super::{
    RequestId, Result, Session, Store, Transaction, columns::micros, messages::correspondent,
};
use crate::records::{Identity, Message, mailbox_of};
use mention::Mention;
pub use retention::Expiry;

/// How much was erased.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Erased {
    /// Messages from customers, and replies to them.
    pub messages: u64,
    /// Pairs.
    pub pairs: u64,
    /// Requests, each with its drafts, decisions and outgoing mail.
    pub requests: u64,
    /// Places in other people's mail and notes where the address or the name was blotted out.
    pub mentions: u64,
}

macro_rules! doomed_requests {
    () => {
        "(SELECT id FROM requests WHERE message IN (SELECT id FROM doomed))"
    };
}

fn address_hash(address: &str) -> [u8; 32] {
    blake3::derive_key("replydesk forgotten address", correspondent(address).as_bytes())
}

/// An address, and the others on record that differ from it only in a `+tag`.
async fn addresses_of(sql: &mut Session, address: &str) -> Result<Vec<String>> {
    let address = correspondent(address);
    let mailbox = mailbox_of(&address);
    let like = mailbox.replace(|one: char| !one.is_ascii_alphanumeric(), "%");
    let similar =
        query_scalar("SELECT DISTINCT correspondent FROM messages WHERE correspondent LIKE $1");
    let mut all: Vec<String> = similar.bind(like).fetch_all(sql).await?;
    all.retain(|other| *other != address && mailbox_of(other) == mailbox);
    all.push(address);
    Ok(all)
}

impl Store {
    /// How many messages a customer has written or been sent, under any `+tag` of their address.
    pub async fn messages_of(&self, address: &str) -> Result<i64> {
        let mut sql = self.pool.acquire().await?;
        let mut messages = 0;
        for address in addresses_of(&mut sql, address).await? {
            let count =
                query_scalar::<_, i64>("SELECT COUNT(*) FROM messages WHERE correspondent = $1");
            messages += count.bind(address).fetch_one(&mut *sql).await?;
        }
        Ok(messages)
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
    /// Erases what a customer wrote and was sent, and their address and name wherever else they stand.
    pub async fn erase_customer(&mut self, address: &str, now: Timestamp) -> Result<Erased> {
        let mut all = Erased::default();
        for address in addresses_of(&mut self.sql, address).await? {
            let Erased { messages, pairs, requests, mentions } =
                self.erase_address(address, now).await?;
            all.messages += messages;
            all.pairs += pairs;
            all.requests += requests;
            all.mentions += mentions;
        }
        Ok(all)
    }

    /// The hashes of the forgotten addresses, each with the date of its last mail.
    pub(super) async fn forgotten(&mut self) -> Result<Vec<(Vec<u8>, i64)>> {
        let sql = "SELECT identity, written_by FROM erased WHERE written_by <> 0";
        Ok(query_as(sql).fetch_all(&mut *self.sql).await?)
    }

    /// Forgets again whoever a backup has brought back, given what [`Transaction::forgotten`] was before.
    pub(super) async fn forget_again(&mut self, before: Vec<(Vec<u8>, i64)>) -> Result<()> {
        let in_backup: FxHashMap<_, _> = self.forgotten().await?.into_iter().collect();
        let is_later =
            |(hash, date): &(Vec<u8>, i64)| in_backup.get(hash).is_none_or(|known| known < date);
        let since: FxHashMap<_, _> = before.into_iter().filter(is_later).collect();
        if since.is_empty() {
            return Ok(());
        }
        let sql = "SELECT DISTINCT correspondent FROM messages WHERE correspondent IS NOT NULL";
        let addresses: Vec<String> = query_scalar(sql).fetch_all(&mut *self.sql).await?;
        for address in
            addresses.into_iter().filter(|one| since.contains_key(&address_hash(one)[..]))
        {
            self.erase_address(address, Timestamp::now()).await?;
        }
        for (hash, date) in since {
            self.keep_away(hash, date).await?;
        }
        Ok(())
    }

    /// Another export may give the same mail another identity, but not a later date.
    async fn keep_away(&mut self, address_hash: Vec<u8>, written_by: i64) -> Result<()> {
        let sql = "INSERT INTO erased (identity, written_by) VALUES ($1, $2)
            ON CONFLICT (identity) DO UPDATE SET written_by = $2 WHERE erased.written_by < $2";
        query(sql).bind(address_hash).bind(written_by).execute(&mut *self.sql).await?;
        Ok(())
    }

    async fn erase_address(&mut self, address: String, now: Timestamp) -> Result<Erased> {
        let mention = Mention::new(&address);
        let traces = self.traces_of(&address).await?;
        let sql =
            "SELECT id, written_at FROM messages WHERE correspondent = $1 AND author = 'customer'";
        let own: Vec<(i64, Option<i64>)> =
            query_as(sql).bind(&address).fetch_all(&mut *self.sql).await?;
        // Zero stands for a message's hash, so undated mail counts as written just after.
        if let Some(latest) = own.iter().map(|&(_, written)| written.unwrap_or(1)).max() {
            self.keep_away(address_hash(&address).to_vec(), latest.clamp(1, micros(now).max(1)))
                .await?;
        }
        let mut messages: Vec<_> = own.into_iter().map(|(id, _)| id).collect();
        messages.extend(self.bounces(&mention).await?);
        self.unblock(&address).await?;
        let erased = self.erase(messages).await?;
        let mentions = self.blot_out(&mention).await? + self.blot_out_traces(traces).await?;
        Ok(Erased { mentions, ..erased })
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
        // Other people's mail that waited under an erased request goes on waiting, by itself.
        let sql = concat!(
            "UPDATE requests SET merged_into = NULL, revision = $1, status = CASE
                WHEN merged_into IN (SELECT id FROM requests WHERE status IN ('open', 'escalated'))
                THEN 'open' ELSE status END
             WHERE merged_into IN ",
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
        self.rekey_conversations().await?;
        self.log_removal().await?;
        Ok(Erased { messages, pairs, requests, mentions: 0 })
    }
}
