//! Threads, searching, and acting on several requests at once.

use replydesk::desk::{
    Advice, Author, Case, Move, Operation, Priority, SavedFilter, Status, Tag, ThreadMessage,
};
use replydesk::records::{Origin, Pair};

use super::*;

fn operations(seat: &Seat) -> Vec<(Vec<i64>, Operation)> {
    let operations = seat.jobs().filter_map(|job| match job {
        StoreJob::Operate(_, requests, it) => {
            Some((requests.iter().map(|one| one.id.0).collect(), it.clone()))
        }
        _ => None,
    });
    operations.collect()
}

#[test]
fn a_thread_reads_newest_first_and_is_then_seen() {
    let mut seat = Seat::empty("");
    let letter = |author, text: &str| ThreadMessage {
        author,
        content: Inquiry { text: text.into(), ..request(1).inquiry },
    };
    let thread = vec![
        letter(Author::Customer, "Third: still silent."),
        letter(Author::Staff, "Second: restart it."),
        letter(Author::Customer, "First: no sound."),
    ];
    seat.store(StoreReport::Changed(vec![Request { thread, ..request(1) }]));
    let screen = seat.terminal.backend().to_string();
    assert!(["Third", "Second", "First"].map(|word| screen.find(word).unwrap()).is_sorted());
    seat.press("d");
    assert!(seat.jobs().any(|job| *job == StoreJob::MarkSeen(RequestId(1))));
}

#[test]
fn a_search_narrows_the_list_reaches_finished_requests_and_can_be_saved() {
    let mut seat = Seat::new();
    seat.press("Sfrom:lee");
    seat.shows("Found 1");
    seat.press("\r");
    let Some(StoreJob::FindFinished(search)) = seat.jobs().last() else {
        panic!("the store was not asked")
    };
    let search = search.clone();
    seat.store(StoreReport::Found(vec![Request { status: Status::Answered, ..request(7) }]));
    seat.shows("1 of 2");
    seat.press("\x13Lee\r");
    assert_eq!(seat.jobs().last(), Some(&StoreJob::SetFilter("Lee".into(), Some(search.clone()))));
    seat.store(StoreReport::Filters(vec![SavedFilter { name: "Lee".into(), search }]));
    seat.store(StoreReport::Changed(vec![request(11)]));
    seat.shows(" Lee 2 ");
    seat.press("S older:x\r");
    seat.shows("not an age");
}

#[test]
fn what_is_selected_is_changed_in_one_step() {
    let mut seat = Seat::new();

    seat.press(" j ");
    seat.shows("2 requests selected");
    seat.press("#vip\rPu\rTLee\rd");
    let tag = Operation::Tag { add: Tag::list("vip").unwrap(), remove: Vec::new() };
    let expected = [
        tag,
        Operation::Prioritise(Priority::Urgent),
        Operation::Assign(Some("Lee".into())),
        Operation::Move(Move::Close),
    ];
    assert_eq!(operations(&seat), expected.map(|operation| (vec![1, 3], operation)));
    seat.shows("2 requests are closed. u undoes it.");
    seat.press("u");
    assert_eq!(seat.jobs().last(), Some(&StoreJob::Reverse(4)));
}

#[test]
fn nothing_out_of_sight_stays_selected() {
    let mut seat = Seat::new();
    seat.press("*Sfrom:ola\r#late\r");
    assert_eq!(operations(&seat)[0].0, [4]);
}

#[test]
fn a_space_between_stray_words_selects_nothing() {
    let mut seat = Seat::new();
    for key in "r d".chars() {
        seat.hit(key);
        seat.wait(120);
    }
    seat.shows("That looks like typing");
    assert!(!seat.jobs().any(|job| matches!(job, StoreJob::Move(..) | StoreJob::Operate(..))));
}

#[test]
fn one_edited_text_greets_each_customer_by_their_own_name() {
    let mut seat = Seat::new();
    seat.press("wHello Dana, it works again.\x1b j A");
    seat.shows("Hello [[customer name]], it works again.");
    seat.press(" Sorry!\x13");
    let members = [1, 3].map(|id| (Arc::new(request(id)), suggestion(USUAL)));
    seat.engine(EngineReport::Grouped(members.into()));
    seat.press("\x13y");
    let texts: Vec<_> = seat.answers().iter().map(|answer| answer.draft.text.clone()).collect();
    assert_eq!(texts, ["Hello Dana, it works again. Sorry!", "Hello Lee, it works again. Sorry!"]);
    seat.press("u");
    assert_eq!(seat.jobs().filter(|job| matches!(job, StoreJob::TakeBack(_))).count(), 2);
}

#[test]
fn a_text_does_not_go_to_the_members_of_a_cancelled_group() {
    let mut seat = Seat::new();
    seat.press("A\x1b j AIt works again.\x13");
    let members = |ids: &[i64]| {
        let members = ids.iter().map(|&id| (Arc::new(request(id)), suggestion(USUAL)));
        EngineReport::Grouped(members.collect())
    };
    seat.engine(members(&[1, 2, 3, 4]));
    seat.shows("0 of 0 ticked");
    seat.engine(members(&[1, 3]));
    seat.shows("2 of 2 ticked");
}

#[test]
fn like_requests_suggest_tags_and_a_target() {
    let mut seat = Seat::new();
    let advice = Advice { tags: Tag::list("audio").unwrap(), escalate_to: Some("Repairs".into()) };
    seat.store(StoreReport::Advice(RequestId(1), advice.clone()));
    seat.shows("Like requests were tagged audio and escalated to Repairs");
    seat.press("#\t\rx");
    assert_eq!(
        operations(&seat),
        [(vec![1], Operation::Tag { add: advice.tags, remove: Vec::new() })]
    );
    seat.shows("← Repairs →");
}

#[test]
fn the_soonest_due_comes_first_and_time_moves_the_counts() {
    let mut seat = Seat::new();
    seat.shows("2 overdue  2 due soon");
    seat.store(StoreReport::Changed(vec![Request { priority: Priority::Urgent, ..request(4) }]));
    seat.press("g");
    seat.shows("#4 Ola Berg");
    seat.wait(4 * 3_600_000);
    seat.shows("4 overdue");
}

#[test]
fn with_no_good_match_the_nearest_cases_stand_in_and_nothing_goes_in_one_key() {
    let mut seat = Seat::empty("");
    seat.store(StoreReport::Changed(vec![request(1)]));
    let guess = Suggestion { readiness: Readiness::NoMatch, ..(*suggestion(USUAL)).clone() };
    seat.engine(EngineReport::Suggested(RequestId(1), guess.into()));
    let inquiry = Inquiry { text: "My headphones crackle.".into(), ..Inquiry::default() };
    let pair = Pair {
        id: PairId(9),
        inquiry,
        response: "Hi Kim.".into(),
        origin: Origin::Imported,
        use_until: None,
        needs_quotes: false,
    };
    seat.engine(EngineReport::Nearest(
        RequestId(1),
        vec![Case { pair, reply: Some(reply("Try another socket.")) }],
    ));
    for text in ["No good match", "5 My headphones crackle.", "Try another socket."] {
        seat.shows(text);
    }
    assert!(!seat.terminal.backend().to_string().contains('★'));
    seat.press("a1a");
    seat.shows("probably beside the point");
    assert!(seat.answers().is_empty());
    seat.press("\x1b5\x13");
    assert_eq!(seat.answers()[0].draft.text, "Try another socket.");
}
