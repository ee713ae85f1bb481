//! One request, answered and scored against the reply that was really sent.

use super::typist::{Keystrokes, type_out};
use crate::{
    records::{LogPosition, Method, Pair},
    suggest::{Engine, Estimates, Estimator, Hold, ModelError, Reply, Seat, Selection},
    text::{Language, Overlap},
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
    /// Answers a request, and then teaches the engine the pairs that came before the next one.
    pub fn replayed(
        engine: &mut Engine,
        pair: &Pair,
        seat: &Seat,
        learned: &[Pair],
    ) -> Result<Self, ModelError> {
        let (inquiry, dated) = (&pair.inquiry, &dated(seat, pair));
        let (answered, completions) = rayon::join(
            || {
                Ok::<_, ModelError>((
                    Self::new(engine, pair, seat)?,
                    engine.baselines(inquiry, dated)?,
                ))
            },
            || engine.bare_completions(inquiry, dated),
        );
        let ((case, baselines), completions) = (answered?, completions?);
        let score = scorer(engine.language(), pair);
        let baselines = baselines.map(|reply| reply.as_ref().map(&score).unwrap_or_default());
        let (learned, keystrokes) = rayon::join(
            || engine.learn(learned, LogPosition::default()),
            || type_out(&pair.response, &completions),
        );
        learned.map(|()| Self { extras: Some(Extras { baselines, keystrokes }), ..case })
    }

    pub fn new(engine: &Engine, pair: &Pair, seat: &Seat) -> Result<Self, ModelError> {
        let estimators = [Estimator::Weighted, Estimator::Max]
            .map(|estimator| Selection { estimator, ..seat.selection });
        let (suggestion, estimates) =
            engine.reconsider(&pair.inquiry, &dated(seat, pair), &estimators)?;
        let score = scorer(engine.language(), pair);
        let recommended = suggestion.recommended();
        Ok(Self {
            real: suggestion
                .candidates
                .each_ref()
                .map(|candidate| candidate.reply.as_ref().map(&score)),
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
            extras: None,
        })
    }

    /// The real overlap of a method's reply. No reply scores nothing.
    pub fn outcome(&self, method: Option<Method>) -> Overlap {
        method.and_then(|method| self.real[method.index()]).unwrap_or_default()
    }
}

/// The seat as it was when a request came.
fn dated(seat: &Seat, pair: &Pair) -> Seat {
    Seat { now: pair.inquiry.date.unwrap_or(seat.now), ..seat.clone() }
}

/// Compares replies with the one that was really sent.
fn scorer(language: Language, pair: &Pair) -> impl Fn(&Reply) -> Overlap + use<> {
    let sent = language.terms_of(&pair.response);
    move |reply| Overlap::of_suggestion(&reply.text(), &sent, language)
}
