//! Keeps an engine in step with the store: open, catch up, retrain.
//!
//! These functions block while the engine works, so call them from a thread of their own.
//! A model's file is named after its checkpoint in the log. One whose checkpoint this database
//! never passed was trained on some other database, and is ignored.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use super::{CorrectionEntry, Result, at_path, create_private_folder, lock, open_shared, try_lock};
use crate::{
    files::share,
    records::LogPosition,
    store::{Checkpoint, Store},
    suggest::{Engine, ModelError, Stage, Training},
    text::Language,
};

type Progress<'a> = &'a (dyn Fn(Stage) + Sync);

/// Learning a pair costs as much as a suggestion, so any more are left to the retraining.
const MOST_CAUGHT_UP: usize = 1_000;
/// A history of up to this many pairs trains in about the time of a long catch-up.
const QUICKLY_TRAINED: usize = 1_000;
/// A model is of no use for a history that has grown this many times as large.
const OUTGROWN: usize = 10;
/// If so many trainings in the background have come to nothing, something here ends them.
const MOST_BACKGROUND_ATTEMPTS: u64 = 5;

pub(super) const TRAINING_LOCK: &str = "training.lock";
/// Has a byte for each background training that was started since a model was last saved.
const ATTEMPTS: &str = "attempts";

/// How an engine stands to the log, once it has caught up as far as is quick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// It knows every pair.
    Current,
    /// It can be used until a new model is trained.
    RetrainingDue {
        /// How many log entries it has left to that model.
        unlearned: usize,
    },
    /// It may know pairs that have been erased or taken back, and must not be used.
    Superseded,
}

/// A desk's saved models, and the engines made from them.
#[derive(Clone, Debug)]
pub struct Models {
    store: Store,
    folder: PathBuf,
    training: Training,
}

impl Models {
    pub(super) fn new(store: Store, folder: PathBuf, training: Training) -> Self {
        Self { store, folder, training }
    }

    /// Teaches an engine what was logged since its position, and says whether that is enough.
    /// This is the one place that chooses between catching up and retraining.
    pub async fn catch_up(&self, engine: &mut Engine) -> Result<Freshness> {
        let head = self.store.log_head().await?.position;
        let mut unlearned = usize::try_from(head.0 - engine.position().0).unwrap_or_default();
        if unlearned > 0 {
            if self.store.is_superseded(engine.position()).await? {
                return Ok(Freshness::Superseded);
            }
            if unlearned <= MOST_CAUGHT_UP {
                engine.learn(&self.store.logged_pairs(engine.position(), head).await?, head)?;
                unlearned = 0;
            }
            self.apply_corrections(engine).await?;
        }
        let is_due = unlearned > 0 || engine.wants_retraining(0);
        Ok(if is_due { Freshness::RetrainingDue { unlearned } } else { Freshness::Current })
    }

    /// An engine that knows every pair. If retraining is due, this waits for it.
    pub async fn current(&self, progress: Progress<'_>) -> Result<Engine> {
        if let Some(engine) = self.recent().await? {
            return Ok(engine);
        }
        let _training = self.lock()?;
        // Whoever held the lock may have just done the work.
        match self.recent().await? {
            Some(engine) => Ok(engine),
            None => self.train_and_save(progress).await,
        }
    }

    /// An engine to answer with now. It is trained first only if that is quick, or if no saved
    /// model is of use. Otherwise any retraining that is due is the caller's to start.
    pub async fn at_hand(&self, progress: Progress<'_>) -> Result<(Engine, Freshness)> {
        if let Some(mut engine) = self.saved().await? {
            let trained_on = engine.pairs();
            let freshness = self.catch_up(&mut engine).await?;
            let will_do = match freshness {
                Freshness::Current => true,
                Freshness::RetrainingDue { unlearned } => {
                    (QUICKLY_TRAINED..=trained_on * OUTGROWN)
                        .contains(&(engine.pairs() + unlearned))
                        && (self.attempts() < MOST_BACKGROUND_ATTEMPTS
                            || self.try_lock()?.is_none())
                }
                Freshness::Superseded => false,
            };
            if will_do {
                return Ok((engine, freshness));
            }
        }
        Ok((self.current(progress).await?, Freshness::Current))
    }

