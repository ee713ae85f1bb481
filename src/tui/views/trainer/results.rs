//! Results: what became of the suggestions, and the evaluation's tables.

use ratatui::layout::{Constraint::Fill, Layout, Rect};

use super::Tab;
use crate::{
    document::{Document, gauge},
    tui::{App, Question, cursor::Cursor, keymap::Command, views::Hint, widgets::Canvas},
};

pub const HINTS: &[Hint] = &[
    (Command::Down, "scroll"),
    (Command::Evaluate, "evaluate"),
    (Command::NextView, "next view"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

pub enum Evaluation {
    /// This many requests have been asked, of so many.
    Running(usize, usize),
    Done(String),
}

pub fn run(command: Command, app: &mut App) {
    match (command, &app.trainer.evaluation) {
        (Command::Evaluate, Some(Evaluation::Running(..))) => app.tell("It is running."),
        (Command::Evaluate, _) => {
            app.trainer.evaluation = Some(Evaluation::Running(0, 1));
            app.trainer.cursors[Tab::Results as usize].scroll = 0;
            app.ask(Question::Evaluation);
        }
        _ => app.run_correction(command, ""),
    }
}

fn evaluation(app: &App) -> Document {
    let mut document = Document::default();
    match &app.trainer.evaluation {
        None => document.remark(format!(
            "{} answers this desk's newest requests from models that never saw them, and shows the \
             papers' tables. It takes a few trainings; you can work meanwhile.",
            app.keymap.name(Command::Evaluate)
        )),
        Some(Evaluation::Running(done, all)) => {
            document.beside("Evaluating… ", gauge(*done as f32 / *all as f32, 20));
        }
        Some(Evaluation::Done(tables)) => document.text(tables),
    }
    document
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let (team, results) = app.trainer.results.as_deref()?;
    let (mut work, mut evaluation) = (team.document(), evaluation(app));
    work.append(results.overview());
    work.append(results.weekly());
    let columns = if area.width >= 164 {
        let [left, right] = Layout::horizontal([Fill(4), Fill(5)]).areas(area);
        vec![
            (left, "The team, and what became of the suggestions", work),
            (right, "Evaluation", evaluation),
        ]
    } else if app.trainer.evaluation.is_some() {
        // Whoever has asked for it wants to see it come.
        evaluation.append(work);
        vec![(area, "Evaluation and results", evaluation)]
    } else {
        work.append(evaluation);
        vec![(area, "The team, and what became of the suggestions", work)]
    };
    canvas.columns(&columns, cursor);
    Some(())
}
