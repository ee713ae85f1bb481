//! Whole messages, as mail programs write them. All are model-written.

mod cutting;
mod decoding;
mod format_1;
mod senders;

pub(crate) use decoding::{with_body, wrapped_samples};

use super::*;

fn staff() -> Staff {
    Staff::new(Some("help@shop.example"), ["@shop.example"])
}

fn read(raw: impl AsRef<[u8]>) -> Mail {
    parse(raw.as_ref().to_vec(), "in.eml", &staff()).unwrap()
}

fn notes(message: &crate::records::Message) -> String {
    message.notes.iter().map(|note| note.text.as_str()).collect()
}
