//! Imported help articles, and the links that are not to be offered.

use sqlx::{query, query_as, query_scalar};

use super::{Result, Store, Transaction, columns::text};
use crate::records::HelpPage;

/// A help article with its record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredArticle {
    /// Its address or, if it has none, its title.
    pub place: String,
    /// The page.
    pub page: HelpPage,
    /// The folder whose next import may remove it.
    pub folder: Option<String>,
    /// Whether a trainer has removed it.
    pub is_hidden: bool,
}

impl Store {
    /// Every article, in order of place.
    pub async fn articles(&self) -> Result<Vec<StoredArticle>> {
        let sql = "SELECT place, url, title, body, folder, hidden FROM articles ORDER BY place";
        let rows = query_as(sql).fetch_all(&self.pool).await?;
        let article =
            |(place, url, title, text, folder, hidden): (_, _, _, _, _, i64)| StoredArticle {
                place,
                page: HelpPage { title, url, text },
                folder,
                is_hidden: hidden == 1,
            };
        Ok(rows.into_iter().map(article).collect())
    }

    /// Rises with every change to the articles.
    pub async fn articles_version(&self) -> Result<i64> {
        let sql = "SELECT value FROM counters WHERE name = 'articles'";
        Ok(query_scalar(sql).fetch_one(&self.pool).await?)
    }
}

impl Transaction {
    /// Stores an article, in place of any that was in its place.
    pub async fn put_article(&mut self, article: &StoredArticle) -> Result<()> {
        self.remove_article(&article.place).await?;
        let sql = "INSERT INTO articles (place, url, title, body, folder, hidden)
            VALUES ($1, $2, $3, $4, $5, $6)";
        query(sql)
            .bind(text(&article.place))
            .bind(article.page.url.as_deref().map(text))
            .bind(text(&article.page.title))
            .bind(text(&article.page.text))
            .bind(article.folder.as_deref().map(text))
            .bind(i64::from(article.is_hidden))
            .execute(&mut *self.sql)
            .await?;
        Ok(())
    }

    /// Removes any article in a place.
    pub async fn remove_article(&mut self, place: &str) -> Result<()> {
        query("DELETE FROM articles WHERE place = $1")
            .bind(text(place))
            .execute(&mut *self.sql)
            .await?;
        self.take_keys("articles", 1).await.map(drop)
    }
}
