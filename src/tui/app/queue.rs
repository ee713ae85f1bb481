//! The list of requests: which are shown, in what order, and which is selected.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    desk::{Request, RequestId, Status},
    tui::Triage,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    Open,
    Ready,
    Mine,
    Escalated,
    Later,
    Answered,
    Closed,
    Automatic,
}

impl Filter {
    pub const ALL: [Self; 8] = [
        Self::Open,
        Self::Ready,
        Self::Mine,
        Self::Escalated,
        Self::Later,
        Self::Answered,
        Self::Closed,
        Self::Automatic,
    ];

    pub fn label(self) -> &'static str {
        ["Open", "Ready", "Mine", "Escalated", "Later", "Answered", "Closed", "Automatic"]
            [self as usize]
    }

    /// Finished requests are listed newest first, and only the latest are loaded.
    pub fn is_of_finished(self) -> bool {
        matches!(self, Self::Answered | Self::Closed | Self::Automatic)
    }

    fn admits(self, row: &Row, operator: &str) -> bool {
        let request = &row.request;
        match self {
            Self::Open => request.is_waiting(),
            Self::Ready => request.is_waiting() && row.triage.is_some_and(|one| one.is_ready),
            Self::Mine => {
                (request.is_unfinished() || request.returns_at.is_some())
                    && request.owner.as_deref() == Some(operator)
            }
            Self::Escalated => request.status == Status::Escalated,
            Self::Later => request.returns_at.is_some(),
            Self::Answered => request.status == Status::Answered,
            Self::Closed => request.status == Status::Closed,
            Self::Automatic => request.status == Status::Automatic,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub request: Arc<Request>,
    pub is_sensitive: bool,
    pub triage: Option<Triage>,
}

impl Row {
    /// What it has in common with the other requests that count towards its group's size.
    fn shared_wording(&self) -> Option<u64> {
        self.triage.filter(|triage| triage.is_plausible && self.request.is_waiting())?.wording
    }
}

#[derive(Debug, Default)]
pub struct Queue {
    operator: String,
    rows: FxHashMap<RequestId, Row>,
    /// Hidden at once, while the store is still answering or moving them.
    leaving: FxHashSet<RequestId>,
    filter: Filter,
    shown: Vec<RequestId>,
    selected: usize,
    counts: [usize; Filter::ALL.len()],
    group_sizes: FxHashMap<u64, usize>,
}

impl Queue {
    pub fn new(operator: String) -> Self {
        Self { operator, ..Self::default() }
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    pub fn count(&self, filter: Filter) -> usize {
        self.counts[filter as usize]
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn position(&self) -> usize {
        self.selected
    }

    pub fn is_unused(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn selected(&self) -> Option<&Row> {
        self.rows_from(self.selected).next()
    }

    pub fn rows_from(&self, position: usize) -> impl Iterator<Item = &Row> {
        self.shown.iter().skip(position).map(|id| &self.rows[id])
    }

    /// How many waiting requests would get the same reply as this one.
    pub fn group_size(&self, row: &Row) -> usize {
        row.shared_wording()
            .and_then(|wording| self.group_sizes.get(&wording))
            .copied()
            .unwrap_or(1)
    }

    /// The unfinished requests that pass a test, whatever the filter, oldest first.
    pub fn unfinished(&self, test: impl Fn(&Row) -> bool) -> Vec<Arc<Request>> {
        let rows = self.rows.values().filter(|row| row.request.is_unfinished() && test(row));
        let rows = rows.filter(|row| !self.leaving.contains(&row.request.id));
        let mut requests: Vec<_> = rows.map(|row| Arc::clone(&row.request)).collect();
        requests.sort_unstable_by_key(|request| (request.waiting_since, request.id));
        requests
    }

    pub fn set_filter(&mut self, filter: Filter) {
        self.filter = filter;
        self.select_first();
    }

    pub fn select_first(&mut self) {
        self.selected = 0;
        self.arrange(None);
    }

    /// Selects a position, or the last one. A row that stayed only as it was selected then goes.
    pub fn select_at(&mut self, position: usize) {
        let is_stray = self.selected().is_some_and(|row| !self.filter.admits(row, &self.operator));
        self.selected = position.min(self.len().saturating_sub(1));
        if is_stray {
            self.rearrange();
        }
    }

    /// Selects a request, whether or not it passes the filter.
    pub fn select(&mut self, id: RequestId) {
        self.arrange(Some(id));
    }

    /// Takes in requests as they now are. Returns those whose candidates have to be found anew.
    pub fn update(&mut self, requests: Vec<Request>) -> Vec<Arc<Request>> {
        let mut fresh = Vec::new();
        for request in requests.into_iter().map(Arc::new) {
            let old = self.rows.get(&request.id);
            let is_fresh = old.is_none_or(|old| old.request.version != request.version);
            if is_fresh && request.is_unfinished() {
                fresh.push(Arc::clone(&request));
            }
            let is_sensitive = old.is_some_and(|old| old.is_sensitive);
            let triage = old.and_then(|old| old.triage).filter(|_| !is_fresh);
            self.rows.insert(request.id, Row { request, is_sensitive, triage });
        }
        self.rearrange();
        fresh
    }

    pub fn set_sensitive(&mut self, ids: &[RequestId]) {
        for id in ids {
            self.rows.entry(*id).and_modify(|row| row.is_sensitive = true);
        }
        self.rearrange();
    }

    pub fn set_triage(&mut self, triaged: impl IntoIterator<Item = (RequestId, Triage)>) {
        let mut is_changed = false;
        for (id, triage) in triaged {
            if let Some(row) = self.rows.get_mut(&id) {
                is_changed |= row.triage.replace(triage) != Some(triage);
            }
        }
        if is_changed {
            self.rearrange();
        }
    }

    /// Hides requests. If the selected one is among them, the next free one is selected.
    pub fn leave(&mut self, ids: &[RequestId]) {
        self.leaving.extend(ids);
        let (before, after) = self.shown.split_at(self.selected);
        let mut staying =
            after.iter().chain(before.iter().rev()).filter(|id| !self.leaving.contains(id));
        let is_selected = |id: &RequestId| after.first() == Some(id);
        let free = staying.clone().find(|id| is_selected(id) || self.is_free(id));
        self.arrange(free.or_else(|| staying.next()).copied());
    }

    /// Moves on to the next free request, if a colleague has the selected one.
    pub fn pass_by(&mut self) {
        let free = self.shown.iter().skip(self.selected).position(|id| self.is_free(id));
        self.selected += free.unwrap_or(0);
    }

    /// Whether no colleague is working on it.
    fn is_free(&self, id: &RequestId) -> bool {
        self.rows[id].request.rival_of(&self.operator).is_none()
    }

    /// Drops every request but these.
    pub fn keep_only(&mut self, ids: &FxHashSet<RequestId>) {
        self.rows.retain(|id, _| ids.contains(id));
        self.rearrange();
    }

    /// Lists requests again by their status, now that the store has dealt with them.
    pub fn settle(&mut self, id: RequestId) {
        self.leaving.remove(&id);
        self.rearrange();
    }

    /// How many replies and moves the store has yet to confirm or refuse.
    pub fn unconfirmed(&self) -> usize {
        self.leaving.len()
    }

    /// The selected request stays selected, even if a colleague has just answered it.
    fn rearrange(&mut self) {
        self.arrange(self.shown.get(self.selected).copied());
    }

    fn arrange(&mut self, selected: Option<RequestId>) {
        self.counts.fill(0);
        self.group_sizes.clear();
        let mut shown = Vec::with_capacity(self.shown.len());
        for (&id, row) in self.rows.iter().filter(|(id, _)| !self.leaving.contains(id)) {
            let admitted = Filter::ALL.map(|filter| filter.admits(row, &self.operator));
            for (count, is_admitted) in self.counts.iter_mut().zip(admitted) {
                *count += usize::from(is_admitted);
            }
            if let Some(wording) = row.shared_wording() {
                *self.group_sizes.entry(wording).or_default() += 1;
            }
            if admitted[self.filter as usize] || Some(id) == selected {
                let is_first = row.is_sensitive && !self.filter.is_of_finished();
                shown.push((!is_first, row.request.waiting_since.as_microsecond(), id));
            }
        }
        shown.sort_unstable();
        if self.filter.is_of_finished() {
            shown.reverse();
        }
        self.shown = shown.into_iter().map(|(.., id)| id).collect();
        let kept = self.shown.iter().position(|&id| Some(id) == selected);
        self.selected =
            kept.or_else(|| self.shown.iter().position(|id| self.is_free(id))).unwrap_or(0);
    }
}
