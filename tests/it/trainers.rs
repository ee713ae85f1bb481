//! A trainer's commands and views, on whole desks.

use jiff::Timestamp;
use replydesk::demo;
use serde_json::{Value, json};

use crate::fixture::{Fixture, PARCEL_REQUEST, PASSWORD_REPLY, PASSWORD_REQUEST};

const HOLIDAY: &str = "We are closed on the first of May.";

/// The demo's varied history, with its requests waiting.
fn varied_desk(pairs: usize) -> Fixture {
    let (desk, now) = (Fixture::empty(), Timestamp::now());
    let history = demo::history_of(pairs, 1, now).into_iter();
    let history = history.map(|(asked, reply)| json!({"request": asked.text, "response": reply}));
    desk.ok(&["import", &desk.lines("history.jsonl", &history.collect::<Vec<_>>())]);
    let waiting = demo::waiting(now).into_iter().map(|asked| json!({"request": asked.text}));
    desk.ok(&["receive", &desk.lines("waiting.jsonl", &waiting.collect::<Vec<_>>())]);
    desk
}

fn offered(desk: &Fixture, request: &str) -> String {
    let file = desk.lines("asked.jsonl", &[json!({"request": request})]);
    desk.json(&["suggest", &file])[0]["candidates"].to_string()
}

/// Makes the choice again by the papers' equations, with nothing from the engine's code.
fn check_choice(explanation: &Value) {
    let number = |value: &Value| value.as_f64().unwrap();
    let (selection, clusters) =
        (&explanation["selection"], explanation["clusters"].as_array().unwrap());
    let w = number(&selection["precision_weight"]);
    let mut scores = Vec::new();
    for (at, candidate) in explanation["candidates"].as_array().unwrap().iter().enumerate() {
        if candidate["reply"].is_null() {
            continue;
        }
        let [p, r] = ["precision", "recall"].map(|part| {
            let outcome = |cluster: &Value| number(&cluster["outcomes"][at][part]);
            match clusters.first() {
                None => number(&candidate["expected"][part]),
                Some(likeliest) if selection["estimator"] == "max" => outcome(likeliest),
                Some(_) => clusters.iter().map(|it| number(&it["posterior"]) * outcome(it)).sum(),
            }
        });
        let f = if p * r > 0.0 { p * r / (w * r + (1.0 - w) * p) } else { 0.0 };
        if !clusters.is_empty() {
            for (part, value) in [("precision", p), ("recall", r), ("f", f)] {
                assert!((number(&candidate["estimate"][part]) - value).abs() < 1e-4, "{part}");
            }
        }
        if candidate["set_aside"] == false {
            scores.push((&candidate["method"], p, f, &candidate["usefulness"]));
        }
    }
    // The engine works in single precision, so it may order a near tie either way.
    let best = scores.iter().map(|score| score.2).fold(0.0, f64::max);
    let &(_, p, f, chances) =
        scores.iter().find(|score| *score.0 == explanation["chosen"]).unwrap();
    assert!(best - f < 1e-5, "{scores:?}, yet {} was chosen", explanation["chosen"]);
    if !clusters.is_empty() {
        let is_match = number(&chances["usable"]) >= 0.52;
        let is_imprecise =
            p < number(&selection["ready_precision"]) || number(&chances["as_is"]) < 0.5;
        assert_eq!(explanation["readiness"] == "no-match", !is_match);
        assert_eq!(explanation["readiness"] == "imprecise", is_match && is_imprecise);
    }
}

#[test]
fn the_choice_can_be_made_again_from_the_explanation_alone() {
    for (pairs, has_clusters) in [(500, true), (25, false)] {
        let desk = varied_desk(pairs);
        for settings in ["", "[selection]\nestimator = 'max'\nprecision_weight = 0.9"] {
            desk.configure(settings);
            for id in 1..=8 {
                let explanation = desk.json(&["explain", &id.to_string()]).remove(0);
                assert_eq!(explanation["clusters"] != json!([]), has_clusters);
                assert_eq!(explanation["selection"]["estimator"] == "max", !settings.is_empty());
                check_choice(&explanation);
            }
        }
    }
}

