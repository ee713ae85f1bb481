//! Whole shifts, through a real pseudo-terminal.
#![cfg(unix)]

use std::{process::Command, thread::sleep, time::Duration};

use assert_cmd::cargo::cargo_bin;
use portable_pty::CommandBuilder;

use crate::{
    fixture::{Fixture, PARCEL_REQUEST, PASSWORD_REPLY, PASSWORD_REQUEST},
    pty::Pty,
};

const FLICKER: &str = "The keyboard backlight flickers at night.";

pub fn open(desk: &Fixture, words: &[&str]) -> Pty {
    let mut command = CommandBuilder::new(cargo_bin!("replydesk"));
    desk.environment().iter().for_each(|(name, value)| command.env(name, value));
    command.env("VISUAL", "sh -c 'echo From outside. >> \"$0\"'");
    command.args(words);
    Pty::start(command, 80, 24)
}

/// Presses keys once the screen has shown a text for as long as a person would look at it.
#[track_caller]
pub fn on(screen: &mut Pty, text: &str, keys: &str) {
    screen.expect(text);
    sleep(Duration::from_millis(400));
    screen.send(keys);
}

fn signal(screen: &Pty, name: &str) {
    let kill = format!("kill -{name} {}", screen.child.process_id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn a_whole_shift() {
    let desk = Fixture::with_history();
    desk.configure("sending.undo_seconds = 600\nescalation = [{ name = 'Billing' }]");
    desk.receive(&[
        ("a@example.com", PASSWORD_REQUEST),
        ("b@example.com", PARCEL_REQUEST),
        ("c@example.com", "Which invoice is this?"),
        ("d@example.com", "Cheap watches"),
        ("e@example.com", "Which way in?"),
    ]);
    let mut screen = open(&desk, &[]);
    on(&mut screen, PASSWORD_REPLY, "a");
    on(&mut screen, "#2 b@", "u");
    on(&mut screen, "Your draft · To: ", "e Good luck!\x13");
    on(&mut screen, "[[order number]]", "a");
    on(&mut screen, "Editing", "555\x07");
    on(&mut screen, "From outside.", "\x13");
    on(&mut screen, "#3 c@", "nSee invoice 12\r");
    on(&mut screen, "1 note", "xPlease refund\r");
    on(&mut screen, "#4 d@", "B");
    on(&mut screen, "#5 e@", "u");
    on(&mut screen, "#4 is back", "d");
    on(&mut screen, "#5 e@", "/sign-in pa");
    on(&mut screen, "as it was sent", "\r");
    on(&mut screen, "Editing", "\x13");
    screen.expect("No request is waiting");
    desk.receive(&[("f@example.com", PASSWORD_REQUEST)]);
    screen.expect("#6 f@");
    assert!(desk.outbox().is_empty());

    screen.send("q");
    assert!(screen.finish());
    screen.expect("3 replies saved, not sent");
    let outbox = desk.outbox();
    assert_eq!(outbox.len(), 3);
    assert!(outbox[0].contains("Good luck!") && outbox[1].contains("number 555 is"));
    assert!(outbox[2].contains("To: e@example.com") && outbox[2].contains(PASSWORD_REPLY));
    let status = &desk.json(&["status"])[0];
    assert_eq!([&status["pairs"], &status["escalated"], &status["closed"]], [243, 1, 1]);
    assert!(status["blocked"].as_array().unwrap().is_empty());
    assert!(!desk.ok(&["export"]).contains("invoice 12"));
}

#[test]
fn an_outage_is_answered_once_and_then_together() {
    let desk = Fixture::with_history();
    desk.configure("sending.undo_seconds = 0");
    let senders: Vec<_> = (1..=4).map(|n| format!("user{n}@example.com")).collect();
    desk.receive(&senders.iter().map(|sender| (sender.as_str(), FLICKER)).collect::<Vec<_>>());
    let mut screen = open(&desk, &[]);
    on(&mut screen, "Doc-Ret", "wA firmware update fixes the backlight.\x13");
    on(&mut screen, "newer candidates", "r");
    on(&mut screen, "A firmware update", "A");
    on(&mut screen, "of 3 ticked", "*\x13");
    on(&mut screen, "Send 3 replies?", "y");
    on(&mut screen, "No request is waiting", "q");
    assert!(screen.finish());
    let outbox = desk.outbox();
    assert_eq!(outbox.len(), 4);
    for (mail, sender) in outbox.iter().zip(senders) {
        assert!(mail.contains(&format!("To: {sender}")) && mail.contains("A firmware update"));
    }
}

#[test]
fn the_rest_of_a_sentence_is_taken_with_one_key() {
    let desk = Fixture::with_history();
    desk.receive(&[("a@example.com", PASSWORD_REQUEST)]);
    let mut screen = open(&desk, &[]);
    on(&mut screen, PASSWORD_REPLY, "wYou c");
    on(&mut screen, "page. ⇥Tab", "\t\x13q");
    assert!(screen.finish());
    assert!(desk.outbox()[0].contains(PASSWORD_REPLY));
}

#[test]
fn a_draft_survives_a_kill() {
    let desk = Fixture::empty();
    desk.receive(&[("a@example.com", FLICKER)]);
    let mut screen = open(&desk, &[]);
    on(&mut screen, "No past reply fits", "w\x1b[200~Half a thought\x1b[201~");
    // The request becomes the operator's in the transaction that stores the draft.
    screen.expect("Yours");
    signal(&screen, "KILL");
    assert!(!screen.finish());
    open(&desk, &[]).expect("Half a thought");
}

#[test]
fn a_signal_restores_the_terminal_and_saves_the_pending_reply_once() {
    for name in ["TERM", "HUP", "INT"] {
        let desk = Fixture::empty();
        desk.configure("sending.undo_seconds = 600");
        desk.receive(&[("a@example.com", FLICKER)]);
        let mut screen = open(&desk, &[]);
        on(&mut screen, "No past reply fits", "wSorry.\x13");
        screen.expect("u undoes");
        signal(&screen, name);
        assert!(screen.finish());
        let after = screen.emulator.screen();
        assert!(!after.alternate_screen() && !after.hide_cursor() && !after.bracketed_paste());
        assert_eq!((desk.count("pairs"), desk.outbox().len()), (1, 1));
    }
}

#[test]
fn the_demo_opens_and_leaves_the_users_desk_alone() {
    let desk = Fixture::empty();
    let mut screen = open(&desk, &["demo"]);
    screen.expect("keeps dropping during calls");
    on(&mut screen, "★", "q");
    assert!(screen.finish());
    assert!(!desk.desk().exists());
}

#[test]
fn the_screen_refuses_a_pipe() {
    assert!(Fixture::empty().fails(&[]).contains("needs a terminal"));
}
