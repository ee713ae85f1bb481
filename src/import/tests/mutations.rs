//! Damages sound files at random, and reads them. `PROPTEST_CASES` makes a run longer, and
//! `PROPTEST_RNG_SEED` another.

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use super::*;
use crate::mail::{self, Stance, cutting, html_to_text};

/// What means something to one of the parsers.
const TOKENS: [&str; 36] = [
    "\"",
    ",",
    ";",
    "\n",
    "\r",
    "\r\n",
    "\n\n",
    "\t",
    " ",
    "\0",
    "é",
    "日",
    "\u{202e}",
    "{",
    "}",
    "[",
    "]",
    "\\",
    ":",
    "：",
    "<",
    ">",
    "> ",
    "-- \n",
    "-----",
    "\nFrom ",
    "\nFrom: a@b.example\n",
    "=?cp932?B?",
    "</",
    "<blockquote>",
    "99999999999999999999",
    "-",
    "/",
    "T",
    " AEST",
    "@",
];

const CSV: [&str; 3] = [
    "Title\ndate,question,answer,posted\n13/02/2024,\"It, \"\"flickers\"\"\",\"Tighten\nit.\",2024-02-13 09:30\n",
    "Summary,Issue key,Reporter,Created,Description,Comment,Comment\nLamp,H-1,dana,13/Mar/25 9:00 AM,Dim.,13/Mar/25 9:30 AM;dana;Hi,13/Mar/25 10:00 AM;ana;[~dana] Ok.\n",
    "Subject,Body,From: (Name),From: (Address),From: (Type),To: (Name),To: (Address),To: (Type)\nRE: Lamp,\"Ok.\n\nFrom: D <d@home.example>\nSent: 4 March 2025 09:12\nTo: A\nSubject: Lamp\n\nDim.\",Ana,/o=x,EX,D,d@home.example,SMTP\n",
];

const JSON: [&str; 2] = [
    r#"{"count": 1, "tickets": [{"id": 7, "requester_id": 1, "description": "Dim.", "comments": [{"author_id": 2, "public": true, "body": "Ok \" é.", "via": {"channel": "web"}}]}]}"#,
    "[\n{\"ticket_id\": 1, \"sender\": \"Customer\", \"body\": \"<p>Dim.</p>\", \"from\": \"d@home.example\"},\n{\"ticket_id\": 1, \"sender\": \"Agent\", \"to\": \"d@home.example\", \"body\": \"Ok.<div data-signature>A</div>\"}]",
];

const BODIES: [&str; 3] = [
    "Hi Dana,\n\nThe driver in the lamp gets too warm when it is used on a dimmer that\nwas made for older bulbs.\n\nRegards,\nAna\nTel: 555 0100\n\nOn Tue, 4 Mar 2025 at 09:12, Dana <\ndana@home.example> wrote:\n> Dim.\n>> Older\nYes.\n____\nusers-leave@shop.example",
    "Yours.\n\n---------- Forwarded message ---------\nNuo: Dana <dana@home.example>\nData: 2025-03-04 09:12\nKam: Ana\nTema: Lamp\n\nName: Dana\nEmail: dana@home.example\nMessage: Dim.\n----- End forwarded message -----",
    "Begin forwarded message:\n\n> From: Dana <dana@home.example>\n> Subject: Lamp\n> Date: 4 March 2025 at 09:12\n>\n> Dim.\n\n-- \nAna",
];

const HTML: [&str; 1] = [
    "<style>p{}</style><p class=MsoNormal>Hi &amp; <a href='https://a.example/'>see</a></p><ol><li>One<li><pre>a\n b</pre></ol><blockquote style='border:none'><table><tr><td>é</table></blockquote>",
];

const DATES: [&str; 5] = [
    "2023-03-14T15:30:00.5+01:00",
    "Tue, 14 Mar 2023 10:30:00 GMT-0500",
    "14. März 23, 4:30 p.m. CET",
    "03/14/2023 15:30 Australia/Sydney",
    "44999.6458",
];

