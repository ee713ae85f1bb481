//! The figures of an evaluation. A figure over no cases is absent.

use std::collections::BTreeMap;

use rand::{SeedableRng, rngs::SmallRng, seq::IteratorRandom};
use serde::Serialize;

use super::{Protocol, case::Case};
use crate::{
    learn::statistics::{correlation, mean, paired_p_value, spread},
    records::Method,
    suggest::{Baseline, Estimates, Estimator, Hold, Selection, winner},
    text::Overlap,
};

const CALIBRATION_GROUPS: usize = 5;
/// The estimated precisions at which coverage is reported.
const CUTOFFS: [f32; 7] = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

/// Everything that an evaluation found. It prints as tables and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How it was run.
    pub protocol: Protocol,
    /// The size of the history.
    pub pairs: usize,
    /// How many requests were asked.
    pub cases: usize,
    /// The settings under which replies were recommended.
    pub settings: Selection,
    /// Table 1 of the prediction paper, and what each method adds.
    pub methods: BTreeMap<Method, MethodFigures>,
    /// The share of requests that at least one method covers.
    pub combined_coverage: f64,
    /// Table 1 of the meta-learning paper.
    pub selection: BTreeMap<Policy, PolicyFigures>,
    /// Paired t-tests between policies.
    pub comparisons: Vec<Comparison>,
    /// Weighted50's F as a share of Gold50's.
    pub share_of_gold: Option<f64>,
    /// The reply that the operator would have been recommended.
    pub recommended: Recommended,
    /// The share of recommended replies with each hold.
    pub holds: BTreeMap<Hold, f64>,
    /// What only a replay measures.
    #[serde(flatten)]
    pub replay: Option<ReplayFigures>,
}

/// Mean precision and F, with their deviations.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Quality {
    pub precision: Option<f64>,
    pub precision_deviation: Option<f64>,
    pub f: Option<f64>,
    pub f_deviation: Option<f64>,
}

/// How one method did.
#[derive(Clone, Debug, Serialize)]
pub struct MethodFigures {
    /// The share of requests for which it was confident, with more than courtesies to say.
    pub coverage: f64,
    /// Over the requests that it covers.
    #[serde(flatten)]
    pub quality: Quality,
    /// The share that no other method covers.
    pub unique_coverage: f64,
    /// Its F if it answered every request.
    pub f_alone: f64,
    /// The share of requests for which it was recommended.
    pub chosen: f64,
    /// How far the recommended reply's F falls without it.
    pub removal_cost: f64,
    /// How far the F of the best candidate on screen falls without it.
    pub removal_cost_best_shown: f64,
}

/// A way of choosing among the methods. The number is 100 times the weight of precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Policy {
    Random,
    Gold50,
    Gold75,
    Weighted50,
    Weighted75,
    Max50,
    Max75,
}

/// How one policy did. As in the paper, "ready" here goes by precision alone, with no holds.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct PolicyFigures {
    #[serde(flatten)]
    pub quality: Quality,
    pub ready_coverage: f64,
    pub ready_precision: Option<f64>,
    pub ready_precision_deviation: Option<f64>,
    pub ready_f: Option<f64>,
    pub ready_f_deviation: Option<f64>,
}

/// By how much one policy exceeds another over all cases, with two-sided p-values.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Comparison {
    pub policy: Policy,
    pub against: Policy,
    pub f_difference: f64,
    pub f_p_value: Option<f64>,
    pub precision_difference: f64,
    pub precision_p_value: Option<f64>,
}

/// How the recommended replies did.
#[derive(Clone, Debug, Serialize)]
pub struct Recommended {
    /// Over all cases.
    #[serde(flatten)]
    pub quality: Quality,
    /// The share called ready, holds and all.
    pub ready: f64,
    /// Their real precision.
    pub ready_precision: Option<f64>,
    /// Estimated against real precision, in five equal groups by estimate.
    pub calibration: Vec<CalibrationGroup>,
    /// The mean distance between the two.
    pub calibration_error: Option<f64>,
    /// The correlation of estimated with real precision.
    pub correlation: Option<f64>,
    /// Precision against coverage, as the estimate that is asked for rises.
    pub precision_by_coverage: Vec<Cutoff>,
}

/// The mean precisions of some cases.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct CalibrationGroup {
    pub estimated: f64,
    pub real: f64,
}

/// The share of cases whose estimate reaches a level, and their real precision.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Cutoff {
    pub estimated: f32,
    pub coverage: f64,
    pub precision: Option<f64>,
}

/// What only a replay measures.
#[derive(Clone, Debug, Serialize)]
pub struct ReplayFigures {
    /// What simpler approaches would have scored.
    pub baselines: BTreeMap<Baseline, Quality>,
    /// The share of keystrokes that completion saves someone who types the real reply.
    pub keystrokes_saved: f64,
    /// What a manager can expect, in one sentence.
    pub summary: String,
}

