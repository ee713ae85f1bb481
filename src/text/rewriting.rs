//! Templates as a trainer reads, writes and changes them.

use std::ops::Range;

use super::{
    details::{Detail, Secrecy},
    facts::Needle,
    language::Language,
    sentences::{Gap, split},
    template::{Filling, Slot, SlotKind, Template},
    terms::{CUSTOMER_TERM, Term, term_set},
    words::Worded,
};

/// Stands where a marker was while sentences are found, since it reads as a name does.
const PLACEHOLDER: &str = "Slot";

impl Template {
    /// The sentences of a trainer's text, in which markers are slots and all else stays as written.
    pub fn parse(marked: &str, language: Language) -> Vec<(Self, Gap)> {
        let (mut text, mut details, mut rest) = (String::new(), Vec::new(), marked);
        let next_marker = |rest: &str| {
            SlotKind::ALL
                .into_iter()
                .filter_map(|kind| Some((rest.find(kind.marker())?, kind)))
                .min_by_key(|found| found.0)
        };
        while let Some((at, kind)) = next_marker(rest) {
            text.push_str(&rest[..at]);
            // A request's date or amount is seldom the one that a reply would give.
            let given_as = matches!(kind, SlotKind::Order | SlotKind::Serial | SlotKind::Account)
                .then_some(kind);
            let bytes = text.len()..text.len() + PLACEHOLDER.len();
            details.push(Detail {
                bytes,
                kind,
                key: 0,
                secrecy: Secrecy::Always,
                echoed: false,
                given_as,
            });
            text.push_str(PLACEHOLDER);
            rest = &rest[at + kind.marker().len()..];
        }
        text.push_str(rest);
        let sentence = |span: super::Span| {
            let within: Vec<&Detail> =
                details.iter().filter(|detail| span.bytes.contains(&detail.bytes.start)).collect();
            let mut template = Self::new(&text, span.bytes, &within);
            template
                .slots
                .iter_mut()
                .filter(|slot| slot.kind == SlotKind::Name)
                .for_each(|slot| slot.filling = Filling::Unknown);
            (template, span.gap)
        };
        split(&Worded::new(&text), language, &details).into_iter().map(sentence).collect()
    }

    /// The sentence with a marker in each slot.
    pub fn marked_text(&self) -> String {
        let markers: Vec<_> = self.slots.iter().map(|slot| slot.kind.marker()).collect();
        self.restore(|slot| Some(markers[slot])).text
    }

    /// Its set of terms.
    pub fn terms(&self, usual: Language) -> Vec<Term> {
        let mut terms = usual.terms_of(&self.restore(|_| Some(" ")).text);
        terms.extend(
            self.slots.iter().any(|slot| slot.kind == SlotKind::Customer).then_some(CUSTOMER_TERM),
        );
        term_set(terms)
    }

    /// The sentence with text in each slot for whose index `value` gives some.
    pub fn restore<'a>(&self, value: impl Fn(usize) -> Option<&'a str>) -> Self {
        let mut restored = Self { text: String::new(), slots: Vec::new() };
        let mut from = 0;
        for (index, slot) in self.slots.iter().enumerate() {
            restored.text.push_str(&self.text[std::mem::replace(&mut from, slot.at)..slot.at]);
            match value(index) {
                Some(value) => restored.text.push_str(value),
                None => restored.slots.push(Slot { at: restored.text.len(), ..*slot }),
            }
        }
        restored.text.push_str(&self.text[from..]);
        restored
    }

    /// The sentence with `new`, or else a slot, wherever it has a value. Nothing if it has none.
    pub fn replace(&self, needle: &Needle, new: Option<&str>, language: Language) -> Option<Self> {
        let spans_slot = |bytes: &Range<usize>| {
            self.slots.iter().any(|slot| bytes.start < slot.at && slot.at < bytes.end)
        };
        let mut changed: Option<Self> = None;
        for bytes in
            needle.find(&self.text, language).into_iter().rev().filter(|bytes| !spans_slot(bytes))
        {
            let Self { text, slots } = changed.get_or_insert_with(|| self.clone());
            text.replace_range(bytes.clone(), new.unwrap_or(""));
            let later = slots.partition_point(|slot| slot.at < bytes.end);
            slots[later..]
                .iter_mut()
                .for_each(|slot| slot.at = slot.at + new.map_or(0, str::len) - bytes.len());
            if new.is_none() {
                slots.insert(
                    later,
                    Slot { at: bytes.start, kind: needle.kind, filling: Filling::Unknown },
                );
            }
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENGLISH: Language = Language::ENGLISH;

    #[test]
    fn markers_are_slots_and_other_brackets_are_text() {
        let parsed =
            Template::parse("Hi [[customer name]],\n\nPress [[Fn]] on [[serial number]].", ENGLISH);
        let texts: Vec<_> =
            parsed.iter().map(|(template, gap)| (template.bare_text(), *gap)).collect();
        assert_eq!(texts, [("Hi ,", Gap::Space), ("Press [[Fn]] on .", Gap::Paragraph)]);
        assert_eq!(parsed[1].0.marked_text(), "Press [[Fn]] on [[serial number]].");
    }

    #[test]
    fn replacing_keeps_the_slots_in_place() {
        let template =
            &Template::parse("Ring 555-010-2233 about [[order number]] or 5550102233.", ENGLISH)[0]
                .0;
        let replaced = |new| {
            template
                .replace(&Needle::new("555 010 2233", ENGLISH), new, ENGLISH)
                .unwrap()
                .marked_text()
        };
        assert_eq!(replaced(Some("112")), "Ring 112 about [[order number]] or 112.");
        assert_eq!(
            replaced(None),
            "Ring [[phone number]] about [[order number]] or [[phone number]]."
        );
    }
}
