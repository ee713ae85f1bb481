//! What the screen makes of its workers' news.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{App, Current, Showing};
use crate::{
    desk::{Draft, Request, RequestId, settings::Settings},
    printable::count,
    suggest::Suggestion,
    tui::{
        EncoderNews, EngineJob, EngineReport, EngineStatus, StoreReport, Triage,
        dialogs::Dialog,
        keymap::{Command, Keymap},
        theme::Theme,
        views::View,
    },
};

/// After each learned reply, this many of the oldest and of the newest requests are looked at
/// again. Doing all of a huge queue every time would keep a core busy for the whole shift.
const RETRIAGED: usize = 300;

impl App {
    pub(super) fn take_store_report(&mut self, report: StoreReport) {
        match report {
            StoreReport::Drafts(drafts) => self.drafts.extend(drafts),
            StoreReport::Changed(requests) => self.take_changes(requests),
            StoreReport::Reloaded(requests) => self.reload(requests),
            StoreReport::Recovered => {
                self.notice = None;
                self.tell("The database works again, and your drafts are stored.");
            }
            StoreReport::Details(id, details) => {
                if let Some(current) = self.current_if(id) {
                    current.details = details;
                    self.dialogs.iter_mut().for_each(Dialog::details_changed);
                }
            }
            StoreReport::Original(id, text) => {
                if self.is_current(id)
                    && let Some(Dialog::Reader(reader)) = self.dialogs.last_mut()
                {
                    reader.set_original(text);
                }
            }
            StoreReport::Done(id) => self.queue.confirm(&[id]),
            StoreReport::Refused(id, reason, draft) => {
                let kept = if draft.is_some() { "; your text is kept as a draft" } else { "" };
                self.give_back(id, draft);
                self.queue.confirm(&[id]);
                self.forget_undo(id);
                self.alarm(format!("{reason}{kept}"));
            }
            StoreReport::Restored(id, draft) => {
                self.tell(match draft {
                    Some(_) => {
                        format!("Taken back: nothing went to {id}, and nothing was learned.")
                    }
                    None => format!("{id} is back."),
                });
                self.give_back(id, draft);
                if self.dialogs.is_empty() {
                    self.queue.select(id);
                }
            }
            StoreReport::Saved(replies) => {
                self.tell(format!("{} saved in outbox/, not sent.", count(replies, "reply")));
            }
            StoreReport::Advice(id, advice) => {
                if let Some(current) = self.current_if(id) {
                    current.advice = advice;
                }
            }
            StoreReport::Operated(ids, complaint) => self.take_operated(&ids, complaint),
            StoreReport::Reversed(ids, complaint) => {
                self.tell(format!("Undone, for {}.", count(ids.len(), "request")));
                self.take_operated(&[], complaint);
                if let ([first, ..], true) = (&ids[..], self.dialogs.is_empty()) {
                    self.queue.select(*first);
                }
            }
            StoreReport::Found(requests) => self.queue.add_older(requests),
            StoreReport::Filters(filters) => self.queue.set_saved(filters),
            StoreReport::Settings(settings) => self.take_settings(settings),
            StoreReport::Health(health) => self.health = health,
            StoreReport::Started(id) => self.write_new_mail(id),
            StoreReport::AttachmentsSaved(files) => self.tell_of_attachments(&files),
            StoreReport::Failed(reason) => self.alarm(reason),
        }
    }

    fn take_settings(&mut self, settings: Arc<Settings>) {
        if settings == self.settings {
            return;
        }
        let old = std::mem::replace(&mut self.settings, Arc::clone(&settings));
        self.theme = Theme::new(settings.screen.theme);
        match Keymap::new(&settings.keys) {
            Ok(keymap) => self.keymap = keymap,
            Err(error) => self.alarm(error),
        }
        // The reply on screen is no longer what would go out, or no longer the one to recommend.
        self.guard.reply_changed();
        self.geometry.is_reply_seen_whole = false;
        if old.selection != settings.selection && self.dialogs.is_empty() {
            self.withdraw_candidates();
        }
        self.queue.set_settings(settings);
        self.tell("The settings have changed, and are in force.");
    }

