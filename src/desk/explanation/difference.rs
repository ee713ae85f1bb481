//! The word-by-word difference between a candidate and the reply that was sent.

use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::document::{Document, Paragraph, Tone};

/// After this long the difference is still right, but may be coarser than it could be.
const PATIENCE: Duration = Duration::from_millis(200);

/// What became of some words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// Both texts have them.
    Kept,
    /// Only the candidate has them.
    Removed,
    /// Only the sent reply has them.
    Added,
}

/// Neighbouring words that fared alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Piece {
    /// What became of them.
    pub change: Change,
    /// The words.
    pub text: String,
}

pub(super) fn between(offered: &str, sent: &str) -> Vec<Piece> {
    let [old, new] = [offered, sent].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let deadline = Some(Instant::now() + PATIENCE);
    let operations = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let sides = operations.iter().flat_map(|operation| match operation.as_tag_tuple() {
        (DiffTag::Equal, kept, _) => vec![(Change::Kept, &old[kept])],
        (_, removed, added) => vec![(Change::Removed, &old[removed]), (Change::Added, &new[added])],
    });
    let sides = sides.filter(|(_, words)| !words.is_empty());
    sides.map(|(change, words)| Piece { change, text: words.join(" ") }).collect()
}

pub(super) fn write(document: &mut Document, pieces: &[Piece]) {
    if pieces.iter().all(|piece| piece.change == Change::Kept) {
        return document.text("It was sent word for word.");
    }
    let runs = pieces.iter().map(|Piece { change, text }| match change {
        Change::Kept => Tone::Plain.of(format!("{text} ")),
        Change::Removed => Tone::Bad.of(format!("[-{text}-] ")),
        Change::Added => Tone::Good.of(format!("{{+{text}+}} ")),
    });
    document.paragraphs.push(Paragraph { margin: Vec::new(), text: runs.collect() });
    document.remark("[-removed-] {+added+}");
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn both_texts_can_be_read_back(offered in "[ab é\n]{0,40}", sent in "[ab é\n]{0,40}") {
            let pieces = between(&offered, &sent);
            for (text, absent) in [(&offered, Change::Added), (&sent, Change::Removed)] {
                let own = pieces.iter().filter(|piece| piece.change != absent);
                prop_assert!(own.flat_map(|piece| piece.text.split(' ')).eq(text.split_whitespace()));
            }
        }
    }
}
