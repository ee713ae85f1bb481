//! `forget`, and the retention period.

use super::*;

const TRACES: [&str; 4] = ["quillon", "zanzibar", "marzipan", "xylophone"];

#[track_caller]
fn assert_no_trace(folder: &Path) {
    for entry in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap) {
        let bytes = fs::read(entry.path()).unwrap_or_default().to_ascii_lowercase();
        for trace in TRACES {
            assert!(memchr::memmem::find(&bytes, trace.as_bytes()).is_none(), "{trace}: {entry:?}");
        }
    }
}

pub fn a_forgotten_customer_leaves_no_byte_and_stays_away(desk: &Fixture) {
    let pair = |email, request, response| json!({"email": email, "request": request, "response": response});
    let history = desk.lines(
        "history.jsonl",
        &[
            pair(
                "Quillon@example.com",
                "My Zanzibar lamp is dark.",
                "Your marzipan fuse has blown.",
            ),
            pair("quillon@example.com", "Thanks, from Zanzibar.", "You are welcome."),
            pair("other@example.com", "Thank you.", "You are welcome."),
        ],
    );
    desk.ok(&["import", &history]);
    let mail = |date: &str, text: &str| {
        desk.file("mail.eml", format!("From: Q Quillon <quillon@example.com>\nDate: {date} 10:00 +0000\nSubject: Help\n\n{text}\n"))
    };
    desk.ok(&["receive", &mail("1 Jan 2024", "The xylophone is out of tune.")]);
    desk.receive(&[("b@example.com", "My lamp is dark. Tell quillon@example.com too.")]);
    desk.ok(&["note", "1", "Lives in Zanzibar"]);
    answer(desk, "1", "Tune the xylophone.");
    answer(desk, "2", "Change the bulb.");
    desk.ok(&["train"]);
    assert!(
        tables(desk)
            .iter()
            .any(|(name, rows)| name == "decisions.jsonl" && rows.contains("marzipan"))
    );
    fs::write(desk.desk().join("models/.tmpAbCdEf"), "marzipan").unwrap();
    // With PostgreSQL this is another machine's folder, with a model of its own.
    let far = if desk.server.is_some() { desk.home().join("far") } else { desk.desk() };
    desk.ok(&["--desk", far.to_str().unwrap(), "train"]);

    assert!(desk.fails(&["forget", "quillon@example.com"]).contains("--yes"));
    // An open connection keeps the write-ahead log from going by itself.
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let colleague = runtime.block_on(seat(desk, "Bo"));
    let erased = &desk.json(&["forget", "QUILLON@example.com", "--yes"])[0];
    assert_eq!([&erased["pairs"], &erased["requests"]], [3, 1]);
    assert_no_trace(&desk.desk());
    runtime.block_on(colleague.close());
    desk.ok(&["--desk", far.to_str().unwrap(), "status"]);
    assert_no_trace(&far);

    desk.ok(&["import", &history]);
    desk.ok(&["receive", &mail("1 Jan 2024", "The xylophone is out of tune, in another export.")]);
    desk.ok(&["train"]);
    assert_no_trace(&desk.desk());
    for (name, rows) in tables(desk) {
        assert!(TRACES.iter().all(|trace| !rows.to_lowercase().contains(trace)), "{name}: {rows}");
    }
    assert_eq!((desk.count("pairs"), desk.outbox().len()), (2, 1));
    assert!(desk.ok(&["export"]).contains("You are welcome."));
    desk.ok(&["receive", &mail("2 Jan 2024", "I am back.")]);
    assert_eq!(desk.count("open"), 1);
}

pub fn others_mail_under_a_forgotten_request_goes_on_waiting(desk: &Fixture) {
    for mail in [
        "From: a@example.com\nCc: boss@example.com\nMessage-ID: <a@x>\nSubject: Help\n\nNo sound.\n",
        "From: boss@example.com\nIn-Reply-To: <a@x>\nSubject: Re: Help\n\nMine is silent too.\n",
    ] {
        desk.ok(&["receive", &desk.file("mail.eml", mail)]);
        assert_eq!(desk.count("open"), 1);
    }
    desk.ok(&["forget", "a@example.com", "--yes"]);
    let waiting = desk.json(&["queue"]);
    assert_eq!((waiting.len(), &waiting[0]["text"]), (1, &json!("Mine is silent too.")));
}

pub fn a_model_draft_that_quotes_a_forgotten_customer_goes_too(desk: &Fixture) {
    let reply = "Your marzipan fuse has blown.";
    let pair = json!({"email": "a@example.com", "request": "It is dark.", "response": reply});
    desk.ok(&["import", &desk.lines("history.jsonl", &[pair])]);
    desk.receive(&[("b@example.com", "My lamp is dark.")]);
    let sentence = json!({"text": reply, "marks": [{"hold": "said-once"}]});
    let draft = json!({"sources": [1], "reply": {"sentences": [sentence]}});
    execute(desk, &format!("INSERT INTO model_drafts VALUES (1, 0, 'Sam', '{draft}')"));
    desk.ok(&["forget", "a@example.com", "--yes"]);
    assert!(tables(desk).iter().all(|(_, rows)| !rows.contains("marzipan")));
}

