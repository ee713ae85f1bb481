//! The track records of approved answers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as, query_scalar};

use super::{
    CorrectionId, DecisionId, RequestId, Result, Store, Transaction,
    columns::{from_word, micros, word},
};
use crate::records::Method;

/// What an operator did with an approved answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Usage {
    /// Sent it as it was, or with only its slots filled.
    Unchanged,
    /// Changed it, and sent that.
    Edited,
    /// Did something else, though it was recommended.
    PassedOver,
    /// Flagged it as bad.
    Flagged,
    /// Had it among the candidates, where a trainer may rate it.
    Shown,
}

/// An approved answer's part in one decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnswerUse {
    /// The answer.
    pub answer: CorrectionId,
    /// The first method that offered it.
    pub method: Option<Method>,
    /// What was done with it.
    pub usage: Usage,
    /// Whether it was called ready.
    pub was_ready: bool,
}

/// What someone made of an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// This operator sent it unchanged, or did not, when it was called ready.
    Operator(String, bool),
    /// A trainer rated it, from 0 to 3.
    Rating(u8),
}

macro_rules! standing_uses {
    () => {
        "answer_uses u JOIN decisions d ON d.id = u.decision AND d.undone_at IS NULL"
    };
}
macro_rules! their_ratings {
    () => {
        " JOIN ratings r ON r.decision = u.decision AND r.method = u.method"
    };
}

impl Store {
    /// How often each answer has had each usage.
    pub async fn answer_usages(&self) -> Result<Vec<(CorrectionId, Usage, u32)>> {
        let sql = concat!(
            "SELECT u.correction, u.outcome, COUNT(*) FROM ",
            standing_uses!(),
            " GROUP BY u.correction, u.outcome"
        );
        let rows: Vec<(i64, String, i64)> = query_as(sql).fetch_all(&self.pool).await?;
        let usage = |(id, usage, times)| Ok((CorrectionId(id), from_word(usage)?, times as u32));
        rows.into_iter().map(usage).collect()
    }

    /// Every rating of an answer.
    pub async fn answer_ratings(&self) -> Result<Vec<(CorrectionId, u8)>> {
        let sql = concat!("SELECT u.correction, r.score FROM ", standing_uses!(), their_ratings!());
        let rows: Vec<(i64, i64)> = query_as(sql).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(id, score)| (CorrectionId(id), score as u8)).collect())
    }
}

impl Transaction {
    /// Records an answer's part in a decision.
    pub async fn add_answer_use(&mut self, decision: DecisionId, used: AnswerUse) -> Result<()> {
        let sql = "INSERT INTO answer_uses (decision, correction, method, outcome, was_ready)
            VALUES ($1, $2, $3, $4, $5)";
        let insert = query(sql)
            .bind(decision.0)
            .bind(used.answer.0)
            .bind(used.method.map(word).transpose()?)
            .bind(word(used.usage)?)
            .bind(i64::from(used.was_ready));
        Ok(self.sql.defer(insert).await?)
    }

    /// The answers that had a part in a decision.
    pub async fn answers_in(&mut self, decision: DecisionId) -> Result<Vec<CorrectionId>> {
        let sql = "SELECT correction FROM answer_uses WHERE decision = $1";
        let ids = query_scalar(sql).bind(decision.0).fetch_all(&mut *self.sql).await?;
        Ok(ids.into_iter().map(CorrectionId).collect())
    }

    /// The answers that lost their trust by a decision about a request which was since undone.
    pub async fn answers_wronged_by(&mut self, request: RequestId) -> Result<Vec<CorrectionId>> {
        let sql = "SELECT DISTINCT c.id FROM decisions d JOIN answer_uses u ON u.decision = d.id
            JOIN corrections c ON c.id = u.correction
            WHERE d.request = $1 AND c.distrusted_at BETWEEN d.made_at AND d.undone_at";
        let ids = query_scalar(sql).bind(request.0).fetch_all(&mut *self.sql).await?;
        Ok(ids.into_iter().map(CorrectionId).collect())
    }

    /// What was made of an answer, oldest first.
    pub async fn verdicts(&mut self, answer: CorrectionId) -> Result<Vec<Verdict>> {
        let sql = concat!(
            "SELECT d.made_at, d.operator, u.outcome, CAST(NULL AS BIGINT) FROM ",
            standing_uses!(),
            " WHERE u.correction = $1 AND (u.was_ready = 1 OR u.outcome = 'flagged')
            UNION ALL SELECT r.made_at, r.operator, u.outcome, r.score FROM ",
            standing_uses!(),
            their_ratings!(),
            " WHERE u.correction = $1 ORDER BY 1"
        );
        let rows: Vec<(i64, String, String, Option<i64>)> =
            query_as(sql).bind(answer.0).fetch_all(&mut *self.sql).await?;
        let verdict = |(_, operator, usage, score): (_, _, _, Option<i64>)| {
            Ok(match score {
                Some(score) => Verdict::Rating(score as u8),
                None => Verdict::Operator(operator, from_word::<Usage>(usage)? == Usage::Unchanged),
            })
        };
        rows.into_iter().map(verdict).collect()
    }

    /// Distrusts an answer from a moment on or, given none, trusts it. Engines hear of any change.
    pub async fn set_distrust(&mut self, id: CorrectionId, since: Option<Timestamp>) -> Result<()> {
        let sql = match since {
            Some(_) => {
                "UPDATE corrections SET distrusted_at = $1 WHERE id = $2 AND distrusted_at IS NULL"
            }
            None => {
                "UPDATE corrections SET distrusted_at = $1 WHERE id = $2 AND distrusted_at IS NOT NULL"
            }
        };
        let statement = query(sql).bind(since.map(micros)).bind(id.0);
        if statement.execute(&mut *self.sql).await?.rows_affected() > 0 {
            self.log_correction(id).await?;
        }
        Ok(())
    }
}
