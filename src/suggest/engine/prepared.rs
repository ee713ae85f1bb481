//! The desk's prepared texts, as an operator reaches for them: approved answers and help articles.

use super::Engine;
use crate::{
    records::{HelpPage, Inquiry, Origin, Pair, PairId},
    suggest::{Article, Library, ModelError, Reply, Seat, forecast::Query, history::Reading},
    text::Template,
};

impl Engine {
    /// Every approved answer by its name, as it would go to a request. The likeliest come first.
    pub fn approved_replies(
        &self,
        inquiry: &Inquiry,
        seat: &Seat,
    ) -> Result<Vec<(String, Reply)>, ModelError> {
        let model = &self.learned.model;
        let query = Query::new(model, inquiry, seat.now)?;
        let renderer = self.renderer(inquiry, &query, seat);
        let mut all = Vec::new();
        for answer in &model.approved {
            let likeness = |pair| {
                let meanings = query.meaning().zip(model.meanings.as_ref());
                let meaning =
                    meanings.map_or(0.0, |(asked, all)| asked.whitened(all.request(pair)));
                query.cosines(model.history.vector(pair)).1 + meaning
            };
            let best = answer.examples.clone().map(likeness).fold(f32::MIN, f32::max);
            let reply = answer.examples.clone().next().map(|pair| renderer.whole(pair));
            // A trainer may have retired its wording since.
            let reply = reply.filter(|reply| !reply.sentences.is_empty());
            all.extend(reply.map(|reply| (best, answer.name.clone(), reply)));
        }
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(all.into_iter().map(|(_, name, reply)| (name, reply)).collect())
    }

    /// A reply to a request, with a slot's marker for each detail that belongs to that case.
    pub fn with_slots(&self, reply: &str, inquiry: &Inquiry) -> String {
        let history = &self.learned.model.history;
        let pair = Pair {
            id: PairId(0),
            inquiry: inquiry.clone(),
            response: reply.to_owned(),
            origin: Origin::Written,
            use_until: None,
            needs_quotes: false,
        };
        let reading = Reading::new(&pair, history.language, |_| ());
        let private = history.privacy.private(&reading);
        Template::new(reply, 0..reply.len(), &private.iter().collect::<Vec<_>>()).marked_text()
    }

    /// Makes these pages, and the links that the desk often gives, ready to be offered. No link to
    /// a `hidden` address is.
    pub fn library(&self, pages: Vec<HelpPage>, hidden: &[String]) -> Result<Library, ModelError> {
        Library::new(&self.learned.model, self.edition, pages, hidden)
    }

    /// Adds to a library the links of the pairs that were learned since. Gives nothing if it was
    /// made by another engine, or under other corrections.
    pub fn extended(&self, mut library: Library) -> Option<Library> {
        (library.edition == self.edition).then(|| {
            library.catch_up(&self.learned.model.history);
            library
        })
    }

    /// The articles that bear on a request, best first.
    pub fn articles(
        &self,
        library: &Library,
        inquiry: &Inquiry,
        seat: &Seat,
        most: usize,
    ) -> Result<Vec<Article>, ModelError> {
        if library.is_empty() {
            return Ok(Vec::new());
        }
        let model = &self.learned.model;
        Ok(library.best(model, &Query::new(model, inquiry, seat.now)?, most))
    }

    /// The articles that have every word of a text.
    pub fn search_articles(&self, library: &Library, text: &str, most: usize) -> Vec<Article> {
        library.search(&self.learned.model.history, text, most)
    }
}
