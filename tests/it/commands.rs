//! The command line.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use assert_cmd::cargo::cargo_bin;
use serde_json::{Value, json};

use crate::fixture::{Fixture, PARCEL_REQUEST, PASSWORD_REPLY, PASSWORD_REQUEST};

#[test]
fn a_repeated_import_adds_nothing_and_reused_ids_lose_nothing() {
    let desk = Fixture::empty();
    let first = desk.lines("a.jsonl", &[json!({"id": 1, "request": "No sound", "response": "A"})]);
    let second = desk.lines("b.jsonl", &[json!({"id": 1, "request": "No ink", "response": "B"})]);
    desk.ok(&["import", &first, &second, &first]);
    desk.ok(&["import", &desk.file("export.jsonl", desk.ok(&["export"]))]);
    assert_eq!(desk.count("pairs"), 2);
}

#[test]
fn a_bad_line_is_named_and_the_rest_goes_in() {
    let desk = Fixture::empty();
    let file = desk.file("in.jsonl", "{\"request\":\"a\",\"response\":\"b\"}\n{oops\n");
    let done = desk.command(&["import", &file]).assert().success();
    let told = String::from_utf8_lossy(&done.get_output().stderr);
    assert!(told.contains("in.jsonl") && told.contains('2'), "{told}");
    assert_eq!(desk.count("pairs"), 1);
}

#[test]
fn suggest_prints_four_candidates_and_stores_nothing() {
    let desk = Fixture::with_history();
    let file = desk.lines("new.jsonl", &[json!({"id": "n-1", "request": PASSWORD_REQUEST})]);
    let printed = &desk.json(&["suggest", &file])[0];
    assert_eq!((&printed["id"], &printed["reply"]), (&json!("n-1"), &json!(PASSWORD_REPLY)));
    let candidates = printed["candidates"].as_array().unwrap();
    let methods: Vec<_> = candidates.iter().map(|one| one["method"].as_str().unwrap()).collect();
    assert_eq!(methods, ["doc-ret", "doc-pred", "sent-pred", "sent-hybrid"]);
    assert!(candidates[0]["sources"][0].as_str().unwrap().starts_with("t-"));
    assert_eq!((desk.count("pairs"), desk.count("open")), (240, 0));
}