#[test]
fn an_answered_request_is_explained_as_it_was_seen() {
    let desk = Fixture::with_history();
    desk.configure("operator.signature = 'Example Support'");
    desk.receive(&[("a@example.com", PASSWORD_REQUEST)]);
    let before = desk.json(&["explain", "1"]).remove(0);
    let edited = desk.file("reply.txt", PASSWORD_REPLY.replace("reset", "change"));
    desk.ok(&["accept", "1", "--text-file", &edited]);
    desk.ok(&["correct", "retire", PASSWORD_REPLY]);
    desk.configure("selection.precision_weight = 1");
    desk.ok(&["train"]);

    let after = desk.json(&["explain", "1"]).remove(0);
    for field in ["summary", "candidates", "clusters", "selection"] {
        assert_eq!(after[field], before[field]);
    }
    let text = desk.ok(&["explain", "1"]);
    assert!(
        text.contains("You can [-reset-] {+change+} your password on the sign-in page.\n"),
        "{text}"
    );
    assert!(desk.fails(&["explain", "9"]).contains("no request #9"));
}

#[test]
fn a_correction_outlasts_training_is_logged_and_can_be_undone() {
    let desk = Fixture::with_history();
    let history = desk.ok(&["export"]);
    let made =
        desk.json(&["--operator", "Ana", "correct", "replace", "sign-in page", "account page"]);
    assert_eq!(made, [json!({"id": 1, "replies": 120})]);
    for step in ["status", "train"] {
        desk.ok(&[step]);
        let candidates = offered(&desk, PASSWORD_REQUEST);
        assert!(candidates.contains("account page") && !candidates.contains("sign-in"));
    }
    assert_eq!(desk.ok(&["export"]), history);

    desk.ok(&["--operator", "Bo", "correct", "undo", "1"]);
    assert!(offered(&desk, PASSWORD_REQUEST).contains(PASSWORD_REPLY));
    let entry = desk.json(&["correct", "list"]).remove(0);
    assert_eq!([&entry["kind"], &entry["operator"], &entry["undone_by"]], ["replace", "Ana", "Bo"]);
}

