//! From templates to the reply on offer: slots filled, and holds marked.

use super::{support::Support, wording::WordingCheck};
use crate::{
    records::Inquiry,
    suggest::{
        Hold, HoldPhrases, Mark, Reply, Seat, Sentence,
        forecast::{Pool, Query},
        history::{History, request_text},
        ids::{PairIndex, SentenceId},
        train::Model,
    },
    text::{
        Gap, HoldLists, Overlap, Particulars, Role, Term, Worded, hold_phrases, key_of, recase,
    },
};

/// A customer has had an answer if one of their last few replies overlaps with it this much.
const REPEAT_OVERLAP: f32 = 0.8;
const REPEAT_MEMORY: usize = 10;

/// The built-in phrase lists with a desk's additions.
pub fn hold_lists(more: &HoldPhrases) -> HoldLists {
    let built_in = hold_phrases().clone();
    HoldLists {
        claims: built_in.claims.with(&more.claims),
        sensitive: built_in.sensitive.with(&more.sensitive),
        attachments: built_in.attachments.with(&more.attachments),
        ..built_in
    }
}

fn is_sensitive(lists: &HoldLists, inquiry: &Inquiry) -> bool {
    lists.sensitive.is_in(&Worded::new(&request_text(inquiry)).words)
}

impl HoldPhrases {
    /// Tells whether a request speaks of fraud, lost money, legal steps or a death.
    pub fn sensitivity(&self) -> impl Fn(&Inquiry) -> bool + Sync + use<> {
        let lists = hold_lists(self);
        move |inquiry| is_sensitive(&lists, inquiry)
    }
}

/// Writes replies to one request.
pub struct Renderer<'a> {
    history: &'a History,
    lists: &'a HoldLists,
    particulars: &'a Particulars,
    seat: &'a Seat,
    wording: WordingCheck<'a>,
    sensitive: bool,
}

impl<'a> Renderer<'a> {
    pub fn new(
        model: &'a Model,
        lists: &'a HoldLists,
        inquiry: &Inquiry,
        query: &'a Query,
        seat: &'a Seat,
    ) -> Self {
        let meaning = model.meanings.as_ref().zip(query.embedding.as_ref());
        let means_trouble =
            meaning.is_some_and(|(meanings, vector)| meanings.sensitivity.holds(vector));
        Self {
            history: &model.history,
            lists,
            particulars: &query.particulars,
            seat,
            wording: WordingCheck {
                history: &model.history,
                lists,
                support: Support::new(model, query),
            },
            sensitive: is_sensitive(lists, inquiry) || means_trouble,
        }
    }

    /// Spares it from gathering the request's neighbours again.
    pub fn among(self, pool: &Pool) -> Self {
        self.wording.support.among(pool);
        self
    }

    /// A past reply as it stands.
    pub fn whole(&self, pair: PairIndex) -> Reply {
        let sentences: Vec<_> = self
            .history
            .layout(pair)
            .iter()
            .map(|placed| (placed.sentence, placed.gap()))
            .collect();
        self.reply(&sentences, self.history.reply_terms(pair), false)
    }

    /// `composed` sentences were not written to follow one another, so their joins are mended.
    pub fn reply(&self, sentences: &[(SentenceId, Gap)], terms: &[Term], composed: bool) -> Reply {
        let mut reply = Reply::default();
        let mut after_greeting = false;
        for &(id, mut gap) in sentences {
            let template = self.history.sentences.template(id);
            let shape = self.history.sentences.traits(id).shape;
            let mut filled = template.fill(self.particulars, self.seat.operator_name.as_deref());
            if filled.text.is_empty() {
                continue;
            }
            let previous = reply.sentences.last().map_or("", |sentence| sentence.text.as_str());
            if composed || template.opens_with_slot() {
                let language = shape.language.unwrap_or(self.history.language);
                // Only English letters start afresh with a capital on the line after "Hello,".
                let runs_on = gap == Gap::Space || language != crate::text::Language::ENGLISH;
                let recased = recase(
                    &filled.text,
                    language,
                    after_greeting && previous.ends_with(',') && runs_on,
                );
                if recased.len() == filled.text.len() {
                    filled.text = recased;
                }
            }
            let unfinished = previous.ends_with(|last: char| last.is_alphanumeric() || last == '/')
                || previous.contains('\n');
            if composed && unfinished {
                gap = gap.max(Gap::Line);
            }
            after_greeting = shape.role == Role::Greeting;
            let mut marks: Vec<Mark> = filled
                .unfilled
                .iter()
                .map(|(_, range)| Mark { hold: Hold::UnfilledSlot, range: range.clone() })
                .collect();
            marks.extend(self.marks(id, &filled.text));
            reply.sentences.push(Sentence {
                gap,
                unfilled: filled.unfilled.iter().map(|slot| slot.0).collect(),
                text: filled.text,
                marks,
            });
        }
        reply.general_holds.extend(self.sensitive.then_some(Hold::Sensitive));
        let informs =
            sentences.iter().any(|&(id, _)| !self.history.sentences.traits(id).shape.courtesy);
        reply
            .general_holds
            .extend((informs && self.was_sent_before(terms)).then_some(Hold::Repeat));
        reply
    }

    /// A sentence that reads as `text`, if it has a hold.
    pub fn held(&self, id: SentenceId, text: &str) -> Option<Sentence> {
        let marks = Some(self.marks(id, text)).filter(|marks| !marks.is_empty())?;
        Some(Sentence { gap: Gap::Space, text: text.to_owned(), unfilled: Vec::new(), marks })
    }

    fn marks(&self, id: SentenceId, text: &str) -> Vec<Mark> {
        let worded = Worded::new(text);
        let mut marks = self.wording.marks(id, &worded);
        let attachments = self.lists.attachments.find(&worded.words);
        marks.extend(
            attachments
                .map(|words| Mark { hold: Hold::MissingAttachment, range: worded.bytes(words) }),
        );
        let desk = self.seat.desk_address.as_deref().map(key_of);
        if let Some(at) = worded.words.iter().position(|word| Some(word.key) == desk)
            && self.lists.write_to.is_in(&worded.words[..at])
        {
            marks.push(Mark { hold: Hold::Repeat, range: worded.bytes(at..at + 1) });
        }
        marks
    }

    fn was_sent_before(&self, terms: &[Term]) -> bool {
        let earlier = self
            .particulars
            .email_key()
            .into_iter()
            .flat_map(|email| self.history.of_customer(email));
        earlier.take(REPEAT_MEMORY).any(|pair| {
            Overlap::between(terms, self.history.reply_terms(pair)).f() >= REPEAT_OVERLAP
        })
    }
}