#[test]
fn suggest_answers_a_pipe_line_by_line_and_takes_its_closing_calmly() {
    let desk = Fixture::empty();
    let mut command = Command::new(cargo_bin!("replydesk"));
    command.envs(desk.environment()).args(["suggest", "--json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, r#"{{"request": "Hello"}}"#).unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let printed: Value = serde_json::from_str(&line).unwrap();
    assert!(printed["reply"].is_null() && printed["precision"].is_null(), "{printed}");
    writeln!(input, r#"{{"request": "Again"}}"#).unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_accepted_reply_is_saved_once_with_its_signature_and_learned_without() {
    let desk = Fixture::with_history();
    desk.configure("desk.address = 'help@example.com'\noperator.signature = 'The Example desk'");
    desk.receive(&[("dana@example.com", PASSWORD_REQUEST)]);
    assert!(desk.ok(&["accept", "1"]).contains("saved, not sent"));
    assert!(desk.fails(&["accept", "1"]).contains("already answered"));

    let [mail] = &desk.outbox()[..] else { panic!("expected one mail") };
    assert!(mail.contains("From: help@example.com") && mail.contains("To: dana@example.com"));
    assert!(
        mail.contains(&format!("{PASSWORD_REPLY}\r\n\r\nThe Example desk\r\n\r\nOn ")),
        "{mail}"
    );
    assert_eq!(desk.json(&["export"]).last().unwrap()["response"], PASSWORD_REPLY);
    assert_eq!(desk.json(&["queue", "--all"])[0]["status"], "answered");
}

#[test]
fn a_second_reply_to_one_request_is_held() {
    let desk = Fixture::with_history();
    desk.receive(&[("dana@example.com", PASSWORD_REQUEST)]);
    desk.ok(&["accept", "1"]);
    desk.ok(&["reopen", "1"]);
    assert!(desk.fails(&["accept", "1"]).contains("repeat"));
    desk.ok(&["accept", "1", "--yes"]);
    assert_eq!((desk.outbox().len(), desk.count("pairs")), (2, 241));
}

#[test]
fn an_unfilled_slot_cannot_be_sent_but_other_brackets_can() {
    let desk = Fixture::with_history();
    desk.receive(&[("dana@example.com", PARCEL_REQUEST)]);
    assert!(desk.fails(&["accept", "1", "--yes"]).contains("[[order number]]"));
    let file = desk.file("reply.txt", "Order [[order\r\nnumber]] is on its way.");
    assert!(desk.fails(&["accept", "1", "--yes", "--text-file", &file]).contains("fill that in"));
    assert!(desk.fails(&["accept", "1", "--text-file", &desk.file("a", " \n")]).contains("empty"));
    desk.ok(&["accept", "1", "--text-file", &desk.file("b", "\u{feff}Type [[amount]] there.")]);
    assert!(desk.outbox()[0].contains("\r\n\r\nType [[amount]] there.\r\n\r\nOn "));
}

#[test]
fn a_written_reply_is_offered_for_the_very_next_similar_request() {
    let desk = Fixture::with_history();
    let (asked, reply) = ("The keyboard backlight flickers at night.", "Update the firmware.");
    desk.receive(&[("a@example.com", asked), ("b@example.com", asked), ("c@example.com", asked)]);
    let doc_ret = || desk.json(&["show", "3"])[0]["suggestion"]["candidates"][0]["text"].clone();
    desk.ok(&["accept", "1", "--no-learn", "--text-file", &desk.file("r", reply)]);
    assert_ne!(doc_ret(), reply);
    desk.ok(&["accept", "2", "--text-file", &desk.file("r", reply)]);
    assert_eq!(doc_ret(), reply);
    assert_eq!(desk.json(&["search", "\"firmware AND (flick"])[0]["response"], reply);
}

#[test]
fn an_escalation_goes_to_a_known_target_and_is_never_learned() {
    let desk = Fixture::empty();
    desk.configure("[[escalation]]\nname = 'Billing'");
    desk.receive(&[("dana@example.com", "Refund me.")]);
    assert!(desk.fails(&["escalate", "1", "--note", "x", "--to", "Legal"]).contains("Billing"));
    desk.ok(&["--operator", "Sam", "escalate", "1", "--note", "Charged twice"]);
    let decision = &desk.json(&["show", "1"])[0]["decisions"][0];
    assert_eq!([&decision["operator"], &decision["target"]], ["Sam", "Billing"]);
    assert_eq!((desk.count("escalated"), desk.count("pairs"), desk.outbox().len()), (1, 0, 0));
}

#[test]
fn requests_are_merged_snoozed_and_blocked() {
    let desk = Fixture::empty();
    let (dana, spam) = ("dana@example.com", "spam@example.com");
    desk.receive(&[(dana, "One"), (dana, "Two"), (spam, "Buy"), ("SPAM@example.com", "Now")]);
    assert!(desk.fails(&["merge", "3", "--into", "1"]).contains("one sender"));
    desk.ok(&["merge", "2", "--into", "1"]);
    assert_eq!(desk.json(&["show", "1"])[0]["merged"][0]["text"], "Two");
    desk.ok(&["snooze", "1", "2h"]);
    desk.ok(&["block", "3"]);
    desk.receive(&[(spam, "More")]);
    assert_eq!((desk.count("open"), desk.count("snoozed"), desk.count("closed")), (0, 1, 4));
    desk.ok(&["unblock", spam]);
    desk.receive(&[(spam, "Sorry")]);
    assert_eq!(desk.json(&["queue"])[0]["text"], "Sorry");
}

#[test]
fn control_sequences_in_mail_never_reach_the_terminal() {
    let desk = Fixture::empty();
    desk.receive(&[("dana@example.com", "Hi \x1b]0;title\x07 \u{9b}2J")]);
    for words in [&["queue"][..], &["show", "1"], &["queue", "--json"]] {
        assert!(!desk.ok(words).contains(['\x1b', '\x07', '\u{9b}']));
    }
}

#[test]
fn a_damaged_model_is_rebuilt() {
    let desk = Fixture::with_history();
    desk.ok(&["train"]);
    for file in fs::read_dir(desk.desk().join("models")).unwrap() {
        fs::write(file.unwrap().path(), "not a model").unwrap();
    }
    assert_eq!(desk.json(&["search", "password"])[0]["response"], PASSWORD_REPLY);
}

#[test]
fn a_command_answers_from_the_model_at_hand_while_a_training_has_the_lock() {
    let desk = Fixture::empty();
    let import = |numbers: std::ops::Range<usize>| {
        let pair =
            |n| json!({"request": format!("{PASSWORD_REQUEST} {n}"), "response": PASSWORD_REPLY});
        desk.ok(&["import", &desk.lines("pairs.jsonl", &numbers.map(pair).collect::<Vec<_>>())]);
    };
    import(0..1_000);
    desk.ok(&["train"]);
    import(1_000..1_500);
    let training = std::fs::File::open(desk.desk().join("models/training.lock")).unwrap();
    training.lock().unwrap();
    let asked = desk.lines("asked.jsonl", &[json!({"request": PASSWORD_REQUEST})]);
    let done =
        desk.command(&["suggest", &asked]).timeout(std::time::Duration::from_secs(60)).unwrap();
    assert!(String::from_utf8(done.stdout).unwrap().contains(PASSWORD_REPLY));
    assert!(String::from_utf8(done.stderr).unwrap().contains("leaves out 500 new pairs"));
}

#[test]
fn a_model_does_not_outlive_its_database() {
    let desk = Fixture::on_sqlite();
    for response in ["From the old database.", "From the new database."] {
        fs::remove_file(desk.desk().join("desk.sqlite")).ok();
        let file = desk.lines("in.jsonl", &[json!({"request": "No sound", "response": response})]);
        desk.ok(&["import", &file]);
        assert_eq!(desk.json(&["suggest", &file])[0]["candidates"][0]["text"], response);
    }
}

#[test]
fn mistakes_have_their_exit_status_and_their_cause() {
    let desk = Fixture::empty();
    desk.command(&["accept", "one"]).assert().code(2);
    assert!(desk.fails(&["accept", "7"]).contains("no request #7"));
    desk.configure("[sending]\nundo_secs = 3");
    let told = desk.fails(&["status"]);
    assert!(told.contains("config.toml") && told.contains("undo_secs"), "{told}");
}

#[cfg(unix)]
#[test]
fn a_desk_is_private_and_can_have_any_name() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = Fixture::on_sqlite();
    let folder = fixture.home().join("büro 100%25 ?#");
    fixture.ok(&["--desk", folder.to_str().unwrap(), "status"]);
    assert!(fs::metadata(folder.join("desk.sqlite")).unwrap().len() > 0);
    assert_eq!(fs::metadata(folder).unwrap().permissions().mode() & 0o777, 0o700);
}
