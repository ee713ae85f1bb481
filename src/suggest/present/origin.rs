//! Telling an accepted suggestion from an edited one, and both from a reply written afresh.

use crate::{
    records::Origin,
    suggest::Reply,
    text::{Language, Overlap, Worded},
};

/// A reply that keeps less than this share of the suggestion's terms was written afresh.
const KEPT: f32 = 0.4;
/// A slot's value has at most this many words.
const LONGEST_VALUE: usize = 10;

impl Reply {
    /// Whether `sent` is this reply, a change to it, or something else.
    pub fn origin_of(&self, sent: &str) -> Origin {
        let text = self.text();
        let mut pieces = vec![text.as_str()];
        for kind in self.unfilled() {
            pieces = pieces.into_iter().flat_map(|piece| piece.split(kind.marker())).collect();
        }
        // Spacing, case and punctuation are not wording.
        let keys =
            |text: &str| Worded::new(text).words.iter().map(|word| word.key).collect::<Vec<_>>();
        let sent_words = keys(sent);
        let mut ends = vec![0];
        for (at, piece) in pieces.into_iter().map(keys).enumerate() {
            let reach = if at == 0 { 0 } else { LONGEST_VALUE };
            let follows =
                |start: &usize| ends.iter().any(|end| (*end..=end + reach).contains(start));
            let starts = (0..=sent_words.len())
                .filter(follows)
                .filter(|&start| sent_words[start..].starts_with(&piece));
            ends = starts.map(|start| start + piece.len()).collect();
        }
        // The reply is in the language in which the desk answers such requests.
        let language = Language::of_corpus([text.as_str(), sent].into_iter());
        let terms = |text: &str| language.terms_of(text);
        if ends.contains(&sent_words.len()) {
            Origin::Accepted
        } else if Overlap::between(&terms(&text), &terms(sent)).precision >= KEPT {
            Origin::Edited
        } else {
            Origin::Written
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        suggest::Sentence,
        text::{Gap, SlotKind},
    };

    #[test]
    fn filling_a_slot_is_still_accepting() {
        let text = "Order [[order number]] ships from our depot today.".to_owned();
        let sentence =
            Sentence { gap: Gap::Space, text, unfilled: vec![SlotKind::Order], marks: Vec::new() };
        let shown = Reply { sentences: vec![sentence], general_holds: Vec::new() };
        assert_eq!(shown.origin_of("Order A 123 ships from our depot today!\n"), Origin::Accepted);
        assert_eq!(shown.origin_of("Order 123 ships from our depot tomorrow."), Origin::Edited);
        assert_eq!(shown.origin_of("Order 123 ships from our depot today. Sorry."), Origin::Edited);
        assert_eq!(shown.origin_of("We cannot find it."), Origin::Written);
    }

    #[test]
    fn shared_function_words_are_no_edit_in_any_language() {
        let text = "Wir haben das für Sie geprüft, und es ist bezahlt.".to_owned();
        let sentence = Sentence { gap: Gap::Space, text, unfilled: Vec::new(), marks: Vec::new() };
        let shown = Reply { sentences: vec![sentence], general_holds: Vec::new() };
        assert_eq!(shown.origin_of("Wir haben das für Sie, und es ist blau."), Origin::Written);
        assert_eq!(shown.origin_of("Geprüft und bezahlt."), Origin::Edited);
    }
}
