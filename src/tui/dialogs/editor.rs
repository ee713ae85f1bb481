//! The reply editor. Every change is saved as the draft at once.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::Span,
};
use ratatui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};

use super::{Dialog, Flow, Form};
use crate::{
    desk::Draft,
    printable,
    suggest::Completions,
    tui::{
        App,
        app::{Current, Input, Showing, Target},
        keymap::{Command, Context},
        letters,
        page::Page,
        views::{Hint, queue},
        widgets::Canvas,
    },
};

pub const HINTS: &[Hint] = &[
    (Command::Send, "send"),
    (Command::Leave, "keep draft"),
    (Command::Complete, "complete"),
    (Command::NextSlot, "next slot"),
    (Command::Options, "options"),
    (Command::UndoEdit, "undo"),
    (Command::EditOutside, "$EDITOR"),
    (Command::Help, "keys"),
];

const UNDO_DEPTH: usize = 500;

/// The text and the cursor's byte offset in it.
type Snapshot = (String, usize);

#[derive(Debug)]
pub struct Editor {
    area: TextArea<'static>,
    completions: Completions,
    /// The widget's own undo goes letter by letter; this goes by words, and undoes a paste whole.
    undo: Vec<Snapshot>,
    redo: Vec<Snapshot>,
    is_in_word: bool,
}

impl Editor {
    /// Opens on the first unfilled slot, or else at the end.
    pub fn new(draft: &Draft) -> Self {
        let mut area = TextArea::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        area.set_selection_style(Style::new().reversed().bold());
        area.set_max_histories(0);
        let (undo, redo) = (Vec::new(), Vec::new());
        let mut editor =
            Self { area, completions: Completions::default(), undo, redo, is_in_word: false };
        editor.restore((draft.text.clone(), draft.text.len()));
        editor.select_next_slot(draft);
        editor
    }

    pub fn set_completions(&mut self, completions: Completions) {
        self.completions = completions;
    }

    /// Puts another text in, as one change that can be undone.
    pub fn replace(&mut self, draft: &Draft) {
        self.undo.push(self.snapshot());
        self.redo.clear();
        self.is_in_word = false;
        self.restore((draft.text.clone(), 0));
        self.select_next_slot(draft);
    }

    pub fn take(&mut self, input: Input, app: &mut App) -> Flow {
        let Some(mut draft) = app.reply().cloned() else { return Flow::Close };
        let before = self.snapshot();
        let was_in_word = std::mem::take(&mut self.is_in_word);
        let is_history = matches!(input, Input::Command(Command::UndoEdit | Command::RedoEdit));
        match input {
            Input::Command(Command::Leave) => return leave(&draft, app),
            Input::Command(Command::Send) if app.send_edited() => return Flow::CloseAll,
            Input::Command(command) => self.run(command, &draft, app),
            Input::Key(key) => self.type_key(key),
            Input::Paste(text) if text.len() + draft.text.len() > Draft::MOST_BYTES => {
                app.fail("nothing was pasted: a reply can be 1 MB at most");
            }
            Input::Paste(text) => drop(self.area.insert_str(printable::cleaned(&text))),
            Input::Replace(text) => {
                let text = printable::cleaned(text.trim_end());
                self.restore((text, usize::MAX));
            }
            Input::Cell(cell) => {
                let row = cell.y + self.area.scroll_offset().0;
                let DataCursor(row, column) = self.area.screen_to_data(row.into(), cell.x.into());
                self.area.cancel_selection();
                self.jump(row, column);
            }
            Input::Row(_) => {}
        }
        let text = self.area.lines().join("\n");
        if text != before.0 {
            let continues_word = was_in_word && self.is_in_word;
            if !is_history && !continues_word {
                self.undo.drain(..self.undo.len().saturating_sub(UNDO_DEPTH));
                self.undo.push(before);
                self.redo.clear();
            }
            let is_continued =
                app.current.as_ref().and_then(Current::showing) == Some(Showing::Draft);
            draft.borrow(self.completions.held_in(&text));
            app.keep_draft(Draft { text, ..draft }, is_continued);
        }
        Flow::Stay
    }

    fn type_key(&mut self, key: KeyEvent) {
        // AltGr arrives as Ctrl and Alt together on some systems.
        let is_alt_gr = key.modifiers.contains(KeyModifiers::CONTROL | KeyModifiers::ALT);
        match key.code {
            KeyCode::Char(c) if printable::is_harmful(c) => {}
            KeyCode::Char(c) if is_alt_gr && !c.is_ascii_alphabetic() => self.area.insert_char(c),
            code => {
                let is_changed = self.area.input(key);
                self.is_in_word = is_changed && code.as_char().is_some_and(char::is_alphanumeric);
            }
        }
    }

    fn run(&mut self, command: Command, draft: &Draft, app: &mut App) {
        match (command, self.completion()) {
            (Command::Complete, Some(rest)) => drop(self.area.insert_str(rest)),
            (Command::Complete | Command::NextSlot | Command::Send, _) => {
                self.select_next_slot(draft);
            }
            (Command::UndoEdit, _) => {
                if let Some(earlier) = self.undo.pop() {
                    self.redo.push(self.snapshot());
                    self.restore(earlier);
                }
            }
            (Command::RedoEdit, _) => {
                if let Some(later) = self.redo.pop() {
                    self.undo.push(self.snapshot());
                    self.restore(later);
                }
            }
            (Command::Down, _) => self.area.move_cursor(CursorMove::Down),
            (Command::Up, _) => self.area.move_cursor(CursorMove::Up),
            (Command::Instruct, _) => app.run_drafting(command),
            (Command::EditOutside, _) => app.edit_outside(draft.text.clone()),
            (Command::Options, _) => {
                app.open(Dialog::Form(Form::options(&draft.options, &app.zone)))
            }
            _ if let Some(words) = app.quotation(command) => drop(self.area.insert_str(words)),
            _ => app.run(command),
        }
    }

