//! What each command does when no dialog is open.

use std::sync::Arc;

use super::{App, Current, Input, Showing, guard::Verdict};
use crate::{
    desk::{Basis, Move, Request, Status},
    records::Method,
    tui::{
        Effect, EngineJob, StoreJob,
        cursor::{SCROLL_STEP, moved},
        dialogs::{Cases, Dialog, Editor, Form, Group, Merge, Palette, Reader, Sentences},
        keymap::{CASE_COMMANDS, Command},
        views::{View, trainer::Tab},
    },
};

impl App {
    pub(in crate::tui) fn run(&mut self, command: Command) {
        match command {
            Command::Quit => self.effects.push(Effect::Quit),
            Command::Help => self.open(Dialog::Reader(Reader::help())),
            Command::Palette => self.open(Dialog::Palette(Palette::new(self))),
            Command::NextView => self.show_view(self.view.after(1)),
            Command::PreviousView => self.show_view(self.view.after(View::ALL.len() - 1)),
            Command::FetchEncoder => self.ask_engine(EngineJob::FetchEncoder),
            Command::Back if self.cancel_drafting() => {}
            Command::ShowQueue => self.show_view(View::Queue),
            Command::ShowApprove => self.show_view(View::Trainer(Tab::Approve)),
            Command::WhatIsNew => self.show_what_is_new(),
            _ => self.view.run(command, self),
        }
    }

    pub(in crate::tui) fn show_view(&mut self, view: View) {
        self.view = view;
        self.guard.reply_changed();
    }

    pub(in crate::tui) fn open(&mut self, dialog: Dialog) {
        self.dialogs.push(dialog);
    }

    /// Closes dialogs unasked. The letters that were meant for them must not run as commands.
    pub(super) fn close_dialogs(&mut self, is_closed: impl Fn(&Dialog) -> bool) {
        let before = self.dialogs.len();
        self.dialogs.retain(|dialog| !is_closed(dialog));
        if self.dialogs.len() < before {
            self.guard.typing_may_follow(self.now);
        }
    }

    pub(in crate::tui) fn run_in_queue(&mut self, command: Command) {
        let (position, page) = (self.queue.position(), self.geometry.queue_rows);
        if let Some(position) = moved(command, position, self.queue.len(), page) {
            return self.queue.select_at(position);
        }
        if self.run_in_bulk(command) {
            return;
        }
        match command {
            Command::NextFilter => self.show_filter(self.queue.filter_after(1)),
            Command::PreviousFilter => self.show_filter(self.queue.filter_after(-1)),
            Command::Undo => self.undo(),

            Command::NewMail => self.open(Dialog::Form(Form::new_mail())),
            Command::Outbox => self.open_outbox(),
            Command::Search => self.open(Dialog::Cases(Cases::search())),
            _ => self.run_on_request(command),
        }
    }

    /// The commands that suit a request of any status.
    fn run_on_request(&mut self, command: Command) {
        if self.request().is_some_and(|request| self.run_prepared(command, &request)) {
            return;
        }
        let Some(current) = &mut self.current else { return };
        let request = Arc::clone(&current.request);
        let Current { request_scroll, reply_scroll, .. } = current;
        match command {
            Command::RequestDown => *request_scroll += SCROLL_STEP,
            Command::RequestUp => *request_scroll = request_scroll.saturating_sub(SCROLL_STEP),
            Command::ReplyDown => *reply_scroll += SCROLL_STEP,
            Command::ReplyUp => *reply_scroll = reply_scroll.saturating_sub(SCROLL_STEP),
            Command::Conversation => self.open(Dialog::Reader(Reader::conversation())),
            Command::Earlier => self.open(Dialog::Reader(Reader::earlier())),
            Command::Original => {
                self.ask_store(StoreJob::Original(request));
                self.open(Dialog::Reader(Reader::original()));
            }
            Command::SaveAttachments => self.ask_store(StoreJob::SaveAttachments(request)),
            Command::Note => self.open(Dialog::Form(Form::note())),
            Command::Take
                if request.owner.as_ref() == Some(&self.operator)
                    && request.claimant_other_than(&self.operator).is_none() =>
            {
                self.ask_store(StoreJob::Assign(request.id, None));
            }
            Command::Take => self.ask_store(StoreJob::TakeOver(request.id)),
            Command::Assign => self.open(Dialog::Form(Form::assignment())),
            Command::Reopen if request.is_waiting() => self.tell("It is open already."),
            Command::Reopen => {
                self.tell(format!("{} is back in the queue.", request.id));
                self.ask_store(StoreJob::Move(request, Move::Reopen, None));
            }
            Command::Accept
            | Command::Edit
            | Command::Write
            | Command::EditOutside
            | Command::ModelDraft
            | Command::Instruct
                if let Some(rival) = request.claimant_other_than(&self.operator) =>
            {
                self.guard.typing_may_follow(self.now);
                let take = self.keymap.name(Command::Take);
                self.tell(format!("{rival} is working on {}; {take} takes it over.", request.id));
            }
            _ if request.is_unfinished() => self.run_on_unfinished(command, request),
            _ => {
                self.guard.typing_may_follow(self.now);
                let reopen = self.keymap.name(Command::Reopen);
                self.tell(format!(
                    "{} is {}; {reopen} reopens it.",
                    request.id,
                    request.standing()
                ));
            }
        }
    }

