//! The part that a sentence plays in a reply, which decides where it may stand in another.

use serde::{Deserialize, Serialize};

use super::{
    details::{find_values, greeting},
    language::Language,
    phrases::PHRASES,
    template::{SlotKind, Template},
    words::{Case, Worded},
};

/// A courtesy with more content words than this says something as well.
const LONGEST_COURTESY: usize = 8;

/// What a sentence is for. A reply has at most one of each but the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// "Hello Dana,"
    Greeting,
    /// "Thank you for writing."
    Thanks,
    /// "We are sorry about this."
    Apology,
    /// Anything else.
    Body,
    /// "Let us know if you need anything else."
    Farewell,
    /// "Best regards, Sam"
    SignOff,
}

/// What a sentence needs around it to make sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Footing {
    /// Nothing.
    Free,
    /// The sentence before it, as "They will arrange a repair" does.
    Leaning,
    /// Its whole reply, since it points at something elsewhere in it or is a fragment.
    Bound,
}

/// How a sentence can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// What it is for.
    pub role: Role,
    /// What it needs around it.
    pub footing: Footing,
    /// Whether it is only good manners, and answers nothing.
    pub courtesy: bool,
    /// Whether it gives an address to write to or a number to call.
    pub directs: bool,
    /// Whether it says that something was or will be done.
    pub promises: bool,
    /// Whether it points to a picture or an attachment.
    pub attaches: bool,
    /// Whether it is pleased with what the customer wrote.
    pub rejoices: bool,
    /// Whether it tells the customer what their own case is, as "We see that you cannot log in" does.
    pub restates: bool,
    /// Its language, if it is long enough to show it.
    pub language: Option<Language>,
}

impl Shape {
    /// Reads one sentence, on a desk that mostly writes in `usual`.
    pub fn of(template: &Template, usual: Language) -> Self {
        let sentence = template.bare_text();
        let (text, lists) = (Worded::new(sentence), &PHRASES.roles);
        let words = text.words.as_slice();
        let own_language = usual.of_text(&text);
        let language = own_language.unwrap_or(usual);
        let signs_off = PHRASES.names.sign_offs.find(words).any(|phrase| {
            let signer = &words[phrase.end..];
            // "Thanks and best regards, Acme" has a little before the phrase, and a signer after it.
            let opens = phrase.start == 0 || phrase.start <= 4 && signer.len() >= 2;
            opens && signer.iter().all(|word| word.case != Case::Lower)
        });
        let role = if template.is_greeting()
            || greeting(&text, language).is_some_and(|greeting| greeting.length == words.len())
        {
            Role::Greeting
        } else if template.is_signed() || signs_off {
            Role::SignOff
        } else if PHRASES.holds.apologies.is_in(words) {
            Role::Apology
        } else if lists.thanks.is_in(words) {
            Role::Thanks
        } else if lists.farewells.is_in(words) {
            Role::Farewell
        } else {
            Role::Body
        };

        let has = |case: Case| words.iter().any(|word| word.case == case);
        let points = lists.pointers.is_in(words) && !has(Case::Link) && !sentence.contains('\n');
        let breaks_off = sentence.ends_with(char::is_alphabetic)
            && words.last().is_some_and(|word| language.is_stop_word(word.key));
        let is_fragment = role == Role::Body
            && (words.len() < 3
                || sentence.ends_with([':', ','])
                || sentence.starts_with(['>', '?', '.', ',', ')'])
                || breaks_off);
        let footing = if points || is_fragment {
            Footing::Bound
        } else if role == Role::Body
            && lists.leaning.opening(words).is_some()
            && lists.standalone.opening(words).is_none()
        {
            Footing::Leaning
        } else {
            Footing::Free
        };
        let content = words.iter().filter(|word| !language.is_stop_word(word.key)).count();
        let courtesy = match role {
            Role::Greeting | Role::SignOff => true,
            Role::Body => false,
            _ => {
                content <= LONGEST_COURTESY
                    && !has(Case::Link)
                    && !has(Case::Email)
                    && !has(Case::Code)
            }
        };
        let directs = role != Role::SignOff
            && find_values(&text, language)
                .iter()
                .any(|value| matches!(value.kind, SlotKind::Email | SlotKind::Phone));
        let holds = &PHRASES.holds;
        let rejoices = role != Role::Apology && holds.delight.is_in(words);
        Self {
            role,
            footing,
            courtesy,
            directs,
            promises: holds.claims.is_in(words) || holds.promises.is_in(words),
            attaches: holds.attachments.is_in(words),
            rejoices,
            restates: rejoices
                || matches!(role, Role::Apology | Role::Thanks)
                || lists.restatements.is_in(words),
            language: own_language,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_have_roles_and_footings() {
        use {Footing::*, Role::*};
        for (sentence, role, footing, courtesy) in [
            ("Hello there,", Greeting, Free, true),
            ("Thank you for contacting us.", Thanks, Free, true),
            ("Sorry, please call 555-0100 instead.", Apology, Free, false),
            ("They will arrange a service.", Body, Leaning, false),
            ("It looks like the fan is blocked.", Body, Free, false),
            ("Please follow this link.", Body, Bound, false),
            ("Sadly there are no", Body, Bound, false),
            ("No, it does not.", Body, Leaning, false),
            ("Let us know if you need anything else.", Farewell, Free, true),
            ("Kind regards,\nAcme Support", SignOff, Free, true),
        ] {
            let shape =
                Shape::of(&Template::new(sentence, 0..sentence.len(), &[]), Language::ENGLISH);
            assert_eq!(
                (shape.role, shape.footing, shape.courtesy),
                (role, footing, courtesy),
                "{sentence}"
            );
        }
    }
}
