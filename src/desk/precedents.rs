//! Tags and an escalation target for a request, from what colleagues did with like ones.
//!
//! The nearest earlier requests, by the cosine of their TF-IDF vectors, vote with the square of
//! that cosine. One that was finished without a label votes against it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Request, RequestId, Status, Tag};
use crate::{
    printable,
    text::{Language, Term, term_set},
};

/// How many of the latest labelled requests are kept, and how many unlabelled ones.
pub(super) const MOST_KEPT: usize = 2_000;
const NEIGHBOURS: usize = 10;
const LEAST_COSINE: f32 = 0.15;
/// A single precedent is followed only if it is this close.
const CLOSE_COSINE: f32 = 0.4;
/// The share of the vote that a label needs.
const LEAST_SHARE: f32 = 0.5;
/// A request says what it is about within this many characters.
const CHARACTERS_READ: usize = 1_500;

/// What colleagues did with requests like one at hand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Advice {
    /// The tags that they gave, and that it lacks, the likeliest first.
    pub tags: Vec<Tag>,
    /// Whom they escalated to.
    pub escalate_to: Option<String>,
}

impl Advice {
    /// As a sentence without its full stop, unless there is none.
    pub fn describe(&self) -> Option<String> {
        let tagged = (!self.tags.is_empty()).then(|| format!("tagged {}", Tag::joined(&self.tags)));
        let escalated = self.escalate_to.as_ref().map(|to| format!("escalated to {to}"));
        let done: Vec<_> = tagged.into_iter().chain(escalated).collect();
        (!done.is_empty()).then(|| format!("Like requests were {}", done.join(" and ")))
    }
}

#[derive(Debug)]
struct Precedent {
    text: String,
    /// Found when first needed.
    terms: Option<Vec<Term>>,
    tags: Vec<Tag>,
    escalated_to: Option<String>,
}

impl Precedent {
    fn is_labelled(&self) -> bool {
        !self.tags.is_empty() || self.escalated_to.is_some()
    }
}

/// The requests that colleagues have tagged, escalated or finished.
#[derive(Debug, Default)]
pub struct Precedents {
    all: BTreeMap<RequestId, Precedent>,
    language: Option<Language>,
}

fn opening(request: &Request) -> String {
    let [subject, text] = [&request.inquiry.subject, &request.inquiry.text];
    let end = text.floor_char_boundary(CHARACTERS_READ);
    format!("{} {}", printable::line(subject, 200), &text[..end])
}

