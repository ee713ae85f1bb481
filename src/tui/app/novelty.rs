//! Telling the operator that several like requests have come which the desk has not seen before.

use rustc_hash::FxHashSet;

use super::App;
use crate::{
    desk::{Alarm, RequestId, Search},
    printable::count,
    tui::{
        Effect,
        keymap::Command,
        views::{View, trainer::Tab},
    },
};

/// What is known of the alarms.
#[derive(Debug, Default)]
pub struct Novelty {
    /// Newest first.
    pub alarms: Option<Vec<Alarm>>,
    /// Whether requests have come since the alarms were last asked for.
    is_stale: bool,
    is_asked: bool,
    /// The requests of the alarms that have been opened.
    seen: FxHashSet<RequestId>,
}

impl App {
    /// Has the alarms looked for again. A flood of arrivals costs one search at a time.
    pub(in crate::tui) fn look_for_alarms(&mut self) {
        self.novelty.is_stale = std::mem::replace(&mut self.novelty.is_asked, true);
        if !self.novelty.is_stale {
            self.effects.push(Effect::FindAlarms);
        }
    }

    /// With none, the search failed and the earlier ones stay.
    pub(super) fn take_alarms(&mut self, alarms: Option<Vec<Alarm>>) {
        self.novelty.alarms = alarms.or(self.novelty.alarms.take());
        self.novelty.is_asked = false;
        if self.novelty.is_stale {
            self.look_for_alarms();
        }
    }

    /// Its requests that still wait.
    fn waiting_in(&self, alarm: &Alarm) -> impl Iterator<Item = RequestId> {
        alarm.open.iter().copied().filter(|&id| self.queue.is_waiting(id))
    }

    /// The newest alarm with a waiting request that the operator has not been shown.
    fn unseen_alarm(&self) -> Option<&Alarm> {
        let is_unseen =
            |alarm: &&Alarm| self.waiting_in(alarm).any(|id| !self.novelty.seen.contains(&id));
        self.novelty.alarms.iter().flatten().find(is_unseen)
    }

    /// What the screen says of it.
    pub(in crate::tui) fn novelty_line(&self) -> Option<String> {
        let (alarm, key) = (self.unseen_alarm()?, self.keymap.name(Command::WhatIsNew));
        Some(format!(
            "{} of a new kind ({key} opens them): {}",
            count(alarm.requests.len(), "request"),
            alarm.about
        ))
    }

    pub(super) fn show_what_is_new(&mut self) {
        match self.unseen_alarm().cloned() {
            Some(alarm) => self.open_alarm(&alarm),
            None => self.show_view(View::Trainer(Tab::Topics)),
        }
    }

    /// Lists its waiting requests alone, all selected, so that one key acts on them all.
    pub(in crate::tui) fn open_alarm(&mut self, alarm: &Alarm) {
        let ids: Vec<_> = self.waiting_in(alarm).collect();
        if ids.is_empty() {
            return self.tell("None of these is still waiting.");
        }
        self.novelty.seen.extend(&ids);
        self.show_view(View::Queue);
        self.search(Search::of_numbers(&ids));
        self.queue.clear_marks();
        self.queue.toggle_all_marks();
    }
}
