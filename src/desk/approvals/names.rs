//! Names for answers that were given none.

use crate::{
    desk::CorrectionEntry,
    printable,
    suggest::Correction,
    text::{Language, Shape, Template, Worded, capitalise, key_of},
};

const NAME_CHARACTERS: usize = 44;
/// Fewer words than this, as in "Hi there", tell one answer from no other.
const FEWEST_WORDS: usize = 4;

/// What makes two names the same.
pub fn folded(name: &str) -> String {
    printable::line(name, usize::MAX).to_lowercase()
}

/// The name with the lowest number after it, if any, that makes it free.
pub fn numbered(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|n| format!("{name} {n}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// The opening of a sentence that says something, and that no other answer is named after.
pub fn name_for(text: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let language = Language::ENGLISH.of_text(&Worded::new(text)).unwrap_or(Language::ENGLISH);
    let mut sentences: Vec<_> =
        Template::parse(text, language).into_iter().map(|it| it.0).collect();
    sentences.retain(|it| !language.terms_of(it.bare_text()).is_empty());
    let is_short = |it: &Template| it.bare_text().split_whitespace().count() < FEWEST_WORDS;
    if !sentences.iter().all(is_short) {
        sentences.retain(|it| !is_short(it));
    }
    sentences.sort_by_cached_key(|it| Shape::of(it, language).courtesy);
    let opening = |sentence: &Template| {
        let bare = sentence.bare_text().replace(" ,", ",");
        let words =
            printable::excerpt(bare.trim_matches(|c: char| !c.is_alphanumeric()), NAME_CHARACTERS);
        let mut name = words.trim_end_matches(['…', ',', ':', '.']);
        // What is cut short does not end on "and" or "the".
        while let Some((rest, last)) = name.rsplit_once(' ')
            && words.ends_with('…')
            && rest.split(' ').count() >= FEWEST_WORDS
            && language.is_stop_word(key_of(last))
        {
            name = rest.trim_end_matches([',', ':']);
        }
        capitalise(name)
    };
    let openings: Vec<_> = sentences.iter().map(opening).collect();
    let free = openings.iter().find(|name| !is_taken(name)).cloned();
    free.unwrap_or_else(|| numbered(openings.first().map_or("Answer", String::as_str), is_taken))
}

/// Names the answers that were written before answers had names. A name depends only on older
/// entries, so it stays the same.
pub fn with_names(mut entries: Vec<CorrectionEntry>) -> Vec<CorrectionEntry> {
    let mut taken = Vec::new();
    for entry in &mut entries {
        if let Correction::Write { name, reply, .. } = &mut entry.content
            && name.is_empty()
        {
            *name = name_for(reply, |name| taken.contains(&folded(name)));
            taken.push(folded(name));
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_passes_over_courtesies_and_what_is_taken() {
        let text = "Hi [[customer name]],\n\nThank you for writing to us. Reset the router first. Then wait ten minutes.";
        assert_eq!(name_for(text, |_| false), "Reset the router first");
        assert_eq!(name_for(text, |name| name.starts_with("Reset")), "Then wait ten minutes");
        assert_eq!(
            name_for("Hi friend! Reset the router first.", |name| !name.ends_with(['2', 'd'])),
            "Reset the router first 2"
        );
        assert_eq!(name_for("🙂", |name| name == "Answer"), "Answer 2");
    }
}
