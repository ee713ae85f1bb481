//! Street addresses, dates, amounts, and numbers that identify something.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{Found, Secrecy};
use crate::text::{Case, Key, SlotKind, key_of, phrases::PHRASES};

/// `\b` and `\d` are ASCII in these patterns, which keeps the fast matcher in use on any text.
fn pattern(source: &str) -> Regex {
    let source = source.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]");
    Regex::new(&source).expect("the built-in patterns are valid")
}

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[A-ZÀ-Þ][a-zß-ž'’][a-zA-ZÀ-ž'’-]*";
    let kind = "(?-u:(?i:street|road|avenue|lane|boulevard|terrace|crescent|parkway|highway)\
                |St|Rd|Ave|Ln|Blvd|Drive|Dr|Court|Ct|Way|Place|Pl|Close|Square|Gardens|Row|Circle|Trail|Hill|Grove|Walk|Mews|Marg|Nagar)";
    let flat = r"(?:(?:Apt|Apartment|Flat|Unit|Suite)\.? ?#?[0-9A-Z]+)";
    let postcode =
        r"(?:\d{4,6}(?:-\d{4})?|[A-Z]{1,2}\d[0-9A-Z]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)";
    let town = format!(r"{name}(?: {name})?");
    let street = [
        format!(
            r"(?:{flat},? )?\b\d{{1,5}}[a-zA-Z]?,? (?:(?:{name}|\d+(?:st|nd|rd|th)|[NSEW]\.?) ){{1,3}}{kind}\b(?:,? {flat})?"
        ),
        r"\b\d{1,5} (?:[a-z]+ ){1,2}(?:street|road|avenue|lane)\b".to_owned(),
        format!(
            r"(?:{name} (?:Straße|Strasse|Str\.|Weg|Platz|Allee)|{name}(?:stra(?:ß|ss)e|str\.|weg|platz|allee|gasse|straat|laan)) \d{{1,4}}[a-z]?\b"
        ),
        format!(
            r"\b\d{{1,4}},? (?:[Rr]ue|avenue|boulevard|chemin) (?:(?:de|du|des|la|le) )*{town}"
        ),
        format!(r"\b(?:Calle|Avenida|Via|Rua) (?:de |del )?{town},? \d{{1,4}}\b"),
        r"\bP\.? ?O\.? Box \d+".to_owned(),
    ];
    let place = format!(
        r"(?:(?:, ?| in |,?\n)(?:\d{{4,5}} {town}|{town}(?:,? [A-Z]{{2}}\b)?(?:,? {postcode}\b)?))?(?:,? {postcode}\b)?"
    );
    pattern(&format!("(?:{}){place}", street.join("|")))
});

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Jun[ei]?|Jul[yi]?|Aug(?:ust)?\
                 |Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)";
    let (day, year) = (r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:,? (?:19|20)\d\d\b)?");
    pattern(&format!(
        r"\b(?:\d{{4}}-[01]\d-[0-3]\d\b|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d\b|[0-3]?\d/[0-3]?\d/\d\d\b|{day}\.? (?:of )?{month}\b{year}|{month}\.? {day}\b{year})"
    ))
});

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let sum = r"\d(?:[0-9.,]*\d)?";
    let code = "USD|EUR|GBP|INR|CHF|CAD|AUD";
    pattern(&format!(
        r"(?:[$€£₹¥]|\b(?:{code}|[Rr][Ss]\.?)) ?{sum}|\b{sum} ?(?:[$€£₹]|(?:{code}|[Ee]uros?|dollars|pounds|rupees|[Rr]s)\b)"
    ))
});

static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b|(?:\+|\(|\b)\d(?:[ ./-]?\(?\d\)?){6,}\b|\b\d(?:[ -]\d){3,}\b",
    )
});

pub(super) fn find(found: &mut Found) {
    let text = found.text;
    if !text.words.iter().any(|word| word.case == Case::Code) {
        return;
    }
    let in_link = |bytes: &Range<usize>| {
        let holder = text.words.partition_point(|word| word.end <= bytes.start);
        text.words.get(holder).is_some_and(|word| word.case == Case::Link)
    };
    // Part of a longer code, such as the date in ORD-2024-01-15-77, is not a value of its own.
    let is_whole = |bytes: &Range<usize>| {
        let cuts = |byte: usize| {
            let holder = text.words.partition_point(|word| word.end <= byte);
            text.words.get(holder).is_some_and(|word| word.start < byte)
        };
        !cuts(bytes.start) && !cuts(bytes.end)
    };
    for (pattern, kind) in
        [(&ADDRESS, SlotKind::Address), (&DATE, SlotKind::Date), (&AMOUNT, SlotKind::Amount)]
    {
        for value in pattern.find_iter(text.text) {
            if !in_link(&value.range()) && (kind != SlotKind::Date || is_whole(&value.range())) {
                found.add(value.range(), kind, bare_key(value.as_str()), Secrecy::UnlessCommon);
            }
        }
    }
    let grouped = GROUPED.find_iter(text.text).map(|value| value.range()).filter(is_whole);
    let codes =
        text.words.iter().filter(|word| word.case == Case::Code).map(|word| word.start..word.end);
    for bytes in grouped.chain(codes) {
        let value = &text.text[bytes.clone()];
        let Some(kind) = kind_of(found, text.within(&bytes).start, value) else { continue };
        let secrecy = match kind {
            SlotKind::Order | SlotKind::Ticket | SlotKind::Serial | SlotKind::Card => {
                Secrecy::Always
            }
            // However often an account is named, only a trainer can say that it is the desk's.
            SlotKind::Account if value.len() >= 5 => Secrecy::Always,
            _ => Secrecy::UnlessCommon,
        };
        found.add(bytes, kind, bare_key(value), secrecy);
    }
}

