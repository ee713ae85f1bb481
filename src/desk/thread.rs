//! Suggesting for a request in the light of its whole conversation.

use std::borrow::Cow;

use jiff::tz::TimeZone;

use super::{Author, Basis, Case, Request, Result, ThreadMessage, when};
use crate::{
    records::{Inquiry, Method, PairId},
    suggest::{Candidate, Engine, Hold, Readiness, Seat, Suggestion},
    text::Overlap,
};

const NEAREST_SHOWN: usize = 5;
/// A candidate repeats the desk's earlier replies when they have this share of its terms.
const REPEATED_SHARE: f32 = 0.8;

impl Inquiry {
    /// Who wrote it, and when.
    pub fn byline(&self, zone: &TimeZone) -> String {
        let author = match (&self.customer, &self.email) {
            (Some(name), Some(email)) => Some(format!("{name} <{email}>")),
            (name, email) => name.clone().or_else(|| email.clone()),
        };
        let parts = [author, self.date.map(|date| when::minute(date, zone))];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Request {
    /// Whether it is only a later message of a conversation that another request stands for.
    pub fn is_joined(&self) -> bool {
        self.merged_into.is_some() && self.version == 0
    }

    /// Whether the same is to be answered in both, so that their candidates are the same.
    pub fn reads_as(&self, other: &Self) -> bool {
        (self.id, self.version, self.thread.len()) == (other.id, other.version, other.thread.len())
    }

    /// How many of the thread's latest messages came after the desk last wrote.
    pub fn unanswered(&self) -> usize {
        self.thread.iter().take_while(|letter| letter.author == Author::Customer).count()
    }

    /// The request with what customers wrote in some letters, the newest first.
    fn with_text_of(&self, letters: &[ThreadMessage]) -> Cow<'_, Inquiry> {
        let theirs = letters.iter().filter(|letter| letter.author == Author::Customer);
        let mut texts: Vec<_> = theirs.map(|letter| letter.content.text.as_str()).collect();
        if !texts.contains(&self.inquiry.text.as_str()) {
            texts.push(&self.inquiry.text);
        }
        match texts.len() {
            1 => Cow::Borrowed(&self.inquiry),
            _ => Cow::Owned(Inquiry { text: texts.join("\n\n"), ..self.inquiry.clone() }),
        }
    }

    /// All that a reply has to answer: the request, and whatever followed it unanswered.
    pub fn to_answer(&self) -> Cow<'_, Inquiry> {
        self.with_text_of(&self.thread[..self.unanswered()])
    }

    /// The candidates for what is unanswered. When that alone leads nowhere, as with "It is the
    /// X200", they are those for all that the customer has written.
    pub fn suggest(&self, engine: &Engine, seat: &Seat) -> Result<Suggestion> {
        let (latest, whole) = (self.to_answer(), self.in_context());
        let mut suggestion = engine.suggest(&latest, seat)?;
        let replies = self.thread.iter().filter(|letter| letter.author == Author::Staff);
        let replies: Vec<_> = replies.map(|letter| letter.content.text.as_str()).collect();
        if replies.is_empty() && self.replies == 0 {
            return Ok(suggestion);
        }
        let terms = |text: &str| engine.language().terms_of(text);
        let said = terms(&replies.join("\n"));
        // A request that has had its own reply, and is back for a follow-up, needs no answer again.
        let is_repeat = |text: &str| {
            self.replies > 0 && self.unanswered() == 0
                || Overlap::between(&terms(text), &said).precision >= REPEATED_SHARE
        };
        suggestion.hold(Hold::Repeat, is_repeat);
        if whole != latest {
            let mut wider = engine.suggest(&whole, seat)?;
            wider.hold(Hold::Repeat, is_repeat);
            let is_sensitive = wider.is_sensitive() || suggestion.is_sensitive();
            if wider.is_promising() && !suggestion.is_promising() {
                suggestion = wider;
                suggestion.doubt();
            }
            suggestion.hold(Hold::Sensitive, |_| is_sensitive);
        }
        suggestion.pass_over_repeats();
        // It is answered by itself, and in no group.
        suggestion.wording = None;
        Ok(suggestion)
    }

