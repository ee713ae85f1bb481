//! A sentence with slots in the places that belonged to one case, and filling them for another.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    details::{Detail, Place},
    particulars::Particulars,
    phrases::{PHRASES, PlainGreeting},
    places::SIGNING_MARKS,
    sentences::capitalise,
    words::{Key, Worded, key_of},
};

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
    /// Whatever another system's placeholder stood for.
    Other,
}

impl SlotKind {
    /// Every kind.
    pub const ALL: [Self; 17] = [
        Self::Customer,
        Self::Operator,
        Self::Name,
        Self::Email,
        Self::Address,
        Self::Phone,
        Self::Order,
        Self::Ticket,
        Self::Serial,
        Self::Account,
        Self::Card,
        Self::Number,
        Self::Amount,
        Self::Date,
        Self::Password,
        Self::Link,
        Self::Other,
    ];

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
            Self::Other => "[[fill in]]",
        }
    }
}

/// Where a slot's value comes from in a new case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Filling {
    /// Only the operator can know.
    Unknown,
    /// The customer's name.
    Customer { full: bool },
    /// The operator's name.
    Operator,
    /// The request's only value of the slot's kind, or else of the kind that it was given as.
    Given { given_as: SlotKind },
    /// The very word that stood here, if the new request has it too. Only its key is kept.
    SameWord { key: Key },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Slot {
    /// The byte of the text before which it stands.
    pub at: usize,
    pub kind: SlotKind,
    pub filling: Filling,
    pub function: Function,
}

/// What is known of a slot's part in its sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Function {
    /// Nothing.
    Unknown,
    /// The sentence does without it.
    Optional,
    /// The sentence is a greeting, and does without it.
    Greeted,
    /// The sentence is a greeting that must go if the slot is empty.
    Honoured,
}

/// A sentence that holds nothing of the case that it was written for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template {
    pub(super) text: String,
    pub(super) slots: Vec<Slot>,
}

/// A template made to fit one request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filled {
    /// The sentence. It is empty if it was only the name of an unknown operator.
    pub text: String,
    /// The slots that stand as markers, with their bytes.
    pub unfilled: Vec<(SlotKind, Range<usize>)>,
}

impl Template {
    /// The sentence at `bytes` of a reply, with its `private` details cut out.
    pub fn new(reply: &str, bytes: Range<usize>, private: &[&Detail]) -> Self {
        let mut template = Self { text: String::with_capacity(bytes.len()), slots: Vec::new() };
        let mut from = bytes.start;
        for detail in private {
            template.text.push_str(&reply[from..detail.bytes.start]);
            let value = &reply[detail.bytes.clone()];
            let function = match detail.place {
                Place::Text => Function::Unknown,
                Place::Address | Place::Closing => Function::Optional,
                Place::Greeting { has_ending: false, .. } => Function::Greeted,
                Place::Greeting { has_ending: true, .. } => Function::Honoured,
            };
            let is_full = function == Function::Honoured
                || value.contains(' ') && value.starts_with(char::is_alphabetic);
            let filling = match detail.kind {
                SlotKind::Customer => Filling::Customer { full: is_full },
                SlotKind::Operator => Filling::Operator,
                SlotKind::Name => Filling::SameWord { key: key_of(value) },
                // Repeating these to their owner would still be unwise.
                SlotKind::Card | SlotKind::Password | SlotKind::Link => Filling::Unknown,
                _ => {
                    detail.given_as.map_or(Filling::Unknown, |given_as| Filling::Given { given_as })
                }
            };
            template.slots.push(Slot {
                at: template.text.len(),
                kind: detail.kind,
                filling,
                function,
            });
            from = detail.bytes.end;
        }
        template.text.push_str(&reply[from..bytes.end]);
        template
    }

