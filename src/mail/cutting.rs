//! Cuts what is told by its shape, in any language: an Outlook history, and a list's footer.
//! New rules for cutting belong here or in `footers`; see `quotations` for why.

use super::{NewText, Stance, attribution, header_blocks, new_text, quotations, signature};
use crate::pattern::{Pattern, pattern};

const MOST_FOOTER_LINES: usize = 10;

/// What a message's headers say that bears on its text.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// How it stands to earlier messages.
    pub stance: Stance,
    /// Its subject, which a quoted header block repeats.
    pub subject: &'a str,
    /// The address of the list that carried it.
    pub list: Option<&'a str>,
}

/// Finds the new text in a plain body.
pub fn cut(body: &str, setting: &Setting) -> NewText {
    new_text(shortened(body, setting).as_deref().unwrap_or(body), setting.stance)
}

/// A body without the history and footer that [`new_text`] would leave, if it has either.
pub fn shortened(body: &str, setting: &Setting) -> Option<String> {
    let lines: Vec<&str> = body.lines().collect();
    let end = list_footer(&lines, setting.list).unwrap_or(lines.len());
    let end = foreign_history(&lines[..end], setting).unwrap_or(end);
    let says_something = || lines[..end].iter().any(|line| !line.trim().is_empty());
    (end < lines.len() && says_something()).then(|| lines[..end].join("\n"))
}

/// Text without the messages under its first header block, where no header says what it is.
pub fn above_history<'a>(text: &'a str, subject: &str) -> &'a str {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let block = header_blocks::all(&lines, subject).find(|block| block.is_certain);
    let start = block.and_then(|block| history_from(&lines, block.lines.start));
    start
        .map_or(text, |start| text[..lines[..start].iter().map(|line| line.len()).sum()].trim_end())
}

/// All that stands under a text's first header block.
pub fn quoted_message(text: &str, subject: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let block = header_blocks::all(&lines, subject).next()?;
    Some(lines[block.lines.end..].join("\n"))
}

fn foreign_history(lines: &[&str], setting: &Setting) -> Option<usize> {
    if setting.stance != Stance::Reply {
        return None;
    }
    let block = header_blocks::all(lines, setting.subject).find(|block| block.is_certain)?;
    let is_known = attribution::header_block(&lines[block.lines.start..]).is_some();
    history_from(lines, block.lines.start).filter(|_| !is_known)
}

/// Where the history that has a header block here begins, unless the writer points into it.
fn history_from(lines: &[&str], block: usize) -> Option<usize> {
    let start = header_blocks::with_rule(lines, block);
    let own = lines[..start].join("\n");
    let is_wanted = own.trim_end().ends_with([':', '：'])
        || !signature::says_something(&lines[..start]) && own.trim_end().ends_with(',')
        || own.trim().is_empty()
        || quotations::has_answers_inside(&own)
        || lines[..block].iter().any(|line| attribution::is_forward_rule(line.trim()));
    (!is_wanted).then_some(start)
}

/// Where a last short block begins that is set off by a rule and has a list's own addresses.
fn list_footer(lines: &[&str], list: Option<&str>) -> Option<usize> {
    static COMMAND_ADDRESS: Pattern = pattern!(
        r"(?i)\w[-+](leave|request|unsubscribe|signoff)(@| at )\w|/(listinfo|postorius|sympa|wws)/|groups\.(io/g|google\.com/d)/"
    );
    let mut last =
        (0..lines.len()).rev().filter(|&at| !lines[at].trim().is_empty()).take(MOST_FOOTER_LINES);
    let is_footer = |&at: &usize| {
        let below = || lines[at + 1..].iter();
        let names_list = |line: &&str| {
            COMMAND_ADDRESS.is_match(line)
                || list.is_some_and(|list| line.to_lowercase().contains(list))
        };
        signature::is_rule(lines[at])
            && !below().any(|line| line.starts_with('>'))
            && below().any(names_list)
    };
    last.find(is_footer)
}