    fn run_on_unfinished(&mut self, command: Command, request: Arc<Request>) {
        match command {
            Command::Accept => match self.guard.press(self.now) {
                Verdict::Send => self.accept(),
                Verdict::Wait => {}
                Verdict::Refuse if self.reply().is_none() => self.accept(),
                Verdict::Refuse => self.tell("Not sent: read the reply, then press the key again."),
            },
            Command::Edit => self.edit(),
            Command::Write => {
                self.show_afresh(Showing::Unsaved, Basis::default());
                self.edit();
            }
            Command::EditOutside => {
                self.edit();
                self.dispatch(Input::Command(command));
            }
            Command::ModelDraft | Command::Instruct => self.run_drafting(command),
            Command::DiscardDraft => self.discard_draft(),
            Command::Escalate => self.open(Dialog::Form(Form::escalation(self))),
            Command::Snooze => self.open(Dialog::Form(Form::snooze())),
            Command::Close | Command::Block if self.guard.is_dismissing_blindly(self.now) => {}
            Command::Close => self.move_on(vec![request], Move::Close),
            Command::Block => self.block(request),
            Command::Merge => match self.duplicates_of(&request) {
                others if others.is_empty() => self.tell("This sender has no other open request."),
                others => self.open(Dialog::Merge(Merge::new(request.id, others))),
            },
            Command::Group => self.open_group(&request),
            _ => self.run_on_candidates(command, request),
        }
    }

    fn run_on_candidates(&mut self, command: Command, request: Arc<Request>) {
        let Some(current) = &mut self.current else { return };
        match (command, current.candidate(), &current.reply) {
            (Command::DocRet, ..) => self.show_candidate(Method::DocRet),
            (Command::DocPred, ..) => self.show_candidate(Method::DocPred),
            (Command::SentPred, ..) => self.show_candidate(Method::SentPred),
            (Command::SentHybrid, ..) => self.show_candidate(Method::SentHybrid),
            (Command::ShowDraft, ..) => self.show_draft(),
            (Command::NextCandidate, ..) => self.step_candidate(1),
            (Command::PreviousCandidate, ..) => self.step_candidate(Method::ALL.len() - 1),
            (Command::Refresh, ..) if current.newer.is_some() => {
                current.suggestion = current.newer.take();
                self.show_usual();
            }
            (Command::Refresh, ..) => self.tell("These are the newest candidates."),
            (Command::Options, _, Some((_, reply))) => {
                let form = Form::options(&reply.options, &self.zone);
                self.open(Dialog::Form(form));
            }
            (Command::Sentences, _, Some((_, reply))) => {
                let sentences = Sentences::new(reply, current.suggestion.as_deref());
                self.open(Dialog::Sentences(Box::new(sentences)));
            }
            (Command::Sources, _, Some((_, reply))) if !reply.basis.sources.is_empty() => {
                let job = EngineJob::Sources(reply.basis.sources.clone(), request);
                self.ask_engine(job);
                self.open(Dialog::Cases(Cases::sources()));
            }
            (Command::Sources, ..) if !current.nearest.is_empty() => {
                let mut cases = Cases::sources();
                cases.fill(None, current.nearest.clone());
                self.open(Dialog::Cases(cases));
            }
            _ if let Some(at) = CASE_COMMANDS.iter().position(|&it| it == command) => {
                match current.nearest.get(at).cloned() {
                    Some(case) => drop(self.edit_case(&case)),
                    None => self.tell("No such past case is on screen."),
                }
            }
            (Command::Flag, Some(candidate), _) => {
                let form = Form::flag(candidate.method);
                self.open(Dialog::Form(form));
            }
            _ => self.tell("Choose a candidate first."),
        }
    }

    /// Opens the editor on the reply on screen, or on an empty one.
    pub(in crate::tui) fn edit(&mut self) {
        if self.reply().is_none() {
            self.show_afresh(Showing::Unsaved, Basis::default());
        }
        if let Some(Current { request, reply: Some((_, reply)), .. }) = &self.current {
            let editor = Editor::new(reply);
            self.ask_engine(EngineJob::Completions(Arc::clone(request)));
            self.open(Dialog::Editor(Box::new(editor)));
        }
    }

    /// Goes round the methods by `step`, passing those that have nothing.
    fn step_candidate(&mut self, step: usize) {
        let Some(current) = &self.current else { return };
        let Some(suggestion) = &current.suggestion else { return };
        let from = current.candidate().map_or(0, |candidate| candidate.method.index());
        let mut round = (1..=Method::ALL.len()).map(|n| (from + n * step) % Method::ALL.len());
        if let Some(next) = round.find(|&at| suggestion.candidates[at].reply.is_some()) {
            self.show_candidate(Method::ALL[next]);
        }
    }

    fn duplicates_of(&self, request: &Request) -> Vec<Arc<Request>> {
        self.queue
            .unfinished(|row| row.request.id != request.id && row.request.has_sender_of(request))
    }

    fn block(&mut self, request: Arc<Request>) {
        if request.inquiry.email.is_none() {
            return self.tell("This request came with no address, so there is no sender to block.");
        }
        let mut requests = self.duplicates_of(&request);
        requests.retain(|other| other.status == Status::Open);
        requests.insert(0, request);
        self.move_on(requests, Move::Block);
    }

    fn open_group(&mut self, request: &Request) {
        let wording = self.queue.selected().and_then(|row| row.triage?.wording);
        let mut members = self.queue.unfinished(|row| {
            let is_alike = wording.is_some() && row.triage.and_then(|one| one.wording) == wording;
            row.request.id == request.id || (is_alike && row.request.is_waiting())
        });
        if members.len() < 2 {
            return self.tell("No other open request would get this reply.");
        }
        members.sort_by_key(|member| member.id != request.id);
        Group::open(None, members, self);
    }
}
