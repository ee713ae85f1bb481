//! The engine worker's work for the trainer's views.

use std::sync::Arc;

use jiff::{Timestamp, Zoned};
use tokio::runtime::Handle;

use super::{EventSender, in_background, prepared};
use crate::{
    desk::{Desk, DeskError, KeptLibrary, Request, Team, USUAL_WEEKS, when},
    evaluate::{Protocol, evaluate},
    suggest::{Engine, Seat, Selection},
    tui::{Amendment, EngineReport, Event, Finding, Outlook, Question},
};

const READINESS_STEPS: u8 = 50;
const WEIGHT_STEPS: u8 = 10;

/// Answers a question. One that may take long is answered later, from a thread of its own.
pub async fn answer(
    question: Question,
    desk: &Desk,
    engine: &Engine,
    library: &mut Option<KeptLibrary>,
    outlet: &EventSender,
) -> Result<Option<Finding>, DeskError> {
    Ok(Some(match question {
        Question::Why(request, shown) => {
            Finding::Why(Box::new(match (desk.trainer().explain_past(&request).await?, shown) {
                (Some(past), _) => past,
                (None, Some(shown)) => desk.trainer().explain(&request, shown).await?,
                (None, None) => {
                    desk.trainer()
                        .explain(&request, Arc::new(desk.suggest(engine, &request)?))
                        .await?
                }
            }))
        }
        Question::Clusters => Finding::Clusters(Box::new(engine.cluster_map())),
        Question::WhatIf(selection, request) => {
            Finding::WhatIf(Box::new(outlook(desk, engine, selection, request.as_deref())?))
        }
        Question::Answers => {
            desk.trainer().end_first_review().await?;
            Finding::Answers(engine.answers(), desk.trainer().corrections().await?)
        }
        Question::Proposals => {
            desk.trainer().end_first_review().await?;
            Finding::Proposals(desk.approvals().proposals(engine).await?)
        }
        Question::Approvals => Finding::Approvals(desk.approvals().list().await?),
        Question::Replies(request) => {
            let replies = engine.approved_replies(&request.to_answer(), &desk.seat())?;
            Finding::Replies(request.id, replies)
        }
        Question::Articles(words, request) => {
            let found =
                prepared::articles(desk, engine, library, &words, request.as_deref()).await?;
            Finding::Articles(words, found)
        }
        Question::Topics => {
            let topics = desk.topics();
            aside(outlet.clone(), async move {
                topics.week(Timestamp::now()).await.map(Finding::Topics)
            });
            return Ok(None);
        }
        Question::Gaps => Finding::Gaps(engine.gaps(desk.settings().selection)),
        Question::Review => Finding::Review(desk.trainer().review(&Zoned::now()).await?),
        Question::Examples(ids) => {
            let cases = desk.cases(engine, &ids, None).await?;
            Finding::Examples(cases.into_iter().map(|case| case.pair).collect())
        }
        Question::Results => {
            let (desk, language) = (desk.clone(), engine.language());
            aside(outlet.clone(), async move {
                let results = desk.trainer().results(&Zoned::now(), USUAL_WEEKS, language).await?;
                let now = Zoned::now();
                let since = when::weeks_back(&now, USUAL_WEEKS);
                let team =
                    Team::of(&desk, since, now.timestamp(), &desk.finder().topic_names().await?)
                        .await?;
                Ok(Finding::Results(Box::new((team, results))))
            });
            return Ok(None);
        }
        Question::Evaluation => {
            aside(outlet.clone(), evaluation(desk.clone(), outlet.clone()));
            return Ok(None);
        }
    }))
}

/// Makes a change, and says what the screen is to hear of it.
pub async fn amend(
    amendment: Amendment,
    desk: &mut Desk,
    engine: &mut Engine,
) -> Result<Finding, DeskError> {
    Ok(match amendment {
        Amendment::Correct(correction) => {
            let corrected = desk.trainer().correct(engine, correction).await;
            Finding::Corrected(corrected.map_err(|error| error.to_string()))
        }
        Amendment::Answer(change) => {
            let outcome = prepared::change(change.clone(), desk, engine).await;
            Finding::AnswerChanged(Box::new(change), outcome.map_err(|error| error.to_string()))
        }
        Amendment::Topic(change) => Finding::TopicsChanged(
            desk.topics().change(&change).await.map_err(|error| error.to_string()),
        ),
        Amendment::Undo(id) => {
            desk.trainer().undo_correction(id).await.map(|()| Finding::Undone(id))?
        }
        Amendment::Rate(decision, methods, score) => {
            desk.trainer().rate(decision, &methods, score).await?;
            Finding::Review(desk.trainer().review(&Zoned::now()).await?)
        }
        Amendment::Tune(tuning) => {
            desk.save_tuning(tuning).await.map(|()| Finding::Tuned(tuning))?
        }
    })
}

fn outlook(
    desk: &Desk,
    engine: &Engine,
    selection: Selection,
    request: Option<&Request>,
) -> Result<Outlook, DeskError> {
    let sweep = |steps: u8, varied: &dyn Fn(f32) -> Selection| {
        let values = (0..=steps).map(|step| f32::from(step) / f32::from(steps));
        values.map(|value| (value, engine.what_if(varied(value)))).collect()
    };
    let seat = Seat { selection, ..desk.seat() };
    Ok(Outlook {
        tried: engine.what_if(selection),
        saved: engine.what_if(desk.settings().selection),
        by_readiness: sweep(READINESS_STEPS, &|it| Selection { ready_precision: it, ..selection }),
        by_weight: sweep(WEIGHT_STEPS, &|it| Selection { precision_weight: it, ..selection }),
        suggestion: request.map(|request| request.suggest(engine, &seat)).transpose()?,
    })
}

async fn evaluation(desk: Desk, outlet: EventSender) -> Result<Finding, DeskError> {
    let progress = |done, all| {
        outlet.send(Event::Engine(EngineReport::Found(Finding::Evaluating(done, all)))).ok();
    };
    let pairs = desk.pairs().await?;
    let training = desk.models().training(&pairs).await?;
    let report = evaluate(pairs, Protocol::Folds, &training, &desk.seat(), &progress);
    let text = report.map_or_else(|error| format!("Not evaluated: {error}."), |it| it.to_string());
    Ok(Finding::Evaluated(text))
}

/// The thread only reads, so nobody waits for it when the screen closes.
fn aside(
    outlet: EventSender,
    work: impl Future<Output = Result<Finding, DeskError>> + Send + 'static,
) {
    let runtime = Handle::current();
    in_background(move || {
        let report = match runtime.block_on(work) {
            Ok(finding) => EngineReport::Found(finding),
            Err(error) => EngineReport::Failed(error.to_string()),
        };
        outlet.send(Event::Engine(report)).ok();
    });
}
