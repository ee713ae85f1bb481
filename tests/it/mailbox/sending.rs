//! Mail going out.

use super::*;

#[test]
#[ignore = "needs mail servers"]
fn a_reply_is_threaded_signed_quoted_copied_and_filed_once() {
    let site = Site::with_request();
    site.settings("[operator]\nsignature = 'The Shop'");
    let (text, guide) =
        (site.file("reply.txt", format!("{REPLY}\n.\nBye")), site.file("guide.pdf", "one"));
    has(&site.ok(&["accept", "1", "--text-file", &text, "--attach", &guide]), "queued");
    assert!(site.accepted().is_empty() && site.outbox().is_empty());
    assert_eq!(site.sync()["sent"], 1);
    site.sync();
    for part in [
        "Envelope: dana@home.example lee@home.example\r\n",
        "In-Reply-To: <d1@x.example>",
        "References: <d1@x.example>",
        "\r\n.\r\nBye\r\n\r\nThe Shop",
        "> My speaker is silent.",
        "filename=\"guide.pdf\"",
    ] {
        has(&site.accepted()[0], part);
    }
    assert_eq!((site.accepted().len(), site.sent().len(), site.count("pairs")), (1, 1, 1));
}

#[test]
#[ignore = "needs mail servers"]
fn a_copy_that_the_server_files_is_known_under_any_id() {
    for script in ["file", "rewrite", "rewrite strip"] {
        let site = Site::with_reply();
        site.script(script);
        site.sync();
        site.sync();
        assert_eq!((site.sent().len(), site.count("pairs")), (1, 1), "{script}");
        assert_eq!(site.json(&["show", "1"])[0]["decisions"].as_array().unwrap().len(), 1);
        // Only a mail that joins the conversation inherits its owner.
        site.deliver(&mail(DANA, "d2", "Hello", &answering_mail(&site.sent()[0]), "Still silent."));
        site.sync();
        assert_eq!(site.json(&["queue"])[0]["owner"], "tester", "{script}");
    }
}

#[test]
#[ignore = "needs mail servers"]
fn a_temporary_refusal_is_retried_later() {
    for script in ["rcpt 450 greylisted", "data 451 try later", "mail 432 4.3.2 too many"] {
        let site = Site::with_reply();
        site.script(script);
        site.command(&["sync"]).output().unwrap();
        has(&site.ok(&["outbox"]), &script[5..]);
        site.script("");
        until(|| site.sync()["sent"] == 1);
        assert_eq!((site.accepted().len(), site.alarms()), (1, "[]".into()));
    }
}

#[test]
#[ignore = "needs mail servers"]
fn mail_over_the_providers_limit_waits() {
    let site = Site::new();
    site.settings("[sending]\nper_minute = 2");
    let text = site.file("new.txt", "Your part is in.");
    for to in ["a@home.example", "b@home.example", "c@home.example"] {
        site.ok(&["compose", "--to", to, "--subject", "Your part", "--text-file", &text]);
    }
    assert_eq!([&site.sync()["sent"], &site.sync()["sent"]], [2, 0]);
    has(&site.accepted()[0], "Subject: Your part\r\n");
    assert_eq!((site.json(&["outbox"]).len(), site.count("pairs")), (1, 0));
}

#[test]
#[ignore = "needs mail servers"]
fn a_permanent_refusal_comes_back_with_its_reason() {
    for script in ["rcpt 550 no such user", "data 554 looks like spam"] {
        let site = Site::with_reply();
        site.script(script);
        for told in [site.fails(&["sync"]), site.alarms(), site.ok(&["show", "1"])] {
            has(&told, &script[5..]);
        }
        site.script("");
        site.sync();
        assert_eq!((site.count("open"), site.accepted().len(), site.sent().len()), (1, 0, 0));
        site.accept("1");
        site.sync();
        assert_eq!((site.accepted().len(), site.alarms()), (1, "[]".into()));
    }
}

#[test]
#[ignore = "needs mail servers"]
fn a_bounce_comes_back_but_a_delay_does_not() {
    let site = Site::with_reply();
    site.sync();
    let report = |action: &str| {
        let kind = "Content-Type: multipart/report; report-type=delivery-status; boundary=r\n";
        let body = format!(
            "--r\n\nA report.\n--r\nContent-Type: message/delivery-status\n\n\
             Final-Recipient: rfc822; {DANA}\nAction: {action}\nDiagnostic-Code: smtp; 552 mailbox full\n\
             --r\nContent-Type: message/rfc822\n\n{}\n--r--",
            site.accepted()[0]
        );
        site.deliver(&mail("MAILER-DAEMON@home.example", action, "Report", kind, &body));
        site.sync();
    };
    report("delayed");
    assert_eq!(site.count("open"), 0);
    report("failed");
    assert_eq!(site.open(), ["My speaker is silent."]);
    has(&site.alarms(), "dana@home.example: 552 mailbox full");
    assert_eq!(site.accepted().len(), 1);
}

