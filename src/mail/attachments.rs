//! Attached files: taking them out of a mail, and naming them safely.

use mail_parser::MimeHeaders;

use super::{
    parts::{attached_parts, tree},
    wrappers,
};
use crate::printable;

/// Well within every file system's limit, with room for a number.
const MOST_NAME_BYTES: usize = 150;

/// A file that came with a mail, or is to go with one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// A name that is safe in any folder, on any system.
    pub name: String,
    /// Its decoded bytes.
    pub content: Vec<u8>,
}

/// The files attached to a raw message, and to the messages that are attached to it.
pub fn of(raw: &[u8]) -> Vec<File> {
    let Ok(mut mail) = tree(raw) else { return Vec::new() };
    wrappers::open(&mut mail);
    let file = |part: &mail_parser::MessagePart| {
        let unnamed = if part.is_message() { "message.eml" } else { "" };
        let name = safe_name(part.attachment_name().unwrap_or(unnamed));
        File { name, content: part.contents().to_vec() }
    };
    let inner = attached_parts(&mail).filter_map(mail_parser::MessagePart::message);
    attached_parts(&mail).chain(inner.flat_map(attached_parts)).map(file).collect()
}

/// A name with no folder, nothing that a shell or terminal would act on, and no special meaning.
pub fn safe_name(given: &str) -> String {
    let last = printable::cleaned(given.rsplit(['/', '\\']).next().unwrap_or_default());
    let is_plain = |c: char| c.is_alphanumeric() || " .-_+,".contains(c);
    let name: String = last.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
    // The end is kept, for its extension.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MOST_NAME_BYTES))..];
    let name = name.trim_start_matches([' ', '.', '-']).trim_end_matches([' ', '.']);
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    match stem.trim_end_matches(|c: char| c.is_ascii_digit()) {
        _ if name.is_empty() => "attachment".to_owned(),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt" => format!("_{name}"),
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_name_loses_what_is_special_and_keeps_the_rest() {
        for (given, safe) in [
            ("../../.bashrc", "bashrc"),
            ("C:\\Users\\a\\Rechnung März.pdf", "Rechnung März.pdf"),
            ("-rf $(x).txt", "rf __x_.txt"),
            ("COM1.txt", "_COM1.txt"),
            ("..", "attachment"),
        ] {
            assert_eq!(safe_name(given), safe);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_name_becomes_one_plain_component(given in "(?s)[./\\\\ ]{0,4}.{0,200}") {
            let name = safe_name(&given);
            let parts: Vec<_> = Path::new(&name).components().collect();
            prop_assert!(matches!(parts[..], [Component::Normal(_)]) && name.len() < 200);
            prop_assert!(!name.starts_with(['.', '-']) && !name.contains(printable::is_harmful));
        }
    }
}
