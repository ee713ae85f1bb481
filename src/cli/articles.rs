//! `articles`: the help articles that stand beside each request.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Subcommand;
use serde_json::json;
use url::Url;

use super::{
    answers::{ColumnOptions, Faults},
    output::{Output, tell},
    train,
};
use crate::{
    desk::{Desk, PageBatch},
    import::help_pages,
    printable::count,
    suggest::Article,
};

#[derive(Debug, Subcommand)]
#[command(after_help = "Examples:
  replydesk articles import docs/ --base-url https://help.example.com/
  replydesk articles remove https://help.example.com/old-page")]
pub(super) enum Articles {
    /// Add help articles, or update them; safe to repeat
    Import {
        /// Folders or files of Markdown, HTML or text, or tables with a title, an address and a text
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Where the folder is served, for pages that do not state their own address
        #[arg(long, value_name = "URL", value_parser = base_url)]
        base_url: Option<Url>,
        #[command(flatten)]
        columns: ColumnOptions,
    },
    /// List the articles, imported or often linked
    List,
    /// Stop offering an article
    Remove {
        /// Its address or its title
        article: String,
    },
}

impl Articles {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        match self {
            Self::Import { paths, base_url, columns } => {
                import(desk, &paths, base_url, columns, output).await
            }
            Self::List => list(desk, output).await,
            Self::Remove { article } => {
                let removed = desk.articles().remove(&train::engine(desk).await?, &article).await?;
                ensure!(
                    removed > 0,
                    "no article has that address or title; `replydesk articles list` lists them"
                );
                Ok(output.report(&json!({"removed": removed}), || {
                    format!("Removed {}.", count(removed, "article"))
                })?)
            }
        }
    }
}

async fn import(
    desk: &Desk,
    paths: &[PathBuf],
    base: Option<Url>,
    columns: ColumnOptions,
    output: &mut Output,
) -> Result<()> {
    let (options, mut faults, mut batches) = (columns.into(), Faults::default(), Vec::new());
    for path in paths {
        let texts = help_pages(path, base.as_ref(), &options);
        // An empty folder is more likely a failed export than a closed help centre.
        let is_whole = texts.skipped.is_empty() && !texts.found.is_empty();
        let pages = faults.take(path, texts).into_iter().map(|(_, page)| page).collect();
        let folder = path.canonicalize().ok().filter(|path| path.is_dir());
        batches.push(PageBatch {
            pages,
            folder: folder.map(|it| it.display().to_string()),
            is_whole,
        });
    }
    let unlinked =
        batches.iter().flat_map(|batch| &batch.pages).filter(|page| page.url.is_none()).count();
    let done = desk.articles().import(batches).await?;
    if unlinked > 0 {
        let articles = count(unlinked, "article");
        tell(format_args!(
            "{articles} can be quoted but not linked, for want of an address; give --base-url."
        ));
    }
    // The encoder reads the pages now, so that no operator waits for that.
    if let Some(engine) = desk.models().saved().await? {
        desk.articles().library(&engine).await?;
    }
    output.report(&done, || done.message())?;
    faults.finish(output)
}

async fn list(desk: &Desk, output: &mut Output) -> Result<()> {
    let all = desk.articles().library(&train::engine(desk).await?).await?.library.all();
    if all.is_empty() {
        tell("There are no articles; `replydesk articles import FOLDER` adds some.");
    }
    for (article, imported, replies) in all {
        let value = json!({"title": article.title, "url": article.url, "imported": imported, "replies": replies});
        output.report(&value, || format!("{} (in {})", line(&article), count(replies, "reply")))?;
    }
    Ok(())
}

/// An article's title and address.
pub(super) fn line(Article { title, url, .. }: &Article) -> String {
    url.as_ref().map_or_else(|| title.clone(), |url| format!("{title}: {url}"))
}

fn base_url(typed: &str) -> Result<Url, &'static str> {
    let url = Url::parse(&format!("{}/", typed.trim_end_matches('/'))).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or("expected an address such as https://help.example.com/")
}
