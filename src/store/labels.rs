//! A request's tags and priority.

use std::{fmt, str::FromStr};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sqlx::{Row, query};

use super::{
    RequestId, Result, Transaction,
    columns::{from_json, from_word, json, text, word},
};
use crate::printable;

/// How soon a request is to be answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Priority {
    /// It can wait.
    Low,
    /// As every request arrives.
    #[default]
    Normal,
    /// Before the usual ones.
    High,
    /// Before anything else.
    Urgent,
}

impl Priority {
    /// Every priority, the lowest first.
    pub const ALL: [Self; 4] = [Self::Low, Self::Normal, Self::High, Self::Urgent];

    /// Its name.
    pub fn name(self) -> &'static str {
        ["low", "normal", "high", "urgent"][self as usize]
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A word that cannot label a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LabelError {
    /// It is none of the four priorities.
    #[error("{0:?} is no priority; use low, normal, high or urgent")]
    Priority(String),
    /// It is empty or too long, or has a character that would break a list or a search.
    #[error("{0:?} cannot be a tag; use 1 to {most} characters, with no comma or quotation mark", most = Tag::MOST_CHARACTERS)]
    Tag(String),
}

impl FromStr for Priority {
    type Err = LabelError;

    fn from_str(name: &str) -> Result<Self, LabelError> {
        let found = Self::ALL.into_iter().find(|one| one.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| LabelError::Priority(name.to_owned()))
    }
}

/// A word or two that operators put on requests. Tags that differ only in case are the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tag(String);

impl Tag {
    const MOST_CHARACTERS: usize = 60;

    /// Reads tags that are separated by commas.
    pub fn list(text: &str) -> Result<Vec<Self>, LabelError> {
        text.split(',').filter(|name| !name.trim().is_empty()).map(str::parse).collect()
    }

    /// Tags as [`Tag::list`] reads them.
    pub fn joined(tags: &[Self]) -> String {
        tags.iter().map(|tag| tag.0.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl PartialEq for Tag {
    fn eq(&self, other: &Self) -> bool {
        let lower = char::to_lowercase;
        self.0.chars().flat_map(lower).eq(other.0.chars().flat_map(lower))
    }
}

impl Eq for Tag {}

impl FromStr for Tag {
    type Err = LabelError;

    fn from_str(typed: &str) -> Result<Self, LabelError> {
        let bare = typed.trim_start_matches(|c: char| c == '#' || c.is_whitespace());
        let name = printable::line(bare, Self::MOST_CHARACTERS + 1);
        let is_fit = (1..=Self::MOST_CHARACTERS).contains(&name.chars().count())
            && !typed.contains(|c| c == ',' || c == '"' || printable::is_harmful(c));
        is_fit.then_some(Self(name)).ok_or_else(|| LabelError::Tag(printable::excerpt(typed, 70)))
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What operators can set on a request without moving it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// Whose it is.
    pub owner: Option<String>,
    /// Its tags, in the order in which they were added.
    pub tags: Vec<Tag>,
    /// Its priority.
    pub priority: Priority,
}

impl Transaction {
    /// The labels of those of the given requests that exist.
    pub async fn labels(&mut self, ids: &[RequestId]) -> Result<FxHashMap<RequestId, Labels>> {
        let head = "SELECT id, owner, tags, priority FROM requests WHERE id IN";
        let mut found = FxHashMap::default();
        for statement in self.database.for_keys(head, ids.iter().map(|id| id.0)) {
            for row in statement.fetch_all(&mut *self.sql).await? {
                let labels = Labels {
                    owner: row.try_get("owner")?,
                    tags: from_json(&row, "tags")?,
                    priority: from_word(row.try_get("priority")?)?,
                };
                found.insert(RequestId(row.try_get("id")?), labels);
            }
        }
        Ok(found)
    }

    /// Replaces a request's labels, once in a transaction, and ends the claim of an operator who
    /// `lets_go`. Its version stays, so that no reply in the making is refused.
    pub async fn set_labels(
        &mut self,
        id: RequestId,
        labels: &Labels,
        lets_go: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE requests SET owner = $1, tags = $2, priority = $3, revision = $4,
            claimed_until = CASE WHEN claimed_by = $5 THEN NULL ELSE claimed_until END,
            claimed_by = NULLIF(claimed_by, $5) WHERE id = $6";
        let update = query(sql)
            .bind(labels.owner.as_deref().map(text))
            .bind(json(&labels.tags)?)
            .bind(word(labels.priority)?)
            .bind(self.revision)
            .bind(lets_go.map(text))
            .bind(id.0);
        Ok(self.sql.defer(update).await?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn tags_are_tidied_and_compared_without_case() {
        let tags = Tag::list(" #Rückgabe ,needs   a look,, ").unwrap();
        assert_eq!(Tag::joined(&tags), "Rückgabe, needs a look");
        assert_eq!(tags[0], "RÜCKGABE".parse().unwrap());
        for typed in ["", "#", "a,b", "say \"so\"", "\x1b[2J", &"x".repeat(61)] {
            assert!(typed.parse::<Tag>().is_err(), "{typed}");
        }
    }

    proptest! {
        #[test]
        fn a_list_reads_back(typed in "[a-cÄ#, \t日]{0,30}") {
            if let Ok(tags) = Tag::list(&typed) {
                prop_assert_eq!(Tag::list(&Tag::joined(&tags)), Ok(tags));
            }
        }
    }
}
