//! Reading the name to greet from a sender's name or a signature. In doubt, there is none.

use super::{phrases::PHRASES, sentences::capitalise, words::key_of};

/// What a desk's mail shows a word to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    /// People have been greeted by it.
    Name,
    /// An ordinary word, or the name of a product.
    Ordinary,
    /// The desk's mail does not show.
    Unknown,
}

/// A customer's name, as a reply would use it.
#[derive(Clone, Debug)]
pub(super) struct CustomerName {
    pub first: String,
    pub full: String,
    /// Whether it was given as a name. The last line of a request may be anything.
    is_stated: bool,
}

impl CustomerName {
    /// Reads "Dana Ruiz", "Ruiz, Dana", "RUIZ Dana" or "dr. dana ruiz, phd".
    pub fn parse(written: &str, is_stated: bool) -> Option<Self> {
        let lists = &PHRASES.names;
        let written = written.split(['(', '<', '|', '[']).next()?.split(" - ").next()?;
        let written = written.split(" via ").next()?.trim().trim_matches(['"', '\'']);
        let key = |part: &str| key_of(&part.replace('.', ""));
        let halves = written.split(',').map(|half| {
            half.split_whitespace().filter(|part| !lists.degrees.has(key(part))).collect::<Vec<_>>()
        });
        let halves: Vec<_> = halves.filter(|half| !half.is_empty()).collect();
        let is_given = |part: &str| lists.given.has(key(part));
        let mut parts = match halves.as_slice() {
            [whole] => whole.clone(),
            // What follows a whole name is a company or a job.
            [name, ..] if name.len() > 1 && is_given(name[0]) => name.clone(),
            [family, given]
                if family.len() == 1
                    || is_given(given[0])
                    || family[0].starts_with(char::is_lowercase) =>
            {
                [given.as_slice(), family].concat()
            }
            _ => return None,
        };
        let titles = parts.iter().take_while(|part| lists.titles.has(key(part))).count();
        let title = parts.drain(..titles).next_back();
        // A family name in capitals may stand first.
        let is_capitals = |part: &str| part.len() > 2 && !part.contains(char::is_lowercase);
        let family = parts.iter().take_while(|part| !part.contains(char::is_lowercase)).count();
        if parts[..family].iter().any(|part| is_capitals(part) && !part.contains('.')) {
            parts.rotate_left(family);
        }

        let is_word = |part: &&str| {
            let is_initials = part.split('.').all(|letter| letter.chars().count() <= 1);
            part.starts_with(char::is_alphabetic)
                && part.chars().all(|letter| letter.is_alphabetic() || "'’-.".contains(letter))
                && (is_initials || !part.trim_end_matches('.').contains('.'))
                && !part
                    .split('-')
                    .any(|half| lists.nobody.has(key(half)) || lists.bodies.has(key(half)))
        };
        if !(1..=5).contains(&parts.len()) || written.len() > 120 || !parts.iter().all(is_word) {
            return None;
        }
        let is_small = !written.contains(char::is_uppercase);
        let is_handle = is_small && parts.len() == 1 && parts[0].contains(char::is_lowercase);
        let recased = |part: &&str| match is_small || is_capitals(part) && !part.contains('.') {
            true => part
                .split('-')
                .map(|it| capitalise(&it.to_lowercase()))
                .collect::<Vec<_>>()
                .join("-"),
            false => (*part).to_owned(),
        };
        let parts: Vec<String> = parts.iter().map(recased).collect();
        let is_initials = |part: &String| part.contains('.') || part.len() == 1;
        let full = match title.filter(|_| parts.len() == 1 && !is_given(&parts[0])) {
            Some(title) => format!("{} {}", capitalise(title), parts[0]),
            None if parts.iter().all(is_initials) => return None,
            None => parts.join(" "),
        };
        let first =
            if parts.len() == 1 || is_initials(&parts[0]) { &full } else { &parts[0] }.clone();
        Some(Self { first, full, is_stated: is_stated && !is_handle })
    }

    /// Whether it is safe to greet, given what the desk knows of each word.
    pub fn is_credible(&self, kind_of: impl Fn(&str) -> WordKind) -> bool {
        let kinds: Vec<WordKind> = self.full.split(' ').map(&kind_of).collect();
        let is_ordinary = |kind: &WordKind| *kind == WordKind::Ordinary;
        if PHRASES.names.given.has(key_of(&self.first)) || kinds[0] == WordKind::Name {
            true
        } else if self.is_stated {
            !kinds.iter().all(is_ordinary)
        } else {
            kinds.len() > 1 && !kinds.iter().any(is_ordinary)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_is_greeted() {
        let kind_of = |word: &str| match word {
            "Garden" | "Tools" => WordKind::Ordinary,
            "Ottilie" => WordKind::Name,
            _ => WordKind::Unknown,
        };
        for (written, is_stated, first) in [
            ("Zorana Vukić, PhD", true, Some("Zorana")),
            ("Vukić, Zorana, M.D.", true, Some("Zorana")),
            ("van der Berg, Sanne", true, Some("Sanne")),
            ("Maria Quist, Acme Holdings", true, Some("Maria")),
            ("LE GALL Maëlle", true, Some("Maëlle")),
            ("ANNE-MARIE QUIST", true, Some("Anne-Marie")),
            ("Dr. Okafor", true, Some("Dr. Okafor")),
            ("J. Okafor", true, Some("J. Okafor")),
            ("渡辺 花子", true, Some("渡辺")),
            ("ottilie", true, Some("Ottilie")),
            ("Zorana Vukić", false, Some("Zorana")),
            ("Zorana Vukić, Quist Okafor", true, None),
            ("z.vukic", true, None),
            ("zvukic", true, None),
            ("Quist GmbH", true, None),
            ("Billing Department", true, None),
            ("Garden Tools", true, None),
            ("Pronto", false, None),
        ] {
            let name = CustomerName::parse(written, is_stated).filter(|it| it.is_credible(kind_of));
            assert_eq!(name.as_ref().map(|it| it.first.as_str()), first, "{written}");
        }
    }
}
