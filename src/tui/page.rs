//! Lays text out in terminal cells. All text from mail passes through here, and comes out harmless.

use std::ops::Range;

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::printable;

/// Wrapped rows. It takes no more than are needed, so a huge mail costs what a short one does.
pub struct Page {
    width: usize,
    most_rows: usize,
    pub rows: Vec<Line<'static>>,
}

impl Page {
    pub fn new(width: u16, most_rows: usize) -> Self {
        Self { width: usize::from(width).max(2), most_rows, rows: Vec::new() }
    }

    pub fn whole(width: u16) -> Self {
        Self::new(width, usize::MAX)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn blank(&mut self) {
        self.rows.push(Line::default());
    }

    /// On a small screen, seeing every word matters more than the empty rows between paragraphs.
    pub fn close_up(&mut self) {
        self.rows.retain(|row| !row.spans.is_empty());
    }

    pub fn text(&mut self, text: &str, style: Style) {
        self.marked(text, style, &[]);
    }

    /// Adds text in which some byte ranges have a style of their own. The first that fits wins.
    pub fn marked(&mut self, text: &str, style: Style, marks: &[(Range<usize>, Style)]) {
        let mut start = 0;
        while start < text.len() && self.rows.len() < self.most_rows {
            let (length, next) = first_row(&text[start..], self.width);
            let mut spans: Vec<Span> = Vec::new();
            for (at, c) in text[start..start + length].char_indices() {
                let mark = marks.iter().find(|(range, _)| range.contains(&(start + at)));
                let style = mark.map_or(style, |&(_, mark)| style.patch(mark));
                let c = if c == '\t' { ' ' } else { printable::character(c) };
                match spans.last_mut().filter(|span| span.style == style) {
                    Some(span) => span.content.to_mut().push(c),
                    None => spans.push(Span::styled(c.to_string(), style)),
                }
            }
            self.rows.push(spans.into());
            start += next;
        }
    }

    /// Adds text beside a margin, which is blank after its first row.
    pub fn hanging(&mut self, margin: Span<'static>, fill: impl FnOnce(&mut Self)) {
        let indent = margin.width();
        let room = self.most_rows.saturating_sub(self.rows.len());
        let mut inner = Self::new(self.width.saturating_sub(indent) as u16, room);
        fill(&mut inner);
        let mut margin = Some(margin);
        for mut row in inner.rows {
            row.spans.insert(0, margin.take().unwrap_or_else(|| " ".repeat(indent).into()));
            self.rows.push(row);
        }
    }
}

/// The byte length of a text's first row, and where the next row starts.
fn first_row(text: &str, width: usize) -> (usize, usize) {
    let (mut used, mut last_break) = (0, None);
    for (at, grapheme) in text.grapheme_indices(true) {
        let (end, cells) = (at + grapheme.len(), cells(grapheme));
        if grapheme.ends_with('\n') {
            return (at, end);
        }
        if grapheme == " " && at > 0 {
            last_break = Some((at, end));
        } else if cells > 1 && at > 0 {
            // Scripts with wide characters put no spaces between words.
            last_break = Some((at, at));
        }
        used += cells;
        if used > width && at > 0 {
            return last_break.unwrap_or((at, at));
        }
    }
    (text.len(), text.len())
}

fn cells(grapheme: &str) -> usize {
    if grapheme.contains(printable::is_harmful) { 1 } else { grapheme.width() }
}

/// A text on one line of exactly `width` cells: padded, or cut with an ellipsis.
pub fn fit(text: &str, width: usize) -> String {
    let text = cut(text, width);
    let padding = width.saturating_sub(text.width());
    text + &" ".repeat(padding)
}

/// A text on one line of at most `width` cells.
pub fn cut(text: &str, width: usize) -> String {
    // One cell can take several characters, as in a flag or an accented letter.
    let mut line = printable::line(text, 4 * width + 1);
    if line.width() > width {
        let mut used = 0;
        let too_far = line.grapheme_indices(true).find(|(_, grapheme)| {
            used += grapheme.width();
            used >= width
        });
        line.truncate(too_far.map_or(0, |(at, _)| at));
        line.extend((width > 0).then_some('…'));
    }
    line
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(text: &str, width: u16) -> Vec<String> {
        let mut page = Page::whole(width);
        page.text(text, Style::new());
        page.rows.iter().map(Line::to_string).collect()
    }

    #[test]
    fn wraps_at_words_and_between_wide_characters() {
        assert_eq!(
            rows("one two three\r\n\nfourteen", 7),
            ["one two", "three", "", "fourtee", "n"]
        );
        assert_eq!(rows("a 日本語です", 7), ["a 日本", "語です"]);
        assert_eq!(fit("日本語です", 6), "日本… ");
    }

    proptest! {
        #[test]
        fn rows_fit_and_lose_nothing(text in "[a-c \n\t\x1b日é👍]{0,60}", width in 2_u16..20) {
            let rows = rows(&text, width);
            prop_assert!(rows.iter().all(|row| row.width() <= width.into()));
            let visible = |text: String| text.replace(char::is_whitespace, "");
            prop_assert_eq!(visible(rows.concat()), visible(printable::text(&text)));
            prop_assert_eq!(fit(&text, width.into()).width(), usize::from(width));
        }
    }
}
