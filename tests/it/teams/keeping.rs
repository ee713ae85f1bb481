//! Backups, and the desk of the first format that every release must open.

use super::*;

/// Never to be made again once the format has been released. See `tests/desks/README.md`.
const FIRST_FORMAT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/desks/format-1");

/// A restore raises the counters and adds to the log.
fn lasting(mut tables: Vec<(String, String)>) -> Vec<(String, String)> {
    tables
        .retain(|(name, _)| !["replydesk.json", "counters.jsonl", "log.jsonl"].contains(&&**name));
    tables
}

fn fill(desk: &Fixture) {
    let pair =
        json!({"email": "old@example.com", "request": "No power", "response": "Plug it in."});
    desk.ok(&["import", &desk.lines("history.jsonl", &[pair])]);
    let mail = "From: Zoë <zoe@example.com>\r\nMessage-ID: <1@example.com>\r\nSubject: Hum\r\n\r\nIt hums.\r\n";
    desk.ok(&["receive", &desk.file("hum.eml", mail)]);
    desk.receive(&[
        ("a@example.com", "No sound"),
        ("a@example.com", "Still no sound"),
        ("b@example.com", "Cheap watches"),
        ("c@example.com", "No picture"),
    ]);
    answer(desk, "1", "Tighten the fan.");
    desk.fails(&["accept", "1", "--text-file", &desk.file("late.txt", "Too late.")]);
    desk.ok(&["merge", "2", "--into", "3"]);
    desk.ok(&["note", "3", "Ask about the cable"]);
    desk.ok(&["block", "4"]);
    desk.ok(&["correct", "replace", "Plug it in", "Connect it"]);
    desk.ok(&["forget", "c@example.com", "--yes"]);
}

pub fn a_backup_restores_whole_and_never_unasked(desk: &Fixture) {
    fill(desk);
    let backup = desk.home().join("backup.zip");
    let name = backup.to_str().unwrap();
    desk.ok(&["backup", name]);
    assert!(desk.fails(&["backup", name]).contains("--yes"));
    let (kept, exported) = (lasting(tables_in(&backup)), desk.ok(&["export"]));

    let other = Fixture::on_sqlite();
    other.ok(&["restore", name]);
    assert_eq!((lasting(tables(&other)), other.ok(&["export"])), (kept.clone(), exported));

    answer(desk, "3", "Try another cable.");
    desk.ok(&["train"]);
    assert!(desk.fails(&["restore", name]).contains("not empty"));
    let whole = fs::read(&backup).unwrap();
    let mut spoilt = whole.clone();
    let at = whole.windows(14).position(|bytes| bytes == b"messages.jsonl").unwrap();
    spoilt[at + 100] ^= 0xff;
    for bytes in [&whole[..whole.len() / 2], &spoilt, b""] {
        let told = desk.fails(&["restore", "--yes", &desk.file("bad.zip", bytes)]);
        assert!(told.contains("not a whole replydesk backup"), "{told}");
    }
    assert_eq!(desk.count("pairs"), 3);
    desk.ok(&["restore", "--yes", name]);
    assert_eq!(lasting(tables(desk)), kept);
    assert!(!desk.ok(&["search", "cable"]).contains("another cable"));
    answer(desk, "3", "Try a new cable.");
}

pub fn a_restore_holds_unsent_mail(desk: &Fixture) {
    let old = Fixture::on_sqlite();
    old.receive(&[("a@example.com", "No sound"), ("b@example.com", "No picture")]);
    answer(&old, "1", "Turn it up.");
    answer(&old, "2", "Turn it on.");
    execute(
        &old,
        r#"UPDATE outbox SET state = 'pending', pair = NULL, due_at = 4e15;
        UPDATE outbox SET state = 'queued', recipients = '["b@example.com"]' WHERE decision = 2"#,
    );
    let backup = old.file("backup.zip", "");
    old.ok(&["backup", "--yes", &backup]);
    let restored = &desk.json(&["restore", &backup])[0];
    assert_eq!(restored["held_mail"], 1);
    let held = fs::read_to_string(restored["held_files"][0].as_str().unwrap()).unwrap();
    assert!(held.contains("Turn it up."));
    assert!(tables(desk).iter().any(|(_, rows)| rows.contains(r#""unknown""#)));
    assert!(desk.outbox().is_empty());
}

/// Each row of an older backup is at the desk, whatever columns and tables have been added since.
fn assert_rows_kept(backup: &Path, desk: &Fixture) {
    let rows = |text: &str| -> Vec<Vec<serde_json::Value>> {
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let present = tables(desk);
    for (name, old) in lasting(tables_in(backup)) {
        let (old, mut new) = (rows(&old), rows(&present.iter().find(|it| it.0 == name).unwrap().1));
        new.iter_mut().for_each(|row| row.truncate(old[0].len()));
        assert_eq!(new, old, "{name}");
    }
}

fn check_first_format(desk: &Fixture) {
    assert_rows_kept(&Path::new(FIRST_FORMAT).join("backup.zip"), desk);
    assert_eq!(["pairs", "open", "answered", "closed"].map(|name| desk.count(name)), [2, 1, 1, 2]);
    assert!(desk.ok(&["show", "3"]).contains("Ask about the cable"));
    assert!(desk.ok(&["explain", "1"]).contains("Tighten the fan."));
    assert!(desk.ok(&["correct", "list"]).contains("Connect it"));
    let drafts = block_on(async { seat(desk, "tester").await.drafts().await.unwrap() });
    assert_eq!(drafts[0].1.text, "Too late.");
    answer(desk, "3", "Try another cable.");
}

pub fn the_first_format_restores(desk: &Fixture) {
    desk.ok(&["restore", &format!("{FIRST_FORMAT}/backup.zip")]);
    check_first_format(desk);
}

#[test]
fn the_first_format_opens_whole() {
    let (desk, fresh) = (Fixture::on_sqlite(), Fixture::on_sqlite());
    desk.configure("");
    fs::copy(format!("{FIRST_FORMAT}/desk.sqlite"), desk.desk().join("desk.sqlite")).unwrap();
    let schema = |desk: &Fixture| {
        block_on(async {
            seat(desk, "tester").await.close().await;
            let url = format!("sqlite://{}", desk.desk().join("desk.sqlite").display());
            let mut connection = AnyConnection::connect(&url).await.unwrap();
            let sql = "SELECT name FROM sqlite_master UNION SELECT name FROM counters
                UNION SELECT t.name || '.' || c.name || ' ' || c.type || c.\"notnull\"
                FROM sqlite_master t, pragma_table_info(t.name) c ORDER BY 1";
            sqlx::query_scalar::<_, String>(sql).fetch_all(&mut connection).await.unwrap()
        })
    };
    assert_eq!(schema(&desk), schema(&fresh), "an upgraded desk differs from a new one");
    check_first_format(&desk);
}

#[test]
fn a_backup_never_takes_the_place_of_the_database() {
    let desk = Fixture::on_sqlite();
    desk.receive(&[("a@example.com", "No sound")]);
    let file = desk.desk().join("../desk/desk.sqlite");
    assert!(desk.fails(&["backup", "--yes", file.to_str().unwrap()]).contains("own database"));
    assert_eq!(desk.count("open"), 1);
}
