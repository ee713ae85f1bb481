//! A person as a header names them.

use mail_parser::{Address, parsers::MessageStream};

use super::parts::one_line;

/// A person's address, in lower case, and their name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mailbox {
    /// The display name.
    pub name: Option<String>,
    /// The address.
    pub address: String,
}

impl Mailbox {
    /// Reads `Dana Ruiz <dana@example.com>` or a bare address.
    pub fn parse(text: &str) -> Option<Self> {
        let line = format!("{text}\n");
        let value = MessageStream::new(line.as_bytes()).parse_address();
        mailboxes(value.as_address()).find(|one| one.address.contains('@'))
    }
}

/// Those in a header who have an address.
pub(super) fn mailboxes<'a>(field: Option<&'a Address<'a>>) -> impl Iterator<Item = Mailbox> + 'a {
    field.into_iter().flat_map(Address::iter).filter_map(|one| {
        let address = one_line(one.address()?).to_lowercase();
        let name = one.name().map(one_line).filter(|name| !name.is_empty() && !name.contains('@'));
        (!address.is_empty()).then_some(Mailbox { name, address })
    })
}
