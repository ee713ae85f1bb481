//! Mail coming in.

use super::*;

fn to_dana(id: &str) -> String {
    format!("To: {DANA}\n{}", answering(id))
}

#[test]
#[ignore = "needs mail servers"]
fn first_contact_learns_history_and_queues_only_recent_mail() {
    let site = Site::new();
    site.deliver(&aged(90, DANA, "old", "No sound", "", "My speaker is silent."));
    site.put_in_sent(&aged(89, "ana@shop.example", "r", "Re: No sound", &to_dana("old"), REPLY));
    site.deliver(&aged(15, "lee@home.example", "missed", "Bill", "", "Where is my bill?"));
    site.deliver(&aged(13, "kim@home.example", "new", "Parcel", "", "Where is my parcel?"));
    let round = site.sync();
    assert_eq!([&round["learned"], &round["received"], &round["older"]], [1, 1, 1]);
    assert_eq!(site.open(), ["Where is my parcel?"]);
    has(site.json(&["queue"])[0]["source"].as_str().unwrap(), "/INBOX");
    assert_eq!(site.json(&["export"])[0]["response"], REPLY);
    let older = site.json(&["queue", "--older"]);
    assert_eq!((older.len(), site.count("older")), (1, 1));
    site.ok(&["reopen", &older[0]["id"].to_string()]);
    assert_eq!((site.count("open"), site.count("older")), (2, 0));
    assert!(!site.desk().join("first-contact").exists());
}

#[test]
#[ignore = "needs mail servers"]
fn mail_read_elsewhere_is_fetched_and_no_flag_is_changed() {
    let site = Site::with_request();
    site.place("cur", ":2,S", &mail("lee@home.example", "l1", "Bill", "", "Read on a phone."));
    site.sync();
    assert_eq!(site.open(), ["My speaker is silent.", "Read on a phone."]);
    let files = ["mail/cur", "mail/new"].map(|name| fs::read_dir(site.path(name)).unwrap());
    let names: Vec<_> = files.into_iter().flatten().map(|file| file.unwrap().file_name()).collect();
    let seen = names.iter().filter(|name| name.to_string_lossy().ends_with('S')).count();
    assert_eq!((names.len(), seen), (2, 1));
}

#[test]
#[ignore = "needs mail servers"]
fn a_recreated_mailbox_loses_and_repeats_nothing() {
    let site = Site::with_request();
    site.deliver(&mail("lee@home.example", "l1", "Bill", "", "Second."));
    site.sync();
    // The new mail takes UID 1, and an old one is put back after it.
    let old = [contents(&site.path("mail/cur")), contents(&site.path("mail/new"))].concat();
    sleep(Duration::from_millis(1_100));
    for file in walkdir::WalkDir::new(site.path("mail")).into_iter().flatten() {
        fs::remove_file(file.path()).ok();
    }
    site.deliver(&mail("kim@home.example", "k1", "Parcel", "", "Third."));
    site.deliver(&old[0]);
    assert_eq!(site.sync()["received"], 1);
    assert_eq!(site.open(), ["My speaker is silent.", "Second.", "Third."]);
}

#[test]
#[ignore = "needs mail servers"]
fn awkward_mail_reaches_the_queue_whole() {
    let site = Site::with_request();
    let gb = "Content-Type: text/plain; charset=gb2312\nContent-Transfer-Encoding: base64\n";
    let inline = "> Which model?\nThe blue one.\n> Since when?\nSince Monday.";
    site.deliver(&mail(DANA, "d1", "Another matter", "", "A reused id."));
    site.deliver(&mail(DESK, "f1", "Form", "Reply-To: kim@home.example\n", "From the form."));
    site.deliver(&mail("zhu@home.example", "z1", "Name", gb, "1uzpRg=="));
    site.deliver(&mail("lee@home.example", "l1", "Re: Questions", "", inline));
    site.deliver("this is no mail at all\n");
    assert_eq!(site.sync()["received"], 5);
    let open = site.open().join("\n");
    for words in ["A reused id.", "朱镕", "The blue one.", "Since Monday.", "could not be read"] {
        has(&open, words);
    }
    site.accept("3");
    site.sync();
    has(&site.accepted()[0], "Envelope: kim@home.example\r\n");
}

#[test]
#[ignore = "needs mail servers"]
fn fetches_at_once_store_each_mail_once() {
    let site = Site::with_request();
    for n in 0..60 {
        site.deliver(&mail(
            &format!("c{n}@home.example"),
            &format!("c{n}"),
            "Hi",
            "",
            &format!("Body {n}."),
        ));
    }
    let mut all = [(); 4].map(|()| site.start(&["sync"]));
    assert!(all.iter_mut().all(|sync| sync.0.wait().unwrap().success()));
    let mut open = site.open();
    assert_eq!(open.iter().filter(|text| text.starts_with("Body")).count(), 60);
    open.dedup();
    assert_eq!(open.len(), 61);
}

#[test]
#[ignore = "needs mail servers"]
fn a_follow_up_reopens_but_an_absence_notice_does_not() {
    let site = Site::with_reply();
    site.sync();
    let parent = answering_mail(&site.accepted()[0]);
    let away = format!("{parent}Auto-Submitted: auto-replied\n");
    site.deliver(&mail(DANA, "d2", "Re: No sound", &away, "I am away."));
    site.sync();
    assert_eq!((site.count("open"), site.count("automatic"), site.accepted().len()), (0, 1, 1));
    site.deliver(&mail(DANA, "d3", "Re: No sound", &parent, "Still silent."));
    site.sync();
    assert_eq!(site.open(), ["Still silent."]);
}

