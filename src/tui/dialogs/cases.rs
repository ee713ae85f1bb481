//! Past cases: the hits of a search as it is typed, or the pairs behind a candidate.

use std::sync::Arc;

use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span},
};

use super::{Cursor, Dialog, Find, Flow, field::Field};
use crate::{
    desk::{Case, when},
    tui::{
        App, EngineJob,
        app::Input,
        keymap::Command,
        letters,
        page::{Page, cut, fit},
        views::Hint,
        widgets::Canvas,
    },
};

const SEARCHING: &[Hint] = &[
    (Command::Choose, "use this reply"),
    (Command::NextField, "find requests instead"),
    (Command::Down, "next"),
    (Command::ReplyDown, "scroll"),
    (Command::Leave, "close"),
];
const HINTS: &[Hint] = &[
    (Command::Choose, "use this reply"),
    (Command::Down, "next"),
    (Command::ReplyDown, "scroll"),
    (Command::Leave, "close"),
];

/// A long request must not push its reply out of view.
const REQUEST_CELLS: usize = 400;

#[derive(Debug)]
pub struct Cases {
    query: Option<Field>,
    /// None until the engine has answered.
    cases: Option<Vec<Case>>,
    /// Whether the hits are those of the query as it now stands.
    is_current: bool,
    cursor: Cursor,
}

impl Cases {
    pub fn search() -> Self {
        Self { query: Some(Field::new("")), ..Self::sources() }
    }

    pub fn sources() -> Self {
        Self { query: None, cases: None, is_current: false, cursor: Cursor::default() }
    }

    /// Opens a search with words that were typed elsewhere.
    pub fn open_with(text: &str, app: &mut App) {
        let request = app.current.as_ref().map(|current| Arc::clone(&current.request));
        app.ask_engine(EngineJob::Search(text.to_owned(), request.filter(|it| it.is_unfinished())));
        app.open(Dialog::Cases(Self { query: Some(Field::new(text)), ..Self::sources() }));
    }

    pub fn hints(&self) -> &'static [Hint] {
        if self.is_search() { SEARCHING } else { HINTS }
    }

    pub fn is_search(&self) -> bool {
        self.query.is_some()
    }

    /// Takes the engine's answer, unless the query has changed since.
    pub fn fill(&mut self, query: Option<&str>, cases: Vec<Case>) {
        if self.query.as_ref().map(Field::text).as_deref() == query {
            (self.cases, self.is_current, self.cursor) = (Some(cases), true, Cursor::default());
        }
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        if let (Input::Command(Command::NextField), Some(query)) = (&input, &self.query) {
            Find::open_with(&query.text(), app);
            return Flow::Close;
        }
        let cases = self.cases.as_deref().unwrap_or_default();
        let current = app.current.as_ref().map(|current| Arc::clone(&current.request));
        let request = current.filter(|request| request.is_unfinished());
        if let Input::Command(Command::Choose) = input {
            match cases.get(self.cursor.selected).filter(|_| self.is_current) {
                None => {}
                Some(_) if request.is_none() => app.tell("Select an open request to use it for."),
                Some(case) if app.edit_case(case) => return Flow::Close,
                Some(_) => {}
            }
        } else if !self.cursor.follow(&input, cases.len())
            && let Some(query) = &mut self.query
            && query.take(input)
        {
            self.is_current = false;
            app.ask_engine(EngineJob::Search(query.text(), request));
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let title = if self.is_search() { "Search" } else { "Past cases" };
        let mut inside = canvas.popup(area, title, 170, 44);
        let is_blank = self.query.as_ref().is_some_and(|query| query.text().trim().is_empty());
        if let Some(query) = &mut self.query {
            let layout = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]);
            let [line, rest] = layout.spacing(1).areas(inside);
            query.draw(canvas, line, "any words from a past request or reply", true);
            inside = rest;
        }
        let cases = match &self.cases {
            _ if is_blank => return,
            None => return canvas.text(inside, "Looking…", app.theme.faint),
            Some(cases) if cases.is_empty() => {
                return canvas.text(inside, "Nothing in the history matches.", app.theme.faint);
            }
            Some(cases) => cases,
        };
        let item = |at: usize, width: usize| {
            let inquiry = &cases[at].pair.inquiry;
            let date =
                inquiry.date.map(|date| when::date(date, &app.zone) + " ").unwrap_or_default();
            let asked = format!("{} {}", cut(&inquiry.subject, width), cut(&inquiry.text, width));
            let asked = fit(&asked, width.saturating_sub(date.len()));
            Line::from(vec![Span::styled(date, app.theme.faint), asked.into()])
        };
        let preview = |at: usize, page: &mut Page| preview(page, &cases[at], app);
        self.cursor.draw_with_preview(canvas, inside, cases.len(), item, preview);
    }
}

fn preview(page: &mut Page, Case { pair, reply }: &Case, app: &App) {
    let heading = app.theme.accent.bold();
    page.text(&format!("Asked: {}", letters::byline(&pair.inquiry, &app.zone)), heading);
    page.text(&cut(&pair.inquiry.text, REQUEST_CELLS), app.theme.faint);
    let reused = reply.as_ref().map(|reply| reply.text()).filter(|text| *text != pair.response);
    if let Some(text) = reused {
        page.text("The reply, as it would go to this customer", heading);
        page.text(&text, Style::new());
        page.blank();
    }
    page.text("The reply, as it was sent", heading);
    page.text(&pair.response, Style::new());
}
