//! HTML as the text that a mail program would have sent: links spelled out, quotations behind `>`.
//!
//! Tags are handled as they stream past and no tree is built, so nesting costs nothing.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

/// Deeper quotations are all shown at this depth.
const MAX_QUOTE_MARKS: usize = 8;

/// Converts a document or a fragment. Lines are not wrapped.
pub fn html_to_text(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => page.open(&tag),
            Token::EndTag(tag) => page.close(&tag.name),
            Token::String(text) if !page.hidden => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.end_line();
    page.text.trim_end().to_owned()
}

#[derive(Default)]
struct Page {
    text: String,
    line: String,
    /// For each open `blockquote`, whether it quotes rather than merely indents.
    blockquotes: Vec<bool>,
    quote_depth: usize,
    /// For each open list, the number of its last item if it is numbered.
    lists: Vec<Option<u32>>,
    /// A list item's mark, waiting for the item's first word.
    bullet: Option<String>,
    /// The open link's target, and its words so far.
    link: Option<(String, String)>,
    /// Outlook makes every line a paragraph, with no space between them.
    tight_paragraph: bool,
    preformatted: bool,
    hidden: bool,
}

impl Page {
    fn open(&mut self, tag: &StartTag<()>) {
        let attribute = |name: &str| {
            let value = tag.attributes.get(name.as_bytes());
            value.map(|value| String::from_utf8_lossy(value)).unwrap_or_default()
        };
        match tag.name.as_slice() {
            b"style" | b"script" | b"title" => self.hidden = true,
            b"br" => self.push_line(),
            b"a" => {
                self.end_link();
                self.link = Some((attribute("href").trim().to_owned(), String::new()));
            }
            b"td" | b"th" => self.write(" "),
            b"p" => {
                self.tight_paragraph = attribute("class").contains("Mso");
                self.close(b"p");
            }
            b"pre" => {
                self.end_paragraph();
                self.preformatted = true;
            }
            b"blockquote" => {
                self.end_line();
                // The "indent" button of web mail makes a blockquote with its border turned off.
                let quotes = !attribute("style").replace(' ', "").contains("border:none;padding:0");
                self.blockquotes.push(quotes);
                self.quote_depth += usize::from(quotes);
            }
            list @ (b"ul" | b"ol") => {
                self.end_line();
                self.lists.push((list == b"ol").then_some(0));
            }
            b"li" => {
                self.end_line();
                self.bullet = Some(match self.lists.last_mut() {
                    Some(Some(number)) => {
                        *number += 1;
                        format!("{number}. ")
                    }
                    _ => "- ".to_owned(),
                });
            }
            name => self.separate(name),
        }
    }

    fn close(&mut self, name: &[u8]) {
        match name {
            b"style" | b"script" | b"title" => self.hidden = false,
            b"a" => self.end_link(),
            b"p" if self.tight_paragraph => self.end_line(),
            b"pre" => {
                self.end_paragraph();
                self.preformatted = false;
            }
            b"blockquote" => {
                self.end_line();
                self.quote_depth -= usize::from(self.blockquotes.pop() == Some(true));
            }
            b"ul" | b"ol" => {
                self.end_line();
                self.lists.pop();
                self.bullet = None;
            }
            name => self.separate(name),
        }
    }

    fn separate(&mut self, name: &[u8]) {
        match name {
            b"p" | b"hr" | b"table" | [b'h', b'1'..=b'6'] => self.end_paragraph(),
            b"div" | b"tr" | b"li" | b"dt" | b"dd" | b"section" | b"article" | b"header"
            | b"footer" | b"address" | b"center" | b"caption" => self.end_line(),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if let Some((_, words)) = &mut self.link {
            words.push_str(text);
        }
        for c in text.chars() {
            match c {
                '\n' if self.preformatted => self.push_line(),
                '\u{a0}' => self.line.push(' '),
                c if c.is_ascii_whitespace() && !self.preformatted => {
                    if !self.line.is_empty() && !self.line.ends_with(' ') {
                        self.line.push(' ');
                    }
                }
                c => {
                    self.line.extend(self.bullet.take());
                    self.line.push(c);
                }
            }
        }
    }

    fn end_link(&mut self) {
        let Some((target, words)) = self.link.take() else { return };
        let Some((scheme, place)) = target.split_once(':') else { return };
        let useful =
            ["http", "https", "ftp", "mailto"].iter().any(|s| scheme.eq_ignore_ascii_case(s));
        if useful && !words.contains(place.trim_matches('/')) {
            self.write(&format!(" <{}>", target.strip_prefix("mailto:").unwrap_or(&target)));
        }
    }

    fn push_line(&mut self) {
        self.text.extend(std::iter::repeat_n("> ", self.quote_depth.min(MAX_QUOTE_MARKS)));
        self.text.push_str(self.line.trim_end());
        self.text.push('\n');
        self.line.clear();
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            self.push_line();
        }
    }

    fn end_paragraph(&mut self) {
        self.end_line();
        if !self.text.is_empty() && !self.text.ends_with("\n\n") && self.bullet.is_none() {
            self.push_line();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_lists_and_entities_become_plain_text() {
        let html = "<style>p>b{}</style><p>Hi\n  <b>Dana</b>,</p><ol><li><p>Unplug</p><li>Wait &amp; see</ol>\
            <div>Bye<br>Ana</div>";
        assert_eq!(html_to_text(html), "Hi Dana,\n\n1. Unplug\n\n2. Wait & see\nBye\nAna");
    }

    #[test]
    fn a_link_is_kept_once() {
        let html = "<a href='https://a.example/x?y=1&amp;z'>guide</a>, <a href='https://b.example/'>b.example</a>";
        assert_eq!(html_to_text(html), "guide <https://a.example/x?y=1&z>, b.example");
    }

    #[test]
    fn quotations_are_marked_at_any_depth() {
        assert_eq!(html_to_text("Yes<blockquote>Why?</blockquote>So"), "Yes\n> Why?\nSo");
        assert!(html_to_text(&("<blockquote><div>".repeat(50_000) + "Deep")).ends_with("> Deep"));
    }
}
