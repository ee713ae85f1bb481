//! The engine worker's work on approved answers and help articles.

use crate::{
    desk::{Approval, Desk, DeskError, KeptLibrary, Request},
    suggest::{Article, Engine},
    tui::AnswerChange,
};

const LISTED: usize = 20;

/// The articles that have some words or, given none, those that bear on a request.
pub async fn articles(
    desk: &Desk,
    engine: &Engine,
    kept: &mut Option<KeptLibrary>,
    words: &str,
    request: Option<&Request>,
) -> Result<Vec<Article>, DeskError> {
    match request.filter(|_| words.trim().is_empty()) {
        Some(request) => desk.articles_for(engine, kept, request, LISTED).await,
        None => {
            Ok(engine.search_articles(desk.articles().refresh(engine, kept).await?, words, LISTED))
        }
    }
}

/// Makes a change, and gives the answer that it puts in force, if any.
pub async fn change(
    change: AnswerChange,
    desk: &Desk,
    engine: &Engine,
) -> Result<Option<Approval>, DeskError> {
    let approvals = desk.approvals();
    match change {
        AnswerChange::Approve(answer, proposal) => {
            approvals.approve(answer, proposal.as_ref()).await.map(Some)
        }
        AnswerChange::Edit(name, answer) => approvals.edit(&name, answer).await.map(Some),
        AnswerChange::Renew(name) => approvals.renew(&name).await.map(Some),
        AnswerChange::Remove(name) => approvals.remove(&name).await.map(|_| None),
        AnswerChange::Reject(proposal) => approvals.reject(&proposal).await.map(|()| None),
        AnswerChange::Reopen(proposal, id) => approvals.reopen(&proposal, id).await.map(|()| None),
        AnswerChange::Nominate(request, name, text) => {
            approvals.propose(engine, &request, &name, &text).await.map(|_| None)
        }
    }
}