    fn give_back(&mut self, id: RequestId, draft: Option<Box<Draft>>) {
        self.drafts.extend(draft.map(|draft| (id, *draft)));
        if self.is_current(id) && self.dialogs.is_empty() {
            self.show_usual();
        }
    }

    fn reload(&mut self, requests: Vec<Request>) {
        let ids: FxHashSet<_> = requests.iter().map(|request| request.id).collect();
        if let Some(gone) = self.current.take_if(|current| !ids.contains(&current.request.id)) {
            self.close_dialogs(|_| true);
            self.alarm(format!("{} is no longer on this desk.", gone.request.id));
        }
        self.drafts.retain(|id, _| ids.contains(id));
        self.ahead.clear();
        self.queue.keep_only(&ids);
        self.take_changes(requests);
    }

    fn take_changes(&mut self, requests: Vec<Request>) {
        self.is_loaded = true;
        let overtaken = self.current.as_ref().and_then(|current| {
            let old = &current.request;
            let new = requests.iter().find(|new| new.id == old.id && new.status != old.status)?;
            let by = new.owner.as_ref().filter(|&owner| *owner != self.operator)?;
            Some(format!("{} is now {}: {by} got there first.", new.id, new.status))
        });
        let taken = self.current.as_ref().and_then(|Current { request: old, .. }| {
            old.claim.as_ref().filter(|claim| claim.operator == self.operator)?;
            let by = requests
                .iter()
                .find(|new| new.id == old.id)?
                .claimant_other_than(&self.operator)?;
            Some(format!("{by} has taken {} over; any draft of yours is kept.", old.id))
        });
        // A colleague's screen was led to the same request, and claimed it first.
        let may_pass_by = self.was_led_here && self.dialogs.is_empty() && taken.is_none();
        if let Some(news) = overtaken.or(taken) {
            self.alarm(news);
        }
        let current = self.current.as_ref().map(|current| current.request.id);
        let is_follow_up = |new: &Request| new.version == 0 && new.merged_into == current;
        if let Some(id) =
            current.filter(|_| !self.dialogs.is_empty() && requests.iter().any(is_follow_up))
        {
            let leave = self.keymap.name(Command::Leave);
            self.alarm(format!(
                "The customer wrote again on {id}: {leave} shows it, and keeps your draft."
            ));
        }
        let fresh = self.queue.update(requests);
        if may_pass_by {
            self.queue.pass_by();
        }
        if !fresh.is_empty() {
            for request in &fresh {
                self.ahead.remove(&request.id);
            }
            self.ask_engine(EngineJob::FindSensitive(fresh.clone()));
            self.ask_engine(EngineJob::Triage(fresh));
            self.look_for_alarms();
        }
    }

    pub(super) fn take_engine_report(&mut self, report: EngineReport) {
        let current = self.current.as_ref().map(|current| current.request.id);
        match (report, self.dialogs.last_mut()) {
            (EngineReport::Training(stage), _) => self.training = stage,
            (EngineReport::Encoder(news), _) => self.take_encoder_news(news),
            (EngineReport::Drafting(serial, news), _) => self.take_draft_news(serial, news),
            (EngineReport::Learned(status), _) => self.take_engine_status(status),
            (EngineReport::Withdrawn, _) => self.withdraw_candidates(),
            (EngineReport::Sensitive(ids), _) => {
                self.queue.set_sensitive(&ids);
                // At the start of a shift, the request that now comes first is the one to show.
                if self.is_at_start() && !ids.is_empty() {
                    self.queue.select_first();
                }
            }
            (EngineReport::Suggested(id, suggestion), _) => self.take_suggestion(id, suggestion),
            (EngineReport::Triaged(triaged), _) => self.queue.set_triage(triaged),
            (EngineReport::Grouped(members), Some(Dialog::Group(group))) => {
                group.fill(members, &self.drafts, &self.settings);
            }
            (EngineReport::Cases(query, id, cases), Some(Dialog::Cases(dialog)))
                if id.is_none() || id == current =>
            {
                dialog.fill(query.as_deref(), cases);
            }
            (EngineReport::Completions(id, completions), _) if current == Some(id) => {
                if let Some(Dialog::Editor(editor)) = self.dialogs.first_mut() {
                    editor.set_completions(completions);
                }
            }
            (EngineReport::Nearest(id, cases), _) => {
                if let Some(current) = self.current_if(id) {
                    current.nearest = cases;
                }
            }
            (EngineReport::Found(finding), _) => self.take_finding(finding),
            (EngineReport::Failed(reason), _) => self.alarm(reason),
            // The dialog that asked has been closed, and any that is open is for another request.
            (
                EngineReport::Grouped(_) | EngineReport::Cases(..) | EngineReport::Completions(..),
                _,
            ) => {}
        }
    }

