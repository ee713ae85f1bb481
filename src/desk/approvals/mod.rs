//! Approved answers: approving, changing and removing them, and what has become of each.
//!
//! An approved answer is a [`Correction::Write`] that is in force. A new wording is a new
//! correction, and so begins a new track record.

mod names;
mod proposals;
pub(super) mod trust;

use jiff::Timestamp;
use serde::Serialize;

pub(super) use names::with_names;
pub use proposals::{MOST_PROPOSED, Proposal};

use self::names::{folded, name_for, numbered};
use super::{
    Basis, CorrectionEntry, CorrectionId, Desk, Request, Result,
    corrections::{LONGEST_TEXT, MOST_EXAMPLES, part},
};
use crate::{
    document::{Document, Tone},
    printable::{self, count},
    records::NewAnswer,
    store::{Store, Transaction, Usage},
    suggest::{Correction, Engine},
    text::placeholders,
};

const LONGEST_NAME: usize = 200;
/// Every engine holds each answer with its examples.
const MOST_ANSWERS: usize = 5_000;
const EXAMPLE_CHARACTERS: usize = 200;

/// Why an answer was not found, approved or changed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApprovalError {
    /// No approved answer has the name.
    #[error("no approved answer is called {0:?}; `replydesk answers list` lists them")]
    Unknown(String),
    /// No proposal has the name.
    #[error("no proposed answer is called {0:?}; `replydesk answers propose` lists them")]
    NotProposed(String),
    /// Another answer has the name.
    #[error("there is already an answer called {0:?}; choose another name, or edit that one")]
    Taken(String),
    /// Another answer has the text.
    #[error("the approved answer {0:?} already says this")]
    Repeated(String),
    /// The desk has as many as it can.
    #[error("a desk can have {MOST_ANSWERS} approved answers at most; remove some first")]
    TooMany,
    /// There is no reply to propose.
    #[error("request {0} has no reply or draft of yours to propose; give --text-file FILE")]
    NoReply(super::RequestId),
}

/// An answer that is in force.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Approval {
    /// Its number among the corrections.
    pub id: CorrectionId,
    /// What operators call it.
    pub name: String,
    /// Its text, with markers for its slots.
    pub text: String,
    /// Requests that it answers.
    pub examples: Vec<String>,
    /// Who approved it.
    pub approved_by: String,
    /// When.
    pub approved_at: Timestamp,
    /// Whether it may be called ready.
    pub trusted: bool,
    /// What has become of it.
    #[serde(flatten)]
    pub record: TrackRecord,
}

/// What has become of an answer since it was approved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct TrackRecord {
    /// How often it was sent as it was, or with only its slots filled.
    pub sent_unchanged: u32,
    /// How often it was changed and then sent.
    pub edited: u32,
    /// How often it was recommended, and something else was done.
    pub passed_over: u32,
    /// How often it was flagged as bad.
    pub flagged: u32,
    /// How often trainers rated it.
    pub rated: u32,
    /// Their mean rating, from 0 to 3.
    pub rating: Option<f32>,
}

/// What approving some answers did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Approved {
    /// New answers.
    pub added: usize,
    /// Answers that got a new text or new examples.
    pub updated: usize,
    /// Answers that were there already.
    pub unchanged: usize,
}

/// Approves and changes answers.
#[derive(Clone, Debug)]
pub struct Approvals {
    pub(super) store: Store,
    pub(super) operator: String,
}

/// The answers among some corrections, with no track records.
fn approvals(entries: Vec<CorrectionEntry>) -> Vec<Approval> {
    let approval = |entry: CorrectionEntry| {
        let Correction::Write { name, reply, examples, date } = entry.content else { return None };
        Some(Approval {
            id: entry.id,
            name,
            text: reply,
            examples,
            approved_by: entry.operator,
            approved_at: date,
            trusted: entry.distrusted_at.is_none(),
            record: TrackRecord::default(),
        })
    };
    with_names(entries)
        .into_iter()
        .filter(CorrectionEntry::is_in_force)
        .filter_map(approval)
        .collect()
}

