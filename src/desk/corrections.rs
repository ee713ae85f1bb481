//! Making and undoing corrections. Engines take them up from the log, as they do pairs.

use jiff::{Timestamp, tz::TimeZone};

use super::{
    CorrectionId, Freshness, Result, Trainer,
    approvals::{name_answer, with_names},
    when,
};
use crate::{
    document::{Document, Tone},
    printable::{self, count},
    store::StoredCorrection,
    suggest::{Correction, Engine},
};

/// The longest wording or example, and the longest fact, in characters.
pub(super) const LONGEST_TEXT: usize = 20_000;
const LONGEST_VALUE: usize = 500;
pub(super) const MOST_EXAMPLES: usize = 100;

/// A correction, with who made it and who undid it.
pub type CorrectionEntry = StoredCorrection<Correction>;

/// Why a correction was not made or undone.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CorrectionError {
    /// One of its parts has no text.
    #[error("the {0} is empty; type it in")]
    Empty(&'static str),
    /// One of its parts is too long.
    #[error("the {0} can have {1} characters at most; shorten it")]
    TooLong(&'static str, usize),
    /// A written answer has no example, or too many.
    #[error(
        "give from 1 to {MOST_EXAMPLES} example requests, so that it is known when to offer it"
    )]
    Examples,
    /// A fact would be replaced by itself.
    #[error("the new fact is the same as the old one")]
    Unchanged,
    /// The same is in force.
    #[error("correction {0} already says this")]
    Repeated(CorrectionId),
    /// It would have no effect, which points to a slip of the keys.
    #[error(
        "that would change no reply that the desk can suggest; copy a whole sentence or a whole value from a suggestion"
    )]
    NoEffect,
    /// There is nothing to undo.
    #[error("no correction {0} is in force; `replydesk correct list` lists them")]
    NotInForce(CorrectionId),
}

/// A correction that has just been made.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Corrected {
    /// Its number.
    pub id: CorrectionId,
    /// How many past replies it bears on. None for a written answer.
    pub replies: Option<usize>,
}

impl Corrected {
    /// What to tell the trainer.
    pub fn message(&self) -> String {
        let reach = self.replies.map(|replies| format!(", for {}", count(replies, "past reply")));
        format!("Correction {} is in force{}.", self.id, reach.unwrap_or_default())
    }
}

impl Trainer {
    /// Every correction, undone or not, oldest first.
    pub async fn corrections(&self) -> Result<Vec<CorrectionEntry>> {
        Ok(with_names(self.store.corrections().await?))
    }

    /// Puts a correction in force at every seat, and in this engine at once.
    pub async fn correct(&self, engine: &mut Engine, correction: Correction) -> Result<Corrected> {
        let mut correction = tidied(correction)?;
        self.catch_up(engine).await?;
        // Only the newest counts: pinning a wording again after another is a real change.
        let newest = self.corrections().await?.into_iter().rfind(CorrectionEntry::is_in_force);
        if let Some(same) = newest.filter(|entry| says_the_same(&entry.content, &correction)) {
            return Err(CorrectionError::Repeated(same.id).into());
        }
        let is_written = matches!(correction, Correction::Write { .. });
        let replies = (!is_written).then(|| engine.touches(&correction));
        if replies == Some(0) {
            return Err(CorrectionError::NoEffect.into());
        }
        let mut transaction = self.store.begin().await?;
        name_answer(&mut transaction, &mut correction).await?;
        let id = transaction.add_correction(&correction, &self.operator, Timestamp::now()).await?;
        transaction.commit().await?;
        self.catch_up(engine).await?;
        Ok(Corrected { id, replies })
    }

