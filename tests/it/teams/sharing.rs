//! Claims, and races between operators.

use std::{sync::Arc, thread};

use jiff::{SignedDuration, Timestamp};
use replydesk::{
    desk::{Answer, Basis, CLAIM_TERM, Draft, Move, Options, RequestId},
    store::{Store, postgres_url},
};

use super::*;

pub fn of_simultaneous_accepts_one_wins(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound")]);
    let accept = |name: &str| {
        let file = desk.file(name, format!("Written by {name}."));
        desk.command(&["--operator", name, "accept", "1", "--text-file", &file]).output().unwrap()
    };
    let names = ["Ana", "Bo", "Cy", "Di", "Ed", "Flo"];
    let outputs = thread::scope(|scope| {
        names.map(|name| scope.spawn(move || accept(name))).map(|one| one.join().unwrap())
    });
    let (won, lost): (Vec<_>, Vec<_>) =
        names.iter().zip(outputs).partition(|(_, output)| output.status.success());
    assert_eq!((won.len(), desk.outbox().len(), desk.count("pairs")), (1, 1, 1));
    for (name, output) in lost {
        let told = String::from_utf8(output.stderr).unwrap();
        assert!(told.contains(&format!("answered by {}", won[0].0)), "{told}");
        let drafts = block_on(async { seat(desk, name).await.drafts().await.unwrap() });
        assert_eq!(drafts[0].1.text, format!("Written by {name}."));
    }
}

pub fn a_claim_keeps_others_off_until_it_lapses_or_is_taken_over(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound"), ("b@example.com", "No picture")]);
    desk.ok(&["assign", "2", "Bo"]);
    assert!(desk.ok(&["queue"]).contains("No picture  [Bo]"));
    block_on(async {
        let (ana, bo) = (seat(desk, "Ana").await, seat(desk, "Bo").await);
        let (id, now) = (RequestId(1), Timestamp::now());
        assert!(ana.claim(id, now).await.unwrap() && !bo.claim(id, now).await.unwrap());
        bo.housekeeper().run(now + CLAIM_TERM).await.saved.unwrap();
        assert_eq!(bo.request(id).await.unwrap().claim, None);

        assert!(ana.claim(id, now + SignedDuration::from_hours(1)).await.unwrap());
        let request = Arc::new(bo.request(id).await.unwrap());
        let mut draft = Draft::new(Basis::default(), Options::for_request(&request, bo.settings()));
        draft.text = "Turn it up.".into();
        let answer = Answer { request, draft, shown: None };
        let refusal = bo.answer(&answer, SignedDuration::ZERO).await.unwrap_err().to_string();
        assert!(refusal.contains("Ana is working on request #1"), "{refusal}");
        assert_eq!(bo.take_over(id).await.unwrap().as_deref(), Some("Ana"));
        bo.answer(&answer, SignedDuration::ZERO).await.unwrap();
        assert!(!ana.claim(id, now).await.unwrap());
    });
}

pub fn of_simultaneous_claims_one_wins_and_every_seat_hears(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound"), ("b@example.com", "No picture")]);
    block_on(async {
        let seats = [seat(desk, "Ana").await, seat(desk, "Bo").await, seat(desk, "Cy").await];
        let (id, mut since) = (RequestId(1), seats[0].changes(None).await.unwrap().0);
        for _ in 0..20 {
            let claims = seats.iter().map(|seat| seat.claim(id, Timestamp::now()));
            let claims = futures_util::future::try_join_all(claims);
            let (won, noted) = tokio::join!(claims, seats[0].note(RequestId(2), "Meanwhile"));
            let (won, ()) = (won.unwrap(), noted.unwrap());
            assert_eq!(won.iter().filter(|&&has_won| has_won).count(), 1);
            let winner = &seats[won.iter().position(|&has_won| has_won).unwrap()];
            let (claimed, changed) = seats[0].changes(Some(since)).await.unwrap();
            assert_eq!(changed[0].claim.as_ref().unwrap().operator, winner.operator());

            winner.release(id).await.unwrap();
            let (released, changed) = seats[0].changes(Some(claimed)).await.unwrap();
            assert_eq!(changed[0].claim, None);
            since = released;
        }
        assert!(seats[0].claim(id, Timestamp::now()).await.unwrap());
        for (seat, is_still_claimed) in [(&seats[1], true), (&seats[0], false)] {
            seat.assign(id, Some("Cy")).await.unwrap();
            assert_eq!(seat.request(id).await.unwrap().claim.is_some(), is_still_claimed);
        }
    });
}

