//! A set of hashes that is much quicker to ask than a table, and sometimes wrongly says yes.

use super::Key;

const SIZE: usize = 2_048;

/// A Bloom filter with one hash, for up to a few hundred keys.
#[derive(Clone, Debug)]
pub struct Sieve(Box<[bool; SIZE]>);

impl Default for Sieve {
    fn default() -> Self {
        Self(Box::new([false; SIZE]))
    }
}

impl Sieve {
    /// Adds a key.
    pub fn add(&mut self, key: Key) {
        self.0[key as usize % SIZE] = true;
    }

    /// True for every key that was added, and false for most others.
    #[inline]
    pub fn may_have(&self, key: Key) -> bool {
        self.0[key as usize % SIZE]
    }
}
