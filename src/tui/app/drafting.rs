//! Asking the language model for a draft. The operator works on while it is written.

use std::sync::Arc;

use super::{App, Showing, Undo};
use crate::{
    desk::{Basis, Draft, Options, Request, RequestId},
    drafting::{DraftingError, Wish},
    suggest::Hold,
    tui::{
        EngineJob, StoreJob,
        dialogs::{Dialog, Form},
        keymap::{Command, Context},
    },
};

/// A draft that the operator has asked for.
#[derive(Debug, PartialEq)]
pub struct DraftOrder {
    /// Tells its news from that of one that was cancelled.
    pub serial: u32,
    /// What it is to answer.
    pub request: Arc<Request>,
    /// What the operator wants of it.
    pub wish: Wish,
}

/// How a draft is coming along.
#[derive(Debug)]
pub enum DraftNews {
    /// This much has been written, and not yet checked.
    Written(String),
    /// It is finished and checked.
    Done(Box<Basis>),
    /// There will be none, for this reason.
    Failed(String),
}

#[derive(Debug, Default)]
pub(in crate::tui) struct Drafting {
    serial: u32,
    /// The request that is being drafted for, and the text so far.
    under_way: Option<(Arc<Request>, String)>,
}

impl App {
    /// Either key cancels a draft that is under way.
    pub(in crate::tui) fn run_drafting(&mut self, command: Command) {
        if self.cancel_drafting() {
            return;
        }
        match command {
            _ if self.settings.drafting.is_none() => self.fail(DraftingError::Off),
            Command::ModelDraft => self.order_draft(Wish::default()),
            _ => self.open(Dialog::Form(Form::instruction())),
        }
    }

    /// Says whether there was anything to cancel.
    pub(in crate::tui) fn cancel_drafting(&mut self) -> bool {
        let was_under_way = self.drafting.under_way.take().is_some();
        if was_under_way {
            self.ask_engine(EngineJob::Draft(None));
            self.tell("The draft was cancelled.");
        }
        was_under_way
    }

    /// Has the text in the editor, or else the operator's draft on screen, written out or changed.
    pub(in crate::tui) fn order_draft_with(&mut self, instruction: String) {
        let is_editing = self.has_editor();
        let reply = self.current.as_ref().and_then(|current| current.reply.as_ref());
        let own = reply.filter(|(showing, _)| is_editing || *showing == Showing::Draft);
        let notes = own.map(|(_, draft)| draft.text.clone()).unwrap_or_default();
        let sentences = own.into_iter().flat_map(|(_, draft)| draft.sentences());
        let invented =
            sentences.filter(|it| it.marks.iter().any(|mark| mark.hold == Hold::Invented));
        let doubted = invented.map(|sentence| sentence.text.clone()).collect();
        self.order_draft(Wish { instruction, notes, doubted });
    }

    fn order_draft(&mut self, wish: Wish) {
        let Some(request) = self.request() else { return };
        let serial = self.drafting.serial + 1;
        self.drafting = Drafting { serial, under_way: Some((Arc::clone(&request), String::new())) };
        self.ask_engine(EngineJob::Draft(Some(DraftOrder { serial, request, wish })));
    }

    pub(super) fn take_draft_news(&mut self, serial: u32, news: DraftNews) {
        let is_awaited = serial == self.drafting.serial;
        let Some((request, _)) = self.drafting.under_way.take_if(|_| is_awaited) else { return };
        match news {
            DraftNews::Written(text) => self.drafting.under_way = Some((request, text)),
            DraftNews::Done(basis) => self.take_model_draft(&request, *basis),
            DraftNews::Failed(reason) => self.alarm(reason),
        }
    }

    /// Only the text comes from the model. The recipients and options stay the operator's.
    fn take_model_draft(&mut self, request: &Request, basis: Basis) {
        let id = request.id;
        if self.queue.unfinished(|row| row.request.id == id).is_empty() {
            return;
        }
        let old = self.drafts.get(&id).cloned();
        let options = old.as_ref().map(|old| old.options.clone());
        let mut draft = Draft::new(
            basis,
            options.unwrap_or_else(|| Options::for_request(request, &self.settings)),
        );
        // Undoing in the editor brings the earlier words back, and their holds must come with them.
        draft.borrow(old.iter().flat_map(Draft::sentences));
        if !self.is_current(id) {
            self.ask_store(StoreJob::SetDraft(id, Some(Box::new(draft.clone()))));
            self.drafts.insert(id, draft);
            let done = format!("The draft for {id} is written.");
            return match old {
                Some(old) => self.offer_undo(Undo::Draft(id, Box::new(old)), &done),
                None => self.tell(done),
            };
        }
        draft.borrow(self.reply().iter().flat_map(|shown| shown.sentences()));
        // A last look, or a choice of sentences, was about the text that is now replaced.
        self.dialogs.retain(|dialog| !matches!(dialog, Dialog::Confirm(_) | Dialog::Sentences(_)));
        self.keep_draft(draft.clone(), false);
        let is_in_queue = self.context() == Context::Queue;
        match self.dialogs.first_mut() {
            Some(Dialog::Editor(editor)) => {
                editor.replace(&draft);
                let undo = self.keymap.name(Command::UndoEdit);
                self.tell(format!("The model wrote this. {undo} brings your text back."));
            }
            None if is_in_queue => self.edit(),
            _ => self.tell(format!("The draft for {id} is written.")),
        }
    }

    /// The request that a draft is being written for, and the text so far.
    pub(in crate::tui) fn draft_under_way(&self) -> Option<(RequestId, &str)> {
        self.drafting.under_way.as_ref().map(|(request, text)| (request.id, text.as_str()))
    }
}
