//! A simulated operator who types the real reply, taking each completion that is exactly right.

use crate::suggest::Completions;

/// A longer reply is typed only this far.
const LONGEST: usize = 2_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Keystrokes {
    /// With no completion: one for each character.
    pub unaided: usize,
    pub pressed: usize,
}

/// Taking a completion is one key. The typist never takes one and then corrects it.
pub(super) fn type_out(reply: &str, completions: &Completions) -> Keystrokes {
    let reply = reply[..reply.floor_char_boundary(LONGEST)].trim();
    let mut keystrokes = Keystrokes { unaided: reply.chars().count(), pressed: 0 };
    let mut typed = 0;
    while let Some(next) = reply[typed..].chars().next() {
        let offered =
            completions.complete(&reply[..typed]).filter(|offer| reply[typed..].starts_with(offer));
        typed += offered.map_or(next.len_utf8(), str::len);
        keystrokes.pressed += 1;
    }
    keystrokes
}
