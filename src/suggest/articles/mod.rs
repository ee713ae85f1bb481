//! The help articles that bear on a request: imported pages, and links that the desk often gives.
//!
//! Each past reply that links an article votes for it, by its likeness to the request and its age,
//! and an imported page votes for itself. An article's score is
//! ln Σ votes + a × (cosine with its title) + b × (its voters' mean likeness).
//! None of this is in the snapshot or on a suggestion's path.

mod links;
mod postings;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use links::page_key;

use self::postings::Postings;
use super::{
    ModelError,
    forecast::Query,
    history::{History, Record, RequestTerms, Weighted},
    ids::PairIndex,
    train::{Meaning, Model},
};
use crate::{
    records::HelpPage,
    text::{Case, NEGATION_TERM, Term, Worded, shared},
};

/// A link is an article once this many customers have been given it.
const SEVERAL: usize = 3;
/// Links are looked for in this many of the newest pairs, and so many vote for one article.
const MOST_SCANNED: u32 = 40_000;
const MOST_VOTERS: usize = 400;
/// An imported page has the vote of this many fresh replies.
const PAGE_VOTE: f32 = 5.0;
/// Added to the score of what is a help page by its address, or by having been imported.
const HELP_BONUS: f32 = 3.0;
/// The age, in pairs, from which a vote fades with its square root.
const AGE_SCALE: f32 = 200.0;
/// An article is not offered unless a voter is this like the request: by words, or by meaning.
const RELEVANT: (f32, f32) = (0.06, 0.3);
const READ_BYTES: usize = 20_000;
const PASSAGE_BYTES: usize = 900;

/// A help article, as it is offered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Article {
    /// Its title or, for a link, the words of its address.
    pub title: String,
    /// Its address, unless it was imported without one.
    pub url: Option<String>,
    /// The part of an imported page that bears most on the request.
    #[serde(skip)]
    pub passage: Option<String>,
}

struct Page {
    url: Option<String>,
    text: String,
    terms: Vec<Term>,
    vector: Vec<Weighted>,
    meaning: Option<Vec<i8>>,
}

/// A past reply that links an article.
struct Voter {
    pair: PairIndex,
    record: Record,
    /// Its spelling of the link.
    link: String,
    /// Its number in the library's [`Postings`], once the article is offered.
    number: Option<usize>,
}

#[derive(Default)]
struct Entry {
    title: String,
    title_vector: Vec<Weighted>,
    is_help: bool,
    is_hidden: bool,
    page: Option<Page>,
    /// The replies that link it, in order.
    links: Vec<Voter>,
    /// The first few who were given it, each by their first pair.
    customers: Vec<PairIndex>,
}

/// A desk's articles, made ready for one engine under the corrections that it then had.
#[derive(Default)]
pub struct Library {
    /// That engine's.
    pub(super) edition: u64,
    entries: Vec<Entry>,
    by_key: FxHashMap<String, usize>,
    /// The pairs below this have been searched for links.
    scanned: u32,
    postings: Postings,
}

/// How like the request one voter is.
struct Likeness {
    words: f32,
    /// In all that the requests say, in what bears on a reply, and with the reply itself.
    meaning: Option<[f32; 3]>,
}

impl Likeness {
    fn vote(&self) -> f32 {
        match self.meaning {
            Some([whole, asked, answered]) => {
                (self.words + 0.02) * (5.0 * whole + 3.0 * (asked + answered)).exp()
            }
            None => (self.words + 0.02).powi(3),
        }
    }

    fn is_relevant(&self) -> bool {
        self.words >= RELEVANT.0 || self.meaning.is_some_and(|[whole, ..]| whole >= RELEVANT.1)
    }
}

