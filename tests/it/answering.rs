//! A reply's life, through the library: undo, races, follow-ups and wording that expires.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use replydesk::desk::{Answer, Basis, Desk, DeskError, Draft, Move, Options, RequestId};

use crate::fixture::Fixture;

const MINUTE: SignedDuration = SignedDuration::from_mins(1);
const FIRST: RequestId = RequestId(1);
const OUTAGE: &str = "The portal shows a gateway error.";

fn fixture() -> Fixture {
    let fixture = Fixture::empty();
    fixture.receive(&[("a@example.com", OUTAGE), ("b@example.com", OUTAGE)]);
    fixture
}

async fn seat(fixture: &Fixture, operator: &str) -> Desk {
    Desk::open(&fixture.desk(), Some(fixture.personal_settings()), Some(operator.into()))
        .await
        .unwrap()
}

async fn answer(desk: &Desk, id: RequestId) -> Answer {
    let request = Arc::new(desk.request(id).await.unwrap());
    let blank = Draft::new(Basis::default(), Options::for_request(&request, desk.settings()));
    Answer { request, draft: Draft { text: "The portal is down.".into(), ..blank }, shown: None }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_taken_back_is_neither_saved_nor_learned() {
    let fixture = fixture();
    let desk = seat(&fixture, "Sam").await;
    let sent = answer(&desk, FIRST).await;
    desk.answer(&sent, MINUTE).await.unwrap();
    assert_eq!((fixture.count("pairs"), fixture.count("open")), (0, 1));
    assert!(seat(&fixture, "Lee").await.take_back(FIRST).await.is_err());

    assert_eq!(desk.take_back(FIRST).await.unwrap(), sent.draft);
    assert!(desk.housekeeper().run(Timestamp::now() + MINUTE).await.saved.unwrap().is_empty());
    assert_eq!((fixture.count("pairs"), fixture.count("open")), (0, 2));
    assert_eq!(desk.drafts().await.unwrap(), [(FIRST, sent.draft)]);
    desk.answer(&answer(&desk, FIRST).await, SignedDuration::ZERO).await.unwrap();
    assert_eq!((fixture.count("pairs"), fixture.outbox().len()), (1, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_left_pending_is_saved_once_by_whoever_comes_next() {
    let fixture = fixture();
    let (sam, lee) = (seat(&fixture, "Sam").await, seat(&fixture, "Lee").await);
    sam.answer(&answer(&sam, FIRST).await, MINUTE).await.unwrap();
    let later = Timestamp::now() + MINUTE;
    let (mut sams, mut lees) = (sam.housekeeper(), lee.housekeeper());
    let (ours, theirs) = tokio::join!(sams.run(later), lees.run(later));
    assert_eq!(ours.saved.unwrap().len() + theirs.saved.unwrap().len(), 1);
    assert_eq!((fixture.count("pairs"), fixture.outbox().len()), (1, 1));
    assert!(matches!(sam.take_back(FIRST).await, Err(DeskError::TooLate(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_answers_one_wins_and_the_other_is_told_who() {
    let fixture = fixture();
    let (sam, lee) = (seat(&fixture, "Sam").await, seat(&fixture, "Lee").await);
    let late = answer(&lee, FIRST).await;
    sam.answer(&answer(&sam, FIRST).await, SignedDuration::ZERO).await.unwrap();
    let told = lee.answer(&late, SignedDuration::ZERO).await.unwrap_err().to_string();
    assert!(told.contains("answered by Sam"), "{told}");
    assert_eq!((fixture.count("pairs"), fixture.outbox().len()), (1, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_survives_an_outbox_that_cannot_be_written() {
    let fixture = fixture();
    let desk = seat(&fixture, "Sam").await;
    std::fs::write(desk.outbox().folder(), "in the way").unwrap();
    desk.answer(&answer(&desk, FIRST).await, SignedDuration::ZERO).await.unwrap();
    assert!(desk.housekeeper().run(Timestamp::now()).await.saved.is_err());
    assert_eq!(fixture.count("unsaved"), 1);
    std::fs::remove_file(desk.outbox().folder()).unwrap();
    assert_eq!((fixture.count("unsaved"), fixture.outbox().len()), (0, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn snoozes_and_follow_ups_come_back_on_time() {
    let fixture = fixture();
    let desk = seat(&fixture, "Sam").await;
    let now = Timestamp::now();
    let mut promise = answer(&desk, FIRST).await;
    promise.draft.options.follow_up = Some(now + MINUTE * 20);
    desk.answer(&promise, SignedDuration::ZERO).await.unwrap();
    let other = desk.request(RequestId(2)).await.unwrap();
    desk.apply(&other, &Move::Snooze(now + MINUTE * 10), None).await.unwrap();
    for (minutes, waiting) in [(5, 0), (15, 1), (25, 2)] {
        desk.housekeeper().run(now + MINUTE * minutes).await.saved.unwrap();
        assert_eq!(desk.waiting_requests().await.unwrap().len(), waiting);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_made_from_wording_that_expires_expires_with_it() {
    let fixture = fixture();
    let desk = seat(&fixture, "Sam").await;
    let mut notice = answer(&desk, FIRST).await;
    notice.draft.options.use_until = Some(Timestamp::now() + MINUTE * 60);
    desk.answer(&notice, SignedDuration::ZERO).await.unwrap();
    fixture.ok(&["accept", "2", "--method", "doc-ret", "--yes"]);
    let [first, second] = &desk.pairs().await.unwrap()[..] else { panic!("expected two pairs") };
    assert!(first.use_until.is_some() && first.use_until == second.use_until);
}
