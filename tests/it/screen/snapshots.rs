//! Whole screens. After a deliberate change, `INSTA_UPDATE=always cargo test` redraws them.

use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};
use replydesk::tui::EngineStatus;

use super::*;

/// Drawn afresh, since the test backend keeps what a wide character covered.
fn drawing(seat: &mut Seat) -> String {
    seat.terminal.clear().unwrap();
    seat.event(Event::Tick);
    seat.terminal.backend().to_string()
}

#[test]
fn the_queue_at_three_sizes() {
    let mut seat = Seat::new();
    for (width, height) in [(80, 24), (120, 36), (200, 60)] {
        seat.resize(width, height);
        assert_snapshot!(format!("queue_{width}x{height}"), drawing(&mut seat));
    }
}

#[test]
fn each_dialog_on_a_small_screen() {
    for (name, keys) in [
        ("editor", "4e"),
        ("confirm", "3a"),
        ("sentences", "s"),
        ("options", "o"),
        ("escalation", "x"),
        ("help", "?"),
        ("guide", "\t\t\t\t\t\t\t\t\t\t"),
    ] {
        let mut seat = Seat::new();
        seat.press(keys);
        assert_snapshot!(name, drawing(&mut seat));
    }
}

#[test]
fn an_empty_desk_shows_how_to_begin() {
    let mut seat = Seat::empty("");
    seat.store(StoreReport::Changed(Vec::new()));
    let nothing =
        EngineStatus { pairs: 0, experiences: 0, can_estimate: false, is_new_model: true };
    seat.engine(EngineReport::Learned(nothing));
    assert_snapshot!("empty", drawing(&mut seat));
}

#[test]
fn without_colour_the_screen_says_the_same_and_still_marks_held_words() {
    let [coloured, plain] = ["dark", "plain"].map(|theme| {
        let mut seat = Seat::with_settings(&format!("screen.theme = '{theme}'"));
        seat.press("3");
        seat.terminal
    });
    assert_eq!(coloured.backend().to_string(), plain.backend().to_string());
    let cells = &plain.backend().buffer().content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    let underlined = cells.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(underlined.map(|cell| cell.symbol()).collect::<String>(), "refunded");
}