impl Library {
    pub(super) fn new(
        model: &Model,
        edition: u64,
        pages: Vec<HelpPage>,
        hidden: &[String],
    ) -> Result<Self, ModelError> {
        let history = &model.history;
        let opening = |page: &HelpPage| {
            format!("{}\n{}", page.title, &page.text[..page.text.floor_char_boundary(READ_BYTES)])
        };
        let texts: Vec<_> = pages.iter().map(opening).collect();
        let mut meanings = vec![None; pages.len()];
        if let Some(known) = model.meanings.as_ref().filter(|_| !pages.is_empty()) {
            let vectors =
                known.embeddings().embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
            meanings = vectors.par_iter().map(|vector| Some(known.place_request(vector))).collect();
        }
        let entry = |((HelpPage { title, url, text }, read), meaning): ((HelpPage, String), _)| {
            let (terms, vector) = (history.language.terms_of(&read), vector(history, &read));
            Entry {
                title_vector: self::vector(history, &title),
                title,
                is_help: true,
                page: Some(Page { url, text, terms, vector, meaning }),
                ..Entry::default()
            }
        };
        let entries = pages.into_par_iter().zip(texts).zip(meanings).map(entry).collect();
        let mut library = Self { edition, entries, ..Self::default() };
        for (at, entry) in library.entries.iter().enumerate().rev() {
            let url = entry.page.as_ref().and_then(|page| page.url.as_deref());
            library.by_key.extend(url.map(|url| (page_key(url), at)));
        }
        for link in hidden {
            let entry = library.entry(page_key(link));
            entry.is_hidden = entry.page.is_none();
        }
        library.catch_up(history);
        Ok(library)
    }

    /// Takes in the links of the pairs that were learned since the last time.
    pub(super) fn catch_up(&mut self, history: &History) {
        let first = std::mem::replace(&mut self.scanned, history.len());
        let pairs = first.max(history.len().saturating_sub(MOST_SCANNED))..history.len();
        let pairs = pairs.into_par_iter().with_min_len(512).map(PairIndex);
        let found: Vec<_> = pairs.flat_map_iter(|pair| public_links(history, pair)).collect();
        for (pair, key, link) in found {
            let entry = self.entry(key.clone());
            if entry.links.last().is_some_and(|last| last.pair == pair) {
                continue;
            }
            entry.links.push(Voter { pair, record: history.get(pair), link, number: None });
            if entry.customers.len() < SEVERAL {
                // A trainer who approves an answer vouches for its links.
                if history.get(pair).id().is_written_answer() {
                    entry.customers.resize(SEVERAL, pair);
                } else if !entry.customers.contains(&history.first_of_customer(pair)) {
                    entry.customers.push(history.first_of_customer(pair));
                }
            }
            if entry.customers.len() == SEVERAL && entry.title.is_empty() {
                (entry.title, entry.is_help) = (links::title(&key), links::is_help(&key));
                entry.title_vector = vector(history, &entry.title);
            }
        }
        for entry in self.entries.iter_mut().filter(|entry| !entry.title.is_empty()) {
            let newest = entry.links.iter_mut().rev().take(MOST_VOTERS);
            for voter in newest.take_while(|voter| voter.number.is_none()) {
                voter.number = Some(self.postings.add(history.vector(voter.pair)));
            }
        }
    }

    fn entry(&mut self, key: String) -> &mut Entry {
        let at = *self.by_key.entry(key).or_insert(self.entries.len());
        self.entries.resize_with(self.entries.len().max(at + 1), Entry::default);
        &mut self.entries[at]
    }