/// The key of a value without its spaces and signs.
pub(in crate::text) fn bare_key(value: &str) -> Key {
    key_of(&value.replace(|letter: char| !letter.is_alphanumeric(), ""))
}

/// What the number that starts at word `at` is, unless it is a public fact.
fn kind_of(found: &Found, at: usize, value: &str) -> Option<SlotKind> {
    let lists = &PHRASES.numbers;
    let text = found.text;
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let letters = value.chars().filter(|letter| letter.is_alphabetic()).count();
    let label = (at.saturating_sub(5)..at)
        .rev()
        .take_while(|&word| !text.before(word + 1).contains([',', '!', '?', ';']))
        .map(|word| text.words[word].key)
        .find(|&key| !lists.fillers.has(key));
    let labelled = [
        (&lists.order, SlotKind::Order),
        (&lists.ticket, SlotKind::Ticket),
        (&lists.serial, SlotKind::Serial),
        (&lists.account, SlotKind::Account),
        (&lists.card, SlotKind::Card),
    ];
    let labelled = label.and_then(|key| labelled.iter().find(|(list, _)| list.has(key)));
    let groups: Vec<&str> = value.split('.').collect();
    let dotted =
        groups.len() > 1 && groups.last().is_some_and(|last| last.len() < 4 || letters > 0);
    let is_ip = groups.len() == 4 && groups.iter().all(|group| group.parse::<u8>().is_ok());
    let separated = value.contains([' ', '-', '.', '(', '+', '/']);
    // "Order in 3-5 days" and "your account in 2023" name nothing.
    let after_in =
        at > 0 && text.word(at - 1) == "in" && !(at > 1 && text.word(at - 2).starts_with("end"));

    let is_iban =
        matches!(value.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..])
            && digits >= 10
            && (15..=34).contains(&(digits + letters));
    let is_spelled = digits >= 4 && value.split([' ', '-']).all(|digit| digit.len() == 1);

    if is_iban && labelled.is_none() {
        Some(SlotKind::Account)
    } else if letters == 0
        && (13..=19).contains(&digits)
        && !value.starts_with('+')
        && labelled.is_none()
    {
        Some(SlotKind::Card)
    } else if let Some((_, kind)) =
        labelled.filter(|_| !dotted && !after_in && (digits >= 3 || value.len() >= 6 && !separated))
    {
        Some(*kind)
    } else if label.is_some_and(|key| lists.public.has(key)) || is_public_code(value) {
        None
    } else if is_ip {
        (!["10", "127", "192", "255", "0"].contains(&groups[0])).then_some(SlotKind::Number)
    } else if dotted && (digits < 9 || letters > 0 || groups.len() < 5) {
        None
    } else if letters == 0 && (7..=15).contains(&digits) && (separated || digits >= 10) {
        Some(SlotKind::Phone)
    } else {
        let hashed = text.before(at).ends_with('#') && digits >= 3;
        let scrambled = digits >= 2 && letters >= 2 && digits + letters >= 8 && changes(value) >= 3;
        (digits >= 5 || hashed || scrambled || is_spelled).then_some(SlotKind::Number)
    }
}

/// Error codes, knowledge-base articles, screen sizes, years and measurements.
fn is_public_code(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let unit = lower.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
    let is_size = lower
        .split_once('x')
        .is_some_and(|(wide, high)| wide.parse::<u16>().is_ok() && high.parse::<u16>().is_ok());
    let is_year = |part: &str| part.parse::<u16>().is_ok_and(|year| (1980..2100).contains(&year));
    ["0x", "kb", "cve-", "err", "iso-", "windows-"].iter().any(|prefix| lower.starts_with(prefix))
        || ["kb", "mb", "gb", "mah", "hz", "rpm", "dpi", "px"].contains(&unit)
        || is_size
        || value.split(['-', '/']).all(is_year)
}

/// How often a code changes between letters and digits.
fn changes(value: &str) -> usize {
    value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
        .count()
}
