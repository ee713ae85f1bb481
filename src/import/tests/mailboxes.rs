use super::*;

fn desk() -> Options {
    Options {
        staff: Staff::new(Some("help@shop.example"), ["@shop.example"]),
        ..Options::default()
    }
}

/// `route` is like `dana>help`. Staff are `help` and `ana`. `day` counts from 1 January 2025.
fn mail(day: i64, route: &str, subject: &str, headers: &str, body: &str) -> String {
    let address = |name| match name {
        "help" | "ana" => format!("{name}@shop.example"),
        _ => format!("{name}@home.example"),
    };
    let (from, to) = route.split_once('>').unwrap();
    let date = Timestamp::from_second(1_735_689_600 + day * 86_400).unwrap();
    let date = date.strftime("%a, %d %b %Y %T +0000");
    let headers = headers.replace("id=", "Message-ID: ").replace("re=", "In-Reply-To: ");
    let headers: String = headers.split_terminator(';').map(|line| format!("{line}\n")).collect();
    format!(
        "From: {}\nTo: {}\nDate: {date}\nSubject: {subject}\n{headers}\n{body}\n",
        address(from),
        address(to)
    )
}

fn mbox(mails: &[String]) -> String {
    mails.iter().map(|mail| format!("From - Wed Jan  1 00:00:00 2025\n{mail}\n")).collect()
}

fn read_mbox(mails: &[String], options: &Options) -> Found {
    read_files(&[("all.mbox", mbox(mails))], options)
}

fn conversation() -> [String; 5] {
    [
        mail(1, "dana>help", "Lamp", "id=<1>", "It flickers."),
        mail(1, "help>dana", "Received", "id=<2>;re=<1>;Auto-Submitted: auto-replied", "Noted."),
        mail(2, "ana>dana", "Re: Lamp", "id=<3>;re=<1>", "Tighten it.\n\n> It flickers."),
        mail(3, "dana>help", "Re: Lamp", "id=<4>;re=<3>", "That worked."),
        mail(4, "ana>dana", "Re: Lamp", "id=<5>;re=<4>", "Good."),
    ]
}

const PAIRS: [&str; 2] = ["It flickers. => Tighten it.", "+That worked. => Good."];

#[test]
fn replies_are_paired_across_inbox_and_sent() {
    let [ask, noted, answer, thanks, good] = conversation();
    let files = [("a-sent", mbox(&[noted, answer, good])), ("inbox", mbox(&[thanks, ask.clone()]))];
    let found = read_files(&files, &desk());
    assert_eq!(found.texts(), PAIRS);
    assert_eq!(found.left_out, [LeftOut::Automatic]);
    assert_eq!(found.request(0).original.as_deref(), Some(ask.as_bytes()));
}

#[test]
fn a_maildir_is_read_without_its_drafts_and_indexes() {
    let [ask, _, answer, thanks, good] = conversation();
    let files = [
        ("cur/1:2,S", ask),
        ("new/2", thanks),
        (".Sent/cur/3:2,S", answer),
        (".Drafts/cur/4:2,", good.clone()),
        ("tmp/5", good),
        ("dovecot.index", "\0\0".into()),
    ];
    let found = read_files(&files, &desk());
    assert_eq!(found.texts(), PAIRS[..1]);
    assert_eq!(
        (found.left_out, found.faults),
        (vec![LeftOut::Unanswered, LeftOut::Discarded], vec![])
    );
}

#[test]
fn without_ids_the_subject_and_the_correspondent_must_both_match_and_be_recent() {
    let found = read_mbox(
        &[
            mail(1, "dana>help", "Help", "X-GM-THRID: 7", "Dana asks."),
            mail(2, "omar>help", "Help", "X-GM-THRID: 7", "Omar asks."),
            mail(3, "ana>dana", "AW: Help", "X-GM-THRID: 7;re=<rewritten>", "For Dana."),
            mail(4, "dana>help", "Help", "", "Dana asks anew."),
            mail(5, "ana>dana", "Re: Help", "X-Gmail-Labels: Drafts", "Unsent."),
            mail(6, "ana>dana", "Re: Help", "", "For Dana again."),
            mail(90, "ana>omar", "Re: Help", "", "Something else."),
        ],
        &desk(),
    );
    assert_eq!(found.texts(), ["Dana asks. => For Dana.", "Dana asks anew. => For Dana again."]);
}

#[test]
fn a_reused_id_leads_to_the_customer_who_was_written_to() {
    let found = read_mbox(
        &[
            mail(1, "dana>help", "Form", "id=<same>", "Dana asks."),
            mail(2, "omar>help", "Form", "id=<same>", "Omar asks."),
            mail(3, "ana>dana", "Re: Form", "re=<same>", "For Dana."),
        ],
        &desk(),
    );
    assert_eq!(found.texts(), ["Dana asks. => For Dana."]);
}

