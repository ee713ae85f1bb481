//! `evaluate` on desks whose truth is known, and on the real corpora.

use replydesk::{
    evaluate::{EvaluationError, Protocol, Report, evaluate, report::Policy},
    import::{Record, jsonl},
    records::Pair,
    suggest::{Seat, Training},
};

use crate::generated::*;

fn run(pairs: &[Pair], protocol: Protocol) -> Report {
    evaluate(pairs.to_vec(), protocol, &Training::default(), &Seat::default(), &|_, _| ()).unwrap()
}

#[test]
fn where_replies_follow_from_requests_the_papers_readiness_is_matched() {
    let report = run(&desk(2_000, 0.93, 1), Protocol::Replay);
    let (ready, precision) =
        (report.recommended.ready, report.recommended.ready_precision.unwrap());
    println!("{report}");
    assert!(ready >= 0.57 && precision >= 0.87, "{ready} ready at {precision}");
    let f = |policy| report.selection[&policy].quality.f.unwrap();
    assert!(
        f(Policy::Random) < f(Policy::Weighted50) && f(Policy::Weighted50) <= f(Policy::Gold50)
    );
    assert!(report.methods.values().all(|method| f(Policy::Weighted50) >= method.f_alone - 0.01));
    assert!(
        report
            .to_string()
            .trim_end()
            .lines()
            .last()
            .unwrap()
            .starts_with("On this desk, expect about")
    );
}

#[test]
fn nothing_of_a_test_fold_is_known_beforehand() {
    // Every reply is new, so any score above the one word that all share would be a leak.
    let pairs = desk(400, 0.0, 2);
    for protocol in [Protocol::Folds, Protocol::Replay, Protocol::Published] {
        let report = run(&pairs, protocol);
        assert!(report.selection[&Policy::Gold50].quality.f.unwrap() < 0.12, "{report}");
        assert_eq!(report.recommended.ready, 0.0);
    }
}

#[test]
fn the_json_has_the_documented_keys() {
    let json = serde_json::to_value(run(&desk(300, 0.9, 3), Protocol::Folds)).unwrap();
    for method in ["doc-ret", "doc-pred", "sent-pred", "sent-hybrid"] {
        assert!(
            ["coverage", "precision", "f"].iter().all(|key| json["methods"][method][key].is_f64()),
            "{json}"
        );
    }
    for policy in ["random", "gold50", "gold75", "weighted50", "weighted75", "max50", "max75"] {
        let figures = json["selection"][policy].as_object().unwrap();
        assert!(
            ["f", "precision", "ready_coverage", "ready_precision", "ready_f"]
                .iter()
                .all(|&key| figures.contains_key(key))
        );
    }
}

#[test]
fn a_short_history_is_refused_with_the_remedy() {
    let result = evaluate(
        desk(20, 1.0, 4),
        Protocol::Folds,
        &Training::default(),
        &Seat::default(),
        &|_, _| (),
    );
    assert!(matches!(result, Err(EvaluationError::TooFewPairs(20))));
}

#[test]
#[ignore = "reads ../shared"]
fn a_real_desk_beats_the_baselines_with_true_estimates() {
    let file = std::fs::File::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../shared/corpora/greenlight.jsonl"
    ))
    .unwrap();
    let pairs = jsonl::read(file, "greenlight").map(|record| match record.unwrap() {
        Record::Pair { request, reply, .. } => pair(request.content, &reply.content.text),
        _ => panic!("a request with no reply"),
    });
    let report = run(&pairs.collect::<Vec<_>>(), Protocol::Replay);
    let best_baseline = report
        .replay
        .as_ref()
        .unwrap()
        .baselines
        .values()
        .filter_map(|it| it.f)
        .fold(0.0, f64::max);
    assert!(report.recommended.quality.f.unwrap() > 1.1 * best_baseline, "{report}");
    assert!(report.recommended.calibration_error.unwrap() < 0.06, "{report}");
}

#[test]
fn training_in_steps_never_sees_ahead_and_estimates_as_training_afresh_does() {
    use replydesk::{records::PairId, suggest::Engine};

    let (mut pairs, seat) = (desk(900, 0.93, 5), Seat::default());
    (1..).zip(&mut pairs).for_each(|(id, pair)| pair.id = PairId(id));
    let mean_estimate = |engine: &Engine| {
        let estimates = pairs[800..].iter().map(|pair| {
            let suggestion = engine.suggest(&pair.inquiry, &seat).unwrap();
            let candidate = suggestion.recommended().unwrap();
            assert!(
                candidate.sources.iter().all(|source| source.pair <= pairs[engine.pairs() - 1].id)
            );
            candidate.estimate.unwrap().precision
        });
        estimates.sum::<f32>() / 100.0
    };
    let mut steps = Vec::new();
    let visit = |engine: &Engine| {
        steps.push((engine.pairs(), mean_estimate(engine)));
        Ok(())
    };
    Engine::train_in_steps(&pairs, [600, 700, 800], &Training::default(), visit).unwrap();
    let [(600, _), (700, _), (800, stepwise)] = steps[..] else { panic!("{steps:?}") };
    let afresh = mean_estimate(&train(pairs[..800].to_vec()));
    assert!((stepwise - afresh).abs() < 0.05, "{stepwise} against {afresh}");
}
