//! What a request tells about its customer: their name, and the values that slots can take.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    customer_name::{CustomerName, WordKind},
    details::{find_values, introduced, signature},
    language::Language,
    phrases::PHRASES,
    sentences::capitalise,
    template::SlotKind,
    words::{Case, Key, Worded, key_of},
};

/// Where a request has a word.
#[derive(Clone, Debug)]
struct Use {
    bytes: Range<usize>,
    /// Whether it has a capital in mid-sentence.
    proper: bool,
    /// Whether it has that capital after words such as "my daughter".
    is_introduced: bool,
}

/// The customer and the values of one request.
#[derive(Clone, Debug, Default)]
pub struct Particulars {
    name: Option<CustomerName>,
    /// Every word of every name that the customer goes by.
    name_keys: Vec<Key>,
    email: Option<String>,
    values: Vec<(SlotKind, Key, String)>,
    request: String,
    /// Each word of the request, without any possessive ending.
    words: FxHashMap<Key, Use>,
}

impl Particulars {
    /// Reads a request, with the name and address that came with it.
    pub fn new(
        request: &Worded,
        language: Language,
        customer: Option<&str>,
        email: Option<&str>,
    ) -> Self {
        let lists = &PHRASES.names;
        let stated = lists.self_introductions.find(&request.words).find_map(|phrase| {
            let is_name = |&at: &usize| {
                at == phrase.end
                    || request.words[at].case == Case::Title && request.before(at) == " "
            };
            let length = (phrase.end..request.words.len()).take(3).take_while(is_name).count();
            (length > 0 && !language.is_stop_word(request.words[phrase.end].key))
                .then_some((phrase.end..phrase.end + length, true))
        });
        let signed = [stated.clone(), signature(request, language)];
        let signed = signed
            .into_iter()
            .flatten()
            .map(|(words, certain)| (&request.text[request.bytes(words)], certain));
        let names: Vec<(&str, bool)> =
            customer.map(|name| (name, true)).into_iter().chain(signed).collect();

        let email = email.map(str::trim).filter(|email| !email.is_empty()).map(str::to_owned);
        let mailbox = email.as_deref().and_then(|email| email.split('@').next()).unwrap_or("");
        let mailbox = mailbox.split(|letter: char| !letter.is_alphabetic()).map(key_of);
        let mut name_keys: Vec<Key> = mailbox.filter(|&key| lists.given.has(key)).collect();
        for (name, _) in names.iter().filter(|name| name.1) {
            let words =
                Worded::new(name).words.into_iter().filter(|word| word.end - word.start > 1);
            name_keys.extend(
                words
                    .map(|word| word.key)
                    .filter(|&key| !lists.nobody.has(key) && !lists.titles.has(key)),
            );
        }

        let mut words =
            FxHashMap::with_capacity_and_hasher(request.words.len(), Default::default());
        let introduced = introduced(request);
        for (at, word) in request.words.iter().enumerate() {
            let (key, ending) = request.owner(at);
            let proper = word.case == Case::Title && !request.opens(at);
            let bytes = word.start..word.end - ending;
            let known = words.entry(key).or_insert(Use { bytes, proper, is_introduced: false });
            known.proper |= proper;
            known.is_introduced |= proper && introduced.contains(&at);
        }
        let values = find_values(request, language).into_iter();
        let values = values
            .map(|value| (value.kind, value.key, request.text[value.bytes].to_owned()))
            .collect();
        let stated = usize::from(customer.is_some()) + usize::from(stated.is_some());
        let parse = |(at, &(name, _)): (usize, &(&str, bool))| {
            // Someone who writes "my name is ines" has given no handle.
            let is_introduced = at < stated && (at > 0 || customer.is_none());
            CustomerName::parse(
                &if is_introduced { capitalise(name) } else { name.into() },
                at < stated,
            )
        };
        let name = names.iter().enumerate().find_map(parse);
        Self { name, name_keys, email, values, request: request.text.to_owned(), words }
    }

    /// Drops the name unless what the desk knows of its words makes it safe to greet.
    pub fn doubt_name(&mut self, kind_of: impl Fn(Key) -> WordKind) {
        self.name.take_if(|name| !name.is_credible(|word| kind_of(key_of(word))));
    }

    /// The customer's first or full name, if known.
    pub fn name(&self, full: bool) -> Option<&str> {
        self.name.as_ref().map(|name| if full { name.full.as_str() } else { &name.first })
    }

    /// The key of the customer's e-mail address.
    pub fn email_key(&self) -> Option<Key> {
        self.email.as_deref().map(key_of)
    }

    /// The e-mail addresses that the customer wrote from or gave.
    pub(super) fn addresses(&self) -> impl Iterator<Item = &str> {
        let given = self.values.iter().filter(|value| value.0 == SlotKind::Email);
        self.email.as_deref().into_iter().chain(given.map(|value| value.2.as_str()))
    }

    /// Every word of every name that the customer goes by.
    pub fn name_keys(&self) -> &[Key] {
        &self.name_keys
    }

    /// Whether a word is part of the customer's name.
    pub fn is_name(&self, key: Key) -> bool {
        self.name_keys.contains(&key)
    }

    /// Whether the request has this word.
    pub fn is_echoed(&self, key: Key) -> bool {
        self.words.contains_key(&key)
    }

    /// Whether the request has this word with a capital in mid-sentence.
    pub(super) fn has_proper_noun(&self, key: Key) -> bool {
        self.words.get(&key).is_some_and(|word| word.proper)
    }

    /// Whether the request gives this word as someone's name.
    pub(super) fn introduces(&self, key: Key) -> bool {
        self.words.get(&key).is_some_and(|word| word.is_introduced)
    }

    /// How the request spells a word.
    pub(super) fn spelling(&self, key: Key) -> Option<&str> {
        self.words.get(&key).map(|word| &self.request[word.bytes.clone()])
    }

    /// Whether the customer gave this value.
    pub fn has_value(&self, key: Key) -> bool {
        self.email_key() == Some(key) || self.values.iter().any(|value| value.1 == key)
    }

    /// What the customer gave this value as, if it is the only one of its kind that they gave.
    pub(super) fn sole_kind_of(&self, key: Key) -> Option<SlotKind> {
        let kind = self.values.iter().find(|value| value.1 == key).map(|value| value.0);
        let kind = kind.or((self.email_key() == Some(key)).then_some(SlotKind::Email))?;
        self.values.iter().all(|value| value.0 != kind || value.1 == key).then_some(kind)
    }

    /// The one value of a kind that the customer gave. Two different ones are ambiguous.
    pub(super) fn sole_value(&self, kind: SlotKind) -> Option<&str> {
        let mut values = self.values.iter().filter(|value| value.0 == kind);
        match values.next() {
            Some(first) => values.all(|other| other.1 == first.1).then_some(&first.2),
            None => self.email.as_deref().filter(|_| kind == SlotKind::Email),
        }
    }
}
