//! The store's worker: does the screen's jobs in order, and watches for what others change.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use tokio::{sync::mpsc::UnboundedReceiver, time::timeout};

use super::{EventSender, bulk::Bulk, claim::Claim, engine};
use crate::{
    desk::{
        Desk, DeskError, Draft, Housekeeper, Move, Operation, Precedents, Request, RequestId,
        Revision, Saved, SavedFilter, Upkeep, mailbox::Health,
    },
    records::LogPosition,
    store::StoreError,
    tui::{Event, StoreJob, StoreReport},
};

/// How often to look for other people's changes. A look is a few indexed reads.
const POLL: Duration = Duration::from_secs(2);
/// The start of a huge mail is enough to read; the rest is encoded attachments.
const ORIGINAL_BYTES: usize = 1 << 19;

struct Worker {
    desk: Desk,
    outlet: EventSender,
    engine: engine::Handle,
    revision: Option<Revision>,
    health: Health,
    /// The requests that this seat answered, with the end of each undo time.
    answered: Vec<(RequestId, Timestamp)>,
    /// The failure that was last reported, so that a lasting one is not reported at every look.
    failure: Option<String>,
    claim: Claim,
    /// The changes to drafts that the store has yet to take.
    unstored: FxHashMap<RequestId, Option<Box<Draft>>>,
    /// Where the log last had a removal.
    removal: LogPosition,
    housekeeper: Housekeeper,
    bulk: Bulk,
    precedents: Precedents,
    filters: Vec<SavedFilter>,
    /// When the settings were last read, and what was wrong with them.
    settings_read: (Instant, Option<String>),
}

/// Works until the jobs end, and then saves the replies that are still in their undo time.
pub async fn run(
    desk: Desk,
    mut jobs: UnboundedReceiver<StoreJob>,
    outlet: EventSender,
    engine: engine::Handle,
) -> Result<(), DeskError> {
    let mut worker = Worker {
        housekeeper: desk.housekeeper(),
        bulk: Bulk::default(),
        precedents: Precedents::default(),
        filters: Vec::new(),
        settings_read: (Instant::now(), None),
        desk,
        outlet,
        engine,
        revision: None,
        health: Health::default(),
        answered: Vec::new(),
        failure: None,
        claim: Claim::default(),
        unstored: FxHashMap::default(),
        removal: LogPosition(0),
    };
    worker.report(StoreReport::Drafts(worker.desk.drafts().await?));
    // The first frame needs only the head of the queue, and the first job comes after that frame.
    // A failure is met again, and told, by the first look.
    let head = worker.desk.head_of_queue().await.unwrap_or_default();
    let mut wait = Duration::ZERO;
    if !head.is_empty() {
        worker.report(StoreReport::Changed(head));
        wait = POLL;
    }
    loop {
        let mut batch = Vec::new();
        if timeout(wait, jobs.recv_many(&mut batch, usize::MAX)).await == Ok(0) {
            return worker.finish().await;
        }
        if worker.revision.is_none() {
            // The rest of the queue comes first, since advice needs its precedents.
            worker.report_changes().await.ok();
        }
        let mut outcomes = Vec::new();
        for (at, job) in batch.iter().enumerate() {
            if !batch.get(at + 1).is_some_and(|next| supersedes(next, job)) {
                let outcome = worker.work(job).await;
                outcomes.extend(outcome.unwrap_or_else(|error| Some(failure(&error))));
            }
        }
        // Changes first, so that the screen never lists a request by its old status.
        wait = worker.look().await;
        outcomes.into_iter().for_each(|outcome| worker.report(outcome));
    }
}

/// Fast scrolling needs only its last job done.
fn supersedes(next: &StoreJob, job: &StoreJob) -> bool {
    matches!((next, job), (StoreJob::Details(_), StoreJob::Details(_)))
}

fn failure(error: &DeskError) -> StoreReport {
    error.log("do what the screen asked");
    StoreReport::Failed(error.to_string())
}

impl Worker {
    fn report(&self, report: StoreReport) {
        self.outlet.send(Event::Store(report)).ok();
    }