#[test]
#[ignore = "needs mail servers"]
fn a_copied_person_or_lost_references_open_no_second_request() {
    let site = Site::with_request();
    site.deliver(&mail("lee@home.example", "l1", "Re: No sound", &answering("d1"), "Mine too."));
    site.deliver(&mail(DANA, "d2", "RE: No sound", &answering("mangled"), "Any news?"));
    site.deliver(&mail(
        "stranger@far.example",
        "s1",
        "Re: No sound",
        &answering("d1"),
        "Unrelated.",
    ));
    site.sync();
    assert_eq!(site.open(), ["My speaker is silent.", "Unrelated."]);
    assert_eq!(site.json(&["show", "1"])[0]["merged"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs mail servers"]
fn a_colleagues_reply_closes_the_request_and_is_learned() {
    let site = Site::with_request();
    let internal = format!("To: boss@shop.example\n{}", answering("d1"));
    site.put_in_sent(&mail(DESK, "a0", "Re: No sound", &internal, "Is she a fraud?"));
    site.sync();
    assert_eq!((site.count("open"), site.count("pairs")), (1, 0));
    site.put_in_sent(&mail("ana@shop.example", "a1", "Re: No sound", &to_dana("d1"), REPLY));
    site.deliver(&mail(DANA, "d2", "Re: No sound", &answering("a1"), "That did not help."));
    site.sync();
    assert_eq!((site.count("answered"), site.count("pairs")), (1, 1));
    assert_eq!(site.json(&["export"])[0]["response"], REPLY);
    assert_eq!(site.open(), ["That did not help."]);
}

#[test]
#[ignore = "needs mail servers"]
fn watching_hears_of_mail_sends_and_outlives_a_failure() {
    for fetching in ["poll_seconds = 1500", "poll_seconds = 1\nidle = false"] {
        let site = Site::with_request();
        site.settings(&format!("[fetching]\n{fetching}"));
        let settings = fs::read_to_string(site.desk().join("config.toml")).unwrap();
        let secret = site.file("secret", "wrong");
        site.configure(&settings.replace("echo open-sesame", &format!("cat {secret}")));
        let mut watch = site.start(&["sync", "--watch"]);
        until(|| site.alarms().contains("cannot fetch"));
        site.file("secret", "open-sesame");
        until(|| site.alarms() == "[]");
        site.deliver(&mail("lee@home.example", "l1", "Bill", "", "Where is my bill?"));
        until(|| site.count("open") == 2);
        site.accept("1");
        until(|| site.sent().len() == 1);
        assert_eq!(site.accepted().len(), 1);

        site.script("hang up");
        until(|| site.path("stalled").exists());
        site.deliver(&mail("kim@home.example", "k1", "Parcel", "", "Where is my parcel?"));
        until(|| site.count("open") == 2);
        let terminate = format!("kill {}", watch.0.id());
        assert!(Command::new("sh").args(["-c", &terminate]).status().unwrap().success());
        assert!(watch.0.wait().unwrap().success());
    }
}

#[test]
#[ignore = "needs mail servers"]
fn attachments_are_saved_safely_and_escalated_and_the_answer_is_a_note() {
    let site = Site::new();
    site.sync();
    let part =
        |content| format!("--b\nContent-Type: image/png; name=\"../../shot.png\"\n\n{content}\n");
    let body = format!("--b\n\nBilled twice.\n{}{}--b--", part("one"), part("two"));
    site.deliver(&mail(DANA, "d1", "Bill", "Content-Type: multipart/mixed; boundary=b\n", &body));
    site.sync();
    let into = site.home().join("a/b");
    site.ok(&["attachments", "1", "--into", into.to_str().unwrap()]);
    assert_eq!(contents(&into), ["two", "one"]);

    site.ok(&["--operator", "Sam", "escalate", "1", "--note", "She may be a fraud."]);
    site.sync();
    let forward = site.accepted().remove(0);
    for part in [
        "Envelope: billing@shop.example\r\n",
        "may be a fraud",
        "Billed twice.",
        "shot.png",
        "b25l",
    ] {
        has(&forward, part);
    }
    let billing = "billing@shop.example";
    site.deliver(&mail(billing, "b1", "Done", &answering_mail(&forward), "Refund approved."));
    site.deliver(&mail(billing, "b2", "Re: Fwd: Bill [#1]", "", "Watch this account."));
    assert_eq!(site.sync()["notes"], 2);
    let queue = site.json(&["queue", "--all"]);
    assert_eq!((queue.len(), site.count("pairs")), (1, 0));
    assert_eq!([&queue[0]["status"], &queue[0]["owner"]], ["open", "Sam"]);
    has(&site.ok(&["show", "1"]), "Refund approved.");

    site.accept("1");
    site.sync();
    let reply = site.accepted().remove(1);
    assert!(
        ["fraud", "Refund", "Watch", billing].iter().all(|note| !reply.contains(note)),
        "{reply}"
    );
}
