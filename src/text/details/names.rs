//! The names of customers, operators, other people and places.

use std::ops::Range;

use super::{Found, Place, Secrecy};
use crate::text::{
    Case, Key, Language, Particulars, SlotKind, Worded, key_of, phrases::PHRASES,
    places::SIGNING_MARKS,
};

/// The most words in one name, apart from titles.
const LONGEST_NAME: usize = 3;
/// A signature starts within this many words of the end.
const SIGNATURE_REACH: usize = 30;

/// The words that open a text with a greeting.
pub(in crate::text) struct Greeting {
    /// The number of words, the addressee included.
    pub length: usize,
    /// The addressee's name with its title, unless that is nobody in particular.
    pub name: Option<Range<usize>>,
}

pub(in crate::text) fn greeting(text: &Worded, language: Language) -> Option<Greeting> {
    let lists = &PHRASES.names;
    let mut start = lists.greetings.opening(&text.words)?;
    let key = |at: usize| text.words[at].key;
    let follows = |at: usize| at < text.words.len() && is_space(text.before(at));
    while follows(start) && lists.nobody.has(key(start)) && !ends_a_greeting(text.word(start)) {
        start += 1;
    }
    let mut first = start;
    while first + 1 < text.words.len() && lists.titles.has(key(first)) {
        first += 1;
    }
    let nameless = Some(Greeting { length: start, name: None });
    if first == text.words.len() || text.before(start).contains(['\n', '!', '.']) {
        return nameless;
    }
    let run = (first + 1..).take_while(|&at| follows(at) || is_joined(text, at)).count() + 1;
    let wordy = |at: usize| {
        lists.nobody.has(key(at))
            || language.is_stop_word(key(at)) && text.words[at].case != Case::Title
    };
    let attached = first > start || !text.before(start).contains(',');
    let capitals = (first..first + run).all(|at| text.words[at].case != Case::Lower);
    let length =
        if run <= LONGEST_NAME + usize::from(capitals) && (attached || capitals) && !wordy(first) {
            (first..first + run)
                .take_while(|&at| !wordy(at) || capitals && run > 1 && text.word(at).len() == 1)
                .count()
        } else {
            // The sentence runs on from the name with no comma.
            let certain =
                attached && !language.is_stop_word(key(first)) || lists.given.has(key(first));
            usize::from(certain && !wordy(first) && text.words[first].case != Case::Lower)
        };
    let is_hyphenated = first + length < text.words.len() && text.before(first + length) == "-";
    if length == 0 || is_hyphenated && lists.nobody.has(key(first + length)) {
        nameless
    } else {
        Some(Greeting { length: first + length, name: Some(start..first + length) })
    }
}

/// "Hi thanks for writing" has its sentence begin at once.
fn ends_a_greeting(word: &str) -> bool {
    ["thank", "thanks", "sorry", "please", "danke", "leider", "unfortunately"]
        .iter()
        .any(|it| word.eq_ignore_ascii_case(it))
}

/// The name with which a text is signed, and whether it is beyond doubt a person's.
pub(in crate::text) fn signature(
    text: &Worded,
    language: Language,
) -> Option<(Range<usize>, bool)> {
    let lists = &PHRASES.names;
    let count = text.words.len();
    let from = count.saturating_sub(SIGNATURE_REACH);
    let name_at = |at: usize| {
        let is_given = lists.given.has(text.words.get(at)?.key);
        let name =
            name_from(text, language, at).or((is_given && at + 1 == count).then_some(at..at + 1))?;
        let after = text.before(name.end);
        let goes_on = name.end < count
            && (["from", "at"].contains(&text.word(name.end))
                || after.contains([',', '|', '(', '-', '–']));
        let ends_line = name.end == count || after.contains('\n');
        (ends_line && !after.contains(['?', ':'])
            || goes_on && (is_given || text.before(at).contains('\n')))
        .then_some((name, is_given))
    };
    let sign_offs: Vec<_> = lists.sign_offs.find(&text.words[from..]).collect();
    let signed = sign_offs
        .iter()
        .rev()
        .filter(|phrase| from + phrase.start > 0)
        .filter(|phrase| text.opens(from + phrase.start) || from + phrase.end + 2 >= count)
        .find_map(|phrase| {
            let at = from + phrase.end;
            // "Best, Will" is signed although "will" is a stop word.
            let alone = at + 1 == count
                && text.words[at].case == Case::Title
                && text.before(at).contains([',', '\n']);
            let (name, is_given) = name_at(at).or((alone
                && !lists.nobody.has(text.words[at].key))
            .then_some((at..at + 1, false)))?;
            Some((name, is_given || text.before(at).contains([',', '\n', '-'])))
        });
    signed.or_else(|| {
        let is_set_off = |at: usize| {
            let gap = text.before(at);
            let dash = gap.trim_end().ends_with(['-', '–', '—', '~', '^']);
            if dash {
                gap.contains(['.', '!', '?', '^']) || gap.contains("\n\n")
            } else {
                gap.contains('\n')
            }
        };
        // A word with a comma and a line after it is a sign-off, listed or not.
        let leads = |at: usize| {
            lists.sign_offs.opening(&text.words[at..]).is_some()
                || text.before(at + 1).contains(",\n") && !lists.given.has(text.words[at].key)
        };
        let last_words = count.saturating_sub(LONGEST_NAME).max(1)..count;
        let at = last_words.into_iter().find(|&at| is_set_off(at) && !leads(at))?;
        let initials = text.before(at).ends_with('^') && at + 1 == count;
        let found = if initials { Some((at..count, true)) } else { name_at(at) };
        let (name, is_given) =
            found.filter(|(_, is_given)| *is_given || text.before(count).trim().is_empty())?;
        // Two capitalised words that are a paragraph of their own, and that nothing introduces.
        let gap = text.before(at);
        let stands_alone = name.len() > 1 && gap.matches('\n').count() > 1 && !gap.contains(':');
        Some((name, is_given || stands_alone))
    })
}

