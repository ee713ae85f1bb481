//! Review: flagged candidates and a weekly sample, each rated for how informative it is.

use ratatui::layout::{
    Constraint::{Fill, Length},
    Layout, Rect,
};

use super::Tab;
use crate::{
    desk::{DecisionId, INFORMATIVENESS, Informativeness, Rated, Review, ReviewItem, when},
    document::{Document, Tone, row},
    printable::{excerpt, line},
    tui::{
        Amendment, App,
        cursor::Cursor,
        dialogs::{Dialog, Wordings},
        keymap::Command,
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::RateNotAtAll, "not at all"),
    (Command::RateALittle, "a little"),
    (Command::RateFairly, "fairly"),
    (Command::RateVery, "very"),
    (Command::Open, "why"),
    (Command::NextView, "next view"),
    (Command::More, "skip"),
    (Command::Retire, "retire"),
    (Command::ReplyDown, "scroll"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

const RATINGS: [Command; 4] =
    [Command::RateNotAtAll, Command::RateALittle, Command::RateFairly, Command::RateVery];
/// On a small screen, the request leaves room for the candidate under it.
const ASKED_CHARACTERS: usize = 280;

#[derive(Default)]
pub struct State {
    found: Option<Review>,
    /// The candidate on screen, if the item that it belongs to is still the selected one.
    candidate: Option<(DecisionId, usize)>,
}

impl State {
    pub fn items(&self) -> &[ReviewItem] {
        self.found.as_ref().map_or(&[], |review| &review.items)
    }

    /// Takes a newer list. The selected item stays selected, so that no rating goes astray.
    pub fn fill(&mut self, review: Review, cursor: &mut Cursor) {
        let selected = self.items().get(cursor.selected).map(|item| item.id);
        let place = review.items.iter().position(|item| Some(item.id) == selected);
        (cursor.selected, self.found) = (place.unwrap_or(0), Some(review));
    }

    fn candidate_of(&self, item: &ReviewItem) -> usize {
        self.candidate.filter(|&(id, _)| id == item.id).map_or(0, |(_, at)| at)
    }

    /// Moves to the next or previous candidate, of this item or else of its neighbour.
    fn step(&mut self, cursor: &mut Cursor, step: isize) {
        let items = self.items();
        let places = items.iter().enumerate();
        let places: Vec<_> = places
            .flat_map(|(row, item)| (0..item.candidates.len()).map(move |at| (row, at)))
            .collect();
        let here = (cursor.selected, self.candidate_of(&items[cursor.selected]));
        let next = places
            .iter()
            .position(|&place| place == here)
            .and_then(|at| at.checked_add_signed(step));
        if let Some(&(row, at)) = next.and_then(|next| places.get(next)) {
            self.candidate = Some((items[row].id, at));
            (cursor.selected, cursor.scroll) = (row, 0);
        }
    }
}

pub fn run(command: Command, app: &mut App) {
    let (state, cursor) = (&mut app.trainer.review, &mut app.trainer.cursors[Tab::Review as usize]);
    let Some(item) = state.items().get(cursor.selected) else {
        return app.run_correction(command, "");
    };
    let methods = &item.candidates[state.candidate_of(item)].methods;
    match (command, RATINGS.iter().position(|&rating| rating == command)) {
        (_, Some(score)) => {
            let rating = Amendment::Rate(item.id, methods.clone(), score as u8);
            state.step(cursor, 1);
            app.amend(rating);
        }
        (Command::More, _) => state.step(cursor, 1),
        (Command::Less, _) => state.step(cursor, -1),
        (Command::Open, _) => {
            let document = item.explanation.document(&app.zone);
            app.open_sheet("Why", document);
        }
        (Command::Retire, _) => {
            let wordings = Wordings::of_candidate(&item.explanation, methods[0]);
            app.dialogs.extend(wordings.map(Dialog::Wordings));
        }
        _ => app.run_correction(command, ""),
    }
}

fn write_candidate(document: &mut Document, item: &ReviewItem, at: usize, is_on_screen: bool) {
    let Rated { methods, text, score } = &item.candidates[at];
    let names: Vec<_> = methods.iter().map(ToString::to_string).collect();
    let rated =
        score.map(|score| format!(", rated {score}: {}", INFORMATIVENESS[usize::from(score)]));
    let (sign, tone) = if is_on_screen { ("▸", Tone::Accent) } else { (" ", Tone::Faint) };
    document.gap();
    document.text(tone.of(format!(
        "{sign} {} of {}, from {}{}",
        at + 1,
        item.candidates.len(),
        names.join(", "),
        rated.unwrap_or_default()
    )));
    document.beside(
        "  ",
        if is_on_screen { Tone::Plain } else { Tone::Faint }.of(text.replace("\n\n", "\n")),
    );
}

/// The flag's note, or the reply that was sent.
fn write_outcome(document: &mut Document, item: &ReviewItem, app: &App) {
    if let Some(decision) = &item.explanation.decision {
        document.heading(decision.heading(&app.zone));
        document.text(item.explanation.sent.as_ref().unwrap_or(&decision.text));
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let state = &app.trainer.review;
    let Review { items, informativeness } = state.found.as_ref()?;
    if items.is_empty() {
        let inside = canvas.pane(area, "Review", "");
        let text = format!(
            "There is nothing to review yet. Candidates that operators flag with {} appear here, \
             with a sample of each week's replies.",
            app.keymap.name(Command::Flag)
        );
        canvas.text(inside, &text, app.theme.faint);
        return Some(());
    }
    let (is_wide, (frame, _)) = (area.width >= 150, canvas.pane_margins());
    let [list, ratings, asked, offered] = if is_wide {
        let [left, asked, offered] = Layout::horizontal([Length(62), Fill(1), Fill(1)]).areas(area);
        let [list, ratings] = Layout::vertical([Fill(1), Length(5 + frame)]).areas(left);
        [list, ratings, asked, offered]
    } else {
        let [top, offered] = Layout::vertical([Length(5 + frame), Fill(1)]).areas(area);
        let [list, ratings] = Layout::horizontal([Fill(1), Length(33 + frame)]).areas(top);
        [list, ratings, Rect::ZERO, offered]
    };

    let unrated = items.iter().filter(|item| item.candidates.iter().any(|one| one.score.is_none()));
    let inside = canvas.pane(list, "Flags and sample", &format!("{} to rate", unrated.count()));
    let rows = items.iter().map(|item| {
        let (explanation, scores) =
            (&item.explanation, item.candidates.iter().map(|one| one.score));
        let scores: String =
            scores.map(|score| score.map_or('·', |it| char::from(b'0' + it))).collect();
        let date = explanation.decision.as_ref().map(|it| when::date(it.made_at, &app.zone));
        let what = if item.flag().is_some() {
            Tone::Bad.of("! flagged")
        } else {
            date.unwrap_or_default().into()
        };
        let topic = line(&explanation.inquiry.words(), 80);
        row![what, Tone::Accent.of(format!("{scores:4}")), format!("{} {topic}", explanation.id)]
    });
    canvas.choices(inside, &["", "rated", ""], rows, cursor);

    let mut table = Document::default();
    Informativeness::write(informativeness, if is_wide { 16 } else { 0 }, &mut table);
    let inside = canvas.pane(ratings, "By method", "");
    canvas.document(inside, &table);

    let (item, mut document) = (&items[cursor.selected], Document::default());
    let on_screen = state.candidate_of(item);
    if is_wide {
        let mut context = item.explanation.request();
        write_outcome(&mut context, item, app);
        let inside = canvas.pane(asked, "The request, and what was done", "");
        canvas.document(inside, &context);
        // The one to rate is always at the top, with those still to come under it.
        (on_screen..item.candidates.len())
            .for_each(|at| write_candidate(&mut document, item, at, at == on_screen));
    } else {
        let inquiry = &item.explanation.inquiry;
        let asked = excerpt(&inquiry.words(), ASKED_CHARACTERS);
        document.beside(Tone::Faint.of("Asked "), asked);
        if let Some(note) = item.flag().filter(|note| !note.is_empty()) {
            document.beside(Tone::Bad.of("Flag  "), excerpt(note, ASKED_CHARACTERS));
        }
        write_candidate(&mut document, item, on_screen, true);
        write_outcome(&mut document, item, app);
    }
    canvas.details(offered, "How informative would the customer find this?", &document, cursor);
    Some(())
}
