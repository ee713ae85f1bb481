//! Language, terms, sentences, slots and word overlap.
//!
//! A text is cut into `words`, and words become [`Term`]s. A reply is also cut into sentences, in
//! which the [`Detail`]s of one case become the slots of a [`Template`].

mod customer_name;
mod details;
mod facts;
mod language;
mod overlap;
mod particulars;
mod phrases;
mod placeholders;
mod places;
mod rewriting;
mod roles;
mod sentences;
mod sieve;
mod template;
mod terms;
mod words;

pub use customer_name::WordKind;
pub use details::{Detail, Place, Secrecy, find_details};
pub use facts::{Needle, facts};
pub use language::Language;
pub use overlap::{Overlap, f_score, shared};
pub use particulars::Particulars;
pub use phrases::{HoldLists, PHRASES_SOURCE, PhraseList, hold_phrases};
pub use placeholders::placeholders;
pub use places::{Closer, Look, OpeningWord, Salutation, closers, names_team};
pub use roles::{Footing, Role, Shape};
pub use sentences::{Gap, Span, capitalise, recase, split};
pub use sieve::Sieve;
pub use template::{Filled, SlotKind, Template};
pub use terms::{CUSTOMER_TERM, NEGATION_TERM, Term, bigram, term_set};
pub use words::{Case, Key, Word, Worded, key_of};
