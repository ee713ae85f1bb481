//! What goes out, and what must not.

use super::*;

#[test]
fn one_key_sends_and_the_next_reply_is_already_there() {
    let mut seat = Seat::new();
    seat.press("a");
    let [answer] = seat.answers()[..] else { panic!("expected one answer") };
    assert_eq!(answer.draft.text, "Hello. Please reinstall the sound driver.");
    assert_eq!(answer.shown, Some(suggestion(USUAL)));
    seat.shows("Doc-Ret, a past reply · To: 山本 さくら <customer2@example.com>");
    seat.shows("storing 1 change");
    seat.store(StoreReport::Done(RequestId(1)));
    seat.shows("✓ #1 · u undoes, 10s");
}

#[test]
fn a_reply_to_a_no_reply_address_takes_a_second_key() {
    for keys in ["a", "e\x13"] {
        let (mut seat, mut robot) = (Seat::empty(SETTINGS), request(1));
        robot.inquiry.email = Some("no-reply@example.com".into());
        seat.store(StoreReport::Changed(vec![robot]));
        seat.engine(EngineReport::Suggested(RequestId(1), suggestion(USUAL)));
        seat.press(keys);
        seat.shows("Nobody may read mail to no-reply@example.com");
        assert!(seat.answers().is_empty());
        seat.press("y");
        assert_eq!(seat.answers().len(), 1);
    }
}

#[test]
fn a_draft_loses_the_copy_that_the_customer_has_dropped() {
    let (mut seat, mut asked) = (Seat::empty(SETTINGS), request(1));
    asked.envelope.cc = vec!["boss@example.com".into()];
    seat.store(StoreReport::Changed(vec![asked.clone()]));
    seat.press("wSorted.\x1b");
    seat.shows("boss@example.com");
    let latest_envelope = Some(Default::default());
    seat.store(StoreReport::Changed(vec![Request { version: 1, latest_envelope, ..asked }]));
    seat.press("a");
    assert_eq!(
        (&*seat.answers()[0].draft.text, &*seat.answers()[0].draft.options.cc),
        ("Sorted.", "")
    );
}

#[test]
fn a_held_key_sends_one_reply_whatever_its_repeat_settings() {
    for (delay, gap) in [(250, 30), (660, 40), (500, 500), (1000, 33), (1800, 120)] {
        let mut seat = Seat::new();
        seat.press("a");
        seat.wait(delay);
        for _ in 0..40 {
            seat.hit('a');
            seat.wait(gap);
        }
        seat.wait(2000);
        assert_eq!(seat.answers().len(), 1, "a delay of {delay} and a gap of {gap}");
    }
}

#[test]
fn deliberate_presses_each_send() {
    let mut seat = Seat::new();
    seat.press("aaa");
    seat.hit('q');
    let ids: Vec<_> = seat.answers().iter().map(|answer| answer.request.id.0).collect();
    assert_eq!(ids, [1, 2, 3]);
}

#[test]
fn a_key_typed_ahead_sends_nothing() {
    let mut seat = Seat::new();
    seat.press("j");
    seat.hit('a');
    seat.shows("Not sent");
    seat.press("\ta\t");
    seat.resize(20, 5);
    seat.press("a");
    assert!(seat.answers().is_empty());
}

#[test]
fn a_candidate_never_changes_under_the_finger() {
    let mut seat = Seat::new();
    seat.engine(EngineReport::Suggested(RequestId(1), suggestion("Newer words.")));
    seat.store(StoreReport::Changed(vec![Request { id: RequestId(9), ..Request::default() }]));
    seat.shows("Please reinstall");
    seat.shows("newer candidates");
    seat.press("ra");
    assert_eq!(seat.answers()[0].draft.text, "Newer words.");
}

#[test]
fn a_hold_takes_a_second_and_different_key() {
    let mut seat = Seat::new();
    seat.press("3aaa");
    seat.shows("Hold, claim or promise");
    assert!(seat.answers().is_empty());
    seat.press("o\t\t3d\ry");
    let follow_up = seat.answers()[0].draft.options.follow_up.unwrap();
    assert_eq!(follow_up.duration_since(START).as_hours(), 72);
}

#[test]
fn a_reply_too_long_for_the_screen_is_shown_whole_first() {
    let mut seat = Seat::new();
    let long = "Turn it off and on again. ".repeat(70) + "The end.";
    seat.engine(EngineReport::Suggested(RequestId(1), suggestion(&long)));
    seat.press("ray");
    assert!(seat.answers().is_empty());
    seat.shows("The end.");
    seat.press("y");
    assert_eq!(seat.answers().len(), 1);
}