    fn offered(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_hidden && !entry.title.is_empty())
    }

    /// Whether it has no article to offer.
    pub fn is_empty(&self) -> bool {
        self.offered().next().is_none()
    }

    /// Every article, with whether it was imported and how many replies link it. Most linked first.
    pub fn all(&self) -> Vec<(Article, bool, usize)> {
        let listed = |entry: &Entry| (entry.article(None), entry.page.is_some(), entry.links.len());
        let mut all: Vec<_> = self.offered().map(listed).collect();
        all.sort_by_key(|one| std::cmp::Reverse(one.2));
        all
    }

    /// The articles for a request, best first.
    pub(super) fn best(&self, model: &Model, query: &Query, most: usize) -> Vec<Article> {
        let cosines = self.postings.cosines(&query.vector);
        let score = |entry| Some((entry, Entry::score(entry, model, query, &cosines)?));
        let mut scored: Vec<_> = self.offered().filter_map(score).collect();
        scored.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let best = scored.into_iter().take(most);
        best.map(|(entry, (_, link))| entry.with_passage(link, &model.history, &query.terms))
            .collect()
    }

    /// The articles that have every word of a text, those with most in their titles first.
    pub(super) fn search(&self, history: &History, text: &str, most: usize) -> Vec<Article> {
        let (terms, typed) = (history.language.terms_of(text), text.to_lowercase());
        let rank = |entry: &Entry| {
            let in_title = entry.title_vector.iter().filter(|it| terms.contains(&it.term)).count();
            let in_page = entry.page.as_ref().map_or(in_title, |page| shared(&page.terms, &terms));
            let title = entry.title.to_lowercase();
            let is_begun = typed.split_whitespace().all(|word| title.contains(word));
            (is_begun || !terms.is_empty() && in_page == terms.len())
                .then_some(std::cmp::Reverse((is_begun, in_title, entry.links.len())))
        };
        let mut hits: Vec<_> =
            self.offered().filter_map(|entry| Some((rank(entry)?, entry))).collect();
        hits.sort_by_key(|hit| hit.0);
        hits.into_iter()
            .take(most)
            .map(|(_, entry)| entry.with_passage(None, history, &terms))
            .collect()
    }
}

impl Entry {
    /// Its score, and the link as its likest voter spelled it, unless no voter is like the request.
    fn score(&self, model: &Model, query: &Query, cosines: &[f32]) -> Option<(f32, Option<&str>)> {
        let (history, asked) = (&model.history, query.meaning());
        let likeness = |words, meanings: Option<(Meaning, Meaning)>| Likeness {
            words,
            meaning: asked.zip(meanings).map(|(asked, (request, reply))| {
                [asked.whitened(request), asked.canonical(request), asked.canonical(reply)]
            }),
        };
        let newest = self.links.iter().rev().take(MOST_VOTERS);
        let replies = newest.filter(|voter| !voter.record.has_expired(query.now)).map(|voter| {
            let pair = voter.pair;
            let meanings = model.meanings.as_ref().map(|all| (all.request(pair), all.reply(pair)));
            let freshness = (1.0 + history.age_of(voter.record) as f32 / AGE_SCALE).sqrt().recip();
            let words = voter.number.map_or(0.0, |number| cosines[number]);
            (likeness(words, meanings), freshness, Some(voter.link.as_str()))
        });
        let own = self.page.iter().map(|page| {
            let meanings = page.meaning.as_deref().map(|own| (Meaning(own), Meaning(own)));
            (likeness(query.cosines(&page.vector).1, meanings), PAGE_VOTE, None)
        });
        let (mut votes, mut voters, mut total, mut is_relevant) = (0.0f32, 0.0, 0.0, false);
        let mut likest = (0.0, None);
        for (likeness, weight, link) in replies.chain(own) {
            let vote = weight * likeness.vote();
            (votes, voters) = (votes + vote, voters + 1.0);
            total += likeness.meaning.map_or(likeness.words, |[.., answered]| answered);
            is_relevant |= likeness.is_relevant();
            likest = if vote > likest.0 { (vote, link) } else { likest };
        }
        let (title, mean) = (query.cosines(&self.title_vector).0, total / voters);
        let rest = if asked.is_some() {
            2.0 * title + 0.8 * mean
        } else {
            3.0 * title + 8.0 * f32::sqrt(mean)
        };
        is_relevant
            .then(|| (votes.ln() + rest + if self.is_help { HELP_BONUS } else { 0.0 }, likest.1))
    }

