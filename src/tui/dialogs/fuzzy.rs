//! Finding by a few letters of each word.

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};

/// Scores texts against what was typed. One that does not match has no score.
pub fn scorer(typed: &str) -> impl FnMut(&str) -> Option<u32> + use<> {
    let pattern = Pattern::new(typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
    move |text| pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher)
}
