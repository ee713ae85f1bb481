//! The views that `Tab` goes round. Each has a module, with its drawing, commands and footer.

mod guide;
pub mod queue;
pub mod trainer;

use ratatui::layout::Rect;

use super::{
    App,
    app::Input,
    keymap::{Command, Context},
    widgets::Canvas,
};
use trainer::Tab;

/// A key for the footer, with a word for it.
pub type Hint = (Command, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Queue,
    Trainer(Tab),
    Guide { scroll: usize },
}

impl View {
    pub const ALL: [Self; 11] = [
        Self::Queue,
        Self::Trainer(Tab::Why),
        Self::Trainer(Tab::Clusters),
        Self::Trainer(Tab::WhatIf),
        Self::Trainer(Tab::Answers),
        Self::Trainer(Tab::Gaps),
        Self::Trainer(Tab::Review),
        Self::Trainer(Tab::Results),
        Self::Trainer(Tab::Approve),
        Self::Trainer(Tab::Topics),
        Self::Guide { scroll: 0 },
    ];

    /// Its place in [`View::ALL`].
    pub fn index(self) -> usize {
        Self::ALL.iter().position(|view| view.title() == self.title()).unwrap_or_default()
    }

    pub fn after(self, steps: usize) -> Self {
        Self::ALL[(self.index() + steps) % Self::ALL.len()]
    }

    pub fn context(self) -> Context {
        if let Self::Queue = self { Context::Queue } else { Context::Trainer }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Queue => "Queue",
            Self::Trainer(tab) => tab.title(),
            Self::Guide { .. } => "Guide",
        }
    }

    pub fn run(self, command: Command, app: &mut App) {
        match self {
            Self::Queue => app.run_in_queue(command),
            Self::Trainer(tab) => tab.take(&Input::Command(command), app),
            Self::Guide { scroll } => guide::run(command, scroll, app),
        }
    }

    pub fn draw(self, canvas: &mut Canvas, area: Rect, app: &mut App) {
        match self {
            Self::Queue => queue::draw(canvas, area, app),
            Self::Trainer(tab) => tab.draw(canvas, area, app),
            Self::Guide { scroll } => guide::draw(canvas, area, scroll, app),
        }
    }

    pub fn hints(self, app: &App) -> &'static [Hint] {
        match self {
            Self::Queue => queue::hints(app),
            Self::Trainer(tab) => tab.hints(app),
            Self::Guide { .. } => guide::HINTS,
        }
    }
}
