//! Finds a mail's author behind a list, a contact form or an Exchange account.

use super::{Mailbox, Staff, Stance, automatic, mailbox::mailboxes, parts::header, staff::domain};
use crate::{
    pattern::{Pattern, pattern},
    records::Envelope,
};

static ADDRESS: Pattern = pattern!(r"[A-Za-z0-9._+=-]+@[A-Za-z0-9.-]+");

/// How a mail reached the desk, and from whom.
pub(super) struct Route {
    /// The From address, looking through a group that has put its own there.
    pub sender: String,
    pub author: Option<Mailbox>,
    /// The address for posting to the list that carried it.
    pub list: Option<String>,
    /// It came through the desk's own group or list.
    pub own_list: bool,
    /// A program sent it for the person in Reply-To, as a contact form does.
    pub on_behalf: bool,
    /// `readpst` found an Exchange account in place of the sender's address. Their name stands for it.
    pub is_internal: bool,
}

impl Route {
    pub fn of(
        mail: &mail_parser::Message,
        envelope: &Envelope,
        stance: Stance,
        staff: &Staff,
    ) -> Self {
        let recipients = || envelope.to.iter().chain(&envelope.cc);
        let posting = ["List-Post", "Mailing-list", "X-BeenThere"]
            .into_iter()
            .find_map(|name| Some(ADDRESS.find(header(mail, name)?)?.as_str().to_lowercase()));
        let named = header(mail, "List-Id").map(|id| {
            let id = id.rsplit('<').next().unwrap_or(id);
            id.trim_end_matches('>').replacen('.', "@", 1).to_lowercase()
        });
        let is_list = |address: &str| {
            posting.as_deref() == Some(address) || named.as_deref() == Some(address)
        };
        let own_list = posting.iter().chain(&named).any(|list| staff.own_list(list))
            || posting.as_deref().is_some_and(|list| staff.may_own(list));
        let reply_to = mailboxes(mail.reply_to()).find(|one| !is_list(&one.address));
        let mut from = mailboxes(mail.from()).next();
        if let Some(list) = from.as_ref().filter(|from| is_list(&from.address)) {
            let shown = list.name.as_deref().and_then(|name| name.split_once(" via "));
            let shown = shown.map(|(name, _)| name.trim_matches(['\'', '"']).to_owned());
            let original = ["X-Original-From", "X-Original-Sender"]
                .into_iter()
                .find_map(|name| Mailbox::parse(header(mail, name)?))
                .or_else(|| reply_to.clone())
                .or_else(|| mailboxes(mail.cc()).next().filter(|_| shown.is_some()));
            from = original.map(|one| Mailbox { name: one.name.or(shown), ..one }).or(from);
        }
        let is_internal = header(mail, "X-libpst-forensic-sender").is_some()
            && from.as_ref().is_some_and(|from| from.name.is_some() && !from.address.contains('@'));
        if let Some(Mailbox { name: Some(name), address }) = from.as_mut().filter(|_| is_internal) {
            *address = name.to_lowercase();
        }
        let sender = from.as_ref().map(|from| from.address.clone()).unwrap_or_default();
        let at_home = |address: &String| domain(address) == domain(&sender);
        // Staff set Reply-To as well, but then they are writing to someone outside.
        let reply_to = reply_to.filter(|to| {
            to.address != sender
                && !staff.include(&to.address)
                && (!staff.include(&sender)
                    || recipients().all(|one| staff.include(one) || at_home(one))
                        && !(stance == Stance::Reply && at_home(&to.address)))
        });
        let from_desk = staff.include(&sender) || recipients().any(at_home);
        let on_behalf = reply_to.as_ref().is_some_and(|to| from_desk || !at_home(&to.address));
        let author = match reply_to {
            Some(to) if from_desk || automatic::is_unattended(&sender) => Some(to),
            Some(to) => Some(Mailbox { name: to.name.or(from.and_then(|from| from.name)), ..to }),
            // A form that gives no Reply-To: a request, though not the desk's own.
            None if stance == Stance::Opening
                && staff.include(&sender)
                && staff.is_desk(&sender)
                && recipients().eq([&sender]) =>
            {
                None
            }
            None => from,
        };
        Self { sender, author, list: posting, own_list, on_behalf, is_internal }
    }
}