impl Precedents {
    /// Takes in requests as they now are.
    pub fn update(&mut self, requests: &[Request]) {
        for request in requests {
            let (tags, escalated_to) = (request.tags.clone(), request.escalated_to.clone());
            let old = self.all.remove(&request.id);
            if !tags.is_empty() || escalated_to.is_some() || request.status == Status::Answered {
                let (text, terms) =
                    old.map_or_else(|| (opening(request), None), |it| (it.text, it.terms));
                self.all.insert(request.id, Precedent { text, terms, tags, escalated_to });
            }
        }
        let mut seen = [0, 0];
        let oldest = self.all.iter().rev().filter(|(_, precedent)| {
            let kind = &mut seen[usize::from(precedent.is_labelled())];
            *kind += 1;
            *kind > MOST_KEPT
        });
        for id in oldest.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.all.remove(&id);
        }
    }

    /// What was done with requests like this one.
    pub fn advise(&mut self, request: &Request) -> Advice {
        if !request.is_unfinished() || !self.all.values().any(Precedent::is_labelled) {
            return Advice::default();
        }
        let terms = self.terms_beside(request);
        let mut nearest = self.cosines(&terms);
        nearest.retain(|&(id, _, cosine)| id != request.id && cosine >= LEAST_COSINE);
        nearest.sort_by(|a, b| b.2.total_cmp(&a.2).then(b.0.cmp(&a.0)));

        // Requests from before a label was first used say nothing against it.
        let share = |has: &dyn Fn(&Precedent) -> bool| {
            let first = self.all.iter().find(|(_, precedent)| has(precedent)).map(|(id, _)| *id);
            let voters = nearest.iter().filter(|it| Some(it.0) >= first).take(NEIGHBOURS);
            let ayes = || voters.clone().filter(|it| has(it.1)).map(|it| it.2);
            let is_backed = ayes().count() > 1 || ayes().any(|cosine| cosine >= CLOSE_COSINE);
            let whole: f32 = voters.clone().map(|it| it.2 * it.2).sum();
            let share = ayes().map(|cosine| cosine * cosine).sum::<f32>() / whole;
            (is_backed && share >= LEAST_SHARE).then_some(share)
        };
        let labelled =
            || nearest.iter().map(|it| it.1).filter(|it| it.is_labelled()).take(NEIGHBOURS);
        let mut tags: Vec<(f32, &Tag)> = Vec::new();
        for tag in labelled().flat_map(|precedent| &precedent.tags) {
            if !request.tags.contains(tag) && tags.iter().all(|it| it.1 != tag) {
                tags.extend(share(&|it| it.tags.contains(tag)).map(|share| (share, tag)));
            }
        }
        tags.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut targets = labelled().filter_map(|precedent| precedent.escalated_to.as_ref());
        let target =
            targets.find(|&to| share(&|it| it.escalated_to.as_ref() == Some(to)).is_some());
        Advice {
            tags: tags.into_iter().map(|(_, tag)| tag.clone()).collect(),
            escalate_to: target.filter(|_| request.escalated_to.is_none()).cloned(),
        }
    }

    /// Finds the terms that precedents still lack, and returns the request's.
    fn terms_beside(&mut self, request: &Request) -> Vec<Term> {
        let texts = self.all.values().map(|precedent| precedent.text.as_str());
        let language = *self.language.get_or_insert_with(|| Language::of_corpus(texts));
        for Precedent { text, terms, .. } in self.all.values_mut() {
            terms.get_or_insert_with(|| term_set(language.terms_of(&std::mem::take(text))));
        }
        term_set(language.terms_of(&opening(request)))
    }

    /// A term that n of N precedents have weighs ln(1 + N / (1 + n)).
    fn cosines(&self, terms: &[Term]) -> Vec<(RequestId, &Precedent, f32)> {
        let mut counts: FxHashMap<Term, f32> = FxHashMap::default();
        for &term in self.all.values().flat_map(|it| it.terms.iter().flatten()) {
            *counts.entry(term).or_default() += 1.0;
        }
        let square = |count: f32| (self.all.len() as f32 / (1.0 + count)).ln_1p().powi(2);
        counts.values_mut().for_each(|count| *count = square(*count));
        let weight = |term: &Term| counts.get(term).copied().unwrap_or_else(|| square(0.0));
        let own: f32 = terms.iter().map(weight).sum();
        let cosines = self.all.iter().map(|(&id, precedent)| {
            let theirs = precedent.terms.iter().flatten();
            let shared: f32 =
                theirs.clone().filter(|it| terms.binary_search(it).is_ok()).map(weight).sum();
            (
                id,
                precedent,
                shared / (own * theirs.map(weight).sum::<f32>()).sqrt().max(f32::EPSILON),
            )
        });
        cosines.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::Inquiry;

    fn request(id: i64, text: &str, tags: &str, to: Option<&str>) -> Request {
        Request {
            id: RequestId(id),
            status: if id < 100 { Status::Answered } else { Status::Open },
            tags: Tag::list(tags).unwrap(),
            escalated_to: to.map(str::to_owned),
            inquiry: Inquiry { text: text.into(), ..Inquiry::default() },
            ..Request::default()
        }
    }

    #[test]
    fn like_requests_lend_their_labels_and_others_do_not() {
        let mut precedents = Precedents::default();
        precedents.update(&[
            request(1, "I was charged twice on my card", "", None),
            request(2, "You charged my card twice for one order", "billing, vip", Some("Accounts")),
            request(3, "My card was charged twice this month", "Billing", Some("Accounts")),
            request(4, "Why was the card charged twice?", "billing", None),
            request(5, "The battery of my laptop is swollen", "safety", Some("Repairs")),
            request(6, "Where is my parcel?", "", None),
        ]);
        let mut advise = |text, tags| {
            let advice = precedents.advise(&request(100, text, tags, None));
            (Tag::joined(&advice.tags).to_lowercase(), advice.escalate_to.unwrap_or_default())
        };
        assert_eq!(
            advise("My card is charged twice for this order and this month", ""),
            ("billing".into(), "Accounts".into())
        );
        assert_eq!(advise("A swollen laptop battery", "safety"), (String::new(), "Repairs".into()));
        assert_eq!(advise("Do you sell gift vouchers?", ""), Default::default());
    }
}
