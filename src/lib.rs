//! Suggests help-desk replies from a desk's own past e-mails.

#![warn(missing_docs)]

pub mod demo;
pub mod import;
pub mod mail;
pub mod printable;
pub mod learn;
pub mod records;
pub mod store;
pub mod suggest;
pub mod text;
