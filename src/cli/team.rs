//! `take` and `assign`.

use anyhow::{Result, anyhow, ensure};
use clap::Subcommand;
use serde_json::json;

use super::{bulk, output::Output, request_id};
use crate::desk::{Desk, Operation, RequestId};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Make a request yours, even if a colleague is working on it
    Take {
        /// The request's number
        #[arg(value_parser = request_id)]
        id: RequestId,
    },
    /// Give requests to an operator
    #[command(
        override_usage = "replydesk assign <ID>... <NAME>\n       replydesk assign <ID>... --nobody"
    )]
    Assign {
        /// The requests' numbers, and then the name that the operator works under
        #[arg(required = true, value_name = "ID")]
        words: Vec<String>,
        /// Make them nobody's
        #[arg(long)]
        nobody: bool,
    },
}

impl Command {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        match self {
            Self::Take { id } => {
                desk.request(id).await?.check_unfinished()?;
                let other_claimant = desk.take_over(id).await?;
                let from = other_claimant.as_ref().map(|name| format!(", taken over from {name}"));
                let text = format!("Request {id} is yours{}.", from.unwrap_or_default());
                let value =
                    json!({"id": id, "owner": desk.operator(), "taken_from": other_claimant});
                Ok(output.report(&value, || text)?)
            }
            Self::Assign { mut words, nobody } => {
                let name = if nobody || words.len() < 2 { None } else { words.pop() };
                ensure!(
                    nobody || name.is_some(),
                    "name an operator after the numbers, or add --nobody"
                );
                ensure!(
                    words.len() == 1 || name.as_deref().is_none_or(|it| request_id(it).is_err()),
                    "end with an operator's name, or add --nobody"
                );
                let ids = words
                    .iter()
                    .map(|word| request_id(word).map_err(|why| anyhow!("{word:?}: {why}")));
                let ids = ids.collect::<Result<Vec<_>>>()?;
                bulk::run(desk, &ids, Operation::Assign(name), output).await
            }
        }
    }
}
