//! The command palette: every command, view and filter, found by its words.

use ratatui::{
    layout::Rect,
    text::{Line, Span},
};

use super::{Flow, field::Field, fuzzy};
use crate::tui::{
    App,
    app::{Filter, Input},
    cursor::Cursor,
    keymap::{Command, ENTRIES},
    page::fit,
    views::{Hint, View},
    widgets::Canvas,
};

pub const HINTS: &[Hint] =
    &[(Command::Choose, "run"), (Command::Down, "next"), (Command::Leave, "cancel")];

const KEY_WIDTH: usize = 10;

#[derive(Clone, Copy, Debug)]
enum Action {
    Run(Command),
    Show(View),
    List(Filter),
}

#[derive(Debug)]
struct Item {
    action: Action,
    /// The word that people know it by, such as "snooze".
    name: String,
    help: String,
    key: String,
}

#[derive(Debug)]
pub struct Palette {
    query: Field,
    items: Vec<Item>,
    /// Places in `items`, the best match first.
    hits: Vec<usize>,
    cursor: Cursor,
}

impl Palette {
    /// Lists what can be done in the view on screen.
    pub fn new(app: &App) -> Self {
        let entries = ENTRIES.iter().filter(|entry| {
            entry.applies_in(app.view.context()) && entry.command != Command::Palette
        });
        let commands = entries.map(|entry| Item {
            action: Action::Run(entry.command),
            name: entry.name.replace('-', " "),
            help: entry.help.to_owned(),
            key: app
                .keymap
                .keys(entry.command)
                .first()
                .map(|it| it.to_string())
                .unwrap_or_default(),
        });
        let place = |action, name: &str, help| Item {
            action,
            name: name.to_lowercase(),
            help,
            key: String::new(),
        };
        let views = View::ALL.map(|view| {
            place(Action::Show(view), view.title(), format!("Go to the {} view", view.title()))
        });
        let filters = app.queue.filters().iter().map(|&(filter, _)| {
            let name = app.queue.label(filter);
            place(Action::List(filter), name, format!("List the filter {name}"))
        });
        let items: Vec<_> = commands.chain(views).chain(filters).collect();
        let hits = (0..items.len()).collect();
        Self { query: Field::new(""), items, hits, cursor: Cursor::default() }
    }

    /// A match in a name comes before one that needs the help's words too.
    fn search(&mut self) {
        let typed = self.query.text();
        let mut score = fuzzy::scorer(&typed);
        let scored = self.items.iter().enumerate().filter_map(|(at, Item { name, help, .. })| {
            let whole = score(&format!("{name} {help}"))?;
            let is_exact = name.eq_ignore_ascii_case(typed.trim());
            Some((std::cmp::Reverse((is_exact, whole, score(name))), at))
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_unstable();
        self.hits = scored.into_iter().map(|(_, at)| at).collect();
        self.cursor.selected = 0;
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        let is_moved = self.cursor.follow(&input, self.hits.len());
        if let Input::Command(Command::Choose) | Input::Row(_) = input {
            let Some(&at) = self.hits.get(self.cursor.selected) else { return Flow::Stay };
            match self.items[at].action {
                Action::Run(command) => {
                    // The palette has covered the reply, so that is shown again before it goes.
                    app.geometry.is_reply_seen_whole = false;
                    app.run(command);
                }
                Action::Show(view) => app.show_view(view),
                Action::List(filter) => {
                    app.show_view(View::Queue);
                    app.show_filter(filter);
                }
            }
            return Flow::Close;
        }
        if !is_moved && self.query.take(input) {
            self.search();
        }
        Flow::Stay
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let (inside, theme) = (canvas.popup(area, "Commands", 92, 22), canvas.theme);
        let list = self.query.draw_as_query(canvas, inside, "what do you want to do?");
        if self.hits.is_empty() {
            return canvas.text(list, "No command has these words.", theme.faint);
        }
        self.cursor.draw_list(canvas, list, self.hits.len(), |at, width| {
            let Item { name, help, key, .. } = &self.items[self.hits[at]];
            let name_width = if width < 84 { 0 } else { 20 };
            Line::from(vec![
                Span::styled(fit(key, KEY_WIDTH), theme.accent.bold()),
                Span::raw(fit(help, width.saturating_sub(KEY_WIDTH + name_width))),
                Span::styled(fit(name, name_width), theme.faint),
            ])
        });
    }
}
