//! The line in which requests are searched for. The list narrows with each letter.

use ratatui::{
    layout::{Constraint, Layout, Rect},
    widgets::Clear,
};

use super::{Cases, Dialog, Flow, field::Field};
use crate::{
    desk::SearchError,
    tui::{
        App,
        app::{Filter, Input},
        keymap::Command,
        views::Hint,
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Choose, "done"),
    (Command::SaveFilter, "save as a filter"),
    (Command::NextField, "search past replies"),
    (Command::Leave, "cancel"),
];

const CONDITIONS: &str =
    "from:  owner:me  tag:  topic:  priority:  older:2d  newer:4h  is:open  -not";

#[derive(Debug)]
pub struct Find {
    field: Field,
    /// Why the text cannot be read. The list then keeps the last search that could.
    mistake: Option<SearchError>,
}

impl Find {
    pub fn new(text: &str) -> Self {
        Self { field: Field::new(text), mistake: None }
    }

    /// Opens with words that were typed elsewhere.
    pub fn open_with(text: &str, app: &mut App) {
        let mut find = Self::new(text);
        find.narrow(app);
        app.open(Dialog::Find(find));
    }

    fn narrow(&mut self, app: &mut App) {
        self.mistake = self.field.text().parse().map(|search| app.search(search)).err();
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        let Input::Command(command) = input else {
            if self.field.take(input) {
                self.narrow(app);
            }
            return Flow::Stay;
        };
        match (command, &self.mistake) {
            (Command::Leave, _) => app.stop_searching(),
            (Command::NextField, _) => {
                app.stop_searching();
                app.follow_selection();
                Cases::open_with(&self.field.text(), app);
            }
            (Command::Choose | Command::SaveFilter, Some(mistake)) => {
                app.fail(mistake);
                return Flow::Stay;
            }
            (Command::SaveFilter, None) => app.run_in_queue(command),
            (Command::Choose, None) if app.queue.filter() == Filter::Found => {
                app.show_filter(Filter::Found);
                app.shows_list = app.queue.len() > 1;
            }
            (Command::Choose, None) => {}
            _ => {
                app.run_in_queue(command);
                return Flow::Stay;
            }
        }
        Flow::Close
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let height = 2 + canvas.pane_margins().0;
        let [_, area] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area);
        canvas.frame.render_widget(Clear, area);
        let inside = canvas.pane(area, "Find requests, waiting or finished", "");
        let [line, help] = Layout::vertical([Constraint::Length(1); 2]).areas(inside);
        self.field.draw(canvas, line, "any words, a name or #42", true);
        let mistake = self.mistake.as_ref().filter(|it| !matches!(it, SearchError::Empty(_)));
        match mistake {
            Some(mistake) => canvas.text(help, &mistake.to_string(), app.theme.warning),
            None => canvas.text(help, CONDITIONS, app.theme.faint),
        }
    }
}
