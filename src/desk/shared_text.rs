//! One text that answers many requests, made over for each customer.

use std::{ops::Range, sync::Arc};

use rustc_hash::FxHashSet;

use super::{Basis, Draft, Options, Request, settings::Settings};
use crate::{
    records::Inquiry,
    suggest::{Hold, Mark, Reply, Sentence, Suggestion},
    text::{Language, Particulars, SlotKind, Template, WordKind, Worded},
};

/// A word with a digit may be one customer's reference from this length on.
const SHORTEST_REFERENCE: usize = 5;

/// A text with a stand-in for the customer's name.
pub fn without_name(text: &str, inquiry: &Inquiry, stand_in: &str) -> String {
    let particulars = particulars(inquiry);
    let names = inquiry.customer.as_deref().into_iter().chain(particulars.name(true));
    let names = names.flat_map(|name| [name].into_iter().chain(name.split_whitespace()));
    let names: Vec<_> = names.filter(|name| !name.trim().is_empty()).map(regex::escape).collect();
    match regex::Regex::new(&format!(r"\b(?:{})\b", names.join("|"))) {
        Ok(pattern) if !names.is_empty() => pattern.replace_all(text, stand_in).into_owned(),
        _ => text.to_owned(),
    }
}

fn language(text: &Worded) -> Language {
    Language::ENGLISH.of_text(text).unwrap_or(Language::ENGLISH)
}

fn particulars(inquiry: &Inquiry) -> Particulars {
    let text = inquiry.words();
    let worded = Worded::new(&text);
    let (name, email) = (inquiry.customer.as_deref(), inquiry.email.as_deref());
    let mut particulars = Particulars::new(&worded, language(&worded), name, email);
    particulars.doubt_name(|_| WordKind::Unknown);
    particulars
}

/// A text's words with their places. Addresses and references stay whole.
fn words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"@.-_+".contains(c));
    parts.map(|part| part.trim_matches(|c: char| !c.is_alphanumeric())).map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        (start..start + word.len(), word)
    })
}

/// The words that may belong to a request's customer: their name, addresses and references.
fn own_words(request: &Request) -> FxHashSet<String> {
    let inquiry = request.in_context();
    let text = format!("{} {}", inquiry.words(), inquiry.email.as_deref().unwrap_or_default());
    let is_reference = |word: &&str| {
        word.contains('@') || word.len() >= SHORTEST_REFERENCE && word.contains(char::is_numeric)
    };
    let particulars = particulars(&inquiry);
    let names = inquiry.customer.as_deref().into_iter().chain(particulars.name(true));
    let names = names.flat_map(words).map(|(_, name)| name).filter(|name| name.len() > 2);
    words(&text)
        .map(|(_, word)| word)
        .filter(is_reference)
        .chain(names)
        .map(str::to_owned)
        .collect()
}

/// A text for many customers, in which a marker such as `[[customer name]]` stands for its slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SharedText {
    /// The text.
    pub text: String,
    /// The offered sentences that it was made from. Their holds still count.
    offered: Vec<Sentence>,
    /// The request that it was first written for.
    first_for: Option<Arc<Request>>,
}

impl SharedText {
    /// A text that was written for no one customer.
    pub fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// One customer's reply, with slots in place of their name and of the values that they gave.
    pub fn from_reply(draft: &Draft, request: &Arc<Request>) -> Self {
        let inquiry = request.in_context();
        let (particulars, mut text) = (particulars(&inquiry), draft.text.clone());
        for kind in SlotKind::ALL.into_iter().filter(|&kind| kind != SlotKind::Customer) {
            for (slot, _) in Template::parse(kind.marker(), Language::ENGLISH) {
                let value = slot.fill(&particulars, None);
                if value.unfilled.is_empty() && !value.text.is_empty() {
                    text = text.replace(&value.text, kind.marker());
                }
            }
        }
        Self {
            text: without_name(&text, &inquiry, SlotKind::Customer.marker()),
            offered: draft.sentences().cloned().collect(),
            first_for: Some(Arc::clone(request)),
        }
    }

    /// Whether it began as the reply to this request.
    pub fn was_written_for(&self, request: &Request) -> bool {
        self.first_for.as_ref().is_some_and(|first| first.id == request.id)
    }

    /// A draft for each request, given its candidates. A name or a reference that another of the
    /// customers gave is held. Only the first reply is learned, or one decision would count as many.
    pub fn drafts(
        &self,
        members: &[(Arc<Request>, Arc<Suggestion>)],
        settings: &Settings,
    ) -> Vec<Draft> {
        let templates = Template::parse(&self.text, language(&Worded::new(&self.text)));
        let requests = members.iter().map(|(request, _)| request).chain(&self.first_for);
        let owned: Vec<_> = requests.map(|request| own_words(request)).collect();
        let anyones: FxHashSet<_> = owned.iter().flatten().map(String::as_str).collect();
        let draft = |(at, (request, suggestion)): (usize, &(Arc<Request>, Arc<Suggestion>))| {
            let particulars = particulars(&request.in_context());
            let is_foreign = |word: &str| anyones.contains(word) && !owned[at].contains(word);
            let operator = settings.operator.name.as_deref();
            let sentences = templates.iter().map(|(template, gap)| {
                let filled = template.fill(&particulars, operator);
                let foreign = words(&filled.text).filter(|(_, word)| is_foreign(word));
                let foreign = foreign.filter(|(_, word)| Some(*word) != operator);
                let marks =
                    foreign.map(|(range, _)| Mark { hold: Hold::SaidOnce, range }).collect();
                let unfilled = filled.unfilled.iter().map(|(kind, _)| *kind).collect();
                Sentence { gap: *gap, text: filled.text, unfilled, marks }
            });
            let sentences = sentences.filter(|sentence| !sentence.text.is_empty()).collect();
            let reply = Reply { sentences, ..Reply::default() };
            let mut options = Options::for_request(request, settings);
            options.learn &= at == 0;
            // With no words of its own, the basis has the reply count as written.
            let mut basis = Basis::default();
            basis.reply.general_holds.extend(suggestion.is_sensitive().then_some(Hold::Sensitive));
            basis.reply.general_holds.extend((request.replies > 0).then_some(Hold::Repeat));
            let mut draft = Draft { text: reply.text(), ..Draft::new(basis, options) };
            draft.borrow(reply.sentences.iter().chain(&self.offered));
            draft
        };
        members.iter().enumerate().map(draft).collect()
    }
}
