//! The queue's rows, and the filters that they pass.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::{
    desk::{Deadline, Listing, Request, SavedFilter, Search, Status, settings::Settings},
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
    /// What the operator's search finds.
    Found,
    /// A place among the saved filters.
    Saved(usize),
}

impl Filter {
    const BUILT_IN: [Self; 8] = [
        Self::Open,
        Self::Ready,
        Self::Mine,
        Self::Escalated,
        Self::Later,
        Self::Answered,
        Self::Closed,
        Self::Automatic,
    ];

    /// Finished requests are listed newest first, and only the latest are loaded.
    pub fn is_of_finished(self) -> bool {
        matches!(self, Self::Answered | Self::Closed | Self::Automatic)
    }

    pub fn is_a_search(self) -> bool {
        matches!(self, Self::Found | Self::Saved(_))
    }

    pub(super) fn admits(self, row: &Row, operator: &str) -> bool {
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
            Self::Closed => request.status == Status::Closed && !request.is_joined(),
            Self::Automatic => request.status == Status::Automatic,
            Self::Found => row.is_found,
            Self::Saved(at) => row.saved >> at & 1 == 1,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub request: Arc<Request>,
    pub is_sensitive: bool,
    pub triage: Option<Triage>,
    pub deadline: Option<Deadline>,
    pub topic: Option<Arc<str>>,
    /// Whether the operator's search finds it.
    pub(super) is_found: bool,
    /// A bit for each saved filter that finds it.
    pub(super) saved: u32,
}

impl Row {
    pub fn listing(&self) -> Listing<'_> {
        Listing { request: &self.request, deadline: self.deadline, topic: self.topic.as_deref() }
    }

    /// What it has in common with the other requests that count towards its group's size.
    pub(super) fn shared_wording(&self) -> Option<u64> {
        self.triage.filter(|triage| triage.is_plausible && self.request.is_waiting())?.wording
    }
}

/// What decides a row's deadline, and which searches find it.
#[derive(Debug, Default)]
pub struct Criteria {
    pub operator: String,
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    pub search: Search,
    pub saved: Vec<SavedFilter>,
}

impl Criteria {
    pub fn finds(&self, search: &Search, row: &Row) -> bool {
        !search.is_empty()
            && !row.request.is_joined()
            && search.finds(&row.listing(), &self.operator, self.now)
    }

    /// A saved filter lists finished requests only if it asks for them.
    pub fn assess(&self, row: &mut Row) {
        row.deadline = self.settings.deadline(&row.request);
        row.is_found = self.finds(&self.search, row);
        let passes = |SavedFilter { search, .. }: &SavedFilter| {
            (row.request.is_waiting() || search.names_a_state()) && self.finds(search, row)
        };
        row.saved = self.saved.iter().enumerate().map(|(at, it)| u32::from(passes(it)) << at).sum();
    }
}

/// How many rows each filter has, and how many would get each reply.
#[derive(Debug, Default)]
pub struct Tally {
    /// In the order of the tabs.
    pub filters: Vec<(Filter, usize)>,
    pub wordings: FxHashMap<u64, usize>,
}

impl Tally {
    /// Of no rows.
    pub fn new(criteria: &Criteria) -> Self {
        let (waiting, rest) = Filter::BUILT_IN.split_at(3);
        let found = (!criteria.search.is_empty()).then_some(Filter::Found);
        let saved = (0..criteria.saved.len()).map(Filter::Saved);
        let filters = waiting.iter().copied().chain(found).chain(saved).chain(rest.iter().copied());
        Self {
            filters: filters.map(|filter| (filter, 0)).collect(),
            wordings: FxHashMap::default(),
        }
    }

    /// Counts a row in, with a step of 1, or out, with -1.
    pub fn count(&mut self, row: &Row, operator: &str, step: isize) {
        let filters = self.filters.iter_mut().filter(|(filter, _)| filter.admits(row, operator));
        let wording = row.shared_wording().map(|wording| self.wordings.entry(wording).or_default());
        for count in filters.map(|(_, count)| count).chain(wording) {
            *count = count.saturating_add_signed(step);
        }
    }
}
