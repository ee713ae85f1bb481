//! A team's day on the command line: conversations, labels, deadlines, bulk and the figures.

use jiff::{SignedDuration, Timestamp};
use replydesk::desk::{Move, Operation, RequestId};
use serde_json::Value;

use super::*;
use crate::fixture::{PASSWORD_REPLY, PASSWORD_REQUEST};

fn ids(desk: &Fixture, words: &[&str]) -> Vec<i64> {
    let rows = desk.json(&[&["queue"], words].concat());
    rows.iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

fn ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

/// Requests 1 to 4 have waited 30, 20, 5 and 1 hours.
fn receive_four(desk: &Fixture) {
    let rows = [
        (30, "Dana Ruiz", "Please send a copy of my invoice."),
        (20, "Jürgen Groß", "Die Rückgabe von order 7731042 klappt nicht."),
        (5, "Lee Chan", "The battery is swollen."),
        (1, "Ola Berg", "Can you send a copy of the invoice?"),
    ];
    let rows = rows.map(|(hours, name, text)| {
        json!({"date": ago(hours), "customer": name, "email": format!("c{hours}@x.example"), "request": text})
    });
    desk.ok(&["receive", &desk.lines("four.jsonl", &rows)]);
}

fn mail(from: &str, id: &str, hours: i64, headers: &str, text: &str) -> String {
    let date =
        jiff::fmt::rfc2822::to_string(&ago(hours).to_zoned(jiff::tz::TimeZone::UTC)).unwrap();
    format!(
        "From {from} Sat Jan  1 19:11:56 2022\nFrom: {from}\nDate: {date}\nSubject: Help\n\
         Message-ID: <{id}@x>\n{headers}\n{text}\n\n"
    )
}

pub fn files_are_threaded_into_one_row_each(desk: &Fixture) {
    let (first, later) = ("To: desk@x.example\n", "To: desk@x.example\nIn-Reply-To: <a1@x>\n");
    let archive = "References: <gone@x>\n";
    let mails = [
        mail("a@x.example", "a2", 4, later, "This is fraud, and my lawyer agrees."),
        mail("a@x.example", "a1", 5, first, "Where is it?"),
        mail("stranger@x.example", "s1", 3, later, "Unrelated."),
        mail("p@x.example", "p1", 2, archive, "On the list."),
        mail("q@x.example", "q1", 1, archive, "Me too."),
    ];
    let file = desk.file("new.mbox", mails.concat());
    let tally = &desk.json(&["receive", &file])[0];
    assert_eq!((&tally["added"], &tally["joined"]), (&json!(5), &json!(2)));
    let rows = desk.json(&["queue"]);
    let rows: Vec<_> = rows
        .iter()
        .map(|row| (row["text"].as_str().unwrap(), row["messages"].as_i64().unwrap()))
        .collect();
    assert_eq!(rows, [("Where is it?", 2), ("Unrelated.", 1), ("On the list.", 2)]);
    assert!(desk.ok(&["queue"]).starts_with("     1  sensitive"));
    assert_eq!(ids(desk, &["--all", "--search", "lawyer"]), [1]);
    block_on(async {
        let seat = seat(desk, "Sam").await;
        let all = seat.waiting_requests().await.unwrap();
        for _ in 0..2 {
            let (first, close) = ([&all[0]], Operation::Move(Move::Close));
            let applied = seat.bulk().apply_to_read(&first, &close).await.unwrap();
            assert!(
                applied.done.is_empty() && applied.complaint().unwrap().contains("wrote again")
            );
        }
    });
    let shown = desk.ok(&["show", "1"]);
    assert!(shown.find("lawyer").unwrap() < shown.find("Where is it?").unwrap());
    assert_eq!(desk.json(&["receive", &file])[0]["known"], 5);
}

#[test]
fn two_forwarded_customers_with_one_subject_stay_apart() {
    let desk = Fixture::empty();
    let forward = |name: &str| {
        let text = format!(
            "---------- Forwarded message ---------\nFrom: {name}@home.example\n\
             Date: Tue, 4 Mar 2025 at 09:12\nSubject: Lamp\nTo: ana@x.example\n\nIt is {name}'s lamp."
        );
        let headers = format!("To: desk@x.example\nReferences: <{name}@home.example>\n");
        mail("ana@x.example", name, 1, &headers, &text)
            .replace("Subject: Help", "Subject: Fwd: Lamp")
    };
    let file = desk.file("forwards.mbox", forward("dana") + &forward("lee"));
    desk.ok(&["receive", &file, "--staff", "@x.example"]);
    let rows = desk.json(&["queue"]);
    let senders: Vec<_> = rows.iter().map(|row| row["from"].as_str().unwrap()).collect();
    assert_eq!(senders, ["dana@home.example", "lee@home.example"]);
}

#[test]
fn suggestions_read_the_whole_conversation() {
    let desk = Fixture::with_history();
    let receive = |from: &str, id: &str, hours, parent: &str, text: &str| {
        let cited =
            if parent.is_empty() { String::new() } else { format!("In-Reply-To: <{parent}@x>\n") };
        let mail = mail(from, id, hours, &format!("To: desk@x.example\n{cited}"), text);
        desk.ok(&["receive", &desk.file("one.mbox", mail)]);
    };
    let suggestion = |id: &str| desk.json(&["show", id])[0]["suggestion"].clone();
    let holds = |suggestion: &Value| suggestion["candidates"][0]["holds"].to_string();

    receive("a@x.example", "a1", 9, "", "Hello?");
    receive("a@x.example", "a2", 8, "a1", PASSWORD_REQUEST);
    assert!(suggestion("1")["reply"].as_str().unwrap().contains(PASSWORD_REPLY));

    receive("b@x.example", "b1", 9, "", "This is fraud, and my lawyer agrees.");
    desk.ok(&["tag", "3", "--add", "legal"]);
    desk.ok(&[
        "accept",
        "3",
        "--yes",
        "--no-learn",
        "--text-file",
        &desk.file("reply.txt", PASSWORD_REPLY),
    ]);
    receive("b@x.example", "b2", -1, "b1", PASSWORD_REQUEST);
    let again = suggestion("4");
    assert_eq!(again["ready"], false);
    assert!(holds(&again).contains("sensitive") && holds(&again).contains("repeat"), "{again}");
    assert_eq!(ids(&desk, &["--tag", "legal"]), [4]);
}

pub fn requests_are_labelled_found_and_sorted(desk: &Fixture) {
    receive_four(desk);
    assert_eq!((desk.count("overdue"), desk.count("due_soon")), (1, 1));
    desk.ok(&["priority", "3", "urgent"]);
    assert_eq!((desk.count("overdue"), ids(desk, &[])), (2, vec![1, 3, 2, 4]));
    assert_eq!(ids(desk, &["--sort", "priority"]), [3, 1, 2, 4]);
    let due: Timestamp = serde_json::from_value(desk.json(&["queue"])[3]["due"].clone()).unwrap();
    assert_eq!((ago(0).duration_until(due).as_mins() + 30) / 60, 23);

    desk.ok(&["tag", "1", "2", "--add", "Billing", "--add", "new"]);
    assert_eq!(
        desk.json(&["tag", "2", "--add", "BILLING", "--remove", "new"])[0]["tags"],
        json!(["Billing"])
    );
    desk.ok(&["assign", "2", "3", "Sam"]);
    assert!(desk.fails(&["tag", "4", "99", "--add", "new"]).contains("#99"));
    assert!(desk.fails(&["assign", "2", "3", "4"]).contains("name"));
    assert_eq!(ids(desk, &["--tag", "billing"]), [1, 2]);
    desk.ok(&["escalate", "1", "--to", "Accounts", "--note", "Lost."]);
    assert_eq!(
        desk.json(&["show", "4"])[0]["like_requests"],
        json!({"tags": ["Billing", "new"], "escalate_to": "Accounts"})
    );
    for (search, found) in [
        ("RÜCKGABE", &[2][..]),
        ("owner:sam older:10h", &[2]),
        ("-tag:billing", &[3, 4]),
        ("invoice", &[4]),
        ("invoice is:any", &[4, 1]),
        ("from:lee", &[3]),
        ("100%' OR 1=1 --", &[]),
    ] {
        assert_eq!(ids(desk, &["--search", search]), found, "{search}");
    }
    desk.ok(&["filter", "save", "Sam's", "owner:sam"]);
    assert_eq!(ids(desk, &["--filter", "sam's", "--operator", "Lee"]), [3, 2]);
    desk.ok(&["filter", "remove", "SAM'S"]);
    assert!(desk.fails(&["queue", "--filter", "Sam's"]).contains("no filter"));
}

pub fn one_undo_takes_back_a_whole_command(desk: &Fixture) {
    receive_four(desk);
    desk.ok(&["tag", "1", "--add", "old"]);
    let before = desk.json(&["queue"]);
    for command in [
        &["close", "1", "2", "3"][..],
        &["snooze", "1", "2", "friday"],
        &["assign", "1", "4", "Lee"],
        &["tag", "1", "2", "--add", "old,new"],
        &["priority", "2", "4", "low"],
    ] {
        desk.ok(command);
        assert_ne!(desk.json(&["queue"]), before);
        assert!(desk.fails(&["undo", "--operator", "Lee"]).contains("no change"));
        desk.ok(&["undo"]);
        assert_eq!(desk.json(&["queue"]), before, "{command:?}");
        desk.fails(&["undo"]);
    }
    desk.ok(&["close", "1", "2"]);
    desk.ok(&["reopen", "1", "--operator", "Lee"]);
    answer_as(desk, "1", "Lee");
    assert!(desk.fails(&["undo"]).contains("answered by Lee"));
    assert_eq!(ids(desk, &[]), [2, 3, 4]);
    desk.ok(&["close", "2"]);
    answer(desk, "3", "Done.");
    assert!(desk.fails(&["undo"]).contains("no change"));
}

pub fn an_undo_puts_back_duplicates_and_counts_no_reply(desk: &Fixture) {
    desk.receive(&["No sound", "Still none", "Hello?"].map(|text| ("a@x.example", text)));
    desk.ok(&["merge", "3", "--into", "2"]);
    let before = desk.json(&["queue", "--all"]);
    for command in [&["merge", "2", "--into", "1"][..], &["reopen", "3"]] {
        desk.ok(command);
        desk.ok(&["undo"]);
        assert_eq!(desk.json(&["queue", "--all"]), before, "{command:?}");
    }
    answer(desk, "1", "Turn it up.");
    desk.ok(&["reopen", "1"]);
    desk.ok(&["undo"]);
    let request = block_on(async { seat(desk, "Sam").await.request(RequestId(1)).await.unwrap() });
    assert_eq!(request.replies, 1);
}

pub fn a_reply_that_never_went_is_not_in_the_conversation(desk: &Fixture) {
    // Nothing here sends, so no server is needed.
    desk.configure("desk.address = 'desk@x.example'\nsmtp.host = 'localhost'");
    desk.receive(&[("a@x.example", "No sound")]);
    answer(desk, "1", "Turn it up.");
    assert_eq!(desk.json(&["queue", "--all"])[0]["messages"], 2);
    desk.ok(&["outbox", "--cancel", "1"]);
    let again = mail("a@x.example", "a2", 0, "To: desk@x.example\n", "Still none.");
    desk.ok(&["receive", &desk.file("again.mbox", again)]);
    desk.ok(&["merge", "2", "--into", "1"]);
    let shown = desk.ok(&["show", "1"]);
    assert!(shown.contains("Still none.") && !shown.contains("(the desk)"), "{shown}");
}

fn answer_as(desk: &Fixture, id: &str, operator: &str) {
    desk.ok(&[
        "accept",
        id,
        "--operator",
        operator,
        "--text-file",
        &desk.file("reply.txt", format!("Case{id}.")),
    ]);
}

pub fn one_text_answers_many_and_passes_on_nothing(desk: &Fixture) {
    receive_four(desk);
    desk.configure("sending.undo_seconds = 600");
    let accept = |text: &str| {
        ["accept", "1", "2", "--text-file", &desk.file("all.txt", text)].map(str::to_owned)
    };
    let refusal = |text| desk.fails(&accept(text).each_ref().map(String::as_str));
    assert!(refusal("Order 7731042 is late.").contains("#1"));
    assert!(refusal("Hello Dana, it is late.").contains("#2"));
    assert!(refusal("Order [[order number]] is late.").contains("[[order number]]"));
    let words = accept("Hello [[customer name]],\n\nIt works again.");
    let words = words.each_ref().map(String::as_str);
    desk.ok(&words);
    desk.ok(&["undo"]);
    assert_eq!((desk.count("open"), desk.outbox().len()), (4, 0));
    desk.configure("sending.undo_seconds = 0");
    desk.ok(&words);
    assert_eq!((desk.count("open"), desk.count("pairs")), (2, 1));
    let first = &desk.outbox()[0];
    assert!(
        first.contains("Hello Dana,") && first.contains("Dana Ruiz\" <c30@x.example>"),
        "{first}"
    );
    assert!(!desk.outbox()[1].contains("Dana"));
}

pub fn the_report_has_each_operators_figures(desk: &Fixture) {
    receive_four(desk);
    answer_as(desk, "1", "Sam");
    answer_as(desk, "3", "Sam");
    desk.ok(&["assign", "2", "Lee"]);
    let report = &desk.json(&["report", "--no-evaluation"])[0];
    let figures = |row: &Value| {
        json!([
            row["operator"],
            row["answered"],
            row["targets_met"],
            row["one_key"],
            row["backlog"]
        ])
    };
    let rows: Vec<_> = report["operators"].as_array().unwrap().iter().map(figures).collect();
    assert_eq!(
        json!(rows),
        json!([["Sam", 2, 0.5, 0.0, 0], ["Lee", 0, null, null, 1], [null, 0, null, null, 1]])
    );
    assert_eq!(
        report["operators"][0]["first_reply"]["median_seconds"].as_i64().unwrap() / 3_600,
        5
    );
    assert!(report["topics"].is_array());
    assert!(
        desk.ok(&["report", "--no-evaluation", "--format", "csv"])
            .contains(r#""operators","","Sam","answered",2"#)
    );
}

pub fn saved_settings_and_filters_reach_an_open_screen(desk: &Fixture) {
    receive_four(desk);
    let mut screen = open_screen(desk, "Lee");
    screen.expect("1 overdue");
    desk.configure("desk.overdue_hours = 2");
    screen.expect("3 overdue");
    desk.configure("desk.overdue_hours = 'soon'");
    screen.expect("earlier settings stay in force");
    desk.configure("desk.overdue_hours = 2");
    desk.ok(&["filter", "save", "Bills", "invoice"]);
    screen.expect("Bills 2");

    // With PostgreSQL, the trainer's seat has a folder of its own.
    let folder = if desk.server.is_some() { desk.home().join("other") } else { desk.desk() };
    block_on(async {
        let mut seat = seat(desk, "Ola").await;
        let mut trainer = Desk::open(&folder, Some(desk.personal_settings()), None).await.unwrap();
        let mut tuning = trainer.settings().tuning();
        tuning.selection.ready_precision = 0.65;
        trainer.save_tuning(tuning).await.unwrap();
        assert!(seat.refresh_settings().await.unwrap());
        assert_eq!(seat.settings().tuning(), tuning);
        desk.configure("selection.ready_precision = 0.9");
        seat.refresh_settings().await.unwrap();
        assert_eq!(seat.settings().selection.ready_precision, 0.9, "a later edit by hand stands");
    });
}
