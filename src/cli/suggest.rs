//! `suggest`, and how a suggestion is printed.

use std::{fmt::Write, path::PathBuf};

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use super::{
    intake::{ReadOptions, Reading},
    output::{Output, indented, tell},
    train,
};
use crate::{
    desk::{ARTICLES_SHOWN, Desk},
    import::{Purpose, Record},
    printable::{self, count},
    records::{Inquiry, Method},
    suggest::{Article, Candidate, Hold, Posterior, Readiness, Reply, Source, Suggestion},
};

/// Requests from a file are answered this many at a time, on every core.
const BATCH: usize = 512;

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk suggest question.eml
  replydesk suggest --json < requests.jsonl")]
pub(super) struct Suggest {
    /// Requests, in any form that `import` reads [default: JSON Lines on standard input, answered line by line]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    options: ReadOptions,
}

impl Suggest {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let is_live = self.paths.iter().all(|path| path.as_os_str() == "-");
        let mut reading = if is_live {
            Reading::live()
        } else {
            Reading::files(self.paths, self.options.resolve(desk, Purpose::Requests).await?)
                .without_progress()
        };
        let mut automatic = 0;
        let mut inquiries = reading.by_ref().filter_map(|record| match record {
            Record::Pair { request, .. } | Record::Request(request) => Some(request.content),
            Record::Automatic(_) => {
                automatic += 1;
                None
            }
        });
        let mut engine = train::engine(desk).await?;
        let (mut answered, mut kept) = (0, None);
        loop {
            let batch: Vec<_> = inquiries.by_ref().take(if is_live { 1 } else { BATCH }).collect();
            if batch.is_empty() {
                break;
            }
            train::refresh(desk, &mut engine).await?;
            let seat = desk.seat();
            let library = desk.articles().refresh(&engine, &mut kept).await?;
            engine.encode_ahead(&batch)?;
            let answer = |(at, inquiry): (usize, &Inquiry)| -> Result<_> {
                let (id, suggestion) =
                    (inquiry.source_id.as_deref(), engine.suggest(inquiry, &seat)?);
                let articles = engine.articles(library, inquiry, &seat, ARTICLES_SHOWN)?;
                Ok(output.render(&Printed::new(id, &suggestion, &articles), || {
                    let number = answered + at + 1;
                    let name = id.map_or_else(|| format!("Request {number}"), str::to_owned);
                    let start = inquiry.words();
                    let start = printable::line(&start, 60);
                    format!("== {name}: {start}\n{}", describe(&suggestion, &articles))
                })?)
            };
            for result in
                batch.par_iter().enumerate().with_max_len(8).map(answer).collect::<Vec<_>>()
            {
                output.print(&result?)?;
            }
            answered += batch.len();
            output.flush()?;
        }
        if automatic > 0 {
            tell(format_args!("Passed over {}.", count(automatic, "automatic mail")));
        }
        reading.finish(output, |account, _| {
            account.left_out().lines().skip(1).for_each(tell);
            Ok(())
        })
    }
}

/// A suggestion in the JSON shape that scripts rely on.
#[derive(Serialize)]
pub(super) struct Printed<'a> {
    id: Option<&'a str>,
    method: Option<Method>,
    reply: Option<String>,
    #[serde(flatten)]
    estimate: PrintedEstimate,
    ready: bool,
    readiness: Readiness,
    candidates: Vec<PrintedCandidate>,
    clusters: Vec<PrintedCluster>,
    nearest: Vec<String>,
    articles: &'a [Article],
}

#[derive(Serialize)]
struct PrintedCluster {
    id: usize,
    posterior: f32,
}

#[derive(Serialize)]
struct PrintedCandidate {
    method: Method,
    text: Option<String>,
    confidence: Option<f32>,
    confident: bool,
    #[serde(flatten)]
    estimate: PrintedEstimate,
    sources: Vec<String>,
    holds: Vec<Hold>,
    usable: Option<f32>,
    as_is: Option<f32>,
    approved: Option<String>,
}

#[derive(Serialize)]
struct PrintedEstimate {
    precision: Option<f32>,
    recall: Option<f32>,
    f: Option<f32>,
}

impl PrintedEstimate {
    fn of(candidate: Option<&Candidate>) -> Self {
        let estimate = candidate.and_then(|candidate| candidate.estimate);
        Self {
            precision: estimate.map(|estimate| estimate.precision),
            recall: estimate.map(|estimate| estimate.recall),
            f: estimate.map(|estimate| estimate.f),
        }
    }
}

impl<'a> Printed<'a> {
    pub fn new(id: Option<&'a str>, suggestion: &'a Suggestion, articles: &'a [Article]) -> Self {
        let text = |candidate: &Candidate| candidate.reply.as_ref().map(Reply::text);
        let name = |source: &Source| source.source_id.clone().unwrap_or(source.pair.0.to_string());
        let candidates = suggestion.candidates.iter().map(|candidate| PrintedCandidate {
            method: candidate.method,
            text: text(candidate),
            confidence: candidate.confidence,
            confident: candidate.confident,
            estimate: PrintedEstimate::of(Some(candidate)),
            sources: candidate.sources.iter().map(name).collect(),
            usable: candidate.usefulness.map(|it| it.usable),
            as_is: candidate.usefulness.map(|it| it.as_is),
            approved: candidate.approved.clone(),
            holds: candidate.reply.as_ref().map(Reply::holds).unwrap_or_default(),
        });
        Self {
            id,
            method: suggestion.chosen,
            reply: suggestion.recommended().and_then(text),
            estimate: PrintedEstimate::of(suggestion.recommended()),
            ready: suggestion.is_ready(),
            readiness: suggestion.readiness,
            candidates: candidates.collect(),
            nearest: suggestion.nearest.iter().map(|near| name(&near.source)).collect(),
            articles,
            clusters: suggestion
                .clusters
                .iter()
                .map(|&Posterior { id, posterior, .. }| PrintedCluster { id, posterior })
                .collect(),
        }
    }
}

/// The verdict, then each candidate with its figures and holds.
pub(super) fn describe(suggestion: &Suggestion, articles: &[Article]) -> String {
    let mut text = format!("{}\n", suggestion.readiness.explanation());
    for candidate in &suggestion.candidates {
        let Some(reply) = &candidate.reply else {
            writeln!(text, "\n{}: nothing", candidate.method).ok();
            continue;
        };
        let mut facts = Vec::new();
        if suggestion.starred() == Some(candidate.method) {
            facts.push("recommended".to_owned());
        }
        facts.extend(candidate.approved.iter().map(|name| format!("approved answer {name:?}")));
        facts.extend(candidate.usefulness.map(|it| format!("usable {:.2}", it.usable)));
        if let Some(confidence) = candidate.confidence {
            let doubt = if candidate.confident { "" } else { " (low)" };
            facts.push(format!("confidence {confidence:.2}{doubt}"));
        }
        if let Some(e) = candidate.estimate {
            facts.push(format!(
                "precision {:.2}, recall {:.2}, F {:.2}",
                e.precision, e.recall, e.f
            ));
        }
        facts.extend(reply.holds().iter().map(|hold| format!("hold: {}", hold.label())));
        let body = match suggestion.same_as(candidate.method) {
            Some(earlier) => format!("(the same as {earlier})"),
            None => reply.text(),
        };
        writeln!(text, "\n{}: {}\n{}", candidate.method, facts.join("; "), indented(&body)).ok();
    }
    if !articles.is_empty() {
        let lines: Vec<_> = articles.iter().map(super::articles::line).collect();
        writeln!(text, "\nArticles:\n{}", indented(&lines.join("\n"))).ok();
    }
    text
}