    fn article(&self, link: Option<&str>) -> Article {
        let link = link.or(self.links.last().map(|last| last.link.as_str()));
        let url =
            self.page.as_ref().map_or_else(|| link.map(str::to_owned), |page| page.url.clone());
        Article { title: self.title.clone(), url, passage: None }
    }

    fn with_passage(&self, link: Option<&str>, history: &History, asked: &[Term]) -> Article {
        let bearing = |passage: &&str| -> f32 {
            let terms = history.language.terms_of(passage);
            let both = terms
                .iter()
                .filter(|&&term| term != NEGATION_TERM && asked.binary_search(&term).is_ok());
            both.map(|&term| history.vocabulary.rarity(term)).sum::<f32>()
                / (terms.len() as f32 + 10.0).powf(0.25)
        };
        let best = self.page.as_ref().and_then(|page| {
            let scored =
                passages(&page.text).into_iter().rev().map(|passage| (bearing(&passage), passage));
            Some(scored.max_by(|a, b| a.0.total_cmp(&b.0))?.1.to_owned())
        });
        Article { passage: best, ..self.article(link) }
    }
}

fn vector(history: &History, text: &str) -> Vec<Weighted> {
    let terms = RequestTerms::new(&Worded::new(text), history.language);
    history.vocabulary.vector(&history.vocabulary.features(&terms), &[])
}

/// The links that a reply would still have if it were offered, each with its pair and its key.
/// One that was a customer's own is a slot by now, and a trainer's corrections have been applied.
fn public_links(history: &History, pair: PairIndex) -> Vec<(PairIndex, String, String)> {
    let record = history.get(pair);
    let mut found = Vec::new();
    if !record.is_independent() && !record.id().is_written_answer() {
        return found;
    }
    let sentences = history.layout(pair).iter().map(|placed| placed.sentence);
    for sentence in
        sentences.filter(|&it| memchr::memchr(b'/', history.sentences.bare_bytes(it)).is_some())
    {
        let text = history.sentences.template(sentence).marked_text();
        // A link has no spaces, so the rest of the sentence need not be read.
        let runs = text.split_ascii_whitespace().filter(|run| run.contains('/'));
        let links = runs.flat_map(|run| {
            let words = Worded::new(run).words.into_iter().filter(|word| word.case == Case::Link);
            words.map(|word| &run[word.start..word.end])
        });
        for link in links.filter(|link| !link.contains("[[")) {
            let key = page_key(link);
            found.extend(
                links::is_page(&key).then(|| (pair, key, links::without_anchor(link).to_owned())),
            );
        }
    }
    found
}

/// A page's paragraphs. A heading or a lead-in goes with what follows it, and a list with what
/// it follows.
fn passages(text: &str) -> Vec<&str> {
    let (mut passages, mut start) = (Vec::new(), 0);
    for (end, _) in text.match_indices('\n') {
        let (passage, rest) = (text[start..end].trim(), &text[end + 1..]);
        let is_item =
            rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || "-*•".contains(c));
        let is_finished = passage.ends_with(['.', '!', '?', '。', ')']) && passage.len() > 60
            || passage.contains("\n- ")
            || passage.contains("\n2. ");
        if rest.starts_with('\n') && is_finished && !is_item
            || passage.len() > PASSAGE_BYTES && !is_item
        {
            passages.push(passage);
            start = end;
        }
    }
    passages.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    passages
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_passage_keeps_its_heading_and_its_list() {
        let steps = "Pairing\n\nDo this:\n\n1. Hold the button\n2. Wait";
        let rest = "Charging\n\nUse the cable that came in the box, and no other one at all.";
        assert_eq!(passages(&format!("{steps}\n\n{rest}\n")), [steps, rest]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn passages_lose_no_word(text in "(word |é\\.|\n|\n\n|- |2\\. ){0,200}") {
            let words = passages(&text).into_iter().flat_map(str::split_whitespace);
            prop_assert!(words.eq(text.split_whitespace()));
        }
    }
}