#[test]
fn undo_takes_a_reply_back_only_in_time() {
    let mut seat = Seat::new();
    seat.press("au");
    assert_eq!(seat.jobs().last(), Some(&StoreJob::TakeBack(RequestId(1))));
    seat.press("a");
    seat.wait(10_000);
    seat.press("u");
    seat.shows("Too late");
    assert_eq!(seat.jobs().filter(|job| matches!(job, StoreJob::TakeBack(_))).count(), 1);
}

#[test]
fn a_refused_reply_comes_back_as_a_draft() {
    let mut seat = Seat::new();
    seat.press("wMine\x13");
    let draft = Box::new(seat.answers()[0].draft.clone());
    seat.store(StoreReport::Refused(RequestId(1), "the disk is full".into(), Some(draft)));
    seat.press("k");
    seat.shows("The disk is full; your text is kept");
    seat.shows("Your draft · To: Dana Ruiz <customer1");
}

#[test]
fn recipients_and_learning_can_be_set_but_not_to_nonsense() {
    let mut seat = Seat::new();
    seat.press("o\tboss\r");
    seat.shows("not a list of e-mail addresses");
    seat.press("@example.com\t\tn\r");
    seat.shows("Cc: boss@example.com");
    seat.press("2a");
    let options = &seat.answers()[0].draft.options;
    assert_eq!((options.cc.as_str(), options.learn), ("boss@example.com", false));
}

#[test]
fn a_group_gets_its_own_replies_and_held_ones_wait_to_be_ticked() {
    let texts = ["Hi Dana.", "Hi Sakura.", "Hi Lee, refunded.", "Hi [[order number]]."];
    for (keys, sent) in
        [("y\x13y", &texts[..2]), ("jj* G* \x13y", &texts[..2]), ("jj*\x13y", &texts[..3])]
    {
        let mut seat = Seat::new();
        seat.press("A");
        let members = (1..).zip(texts).map(|(id, text)| (request(id).into(), suggestion(text)));
        seat.engine(EngineReport::Grouped(members.collect()));
        seat.shows("2 of 4 ticked");
        seat.press(keys);
        let answers = seat.answers();
        assert_eq!(answers.iter().map(|one| one.draft.text.as_str()).collect::<Vec<_>>(), sent);
        assert_eq!(answers[1].draft.options.to, "customer2@example.com");
    }
}

#[test]
fn a_withdrawn_candidate_cannot_be_sent() {
    let mut seat = Seat::new();
    seat.press("3a");
    seat.shows("Send this?");
    seat.engine(EngineReport::Withdrawn);
    seat.shows("has changed what is suggested");
    seat.press("ya");
    assert!(seat.answers().is_empty());
    seat.engine(EngineReport::Suggested(RequestId(1), suggestion("Use the new driver.")));
    seat.press("ka");
    assert_eq!(seat.answers()[0].draft.text, "Use the new driver.");
}

#[test]
fn a_candidate_withdrawn_in_the_editor_does_not_outlast_it() {
    let mut seat = Seat::new();
    seat.press("e");
    seat.engine(EngineReport::Withdrawn);
    seat.engine(EngineReport::Suggested(RequestId(1), suggestion("Use the new driver.")));
    seat.press("\x1ba");
    assert_eq!(seat.answers()[0].draft.text, "Use the new driver.");
}

#[test]
fn words_typed_with_no_editor_open_are_no_commands() {
    let mut seat = Seat::new();
    seat.wait(1000);
    for key in "We are done, and x.".chars() {
        seat.wait(120);
        seat.hit(key);
    }
    seat.shows("no editor is open");
    assert!(seat.jobs().all(|job| matches!(job, StoreJob::Details(_))));
    seat.press("a");
    assert_eq!(seat.answers().len(), 1);
}

#[test]
fn a_request_that_a_colleague_claimed_first_is_passed_by() {
    let claimed = |id| {
        let claim = replydesk::desk::Claim { operator: "Bo".into(), until: Timestamp::MAX };
        StoreReport::Changed(vec![Request { claim: Some(claim), ..request(id) }])
    };
    let mut seat = Seat::new();
    seat.press("a");
    seat.store(claimed(2));
    seat.shows("#3 Lee Chan");
    seat.press("kw");
    seat.shows("Bo is working on #2; t takes it over.");
    seat.store(claimed(2));
    seat.shows("#2 ");
}
