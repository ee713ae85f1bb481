//! `show`.

use std::fmt::{self, Display};

use anyhow::Result;
use clap::Args;
use indicatif::HumanBytes;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Value, json};

use super::{
    output::{Output, indented},
    queue::{Listed, holder, labels, listing},
    request_id,
    suggest::{Printed, describe},
    train,
};
use crate::{
    desk::{
        ARTICLES_SHOWN, Advice, Author, Case, Desk, DeskError, Details, Listing, Options,
        Recipients, RequestId, ThreadMessage, when,
    },
    printable,
    suggest::{Article, Reply, Suggestion},
};

#[derive(Debug, Args)]
pub(super) struct Show {
    /// The request's number
    #[arg(value_parser = request_id)]
    id: RequestId,
}

/// A request with all that surrounds it. A finished one has no suggestion, cases or articles.
struct Shown<'a> {
    listing: Listing<'a>,
    details: Details,
    advice: Advice,
    recipients: Result<Recipients, DeskError>,
    suggestion: Option<Suggestion>,
    nearest: Vec<Case>,
    articles: Vec<Article>,
}

impl Show {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let request = desk.request(self.id).await?;
        desk.mark_seen(request.id).await?;
        let details = desk.details(&request).await?;
        let (mut suggestion, mut articles, mut nearest) = (None, Vec::new(), Vec::new());
        if request.is_unfinished() {
            let engine = train::engine(desk).await?;
            let pairs = suggestion.insert(desk.suggest(&engine, &request)?).nearest_pairs();
            nearest = desk.finder().nearest_cases(&engine, &pairs, &request).await?;
            articles = desk.articles_for(&engine, &mut None, &request, ARTICLES_SHOWN).await?;
        }
        let topic = desk.finder().topic_names().await?(&[&request]).pop().flatten();
        let shown = Shown {
            listing: Listing { topic: topic.as_deref(), ..listing(&request, desk) },
            details,
            advice: desk.finder().precedents().await?.advise(&request),
            recipients: Options::for_request(&request, desk.settings()).recipients(),
            suggestion,
            nearest,
            articles,
        };
        Ok(output.report(&shown.json(desk), || shown.to_string().trim_end().to_owned())?)
    }
}

impl Shown<'_> {
    fn json(&self, desk: &Desk) -> Value {
        let request = self.listing.request;
        let merged = self.details.merged.iter().map(|it| Listed::from(listing(it, desk)));
        let thread = request.thread.iter().map(|it| {
            json!({
                "author": it.author, "name": it.content.customer, "date": it.content.date,
                "text": it.content.text,
            })
        });
        let nearest = self.nearest.iter().map(|Case { pair, reply }| {
            json!({
                "id": pair.inquiry.source_id, "request": pair.inquiry.text,
                "response": pair.response, "reply": reply.as_ref().map(Reply::text),
            })
        });
        let printed = |one| Printed::new(request.inquiry.source_id.as_deref(), one, &self.articles);
        json!({
            "recipients": self.recipients.as_ref().ok(),
            "request": Listed::from(self.listing),
            "merged": merged.collect::<Vec<_>>(),
            "thread": thread.collect::<Vec<_>>(),
            "like_requests": self.advice,
            "nearest": nearest.collect::<Vec<_>>(),
            "decisions": self.details.decisions,
            "suggestion": self.suggestion.as_ref().map(printed),
        })
    }

    /// Its heading, what was written in its conversation, and what was attached.
    fn write_mail(&self, f: &mut fmt::Formatter<'_>, zone: &TimeZone) -> fmt::Result {
        let request = self.listing.request;
        let (id, status, sender) = (request.id, request.standing(), request.sender());
        let since = when::minute(request.waiting_since, zone);
        let remarks = labels(&self.listing, Timestamp::now()) + &holder(request);
        writeln!(f, "{id} ({status}) from {sender}, {since}{remarks}")?;
        writeln!(f, "{}", request.inquiry.subject)?;
        if request.thread.is_empty() {
            writeln!(f, "{}\n", indented(&request.inquiry.text))?;
        }
        for ThreadMessage { author, content } in &request.thread {
            let side = if *author == Author::Staff { " (the desk)" } else { "" };
            writeln!(f, "{}{side}\n{}\n", content.byline(zone), indented(&content.text))?;
        }
        let files =
            [request].into_iter().chain(&self.details.merged).flat_map(|it| &it.attachments);
        let files: Vec<_> =
            files.map(|file| format!("{} ({})", file.name, HumanBytes(file.size))).collect();
        if !files.is_empty() {
            writeln!(f, "Attached: {}\n", files.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = TimeZone::system();
        self.write_mail(f, &zone)?;
        for duplicate in self.details.merged.iter().filter(|one| !one.is_joined()) {
            writeln!(f, "{} is {}.\n", duplicate.id, duplicate.standing())?;
        }
        if let Some(advice) = self.advice.describe() {
            writeln!(f, "{advice}.\n")?;
        }
        for decision in &self.details.decisions {
            writeln!(f, "{}\n{}\n", decision.heading(&zone), indented(&decision.text))?;
        }
        let Some(suggestion) = &self.suggestion else { return Ok(()) };
        match &self.recipients {
            Ok(recipients) => writeln!(f, "{recipients}\n")?,
            Err(error) => writeln!(f, "Cannot be sent as it is: {error}.\n")?,
        }
        if !self.nearest.is_empty() {
            writeln!(
                f,
                "No good match. These are the nearest past cases; `accept --case N` uses one.\n"
            )?;
        }
        for (number, Case { pair, reply }) in (1..).zip(&self.nearest) {
            let asked = printable::excerpt(&pair.inquiry.words(), 200);
            let reply = reply.as_ref().map_or_else(|| pair.response.clone(), Reply::text);
            writeln!(f, "Case {number}: {asked}\n{}\n", indented(&reply))?;
        }
        f.write_str(&describe(suggestion, &self.articles))
    }
}
