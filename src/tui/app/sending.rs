//! Sending replies and moving requests on, and taking either back.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{App, Showing};
use crate::{
    desk::{Answer, Draft, Move, Request, RequestId},
    printable::count,
    tui::{
        StoreJob,
        dialogs::{Confirm, Dialog},
        keymap::Command,
    },
};

/// How many steps can be taken back.
pub const UNDO_DEPTH: usize = 50;

/// A step that can be taken back.
#[derive(Debug)]
pub enum Undo {
    /// Replies that stay pending until then.
    Replies(Vec<RequestId>, Timestamp),
    /// Requests as they were before a move, and the address that it blocked.
    Move(Vec<Arc<Request>>, Option<String>),
    /// An operation, by the number under which the store's worker keeps what takes it back.
    Operation(u64),
    /// A draft that was replaced or discarded.
    Draft(RequestId, Box<Draft>),
}

impl App {
    /// Sends the reply on screen, unless it needs filling in or a second look.
    pub(super) fn accept(&mut self) {
        let Some(reply) = self.reply() else {
            let [write, search] = [Command::Write, Command::Search].map(|c| self.keymap.name(c));
            return self
                .tell(format!("There is no reply to send: {write} writes, {search} searches."));
        };
        if !reply.unfilled().is_empty() {
            self.edit();
        } else if !reply.holds().is_empty()
            || self.is_showing_a_guess()
            || reply.options.no_reply_address().is_some()
            || !self.geometry.is_reply_seen_whole
        {
            self.open(Dialog::Confirm(Confirm::default()));
        } else {
            self.send_reply();
        }
    }

    /// Sends from the editor, where the text and its holds have been in view. Returns whether it went.
    pub(in crate::tui) fn send_edited(&mut self) -> bool {
        let is_doubtful = |reply: &Draft| {
            reply.options.no_reply_address().is_some() || !reply.inventions().is_empty()
        };
        if self.reply().is_some_and(is_doubtful) {
            self.open(Dialog::Confirm(Confirm::default()));
            return false;
        }
        self.send_reply()
    }

    /// Whether the reply on screen is an untouched candidate, though there is no good match.
    pub(in crate::tui) fn is_showing_a_guess(&self) -> bool {
        self.current.as_ref().is_some_and(|it| {
            it.has_no_match() && matches!(it.showing(), Some(Showing::Candidate(_)))
        })
    }

    /// Sends the reply on screen, or says why it cannot. Returns whether it went.
    pub(in crate::tui) fn send_reply(&mut self) -> bool {
        let (Some(current), Some(draft)) = (&self.current, self.reply()) else { return false };
        if let Err(error) = draft.check() {
            self.fail(error);
            return false;
        }
        let (request, shown) = (Arc::clone(&current.request), current.suggestion.clone());
        self.send(vec![Answer { request, draft: draft.clone(), shown }]);
        true
    }

    /// The next request is on screen at once; the store catches up behind it.
    pub(in crate::tui) fn send(&mut self, answers: Vec<Answer>) {
        let ids: Vec<_> = answers.iter().map(|answer| answer.request.id).collect();
        for answer in answers {
            self.mark_seen(&answer.request);
            self.drafts.remove(&answer.request.id);
            self.ask_store(StoreJob::Answer(Box::new(answer)));
        }
        self.leave(&ids);
        self.notice.take_if(|notice| !notice.is_failure);
        self.remember(Undo::Replies(ids, self.now + self.settings.sending.undo_time()));
    }

    pub(in crate::tui) fn move_on(&mut self, requests: Vec<Arc<Request>>, step: Move) {
        let ids: Vec<_> = requests.iter().map(|request| request.id).collect();
        let blocked = requests[0].inquiry.email.clone().filter(|_| step == Move::Block);
        // Blocking one request closes the sender's others by itself.
        let named = if blocked.is_some() { 1 } else { ids.len() };
        for request in &requests[..named] {
            let current = self.current.as_ref().filter(|current| current.request.id == request.id);
            let shown = current.and_then(|current| current.suggestion.clone());
            self.mark_seen(request);
            self.ask_store(StoreJob::Move(Arc::clone(request), step.clone(), shown));
        }
        self.leave(&ids);
        self.queue.confirm(&ids[named..]);
        let done = match (&blocked, &ids[..]) {
            (Some(sender), _) => {
                format!("{sender} is blocked; {} closed.", count(ids.len(), "request"))
            }
            (None, [id]) => format!("{id} is {}.", step.action().done()),
            (None, _) => format!("{} requests are {}.", ids.len(), step.action().done()),
        };
        self.offer_undo(Undo::Move(requests, blocked), &done);
    }

    /// The store stops a reply or a move that passes an unread follow-up, unless it is told this.
    pub(super) fn mark_seen(&mut self, request: &Request) {
        if self.current.as_ref().is_some_and(|it| it.is_thread_seen && it.request.reads_as(request))
        {
            self.ask_store(StoreJob::MarkSeen(request.id));
        }
    }

    pub(super) fn leave(&mut self, ids: &[RequestId]) {
        self.queue.leave(ids);
        self.was_led_here = true;
    }

    pub(super) fn offer_undo(&mut self, undo: Undo, done: &str) {
        self.remember(undo);
        self.tell(format!("{done} {} undoes it.", self.keymap.name(Command::Undo)));
    }

    fn remember(&mut self, undo: Undo) {
        if self.undo.len() == UNDO_DEPTH {
            self.undo.remove(0);
        }
        self.undo.push(undo);
    }

    /// Drops a refused request from the steps that can be taken back.
    pub(super) fn forget_undo(&mut self, refused: RequestId) {
        self.undo.retain_mut(|undo| match undo {
            Undo::Replies(ids, _) => {
                ids.retain(|&id| id != refused);
                !ids.is_empty()
            }
            Undo::Move(requests, _) => {
                requests.retain(|request| request.id != refused);
                !requests.is_empty()
            }
            Undo::Draft(..) | Undo::Operation(_) => true,
        });
    }

    pub(super) fn undo(&mut self) {
        match self.undo.pop() {
            None => self.tell("There is nothing to undo."),
            Some(Undo::Replies(_, due)) if due <= self.now => {
                // Another press must not quietly undo something older instead.
                self.undo.clear();
                self.fail("too late: the reply has already been saved or sent");
            }
            Some(Undo::Replies(ids, _)) => {
                ids.into_iter().rev().for_each(|id| self.ask_store(StoreJob::TakeBack(id)));
            }
            Some(Undo::Move(requests, blocked)) => {
                self.ask_store(StoreJob::Restore(requests, blocked));
            }
            Some(Undo::Operation(number)) => self.ask_store(StoreJob::Reverse(number)),
            Some(Undo::Draft(id, draft)) => {
                if self.go_to(id) {
                    self.keep_draft(*draft, false);
                } else {
                    self.fail(format!("{id} is not in the queue, so its draft cannot come back"));
                }
            }
        }
    }

    /// Whether no later step stands between the undo key and the pending replies.
    pub(in crate::tui) fn undoes_replies_next(&self) -> bool {
        matches!(self.undo.last(), Some(Undo::Replies(..)))
    }

    /// The latest replies that can still be taken back, and for how long.
    pub(in crate::tui) fn pending_replies(&self) -> Option<(&[RequestId], SignedDuration)> {
        self.undo.iter().rev().find_map(|undo| match undo {
            Undo::Replies(ids, due) if *due > self.now => {
                Some((&ids[..], due.duration_since(self.now)))
            }
            _ => None,
        })
    }
}
