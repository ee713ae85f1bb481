//! The meta-learner's clusters on their principal components, as in Figure 2 of its paper.

use ndarray::Array2;

use super::{ClusterMap, EXAMPLES, MappedCluster};
use crate::{
    learn::pca::Axes,
    records::Method,
    suggest::{Centroid, Selection, history::History, meta::Meta},
};

/// A method wins in a cluster if its F there is at least this, and within this of the best.
const WINNING_F: f32 = 0.5;
const CLOSE: f32 = 0.05;

/// Each method's confidence, precision and recall as one row. A silent method scores nothing.
pub(super) fn coordinates(methods: [Option<[f32; 3]>; 4]) -> Vec<f32> {
    methods.into_iter().flat_map(Option::unwrap_or_default).collect()
}

pub(in crate::suggest) fn cluster_map(meta: &Meta, history: &History) -> ClusterMap {
    // Experiences are drawn as they look now, just as a request is, so that the two compare.
    let mut rows = Vec::new();
    let mut places = Vec::new();
    for past in meta.past() {
        let signals = past.experience.signals;
        let verdict = meta.judge(&signals, Selection::default());
        rows.push(coordinates(std::array::from_fn(|at| {
            verdict.estimates[at]
                .zip(signals[at])
                .map(|(estimate, signal)| [signal.confidence, estimate.precision, estimate.recall])
        })));
        places.push((verdict.clusters[0].id, verdict.clusters[0].posterior, past.experience.pair));
    }
    let matrix = Array2::from_shape_fn((rows.len(), 12), |(row, column)| rows[row][column]);
    let Some(axes) = Axes::fit(matrix.view()) else { return ClusterMap::default() };

    let cluster = |(id, share): (usize, f32)| {
        let centroid = meta.centroid(id);
        let f = |method: Method| centroid[method.index()].map_or(0.0, |it| it.outcome.f());
        let best = Method::ALL.into_iter().map(f).fold(0.0, f32::max);
        let mut members: Vec<_> = places.iter().filter(|place| place.0 == id).collect();
        members.sort_by(|a, b| b.1.total_cmp(&a.1));
        let values = centroid.map(|it| {
            it.map(|Centroid { confidence, outcome }| {
                [confidence, outcome.precision, outcome.recall]
            })
        });
        MappedCluster {
            id,
            share,
            centroid,
            winners: Method::ALL
                .into_iter()
                .filter(|&method| f(method) >= WINNING_F.max(best - CLOSE))
                .collect(),
            point: axes.project(&coordinates(values)),
            examples: members
                .into_iter()
                .take(EXAMPLES)
                .map(|place| history.get(place.2).id())
                .collect(),
        }
    };
    ClusterMap {
        clusters: meta.shares().enumerate().map(cluster).collect(),
        experiences: rows
            .iter()
            .zip(&places)
            .map(|(row, place)| (axes.project(row), place.0))
            .collect(),
        explained: axes.explained,
        axes: Some(axes),
    }
}
