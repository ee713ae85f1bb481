//! Real mail and exports, which are kept outside the project in `../shared`.
//! Run with `cargo test -- --ignored real_mail`.

use std::{collections::HashSet, fs, path::Path};

use replydesk::{
    import::{self, Event, Options, Record},
    mail::Staff,
};
use serde_json::Value;

use crate::fixture::Fixture;

fn shared(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path).display().to_string()
}

fn expectations(path: &str) -> Vec<Value> {
    let lines = fs::read_to_string(shared(path)).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn collapsed(text: &Value) -> String {
    text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs ../shared"]
fn each_mail_has_its_status_and_its_new_text() {
    for (folder, status) in [("replies", "open"), ("ordinary", "open"), ("automatic", "automatic")]
    {
        let fixture = Fixture::empty();
        fixture.ok(&["receive", &shared(&format!("mail/{folder}"))]);
        let requests = fixture.json(&["queue", "--all"]);
        for case in expectations(&format!("mail/{folder}.expected.jsonl")) {
            let file = case["file"].as_str().unwrap();
            let is_it =
                |request: &&Value| Path::new(request["source"].as_str().unwrap()).ends_with(file);
            let request = requests.iter().find(is_it).expect(file);
            // Samples that share a sender and a subject are shown under the first of them.
            let is_shown = request["merged_into"].is_number() && status == "open";
            assert!(request["status"] == status || is_shown, "{file}");
            if case["subject"].is_string() {
                assert_eq!(collapsed(&request["subject"]), collapsed(&case["subject"]), "{file}");
            }
            let text = collapsed(&request["text"]);
            for (key, wanted) in [("keep", true), ("drop", false)] {
                for phrase in case[key].as_array().into_iter().flatten() {
                    assert_eq!(text.contains(&collapsed(phrase)), wanted, "{file}: {phrase}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_list_archive_gives_its_first_replies() {
    let staff = fs::read_to_string(shared("mail/archive/r-package-devel.staff.txt")).unwrap();
    let options = Options { staff: Staff::new(None, staff.lines()), ..Options::default() };
    let events = import::events(vec![shared("mail/archive/r-package-devel.mbox").into()], options);
    let first_replies: HashSet<_> = events
        .filter_map(|event| match event {
            Event::Record(Record::Pair { request, reply, .. }) if !request.content.follow_up => {
                Some(
                    [request.envelope.message_id?, reply.envelope.message_id?]
                        .map(|id| format!("<{id}>")),
                )
            }
            _ => None,
        })
        .collect();
    for pair in expectations("mail/archive/r-package-devel.pairs.jsonl") {
        assert!(
            first_replies.contains(&["request", "reply"].map(|key| collapsed(&pair[key]))),
            "{pair}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_exports_import_with_no_options() {
    for (file, pairs) in
        [("google_play_reviews", 1063), ("synthetic_tickets", 600), ("twitter_messages", 452)]
    {
        let report =
            Fixture::empty().json(&["import", &shared(&format!("exports/{file}.csv"))]).remove(0);
        assert_eq!(
            (report["added"].as_i64(), report["skipped"].as_i64()),
            (Some(pairs), Some(0)),
            "{file}"
        );
    }
}
