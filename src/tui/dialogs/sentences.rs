//! Building a reply sentence by sentence: drop some, pull some in from the other candidates.

use ratatui::{layout::Rect, style::Style, text::Span};

use super::Flow;
use crate::{
    desk::Draft,
    printable,
    records::{Method, PairId},
    suggest::{Reply, Sentence, Suggestion},
    text::Gap,
    tui::{
        App,
        app::Input,
        cursor::Cursor,
        keymap::Command,
        page::Page,
        views::Hint,
        widgets::{Canvas, tick},
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Toggle, "tick"),
    (Command::MoveEarlier, "earlier"),
    (Command::MoveLater, "later"),
    (Command::Choose, "apply"),
    (Command::Leave, "cancel"),
];

const WIDTH: u16 = 100;

#[derive(Debug)]
struct Item {
    sentence: Sentence,
    /// The other candidate that has it, with that candidate's sources.
    from: Option<(Method, Vec<PairId>)>,
    is_ticked: bool,
}

#[derive(Debug)]
pub struct Sentences {
    draft: Draft,
    items: Vec<Item>,
    cursor: Cursor,
}

impl Sentences {
    /// Lists the reply's own sentences, ticked. Each of the others stands where it would go: after
    /// the sentence that it follows in its own candidate.
    pub fn new(draft: &Draft, suggestion: Option<&Suggestion>) -> Self {
        let own = own_sentences(draft, suggestion).into_iter();
        let mut items: Vec<_> =
            own.map(|sentence| Item { sentence, from: None, is_ticked: true }).collect();
        for candidate in suggestion.iter().flat_map(|suggestion| &suggestion.candidates) {
            let sources: Vec<_> = candidate.sources.iter().map(|source| source.pair).collect();
            // With nothing in common, they go after the opening sentence.
            let mut place = items.len().min(1);
            for sentence in candidate.reply.iter().flat_map(|reply| &reply.sentences) {
                match items.iter().position(|item| item.sentence.text == sentence.text) {
                    Some(known) => place = known,
                    None => {
                        let from = Some((candidate.method, sources.clone()));
                        items.insert(
                            place,
                            Item { sentence: sentence.clone(), from, is_ticked: false },
                        );
                    }
                }
                place += 1;
            }
        }
        Self { draft: draft.clone(), items, cursor: Cursor::default() }
    }

    pub fn take(&mut self, input: &Input, app: &mut App) -> Flow {
        let (at, length) = (self.cursor.selected, self.items.len());
        match input {
            _ if length == 0 => return Flow::Close,
            Input::Command(Command::Toggle) => self.items[at].is_ticked ^= true,
            &Input::Row(row) if row < length => {
                self.cursor.selected = row;
                self.items[row].is_ticked ^= true;
            }
            Input::Command(Command::MoveEarlier) => self.swap(at.saturating_sub(1)),
            Input::Command(Command::MoveLater) => self.swap((at + 1).min(length - 1)),
            Input::Command(Command::Choose) => {
                let draft = self.assemble();
                if draft.text != self.draft.text {
                    app.keep_draft(draft, false);
                }
                return Flow::Close;
            }
            _ => drop(self.cursor.follow(input, length)),
        }
        Flow::Stay
    }

    /// The paragraph breaks stay where they are.
    fn swap(&mut self, to: usize) {
        let from = std::mem::replace(&mut self.cursor.selected, to);
        let gaps = [from, to].map(|at| self.items[at].sentence.gap);
        self.items.swap(from, to);
        [self.items[from].sentence.gap, self.items[to].sentence.gap] = gaps;
    }

    fn assemble(&self) -> Draft {
        let mut draft = self.draft.clone();
        let mut reply = Reply::default();
        // A dropped sentence hands on the break before it.
        let mut gap = Gap::Space;
        for item in self.items.iter().filter(|item| item.is_ticked || item.from.is_none()) {
            gap = gap.max(item.sentence.gap);
            if item.is_ticked {
                reply.sentences.push(Sentence { gap, ..item.sentence.clone() });
                gap = Gap::Space;
                let sources = item.from.iter().flat_map(|(_, sources)| sources);
                let new: Vec<_> = sources.filter(|id| !draft.basis.sources.contains(id)).collect();
                draft.basis.sources.extend(new);
            }
        }
        draft.text = printable::cleaned(&reply.text());
        draft.borrow(&reply.sentences);
        draft
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let (width, theme) = (WIDTH.min(area.width - 4), canvas.theme);
        let lay_out = |item: &Item| {
            let mut page = Page::whole(width);
            let number = item.from.as_ref().map(|(method, _)| format!("{} ", method.index() + 1));
            let margin = format!("{}{}", tick(item.is_ticked), number.as_deref().unwrap_or("  "));
            let style = if item.is_ticked { Style::new() } else { theme.faint };
            let marks = item.sentence.marks.iter().map(|mark| (mark.range.clone(), theme.held()));
            let marks: Vec<_> = marks.collect();
            page.hanging(Span::raw(margin), |page| page.marked(&item.sentence.text, style, &marks));
            page
        };
        let items: Vec<_> = self.items.iter().map(lay_out).collect();
        let rows = items.iter().map(|item| item.rows.len()).sum::<usize>().min(999);
        let title = "Sentences; a number is the candidate that one comes from";
        let inside = canvas.popup(area, title, width, rows as u16);
        self.cursor.rows = usize::from(inside.height) / 2;
        canvas.list(inside, items, self.cursor.selected);
    }
}

/// Cuts a draft's text back into the sentences that were offered. What was typed between them
/// counts as a sentence a line.
fn own_sentences(draft: &Draft, suggestion: Option<&Suggestion>) -> Vec<Sentence> {
    let replies = suggestion.iter().flat_map(|one| &one.candidates).flat_map(|one| &one.reply);
    let offered = draft.sentences().chain(replies.flat_map(|reply| &reply.sentences));
    let offered: Vec<_> = offered.filter(|sentence| !sentence.text.is_empty()).collect();
    let mut sentences = Vec::new();
    let mut rest = draft.text.trim_end();
    while !rest.is_empty() {
        let start = rest.trim_start();
        let gap = match rest[..rest.len() - start.len()].matches('\n').count() {
            0 => Gap::Space,
            1 => Gap::Line,
            _ => Gap::Paragraph,
        };
        let opening = |text: &str| {
            let stands_first = |sentence: &&&Sentence| {
                let after = text.strip_prefix(sentence.text.as_str());
                after.is_some_and(|after| after.chars().next().is_none_or(char::is_whitespace))
            };
            offered.iter().filter(stands_first).max_by_key(|sentence| sentence.text.len()).copied()
        };
        let sentence = opening(start).cloned().unwrap_or_else(|| {
            let line = start.lines().next().unwrap_or(start);
            let mut spaces = line.match_indices(' ').map(|(at, _)| at);
            let end = spaces.find(|at| opening(&start[at + 1..]).is_some()).unwrap_or(line.len());
            Sentence { gap, text: line[..end].to_owned(), unfilled: Vec::new(), marks: Vec::new() }
        });
        rest = &start[sentence.text.len()..];
        sentences.push(Sentence { gap, ..sentence });
    }
    sentences
}
