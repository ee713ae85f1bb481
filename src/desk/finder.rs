//! Finding requests across the whole store, and the searches that are saved as filters.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    Case, Desk, DeskError, Lateness, Listing, Precedents, Request, RequestId, Result, Search,
    precedents::MOST_KEPT,
};
use crate::{
    printable,
    records::PairId,
    store::Preference,
    suggest::{Engine, Reply},
};

/// Finished requests are read this many at a time.
const PAGE: i64 = 2_000;
const LONGEST_NAME: usize = 24;

/// A search that the whole team has under a name.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedFilter {
    /// What it is called.
    pub name: String,
    /// What it finds.
    pub search: Search,
}

impl SavedFilter {
    /// How many a desk can have.
    pub const MOST: usize = 30;

    /// Whether it has this name, in any case.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

/// Finds requests.
#[derive(Clone, Copy, Debug)]
pub struct Finder<'a> {
    pub(super) desk: &'a Desk,
}

impl Finder<'_> {
    /// What names the topics of requests. It may have to learn them first.
    pub async fn topic_names(
        self,
    ) -> Result<impl Fn(&[&Request]) -> Vec<Option<String>> + Send + Sync + use<>> {
        let model = self.desk.topics().current().await?;
        Ok(move |requests: &[&Request]| {
            let inquiries: Vec<_> = requests.iter().map(|request| &request.inquiry).collect();
            match model.names_of(&inquiries) {
                Ok(names) => names.into_iter().map(|name| Some(name.to_owned())).collect(),
                Err(_) => {
                    tracing::warn!(requests = requests.len(), "topics could not be told");
                    vec![None; requests.len()]
                }
            }
        })
    }

    /// The nearest past cases of a request with no good match, each with another reply.
    pub async fn nearest_cases(
        self,
        engine: &Engine,
        pairs: &[PairId],
        request: &Request,
    ) -> Result<Vec<Case>> {
        let (mut cases, mut seen) =
            (self.desk.cases(engine, pairs, Some(request)).await?, FxHashSet::default());
        cases.retain(|case| {
            seen.insert(case.reply.as_ref().map_or_else(|| case.pair.response.clone(), Reply::text))
        });
        Ok(cases)
    }

    /// The latest finished requests that a search finds, however old they are.
    pub async fn finished(self, search: &Search, most: usize) -> Result<Vec<Request>> {
        let (mut found, mut before, now) = (Vec::new(), RequestId(i64::MAX), Timestamp::now());
        let name = if search.needs_topics() { Some(self.topic_names().await?) } else { None };
        while found.len() < most {
            let page = self.desk.store.finished_before(before, PAGE).await?;
            let Some(oldest) = page.iter().map(|request| request.id).min() else { break };
            before = oldest;
            let mut topics = name
                .as_ref()
                .map(|name| name(&page.iter().collect::<Vec<_>>()))
                .unwrap_or_default();
            found.extend(page.into_iter().rev().filter(|request| {
                let topic = topics.pop().flatten();
                let listing = Listing { request, deadline: None, topic: topic.as_deref() };
                search.finds(&listing, self.desk.operator(), now)
            }));
        }
        found.truncate(most);
        Ok(found)
    }

    /// The latest requests that were labelled or answered, to advise from.
    pub async fn precedents(self) -> Result<Precedents> {
        let mut precedents = Precedents::default();
        let labelled = self.desk.store.labelled_requests(MOST_KEPT as i64).await?;
        if !labelled.is_empty() {
            let latest = self.desk.store.finished_before(RequestId(i64::MAX), MOST_KEPT as i64);
            precedents.update(&latest.await?);
            precedents.update(&labelled);
        }
        Ok(precedents)
    }

    /// How many waiting requests are late, or nearly.
    pub async fn lateness(self, now: Timestamp) -> Result<Lateness> {
        let waits = self.desk.store.waits().await?.into_iter();
        let settings = self.desk.settings();
        Ok(Lateness::of(waits.filter_map(|(since, it)| settings.deadline_from(since, it)), now))
    }

    /// The saved filters, the oldest first.
    pub async fn filters(self) -> Result<Vec<SavedFilter>> {
        let stored = self.desk.store.preferences(Preference::Filter).await?.into_iter();
        let read = stored
            .filter_map(|it| Some(SavedFilter { search: it.content.parse().ok()?, name: it.name }));
        Ok(read.take(SavedFilter::MOST).collect())
    }

    /// The saved filter with a name.
    pub async fn filter(self, name: &str) -> Result<SavedFilter> {
        let found = self.filters().await?.into_iter().find(|filter| filter.is_called(name));
        found.ok_or_else(|| DeskError::NoSuchFilter(name.to_owned()))
    }

    /// Saves a search, in place of any with that name.
    pub async fn save_filter(self, name: &str, search: &Search) -> Result<()> {
        let name = printable::line(name, LONGEST_NAME + 1);
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || search.is_empty() {
            return Err(DeskError::UnfitFilter(LONGEST_NAME));
        }
        let filters = self.filters().await?;
        let old = filters.iter().find(|filter| filter.is_called(&name));
        if old.is_none() && filters.len() >= SavedFilter::MOST {
            return Err(DeskError::TooManyFilters);
        }
        self.set(old.map_or(&name, |old| &old.name), Some(&search.to_string())).await
    }

    /// Removes a saved filter.
    pub async fn remove_filter(self, name: &str) -> Result<()> {
        self.set(&self.filter(name).await?.name, None).await
    }

    async fn set(self, name: &str, search: Option<&str>) -> Result<()> {
        let mut transaction = self.desk.store.begin().await?;
        transaction.set_preference(Preference::Filter, name, search).await?;
        Ok(transaction.commit().await?)
    }
}
