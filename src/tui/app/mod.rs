//! The screen's state machine: an event goes in, and effects come out as data. It does no I/O.

mod bulk;
mod commands;
mod current;
mod drafting;
mod filter;
mod guard;
mod input;
mod mailbox;
mod novelty;
mod prepared;
mod queue;
mod reports;
mod sending;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use ratatui::layout::Rect;
use rustc_hash::FxHashMap;

pub(super) use current::{Current, Showing};
use drafting::Drafting;
pub use drafting::{DraftNews, DraftOrder};
pub(super) use filter::{Filter, Row};
use guard::Guard;
pub(super) use input::{Input, Target};
use novelty::Novelty;
pub(super) use prepared::ARTICLE_LINKS;
pub(super) use queue::Queue;
pub(super) use sending::{UNDO_DEPTH, Undo};

use super::{
    Effect, EncoderNews, EngineJob, EngineStatus, Event, StoreJob,
    dialogs::Dialog,
    keymap::{Keymap, KeymapError},
    theme::Theme,
    views::{View, trainer::Trainer},
};
use crate::{
    desk::{Draft, RequestId, SharedText, mailbox::Health, settings::Settings},
    suggest::{Article, Stage, Suggestion},
    text::capitalise,
};

/// How long a notice stays, unless it tells of a failure.
const NOTICE_TIME: SignedDuration = SignedDuration::from_secs(5);

/// A line for the operator, under the view.
#[derive(Debug)]
pub(super) struct Notice {
    pub text: String,
    /// A failure stays until a key is pressed after this, and no lesser notice replaces it.
    pub is_failure: bool,
    until: Timestamp,
}

/// What the last drawing found out, for the next key or click.
#[derive(Debug, Default)]
pub(super) struct Geometry {
    pub targets: Vec<(Rect, Target)>,
    pub queue_top: usize,
    pub queue_rows: usize,
    pub screen_rows: u16,
    /// Whether every row of the reply has been on screen.
    pub is_reply_seen_whole: bool,
}

/// Everything that the screen shows and remembers.
pub struct App {
    pub(super) settings: Arc<Settings>,
    pub(super) operator: String,
    pub(super) keymap: Keymap,
    pub(super) theme: Theme,
    pub(super) zone: TimeZone,
    pub(super) now: Timestamp,

    pub(super) view: View,
    pub(super) trainer: Trainer,
    /// The last one has the keyboard.
    pub(super) dialogs: Vec<Dialog>,
    pub(super) notice: Option<Notice>,
    pub(super) geometry: Geometry,

    pub(super) is_loaded: bool,
    pub(super) queue: Queue,
    /// Whether the operator has asked for more of the list.
    pub(super) shows_list: bool,
    /// A text for several requests that has been typed and not sent.
    pub(super) unsent_text: Option<SharedText>,
    /// How many operations the store has been given, which numbers them.
    operations: u64,
    pub(super) current: Option<Current>,
    pub(super) drafts: FxHashMap<RequestId, Draft>,
    /// Candidates for the next requests, so that they appear with the key.
    ahead: FxHashMap<RequestId, Arc<Suggestion>>,
    /// The articles for the last few requests that candidates were found for.
    articles: Vec<(RequestId, Vec<Article>)>,
    pub(super) novelty: Novelty,
    pub(super) engine_status: Option<EngineStatus>,
    pub(super) training: Option<Stage>,
    pub(super) encoder: EncoderNews,
    drafting: Drafting,
    pub(super) health: Health,

    /// Whether the operator has done anything yet.
    is_touched: bool,
    /// Whether the screen chose the request on it, and the operator has done nothing since.
    was_led_here: bool,
    pub(super) guard: Guard,
    undo: Vec<Undo>,
    effects: Vec<Effect>,
}

