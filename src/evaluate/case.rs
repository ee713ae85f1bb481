//! One request, answered and scored against the reply that was really sent.

use super::typist::{Keystrokes, type_out};
use crate::{
    records::{Method, Pair},
    suggest::{Engine, Estimates, Estimator, Hold, ModelError, Reply, Seat, Selection},
    text::Overlap,
};

/// What only a replay measures.
pub(super) struct Extras {
    pub baselines: [Overlap; 3],
    pub keystrokes: Keystrokes,
}

pub(super) struct Case {
    /// Each method's real overlap, unless it was silent.
    pub real: [Option<Overlap>; 4],
    /// Whether each method was confident, with more than courtesies to say.
    pub covered: [bool; 4],
    pub weighted: Estimates,
    pub max: Estimates,
    /// What the operator would have been shown, under the desk's own settings.
    pub chosen: Option<Method>,
    pub estimated_precision: Option<f32>,
    pub ready: bool,
    pub holds: Vec<Hold>,
    pub extras: Option<Extras>,
}

impl Case {
    pub fn new(
        engine: &Engine,
        pair: &Pair,
        seat: &Seat,
        with_extras: bool,
    ) -> Result<Self, ModelError> {
        let seat = &Seat { now: pair.inquiry.date.unwrap_or(seat.now), ..seat.clone() };
        let estimators = [Estimator::Weighted, Estimator::Max]
            .map(|estimator| Selection { estimator, ..seat.selection });
        let type_reply = || {
            Ok::<_, ModelError>(type_out(&pair.response, &engine.completions(&pair.inquiry, seat)?))
        };
        let answer = || {
            let baselines =
                with_extras.then(|| engine.baselines(&pair.inquiry, seat)).transpose()?;
            Ok::<_, ModelError>((engine.reconsider(&pair.inquiry, seat, &estimators)?, baselines))
        };
        let (answered, keystrokes) =
            rayon::join(answer, || with_extras.then(type_reply).transpose());
        let ((suggestion, estimates), baselines) = answered?;
        let sent = engine.language().terms_of(&pair.response);
        let score = |reply: &Reply| Overlap::of_suggestion(&reply.text(), &sent, engine.language());
        let extras = baselines.zip(keystrokes?).map(|(baselines, keystrokes)| Extras {
            baselines: baselines.map(|reply| reply.as_ref().map(score).unwrap_or_default()),
            keystrokes,
        });
        let recommended = suggestion.recommended();
        Ok(Self {
            real: suggestion
                .candidates
                .each_ref()
                .map(|candidate| candidate.reply.as_ref().map(score)),
            covered: suggestion
                .candidates
                .each_ref()
                .map(|candidate| candidate.confident && candidate.informative),
            weighted: estimates[0],
            max: estimates[1],
            chosen: suggestion.chosen,
            estimated_precision: recommended
                .and_then(|candidate| Some(candidate.estimate?.precision)),
            ready: suggestion.is_ready(),
            holds: recommended
                .and_then(|candidate| candidate.reply.as_ref())
                .map(Reply::holds)
                .unwrap_or_default(),
            extras,
        })
    }

    /// The real overlap of a method's reply. No reply scores nothing.
    pub fn outcome(&self, method: Option<Method>) -> Overlap {
        method.and_then(|method| self.real[method.index()]).unwrap_or_default()
    }
}