    /// Says whether a background training should be started, as none is running, and counts it.
    pub fn book_background_training(&self) -> Result<bool> {
        let Some(_training) = self.try_lock()? else { return Ok(false) };
        let path = self.folder.join(ATTEMPTS);
        at_path(&path, open_shared(&path)?.write_all(b"."))?;
        Ok(true)
    }

    /// Trains on every pair and saves the model, once any other training has ended.
    pub async fn train(&self, progress: Progress<'_>) -> Result<Engine> {
        let _training = self.lock()?;
        self.train_and_save(progress).await
    }

    /// The newest saved model as it was trained, unless there is none that can be used.
    pub async fn saved(&self) -> Result<Option<Engine>> {
        for (checkpoint, file) in self.files() {
            if self.store.has_passed(checkpoint).await?
                && !self.store.is_superseded(checkpoint.position).await?
            {
                match Engine::open(&file, &self.training) {
                    Ok(mut engine) => {
                        self.apply_corrections(&mut engine).await?;
                        return Ok(Some(engine));
                    }
                    Err(ModelError::Missing | ModelError::Damaged | ModelError::Outdated) => {}
                    Err(error) => return Err(error.into()),
                }
            }
        }
        Ok(None)
    }

    /// Whether a model has been saved that has learned further than an engine.
    pub fn has_newer_than(&self, engine: &Engine) -> bool {
        self.files().first().is_some_and(|(newest, _)| newest.position > engine.position())
    }

    /// The language in which the desk mostly writes. Any saved model knows it, however far behind.
    pub async fn language(&self, progress: Progress<'_>) -> Result<Language> {
        Ok(match self.saved().await? {
            Some(engine) if engine.can_estimate() => engine.language(),
            _ => self.current(progress).await?.language(),
        })
    }

    /// Gives an engine the corrections that are in force. A model's file never holds them.
    async fn apply_corrections(&self, engine: &mut Engine) -> Result<()> {
        let all: Vec<CorrectionEntry> = self.store.corrections().await?;
        let in_force = all.into_iter().filter(CorrectionEntry::is_in_force);
        engine.correct(&in_force.map(|entry| entry.content).collect::<Vec<_>>());
        Ok(())
    }

    /// The saved model, caught up, unless it has to be trained again.
    async fn recent(&self) -> Result<Option<Engine>> {
        let Some(mut engine) = self.saved().await? else { return Ok(None) };
        Ok((self.catch_up(&mut engine).await? == Freshness::Current).then_some(engine))
    }

    async fn train_and_save(&self, progress: Progress<'_>) -> Result<Engine> {
        let head = self.store.log_head().await?;
        let pairs = self.store.logged_pairs(LogPosition(0), head.position).await?;
        let mut engine = Engine::train(&pairs, head.position, &self.training, progress)?;
        let file = self.folder.join(format!("{}-{}.model", head.position.0, head.stamp));
        engine.save(&file)?;
        share(&file);
        tracing::info!(pairs = pairs.len(), position = head.position.0, "trained a model");
        let others =
            self.files().into_iter().map(|(_, other)| other).filter(|other| *other != file);
        for old in others.chain([self.folder.join(ATTEMPTS)]) {
            // Some systems refuse while another seat has it open; a later training tries again.
            fs::remove_file(old).ok();
        }
        self.apply_corrections(&mut engine).await?;
        Ok(engine)
    }

    fn attempts(&self) -> u64 {
        self.folder.join(ATTEMPTS).metadata().map_or(0, |file| file.len())
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Waits for any training to end, and keeps another from starting.
    pub(super) fn lock(&self) -> Result<File> {
        create_private_folder(&self.folder)?;
        lock(&self.folder.join(TRAINING_LOCK))
    }

    pub(super) fn try_lock(&self) -> Result<Option<File>> {
        create_private_folder(&self.folder)?;
        try_lock(&self.folder.join(TRAINING_LOCK))
    }

    /// The newest first.
    pub(super) fn files(&self) -> Vec<(Checkpoint, PathBuf)> {
        let checkpoint = |name: &str| {
            let (position, stamp) = name.strip_suffix(".model")?.split_once('-')?;
            let position = LogPosition(position.parse().ok()?);
            Some(Checkpoint { position, stamp: stamp.parse().ok()? })
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut models: Vec<_> = entries
            .filter_map(|entry| Some((checkpoint(entry.file_name().to_str()?)?, entry.path())))
            .collect();
        models.sort_unstable_by(|a, b| b.cmp(a));
        models
    }
}
