//! Sent-Pred: the central sentence of each cohesive, confidently predicted cluster.

use super::{Context, Proposal, compose::compose, stock::Stock};
use crate::suggest::Band;

pub(super) fn propose(context: Context) -> Option<Proposal> {
    let stock = context.stock;
    let cohesive = Stock::predicted(context)
        .into_iter()
        .filter(|&cluster| context.model.sentences.get(cluster).band == Band::High);
    compose(context, cohesive.filter_map(|cluster| stock.central(context, cluster)).collect())
}
