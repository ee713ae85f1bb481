//! The prefixes that mail programs put before a subject.

use super::Stance;
use crate::pattern::{Pattern, pattern};

static PREFIX: Pattern = pattern!(
    r"(?ix) ^ \s* (?: \[ [^\]]{0,60} \]
      | (?: (?<reply> re|aw|sv|antw|odp|res|ref|rif|r|ynt|vá|vs|απ|отв|ответ|回复|回覆|答复|返信|답장 )
          | (?<forward> fwd?|wg|tr|rv|enc|doorst|vb|vl|pd|i|ilt|пересл|转发|轉寄|転送|전달 ) )
        \s* (?: \[\d+\] | \(\d+\) )? \s* [:：] )"
);

/// A subject without `Re:`, `Fwd:` and list tags, in lower case.
pub fn topic(mut subject: &str) -> String {
    while let Some(prefix) = PREFIX.find(subject) {
        subject = &subject[prefix.end()..];
    }
    subject.trim().to_lowercase()
}

/// How a message with this subject stands to earlier ones.
pub fn stance(mut subject: &str, has_parent: bool) -> Stance {
    while let Some(prefix) = PREFIX.captures(subject) {
        if prefix.name("reply").is_some() {
            return Stance::Reply;
        } else if prefix.name("forward").is_some() {
            return Stance::Forward;
        }
        subject = &subject[prefix[0].len()..];
    }
    if has_parent { Stance::Reply } else { Stance::Opening }
}
