//! Traces of the desk's own mail in what it fetches: copies of it, and reports that it failed.

use super::{
    compose::OWN_ID_HEADER,
    parts::{PARSER, header, one_line, tree},
};
use crate::{
    pattern::{Pattern, pattern},
    printable,
    records::Message,
};

/// A report names the failed mail near its start; the rest is that mail's attachments.
const REPORT_BYTES: usize = 256 << 10;
const MOST_IDS: usize = 20;

static ENCLOSED_ID: Pattern =
    pattern!(r"(?im)^[> \t]*(?:(?:x-)?(?:original-)?message-id|x-replydesk-id):\s*<?([^<>\s]+)");
static ACTION: Pattern = pattern!(r"(?im)^action:\s*(\w+)");
static RECIPIENT: Pattern = pattern!(r"(?im)^final-recipient:[^;\n]*;\s*(\S+)");
static DIAGNOSIS: Pattern = pattern!(r"(?im)^diagnostic-code:[^;\n]*;(.*(?:\n[ \t].*)*)");
static ONLY_LATE: Pattern = pattern!(r"(?i)^[^:]*(delay|warning|verzöger|retard)");

/// The Message-ID that the desk gave a mail, whatever a provider has made of it since.
pub fn own_id(raw: &[u8]) -> Option<String> {
    header(&PARSER.parse_headers(raw)?, OWN_ID_HEADER).map(one_line)
}

/// A report that a mail will not be delivered.
#[derive(Debug, PartialEq, Eq)]
pub struct Bounce {
    /// The ids by which it may name that mail, the likeliest first.
    pub ids: Vec<String>,
    /// Whom it did not reach, and why.
    pub reason: String,
}

impl Bounce {
    /// Reads a mail server's report. One of a delay or of success is no bounce.
    pub fn read(report: &Message) -> Option<Self> {
        let raw = report.original.as_deref()?;
        let mut text = String::from_utf8_lossy(&raw[..raw.len().min(REPORT_BYTES)]).into_owned();
        // The enclosed headers may be in a part that is itself encoded.
        for part in &tree(raw).ok()?.parts {
            let content = part.contents();
            text += "\n";
            text += &String::from_utf8_lossy(&content[..content.len().min(REPORT_BYTES / 16)]);
        }
        let failed = ACTION.captures_iter(&text).find(|one| one[1].eq_ignore_ascii_case("failed"));
        let at = match failed {
            Some(action) => action.get_match().start(),
            None if ACTION.is_match(&text) || ONLY_LATE.is_match(&report.content.subject) => {
                return None;
            }
            None => 0,
        };
        let who = RECIPIENT.captures_iter(&text[..at]).last().map(|one| format!("{}: ", &one[1]));
        let why = DIAGNOSIS.captures(&text[at..]).map(|one| one_line(&one[1]));
        let why = why.unwrap_or_else(|| one_line(&report.content.text));
        let enclosed = ENCLOSED_ID.captures_iter(&text).map(|one| one[1].to_owned());
        let cited = report.envelope.references.last().cloned();
        Some(Self {
            ids: enclosed.take(MOST_IDS).chain(cited).collect(),
            reason: printable::line(&(who.unwrap_or_default() + &why), 400),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mail::{Staff, parse};

    fn read(subject: &str, body: &str) -> Option<Bounce> {
        let raw = format!("From: MAILER-DAEMON@home.example\nSubject: {subject}\n\n{body}\n");
        Bounce::read(&parse(raw.into_bytes(), "", &Staff::default()).unwrap().message)
    }

    #[test]
    fn a_report_names_the_recipient_that_failed() {
        let body = "Final-Recipient: rfc822; a@x.example\nAction: delayed\n\n\
            Final-Recipient: rfc822; b@x.example\nAction: failed\n\
            Diagnostic-Code: smtp; 550 no\n such user\n\nMessage-ID: <1@shop.example>";
        let bounce = read("Returned", body).unwrap();
        assert_eq!(bounce.reason, "b@x.example: 550 no such user");
        assert_eq!(bounce.ids[0], "1@shop.example");
    }

    #[test]
    fn a_delay_is_no_bounce() {
        assert_eq!(read("Notice", "Action: delayed"), None);
        assert_eq!(read("Warning: message delayed", "Still trying."), None);
        assert!(read("Undeliverable: Re: Delayed parcel", "No such user.").is_some());
    }
}
