//! The queue's rows, and the filters that they pass.

use std::sync::Arc;

use crate::{
    desk::{Deadline, Listing, Request, Status},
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
    pub const BUILT_IN: [Self; 8] = [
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
