//! The latest experiences, each with the estimates that were made before its outcome was known.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Experience, contending, winner};
use crate::{
    learn::statistics::mean,
    records::Method,
    suggest::{Selection, WhatIf},
    text::Overlap,
};

const REMEMBERED: usize = 1_000;
/// In the check on recent replies, a reply's weight halves after this many more.
const HALF_LIFE: f32 = 12.0;
/// Recent replies fell short if their real precision is this far under the ready precision.
const SHORTFALL: f32 = 0.01;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::suggest) struct Past {
    pub experience: Experience,
    /// The Weighted estimates and the Max ones.
    pub(super) estimates: [[Option<Overlap>; 4]; 2],
    /// Each method's real precision, with any shortfall made up by accepted replies.
    pub(super) credited: [f32; 4],
}

/// What would have been chosen for a past request.
#[derive(Clone, Copy)]
pub(in crate::suggest) struct Choice {
    method: Method,
    pub estimate: Overlap,
    pub real: Overlap,
}

impl Past {
    pub fn choice(&self, selection: Selection) -> Option<Choice> {
        let estimates = self.estimates[selection.estimator as usize];
        let method =
            winner(contending(estimates, &self.experience.signals), selection.precision_weight)?;
        Some(Choice {
            method,
            estimate: estimates[method.index()]?,
            real: self.experience.outcomes[method.index()],
        })
    }
}

/// Newest first. Accepted suggestions are not in it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct TrackRecord(pub VecDeque<Past>);

impl TrackRecord {
    pub fn add(&mut self, past: Past) {
        self.0.push_front(past);
        self.0.truncate(REMEMBERED);
    }

    pub fn fell_short(&self, selection: Selection) -> bool {
        let would_be_ready = self.0.iter().filter_map(|past| {
            let choice = past
                .choice(selection)
                .filter(|choice| choice.estimate.precision >= selection.ready_precision)?;
            Some(past.credited[choice.method.index()])
        });
        let step = 0.5f32.powf(1.0 / HALF_LIFE);
        let weights = std::iter::successors(Some(1.0), |weight| {
            Some(weight * step).filter(|&weight| weight > 0.01)
        });
        would_be_ready
            .zip(weights)
            .map(|(real, weight)| weight * (real - selection.ready_precision + SHORTFALL))
            .sum::<f32>()
            < 0.0
    }

    pub fn what_if(&self, selection: Selection) -> WhatIf {
        let choices: Vec<Choice> =
            self.0.iter().filter_map(|past| past.choice(selection)).collect();
        let average = |of: &dyn Fn(&Choice) -> f32| {
            choices.iter().map(of).sum::<f32>() / self.0.len().max(1) as f32
        };
        let covers = |choice: &Choice| choice.estimate.precision >= selection.ready_precision;
        WhatIf {
            cases: self.0.len(),
            chosen: Method::ALL
                .map(|method| average(&|choice| u8::from(choice.method == method).into())),
            precision: average(&|choice| choice.real.precision),
            recall: average(&|choice| choice.real.recall),
            f: average(&|choice| choice.real.f()),
            coverage: average(&|choice| u8::from(covers(choice)).into()),
            covered_precision: mean(
                choices.iter().filter(|choice| covers(choice)).map(|choice| choice.real.precision),
            )
            .map(|mean| mean as f32),
        }
    }
}
