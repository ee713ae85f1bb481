//! The view that says in plain words what the numbers and signs mean.

use ratatui::{layout::Rect, style::Style, text::Span};

use super::{Hint, View};
use crate::{
    printable::count,
    records::Method,
    suggest::Hold,
    tui::{
        App,
        cursor::moved,
        keymap::Command,
        page::{Page, fit},
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Down, "scroll"),
    (Command::NextView, "next view"),
    (Command::ShowQueue, "queue"),
    (Command::Help, "keys"),
];

/// The columns of the candidates' table.
pub const NUMBERS: [(&str, &str); 4] = [
    ("conf", "How sure the method is, on a scale of its own."),
    ("prec", "How many of its words a fresh reply would have."),
    ("rec", "How many of a fresh reply's words it has."),
    ("F", "The two in one. It decides among the most usable."),
];

/// In the order of [`Method::ALL`].
pub const METHODS: [(&str, &str); 4] = [
    ("Doc-Ret", "The reply to a similar request."),
    ("Doc-Pred", "The usual reply to such requests."),
    ("Sent-Pred", "Stock sentences for such requests."),
    ("Sent-Hybrid", "Sentences that match its words."),
];

/// What a method offers, in as few words as a title has room for.
pub fn gloss(method: Method) -> &'static str {
    ["a past reply", "the usual reply", "stock sentences", "mixed sentences"][method.index()]
}

const CANDIDATE_SIGNS: [(&str, &str); 5] = [
    ("★", "The recommended one. With no good match there is none."),
    ("usable 72%", "The chance that you would send it after one small edit at most."),
    ("weak", "Its confidence is under what this desk's history asks of the method."),
    ("= 1", "It has the same text as that candidate."),
    (
        "Kind of case",
        "Past cases fall into clusters, by how the methods fared. The percentage is the posterior: how likely this request is to be of that kind. Estimates come from these clusters.",
    ),
];

const QUEUE_SIGNS: [(&str, &str); 11] = [
    ("●", "Ready: the recommended reply can go out as it is."),
    ("○", "Not ready: read it, and expect to edit."),
    ("»", "A colleague is working on it."),
    ("✎", "You have a draft."),
    ("▲", "Sensitive, and so listed first."),
    ("~ and !", "Due soon, and overdue."),
    ("↑↑ ↑ ↓", "Urgent, high and low priority."),
    ("(3)", "The conversation has three messages."),
    ("■", "Selected, to act on several at once."),
    ("#refund", "A tag."),
    ("×4", "Four open requests would get this reply, and can be answered together."),
];

pub fn run(command: Command, scroll: usize, app: &mut App) {
    if let Some(scroll) = moved(command, scroll, usize::MAX, app.geometry.queue_rows) {
        app.view = View::Guide { scroll };
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, mut scroll: usize, app: &mut App) {
    let learned = app.engine_status.map_or_else(String::new, |status| {
        let pairs = count(status.pairs, "pair");
        match status.can_estimate {
            true => format!("{pairs}, {}", count(status.experiences, "experience")),
            false => format!("{pairs}: too few to estimate"),
        }
    });
    let inside = canvas.pane(area, "Numbers, signs and holds", &learned);
    let holds = Hold::ALL.map(|hold| (hold.label(), hold.advice()));
    let ready = format!(
        "A reply with no hold is ready if it is an approved answer that clearly fits, or from an \
         estimated precision of {:.0}%. Estimates say how typical a reply is, \
         not whether it is true for this customer.",
        100.0 * app.settings.selection.ready_precision
    );
    let mut page = Page::whole(inside.width);
    page.text(&ready, Style::new());
    for (heading, terms) in [
        ("Numbers", &NUMBERS[..]),
        ("Methods", &METHODS),
        ("Beside a candidate", &CANDIDATE_SIGNS),
        ("In the queue", &QUEUE_SIGNS),
        ("Holds, which take a second key to send", &holds),
    ] {
        page.blank();
        page.text(heading, Style::new().bold());
        glossary(&mut page, terms, 20, app.theme.accent, Style::new());
    }
    canvas.scrolled(inside, &page.rows, &mut scroll);
    canvas.wheel(area, Command::Down, Command::Up);
    app.view = View::Guide { scroll };
}

pub fn glossary(page: &mut Page, terms: &[(&str, &str)], indent: usize, term: Style, text: Style) {
    for (name, meaning) in terms {
        page.hanging(Span::styled(fit(name, indent), term), |page| page.text(meaning, text));
    }
}
