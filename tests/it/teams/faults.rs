//! Newer desks, full disks and a server that goes away.

use super::*;

pub fn a_newer_desk_is_refused(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound")]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let open = runtime.block_on(seat(desk, "Ana"));
    execute(desk, "UPDATE counters SET value = value + 1 WHERE name = 'format'");
    let refusal = runtime.block_on(open.note(replydesk::desk::RequestId(1), "Late")).unwrap_err();
    assert!(refusal.to_string().contains("newer release"));
    let claim = open.claim(replydesk::desk::RequestId(1), jiff::Timestamp::now());
    assert!(runtime.block_on(claim).unwrap_err().to_string().contains("newer release"));
    runtime.block_on(open.close());
    let bytes = || fs::read(desk.desk().join("desk.sqlite")).ok();
    let before = bytes();
    assert!(desk.fails(&["close", "1"]).contains("newer release"));
    assert!(bytes() == before);
}

pub fn odd_values_are_stored(desk: &Fixture) {
    let id: String = (0..200u8).map(|n| blake3::hash(&[n]).to_hex().to_string()).collect();
    let mail = format!("From: a@example.com\nMessage-ID: <{id}@example.com>\n\nNo\0 sound'; --\n");
    desk.ok(&["receive", &desk.file("odd.eml", mail)]);
    assert!(desk.ok(&["show", "1"]).contains("sound'; --"));
}

