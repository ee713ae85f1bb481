//! The meta-learner's steps: confidences, clusters, estimates, F-scores and the winner.

use std::fmt;

use crate::{
    document::{ABSENT, Document, Run, Tone, figure, gauge, percent, row},
    printable::count,
    records::Method,
    suggest::{Candidate, Centroid, Estimator, Posterior, Readiness, Suggestion},
    text::{Overlap, f_score},
};

/// The clusters that are spelled out. JSON has every one.
const MOST_CLUSTERS: usize = 4;
const LEAST_POSTERIOR: f32 = 0.005;

/// What a candidate is ranked by: its estimate or, while there is none, its expected overlap.
fn standing(candidate: &Candidate, suggestion: &Suggestion) -> Option<(Overlap, f32)> {
    match (candidate.estimate, candidate.expected) {
        (Some(it), _) => Some((Overlap { precision: it.precision, recall: it.recall }, it.f)),
        (None, expected) => {
            expected.map(|it| (it, f_score(it, suggestion.selection.precision_weight)))
        }
    }
}

fn contends(candidate: &Candidate) -> bool {
    candidate.reply.is_some() && !candidate.set_aside
}

pub(super) fn summary(suggestion: &Suggestion) -> String {
    let Some((winner, (overlap, _))) =
        suggestion.recommended().and_then(|one| Some((one, standing(one, suggestion)?)))
    else {
        return "No method was chosen, because none has a reply that fits this request.".to_owned();
    };
    let others = suggestion.candidates.iter().filter(|one| one.method != winner.method);
    let reason = match (others.filter(|one| one.reply.is_some()).count(), winner.estimate) {
        (0, _) => "no other method has a reply",
        _ if suggestion.candidates.iter().filter(|one| contends(one)).count() == 1 => {
            "its reply is the likeliest to be used"
        }
        _ if suggestion.passed_over_a_repeat() => "the customer has had the reply that scores best",
        (_, Some(_)) if !suggestion.candidates.iter().any(|one| one.confident) => {
            "no method is sure of itself, and its guess is estimated to be the best"
        }
        (_, Some(_)) => "past cases like this one favour its reply",
        (_, None) => "its reply is most like those that similar requests got",
    };
    if suggestion.readiness == Readiness::NoMatch {
        return format!(
            "Nothing is recommended. The best attempt is {}'s, and its chance of being usable is {}.",
            winner.method,
            percent(winner.usefulness.map(|chances| chances.usable))
        );
    }
    format!(
        "{} was chosen because {reason}. A reply written afresh would have about {} of its words, \
         and it has {} of that reply's.",
        winner.method,
        percent(overlap.precision),
        percent(overlap.recall)
    )
}

pub(super) fn write(document: &mut Document, suggestion: &Suggestion) {
    if suggestion.chosen.is_some() {
        confidences(document, suggestion);
        clusters(document, suggestion);
        estimates(document, suggestion);
        readiness(document, suggestion);
    }
}

fn pair(overlap: Option<Overlap>) -> String {
    let both = |it: Overlap| format!("{:.0}/{:.0}", 100.0 * it.precision, 100.0 * it.recall);
    overlap.map_or_else(|| ABSENT.to_owned(), both)
}

impl fmt::Display for Centroid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} {:>5}", self.confidence, pair(Some(self.outcome)))
    }
}

fn confidences(document: &mut Document, suggestion: &Suggestion) {
    document.heading("1. Each method says how sure it is");
    let rows = suggestion.candidates.iter().map(|one| {
        let remark = match one.confidence {
            None => "has nothing",
            Some(_) if one.confident => "",
            Some(confidence) if confidence < one.threshold => "weak",
            Some(_) => "courtesies",
        };
        row![
            one.method.to_string(),
            figure(one.confidence),
            gauge(one.confidence.unwrap_or(0.0), 12),
            figure(one.threshold),
            pair(one.expected),
            Tone::Faint.of(remark),
        ]
    });
    document.table(&["", "conf", "", "threshold", "expects prec/rec", ""], rows);
}

