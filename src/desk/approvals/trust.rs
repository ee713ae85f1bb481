//! Keeping an approved answer's track record, and judging by it whether the answer may be ready.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;

use super::{Approval, approvals};
use crate::{
    desk::{Action, CorrectionId, Decision, DecisionId, RequestId, Result},
    records::{Method, Origin},
    store::{AnswerUse, Store, Transaction, Usage, Verdict},
    suggest::Suggestion,
};

/// An operator is judged to like an answer by their last so many verdicts.
const REMEMBERED: usize = 10;
/// No operator's verdicts weigh more than this many, however often they press the key.
const MOST_SAY: usize = 5;
/// The approval itself weighs as much as this many replies sent unchanged.
const APPROVAL: f32 = 2.0;
const LEAST_UNCHANGED: f32 = 0.6;
const FEWEST_OBJECTIONS: usize = 3;
/// A rating from this on is good: "fairly" or "very" informative.
const GOOD_RATING: u8 = 2;

/// Whether an answer is trusted after these verdicts.
///
/// It loses its trust when too few operators send it unchanged, or when two of its last three
/// ratings are poor. Only two good ratings in a row restore it. Acceptances never do.
fn is_trusted(verdicts: &[Verdict]) -> bool {
    let mut operators = BTreeMap::<&str, VecDeque<bool>>::new();
    let (mut ratings, mut is_trusted) = (Vec::new(), true);
    for verdict in verdicts {
        let has_fallen = match verdict {
            Verdict::Operator(name, unchanged) => {
                let own = operators.entry(name).or_default();
                own.truncate(REMEMBERED - 1);
                own.push_front(*unchanged);
                !unchanged && is_disliked(&operators)
            }
            Verdict::Rating(score) => {
                ratings.push(*score >= GOOD_RATING);
                ratings.iter().rev().take(3).filter(|&&is_good| !is_good).count() >= 2
            }
        };
        if is_trusted && has_fallen || !is_trusted && ratings.ends_with(&[true, true]) {
            is_trusted = !is_trusted;
            operators.clear();
            ratings.clear();
        }
    }
    is_trusted
}

fn is_disliked(operators: &BTreeMap<&str, VecDeque<bool>>) -> bool {
    let (mut liked, mut weight, mut objections) = (APPROVAL, APPROVAL, 0);
    for verdicts in operators.values() {
        let unchanged = verdicts.iter().filter(|&&unchanged| unchanged).count();
        let say = verdicts.len().min(MOST_SAY) as f32;
        liked += say * unchanged as f32 / verdicts.len() as f32;
        weight += say;
        objections += verdicts.len() - unchanged;
    }
    objections >= FEWEST_OBJECTIONS && liked / weight < LEAST_UNCHANGED
}

/// What a decision does with the approved answers that were shown, and with the one that the reply
/// `began_as`. It reads every answer, so it is called before the turn to write.
pub(in crate::desk) async fn uses(
    store: &Store,
    decision: &Decision,
    shown: Option<&Suggestion>,
    began_as: Option<&str>,
) -> Result<Vec<AnswerUse>> {
    let name_of = |method: Method| shown?.candidate(method).approved.as_deref();
    let recommended = shown.and_then(|shown| name_of(shown.chosen?));
    let names: Vec<_> = Method::ALL.into_iter().filter_map(name_of).chain(began_as).collect();
    if names.is_empty()
        || ![Action::Answer, Action::Escalate, Action::Flag].contains(&decision.action)
    {
        return Ok(Vec::new());
    }
    let (all, mut uses) = (approvals(store.corrections().await?), Vec::new());
    for Approval { id, name, .. } in all.iter().filter(|one| names.contains(&one.name.as_str())) {
        let name = Some(name.as_str());
        let usage = match (decision.action, decision.origin) {
            (Action::Flag, _) if decision.method.and_then(name_of) == name => Usage::Flagged,
            (Action::Flag, _) => continue,
            (_, Some(Origin::Accepted)) if began_as == name => Usage::Unchanged,
            (_, Some(Origin::Edited)) if began_as == name => Usage::Edited,
            _ if recommended == name => Usage::PassedOver,
            _ => Usage::Shown,
        };
        let flagged = decision.method.filter(|_| usage == Usage::Flagged);
        let method = flagged.or(Method::ALL.into_iter().find(|&method| name_of(method) == name));
        let was_ready = recommended == name && shown.is_some_and(Suggestion::is_ready);
        uses.push(AnswerUse { answer: *id, method, usage, was_ready });
    }
    Ok(uses)
}

/// Records a decision's [`uses`], and distrusts an answer whose track record has now fallen.
pub(in crate::desk) async fn track(
    transaction: &mut Transaction,
    decision: DecisionId,
    made_at: Timestamp,
    uses: Vec<AnswerUse>,
) -> Result<()> {
    for used @ AnswerUse { answer, usage, was_ready, .. } in uses {
        transaction.add_answer_use(decision, used).await?;
        let is_objection = usage == Usage::Flagged || was_ready && usage != Usage::Unchanged;
        if is_objection && !is_trusted(&transaction.verdicts(answer).await?) {
            transaction.set_distrust(answer, Some(made_at)).await?;
        }
    }
    Ok(())
}

/// Judges again the answers of a decision that has just been rated.
pub(in crate::desk) async fn after_rating(
    transaction: &mut Transaction,
    rated: DecisionId,
) -> Result<()> {
    let answers = transaction.answers_in(rated).await?;
    judge(transaction, answers).await
}

/// Gives an answer its trust back if a decision that has just been undone took it.
pub(in crate::desk) async fn after_undoing(
    transaction: &mut Transaction,
    request: RequestId,
) -> Result<()> {
    let answers = transaction.answers_wronged_by(request).await?;
    judge(transaction, answers).await
}

async fn judge(transaction: &mut Transaction, answers: Vec<CorrectionId>) -> Result<()> {
    for id in answers {
        let is_trusted = is_trusted(&transaction.verdicts(id).await?);
        transaction.set_distrust(id, (!is_trusted).then(Timestamp::now)).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// A capital is an operator's acceptance, a small letter their objection, a digit a rating.
    fn after(verdicts: &str) -> bool {
        let verdict = |sign: char| match sign.to_digit(4) {
            Some(score) => Verdict::Rating(score as u8),
            None => Verdict::Operator(sign.to_lowercase().collect(), sign.is_uppercase()),
        };
        is_trusted(&verdicts.chars().map(verdict).collect::<Vec<_>>())
    }

    #[test]
    fn trust_falls_with_the_record_and_only_ratings_restore_it() {
        for trusted in ["", "aa", "AAaAAAaAAAaAA", "0", "0331", "aaa23", "0023aa"] {
            assert!(after(trusted), "{trusted}");
        }
        for distrusted in ["aaa", "AAAAAAAAAAaaaaaa", "AAAA01", "33aaa3", "aaa303"] {
            assert!(!after(distrusted), "{distrusted}");
        }
    }

    #[test]
    fn a_rubber_stamp_does_not_outvote_a_colleague() {
        assert!(!after(&("A".repeat(40) + "b").repeat(5)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn acceptances_change_nothing(before in "[ABab0-3]{0,20}", acceptances in "[ABC]{1,40}") {
            prop_assert_eq!(after(&before), after(&(before.clone() + &acceptances)));
        }
    }
}
