//! Adding pairs and requests in bulk, each at most once.

use std::collections::HashSet;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use sqlx::{Row, query, query_scalar};

use super::{
    Author, MessageId, Result, Status, Transaction,
    columns::{MOST_PARAMETERS, micros, text, with_parameters, word},
    messages::{NewMessage, correspondent},
    pairs::{NewPair, pair_identity},
};
use crate::records::{Message, Origin, PairId};

type Identity = [u8; 32];

/// What became of the records offered to the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// Those that were stored.
    pub new: usize,
    /// Those that were there already.
    pub known: usize,
}

impl Transaction {
    /// Records a run of `import` and returns its key.
    pub async fn add_batch(&mut self, operator: &str, now: Timestamp) -> Result<i64> {
        let id = self.take_keys("batches", 1).await?;
        let sql = "INSERT INTO batches (id, made_at, operator) VALUES ($1, $2, $3)";
        query(sql).bind(id).bind(micros(now)).bind(text(operator)).execute(&mut *self.sql).await?;
        Ok(id)
    }

    /// Adds and logs those of the requests and replies that are new.
    pub async fn add_pairs(&mut self, offered: &[(Message, Message)], batch: i64) -> Result<Added> {
        let identities: Vec<_> = offered
            .iter()
            .map(|(request, reply)| pair_identity(&request.identity(), &reply.content.text))
            .collect();
        let head = "SELECT identity, id FROM pairs WHERE identity IN";
        let mut seen: HashSet<_> = self.look_up(head, &identities).await?.into_keys().collect();
        let fresh: Vec<_> =
            identities.into_iter().zip(offered).filter(|(id, _)| seen.insert(*id)).collect();

        let messages: Vec<_> = fresh.iter().map(|(_, (ask, reply))| (ask, Some(reply))).collect();
        let keys = self.add_messages(&messages).await?;
        let first = self.take_keys("pairs", fresh.len()).await?;
        let pairs: Vec<_> = (first..)
            .zip(fresh.iter().zip(keys.chunks(2)))
            .map(|(id, ((identity, _), keys))| NewPair {
                id: PairId(id),
                identity: *identity,
                request: keys[0],
                reply: keys[1],
                origin: Origin::Imported,
                batch: Some(batch),
                needs_quotes: false,
                use_until: None,
            })
            .collect();
        self.insert_pairs(&pairs).await?;
        self.log_pairs(&pairs.iter().map(|pair| pair.id).collect::<Vec<_>>()).await?;
        Ok(Added { new: pairs.len(), known: offered.len() - pairs.len() })
    }

    /// Queues those of the messages that never were. A blocked sender's arrive closed.
    pub async fn add_requests(&mut self, offered: &[Message], now: Timestamp) -> Result<Added> {
        let identities: Vec<_> = offered.iter().map(Message::identity).collect();
        let head = "SELECT m.identity, q.id FROM messages m JOIN requests q ON q.message = m.id
            WHERE m.identity IN";
        let mut seen: HashSet<_> = self.look_up(head, &identities).await?.into_keys().collect();
        let fresh = identities.into_iter().zip(offered).filter(|(id, _)| seen.insert(*id));
        let fresh: Vec<_> = fresh.map(|(_, message)| (message, None)).collect();

        let sql = "SELECT correspondent FROM blocked_senders";
        let blocked: HashSet<String> =
            query_scalar(sql).fetch_all(&mut *self.sql).await?.into_iter().collect();
        let keys = self.add_messages(&fresh).await?;
        let first = self.take_keys("requests", fresh.len()).await?;
        let rows: Vec<_> = (first..).zip(keys).zip(&fresh).collect();
        let revision = self.revision;
        let head = "INSERT INTO requests (id, message, status, revision, waiting_since) VALUES";
        self.insert_rows(head, &rows, |statement, &((id, key), (message, _))| {
            let sender = message.content.email.as_deref().map(correspondent);
            let is_blocked = sender.is_some_and(|sender| blocked.contains(&sender));
            let status = if is_blocked { Status::Closed } else { Status::Open };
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
        let messages: Vec<_> = exchanges
            .iter()
            .flat_map(|&(request, reply)| {
                let reply = reply.map(|reply| (Author::Staff, reply, request));
                [(Author::Customer, request, request)].into_iter().chain(reply)
            })
            .collect();
        let identities: Vec<_> =
            messages.iter().map(|(_, message, _)| message.identity()).collect();
        let head = "SELECT identity, id FROM messages WHERE identity IN";
        let mut known = self.look_up(head, &identities).await?;
        let first = self.take_keys("messages", messages.len()).await?;
        let (mut keys, mut new) = (Vec::<MessageId>::new(), Vec::new());
        for ((author, message, request), identity) in messages.into_iter().zip(identities) {
            let unused = first + new.len() as i64;
            let id = MessageId(*known.entry(identity).or_insert(unused));
            if id.0 == unused {
                let answered = keys.last().filter(|_| author == Author::Staff);
                let conversation = answered.copied().unwrap_or(id);
                let correspondent = request.content.email.as_deref();
                new.push(NewMessage { id, identity, conversation, author, correspondent, message });
            }
            keys.push(id);
        }
        self.insert_messages(&new).await?;
        Ok(keys)
    }

    /// Runs `SELECT identity, key … WHERE identity IN` over any number of identities.
    async fn look_up(
        &mut self,
        head: &'static str,
        identities: &[Identity],
    ) -> Result<FxHashMap<Identity, i64>> {
        let mut found = FxHashMap::default();
        for identities in identities.chunks(MOST_PARAMETERS) {
            let statement = with_parameters(head, 1, identities.len());
            let statement = identities.iter().fold(statement, |all, id| all.bind(id.to_vec()));
            for row in statement.fetch_all(&mut *self.sql).await? {
                let identity = Identity::try_from(row.try_get::<Vec<u8>, _>(0)?.as_slice());
                found.insert(identity.map_err(sqlx::Error::decode)?, row.try_get(1)?);
            }
        }
        Ok(found)
    }
}
