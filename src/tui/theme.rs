//! Colours. Each meaning also has a sign, a word or an attribute, so none rests on colour alone.

use ratatui::style::{Color, Style};

use crate::desk::settings::ThemeName;

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    /// Titles and keys.
    pub accent: Style,
    /// What is ready or done.
    pub good: Style,
    /// Holds and notes.
    pub warning: Style,
    /// What is overdue, sensitive or failed.
    pub bad: Style,
    /// What matters less.
    pub faint: Style,
    /// The chosen row.
    pub selected: Style,
}

impl Theme {
    pub fn new(name: ThemeName) -> Self {
        let plain = Style::new();
        let tuned = |colours: [u8; 5], selected| {
            let [accent, good, warning, bad, faint] = colours.map(|c| plain.fg(Color::Indexed(c)));
            let selected = plain.bg(Color::Indexed(selected)).bold();
            Self { accent, good, warning, bad, faint, selected }
        };
        // Blue is hard to read on dark palettes and yellow on light ones, so neither is used.
        let own = [plain.cyan(), plain.green(), plain.magenta(), plain.red()];
        let [accent, good, warning, bad] = match name {
            ThemeName::Dark => return tuned([75, 114, 215, 203, 245], 238),
            ThemeName::Light => return tuned([25, 28, 130, 160, 243], 253),
            ThemeName::Terminal => own,
            ThemeName::Plain => [plain; 4],
        };
        let selected = plain.fg(Color::Reset).not_dim().reversed();
        Self { accent, good, warning, bad, faint: plain.dim(), selected }
    }

    /// The words that a hold is about.
    pub fn held(&self) -> Style {
        self.warning.underlined()
    }

    /// The marker of an unfilled slot.
    pub fn slot(&self) -> Style {
        self.warning.bold().reversed()
    }
}
