//! `explain`: why each candidate was produced, and why one was chosen.

use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use jiff::tz::TimeZone;

use super::{
    output::{Output, tell},
    request_id, train,
};
use crate::desk::{Desk, RequestId};

#[derive(Debug, Args)]
pub(super) struct Explain {
    /// The request's number
    #[arg(value_parser = request_id)]
    id: RequestId,
}

impl Explain {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let request = desk.request(self.id).await?;
        let explanation = match desk.trainer().explain_past(&request).await? {
            Some(explanation) => explanation,
            None => {
                if !request.is_unfinished() {
                    tell(format_args!("{} was shown no candidates; these are today's.", self.id));
                }
                let suggestion = desk.suggest(&train::engine(desk).await?, &request)?;
                desk.trainer().explain(&request, Arc::new(suggestion)).await?
            }
        };
        Ok(output.report(&explanation, || explanation.document(&TimeZone::system()).to_string())?)
    }
}