/// The signature that a mail program has put under a line of two dashes, with that line.
pub(super) fn signature_block(text: &Worded) -> Option<Range<usize>> {
    let start = text.text.rfind("\n-- \n").or_else(|| text.text.rfind("\n--\n"))? + 1;
    let bytes = start..text.text.trim_end().len();
    let words = text.within(&bytes);
    (words.start > 0 && (1..=2 * SIGNATURE_REACH).contains(&words.len())).then_some(bytes)
}

fn is_space(gap: &str) -> bool {
    !gap.is_empty() && gap.chars().all(|letter| letter == ' ' || letter == '\u{a0}')
}

/// Whether a word continues a hyphenated name, or follows an initial.
fn is_joined(text: &Worded, at: usize) -> bool {
    at < text.words.len()
        && (["-", "_", "."].contains(&text.before(at))
            && text.words[at].case == text.words[at - 1].case
            || text.before(at) == ". " && text.word(at - 1).len() == 1)
}

/// The capitalised words from `start` on, unless they name a team or a product.
fn name_from(text: &Worded, language: Language, start: usize) -> Option<Range<usize>> {
    let is_part = |at: usize| {
        let word = text.words[at];
        let initial = at > start
            && word.case == Case::Other
            && word.end - word.start == 1
            && text.word(at) != "I";
        (initial || word.case == Case::Title && !language.is_stop_word(word.key))
            && (at == start || is_space(text.before(at)) || is_joined(text, at))
    };
    let end = (start..text.words.len()).find(|&at| !is_part(at)).unwrap_or(text.words.len());
    let is_team = text.words[start..end].iter().any(|word| PHRASES.names.nobody.has(word.key));
    ((1..=LONGEST_NAME).contains(&(end - start)) && !is_team).then_some(start..end)
}

pub(super) fn find(found: &mut Found, customer: &Particulars) {
    let (text, lists) = (found.text, &PHRASES.names);
    let (greeting_length, greeted) = greeting(text, found.language)
        .map_or((0, None), |greeting| (greeting.length, greeting.name));
    let greeted_keys: Vec<Key> = (greeted.iter().flat_map(|name| &text.words[name.clone()]))
        .filter(|word| word.end - word.start > 1 && !lists.titles.has(word.key))
        .map(|word| word.key)
        .collect();
    let is_customer = |key: Key| customer.is_name(key) || greeted_keys.contains(&key);
    if let Some(name) = greeted {
        found.add_name(name, SlotKind::Customer, Secrecy::Always);
    }
    if let Some((name, certain)) = signature(text, found.language) {
        let own_line = text.before(name.start).contains('\n');
        // "Thanks, Dana!" speaks to Dana, where "Thanks, Dana" is signed by her.
        let spoken_to =
            is_customer(text.words[name.start].key) || text.before(name.end).contains(['!', '.']);
        if own_line || !spoken_to {
            let start = text.words[name.start].start;
            found.add_name(
                name,
                SlotKind::Operator,
                if certain { Secrecy::Always } else { Secrecy::UnlessOrdinary },
            );
            found.mark_signer(start);
        }
    } else if let Some(initials) = initials(text) {
        let (bytes, key) =
            (text.bytes(initials.clone()), text.words[initials.start].spelling_key());
        found.add(bytes.clone(), SlotKind::Operator, key, Secrecy::UnlessOrdinary);
        found.mark_signer(bytes.start);
    }
    for phrase in lists.self_introductions.find(&text.words) {
        if let Some(name) = name_from(text, found.language, phrase.end) {
            found.add_name(name, SlotKind::Operator, Secrecy::Always);
        }
    }
    find_customer(found, is_customer);
    let introduced = introduced(text);
    for at in greeting_length..text.words.len() {
        let is_domain = at + 1 < text.words.len() && text.before(at + 1) == ".";
        if text.before(at).ends_with('@') && !is_domain {
            let word = text.words[at];
            found.add(word.start - 1..word.end, SlotKind::Name, word.key, Secrecy::UnlessCommon);
        } else if text.words[at].case == Case::Title {
            find_other(found, customer, at, introduced.contains(&at));
        } else if text.words[at].case == Case::Lower && text.before(at) == ", " {
            find_small_addressee(found, at);
        }
    }
}

