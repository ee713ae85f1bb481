//! Counting the people who were told something, without ever taking one person for two.

use bytemuck::{Pod, Zeroable};

use crate::text::{Key, key_of};

/// This many cases that cannot be told apart are taken to be one person's.
const CASES_OF_ONE: u32 = 3;

/// What a pair shows of its customer, as short hashes. Zero is unknown. A collision only merges two
/// people, which is the safe way to err.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Person {
    /// The address without its domain, `+tag` or punctuation.
    mailbox: u16,
    /// The first and the last word of the name.
    names: [u16; 2],
    ticket: u16,
    request: u16,
}

impl Person {
    pub fn new(email: Option<&str>, names: &[Key], ticket: Option<&str>, request: Key) -> Self {
        let short = |key: Key| (key as u16).max(1);
        let of_text = |text: &str| {
            let letters = text.replace(|letter: char| !letter.is_alphanumeric(), "");
            if letters.is_empty() { 0 } else { short(key_of(&letters)) }
        };
        Self {
            mailbox: email.and_then(|email| email.split(['@', '+']).next()).map_or(0, of_text),
            names: [names.first(), names.last()].map(|name| name.map_or(0, |&name| short(name))),
            ticket: ticket.map_or(0, of_text),
            request: short(request),
        }
    }

    fn is_named(self) -> bool {
        self.names[0] != 0
    }

    fn is_anonymous(self) -> bool {
        !self.is_named() && self.mailbox == 0
    }

    /// Whether anything links the two.
    fn may_be(self, other: Self) -> bool {
        let same = |own: u16, theirs: u16| own != 0 && own == theirs;
        same(self.mailbox, other.mailbox)
            || same(self.ticket, other.ticket)
            || self.is_named() && self.names.iter().any(|name| other.names.contains(name))
            || (self.is_anonymous() || other.is_anonymous()) && same(self.request, other.request)
    }

    /// Whether the two differ in something that both show. One person may send the same words from
    /// two addresses.
    fn is_surely_not(self, other: Self) -> bool {
        self.is_named() && other.is_named()
            || self.mailbox != 0 && other.mailbox != 0 && self.request != other.request
    }
}

/// The people who were told something. It remembers two, so its count is rough beyond three.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Audience {
    remembered: [Person; 2],
    /// The cases that nothing links to those remembered, and those that are surely others'.
    cases: u16,
    certain: u16,
}

impl Audience {
    pub fn everyone() -> Self {
        Self { cases: u16::MAX, certain: u16::MAX, ..Self::zeroed() }
    }

    pub fn add(&mut self, person: Person) {
        let known = usize::from(self.cases).min(self.remembered.len());
        if let Some(same) = self.remembered[..known].iter_mut().find(|it| it.may_be(person)) {
            same.mailbox = if same.mailbox == 0 { person.mailbox } else { same.mailbox };
            same.names = if same.is_named() { same.names } else { person.names };
            return;
        }
        let is_other = self.remembered[..known].iter().all(|it| it.is_surely_not(person));
        self.certain = self.certain.saturating_add(is_other.into());
        self.cases = self.cases.saturating_add(1);
        if let Some(free) = self.remembered.get_mut(known) {
            *free = person;
        }
    }

    /// How many separate cases there were, some of which may be one person's.
    pub fn cases(self) -> u32 {
        self.cases.into()
    }

    /// How many people there were at least.
    pub fn people(self) -> u32 {
        u32::from(self.certain).max((self.cases() + 1) / CASES_OF_ONE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is an address, a name and a ticket, with a request of its own.
    fn people(rows: &[(&str, &str, &str)]) -> u32 {
        let mut audience = Audience::zeroed();
        for (request, &(email, name, ticket)) in (1..).zip(rows) {
            let names: Vec<Key> = name.split_whitespace().map(key_of).collect();
            audience.add(Person::new(Some(email), &names, Some(ticket), request));
        }
        audience.people()
    }

    #[test]
    fn one_person_is_never_two() {
        let jo = ("jo.b@x.example", "Jo Bloggs", "7");
        for again in [
            ("bloggs@work.example", "Bloggs Joanna", "8"),
            ("JoB+gym@y.example", "", "8"),
            ("", "Jo", ""),
            ("partner@x.example", "Sam Quist", "7"),
            ("", "", "8"),
        ] {
            assert_eq!(people(&[jo, again]), 1, "{again:?}");
        }
        assert_eq!(people(&[("jo@x.example", "", ""), ("", "Jo Bloggs", "")]), 1);
        assert_eq!(people(&[("", "", ""); 4]), 1);
    }

    #[test]
    fn different_people_are_counted() {
        assert_eq!(people(&[("a@x.example", "", "1"), ("b@x.example", "", "2")]), 2);
        assert_eq!(people(&[("", "Ada", ""), ("", "Bo", ""), ("", "Cy", "")]), 3);
        assert_eq!(people(&[("", "", ""); 8]), 3);
    }
}
