//! Markdown and HTML as the plain text of a reply.

use std::collections::BTreeMap;

use html5gum::{DefaultEmitter, Token, Tokenizer};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use url::Url;

use crate::{
    import::tables::plain,
    mail::html_to_text,
    pattern::{Pattern, pattern},
    printable,
};

/// The plain fields of a page's YAML or TOML front matter, and the rest of the page.
pub fn front_matter(content: &str) -> (BTreeMap<String, String>, &str) {
    static MATTER: Pattern =
        pattern!(r"(?s)\A\s*(?:---|\+\+\+)[ \t]*\n(.*?)\n(?:---|\+\+\+)[ \t]*(?:\n|\z)");
    static FIELD: Pattern =
        pattern!(r#"(?m)^([\w-]+)[ \t]*[:=][ \t]*(?:"(.+)"|'(.+)'|(\S.*?))[ \t]*$"#);
    let Some(matter) = MATTER.captures(content) else { return (BTreeMap::new(), content) };
    let fields = FIELD.captures_iter(&matter[1]).map(|field| {
        let (_, [name, value]) = field.extract();
        (plain(name), value.to_owned())
    });
    (fields.collect(), &content[matter[0].len()..])
}

/// A table's cell, which is HTML if it has the tags that an editor writes.
pub fn from_cell(text: &str) -> String {
    static HTML: Pattern = pattern!(r"(?i)</(?:p|div|li|a|b|strong|em|span|h[1-6])>|<br\s*/?>");
    if HTML.is_match(text) { html_to_text(text) } else { text.to_owned() }
}

/// A web page without its site's menus.
pub fn from_page(html: &str) -> String {
    static ARTICLE: Pattern = pattern!(r"(?is)<article\b.*</article>");
    static MAIN: Pattern = pattern!(r"(?is)<main\b.*</main>");
    static MENUS: Pattern = pattern!(
        r"(?is)<nav\b.*?</nav>|<aside\b.*?</aside>|<footer\b.*?</footer>|<form\b.*?</form>"
    );
    let own = ARTICLE.find(html).or_else(|| MAIN.find(html)).map_or(html, |found| found.as_str());
    html_to_text(&MENUS.replace_all(own, ""))
}

/// A web page's title, and the address that it gives as its own.
pub fn html_head(html: &str) -> (Option<String>, Option<String>) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut texts, mut open, mut url) = ([String::new(), String::new()], None, None);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                let get = |name: &str| {
                    Some(String::from_utf8_lossy(tag.attributes.get(name.as_bytes())?).into_owned())
                };
                match tag.name.as_slice() {
                    b"h1" if texts[0].is_empty() => open = Some(0),
                    b"title" if texts[1].is_empty() => open = Some(1),
                    b"link" if get("rel").is_some_and(|it| it == "canonical") => url = get("href"),
                    b"meta" if get("property").is_some_and(|it| it == "og:url") => {
                        url = url.or(get("content"))
                    }
                    _ => {}
                }
            }
            Token::EndTag(tag) if matches!(tag.name.as_slice(), b"h1" | b"title") => open = None,
            Token::String(text) => {
                open.into_iter().for_each(|at: usize| texts[at] += &String::from_utf8_lossy(&text))
            }
            _ => {}
        }
    }
    // A `title` often has the site's name too, and an `h1` sometimes has nothing else.
    let [heading, title] = texts.map(|text| printable::line(&text, usize::MAX));
    let is_own = !heading.is_empty() && (title.starts_with(&heading) || !title.ends_with(&heading));
    (Some(if is_own { heading } else { title }).filter(|title| !title.is_empty()), url)
}

/// Links are spelled out, and those that are relative are made whole if the page has an address.
pub fn from_markdown(markdown: &str, page: Option<&Url>) -> String {
    let (mut text, mut lists, mut link) = (String::new(), Vec::new(), None);
    let end = |text: &mut String, gap: &str| {
        text.truncate(text.trim_end().len());
        text.push_str(gap);
    };
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::Html(html) => text += &(html_to_text(&html) + " "),
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::Start(Tag::List(first)) => lists.push(first),
            Event::Start(Tag::Item) => {
                end(&mut text, "\n");
                match lists.last_mut() {
                    Some(Some(number)) => {
                        text += &format!("{}. ", std::mem::replace(number, *number + 1))
                    }
                    _ => text += "- ",
                }
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                link = Url::options().base_url(page).parse(&dest_url).ok()
            }
            Event::End(TagEnd::Link) => {
                let is_told = |url: &Url| {
                    text.trim_end_matches('/').ends_with(url.as_str().trim_end_matches('/'))
                };
                if let Some(url) = link.take().filter(|url| url.has_host() && !is_told(url)) {
                    text += &format!(" ({url})");
                }
            }
            Event::End(TagEnd::List(_)) => {
                lists.pop();
                end(&mut text, "\n\n");
            }
            Event::End(TagEnd::TableCell) => text += "  ",
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => end(&mut text, "\n"),
            Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::Table,
            ) => {
                end(&mut text, "\n\n");
            }
            _ => {}
        }
    }
    text.trim().to_owned()
}
