//! The event loop: from taking the terminal to saving the last reply.
//!
//! Until the first request is on screen with its candidates, only the work for that frame runs.
//! The rest would compete with it for the cores, and is started by [`Shift::end_opening`].

use std::{
    env,
    io::{self, IsTerminal},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use jiff::{Timestamp, tz::TimeZone};
use tokio::{
    sync::{
        Notify,
        mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    },
    time::{Instant, sleep, sleep_until},
};

use super::{
    App, Effect, EngineJob, Event, StoreJob, StoreReport,
    terminal::{self, Input, Screen},
    workers::{self, EventSender, engine, mailbox, topics},
};
use crate::{
    desk::{
        Desk,
        settings::{Settings, ThemeName},
    },
    signals::Ending,
};

/// The longest that other work waits for the first candidates, which a failure may keep away.
const LONGEST_OPENING: Duration = Duration::from_secs(1);
/// The same while a desk's first model is trained.
const LONGEST_FIRST_TRAINING: Duration = Duration::from_secs(5);

/// What to tell the operator once the screen has closed.
#[derive(Debug, Default)]
pub struct Summary {
    /// How many replies were written to the outbox folder.
    pub saved: usize,
    /// What went wrong too late to be shown.
    pub failures: Vec<String>,
}

/// Fails unless the program is talking to a person.
pub fn check_terminal() -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "the screen needs a terminal; `replydesk --help` lists the commands for scripts"
    );
    Ok(())
}

/// Runs the screen until the operator quits. However it ends, drafts and replies are stored first.
pub async fn run(desk: &Desk) -> Result<Summary> {
    check_terminal()?;
    let (outlet, reports) = unbounded_channel();
    let (store, jobs) = unbounded_channel();
    let (engine, engine_thread) = engine::spawn(desk.clone(), outlet.clone());
    let store_task =
        tokio::spawn(workers::store::run(desk.clone(), jobs, outlet.clone(), engine.clone()));
    let mut shift = Shift {
        desk: desk.clone(),
        outlet,
        reports,
        store,
        engine,
        mailbox: None,
        topics: None,
        held: Some(Vec::new()),
        saved: 0,
    };
    let worked = shift.work().await;

    let Shift { store, engine, mailbox, topics, mut reports, saved, .. } = shift;
    drop((store, topics));
    if let Some(mailbox) = &mailbox {
        mailbox.stop.ask();
    }
    engine.stop();
    store_task.await?.context("the desk's store failed")?;
    engine_thread.join().ok();
    if let Some(mailbox) = mailbox {
        mailbox.thread.await.ok();
    }
    let mut summary = Summary { saved, failures: Vec::new() };
    while let Ok(event) = reports.try_recv() {
        match event {
            Event::Store(StoreReport::Saved(replies)) => summary.saved += replies,
            Event::Store(StoreReport::Refused(_, reason, _) | StoreReport::Failed(reason)) => {
                summary.failures.push(reason);
            }
            _ => {}
        }
    }
    worked.map(|()| summary)
}

fn heed_no_color(settings: &mut Arc<Settings>) {
    if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        Arc::make_mut(settings).screen.theme = ThemeName::Plain;
    }
}

async fn new_app(desk: &Desk) -> Result<App> {
    let mut settings = Arc::clone(desk.settings());
    heed_no_color(&mut settings);
    let mut app = App::new(settings, desk.operator(), TimeZone::system(), Timestamp::now())?;
    if desk.trainer().awaits_first_review().await? {
        app.begin_with_answers();
    }
    Ok(app)
}

fn serves_first_frame(effect: &Effect) -> bool {
    matches!(effect, Effect::Engine(EngineJob::FindSensitive(_) | EngineJob::Suggest(_)))
}

/// The screen's ways to and from its workers.
struct Shift {
    desk: Desk,
    outlet: EventSender,
    reports: UnboundedReceiver<Event>,
    store: UnboundedSender<StoreJob>,
    engine: engine::Handle,
    mailbox: Option<mailbox::Worker>,
    topics: Option<topics::Handle>,
    /// The effects that wait for the first full frame, for as long as the screen is opening.
    held: Option<Vec<Effect>>,
    saved: usize,
}

