//! The From, Date, To and Subject lines above a quoted or forwarded message, told by their shape,
//! and so in any language.

use std::ops::Range;

use super::{Mailbox, attribution, topic};
use crate::pattern::{Pattern, pattern};

const MOST_FIELDS: usize = 12;

static FIELD: Pattern =
    pattern!(r"^[*\s]*([\p{L}\p{M}][\p{L}\p{M}\- ]{0,23}?)[*\s]*[:：][*\s]*(.*?)[*\s]*$");
static ADDRESS: Pattern = pattern!(r"[\w.+=%'-]+@[\w-]+(?:\.[\w-]+)+");

static REPLY_TO: Pattern = pattern!(
    r"(?i)^(reply-to|antwort an|répondre à|responder (a|para)|rispondi a|antwoord aan|svara? till?|返信先)$"
);

/// The lines that introduce an earlier message.
#[derive(Debug)]
pub(super) struct HeaderBlock {
    pub lines: Range<usize>,
    /// Its author. The address is empty where only a name is shown.
    pub sender: Mailbox,
    pub reply_to: Option<Mailbox>,
    pub subject: Option<String>,
    /// Nothing but a mail program would have written it.
    pub is_certain: bool,
}

struct Field<'a> {
    label: &'a str,
    value: String,
}

fn field(line: &str) -> Option<Field<'_>> {
    let has_colon = line.chars().take(40).any(|c| matches!(c, ':' | '：'));
    let found = FIELD.captures(Some(line).filter(|line| has_colon && line.len() < 2_000)?)?;
    let (label, value) = (found.get(1)?.as_str(), &found[2]);
    let is_label = label.split(' ').count() <= 3 && !value.starts_with("//");
    is_label.then(|| Field { label, value: value.to_owned() })
}

/// The first address in some text, with the name before it.
pub(super) fn mailbox_in(text: &str) -> Option<Mailbox> {
    let address = ADDRESS.find(text)?;
    let before = text[..address.start()].trim_end_matches("mailto:");
    let name = before.trim_matches(|c: char| c.is_whitespace() || "<[(\"'*".contains(c));
    Some(Mailbox {
        name: Some(name.to_owned()).filter(|name| !name.is_empty()),
        address: address.as_str().trim_start_matches('\'').to_lowercase(),
    })
}

/// Every block in a text, in order. `subject` is that of the mail which holds them.
pub(super) fn all<'a>(lines: &'a [&str], subject: &str) -> impl Iterator<Item = HeaderBlock> + 'a {
    let (mut at, wanted) = (0, topic(subject));
    std::iter::from_fn(move || {
        let block = (at..lines.len()).find_map(|start| starting_at(lines, start, &wanted))?;
        at = block.lines.end;
        Some(block)
    })
}

/// The fields from a line on, and the line after the last of them.
fn fields<'a>(lines: &[&'a str], start: usize) -> (Vec<Field<'a>>, usize) {
    let (mut fields, mut end) = (Vec::<Field>::new(), start);
    // Some programs put a blank line after every field. In others, the first one ends the block.
    let is_spaced = lines.get(start + 1).is_some_and(|line| line.trim().is_empty());
    for (at, line) in lines.iter().enumerate().skip(start).take(3 * MOST_FIELDS) {
        let is_wrapped = |last: &Field| {
            at == end
                && (last.value.is_empty()
                    || last.value.ends_with([',', ';', '<'])
                    || lines.get(at + 1).is_some_and(|next| field(next).is_some()))
        };
        let is_complete = is_spaced && ends_block(&fields);
        match (field(line), fields.last_mut()) {
            (_, Some(_)) if line.trim().is_empty() && is_spaced && at == end => continue,
            _ if line.trim().is_empty() => break,
            (Some(_), _) if is_complete => break,
            (Some(new), _) => fields.push(new),
            (None, Some(last)) if is_wrapped(last) => last.value += &format!(" {}", line.trim()),
            (None, _) => break,
        }
        end = at + 1;
    }
    (fields, end)
}

/// Where fields are spaced out, only the subject shows that a "Name:" below is the message's own.
fn ends_block(fields: &[Field]) -> bool {
    fields.last().is_some_and(|last| attribution::is_subject_label(last.label)) && fields.len() > 3
}

fn starting_at(lines: &[&str], start: usize, wanted: &str) -> Option<HeaderBlock> {
    if field(lines[start])?.value.is_empty() {
        return None;
    }
    let (fields, end) = fields(lines, start);
    if fields.len() < 2 {
        return None;
    }
    let place = |is_it: &dyn Fn(&Field) -> bool| fields.iter().position(is_it);
    let date = place(&|one| attribution::is_moment(&one.value) && !ADDRESS.is_match(&one.value));
    let repeats_subject = |one: &Field| {
        let own = topic(&one.value);
        // A prefix in an unknown language stays on the outer subject.
        let prefix = wanted.strip_suffix(&own).map(str::trim_end);
        !own.is_empty() && prefix.is_some_and(|it| it.is_empty() || it.ends_with([':', '：']))
    };
    let repeated = place(&repeats_subject);
    let subject = place(&|one| attribution::is_subject_label(one.label)).or(repeated);
    let labelled = place(&|one| attribution::is_from_label(one.label));
    let sender =
        labelled.or_else(|| (0..fields.len()).find(|&at| ![date, subject].contains(&Some(at))))?;
    let mailbox = mailbox_in(&fields[sender].value);
    let reply_to =
        place(&|one| REPLY_TO.is_match(one.label)).and_then(|at| mailbox_in(&fields[at].value));
    let is_bracketed = mailbox.is_some() && fields[sender].value.ends_with(['>', ']']);
    let is_certain = date.is_some()
        && fields.len() >= 4
        && (repeated.is_some() && fields.iter().any(|one| ADDRESS.is_match(&one.value))
            || repeated.is_some() && date == Some(1)
            || is_bracketed && (sender, date) == (0, Some(1)));
    let is_likely = match (labelled, &mailbox) {
        (Some(_), Some(_)) => fields.len() >= 2 && (date.is_some() || subject.is_some()),
        (Some(_), None) => date.is_some() && subject.is_some(),
        (None, Some(_)) => {
            fields.len() >= 3 && (repeated.is_some() || is_bracketed && date.is_some())
        }
        (None, None) => false,
    };
    (is_certain || is_likely).then(|| HeaderBlock {
        lines: start..end,
        sender: mailbox.unwrap_or_else(|| Mailbox {
            name: fields[sender]
                .value
                .split(['<', '['])
                .next()
                .map(|name| name.trim_matches(['"', '\'', ' ']).to_owned()),
            address: String::new(),
        }),
        subject: subject.map(|at| fields[at].value.clone()),
        reply_to,
        is_certain,
    })
}

/// The first line of the rule above a block, such as `----- Original -----`, or else its own.
pub(super) fn with_rule(lines: &[&str], start: usize) -> usize {
    let above = lines[..start].iter().rposition(|line| !line.trim().is_empty());
    let is_rule = |&at: &usize| {
        let line = lines[at].trim();
        ["--", "__", "=="].iter().any(|mark| line.starts_with(mark) && line.ends_with(mark))
            || attribution::is_forward_rule(line)
    };
    above.filter(is_rule).unwrap_or(start)
}
