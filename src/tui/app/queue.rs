//! The list of requests: which are shown, in what order, and which is selected.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rustc_hash::{FxHashMap, FxHashSet};

use super::filter::{Criteria, Filter, Row, Tally};
use crate::{
    desk::{Lateness, Order, Request, RequestId, SavedFilter, Search, Tag, settings::Settings},
    tui::Triage,
};

/// How often what depends on the time is worked out again.
const REFRESH: SignedDuration = SignedDuration::from_secs(30);

/// Where a row is listed. Places sort in the order of the list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// Whether it is among the finished requests, which come last, the newest first.
    is_past: bool,
    key: (u8, i64, i64),
    id: RequestId,
    has_thread: bool,
}

#[derive(Debug, Default)]
pub struct Queue {
    criteria: Criteria,
    order: Order,
    /// Those that commands act on together.
    marked: FxHashSet<RequestId>,
    lateness: Lateness,
    /// Kept apart from the rows, since a topic may be told before its request has come.
    topics: FxHashMap<RequestId, Arc<str>>,
    rows: FxHashMap<RequestId, Row>,
    /// Hidden at once, while the store is still answering or moving them.
    leaving: FxHashSet<RequestId>,
    filter: Filter,
    shown: Vec<RequestId>,
    selected: usize,
    tally: Tally,
}

