//! Searching the whole history as a person types. A query is only ever words, never syntax.

use super::{index::Partition, spellings::Spellings};
use crate::{
    records::PairId,
    suggest::{ModelError, train::Model},
    text::{Term, Worded, term_set},
};

const MOST_WORDS: usize = 32;
/// An unfinished word stands for at most this many, the commonest of the first few hundred.
const MOST_ENDINGS: usize = 12;
const ENDINGS_SEEN: usize = 400;

pub fn search(
    model: &Model,
    spellings: &Spellings,
    text: &str,
    most: usize,
) -> Result<Vec<PairId>, ModelError> {
    let history = &model.history;
    let worded = Worded::new(text);
    let own_language = history.language.of_text(&worded).unwrap_or(history.language);
    let mut groups: Vec<Vec<Term>> = Vec::new();
    for (at, word) in worded.words.iter().enumerate().take(MOST_WORDS) {
        let mut terms = own_language.terms(&worded, [word]);
        let is_content = !terms.is_empty();
        if word.end == text.len() && (is_content || groups.is_empty()) {
            let prefix = worded.word(at).to_lowercase();
            let words = spellings.starting_with(&prefix).take(ENDINGS_SEEN);
            let mut endings =
                term_set(words.flat_map(|word| history.language.terms_of(word)).collect());
            endings.sort_by(|&a, &b| {
                history.vocabulary.share(b).total_cmp(&history.vocabulary.share(a))
            });
            terms.extend(endings.into_iter().take(MOST_ENDINGS));
        }
        groups.extend((!terms.is_empty()).then(|| term_set(terms)));
    }
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let mut pairs = model.index.with_all(&groups, most)?;
    pairs.retain(|&pair| !history.get(pair).id().is_written_answer());
    if pairs.is_empty() {
        let any: Vec<(Term, f32)> =
            groups.iter().flatten().map(|&term| (term, history.vocabulary.rarity(term))).collect();
        for partition in Partition::ALL {
            pairs.extend(model.index.similar(&any, partition, most.max(2))?);
        }
    }

    Ok(pairs
        .into_iter()
        .map(|pair| history.get(pair).id())
        .filter(|id| !id.is_written_answer())
        .take(most)
        .collect())
}