impl App {
    /// A screen that has yet to hear from the store and the engine.
    pub fn new(
        settings: Arc<Settings>,
        operator: &str,
        zone: TimeZone,
        now: Timestamp,
    ) -> Result<Self, KeymapError> {
        let queue = Queue::new(operator.to_owned(), Arc::clone(&settings), now);
        Ok(Self {
            operator: operator.to_owned(),
            keymap: Keymap::new(&settings.keys)?,
            theme: Theme::new(settings.screen.theme),
            settings,
            zone,
            now,
            view: View::Queue,
            trainer: Trainer::default(),
            dialogs: Vec::new(),
            notice: None,
            geometry: Geometry::default(),
            is_loaded: false,
            queue,
            shows_list: false,
            unsent_text: None,
            operations: 0,
            current: None,
            drafts: FxHashMap::default(),
            ahead: FxHashMap::default(),
            articles: Vec::new(),
            novelty: Novelty::default(),
            engine_status: None,
            training: None,
            drafting: Drafting::default(),
            encoder: EncoderNews::Idle,
            health: Health::default(),
            is_touched: false,
            was_led_here: true,
            guard: Guard::default(),
            undo: Vec::new(),
            effects: Vec::new(),
        })
    }

    /// Takes in one event, and says what is to be done about it.
    pub fn handle(&mut self, event: Event, now: Timestamp) -> Vec<Effect> {
        self.now = now;
        self.queue.set_time(now);
        self.notice.take_if(|notice| !notice.is_failure && notice.until <= now);
        match event {
            Event::Terminal(event) => self.take_terminal_event(event),
            Event::Tick if self.guard.take_due(now) => self.accept(),
            Event::Tick => {}
            Event::Store(report) => self.take_store_report(report),
            Event::Engine(report) => self.take_engine_report(report),
            Event::Mailbox(news) => self.take_mailbox_news(news),
            Event::Topics(named) => self.queue.set_topics(named),
            Event::Alarms(alarms) => self.take_alarms(alarms),
            Event::Edited(Ok(text)) => self.dispatch(Input::Replace(text)),
            Event::Edited(Err(complaint)) => self.fail(complaint),
        }
        self.follow_selection();
        self.follow_view();
        std::mem::take(&mut self.effects)
    }

    /// When the screen next changes by itself. An idle one wakes once a minute, for waiting times.
    pub fn next_wake(&self) -> Timestamp {
        let notice = self.notice.as_ref().filter(|notice| !notice.is_failure);
        let countdown = self.pending_replies().map(|(_, left)| {
            self.now + SignedDuration::from_millis(i64::from(left.subsec_millis()) + 1)
        });
        let wakes = [self.guard.due(), notice.map(|notice| notice.until), countdown];
        wakes.into_iter().flatten().fold(self.now + SignedDuration::from_mins(1), Timestamp::min)
    }

    /// Whether the queue is there, with whatever candidates its selected request can have by now.
    pub(super) fn is_frame_full(&self) -> bool {
        let awaits_candidates =
            |current: &Current| current.request.is_unfinished() && current.suggestion.is_none();
        self.is_loaded
            && self.training.is_none()
            && !self.current.as_ref().is_some_and(awaits_candidates)
    }

    /// Whether the list matters more just now than the candidates.
    pub(super) fn is_listing(&self) -> bool {
        self.shows_list
            || self.queue.marks() > 0
            || matches!(self.dialogs.first(), Some(Dialog::Find(_)))
    }

    pub(super) fn tell(&mut self, text: impl Into<String>) {
        if self.notice.as_ref().is_none_or(|notice| !notice.is_failure) {
            let until = self.now + NOTICE_TIME;
            self.notice = Some(Notice { text: text.into(), is_failure: false, until });
        }
    }

    /// Tells of something that went wrong unasked, which the next hasty key must not wipe away.
    fn alarm(&mut self, error: impl ToString) {
        self.fail(error);
        if let Some(notice) = &mut self.notice {
            notice.until += NOTICE_TIME;
        }
    }

    pub(super) fn fail(&mut self, error: impl ToString) {
        let text = capitalise(&error.to_string());
        self.notice = Some(Notice { text, is_failure: true, until: self.now });
    }

    pub(super) fn ask_store(&mut self, job: StoreJob) {
        self.effects.push(Effect::Store(job));
    }

    pub(super) fn ask_engine(&mut self, job: EngineJob) {
        self.effects.push(Effect::Engine(job));
    }

    pub(super) fn edit_outside(&mut self, text: String) {
        self.effects.push(Effect::EditOutside(text));
    }
}
