//! Rounds of fetching and sending: one, or one after another for as long as the desk is open.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Fetcher, News, Round, Servers,
    connections::Mailbox,
    sending::{Sender, back_off},
    turns::Leases,
};
use crate::{
    desk::{
        Desk, DeskError, Result, Settings,
        log::{Logged, variant},
    },
    mail::servers::Server,
    store::{DeliveryState, Store, Task},
};

/// How long a server is given to file its own copy, before the desk files one.
const FILING_TIME: Duration = Duration::from_secs(2);
/// How often the outbox is looked at. A look is a few indexed reads.
const OUTBOX_POLL: Duration = Duration::from_millis(500);
/// How often a process asks to take over from the one that watches.
const STANDBY_POLL: Duration = Duration::from_secs(3);
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(5 * 60);

/// A request to stop. Fetching stops at once, and sending after the mail in hand.
#[derive(Clone, Debug, Default)]
pub struct Stop(watch::Sender<bool>);

impl Stop {
    /// Asks every holder of a clone to stop.
    pub fn ask(&self) {
        self.0.send_replace(true);
    }

    pub(super) fn is_asked(&self) -> bool {
        *self.0.borrow()
    }

    /// Does some work, unless it is asked to stop first.
    async fn unless_asked<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut receiver = self.0.subscribe();
        tokio::select! {
            biased;
            _ = receiver.wait_for(|&is_asked| is_asked) => None,
            done = work => Some(done),
        }
    }
}

/// When a task that has been failing may be tried again.
#[derive(Default)]
struct Retry {
    failures: u32,
    at: Option<Instant>,
}

impl Retry {
    fn is_due(&self) -> bool {
        self.at.is_none_or(|at| at <= Instant::now())
    }
}

/// What lasts from one round to the next.
struct Rounds<'a> {
    courier: &'a Courier,
    stop: &'a Stop,
    tell: &'a dyn Fn(News),
    mailbox: Option<Mailbox>,
    fetching: Retry,
    sending: Retry,
}

impl Settings {
    /// Whether the settings name a server.
    pub fn has_mailbox(&self) -> bool {
        self.imap.is_some() || self.smtp.is_some()
    }
}

/// Fetches and sends a desk's mail. It sends only what the housekeeper has released.
#[derive(Clone, Debug)]
pub struct Courier {
    pub(super) store: Store,
    pub(super) settings: Arc<Settings>,
    pub(super) servers: Servers,
    pub(super) fetcher: Fetcher,
    sender: Sender,
    turns: Leases,
}

impl Courier {
    pub(in crate::desk) fn new(desk: &Desk) -> Self {
        let (store, settings, folder) = (&desk.store, &desk.settings, &desk.folder);
        let servers = Servers { settings: settings.clone(), folder: folder.clone() };
        Self {
            store: store.clone(),
            settings: settings.clone(),
            fetcher: Fetcher {
                store: store.clone(),
                settings: settings.clone(),
                folder: folder.clone(),
                intake: desk.intake(),
            },
            sender: Sender {
                store: store.clone(),
                outbox: desk.outbox(),
                servers: servers.clone(),
            },
            turns: Leases { store: store.clone(), folder: folder.clone() },
            servers,
        }
    }

    /// The servers that it logs in to.
    pub fn servers(&self) -> &Servers {
        &self.servers
    }

    /// Fetches, and then sends what is due, until no more history can be had today.
    pub async fn sync(&self, stop: &Stop, tell: &dyn Fn(News)) -> Round {
        let (mut rounds, mut round) = (Rounds::new(self, stop, tell), Round::default());
        round = rounds.round(round).await;
        while rounds.has_history_due() && !stop.is_asked() {
            round = rounds.round(round).await;
        }
        round
    }

    /// Keeps fetching and sending until it is asked to stop. Of all the processes that watch a
    /// desk, one is connected; the others take over if it ends or fails.
    pub async fn watch(&self, stop: &Stop, tell: &dyn Fn(News)) {
        let mut rounds = Rounds::new(self, stop, tell);
        let mut turn = None;
        while !stop.is_asked() {
            if turn.is_none() {
                match self.turns.try_take(Task::Watch).await {
                    Ok(None) => {
                        rounds.mailbox = None;
                        stop.unless_asked(sleep(STANDBY_POLL)).await;
                        continue;
                    }
                    // A round will meet the same fault, and report it.
                    taken => turn = taken.or_log("take the turn to watch").flatten(),
                }
            }
            tell(News::Round(rounds.round(Round::default()).await));
            let is_failing = rounds.fetching.failures + rounds.sending.failures > 0;
            if let Some(turn) = turn.take_if(|_| is_failing) {
                self.turns.end(turn).await.or_log("hand over watching");
            }
            stop.unless_asked(rounds.wait_for_work()).await;
        }
        if let Some(turn) = turn {
            self.turns.end(turn).await.or_log("hand over watching");
        }
    }
}

impl<'a> Rounds<'a> {
    fn new(courier: &'a Courier, stop: &'a Stop, tell: &'a dyn Fn(News)) -> Self {
        let (fetching, sending) = Default::default();
        Self { courier, stop, tell, mailbox: None, fetching, sending }
    }

