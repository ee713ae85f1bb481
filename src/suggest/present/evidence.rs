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
                let own = Neighbour::new(self.model, self.query, proposal.sources[0]);
                let others = self.attempt.pool.independent().filter(|it| it.pair != own.pair);
                let shown = [&own].into_iter().chain(others).take(NEIGHBOURS_SHOWN);
                *neighbours = shown.map(|neighbour| self.neighbour(neighbour)).collect();
            }
            Evidence::Predicted { path, .. } => {
                let test = |step: crate::learn::graph::Step| Test {
                    word: self.spell(self.model.features.term(step.feature)),
                    present: step.present,
                };
                self.model.graph.leaf(&self.query.row, |step| path.push(test(step)));
            }
            Evidence::Composed(sentences) => {
                for (sentence, placed) in sentences.iter_mut().zip(&proposal.layout) {
                    let pushes =
                        self.model.predictor.pushes(&self.query.row, ClusterId(sentence.cluster));
                    let pushes =
                        pushes.map(|(column, push)| (self.model.features.term(column), push));
                    let terms = self.model.history.sentences.terms(placed.sentence);
                    let matches = self
                        .query
                        .vector
                        .iter()
                        .filter(|entry| terms.binary_search(&entry.term).is_ok());
                    sentence.words = match sentence.rule {
                        Rule::Central | Rule::Context => self.strongest(pushes),
                        Rule::BestMatch | Rule::Retrieved | Rule::Passage => {
                            self.strongest(matches.map(|entry| (entry.term, entry.in_request())))
                        }
                    };
                }
            }
        }
        evidence
    }

    /// The past cases that are most like the request.
    pub fn nearest(&self) -> Vec<NeighbourEvidence> {
        let nearest = self.attempt.nearest().into_iter().take(NEIGHBOURS_SHOWN);
        nearest.map(|neighbour| self.neighbour(neighbour)).collect()
    }

    fn neighbour(&self, neighbour: &Neighbour) -> NeighbourEvidence {
        let theirs = self.model.history.vector(neighbour.pair);
        let products = self.query.vector.iter().filter_map(|own| {
            let at = theirs.binary_search_by_key(&own.term, |entry| entry.term).ok()?;
            Some((own.term, own.in_document() * theirs[at].in_document()))
        });
        NeighbourEvidence {
            source: self.model.history.source(neighbour.pair),
            similarity: neighbour.resemblance.document,
            age: neighbour.age,
            weight: (self.attempt.forecast.voters.iter())
                .find(|voter| voter.pair == neighbour.pair)
                .map_or(0.0, |voter| voter.weight),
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
