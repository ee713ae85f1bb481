//! The four methods as the papers give them.

use super::{Proposal, Reason, compose, doc_pred::Leaf, rules};
use crate::{
    suggest::{
        Band, Evidence, Rule,
        forecast::{Forecast, Pool, Query},
        history::Placed,
        ids::{PairIndex, SentenceId},
        train::Model,
    },
    text::{Gap, Overlap},
};

/// The probability from which a cluster is confidently predicted.
const CONFIDENT: f32 = 0.5;
/// A sentence is redundant if an earlier one has this share of its terms.
const REDUNDANT: f32 = 0.6;

/// A sentence that a rule has admitted.
#[derive(Clone, Copy)]
struct Admitted {
    sentence: SentenceId,
    source: PairIndex,
    rule: Rule,
    recall: Option<f32>,
}

pub(super) fn propose(
    model: &Model,
    query: &Query,
    pool: &Pool,
    forecast: &Forecast,
) -> [Option<Proposal>; 4] {
    let history = &model.history;
    let may_offer = |pair: &PairIndex| history.get(*pair).suits(query.now, None);
    let whole = |pair, reason| Proposal::new(model, history.layout(pair), vec![pair], reason);
    let doc_ret = pool.independent().next().map(|nearest| {
        let evidence = Evidence::Retrieved { neighbours: Vec::new(), narrowed: false };
        whole(nearest.pair, Reason { confidence: nearest.resemblance.document, evidence })
    });
    let doc_pred = Leaf::new(model, query, pool).likeliest().and_then(|(cluster, reason)| {
        Some(whole(Some(model.replies.get(cluster).central).filter(may_offer)?, reason))
    });

    let mut predicted: Vec<_> =
        forecast.clusters.iter().filter(|it| it.1.probability >= CONFIDENT).collect();
    predicted.sort_by(|a, b| b.1.probability.total_cmp(&a.1.probability).then(a.0.cmp(b.0)));
    let admit = |(&cluster, _): (&_, _)| {
        let cluster = model.sentences.get(cluster);
        let (sentence, rule) = match cluster.band {
            Band::High => (cluster.central, Rule::Central),
            Band::Medium => {
                (rules::best_match(model, query, cluster.members.iter().copied())?, Rule::BestMatch)
            }
            Band::Low => return None,
        };
        let source = history.sentences.source(sentence).filter(may_offer)?;
        Some(Admitted { sentence, source, rule, recall: None })
    };
    let mut hybrid: Vec<_> = predicted.into_iter().filter_map(admit).collect();
    let central = hybrid.iter().filter(|it| it.rule == Rule::Central).copied().collect();
    hybrid.extend(rules::retrieved(model, query, pool).map(|it| Admitted {
        sentence: it.sentence,
        source: it.source,
        rule: Rule::Retrieved,
        recall: Some(it.recall),
    }));
    [doc_ret, doc_pred, assemble(model, forecast, central), assemble(model, forecast, hybrid)]
}

/// The sentences that are not redundant, each where it stood in its own reply, and retrieved ones last.
fn assemble(model: &Model, forecast: &Forecast, admitted: Vec<Admitted>) -> Option<Proposal> {
    let terms = |it: &Admitted| model.history.sentences.terms(it.sentence);
    let mut kept: Vec<Admitted> = Vec::new();
    for next in admitted {
        if kept.iter().all(|it| Overlap::between(terms(&next), terms(it)).precision < REDUNDANT) {
            kept.push(next);
        }
    }
    kept.sort_by_key(|it| {
        let layout = model.history.layout(it.source);
        let place = layout.iter().position(|placed| placed.sentence == it.sentence).unwrap_or(0);
        (it.rule == Rule::Retrieved, 100 * (2 * place + 1) / layout.len())
    });
    let layout: Vec<_> = kept.iter().map(|it| Placed::new(it.sentence, Gap::Space)).collect();
    let reasons =
        kept.iter().map(|it| rules::evidence(model, forecast, it.sentence, it.rule, it.recall));
    let sources = kept.iter().map(|it| it.source).collect();
    (!kept.is_empty())
        .then(|| Proposal::new(model, &layout, sources, compose::reason(reasons.collect())))
}
