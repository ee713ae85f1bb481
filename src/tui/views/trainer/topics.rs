//! Topics: what is new, this week's mail against the weeks before, and naming it.

use ratatui::layout::Rect;

use super::{Tab, panes::list_and_details};
use crate::{
    desk::{Alarm, TopicChange, TopicSummary, TopicWeek, when},
    document::{Document, Run, Tone, row},
    topics::OTHER,
    tui::{
        Amendment, App, cursor::Cursor, dialogs::CorrectionForm, keymap::Command, views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Open, "list its requests"),
    (Command::Change, "rename"),
    (Command::MergeTopics, "merge"),
    (Command::WriteAnswer, "add"),
    (Command::Reset, "reset"),
    (Command::NextView, "view"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

#[derive(Default)]
pub struct State {
    pub week: Option<TopicWeek>,
    /// The topic that is to be merged into the one chosen next.
    merging: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Alarm(&'a Alarm),
    Topic(&'a TopicSummary),
}

pub fn items(app: &App) -> Vec<Item<'_>> {
    let topics = app.trainer.topics.week.iter().flat_map(|week| &week.topics);
    app.novelty.alarms.iter().flatten().map(Item::Alarm).chain(topics.map(Item::Topic)).collect()
}

pub fn run(command: Command, app: &mut App) {
    let selected = items(app).get(app.trainer.cursor(Tab::Topics).selected).copied();
    let name = match (command, selected) {
        (Command::WriteAnswer, _) => return app.open_form(CorrectionForm::topic(None)),
        (Command::Open, Some(Item::Alarm(alarm))) => return app.open_alarm(&alarm.clone()),
        (_, Some(Item::Topic(topic))) => topic.trend.name.clone(),
        _ => return,
    };
    match (command, app.trainer.topics.merging.take()) {
        (Command::Open, _) => app.list_topic(&name),
        (Command::Change | Command::MergeTopics | Command::Reset, _) if name == OTHER => {
            app.tell("These are the requests that no topic fits. Add a topic for some of them.");
        }
        (Command::Change, _) => app.open_form(CorrectionForm::topic(Some(name))),
        (Command::Reset, _) => app.amend(Amendment::Topic(TopicChange::Reset(name))),
        (Command::MergeTopics, Some(part)) if part == name => app.tell("Nothing was merged."),
        (Command::MergeTopics, Some(part)) => {
            app.amend(Amendment::Topic(TopicChange::Merge(part, name)))
        }
        (Command::MergeTopics, None) => app.trainer.topics.merging = Some(name),
        _ => {}
    }
}

fn cells(item: Item, app: &App) -> Vec<Run> {
    match item {
        Item::Topic(topic) => topic.row(),
        Item::Alarm(alarm) => {
            let day = Tone::Faint.of(when::date(alarm.noticed, &app.zone));
            row![
                alarm.requests.len().to_string(),
                "",
                day,
                Tone::Bad.of("burst"),
                alarm.about.as_str()
            ]
        }
    }
}

fn details(item: Item, app: &App) -> Document {
    match item {
        Item::Alarm(alarm) => alarm.document(&app.zone),
        Item::Topic(topic) => topic.document(),
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let (state, items) = (&app.trainer.topics, items(app));
    let end = when::date(state.week.as_ref()?.end, &app.zone);
    let title = match &state.merging {
        Some(part) => format!(
            "Merge {part} into which? Select it, and press {}",
            app.keymap.name(Command::MergeTopics)
        ),
        None => format!("What is new, in the seven days up to {end}"),
    };
    let [list, beside] = list_and_details(area, items.len() + 1);
    let inside = canvas.pane(list, &title, "");
    if items.is_empty() {
        canvas.text(inside, "There is too little mail to learn topics from.", app.theme.faint);
        return Some(());
    }
    canvas.choices(
        inside,
        &TopicSummary::HEADER,
        items.iter().map(|&item| cells(item, app)),
        cursor,
    );
    canvas.details(beside, "Its latest requests", &details(items[cursor.selected], app), cursor);
    Some(())
}
