//! Text for a terminal. Mail can hold control sequences, which must be shown and not obeyed.

/// Whether a character could command a terminal, or reorder the text around it.
pub fn is_harmful(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// A visible stand-in for a harmful character, such as `␛`, and any other as it is.
pub fn character(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        _ if !is_harmful(c) => c,
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or('?'),
        _ => char::REPLACEMENT_CHARACTER,
    }
}

/// A text with its line breaks, and stand-ins for what is harmful.
pub fn text(text: &str) -> String {
    text.replace("\r\n", "\n").chars().map(character).collect()
}

/// The first `most` characters of a text, on one line.
pub fn line(text: &str, most: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    words.skip(1).take(most).map(character).collect()
}

/// As [`line`], but cut between words, and with an ellipsis if anything is left out.
pub fn excerpt(text: &str, most: usize) -> String {
    let longer = line(text, most + 1);
    match longer.rsplit_once(' ') {
        _ if longer.chars().count() <= most => longer,
        Some((words, _)) if 2 * words.len() > longer.len() => format!("{words}…"),
        _ => line(text, most) + "…",
    }
}

/// A text without what is harmful, for editing or sending.
pub fn cleaned(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace(is_harmful, "")
}

/// A number with its noun, such as "1 pair" or "2 pairs".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_escape_sequence_is_shown_and_not_obeyed() {
        assert_eq!(text("a\x1b[2Jb\r\nc\u{9b}"), "a␛[2Jb\nc\u{fffd}");
        assert_eq!(line(" a\n\n b\x07c d", 5), "a b␇c");
    }

    proptest! {
        #[test]
        fn nothing_harmful_survives(raw in "[\\x00-\\xff\u{202e}\u{2067}]{0,40}") {
            for safe in [text(&raw), line(&raw, 40), cleaned(&raw)] {
                prop_assert!(!safe.contains(is_harmful));
            }
        }
    }
}
