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
