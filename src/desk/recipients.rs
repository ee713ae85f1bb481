//! Whom a reply goes to.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Answer, DeskError, Options, Request, Result, Settings};
use crate::{
    mail::compose::{is_address, recipients},
    records::{Envelope, mailbox_of},
};

/// Gmail takes 100 recipients by SMTP, and Microsoft 365 up to 1,000.
pub(super) const MOST_RECIPIENTS: usize = 1_000;

/// What the name of a mailbox that nobody reads has in it, once only its letters are left.
const UNREAD: [&str; 12] = [
    "noreply",
    "noreplies",
    "notreply",
    "dontreply",
    "mailerdaemon",
    "nichtantworten",
    "keineantwort",
    "nepasrepondre",
    "noresponder",
    "naorespond",
    "nonrispondere",
    "nietbeantwoorden",
];

/// The addresses that a mail goes to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Recipients {
    /// Those in To.
    pub to: Vec<String>,
    /// Those in Cc.
    pub cc: Vec<String>,
}

impl fmt::Display for Recipients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let to = if self.to.is_empty() { "nobody".to_owned() } else { self.to.join(", ") };
        write!(f, "To: {to}")?;
        if self.cc.is_empty() { Ok(()) } else { write!(f, "\nCc: {}", self.cc.join(", ")) }
    }
}

impl Request {
    /// The customer, and whoever else their latest mail names in Reply-To.
    pub(super) fn addressees(&self) -> Vec<&str> {
        let others = &self.latest_envelope.as_ref().unwrap_or(&self.envelope).reply_to;
        let mut named = FxHashSet::default();
        let all = self.inquiry.email.iter().chain(others).map(String::as_str);
        all.filter(|one| is_address(one) && named.insert(one.to_lowercase())).collect()
    }

    /// Whom the customer copied on their latest mail, once each.
    pub(super) fn copies(&self, settings: &Settings) -> Vec<String> {
        self.copies_on(self.latest_envelope.as_ref().unwrap_or(&self.envelope), settings)
    }

    fn copies_on(&self, mail: &Envelope, settings: &Settings) -> Vec<String> {
        let desk = settings.desk.address.as_ref();
        let mut named: FxHashSet<_> = desk
            .into_iter()
            .chain(&self.inquiry.email)
            .chain(&mail.reply_to)
            .map(|one| one.to_lowercase())
            .collect();
        // Until the desk's address is set, any address in To may be it.
        let copied = mail.to.iter().filter(|_| desk.is_some()).chain(&mail.cc);
        copied.filter(|one| is_address(one) && named.insert(one.to_lowercase())).cloned().collect()
    }
}

impl Options {
    /// Everyone whom the reply goes to, or why it cannot go to them.
    pub fn recipients(&self) -> Result<Recipients> {
        // Counted before they are parsed, which is slow for thousands.
        if self.to.matches('@').count() + self.cc.matches('@').count() > MOST_RECIPIENTS {
            return Err(DeskError::TooManyRecipients);
        }
        let addresses = |typed| -> Result<_> {
            Ok(recipients(typed)?.iter().map(|one| one.email.to_string()).collect())
        };
        Ok(Recipients { to: addresses(&self.to)?, cc: addresses(&self.cc)? })
    }

    /// An address in To whose name says that nobody reads it.
    pub fn no_reply_address(&self) -> Option<String> {
        self.recipients().ok()?.to.into_iter().find(|address| is_no_reply(address))
    }

    /// Brings a draft's copies up to the customer's latest mail: whoever has been taken off since
    /// goes, and whoever has been added comes. The operator's own changes stay.
    pub fn follow(&mut self, request: &Request, settings: &Settings) {
        let now = request.copies(settings);
        let before = self.usual_cc.replace(now.join(", "));
        let before =
            before.unwrap_or_else(|| request.copies_on(&request.envelope, settings).join(", "));
        if self.usual_cc.as_ref() == Some(&before) {
            return;
        }
        let before: FxHashSet<_> = before.split(", ").map(str::to_lowercase).collect();
        let still: FxHashSet<_> = now.iter().map(|one| one.to_lowercase()).collect();
        let mut kept = FxHashSet::default();
        self.retain_copies(|one| {
            (still.contains(one) || !before.contains(one)) && kept.insert(one.to_owned())
        });
        let is_new = |one: &String| {
            !before.contains(&one.to_lowercase()) && !kept.contains(&one.to_lowercase())
        };
        let cc = Some(std::mem::take(&mut self.cc)).filter(|cc| !cc.is_empty());
        self.cc =
            cc.into_iter().chain(now.into_iter().filter(is_new)).collect::<Vec<_>>().join(", ");
    }