    /// Takes a correction out of force.
    pub async fn undo_correction(&self, id: CorrectionId) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        if !transaction.undo_correction(id, &self.operator, Timestamp::now()).await? {
            return Err(CorrectionError::NotInForce(id).into());
        }
        Ok(transaction.commit().await?)
    }

    /// Whether the screen should open on the answers: nobody has looked through them since the
    /// first import, and no customer is waiting.
    pub async fn awaits_first_review(&self) -> Result<bool> {
        Ok(self.store.has_unseen_answers().await? && self.store.counts().await?.open == 0)
    }

    /// Notes that someone has looked through the answers.
    pub async fn end_first_review(&self) -> Result<()> {
        if self.store.has_unseen_answers().await? {
            let mut transaction = self.store.begin().await?;
            transaction.mark_answers_seen().await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// A correction is judged against every pair, so this waits for a retraining if it must.
    async fn catch_up(&self, engine: &mut Engine) -> Result<()> {
        match self.models.catch_up(engine).await? {
            Freshness::Current | Freshness::RetrainingDue { unlearned: 0 } => {}
            _ => *engine = self.models.current(&|_| {}).await?,
        }
        Ok(())
    }
}

impl CorrectionEntry {
    /// Whether it has not been undone.
    pub fn is_in_force(&self) -> bool {
        self.undone_at.is_none()
    }

    /// What it does, as a verb and its object.
    pub fn gist(&self) -> (&'static str, String) {
        match &self.content {
            Correction::Retire { text } => ("retire", text.clone()),
            Correction::Pin { text } => ("pin", text.clone()),
            Correction::Replace { old, new } => ("replace", format!("{old} → {new}")),
            Correction::Private { value } => ("private", value.clone()),
            Correction::Own { value } => ("own", value.clone()),
            Correction::Write { name, reply, .. } => ("write", format!("{name}: {reply}")),
        }
    }

    /// All that is known of it.
    pub fn document(&self, zone: &TimeZone) -> Document {
        let (mut document, (verb, object)) = (Document::default(), self.gist());
        let made_at = when::minute(self.made_at, zone);
        document
            .heading(format!("Correction {}: {verb}, by {}, {made_at}", self.id, self.operator));
        if let (Some(operator), Some(time)) = (&self.undone_by, self.undone_at) {
            document
                .text(Tone::Bad.of(format!("Undone by {operator}, {}", when::minute(time, zone))));
        }
        document.beside("  ", object);
        if let Correction::Write { examples, .. } = &self.content {
            for example in examples {
                document.beside(Tone::Faint.of("  For: "), example);
            }
        }
        document
    }
}

fn says_the_same(one: &Correction, other: &Correction) -> bool {
    match (one, other) {
        (
            Correction::Write { reply, examples, .. },
            Correction::Write { reply: other_reply, examples: other_examples, .. },
        ) => (reply, examples) == (other_reply, other_examples),
        _ => one == other,
    }
}

/// A text without stray spaces and control characters, unless it is empty or too long.
pub(super) fn part(
    text: &str,
    name: &'static str,
    longest: usize,
) -> Result<String, CorrectionError> {
    match printable::cleaned(text).trim() {
        "" => Err(CorrectionError::Empty(name)),
        text if text.chars().count() > longest => Err(CorrectionError::TooLong(name, longest)),
        text => Ok(text.to_owned()),
    }
}

/// Checks and cleans each part.
fn tidied(correction: Correction) -> Result<Correction, CorrectionError> {
    let wording = |text: &str| part(text, "wording", LONGEST_TEXT);
    let fact = |text: &str, name| part(text, name, LONGEST_VALUE);
    Ok(match correction {
        Correction::Retire { text } => Correction::Retire { text: wording(&text)? },
        Correction::Pin { text } => Correction::Pin { text: wording(&text)? },
        Correction::Private { value } => Correction::Private { value: fact(&value, "value")? },
        Correction::Own { value } => Correction::Own { value: fact(&value, "value")? },
        Correction::Replace { old, new } => {
            match (fact(&old, "old fact")?, fact(&new, "new fact")?) {
                (old, new) if old == new => return Err(CorrectionError::Unchanged),
                (old, new) => Correction::Replace { old, new },
            }
        }
        Correction::Write { name, reply, mut examples, date } => {
            let reply = part(&reply, "answer", LONGEST_TEXT)?;
            examples.retain(|example| !example.trim().is_empty());
            if !(1..=MOST_EXAMPLES).contains(&examples.len()) {
                return Err(CorrectionError::Examples);
            }
            let examples = examples.iter().map(|example| part(example, "example", LONGEST_TEXT));
            Correction::Write { name, reply, examples: examples.collect::<Result<_, _>>()?, date }
        }
    })
}