impl Queue {
    pub fn new(operator: String, settings: Arc<Settings>, now: Timestamp) -> Self {
        let criteria = Criteria { operator, settings, now, ..Criteria::default() };
        let mut queue = Self { criteria, ..Self::default() };
        queue.rearrange();
        queue
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// Every filter in the order of the tabs, with how many requests it has.
    pub fn filters(&self) -> &[(Filter, usize)] {
        &self.tally.filters
    }

    pub fn label(&self, filter: Filter) -> &str {
        match filter {
            Filter::Open => "Open",
            Filter::Ready => "Ready",
            Filter::Mine => "Mine",
            Filter::Escalated => "Escalated",
            Filter::Later => "Later",
            Filter::Answered => "Answered",
            Filter::Closed => "Closed",
            Filter::Automatic => "Automatic",
            Filter::Found => "Found",
            Filter::Saved(at) => self.criteria.saved.get(at).map_or("", |saved| &saved.name),
        }
    }

    /// The filter some tabs further on, round in a circle.
    pub fn filter_after(&self, steps: isize) -> Filter {
        let filters = self.filters();
        let at = filters.iter().position(|&(filter, _)| filter == self.filter).unwrap_or(0);
        filters[(at as isize + steps).rem_euclid(filters.len() as isize) as usize].0
    }

    pub fn lateness(&self) -> Lateness {
        self.lateness
    }

    pub fn order(&self) -> Order {
        self.order
    }

    pub fn set_order(&mut self, order: Order) {
        self.order = order;
        self.select_first();
    }

    /// The search behind the filter on screen.
    pub fn search(&self) -> Option<&Search> {
        match self.filter {
            Filter::Found => Some(&self.criteria.search),
            Filter::Saved(at) => Some(&self.criteria.saved.get(at)?.search),
            _ => None,
        }
    }

    pub fn search_text(&self) -> String {
        self.search().map(Search::to_string).unwrap_or_default()
    }

    /// Lists what a search finds or, given an empty one, what is open.
    pub fn set_search(&mut self, search: Search) {
        self.criteria.search = search;
        let criteria = &self.criteria;
        self.rows.values_mut().for_each(|row| row.is_found = criteria.finds(&criteria.search, row));
        self.set_filter(if self.criteria.search.is_empty() { Filter::Open } else { Filter::Found });
    }

    /// The filter on screen stays, wherever it now stands. A search that was just saved becomes it.
    pub fn set_saved(&mut self, saved: Vec<SavedFilter>) {
        let place = saved.iter().position(|it| match self.filter {
            Filter::Found => it.search == self.criteria.search && !self.criteria.saved.contains(it),
            Filter::Saved(_) => it.is_called(self.label(self.filter)),
            _ => false,
        });
        let was = self.filter;
        self.criteria.saved = saved;
        match (place, was) {
            (Some(at), was) => {
                self.filter = Filter::Saved(at);
                if was == Filter::Found {
                    self.criteria.search = Search::default();
                }
            }
            (None, Filter::Saved(_)) => (self.filter, self.marked) = Default::default(),
            (None, _) => {}
        }
        self.assess_all();
    }

    pub fn set_settings(&mut self, settings: Arc<Settings>) {
        self.criteria.settings = settings;
        self.assess_all();
    }

    pub fn set_time(&mut self, now: Timestamp) {
        if now.duration_since(self.criteria.now).abs() >= REFRESH {
            self.criteria.now = now;
            let Criteria { saved, search, .. } = &self.criteria;
            match search.depends_on_time() || saved.iter().any(|it| it.search.depends_on_time()) {
                true => self.assess_all(),
                false => self.rearrange(),
            }
        }
    }

    fn assess_all(&mut self) {
        self.rows.values_mut().for_each(|row| self.criteria.assess(row));
        self.rearrange();
    }

    /// The tags of the requests that are loaded, the commonest first.
    pub fn tags_in_use(&self) -> Vec<(Tag, usize)> {
        let mut uses: FxHashMap<String, (&Tag, usize)> = FxHashMap::default();
        for tag in self.rows.values().flat_map(|row| &row.request.tags) {
            uses.entry(tag.to_string().to_lowercase()).or_insert((tag, 0)).1 += 1;
        }
        let mut uses: Vec<_> = uses.into_iter().collect();
        uses.sort_by(|a, b| b.1.1.cmp(&a.1.1).then_with(|| a.0.cmp(&b.0)));
        uses.into_iter().map(|(_, (tag, count))| (tag.clone(), count)).collect()
    }

    pub fn is_waiting(&self, id: RequestId) -> bool {
        self.rows.get(&id).is_some_and(|row| row.request.is_waiting())
    }

    pub fn marks(&self) -> usize {
        self.marked.len()
    }

    pub fn is_marked(&self, id: RequestId) -> bool {
        self.marked.contains(&id)
    }

    /// In the order of the list.
    pub fn marked(&self) -> Vec<Arc<Request>> {
        let rows = self.rows_from(0).filter(|row| self.is_marked(row.request.id));
        rows.map(|row| Arc::clone(&row.request)).collect()
    }

    pub fn toggle_mark(&mut self) {
        if let Some(&id) = self.shown.get(self.selected)
            && !self.marked.remove(&id)
        {
            self.marked.insert(id);
        }
        self.select_at(self.selected + 1);
    }

    pub fn toggle_all_marks(&mut self) {
        let is_all = self.marked.len() == self.shown.len();
        self.marked = self.shown.iter().copied().filter(|_| !is_all).collect();
    }

    pub fn clear_marks(&mut self) {
        self.marked.clear();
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
            .and_then(|wording| self.tally.wordings.get(&wording))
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
        self.marked.clear();
        self.select_first();
    }

    pub fn select_first(&mut self) {
        self.selected = 0;
        self.arrange(None);
    }

    /// Selects a position, or the last one. A row that stayed only as it was selected then goes.
    pub fn select_at(&mut self, position: usize) {
        let is_stray =
            self.selected().is_some_and(|row| !self.filter.admits(row, &self.criteria.operator));
        self.selected = position.min(self.len().saturating_sub(1));
        if is_stray {
            self.rearrange();
        }
    }

    /// Selects a request, whether or not it passes the filter. If it is gone, the selection stays.
    pub fn select(&mut self, id: RequestId) {
        if self.rows.contains_key(&id) && !self.leaving.contains(&id) {
            self.arrange(Some(id));
        }
    }

    /// Takes in requests as they now are. Returns those whose candidates have to be found anew.
    pub fn update(&mut self, requests: Vec<Request>) -> Vec<Arc<Request>> {
        let (mut fresh, mut has_moved) = (Vec::new(), false);
        for request in requests.into_iter().map(Arc::new) {
            let old = self.rows.get(&request.id);
            let is_fresh = old.is_none_or(|old| !old.request.reads_as(&request));
            if is_fresh && request.is_unfinished() {
                fresh.push(Arc::clone(&request));
            }
            let is_sensitive = old.is_some_and(|old| old.is_sensitive);
            let triage = old.and_then(|old| old.triage).filter(|_| !is_fresh);
            let topic = self.topics.get(&request.id).cloned();
            let mut row = Row {
                request,
                is_sensitive,
                triage,
                topic,
                deadline: None,
                is_found: false,
                saved: 0,
            };
            self.criteria.assess(&mut row);
            has_moved |= self.put(row);
        }
        if has_moved {
            self.rearrange();
        }
        fresh
    }

    /// Adds requests that a search has found, unless they are known as they now are.
    pub fn add_older(&mut self, mut requests: Vec<Request>) {
        requests.retain(|request| !self.rows.contains_key(&request.id));
        let ids: Vec<_> = requests.iter().map(|request| request.id).collect();
        self.update(requests);
        // The store has told their topics, which the screen does not know.
        if self.criteria.search.needs_topics() {
            for id in ids {
                self.rows.entry(id).and_modify(|row| row.is_found = true);
            }
            self.rearrange();
        }
    }

    pub fn set_topics(&mut self, named: Vec<(RequestId, Arc<str>)>) {
        self.topics.extend(named.iter().cloned());
        self.revise(named, |row, topic, criteria| {
            row.topic = Some(topic);
            criteria.assess(row);
        });
    }

    pub fn set_sensitive(&mut self, ids: &[RequestId]) {
        self.revise(ids.iter().map(|&id| (id, ())), |row, (), _| row.is_sensitive = true);
    }

    pub fn set_triage(&mut self, triaged: impl IntoIterator<Item = (RequestId, Triage)>) {
        self.revise(triaged, |row, triage, _| {
            row.is_sensitive |= triage.is_sensitive;
            row.triage = Some(triage);
        });
    }

    /// Applies some news to each row that it is about.
    fn revise<T>(
        &mut self,
        news: impl IntoIterator<Item = (RequestId, T)>,
        apply: impl Fn(&mut Row, T, &Criteria),
    ) {
        let mut has_moved = false;
        for (id, news) in news {
            if let Some(mut row) = self.rows.get(&id).cloned() {
                apply(&mut row, news, &self.criteria);
                has_moved |= self.put(row);
            }
        }
        if has_moved {
            self.rearrange();
        }
    }

    /// Stores a row, and says whether the list has to be arranged again. That takes milliseconds
    /// on a long queue, and most news moves no row: a claim, a topic or a request's readiness.
    fn put(&mut self, row: Row) -> bool {
        let id = row.request.id;
        let is_selected = self.shown.get(self.selected) == Some(&id);
        let in_same_place = self.rows.get(&id).filter(|old| {
            old.deadline == row.deadline
                && self.place(old, is_selected) == self.place(&row, is_selected)
        });
        if let Some(old) = in_same_place.filter(|_| !self.leaving.contains(&id)) {
            self.tally.count(old, &self.criteria.operator, -1);
            self.tally.count(&row, &self.criteria.operator, 1);
        }
        let has_moved = in_same_place.is_none();
        self.rows.insert(id, row);
        has_moved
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
        self.select_at(self.selected + free.unwrap_or(0));
    }

    /// Whether no colleague is working on it.
    fn is_free(&self, id: &RequestId) -> bool {
        self.rows[id].request.claimant_other_than(&self.criteria.operator).is_none()
    }

    /// Drops every request but these.
    pub fn keep_only(&mut self, ids: &FxHashSet<RequestId>) {
        self.rows.retain(|id, _| ids.contains(id));
        self.rearrange();
    }

    /// Lists requests again by their status, now that the store has dealt with them.
    pub fn confirm(&mut self, ids: &[RequestId]) {
        for id in ids {
            self.leaving.remove(id);
        }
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

    /// A row's place, if it is listed. The selected one is, whatever the filter.
    fn place(&self, row: &Row, is_selected: bool) -> Option<Place> {
        if !is_selected && !self.filter.admits(row, &self.criteria.operator) {
            return None;
        }
        let (request, mut listing) = (&row.request, row.listing());
        let is_past =
            self.filter.is_of_finished() || self.filter.is_a_search() && !request.is_unfinished();
        // One that a colleague has just answered keeps its place.
        if is_selected
            && listing.deadline.is_none()
            && matches!(self.filter, Filter::Open | Filter::Ready)
        {
            listing.deadline =
                self.criteria.settings.deadline_from(request.waiting_since, request.priority);
        }
        let order = if is_past { Order::Newest } else { self.order };
        let key = order.key(&listing, row.is_sensitive);
        Some(Place { is_past, key, id: request.id, has_thread: !request.thread.is_empty() })
    }

    /// Counts and lists every row afresh, and selects this request or else the first free one.
    fn arrange(&mut self, selected: Option<RequestId>) {
        let (mut tally, mut places) = (Tally::new(&self.criteria), Vec::with_capacity(self.len()));
        let rows = self.rows.iter().filter(|(id, _)| !self.leaving.contains(id));
        for (&id, row) in rows.clone() {
            tally.count(row, &self.criteria.operator, 1);
            places.extend(self.place(row, Some(id) == selected));
        }
        self.tally = tally;
        self.lateness = Lateness::of(rows.filter_map(|(_, row)| row.deadline), self.criteria.now);
        places.sort_unstable();
        // A conversation's finished requests are read in the thread of its first row.
        let mut threads = FxHashSet::default();
        places.retain(|&Place { is_past, id, has_thread, .. }| {
            let is_first = !has_thread || threads.insert(self.rows[&id].request.conversation);
            is_first || !is_past || Some(id) == selected
        });
        self.shown = places.into_iter().map(|place| place.id).collect();
        if !self.marked.is_empty() {
            self.marked =
                self.shown.iter().copied().filter(|id| self.marked.contains(id)).collect();
        }
        let kept = self.shown.iter().position(|&id| Some(id) == selected);
        self.selected =
            kept.or_else(|| self.shown.iter().position(|id| self.is_free(id))).unwrap_or(0);
    }
}
