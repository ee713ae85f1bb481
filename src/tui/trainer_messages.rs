//! What the trainer's views ask of the engine's worker, and what they hear back.

use std::sync::Arc;

use crate::{
    desk::{
        Corrected, CorrectionEntry, CorrectionId, DecisionId, Explanation, Request, Results,
        Review, Team, Tuning,
    },
    records::{Method, Pair, PairId},
    suggest::{Answers, ClusterMap, Correction, Gap, Selection, Suggestion, WhatIf},
};

/// Something that a view needs to know. A newer question of a kind replaces an unanswered one.
#[derive(Debug, PartialEq)]
pub enum Question {
    /// Why a request got its candidates: these, if they are on screen.
    Why(Arc<Request>, Option<Arc<Suggestion>>),
    /// The meta-learner's clusters.
    Clusters,
    /// What some settings would do, to past requests and to this one.
    WhatIf(Selection, Option<Arc<Request>>),
    /// The desk's usual answers, and the corrections.
    Answers,
    /// The kinds of request that are served badly.
    Gaps,
    /// What there is to rate.
    Review,
    /// What became of the suggestions.
    Results,
    /// The evaluation's tables.
    Evaluation,
    /// Some past pairs.
    Examples(Vec<PairId>),
}

/// Something that a trainer changes. Each is done, even if the screen closes first.
#[derive(Debug, PartialEq)]
pub enum Amendment {
    /// Make a correction.
    Correct(Correction),
    /// Undo one.
    Undo(CorrectionId),
    /// Rate the text that some methods offered.
    Rate(DecisionId, Vec<Method>, u8),
    /// Save the settings.
    Tune(Tuning),
}

/// The answer to a [`Question`], or the outcome of an [`Amendment`].
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Finding {
    Why(Box<Explanation>),
    Clusters(Box<ClusterMap>),
    WhatIf(Box<Outlook>),
    Answers(Answers, Vec<CorrectionEntry>),
    Gaps(Vec<Gap>),
    Review(Review),
    Results(Box<(Team, Results)>),
    /// The evaluation has asked this many requests, of so many.
    Evaluating(usize, usize),
    /// Its tables, or why there are none.
    Evaluated(String),
    Examples(Vec<Pair>),
    /// A correction is in force, or was refused for this reason.
    Corrected(Result<Corrected, String>),
    Undone(CorrectionId),
    Tuned(Tuning),
}

/// What some settings would do.
#[derive(Debug)]
pub struct Outlook {
    /// Under the settings being tried.
    pub tried: WhatIf,
    /// Under the saved ones.
    pub saved: WhatIf,
    /// As the ready precision alone goes from 0 to 1.
    pub by_readiness: Vec<(f32, WhatIf)>,
    /// As w alone goes from 0 to 1.
    pub by_weight: Vec<(f32, WhatIf)>,
    /// The candidates that the request on screen would have.
    pub suggestion: Option<Suggestion>,
}
