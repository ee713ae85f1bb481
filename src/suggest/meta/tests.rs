use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::*;
use crate::suggest::Policy;

const FLAT: Overlap = Overlap { precision: 0.5, recall: 0.5 };

fn signals(confidences: [f32; 3]) -> Signals {
    std::array::from_fn(|at| {
        confidences.get(at).map(|&confidence| Signal { confidence, expected: FLAT, contends: true })
    })
}

/// The three situations of the paper's Figure 2, with Sent-Hybrid always silent.
fn figure_two(count: usize) -> Vec<Experience> {
    let situations = [
        ([0.9, 0.1, 0.1], [(0.91, 0.76), (0.1, 0.1), (0.1, 0.1)]),
        ([0.1, 0.1, 0.1], [(0.0, 0.0); 3]),
        ([0.1, 0.9, 0.9], [(0.2, 0.2), (0.90, 0.89), (0.97, 0.78)]),
    ];
    let mut random = SmallRng::seed_from_u64(1);
    let experience = |at: usize| {
        let (confidences, outcomes) = situations[at % 3];
        let outcome = |method: usize| {
            outcomes.get(method).map_or(FLAT, |&(precision, recall)| Overlap { precision, recall })
        };
        let signals = signals(
            confidences.map(|confidence: f32| confidence + random.random_range(-0.05..0.05)),
        );
        Experience {
            pair: PairIndex(0),
            signals,
            outcomes: std::array::from_fn(outcome),
            independent: true,
        }
    };
    (0..count).map(experience).collect()
}

fn precision(meta: &Meta) -> f32 {
    meta.judge(&signals([0.9, 0.1, 0.1]), Selection::default()).estimates[0].unwrap().precision
}

fn retrieved(precision: f32, independent: bool) -> Experience {
    Experience {
        pair: PairIndex(0),
        signals: signals([0.9, 0.1, 0.1]),
        outcomes: [Overlap { precision, recall: precision }; 4],
        independent,
    }
}

#[test]
fn the_papers_choices_follow_from_confidences_alone() {
    let meta = Meta::fit(&figure_two(300), Policy::PUBLISHED.meta);
    let judge = |confidences, estimator, precision_weight| {
        meta.judge(
            &signals(confidences),
            Selection { estimator, precision_weight, ..Selection::default() },
        )
    };
    for estimator in [Estimator::Max, Estimator::Weighted] {
        let verdict = judge([0.1, 0.9, 0.9], estimator, 0.5);
        assert_eq!(verdict.clusters.len(), 3);
        assert!(
            (verdict.clusters.iter().map(|cluster| cluster.posterior).sum::<f32>() - 1.0).abs()
                < 1e-5
        );
        assert_eq!(verdict.chosen, Some(Method::DocPred));
        assert!((verdict.estimates[1].unwrap().f - 0.895).abs() < 0.001);
        assert_eq!(verdict.estimates[3], None);
        assert_eq!(judge([0.1, 0.9, 0.9], estimator, 0.75).chosen, Some(Method::SentPred));
        assert_eq!(judge([0.9, 0.1, 0.1], estimator, 0.5).chosen, Some(Method::DocRet));
    }
}

#[test]
fn too_few_experiences_give_no_estimates() {
    let verdict = Meta::fit(&figure_two(20), Policy::TUNED.meta)
        .judge(&signals([0.9, 0.1, 0.1]), Selection::default());
    assert_eq!((verdict.estimates, verdict.chosen), ([None; 4], Some(Method::DocRet)));
    assert!(verdict.clusters.is_empty());
}

#[test]
fn a_threshold_separates_good_attempts_from_bad() {
    let threshold = Meta::fit(&figure_two(300), Policy::TUNED.meta).threshold(Method::DocRet);
    assert!((0.15..0.87).contains(&threshold), "{threshold}");
}

#[test]
fn accepting_never_raises_an_estimate_but_offsets_an_occasional_edit() {
    let mut meta = Meta::fit(&figure_two(900), Policy::TUNED.meta);
    let before = precision(&meta);
    for _ in 0..60 {
        (0..9).for_each(|_| meta.observe(&retrieved(1.0, false)));
        assert!(precision(&meta) <= before + 0.02);
        let last = precision(&meta);
        meta.observe(&retrieved(1.0, false));
        assert_eq!(precision(&meta), last);
        meta.observe(&retrieved(0.3, true));
    }
    assert!((precision(&meta) - before).abs() < 0.05, "{before} became {}", precision(&meta));
    assert!(!meta.fell_short(Selection::default()));
}

#[test]
fn a_change_of_wording_stops_readiness_within_a_few_replies() {
    let mut meta = Meta::fit(&figure_two(900), Policy::TUNED.meta);
    let selection = Selection { ready_precision: 0.7, ..Selection::default() };
    assert!(!meta.fell_short(selection));
    (0..8).for_each(|_| meta.observe(&retrieved(0.2, true)));
    assert!(precision(&meta) > 0.7 && meta.fell_short(selection));
}

#[test]
fn a_change_of_wording_stops_readiness_at_the_default_precision_too() {
    let (mut meta, selection) =
        (Meta::fit(&figure_two(900), Policy::TUNED.meta), Selection::default());
    let is_ready =
        |meta: &Meta| precision(meta) >= selection.ready_precision && !meta.fell_short(selection);
    assert!(is_ready(&meta));
    (0..6).for_each(|_| meta.observe(&retrieved(0.2, true)));
    assert!(!is_ready(&meta));
}