    /// All that the customer has written in the conversation, answered or not.
    pub fn in_context(&self) -> Cow<'_, Inquiry> {
        self.with_text_of(&self.thread)
    }
}

impl Case {
    /// Its reply as the start of a draft, if it can be used again.
    pub fn basis(&self) -> Option<Basis> {
        Some(Basis { reply: self.reply.clone()?, sources: vec![self.pair.id], ..Basis::default() })
    }
}

impl Candidate {
    /// Whether an operator is more likely to use it than not, as far as can be told.
    pub fn is_likely_usable(&self) -> bool {
        self.usefulness.map_or(self.confident, |usefulness| usefulness.usable >= 0.5)
    }

    /// Whether its reply has a hold.
    pub fn is_held_for(&self, hold: Hold) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.holds().contains(&hold))
    }
}

/// The chance that an operator uses a candidate or, with no such estimate, its F-score.
fn worth(candidate: &Candidate) -> f32 {
    let usable = candidate.usefulness.map(|usefulness| usefulness.usable);
    usable.or(candidate.estimate.map(|estimate| estimate.f)).unwrap_or_default()
}

impl Suggestion {
    /// Whether even the best attempt is probably beside the point.
    pub fn is_no_match(&self) -> bool {
        self.readiness == Readiness::NoMatch
    }

    /// The method whose candidate is put before the operator. With no good match there is none.
    pub fn starred(&self) -> Option<Method> {
        self.chosen.filter(|_| !self.is_no_match())
    }

    /// The nearest past pairs, to show where there is no good match.
    pub fn nearest_pairs(&self) -> Vec<PairId> {
        let pairs = self.nearest.iter().map(|near| near.source.pair);
        pairs.filter(|pair| !pair.is_written_answer()).take(NEAREST_SHOWN).collect()
    }

    /// Whether its request was found to be sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.is_held_for(Hold::Sensitive))
    }

    /// Puts a hold on the candidates whose text passes a test.
    fn hold(&mut self, hold: Hold, test: impl Fn(&str) -> bool) {
        let replies = self.candidates.iter_mut().filter_map(|candidate| candidate.reply.as_mut());
        for reply in
            replies.filter(|reply| !reply.general_holds.contains(&hold) && test(&reply.text()))
        {
            reply.general_holds.push(hold);
        }
        if self.is_ready() && self.recommended().is_some_and(|it| it.is_held_for(hold)) {
            self.readiness = Readiness::Held;
        }
    }

    /// Whether it recommends something that is new to the customer, with nothing left to fill in.
    fn is_promising(&self) -> bool {
        !self.is_no_match()
            && self.recommended().is_some_and(|it| {
                !it.is_held_for(Hold::Repeat) && !it.is_held_for(Hold::UnfilledSlot)
            })
    }

    /// No estimate was made for what the thread changed, so it is never called ready.
    fn doubt(&mut self) {
        if let Readiness::Ready | Readiness::Held = self.readiness {
            self.readiness = Readiness::Imprecise;
        }
    }

    /// Whether a candidate that scores better than the recommended one would be a repeat.
    pub(super) fn passed_over_a_repeat(&self) -> bool {
        let chosen = self.recommended().filter(|it| !it.is_held_for(Hold::Repeat));
        let is_better = |it: &Candidate| chosen.is_some_and(|chosen| worth(it) > worth(chosen));
        self.candidates.iter().any(|it| it.is_held_for(Hold::Repeat) && is_better(it))
    }

    /// Recommends the best candidate that the customer has not had yet.
    fn pass_over_repeats(&mut self) {
        if self.recommended().is_some_and(|it| it.is_held_for(Hold::Repeat)) {
            let fresh = self
                .candidates
                .iter()
                .filter(|it| it.is_likely_usable() && !it.is_held_for(Hold::Repeat));
            if let Some(best) = fresh.rev().max_by(|a, b| worth(a).total_cmp(&worth(b))) {
                self.chosen = Some(best.method);
                self.doubt();
            }
        }
    }
}
