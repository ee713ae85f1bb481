//! The trainer's views: what they remember, and how they ask for what they show.

mod answers;
mod approve;
mod clusters;
mod gaps;
mod panes;
mod results;
mod review;
mod topics;
mod what_if;
mod why;

use std::sync::Arc;

use ratatui::layout::Rect;

use super::{Hint, View};
use crate::{
    desk::{CorrectionId, Explanation, Request, RequestId, Results, Team},
    document::{Document, Tone},
    printable::excerpt,
    records::{Pair, PairId},
    suggest::{ClusterMap, Gap},
    tui::{
        Amendment, App, EngineJob, Finding, Question,
        app::Input,
        dialogs::{CorrectionForm, Cursor, Dialog, Sheet},
        keymap::Command,
        widgets::Canvas,
    },
};

/// An example's request or reply is cut to this many characters.
const EXAMPLE_CHARACTERS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Why,
    Clusters,
    WhatIf,
    Answers,
    Gaps,
    Review,
    Results,
    Approve,
    Topics,
}

/// What the trainer's views have heard, and the place in each.
#[derive(Default)]
pub struct Trainer {
    /// The view whose questions have been asked, and the version of the request that they were for.
    asked: Option<(Topic, Option<(RequestId, i64)>)>,
    /// In the order of [`Topic`].
    cursors: [Cursor; 9],
    explanation: Option<Box<Explanation>>,
    map: Option<Box<ClusterMap>>,
    what_if: what_if::State,
    answers: answers::State,
    approve: approve::State,
    topics: topics::State,
    gaps: Option<Vec<Gap>>,
    review: review::State,
    results: Option<Box<(Team, Results)>>,
    evaluation: Option<results::Evaluation>,
    /// The examples that were last asked for, and those that last came.
    examples: (Vec<PairId>, Vec<Pair>),
    /// Whether a correction is on its way to the engine.
    is_correcting: bool,
    /// The corrections made at this seat that are still in force, oldest first.
    own_corrections: Vec<CorrectionId>,
}

impl Trainer {
    /// Has the view ask its questions again.
    pub fn refresh(&mut self) {
        self.asked = None;
    }

    fn cursor(&self, topic: Topic) -> Cursor {
        self.cursors[topic as usize]
    }

    fn examples<'a>(&'a self, ids: &'a [PairId]) -> impl Iterator<Item = &'a Pair> {
        self.examples.1.iter().filter(|pair| ids.contains(&pair.id))
    }

    fn write_examples(&self, document: &mut Document, ids: &[PairId]) {
        for (at, Pair { inquiry, response, .. }) in self.examples(ids).enumerate() {
            if at == 0 {
                document.heading("Examples")
            } else {
                document.gap()
            }
            let asked = inquiry.words();
            document.beside(Tone::Accent.of("Asked "), excerpt(&asked, EXAMPLE_CHARACTERS));
            let sent = Tone::Faint.of(excerpt(response, EXAMPLE_CHARACTERS));
            document.beside(Tone::Faint.of("Sent  "), sent);
        }
    }
}

impl Topic {
    pub fn title(self) -> &'static str {
        ["Why", "Clusters", "What if", "Answers", "Gaps", "Review", "Results", "Approve", "Topics"]
            [self as usize]
    }

    pub fn hints(self, app: &App) -> &'static [Hint] {
        match self {
            Self::Why => why::HINTS,
            Self::Clusters => clusters::HINTS,
            Self::WhatIf => what_if::HINTS,
            Self::Answers => answers::hints(&app.trainer),
            Self::Gaps => gaps::HINTS,
            Self::Approve => approve::hints(&app.trainer),
            Self::Topics => topics::HINTS,
            Self::Review => review::HINTS,
            Self::Results => results::HINTS,
        }
    }

    pub fn draw(self, canvas: &mut Canvas, area: Rect, app: &mut App) {
        let mut cursor = app.trainer.cursor(self);
        let draw = match self {
            Self::Why => why::draw,
            Self::Clusters => clusters::draw,
            Self::WhatIf => what_if::draw,
            Self::Answers => answers::draw,
            Self::Gaps => gaps::draw,
            Self::Approve => approve::draw,
            Self::Topics => topics::draw,
            Self::Review => review::draw,
            Self::Results => results::draw,
        };
        if draw(canvas, area, &mut cursor, app).is_none() {
            let inside = canvas.pane(area, self.title(), "");
            let text =
                if app.knowledge.is_some() { "Looking…" } else { "Waiting for the model…" };
            canvas.text(inside, text, app.theme.faint);
        }
        app.trainer.cursors[self as usize] = cursor;
    }

    pub fn take(self, input: &Input, app: &mut App) {
        let length = match self {
            Self::Why | Self::Results => None,
            Self::Clusters => Some(app.trainer.map.as_ref().map_or(0, |map| map.clusters.len())),
            Self::WhatIf => Some(what_if::SETTINGS.len()),
            Self::Answers => Some(app.trainer.answers.items().len()),
            Self::Gaps => Some(app.trainer.gaps.as_ref().map_or(0, Vec::len)),
            Self::Approve => Some(app.trainer.approve.items().len()),
            Self::Topics => Some(topics::items(app).len()),
            Self::Review => Some(app.trainer.review.items().len()),
        };
        let cursor = &mut app.trainer.cursors[self as usize];
        if length.is_some_and(|length| cursor.follow(input, length)) {
            return;
        }
        let (&Input::Command(command), false) = (input, length.is_none() && cursor.read(input))
        else {
            return;
        };
        match (self, command) {
            (_, Command::Undo) if app.pending_replies().is_some() => app.run_in_queue(command),
            (_, Command::Undo) => {
                app.tell(format!(
                    "{} undoes a correction.",
                    app.keymap.name(Command::UndoCorrection)
                ));
            }
            (Self::Why | Self::Clusters | Self::WhatIf, Command::NextFilter) => {
                app.run_in_queue(Command::Down);
            }
            (Self::Why | Self::Clusters | Self::WhatIf, Command::PreviousFilter) => {
                app.run_in_queue(Command::Up);
            }
            (Self::Why, _) => why::run(command, app),
            (Self::Clusters, _) => clusters::run(command, app),
            (Self::WhatIf, _) => what_if::run(command, app),
            (Self::Answers, _) => answers::run(command, app),
            (Self::Approve, _) => approve::run(command, app),
            (Self::Topics, _) => topics::run(command, app),
            (Self::Gaps, _) => gaps::run(command, app),
            (Self::Review, _) => review::run(command, app),
            (Self::Results, _) => results::run(command, app),
        }
    }
}

