//! The store worker's part in finding and changing many requests.

use std::{collections::VecDeque, sync::Arc};

use tokio::task::AbortHandle;

use super::EventSender;
use crate::{
    desk::{Applied, Desk, DeskError, Operation, Request, Reversal, Search},
    tui::{Event, StoreReport, app::UNDO_DEPTH},
};

/// A search lists this many finished requests beyond those that are loaded.
const MOST_FOUND: usize = 1_000;

#[derive(Default)]
pub struct Bulk {
    /// What takes back each of the latest operations, by its number.
    reversals: VecDeque<(u64, Reversal)>,
    search: Option<AbortHandle>,
}

impl Bulk {
    pub async fn operate(
        &mut self,
        desk: &Desk,
        number: u64,
        requests: &[Arc<Request>],
        operation: &Operation,
    ) -> StoreReport {
        let requests: Vec<_> = requests.iter().map(|request| &**request).collect();
        let applied = desk.bulk().apply_to_read(&requests, operation).await;
        let applied =
            applied.unwrap_or_else(|error| Applied { refused: vec![error], ..Applied::default() });
        let complaint = applied.complaint();
        self.reversals.truncate(UNDO_DEPTH);
        self.reversals.push_front((number, applied.reversal));
        StoreReport::Operated(requests.iter().map(|request| request.id).collect(), complaint)
    }

    pub async fn reverse(&mut self, desk: &Desk, number: u64) -> Result<StoreReport, DeskError> {
        let kept = self.reversals.iter_mut().find(|(kept, _)| *kept == number);
        let reversal = kept.map(|(_, reversal)| std::mem::take(reversal)).unwrap_or_default();
        let applied = desk.bulk().reverse(reversal).await?;
        let complaint = applied.complaint();
        Ok(StoreReport::Reversed(applied.done, complaint))
    }

    /// It has a task of its own, since no reply may wait for a search of years of mail.
    pub fn find_finished(&mut self, desk: Desk, search: Search, outlet: EventSender) {
        self.stop_searching();
        let task = tokio::spawn(async move {
            let report = match desk.finder().finished(&search, MOST_FOUND).await {
                Ok(requests) => StoreReport::Found(requests),
                Err(error) => StoreReport::Failed(error.to_string()),
            };
            outlet.send(Event::Store(report)).ok();
        });
        self.search = Some(task.abort_handle());
    }

    pub fn stop_searching(&mut self) {
        self.search.take().inspect(|task| task.abort());
    }
}
