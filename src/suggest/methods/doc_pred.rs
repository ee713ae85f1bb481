//! Doc-Pred: a decision graph predicts a cluster of replies, and one of them is offered.

use rustc_hash::FxHashMap;

use super::{Offer, Precedence, Reason};
use crate::suggest::{
    Evidence,
    forecast::{Neighbour, Pool, Query},
    ids::{ClusterId, PairIndex},
    train::{BACKGROUND, Model},
    usefulness::{Draft, Scorer},
};

/// A cluster is predicted if it has this share of the likeliest cluster's probability.
const PLAUSIBLE: f32 = 0.1;
/// This many of the likeliest clusters offer their own replies, beside the neighbours'.
const OFFERING: usize = 3;

/// The reply clusters at the leaf that a request reaches.
pub(super) struct Leaf {
    /// Each with its aged share of the leaf and its newest pair there. The likeliest first.
    clusters: Vec<(ClusterId, f32, PairIndex)>,
}

impl Leaf {
    pub fn new(model: &Model, query: &Query, pool: &Pool) -> Self {
        let history = &model.history;
        let mut counts = FxHashMap::<ClusterId, (f32, PairIndex)>::default();
        let (mut total, mut heaviest) = (0.0, 0.0f32);
        for &pair in model.graph.pairs_like(&query.row) {
            if history.get(pair).suits(query.now, pool.language) {
                let ages = model.policy.ageing;
                let weight = if ages { model.weighting.by_age(history.age(pair)) } else { 1.0 };
                let count = counts.entry(model.replies.of(pair)).or_default();
                *count = (count.0 + weight, pair);
                (total, heaviest) = (total + weight, heaviest.max(weight));
            }
        }
        counts.remove(&BACKGROUND);
        // One more pair of some other kind is always possible, so a small leaf is never certain.
        let total = f32::max(total + 0.5 * heaviest, f32::MIN_POSITIVE);
        let mut clusters: Vec<_> =
            counts.into_iter().map(|(id, (count, newest))| (id, count / total, newest)).collect();
        clusters.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        Self { clusters }
    }

    /// The likeliest cluster, and the grounds for offering one of its replies.
    pub fn likeliest(&self) -> Option<(ClusterId, Reason)> {
        self.clusters.first().map(|&(cluster, share, _)| (cluster, reason(cluster, share)))
    }

    /// The newest and the central reply of the likeliest clusters.
    pub fn drafts<'a>(&self, scorer: &Scorer<'a>) -> impl Iterator<Item = Draft<'a>> {
        let Scorer { model, query, pool, .. } = scorer;
        let pairs = self.clusters.iter().take(OFFERING);
        pairs
            .flat_map(|&(cluster, _, newest)| [newest, model.replies.get(cluster).central])
            .filter(|&pair| model.history.get(pair).suits(query.now, pool.language))
            .map(|pair| Neighbour::new(model, query, pair))
            .filter(|neighbour| scorer.panel.seat(neighbour).is_none())
            .map(|neighbour| scorer.whole(neighbour))
    }

    /// The best draft in any cluster that is predicted.
    pub fn offer<'a>(
        &self,
        model: &Model,
        whole: &[Draft<'a>],
        allows: &dyn Fn(&Draft) -> bool,
    ) -> Option<Offer<'a>> {
        let floor = PLAUSIBLE * self.clusters.first()?.1;
        let predicted = &self.clusters[..self.clusters.partition_point(|it| it.1 >= floor)];
        whole.iter().find_map(|draft| {
            let own = model.replies.of(draft.source.pair);
            let &(cluster, share, _) = predicted.iter().find(|it| it.0 == own && allows(draft))?;
            let reason = reason(cluster, share);
            Some(Offer { draft: draft.clone(), reason, precedence: Precedence::None })
        })
    }
}

fn reason(cluster: ClusterId, share: f32) -> Reason {
    Reason {
        confidence: share,
        evidence: Evidence::Predicted { path: Vec::new(), cluster: cluster.0 },
    }
}
