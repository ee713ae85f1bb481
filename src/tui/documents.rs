//! Documents as rows of the screen.

use ratatui::{
    style::Style,
    text::{Line, Span},
};

use super::{page::Page, theme::Theme};
use crate::{
    document::{Document, Run, Tone},
    printable,
};

/// Text beside a margin gets at least this many cells, even if they then run off the pane.
const NARROWEST_TEXT: u16 = 22;

fn style(tone: Tone, theme: &Theme) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Strong => Style::new().bold(),
        Tone::Faint => theme.faint,
        Tone::Accent => theme.accent,
        Tone::Good => theme.good,
        Tone::Bad => theme.bad,
    }
}

pub fn spans(runs: &[Run], theme: &Theme) -> Vec<Span<'static>> {
    runs.iter()
        .map(|run| Span::styled(printable::text(&run.text), style(run.tone, theme)))
        .collect()
}

/// A document's rows at some width.
pub fn lines(document: &Document, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    for paragraph in &document.paragraphs {
        let (mut text, mut marks) = (String::new(), Vec::new());
        for run in &paragraph.text {
            marks.push((text.len()..text.len() + run.text.len(), style(run.tone, theme)));
            text.push_str(&run.text);
        }
        let indent = paragraph.indent();
        let mut page = Page::whole(width.saturating_sub(indent as u16).max(NARROWEST_TEXT));
        page.marked(text.trim_end(), Style::new(), &marks);
        if page.rows.is_empty() {
            page.blank();
        }
        let mut margin = Some(spans(&paragraph.margin, theme));
        for row in page.rows {
            let margin = margin.take().unwrap_or_else(|| vec![" ".repeat(indent).into()]);
            rows.push(Line::from_iter(margin.into_iter().chain(row.spans)));
        }
    }
    rows
}
