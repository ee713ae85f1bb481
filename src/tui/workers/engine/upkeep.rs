//! Keeps the worker's engine current: catching up with the log, retraining and encoding.

use super::{Message, Worker};
use crate::{
    desk::{Desk, DeskError, Freshness},
    suggest::{Engine, Stage},
    tui::{
        EncoderNews, EngineReport, EngineStatus, Event,
        workers::{encoder, in_background},
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Background {
    Idle,
    Running,
    /// It is not tried again in this shift, or it would fail after every reply.
    Failed,
}

impl Background {
    fn after<T>(outcome: &Result<T, DeskError>) -> Self {
        // The database may come back, and its worker then asks again.
        if matches!(outcome, Ok(_) | Err(DeskError::Store(_))) { Self::Idle } else { Self::Failed }
    }
}

impl Worker {
    pub(super) fn work_by(&mut self, desk: Desk) -> Result<(), DeskError> {
        let old = std::mem::replace(&mut self.desk, desk);
        self.is_outdated |= self.desk.training() != old.training();
        self.catch_up(true)
    }

    pub(super) fn open_saved_model(&mut self) -> Result<(), DeskError> {
        self.engine = self.runtime.block_on(self.desk.models().saved())?;
        self.may_propose = true;
        self.catch_up(true)
    }

    /// Learns what is new in the log, and starts retraining once enough is.
    pub(super) fn catch_up(&mut self, is_new_model: bool) -> Result<(), DeskError> {
        let Some(engine) = &mut self.engine else {
            self.start_training();
            return Ok(());
        };
        let (models, before) = (self.desk.models(), engine.position());
        let freshness = self.runtime.block_on(models.catch_up(engine))?;
        if freshness == Freshness::Superseded {
            self.engine = None;
            self.report(EngineReport::Withdrawn);
            return self.open_saved_model();
        }
        let learns = engine.position() > before;
        let is_corrected = engine.corrections() != self.corrections;
        engine.corrections().clone_into(&mut self.corrections);
        let (pairs, experiences) = (engine.pairs(), engine.experiences());
        let status =
            EngineStatus { pairs, experiences, can_estimate: engine.can_estimate(), is_new_model };
        self.may_lack_vectors |= is_new_model;
        if is_corrected {
            self.report(EngineReport::Withdrawn);
        }
        if learns || is_new_model || is_corrected {
            self.report(EngineReport::Learned(status));
        }
        if self.is_opening {
            return Ok(());
        }
        if freshness != Freshness::Current || self.is_outdated {
            self.start_training();
        } else if std::mem::take(&mut self.may_lack_vectors)
            && self.runtime.block_on(models.lacks_vectors())?
        {
            self.start_encoding(false);
        }
        Ok(())
    }

    /// The thread is not waited for: a model is swapped in whole, so quitting loses only work.
    fn start_training(&mut self) {
        if self.retraining != Background::Idle {
            return;
        }
        (self.retraining, self.is_outdated) = (Background::Running, false);
        self.report(EngineReport::Training(Some(Stage::Reading)));
        let (desk, outlet) = (self.desk.clone(), self.outlet.clone());
        let (runtime, worker) = (self.runtime.clone(), self.own.clone());
        in_background(move || {
            let progress =
                |stage| drop(outlet.send(Event::Engine(EngineReport::Training(Some(stage)))));
            let trained = runtime.block_on(desk.models().without_encoding().current(&progress));
            worker.0.send(Message::Trained(trained.map(Box::new))).ok();
        });
    }

    pub(super) fn adopt(
        &mut self,
        trained: Result<Box<Engine>, DeskError>,
    ) -> Result<(), DeskError> {
        self.report(EngineReport::Training(None));
        self.retraining = Background::after(&trained);
        self.engine = Some(*trained?);
        self.may_propose = true;
        self.catch_up(true)
    }

    pub(super) fn offer_encoder(&mut self) -> Result<(), DeskError> {
        if let Some(model) = self.runtime.block_on(self.desk.encoding().offer())? {
            self.report(EngineReport::Encoder(EncoderNews::Offered(model.megabytes())));
        }
        Ok(())
    }

    /// Takes one step, so that each better model is used as soon as it is there. Vectors are saved
    /// as they are made, so quitting loses a second of work.
    pub(super) fn start_encoding(&mut self, fetches: bool) {
        if self.encoding == Background::Running || (self.encoding == Background::Failed && !fetches)
        {
            return;
        }
        self.encoding = Background::Running;
        let (desk, outlet) = (self.desk.clone(), self.outlet.clone());
        let (runtime, worker) = (self.runtime.clone(), self.own.clone());
        in_background(move || {
            let done = runtime.block_on(encoder::step(&desk, fetches, &outlet));
            worker.0.send(Message::Encoded(done)).ok();
        });
    }

    pub(super) fn adopt_encoded(&mut self, done: Result<(), DeskError>) -> Result<(), DeskError> {
        self.report(EngineReport::Encoder(EncoderNews::Idle));
        self.encoding = Background::after(&done);
        done?;
        self.open_saved_model()
    }
}
