//! Keeps an engine in step with the store: open, catch up, retrain.
//!
//! These functions block while the engine works, so call them from a thread of their own.
//! A model's file is named after its checkpoint in the log. One whose checkpoint this database
//! never passed was trained on some other database, and is ignored.

use std::{fs, path::PathBuf};

use super::{Desk, Request, Result, create_private_folder, lock};
use crate::{
    files::share,
    records::{LogPosition, Method, Pair},
    store::Checkpoint,
    suggest::{Engine, Hold, ModelError, Readiness, Reply, Stage, Suggestion},
    text::Language,
};

type Progress<'a> = &'a (dyn Fn(Stage) + Sync);

impl Desk {
    /// Every learned pair, in log order.
    pub async fn pairs(&self) -> Result<Vec<Pair>> {
        Ok(self.store.logged_pairs(LogPosition(0), LogPosition(i64::MAX)).await?)
    }

    /// An engine that knows every pair. It is trained if no saved one is recent enough.
    pub async fn engine(&self, progress: Progress<'_>) -> Result<Engine> {
        if let Some(engine) = self.recent_engine().await? {
            return Ok(engine);
        }
        let _training = self.lock_training()?;
        // Whoever held the lock may have just done the work.
        match self.recent_engine().await? {
            Some(engine) => Ok(engine),
            None => self.train_and_save(progress).await,
        }
    }

    /// Trains on every pair and saves the model, once any other training has ended.
    pub async fn train(&self, progress: Progress<'_>) -> Result<Engine> {
        let _training = self.lock_training()?;
        self.train_and_save(progress).await
    }

    /// The newest saved model as it was trained, unless there is none that can be used.
    pub async fn saved_engine(&self) -> Result<Option<Engine>> {
        let removal = self.store.last_removal().await?;
        for (checkpoint, file) in self.saved_models() {
            if checkpoint.position >= removal && self.store.has_passed(checkpoint).await? {
                match Engine::open(&file, &self.training()) {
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

    /// How many log entries an engine has yet to learn.
    pub async fn unlearned(&self, engine: &Engine) -> Result<usize> {
        let head = self.store.log_head().await?.position;
        Ok(usize::try_from(head.0 - engine.position().0).unwrap_or_default())
    }

    /// Teaches an engine what was logged since its position, or replaces it if pairs were removed.
    pub async fn catch_up(&self, engine: &mut Engine) -> Result<()> {
        if !self.teach(engine).await? {
            *engine = self.engine(&|_| {}).await?;
        }
        Ok(())
    }

    /// Whether an engine may know pairs that have since been erased or taken back.
    pub async fn is_superseded(&self, engine: &Engine) -> Result<bool> {
        Ok(self.store.last_removal().await? > engine.position())
    }

    /// Says false, and teaches nothing, if the engine may know pairs that have been removed.
    async fn teach(&self, engine: &mut Engine) -> Result<bool> {
        let head = self.store.log_head().await?.position;
        if head > engine.position() {
            if self.is_superseded(engine).await? {
                return Ok(false);
            }
            engine.learn(&self.store.logged_pairs(engine.position(), head).await?, head)?;
            self.apply_corrections(engine).await?;
        }
        Ok(true)
    }

    /// The language in which the desk mostly writes. Any saved model knows it, however far behind.
    pub async fn language(&self, progress: Progress<'_>) -> Result<Language> {
        Ok(match self.saved_engine().await? {
            Some(engine) if engine.can_estimate() => engine.language(),
            _ => self.engine(progress).await?.language(),
        })
    }

    /// The candidates for a request in the queue.
    pub fn suggest(&self, engine: &Engine, request: &Request) -> Result<Suggestion> {
        let mut suggestion = engine.suggest(&request.inquiry, &self.seat())?;
        // The engine cannot know that this very request has had its reply, as on a follow-up.
        if request.replies > 0 {
            for reply in suggestion.candidates.iter_mut().filter_map(|one| one.reply.as_mut()) {
                reply.general_holds.push(Hold::Repeat);
            }
            suggestion.wording = None;
            if suggestion.is_ready() {
                suggestion.readiness = Readiness::Held;
            }
        }
        Ok(suggestion)
    }

    async fn recent_engine(&self) -> Result<Option<Engine>> {
        let Some(mut engine) = self.saved_engine().await? else { return Ok(None) };
        if engine.wants_retraining(self.unlearned(&engine).await?) {
            return Ok(None);
        }
        Ok(self.teach(&mut engine).await?.then_some(engine))
    }

    async fn train_and_save(&self, progress: Progress<'_>) -> Result<Engine> {
        let head = self.store.log_head().await?;
        let pairs = self.store.logged_pairs(LogPosition(0), head.position).await?;
        let mut engine = Engine::train(&pairs, head.position, &self.training(), progress)?;
        let file = self.models_folder().join(format!("{}-{}.model", head.position.0, head.stamp));
        engine.save(&file)?;
        share(&file);
        for (_, old) in self.saved_models().into_iter().filter(|(_, other)| *other != file) {
            // Some systems refuse while another seat has it open; a later training tries again.
            fs::remove_file(old).ok();
        }
        self.apply_corrections(&mut engine).await?;
        Ok(engine)
    }

    pub(super) fn models_folder(&self) -> PathBuf {
        self.folder.join("models")
    }

    pub(super) fn lock_training(&self) -> Result<fs::File> {
        create_private_folder(&self.models_folder())?;
        lock(&self.models_folder().join("training.lock"))
    }

    /// The newest first.
    pub(super) fn saved_models(&self) -> Vec<(Checkpoint, PathBuf)> {
        let checkpoint = |name: &str| {
            let (position, stamp) = name.strip_suffix(".model")?.split_once('-')?;
            let position = LogPosition(position.parse().ok()?);
            Some(Checkpoint { position, stamp: stamp.parse().ok()? })
        };
        let entries = fs::read_dir(self.models_folder()).into_iter().flatten().flatten();
        let mut models: Vec<_> = entries
            .filter_map(|entry| Some((checkpoint(entry.file_name().to_str()?)?, entry.path())))
            .collect();
        models.sort_unstable_by(|a, b| b.cmp(a));
        models
    }
}

impl Suggestion {
    /// The first method listed before this one whose candidate has the same text.
    pub fn same_as(&self, method: Method) -> Option<Method> {
        let text = |method| self.candidate(method).reply.as_ref().map(Reply::text);
        let own = text(method)?;
        Method::ALL[..method.index()].iter().copied().find(|&one| text(one).as_ref() == Some(&own))
    }
}