/// The words that follow a phrase such as "my daughter" or "addressed to".
pub(in crate::text) fn introduced(text: &Worded) -> Vec<usize> {
    PHRASES.names.introductions.find(&text.words).map(|phrase| phrase.end).collect()
}

/// Initials that end a text and are set off from it, as in "- RN.", "^AS" or "(K.K.)".
fn initials(text: &Worded) -> Option<Range<usize>> {
    let count = text.words.len();
    let is_capitals = |at: &usize| text.word(*at).bytes().all(|byte| byte.is_ascii_uppercase());
    let is_dotted = |at: usize| text.word(at).len() == 1 && text.before(at + 1).starts_with('.');
    let last = count.checked_sub(1).filter(is_capitals)?;
    let start =
        (1..last).rev().take_while(|at| is_capitals(at) && is_dotted(*at)).last().unwrap_or(last);
    let letters: usize = (start..count).map(|at| text.word(at).len()).sum();
    let (gap, lead) = (text.before(start), &text.text[..text.words[start].start]);
    // "Wi-FI" and "POP/IMAP" have nothing but their sign, and a list has more than one item.
    let is_marked = gap.trim_end().ends_with(SIGNING_MARKS) && gap.chars().count() > 1;
    let is_listed =
        lead.lines().rev().nth(1).is_some_and(|line| line.trim_start().starts_with('-'));
    let is_set_off =
        is_marked && !is_listed || gap.contains(['.', '!', '\n']) && !gap.contains([':', '-']);
    (start > 0 && (2..=3).contains(&letters) && is_set_off && !text.before(count).contains('?'))
        .then_some(start..count)
}

/// The customer's name, wherever it stands.
fn find_customer(found: &mut Found, is_customer: impl Fn(Key) -> bool) {
    let text = found.text;
    let names_customer = |at: usize| at < text.words.len() && is_customer(text.owner(at).0);
    for at in (0..text.words.len()).filter(|&at| names_customer(at)) {
        let is_last = at + 1 == text.words.len();
        // A customer called Will is not meant by "Will you try again?".
        let is_grammar = found.is_stop_word(at)
            && (text.words[at].case == Case::Lower
                || text.opens(at)
                    && !is_last
                    && is_space(text.before(at + 1))
                    && found.is_stop_word(at + 1));
        if is_grammar || matches!(text.words[at].case, Case::Link | Case::Email) {
            continue;
        }
        let titled = at > 0 && PHRASES.names.titles.has(text.words[at - 1].key);
        let goes_on = |next: usize| {
            (is_space(text.before(next)) || is_joined(text, next))
                && (names_customer(next)
                    || text.words[at].case == Case::Title
                        && name_from(text, found.language, next).is_some())
        };
        let end =
            (at + 1..text.words.len()).find(|&next| !goes_on(next)).unwrap_or(text.words.len());
        let certain =
            text.words[at].case != Case::Lower || end > at + 1 || is_spoken_to(text, at..end);
        let secrecy = if certain { Secrecy::Always } else { Secrecy::UnlessOrdinary };
        found.add_name(at - usize::from(titled)..end, SlotKind::Customer, secrecy);
    }
}

