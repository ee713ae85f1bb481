//! Passwords, PINs, one-time codes and user names.

use super::{Found, Secrecy};
use crate::text::{Case, SlotKind, key_of, phrases::PHRASES};

/// A secret stands within this many words of the word that announces it.
const REACH: usize = 10;

pub(super) fn find(found: &mut Found) {
    let (text, lists) = (found.text, &PHRASES.numbers);
    for label in lists.secrets.find(&text.words) {
        for at in label.end..text.words.len().min(label.end + REACH) {
            let gap = text.before(at);
            if gap.contains(". ")
                || gap.contains("? ")
                || (gap.contains('\n') && !gap.contains(':'))
            {
                break;
            }
            if matches!(text.words[at].case, Case::Link | Case::Email)
                || lists.public.has(text.words[at - 1].key)
            {
                continue;
            }
            // A password may hold any sign, so it runs from one space to the next.
            let start =
                text.words[at].start - gap.rsplit(char::is_whitespace).next().map_or(0, str::len);
            let run = text.text[start..].split(char::is_whitespace).next().unwrap_or("");
            let opened =
                run.trim_start_matches(['"', '\'', '“', '„', '‘', '(', '`', ':', '=', '<']);
            let value =
                opened.trim_end_matches(['"', '\'', '”', '“', '’', ')', '`', '.', ',', ';', '>']);
            let start = start + run.len() - opened.len();
            if start < text.words[at - 1].end || value.chars().count() < 4 {
                continue;
            }
            // A folder, a menu or a server's name often stands near the word "password".
            let is_host = value.split('.').count() > 2 && !value.contains(char::is_uppercase);
            if is_host
                || value.contains(['\\', '>'])
                || value.starts_with(['/', '.'])
                || value.ends_with(':')
            {
                continue;
            }
            let announced =
                gap.contains([':', '=']) || lists.secret_links.has(text.words[at - 1].key);
            let ends_clause = value.len() < opened.len()
                || text.text[start + value.len()..].chars().next().is_none_or(|next| next == '\n');
            let plain = !found.is_stop_word(at) && !lists.not_secrets.has(text.words[at].key);
            let secrecy = if looks_secret(value, announced || at == label.end) {
                let may_be_word =
                    value.contains(char::is_alphabetic) && !is_told(found, label.start, at);
                if may_be_word { Secrecy::UnlessOrdinary } else { Secrecy::Always }
            } else if announced
                && plain
                && (ends_clause || at <= label.end + 1 && is_told(found, label.start, at))
            {
                if is_told(found, label.start, at) {
                    Secrecy::Always
                } else {
                    Secrecy::UnlessOrdinary
                }
            } else {
                continue;
            };
            let is_login = lists.account.has(text.words[label.end - 1].key);
            let kind = if is_login { SlotKind::Account } else { SlotKind::Password };
            found.add(start..start + value.len(), kind, key_of(value), secrecy);
            break;
        }
    }
}

/// Whether the words read as "your new password is …" or "reset your password to …".
fn is_told(found: &Found, label: usize, value: usize) -> bool {
    let cues = ["new", "temporary", "temp", "initial", "reset", "neues"].map(key_of);
    let text = found.text;
    let is_to = text.word(value - 1).eq_ignore_ascii_case("to");
    // "Reset your password to regain access" goes on after its verb; a password does not.
    let last =
        !text.before(value + 1).trim_matches(' ').is_empty() || value + 1 == text.words.len();
    text.words[label.saturating_sub(2)..value].iter().any(|word| cues.contains(&word.key))
        && (last || !is_to)
}

fn looks_secret(value: &str, announced: bool) -> bool {
    let count = |class: fn(char) -> bool| value.chars().filter(|&letter| class(letter)).count();
    let (digits, letters) = (count(|it| it.is_ascii_digit()), count(char::is_alphabetic));
    let signs = value.trim_end_matches('!').contains(['!', '#', '$', '%', '^', '*', '@', '+', '_']);
    let inner_capitals = value.chars().skip(1).filter(|it| it.is_uppercase()).count();
    match announced {
        true => {
            digits > 0 && digits + letters >= 4
                || signs
                || (2..letters.saturating_sub(1)).contains(&inner_capitals)
        }
        false => letters >= 3 && (digits >= 2 || signs && digits > 0) && value.len() >= 7,
    }
}
