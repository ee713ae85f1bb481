//! What the trainer's views ask of the engine's worker, and what they hear back.

use std::sync::Arc;

use crate::{
    desk::{
        Approval, Corrected, CorrectionEntry, CorrectionId, DecisionId, Explanation, Proposal,
        Request, RequestId, Results, Review, Team, TopicChange, TopicWeek, Tuning,
    },
    records::{Method, NewAnswer, Pair, PairId},
    suggest::{
        Answers, Article, ClusterMap, Correction, Gap, Reply, Selection, Suggestion, WhatIf,
    },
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
    /// The answers that wait for a trainer.
    Proposals,
    /// The approved answers, with their track records.
    Approvals,
    /// The approved answers, as they would go to a request.
    Replies(Arc<Request>),
    /// The articles that have some words or, given none, that bear on a request.
    Articles(String, Option<Arc<Request>>),
    /// This week's topics.
    Topics,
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
    /// Change the approved answers.
    Answer(AnswerChange),
    /// Change the topics.
    Topic(TopicChange),
}

/// A change to the approved or the proposed answers.
#[derive(Clone, Debug, PartialEq)]
pub enum AnswerChange {
    /// Approve an answer, which may have begun as this proposal.
    Approve(NewAnswer, Option<Proposal>),
    /// Reject a proposal.
    Reject(Proposal),
    /// Take back a proposal's rejection, or its approval under this number.
    Reopen(Proposal, Option<CorrectionId>),
    /// Change the answer with this name.
    Edit(String, NewAnswer),
    /// Trust again the answer with this name.
    Renew(String),
    /// Remove the answer with this name.
    Remove(String),
    /// Propose the reply to a request, with a name and the text.
    Nominate(Arc<Request>, String, String),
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
    Proposals(Vec<Proposal>),
    Approvals(Vec<Approval>),
    /// A change was made, and put this answer in force, or was refused for this reason.
    AnswerChanged(Box<AnswerChange>, Result<Option<Approval>, String>),
    /// The approved answers by name, as they would go to a request.
    Replies(RequestId, Vec<(String, Reply)>),
    /// The articles for some words.
    Articles(String, Vec<Article>),
    /// The articles that stand beside a request.
    Beside(RequestId, Vec<Article>),
    Topics(TopicWeek),
    /// What was done to the topics, or why it was not.
    TopicsChanged(Result<String, String>),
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
