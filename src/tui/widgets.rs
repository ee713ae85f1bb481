//! The pieces that views and dialogs are drawn from.

use ratatui::{
    Frame,
    layout::{Margin, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Block, BorderType, Borders, Clear, Padding, Paragraph},
};

use super::{
    app::Target,
    keymap::Command,
    page::{Page, cut},
    theme::Theme,
};

/// The frame being drawn, and what the mouse will find on it.
pub struct Canvas<'a, 'b> {
    pub frame: &'a mut Frame<'b>,
    pub theme: Theme,
    pub targets: Vec<(Rect, Target)>,
}

impl Canvas<'_, '_> {
    /// On a small screen a pane has a rule above it, and no box.
    pub fn is_compact(&self) -> bool {
        let Rect { width, height, .. } = self.frame.area();
        width < 110 || height < 32
    }

    /// The rows and the columns that a pane's own frame takes.
    pub fn pane_margins(&self) -> (u16, u16) {
        if self.is_compact() { (1, 2) } else { (2, 4) }
    }

    /// Draws a pane with a title and a remark at its right, and returns its inside.
    pub fn pane(&mut self, area: Rect, title: &str, remark: &str) -> Rect {
        let room = usize::from(area.width).saturating_sub(6);
        let remark = cut(remark, room / 2);
        let title = cut(title, room.saturating_sub(Span::raw(&remark).width() + 1));
        let title = Line::styled(format!(" {title} "), self.theme.accent.bold());
        self.titled_pane(area, title, &remark)
    }

    pub fn titled_pane(&mut self, area: Rect, title: Line, remark: &str) -> Rect {
        let borders = if self.is_compact() { Borders::TOP } else { Borders::ALL };
        let mut block = self.block(borders, self.theme.faint).title(title.not_dim());
        if !remark.is_empty() {
            block =
                block.title(Line::styled(format!(" {remark} "), self.theme.faint).right_aligned());
        }
        let inside = block.inner(area);
        self.frame.render_widget(block, area);
        inside
    }

    /// Draws a box over the middle of `area`, at most this large inside, and returns its inside.
    pub fn popup(&mut self, area: Rect, title: &str, width: u16, height: u16) -> Rect {
        let width = width.saturating_add(4).min(area.width);
        let height = height.saturating_add(2).min(area.height);
        let (x, y) = (area.x + (area.width - width) / 2, area.y + (area.height - height) / 2);
        let popup = Rect::new(x, y, width, height);
        let title = format!(" {} ", cut(title, usize::from(width).saturating_sub(4)));
        let block = self.block(Borders::ALL, self.theme.accent).title(Span::raw(title).bold());
        let inside = block.inner(popup);
        self.frame.buffer_mut().set_style(area, Style::new().dim());
        // A wide character just left of the box would spill over its border.
        self.frame.render_widget(Clear, popup.outer(Margin::new(1, 0)).intersection(area));
        self.frame.render_widget(block, popup);
        inside
    }

    fn block(&self, borders: Borders, style: Style) -> Block<'static> {
        let block = Block::new().borders(borders).border_type(BorderType::Rounded);
        block.border_style(style).padding(Padding::horizontal(1))
    }

    pub fn rows(&mut self, area: Rect, rows: Vec<Line>) {
        self.frame.render_widget(Paragraph::new(rows), area);
    }

    /// Draws a row that can be clicked and selected.
    pub fn item(&mut self, area: Rect, rows: Vec<Line>, is_selected: bool, target: Target) {
        self.rows(area, rows);
        if is_selected && !area.is_empty() {
            let gutter = Rect::new(area.x.saturating_sub(1), area.y, 1, 1);
            self.frame.render_widget(Span::styled("▸", self.theme.accent), gutter);
            self.frame.buffer_mut().set_style(area, self.theme.selected);
        }
        self.targets.push((area, target));
    }

    /// Draws items of any height, scrolled so that the selected one is in view.
    pub fn list(&mut self, area: Rect, items: Vec<Page>, selected: usize) {
        self.wheel(area, Command::Down, Command::Up);
        let mut room = usize::from(area.height);
        let before = items.iter().take(selected + 1).rev();
        let fitting = before.take_while(|item| {
            room.checked_sub(item.rows.len()).inspect(|&left| room = left).is_some()
        });
        let first = (selected + 1).saturating_sub(fitting.count().max(1));
        let mut y = area.y;
        for (at, item) in items.into_iter().enumerate().skip(first) {
            let height = item.rows.len().min(usize::from(area.bottom() - y)) as u16;
            self.item(Rect { y, height, ..area }, item.rows, at == selected, Target::Row(at));
            y += height;
        }
    }

    /// Draws rows from `scroll` on, with arrows at the right where there are more. Keeps `scroll`
    /// in range, and says whether the last row is in view.
    pub fn scrolled(&mut self, area: Rect, rows: &[Line], scroll: &mut usize) -> bool {
        let height = usize::from(area.height);
        *scroll = (*scroll).min(rows.len().saturating_sub(height));
        self.rows(area, rows.iter().skip(*scroll).take(height).cloned().collect());
        let has_more = *scroll + height < rows.len();
        let last = area.bottom().saturating_sub(1);
        for (is_shown, y, arrow) in [(*scroll > 0, area.y, "▲"), (has_more, last, "▼")] {
            if is_shown && !area.is_empty() {
                let corner = Rect::new(area.right(), y, 1, 1);
                self.frame.render_widget(Span::styled(arrow, self.theme.accent), corner);
            }
        }
        !has_more
    }

    pub fn wheel(&mut self, area: Rect, down: Command, up: Command) {
        self.targets.push((area, Target::Wheel(down, up)));
    }

    /// Draws wrapped text.
    pub fn text(&mut self, area: Rect, text: &str, style: Style) {
        let mut page = Page::new(area.width, area.height.into());
        page.text(text, style);
        self.rows(area, page.rows);
    }
}

/// The box before an item that can be ticked.
pub fn tick(is_ticked: bool) -> Span<'static> {
    Span::raw(if is_ticked { "[x] " } else { "[ ] " })
}
