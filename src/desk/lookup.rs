//! Reading a desk: the queue, one request's surroundings, and the history.

use jiff::tz::TimeZone;

use super::{
    Action, Counts, Decision, Desk, DeskError, Request, RequestId, Result, Revision, ThreadMessage,
    when,
};
use crate::{
    records::{LogPosition, Method, Pair, PairId},
    suggest::{Engine, Reply, Suggestion},
};

/// How many finished requests a screen starts with. Search reaches the replies to older ones.
const RECENTLY_FINISHED: i64 = 2_000;
/// So many requests are read in a few milliseconds.
const HEAD_OF_QUEUE: i64 = 500;

/// What surrounds a request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// Its whole conversation, oldest first.
    pub conversation: Vec<ThreadMessage>,
    /// The same customer's other conversations, the newest first.
    pub earlier: Vec<ThreadMessage>,
    /// The duplicates that were merged into it.
    pub merged: Vec<Request>,
    /// What operators did and noted, oldest first.
    pub decisions: Vec<Decision>,
}

/// A past pair, as it bears on the request at hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// What was asked and answered then.
    pub pair: Pair,
    /// Its reply as it would go to the customer at hand, if it can be used again.
    pub reply: Option<Reply>,
}

impl Decision {
    /// Who did what and when, on one line.
    pub fn heading(&self, zone: &TimeZone) -> String {
        let target = self.target.as_deref().filter(|target| !target.is_empty());
        let object = match (self.action, target, self.method) {
            (Action::Flag, _, Some(method)) => format!(" {method}"),
            (Action::Merge, Some(target), _) => format!(" into {target}"),
            (Action::Answer | Action::Block, Some(target), _) => format!(" {target}"),
            (_, Some(target), _) => format!(" to {target}"),
            _ => String::new(),
        };
        let time = when::minute(self.made_at, zone);
        format!("{} {}{object}, {time}", self.operator, self.action.done())
    }
}

impl Desk {
    /// One request.
    pub async fn request(&self, id: RequestId) -> Result<Request> {
        self.store.request(id).await?.ok_or(DeskError::NoSuchRequest(id))
    }

    /// Some requests in the given order, once each. It fails if any does not exist.
    pub async fn requests(&self, ids: &[RequestId]) -> Result<Vec<Request>> {
        let mut found = self.store.requests_by_id(ids).await?;
        match ids.iter().find(|id| !found.contains_key(id)) {
            Some(&id) => Err(DeskError::NoSuchRequest(id)),
            None => Ok(ids.iter().filter_map(|id| found.remove(id)).collect()),
        }
    }

    /// The requests that are open and not snoozed, the longest waiting first.
    pub async fn waiting_requests(&self) -> Result<Vec<Request>> {
        Ok(self.store.waiting_requests().await?)
    }

    /// The waiting requests that are likeliest to head the queue. Of a short queue, that is all.
    pub async fn head_of_queue(&self) -> Result<Vec<Request>> {
        Ok(self.store.first_waiting_requests(HEAD_OF_QUEUE).await?)
    }

    /// Every request, the oldest first.
    pub async fn all_requests(&self) -> Result<Vec<Request>> {
        Ok(self.store.requests_changed_after(Revision::default()).await?)
    }

    /// The desk's revision, and the requests that changed since an earlier one. With no earlier
    /// one, these are all that are unfinished and the latest finished ones.
    pub async fn changes(&self, since: Option<Revision>) -> Result<(Revision, Vec<Request>)> {
        // Read first: a change that slips in between is then reported twice, not never.
        let revision = self.store.revision().await?;
        let requests = match since {
            Some(since) if since == revision => Vec::new(),
            Some(since) => self.store.requests_changed_after(since).await?,
            None => self.store.current_requests(RECENTLY_FINISHED).await?,
        };
        Ok((revision, requests))
    }

    /// What surrounds a request.
    pub async fn details(&self, request: &Request) -> Result<Details> {
        Ok(Details {
            conversation: self.store.conversation(request).await?,
            earlier: self.store.other_conversations(request).await?,
            merged: self.store.merged_requests(request.id).await?,
            decisions: self.store.decisions(request.id).await?,
        })
    }

    /// The mail as it arrived, if the request came as mail.
    pub async fn original(&self, request: &Request) -> Result<Option<Vec<u8>>> {
        Ok(self.store.original(request).await?)
    }

    /// Changes whenever anything is erased, taken back or restored.
    pub async fn last_removal(&self) -> Result<LogPosition> {
        Ok(self.store.last_removal().await?)
    }

    /// The unanswered mail that was too old to queue at first contact, oldest first.
    pub async fn older_requests(&self) -> Result<Vec<Request>> {
        Ok(self.store.backlog().await?)
    }

    /// How many [`Desk::older_requests`] there are.
    pub async fn count_older_requests(&self) -> Result<i64> {
        Ok(self.store.backlog_size().await?)
    }

    /// How much the desk holds.
    pub async fn counts(&self) -> Result<Counts> {
        Ok(self.store.counts().await?)
    }

    /// The addresses that have written the most of the history's replies.
    pub async fn busiest_staff(&self) -> Result<Vec<String>> {
        Ok(self.store.busiest_staff().await?)
    }

    /// The blocked addresses.
    pub async fn blocked_senders(&self) -> Result<Vec<String>> {
        Ok(self.store.blocked_senders().await?)
    }

    /// Every learned pair, in log order.
    pub async fn pairs(&self) -> Result<Vec<Pair>> {
        Ok(self.store.logged_pairs(LogPosition(0), LogPosition(i64::MAX)).await?)
    }

    /// The candidates for a request in the queue.
    pub fn suggest(&self, engine: &Engine, request: &Request) -> Result<Suggestion> {
        request.suggest(engine, &self.seat())
    }

    /// Past pairs in the given order, each with its reply made over for a request, if one is given.
    pub async fn cases(
        &self,
        engine: &Engine,
        ids: &[PairId],
        request: Option<&Request>,
    ) -> Result<Vec<Case>> {
        let seat = self.seat();
        let case = |pair: Pair| Case {
            reply: request.and_then(|request| engine.reuse(pair.id, &request.in_context(), &seat)),
            pair,
        };
        Ok(self.store.pairs(ids).await?.into_iter().map(case).collect())
    }
}

impl Suggestion {
    /// The first method listed before this one whose candidate has the same text.
    pub fn same_as(&self, method: Method) -> Option<Method> {
        let text = |method| self.candidate(method).reply.as_ref().map(Reply::text);
        let own = text(method)?;
        Method::ALL[..method.index()].iter().copied().find(|&one| text(one).as_ref() == Some(&own))
    }
}