#[test]
fn what_staff_write_among_themselves_is_not_learned() {
    let found = read_mbox(
        &[
            mail(1, "dana>help", "Lamp", "id=<1>", "Refund me."),
            mail(2, "help>ana", "Re: Lamp", "id=<2>;re=<1>", "Third time!"),
            mail(2, "help>supplier", "Fwd: Lamp", "re=<1>", "Your fault."),
            mail(3, "ana>dana", "Re: Lamp", "id=<3>;re=<2>", "Refunded."),
            mail(4, "ana>dana", "Re: Lamp", "re=<3>", "Also, sorry."),
        ],
        &desk(),
    );
    assert_eq!(found.texts(), ["Refund me. => Refunded."]);
    assert_eq!(found.left_out, [LeftOut::FurtherReply, LeftOut::Internal, LeftOut::Internal]);
}

#[test]
fn mail_through_the_desks_own_list_pairs_and_other_lists_do_not() {
    let through = |list| {
        let headers = format!("id=<1>;Precedence: list;List-Post: <mailto:{list}>");
        let ask = mail(1, "dana>help", "[help] Lamp", &headers, "It flickers.");
        read_mbox(&[ask, mail(2, "ana>help", "Re: Lamp", "re=<1>", "Tighten it.")], &desk()).texts()
    };
    assert_eq!(through("help@shop.example"), PAIRS[..1]);
    assert!(through("talk@lists.example").is_empty());
}

#[test]
fn only_what_still_waits_is_received() {
    let [ask, noted, answer, thanks, _] = conversation();
    let options = Options { purpose: Purpose::Requests, ..desk() };
    let found = read_mbox(&[ask.clone(), ask, noted, answer, thanks], &options);
    assert_eq!(found.texts(), ["automatic: Noted.", "+That worked."]);
}

#[test]
fn mail_to_the_desk_from_itself_or_a_colleague_is_a_request() {
    let mails = [
        mail(1, "help>help", "Form", "", "Call Dana."),
        mail(1, "ana>help", "Fwd: Lamp", "", "Yours."),
    ];
    let found = read_mbox(&mails, &Options { purpose: Purpose::Requests, ..desk() });
    assert_eq!(found.texts(), ["Call Dana.", "Yours."]);
    assert_eq!(found.request(0).content.email, None);
}

#[test]
fn staff_are_proposed_when_none_is_named() {
    let found = read_mbox(&conversation(), &Options::default());
    assert!(found.records.is_empty());
    assert_eq!(found.likely_staff, ["ana@shop.example"]);
}

#[test]
fn history_is_left_out_by_date_and_author() {
    let since = Options { since: "2025-01-03T00:00Z".parse().ok(), ..desk() };
    assert_eq!(read_mbox(&conversation(), &since).texts(), PAIRS[1..]);
    let excluded = Options { excluded: People::new(["Ana@shop.example"]), ..desk() };
    assert_eq!(read_mbox(&conversation(), &excluded).left_out[1..], [LeftOut::Author; 2]);
}

