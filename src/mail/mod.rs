//! Reading and composing mail.

pub mod compose;