    /// What the complete key would insert. It is offered only at the end of a line.
    fn completion(&self) -> Option<String> {
        let (text, cursor) = self.snapshot();
        let is_at_end = text[cursor..].chars().next().is_none_or(|next| next == '\n');
        let rest = self.completions.complete(&text[..cursor]);
        rest.filter(|_| is_at_end && !self.area.is_selecting()).map(printable::cleaned)
    }

    /// Selects the marker of the next unfilled slot, so that typing replaces it.
    fn select_next_slot(&mut self, draft: &Draft) {
        let (slots, (_, cursor)) = (draft.unfilled(), self.snapshot());
        let next = slots.iter().find(|(_, range)| range.start >= cursor).or(slots.first());
        if let Some((_, range)) = next {
            self.area.cancel_selection();
            self.jump_to_offset(&draft.text, range.start);
            self.area.start_selection();
            self.jump_to_offset(&draft.text, range.end);
        }
    }

    fn snapshot(&self) -> Snapshot {
        let (lines, DataCursor(row, column)) = (self.area.lines(), self.area.cursor());
        let above: usize = lines[..row].iter().map(|line| line.len() + 1).sum();
        let left: usize = lines[row].chars().take(column).map(char::len_utf8).sum();
        (lines.join("\n"), above + left)
    }

    fn restore(&mut self, (text, cursor): Snapshot) {
        self.area.select_all();
        self.area.insert_str(&text);
        self.area.cancel_selection();
        self.jump_to_offset(&text, cursor.min(text.len()));
    }

    fn jump_to_offset(&mut self, text: &str, offset: usize) {
        let line = text[..offset].rsplit('\n').next().unwrap_or_default();
        self.jump(text[..offset].matches('\n').count(), line.chars().count());
    }

    fn jump(&mut self, row: usize, column: usize) {
        let [row, column] = [row, column].map(|at| u16::try_from(at).unwrap_or(u16::MAX));
        self.area.move_cursor(CursorMove::Jump(row, column));
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &mut App) {
        let area = queue::draw_around_editor(canvas, area, app);
        let Some(Current { request, reply: Some((_, draft)), .. }) = &app.current else { return };
        let inside = canvas.pane(area, "Editing", "saved as you type");
        let mut above = Page::whole(inside.width);
        letters::headers(&mut above, request, draft, app);
        letters::holds(&mut above, draft, &app.theme, false);
        if !canvas.is_compact() {
            above.blank();
        }
        let mut below = Page::new(inside.width, 4);
        let signature = app.settings.operator.signature.as_deref().unwrap_or_default();
        below.text(signature, app.theme.faint);
        let length = |page: &Page| Constraint::Length(page.rows.len() as u16);
        let [top, text, bottom] =
            Layout::vertical([length(&above), Constraint::Min(3), length(&below)]).areas(inside);
        canvas.rows(top, above.rows);
        canvas.rows(bottom, below.rows);

        // The widget can mark words only through its search.
        let marks = draft.marks().into_iter().map(|(_, range)| regex::escape(&draft.text[range]));
        self.area.set_search_pattern(marks.collect::<Vec<_>>().join("|")).ok();
        self.area.set_search_style(app.theme.held());
        canvas.frame.render_widget(&self.area, text);
        canvas.targets.push((text, Target::Text));
        canvas.wheel(text, Command::Down, Command::Up);
        if let Some(rest) = self.completion() {
            self.draw_completion(canvas, text, &rest, app);
        }
    }

    /// Shows the offered words faintly after the cursor. What does not fit on its row goes in the
    /// rows below, over any text there.
    fn draw_completion(&self, canvas: &mut Canvas, area: Rect, rest: &str, app: &App) {
        let cursor = self.area.screen_cursor();
        let row = (cursor.row as u16).saturating_sub(self.area.scroll_offset().0);
        let key = app.keymap.key(Command::Complete, Context::Editor);
        let offer = format!(
            "{} ⇥{}",
            rest.replace('\n', "↵"),
            key.map(|k| k.to_string()).unwrap_or_default()
        );
        let mut page = Page::whole(area.width);
        // Stand-ins for the typed part of the row, so that the offer wraps as it would if taken.
        page.text(&format!("{}{offer}", "\u{a0}".repeat(cursor.col)), app.theme.faint.italic());
        for (y, line) in (area.y + row..area.bottom()).zip(page.rows) {
            let typed = if y == area.y + row { cursor.col } else { 0 };
            let words: String = line.to_string().chars().skip(typed).collect();
            let x = (area.x + typed as u16).min(area.right());
            let place = Rect::new(x, y, area.right() - x, 1);
            let padded = format!("{words:<0$}", usize::from(place.width));
            canvas.frame.render_widget(Span::styled(padded, app.theme.faint.italic()), place);
        }
    }
}

/// An untouched start leaves no draft behind, and neither does an emptied one.
fn leave(draft: &Draft, app: &mut App) -> Flow {
    match app.current.as_ref().and_then(Current::showing) {
        Some(Showing::Draft) if draft.text.trim().is_empty() => app.discard_draft(),
        Some(Showing::Unsaved) => app.show_usual(),
        _ => {}
    }
    Flow::Close
}