    fn take_encoder_news(&mut self, news: EncoderNews) {
        self.encoder = news;
        if let EncoderNews::Offered(megabytes) = news {
            let size = megabytes.map(|size| format!(" ({size} MB)")).unwrap_or_default();
            let key = self.keymap.name(Command::FetchEncoder);
            self.tell(format!("Match requests by meaning too? {key} downloads the encoder{size}."));
        }
    }

    /// Candidates usually stay as they are, but none may be sent past a correction or an erasure.
    /// What is in the editor is the operator's own.
    pub(in crate::tui) fn withdraw_candidates(&mut self) {
        self.ahead.clear();
        let is_editing = self.has_editor();
        let Some(current) = &mut self.current else { return };
        let was_shown = current.suggestion.take().is_some();
        current.newer = None;
        current.nearest.clear();
        match &mut current.reply {
            // Leaving the editor with no change then drops it.
            Some((showing @ Showing::Candidate(_), _)) if is_editing => *showing = Showing::Unsaved,
            Some((Showing::Candidate(_), _)) => current.reply = None,
            _ => {}
        }
        if !is_editing {
            self.close_dialogs(Dialog::may_send_candidates);
        }
        if was_shown && self.view == View::Queue && !is_editing {
            self.tell("A correction or an erasure has changed what is suggested.");
        }
        self.ask_for_candidates();
    }

    fn take_engine_status(&mut self, status: EngineStatus) {
        // Until the first engine is there, it holds every job that it was given.
        if self.engine_status.replace(status).is_none() {
            return;
        }
        self.trainer.refresh();
        self.ahead.clear();
        self.ask_for_candidates();
        let mut requests = self.queue.unfinished(|_| true);
        if !status.is_new_model && requests.len() > 2 * RETRIAGED {
            requests.drain(RETRIAGED..requests.len() - RETRIAGED);
        }
        let on_screen =
            self.queue.rows_from(self.geometry.queue_top).take(self.geometry.queue_rows);
        let on_screen = on_screen.map(|row| Arc::clone(&row.request)).filter(|r| r.is_unfinished());
        let requests = on_screen.chain(requests).collect();
        self.ask_engine(EngineJob::Triage(requests));
    }

    fn take_suggestion(&mut self, id: RequestId, suggestion: Arc<Suggestion>) {
        self.queue.set_triage([(id, Triage::from(&*suggestion))]);
        let Some(current) = self.current.as_mut().filter(|current| current.request.id == id) else {
            self.ahead.insert(id, suggestion);
            return;
        };
        match current.suggestion.as_ref().filter(|shown| shown.chosen.is_some()) {
            _ if !current.request.is_unfinished() => {}
            Some(shown) => {
                let mut pairs = shown.candidates.iter().zip(&suggestion.candidates);
                let differs = pairs.any(|(old, new)| old.reply != new.reply)
                    || shown.is_no_match() != suggestion.is_no_match();
                current.newer = differs.then_some(suggestion);
                // That matters more than hearing that the last reply was saved.
                self.notice.take_if(|notice| differs && !notice.is_failure);
            }
            None => {
                current.suggestion = Some(suggestion);
                if current.reply.is_none() {
                    self.show_usual();
                }
            }
        }
    }

    fn is_at_start(&self) -> bool {
        !self.is_touched && self.current.as_ref().is_some_and(|one| one.suggestion.is_none())
    }
}
