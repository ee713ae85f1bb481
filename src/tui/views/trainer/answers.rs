//! Answers: what the desk usually says, and the corrections to it.

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{Tab, Trainer, panes::list_and_details};
use crate::{
    desk::{CorrectionEntry, when},
    document::{Document, Run, Tone, row, sparkline},
    printable::{self, count},
    suggest::{Answer, Answers, Band, Fact},
    tui::{
        Amendment, App,
        cursor::Cursor,
        dialogs::{CorrectionForm, Dialog, Wordings},
        keymap::Command,
        views::Hint,
        widgets::Canvas,
    },
};

/// How many replies and facts the first list has.
const COMMONEST: (usize, usize) = (10, 20);
/// No row of a list is wider than this.
const ROW_CHARACTERS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum List {
    #[default]
    Commonest,
    Replies,
    Sentences,
    Facts,
    Corrections,
}

const LISTS: [List; 5] =
    [List::Commonest, List::Replies, List::Sentences, List::Facts, List::Corrections];

#[derive(Default)]
pub struct State {
    pub found: Option<(Answers, Vec<CorrectionEntry>)>,
    list: List,
    /// Only items with all of these words are listed.
    search: String,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Answer(&'a Answer),
    Fact(&'a Fact),
    Correction(&'a CorrectionEntry),
}

impl Item<'_> {
    fn text(self) -> String {
        match self {
            Self::Answer(answer) => [&answer.text]
                .into_iter()
                .chain(&answer.variants)
                .map(|text| format!("{text} "))
                .collect(),
            Self::Fact(fact) => format!("{} {}", fact.value, fact.sentence),
            Self::Correction(entry) => format!("{} {}", entry.operator, entry.gist().1),
        }
    }
}

impl State {
    pub fn items(&self) -> Vec<Item<'_>> {
        let Some((Answers { replies, sentences, facts }, log)) = &self.found else {
            return Vec::new();
        };
        let (replies, facts) = (replies.iter().map(Item::Answer), facts.iter().map(Item::Fact));
        let mut items: Vec<_> = match self.list {
            List::Commonest if self.search.is_empty() => {
                // A small screen, too, is to show some of each.
                let mut facts = facts.take(COMMONEST.1);
                let first: Vec<_> = replies.clone().take(3).chain(facts.by_ref().take(4)).collect();
                first.into_iter().chain(replies.take(COMMONEST.0).skip(3)).chain(facts).collect()
            }
            List::Commonest => {
                replies.chain(sentences.iter().map(Item::Answer)).chain(facts).collect()
            }
            List::Replies => replies.collect(),
            List::Sentences => sentences.iter().map(Item::Answer).collect(),
            List::Facts => facts.collect(),
            List::Corrections => log.iter().rev().map(Item::Correction).collect(),
        };
        for word in self.search.to_lowercase().split_whitespace() {
            items.retain(|item| item.text().to_lowercase().contains(word));
        }
        items
    }

    pub fn answer(&self, at: usize) -> Option<&Answer> {
        match self.items().get(at) {
            Some(Item::Answer(answer)) => Some(answer),
            _ => None,
        }
    }
}

impl Trainer {
    /// Lists only the answers, facts and corrections that have these words.
    pub fn search_answers(&mut self, words: &str) {
        words.trim().clone_into(&mut self.answers.search);
        self.cursors[Tab::Answers as usize] = Cursor::default();
    }
}

fn selected(trainer: &Trainer) -> Option<Item<'_>> {
    trainer.answers.items().get(trainer.cursor(Tab::Answers).selected).copied()
}

pub fn hints(trainer: &Trainer) -> &'static [Hint] {
    macro_rules! hints {
        ($($command:ident $label:literal)*) => {&[
            (Command::NextFilter, "next list"),
            $((Command::$command, $label),)*
            (Command::WriteAnswer, "write"),
            (Command::Search, "find"),
            (Command::NextView, "view"),
            (Command::Open, "read"),
            (Command::ShowQueue, "queue"),
            (Command::Help, "keys"),
        ]};
    }
    match selected(trainer) {
        Some(Item::Answer(_)) => hints!(Retire "retire" Pin "pin" Replace "replace"),
        Some(Item::Correction(_)) => hints!(UndoCorrection "undo this one"),
        _ => hints!(Replace "replace" MarkPrivate "private" MarkOwn "own"),
    }
}

pub fn run(command: Command, app: &mut App) {
    match (command, selected(&app.trainer)) {
        (Command::NextFilter | Command::More | Command::PreviousFilter | Command::Less, _) => {
            let is_forward = matches!(command, Command::NextFilter | Command::More);
            let step = if is_forward { 1 } else { LISTS.len() - 1 };
            let list = &mut app.trainer.answers.list;
            *list = LISTS[(*list as usize + step) % LISTS.len()];
            app.trainer.cursors[Tab::Answers as usize] = Cursor::default();
        }
        (Command::Search, _) => app.open_form(CorrectionForm::search()),
        (Command::Open, Some(item)) => {
            let (title, document) = details(item, app);
            app.open_sheet(title, document);
        }
        (Command::Retire, Some(Item::Answer(answer))) => {
            app.open(Dialog::Wordings(Wordings::to_retire(&answer.text)));
        }
        (Command::Pin, Some(Item::Answer(answer))) => {
            app.open(Dialog::Wordings(Wordings::to_pin(answer)));
        }
        (Command::UndoCorrection, Some(Item::Correction(entry))) => match entry.is_in_force() {
            true => app.amend(Amendment::Undo(entry.id)),
            false => app.tell("That one is undone already."),
        },
        (_, Some(Item::Fact(fact))) => app.run_correction(command, &fact.value.clone()),
        _ => app.run_correction(command, ""),
    }
}