    async fn work(&mut self, job: &StoreJob) -> Result<Option<StoreReport>, DeskError> {
        self.claim.note_activity();
        let desk = &self.desk;
        Ok(Some(match job {
            StoreJob::Details(request) => {
                self.claim.show(request.id);
                // At once, since the next look waits for the claim to be written.
                self.report(self.details(request).await?);
                let advice = self.precedents.advise(request);
                self.report(StoreReport::Advice(request.id, advice));
                return Ok(None);
            }
            StoreJob::Original(request) => {
                let text = desk.original(request).await?.map(|mail| {
                    let (start, rest) = mail.split_at(mail.len().min(ORIGINAL_BYTES));
                    let cut = if rest.is_empty() { "" } else { "\n(The rest is not shown.)" };
                    format!("{}{cut}", String::from_utf8_lossy(start))
                });
                StoreReport::Original(request.id, text)
            }
            StoreJob::SetDraft(id, draft) => {
                self.unstored.insert(*id, draft.clone());
                return Ok(None);
            }
            StoreJob::MarkSeen(id) => return desk.mark_seen(*id).await.map(|()| None),
            StoreJob::TakeOver(id) => return desk.take_over(*id).await.map(|_| None),
            StoreJob::Assign(id, name) => {
                return desk.assign(*id, name.as_deref()).await.map(|()| None);
            }
            StoreJob::Answer(answer) => {
                let (id, undo_time) = (answer.request.id, desk.settings().sending.undo_time());
                if let Err(error) = desk.answer(answer, undo_time).await {
                    error.log("store a reply");
                    let draft = Some(Box::new(answer.draft.clone()));
                    self.unstored.insert(id, draft.clone());
                    return Ok(Some(StoreReport::Refused(id, error.to_string(), draft)));
                }
                self.unstored.remove(&id);
                let now = Timestamp::now();
                self.answered.retain(|&(_, due)| due > now);
                self.answered.push((id, now + undo_time));
                StoreReport::Done(id)
            }
            StoreJob::TakeBack(id) => {
                StoreReport::Restored(*id, Some(Box::new(desk.take_back(*id).await?)))
            }
            StoreJob::Move(request, step, shown) => {
                if let Err(error) = desk.apply(request, step, shown.as_deref()).await {
                    return Ok(Some(StoreReport::Refused(request.id, error.to_string(), None)));
                }
                if let Move::Escalate { .. } = step {
                    let due = Timestamp::now() + desk.settings().sending.undo_time();
                    self.answered.push((request.id, due));
                }
                if let Move::Merge(into) = step {
                    self.report(self.details(&desk.request(*into).await?).await?);
                }
                StoreReport::Done(request.id)
            }
            StoreJob::Restore(requests, blocked) => {
                if let Some(address) = blocked {
                    desk.unblock(address).await?;
                }
                for request in requests {
                    desk.undo_move(request).await?;
                }
                return Ok(requests.first().map(|first| StoreReport::Restored(first.id, None)));
            }
            StoreJob::Operate(number, requests, operation) => {
                let report = self.bulk.operate(desk, *number, requests, operation).await;
                if let Operation::Move(Move::Escalate { .. }) = operation {
                    let due = Timestamp::now() + desk.settings().sending.undo_time();
                    self.answered.extend(requests.iter().map(|request| (request.id, due)));
                }
                report
            }
            StoreJob::Reverse(number) => self.bulk.reverse(desk, *number).await?,
            StoreJob::FindFinished(search) => {
                self.bulk.find_finished(desk.clone(), search.clone(), self.outlet.clone());
                return Ok(None);
            }
            StoreJob::SetFilter(name, Some(search)) => {
                return desk.finder().save_filter(name, search).await.map(|()| None);
            }
            StoreJob::SetFilter(name, None) => {
                return desk.finder().remove_filter(name).await.map(|()| None);
            }
            StoreJob::StartMail(to, subject) => {
                StoreReport::Started(desk.start_mail(to, subject).await?.id)
            }
            StoreJob::SaveAttachments(request) => {
                StoreReport::AttachmentsSaved(desk.save_attachments(request, None).await?)
            }
            StoreJob::Rule(id, ruling) => {
                return desk.outbox().rule(*id, *ruling).await.map(|()| None);
            }
            StoreJob::Note(request, note) => {
                desk.note(request.id, note).await?;
                self.details(request).await?
            }
            StoreJob::Flag(request, shown, method, note) => {
                desk.flag(request.id, shown, *method, note).await?;
                self.details(request).await?
            }
        }))
    }

    async fn details(&self, request: &Request) -> Result<StoreReport, DeskError> {
        Ok(StoreReport::Details(request.id, self.desk.details(request).await?))
    }