/// The names of those answers among some corrections that are never to be called ready.
pub(super) fn distrusted(entries: &[CorrectionEntry]) -> Vec<String> {
    let name = |entry: &CorrectionEntry| match &entry.content {
        Correction::Write { name, .. } => entry.distrusted_at.map(|_| name.clone()),
        _ => None,
    };
    entries.iter().filter_map(name).collect()
}

/// If a correction writes an answer, checks its name or gives it one.
pub(super) async fn name_answer(
    transaction: &mut Transaction,
    correction: &mut Correction,
) -> Result<()> {
    if let Correction::Write { name, reply, .. } = correction {
        let answer =
            NewAnswer { name: name.clone(), text: reply.clone(), examples: Vec::new() }.tidied()?;
        let all = approvals(transaction.corrections().await?);
        if let Some(holder) = named(&all, &answer.name) {
            return Err(ApprovalError::Taken(holder.name.clone()).into());
        }
        (*name, *reply) = (answer.free_name(&all), answer.text);
    }
    Ok(())
}

fn named<'a>(all: &'a [Approval], name: &str) -> Option<&'a Approval> {
    let name = folded(name);
    all.iter().find(|one| one.name.to_lowercase() == name)
}

fn known<'a>(all: &'a [Approval], name: &str) -> Result<&'a Approval, ApprovalError> {
    named(all, name).ok_or_else(|| ApprovalError::Unknown(name.to_owned()))
}

impl NewAnswer {
    /// Checks each part, and writes other systems' placeholders as markers where they are known.
    pub fn tidied(self) -> Result<Self> {
        let mut text = part(&self.text, "answer", LONGEST_TEXT)?;
        for (bytes, kind) in placeholders(&text).into_iter().rev() {
            kind.into_iter().for_each(|kind| text.replace_range(bytes.clone(), kind.marker()));
        }
        let name = match printable::line(&printable::cleaned(&self.name), usize::MAX) {
            name if name.is_empty() => name,
            name => part(&name, "name", LONGEST_NAME)?,
        };
        let examples =
            self.examples.iter().filter(|one| !printable::cleaned(one).trim().is_empty());
        let examples = examples.map(|example| part(example, "example", LONGEST_TEXT));
        let examples: Vec<_> = examples.collect::<Result<_, _>>()?;
        if examples.len() > MOST_EXAMPLES {
            return Err(super::CorrectionError::Examples.into());
        }
        Ok(Self { name, text, examples })
    }

    /// Its name, or else one from its text, that none of these answers has.
    fn free_name(&self, all: &[Approval]) -> String {
        let is_taken = |name: &str| named(all, name).is_some();
        if self.name.is_empty() {
            name_for(&self.text, is_taken)
        } else {
            numbered(&self.name, is_taken)
        }
    }
}

impl Approval {
    fn content(&self) -> Correction {
        let Self { name, text, examples, approved_at, .. } = self.clone();
        Correction::Write { name, reply: text, examples, date: approved_at }
    }

    /// Its track record, its text and its examples.
    pub fn document(&self) -> Document {
        let TrackRecord { sent_unchanged, edited, passed_over, flagged, rated, rating } =
            self.record;
        let mut document = Document::default();
        document.heading(&self.name);
        let mean = rating.map(|mean| format!(", on average {mean:.1} of 3")).unwrap_or_default();
        document.remark(format!(
            "Sent unchanged {sent_unchanged}, edited {edited}, passed over {passed_over}, flagged {flagged}, rated {rated}{mean}"
        ));
        if !self.trusted {
            let warning =
                "Its track record has fallen, so it is never ready. Edit it, or approve it again.";
            document.text(Tone::Bad.of(warning));
        }
        write_answer(&mut document, &self.text, &self.examples);
        document
    }
}

