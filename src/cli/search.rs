//! `search`.

use anyhow::Result;
use clap::Args;
use jiff::tz::TimeZone;
use serde_json::json;

use super::{
    articles,
    output::{Output, indented, tell},
    request_id, train,
};
use crate::{
    desk::{Case, Desk, RequestId, when},
    printable,
    suggest::Reply,
};

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk search battery swollen
  replydesk search refund --for 42 --limit 3")]
pub(super) struct Search {
    /// Any words; put -- first if one begins with a hyphen
    #[arg(required = true)]
    query: Vec<String>,
    /// The most pairs to print
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    /// Print each reply as it would go to this request, with its slots applied
    #[arg(long = "for", value_name = "ID", value_parser = request_id)]
    request: Option<RequestId>,
}

impl Search {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let request = match self.request {
            Some(id) => Some(desk.request(id).await?),
            None => None,
        };
        let engine = train::engine(desk).await?;
        let hits = engine.search(&self.query.join(" "), self.limit.into())?;
        let articles = desk.articles().search(&engine, &self.query.join(" ")).await?;
        if hits.is_empty() && articles.is_empty() {
            tell("Nothing in the history matches.");
        }
        for article in &articles {
            let passage = article.passage.as_deref().unwrap_or_default();
            let value = json!({
                "id": article.url.as_ref().unwrap_or(&article.title), "date": null, "customer": null,
                "email": null, "subject": article.title, "request": "", "response": passage,
                "reply": null, "holds": [], "article": article,
            });
            output.report(&value, || {
                format!("== {}\n{}\n", articles::line(article), indented(passage))
            })?;
        }
        let zone = TimeZone::system();
        for Case { pair, reply } in desk.cases(&engine, &hits, request.as_ref()).await? {
            let holds = reply.as_ref().map(Reply::holds).unwrap_or_default();
            let (inquiry, reply) = (&pair.inquiry, reply.as_ref().map(Reply::text));
            let id = inquiry.source_id.clone().unwrap_or(pair.id.0.to_string());
            let value = json!({
                "id": id, "date": inquiry.date, "customer": inquiry.customer,
                "email": inquiry.email, "subject": inquiry.subject, "request": inquiry.text,
                "response": pair.response, "reply": reply, "holds": holds,
            });
            output.report(&value, || {
                let date = inquiry.date.map(|date| when::date(date, &zone)).unwrap_or_default();
                let asked = printable::line(&inquiry.words(), 300);
                let answer = match (&request, &reply) {
                    (None, _) => &pair.response,
                    (Some(_), Some(reply)) => reply,
                    (Some(_), None) => "(This reply cannot be used again.)",
                };
                let holds: String = holds
                    .iter()
                    .map(|hold| format!("Hold, {}: {}\n", hold.label(), hold.advice()))
                    .collect();
                format!("== {id} {date}\n{asked}\n{}\n{holds}", indented(answer))
            })?;
        }
        Ok(())
    }
}
