//! Suggests help-desk replies from a desk's own past e-mails.

#![warn(missing_docs)]

pub mod cli;
pub mod demo;
pub mod desk;
pub mod document;
pub mod evaluate;
mod group;
pub mod import;
pub mod learn;
pub mod mail;
pub mod printable;
pub mod records;
mod secret;
pub mod store;
pub mod suggest;
pub mod text;
pub mod tui;
