//! The topics' worker: names the topic of each request in the queue, again when a trainer has
//! renamed or merged some, and looks for bursts of new requests when the screen asks.

use std::{
    cmp::Reverse,
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use tokio::runtime;

use super::{EventSender, at_leisure};
use crate::{
    desk::{BURST_DAYS, Desk, DeskError, Request, RequestId, Revision},
    records::Inquiry,
    topics::TopicModel,
    tui::Event,
};

const POLL: Duration = Duration::from_secs(3);
/// The screen hears of this many requests at a time.
const STEP: usize = 500;

/// The way to the worker, which ends when this is dropped.
pub struct Handle(mpsc::Sender<()>);

impl Handle {
    pub fn find_alarms(&self) {
        self.0.send(()).ok();
    }
}

/// Nothing waits for it to end, as all that it writes is a cache.
pub fn spawn(desk: Desk, outlet: EventSender) -> Handle {
    let (sender, orders) = mpsc::channel();
    let runtime = runtime::Handle::current();
    at_leisure(move || {
        let mut namer = Namer::default();
        loop {
            let wait = match runtime.block_on(namer.step(&desk, &outlet)) {
                Ok(()) if namer.unnamed.is_empty() => POLL,
                Ok(()) => Duration::ZERO,
                Err(_) => {
                    tracing::warn!("the queue's topics could not be told");
                    POLL
                }
            };
            match orders.recv_timeout(wait) {
                Ok(()) => {
                    // The store's worker tells of a database that fails.
                    let found =
                        runtime.block_on(desk.topics().alarms(Timestamp::now(), BURST_DAYS));
                    outlet.send(Event::Alarms(found.ok())).ok();
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    Handle(sender)
}

#[derive(Default)]
struct Namer {
    revision: Option<Revision>,
    model: Option<TopicModel>,
    named: FxHashMap<RequestId, Inquiry>,
    /// The last are named first.
    unnamed: Vec<(RequestId, Inquiry)>,
}

impl Namer {
    /// Names some requests. If none is left from before, it looks for changes first.
    async fn step(&mut self, desk: &Desk, outlet: &EventSender) -> Result<(), DeskError> {
        if self.unnamed.is_empty() {
            self.look(desk).await?;
        }
        let some = self.unnamed.split_off(self.unnamed.len().saturating_sub(STEP));
        if let Some(model) = self.model.as_ref().filter(|_| !some.is_empty()) {
            let inquiries: Vec<_> = some.iter().map(|(_, inquiry)| inquiry).collect();
            let names = some.iter().zip(model.names_of(&inquiries)?);
            let named = names.map(|((id, _), name)| (*id, name.into())).collect();
            outlet.send(Event::Topics(named)).ok();
            self.named.extend(some);
        }
        Ok(())
    }

    async fn look(&mut self, desk: &Desk) -> Result<(), DeskError> {
        let (revision, mut requests) = desk.changes(self.revision).await?;
        if self.revision == Some(revision) {
            return Ok(());
        }
        let model = desk.topics().current().await?;
        if self
            .model
            .as_ref()
            .is_some_and(|old| names_and_phrases(old) != names_and_phrases(&model))
        {
            self.unnamed.extend(self.named.drain());
        }
        (self.revision, self.model) = (Some(revision), Some(model));
        requests.retain(|request| !self.named.contains_key(&request.id));
        requests.sort_by_key(|request| (request.is_waiting(), Reverse(request.waiting_since)));
        self.unnamed.extend(requests.into_iter().map(|Request { id, inquiry, .. }| (id, inquiry)));
        Ok(())
    }
}

fn names_and_phrases(model: &TopicModel) -> Vec<&str> {
    model.names().flat_map(|name| [name].into_iter().chain(model.phrases_of(name))).collect()
}
