//! Adding pairs and requests in bulk, each at most once.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sqlx::{Row, any::AnyRow, query_scalar};

use super::{
    Action, Author, Decision, ImportId, MessageId, RequestId, Result, Status, Transaction,
    columns::{micros, text, word},
    messages::{NewMessage, correspondent},
    pairs::{Learned, NewPair},
};
use crate::records::{Fingerprint, Identity, Message};

/// A Message-ID with the customer's address. The id alone is no proof: anyone can cite one.
type Citation = (String, String);

/// What became of the records offered to the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// Those that were stored.
    pub new: usize,
    /// Those that were there already.
    pub known: usize,
}

/// A request and its reply, on their way into the history.
#[derive(Clone, Copy, Debug)]
pub struct NewExchange<'a> {
    /// Its own, and the one that it had in format 1.
    identities: [Identity; 2],
    request: &'a Message,
    reply: &'a Message,
    needs_quotes: bool,
}

impl<'a> NewExchange<'a> {
    /// `needs_quotes` says that the reply makes no sense without its quotations.
    pub fn new(request: &'a Message, reply: &'a Message, needs_quotes: bool) -> Self {
        Self { identities: request.pair_identities(reply), request, reply, needs_quotes }
    }
}

impl Transaction {
    /// Those of the exchanges that are neither stored, erased nor in `seen`, to which they are added.
    pub async fn fresh_pairs<'a>(
        &mut self,
        offered: &[NewExchange<'a>],
        seen: &mut HashSet<Identity>,
    ) -> Result<Vec<NewExchange<'a>>> {
        let mut fresh = offered.to_vec();
        fresh.retain(|one| {
            let both = one.request.fingerprint.zip(one.reply.fingerprint);
            let fingerprint = both.map(|(request, reply)| request.followed_by(reply).0);
            seen.insert(one.identities[0]) & fingerprint.is_none_or(|it| seen.insert(it))
        });
        let mut identities: Vec<_> = fresh.iter().flat_map(|one| one.identities).collect();
        identities.dedup();
        let head = "SELECT identity, id FROM pairs WHERE identity IN";
        let stored = self.look_up(head, &identities).await?;
        fresh.retain(|one| !one.identities.iter().any(|identity| stored.contains_key(identity)));
        let requests: Vec<_> = fresh.iter().map(|one| one.request).collect();
        let erased = self.were_erased(&requests).await?;
        let recut = self.were_cut_otherwise(&fresh).await?;
        let is_new = erased.into_iter().zip(recut).map(|(erased, recut)| !erased && !recut);
        Ok(fresh
            .into_iter()
            .zip(is_new)
            .filter_map(|(one, is_new)| is_new.then_some(one))
            .collect())
    }

    /// Says of each exchange whether its request is stored with the same reply, whatever was cut.
    async fn were_cut_otherwise(&mut self, offered: &[NewExchange<'_>]) -> Result<Vec<bool>> {
        let aliases =
            |one: &NewExchange| one.reply.fingerprint.map_or(Vec::new(), |_| one.request.aliases());
        let aliases: Vec<_> = offered.par_iter().with_min_len(64).map(aliases).collect();
        let requests = self.find_messages(aliases.iter().map(Vec::as_slice)).await?;
        let head = "SELECT r.fingerprint, p.request FROM pairs p JOIN messages r ON r.id = p.reply
            WHERE r.fingerprint IS NOT NULL AND p.request IN";
        let mut replies: FxHashMap<MessageId, Vec<Fingerprint>> = FxHashMap::default();
        for statement in self.database.for_keys(head, requests.iter().flatten().map(|id| id.0)) {
            for row in statement.fetch_all(&mut *self.sql).await? {
                replies
                    .entry(MessageId(row.try_get(1)?))
                    .or_default()
                    .push(Fingerprint(hash_in(&row)?));
            }
        }
        let is_stored = |(one, request): (&NewExchange, Option<MessageId>)| {
            let mut stored = request.and_then(|id| replies.get(&id)).into_iter().flatten();
            stored.any(|stored| one.reply.fingerprint.is_some_and(|own| own.has_body_of(*stored)))
        };
        Ok(offered.iter().zip(requests).map(is_stored).collect())
    }

    /// The key of each message that is stored under one of its [aliases](Message::aliases).
    pub async fn find_messages<'a>(
        &mut self,
        messages: impl Iterator<Item = &'a [Identity]> + Clone,
    ) -> Result<Vec<Option<MessageId>>> {
        let all: Vec<_> = messages.clone().flatten().copied().collect();
        let mut found =
            self.look_up("SELECT identity, id FROM messages WHERE identity IN", &all).await?;
        let others: Vec<_> =
            messages.clone().flat_map(|aliases| aliases.iter().skip(1).take(1)).copied().collect();
        let head = "SELECT fingerprint, id FROM messages WHERE fingerprint IN";
        found.extend(self.look_up(head, &others).await?);
        Ok(messages
            .map(|aliases| {
                aliases.iter().find_map(|alias| found.get(alias)).map(|&id| MessageId(id))
            })
            .collect())
    }

    /// Runs `SELECT key, value … WHERE key IN` over some messages.
    async fn about(
        &mut self,
        head: &'static str,
        messages: &[Option<MessageId>],
    ) -> Result<FxHashMap<MessageId, i64>> {
        let mut found = FxHashMap::default();
        for statement in self.database.for_keys(head, messages.iter().flatten().map(|id| id.0)) {
            for row in statement.fetch_all(&mut *self.sql).await? {
                found.insert(MessageId(row.try_get(0)?), row.try_get(1)?);
            }
        }
        Ok(found)
    }

    /// Adds and logs what [`Transaction::fresh_pairs`] gave.
    pub async fn add_pairs(&mut self, fresh: &[NewExchange<'_>], import: ImportId) -> Result<()> {
        let messages: Vec<_> = fresh.iter().map(|one| (one.request, Some(one.reply))).collect();
        let keys = self.add_messages(&messages).await?;
        let pairs: Vec<_> = (fresh.iter().zip(keys.chunks(2)))
            .map(|(exchange, keys)| NewPair {
                identity: exchange.identities[0],
                request: keys[0],
                reply: keys[1],
                batch: Some(import.0),
                learned: Learned::imported(exchange.needs_quotes),
            })
            .collect();
        let ids = self.insert_pairs(&pairs).await?;
        self.log_pairs(&ids).await
    }

    /// Adds those of the messages that never were requests. Of those that would be open, a blocked
    /// sender's arrive closed, and mail whose reply is in the history arrives answered.
    pub async fn add_requests(
        &mut self,
        offered: &[&Message],
        status: Status,
        now: Timestamp,
    ) -> Result<Added> {
        let aliases: Vec<_> = offered.iter().map(|message| message.aliases()).collect();
        let stored = self.find_messages(aliases.iter().map(Vec::as_slice)).await?;
        let queued =
            self.about("SELECT message, id FROM requests WHERE message IN", &stored).await?;
        let head = "SELECT m.id, p.id FROM messages m JOIN pairs p ON p.request = m.id
            WHERE m.mail_id IS NOT NULL AND m.id IN";
        let answered = self.about(head, &stored).await?;
        let sql = "SELECT correspondent FROM blocked_senders";
        let blocked: HashSet<String> =
            query_scalar(sql).fetch_all(&mut *self.sql).await?.into_iter().collect();

        let erased = self.were_erased(offered).await?;
        let (mut seen, mut taken) = (FxHashSet::default(), FxHashSet::default());
        let fresh = (0..offered.len()).filter(|&at| {
            let is_first = aliases[at].iter().take(2).all(|alias| !seen.contains(alias));
            seen.extend(aliases[at].iter().copied());
            is_first
                && !erased[at]
                && stored[at].is_none_or(|id| !queued.contains_key(&id) && taken.insert(id))
        });
        let fresh = fresh.map(|at| {
            let message = offered[at];
            let sender = message.content.email.as_deref().map(correspondent);
            let status = match status {
                Status::Open if stored[at].is_some_and(|id| answered.contains_key(&id)) => {
                    Status::Answered
                }
                Status::Open if sender.is_some_and(|who| blocked.contains(&who)) => Status::Closed,
                status => status,
            };
            ((message, None), status)
        });
        let (fresh, statuses): (Vec<_>, Vec<_>) = fresh.unzip();
        let keys = self.add_messages(&fresh).await?;
        let first = self.take_keys("requests", fresh.len()).await?;
        let rows: Vec<_> = (first..).zip(keys).zip(fresh.iter().zip(statuses)).collect();
        let revision = self.revision;
        let head = "INSERT INTO requests (id, message, status, revision, waiting_since) VALUES";
        self.insert_rows(head, &rows, |statement, &((id, key), ((message, _), status))| {
            let since = message.content.date.map_or(now, |date| date.min(now));
            Ok(statement
                .bind(id)
                .bind(key.0)
                .bind(word(status)?)
                .bind(revision)
                .bind(micros(since)))
        })
        .await?;
        for &((id, _), ((message, _), _)) in &rows {
            for note in &message.notes {
                let note = Decision {
                    text: note.text.clone(),
                    ..Decision::new(Action::Note, &note.author, now)
                };
                self.record(RequestId(id), &note).await?;
            }
        }
        Ok(Added { new: rows.len(), known: offered.len() - rows.len() })
    }

    /// Stores customers' messages, each with any reply, and returns all their keys in that order.
    async fn add_messages(
        &mut self,
        exchanges: &[(&Message, Option<&Message>)],
    ) -> Result<Vec<MessageId>> {
        let sides = |&(request, reply)| {
            let reply = Option::map(reply, |reply| (Author::Staff, reply));
            std::iter::once((Author::Customer, request)).chain(reply)
        };
        let aliases: Vec<_> = exchanges
            .par_iter()
            .with_min_len(64)
            .flat_map_iter(sides)
            .map(|(_, one): (_, &Message)| one.aliases())
            .collect();
        let stored = self.find_messages(aliases.iter().map(Vec::as_slice)).await?;
        let conversations =
            self.about("SELECT id, conversation FROM messages WHERE id IN", &stored).await?;
        let mut added = FxHashMap::default();
        let mut cited = self.cited_conversations(exchanges.iter().map(|one| one.0)).await?;
        let first = self.take_keys("messages", aliases.len()).await?;
        let (mut keys, mut new) = (Vec::new(), Vec::new());
        for exchange @ (request, _) in exchanges {
            let customer = request.content.email.as_deref();
            let mut conversation = citations(request).find_map(|one| cited.get(&one).copied());
            for (author, message) in sides(exchange) {
                let (identity, unused) =
                    (aliases[keys.len()][0], MessageId(first + new.len() as i64));
                let place = (unused, conversation.unwrap_or(unused));
                let known = stored[keys.len()].map(|id| (id, MessageId(conversations[&id])));
                let (id, joined) = known.unwrap_or_else(|| *added.entry(identity).or_insert(place));
                if id == unused {
                    let (conversation, correspondent) = (joined, customer);
                    new.push(NewMessage {
                        id,
                        identity,
                        conversation,
                        author,
                        correspondent,
                        message,
                    });
                }
                if let Some((mail_id, customer)) =
                    message.envelope.message_id.as_ref().zip(customer)
                {
                    cited.insert((mail_id.clone(), correspondent(customer)), joined);
                }
                conversation = Some(joined);
                keys.push(id);
            }
        }
        self.insert_messages(&new).await?;
        if let Some(oldest) = new.iter().filter_map(|one| one.message.content.date).min() {
            self.reset_retention_check(oldest).await?;
        }
        Ok(keys)
    }

    /// The conversations of the stored mail that these messages refer to.
    async fn cited_conversations(
        &mut self,
        messages: impl Iterator<Item = &Message>,
    ) -> Result<HashMap<Citation, MessageId>> {
        let ids = messages.flat_map(citations).map(|(id, _)| text(&id));
        let head = "SELECT mail_id, correspondent, conversation FROM messages WHERE mail_id IN";
        let mut found = HashMap::new();
        for statement in self.database.for_keys(head, ids) {
            for row in statement.fetch_all(&mut *self.sql).await? {
                if let Some(customer) = row.try_get(1)? {
                    found.insert((row.try_get(0)?, customer), MessageId(row.try_get(2)?));
                }
            }
        }
        Ok(found)
    }

    /// Runs `SELECT identity, key … WHERE identity IN` over any number of identities.
    pub(super) async fn look_up(
        &mut self,
        head: &'static str,
        identities: &[Identity],
    ) -> Result<FxHashMap<Identity, i64>> {
        let mut found = FxHashMap::default();
        for statement in self.database.for_keys(head, identities.iter().map(|one| one.to_vec())) {
            for row in statement.fetch_all(&mut *self.sql).await? {
                found.insert(hash_in(&row)?, row.try_get(1)?);
            }
        }
        Ok(found)
    }
}

/// The hash in a row's first column.
fn hash_in(row: &AnyRow) -> Result<Identity> {
    let hash = Identity::try_from(row.try_get::<Vec<u8>, _>(0)?.as_slice());
    Ok(hash.map_err(sqlx::Error::decode)?)
}

/// The nearest mail that a customer's message refers to, its parent first.
fn citations(message: &Message) -> impl Iterator<Item = Citation> {
    const NEAREST: usize = 4;
    let customer = message.content.email.as_deref();
    let ids = message.envelope.references.iter().rev().take(NEAREST);
    ids.filter_map(move |id| Some((id.clone(), correspondent(customer?))))
}
