//! How informative trainers found the candidates that operators were shown.

use jiff::Timestamp;
use sqlx::{query, query_as};

use super::{
    DecisionId, Result, Store, Transaction,
    columns::{from_word, micros, text, word},
};
use crate::records::Method;

/// One trainer's rating of one candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rating {
    /// The decision that holds the candidate.
    pub decision: DecisionId,
    /// The candidate's method.
    pub method: Method,
    /// Who rated it.
    pub operator: String,
    /// From 0 to 3.
    pub score: u8,
    /// Whether the candidate was flagged, and not drawn in a sample.
    pub is_of_flag: bool,
}

impl Store {
    /// The ratings given since a moment.
    pub async fn ratings(&self, since: Timestamp) -> Result<Vec<Rating>> {
        let sql = "SELECT r.decision, r.method, r.operator, r.score, d.action
            FROM ratings r JOIN decisions d ON d.id = r.decision
            WHERE r.made_at >= $1 AND d.undone_at IS NULL";
        let rows: Vec<(i64, String, String, i64, String)> =
            query_as(sql).bind(micros(since)).fetch_all(&self.pool).await?;
        let rating = |(decision, method, operator, score, action): (_, _, _, i64, String)| {
            Ok(Rating {
                decision: DecisionId(decision),
                method: from_word(method)?,
                operator,
                score: score as u8,
                is_of_flag: action == "flag",
            })
        };
        rows.into_iter().map(rating).collect()
    }
}

impl Transaction {
    /// Stores a rating, in place of the same trainer's earlier one.
    pub async fn rate(
        &mut self,
        decision: DecisionId,
        method: Method,
        score: u8,
        operator: &str,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO ratings (decision, method, operator, score, made_at)
            VALUES ($1, $2, $3, $4, $5) ON CONFLICT (decision, method, operator)
            DO UPDATE SET score = excluded.score, made_at = excluded.made_at";
        query(sql)
            .bind(decision.0)
            .bind(word(method)?)
            .bind(text(operator))
            .bind(i64::from(score))
            .bind(micros(now))
            .execute(&mut *self.sql)
            .await?;
        Ok(())
    }
}