    /// Does what is due and reports what has changed. Returns how long to wait for a job.
    async fn look(&mut self) -> Duration {
        let settled = match self.keep_up().await {
            // Each further try would wait for the server as long again.
            Err(error @ DeskError::Store(StoreError::Unreachable)) => Err(error),
            kept => {
                let settled = self.keep_house().await;
                self.report_changes().await.and(kept).and(settled)
            }
        };
        match settled {
            Ok(due) => {
                if self.failure.take().is_some() {
                    self.report(StoreReport::Recovered);
                    self.engine.catch_up();
                }
                let until = |due| Duration::try_from(Timestamp::now().duration_until(due));
                due.map_or(POLL, |due| until(due).unwrap_or_default().min(POLL))
            }
            Err(error) => {
                if self.failure.replace(error.to_string()) != self.failure {
                    error.log("keep the screen up to date");
                    self.report(StoreReport::Failed(format!(
                        "{error}; drafts are kept, and it is tried again"
                    )));
                }
                POLL
            }
        }
    }

    /// Writes what has to be written again and again, or until it succeeds.
    async fn keep_up(&mut self) -> Result<(), DeskError> {
        self.store_drafts().await?;
        self.follow_settings().await;
        self.claim.keep(&self.desk).await
    }

    /// Settings that cannot be used are named once, and the earlier ones stay in force.
    async fn follow_settings(&mut self) {
        if self.settings_read.0.elapsed() < POLL / 2 {
            return;
        }
        let fault = match self.desk.refresh_settings().await {
            Ok(true) => {
                self.housekeeper = self.desk.housekeeper();
                self.engine.work_by(self.desk.clone());
                self.report(StoreReport::Settings(Arc::clone(self.desk.settings())));
                None
            }
            // The rest of the look tells of the database.
            Ok(false) | Err(DeskError::Store(_)) => None,
            Err(error) => Some(format!("the earlier settings stay in force: {error}")),
        };
        let (_, known) =
            std::mem::replace(&mut self.settings_read, (Instant::now(), fault.clone()));
        if let Some(fault) = fault.filter(|fault| Some(fault) != known.as_ref()) {
            self.report(StoreReport::Failed(fault));
        }
    }

    async fn store_drafts(&mut self) -> Result<(), DeskError> {
        while let Some((&id, draft)) = self.unstored.iter().next() {
            if let Err(error) = self.desk.set_draft(id, draft.as_deref()).await
                && !matches!(self.desk.request(id).await, Err(DeskError::NoSuchRequest(_)))
            {
                return Err(error);
            }
            self.unstored.remove(&id);
        }
        Ok(())
    }

    /// Returns when there is next something to do.
    async fn keep_house(&mut self) -> Result<Option<Timestamp>, DeskError> {
        let Upkeep { saved, erased } = self.housekeeper.run(Timestamp::now()).await;
        self.report_saved(&saved?);
        erased?;
        self.desk.outbox().next_due().await
    }

    fn report_saved(&self, saved: &Saved) {
        if !saved.is_empty() {
            self.report(StoreReport::Saved(saved.len()));
        }
    }

    async fn report_changes(&mut self) -> Result<(), DeskError> {
        let removal = self.desk.last_removal().await?;
        let since = self.revision.filter(|_| removal == self.removal);
        let (revision, requests) = self.desk.changes(since).await?;
        self.removal = removal;
        if since != self.revision {
            self.bulk.stop_searching();
            self.precedents = Precedents::default();
        }
        self.precedents.update(&requests);
        if since != self.revision {
            self.report(StoreReport::Reloaded(requests));
        } else if !requests.is_empty() || self.revision.is_none() {
            self.report(StoreReport::Changed(requests));
        }
        if self.revision.replace(revision) != Some(revision) {
            self.engine.catch_up();
            let filters = self.desk.finder().filters().await?;
            if filters != self.filters {
                self.filters.clone_from(&filters);
                self.report(StoreReport::Filters(filters));
            }
        }
        let health = self.desk.courier().health().await?;
        if health != self.health {
            self.health = health.clone();
            self.report(StoreReport::Health(health));
        }
        Ok(())
    }

    async fn finish(mut self) -> Result<(), DeskError> {
        if let Err(error) = self.store_drafts().await {
            self.report(failure(&error));
            // Printed once the screen has closed, as the last place left for them.
            for (id, draft) in self.unstored.iter().filter_map(|(id, it)| Some((id, it.as_ref()?)))
            {
                let text = format!("Your draft for {id} could not be stored:\n{}", draft.text);
                self.report(StoreReport::Failed(text));
            }
            return Ok(());
        }
        self.claim.release(&self.desk).await?;
        let ids: Vec<_> = self.answered.iter().map(|&(id, _)| id).collect();
        self.report_saved(&self.desk.outbox().flush(&ids).await?);
        Ok(())
    }
}
