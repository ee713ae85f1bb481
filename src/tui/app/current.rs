//! The request on screen: its candidates, and the reply that would go out.

use std::sync::Arc;

use super::{App, Undo};
use crate::{
    desk::{Advice, Basis, Case, Details, Draft, Options, Request, RequestId},
    records::Method,
    suggest::{Candidate, Suggestion},
    tui::{EngineJob, StoreJob, dialogs::Dialog},
};

/// How many of the following requests have their candidates found in advance.
const LOOK_AHEAD: usize = 3;

/// Where the reply on screen comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Showing {
    Candidate(Method),
    /// The operator's saved draft.
    Draft,
    /// A new start in the editor, which becomes the draft once it is changed.
    Unsaved,
}

#[derive(Debug)]
pub struct Current {
    pub request: Arc<Request>,
    pub details: Details,
    /// What colleagues did with like requests.
    pub advice: Advice,
    /// These stay as they are for as long as the request is on screen.
    pub suggestion: Option<Arc<Suggestion>>,
    /// Different candidates that came later, and are shown only when asked for.
    pub newer: Option<Arc<Suggestion>>,
    /// Where there is no good match, the past cases that are shown in the reply's place.
    pub nearest: Vec<Case>,
    /// What the accept key would send.
    pub reply: Option<(Showing, Draft)>,
    pub request_scroll: usize,
    /// Whether every message that followed the request has been on screen.
    pub is_thread_seen: bool,
    pub reply_scroll: usize,
}

impl Current {
    pub fn has_no_match(&self) -> bool {
        self.suggestion.as_ref().is_some_and(|suggestion| suggestion.is_no_match())
    }

    pub fn showing(&self) -> Option<Showing> {
        self.reply.as_ref().map(|(showing, _)| *showing)
    }

    /// The candidate that the reply on screen is, or began as.
    pub fn candidate(&self) -> Option<&Candidate> {
        Some(self.suggestion.as_ref()?.candidate(self.reply.as_ref()?.1.basis.method?))
    }
}

impl App {
    /// The request on screen.
    pub(in crate::tui) fn request(&self) -> Option<Arc<Request>> {
        self.current.as_ref().map(|current| Arc::clone(&current.request))
    }

    pub(in crate::tui) fn is_current(&self, id: RequestId) -> bool {
        self.current.as_ref().is_some_and(|current| current.request.id == id)
    }

    /// What is on screen, if that is still this request.
    pub(super) fn current_if(&mut self, id: RequestId) -> Option<&mut Current> {
        self.current.as_mut().filter(|current| current.request.id == id)
    }

    /// Whether the editor is open, with or without a dialog over it.
    pub(in crate::tui) fn has_editor(&self) -> bool {
        matches!(self.dialogs.first(), Some(Dialog::Editor(_)))
    }

    pub(in crate::tui) fn reply(&self) -> Option<&Draft> {
        Some(&self.current.as_ref()?.reply.as_ref()?.1)
    }

    /// Puts the selected request on screen, if it is not there as it now is.
    pub(in crate::tui) fn follow_selection(&mut self) {
        let selected = self.queue.selected().map(|row| Arc::clone(&row.request));
        if let (Some(current), Some(selected)) = (&mut self.current, &selected)
            && current.request.id == selected.id
            // A dialog keeps the version that it began on, so that the store refuses a late reply.
            && (current.request.reads_as(selected) || !self.dialogs.is_empty())
        {
            if current.request.reads_as(selected) {
                current.request = Arc::clone(selected);
            }
            return;
        }
        // An open editor must not pass its text on to the next customer.
        if self.has_editor() {
            self.close_dialogs(|_| true);
        }
        self.current = selected.map(|request| Current {
            details: Details::default(),
            advice: Advice::default(),
            suggestion: self.ahead.remove(&request.id).filter(|_| request.is_unfinished()),
            newer: None,
            nearest: Vec::new(),
            reply: None,
            request_scroll: 0,
            is_thread_seen: false,
            reply_scroll: 0,
            request,
        });
        if let Some(current) = &self.current {
            self.ask_store(StoreJob::Details(Arc::clone(&current.request)));
            self.ask_for_candidates();
        }
        self.show_usual();
    }

    /// Puts a request on screen, and says whether it could. One may be erased, or on its way out.
    pub(super) fn go_to(&mut self, id: RequestId) -> bool {
        self.queue.select(id);
        self.follow_selection();
        self.is_current(id)
    }

