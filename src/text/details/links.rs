//! E-mail addresses, and links meant for one person.

use super::{Found, Secrecy};
use crate::{
    pattern::{Pattern, pattern},
    text::{
        Case, Particulars, SlotKind, key_of,
        phrases::{PHRASES, WordSet},
    },
};

/// An address as list archives and wary people spell it. With nothing to set it off, only a mailbox
/// that is no word tells it from "look at example.org".
static SPELLED_OUT: Pattern = pattern!(
    r#"(?x-u)
        ["<] ([\w.+-]+ \ at\  [\w-]+ \. [\w.-]+) ["<>]
      | ([\w.+-]+ \ ? [(\[]at[)\]] \ ? [\w-]+ (?:\.[\w-]+)+)
      | \b ([A-Za-z]+ (?:[._+][\w.+-]*\w | \d\w*) \ at\  [a-z][\w-]* (?:\.[a-z][\w-]+)+)"#
);

pub(super) fn find_addresses(found: &mut Found) {
    let spelled = SPELLED_OUT.captures_iter(found.text.text);
    for address in spelled.filter_map(|ways| ways.iter().skip(1).flatten().next()) {
        found.add(
            address.range(),
            SlotKind::Email,
            key_of(address.as_str()),
            Secrecy::UnlessCommon,
        );
    }
    for at in 0..found.text.words.len() {
        if found.text.words[at].case == Case::Email {
            found.add_word(at, SlotKind::Email, Secrecy::UnlessCommon);
        } else if at > 0 && found.text.before(at) == "@" {
            // A mistyped address, such as "help@example,com".
            let text = found.text;
            let has_end = at + 1 < text.words.len() && [",", ",."].contains(&text.before(at + 1));
            let bytes = text.bytes(at - 1..at + 1 + usize::from(has_end));
            let key = key_of(&text.text[bytes.clone()]);
            found.add(bytes, SlotKind::Email, key, Secrecy::UnlessCommon);
        }
    }
}

pub(super) fn find_personal(found: &mut Found, customer: &Particulars) {
    // The customer's own address is known however plain its mailbox.
    for address in customer.addresses() {
        let spelled = address.replace('@', " at ");
        for start in found.text.words.iter().map(|word| word.start) {
            let bytes = start..start + spelled.len();
            if found
                .text
                .text
                .get(bytes.clone())
                .is_some_and(|it| it.eq_ignore_ascii_case(&spelled))
            {
                found.add(bytes, SlotKind::Email, key_of(address), Secrecy::UnlessCommon);
            }
        }
    }
    for (at, word) in found.text.words.iter().enumerate() {
        if word.case == Case::Link && is_personal(found.text.word(at), customer) {
            found.add_word(at, SlotKind::Link, Secrecy::UnlessCommon);
        }
    }
}

/// A link to documentation is public however rarely it is sent. One with an id in it may not be.
fn is_personal(link: &str, customer: &Particulars) -> bool {
    let address = link.split_once("://").map_or(link, |(_, rest)| rest);
    let (host, path) = address.split_once(['/', '?']).unwrap_or((address, ""));
    let parts: Vec<&str> = path.split(|letter: char| !letter.is_alphanumeric()).collect();
    let has = |list: &WordSet| parts.iter().any(|part| list.has(key_of(part)));
    let lists = &PHRASES.numbers;
    let documentation = has(&lists.public_links)
        || host.split('.').any(|part| lists.public_links.has(key_of(part)));
    let digits = |part: &str| part.bytes().filter(u8::is_ascii_digit).count();
    let mut parameters = path.split(['?', '&']).filter_map(|parameter| parameter.split_once('='));

    // Letters alone may be a token too, where one run of them ends a link as an id would.
    let mut segments = path.trim_end_matches('/').rsplit('/');
    let ends_in_id = segments.next().is_some_and(|last| {
        let is_keyed = segments
            .next()
            .is_some_and(|key| key.len() == 1 || lists.personal_links.has(key_of(key)));
        // A link shortener's whole path is its id.
        let is_short = last == path && last.chars().skip(1).any(char::is_uppercase);
        last.chars().all(char::is_alphanumeric)
            && (last.len() >= 12 || last.len() >= 5 && (is_keyed || is_short))
    });

    // An article's title may well have an id after it, or the word "password" in it.
    let title = path.trim_end_matches('/').rsplit('/').next().unwrap_or("").split(['-', '_']);
    let is_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_article = title.take_while(is_word).count() >= if documentation { 3 } else { 4 };
    let is_theirs = |part: &&str| {
        part.len() > 2 && (customer.is_name(key_of(part)) || customer.has_value(key_of(part)))
    };
    if address.contains('@') || path.contains("%40") || parts.iter().any(is_theirs) {
        return true;
    } else if is_article && !path.contains('=') {
        return false;
    }
    (ends_in_id && !documentation)
        || parameters.any(|(name, _)| {
            name.rsplit(['/', '_'])
                .next()
                .is_some_and(|name| lists.personal_links.has(key_of(name)))
        })
        || (!documentation && customer.is_echoed(key_of(link)))
        || parts.iter().any(|part| {
            (is_token(part) && (!documentation || has(&lists.personal_links) || part.len() > 15))
                || (digits(part) >= 5 && !documentation)
                || (digits(part) >= 3 && has(&lists.personal_links) && !documentation)
        })
}

/// Whether a part of a link looks drawn at random.
fn is_token(part: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes =
        part.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
    let vowels = part.bytes().filter(|byte| b"aeiouyAEIOUY".contains(byte)).count();
    let has_digit = part.bytes().any(|byte| byte.is_ascii_digit());
    let is_number = part.bytes().all(|byte| byte.is_ascii_digit());
    (part.len() >= 5 && changes >= 2 && (has_digit || changes * 2 >= part.len()))
        || (part.len() >= 8 && !is_number && part.is_ascii() && vowels * 4 < part.len())
        || part.len() >= 24
}