#[test]
fn a_mistaken_correction_is_refused_and_not_stored() {
    let desk = Fixture::with_history();
    for (words, cause) in [
        (&["replace", "0800 123 456", "0800 654 321"][..], "would change no reply"),
        (&["replace", "parcel", " parcel "], "the same as the old"),
        (&["retire", " "], "wording is empty"),
        (&["private", &"x".repeat(501)], "500 characters at most"),
        (&["write", HOLIDAY, "--example", ""], "example requests"),
        (&["undo", "1"], "no correction 1 is in force"),
    ] {
        let message = desk.fails(&[&["correct"], words].concat());
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(desk.ok(&["correct", "list"]), "");
}

#[test]
fn a_written_answer_serves_a_desk_with_no_history() {
    let desk = Fixture::empty();
    let write = ["correct", "write", HOLIDAY, "--example", "Are you open on the holiday?"];
    desk.ok(&write);
    assert!(desk.fails(&write).contains("correction 1 already says this"));
    desk.receive(&[("a@example.com", "Is the shop open on the holiday?")]);
    assert_eq!(desk.json(&["explain", "1"])[0]["reply"], HOLIDAY);
    desk.ok(&["accept", "1", "--yes"]);
    assert!(desk.outbox()[0].contains(HOLIDAY));
}

#[test]
fn the_report_counts_what_was_done() {
    let desk = Fixture::with_history();
    let date = (Timestamp::now() - jiff::SignedDuration::from_hours(3)).to_string();
    let asked =
        |n| json!({"email": format!("{n}@example.com"), "date": date, "request": PASSWORD_REQUEST});
    desk.ok(&["receive", &desk.lines("asked.jsonl", &[1, 2, 3, 4].map(asked))]);
    desk.ok(&["accept", "1"]);
    desk.ok(&[
        "accept",
        "2",
        "--text-file",
        &desk.file("edit.txt", format!("{PASSWORD_REPLY} Sorry.")),
    ]);
    desk.ok(&["accept", "3", "--text-file", &desk.file("own.txt", HOLIDAY)]);
    desk.ok(&["escalate", "4", "--note", "Locked out"]);

    let report = desk.json(&["report"]).remove(0);
    let total = json!({"accepted": 1, "edited": 1, "written": 1, "escalated": 1, "flagged": 0});
    assert_eq!(report["total"], total);
    assert_eq!(report["first_reply"]["median_seconds"].as_i64().unwrap() / 3600, 3);
    let checked = &report["calibration"][0];
    assert_eq!([&checked["replies"], &checked["unchanged"]], [3, 1]);
    assert!((checked["real"].as_f64().unwrap() - 2.0 / 3.0).abs() < 0.01, "{checked}");
    assert!(report["evaluation"]["selection"]["weighted50"]["f"].is_number());

    let csv = desk.ok(&["report", "--format", "csv", "--no-evaluation"]);
    let rows: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect();
    assert!(rows.iter().any(|row| row.iter().eq(["total", "", "", "edited", "1"])), "{csv}");
    assert!(Fixture::empty().ok(&["report"]).contains("No request has been answered"));
}

#[cfg(unix)]
mod on_screen {
    use super::*;
    use crate::shift::{on, open};

    #[test]
    fn a_first_import_opens_on_the_answers_once() {
        let desk = Fixture::with_history();
        let mut screen = open(&desk, &[]);
        on(&mut screen, "to review, 0 approved", "x");
        on(&mut screen, "Rejected", "w");
        on(&mut screen, "Write an answer", &format!("{HOLIDAY}\t\x13"));
        on(&mut screen, "Give from 1 to", "Open on the holiday?\x13");
        on(&mut screen, "Correction 1 is in force", "q");
        assert!(screen.finish());
        assert!(offered(&desk, "Are you open on the holiday?").contains(HOLIDAY));
        open(&desk, &[]).expect("Escalated");
    }

    #[test]
    fn a_correction_reaches_an_open_seat() {
        let desk = Fixture::with_history();
        desk.receive(&[("a@example.com", PASSWORD_REQUEST)]);
        let mut screen = open(&desk, &[]);
        screen.expect(PASSWORD_REPLY);
        desk.ok(&["correct", "replace", "sign-in page", "account page"]);
        screen.expect("has changed what is suggested");
        screen.expect("on the account page");
    }

    #[test]
    fn a_trainers_round() {
        let desk = Fixture::with_history();
        desk.configure("[selection]\n# Agreed in May\nprecision_weight = 0.5\n");
        desk.receive(&[("a@example.com", PASSWORD_REQUEST), ("b@example.com", PARCEL_REQUEST)]);
        desk.ok(&["accept", "1"]);
        let mut screen = open(&desk, &[]);
        on(&mut screen, "on its way", "!Wrong parcel\r\t");
        on(&mut screen, "was chosen because", "rparcel\rpackage\r");
        on(&mut screen, "Correction 1 is in force", "\t");
        on(&mut screen, "Centroids", "\t");
        on(&mut screen, "On the latest", "ll");
        on(&mut screen, "not saved", "s");
        on(&mut screen, "Saved in config.toml", "\t\t\t");
        on(&mut screen, "Wrong parcel", "03");
        on(&mut screen, "rated 3: very", "\t");
        on(&mut screen, "By method", "\x1b");
        on(&mut screen, "Your package", "q");
        assert!(screen.finish());

        let settings = std::fs::read_to_string(desk.desk().join("config.toml")).unwrap();
        assert_eq!(settings, "[selection]\n# Agreed in May\nprecision_weight = 0.6\n");
        let report = desk.json(&["report", "--no-evaluation"]).remove(0);
        assert_eq!(report["informativeness"][0]["rated"], json!([0, 0, 0, 1]));
    }
}
