//! Text with headings, tables and bars, written once for the command line and for the screen.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// Stands in a table for a figure that does not exist.
pub const ABSENT: &str = "–";

/// How some words are to look. No meaning may rest on it alone: plain text has no tones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// The usual.
    Plain,
    /// A heading.
    Strong,
    /// What matters less.
    Faint,
    /// A chart, or what is selected.
    Accent,
    /// What won, or was added.
    Good,
    /// What failed, or was removed.
    Bad,
}

impl Tone {
    /// Some words in this tone.
    pub fn of(self, text: impl Into<String>) -> Run {
        Run { tone: self, text: text.into() }
    }
}

/// Words in one tone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// How they look.
    pub tone: Tone,
    /// The words.
    pub text: String,
}

impl<T: Into<String>> From<T> for Run {
    fn from(text: T) -> Self {
        Tone::Plain.of(text)
    }
}

/// Text that may be wrapped, beside a margin that may not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Paragraph {
    /// What stands before its first line. Later lines are indented as far.
    pub margin: Vec<Run>,
    /// The text.
    pub text: Vec<Run>,
}

impl Paragraph {
    /// The margin's width in cells.
    pub fn indent(&self) -> usize {
        self.margin.iter().map(|run| run.text.width()).sum()
    }
}

/// Paragraphs in reading order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    /// An empty one is a blank line.
    pub paragraphs: Vec<Paragraph>,
}

impl Document {
    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.gap();
        self.text(Tone::Strong.of(text));
    }

    /// Leaves a blank line, unless nothing has been written.
    pub fn gap(&mut self) {
        if !self.paragraphs.is_empty() {
            self.paragraphs.push(Paragraph::default());
        }
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: impl Into<Run>) {
        self.paragraphs.push(Paragraph { margin: Vec::new(), text: vec![text.into()] });
    }

    /// Adds a paragraph that matters less.
    pub fn remark(&mut self, text: impl Into<String>) {
        self.text(Tone::Faint.of(text));
    }

    /// Adds a paragraph beside a margin.
    pub fn beside(&mut self, margin: impl Into<Run>, text: impl Into<Run>) {
        self.paragraphs.push(Paragraph { margin: vec![margin.into()], text: vec![text.into()] });
    }

    /// Adds a table, with figures aligned to the right. Only its last column is ever wrapped.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<Run>>) {
        let has_header = header.iter().any(|name| !name.is_empty());
        let mut rows: Vec<_> = rows.into_iter().collect();
        let is_figure = |text: &str| {
            text.is_empty()
                || text == ABSENT
                || text.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit())
        };
        let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
        let columns: Vec<_> = (header.iter().enumerate())
            .map(|(at, name)| {
                let width = cells(at).map(|cell| cell.text.width()).fold(name.width(), usize::max);
                (width, cells(at).all(|cell| is_figure(&cell.text)))
            })
            .collect();
        if has_header {
            rows.insert(0, header.iter().map(|&name| Tone::Faint.of(name)).collect());
        }
        for mut row in rows {
            let last = row.len().saturating_sub(1);
            for (at, (cell, &(width, is_figures))) in row.iter_mut().zip(&columns).enumerate() {
                let padding = " ".repeat(width - cell.text.width());
                cell.text = match (is_figures, at == last) {
                    (true, true) => format!("{padding}{}", cell.text),
                    (true, false) => format!("{padding}{}  ", cell.text),
                    (false, true) => continue,
                    (false, false) => format!("{}{padding}  ", cell.text),
                };
            }
            let text = row.split_off(last);
            self.paragraphs.push(Paragraph { margin: row, text });
        }
    }

    /// Adds another document, after a blank line.
    pub fn append(&mut self, other: Self) {
        if !other.paragraphs.is_empty() {
            self.gap();
            self.paragraphs.extend(other.paragraphs);
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |runs: &[Run]| runs.iter().map(|run| run.text.as_str()).collect::<String>();
        for (at, paragraph) in self.paragraphs.iter().enumerate() {
            let indented = format!("\n{}", " ".repeat(paragraph.indent()));
            let line =
                joined(&paragraph.margin) + &joined(&paragraph.text).replace('\n', &indented);
            write!(f, "{}{}", if at == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}

/// A row for [`Document::table`], from anything that makes a [`Run`].
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::document::Run::from($cell)),*] };
}
pub(crate) use row;

/// A bar of `width` cells, filled to an eighth of a cell.
pub fn bar(share: f32, width: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.clamp(0.0, 1.0) * (8 * width) as f32).ceil() as usize;
    format!("{:<width$}", "█".repeat(eighths / 8) + PARTS[eighths % 8])
}

/// A bar as a cell of a table.
pub fn gauge(share: f32, width: usize) -> Run {
    Tone::Accent.of(bar(share, width))
}

/// One character for each count, as tall as its share of the highest. Zero is a dot.
pub fn sparkline(counts: &[u32]) -> String {
    const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let highest = counts.iter().copied().fold(1, u32::max) as usize;
    counts.iter().map(|&count| LEVELS[(8 * count as usize).div_ceil(highest)]).collect()
}

/// A share as a whole percentage.
pub fn percent(share: impl Into<Option<f32>>) -> String {
    share.into().map_or_else(|| ABSENT.to_owned(), |share| format!("{:.0}%", 100.0 * share))
}

/// A figure to two places.
pub fn figure(value: impl Into<Option<f32>>) -> String {
    value.into().map_or_else(|| ABSENT.to_owned(), |value| format!("{value:.2}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_table_aligns_figures_and_indents_its_last_column() {
        let mut document = Document::default();
        document.table(&["Name", "N", "Note"], [row!["日本", "7", "a\nb"], row!["x", "12", "c"]]);
        assert_eq!(document.to_string(), "Name   N  Note\n日本   7  a\n          b\nx     12  c");
    }

    proptest! {
        #[test]
        fn charts_keep_their_width(share: f32, width in 0_usize..40, counts: [u32; 12]) {
            prop_assert_eq!(bar(share, width).width(), width);
            prop_assert_eq!(sparkline(&counts).width(), 12);
        }
    }
}
