//! Gaps: frequent kinds of request that suggestions serve badly, and so what to write next.

use ratatui::layout::Rect;

use super::{Tab, Trainer, panes::list_and_details};
use crate::{
    desk::without_name,
    document::{Document, figure, gauge, row},
    printable::{count, excerpt},
    suggest::Gap,
    tui::{
        App, cursor::Cursor, dialogs::CorrectionForm, keymap::Command, views::Hint, widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Down, "next gap"),
    (Command::WriteAnswer, "write its answer"),
    (Command::Open, "read"),
    (Command::NextView, "next view"),
    (Command::ReplyDown, "scroll"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

/// So much of each example request is offered for a written answer.
const EXAMPLE_CHARACTERS: usize = 200;

pub fn selected(trainer: &Trainer) -> Option<&Gap> {
    trainer.gaps.as_ref()?.get(trainer.cursor(Tab::Gaps).selected)
}

pub fn run(command: Command, app: &mut App) {
    match (command, selected(&app.trainer)) {
        (Command::Open, Some(gap)) => app.open_sheet("A gap", details(gap, app)),
        (Command::WriteAnswer, Some(gap)) => {
            let examples = app.trainer.examples(&gap.examples).map(|pair| {
                let asked = pair.inquiry.words();
                excerpt(&without_name(&asked, &pair.inquiry, ""), EXAMPLE_CHARACTERS)
            });
            app.open_form(CorrectionForm::write(&examples.collect::<Vec<_>>()));
        }
        _ => app.run_correction(command, ""),
    }
}

fn details(gap: &Gap, app: &App) -> Document {
    let mut document = Document::default();
    document.heading(gap.words.join(", "));
    document.text(format!(
        "{} like this had no good suggestion: F was {} against what was sent. Suggestions that \
         operators rewrote: {}.",
        count(gap.requests, "recent request"),
        figure(gap.f),
        gap.rewritten,
    ));
    app.trainer.write_examples(&mut document, &gap.examples);
    document
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let (gaps, title) = (app.trainer.gaps.as_ref()?, "What to write an answer for");
    let Some(most) = gaps.iter().map(|gap| gap.requests).max() else {
        let text = match app.engine_status.is_some_and(|status| status.can_estimate) {
            true => "No kind of request has been served badly more than now and then.",
            false => "There is too little history to find gaps yet.",
        };
        let inside = canvas.pane(area, title, "");
        canvas.text(inside, text, app.theme.faint);
        return Some(());
    };
    let [list, beside] = list_and_details(area, gaps.len());
    let inside = canvas.pane(list, title, &count(gaps.len(), "gap"));
    let rows = gaps.iter().map(|gap| {
        let bar = gauge(gap.requests as f32 / most as f32, 10);
        row![
            gap.requests.to_string(),
            bar,
            gap.rewritten.to_string(),
            figure(gap.f),
            gap.words.join(", ")
        ]
    });
    canvas.choices(inside, &["requests", "", "rewritten", "F", "their words"], rows, cursor);
    canvas.details(beside, "The gap", &details(&gaps[cursor.selected], app), cursor);
    Some(())
}
