//! Finding an address in text and in encoded mail, and blotting it out.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD as BASE64};
use regex::bytes::{Regex, RegexBuilder};

use crate::pattern::{BytePattern, pattern};

/// Base64, over any number of lines.
static ENCODED: BytePattern = pattern!(r"(?-u)[A-Za-z0-9+/]{16,}(?:\r?\n[A-Za-z0-9+/]+)*");

/// Finds an address in any case, but not as a part of a longer one.
pub(super) struct Mention {
    address: Regex,
    /// For SQL's `LIKE`: it matches at least the text that has the address, in lower case.
    pub like: String,
}

impl Mention {
    pub fn new(address: &str) -> Self {
        let letters: Vec<_> = address.chars().map(|one| regex::escape(&one.to_string())).collect();
        // Quoted-printable may break a line anywhere.
        let pattern =
            RegexBuilder::new(&letters.join(r"(?:=\r?\n)?")).case_insensitive(true).build();
        Self {
            address: pattern.expect("an escaped address is a valid pattern"),
            like: format!("%{}%", address.replace(|one: char| !one.is_ascii_alphanumeric(), "%")),
        }
    }

    /// Whether something may have been blotted out of a mail.
    pub fn was_in(mail: &[u8]) -> bool {
        // The second is the first in base64.
        ["***", "Kioq"].iter().any(|blot| memchr::memmem::find(mail, blot.as_bytes()).is_some())
    }

    fn places<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        self.address.find_iter(bytes).map(|found| found.range()).filter(|place| {
            let starts = match bytes[..place.start] {
                [] | [.., b'\\', b'n' | b'r' | b't'] => true,
                [.., b'=', high, low] if high.is_ascii_digit() && low.is_ascii_hexdigit() => true,
                [.., last] => !last.is_ascii_alphanumeric() && !b"._+-".contains(&last),
            };
            let ends = match bytes[place.end..] {
                [b'.' | b'-', next, ..] | [next, ..] => !next.is_ascii_alphanumeric(),
                [] => true,
            };
            starts && ends
        })
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.blotted(bytes).is_some()
    }

    /// Keeps the length, since stored replies mark their words by offset.
    pub fn blotted(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut blotted = self.blotted_plainly(bytes);
        for run in ENCODED.find_iter(bytes) {
            let digits = || run.range().filter(|&at| !bytes[at].is_ascii_whitespace());
            let decoded = BASE64.decode(digits().map(|at| bytes[at]).collect::<Vec<_>>());
            // A binary attachment would be spoilt.
            let text = decoded.ok().filter(|decoded| !decoded.contains(&0));
            if let Some(text) = text.and_then(|text| self.blotted_plainly(&text)) {
                let blotted = blotted.get_or_insert_with(|| bytes.to_vec());
                digits().zip(BASE64.encode(text).bytes()).for_each(|(at, new)| blotted[at] = new);
            }
        }
        blotted
    }

    fn blotted_plainly(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut blotted = None;
        for place in self.places(bytes) {
            blotted.get_or_insert_with(|| bytes.to_vec())[place].fill(b'*');
        }
        blotted
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn only_the_address_itself_is_blotted_out() {
        let text = b"<An@x.org>, dan@x.org, an@x.org.uk, \\nan@x.org. =3Can@x=\r\n.org";
        let blotted = Mention::new("an@x.org").blotted(text).unwrap();
        assert_eq!(blotted, br"<********>, dan@x.org, an@x.org.uk, \n********. =3C***********");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..Default::default() })]

        #[test]
        fn base64_hides_no_address(before in "[a-zé ]{9,90} ", after in "( [a-z]{0,70})?") {
            let encoded = base64::prelude::BASE64_STANDARD.encode(format!("{before}An@x.org{after}"));
            let lines: Vec<_> = encoded.as_bytes().chunks(76).collect();
            let mail = [b"From: b@x.org\r\nContent-Transfer-Encoding: base64\r\n\r\n", &*lines.join(&b"\r\n"[..])].concat();
            let blotted = Mention::new("an@x.org").blotted(&mail).unwrap();
            prop_assert!(Mention::was_in(&blotted));
            prop_assert_eq!(crate::mail::whole_text(&blotted), Some(format!("{before}********{after}")));
        }
    }
}