    /// Equal for equal templates, and almost never otherwise.
    pub fn key(&self) -> Key {
        let text = key_of(&self.text) ^ u64::from(crc32fast::hash(self.text.as_bytes()));
        self.slots.iter().fold(text, |key, slot| {
            let filling = match slot.filling {
                Filling::SameWord { key } => key,
                Filling::Customer { full } => u64::from(full),
                other => 2 + u64::from(other == Filling::Unknown),
            };
            let place = (slot.at as u64) << 16 | (slot.function as u64) << 8 | slot.kind as u64;
            (key.rotate_left(23) ^ place ^ filling.rotate_left(40))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }

    /// The text without its slots.
    pub fn bare_text(&self) -> &str {
        &self.text
    }

    /// Whether the sentence opens with a slot.
    pub fn opens_with_slot(&self) -> bool {
        self.slots.first().is_some_and(|slot| slot.at == 0)
    }

    /// Whether any slot may be left for the operator to fill.
    pub fn may_stay_unfilled(&self) -> bool {
        self.slots.iter().any(|slot| !self.is_optional(slot))
    }

    /// Whether the sentence ends with the operator's name or signature.
    pub fn is_signed(&self) -> bool {
        self.slots.iter().any(|slot| slot.kind == SlotKind::Operator && self.is_optional(slot))
    }

    /// Whether the sentence is one of the desk's own greetings.
    pub fn is_greeting(&self) -> bool {
        self.slots
            .iter()
            .any(|slot| matches!(slot.function, Function::Greeted | Function::Honoured))
    }

    /// Whether the sentence still reads well with nothing in a slot.
    fn is_optional(&self, slot: &Slot) -> bool {
        if slot.function != Function::Unknown {
            return true;
        } else if !matches!(slot.kind, SlotKind::Customer | SlotKind::Operator) {
            return false;
        }
        let (before, after) = (self.text[..slot.at].trim_end_matches(' '), &self.text[slot.at..]);
        let words = Worded::new(before).words;
        let set_off = before.is_empty() || before.ends_with([',', '\n', '-', '–', '—', '~', '^']);
        let closes = after.is_empty() || after.starts_with([',', '.', '!', '?', ':', '\n']);
        match slot.kind {
            SlotKind::Customer => {
                set_off && closes
                    || PHRASES
                        .names
                        .greetings
                        .opening(&words)
                        .is_some_and(|length| length + 1 >= words.len())
                    || PHRASES.names.sign_offs.closes(&words)
                    || closes && PHRASES.holds.apologies.closes(&words)
            }
            _ => set_off || PHRASES.names.sign_offs.closes(&words),
        }
    }

    /// The sentence as it would be written to `customer` by `operator`.
    pub fn fill(&self, customer: &Particulars, operator: Option<&str>) -> Filled {
        let mut filled = Filled::default();
        let mut from = 0;
        for slot in &self.slots {
            filled.text.push_str(&self.text[from.min(slot.at)..slot.at]);
            from = from.max(slot.at);
            let value = match slot.filling {
                Filling::Unknown => None,
                Filling::Customer { full } => customer.name(full).map(str::to_owned),
                Filling::Operator => operator.map(str::to_owned),
                Filling::Given { given_as } => customer
                    .sole_value(slot.kind)
                    .or_else(|| customer.sole_value(given_as))
                    .map(str::to_owned),
                Filling::SameWord { key } => customer.spelling(key).map(capitalise),
            };
            if slot.kind == SlotKind::Customer && filled.unfilled.is_empty() {
                make_greeting_plain(&mut filled.text, value.is_some());
            }
            match value {
                Some(value) => filled.text.push_str(&value),
                None if slot.function == Function::Honoured => return Filled::default(),
                None if self.is_optional(slot) => {
                    from += close_up(&mut filled.text, &self.text[from..], slot.kind)
                }
                None => {
                    let start = filled.text.len();
                    filled.text.push_str(slot.kind.marker());
                    filled.unfilled.push((slot.kind, start..filled.text.len()));
                }
            }
        }
        filled.text.push_str(&self.text[from..]);
        if !self.slots.is_empty() && !filled.text.contains(char::is_alphanumeric) {
            filled.text.clear();
        }
        filled
    }
}

/// "Dear" needs a name, and "Lieber" a gender that is not known.
fn make_greeting_plain(opening: &mut String, has_name: bool) {
    let words = Worded::new(opening).words;
    let needs_more = |greeting: &&PlainGreeting| {
        (greeting.gendered || !has_name) && greeting.replaces.opening(&words) == Some(words.len())
    };
    if let Some(greeting) = PHRASES.names.plain_greetings.iter().find(needs_more) {
        *opening = format!("{} ", greeting.plain);
    }
}

/// Removes the punctuation that set off a missing name. Gives the bytes of `after` to skip.
fn close_up(before: &mut String, after: &str, kind: SlotKind) -> usize {
    let had_comma = before.trim_end().ends_with(',');
    let signs_alone = kind == SlotKind::Operator && !after.contains(char::is_alphanumeric);
    let keeps_comma = kind == SlotKind::Operator && !signs_alone;
    let loose = |letter: char| {
        letter.is_whitespace()
            || SIGNING_MARKS.contains(&letter)
            || letter == '@'
            || letter == ',' && !keeps_comma
    };
    before.truncate(before.trim_end_matches(loose).len());
    // "Marta from Acme" leaves "Acme".
    let link = after.strip_prefix(' ').and_then(|after| after.split_once(' '));
    let link =
        link.filter(|(word, _)| kind == SlotKind::Operator && word.chars().all(char::is_lowercase));
    let rest = if let Some((_, team)) = link {
        before.extend((!before.is_empty()).then_some(' '));
        team
    } else if before.is_empty() {
        after.trim_start_matches([',', ':', '!', '.', ' ', '\n'])
    } else if kind == SlotKind::Operator && after.trim_start_matches(' ').starts_with(['|', ',']) {
        before.push('\n');
        after.trim_start_matches([' ', '|', ','])
    } else if had_comma && kind == SlotKind::Customer && after.starts_with(", for") {
        &after[1..]
    } else {
        after
    };
    after.len() - rest.len()
}
