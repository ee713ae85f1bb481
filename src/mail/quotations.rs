//! Separates what a writer newly wrote from the history that they quoted. In doubt, text is kept.
//!
//! Format 1 knows an erased mail only by a hash of the text that these rules leave, with those of
//! `attribution`, `signature`, `html` and `parts`. So they must go on giving that text, which a test
//! checks, and further rules work before or after them: see `cutting` and `footers`.

use super::{attribution, signature};
use crate::pattern::{Pattern, pattern};

/// How a message stands to earlier ones, by its headers and subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// It starts a conversation.
    Opening,
    /// It answers a message.
    Reply,
    /// It passes a message on.
    Forward,
}

/// A body without its history, signature and disclaimers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewText {
    /// The writer's own words, and whatever they forwarded.
    pub text: String,
    /// The words lean on the quotations around them, or hold somebody else's message.
    pub needs_quotes: bool,
}

/// An answer this short under a quotation, such as "Yes, it does.", says nothing by itself.
const TERSE_WORDS: usize = 8;

static ANSWERS_INSIDE: Pattern = pattern!(
    r"(?ix) (?: answers? | comments | repl(?:y|ies) | responses? | notes ) \s (?: \w+ \s ){0,4}
              (?: in-?\ ?line | below | in\ (?:red|blue|green|bold|caps) )
          | see\ in-?line | (?:antworten|anmerkungen|kommentare) \s (?: \w+ \s ){0,4} (?:unten|im\ text|in\ rot)
          | (?:réponses|commentaires) \s (?: \w+ \s ){0,3} (?:ci-dessous|dans\ le\ texte|en\ rouge)
          | (?:respuestas|comentarios) \s (?: \w+ \s ){0,3} (?:abajo|entre\ líneas|en\ rojo)"
);
static POINTS_DOWN: Pattern = pattern!(
    r"(?i)below|forward|following|fyi|unten|weiterge|dessous|transf[eé]r|abajo|reenv|hieronder|:\s*$"
);
static COMMAND: Pattern =
    pattern!(r"^\s*>{1,3} ?[A-Za-z_.][A-Za-z0-9_.:$]*(\(.*[),]\s*(#.*)?$| ?<- ?\S| = \S)");

/// Finds the new text in a plain body.
pub fn new_text(body: &str, stance: Stance) -> NewText {
    let body = visible(body);
    let mut lines: Vec<&str> = body.lines().collect();
    if stance == Stance::Reply
        && let Some(Boundary::History(at)) = boundary(&lines, stance)
        && let Some(length) = headers_of_marked(&lines[at..])
    {
        lines.drain(at..at + length);
    }
    let (end, forwards) = match boundary(&lines, stance) {
        _ if stance == Stance::Forward => (0, true),
        Some(Boundary::History(at)) => (at, false),
        Some(Boundary::Kept(at)) => (at, true),
        None => (lines.len(), false),
    };
    let mut passages = passages(&lines[..end], stance);
    if forwards {
        passages.push(Passage { lines: lines[end..].to_vec(), under_quote: false });
    } else {
        passages.iter_mut().for_each(|passage| signature::trim(&mut passage.lines));
    }
    let answers: Vec<_> =
        passages.iter().filter(|one| signature::says_something(&one.lines)).collect();
    let needs_quotes = match answers.as_slice() {
        [] => false,
        [only] => only.under_quote && word_count(&only.lines) < TERSE_WORDS,
        _ => true,
    };
    let text = tidy(passages.iter().flat_map(|one| one.lines.iter().copied().chain([""])));
    if text.is_empty() {
        // What looked like history or a signature is all that there is.
        let text = tidy(lines.iter().copied());
        return NewText { needs_quotes: !text.is_empty(), text };
    }
    NewText { text, needs_quotes: needs_quotes || forwards }
}

/// Whether a writer says that their answers are written into the quoted message.
pub(super) fn has_answers_inside(own: &str) -> bool {
    ANSWERS_INSIDE.is_match(own)
}

/// Where marks on each line stop telling whose words are whose.
enum Boundary {
    /// From this line on, everything is an earlier message.
    History(usize),
    /// From this line on is a forwarded message, or history that may have answers written in it.
    Kept(usize),
}

fn boundary(lines: &[&str], stance: Stance) -> Option<Boundary> {
    for (at, line) in lines.iter().map(|line| line.trim()).enumerate() {
        if line.is_empty() || line.starts_with(['>', '|']) {
            continue;
        }
        if attribution::is_forward_rule(line) {
            return Some(Boundary::Kept(at));
        }
        let marked = || next_words(&lines[at + 1..]).is_some_and(|next| quote_mark(next).is_some());
        let (start, generated) = if attribution::is_original_rule(line) && !marked() {
            (at, true)
        } else if let Some(block) = attribution::header_block(&lines[at..]) {
            (at, block.generated)
        } else if (line.ends_with([':', '：']) || line.ends_with("--"))
            && !marked()
            && !is_snipped(&lines[at + 1..])
            && let Some(found) = attribution::ending(&lines[..=at]).filter(|found| found.certain)
        {
            (at + 1 - found.lines, false)
        } else {
            continue;
        };
        let own = lines[..start].iter().copied().filter(|line| quote_mark(line).is_none());
        let mut own: Vec<&str> = own.collect();
        signature::trim(&mut own);
        let own = tidy(own.into_iter());
        let kept = match stance {
            Stance::Reply => ANSWERS_INSIDE.is_match(&own) || !generated && own.ends_with(':'),
            _ => !generated || POINTS_DOWN.is_match(&own),
        };
        let kept = kept || own.is_empty() || signature::is_greeting(&own) && own.ends_with(',');
        return Some(if kept { Boundary::Kept(start) } else { Boundary::History(start) });
    }
    None
}

