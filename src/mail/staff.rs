//! Who speaks for the desk.

use crate::records::mailbox_of;

/// People named by address, by `@domain` or, in tables, by name.
#[derive(Clone, Debug, Default)]
pub struct People(Vec<String>);

impl People {
    /// Takes the entries in any case.
    pub fn new(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(entries.into_iter().map(|entry| entry.as_ref().trim().to_lowercase()).collect())
    }

    /// Whether an address or a name is one of theirs. `a+tag@b` counts as `a@b`.
    pub fn include(&self, who: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let who = who.to_lowercase();
        let untagged = mailbox_of(&who);
        self.0.iter().any(|entry| {
            *entry == who || *entry == untagged || entry.starts_with('@') && who.ends_with(entry)
        })
    }
}

/// The desk's own address and the people who answer for it.
#[derive(Clone, Debug, Default)]
pub struct Staff {
    desk: Option<String>,
    people: People,
    /// The desk's customers are outside its domain, so whoever is inside works for the company.
    serves_outsiders: bool,
}

/// Names that mark an address as a help desk's, where the desk's address has not been set.
const DESK_NAMES: [&str; 9] =
    ["support", "help", "helpdesk", "service", "servicedesk", "info", "contact", "care", "hello"];

impl Staff {
    /// The desk's address counts as staff.
    pub fn new(desk: Option<&str>, people: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut people = People::new(people);
        let desk = desk.map(|desk| desk.trim().to_lowercase());
        people.0.extend(desk.clone());
        Self { desk, people, serves_outsiders: false }
    }

    /// Learns from some customers' addresses whether the desk's own domain is the company's alone,
    /// as it is not for an internal desk, or for one with an address at a public provider.
    pub fn serving(self, customers: &[String]) -> Self {
        const ENOUGH: usize = 20;
        let at_home = customers.iter().filter(|one| self.is_at_home(one)).count();
        Self {
            serves_outsiders: customers.len() >= ENOUGH && 10 * at_home < customers.len(),
            ..self
        }
    }

    fn is_at_home(&self, address: &str) -> bool {
        self.desk.as_deref().is_some_and(|desk| domain(desk) == domain(address))
    }

    /// Whether someone is staff, or works for the same company and may pass a customer on.
    pub(super) fn is_colleague(&self, address: &str) -> bool {
        self.include(address) || self.serves_outsiders && self.is_at_home(address)
    }

    /// Whether an address or a name is the desk's or one of its staff's.
    pub fn include(&self, who: &str) -> bool {
        self.people.include(who)
    }

    /// Whether the group or list at `address` is the way in to this desk.
    pub(super) fn own_list(&self, address: &str) -> bool {
        self.is_desk(address) || self.people.0.iter().any(|entry| entry == address)
    }

    /// Whether the desk's own address has been set.
    pub fn knows_desk(&self) -> bool {
        self.desk.is_some()
    }

    /// Whether `address` is the one that customers write to.
    pub fn is_desk(&self, address: &str) -> bool {
        match &self.desk {
            Some(desk) => desk == address || *desk == mailbox_of(address),
            None => address.split_once('@').is_some_and(|(name, _)| DESK_NAMES.contains(&name)),
        }
    }

    /// Whether `address` is at or under a domain of the staff's, on a desk whose own address is unknown.
    pub(super) fn may_own(&self, address: &str) -> bool {
        self.desk.is_none()
            && self.people.0.iter().any(|entry| is_within(domain(address), domain(entry)))
    }
}

/// Whether a domain is another one, or lies under it as `lists.example.com` does.
fn is_within(domain: &str, parent: &str) -> bool {
    domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The part of an address after the `@`.
pub fn domain(address: &str) -> &str {
    address.rsplit('@').next().unwrap_or(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn staff_are_matched_by_address_tag_and_whole_domain() {
        let staff = Staff::new(Some("Help@shop.example"), ["@team.example"]);
        assert!(staff.include("help+17@Shop.example") && staff.include("ana@team.example"));
        assert!(!staff.include("dana@shop.example") && !staff.include("ana@steam.example"));
    }

    #[test]
    fn a_desk_whose_address_has_a_tag_knows_it() {
        let staff = Staff::new(Some("office+help@shop.example"), [""; 0]);
        assert!(staff.is_desk("office+help@shop.example") && !staff.is_desk("office@shop.example"));
    }
}
