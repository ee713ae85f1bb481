//! The numbers of pairs, sentences and clusters. Each lasts until the next training.

use std::{iter::Map, ops::Range};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A run of consecutive ids.
pub(super) type Ids<T> = Map<Range<u32>, fn(u32) -> T>;

/// A place in one of the engine's tables.
pub(super) trait Id: Copy + From<u32> + Into<u32> + Send + Sync {
    /// The ids with these numbers.
    fn range(numbers: Range<u32>) -> Ids<Self> {
        numbers.map(Self::from as fn(u32) -> Self)
    }
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Pod, Zeroable, Serialize, Deserialize)]
        #[repr(transparent)]
        pub(super) struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Id for $name {}

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    };
}

id! {
    /// A pair's place in the history. The store's key is a [`PairId`](crate::records::PairId).
    PairIndex
}
id! {
    /// A sentence's place among all the different ones that the desk has written.
    SentenceId
}
id! {
    /// A cluster of replies, or of sentences. They are numbered heaviest first.
    ClusterId
}
