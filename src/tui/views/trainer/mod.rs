//! The trainer's views: what they remember, and how they ask for what they show.

mod answers;
mod approve;
mod clusters;
mod findings;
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
        Amendment, App, EngineJob, Question,
        app::Input,
        cursor::Cursor,
        dialogs::{CorrectionForm, Dialog, Sheet},
        keymap::Command,
        widgets::Canvas,
    },
};

/// An example's request or reply is cut to this many characters.
const EXAMPLE_CHARACTERS: usize = 300;

/// One of the trainer's views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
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
    asked: Option<(Tab, Option<(RequestId, i64)>)>,
    /// In the order of [`Tab`].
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

    fn cursor(&self, tab: Tab) -> Cursor {
        self.cursors[tab as usize]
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

impl Tab {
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
                if app.engine_status.is_some() { "Looking…" } else { "Waiting for the model…" };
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
        self.view = View::Trainer(Tab::Approve);
        self.trainer.approve.is_first_review = true;
    }

    /// Asks for whatever the view on screen has yet to ask for.
    pub(in crate::tui) fn follow_view(&mut self) {
        if self.view != View::Trainer(Tab::Approve) {
            self.trainer.approve.leave();
        }
        let View::Trainer(tab) = self.view else { return self.trainer.refresh() };
        let request =
            self.request().filter(|_| matches!(tab, Tab::Why | Tab::Clusters | Tab::WhatIf));
        let wanted = Some((tab, request.as_ref().map(|request| (request.id, request.version))));
        if std::mem::replace(&mut self.trainer.asked, wanted) != wanted {
            self.ask_about(tab, request);
        }
        let selected = self.trainer.cursor(tab).selected;
        let examples = match tab {
            Tab::Clusters => clusters::selected(&self.trainer).map(|it| &it.examples),
            Tab::Answers => self.trainer.answers.answer(selected).map(|it| &it.examples),
            Tab::Gaps => gaps::selected(&self.trainer).map(|it| &it.examples),
            _ => None,
        };
        if let Some(ids) = examples.filter(|&ids| *ids != self.trainer.examples.0).cloned() {
            self.trainer.examples.0.clone_from(&ids);
            self.ask(Question::Examples(ids));
        }
    }

    fn ask_about(&mut self, tab: Tab, request: Option<Arc<Request>>) {
        let shown = self.current.as_ref().and_then(|current| current.suggestion.clone());
        let why = request.clone().map(|request| Question::Why(request, shown));
        let questions = match tab {
            Tab::Why => [why, None],
            Tab::Clusters => [Some(Question::Clusters), why],
            Tab::WhatIf => [Some(Question::WhatIf(what_if::tried(self).selection, request)), None],
            Tab::Answers => [Some(Question::Answers), None],
            Tab::Gaps => [Some(Question::Gaps), None],
            Tab::Approve => [Some(Question::Approvals), self.trainer.approve.question()],
            Tab::Topics => {
                self.look_for_alarms();
                [Some(Question::Topics), None]
            }
            Tab::Review => [Some(Question::Review), None],
            Tab::Results => [Some(Question::Results), None],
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