/// The length of a rule and headers that introduce a marked quotation, in which there may be answers.
fn headers_of_marked(lines: &[&str]) -> Option<usize> {
    let is_rule =
        |line: &&&str| line.trim().is_empty() || attribution::is_original_rule(line.trim());
    let start = lines.iter().take_while(is_rule).count();
    let end = start + attribution::header_block(&lines[start..])?.lines;
    (quote_mark(next_words(&lines[end..])?) == Some('>')).then_some(end)
}

/// Whether the lines under an attribution are a short note such as `[snip]` and then a marked
/// quotation. The writer's answers follow in that case, where they would not in unmarked history.
fn is_snipped(lines: &[&str]) -> bool {
    let mut lines = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).take(4);
    lines
        .find(|line| quote_mark(line).is_some() || line.ends_with(':'))
        .and_then(quote_mark)
        .is_some()
}

/// The writer's own lines between two quotations.
#[derive(Default)]
struct Passage<'a> {
    lines: Vec<&'a str>,
    under_quote: bool,
}

/// Splits lines at the marked quotations, which are dropped along with their attributions.
fn passages<'a>(lines: &[&'a str], stance: Stance) -> Vec<Passage<'a>> {
    let (mut done, mut current) = (Vec::new(), Passage::default());
    // Set by the first attribution. Tables are drawn with `|` too, so that mark needs one.
    let mut attributed_mark = None;
    let mut rest = lines;
    while let Some(&line) = rest.first() {
        let Some(mark) = quote_mark(line) else {
            current.lines.push(line);
            rest = &rest[1..];
            continue;
        };
        let within = |line: &&&str| line.trim().is_empty() || quote_mark(line) == Some(mark);
        let (block, after) = rest.split_at(rest.iter().take_while(within).count());
        rest = after;
        let above = current.lines.iter().rposition(|line| !line.trim().is_empty());
        let above = &current.lines[..above.map_or(0, |at| at + 1)];
        // The `>` that closes a wrapped address can land at the start of a line.
        let closes_address =
            matches!(line.trim(), ">:" | "> wrote:").then(|| [above, &[line]].concat());
        let introduction = match closes_address.and_then(|lines| attribution::ending(&lines)) {
            Some(found) => Some(found.lines - 1),
            None if above.last().is_some_and(|line| attribution::is_original_rule(line.trim())) => {
                Some(1)
            }
            None => attribution::ending(above)
                .filter(|found| found.certain || stance == Stance::Reply)
                .map(|found| found.lines),
        };
        let quoted = if let Some(introduction) = introduction {
            current.lines.truncate(above.len() - introduction);
            true
        } else if mark == '|' {
            attributed_mark == Some('|')
        } else {
            introduces_itself(block) || stance == Stance::Reply && !is_exhibit(block, above)
        };
        if quoted {
            attributed_mark = Some(mark);
            done.push(std::mem::replace(
                &mut current,
                Passage { lines: vec![], under_quote: true },
            ));
        } else {
            current.lines.extend(block);
        }
    }
    done.push(current);
    done
}

/// Whether a marked block opens with its own attribution, as Apple Mail writes it.
fn introduces_itself(block: &[&str]) -> bool {
    let lines = block.iter().map(|line| line.trim_start_matches(['>', ' ']));
    let lines: Vec<_> = lines.skip_while(|line| line.is_empty()).take(8).collect();
    (1..=lines.len().min(2)).any(|n| attribution::ending(&lines[..n]).is_some_and(|a| a.certain))
        || lines.first().is_some_and(|line| attribution::is_original_rule(line))
}

/// Whether marked lines are something that the writer is showing: commands typed at a prompt, or
/// an error message that their last sentence introduces.
fn is_exhibit(block: &[&str], above: &[&str]) -> bool {
    const MAX_LINES: usize = 12;
    let mut lines =
        block.iter().filter(|line| !line.trim_matches(['>', ' ']).is_empty()).peekable();
    let introduced = above.last().is_some_and(|line| line.trim_end().ends_with(':'));
    lines.peek().is_some()
        && lines.clone().count() <= MAX_LINES
        && (introduced || lines.all(|line| COMMAND.is_match(line)))
}

fn quote_mark(line: &str) -> Option<char> {
    line.trim_start().chars().next().filter(|mark| matches!(mark, '>' | '|'))
}

fn next_words<'a>(lines: &[&'a str]) -> Option<&'a str> {
    lines.iter().copied().find(|line| !line.trim().is_empty())
}

fn word_count(lines: &[&str]) -> usize {
    use unicode_segmentation::UnicodeSegmentation;
    lines.iter().flat_map(|line| line.unicode_words()).take(TERSE_WORDS).count()
}

/// Removes the invisible characters that programs sprinkle around dates and quotations.
fn visible(body: &str) -> std::borrow::Cow<'_, str> {
    static INVISIBLE: Pattern = pattern!(r"[\x00\u{feff}\u{200b}\u{200e}\u{200f}\u{fffc}]");
    INVISIBLE.replace_all(body, "")
}

/// Joins lines, with no trailing spaces and no more than one blank line in a row.
fn tidy<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines.map(str::trim_end) {
        if !line.is_empty() || !text.ends_with("\n\n") {
            text.push_str(line);
            text.push('\n');
        }
    }
    text.trim().to_owned()
}

#[cfg(test)]
mod tests;
