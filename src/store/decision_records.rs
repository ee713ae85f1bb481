//! Decisions as a trainer reads them: across requests, and with the reply as it was worded.

use futures_util::TryStreamExt;
use jiff::Timestamp;
use sqlx::{Row, any::AnyRow, query, query_as, query_scalar};

use super::{
    Decision, DecisionId, RequestId, Result, Store,
    columns::{micros, optional_time, time},
    decisions::decision,
};

/// A decision that stands, with what surrounds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecisionRecord {
    /// Its key.
    pub id: DecisionId,
    /// The request that it is about.
    pub request: RequestId,
    /// The decision.
    pub decision: Decision,
    /// The reply without its signature, if it was one.
    pub sent: Option<String>,
    /// When the customer wrote, unless the request had been answered before.
    pub unanswered_since: Option<Timestamp>,
}

macro_rules! select_records {
    ($rest:literal) => {
        concat!(
            "SELECT d.id, d.request, d.action, d.operator, d.made_at, d.method, d.origin, d.shown,
                d.body, d.target, sent.body AS sent,
                CASE WHEN NOT EXISTS (SELECT 1 FROM decisions earlier
                    WHERE earlier.request = d.request AND earlier.id < d.id
                    AND earlier.action = 'answer' AND earlier.undone_at IS NULL)
                THEN COALESCE(asked.written_at, r.waiting_since) END AS unanswered_since
            FROM decisions d JOIN requests r ON r.id = d.request
            JOIN messages asked ON asked.id = r.message
            LEFT JOIN outbox o ON o.decision = d.id LEFT JOIN messages sent ON sent.id = o.message
            WHERE d.undone_at IS NULL AND ",
            $rest
        )
    };
}

fn record(row: &AnyRow) -> Result<DecisionRecord> {
    Ok(DecisionRecord {
        id: DecisionId(row.try_get("id")?),
        request: RequestId(row.try_get("request")?),
        decision: decision(row)?,
        sent: row.try_get("sent")?,
        unanswered_since: optional_time(row, "unanswered_since")?,
    })
}

impl Store {
    /// A request's decisions, oldest first.
    pub async fn decision_records_of(&self, request: RequestId) -> Result<Vec<DecisionRecord>> {
        let statement = query(select_records!("d.request = $1 ORDER BY d.id")).bind(request.0);
        statement.fetch_all(&self.pool).await?.iter().map(record).collect()
    }

    /// Those of the given decisions that stand, in any order.
    pub async fn decision_records(&self, ids: &[DecisionId]) -> Result<Vec<DecisionRecord>> {
        let mut rows = Vec::new();
        for statement in
            self.database.for_keys(select_records!("d.id IN"), ids.iter().map(|id| id.0))
        {
            rows.extend(statement.fetch_all(&self.pool).await?);
        }
        rows.iter().map(record).collect()
    }

    /// Visits every reply, escalation and flag since a moment. One at a time, for they are large.
    pub async fn visit_decision_records(
        &self,
        since: Timestamp,
        mut visit: impl FnMut(DecisionRecord) -> Result<()>,
    ) -> Result<()> {
        let sql = select_records!("d.made_at >= $1 AND d.action IN ('answer', 'escalate', 'flag')");
        let mut rows = query(sql).bind(micros(since)).fetch(&self.pool);
        while let Some(row) = rows.try_next().await? {
            visit(record(&row)?)?;
        }
        Ok(())
    }

    /// The replies since a moment that had candidates beside them, each with its time.
    pub async fn replies_since(&self, since: Timestamp) -> Result<Vec<(DecisionId, Timestamp)>> {
        let sql = "SELECT id, made_at FROM decisions
            WHERE action = 'answer' AND made_at >= $1 AND undone_at IS NULL AND shown IS NOT NULL";
        let rows: Vec<(i64, i64)> = query_as(sql).bind(micros(since)).fetch_all(&self.pool).await?;
        rows.into_iter().map(|(id, made_at)| Ok((DecisionId(id), time(made_at)?))).collect()
    }

    /// The newest flags that have no rating, or got it since a moment.
    pub async fn flags_to_review(&self, since: Timestamp, most: i64) -> Result<Vec<DecisionId>> {
        let sql = "SELECT d.id FROM decisions d WHERE d.action = 'flag' AND NOT EXISTS (
                SELECT 1 FROM ratings WHERE decision = d.id AND ratings.made_at < $1)
            ORDER BY d.id DESC LIMIT $2";
        let ids = query_scalar(sql).bind(micros(since)).bind(most).fetch_all(&self.pool).await?;
        Ok(ids.into_iter().map(DecisionId).collect())
    }
}