    pub(super) fn ask_for_candidates(&mut self) {
        let rows = self.queue.rows_from(self.queue.position()).take(1 + LOOK_AHEAD);
        let rows = rows.filter(|row| row.request.is_unfinished());
        let mut wanted: Vec<_> = rows.map(|row| Arc::clone(&row.request)).collect();
        self.ahead.retain(|id, _| wanted.iter().any(|request| request.id == *id));
        wanted.retain(|request| !self.ahead.contains_key(&request.id));
        if !wanted.is_empty() {
            self.ask_engine(EngineJob::Suggest(wanted));
        }
    }

    /// Shows the draft or else the recommended candidate.
    pub(in crate::tui) fn show_usual(&mut self) {
        let Some(current) = &mut self.current else { return };
        current.reply = None;
        if !current.request.is_unfinished() {
            return;
        }
        if self.drafts.contains_key(&current.request.id) {
            self.show_draft();
        } else if let Some(method) = current.suggestion.as_ref().and_then(|one| one.starred()) {
            self.show_candidate(method);
        } else if let Some(suggestion) = &current.suggestion {
            let job = EngineJob::Nearest(suggestion.nearest_pairs(), Arc::clone(&current.request));
            self.ask_engine(job);
        }
    }

    pub(super) fn show_draft(&mut self) {
        match self.current.as_ref().and_then(|current| self.drafts.get(&current.request.id)) {
            Some(draft) => self.show(Showing::Draft, draft.clone()),
            None => self.tell("You have no draft for this request."),
        }
    }

    pub(super) fn show_candidate(&mut self, method: Method) {
        let Some(suggestion) = self.current.as_ref().and_then(|one| one.suggestion.clone()) else {
            return;
        };
        match suggestion.candidate(method) {
            Candidate { reply: None, .. } => self.tell(format!("{method} has nothing to offer.")),
            candidate => self.show_afresh(Showing::Candidate(method), candidate.into()),
        }
    }

    /// Opens the editor on a past case's reply. Says whether that can be used again.
    pub(in crate::tui) fn edit_case(&mut self, case: &Case) -> bool {
        let Some(basis) = case.basis() else {
            self.tell("This reply cannot be used again.");
            return false;
        };
        self.show_afresh(Showing::Unsaved, basis);
        self.edit();
        true
    }

    /// Shows an offered reply, with the recipients and options of any draft.
    pub(in crate::tui) fn show_afresh(&mut self, showing: Showing, basis: Basis) {
        let Some(Current { request, .. }) = &self.current else { return };
        let options = match self.drafts.get(&request.id) {
            Some(draft) => draft.options.clone(),
            None => Options::for_request(request, &self.settings),
        };
        self.show(showing, Draft::new(basis, options));
    }

    fn show(&mut self, showing: Showing, mut draft: Draft) {
        let Some(current) = &mut self.current else { return };
        draft.options.follow(&current.request, &self.settings);
        if current.reply.as_ref().is_none_or(|(_, old)| old.text != draft.text) {
            current.reply_scroll = 0;
            self.guard.reply_changed();
            self.geometry.is_reply_seen_whole = false;
        }
        current.reply = Some((showing, draft));
    }

    /// Makes this the draft, and saves it. A draft that it does not continue can be had back.
    pub(in crate::tui) fn keep_draft(&mut self, draft: Draft, is_continued: bool) {
        let Some(id) = self.current.as_ref().map(|current| current.request.id) else { return };
        self.ask_store(StoreJob::SetDraft(id, Some(Box::new(draft.clone()))));
        let old = self.drafts.insert(id, draft.clone());
        if let Some(old) = old.filter(|old| !is_continued && old.text != draft.text) {
            self.offer_undo(Undo::Draft(id, Box::new(old)), "Your earlier draft was replaced.");
        }
        self.show(Showing::Draft, draft);
    }

    pub(in crate::tui) fn discard_draft(&mut self) {
        let Some(id) = self.current.as_ref().map(|current| current.request.id) else { return };
        if let Some(old) = self.drafts.remove(&id) {
            self.ask_store(StoreJob::SetDraft(id, None));
            if !old.text.trim().is_empty() {
                self.offer_undo(Undo::Draft(id, Box::new(old)), "The draft was discarded.");
            }
        }
        self.show_usual();
    }

    /// Sets the options of the reply on screen, and of any draft behind it.
    pub(in crate::tui) fn set_options(&mut self, options: Options) {
        let Some(Current { request, reply: Some((showing, reply)), .. }) = &mut self.current else {
            return;
        };
        reply.options = options.clone();
        let id = request.id;
        let draft = self.drafts.entry(id).or_insert_with(|| {
            *showing = Showing::Draft;
            reply.clone()
        });
        draft.options = options;
        let draft = Box::new(draft.clone());
        self.ask_store(StoreJob::SetDraft(id, Some(draft)));
    }
}
