//! Slots: the places in a reply that belonged to one case.

use serde::{Deserialize, Serialize};

/// What a slot stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SlotKind {
    /// The customer's name.
    Customer,
    /// The name of whoever answered.
    Operator,
    /// Another person, or a place.
    Name,
    /// An e-mail address.
    Email,
    /// A street address.
    Address,
    /// A phone number.
    Phone,
    /// An order, invoice or tracking number.
    Order,
    /// A ticket or case number.
    Ticket,
    /// A serial number.
    Serial,
    /// An account, contract or customer number.
    Account,
    /// A card number, or its last digits.
    Card,
    /// Any other long number or code.
    Number,
    /// A sum of money.
    Amount,
    /// A calendar date.
    Date,
    /// A password, PIN or one-time code.
    Password,
    /// A link meant for one person.
    Link,
}

impl SlotKind {
    /// How the slot is printed while it is unfilled.
    pub fn marker(self) -> &'static str {
        match self {
            Self::Customer => "[[customer name]]",
            Self::Operator => "[[your name]]",
            Self::Name => "[[name]]",
            Self::Email => "[[e-mail address]]",
            Self::Address => "[[street address]]",
            Self::Phone => "[[phone number]]",
            Self::Order => "[[order number]]",
            Self::Ticket => "[[ticket number]]",
            Self::Serial => "[[serial number]]",
            Self::Account => "[[account number]]",
            Self::Card => "[[card number]]",
            Self::Number => "[[number]]",
            Self::Amount => "[[amount]]",
            Self::Date => "[[date]]",
            Self::Password => "[[password]]",
            Self::Link => "[[link]]",
        }
    }
}
