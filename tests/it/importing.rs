//! Bringing history in and out through the command line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use assert_cmd::cargo::cargo_bin;
use serde_json::json;

use crate::fixture::Fixture;

const REQUEST: &str = "From: Dana Ruiz <dana@home.example>
To: help@shop.example
Date: Tue, 4 Mar 2025 09:00:00 +0000
Subject: Lamp
Message-ID: <1@home.example>
Content-Type: multipart/mixed; boundary=b

--b

My lamp flickers in the evening.
--b
Content-Type: image/png; name=lamp.png

picture
--b--
";

const REPLY: &str = "From: ana@shop.example
To: dana@home.example
Date: Tue, 4 Mar 2025 10:00:00 +0000
Subject: Re: Lamp
Message-ID: <2@shop.example>
In-Reply-To: <1@home.example>

> My lamp flickers
- Tighten the bulb.
> in the evening.
Keep it off the dimmer.
";

const THANKS: &str = "From: dana@home.example
Date: Wed, 5 Mar 2025 09:00:00 +0000
Subject: Re: Lamp
In-Reply-To: <2@shop.example>

Thanks, that worked.
";

const BOUNCE: &str = "From: MAILER-DAEMON@home.example\nSubject: Failure\n\nNo such user.\n";

fn import_lamp(fixture: &Fixture, options: &[&str]) -> serde_json::Value {
    let (request, reply) = (fixture.file("1.eml", REQUEST), fixture.file("2.eml", REPLY));
    fixture.json(&[&["import", &request, &reply], options].concat()).remove(0)
}

#[test]
fn staff_are_proposed_and_then_taken_from_the_settings() {
    let fixture = Fixture::empty();
    let error =
        fixture.fails(&["import", &fixture.file("1.eml", REQUEST), &fixture.file("2.eml", REPLY)]);
    assert!(error.contains("--staff ana@shop.example"), "{error}");
    fixture.configure("[desk]\nstaff = ['@shop.example']");
    assert_eq!(import_lamp(&fixture, &[])["added"], 1);
    assert_eq!(import_lamp(&fixture, &[])["known"], 1);
}

#[test]
fn a_dry_run_shows_pairs_and_stores_nothing() {
    let fixture = Fixture::empty();
    let report = import_lamp(&fixture, &["--staff", "@shop.example", "--dry-run"]);
    assert_eq!(report["samples"][0]["request"], "My lamp flickers in the evening.");
    assert_eq!((report["added"].as_i64(), fixture.count("pairs")), (Some(1), 0));
}

#[test]
fn an_export_gives_the_same_pairs_in_a_new_desk_and_none_in_its_own() {
    let fixture = Fixture::empty();
    import_lamp(&fixture, &["--staff", "@shop.example"]);
    let pairs = fixture.json(&["export"]);
    assert_eq!(pairs[0]["needs_quotes"], true);
    for format in ["jsonl", "csv"] {
        let file =
            fixture.file(&format!("out.{format}"), fixture.ok(&["export", "--format", format]));
        assert_eq!(fixture.json(&["import", &file])[0]["added"], 0);
        let other = Fixture::empty();
        other.ok(&["import", &file]);
        assert_eq!(other.json(&["export"]), pairs);
    }
}

#[test]
fn received_mail_is_open_automatic_or_answered_already() {
    let fixture = Fixture::empty();
    import_lamp(&fixture, &["--staff", "@shop.example"]);
    let files = [("1.eml", REQUEST), ("3.eml", THANKS), ("4.eml", BOUNCE)];
    for (name, mail) in files {
        fixture.ok(&["receive", &fixture.file(name, mail)]);
    }
    let mut requests = fixture.json(&["queue", "--all"]);
    requests.sort_by_key(|request| request["id"].as_i64());
    let statuses: Vec<_> = requests.iter().map(|request| request["status"].clone()).collect();
    assert_eq!(statuses, ["answered", "open", "automatic"]);
}