impl Quality {
    fn of(overlaps: impl Iterator<Item = Overlap>) -> Self {
        let (precisions, fs): (Vec<f32>, Vec<f32>) =
            overlaps.map(|overlap| (overlap.precision, overlap.f())).unzip();
        let (precision, f) = (spread(&precisions), spread(&fs));
        Self {
            precision: precision.map(|it| it.mean),
            precision_deviation: precision.map(|it| it.deviation),
            f: f.map(|it| it.mean),
            f_deviation: f.map(|it| it.deviation),
        }
    }
}

fn average(cases: &[Case], of: impl Fn(&Case) -> f32) -> f64 {
    mean(cases.iter().map(of)).unwrap_or(0.0)
}

fn share(cases: &[Case], holds: impl Fn(&Case) -> bool) -> f64 {
    average(cases, |case| u8::from(holds(case)).into())
}

fn overlaps(estimates: Estimates) -> [Option<Overlap>; 4] {
    estimates
        .map(|estimate| estimate.map(|it| Overlap { precision: it.precision, recall: it.recall }))
}

impl Policy {
    const ALL: [Self; 7] = [
        Self::Random,
        Self::Gold50,
        Self::Gold75,
        Self::Weighted50,
        Self::Weighted75,
        Self::Max50,
        Self::Max75,
    ];
    const COMPARED: [(Self, Self); 7] = [
        (Self::Weighted50, Self::Random),
        (Self::Weighted50, Self::Gold50),
        (Self::Weighted75, Self::Gold75),
        (Self::Weighted50, Self::Max50),
        (Self::Weighted75, Self::Max75),
        (Self::Weighted75, Self::Weighted50),
        (Self::Max75, Self::Max50),
    ];

    /// For each case, the real overlap of the choice and the precision that the policy takes it to have.
    fn run(self, cases: &[Case]) -> Vec<(Overlap, f32)> {
        let mut random = SmallRng::seed_from_u64(0);
        let choose = |case: &Case| {
            let beliefs = match self {
                Self::Random | Self::Gold50 | Self::Gold75 => case.real,
                Self::Weighted50 | Self::Weighted75 => overlaps(case.weighted),
                Self::Max50 | Self::Max75 => overlaps(case.max),
            };
            let method = match self {
                Self::Random => Method::ALL
                    .into_iter()
                    .filter(|method| beliefs[method.index()].is_some())
                    .choose(&mut random),
                Self::Gold50 | Self::Weighted50 | Self::Max50 => winner(beliefs, 0.5),
                Self::Gold75 | Self::Weighted75 | Self::Max75 => winner(beliefs, 0.75),
            };
            (
                case.outcome(method),
                method.and_then(|method| beliefs[method.index()]).map_or(0.0, |it| it.precision),
            )
        };
        cases.iter().map(choose).collect()
    }
}

impl Report {
    pub(super) fn new(
        protocol: Protocol,
        pairs: usize,
        cases: &[Case],
        settings: Selection,
    ) -> Self {
        let runs: BTreeMap<_, _> =
            Policy::ALL.into_iter().map(|policy| (policy, policy.run(cases))).collect();
        let selection: BTreeMap<_, _> =
            runs.iter().map(|(&policy, run)| (policy, PolicyFigures::new(run, settings))).collect();
        let compare = |(policy, against): (Policy, Policy)| {
            let differences = |of: fn(Overlap) -> f32| {
                runs[&policy]
                    .iter()
                    .zip(&runs[&against])
                    .map(|(a, b)| of(a.0) - of(b.0))
                    .collect::<Vec<_>>()
            };
            let (f, precision) =
                (differences(Overlap::f), differences(|overlap| overlap.precision));
            Comparison {
                policy,
                against,
                f_p_value: paired_p_value(&f),
                precision_p_value: paired_p_value(&precision),
                f_difference: mean(f).unwrap_or(0.0),
                precision_difference: mean(precision).unwrap_or(0.0),
            }
        };
        let f_of = |policy: Policy| selection[&policy].quality.f.filter(|&f| f > 0.0);
        let recommended = Recommended::new(cases);
        Self {
            protocol,
            pairs,
            cases: cases.len(),
            settings,
            methods: Method::ALL
                .into_iter()
                .map(|method| (method, MethodFigures::new(method, cases, settings)))
                .collect(),
            combined_coverage: share(cases, |case| case.covered.contains(&true)),
            comparisons: Policy::COMPARED.map(compare).into(),
            share_of_gold: f_of(Policy::Weighted50)
                .zip(f_of(Policy::Gold50))
                .map(|(ours, gold)| ours / gold),
            holds: Hold::ALL
                .into_iter()
                .map(|hold| (hold, share(cases, |case| case.holds.contains(&hold))))
                .collect(),
            replay: (protocol == Protocol::Replay).then(|| ReplayFigures::new(cases, &recommended)),
            selection,
            recommended,
        }
    }
}

