//! Approved answers, help articles and topics, on whole desks.

use serde_json::{Value, json};

use crate::fixture::{Fixture, PARCEL_REQUEST, PASSWORD_REPLY, PASSWORD_REQUEST};

fn suggested(desk: &Fixture, request: &str) -> Value {
    let file = desk.lines("asked.jsonl", &[json!({"request": request, "customer": "Dana Ruiz"})]);
    desk.json(&["suggest", &file]).remove(0)
}

fn values(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

/// A desk whose password reply is approved under the name "Password".
fn approved_desk() -> Fixture {
    let desk = Fixture::with_history();
    let mut proposed = desk.json(&["answers", "propose"]);
    proposed.retain(|one| one["text"] == PASSWORD_REPLY);
    assert_eq!(proposed[0]["examples"][0], PASSWORD_REQUEST);
    desk.ok(&["answers", "import", &desk.lines("proposed.jsonl", &proposed)]);
    desk.ok(&["answers", "rename", proposed[0]["name"].as_str().unwrap(), "Password"]);
    desk
}

#[test]
fn what_is_approved_or_rejected_is_not_proposed_again() {
    let desk = Fixture::with_history();
    let is_proposed =
        || values(&desk.json(&["answers", "propose"]), "text").contains(&PASSWORD_REPLY.into());
    let name = "You can reset your password on the sign-in";
    assert!(is_proposed() && desk.json(&["answers", "list"]).is_empty());
    desk.ok(&["answers", "reject", name]);
    assert!(!is_proposed());
    desk.ok(&["answers", "reconsider"]);
    desk.ok(&["answers", "approve", name]);
    assert!(!is_proposed());
    let listed = desk.lines("listed.jsonl", &desk.json(&["answers", "list"]));
    assert_eq!(
        desk.json(&["answers", "import", &listed]),
        [json!({"added": 0, "updated": 0, "unchanged": 1})]
    );
    desk.ok(&["answers", "remove", name]);
    assert!(!is_proposed() && desk.json(&["answers", "list"]).is_empty());
}

#[test]
fn a_fallen_answer_is_not_ready_until_a_trainer_says_so() {
    let desk = approved_desk();
    let senders: Vec<_> = (0..9).map(|n| format!("new{n}@example.com")).collect();
    desk.receive(&senders.iter().map(|it| (it.as_str(), PASSWORD_REQUEST)).collect::<Vec<_>>());
    assert_eq!(suggested(&desk, PASSWORD_REQUEST)["ready"], true);
    let own = desk.file("own.txt", "That form is down today; ring us instead.");
    for id in ["1", "2", "3"] {
        desk.ok(&["accept", id, "--text-file", &own, "--no-learn"]);
    }
    assert_eq!(suggested(&desk, PASSWORD_REQUEST)["readiness"], "distrusted");
    for id in 4..=9 {
        desk.ok(&["accept", &id.to_string(), "--answer", "password"]);
    }
    desk.ok(&["train"]);
    desk.ok(&["answers", "rename", "Password", "Reset"]);
    let listed = desk.json(&["answers", "list"]).remove(0);
    assert_eq!([&listed["passed_over"], &listed["sent_unchanged"]], [3, 6]);
    assert_eq!(suggested(&desk, PASSWORD_REQUEST)["ready"], false);
    desk.ok(&["answers", "approve", "Reset"]);
    assert_eq!(suggested(&desk, PASSWORD_REQUEST)["ready"], true);
}

#[test]
fn canned_replies_serve_a_new_desk_and_an_unknown_placeholder_stops_one() {
    let desk = Fixture::empty();
    let table = "title,content\nOpening hours,\"Hi {{ticket.requester.first_name}}, the shop opens at nine.\"\n\
        Late refund,Your refund is due on {{ticket.due_date}}.\n";
    desk.ok(&["answers", "import", &desk.file("macros.csv", table)]);
    assert_eq!(
        suggested(&desk, "What are your opening hours?")["reply"],
        "Hi Dana, the shop opens at nine."
    );
    desk.receive(&[("a@example.com", "My refund is late.")]);
    assert!(
        desk.fails(&["accept", "1", "--answer", "Late refund", "--yes"]).contains("unfilled slot")
    );
    assert!(desk.outbox().is_empty());
}

#[test]
fn a_nominated_reply_has_slots_and_its_example_goes_with_its_customer() {
    let (desk, asked) = (
        Fixture::with_history(),
        "The zither that I bought as order 5512345 has a cracked soundboard.",
    );
    desk.receive(&[("ines@example.com", asked)]);
    desk.ok(&[
        "accept",
        "1",
        "--text-file",
        &desk.file("reply.txt", "Please send a photo of order 5512345."),
    ]);
    desk.ok(&["answers", "nominate", "1", "--name", "Damage"]);
    desk.ok(&["answers", "approve", "Damage"]);
    let (part, own) = ("zither that I bought as order 5512345 has", "It came broken.");
    desk.ok(&["answers", "edit", "Damage", "--example", part, "--example", own]);
    desk.ok(&[
        "answers",
        "edit",
        "Damage",
        "--text-file",
        &desk.file("new.txt", "Send a photo of order [[order number]]."),
    ]);
    assert!(
        desk.ok(&["correct", "list"]).contains("Please send a photo of order [[order number]].")
    );
    assert_eq!(desk.json(&["answers", "list"])[0]["examples"], json!([asked, part, own]));

    desk.ok(&["forget", "ines@example.com", "--yes"]);
    assert_eq!(desk.json(&["answers", "list"])[0]["examples"], json!([own]));
    assert!(!desk.ok(&["correct", "list"]).contains("zither"));
}

#[test]
fn articles_are_imported_pages_and_public_links_that_several_were_given() {
    let desk = Fixture::empty();
    let (public, rare) =
        ("https://example.com/help/reset-a-password", "https://example.com/help/rare-page");
    let pair = |n: usize| {
        let own = format!("https://example.com/reset?token=a8Zk{n}Qx91");
        let (email, link) = if n < 4 { (n, public) } else { (9, rare) };
        json!({"id": n, "email": format!("c{email}@example.com"), "request": PASSWORD_REQUEST, "response": format!("Open {own} and read {link}.")})
    };
    desk.ok(&["import", &desk.lines("history.jsonl", &(0..8).map(pair).collect::<Vec<_>>())]);
    let articles = |request| suggested(&desk, request)["articles"].clone();
    assert_eq!(articles(PASSWORD_REQUEST), json!([{"title": "Reset a password", "url": public}]));
    assert_eq!(articles("Do you sell zithers?"), json!([]));

    std::fs::create_dir(desk.home().join("help")).unwrap();
    let folder = desk.home().join("help").display().to_string();
    let import = || {
        desk.json(&["articles", "import", &folder, "--base-url", "https://example.com/help"])
            .remove(0)
    };
    let old = desk.file("help/old.md", "# Old\n\nNothing.");
    desk.file("help/parcels.md", "# Parcels\n\nTracking starts within a day.");
    assert_eq!(import()["added"], 2);
    std::fs::remove_file(old).unwrap();
    desk.file("help/parcels.md", "# Late parcels\n\nTracking starts when the courier scans it.");
    assert_eq!(import(), json!({"added": 0, "updated": 1, "unchanged": 0, "removed": 1}));
    let parcels = json!({"title": "Late parcels", "url": "https://example.com/help/parcels"});
    assert_eq!(articles(PARCEL_REQUEST)[0], parcels);
    assert_eq!(desk.json(&["search", "courier"])[0]["article"], parcels);

    desk.ok(&["articles", "remove", public]);
    assert_eq!(values(&desk.json(&["articles", "list"]), "title"), ["Late parcels"]);
}

#[test]
fn a_topics_name_outlasts_learning_and_a_burst_raises_the_alarm() {
    let desk = Fixture::with_history();
    let topics = || values(&desk.json(&["topics", "list"]), "name");
    let learned = topics();
    assert!(learned.len() >= 2, "{learned:?}");
    desk.ok(&["topics", "rename", &learned[0], "Everything"]);
    desk.ok(&["topics", "merge", &learned[1], "everything"]);
    assert!(desk.fails(&["topics", "add", "EVERYTHING"]).contains("already"));
    desk.ok(&["forget", "past0@example.com", "--yes"]);
    desk.ok(&["train"]);
    let after = topics();
    assert!(
        after.contains(&"Everything".into())
            && !after.contains(&learned[0])
            && !after.contains(&learned[1])
    );

    let senders = ["a@example.com", "b@example.com", "c@example.com", "d@example.com"];
    desk.receive(&[("usual@example.com", PASSWORD_REQUEST)]);
    assert!(desk.json(&["topics", "new"]).is_empty());
    desk.receive(&senders.map(|sender| (sender, "The certificate of your server is not trusted.")));
    assert_eq!(desk.json(&["topics", "new"])[0]["open"], json!([2, 3, 4, 5]));
}
