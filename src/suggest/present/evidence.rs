//! Putting a proposal's evidence into words. Rehearsals skip this, since nobody reads theirs.

use crate::{
    suggest::{
        Evidence, NeighbourEvidence, Rule, Test,
        forecast::{Neighbour, Query},
        history::Spellings,
        ids::ClusterId,
        methods::{Attempt, Proposal},
        train::Model,
    },
    text::Term,
};

const NEIGHBOURS_SHOWN: usize = 5;
const WORDS_SHOWN: usize = 5;

pub struct Explainer<'a> {
    pub model: &'a Model,
    pub spellings: &'a Spellings,
    pub query: &'a Query,
    pub attempt: &'a Attempt,
}

impl Explainer<'_> {
    pub fn evidence(&self, proposal: &Proposal) -> Evidence {
        let mut evidence = proposal.evidence.clone();
        match &mut evidence {
            Evidence::None => {}
            Evidence::Retrieved { neighbours, .. } => {
                let pool = &self.attempt.pool.neighbours;
                let is_chosen = |it: &&Neighbour| Some(&it.pair) == proposal.sources.first();
                let shown =
                    pool.iter().filter(is_chosen).chain(pool.iter().filter(|it| !is_chosen(it)));
                *neighbours = shown
                    .take(NEIGHBOURS_SHOWN)
                    .map(|neighbour| self.neighbour(neighbour))
                    .collect();
            }
            Evidence::Predicted { path, .. } => {
                let test = |step: crate::learn::graph::Step| Test {
                    word: self.spell(self.model.features.term(step.feature)),
                    present: step.present,
                };
                self.model.graph.leaf(&self.query.row, |step| path.push(test(step)));
            }
            Evidence::Composed(sentences) => {
                for (sentence, &(id, _)) in sentences.iter_mut().zip(&proposal.sentences) {
                    let pushes =
                        self.model.predictor.pushes(&self.query.row, ClusterId(sentence.cluster));
                    let pushes =
                        pushes.map(|(column, push)| (self.model.features.term(column), push));
                    let terms = self.model.history.sentences.terms(id);
                    let matches = self
                        .query
                        .vector
                        .iter()
                        .filter(|entry| terms.binary_search(&entry.term).is_ok());
                    sentence.words = match sentence.rule {
                        Rule::Central | Rule::Context => self.strongest(pushes),
                        Rule::BestMatch | Rule::Retrieved => {
                            self.strongest(matches.map(|entry| (entry.term, entry.in_request())))
                        }
                    };
                }
            }
        }
        evidence
    }

    fn neighbour(&self, neighbour: &Neighbour) -> NeighbourEvidence {
        let theirs = self.model.history.vector(neighbour.pair);
        let products = self.query.vector.iter().filter_map(|own| {
            let at = theirs.binary_search_by_key(&own.term, |entry| entry.term).ok()?;
            Some((own.term, own.in_document() * theirs[at].in_document()))
        });
        NeighbourEvidence {
            source: self.model.history.source(neighbour.pair),
            similarity: neighbour.cues.document,
            age: neighbour.cues.age,
            weight: self
                .attempt
                .votes
                .iter()
                .find(|vote| vote.0 == neighbour.pair)
                .map_or(0.0, |vote| vote.1),
            words: self.strongest(products),
        }
    }

    fn strongest(&self, terms: impl Iterator<Item = (Term, f32)>) -> Vec<String> {
        self.spellings.strongest(&self.model.history.vocabulary, terms, WORDS_SHOWN)
    }

    fn spell(&self, term: Term) -> String {
        self.spellings.spell(&self.model.history.vocabulary, term)
    }
}
