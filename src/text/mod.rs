//! Language, terms, sentences, slots and word overlap.

mod sentences;
mod template;

pub use sentences::Gap;
pub use template::SlotKind;
