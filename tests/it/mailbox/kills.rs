//! The process killed at each step. Nothing may be lost, and nothing may go twice.

use super::*;

fn numbered(n: usize) -> String {
    mail(&format!("c{n}@home.example"), &format!("c{n}"), "Hi", "", &format!("Body {n}."))
}

#[test]
#[ignore = "needs mail servers"]
fn at_each_imap_step_of_first_contact_and_of_fetching() {
    let site = Site::new();
    site.deliver(&mail(DANA, "d1", "No sound", "", "My speaker is silent."));
    site.put_in_sent(&mail(
        DESK,
        "r",
        "Re: No sound",
        &format!("To: {DANA}\n{}", answering("d1")),
        REPLY,
    ));
    let mut delivered = 0;
    for is_first_contact in [true, false] {
        for step in 1.. {
            if is_first_contact {
                fs::remove_dir_all(site.desk()).unwrap();
                site.settings("");
            }
            delivered += 1;
            site.deliver(&numbered(delivered));
            let was_killed = site.kill_sync_at(&format!("imap {step}"));
            site.sync();
            assert_eq!((site.count("open"), site.count("pairs")), (delivered as i64, 1), "{step}");
            if !was_killed {
                assert!(step > 8);
                break;
            }
        }
    }
}

#[test]
#[ignore = "needs mail servers"]
fn again_and_again_while_mail_is_stored() {
    let site = Site::new();
    site.sync();
    (0..400).for_each(|n| site.deliver(&numbered(n)));
    for milliseconds in (20..400).step_by(20) {
        let _sync = site.start(&["sync"]);
        sleep(Duration::from_millis(milliseconds));
    }
    site.sync();
    assert_eq!(site.json(&["queue", "--all"]).len(), 400);
}

#[test]
#[ignore = "needs mail servers"]
fn before_the_data_it_is_simply_sent_next_time() {
    let site = Site::with_reply();
    assert!(site.kill_sync_at("mail stall") && site.kill_sync_at("rcpt stall"));
    site.sync();
    assert_eq!((site.accepted().len(), site.sent().len()), (1, 1));
}

#[test]
#[ignore = "needs mail servers"]
fn after_the_data_it_is_never_sent_again_unasked() {
    let site = Site::with_reply();
    assert!(site.kill_sync_at("data stall"));
    site.fails(&["sync"]);
    has(&site.fails(&["sync"]), "may or may not have gone");
    assert_eq!(site.accepted().len(), 1);
}

#[test]
#[ignore = "needs mail servers"]
fn after_the_data_a_copy_in_sent_settles_it() {
    let site = Site::with_reply();
    assert!(site.kill_sync_at("rewrite stall"));
    site.sync();
    assert_eq!((site.accepted().len(), site.sent().len(), site.alarms()), (1, 1, "[]".into()));
}

#[test]
#[ignore = "needs mail servers"]
fn at_each_imap_step_around_sending_one_copy_is_filed() {
    let site = Site::new();
    site.sync();
    let text = site.file("new.txt", "Your part is in.");
    for step in 1.. {
        site.ok(&[
            "compose",
            "--to",
            DANA,
            "--subject",
            &format!("Part {step}"),
            "--text-file",
            &text,
        ]);
        let was_killed = site.kill_sync_at(&format!("imap {step}"));
        site.sync();
        assert_eq!((site.accepted().len(), site.sent().len()), (step, step));
        if !was_killed {
            break;
        }
    }
}