pub fn two_requests_cannot_be_merged_into_each_other(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound"), ("a@example.com", "Still no sound")]);
    block_on(async {
        let (ana, bo) = (seat(desk, "Ana").await, seat(desk, "Bo").await);
        let [first, second] = &ana.waiting_requests().await.unwrap()[..] else { panic!("not two") };
        let (forth, back) = (Move::Merge(second.id), Move::Merge(first.id));
        let (ours, theirs) =
            tokio::join!(ana.apply(first, &forth, None), bo.apply(second, &back, None));
        assert_ne!(ours.is_ok(), theirs.is_ok());
    });
    assert_eq!(desk.count("open"), 1);
}

pub fn a_screen_claims_what_it_shows_and_follows_its_colleagues(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound"), ("b@example.com", "No picture")]);
    let mut ana = open_screen(desk, "Ana");
    ana.expect("#1 a@");
    while desk.json(&["queue"])[0]["claimed_by"] != "Ana" {}
    assert!(desk.fails(&["close", "1"]).contains("Ana is working on request #1"));

    let mut bo = open_screen(desk, "Bo");
    bo.expect("#2 b@");
    bo.send("k");
    bo.expect("Ana is working on it");
    bo.send("t");
    ana.expect("Bo has taken #1 over");
    bo.send("TAna\r");
    bo.expect("Ana has it");
    bo.send("q");
    assert!(bo.finish());

    ana.expect("Yours");
    ana.send("wPrivate words");
    ana.expect("Private words");
    desk.ok(&["forget", "a@example.com", "--yes"]);
    ana.expect("#1 is no longer on this desk");
    ana.send("\x03");
    assert!(ana.finish());
    assert!(desk.json(&["queue"])[0]["claimed_by"].is_null());
    assert!(tables(desk).iter().all(|(_, rows)| !rows.contains("Private words")));
}

pub fn a_lease_has_one_holder(desk: &Fixture) {
    desk.ok(&["status"]);
    block_on(async {
        let store = match &desk.server {
            Some(server) => {
                let url = postgres_url(&server.url()).unwrap();
                Store::open_postgres(url, Some(postgres::PASSWORD)).await
            }
            None => Store::open_sqlite(&desk.desk().join("desk.sqlite")).await,
        };
        let (store, at) = (store.unwrap(), |second| Timestamp::from_second(second).unwrap());
        let take = async |holder, now| {
            store.take_lease("send", holder, at(now), at(now + 60)).await.unwrap()
        };
        let (first, second) = tokio::join!(take("a", 0), take("b", 0));
        assert!(first != second && !take("c", 59).await && take("c", 60).await);
    });
}

#[test]
fn a_folder_set_up_for_a_group_has_files_that_the_group_can_write() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Fixture::on_sqlite();
    desk.configure("");
    fs::set_permissions(desk.desk(), fs::Permissions::from_mode(0o2770)).unwrap();
    desk.receive(&[("a@example.com", "No sound"), ("b@example.com", "No picture")]);
    answer(&desk, "1", "Turn it up.");
    desk.ok(&["forget", "b@example.com", "--yes"]);
    desk.ok(&["train"]);
    for entry in walkdir::WalkDir::new(desk.desk()).into_iter().map(Result::unwrap) {
        let mode = entry.path().metadata().unwrap().permissions().mode();
        assert!(mode & 0o066 == 0o060 || entry.file_name() == "config.toml", "{entry:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn a_reply_is_saved_on_the_machine_where_it_was_written() {
    let desk = Fixture::on_postgres();
    desk.receive(&[("a@example.com", "No sound"), ("b@example.com", "No picture")]);
    block_on(async {
        let here = seat(&desk, "Ana").await;
        let folder = desk.home().join("far");
        let far = Desk::open(&folder, Some(desk.personal_settings()), None).await.unwrap();
        let answer = async |id| {
            let request = Arc::new(here.request(RequestId(id)).await.unwrap());
            let blank =
                Draft::new(Basis::default(), Options::for_request(&request, here.settings()));
            let answer = Answer {
                request,
                draft: Draft { text: "Turn it up.".into(), ..blank },
                shown: None,
            };
            here.answer(&answer, SignedDuration::ZERO).await.unwrap().unwrap()
        };
        let file = answer(1).await;
        assert!(far.housekeeper().run(Timestamp::now()).await.saved.unwrap().is_empty());
        assert!(far.outbox().next_due().await.unwrap() > Some(Timestamp::now()));
        assert_eq!(here.housekeeper().run(Timestamp::now()).await.saved.unwrap(), [file]);

        answer(2).await;
        let next_day = Timestamp::now() + SignedDuration::from_hours(25);
        assert_eq!(far.housekeeper().run(next_day).await.saved.unwrap().len(), 1);
    });
}