pub fn old_conversations_expire(desk: &Fixture) {
    let rows = [
        json!({"date": "2001-01-01", "email": "a@example.com", "request": "Zanzibar?", "response": "Marzipan."}),
        json!({"email": "b@example.com", "request": "Undated", "response": "Imported today."}),
    ];
    let history = desk.lines("history.jsonl", &rows);
    desk.ok(&["import", &history]);
    let waiting =
        json!({"date": "2001-01-01", "email": "c@example.com", "request": "Still waiting"});
    desk.ok(&["receive", &desk.lines("waiting.jsonl", &[waiting])]);
    desk.ok(&["train"]);
    desk.configure("desk.retention_days = 30");
    assert_eq!((desk.count("pairs"), desk.count("open")), (1, 1));
    assert_no_trace(&desk.desk());
    assert_eq!(desk.json(&["import", &history]).len(), 1);
    let late = json!({"date": "2002-01-01", "email": "d@example.com", "request": "Old", "response": "Too."});
    desk.ok(&["import", &desk.lines("late.jsonl", &[late])]);
    assert_eq!(desk.count("pairs"), 1);
    desk.configure("");
    assert_eq!(desk.count("pairs"), 1);
}

#[test]
fn a_person_is_asked_first() {
    let desk = Fixture::on_sqlite();
    desk.receive(&[("a@example.com", "No sound")]);
    for (answer, left) in [("\r", 1), ("y\r", 0)] {
        let mut terminal = in_terminal(&desk, &["forget", "a@example.com"]);
        terminal.expect("with 1 message. Go ahead?");
        terminal.send(answer);
        assert_eq!((terminal.finish(), desk.count("open")), (left == 0, left));
    }
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn a_sqlite_file_that_was_left_behind_forgets_too() {
    let (old, desk) = (Fixture::on_sqlite(), Fixture::on_postgres());
    old.receive(&[("quillon@example.com", "My xylophone is silent.")]);
    desk.ok(&["--desk", old.desk().to_str().unwrap(), "forget", "quillon@example.com", "--yes"]);
    assert_no_trace(&old.desk());
}

pub fn an_unusual_erasure_waits_for_a_person(desk: &Fixture) {
    let month_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(30 * 24);
    let row = |n| json!({"date": month_ago, "email": format!("c{n}@example.com"), "request": "Zanzibar?", "response": "Yes."});
    desk.configure("desk.retention_days = 730");
    desk.ok(&["import", &desk.lines("history.jsonl", &[1, 2, 3].map(row))]);
    let later = month_ago + jiff::SignedDuration::from_hours(3 * 365 * 24);
    let expiry =
        block_on(async { seat(desk, "Ana").await.housekeeper().run(later).await.erased.unwrap() });
    let status = &desk.json(&["status"])[0];
    assert_eq!((expiry.waiting, &status["pairs"], &status["alarms"]), (3, &json!(3), &json!([])));

    desk.configure("desk.retention_days = 7");
    assert!(desk.ok(&["status"]).contains("PROBLEM   the retention period would erase 3 messages"));
    assert!(desk.fails(&["expire"]).contains("--yes"));
    assert_eq!(desk.json(&["expire", "--yes"])[0]["pairs"], 3);
    assert_no_trace(&desk.desk());
    assert!(!desk.ok(&["status"]).contains("PROBLEM"));
}

pub fn a_forgotten_customer_goes_by_name_and_tag_too_and_no_restore_brings_them_back(
    desk: &Fixture,
) {
    let pair = |name, email, response| json!({"customer": name, "email": email, "request": "Help", "response": response});
    let history = [
        pair("Ida Quillon", "ida@example.com", "Your marzipan fuse has blown."),
        pair("Ida Quillon", "ida+shop@example.com", "The xylophone is on its way."),
        pair("Bo Lund", "bo@example.com", "Change the bulb."),
        pair("Bo Lund", "namesake@example.com", "Change the bulb."),
    ];
    desk.ok(&["import", &desk.lines("history.jsonl", &history)]);
    desk.ok(&["correct", "retire", "Your marzipan fuse has blown."]);
    desk.receive(&[("c@example.com", "No sound")]);
    desk.ok(&["note", "1", "A neighbour of IDA QUILLON and of Bo Lund."]);
    let backup = desk.file("backup.zip", "");
    desk.ok(&["backup", "--yes", &backup]);
    desk.ok(&["forget", "ida@example.com", "--yes"]);
    desk.ok(&["forget", "namesake@example.com", "--yes"]);
    for _ in ["as forgotten", "as restored"] {
        for (name, rows) in tables(desk) {
            assert!(
                TRACES.iter().all(|trace| !rows.to_lowercase().contains(trace)),
                "{name}: {rows}"
            );
        }
        assert!(desk.ok(&["show", "1"]).contains("and of Bo Lund."));
        assert_eq!(desk.count("pairs"), 1);
        desk.ok(&["restore", "--yes", &backup]);
    }
}
