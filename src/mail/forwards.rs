//! Takes apart a colleague's forward: the customer's mail, and the remark that covers it.

use mail_parser::{MessagePart, MimeHeaders};

use super::{
    Heading, Mailbox, Staff, attribution, cutting,
    header_blocks::{self, HeaderBlock, mailbox_in},
    parts::{attachments, body, html_body, tree},
    wrappers,
};
use crate::{
    pattern::{Pattern, pattern},
    records::Attachment,
};

/// How many colleagues may have passed a mail on as an attachment, one to the next.
const MOST_HANDS: usize = 3;

/// A mail from outside that a colleague has passed on.
#[derive(Debug)]
pub(super) struct Forward {
    /// The address is empty where the forward shows only a name.
    pub author: Mailbox,
    pub subject: String,
    pub text: String,
    /// Its own id and those that it cites, oldest first, if it was attached.
    pub ids: Vec<String>,
    /// The files that came with it, if it was attached.
    pub attachments: Vec<Attachment>,
    /// All that colleagues wrote around it.
    pub remark: String,
}

/// Looks for the mail among the attachments, and then in the text.
pub(super) fn find(
    mail: &mail_parser::Message,
    heading: &Heading,
    staff: &Staff,
) -> Option<Forward> {
    within(mail, heading, staff, MOST_HANDS)
}

fn within(
    mail: &mail_parser::Message,
    heading: &Heading,
    staff: &Staff,
    hands: usize,
) -> Option<Forward> {
    let text = body(mail);
    let mut attached =
        mail.attachments().filter(|_| hands > 0).filter_map(|part| attached(part, staff, hands));
    if let Some(mut forward) = attached.next() {
        let others =
            attached.map(|one| format!("Also attached: a mail from {}.", one.author.address));
        let cover = text.trim().to_owned();
        forward.remark = paragraphs([cover, forward.remark].into_iter().chain(others));
        return Some(forward);
    }
    // The plain part may lack the address that the HTML links to, or run the header lines together.
    let has_address = |forward: &Forward| !forward.author.address.is_empty();
    match inline(&text, heading, staff) {
        Some(forward) if has_address(&forward) => Some(forward),
        nameless => inline(&html_body(mail), heading, staff).filter(has_address).or(nameless),
    }
}

fn attached(part: &MessagePart, staff: &Staff, hands: usize) -> Option<Forward> {
    let is_saved = part.attachment_name().is_some_and(|name| name.to_lowercase().ends_with(".eml"));
    let mut inner = (part.is_message() || is_saved).then(|| tree(part.contents()))?.ok()?;
    wrappers::open(&mut inner);
    let heading = Heading::of(&inner, staff).ok()?.decoded(&inner);
    let author = heading.author.clone()?;
    if staff.is_colleague(&author.address) {
        return within(&inner, &heading, staff, hands - 1);
    }
    let text = cutting::cut(&body(&inner), &heading.setting()).text;
    let Heading { subject, envelope, .. } = heading;
    let ids = envelope.references.into_iter().chain(envelope.message_id).collect();
    Some(Forward {
        author,
        subject,
        text,
        ids,
        attachments: attachments(&inner),
        remark: String::new(),
    })
}

fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn quote_depth(line: &str) -> usize {
    line.chars().take_while(|c| matches!(c, '>' | ' ')).filter(|&c| c == '>').count()
}

fn without_marks(line: &str, depth: usize) -> &str {
    let strip = |line, _| str::trim_start(line).strip_prefix('>').unwrap_or(line);
    let rest = (0..depth).fold(line, strip);
    rest.strip_prefix(' ').filter(|_| depth > 0).unwrap_or(rest)
}

/// Lines such as "On Monday, Dana <dana@example.com> wrote:", which stand for a header block.
fn bylines<'a>(lines: &'a [&str]) -> impl Iterator<Item = HeaderBlock> + 'a {
    (0..lines.len()).filter(|&at| lines[at].trim_end().ends_with([':', '：'])).filter_map(|at| {
        let found = attribution::ending(&lines[..=at]).filter(|found| found.certain)?;
        let range = at + 1 - found.lines..at + 1;
        let Mailbox { name, address } = mailbox_in(&lines[range.clone()].join(" "))?;
        // The name is whatever follows the date.
        let name = name.as_deref().and_then(|words| words.rsplit_once(", ")).map(|(_, name)| name);
        let name = name.filter(|name| !name.contains(|c: char| c.is_ascii_digit()));
        let sender = Mailbox { name: name.map(|name| name.trim_matches('"').to_owned()), address };
        Some(HeaderBlock { lines: range, sender, reply_to: None, subject: None, is_certain: true })
    })
}

