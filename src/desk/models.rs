//! Keeps an engine in step with the store: open, catch up, retrain.
//!
//! These functions block while the engine works, so call them from a thread of their own.
//! A model's file is named after its checkpoint in the log. One whose checkpoint this database
//! never passed was trained on some other database, and is ignored. Each encoder has a file of its
//! own, as has matching by words, so seats that differ in this never train over each other.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;

use super::{
    CorrectionEntry, Encoded, Encoding, Result,
    approvals::{distrusted, with_names},
    at_path, create_private_folder,
    encoding::{encode_pairs, is_encoded},
    lock, open_shared, try_lock,
};
use crate::{
    encoder::Embeddings,
    files::share,
    records::{LogPosition, Pair},
    store::{Checkpoint, Store},
    suggest::{Engine, ModelError, Stage, Training},
    text::Language,
};

type Progress<'a> = &'a (dyn Fn(Stage) + Sync);

/// Learning a pair costs as much as a suggestion, so any more are left to the retraining.
const MOST_CAUGHT_UP: usize = 400;
/// A history of up to this many pairs is trained sooner than it is worth putting off.
const QUICKLY_TRAINED: usize = 1_000;
/// So many pairs are encoded in a second or two, for which a command may wait.
const QUICKLY_ENCODED: usize = 400;
/// Meaning is used once so many pairs have their vectors, or half of a smaller history.
const FIRST_ENCODED: usize = 3_000;
/// A model is of no use for a history that has grown this many times as large.
const OUTGROWN: usize = 10;
/// If so many trainings in the background have come to nothing, something here ends them.
const MOST_BACKGROUND_ATTEMPTS: u64 = 5;

pub(super) const TRAINING_LOCK: &str = "training.lock";
/// Has a byte for each background training that was started since a model was last saved.
const ATTEMPTS: &str = "attempts";
const REHEARSALS: &str = "rehearsals";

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

/// A saved model, as its name describes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ModelFile {
    pub checkpoint: Checkpoint,
    /// The id of its encoder, and how many of its pairs had no vectors yet.
    encoder: Option<(u64, usize)>,
    pub path: PathBuf,
}

impl ModelFile {
    fn new(folder: &Path, checkpoint: Checkpoint, encoder: Option<(u64, usize)>) -> Self {
        let meaning = encoder.map(|(id, unencoded)| format!("-{id:016x}-{unencoded}"));
        let Checkpoint { position, stamp } = checkpoint;
        let name = format!("{}-{stamp}{}.model", position.0, meaning.unwrap_or_default());
        Self { checkpoint, encoder, path: folder.join(name) }
    }

    fn at(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(".model")?;
        let (position, stamp, encoder) = match name.split('-').collect::<Vec<_>>()[..] {
            [position, stamp] => (position, stamp, None),
            [position, stamp, id, unencoded] => (
                position,
                stamp,
                Some((u64::from_str_radix(id, 16).ok()?, unencoded.parse().ok()?)),
            ),
            _ => return None,
        };
        let position = LogPosition(position.parse().ok()?);
        Some(Self {
            checkpoint: Checkpoint { position, stamp: stamp.parse().ok()? },
            encoder,
            path,
        })
    }

    /// Where the rehearsals of the pairs since its training are kept.
    fn rehearsals(&self) -> PathBuf {
        self.path.with_extension(REHEARSALS)
    }

    fn is_made_with(&self, embeddings: Option<&Embeddings>) -> bool {
        self.encoder.map(|(id, _)| id) == embeddings.map(Embeddings::id)
    }
}

/// A desk's saved models, and the engines made from them.
#[derive(Clone, Debug)]
pub struct Models {
    store: Store,
    folder: PathBuf,
    /// Without the encoder, which `encoding` supplies.
    training: Training,
    encoding: Encoding,
    /// A training encodes the pairs that lack vectors only if there are no more than this.
    most_encoded: usize,
}