/// Why the screen was left.
enum Exit {
    Quit,
    EditOutside(String),
}

impl Shift {
    async fn work(&mut self) -> Result<()> {
        let mut app = new_app(&self.desk).await?;
        let panicked = Arc::new(Notify::new());
        let notify = Arc::clone(&panicked);
        terminal::restore_on_panic(move || notify.notify_one());
        let mut terminated = pin!(Ending::Terminated.listen()?);
        loop {
            let exit = tokio::select! {
                biased;
                () = panicked.notified() => bail!("stopped after an internal error; drafts are kept"),
                () = &mut terminated => Exit::Quit,
                exit = self.show(&mut app) => exit?,
            };
            match exit {
                Exit::Quit => return Ok(()),
                Exit::EditOutside(text) => {
                    let edited =
                        terminal::edit_outside(&text).map_err(|error| format!("{error:#}"));
                    self.handle(&mut app, Event::Edited(edited));
                }
            }
        }
    }

    async fn show(&mut self, app: &mut App) -> Result<Exit> {
        let mut interrupted = pin!(Ending::Interrupted.listen()?);
        let mut screen = Screen::enter(app.settings.screen.mouse)?;
        let mut input = Input::start();
        let mut is_stale = true;
        let opened = Instant::now();
        loop {
            let opening_ends =
                opened + app.training.map_or(LONGEST_OPENING, |_| LONGEST_FIRST_TRAINING);
            let wake = Timestamp::now().duration_until(app.next_wake());
            let event = tokio::select! {
                biased;
                () = &mut interrupted => return Ok(Exit::Quit),
                () = self.store.closed() => return Ok(Exit::Quit),
                event = input.next() => match event {
                    Some(event) => Event::Terminal(event),
                    None => return Ok(Exit::Quit),
                },
                Some(report) = self.reports.recv() => report,
                // Only when nothing else waits, so that a burst of events costs one drawing.
                () = std::future::ready(()), if is_stale => {
                    screen.draw(|frame| app.draw(frame))?;
                    is_stale = false;
                    if app.is_frame_full() {
                        self.end_opening();
                    }
                    continue;
                }
                () = sleep_until(opening_ends), if self.held.is_some() => {
                    self.end_opening();
                    continue;
                }
                () = sleep(Duration::try_from(wake).unwrap_or_default()) => Event::Tick,
            };
            is_stale = true;
            if let Some(exit) = self.handle(app, event) {
                input.stop().await;
                return Ok(exit);
            }
        }
    }

    /// Starts the work that has waited for the first full frame, unless that has been done.
    fn end_opening(&mut self) {
        let Some(held) = self.held.take() else { return };
        self.mailbox = mailbox::spawn(self.desk.clone(), self.outlet.clone());
        self.topics = Some(topics::spawn(self.desk.clone(), self.outlet.clone()));
        for effect in held {
            // Only a key leads to an exit, and the first key ends the opening.
            self.perform(effect);
        }
        self.engine.end_opening();
    }

    fn handle(&mut self, app: &mut App, mut event: Event) -> Option<Exit> {
        match &mut event {
            Event::Terminal(_) => self.end_opening(),
            Event::Store(StoreReport::Settings(settings)) => heed_no_color(settings),
            Event::Store(StoreReport::Saved(replies)) => self.saved += *replies,
            _ => {}
        }
        let mut exit = None;
        for effect in app.handle(event, Timestamp::now()) {
            match &mut self.held {
                Some(held) if !serves_first_frame(&effect) => held.push(effect),
                _ => exit = self.perform(effect).or(exit),
            }
        }
        exit
    }

    fn perform(&self, effect: Effect) -> Option<Exit> {
        match effect {
            Effect::Store(job) => drop(self.store.send(job)),
            Effect::Engine(job) => self.engine.ask(job),
            Effect::FindAlarms => self.topics.iter().for_each(topics::Handle::find_alarms),
            Effect::EditOutside(text) => return Some(Exit::EditOutside(text)),
            Effect::Quit => return Some(Exit::Quit),
        }
        None
    }
}