fn write_answer(document: &mut Document, text: &str, examples: &[String]) {
    document.beside("  ", text);
    for example in examples {
        let example = printable::excerpt(example, EXAMPLE_CHARACTERS);
        document.beside(Tone::Accent.of("  For: "), Tone::Faint.of(example));
    }
}

impl Approved {
    /// What to tell the trainer.
    pub fn message(self) -> String {
        let Self { added, updated, unchanged } = self;
        format!(
            "Approved {}; {updated} updated, {unchanged} already there.",
            count(added, "answer")
        )
    }
}

impl Approvals {
    /// Every approved answer with its track record, in order of name.
    pub async fn list(&self) -> Result<Vec<Approval>> {
        let mut all = approvals(self.store.corrections().await?);
        let (usages, ratings) =
            (self.store.answer_usages().await?, self.store.answer_ratings().await?);
        for Approval { id, record, .. } in &mut all {
            let times =
                |usage| usages.iter().find(|it| (it.0, it.1) == (*id, usage)).map_or(0, |it| it.2);
            let scores = || ratings.iter().filter(|it| it.0 == *id).map(|it| f32::from(it.1));
            let rated = scores().count() as u32;
            *record = TrackRecord {
                sent_unchanged: times(Usage::Unchanged),
                edited: times(Usage::Edited),
                passed_over: times(Usage::PassedOver),
                flagged: times(Usage::Flagged),
                rated,
                rating: (rated > 0).then(|| scores().sum::<f32>() / rated as f32),
            };
        }
        all.sort_by_cached_key(|one| one.name.to_lowercase());
        Ok(all)
    }

    /// The approved answer with a name, in any case.
    pub async fn get(&self, name: &str) -> Result<Approval> {
        Ok(known(&self.list().await?, name)?.clone())
    }

    /// Approves answers, all or none. One whose text or name is there already updates that
    /// answer, and adds to its examples, so this is safe to repeat.
    pub async fn import(&self, answers: Vec<NewAnswer>) -> Result<Approved> {
        let mut transaction = self.store.begin().await?;
        let mut all = approvals(transaction.corrections().await?);
        let (mut done, mut seen) = (Approved::default(), Vec::new());
        for answer in answers {
            let mut answer = answer.tidied()?;
            if !answer.name.is_empty() {
                answer.name = numbered(&answer.name, |name| seen.contains(&folded(name)));
                seen.push(folded(&answer.name));
            }
            let same = all.iter().find(|one| one.text == answer.text).or(named(&all, &answer.name));
            let Some(old) = same.cloned() else {
                all.push(self.add_to(&mut transaction, answer, &all).await?);
                done.added += 1;
                continue;
            };
            answer.examples.retain(|example| !old.examples.contains(example));
            answer.examples.extend(old.examples.iter().cloned());
            answer.examples.truncate(MOST_EXAMPLES);
            if (&answer.text, &answer.examples) == (&old.text, &old.examples) {
                done.unchanged += 1;
                continue;
            }
            all.retain(|one| one.id != old.id);
            let answer = NewAnswer { name: old.name.clone(), ..answer };
            all.push(self.replace(&mut transaction, &old, answer, false).await?);
            done.updated += 1;
        }
        transaction.commit().await?;
        Ok(done)
    }

    /// Approves one new answer. If it was `proposed` with another text, that is settled too.
    pub async fn approve(
        &self,
        answer: NewAnswer,
        proposed: Option<&Proposal>,
    ) -> Result<Approval> {
        let answer = answer.tidied()?;
        let mut transaction = self.store.begin().await?;
        let all = approvals(transaction.corrections().await?);
        check_distinct(&answer, all.iter())?;
        if let Some(proposed) = proposed.filter(|proposed| proposed.text != answer.text) {
            self.reject_in(&mut transaction, proposed).await?;
        }
        let approval = self.add_to(&mut transaction, answer, &all).await?;
        transaction.commit().await?;
        Ok(approval)
    }

    /// Gives an answer a new name, text or examples. Only a new text begins a new track record.
    pub async fn edit(&self, name: &str, answer: NewAnswer) -> Result<Approval> {
        self.change(name, Some(answer.tidied()?)).await
    }

