//! The editor, drafts, sentences and reusing a past reply.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use replydesk::{
    desk::Case,
    records::{Origin, Pair},
};

use super::*;

#[test]
fn a_draft_is_saved_as_it_is_typed_and_undone_by_words() {
    let mut seat = Seat::new();
    seat.press("wGood day");
    assert_eq!(seat.draft(), Some("Good day"));
    seat.event(Event::Terminal(Input::Paste(",\r\n\x07Dana".into())));
    assert_eq!(seat.draft(), Some("Good day,\nDana"));
    seat.press("\x1a\x1a");
    assert_eq!(seat.draft(), Some("Good "));
    seat.press("\x19!\x1bjk");
    seat.shows("Good day!");
}

#[test]
fn an_untouched_editor_leaves_no_draft() {
    let mut seat = Seat::new();
    seat.press("e\x1bw\x1b");
    assert_eq!(seat.draft(), None);
    seat.shows("Please reinstall");
}

#[test]
fn a_replaced_or_discarded_draft_can_be_had_back() {
    let mut seat = Seat::new();
    seat.press("wMine\x1b3e!\x1bu");
    assert_eq!(seat.draft(), Some("Mine"));
    seat.press("D");
    assert_eq!(seat.draft(), None);
    seat.press("u");
    assert_eq!(seat.draft(), Some("Mine"));
}

#[test]
fn an_erased_requests_draft_does_not_come_back_on_another() {
    let mut seat = Seat::new();
    seat.press("wDear Dana\x1bDj");
    seat.store(StoreReport::Reloaded((2..=4).map(request).collect()));
    seat.press("u");
    seat.shows("#1 is not in the queue");
    assert_eq!(seat.draft(), None);
}

#[test]
fn a_click_that_overtakes_the_editor_does_not_hand_its_text_on() {
    let mut seat = Seat::new();
    seat.store(StoreReport::Changed(vec![Request { owner: Some("Sam".into()), ..request(3) }]));
    seat.press("wDear Dana\x1b");
    let header = seat.terminal.backend().to_string();
    let click = MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column: header.find("Mine").unwrap() as u16,
        row: 0,
        modifiers: KeyModifiers::NONE,
    };
    seat.wait(1000);
    // No drawing comes between the two, so the tabs can still be clicked.
    seat.app.handle(Event::Terminal(Input::Key(KeyCode::Char('e').into())), seat.now);
    seat.event(Event::Terminal(Input::Mouse(click)));
    seat.shows("#3 Lee Chan");
    seat.hit('.');
    assert!(!seat.jobs().any(|job| matches!(job, StoreJob::SetDraft(RequestId(3), _))));
}

#[test]
fn accepting_opens_the_editor_on_an_unfilled_slot() {
    let mut seat = Seat::new();
    seat.press("4a");
    for _ in 0..5 {
        seat.wait(40);
        seat.hit('a');
    }
    seat.press("\x13");
    seat.shows("still holds [[order number]]");
    seat.press("A-17\x13");
    assert_eq!(seat.answers()[0].draft.text, "Send A-17.");
}

#[test]
fn a_slot_survives_the_outside_editor() {
    let mut seat = Seat::new();
    seat.press("4E");
    assert_eq!(seat.effects.last(), Some(&Effect::EditOutside("Send [[order number]].".into())));
    seat.event(Event::Edited(Ok("Kindly send [[order\nnumber]].\n".into())));
    seat.press("\x13");
    assert!(seat.answers().is_empty());
    seat.event(Event::Edited(Ok("Kindly send [[it]].\n".into())));
    seat.press("\x13");
    assert_eq!(seat.answers()[0].draft.text, "Kindly send [[it]].");
}

#[test]
fn a_sentence_pulled_in_brings_its_hold() {
    let mut seat = Seat::new();
    seat.press("sjj j \r");
    assert_eq!(seat.draft(), Some("Hello. We have refunded you."));
    seat.press("a");
    seat.shows("Hold, claim or promise");
}

#[test]
fn a_hit_is_used_with_its_slots_applied_and_stale_hits_are_dropped() {
    let case = |reused: &str| Case {
        pair: Pair {
            id: PairId(3),
            inquiry: request(3).inquiry,
            response: "Hi Lee, unmute it.".into(),
            origin: Origin::Imported,
            use_until: None,
            needs_quotes: false,
        },
        reply: Some(reply(reused)),
    };
    let mut seat = Seat::new();
    seat.press("/qj");
    seat.engine(EngineReport::Cases(
        Some("qj".into()),
        Some(RequestId(1)),
        vec![case("Hi Dana, unmute it.")],
    ));
    seat.engine(EngineReport::Cases(
        Some("qj".into()),
        Some(RequestId(4)),
        vec![case("Hi Ola, unmute it.")],
    ));
    seat.engine(EngineReport::Cases(Some("q".into()), Some(RequestId(1)), vec![case("Stale.")]));
    seat.press("\r\x13");
    assert_eq!(seat.answers()[0].draft.text, "Hi Dana, unmute it.");
}