#[test]
fn bad_mail_costs_no_other() {
    let [ask, _, answer, thanks, _] = conversation();
    let parts = "re=<4>;Content-Type: multipart/mixed,boundary=b";
    let cut =
        mail(4, "ana>dana", "Re: Lamp", parts, "--b\n\nGo").replace(",boundary", "; boundary");
    let circle =
        [mail(1, "ana>x", "A", "id=<a>;re=<b>", "A"), mail(1, "ana>x", "B", "id=<b>;re=<a>", "B")];
    let files = [
        ("a.mbox", mbox(&[ask, "Junk: \0\0\n".into(), answer, thanks, cut])),
        ("b.mbox", mbox(&circle)),
        ("old.pst", "!BDN\0\0".into()),
        ("photo.jpg", "\0\x01\x02".repeat(50)),
    ];
    let found = read_files(&files, &desk());
    assert_eq!(found.texts(), PAIRS[..1]);
    let causes = ["a.mbox, line 10: this is not a mail", "readpst", "neither mail nor", "cut off"];
    assert_eq!(found.faults.len(), causes.len(), "{:?}", found.faults);
    for (fault, cause) in found.faults.iter().zip(causes) {
        assert!(fault.contains(cause), "{fault}");
    }
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn tarred(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap()
}

#[test]
fn files_under_one_name_in_an_archive_are_told_apart() {
    let [ask, _, answer, thanks, good] = conversation();
    let (old, new) = (mbox(&[ask, answer]), mbox(&[thanks, good]));
    let archive = tarred(&[("mail.mbox", old.as_str()), ("mail.mbox", new.as_str())]);
    assert_eq!(read_files(&[("a.tar", archive)], &desk()).texts(), PAIRS);
}

#[test]
fn packed_mail_reads_as_it_is() {
    let all = mbox(&conversation());
    let late = mbox(&[mail(5, "ana>dana", "Re: Lamp", "re=<1>", "Unsent.")]);
    let takeout = [
        ("Takeout/archive_browser.html", "<p>"),
        ("Takeout/Entwürfe.mbox", &late),
        ("../All.mbox", &all),
    ];
    for (name, bytes) in [
        ("all.mbox.gz", gzipped(&all)),
        ("takeout.tgz", gzipped(tarred(&[("Takeout/Mail/All.mbox", all.as_str())]))),
        ("takeout.zip", zipped(&takeout)),
        ("classic", all.replace('\n', "\r").into()),
    ] {
        let found = read_files(&[(name, bytes)], &desk());
        assert_eq!(
            (found.texts(), found.faults),
            (PAIRS.map(String::from).into(), vec![]),
            "{name}"
        );
    }
}

#[test]
fn an_archive_that_is_cut_off_or_endless_is_refused() {
    let whole = gzipped(mbox(&conversation()));
    let nested = (0..9).fold(whole.clone(), |inner, _| gzipped(inner));
    for (bytes, cause) in [(&whole[..whole.len() / 2], "to its end"), (&nested, "packed more than")]
    {
        let found = read_files(&[("a.gz", bytes)], &desk());
        assert!(found.records.is_empty() && found.faults[0].contains(cause), "{found:?}");
    }
}

#[test]
fn apple_mails_files_end_where_they_say() {
    let [ask, _, answer, ..] = conversation()
        .map(|mail| format!("{:<10}\n{mail}<?xml version=\"1.0\"?><plist/>", mail.len()));
    assert_eq!(
        read_files(&[("1.emlx", ask), ("2.partial.emlx", answer)], &desk()).texts(),
        PAIRS[..1]
    );
}

#[test]
fn a_draft_is_known_by_an_encoded_label() {
    let [ask, ..] = conversation();
    let draft = mail(
        2,
        "ana>dana",
        "Re: Lamp",
        "re=<1>;X-Gmail-Labels: =?UTF-8?B?5LiL5pu444GNLOmWi+Wwgea4iOOBvw==?=",
        "Half",
    );
    assert_eq!(
        read_mbox(&[ask, draft], &desk()).left_out,
        [LeftOut::Unanswered, LeftOut::Discarded]
    );
}

#[test]
fn exchanges_sent_items_are_replies_only_to_whom_they_name() {
    let ask = mail(1, "dana>help", "Lamp", "id=<1>", "It flickers.").replacen(
        "dana@home.example",
        "Dana Ruiz <dana@home.example>",
        1,
    );
    let sent = |to: &str, text| {
        format!(
            "From: \"Ana Lund\" <MAILER-DAEMON>\nTo: {to}\nSubject: RE: Lamp\nIn-Reply-To: <1>\nX-libpst-forensic-sender: /O=SHOP/CN=ANA\n\n{text}\n"
        )
    };
    let options = Options { staff: Staff::new(None, ["Ana Lund"]), ..Options::default() };
    for to in ["'dana@home.example'", "Bo Berg; Dana Ruiz"] {
        let found = read_mbox(
            &[ask.clone(), sent("Bo Berg", "Her again."), sent(to, "Tighten it.")],
            &options,
        );
        assert_eq!(found.texts(), PAIRS[..1], "{to}");
    }
}

#[test]
fn a_reply_to_a_forward_or_a_form_is_learned_without_the_remark() {
    let forward = "A pest.\n\nFrom: dana@home.example\nDate: 4 March 2025 09:12\nSubject: Lamp\n\nIt flickers.";
    let mails = [
        mail(1, "ana>help", "Fwd: Lamp", "id=<1>", forward),
        mail(2, "help>ana", "Re: Fwd: Lamp", "re=<1>", "Indeed."),
        mail(3, "help>dana", "Re: Lamp", "", "Tighten it."),
        mail(4, "help>help", "Form", "", "Email: omar@home.example\nMessage: Hum"),
        mail(5, "help>omar", "Re: Form", "", "Unplug it."),
    ];
    assert_eq!(
        read_mbox(&mails, &desk()).texts(),
        [PAIRS[0], "Email: omar@home.example\nMessage: Hum => Unplug it."]
    );
}

#[test]
fn a_colleagues_mail_that_copies_a_customer_is_a_request() {
    let mails = [
        mail(1, "ana>help", "Lamp", "Cc: dana@home.example", "Please help Dana."),
        mail(1, "help>dana", "Offer", "Cc: help@shop.example", "Buy."),
    ];
    assert_eq!(
        read_mbox(&mails, &Options { purpose: Purpose::Requests, ..desk() }).texts(),
        ["Please help Dana."]
    );
}

#[test]
fn a_list_under_the_staffs_domain_is_the_desks() {
    let ask = mail(
        1,
        "dana>help",
        "Lamp",
        "id=<1>;List-Post: <mailto:users@lists.shop.example>",
        "It flickers.",
    );
    let options = Options { staff: Staff::new(None, ["@shop.example"]), ..Options::default() };
    assert_eq!(
        read_mbox(&[ask, mail(2, "ana>dana", "Re: Lamp", "re=<1>", "Tighten it.")], &options)
            .texts(),
        PAIRS[..1]
    );
}
