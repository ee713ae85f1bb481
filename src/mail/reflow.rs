//! Joins the lines that a mail program broke at its margin, and leaves lists, tables and code alone.

use std::ops::RangeInclusive;

use crate::pattern::{Pattern, pattern};

/// The margins at which mail programs wrap.
const MARGINS: RangeInclusive<usize> = 58..=82;
/// How far short of the margin a wrapped line can end, beyond the length of the next word.
const RAGGEDNESS: usize = 8;

static LIST_ITEM: Pattern = pattern!(r"^\s*([-*+•·–]|\(?([0-9]{1,2}|[a-zA-Z])[.)]|\[[0-9]+\])\s");
static CODE: Pattern = pattern!(
    r"^[\s>|$#%+@\\]|^\S+ ?(<-|=|:=) |[{}\\]$|\);$|\t|\S {3,}\S|^\S+:[0-9]+:|^[\w.:$]+\(.*\)$"
);
static FIELD: Pattern = pattern!(r"^\p{Lu}[\w/@-]*( \w+)?: ");

fn width(line: &str) -> usize {
    line.chars().count()
}

fn is_prose(line: &str) -> bool {
    let is_word = |word: &&str| {
        word.trim_matches(|c: char| !c.is_alphanumeric())
            .chars()
            .all(|c| c.is_alphabetic() || "'’-".contains(c))
    };
    let words = line.split_whitespace();
    !CODE.is_match(line)
        && words.clone().count() >= 4
        && 2 * words.clone().filter(is_word).count() > words.count()
}

fn ends_sentence(line: &str) -> bool {
    line.ends_with(['.', '!', '?', ':'])
}

/// Whether a break is the margin's doing: the next word would not have fitted.
fn is_wrapped(line: &str, next: &str, margin: usize) -> bool {
    let Some(word) = next.split_whitespace().next() else { return false };
    let stands_alone = ends_sentence(line) && (!is_prose(next) || FIELD.is_match(next));
    is_prose(line)
        && width(line) <= margin
        && width(line) + 1 + width(word) + RAGGEDNESS > margin
        && !(stands_alone || CODE.is_match(next) || LIST_ITEM.is_match(next))
        && !(FIELD.is_match(line) && FIELD.is_match(next))
}

/// A text with each wrapped paragraph on one line, if it was wrapped.
pub(super) fn reflow(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    // A line that runs past every margin is a link, pasted text, or proof that nothing was wrapped.
    let widths = lines.iter().filter(|line| is_prose(line)).map(|line| width(line));
    let margin = widths.filter(|width| MARGINS.contains(width)).max()?;
    let (mut in_list, mut in_fence) = (false, false);
    let joins = lines.windows(2).map(|pair| {
        in_fence ^= pair[0].starts_with("```");
        in_list = LIST_ITEM.is_match(pair[0]) || in_list && !pair[0].is_empty();
        !in_list && !in_fence && is_wrapped(pair[0], pair[1], margin)
    });
    let joins: Vec<bool> = joins.collect();
    // People do start each sentence on a new line, but they do not break one in the middle.
    let is_mid_sentence =
        |at: usize| !ends_sentence(lines[at]) && !lines[at + 1].starts_with(char::is_uppercase);
    (0..joins.len()).find(|&at| joins[at] && is_mid_sentence(at))?;
    let ends = joins.iter().map(|&joins| if joins { " " } else { "\n" }).chain([""]);
    Some(lines.iter().zip(ends).flat_map(|(&line, end)| [line, end]).collect())
}
