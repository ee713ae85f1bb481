//! The event loop: from taking the terminal to saving the last reply.

use std::{
    env,
    io::{self, IsTerminal},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use jiff::{Timestamp, tz::TimeZone};
use tokio::sync::{
    Notify,
    mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
};

use super::{
    App, Effect, Event, StoreJob, StoreReport,
    terminal::{self, Input, Screen},
    workers,
};
use crate::{
    desk::{
        Desk,
        settings::{Settings, ThemeName},
    },
    signals::Ending,
};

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
    let mut settings = Arc::clone(desk.settings());
    heed_no_color(&mut settings);
    let mut app = App::new(settings, desk.operator(), TimeZone::system(), Timestamp::now())?;
    if desk.trainer().awaits_first_review().await? {
        app.begin_with_answers();
    }

    let (outlet, reports) = unbounded_channel();
    let (store, jobs) = unbounded_channel();
    let (engine, engine_thread) = workers::engine::spawn(desk.clone(), outlet.clone());
    let mailbox = workers::mailbox::spawn(desk.clone(), outlet.clone());
    let store_task = tokio::spawn(workers::store::run(desk.clone(), jobs, outlet, engine.clone()));
    let (namer, topics) = unbounded_channel();
    workers::naming::spawn(desk.clone(), namer);
    let mut shift = Shift { topics, app, store, engine, reports, saved: 0 };
    let worked = shift.work().await;

    let Shift { store, engine, mut reports, saved, topics, .. } = shift;
    drop((store, topics));
    mailbox.stop.ask();
    engine.stop();
    store_task.await?.context("the desk's store failed")?;
    engine_thread.join().ok();
    mailbox.thread.await.ok();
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

struct Shift {
    app: App,
    store: UnboundedSender<StoreJob>,
    engine: workers::engine::Handle,
    reports: UnboundedReceiver<Event>,
    topics: UnboundedReceiver<workers::naming::Named>,
    saved: usize,
}

/// Why the screen was left.
enum Exit {
    Quit,
    EditOutside(String),
}

impl Shift {
    async fn work(&mut self) -> Result<()> {
        let panicked = Arc::new(Notify::new());
        let notify = Arc::clone(&panicked);
        terminal::restore_on_panic(move || notify.notify_one());
        let mut terminated = pin!(Ending::Terminated.listen()?);
        loop {
            let exit = tokio::select! {
                biased;
                () = panicked.notified() => bail!("stopped after an internal error; drafts are kept"),
                () = &mut terminated => Exit::Quit,
                exit = self.show() => exit?,
            };
            match exit {
                Exit::Quit => return Ok(()),
                Exit::EditOutside(text) => {
                    let edited =
                        terminal::edit_outside(&text).map_err(|error| format!("{error:#}"));
                    self.handle(Event::Edited(edited));
                }
            }
        }
    }

    async fn show(&mut self) -> Result<Exit> {
        let mut interrupted = pin!(Ending::Interrupted.listen()?);
        let mut screen = Screen::enter(self.app.settings.screen.mouse)?;
        let mut input = Input::start();
        let mut is_stale = true;
        loop {
            let wake = Timestamp::now().duration_until(self.app.next_wake());
            let event = tokio::select! {
                biased;
                () = &mut interrupted => return Ok(Exit::Quit),
                () = self.store.closed() => return Ok(Exit::Quit),
                event = input.next() => match event {
                    Some(event) => Event::Terminal(event),
                    None => return Ok(Exit::Quit),
                },
                Some(report) = self.reports.recv() => report,
                Some(named) = self.topics.recv() => {
                    self.app.queue.set_topics(named);
                    Event::Tick
                }
                // Only when nothing else waits, so that a burst of events costs one drawing.
                () = std::future::ready(()), if is_stale => {
                    screen.draw(|frame| self.app.draw(frame))?;
                    is_stale = false;
                    continue;
                }
                () = tokio::time::sleep(Duration::try_from(wake).unwrap_or_default()) => Event::Tick,
            };
            is_stale = true;
            if let Some(exit) = self.handle(event) {
                input.stop().await;
                return Ok(exit);
            }
        }
    }

    fn handle(&mut self, mut event: Event) -> Option<Exit> {
        if let Event::Store(StoreReport::Settings(settings)) = &mut event {
            heed_no_color(settings);
        }
        if let Event::Store(StoreReport::Saved(replies)) = event {
            self.saved += replies;
        }
        let mut exit = None;
        for effect in self.app.handle(event, Timestamp::now()) {
            match effect {
                Effect::Store(job) => drop(self.store.send(job)),
                Effect::Engine(job) => self.engine.ask(job),
                Effect::EditOutside(text) => exit = Some(Exit::EditOutside(text)),
                Effect::Quit => exit = Some(Exit::Quit),
            }
        }
        exit
    }
}
