//! Adding pairs and requests in bulk, each at most once.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sqlx::{Row, query_scalar};

use super::{
    Author, ImportId, MessageId, Result, Status, Transaction,
    columns::{micros, text, word},
    messages::{NewMessage, correspondent},
    pairs::NewPair,
};
use crate::records::{Identity, Message, Origin};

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
    identity: Identity,
    request: &'a Message,
    reply: &'a Message,
    needs_quotes: bool,
}

impl<'a> NewExchange<'a> {
    /// `needs_quotes` says that the reply makes no sense without its quotations.
    pub fn new(request: &'a Message, reply: &'a Message, needs_quotes: bool) -> Self {
        let identity = request.content.pair_identity(&reply.content.text);
        Self { identity, request, reply, needs_quotes }
    }
}

impl Transaction {
    /// Those of the exchanges that are neither stored, erased nor in `seen`, to which they are added.
    pub async fn fresh_pairs<'a>(
        &mut self,
        offered: &[NewExchange<'a>],
        seen: &mut HashSet<Identity>,
    ) -> Result<Vec<NewExchange<'a>>> {
        let mut fresh: Vec<_> =
            offered.iter().copied().filter(|one| seen.insert(one.identity)).collect();
        let identities: Vec<_> = fresh.iter().map(|one| one.identity).collect();
        let head = "SELECT identity, id FROM pairs WHERE identity IN";
        let stored = self.look_up(head, &identities).await?;
        fresh.retain(|one| !stored.contains_key(&one.identity));
        let requests: Vec<_> = fresh.iter().map(|one| one.request).collect();
        let erased = self.were_erased(&requests).await?;
        Ok(fresh
            .into_iter()
            .zip(erased)
            .filter(|(_, erased)| !erased)
            .map(|(one, _)| one)
            .collect())
    }

    /// Adds and logs what [`Transaction::fresh_pairs`] gave.
    pub async fn add_pairs(&mut self, fresh: &[NewExchange<'_>], import: ImportId) -> Result<()> {
        let messages: Vec<_> = fresh.iter().map(|one| (one.request, Some(one.reply))).collect();
        let keys = self.add_messages(&messages).await?;
        let pairs: Vec<_> = (fresh.iter().zip(keys.chunks(2)))
            .map(|(exchange, keys)| NewPair {
                identity: exchange.identity,
                request: keys[0],
                reply: keys[1],
                origin: Origin::Imported,
                batch: Some(import.0),
                needs_quotes: exchange.needs_quotes,
                use_until: None,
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
        let identities: Vec<_> = offered.iter().map(|message| message.identity()).collect();
        let head = "SELECT m.identity, q.id FROM messages m JOIN requests q ON q.message = m.id
            WHERE m.identity IN";
        let mut seen: HashSet<_> = self.look_up(head, &identities).await?.into_keys().collect();
        let head = "SELECT m.identity, p.id FROM messages m JOIN pairs p ON p.request = m.id
            WHERE m.mail_id IS NOT NULL AND m.identity IN";
        let answered = self.look_up(head, &identities).await?;
        let sql = "SELECT correspondent FROM blocked_senders";
        let blocked: HashSet<String> =
            query_scalar(sql).fetch_all(&mut *self.sql).await?.into_iter().collect();

        let erased = identities.iter().zip(self.were_erased(offered).await?);
        seen.extend(erased.filter(|&(_, is_erased)| is_erased).map(|(identity, _)| *identity));
        let fresh = identities.into_iter().zip(offered).filter(|(id, _)| seen.insert(*id));
        let fresh = fresh.map(|(identity, &message)| {
            let sender = message.content.email.as_deref().map(correspondent);
            let status = match status {
                Status::Open if answered.contains_key(&identity) => Status::Answered,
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
        let identities: Vec<_> = exchanges
            .par_iter()
            .with_min_len(64)
            .flat_map_iter(sides)
            .map(|(_, one): (_, &Message)| one.identity())
            .collect();
        let mut known = self.known_messages(&identities).await?;
        let mut cited = self.cited_conversations(exchanges.iter().map(|one| one.0)).await?;
        let first = self.take_keys("messages", identities.len()).await?;
        let (mut keys, mut new) = (Vec::new(), Vec::new());
        for exchange @ (request, _) in exchanges {
            let customer = request.content.email.as_deref();
            let mut conversation = citations(request).find_map(|one| cited.get(&one).copied());
            for (author, message) in sides(exchange) {
                let (identity, unused) =
                    (identities[keys.len()], MessageId(first + new.len() as i64));
                let place = (unused, conversation.unwrap_or(unused));
                let (id, joined) = *known.entry(identity).or_insert(place);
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
            self.doubt_retention(oldest).await?;
        }
        Ok(keys)
    }

    /// The key and the conversation of each message that is stored already.
    async fn known_messages(
        &mut self,
        identities: &[Identity],
    ) -> Result<FxHashMap<Identity, (MessageId, MessageId)>> {
        let head = "SELECT identity, id FROM messages WHERE identity IN";
        let keys = self.look_up(head, identities).await?;
        let head = "SELECT identity, conversation FROM messages WHERE identity IN";
        let conversations = self.look_up(head, &keys.keys().copied().collect::<Vec<_>>()).await?;
        let place = |(identity, conversation)| {
            (identity, (MessageId(keys[&identity]), MessageId(conversation)))
        };
        Ok(conversations.into_iter().map(place).collect())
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
                let identity = Identity::try_from(row.try_get::<Vec<u8>, _>(0)?.as_slice());
                found.insert(identity.map_err(sqlx::Error::decode)?, row.try_get(1)?);
            }
        }
        Ok(found)
    }
}

/// The nearest mail that a customer's message refers to, its parent first.
fn citations(message: &Message) -> impl Iterator<Item = Citation> {
    const NEAREST: usize = 4;
    let customer = message.content.email.as_deref();
    let ids = message.envelope.references.iter().rev().take(NEAREST);
    ids.filter_map(move |id| Some((id.clone(), correspondent(customer?))))
}
