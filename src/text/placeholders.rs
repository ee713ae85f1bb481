//! The placeholders of other help-desk systems and mail-merge tools.

use std::ops::Range;

use super::{template::SlotKind, words::Worded};
use crate::pattern::{Pattern, pattern};

/// Zendesk's and Freshdesk's `{{ticket.id}}`, Help Scout's `{%customer.firstName%}`, Zammad's
/// `#{ticket.number}` and Mailchimp's `*|FNAME|*`.
static CERTAIN: Pattern = pattern!(
    r"\{\{\{? *[A-Za-z_][^{}\n]{0,120}\}\}\}?|\{% *[A-Za-z_][^{}\n]{0,120}%\}|#\{ *[A-Za-z_][^{}\n]{0,120}\}|\*\|[A-Za-z_:]{2,40}\|\*"
);
/// These are placeholders only if they name a field, since `%APPDATA%` and `[Gmail]` are text.
static POSSIBLE: Pattern = pattern!(
    r"[$%]?\{!?[A-Za-z_. -]{4,40}\}|%%?[A-Za-z_.]{4,40}%%?|\[\[?[A-Za-z_. -]{4,40}\]\]?|<<[A-Za-z_. -]{4,40}>>"
);

/// Each placeholder in a text, in order, with the slot that it stands for if that is known.
pub fn placeholders(text: &str) -> Vec<(Range<usize>, Option<SlotKind>)> {
    if !text.contains(['{', '%', '[', '|', '<']) {
        return Vec::new();
    }
    let mut found: Vec<_> =
        CERTAIN.find_iter(text).map(|it| (it.range(), kind_of(it.as_str()))).collect();
    for it in POSSIBLE.find_iter(text) {
        let own = SlotKind::ALL.into_iter().find(|kind| kind.marker() == it.as_str());
        let kind = own.or_else(|| kind_of(it.as_str()));
        let is_free =
            found.iter().all(|(bytes, _)| bytes.end <= it.start() || it.end() <= bytes.start);
        if kind.is_some() && is_free && !text[it.end()..].starts_with('(') {
            found.push((it.range(), kind));
        }
    }
    found.sort_by_key(|(bytes, _)| bytes.start);
    found
}

fn kind_of(placeholder: &str) -> Option<SlotKind> {
    // A filter or a fallback may follow the field.
    let field = placeholder.trim_matches(['*', '|']).split(['|', ',']).next()?.replace('_', " ");
    let worded = Worded::new(&field);
    let path: String = (0..worded.words.len()).map(|at| worded.word(at).to_lowercase()).collect();
    let path = path.strip_prefix("ticket").filter(|rest| rest.len() > 6).unwrap_or(&path);
    let after = |owners: &[&str]| owners.iter().find_map(|owner| path.strip_prefix(owner));
    let is_name =
        |field: &str| ["name", "firstname", "fname", "fullname", "lastname"].contains(&field);
    let customer = after(&["requester", "customer", "contact", "recipient", "client"]);
    let operator = after(&["currentuser", "agent", "assignee", "owner"]);
    if customer.is_some_and(is_name) || is_name(path) {
        Some(SlotKind::Customer)
    } else if operator.is_some_and(is_name) || is_current_user(placeholder, path) {
        Some(SlotKind::Operator)
    } else if customer == Some("email") {
        Some(SlotKind::Email)
    } else {
        ["ticketid", "ticketnumber", "conversationnumber"]
            .contains(&path)
            .then_some(SlotKind::Ticket)
    }
}

/// In Zammad and Help Scout, `user` is whoever answers. A bare "user name" is a login.
fn is_current_user(placeholder: &str, path: &str) -> bool {
    placeholder.contains("user.") && path.starts_with("user") && path.ends_with("name")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_other_brackets() {
        use SlotKind::*;
        for (text, kind) in [
            ("{{ticket.requester.first_name}}", Some(Customer)),
            ("{{ ticket.requester.name | default: 'there' }}", Some(Customer)),
            ("{%customer.firstName,fallback=there%}", Some(Customer)),
            ("#{ticket.customer.firstname}", Some(Customer)),
            ("*|FNAME|*", Some(Customer)),
            ("%FIRST_NAME%", Some(Customer)),
            ("[Customer name]", Some(Customer)),
            ("#{user.firstname}", Some(Operator)),
            ("{{current_user.first_name}}", Some(Operator)),
            ("{{ticket.agent.name}}", Some(Operator)),
            ("{{ticket.id}}", Some(Ticket)),
            ("#{ticket.number}", Some(Ticket)),
            ("[[amount]]", Some(Amount)),
            ("{{ticket.organization.name}}", None),
        ] {
            assert_eq!(
                placeholders(&format!("Hi {text}, yes.")),
                [(3..3 + text.len(), kind)],
                "{text}"
            );
        }
        assert_eq!(
            placeholders("Open %APPDATA% or ${HOME}, [Gmail], [user name], p { top: 0 }"),
            []
        );
    }
}
