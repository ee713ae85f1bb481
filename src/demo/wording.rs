//! Expands the `{a|b}` choices and `<name>` values of the demo's patterns.

use std::collections::BTreeMap;

use rand::{rngs::SmallRng, seq::IndexedRandom};

pub fn pick<'a, T>(items: &'a [T], rng: &mut SmallRng) -> &'a T {
    items.choose(rng).expect("the demo's lists are not empty")
}

/// Makes every choice in `pattern`, and fills in its values.
pub fn expand(pattern: &str, values: &BTreeMap<&str, &str>, rng: &mut SmallRng) -> String {
    let mut text = pattern.to_owned();
    // The last opening brace never has another choice inside it.
    while let Some(start) = text.rfind('{') {
        let end = start + text[start..].find('}').expect("the demo's braces are closed");
        let options: Vec<_> = text[start + 1..end].split('|').collect();
        let chosen = (*pick(&options, rng)).to_owned();
        text.replace_range(start..=end, &chosen);
    }
    while let Some(start) = text.rfind('<') {
        let end = start + text[start..].find('>').expect("the demo's names are closed");
        let value = values[&text[start + 1..end]];
        text.replace_range(start..=end, value);
    }
    // Empty choices leave stray spaces and blank lines.
    let paragraphs: Vec<_> =
        text.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty()).collect();
    paragraphs.join("\n\n")
}
