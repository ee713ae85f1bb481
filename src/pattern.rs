//! Regular expressions that are part of the program, compiled on first use.

use std::sync::LazyLock;

/// One that matches text.
pub type Pattern = LazyLock<regex::Regex>;
/// One that matches bytes, as in mail that has not been decoded.
pub type BytePattern = LazyLock<regex::bytes::Regex>;

/// Makes a [`Pattern`] or a [`BytePattern`].
macro_rules! pattern {
    ($text:expr) => {
        std::sync::LazyLock::new(|| $text.parse().expect("the pattern is valid"))
    };
}
pub(crate) use pattern;
