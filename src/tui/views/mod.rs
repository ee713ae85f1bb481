//! The views that `Tab` goes round. Each has a module, with its drawing, commands and footer.

mod guide;
pub mod queue;

use ratatui::layout::Rect;

use super::{App, keymap::Command, widgets::Canvas};

/// A key for the footer, with a word for it.
pub type Hint = (Command, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Queue,
    Guide { scroll: usize },
}

impl View {
    pub fn next(self) -> Self {
        match self {
            Self::Queue => Self::Guide { scroll: 0 },
            Self::Guide { .. } => Self::Queue,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Queue => "Queue",
            Self::Guide { .. } => "What it all means",
        }
    }

    pub fn run(self, command: Command, app: &mut App) {
        match self {
            Self::Queue => app.run_in_queue(command),
            Self::Guide { scroll } => guide::run(command, scroll, app),
        }
    }

    pub fn draw(self, canvas: &mut Canvas, area: Rect, app: &mut App) {
        match self {
            Self::Queue => queue::draw(canvas, area, app),
            Self::Guide { scroll } => guide::draw(canvas, area, scroll, app),
        }
    }

    pub fn hints(self, app: &App) -> &'static [Hint] {
        match self {
            Self::Queue => queue::hints(app),
            Self::Guide { .. } => guide::HINTS,
        }
    }
}
