//! Another mailbox than before, mail that never went, and what the log may hold.

use super::*;

#[test]
#[ignore = "needs mail servers"]
fn nothing_is_read_or_filed_in_another_mailbox_unasked() {
    let (site, other) = (Site::with_reply(), Site::new());
    site.configure(&site.server("smtp", "smtp", "none", PASSWORD));
    site.sync();
    crate::teams::execute(
        &site,
        "UPDATE outbox SET state = 'sent'; UPDATE folders SET uid_validity = 7",
    );
    other.deliver(&mail("aunt@home.example", "p1", "Sunday", "", "Come for lunch."));
    site.configure(&other.server("imap", "relay", "none", PASSWORD));
    has(&site.fails(&["sync"]), "different mailbox");
    has(&site.alarms(), "--new-mailbox");
    site.fails(&["doctor"]);
    assert_eq!((other.sent().len(), site.count("open")), (0, 0));
    site.ok(&["sync", "--new-mailbox"]);
    site.sync();
    assert_eq!((other.sent().len(), site.count("open")), (0, 1));
}

#[test]
#[ignore = "needs mail servers"]
fn a_cancelled_reply_is_unlearned_and_nothing_is_erased() {
    let site = Site::with_request();
    site.ok(&["train"]);
    let models = || fs::read_dir(site.desk().join("models")).unwrap().count();
    let before = models();
    site.accept("1");
    assert_eq!(site.count("pairs"), 1);
    site.ok(&["outbox", "--cancel", "1"]);
    assert_eq!((site.count("pairs"), models()), (0, before));
    assert!(
        site.json(&["status"])[0]["model"].is_object() && !site.desk().join("cleared").exists()
    );

    site.accept("1");
    site.ok(&["train"]);
    site.ok(&["outbox", "--cancel", "1"]);
    assert!(!site.ok(&["show", "1"]).contains(REPLY));
}

#[test]
#[ignore = "needs mail servers"]
fn the_log_names_failures_and_holds_nothing_private() {
    let site = Site::with_reply();
    let traced = |words: &[&str]| site.command(words).env("RUST_LOG", "trace").output().unwrap();
    site.script("rcpt 550 dana@home.example is unknown");
    traced(&["-v", "sync"]);
    traced(&["accept", "1", "--to", "dana@", "--text-file", &site.file("r.txt", REPLY)]);
    site.configure(&site.server("imap", "relay", "none", "password_command = 'echo wrong-sesame'"));
    traced(&["sync"]);
    let log = fs::read_to_string(site.desk().join("replydesk.log")).unwrap();
    has(&log, "the server refused a mail request=1");
    for private in ["@", "sesame", "dana", "speaker", "volume", "sound"] {
        assert!(!log.to_lowercase().contains(private), "{private} is in:\n{log}");
    }
    let told = String::from_utf8(traced(&["doctor"]).stdout).unwrap();
    has(&told, "ERROR replydesk: cannot fetch: the mail server refused the login");
}