fn band(band: Band) -> (&'static str, &'static str) {
    match band {
        Band::High => ("high", "any member can stand for it"),
        Band::Medium => ("medium", "a member is chosen by the request's words"),
        Band::Low => ("low", "only retrieval uses its members"),
    }
}

fn kind(fact: &Fact) -> &'static str {
    fact.kind.marker().trim_matches(['[', ']'])
}

/// Every row would otherwise begin alike.
fn without_greeting(text: &str) -> &str {
    match text.split_once('\n') {
        Some((first, rest)) if first.trim_end().ends_with(',') => rest,
        _ => text,
    }
}

fn cells(item: Item, app: &App) -> Vec<Run> {
    let line = |text: &str| printable::line(text, ROW_CHARACTERS);
    match item {
        Item::Answer(answer) => {
            let trend = Tone::Accent.of(sparkline(&answer.trend));
            row![
                answer.size.to_string(),
                trend,
                Tone::Faint.of(band(answer.band).0),
                line(without_greeting(&answer.text))
            ]
        }
        Item::Fact(fact) if app.trainer.answers.list == List::Facts => {
            row![fact.uses.to_string(), Tone::Faint.of(kind(fact)), line(&fact.value)]
        }
        Item::Fact(fact) => {
            let kind = Tone::Faint.of(kind(fact).split(' ').next().unwrap_or_default());
            row![fact.uses.to_string(), kind, "", Tone::Strong.of(line(&fact.value))]
        }
        Item::Correction(entry) => {
            let (verb, object) = entry.gist();
            let (tone, verb) = match entry.is_in_force() {
                true => (Tone::Plain, verb.to_owned()),
                false => (Tone::Faint, format!("{verb}, undone")),
            };
            let (date, operator) = (when::date(entry.made_at, &app.zone), &entry.operator);
            let cells =
                [entry.id.to_string(), date, printable::excerpt(operator, 12), verb, line(&object)];
            cells.map(|cell| tone.of(cell)).into()
        }
    }
}

fn details(item: Item, app: &App) -> (&'static str, Document) {
    let mut document = Document::default();
    match item {
        Item::Answer(answer) => {
            let ((name, meaning), label) =
                (band(answer.band), |text| Tone::Faint.of(format!("{text:10}")));
            let trend = format!("{} from oldest to newest", sparkline(&answer.trend));
            document.beside(label("Size"), format!("{}, {trend}", count(answer.size, "reply")));
            document
                .beside(label("Cohesion"), format!("{:.3}, {name}: {meaning}", answer.cohesion));
            document.beside(
                label("Called by"),
                match answer.words.is_empty() {
                    true => "no word in particular".to_owned(),
                    false => answer.words.join(", "),
                },
            );
            document.gap();
            document.text(&answer.text);
            if !answer.variants.is_empty() {
                document.heading("Other wordings");
            }
            for variant in &answer.variants {
                document.beside(Tone::Accent.of("· "), printable::line(variant, usize::MAX));
            }
            app.trainer.write_examples(&mut document, &answer.examples);
            ("The answer", document)
        }
        Item::Fact(fact) => {
            document.heading(&fact.value);
            let uses = count(fact.uses, "reply");
            document.remark(format!(
                "This {} was in {uses}, and any customer may be told it.",
                kind(fact)
            ));
            document.gap();
            document.text(&fact.sentence);
            ("The fact", document)
        }
        Item::Correction(entry) => ("The correction", entry.document(&app.zone)),
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let state = &app.trainer.answers;
    state.found.as_ref()?;
    let items = state.items();
    let [list, beside] = list_and_details(area, usize::from(u8::MAX));
    let tabs = LISTS.map(|list| match list == state.list {
        true => Span::styled(format!("[{list:?}]"), app.theme.accent.bold()),
        false => Span::styled(format!(" {list:?} "), Style::new()),
    });
    let place = format!("{} of {}", items.len().min(cursor.selected + 1), items.len());
    let remark = match state.search.as_str() {
        "" => place,
        words => format!("/{} {place}", printable::excerpt(words, 10)),
    };
    let inside = canvas.titled_pane(list, Line::from_iter(tabs), &remark);
    let header: &[_] = match state.list {
        List::Facts => &["replies", "kind", "value"],
        List::Corrections => &["no.", "made", "by", "", ""],
        _ => &["replies", "trend", "cohesion", ""],
    };
    if items.is_empty() {
        let text = match state.list {
            _ if !state.search.is_empty() => {
                "Nothing here has those words. An empty search lists all."
            }
            List::Corrections => "No correction has been made.",
            List::Facts => "No address, number, link or price is given to many customers.",
            _ => "No answer recurs yet. Import more history, or write an answer.",
        };
        canvas.text(inside, text, app.theme.faint);
        return Some(());
    }
    canvas.choices(inside, header, items.iter().map(|&item| cells(item, app)), cursor);
    let (title, document) = details(items[cursor.selected], app);
    canvas.details(beside, title, &document, cursor);
    Some(())
}
