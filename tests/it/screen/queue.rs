//! Moving about the queue, and dealing with requests without answering them.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use proptest::{prelude::*, test_runner::RngSeed};
use replydesk::{
    desk::{Move, Status},
    tui::Triage,
};

use super::*;

fn moves(seat: &Seat) -> Vec<(i64, Move)> {
    let moves = seat.jobs().filter_map(|job| match job {
        StoreJob::Move(request, step, _) => Some((request.id.0, step.clone())),
        _ => None,
    });
    moves.collect()
}

fn mouse(seat: &mut Seat, kind: MouseEventKind, column: u16, row: u16) {
    let modifiers = KeyModifiers::NONE;
    seat.event(Event::Terminal(Input::Mouse(MouseEvent { kind, column, row, modifiers })));
}

#[test]
fn a_shift_starts_on_the_sensitive_request() {
    let mut seat = Seat::empty("");
    seat.store(StoreReport::Changed((1..=4).map(request).collect()));
    seat.engine(EngineReport::Sensitive(vec![RequestId(3)]));
    seat.shows("#3 Lee Chan");
    seat.press("j");
    seat.shows("#1 Dana Ruiz");
}

#[test]
fn each_filter_lists_its_own() {
    let mut seat = Seat::new();
    seat.store(StoreReport::Changed(vec![
        Request { owner: Some("Sam".into()), ..request(3) },
        Request { status: Status::Escalated, ..request(5) },
        Request { returns_at: Some(START), ..request(6) },
        Request { status: Status::Answered, ..request(7) },
        Request { status: Status::Closed, ..request(8) },
        Request { status: Status::Automatic, ..request(9) },
    ]));
    for first in ["#1 ", "#3 ", "#5 ", "#6 ", "#7 ", "#8 ", "#9 ", "#1 "] {
        seat.press("f");
        seat.shows(first);
    }
}

#[test]
fn counts_and_lists_follow_each_requests_readiness() {
    let mut seat = Seat::new();
    let triage = |seat: &mut Seat, id, is_ready| {
        let triage =
            Triage { is_ready, is_plausible: is_ready, ..Triage::from(&*suggestion(USUAL)) };
        seat.engine(EngineReport::Triaged(vec![(RequestId(id), triage)]));
    };
    triage(&mut seat, 2, false);
    seat.shows(" Ready 3 ");
    seat.shows("×3");
    seat.press("f");
    seat.shows("1 of 3");
    triage(&mut seat, 2, true);
    seat.shows("1 of 4");
    seat.press("d");
    triage(&mut seat, 1, false);
    seat.shows(" Ready 3 ");
}

#[test]
fn a_request_that_a_colleague_answers_stays_in_view_and_cannot_be_sent() {
    let mut seat = Seat::new();
    let owner = Some("Lee".to_owned());
    let answered = Request { status: Status::Answered, version: 1, owner, ..request(1) };
    seat.store(StoreReport::Changed(vec![answered]));
    seat.press("a");
    seat.shows("Lee got there first");
    assert!(seat.answers().is_empty());
    seat.press("j");
    seat.shows("1 of 3");
}

#[test]
fn an_escalation_needs_a_note_and_takes_a_target() {
    let mut seat = Seat::new();
    seat.press("x\r");
    seat.shows("The note is empty");
    seat.press("Dead\tr\r");
    assert_eq!(
        moves(&seat),
        [(1, Move::Escalate { to: Some("Repairs".into()), note: "Dead".into() })]
    );
}

#[test]
fn only_the_senders_own_requests_are_merged() {
    let mut seat = Seat::new();
    seat.press("m");
    seat.shows("no other open request");
    seat.store(StoreReport::Changed(vec![Request { id: RequestId(8), ..request(1) }]));
    seat.press("m\r");
    assert_eq!(moves(&seat), [(8, Move::Merge(RequestId(1)))]);
}

#[test]
fn a_held_key_does_not_close_the_whole_queue() {
    let mut seat = Seat::new();
    for _ in 0..20 {
        seat.hit('d');
        seat.wait(30);
    }
    assert_eq!(moves(&seat), [(1, Move::Close)]);
    seat.press("u");
    assert_eq!(seat.jobs().last(), Some(&StoreJob::Restore(vec![request(1).into()], None)));
}

#[test]
fn the_mouse_selects_requests_and_candidates() {
    let mut seat = Seat::new();
    mouse(&mut seat, MouseEventKind::Down(MouseButton::Left), 10, 19);
    mouse(&mut seat, MouseEventKind::ScrollDown, 10, 19);
    mouse(&mut seat, MouseEventKind::Down(MouseButton::Left), 10, 8);
    seat.shows("Sent-Pred, stock sentences · To: Lee Chan <customer3@example.com>");
}

#[test]
fn a_small_screen_gives_a_long_message_the_room() {
    let mut seat = Seat::empty(SETTINGS);
    let mut long = request(1);
    long.inquiry.text = (1..=12).map(|n| format!("Line {n} of it.\n\n")).collect();
    seat.store(StoreReport::Changed(vec![long, request(2)]));
    seat.engine(EngineReport::Suggested(RequestId(1), suggestion(USUAL)));
    for text in ["Line 1 of it.", "Line 12 of it.", "Sent-Hybrid", "reinstall", "Example Support"] {
        seat.shows(text);
    }
    seat.press("L");
    seat.shows("1 of 2");
}

#[test]
fn the_palette_finds_a_command_by_its_name_or_its_words() {
    let mut seat = Seat::new();
    seat.press(":close\r");
    assert_eq!(moves(&seat), [(1, Move::Close)]);
    seat.press("\x10hide later\r");
    seat.shows("Snooze");
    seat.press("\x1b:zzzz\r");
    seat.shows("No command has these words.");
    seat.press("\x1b:accept\r");
    seat.shows("Send this?");
    assert!(seat.answers().is_empty());
}

#[test]
fn a_changed_key_works_and_shows_in_the_footer_and_the_help() {
    let mut seat = Seat::with_settings("keys.accept = 'ctrl+a'");
    seat.shows("Ctrl+A accept");
    seat.press("a?");
    seat.shows("Ctrl+A     Send the reply");
    seat.press("q\x01");
    assert_eq!(seat.answers()[0].request.id, RequestId(1));
}

#[test]
fn an_idle_screen_sleeps() {
    let mut seat = Seat::new();
    seat.press("a");
    seat.wait(11_000);
    assert!(seat.app.next_wake().duration_since(seat.now).as_secs() >= 58);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_keys_at_any_size_panic_or_send_twice_or_send_a_slot(
        keys in "[aewsoAuDxzmnpcHO0-4jkfJKGy?/ <>*!:LS#P=é日\t\r\x1b\x1b\x13\x1a\x0e]{1,50}",
        width in 40_u16..200,
        height in 12_u16..60,
        click in (0_u16..200, 0_u16..60),
    ) {
        let mut seat = Seat::new();
        seat.resize(width, height);
        seat.press(&keys);
        mouse(&mut seat, MouseEventKind::Down(MouseButton::Left), click.0, click.1);
        seat.resize(50, 16);
        let mut answered = std::collections::HashSet::new();
        for answer in seat.answers() {
            prop_assert!(answered.insert(answer.request.id));
            prop_assert!(!answer.draft.text.contains("[[order number]]"));
        }
    }
}
