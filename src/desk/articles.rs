//! Help articles: importing and removing them, and making them ready for an engine.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Desk, Request, Result};
use crate::{
    printable::count,
    records::HelpPage,
    store::{Store, StoredArticle},
    suggest::{Article, Engine, Library, page_key},
};

/// So many articles stand beside a request.
pub const ARTICLES_SHOWN: usize = 3;

/// What importing articles did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ArticlesImported {
    /// New articles.
    pub added: usize,
    /// Articles whose title or text has changed.
    pub updated: usize,
    /// Articles that were there already.
    pub unchanged: usize,
    /// Articles that their folder no longer has.
    pub removed: usize,
}

impl ArticlesImported {
    /// What to tell the trainer.
    pub fn message(self) -> String {
        let Self { added, updated, unchanged, removed } = self;
        let added = count(added, "article");
        format!("Added {added}; {updated} updated, {unchanged} already there, {removed} removed.")
    }
}

/// Some pages, and where they come from.
#[derive(Clone, Debug, Default)]
pub struct PageBatch {
    /// The pages.
    pub pages: Vec<HelpPage>,
    /// Their folder, if they are in one.
    pub folder: Option<String>,
    /// Whether they are all that the folder has, so that its other articles are to go.
    pub is_whole: bool,
}

/// An engine's library, and what it was made from.
pub struct KeptLibrary {
    /// The library.
    pub library: Library,
    version: i64,
}

/// Keeps the desk's help articles.
#[derive(Clone, Debug)]
pub struct Articles {
    pub(super) store: Store,
}

impl Articles {
    /// Adds articles, each in place of any with its address or, if it has none, its title.
    pub async fn import(&self, batches: Vec<PageBatch>) -> Result<ArticlesImported> {
        let stored = self.store.articles().await?;
        let old: FxHashMap<_, _> = stored.iter().map(|one| (one.place.as_str(), one)).collect();
        let (mut done, mut seen) = (ArticlesImported::default(), FxHashSet::default());
        let whole: Vec<_> =
            batches.iter().filter(|it| it.is_whole).filter_map(|it| it.folder.clone()).collect();
        let mut transaction = self.store.begin().await?;
        for PageBatch { pages, folder, .. } in batches {
            for page in pages {
                let own = page.url.clone().unwrap_or_else(|| page.title.clone());
                // Several pages may state one address, as when a template gives the site's.
                let others = (2..).map(|number| format!("{own} {number}"));
                let place =
                    [own.clone()].into_iter().chain(others).find(|place| !seen.contains(place));
                let place = place.unwrap_or_default();
                seen.insert(place.clone());
                let new = StoredArticle { place, page, folder: folder.clone(), is_hidden: false };
                let old = old.get(new.place.as_str()).copied();
                *match old.filter(|old| !old.is_hidden) {
                    Some(old) if old.page == new.page => &mut done.unchanged,
                    Some(_) => &mut done.updated,
                    None => &mut done.added,
                } += 1;
                if old != Some(&new) {
                    transaction.put_article(&new).await?;
                }
            }
        }
        let is_gone = |one: &&StoredArticle| {
            one.folder.as_ref().is_some_and(|folder| whole.contains(folder))
                && !seen.contains(&one.place)
        };
        for gone in stored.iter().filter(is_gone) {
            transaction.remove_article(&gone.place).await?;
            done.removed += 1;
        }
        transaction.commit().await?;
        Ok(done)
    }

    /// Stops offering the articles with an address or a title, and says how many there were.
    pub async fn remove(&self, engine: &Engine, typed: &str) -> Result<usize> {
        let is_meant = |title: &str, url: Option<&str>| {
            title.to_lowercase() == typed.trim().to_lowercase()
                || url.is_some_and(|url| page_key(url) == page_key(typed.trim()))
        };
        let mut offered = self.library(engine).await?.library.all();
        offered.retain(|(one, ..)| is_meant(&one.title, one.url.as_deref()));
        let stored = self.store.articles().await?;
        let mut transaction = self.store.begin().await?;
        for one in stored
            .iter()
            .filter(|one| !one.is_hidden && is_meant(&one.page.title, one.page.url.as_deref()))
        {
            transaction.remove_article(&one.place).await?;
        }
        // Past replies would otherwise go on offering the link.
        for url in offered.iter().filter_map(|(one, ..)| one.url.clone()) {
            let page = HelpPage { url: Some(url.clone()), ..HelpPage::default() };
            transaction
                .put_article(&StoredArticle { place: url, page, folder: None, is_hidden: true })
                .await?;
        }
        transaction.commit().await?;
        Ok(offered.len())
    }

    /// The articles as they are now, for an engine.
    pub async fn library(&self, engine: &Engine) -> Result<KeptLibrary> {
        let version = self.store.articles_version().await?;
        let (hidden, pages): (Vec<_>, Vec<_>) =
            self.store.articles().await?.into_iter().partition(|one| one.is_hidden);
        let hidden: Vec<_> = hidden.into_iter().map(|one| one.place).collect();
        let library = engine.library(pages.into_iter().map(|one| one.page).collect(), &hidden)?;
        Ok(KeptLibrary { library, version })
    }

    /// Brings a library up to date, or makes it if there is none.
    pub async fn refresh<'a>(
        &self,
        engine: &Engine,
        kept: &'a mut Option<KeptLibrary>,
    ) -> Result<&'a Library> {
        let version = self.store.articles_version().await?;
        let current = match kept
            .take()
            .filter(|it| it.version == version)
            .and_then(|it| engine.extended(it.library))
        {
            Some(library) => KeptLibrary { library, version },
            None => self.library(engine).await?,
        };
        Ok(&kept.insert(current).library)
    }

    /// The imported articles that have every word of a text.
    pub async fn search(&self, engine: &Engine, text: &str) -> Result<Vec<Article>> {
        if self.store.articles_version().await? == 0 {
            return Ok(Vec::new());
        }
        let mut hits =
            engine.search_articles(&self.library(engine).await?.library, text, ARTICLES_SHOWN);
        hits.retain(|hit| hit.passage.is_some());
        Ok(hits)
    }
}

impl Desk {
    /// The articles that bear on a request in the queue, best first.
    pub async fn articles_for(
        &self,
        engine: &Engine,
        kept: &mut Option<KeptLibrary>,
        request: &Request,
        most: usize,
    ) -> Result<Vec<Article>> {
        let library = self.articles().refresh(engine, kept).await?;
        Ok(engine.articles(library, &request.in_context(), &self.seat(), most)?)
    }
}
