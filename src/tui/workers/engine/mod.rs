//! The engine's worker: answers the screen first, and works through the queue in between.

mod upkeep;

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
    trainer,
};
use crate::{
    desk::{ARTICLES_SHOWN, Desk, DeskError, KeptLibrary, Request, RequestId},
    suggest::{Correction, Engine},
    tui::{Amendment, AnswerChange, EngineJob, EngineReport, Event, Finding, Triage},
};
use upkeep::Background;

/// Requests triaged between two looks for more urgent work, and in one report.
const TRIAGE_STEP: usize = 4;
const TRIAGE_REPORT: usize = 100;
const SEARCH_HITS: usize = 50;
/// A new model is searched for answers to propose once nothing has been asked for this long.
const QUIET: Duration = Duration::from_secs(5);

enum Message {
    Job(EngineJob),
    CatchUp,
    /// The screen has shown its first full frame.
    Opened,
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

    /// Lets it start on what the first frame does not need.
    pub fn end_opening(&self) {
        self.0.send(Message::Opened).ok();
    }

    pub fn work_by(&self, desk: Desk) {
        self.0.send(Message::Settings(Box::new(desk))).ok();
    }

    pub fn stop(&self) {
        self.0.send(Message::Stop).ok();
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
    /// Whether it has yet to be checked for pairs that lack their vectors.
    may_lack_vectors: bool,
    /// While this holds, it neither works ahead nor starts retraining or encoding.
    is_opening: bool,
    retraining: Background,
    encoding: Background,
    writing: Option<Writing>,
    /// Whether the settings now ask for another model than the one in use or in training.
    is_outdated: bool,
    /// Held until there is an engine.
    jobs: Vec<EngineJob>,
    /// The requests after the one on screen, whose candidates are still to be found.
    upcoming: VecDeque<Arc<Request>>,
    without_articles: VecDeque<Arc<Request>>,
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
        may_lack_vectors: false,
        is_opening: true,
        retraining: Background::Idle,
        encoding: Background::Idle,
        writing: None,
        is_outdated: false,
        jobs: Vec::new(),
        upcoming: VecDeque::new(),
        without_articles: VecDeque::new(),
        untriaged: VecDeque::new(),
        triaged: Vec::new(),
    };
    (Handle(sender), thread::spawn(move || worker.run(&messages)))
}

impl Worker {
    fn run(mut self, messages: &mpsc::Receiver<Message>) {
        self.attempt(Self::open_saved_model);
        loop {
            let awaited = if self.has_work_ahead() { None } else { self.await_message(messages) };
            let mut is_behind = false;
            for message in awaited.into_iter().chain(messages.try_iter()) {
                match message {
                    Message::Job(job) => self.accept(job),
                    Message::CatchUp => is_behind = true,
                    Message::Opened => {
                        (self.is_opening, is_behind) = (false, true);
                        self.attempt(Self::offer_encoder);
                    }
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
            if self.has_work_ahead() {
                self.attempt(Self::work_ahead);
            }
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
                self.upcoming = requests.into();
                self.without_articles.clear();
                self.suggest_next()?;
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
                self.report(EngineReport::Cases(Some(query), request.map(|it| it.id), cases));
            }
            EngineJob::Sources(ids, request) => {
                let cases = cases(&ids, Some(&request))?;
                self.report(EngineReport::Cases(None, Some(request.id), cases));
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

    fn has_work_ahead(&self) -> bool {
        let is_done = self.upcoming.is_empty()
            && self.without_articles.is_empty()
            && self.untriaged.is_empty();
        self.engine.is_some() && !self.is_opening && !is_done
    }

    /// Takes one short step of the work that the screen is not waiting for.
    fn work_ahead(&mut self) -> Result<(), DeskError> {
        if !self.upcoming.is_empty() {
            self.suggest_next()
        } else if !self.without_articles.is_empty() {
            self.find_next_articles()
        } else {
            self.triage_a_few()
        }
    }

    fn suggest_next(&mut self) -> Result<(), DeskError> {
        if let (Some(engine), Some(request)) = (&self.engine, self.upcoming.pop_front()) {
            let suggestion = Arc::new(self.desk.suggest(engine, &request)?);
            self.report(EngineReport::Suggested(request.id, suggestion));
            self.without_articles.push_back(request);
        }
        Ok(())
    }

    fn find_next_articles(&mut self) -> Result<(), DeskError> {
        if let (Some(engine), Some(request)) = (&self.engine, self.without_articles.pop_front()) {
            let found = self.desk.articles_for(engine, &mut self.library, &request, ARTICLES_SHOWN);
            let articles = self.runtime.block_on(found)?;
            self.report(EngineReport::Found(Finding::Beside(request.id, articles)));
        }
        Ok(())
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
}
