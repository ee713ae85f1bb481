//! Word precision, recall and F: how alike two replies are.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{language::Language, template::SlotKind, terms::Term};

/// How a suggested reply compares with the one that was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    /// The share of the suggestion's terms that the sent reply has.
    pub precision: f32,
    /// The share of the sent reply's terms that the suggestion has.
    pub recall: f32,
}

impl Overlap {
    /// Compares two sorted sets of terms.
    pub fn between(suggested: &[Term], sent: &[Term]) -> Self {
        let both = shared(suggested, sent) as f32;
        Self {
            precision: both / suggested.len().max(1) as f32,
            recall: both / sent.len().max(1) as f32,
        }
    }

    /// Compares a suggested text with the terms of the reply that was really sent. The markers of
    /// its slots are no words. Estimates are learned, evaluated and checked by this one measure.
    pub fn of_suggestion(suggested: &str, sent: &[Term], language: Language) -> Self {
        let markers = SlotKind::ALL.iter().filter(|_| suggested.contains("[["));
        let text =
            markers.fold(suggested.to_owned(), |text, slot| text.replace(slot.marker(), " "));
        Self::between(&language.terms_of(&text), sent)
    }

    /// The F-score with precision and recall weighted alike.
    pub fn f(self) -> f32 {
        f_score(self, 0.5)
    }
}

/// The weighted harmonic mean of precision and recall (equation 3 of the meta-learning paper).
pub fn f_score(overlap: Overlap, precision_weight: f32) -> f32 {
    let Overlap { precision, recall } = overlap;
    let divisor = precision_weight * recall + (1.0 - precision_weight) * precision;
    if divisor > 0.0 { precision * recall / divisor } else { 0.0 }
}

/// How many terms two sorted sets have in common.
pub fn shared(left: &[Term], right: &[Term]) -> usize {
    let (mut in_left, mut in_right, mut both) = (0, 0, 0);
    while in_left < left.len() && in_right < right.len() {
        let order = left[in_left].cmp(&right[in_right]);
        both += usize::from(order == Ordering::Equal);
        in_left += usize::from(order != Ordering::Greater);
        in_right += usize::from(order != Ordering::Less);
    }
    both
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_worked_values_hold() {
        let doc_pred = Overlap { precision: 0.90, recall: 0.89 };
        let sent_pred = Overlap { precision: 0.97, recall: 0.78 };
        for (overlap, weight, expected) in [
            (doc_pred, 0.5, 0.895),
            (sent_pred, 0.5, 0.865),
            (doc_pred, 0.75, 0.897),
            (sent_pred, 0.75, 0.914),
        ] {
            assert!(
                (f_score(overlap, weight) - expected).abs() < 0.0005,
                "{overlap:?} at {weight}"
            );
        }
    }

    #[test]
    fn an_unfilled_slot_costs_no_precision() {
        let sent = Language::ENGLISH.terms_of("Your parcel ships today.");
        let overlap =
            Overlap::of_suggestion("Your parcel [[order number]] ships.", &sent, Language::ENGLISH);
        assert_eq!((overlap.precision, overlap.recall), (1.0, 2.0 / 3.0));
    }

    #[test]
    fn overlap_counts_shared_terms() {
        assert_eq!(
            Overlap::between(&[1, 2], &[2, 3, 4, 5]),
            Overlap { precision: 0.5, recall: 0.25 }
        );
        assert_eq!(Overlap::between(&[], &[]).f(), 0.0);
    }
}
