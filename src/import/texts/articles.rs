//! Help articles, each with its title and its address.

use std::path::Path;

use url::Url;

use super::{
    Headings, Holder, Markup, TextOptions, Texts, filled, markup, read, without_extension,
};
use crate::{
    import::Reason,
    pattern::{Pattern, pattern},
    printable,
    records::HelpPage,
    text::capitalise,
};

const HEADINGS: Headings = Headings {
    names: "title name subject question heading",
    texts: "body text content description answer html",
};
/// Zendesk's `url` is that of its API.
const ADDRESSES: &str =
    "htmlurl publicurl canonicalurl canonical url link permalink address source";
const LONGEST_TITLE: usize = 200;
/// An address on a line of its own counts among so many of a page's first lines.
const TOP_LINES: usize = 4;

/// The help articles in a table, in a page, or in a folder of either. A page that does not state
/// its whole address has that of its file under `base`.
pub fn help_pages(path: &Path, base: Option<&Url>, options: &TextOptions) -> Texts<HelpPage> {
    read(path, options, HEADINGS, |holder| match holder {
        Holder::Row(row) => {
            let url = Some(row.string(ADDRESSES)).filter(|url| !url.is_empty());
            let url = url.map(|url| address(&url, base)).transpose()?;
            page(&row.name, url, markup::from_cell(&row.text))
        }
        Holder::File { path, markup, content } => of_file(&path, markup, &content, base),
    })
}

fn of_file(
    path: &str,
    markup: Markup,
    content: &str,
    base: Option<&Url>,
) -> Result<Option<HelpPage>, Reason> {
    let (fields, content) = markup::front_matter(content);
    let field = |names: &str| names.split(' ').find_map(|name| fields.get(name).cloned());
    let (html_title, html_url) =
        if markup == Markup::Html { markup::html_head(content) } else { (None, None) };
    let (own_line, content) = without_address(content);
    let stated = field(ADDRESSES).or(html_url).or(own_line);
    let url = match (stated, base) {
        // A site generator's path says nothing without the site.
        (Some(stated), None) if !stated.contains("://") && !stated.starts_with("www.") => None,
        (Some(stated), _) => Some(address(&stated, base)?),
        (None, base) => base.map(|base| under(base, path, markup)),
    };
    let text = match markup {
        Markup::Plain => content,
        Markup::Markdown => markup::from_markdown(&content, url.as_ref()),
        Markup::Html => markup::from_page(&content),
    };
    let text = text.trim();
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let first = first.strip_prefix("Title:").unwrap_or(first).trim();
    let is_heading =
        !rest.is_empty() && first.len() <= LONGEST_TITLE && !first.ends_with(['.', ',']);
    let file =
        without_extension(path).rsplit('/').next().unwrap_or_default().replace(['-', '_'], " ");
    let title = field("title").or(html_title).or(is_heading.then(|| first.to_owned()));
    let title = title.unwrap_or_else(|| capitalise(&file));
    page(&title, url, if is_heading && title == first { rest } else { text }.to_owned())
}

fn page(title: &str, url: Option<Url>, text: String) -> Result<Option<HelpPage>, Reason> {
    let text = filled(text)?;
    let title =
        printable::excerpt(if title.trim().is_empty() { &text } else { title }, LONGEST_TITLE);
    Ok(Some(HelpPage { title, url: url.map(String::from), text }))
}

/// The address that stands alone near the top of a page, and the page without it.
fn without_address(content: &str) -> (Option<String>, String) {
    static ALONE: Pattern = pattern!(
        r"(?i)\A\s*(?:<!--\s*)?(?:(?:url|link|address|source)\s*:\s*)?<?(https?://[^\s<>]+)>?(?:\s*-->)?\s*\z"
    );
    let mut top =
        content.lines().filter(|line| !line.trim().is_empty()).take(TOP_LINES).enumerate();
    // Further down, a bare address is more likely a link in the text.
    let own = |(at, line): (usize, &str)| {
        let found =
            ALONE.captures(line).filter(|_| at < 2 || !line.trim_start().starts_with("http"))?;
        Some((Some(found[1].to_owned()), content.replacen(line, "", 1)))
    };
    top.find_map(own).unwrap_or_else(|| (None, content.to_owned()))
}

fn address(stated: &str, base: Option<&Url>) -> Result<Url, Reason> {
    let stated = stated.trim();
    let whole =
        if stated.starts_with("www.") { format!("https://{stated}") } else { stated.to_owned() };
    let url = Url::options().base_url(base).parse(&whole).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme())).ok_or_else(|| {
        let stated = printable::line(stated, 80);
        Reason::Unusable(format!(
            "{stated:?} is no web address; write it whole, or give --base-url"
        ))
    })
}

/// Sites serve Markdown without its extension, and an index as its folder.
fn under(base: &Url, path: &str, markup: Markup) -> Url {
    let served = if markup == Markup::Html { path } else { without_extension(path) };
    let mut parts: Vec<_> = served.split('/').collect();
    if let Some(last) = parts.last_mut().filter(|last| without_extension(last) == "index") {
        *last = "";
    }
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(parts);
    }
    url
}