    /// Approves an answer again, so that it is trusted and begins a new track record.
    pub async fn renew(&self, name: &str) -> Result<Approval> {
        self.change(name, None).await
    }

    /// Takes an answer out of force. It is not proposed again until rejections are taken back.
    pub async fn remove(&self, name: &str) -> Result<Approval> {
        let mut transaction = self.store.begin().await?;
        let old = known(&approvals(transaction.corrections().await?), name)?.clone();
        transaction.undo_correction(old.id, &self.operator, Timestamp::now()).await?;
        let proposal =
            Proposal { name: old.name.clone(), text: old.text.clone(), ..Proposal::default() };
        self.reject_in(&mut transaction, &proposal).await?;
        transaction.commit().await?;
        Ok(old)
    }

    async fn change(&self, name: &str, answer: Option<NewAnswer>) -> Result<Approval> {
        let mut transaction = self.store.begin().await?;
        let all = approvals(transaction.corrections().await?);
        let (old, afresh) = (known(&all, name)?, answer.is_none());
        let mut answer = answer.unwrap_or_else(|| old.into());
        if answer.name.is_empty() {
            answer.name.clone_from(&old.name);
        }
        check_distinct(&answer, all.iter().filter(|one| one.id != old.id))?;
        let approval = self.replace(&mut transaction, old, answer, afresh).await?;
        transaction.commit().await?;
        Ok(approval)
    }

    async fn add_to(
        &self,
        transaction: &mut Transaction,
        answer: NewAnswer,
        all: &[Approval],
    ) -> Result<Approval> {
        if all.len() >= MOST_ANSWERS {
            return Err(ApprovalError::TooMany.into());
        }
        transaction.remove_proposal(&answer.text).await?;
        let mut approval = Approval {
            id: CorrectionId(0),
            name: answer.free_name(all),
            text: answer.text,
            examples: answer.examples,
            approved_by: self.operator.clone(),
            approved_at: Timestamp::now(),
            trusted: true,
            record: TrackRecord::default(),
        };
        let content = approval.content();
        approval.id =
            transaction.add_correction(&content, &self.operator, approval.approved_at).await?;
        Ok(approval)
    }

    async fn replace(
        &self,
        transaction: &mut Transaction,
        old: &Approval,
        answer: NewAnswer,
        afresh: bool,
    ) -> Result<Approval> {
        if afresh || answer.text != old.text {
            transaction.undo_correction(old.id, &self.operator, Timestamp::now()).await?;
            return self.add_to(transaction, answer, &[]).await;
        }
        let approval = Approval { name: answer.name, examples: answer.examples, ..old.clone() };
        transaction.rewrite_correction(old.id, &approval.content()).await?;
        Ok(approval)
    }
}

fn check_distinct<'a>(
    answer: &NewAnswer,
    others: impl Iterator<Item = &'a Approval>,
) -> Result<(), ApprovalError> {
    for other in others {
        if other.text == answer.text {
            return Err(ApprovalError::Repeated(other.name.clone()));
        } else if folded(&other.name) == folded(&answer.name) {
            return Err(ApprovalError::Taken(other.name.clone()));
        }
    }
    Ok(())
}

impl From<&Approval> for NewAnswer {
    fn from(Approval { name, text, examples, .. }: &Approval) -> Self {
        Self { name: name.clone(), text: text.clone(), examples: examples.clone() }
    }
}

impl Desk {
    /// The approved answer with a name, as the start of a reply to a request.
    pub fn approved_basis(&self, engine: &Engine, request: &Request, name: &str) -> Result<Basis> {
        let all = engine.approved_replies(&request.to_answer(), &self.seat())?;
        let found = all.into_iter().find(|(own, _)| folded(own) == folded(name));
        let (name, reply) = found.ok_or_else(|| ApprovalError::Unknown(name.to_owned()))?;
        Ok(Basis { reply, approved: Some(name), ..Basis::default() })
    }
}
