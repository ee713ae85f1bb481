//! Tells the topic of each request in the queue, in the background, and again when a trainer has
//! renamed or merged some.

use std::{sync::Arc, time::Duration};

use rustc_hash::FxHashMap;
use tokio::{runtime::Handle, sync::mpsc::UnboundedSender};

use super::in_background;
use crate::{
    desk::{Desk, DeskError, Request, RequestId, Revision},
    records::Inquiry,
};

const POLL: Duration = Duration::from_secs(3);
/// The screen hears of this many requests at a time.
const STEP: usize = 500;

/// Requests with the names of their topics.
pub type Named = Vec<(RequestId, Arc<str>)>;

#[derive(Default)]
struct Namer {
    revision: Option<Revision>,
    /// Each topic's name and phrases, as they were when requests were last named.
    topics: Vec<String>,
    named: FxHashMap<RequestId, Inquiry>,
    unnamed: Vec<(RequestId, Inquiry)>,
}

/// It works until nobody listens. Nothing waits for it, as all that it writes is a cache.
pub fn spawn(desk: Desk, outlet: UnboundedSender<Named>) {
    let runtime = Handle::current();
    in_background(move || {
        let mut namer = Namer::default();
        while !outlet.is_closed() {
            if runtime.block_on(namer.look(&desk, &outlet)).is_err() {
                tracing::warn!("the queue's topics could not be told");
            }
            std::thread::sleep(POLL);
        }
    });
}

impl Namer {
    async fn look(
        &mut self,
        desk: &Desk,
        outlet: &UnboundedSender<Named>,
    ) -> Result<(), DeskError> {
        let (revision, mut requests) = desk.changes(self.revision).await?;
        if self.revision == Some(revision) && self.unnamed.is_empty() {
            return Ok(());
        }
        let model = desk.topics().current().await?;
        self.revision = Some(revision);
        let topics =
            model.names().flat_map(|name| [name].into_iter().chain(model.phrases_of(name)));
        let topics: Vec<_> = topics.map(str::to_owned).collect();
        if self.topics != topics {
            self.topics = topics;
            self.unnamed.extend(self.named.drain());
        }
        // The last are named first: those that have waited longest.
        requests.retain(|request| !self.named.contains_key(&request.id));
        requests.sort_by_key(|request| {
            (request.is_waiting(), std::cmp::Reverse(request.waiting_since))
        });
        self.unnamed.extend(requests.into_iter().map(|Request { id, inquiry, .. }| (id, inquiry)));
        while !self.unnamed.is_empty() && !outlet.is_closed() {
            let some = self.unnamed.split_off(self.unnamed.len().saturating_sub(STEP));
            let names =
                model.names_of(&some.iter().map(|(_, inquiry)| inquiry).collect::<Vec<_>>())?;
            outlet
                .send(some.iter().zip(names).map(|((id, _), name)| (*id, name.into())).collect())
                .ok();
            self.named.extend(some);
        }
        Ok(())
    }
}
