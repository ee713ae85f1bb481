//! What the screen makes of the answers to its questions, and of the outcomes of its changes.

use std::sync::Arc;

use super::{Tab, results};
use crate::tui::{App, Finding, cursor::Cursor, dialogs::Dialog, keymap::Command};

impl App {
    pub(in crate::tui) fn take_finding(&mut self, finding: Finding) {
        let trainer = &mut self.trainer;
        match finding {
            Finding::Why(explanation) => {
                if trainer.explanation.as_ref().is_none_or(|old| old.id != explanation.id) {
                    trainer.cursors[Tab::Why as usize] = Cursor::default();
                }
                trainer.explanation = Some(explanation);
            }
            Finding::Clusters(map) => trainer.map = Some(map),
            Finding::WhatIf(outlook) => trainer.what_if.outlook = Some(outlook),
            Finding::Answers(answers, corrections) => {
                trainer.answers.found = Some((answers, corrections));
            }
            Finding::Proposals(proposals) => self.take_proposals(proposals),
            Finding::Approvals(approved) => trainer.approve.approved = approved,
            Finding::AnswerChanged(change, outcome) => self.take_answer_change(*change, outcome),
            Finding::Replies(id, replies) => {
                if self.is_current(id)
                    && let Some(Dialog::Answers(picker)) = self.dialogs.last_mut()
                {
                    picker.fill(replies);
                }
            }
            Finding::Articles(words, articles) => {
                if let Some(Dialog::Cases(cases)) = self.dialogs.last_mut() {
                    cases.fill_articles(&words, articles);
                }
            }
            Finding::Beside(id, articles) => self.take_articles(id, articles),
            Finding::Topics(week) => trainer.topics.week = Some(week),
            Finding::TopicsChanged(outcome) => self.settle_form(outcome),
            Finding::Gaps(gaps) => trainer.gaps = Some(gaps),
            Finding::Review(review) => {
                trainer.review.fill(review, &mut trainer.cursors[Tab::Review as usize]);
            }
            Finding::Results(results) => trainer.results = Some(results),
            Finding::Evaluating(done, all) => {
                trainer.evaluation = Some(results::Evaluation::Running(done, all));
            }
            Finding::Evaluated(text) => trainer.evaluation = Some(results::Evaluation::Done(text)),
            Finding::Examples(pairs) => trainer.examples.1 = pairs,
            Finding::Corrected(Err(reason)) => {
                trainer.is_correcting = false;
                self.fail(reason);
            }
            Finding::Corrected(Ok(corrected)) => {
                trainer.is_correcting = false;
                trainer.own_corrections.push(corrected.id);
                self.dialogs
                    .retain(|it| !matches!(it, Dialog::Correction(_) | Dialog::Wordings(_)));
                let undo = self.keymap.name(Command::UndoCorrection);
                self.start_afresh(format!("{} {undo} undoes it.", corrected.message()));
            }
            Finding::Undone(id) => {
                trainer.own_corrections.retain(|&own| own != id);
                self.start_afresh(format!("Correction {id} is undone."));
            }
            Finding::Tuned(tuning) => {
                let retrains = tuning.cohesion_alpha != self.settings.learning.cohesion_alpha;
                Arc::make_mut(&mut self.settings).tune(tuning);
                let more = if retrains { " The new α is being trained." } else { "" };
                self.start_afresh(format!("Saved in config.toml.{more}"));
            }
        }
    }

    /// Tells what became of a change. Any form that asked for it closes, unless it was refused.
    pub(super) fn settle_form(&mut self, outcome: Result<String, String>) {
        self.trainer.refresh();
        let was_sent =
            |dialog: &mut Dialog| matches!(dialog, Dialog::Correction(form) if form.is_sent);
        match outcome {
            Ok(news) => {
                self.dialogs.retain_mut(|dialog| !was_sent(dialog));
                self.notice = None;
                self.tell(news);
            }
            Err(reason) => {
                if let Some(Dialog::Correction(form)) = self.dialogs.last_mut() {
                    form.is_sent = false;
                }
                self.fail(reason);
            }
        }
    }

    /// The trainer's own change shows at once.
    fn start_afresh(&mut self, news: String) {
        self.withdraw_candidates();
        self.notice = None;
        self.tell(news);
    }
}