#[test]
fn a_full_disk_leaves_nothing_half_done() {
    let desk = Fixture::on_sqlite();
    desk.receive(&[("a@example.com", "No sound")]);
    desk.ok(&["train"]);
    let reply = desk.file("long.txt", "Turn it up.\n".repeat(40_000));
    let limited = std::process::Command::new("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 600; exec \"$@\"", "sh"])
        .arg(assert_cmd::cargo::cargo_bin!("replydesk"))
        .args(["accept", "1", "--text-file", &reply])
        .envs(desk.environment())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&limited.stderr).contains("its disk is full"), "{limited:?}");
    assert_eq!((desk.count("open"), desk.count("pairs"), desk.outbox().len()), (1, 0, 0));
    answer(&desk, "1", "Turn it up.");
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn the_screen_outlasts_a_restart_of_the_server() {
    let desk = Fixture::on_postgres();
    let server = desk.server.as_ref().unwrap();
    desk.receive(&[("a@example.com", "No sound")]);
    let mut screen = open_screen(&desk, "Ana");
    screen.expect("#1 a@");
    server.crash();
    screen.send("wTurn it up.");
    screen.expect("cannot be reached");
    assert!(desk.fails(&["status"]).contains("cannot connect to PostgreSQL"));
    server.resume();
    screen.expect("works again");
    let drafts = block_on(async { seat(&desk, "Ana").await.drafts().await.unwrap() });
    assert_eq!(drafts[0].1.text, "Turn it up.");
    screen.send("\x13");
    screen.expect("No request is waiting");
    screen.send("q");
    assert!(screen.finish());
    assert_eq!(desk.outbox().len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn the_password_and_the_certificate_are_checked() {
    let (server, desk) = (postgres::Postgres::start(), Fixture::on_sqlite());
    let status = |url: &str, password: &str| {
        desk.configure(&format!("desk.database = '{url}'"));
        let output = desk.command(&["status"]).env("PGPASSWORD", password).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(status(&server.url(), postgres::PASSWORD), "");
    let told = status(&server.url(), "guessed");
    assert!(told.contains("password authentication failed") && !told.contains("guessed"), "{told}");
    let untrusted = server.url().split_once("&sslrootcert").unwrap().0.to_owned();
    assert!(status(&untrusted, postgres::PASSWORD).contains("certificate"));
    assert!(!desk.desk().join("desk.sqlite").exists());
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn the_demo_stays_out_of_the_database_in_the_personal_settings() {
    let desk = Fixture::on_postgres();
    let mut screen = in_terminal(&desk, &["demo"]);
    screen.expect("Escalated");
    screen.send("q");
    assert!(screen.finish());
    assert_eq!(desk.count("pairs"), 0);
}

pub fn nothing_waits_for_a_clock_that_ran_ahead(desk: &Fixture) {
    desk.receive(&[
        ("a@example.com", "No sound"),
        ("b@example.com", "Hum"),
        ("c@example.com", "Dark"),
    ]);
    answer(desk, "1", "Turn it up.");
    desk.ok(&["snooze", "2", "2h"]);
    desk.ok(&["take", "3"]);
    fs::remove_dir_all(desk.desk().join("outbox")).unwrap();
    execute(
        desk,
        "UPDATE decisions SET made_at = made_at + 86400000000;
        UPDATE outbox SET state = 'pending', pair = NULL, due_at = due_at + 86400000000;
        UPDATE requests SET returns_at = returns_at + 86400000000, claimed_until = claimed_until + 86400000000",
    );
    assert_eq!((desk.count("open"), desk.outbox().len()), (2, 1));
    desk.ok(&["--operator", "Bo", "close", "3"]);
    desk.ok(&["snooze", "2", "2h"]);
    assert_eq!(desk.count("snoozed"), 1);
}

pub fn a_reply_is_saved_once_whenever_the_process_died(desk: &Fixture) {
    desk.receive(&[("a@example.com", "No sound")]);
    answer(desk, "1", "Turn it up.");
    let whole = desk.outbox();
    let saved = fs::read_dir(desk.desk().join("outbox")).unwrap().next().unwrap().unwrap();
    let spooled = desk.desk().join("spool").join(saved.file_name());
    // After the mark, and then before it, in the middle of the file.
    fs::rename(saved.path(), &spooled).unwrap();
    assert_eq!((desk.count("unsaved"), desk.outbox()), (0, whole.clone()));
    fs::remove_file(saved.path()).unwrap();
    fs::write(&spooled, "From: ").unwrap();
    execute(desk, "UPDATE outbox SET state = 'released'");
    assert_eq!((desk.count("unsaved"), desk.outbox()), (0, whole));
    fs::remove_file(saved.path()).unwrap();
    assert_eq!((desk.count("unsaved"), desk.outbox().len()), (0, 0));
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn a_reply_is_saved_when_a_dead_processes_mark_arrives_late() {
    let desk = Fixture::on_postgres();
    desk.receive(&[("a@example.com", "No sound")]);
    answer(&desk, "1", "Turn it up.");
    let whole = desk.outbox();
    let saved = fs::read_dir(desk.desk().join("outbox")).unwrap().next().unwrap().unwrap();
    fs::rename(saved.path(), desk.desk().join("spool").join(saved.file_name())).unwrap();
    execute(&desk, "UPDATE outbox SET state = 'released'");
    std::thread::scope(|scope| {
        scope.spawn(|| execute(&desk, "UPDATE outbox SET state = 'saved'; SELECT pg_sleep(2)"));
        std::thread::sleep(std::time::Duration::from_millis(500));
        desk.ok(&["status"]);
    });
    assert_eq!((desk.count("unsaved"), desk.outbox()), (0, whole));
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn the_screen_confirms_nothing_while_the_server_is_frozen() {
    let desk = Fixture::on_postgres();
    desk.receive(&[("a@example.com", "No sound")]);
    let mut screen = open_screen(&desk, "Ana");
    screen.expect("#1 a@");
    screen.send("wTurn it up.");
    screen.expect("Turn it up.");
    let frozen = desk.server.as_ref().unwrap().freeze();
    screen.send("\x13");
    screen.expect("storing 1 change");
    screen.expect("cannot be reached");
    drop(frozen);
    // The screen announces a recovery only if a poll failed too, so new mail is the sure sign.
    desk.receive(&[("b@example.com", "No picture")]);
    screen.expect("No picture");
    screen.send("q");
    assert!(screen.finish());
    let drafts = block_on(async { seat(&desk, "Ana").await.drafts().await.unwrap() });
    assert_eq!(drafts.len() + desk.outbox().len(), 1);
}