impl MethodFigures {
    fn new(method: Method, cases: &[Case], settings: Selection) -> Self {
        let covers = |case: &Case| case.covered[method.index()];
        let cost = |beliefs: &dyn Fn(&Case) -> [Option<Overlap>; 4], weight: f32| {
            average(cases, |case| {
                let mut without = beliefs(case);
                without[method.index()] = None;
                case.outcome(winner(beliefs(case), weight)).f()
                    - case.outcome(winner(without, weight)).f()
            })
        };
        let estimates = |case: &Case| {
            overlaps(if settings.estimator == Estimator::Max { case.max } else { case.weighted })
        };
        Self {
            coverage: share(cases, covers),
            quality: Quality::of(
                cases.iter().filter(|case| covers(case)).map(|case| case.outcome(Some(method))),
            ),
            unique_coverage: share(cases, |case| {
                covers(case) && case.covered.iter().filter(|&&covered| covered).count() == 1
            }),
            f_alone: average(cases, |case| case.outcome(Some(method)).f()),
            chosen: share(cases, |case| case.chosen == Some(method)),
            removal_cost: cost(&estimates, settings.precision_weight),
            removal_cost_best_shown: cost(&|case| case.real, 0.5),
        }
    }
}

impl PolicyFigures {
    fn new(run: &[(Overlap, f32)], settings: Selection) -> Self {
        let ready = || {
            run.iter().filter(|choice| choice.1 >= settings.ready_precision).map(|choice| choice.0)
        };
        let of_ready = Quality::of(ready());
        Self {
            quality: Quality::of(run.iter().map(|choice| choice.0)),
            ready_coverage: ready().count() as f64 / run.len() as f64,
            ready_precision: of_ready.precision,
            ready_precision_deviation: of_ready.precision_deviation,
            ready_f: of_ready.f,
            ready_f_deviation: of_ready.f_deviation,
        }
    }
}

impl Recommended {
    fn new(cases: &[Case]) -> Self {
        let real = |case: &Case| case.outcome(case.chosen);
        let mut precisions: Vec<(f32, f32)> = cases
            .iter()
            .filter_map(|case| Some((case.estimated_precision?, real(case).precision)))
            .collect();
        precisions.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (estimated, reals): (Vec<f32>, Vec<f32>) = precisions.into_iter().unzip();
        let group = |at: usize| {
            let range =
                at * reals.len() / CALIBRATION_GROUPS..(at + 1) * reals.len() / CALIBRATION_GROUPS;
            Some(CalibrationGroup {
                estimated: spread(&estimated[range.clone()])?.mean,
                real: spread(&reals[range])?.mean,
            })
        };
        let calibration: Vec<_> = (0..CALIBRATION_GROUPS).filter_map(group).collect();
        let cutoff = |level: f32| {
            let reached = &reals[estimated.partition_point(|&estimate| estimate < level)..];
            Cutoff {
                estimated: level,
                coverage: reached.len() as f64 / cases.len() as f64,
                precision: mean(reached.iter().copied()),
            }
        };
        Self {
            quality: Quality::of(cases.iter().map(real)),
            ready: share(cases, |case| case.ready),
            ready_precision: mean(
                cases.iter().filter(|case| case.ready).map(|case| real(case).precision),
            ),
            calibration_error: mean(
                calibration.iter().map(|group| (group.estimated - group.real).abs() as f32),
            ),
            calibration,
            correlation: correlation(&estimated, &reals),
            precision_by_coverage: CUTOFFS.map(cutoff).into(),
        }
    }
}

impl ReplayFigures {
    fn new(cases: &[Case], recommended: &Recommended) -> Self {
        let extras = || cases.iter().filter_map(|case| case.extras.as_ref());
        let quality = |baseline: Baseline| {
            (baseline, Quality::of(extras().map(|extras| extras.baselines[baseline as usize])))
        };
        let (pressed, unaided) = extras().fold((0, 0), |sums, it| {
            (sums.0 + it.keystrokes.pressed, sums.1 + it.keystrokes.unaided)
        });
        let percent = |share: Option<f64>| format!("{:.0}%", 100.0 * share.unwrap_or(0.0));
        let others = percent(mean(
            cases.iter().filter(|case| !case.ready).map(|case| case.outcome(case.chosen).precision),
        ));
        let summary = if recommended.ready < 0.02 {
            format!(
                "On this desk, expect almost no reply to be ready to send: suggestions are drafts, and about {others} of their words are ones that your operators would have used."
            )
        } else {
            format!(
                "On this desk, expect about {} of requests to have a reply ready to send, with {} of its words being ones that your operators would have used, and the rest to have a draft to check with {others}.",
                percent(Some(recommended.ready)),
                percent(recommended.ready_precision),
            )
        };
        Self {
            baselines: Baseline::ALL.map(quality).into(),
            keystrokes_saved: 1.0 - pressed as f64 / unaided.max(1) as f64,
            summary,
        }
    }
}
