//! Help articles and past cases: the hits of a search as it is typed, or the pairs behind a candidate.

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{Dialog, Find, Flow, field::Field};
use crate::{
    desk::{Case, when},
    suggest::Article,
    tui::{
        App, EngineJob, Question,
        app::Input,
        cursor::Cursor,
        keymap::Command,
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

const ARTICLE_HINTS: &[Hint] = &[
    (Command::Choose, "insert its link"),
    (Command::NextField, "insert the passage"),
    (Command::Down, "next"),
    (Command::Leave, "close"),
];

/// A search of everything lists this many articles, above the cases.
const ARTICLES_AMONG_CASES: usize = 3;
/// A long request must not push its reply out of view.
const REQUEST_CELLS: usize = 400;

#[derive(Debug)]
pub struct Cases {
    query: Option<Field>,
    /// None until the engine has answered.
    cases: Option<Vec<Case>>,
    /// Whether the hits are those of the query as it now stands.
    is_current: bool,
    /// They are listed first.
    articles: Vec<Article>,
    is_for_articles: bool,
    cursor: Cursor,
}

impl Cases {
    pub fn search() -> Self {
        Self { query: Some(Field::new("")), ..Self::sources() }
    }

    pub fn sources() -> Self {
        Self {
            query: None,
            cases: None,
            is_current: false,
            articles: Vec::new(),
            is_for_articles: false,
            cursor: Cursor::default(),
        }
    }

    /// Opens a search with words that were typed elsewhere.
    pub fn open_with(text: &str, app: &mut App) {
        let request = app.request();
        app.ask_engine(EngineJob::Ask(Question::Articles(text.to_owned(), None)));
        app.ask_engine(EngineJob::Search(text.to_owned(), request.filter(|it| it.is_unfinished())));
        app.open(Dialog::Cases(Self { query: Some(Field::new(text)), ..Self::sources() }));
    }

    pub fn hints(&self) -> &'static [Hint] {
        if self.is_on_articles() {
            ARTICLE_HINTS
        } else if self.is_search() {
            SEARCHING
        } else {
            HINTS
        }
    }

    pub fn articles() -> Self {
        Self { is_for_articles: true, ..Self::search() }
    }

    fn is_on_articles(&self) -> bool {
        self.is_for_articles || self.cursor.selected < self.articles.len()
    }

    /// As [`Cases::fill`]. In a search of everything, the cases follow.
    pub fn fill_articles(&mut self, query: &str, mut articles: Vec<Article>) {
        if self.query.as_ref().is_some_and(|own| own.text() == query) {
            if self.is_for_articles {
                self.fill(Some(query), Vec::new());
            } else {
                articles.truncate(if query.trim().is_empty() { 0 } else { ARTICLES_AMONG_CASES });
            }
            self.articles = articles;
        }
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
        if let (Input::Command(Command::NextField), Some(query)) = (&input, &self.query)
            && !self.is_on_articles()
        {
            Find::open_with(&query.text(), app);
            return Flow::Close;
        }
        let cases = self.cases.as_deref().unwrap_or_default();
        let request = app.request().filter(|request| request.is_unfinished());
        let article = self.articles.get(self.cursor.selected).filter(|_| self.is_current);
        if let (Some(article), &Input::Command(command @ (Command::Choose | Command::NextField))) =
            (article, &input)
        {
            if request.is_some() {
                app.insert_article(article, command == Command::NextField);
                return Flow::Close;
            }
            app.tell("Select an open request to use it for.");
        } else if let Input::Command(Command::Choose) = input {
            let at = self.cursor.selected.checked_sub(self.articles.len());
            match at.and_then(|at| cases.get(at)).filter(|_| self.is_current) {
                None => {}
                Some(_) if request.is_none() => app.tell("Select an open request to use it for."),
                Some(case) if app.edit_case(case) => return Flow::Close,
                Some(_) => {}
            }
        } else if !self.cursor.follow(&input, self.articles.len() + cases.len())
            && let Some(query) = &mut self.query
            && query.take(input)
        {
            self.is_current = false;
            app.ask_engine(EngineJob::Ask(Question::Articles(query.text(), request.clone())));
            if !self.is_for_articles {
                app.ask_engine(EngineJob::Search(query.text(), request));
            }
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let (title, example, nothing) = match (self.is_for_articles, self.is_search()) {
            (true, _) => ("Help articles", "any words from an article", "No article matches."),
            (_, true) => (
                "Search",
                "any words from an article, a past request or a reply",
                "Nothing in the history matches.",
            ),
            _ => ("Past cases", "", "Nothing in the history matches."),
        };
        let mut inside = canvas.popup(area, title, 170, 44);
        let is_blank = self.query.as_ref().is_some_and(|query| query.text().trim().is_empty());
        if let Some(query) = &mut self.query {
            inside = query.draw_as_query(canvas, inside, example);
        }
        let cases = match &self.cases {
            _ if is_blank && !self.is_for_articles => return,
            None => return canvas.text(inside, "Looking…", app.theme.faint),
            Some(cases) if cases.is_empty() && self.articles.is_empty() => {
                return canvas.text(inside, nothing, app.theme.faint);
            }
            Some(cases) => cases,
        };
        let articles = &self.articles;
        let item = |at: usize, width: usize| {
            if let Some(article) = articles.get(at) {
                return Line::styled(fit(&format!("↗ {}", article.title), width), app.theme.accent);
            }
            let inquiry = &cases[at - articles.len()].pair.inquiry;
            let date =
                inquiry.date.map(|date| when::date(date, &app.zone) + " ").unwrap_or_default();
            let asked = format!("{} {}", cut(&inquiry.subject, width), cut(&inquiry.text, width));
            let asked = fit(&asked, width.saturating_sub(date.len()));
            Line::from(vec![Span::styled(date, app.theme.faint), asked.into()])
        };
        let preview = |at: usize, page: &mut Page| match articles.get(at) {
            Some(Article { url, passage, .. }) => {
                page.text(url.as_deref().unwrap_or("It has no address."), app.theme.accent.bold());
                page.text(
                    passage.as_deref().unwrap_or("Past replies link this page."),
                    Style::new(),
                );
            }
            None => preview(page, &cases[at - articles.len()], app),
        };
        self.cursor.draw_with_preview(canvas, inside, articles.len() + cases.len(), item, preview);
    }
}

fn preview(page: &mut Page, Case { pair, reply }: &Case, app: &App) {
    let heading = app.theme.accent.bold();
    page.text(&format!("Asked: {}", pair.inquiry.byline(&app.zone)), heading);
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