impl App {
    /// Opens on the proposed answers, as after a first import.
    pub fn begin_with_answers(&mut self) {
        self.view = View::Trainer(Topic::Approve);
        self.trainer.approve.is_first_review = true;
    }

    /// Asks for whatever the view on screen has yet to ask for.
    pub(in crate::tui) fn follow_view(&mut self) {
        if self.view != View::Trainer(Topic::Approve) {
            self.trainer.approve.leave();
        }
        let View::Trainer(topic) = self.view else { return self.trainer.refresh() };
        let request = self
            .request()
            .filter(|_| matches!(topic, Topic::Why | Topic::Clusters | Topic::WhatIf));
        let wanted = Some((topic, request.as_ref().map(|request| (request.id, request.version))));
        if std::mem::replace(&mut self.trainer.asked, wanted) != wanted {
            self.ask_about(topic, request);
        }
        let selected = self.trainer.cursor(topic).selected;
        let examples = match topic {
            Topic::Clusters => clusters::selected(&self.trainer).map(|it| &it.examples),
            Topic::Answers => self.trainer.answers.answer(selected).map(|it| &it.examples),
            Topic::Gaps => gaps::selected(&self.trainer).map(|it| &it.examples),
            _ => None,
        };
        if let Some(ids) = examples.filter(|&ids| *ids != self.trainer.examples.0).cloned() {
            self.trainer.examples.0.clone_from(&ids);
            self.ask(Question::Examples(ids));
        }
    }

    fn ask_about(&mut self, topic: Topic, request: Option<Arc<Request>>) {
        let shown = self.current.as_ref().and_then(|current| current.suggestion.clone());
        let why = request.clone().map(|request| Question::Why(request, shown));
        let questions = match topic {
            Topic::Why => [why, None],
            Topic::Clusters => [Some(Question::Clusters), why],
            Topic::WhatIf => {
                [Some(Question::WhatIf(what_if::tried(self).selection, request)), None]
            }
            Topic::Answers => [Some(Question::Answers), None],
            Topic::Gaps => [Some(Question::Gaps), None],
            Topic::Approve => [Some(Question::Approvals), self.trainer.approve.question()],
            Topic::Topics => {
                self.look_for_alarms();
                [Some(Question::Topics), None]
            }
            Topic::Review => [Some(Question::Review), None],
            Topic::Results => [Some(Question::Results), None],
        };
        questions.into_iter().flatten().for_each(|question| self.ask(question));
    }

    fn ask(&mut self, question: Question) {
        self.ask_engine(EngineJob::Ask(question));
    }

    /// Sends a change to the engine's worker. A correction's dialog stays until it is in force.
    pub(in crate::tui) fn amend(&mut self, amendment: Amendment) {
        let is_correction = matches!(amendment, Amendment::Correct(_));
        if !is_correction || !std::mem::replace(&mut self.trainer.is_correcting, true) {
            self.ask_engine(EngineJob::Amend(amendment));
        }
    }

    pub(in crate::tui) fn take_finding(&mut self, finding: Finding) {
        let trainer = &mut self.trainer;
        match finding {
            Finding::Why(explanation) => {
                if trainer.explanation.as_ref().is_none_or(|old| old.id != explanation.id) {
                    trainer.cursors[Topic::Why as usize] = Cursor::default();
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
                trainer.review.fill(review, &mut trainer.cursors[Topic::Review as usize]);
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
    fn settle_form(&mut self, outcome: Result<String, String>) {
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

    /// The explanation of the request on screen, once it has come.
    fn explanation(&self) -> Option<&Explanation> {
        let id = self.current.as_ref()?.request.id;
        self.trainer.explanation.as_deref().filter(|explanation| explanation.id == id)
    }

    fn open_sheet(&mut self, title: &'static str, document: Document) {
        self.open(Dialog::Sheet(Sheet::new(title, document)));
    }

    fn open_form(&mut self, form: CorrectionForm) {
        self.open(Dialog::Correction(form));
    }

    /// The corrections that need nothing selected, and so work in every view.
    fn run_correction(&mut self, command: Command, fact: &str) {
        match (command, self.trainer.own_corrections.last()) {
            (Command::Replace, _) => self.open_form(CorrectionForm::replace(fact)),
            (Command::MarkPrivate, _) => self.open_form(CorrectionForm::private(fact)),
            (Command::MarkOwn, _) => self.open_form(CorrectionForm::own(fact)),
            (Command::WriteAnswer, _) => self.open_form(CorrectionForm::write(&[])),
            (Command::UndoCorrection, Some(&id)) => self.amend(Amendment::Undo(id)),
            (Command::UndoCorrection, None) => {
                self.tell(
                    "To undo an earlier correction, select it in Answers, under Corrections.",
                );
            }
            (Command::Retire | Command::Pin, _) => {
                self.tell("Select a reply or a sentence in Answers.")
            }
            _ => {}
        }
    }
}
