//! What Gmail, Microsoft 365 and colleagues do that a plain mailbox does not.

use std::{os::unix::fs::MetadataExt, time::SystemTime};

use super::*;

impl Site {
    fn add_folder(&self, name: &str) {
        let owner = fs::metadata(self.path("mail")).unwrap();
        for part in ["", "cur", "new", "tmp"] {
            let path = self.path("mail").join(name).join(part);
            fs::create_dir(&path).unwrap();
            std::os::unix::fs::chown(path, Some(owner.uid()), Some(owner.gid())).unwrap();
        }
    }

    /// Puts a mail in a folder as one that arrived some days ago.
    fn put_aged(&self, folder: &str, days: u64, mail: &str) {
        self.place(folder, "", mail);
        let name = format!("{}.test", 1_000_000_000 + self.delivered.get());
        let file = fs::File::open(self.path("mail").join(folder).join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }

    /// A request in a folder and its reply in Sent. Each is about so many kilobytes long.
    fn put_pair(&self, folder: &str, days: u64, kilobytes: usize) {
        let (id, padding) = (
            format!("q{days}"),
            "X-Padding: 0123456789012345678901234567890123456\n".repeat(20 * kilobytes),
        );
        let headers = format!("To: {DANA}\n{}{padding}", answering(&id));
        self.put_aged(folder, days, &aged(days as i64, DANA, &id, &id, &padding, "No sound."));
        let reply = aged(
            days as i64 - 1,
            DESK,
            &format!("r{days}"),
            "Re",
            &headers,
            &format!("Reply {days}."),
        );
        self.put_aged(".Sent/new", days - 1, &reply);
    }

    fn learned(&self) -> Vec<String> {
        let mut replies: Vec<String> = self
            .json(&["export"])
            .iter()
            .map(|pair| pair["response"].as_str().unwrap().into())
            .collect();
        replies.sort();
        replies
    }
}

#[test]
#[ignore = "needs mail servers"]
fn archived_history_is_learned_and_what_all_mail_repeats_is_not() {
    let site = Site::new();
    site.add_folder(".All");
    site.put_pair(".All/new", 90, 0);
    site.put_pair(".All/new", 15, 0);
    let waiting = mail("kim@home.example", "k1", "Parcel", "", "Where is my parcel?");
    let draft = mail(
        DESK,
        "draft",
        "Re: Parcel",
        &format!("To: kim@home.example\n{}", answering("k1")),
        "Half",
    );
    site.deliver(&waiting);
    site.place(".All/new", "", &waiting);
    site.place(".All/cur", ":2,D", &draft);
    site.place(".All/new", "", &mail("lee@home.example", "l1", "Thanks", "", "All is well."));
    site.sync();
    assert_eq!(
        (site.learned(), site.open()),
        (vec!["Reply 15.".into(), "Reply 90.".into()], vec!["Where is my parcel?".into()])
    );
    assert_eq!((site.count("older"), site.desk().join("first-contact").exists()), (1, false));

    // A colleague has answered and archived one while the desk was closed.
    site.put_pair(".All/new", 2, 0);
    assert_eq!(site.sync()["learned"], 1);
    assert_eq!(site.open(), ["Where is my parcel?"]);
}

#[test]
#[ignore = "needs mail servers"]
fn an_archive_that_is_met_later_is_paired_with_what_was_sent() {
    let site = Site::new();
    site.add_folder(".Archiv");
    site.put_pair(".Archiv/new", 90, 0);
    site.settings("[fetching]\narchive = ''");
    assert_eq!(site.sync()["learned"], 0);
    site.settings("");
    assert_eq!((site.sync()["learned"].as_i64(), site.count("open")), (Some(1), 0));
}

#[test]
#[ignore = "needs mail servers"]
fn history_comes_newest_first_within_the_days_allowance() {
    let site = Site::new();
    site.settings("[fetching]\nhistory_mb_per_day = 1");
    for days in [100, 200, 300, 400] {
        site.put_pair("new", days, 200);
    }
    site.deliver(&mail("kim@home.example", "k1", "Parcel", "", "Where is my parcel?"));
    site.sync();
    assert_eq!(site.open(), ["Where is my parcel?"]);
    assert_eq!(site.learned(), ["Reply 100.", "Reply 200."]);
    assert_eq!(site.sync()["learned"], 0);
    has(&site.ok(&["doctor"]), "is still being fetched");
    site.settings("");
    site.sync();
    assert_eq!((site.learned().len(), site.count("older")), (4, 0));
}

#[test]
#[ignore = "needs mail servers"]
fn a_withheld_message_stops_no_other_and_comes_when_it_can() {
    for script in ["withhold 2 NO", "withhold 2 OK"] {
        let site = Site::with_request();
        site.deliver(&mail("lee@home.example", "l1", "Bill", "", "Where is my bill?"));
        site.deliver(&mail("kim@home.example", "k1", "Parcel", "", "Where is my parcel?"));
        site.script(script);
        assert_eq!(site.sync()["received"], 2);
        assert_eq!(site.sync()["received"], 0);
        let request = site.json(&["show", "2"]).remove(0)["request"].take();
        has(request["text"].as_str().unwrap(), "would not give it");
        assert_eq!(request["from"], "lee@home.example");
        has(&site.ok(&["doctor"]), "withholds 1 message");
        site.script("");
        site.sync();
        assert_eq!(
            site.open(),
            ["My speaker is silent.", "Where is my bill?", "Where is my parcel?"]
        );
    }
}

#[test]
#[ignore = "needs mail servers"]
fn sent_is_found_under_an_accented_name() {
    let site = Site::new();
    fs::rename(site.path("mail/.Sent"), site.path("mail/.&AMk-l&AOk-ments envoy&AOk-s")).unwrap();
    has(&site.ok(&["doctor"]), "Éléments envoyés has 0");
}

#[test]
#[ignore = "needs mail servers"]
fn a_daily_limit_keeps_the_mail_queued() {
    let site = Site::with_reply();
    site.script("data 550 5.4.5 Daily user sending limit exceeded.");
    site.fails(&["sync"]);
    assert_eq!((site.count("open"), site.json(&["outbox"]).len()), (0, 1));
}

#[test]
#[ignore = "needs mail servers"]
fn a_token_that_is_refused_with_a_challenge_is_explained() {
    let site = Site::new();
    site.configure(&site.server("smtp", "smtp", "none", "token_command = 'echo stale-token'"));
    let doctor = site.command(&["doctor"]).output().unwrap();
    let said = String::from_utf8_lossy(&doctor.stdout);
    assert!(said.contains("535") && said.contains("prints a current token"), "{said}");
}

#[test]
#[ignore = "needs mail servers"]
fn a_colleagues_forward_is_answered_to_the_customer_without_the_remark() {
    let site = Site::new();
    site.sync();
    site.configure(&fs::read_to_string(site.desk().join("config.toml")).unwrap().replacen(
        "[[esc",
        "[desk]\nstaff = ['@shop.example']\n[[esc",
        1,
    ));
    let block =
        format!("From: Dana <{DANA}>\nSent: 4 March 2025 09:12\nTo: Ana\nSubject: No sound");
    let body = format!("She haggles.\n\n{block}\n\nMy speaker is silent. [as if]");
    site.deliver(&mail(
        "ana@shop.example",
        "f1",
        "FW: No sound - a pest",
        "Cc: boss@shop.example\n",
        &body,
    ));
    site.deliver(&mail(
        "ana@shop.example",
        "c1",
        "Account",
        "Cc: lee@home.example\n",
        "Please help Lee.",
    ));
    assert_eq!(site.sync()["received"], 2);
    has(&site.ok(&["show", "1"]), "She haggles.");
    site.accept("1");
    site.sync();
    let reply = site.accepted().remove(0);
    has(&reply, &format!("Envelope: {DANA}\r\n"));
    assert!(
        ["haggles", "pest", "as if", "boss"].iter().all(|word| !reply.contains(word)),
        "{reply}"
    );
}
