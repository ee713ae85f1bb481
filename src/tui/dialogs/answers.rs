//! Choosing an approved answer by its name.

use std::cmp::Reverse;

use ratatui::{layout::Rect, style::Style, text::Line};

use super::{Flow, field::Field, fuzzy};
use crate::{
    suggest::Reply,
    tui::{
        App,
        app::Input,
        cursor::Cursor,
        keymap::Command,
        page::{Page, fit},
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Choose, "insert"),
    (Command::Down, "next"),
    (Command::ReplyDown, "scroll"),
    (Command::Leave, "close"),
];

#[derive(Debug)]
pub struct AnswerPicker {
    query: Field,
    /// By name, the likeliest first. None until the engine has answered.
    answers: Option<Vec<(String, Reply)>>,
    /// Places in `answers`, the best match first.
    hits: Vec<usize>,
    cursor: Cursor,
}

impl AnswerPicker {
    pub fn new() -> Self {
        Self { query: Field::new(""), answers: None, hits: Vec::new(), cursor: Cursor::default() }
    }

    pub fn fill(&mut self, answers: Vec<(String, Reply)>) {
        self.answers = Some(answers);
        self.search();
    }

    /// Names match loosely. After them come the answers whose texts have every word.
    fn search(&mut self) {
        let typed = self.query.text().to_lowercase();
        let mut score = fuzzy::scorer(&typed);
        let rank = |(at, (name, reply)): (usize, &(String, Reply))| {
            let by_name = score(name);
            let is_in_text = || {
                let text = format!("{name} {}", reply.text()).to_lowercase();
                typed.split_whitespace().all(|word| text.contains(word))
            };
            let is_exact = name.to_lowercase() == typed.trim();
            (by_name.is_some() || is_in_text()).then_some((Reverse((is_exact, by_name)), at))
        };
        let mut ranked: Vec<_> =
            self.answers.iter().flatten().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        (self.hits, self.cursor) =
            (ranked.into_iter().map(|(_, at)| at).collect(), Cursor::default());
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        if let Input::Command(Command::Choose) = input {
            let chosen = self.hits.get(self.cursor.selected).zip(self.answers.as_ref());
            let Some((name, reply)) = chosen.map(|(&at, all)| &all[at]) else { return Flow::Stay };
            app.insert_answer(name, reply);
            return Flow::Close;
        }
        if !self.cursor.follow(&input, self.hits.len()) && self.query.take(input) {
            self.search();
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let inside = canvas.popup(area, "Approved answers", 150, 30);
        let rest = self.query.draw_as_query(canvas, inside, "a few letters of its name");
        let answers = match self.answers.as_deref() {
            None => Err("Looking…"),
            Some([]) => Err("No answer is approved yet. The Approve view proposes some."),
            Some(_) if self.hits.is_empty() => Err("No answer has these letters."),
            Some(answers) => Ok(answers),
        };
        match answers {
            Err(remark) => canvas.text(rest, remark, canvas.theme.faint),
            Ok(answers) => {
                let item = |at: usize, width| Line::from(fit(&answers[self.hits[at]].0, width));
                let preview = |at: usize, page: &mut Page| {
                    page.text(&answers[self.hits[at]].1.text(), Style::new())
                };
                self.cursor.draw_with_preview(canvas, rest, self.hits.len(), item, preview);
            }
        }
    }
}
