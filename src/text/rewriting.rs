//! Templates as a trainer reads, writes and changes them.

use std::ops::Range;

use super::{
    details::{Detail, Secrecy},
    facts::Needle,
    language::Language,
    phrases::PHRASES,
    placeholders::placeholders,
    places::{SIGNING_MARKS, ends_clause},
    sentences::{Gap, capitalise, split},
    template::{Filling, Function, Slot, SlotKind, Template},
    terms::{CUSTOMER_TERM, Term, term_set},
    words::{Case, Worded},
};

/// Stands where a marker was while sentences are found, since it reads as a name does.
const PLACEHOLDER: &str = "Slot";

impl Template {
    /// The sentences of a trainer's text, in which markers and placeholders are slots and all else stays as written.
    pub fn parse(marked: &str, language: Language) -> Vec<(Self, Gap)> {
        let (mut text, mut details) = (String::new(), Vec::new());
        let mut from = 0;
        for (place, kind) in placeholders(marked) {
            let kind = kind.unwrap_or(SlotKind::Other);
            text.push_str(&marked[std::mem::replace(&mut from, place.end)..place.start]);
            // A request's date or amount is seldom the one that a reply would give.
            let given_as = matches!(kind, SlotKind::Order | SlotKind::Serial | SlotKind::Account)
                .then_some(kind);
            let bytes = text.len()..text.len() + PLACEHOLDER.len();
            details.push(Detail { given_as, ..Detail::new(bytes, kind, 0, Secrecy::Always) });
            text.push_str(PLACEHOLDER);
        }
        text.push_str(&marked[from..]);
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
            let template = changed.get_or_insert_with(|| self.clone());
            let later = template.splice(bytes.clone(), new.unwrap_or(""));
            if new.is_none() {
                let (filling, function) = (Filling::Unknown, Function::Unknown);
                let slot = Slot { at: bytes.start, kind: needle.kind, filling, function };
                template.slots.insert(later, slot);
            }
        }
        changed
    }

    /// Replaces bytes that hold no slot. Gives the index of the first slot after them.
    fn splice(&mut self, bytes: Range<usize>, new: &str) -> usize {
        self.text.replace_range(bytes.clone(), new);
        let later = self.slots.partition_point(|slot| slot.at < bytes.end);
        self.slots[later..].iter_mut().for_each(|slot| slot.at = slot.at + new.len() - bytes.len());
        later
    }

    /// Makes a wish for one day or season into one for any day. Tells whether there was one.
    pub fn make_timeless(&mut self) -> bool {
        let text = Worded::new(&self.text);
        let wished = PHRASES.wishes.iter().find_map(|wish| {
            wish.opens.find(&text.words).find_map(|opening| {
                let is_time = |at: &usize| wish.times.has(text.words[*at].key);
                let rest = (opening.end..text.words.len()).take_while(|at| {
                    !ends_clause(&text, *at)
                        && (is_time(at) || wish.fillers.has(text.words[*at].key))
                });
                let rest: Vec<usize> = rest.collect();
                let mut end = rest.into_iter().rfind(is_time)? + 1;
                let is_year =
                    |word: &super::Word| word.case == Case::Code && word.end - word.start == 4;
                end += usize::from(
                    text.words.get(end).is_some_and(is_year) && text.before(end) == " ",
                );
                Some((text.bytes(opening.start..end), &wish.plain))
            })
        });
        let spans_slot =
            |bytes: &Range<usize>| self.slots.iter().any(|slot| bytes.contains(&slot.at));
        let Some((bytes, plain)) = wished.filter(|wished| !spans_slot(&wished.0)) else {
            return false;
        };
        let is_capital = self.text[bytes.start..].starts_with(char::is_uppercase);
        self.splice(bytes, &if is_capital { capitalise(plain) } else { plain.clone() });
        true
    }

    /// Drops what is left dangling at the end of a reply's last sentence, such as a dash. A sentence
    /// that a signer's dash cut short gets its full stop.
    pub fn mend_end(&mut self, is_cut_short: bool) {
        let from = self.slots.last().map_or(0, |slot| slot.at);
        let loose = |it: char| it.is_whitespace() || it != '/' && SIGNING_MARKS.contains(&it);
        let end = from + self.text[from..].trim_end_matches(loose).len();
        let last_word = self.text[..end].rsplit(char::is_whitespace).next().unwrap_or("");
        let is_link = last_word.contains('/');
        let needs_stop = is_cut_short && last_word.ends_with(char::is_alphanumeric);
        if !is_link {
            self.text.truncate(end);
            self.text.extend(needs_stop.then_some('.'));
        }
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
    fn wishes_suit_any_day() {
        for (written, expected) in [
            ("Have a nice Thursday, [[customer name]]!", "Have a nice day, [[customer name]]!"),
            ("Thanks, and enjoy the rest of your weekend.", "Thanks, and have a nice day."),
            ("Wir wünschen einen guten Start in den Mittwoch.", "Wir wünschen einen schönen Tag."),
            ("Haben Sie ein schönes Wochenende", "Haben Sie einen schönen Tag"),
            ("Grazie e buona domenica!", "Grazie e buona giornata!"),
            ("Merry Christmas and a happy new year 2031!", "All the best!"),
            ("We have a sale on Monday.", "We have a sale on Monday."),
            ("Guten Abend,", "Guten Abend,"),
        ] {
            let mut template = Template::parse(written, ENGLISH).remove(0).0;
            assert_eq!(template.make_timeless(), written != expected);
            assert_eq!(template.marked_text(), expected);
        }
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
