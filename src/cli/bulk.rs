//! `tag`, `priority`, `filter` and `undo`, and doing one thing to many requests.

use anyhow::{Result, bail};
use clap::{ArgGroup, Subcommand};
use serde_json::json;

use super::{
    output::{Output, tell},
    request_id,
};
use crate::desk::{Applied, Desk, Operation, Priority, Request, RequestId, Search, Tag};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Add tags to requests, or remove some
    #[command(group = ArgGroup::new("tags").required(true).multiple(true), after_help = "Examples:
  replydesk tag 42 43 --add refund --remove new")]
    Tag {
        /// The requests' numbers
        #[arg(required = true, value_name = "ID", value_parser = request_id)]
        ids: Vec<RequestId>,
        /// A tag to add; repeatable
        #[arg(long, value_name = "NAME", value_delimiter = ',', group = "tags")]
        add: Vec<Tag>,
        /// A tag to remove; repeatable
        #[arg(long, value_name = "NAME", value_delimiter = ',', group = "tags")]
        remove: Vec<Tag>,
    },
    /// Set the priority of requests, and so their deadlines
    Priority {
        /// The requests' numbers
        #[arg(required = true, value_name = "ID", value_parser = request_id)]
        ids: Vec<RequestId>,
        /// low, normal, high or urgent
        priority: Priority,
    },
    /// Take back your last close, snooze, escalation, assignment, tags or priority
    Undo,
    /// Save a search as a filter for the whole team, list the filters, or remove one
    #[command(subcommand)]
    Filter(Filter),
}

#[derive(Debug, Subcommand)]
pub(super) enum Filter {
    /// Save a search, in place of any with that name
    #[command(after_help = "Examples:
  replydesk filter save Refunds 'tag:refund owner:nobody'")]
    Save {
        /// What to call it
        name: String,
        /// What `queue --search` takes
        #[arg(allow_hyphen_values = true)]
        search: Search,
    },
    /// List the saved filters
    List,
    /// Remove a saved filter
    Remove {
        /// Its name
        name: String,
    },
}

/// Does one thing to each request, so that `undo` takes all of it back. A wrong number stops it
/// before anything is changed.
pub(super) async fn apply(
    desk: &Desk,
    ids: &[RequestId],
    operation: &Operation,
) -> Result<Applied> {
    let requests = desk.requests(ids).await?;
    let applied = desk.bulk().apply(&requests.iter().collect::<Vec<_>>(), operation).await?;
    if !applied.done.is_empty() {
        desk.bulk().remember(&applied.reversal).await?;
    }
    Ok(applied)
}

/// Prints each changed request as it now stands, and then fails if any was refused.
pub(super) async fn report(
    desk: &Desk,
    applied: Applied,
    done: &str,
    output: &mut Output,
) -> Result<()> {
    for Request { id, status, owner, tags, priority, .. } in desk.requests(&applied.done).await? {
        let value =
            json!({"id": id, "status": status, "owner": owner, "tags": tags, "priority": priority});
        output.report(&value, || format!("Request {id} is {done}."))?;
    }
    output.flush()?;
    let Some((last, others)) = applied.refused.split_last() else { return Ok(()) };
    others.iter().for_each(|refusal| tell(format_args!("replydesk: {refusal}")));
    bail!("{last}")
}

pub(super) async fn run(
    desk: &Desk,
    ids: &[RequestId],
    operation: Operation,
    output: &mut Output,
) -> Result<()> {
    report(desk, apply(desk, ids, &operation).await?, &operation.done(), output).await
}

impl Command {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        match self {
            Self::Tag { ids, add, remove } => {
                run(desk, &ids, Operation::Tag { add, remove }, output).await
            }
            Self::Priority { ids, priority } => {
                run(desk, &ids, Operation::Prioritise(priority), output).await
            }
            Self::Undo => report(desk, desk.bulk().undo().await?, "as it was", output).await,
            Self::Filter(filter) => filter.run(desk, output).await,
        }
    }
}

impl Filter {
    async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        match self {
            Self::Save { name, search } => {
                desk.finder().save_filter(&name, &search).await?;
                let value = json!({"name": name, "search": search.to_string()});
                output.report(&value, || {
                    format!("Saved the filter {name}; `replydesk queue --filter` lists it.")
                })?;
            }
            Self::Remove { name } => {
                desk.finder().remove_filter(&name).await?;
                output
                    .report(&json!({"removed": name}), || format!("Removed the filter {name}."))?;
            }
            Self::List => {
                let filters = desk.finder().filters().await?;
                if filters.is_empty() {
                    tell("No filter is saved. `replydesk filter save NAME SEARCH` saves one.");
                }
                for filter in filters {
                    let (name, search) = (filter.name, filter.search.to_string());
                    output.report(&json!({"name": name, "search": search}), || {
                        format!("{name:<24}  {search}")
                    })?;
                }
            }
        }
        Ok(())
    }
}
