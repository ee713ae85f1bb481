//! Cutting a text into sentences.

use serde::{Deserialize, Serialize};

/// What stands between two sentences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// They share a line.
    Space,
    /// A line break.
    Line,
    /// An empty line.
    Paragraph,
}

impl Gap {
    /// The gap as text.
    pub fn as_str(self) -> &'static str {
        ["\u{20}", "\n", "\n\n"][self as usize]
    }
}
