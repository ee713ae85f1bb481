//! The engine's worker: answers the screen first, and works through the queue in between.

use std::{
    collections::VecDeque,
    mem::discriminant,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tokio::runtime;

use super::{
    EventSender,
    drafter::{self, Writing},
    encoder, in_background, trainer,
};
use crate::{
    desk::{ARTICLES_SHOWN, Desk, DeskError, Freshness, KeptLibrary, Request, RequestId},
    suggest::{Correction, Engine, Stage},
    tui::{
        Amendment, AnswerChange, EncoderNews, EngineJob, EngineReport, EngineStatus, Event,
        Finding, Triage,
    },
};

/// Requests triaged between two looks for more urgent work, and in one report.
const TRIAGE_STEP: usize = 4;
const TRIAGE_REPORT: usize = 100;
const SEARCH_HITS: usize = 50;
/// A new model is searched for answers to propose once nothing has been asked for this long.
const QUIET: Duration = Duration::from_secs(5);

enum Message {
    Job(EngineJob),
    CatchUp,
    /// The desk, with other settings.
    Settings(Box<Desk>),
    Trained(Result<Box<Engine>, DeskError>),
    /// A step of the encoding, or the download before it, has ended.
    Encoded(Result<(), DeskError>),
    Stop,
}

/// The way to the worker.
#[derive(Clone)]
pub struct Handle(mpsc::Sender<Message>);

impl Handle {
    pub fn ask(&self, job: EngineJob) {
        self.0.send(Message::Job(job)).ok();
    }

    /// Says that the log may have grown.
    pub fn catch_up(&self) {
        self.0.send(Message::CatchUp).ok();
    }

    pub fn work_by(&self, desk: Desk) {
        self.0.send(Message::Settings(Box::new(desk))).ok();
    }

    pub fn stop(&self) {
        self.0.send(Message::Stop).ok();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Background {
    Idle,
    Running,
    /// It is not tried again in this shift, or it would fail after every reply.
    Failed,
}

impl Background {
    fn after<T>(outcome: &Result<T, DeskError>) -> Self {
        // The database may come back, and its worker then asks again.
        if matches!(outcome, Ok(_) | Err(DeskError::Store(_))) { Self::Idle } else { Self::Failed }
    }
}

struct Worker {
    desk: Desk,
    outlet: EventSender,
    own: Handle,
    runtime: runtime::Handle,
    engine: Option<Engine>,
    /// Those under which the screen's candidates were found.
    corrections: Vec<Correction>,
    /// The engine's articles, once they have been wanted.
    library: Option<KeptLibrary>,
    /// Whether the engine has yet to be searched for answers to propose.
    may_propose: bool,
    retraining: Background,
    encoding: Background,
    writing: Option<Writing>,
    /// Whether the settings now ask for another model than the one in use or in training.
    is_outdated: bool,
    /// Held until there is an engine.
    jobs: Vec<EngineJob>,
    untriaged: VecDeque<Arc<Request>>,
    triaged: Vec<(RequestId, Triage)>,
}

pub fn spawn(desk: Desk, outlet: EventSender) -> (Handle, thread::JoinHandle<()>) {
    let (sender, messages) = mpsc::channel();
    let worker = Worker {
        desk,
        outlet,
        own: Handle(sender.clone()),
        runtime: runtime::Handle::current(),
        engine: None,
        corrections: Vec::new(),
        library: None,
        may_propose: false,
        retraining: Background::Idle,
        encoding: Background::Idle,
        writing: None,
        is_outdated: false,
        jobs: Vec::new(),
        untriaged: VecDeque::new(),
        triaged: Vec::new(),
    };
    (Handle(sender), thread::spawn(move || worker.run(&messages)))
}

impl Worker {
    fn run(mut self, messages: &mpsc::Receiver<Message>) {
        self.attempt(Self::open_saved_model);
        self.attempt(Self::offer_encoder);
        loop {
            let is_idle = self.engine.is_none() || self.untriaged.is_empty();
            let awaited = if is_idle { self.await_message(messages) } else { None };
            let mut is_behind = false;
            for message in awaited.into_iter().chain(messages.try_iter()) {
                match message {
                    Message::Job(job) => self.accept(job),
                    Message::CatchUp => is_behind = true,
                    Message::Settings(desk) => self.attempt(|worker| worker.work_by(*desk)),
                    Message::Trained(trained) => self.attempt(|worker| worker.adopt(trained)),
                    Message::Encoded(done) => self.attempt(|worker| worker.adopt_encoded(done)),
                    Message::Stop => return self.finish(),
                }
            }
            if is_behind {
                self.attempt(|worker| worker.catch_up(false));
            }
            for job in std::mem::take(&mut self.jobs) {
                self.attempt(|worker| worker.work(job));
            }
            self.attempt(Self::triage_a_few);
        }
    }

    fn await_message(&mut self, messages: &mpsc::Receiver<Message>) -> Option<Message> {
        if let Some(engine) = self.engine.as_ref().filter(|_| self.may_propose) {
            if let Ok(message) = messages.recv_timeout(QUIET) {
                return Some(message);
            }
            if let Ok(proposals) = self.runtime.block_on(self.desk.approvals().proposals(engine)) {
                self.report(EngineReport::Found(Finding::Proposals(proposals)));
            }
            self.may_propose = false;
        }
        messages.recv().ok()
    }

    /// A trainer's last changes are made even though the screen has closed.
    fn finish(mut self) {
        for job in std::mem::take(&mut self.jobs) {
            if let EngineJob::Amend(amendment) = job {
                self.attempt(|worker| worker.amend(amendment));
            }
        }
    }

    fn report(&self, report: EngineReport) {
        self.outlet.send(Event::Engine(report)).ok();
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), DeskError>) {
        if let Err(error) = work(self) {
            error.log("suggest");
            self.report(EngineReport::Failed(error.to_string()));
        }
    }

    fn accept(&mut self, job: EngineJob) {
        // The screen has moved on from any earlier question of the same kind.
        self.jobs.retain(|earlier| match (earlier, &job) {
            (EngineJob::FindSensitive(_) | EngineJob::Triage(_) | EngineJob::Amend(_), _) => true,
            (EngineJob::Ask(earlier), EngineJob::Ask(new)) => {
                discriminant(earlier) != discriminant(new)
            }
            _ => discriminant(earlier) != discriminant(&job),
        });
        self.jobs.push(job);
    }

    fn work(&mut self, job: EngineJob) -> Result<(), DeskError> {
        if let EngineJob::FindSensitive(requests) = &job {
            let is_sensitive = self.desk.settings().holds.sensitivity();
            let found = requests.par_iter().filter(|request| is_sensitive(&request.in_context()));
            self.report(EngineReport::Sensitive(found.map(|request| request.id).collect()));
            return Ok(());
        }
        if job == EngineJob::FetchEncoder {
            self.start_encoding(true);
            return Ok(());
        }
        let (Some(engine), desk) = (&self.engine, &self.desk) else {
            self.jobs.push(job);
            return Ok(());
        };
        let cases = |ids: &[_], request| self.runtime.block_on(desk.cases(engine, ids, request));
        let suggest = |request: &Request| desk.suggest(engine, request).map(Arc::new);
        match job {
            EngineJob::FindSensitive(_) | EngineJob::FetchEncoder => {}
            EngineJob::Suggest(requests) => {
                for request in &requests {
                    self.report(EngineReport::Suggested(request.id, suggest(request)?));
                }
                for request in requests {
                    let beside =
                        desk.articles_for(engine, &mut self.library, &request, ARTICLES_SHOWN);
                    let articles = self.runtime.block_on(beside)?;
                    self.report(EngineReport::Found(Finding::Beside(request.id, articles)));
                }
            }
            EngineJob::Group(requests) => {
                let members = requests.into_iter().map(|one| suggest(&one).map(|all| (one, all)));
                self.report(EngineReport::Grouped(members.collect::<Result<_, _>>()?));
            }
            EngineJob::Triage(requests) => {
                let mut seen = FxHashSet::default();
                let all = requests.into_iter().chain(self.untriaged.drain(..));
                self.untriaged = all.filter(|request| seen.insert(request.id)).collect();
            }
            EngineJob::Search(query, request) => {
                let cases = cases(&engine.search(&query, SEARCH_HITS)?, request.as_deref())?;
                self.report(EngineReport::Cases(Some(query), cases));
            }
            EngineJob::Sources(ids, request) => {
                self.report(EngineReport::Cases(None, cases(&ids, Some(&request))?));
            }
            EngineJob::Nearest(ids, request) => {
                let nearest = desk.finder().nearest_cases(engine, &ids, &request);
                self.report(EngineReport::Nearest(request.id, self.runtime.block_on(nearest)?));
            }
            EngineJob::Completions(request) => {
                let completions = engine.completions(&request.in_context(), &desk.seat())?;
                self.report(EngineReport::Completions(request.id, completions));
            }
            EngineJob::Ask(question) => {
                let answer =
                    trainer::answer(question, desk, engine, &mut self.library, &self.outlet);
                if let Some(finding) = self.runtime.block_on(answer)? {
                    self.report(EngineReport::Found(finding));
                }
            }
            EngineJob::Draft(order) => {
                let start = |order| {
                    drafter::start(
                        order,
                        desk,
                        engine,
                        &mut self.library,
                        &self.runtime,
                        self.outlet.clone(),
                    )
                };
                self.writing = order.map(start);
            }
            EngineJob::Amend(amendment) => {
                let changes_suggestions = !matches!(
                    amendment,
                    Amendment::Rate(..)
                        | Amendment::Topic(_)
                        | Amendment::Answer(AnswerChange::Reject(_) | AnswerChange::Nominate(..))
                );
                self.amend(amendment)?;
                if changes_suggestions {
                    self.catch_up(true)?;
                }
            }
        }
        Ok(())
    }

    fn amend(&mut self, amendment: Amendment) -> Result<(), DeskError> {
        let Some(engine) = &mut self.engine else { return Ok(()) };
        let training = self.desk.training();
        let finding = self.runtime.block_on(trainer::amend(amendment, &mut self.desk, engine))?;
        self.is_outdated |= self.desk.training() != training;
        self.report(EngineReport::Found(finding));
        Ok(())
    }

    fn work_by(&mut self, desk: Desk) -> Result<(), DeskError> {
        let old = std::mem::replace(&mut self.desk, desk);
        self.is_outdated |= self.desk.training() != old.training();
        self.catch_up(true)
    }

    fn triage_a_few(&mut self) -> Result<(), DeskError> {
        let Some(engine) = &self.engine else { return Ok(()) };
        for request in self.untriaged.drain(..TRIAGE_STEP.min(self.untriaged.len())) {
            self.triaged.push((request.id, Triage::from(&self.desk.suggest(engine, &request)?)));
        }
        let is_last = self.untriaged.is_empty() && !self.triaged.is_empty();
        if is_last || self.triaged.len() >= TRIAGE_REPORT {
            let triaged = std::mem::take(&mut self.triaged);
            self.report(EngineReport::Triaged(triaged));
        }
        Ok(())
    }

    fn open_saved_model(&mut self) -> Result<(), DeskError> {
        self.engine = self.runtime.block_on(self.desk.models().saved())?;
        self.may_propose = true;
        self.catch_up(true)
    }

    /// Learns what is new in the log, and starts retraining once enough is.
    fn catch_up(&mut self, is_new_model: bool) -> Result<(), DeskError> {
        let Some(engine) = &mut self.engine else {
            self.start_training();
            return Ok(());
        };
        let (models, before) = (self.desk.models(), engine.position());
        let freshness = self.runtime.block_on(models.catch_up(engine))?;
        if freshness == Freshness::Superseded {
            self.engine = None;
            self.report(EngineReport::Withdrawn);
            return self.open_saved_model();
        }
        let learns = engine.position() > before;
        let is_corrected = engine.corrections() != self.corrections;
        engine.corrections().clone_into(&mut self.corrections);
        let (pairs, experiences) = (engine.pairs(), engine.experiences());
        let knowledge =
            EngineStatus { pairs, experiences, can_estimate: engine.can_estimate(), is_new_model };
        if freshness != Freshness::Current || self.is_outdated {
            self.start_training();
        } else if is_new_model && self.runtime.block_on(models.lacks_vectors())? {
            self.start_encoding(false);
        }
        if is_corrected {
            self.report(EngineReport::Withdrawn);
        }
        if learns || is_new_model || is_corrected {
            self.report(EngineReport::Learned(knowledge));
        }
        Ok(())
    }

    /// The thread is not waited for: a model is swapped in whole, so quitting loses only work.
    fn start_training(&mut self) {
        if self.retraining != Background::Idle {
            return;
        }
        (self.retraining, self.is_outdated) = (Background::Running, false);
        self.report(EngineReport::Training(Some(Stage::Reading)));
        let (desk, outlet) = (self.desk.clone(), self.outlet.clone());
        let (runtime, worker) = (self.runtime.clone(), self.own.clone());
        in_background(move || {
            let progress =
                |stage| drop(outlet.send(Event::Engine(EngineReport::Training(Some(stage)))));
            let trained = runtime.block_on(desk.models().without_encoding().current(&progress));
            worker.0.send(Message::Trained(trained.map(Box::new))).ok();
        });
    }

    fn adopt(&mut self, trained: Result<Box<Engine>, DeskError>) -> Result<(), DeskError> {
        self.report(EngineReport::Training(None));
        self.retraining = Background::after(&trained);
        self.engine = Some(*trained?);
        self.may_propose = true;
        self.catch_up(true)
    }

    fn offer_encoder(&mut self) -> Result<(), DeskError> {
        if let Some(model) = self.runtime.block_on(self.desk.encoding().offer())? {
            self.report(EngineReport::Encoder(EncoderNews::Offered(model.megabytes())));
        }
        Ok(())
    }

    /// Takes one step, so that each better model is used as soon as it is there. Vectors are saved
    /// as they are made, so quitting loses a second of work.
    fn start_encoding(&mut self, fetches: bool) {
        if self.encoding == Background::Running || (self.encoding == Background::Failed && !fetches)
        {
            return;
        }
        self.encoding = Background::Running;
        let (desk, outlet) = (self.desk.clone(), self.outlet.clone());
        let (runtime, worker) = (self.runtime.clone(), self.own.clone());
        in_background(move || {
            let done = runtime.block_on(encoder::step(&desk, fetches, &outlet));
            worker.0.send(Message::Encoded(done)).ok();
        });
    }

    fn adopt_encoded(&mut self, done: Result<(), DeskError>) -> Result<(), DeskError> {
        self.report(EngineReport::Encoder(EncoderNews::Idle));
        self.encoding = Background::after(&done);
        done?;
        self.open_saved_model()
    }
}
