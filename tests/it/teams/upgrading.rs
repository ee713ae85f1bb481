//! A desk and a backup that release 0.1.0 wrote, on both databases. See `tests/desks/README.md`.

use super::*;

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/desks/release-0.1.0");

fn load_released(desk: &Fixture) {
    let dump = if desk.server.is_some() { "postgres.sql" } else { "sqlite.sql" };
    desk.configure("desk.address = 'help@shop.example'");
    if desk.server.is_none() {
        fs::write(desk.desk().join("desk.sqlite"), "").unwrap();
    }
    execute(desk, &fs::read_to_string(format!("{RELEASED}/{dump}")).unwrap());
}

fn assert_whole(desk: &Fixture, unsent_state: &str) {
    assert_eq!(["pairs", "open", "answered", "escalated"].map(|it| desk.count(it)), [4, 1, 3, 1]);
    assert!(desk.ok(&["show", "3"]).contains("Ask about the cable"));
    assert!(desk.ok(&["explain", "1"]).contains("Try another socket."));
    let corrections = desk.ok(&["correct", "list"]);
    assert!(corrections.contains("until it locks") && corrections.contains("closed on Monday"));
    let unsent = desk.json(&["outbox"]);
    assert_eq!([&unsent[0]["state"], &unsent[1]["state"]], [unsent_state; 2]);
    assert_eq!(unsent[0]["recipients"], json!(["c2@example.com", "boss2@example.com"]));

    desk.ok(&["outbox", "--cancel", "2"]);
    block_on(async {
        let seat = seat(desk, "tester").await;
        let mut drafts: Vec<_> =
            seat.drafts().await.unwrap().into_iter().map(|it| it.1.text).collect();
        drafts.sort();
        assert_eq!(drafts, ["Hold the switch down.", "Too late."]);
        let requests = seat.all_requests().await.unwrap();
        let started: Vec<_> =
            requests.iter().filter(|one| one.is_new_mail()).map(|one| one.id.0).collect();
        assert_eq!(started, [5]);
        seat.close().await;
    });
    desk.ok(&["import", &format!("{RELEASED}/history.mbox")]);
    assert_eq!(desk.count("pairs"), 3);
    assert!(!desk.ok(&["export"]).contains("xylophone"));
    answer(desk, "3", "Try another cable.");
}

pub fn a_desk_of_the_first_release_opens_whole(desk: &Fixture) {
    load_released(desk);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| desk.ok(&["queue"]));
        }
    });
    assert_whole(desk, "queued");
    if desk.server.is_none() {
        let (copy, back) = (desk.desk().join("before-upgrade-1.sqlite"), Fixture::on_sqlite());
        back.configure("");
        fs::copy(&copy, back.desk().join("desk.sqlite")).unwrap();
        assert_eq!((back.count("pairs"), back.count("open")), (4, 1));
        desk.ok(&["forget", "omar@example.com", "--yes"]);
        assert!(!copy.exists());
    }
}

pub fn its_backup_restores_whole(desk: &Fixture) {
    desk.configure("desk.address = 'help@shop.example'");
    desk.ok(&["restore", &format!("{RELEASED}/backup.zip")]);
    assert_whole(desk, "unknown");
    // Both databases' scripts must give the same tables and columns.
    let columns = |desk| {
        let heads = tables(desk).into_iter().filter(|(name, _)| name.ends_with(".jsonl"));
        heads
            .map(|(name, rows)| (name, rows.lines().next().unwrap().to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(columns(desk), columns(&Fixture::on_sqlite()));
}

pub fn a_failed_upgrade_changes_nothing(desk: &Fixture) {
    load_released(desk);
    // The third script fails on this, after the second has run.
    execute(desk, "CREATE TABLE mailboxes (account TEXT)");
    assert!(desk.fails(&["status"]).contains("could not be upgraded, and is as it was"));
    execute(desk, "DROP TABLE mailboxes; ALTER TABLE log ADD COLUMN withdraws BIGINT");
    execute(desk, "ALTER TABLE log DROP COLUMN withdraws");
    assert_whole(desk, "queued");
}