/// Whether a line is a rule such as "--- End of forwarded message ---": one that has a word of the
/// rule that opened the forward, and introduces no other message.
fn closes(lines: &[&str], opening: usize, at: usize) -> bool {
    const STEM: usize = 6;
    let stems = |line: &str| -> Vec<String> {
        let words = line.split_whitespace().filter(|_| line.trim_start().starts_with("--"));
        let words = words.filter(|word| word.chars().filter(|c| c.is_alphabetic()).count() >= STEM);
        words.map(|word| word.to_lowercase().chars().take(STEM).collect()).collect()
    };
    let next = || lines[at + 1..].iter().find(|line| !line.trim().is_empty());
    stems(lines[at]).iter().any(|stem| stems(lines[opening]).contains(stem))
        && lines[at].trim() != lines[opening].trim()
        && next().is_none_or(|next| !next.contains([':', '：']))
}

fn inline(text: &str, heading: &Heading, staff: &Staff) -> Option<Forward> {
    static RUN_TOGETHER: Pattern = pattern!(r"(?m)(-{4,}) ?(\p{L}{2,12} ?: .*@.*)$");
    let text = RUN_TOGETHER.replace_all(text, |line: &regex::Captures| {
        static NEXT_FIELD: Pattern = pattern!(r"(>|\)|[AP]M|[0-9]) ?(\p{Lu}\p{Ll}{1,11} ?: )");
        format!("{}\n{}", &line[1], NEXT_FIELD.replace_all(&line[2], "$1\n$2"))
    });
    let marked: Vec<&str> = text.lines().collect();
    let bare: Vec<&str> =
        marked.iter().map(|line| without_marks(line, quote_depth(line))).collect();
    let forwarder = heading.author.as_ref().and_then(|author| author.name.as_deref());
    let is_outsider = |block: &HeaderBlock| match &block.sender {
        Mailbox { name: Some(name), address } if address.is_empty() => {
            !staff.include(name) && Some(name.as_str()) != forwarder
        }
        Mailbox { address, .. } => !staff.is_colleague(address) && *address != heading.sender,
    };
    // The mail may be a form's, which names the customer only there.
    let with_reply_to = |mut block: HeaderBlock| {
        let reply_to = block.reply_to.take().filter(|to| !staff.is_colleague(&to.address));
        HeaderBlock { sender: reply_to.unwrap_or(block.sender), ..block }
    };
    let by_fields =
        header_blocks::all(&bare, &heading.subject).map(with_reply_to).find(is_outsider);
    let by_line = bylines(&bare).find(is_outsider);
    let block = by_fields.into_iter().chain(by_line).min_by_key(|block| block.lines.start)?;

    let (above, below) = (header_blocks::with_rule(&bare, block.lines.start), block.lines.end);
    let first = marked[below..].iter().find(|line| !line.trim().is_empty());
    let depth =
        quote_depth(marked[below - 1]).max(first.map_or(0, |line| quote_depth(line).min(1)));
    let end = (below..marked.len()).rfind(|&at| closes(&bare, above, at)).unwrap_or(marked.len());
    // Where the mail is marked as a quotation, unmarked lines in it or under it are the colleague's.
    let (theirs, between): (Vec<&str>, Vec<&str>) = marked[below..end]
        .iter()
        .partition(|line| line.trim().is_empty() || quote_depth(line) >= depth);
    let theirs: Vec<_> = theirs.into_iter().map(|line| without_marks(line, depth)).collect();
    let around = [&marked[..above], &between, marked.get(end + 1..).unwrap_or_default()];
    let remark = around.map(|lines| lines.join("\n").trim().to_owned());

    // The colleague may have written a remark into the outer subject, so that is never used.
    let subject = block.subject.unwrap_or_default();
    let setting =
        cutting::Setting { stance: super::stance(&subject, false), subject: &subject, list: None };
    let text = cutting::cut(&theirs.join("\n"), &setting).text;
    Some(Forward {
        author: block.sender,
        subject,
        text,
        ids: Vec::new(),
        attachments: Vec::new(),
        remark: paragraphs(remark),
    })
}