    /// Fetching comes first, since it may show that a reply has been overtaken or has gone.
    async fn round(&mut self, mut round: Round) -> Round {
        let courier = self.courier;
        self.fetch(&mut round).await;
        if let Some(server) = courier.settings.smtp.as_ref().filter(|_| self.sending.is_due()) {
            match self.send(server, &mut round).await {
                Ok(false) => self.sending = Retry::default(),
                outcome => self.record(Task::Send, outcome.map(drop), &mut round).await,
            }
        }
        if self.has_copies_to_file().await {
            self.fetch(&mut round).await;
        }
        let Round { received, learned, sent, deferred, .. } = round;
        tracing::debug!(received, learned, sent, deferred, "a round ended");
        round
    }

    fn has_history_due(&self) -> bool {
        self.fetching.is_due() && self.mailbox.as_ref().is_some_and(|one| one.has_history_due)
    }

    async fn has_copies_to_file(&self) -> bool {
        let unfiled = self.courier.store.deliveries_at(DeliveryState::Sent);
        self.courier.settings.imap.is_some()
            && self.fetching.is_due()
            && unfiled
                .await
                .map_err(DeskError::from)
                .or_log("look for mail to file")
                .is_some_and(|unfiled| !unfiled.is_empty())
    }

    async fn send(&self, server: &Server, round: &mut Round) -> Result<bool> {
        let Some(turn) = self.stop.unless_asked(self.courier.turns.take(Task::Send)).await else {
            return Ok(false);
        };
        let turn = turn?;
        let sent = self.courier.sender.send(server, round, self.stop).await;
        self.courier.turns.end(turn).await.and(sent)
    }

    async fn fetch(&mut self, round: &mut Round) {
        let (courier, stop) = (self.courier, self.stop);
        let Some(server) = courier.settings.imap.as_ref().filter(|_| self.fetching.is_due()) else {
            return;
        };
        let fetch = async {
            let turn = courier.turns.take(Task::Fetch).await?;
            // Servers end old connections as a matter of course, so only a new one can fail.
            let is_old = self.mailbox.is_some();
            let mut fetched = self.fetch_and_file(server, round).await;
            if is_old && matches!(fetched, Err(DeskError::Server(_))) {
                fetched = self.fetch_and_file(server, round).await;
            }
            courier.turns.end(turn).await.and(fetched)
        };
        if let Some(outcome) = stop.unless_asked(fetch).await {
            self.record(Task::Fetch, outcome, round).await;
        }
    }

    /// Fetches and files. The connection is kept only if both succeed.
    async fn fetch_and_file(&mut self, server: &Server, round: &mut Round) -> Result<()> {
        let mut mailbox = match self.mailbox.take() {
            Some(mailbox) => mailbox,
            None => {
                let mut mailbox = self.courier.servers.connect_imap(server).await?;
                self.courier.recognise(server, &mut mailbox).await?;
                mailbox
            }
        };
        let unfiled = self.courier.store.deliveries_at(DeliveryState::Sent).await?;
        if !unfiled.is_empty() {
            sleep(FILING_TIME).await;
        }
        self.courier.fetcher.fetch(&mut mailbox, round, self.tell).await?;
        self.courier.fetcher.file_copies(&mut mailbox, &unfiled).await?;
        self.mailbox = Some(mailbox);
        Ok(())
    }

    async fn record(&mut self, task: Task, outcome: Result<()>, round: &mut Round) {
        let retry = if task == Task::Fetch { &mut self.fetching } else { &mut self.sending };
        let failure =
            outcome.as_ref().err().inspect(|error| error.log(task.name())).map(ToString::to_string);
        *retry = match &failure {
            None => Retry::default(),
            Some(why) => {
                round.failures.push(format!("cannot {}: {why}", task.name()));
                let wait = back_off(retry.failures, FIRST_RETRY, LONGEST_RETRY);
                Retry { failures: retry.failures + 1, at: Some(Instant::now() + wait) }
            }
        };
        // Another process being at work says nothing of the mailbox's health.
        if !matches!(outcome, Err(DeskError::Busy(_))) {
            let outcome = failure.as_deref().map_or(Ok(Timestamp::now()), Err);
            let recorded = self.courier.store.record_outcome(task, outcome).await;
            if let Err(error) = recorded.map_err(DeskError::from) {
                error.log("record the mailbox's health");
                round.failures.push(error.to_string());
            }
        }
    }

    /// Waits until there may be something to do.
    async fn wait_for_work(&mut self) {
        if self.has_history_due() {
            return;
        }
        let (courier, settings) = (self.courier, &self.courier.settings.fetching);
        let poll = Instant::now() + Duration::from_secs(settings.poll_seconds.into());
        let until = self.fetching.at.unwrap_or(poll);
        let idler = self.mailbox.take_if(|one| settings.idle && one.imap.can_idle());
        let enough = async || {
            while Instant::now() < until {
                sleep_until(until.min(Instant::now() + OUTBOX_POLL)).await;
                let can_send = self.sending.is_due()
                    && courier.sender.outbox.has_mail_due().await.or_log("look for mail to send")
                        == Some(true);
                if can_send || self.has_copies_to_file().await {
                    return;
                }
            }
        };
        let Some(mut mailbox) = idler else { return enough().await };
        let idled = match courier.fetcher.unread(&mut mailbox.imap, &mailbox.inbox).await {
            Ok(unread) if unread.listed.is_empty() => {
                // Servers end idle connections as a matter of course.
                let idled = mailbox.imap.idle(enough()).await;
                idled
                    .inspect_err(|error| tracing::debug!(kind = variant(error), "IDLE ended"))
                    .is_ok()
            }
            unread => unread.or_log("look for new mail").is_some(),
        };
        match idled {
            true => self.mailbox = Some(mailbox),
            false => sleep(FIRST_RETRY).await,
        }
    }
}