/// One of some samples after a few deletions, repetitions, insertions and changed bytes.
fn damaged(
    samples: impl IntoIterator<Item = impl Into<Vec<u8>>>,
) -> impl Strategy<Value = Vec<u8>> {
    let samples: Vec<Vec<u8>> = samples.into_iter().map(Into::into).collect();
    let edits = prop::collection::vec((0..5, any::<Index>(), any::<u8>()), 1..8);
    (prop::sample::select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (kind, at, value) in edits {
            let at = at.index(bytes.len() + 1);
            let span = at..bytes.len().min(at + usize::from(value % 40));
            match kind {
                0 => drop(bytes.drain(span)),
                1 => drop(bytes.splice(at..at, bytes[span].repeat(3))),
                2 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = value),
                _ => drop(bytes.splice(at..at, TOKENS[usize::from(value) % TOKENS.len()].bytes())),
            }
        }
        bytes
    })
}

fn options(purpose: Purpose) -> Options {
    Options {
        purpose,
        staff: Staff::new(Some("help@shop.example"), ["@shop.example"]),
        ..Options::default()
    }
}

/// A file never gives a panic, a NUL or a pair with no reply.
fn check_file(name: &str, bytes: &[u8]) -> Result<(), TestCaseError> {
    let columns = vec![(Column::Private, "none".into())];
    let without_notes = Options { columns, ..options(Purpose::History) };
    for options in [options(Purpose::History), options(Purpose::Requests), without_notes] {
        for mut record in read_files(&[(name, bytes)], &options).records {
            let lacks_reply =
                matches!(&record, Record::Pair { reply, .. } if reply.content.text.is_empty());
            prop_assert!(!lacks_reply);
            prop_assert!(record.messages_mut().all(|one| !one.content.words().contains('\0')));
        }
    }
    Ok(())
}

fn mailboxes() -> Vec<String> {
    let mailbox = |body| {
        format!(
            "From - Tue Mar  4 09:12:00 2025\nFrom: dana@home.example\nTo: help@shop.example\nSubject: =?cp932?Q?Lamp?=\nMessage-ID: <1>\n\n>From me\n\n\
             From - Tue Mar  4 09:13:00 2025\nFrom: ana@shop.example\nTo: dana@home.example\nSubject: Re: Lamp\nIn-Reply-To: <1>\n\n{body}\n\n\
             From - Tue Mar  4 09:14:00 2025\nFrom: ana@shop.example\nTo: help@shop.example\nSubject: Fwd: Lamp\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n{body}\n--b--\n"
        )
    };
    BODIES.map(mailbox).into()
}

fn config() -> ProptestConfig {
    let usual = ProptestConfig::default();
    let rng_seed =
        if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..usual }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn csv(bytes in damaged(CSV)) {
        check_file("a.csv", &bytes)?;
    }

    #[test]
    fn json(bytes in damaged(JSON)) {
        check_file("a.json", &bytes)?;
    }

    #[test]
    fn mbox(bytes in damaged(mailboxes())) {
        check_file("a.mbox", &bytes)?;
    }

    #[test]
    fn html(bytes in damaged(HTML)) {
        prop_assert!(html_to_text(&String::from_utf8_lossy(&bytes)).len() <= 20 * bytes.len());
    }

    #[test]
    fn dates(bytes in damaged(DATES)) {
        if let Ok(date) = DateColumn::default().read(&String::from_utf8_lossy(&bytes)) {
            prop_assert_eq!(DateColumn::default().read(&date.to_string()), Ok(date));
        }
    }

    #[test]
    fn quotations(bytes in damaged(BODIES)) {
        let body = String::from_utf8_lossy(&bytes).replace('\0', "");
        for stance in [Stance::Opening, Stance::Reply, Stance::Forward] {
            let new = cutting::cut(&body, &cutting::Setting { stance, subject: "Lamp", list: None }).text;
            prop_assert_eq!(new.is_empty(), body.trim().is_empty());
            prop_assert!(new.split_whitespace().all(|word| body.contains(word)));
        }
        prop_assert!(body.starts_with(cutting::above_history(&body, "Lamp")));
    }

    #[test]
    fn wrappers(bytes in damaged(mail::tests::wrapped_samples())) {
        let raw = mail::tests::with_body("application/pkcs7-mime; name=smime.p7m", &bytes);
        prop_assert!(mail::parse(raw, "", &Staff::default()).is_ok());
        let raw = mail::tests::with_body("application/ms-tnef", &bytes);
        prop_assert!(mail::parse(raw, "", &Staff::default()).is_ok());
    }
}