    /// `is_kept` is given each address in lower case. A list that cannot be read is emptied.
    fn retain_copies(&mut self, mut is_kept: impl FnMut(&str) -> bool) {
        let copies = self.recipients().unwrap_or_default().cc.into_iter();
        self.cc = copies.filter(|one| is_kept(&one.to_lowercase())).collect::<Vec<_>>().join(", ");
    }
}

impl Answer {
    /// Sees to it that nobody gets a group's reply twice. An answer to someone whom an earlier one
    /// is addressed to is left out, and so is a copy to someone who gets another.
    pub fn once_each(mut group: Vec<Self>) -> Vec<Self> {
        let mut reached = FxHashSet::default();
        group.retain(|answer| {
            let to = answer.draft.options.recipients().unwrap_or_default().to;
            let to: Vec<_> = to.iter().map(|address| mailbox_of(address)).collect();
            let is_first = !to.iter().any(|one| reached.contains(one));
            reached.extend(to.into_iter().filter(|_| is_first));
            is_first
        });
        for answer in &mut group {
            answer.draft.options.retain_copies(|address| reached.insert(mailbox_of(address)));
        }
        group
    }
}

fn is_no_reply(address: &str) -> bool {
    let letters = address.to_lowercase().replace(['-', '_', '.'], "");
    UNREAD.iter().any(|word| letters.contains(word))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::desk::{Basis, Draft};

    fn envelope(to: &str, cc: &str) -> Envelope {
        let list = |all: &str| all.split_whitespace().map(str::to_owned).collect();
        Envelope { to: list(to), cc: list(cc), ..Envelope::default() }
    }

    fn request(from: &str, to: &str, cc: &str) -> Request {
        let mut request = Request { envelope: envelope(to, cc), ..Request::default() };
        request.inquiry.email = Some(from.into());
        request
    }

    fn settings() -> Settings {
        Settings::parse("desk.address = 'help@x.example'").unwrap()
    }

    #[test]
    fn everyone_copied_is_copied_once_but_not_the_desk() {
        let request =
            request("a@x.example", "Help@x.example b@x.example", "B@x.example a@x.example junk");
        assert_eq!(Options::for_request(&request, &settings()).cc, "b@x.example");
    }

    #[test]
    fn a_draft_follows_the_customer_and_keeps_the_operators_changes() {
        let mut request = request("a@x.example", "", "boss@x.example pa@x.example ex@x.example");
        let mut new = Options::for_request(&request, &settings());
        new.cc = "The Boss <BOSS@x.example>, pa@x.example; ours@x.example".into();
        let first_format = Options { usual_cc: None, ..new.clone() };
        request.latest_envelope = Some(envelope("", "pa@x.example ex@x.example law@x.example"));
        for mut options in [new, first_format] {
            options.follow(&request, &settings());
            assert_eq!(options.cc, "pa@x.example, ours@x.example, law@x.example");
            options.cc = "boss@x.example".into();
            options.follow(&request, &settings());
            assert_eq!(options.cc, "boss@x.example");
        }
    }

    #[test]
    fn a_group_reaches_each_person_once() {
        let answer = |(from, cc)| {
            let request = Arc::new(request(from, "", cc));
            let draft = Draft::new(Basis::default(), Options::for_request(&request, &settings()));
            Answer { request, draft, shown: None }
        };
        let group = [
            ("a@x.example", "b@x.example boss@x.example"),
            ("A+again@x.example", ""),
            ("b@x.example", "boss@x.example c@x.example"),
        ];
        let sent = Answer::once_each(group.map(answer).into());
        let sent: Vec<_> =
            sent.iter().map(|it| (&*it.draft.options.to, &*it.draft.options.cc)).collect();
        assert_eq!(sent, [("a@x.example", "boss@x.example"), ("b@x.example", "c@x.example")]);
    }

    #[test]
    fn too_many_copies_are_refused() {
        let cc: String = (0..MOST_RECIPIENTS).map(|n| format!("p{n}@x.example ")).collect();
        let options = Options::for_request(&request("a@x.example", "", &cc), &settings());
        assert!(matches!(options.recipients(), Err(DeskError::TooManyRecipients)));
    }

    #[test]
    fn an_address_that_nobody_reads_is_known_in_its_usual_spellings() {
        let unread =
            ["No-Reply@x.example", "shop.do_not_reply@x.example", "1+jo@users.noreply.x.example"];
        assert!(unread.into_iter().all(is_no_reply));
        assert!(
            !["nora@x.example", "reply@x.example", "no@reply.example"].into_iter().any(is_no_reply)
        );
    }
}