impl Models {
    pub(super) fn new(
        store: Store,
        folder: PathBuf,
        training: Training,
        encoding: Encoding,
    ) -> Self {
        Self { store, folder, training, encoding, most_encoded: QUICKLY_ENCODED }
    }

    /// The same, for a caller that has [`Models::encode_more`] do all encoding in the background.
    pub fn without_encoding(self) -> Self {
        Self { most_encoded: 0, ..self }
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
            let is_quick = unlearned <= QUICKLY_ENCODED
                || (unlearned <= MOST_CAUGHT_UP && self.encoding.embeddings().await?.is_none());
            if is_quick {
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
            if engine.pairs() <= self.most_encoded
                && freshness == Freshness::Current
                && self.lacks_vectors().await?
            {
                return Ok((self.train(progress).await?, Freshness::Current));
            }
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

    /// The newest saved model as it was trained, unless there is none that can be used. A seat
    /// with an encoder makes do with a model that goes by words until it has one of its own.
    pub async fn saved(&self) -> Result<Option<Engine>> {
        let (files, embeddings) = self.usable_files().await?;
        let training = Training { embeddings, ..self.training.clone() };
        for file in files {
            match Engine::open(&file.path, &training) {
                Ok(mut engine) => {
                    engine.keep_rehearsals(file.rehearsals());
                    self.apply_corrections(&mut engine).await?;
                    return Ok(Some(engine));
                }
                Err(ModelError::Missing | ModelError::Damaged | ModelError::Outdated) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    /// Whether a model has been saved that has learned further than an engine.
    pub async fn has_newer_than(&self, engine: &Engine) -> Result<bool> {
        let newest = self.usable_files().await?.0.into_iter().next();
        Ok(newest.is_some_and(|file| file.checkpoint.position > engine.position()))
    }

    /// How many pairs the saved model knows by their words only, if it uses this seat's encoder.
    pub async fn unencoded(&self) -> Result<Option<usize>> {
        let newest = self.usable_files().await?.0.into_iter().next();
        Ok(newest.and_then(|file| Some(file.encoder?.1)))
    }

    /// Whether this seat has an encoder, and no model yet in which every pair has its vectors.
    pub async fn lacks_vectors(&self) -> Result<bool> {
        Ok(self.encoding.embeddings().await?.is_some() && self.unencoded().await? != Some(0))
    }

    /// Gives every pair its vectors, on all cores, once any other process has done its part.
    pub async fn encode_all(&self, progress: Encoded<'_>) -> Result<()> {
        let Some(embeddings) = self.encoding.embeddings_afresh().await? else { return Ok(()) };
        let _encoding = self.encoding.lock()?;
        self.encoding.encode(&embeddings, usize::MAX, None, progress).await
    }

    /// Takes the next step towards a model that [lacks no vectors](Self::lacks_vectors): first one
    /// with the newest pairs encoded, and then one with all. It leaves half of the cores free.
    pub async fn encode_more(&self, progress: Encoded<'_>) -> Result<()> {
        let Some(embeddings) = self.encoding.embeddings_afresh().await? else { return Ok(()) };
        let _encoding = self.encoding.lock()?;
        let most = match self.unencoded().await? {
            Some(0) => return Ok(()),
            Some(_) => usize::MAX,
            None => FIRST_ENCODED,
        };
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().div_ceil(2));
        self.encoding.encode(&embeddings, most, pool.build().ok().as_ref(), progress).await?;
        self.train(&|_| {}).await.map(drop)
    }

    /// How to train on these pairs now: with the encoder if enough of them have their vectors.
    pub async fn training(&self, pairs: &[Pair]) -> Result<Training> {
        let embeddings = self.encoder_for(pairs).await?.map(|(embeddings, _)| embeddings);
        Ok(Training { embeddings, ..self.training.clone() })
    }

    /// The encoder to train with, and how many of the pairs it has yet to encode.
    async fn encoder_for(&self, pairs: &[Pair]) -> Result<Option<(Arc<Embeddings>, usize)>> {
        let Some(embeddings) = self.encoding.embeddings_afresh().await? else { return Ok(None) };
        embeddings.refresh();
        let mut unencoded: Vec<_> =
            pairs.par_iter().filter(|p| !is_encoded(&embeddings, p)).collect();
        if unencoded.len() <= self.most_encoded {
            encode_pairs(&embeddings, unencoded.drain(..))?;
        }
        let is_enough = pairs.len() - unencoded.len() >= FIRST_ENCODED.min(pairs.len().div_ceil(2));
        Ok(is_enough.then_some((embeddings, unencoded.len())))
    }

    /// The files that this seat may use, the newest first, and the encoder that they need.
    async fn usable_files(&self) -> Result<(Vec<ModelFile>, Option<Arc<Embeddings>>)> {
        let embeddings = self.encoding.embeddings().await?;
        let (mut by_meaning, mut by_words) = (Vec::new(), Vec::new());
        for file in self.files() {
            let list = match file.encoder {
                None => &mut by_words,
                Some(_) if file.is_made_with(embeddings.as_deref()) => &mut by_meaning,
                Some(_) => continue,
            };
            if self.store.has_passed(file.checkpoint).await?
                && !self.store.is_superseded(file.checkpoint.position).await?
            {
                list.push(file);
            }
        }
        Ok(if by_meaning.is_empty() { (by_words, None) } else { (by_meaning, embeddings) })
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
        let mut all = with_names(self.store.corrections().await?);
        all.retain(CorrectionEntry::is_in_force);
        engine.distrust(distrusted(&all));
        let in_force = all.into_iter();
        engine.correct(&in_force.map(|entry| entry.content).collect::<Vec<_>>())?;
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
        let (embeddings, unencoded) = self.encoder_for(&pairs).await?.unzip();
        let file = ModelFile::new(
            &self.folder,
            head,
            embeddings.as_ref().map(|it| it.id()).zip(unencoded),
        );
        let training = Training { embeddings, ..self.training.clone() };
        let mut engine = Engine::train(&pairs, head.position, &training, progress)?;
        engine.save(&file.path)?;
        share(&file.path);
        tracing::info!(
            pairs = pairs.len(),
            unencoded,
            position = head.position.0,
            "trained a model"
        );
        // An older model with this seat's encoder would be preferred to a new one by words.
        let own = self.encoding.embeddings().await?;
        let is_replaced = |other: &ModelFile| {
            other.is_made_with(training.embeddings.as_deref()) || other.is_made_with(own.as_deref())
        };
        let others = self.files().into_iter().filter(|other| *other != file && is_replaced(other));
        let others = others.map(|other| other.path);
        for old in others.chain([self.folder.join(ATTEMPTS)]) {
            // Some systems refuse while another seat has it open; a later training tries again.
            fs::remove_file(old).ok();
        }
        let is_stale = |path: &PathBuf| {
            path.extension().is_some_and(|it| it == REHEARSALS)
                && (*path == file.rehearsals() || !path.with_extension("model").exists())
        };
        self.paths().filter(is_stale).for_each(|path| drop(fs::remove_file(path)));
        engine.keep_rehearsals(file.rehearsals());
        self.apply_corrections(&mut engine).await?;
        Ok(engine)
    }

    fn attempts(&self) -> u64 {
        self.folder.join(ATTEMPTS).metadata().map_or(0, |file| file.len())
    }

    pub(super) fn encoding(&self) -> &Encoding {
        &self.encoding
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
    pub(super) fn files(&self) -> Vec<ModelFile> {
        let mut models: Vec<_> = self.paths().filter_map(ModelFile::at).collect();
        models.sort_unstable_by(|a, b| b.cmp(a));
        models
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}