/// A capitalised word that is not known to be the customer's name.
fn find_other(found: &mut Found, customer: &Particulars, at: usize, introduced: bool) {
    let (text, lists) = (found.text, &PHRASES.names);
    let key = text.owner(at).0;
    let titled = at > 0
        && lists.titles.has(text.words[at - 1].key)
        && text.words[at - 1].case == Case::Title;
    let is_given = lists.given.has(key) || lists.ambiguous.has(key) && !text.opens(at);
    if lists.nobody.has(key)
        || lists.titles.has(key)
        || found.is_stop_word(at) && !titled && !is_given
    {
        return;
    }
    let name = name_from(text, found.language, at).unwrap_or(at..at + 1);
    let spoken_to = is_spoken_to(text, name.clone());
    let kind = if spoken_to { SlotKind::Customer } else { SlotKind::Name };
    let next = text.words.get(name.end).filter(|_| is_space(text.before(name.end)));
    let is_product = next.is_some_and(|next| next.case == Case::Code);
    let is_quoted = next.is_some_and(|next| ["said", "wrote"].map(key_of).contains(&next.key));
    if titled || is_given {
        found.add_name(at - usize::from(titled)..name.end, kind, Secrecy::Always);
    } else if spoken_to || is_quoted || introduced && !text.opens(at) && !is_product {
        found.add_name(name, kind, Secrecy::UnlessOrdinary);
    } else {
        // A capital says nothing of a menu item, a quoted label or a German noun.
        let is_label = |gap: &str| gap.contains(['>', '→', '/', '\\', '"', '“', '”', '„', '\'']);
        let is_telling = !found.language.capitalises_nouns()
            && !is_product
            && !is_label(text.before(at))
            && !is_label(text.before(at + 1));
        let secrecy = if customer.introduces(key) || key != text.words[at].key {
            Secrecy::UnlessOrdinary
        } else if is_telling && customer.has_proper_noun(key) {
            Secrecy::UnlessRecurring
        } else {
            Secrecy::IfKnownName
        };
        found.add_name(at..at + 1, SlotKind::Name, secrecy);
    }
}

/// A name without its capital at the end of a sentence, as in "Try again, dana."
fn find_small_addressee(found: &mut Found, at: usize) {
    let (text, lists) = (found.text, &PHRASES.names);
    let name = at..at + 1 + usize::from(is_joined(text, at + 1));
    let key = text.words[at].key;
    let closes = name.end == text.words.len() || text.before(name.end).starts_with(['.', '!', '?']);
    if closes && (lists.given.has(key) || lists.ambiguous.has(key)) {
        found.add_name(name, SlotKind::Customer, Secrecy::Always);
    } else if closes && !found.is_stop_word(at) {
        found.add_name(name, SlotKind::Customer, Secrecy::IfKnownName);
    }
}

/// Whether a name is used to address someone, as in "Thank you, Dana!" or "Dana, try this".
fn is_spoken_to(text: &Worded, name: Range<usize>) -> bool {
    let (before, after) = (text.before(name.start), text.before(name.end));
    let closes = name.end == text.words.len() || after.starts_with(['.', '!', '?', '\n']);
    let is_lower = |at: usize| text.words.get(at).is_some_and(|word| word.case == Case::Lower);
    let Some(previous) = name.start.checked_sub(1) else {
        return after.starts_with(',')
            && !text.word(0).ends_with("ly")
            && name.len() < LONGEST_NAME;
    };
    let thanked = PHRASES.roles.thanks.is_in(&text.words[previous..name.start])
        || PHRASES.holds.apologies.is_in(&text.words[previous..name.start])
        || text.word(previous) == "you"
            && previous > 0
            && text.word(previous - 1).eq_ignore_ascii_case("thank");
    let set_off = before.trim_end_matches(' ') == ",";
    (thanked
        && (set_off || is_space(before))
        && (closes || after.starts_with(',') || is_lower(name.end) && text.word(name.end) == "for"))
        || (set_off
            && is_lower(previous)
            && (closes || after.starts_with(',') && is_lower(name.end)))
}

impl Found<'_> {
    fn mark_signer(&mut self, start: usize) {
        let signer = self.details.iter_mut().find(|it| it.bytes.start == start);
        if let Some(signer) = signer.filter(|it| it.kind == SlotKind::Operator) {
            signer.place = Place::Closing;
        }
    }

    fn add_name(&mut self, words: Range<usize>, kind: SlotKind, secrecy: Secrecy) {
        let bytes = self.text.bytes(words.clone());
        let ending = self.text.owner(words.end - 1).1;
        let first = words.clone().find(|&at| !PHRASES.names.titles.has(self.text.words[at].key));
        let key = self.text.owner(first.unwrap_or(words.start)).0;
        // A name may share its last word with the customer's, which is taken already.
        if !self.add(bytes.start..bytes.end - ending, kind, key, secrecy) && words.len() > 1 {
            words.for_each(|at| self.add_name(at..at + 1, SlotKind::Name, secrecy));
        }
    }
}