fn clusters(document: &mut Document, suggestion: &Suggestion) {
    document.heading("2. That places the request among clusters of past cases");
    if suggestion.clusters.is_empty() {
        return document
            .text("There was too little history for clusters, so this step was left out.");
    }
    let is_likely = |cluster: &&Posterior| cluster.posterior >= LEAST_POSTERIOR;
    let listed = suggestion.clusters.iter().take(MOST_CLUSTERS).take_while(is_likely).count();
    let (likely, rest) = suggestion.clusters.split_at(listed);
    let rows = likely.iter().flat_map(|cluster| {
        let mut typical = row![cluster.id.to_string(), percent(cluster.posterior)];
        typical.push(gauge(cluster.posterior, 8));
        typical.extend(
            cluster
                .centroid
                .map(|centroid| centroid.map_or(Run::from(ABSENT), |it| it.to_string().into())),
        );
        let mut here = row!["", "", Tone::Faint.of("this request")];
        here.extend(cluster.outcomes.map(|outcome| Tone::Faint.of(pair(outcome))));
        [typical, here]
    });
    let names = Method::ALL.map(|method| method.to_string());
    let header: Vec<_> =
        ["no.", "", "posterior"].into_iter().chain(names.iter().map(|it| &**it)).collect();
    document.table(&header, rows);
    let left: f32 = rest.iter().map(|cluster| cluster.posterior).sum();
    let rest = match rest.len() {
        0 => String::new(),
        more => format!(" {}: {:.1}%.", count(more, "other cluster"), 100.0 * left),
    };
    document.remark(format!(
        "The posterior is the chance that this request is of that cluster. A cluster's row is its \
         centroid: each method's usual confidence there, and its usual precision/recall in \
         percent. The row under it adjusts those to this request.{rest}"
    ));
}

fn estimates(document: &mut Document, suggestion: &Suggestion) {
    document.heading(match suggestion.selection.estimator {
        _ if suggestion.clusters.is_empty() => {
            "3. What each method expects stands in for estimates"
        }
        Estimator::Weighted => "3. The estimates are those outcomes, weighted by posterior",
        Estimator::Max => {
            "3. The estimates are the outcomes of the cluster with the highest posterior"
        }
    });
    let rows = suggestion.candidates.iter().map(|one| {
        let (overlap, f) = standing(one, suggestion).unzip();
        let remark = match suggestion.same_as(one.method) {
            _ if suggestion.chosen == Some(one.method) => match suggestion.readiness {
                Readiness::NoMatch => "best attempt".into(),
                _ => Tone::Good.of("★ chosen"),
            },
            Some(earlier) => Tone::Faint.of(format!("as {earlier}")),
            None if one.set_aside => Tone::Faint.of("set aside"),
            None => "".into(),
        };
        row![
            one.method.to_string(),
            percent(overlap.map(|it| it.precision)),
            percent(overlap.map(|it| it.recall)),
            f.map_or_else(|| ABSENT.to_owned(), |f| format!("{f:.3}")),
            gauge(f.unwrap_or(0.0), 12),
            percent(one.usefulness.map(|chances| chances.usable)),
            remark,
        ]
    });
    document.table(&["", "prec", "rec", "F", "", "usable", ""], rows);
    let weight = suggestion.selection.precision_weight;
    document.remark(format!(
        "F weighs precision by w = {weight}. A candidate that is less likely to be usable \
         than another is set aside. Of the rest, the first with the highest F wins."
    ));
}

fn readiness(document: &mut Document, suggestion: &Suggestion) {
    let asked = percent(suggestion.selection.ready_precision);
    document.heading(match suggestion.recommended().is_some_and(|one| one.approved.is_some()) {
        true => "4. An approved answer is ready if it clearly fits and has no hold".to_owned(),
        false => format!("4. It is ready from a precision of {asked}, if it has no hold"),
    });
    let tone = if suggestion.is_ready() { Tone::Good } else { Tone::Plain };
    document.text(tone.of(suggestion.readiness.explanation()));
    let reply = suggestion.recommended().and_then(|candidate| candidate.reply.as_ref());
    for hold in reply.iter().flat_map(|reply| reply.holds()) {
        document.text(format!("Hold, {}: {}", hold.label(), hold.advice()));
    }
}