#[test]
fn an_import_that_is_taken_back_leaves_even_a_running_engine() {
    let fixture = Fixture::with_history();
    let pair =
        json!({"request": "Do you sell lampshades?", "response": "We stock velvet lampshades."});
    let file = fixture.lines("wrong.jsonl", &[pair]);
    let import = fixture.json(&["import", &file])[0]["import"].to_string();
    fixture.ok(&["train"]);

    let mut seat = Command::new(cargo_bin!("replydesk"));
    seat.envs(fixture.environment()).args(["suggest", "--json"]);
    let mut seat = seat.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(seat.stdout.take().unwrap()).lines();
    let mut offers_it = || {
        writeln!(seat.stdin.as_ref().unwrap(), r#"{{"request": "Do you sell lampshades?"}}"#)
            .unwrap();
        answers.next().unwrap().unwrap().contains("velvet")
    };
    assert!(offers_it());
    fixture.ok(&["import", "--undo", &import]);
    assert!(!offers_it());
    assert!(seat.wait().unwrap().success());

    assert!(!fixture.ok(&["suggest", &file]).contains("velvet"));
    assert_eq!((fixture.count("pairs"), fixture.json(&["import", "--list"]).len()), (240, 1));
    assert!(fixture.fails(&["import", "--undo", &import]).contains("--list"));
    assert_eq!(fixture.json(&["import", &file])[0]["added"], 1);
}

#[test]
fn taking_an_import_back_spares_the_queue() {
    let fixture = Fixture::empty();
    import_lamp(&fixture, &["--staff", "@shop.example"]);
    fixture.ok(&["receive", &fixture.file("3.eml", THANKS)]);
    fixture.ok(&["import", "--undo"]);
    assert_eq!(fixture.json(&["queue"])[0]["text"], "Thanks, that worked.");
    assert_eq!(fixture.count("pairs"), 0);
}

#[test]
fn suggest_reads_mail_and_tables() {
    let fixture = Fixture::with_history();
    let table = fixture.file("new.csv", "Ticket ID;Message\nT-1;I forgot my password\n");
    let answers = fixture.json(&[
        "suggest",
        &table,
        &fixture.file("1.eml", REQUEST),
        &fixture.file("4.eml", BOUNCE),
    ]);
    let ids: Vec<_> = answers.iter().map(|answer| answer["id"].clone()).collect();
    assert_eq!(ids, ["T-1", "1@home.example"]);
}

#[test]
fn a_file_that_cannot_be_read_fails_the_command_but_costs_no_other() {
    let fixture = Fixture::empty();
    let table = fixture.file("old.csv", "question,answer\nOpen today?,Until five.\n");
    let error = fixture.fails(&["import", &fixture.file("old.pst", "!BDN"), &table]);
    assert!(error.contains("readpst"), "{error}");
    assert_eq!(fixture.count("pairs"), 1);
}

#[test]
fn staff_are_remembered_until_their_import_is_taken_back() {
    let fixture = Fixture::empty();
    import_lamp(&fixture, &["--staff", "@shop.example"]);
    let reply = fixture.file("2.eml", REPLY);
    assert_eq!(fixture.json(&["receive", &reply])[0]["added"], 0);
    assert!(fixture.ok(&["import", "--list"]).contains("staff: @shop.example"));
    fixture.ok(&["import", "--undo"]);
    assert_eq!(fixture.json(&["receive", &reply])[0]["added"], 1);
}

#[test]
fn taking_back_what_was_received_spares_what_has_been_worked_on() {
    let fixture = Fixture::empty();
    let form = fixture
        .file("form.eml", "From: www@host.example\n\nEmail: kim@home.example\nMessage: Dim\n");
    let files = [fixture.file("1.eml", REQUEST), form, fixture.file("4.eml", BOUNCE)];
    fixture.ok(&["receive", &files[0], &files[1], &files[2]]);
    assert!(fixture.ok(&["show", "1"]).contains("Attached: lamp.png"));
    fixture.ok(&["snooze", "1", "1d"]);
    assert_eq!(fixture.json(&["receive", "--list"])[0]["requests"], 3);
    let report = fixture.json(&["receive", "--undo"]).remove(0);
    assert_eq!([&report["removed"], &report["kept"]], [2, 1]);
    assert_eq!(fixture.json(&["queue", "--all"]).len(), 1);
    assert!(fixture.fails(&["receive", "--undo"]).contains("--list"));
    assert_eq!(fixture.json(&["receive", &files[0], &files[1]])[0]["added"], 1);
}

#[test]
fn an_import_that_gives_nothing_says_why() {
    let fixture = Fixture::empty();
    let said = fixture.ok(&["import", &fixture.file("2.eml", REPLY), "--staff", "@shop.example"]);
    assert!(said.contains("Name the received mail"), "{said}");
}

/// An answered request. Both sides end in a notice that only its repeating shows to be one.
fn exchange_with_notice(number: usize) -> String {
    let notice = "Denna text följer med all vår post och är bara avsedd för den som står som mottagare här ovan.";
    format!(
        "From - \nFrom: c{number}@corp.example\nSubject: Lampa\nMessage-ID: <{number}>\n\nLampa {number} blinkar hela tiden hos oss.\n\nDana\n\n{notice}\n\n\
         From - \nFrom: ana@shop.example\nSubject: SV: Lampa\nIn-Reply-To: <{number}>\nMessage-ID: <r{number}>\n\nDra åt skruv {number} på undersidan av lampan.\n\nAna\n\n{notice}\n\n"
    )
}

#[test]
fn a_pair_is_known_and_stays_erased_when_more_of_it_is_cut() {
    let fixture = Fixture::empty();
    let mailbox =
        |count| fixture.file("all.mbox", (0..count).map(exchange_with_notice).collect::<String>());
    fixture.ok(&["import", &mailbox(2), "--staff", "@shop.example"]);
    assert!(fixture.ok(&["export"]).contains("mottagare"));
    // The mail has no dates, so only its own hashes can keep it out.
    fixture.ok(&["forget", "c0@corp.example", "--yes"]);
    let report = fixture.json(&["import", &mailbox(5)]).remove(0);
    assert_eq!([&report["added"], &report["known"]], [3, 2]);
    assert_eq!(
        fixture.json(&["export"])[3]["response"],
        "Dra åt skruv 4 på undersidan av lampan.\n\nAna"
    );
}
