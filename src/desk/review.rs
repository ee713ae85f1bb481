//! What a trainer reviews: flagged candidates, and each week a sample of the replies sent.

use std::collections::BTreeMap;

use jiff::{Timestamp, Zoned};
use serde::Serialize;

use super::{Action, DecisionId, Explanation, Result, Trainer, approvals::trust, when};
use crate::{
    document::{Document, figure, gauge, row},
    records::Method,
    store::Rating,
};

/// The prediction paper's scale names its two ends. A rating is an index into this.
pub const INFORMATIVENESS: [&str; 4] = ["not at all", "a little", "fairly", "very"];

const REVIEWED_WEEKS: u16 = 4;
const WEEKLY_SAMPLE: usize = 10;
const MOST_FLAGS: i64 = 200;

/// A flag or a sent reply, with the candidates of that moment.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewItem {
    /// The decision.
    pub id: DecisionId,
    /// What was seen and done.
    pub explanation: Explanation,
    /// The texts to rate: the flagged one, or each different candidate.
    pub candidates: Vec<Rated>,
}

/// One text to rate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rated {
    /// The methods that offered it.
    pub methods: Vec<Method>,
    /// The text.
    pub text: String,
    /// This trainer's rating.
    pub score: Option<u8>,
}

impl ReviewItem {
    /// The operator's note, if it is a flag.
    pub fn flag(&self) -> Option<&str> {
        let decision = self.explanation.decision.as_ref();
        decision.filter(|one| one.action == Action::Flag).map(|one| one.text.as_str())
    }
}

/// The ratings of one method's candidates in the weekly samples.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Informativeness {
    /// The method.
    pub method: Method,
    /// How many got 0, 1, 2 and 3.
    pub rated: [u32; 4],
    /// Their mean.
    pub mean: Option<f32>,
}

impl Informativeness {
    /// A flagged candidate is picked for being bad, so its rating says nothing of its method.
    pub(super) fn by_method(ratings: &[Rating]) -> [Self; 4] {
        Method::ALL.map(|method| {
            let own = ratings.iter().filter(|one| one.method == method && !one.is_of_flag);
            let rated =
                [0, 1, 2, 3].map(|n| own.clone().filter(|one| one.score == n).count() as u32);
            let (total, sum) = (rated.iter().sum::<u32>(), rated[1] + 2 * rated[2] + 3 * rated[3]);
            Self { method, rated, mean: (total > 0).then(|| sum as f32 / total as f32) }
        })
    }

    /// Adds their table to a document.
    pub fn write(all: &[Self; 4], bar_width: usize, document: &mut Document) {
        let rows = all.iter().map(|one| {
            let mut cells = row![one.method.to_string()];
            cells.extend(one.rated.map(|times| times.to_string().into()));
            cells.extend(row![figure(one.mean), gauge(one.mean.unwrap_or(0.0) / 3.0, bar_width)]);
            cells
        });
        document.table(&["rated", "0", "1", "2", "3", "mean", ""], rows);
    }
}

/// What there is to review, and what the ratings say so far.
#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    /// The flags and then the sample, each newest first.
    pub items: Vec<ReviewItem>,
    /// Over the weeks that the items come from.
    pub informativeness: [Informativeness; 4],
}

impl Trainer {
    /// The flags that wait or were lately rated, and the samples of the last few weeks.
    pub async fn review(&self, now: &Zoned) -> Result<Review> {
        let since = when::weeks_back(now, REVIEWED_WEEKS);
        let ratings = self.store.ratings(since).await?;
        let mut ids = self.store.flags_to_review(since, MOST_FLAGS).await?;
        ids.extend(sample(self.store.replies_since(since).await?, &ratings, now));

        let records = self.store.decision_records(&ids).await?;
        let requests: Vec<_> = records.iter().map(|record| record.request).collect();
        let requests = self.store.requests_by_id(&requests).await?;
        let mut items = Vec::new();
        for record in records {
            let id = record.id;
            let Some(request) = requests.get(&record.request) else { continue };
            let flagged = record.decision.method.filter(|_| record.decision.action == Action::Flag);
            let Some(explanation) = self.explain_decision(request, record).await? else {
                continue;
            };
            let own =
                ratings.iter().filter(|one| one.decision == id && one.operator == self.operator);
            let mut candidates: Vec<Rated> = Vec::new();
            for method in Method::ALL.into_iter().filter(|&one| flagged.is_none_or(|it| it == one))
            {
                let Some(text) = explanation.text_of(method) else { continue };
                let score = own.clone().find(|one| one.method == method).map(|one| one.score);
                match candidates.iter_mut().find(|known| known.text == text) {
                    Some(known) => known.methods.push(method),
                    None => candidates.push(Rated { methods: vec![method], text, score }),
                }
            }
            if !candidates.is_empty() {
                items.push(ReviewItem { id, explanation, candidates });
            }
        }
        items.sort_by_key(|item| std::cmp::Reverse((item.flag().is_some(), item.id)));
        Ok(Review { items, informativeness: Informativeness::by_method(&ratings) })
    }

    /// Rates one text, from 0 to 3, for every method that offered it.
    pub async fn rate(&self, decision: DecisionId, methods: &[Method], score: u8) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        for &method in methods {
            transaction.rate(decision, method, score, &self.operator, Timestamp::now()).await?;
        }
        trust::after_rating(&mut transaction, decision).await?;
        Ok(transaction.commit().await?)
    }
}

/// Drawn by a hash, so that every trainer gets the same one. What has been rated stays in it.
fn sample(
    replies: Vec<(DecisionId, Timestamp)>,
    ratings: &[Rating],
    now: &Zoned,
) -> Vec<DecisionId> {
    let mut weeks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, time) in replies {
        weeks.entry(when::monday(time, now.time_zone())).or_default().push(id);
    }
    let drawn = weeks.into_values().flat_map(|mut ids| {
        ids.sort_by_cached_key(|&id| {
            let is_rated = ratings.iter().any(|rating| rating.decision == id);
            (!is_rated, *blake3::hash(&id.0.to_le_bytes()).as_bytes())
        });
        ids.into_iter().take(WEEKLY_SAMPLE)
    });
    drawn.collect()
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn each_week_has_its_sample_and_a_rated_reply_stays_in_it() {
        let now: Zoned = "2026-03-02T00:00[UTC]".parse().unwrap();
        let hourly = |n| (DecisionId(n), now.timestamp() + SignedDuration::from_hours(n));
        let replies: Vec<_> = (-3..100).map(hourly).collect();
        let drawn = sample(replies.clone(), &[], &now);
        assert_eq!(drawn.len(), 3 + WEEKLY_SAMPLE);

        let decision = (0..100).map(DecisionId).find(|id| !drawn.contains(id)).unwrap();
        let method = Method::DocRet;
        let rating =
            Rating { decision, method, operator: "Sam".into(), score: 2, is_of_flag: false };
        assert!(sample(replies, &[rating], &now).contains(&decision));
    }
}