#[test]
#[ignore = "needs mail servers"]
fn with_no_answer_after_the_data_only_an_operator_decides() {
    for (script, ruling, accepted) in
        [("data stall", "--went", 1), ("data drop", "--resend", 2), ("data drop", "--cancel", 1)]
    {
        let site = Site::with_reply();
        site.settings("timeout_seconds = 3");
        site.script(script);
        site.fails(&["sync"]);
        site.script("");
        has(&site.fails(&["sync"]), "may or may not have gone");
        has(&site.alarms(), "may or may not have gone");
        assert_eq!((site.accepted().len(), site.sent().len()), (1, 0));
        site.ok(&["outbox", ruling, "1"]);
        site.sync();
        site.fails(&["outbox", "--resend", "1"]);
        let is_cancelled = ruling == "--cancel";
        assert_eq!(
            (site.accepted().len(), site.sent().len()),
            (accepted, usize::from(!is_cancelled))
        );
        assert_eq!(site.count("open"), i64::from(is_cancelled));
        assert_eq!(site.count("pairs"), i64::from(!is_cancelled));
    }
}

#[test]
#[ignore = "needs mail servers"]
fn a_customer_who_writes_again_is_read_before_any_reply_goes() {
    let site = Site::with_request();
    site.deliver(&mail(DANA, "d2", "Re: No sound", &answering("d1"), "It also smokes."));
    site.sync();
    has(
        &site.fails(&["accept", "1", "--text-file", &site.file("r.txt", REPLY)]),
        "It also smokes.",
    );
    site.accept("1");
    let copying = answering("d1") + "Cc: kim@home.example\n";
    site.deliver(&mail(DANA, "d3", "Re: No sound", &copying, "Now it burns."));
    site.sync();
    assert_eq!((site.accepted().len(), site.count("open")), (0, 1));
    has(&site.ok(&["show", "1"]), "Now it burns.");
    has(&site.ok(&["show", "1"]), "To: dana@home.example\nCc: kim@home.example\n");
    has(&site.accept("1"), "To: dana@home.example\nCc: kim@home.example\n");
    assert_eq!(site.sync()["sent"], 1);
    has(&site.accepted()[0], "Envelope: dana@home.example kim@home.example\r");
}

#[test]
#[ignore = "needs mail servers"]
fn no_move_hides_a_follow_up_that_nobody_has_seen() {
    let site = Site::with_request();
    site.deliver(&mail(DANA, "other", "Cable", "", "Which cable fits?"));
    site.sync();
    for words in [&["close", "1"][..], &["snooze", "1", "2h"], &["merge", "1", "--into", "2"]] {
        let texts =
            ["It smokes", "It burns"].map(|text| format!("{text}, before the {}.", words[0]));
        for (n, text) in texts.iter().enumerate() {
            site.deliver(&mail(
                DANA,
                &format!("{}{n}", words[0]),
                "Re: No sound",
                &answering("d1"),
                text,
            ));
        }
        site.sync();
        let told = site.fails(words);
        texts.iter().for_each(|text| has(&told, text));
        assert_eq!(site.count("open"), 2);
    }
    site.ok(&["close", "1"]);
}

#[test]
#[ignore = "needs mail servers"]
fn senders_at_once_send_once() {
    let site = Site::with_reply();
    let mut all = [(); 4].map(|()| site.start(&["sync"]));
    assert!(all.iter_mut().all(|sync| sync.0.wait().unwrap().success()));
    assert_eq!((site.accepted().len(), site.sent().len()), (1, 1));
}

#[test]
#[ignore = "needs mail servers"]
fn a_colleagues_covering_remark_is_not_quoted_to_the_customer() {
    let site = Site::new();
    site.settings("[desk]\nstaff = ['@shop.example']");
    site.sync();
    site.deliver(&mail("ana@shop.example", "a1", "Fwd: No sound", "", "Dana is a nuisance."));
    site.sync();
    site.ok(&["accept", "1", "--to", DANA, "--text-file", &site.file("reply.txt", REPLY)]);
    site.sync();
    assert!(!site.accepted()[0].contains("nuisance"));
}

#[test]
#[ignore = "needs mail servers"]
fn a_saved_reply_never_goes_out_later() {
    let site = Site::with_request();
    site.configure("");
    has(&site.accept("1"), "saved, not sent");
    site.settings("");
    site.sync();
    assert_eq!((site.accepted().len(), site.outbox().len()), (0, 1));
}
