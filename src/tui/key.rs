//! One key press, as the settings spell it and as the screen shows it.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const MODIFIERS: [(&str, KeyModifiers); 3] = [
    ("Ctrl+", KeyModifiers::CONTROL),
    ("Alt+", KeyModifiers::ALT),
    ("Shift+", KeyModifiers::SHIFT),
];

const NAMES: [(&str, KeyCode); 15] = [
    ("Space", KeyCode::Char(' ')),
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("BackTab", KeyCode::BackTab),
    ("Backspace", KeyCode::Backspace),
    ("Delete", KeyCode::Delete),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl Key {
    /// Reads a name such as `a`, `A`, `ctrl+s` or `f2`.
    pub fn parse(mut name: &str) -> Option<Self> {
        let mut modifiers = KeyModifiers::NONE;
        while let Some(&(prefix, modifier)) = MODIFIERS.iter().find(|(prefix, _)| {
            name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        }) {
            modifiers |= modifier;
            name = &name[prefix.len()..];
        }
        let code = match (name.parse(), NAMES.iter().find(|(n, _)| n.eq_ignore_ascii_case(name))) {
            (Ok(character), _) => KeyCode::Char(character),
            (_, Some(&(_, code))) => code,
            _ => KeyCode::F(name.strip_prefix(['f', 'F'])?.parse().ok()?),
        };
        Some(KeyEvent::new(code, modifiers).into())
    }

    /// Whether pressing it types a character.
    pub fn is_text(self) -> bool {
        matches!(self.code, KeyCode::Char(_)) && self.modifiers.is_empty()
    }
}

/// Terminals differ on whether Shift comes with a capital, and none tells Ctrl+a from Ctrl+A.
impl From<KeyEvent> for Key {
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        let is_shifted = modifiers.contains(KeyModifiers::SHIFT);
        let code = match code {
            KeyCode::Char(c) if modifiers.contains(KeyModifiers::CONTROL) => {
                KeyCode::Char(c.to_ascii_lowercase())
            }
            KeyCode::Char(c) if is_shifted => KeyCode::Char(c.to_ascii_uppercase()),
            KeyCode::Tab if is_shifted => KeyCode::BackTab,
            KeyCode::Char(_) | KeyCode::BackTab => code,
            _ => return Self { code, modifiers },
        };
        Self { code, modifiers: modifiers - KeyModifiers::SHIFT }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (prefix, _) in MODIFIERS.iter().filter(|(_, one)| self.modifiers.contains(*one)) {
            f.write_str(prefix)?;
        }
        match (NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (None, KeyCode::Char(c)) if self.modifiers.contains(KeyModifiers::CONTROL) => {
                write!(f, "{}", c.to_ascii_uppercase())
            }
            (None, code) => write!(f, "{code}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_key_is_shown_as_it_can_be_written(
            name in "(ctrl\\+|ALT\\+|shift\\+){0,2}([!-~é]|f[1-9]|tab|space|pageup)"
        ) {
            let key = Key::parse(&name).unwrap();
            prop_assert_eq!(Key::parse(&key.to_string()), Some(key));
        }
    }
}
