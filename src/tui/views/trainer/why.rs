//! Why: from the four confidences to the winner, and each method's evidence.

use ratatui::layout::{
    Constraint::{Fill, Length},
    Layout, Rect,
};

use crate::{
    document::Document,
    tui::{
        App,
        cursor::Cursor,
        dialogs::{Dialog, Wordings},
        keymap::Command,
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Down, "scroll"),
    (Command::NextFilter, "next request"),
    (Command::Retire, "retire"),
    (Command::Replace, "replace a fact"),
    (Command::NextView, "next view"),
    (Command::MarkPrivate, "mark private"),
    (Command::WriteAnswer, "write an answer"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

/// What the chain's widest table needs, with its frame.
const CHAIN_WIDTH: u16 = 80;

pub fn run(command: Command, app: &mut App) {
    let on_screen =
        app.current.as_ref().and_then(|current| current.candidate()).map(|it| it.method);
    let wordings =
        app.explanation().filter(|_| command == Command::Retire).and_then(|explanation| {
            Wordings::of_candidate(explanation, on_screen.or(explanation.method())?)
        });
    match wordings {
        Some(wordings) => app.open(Dialog::Wordings(wordings)),
        None if command == Command::Retire => app.tell("No reply is on screen to retire."),
        None => app.run_correction(command, ""),
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let Some(current) = &app.current else {
        let mut document = Document::default();
        document.text("No request is selected. Select one in the queue, answered or not.");
        canvas.columns(&[(area, "Why", document)], cursor);
        return Some(());
    };
    let explanation = app.explanation()?;
    let title = format!("Why this reply to {} {}", explanation.id, current.request.sender());
    let chain = explanation.chain(&app.zone);
    let columns = match area.width {
        ..130 => vec![(area, &*title, explanation.document(&app.zone))],
        130..180 => {
            let [left, right] = Layout::horizontal([Length(CHAIN_WIDTH), Fill(1)]).areas(area);
            let mut rest = explanation.outcome();
            rest.append(explanation.evidence());
            vec![(left, &*title, chain), (right, "The reply and the evidence", rest)]
        }
        _ => {
            let layout = Layout::horizontal([Fill(2), Length(CHAIN_WIDTH), Fill(3)]);
            let [left, middle, right] = layout.areas(area);
            vec![
                (left, "The request and the reply", explanation.outcome()),
                (middle, &*title, chain),
                (right, "Each method's evidence", explanation.evidence()),
            ]
        }
    };
    canvas.columns(&columns, cursor);
    Some(())
}
