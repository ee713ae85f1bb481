//! Turns keys, pastes and the mouse into commands for whatever has the keyboard.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::{App, Filter};
use crate::tui::{
    Effect,
    dialogs::{Dialog, Flow},
    key::Key,
    keymap::{Command, Context},
    views::View,
};

/// What a dialog is given.
#[derive(Clone, Debug)]
pub enum Input {
    Command(Command),
    /// A key that is no command here.
    Key(KeyEvent),
    Paste(String),
    /// The text that came back from the outside editor.
    Replace(String),
    /// A click on one of its rows.
    Row(usize),
    /// A click on a cell of its text, counted from the text's corner.
    Cell(Position),
}

/// What the mouse finds in a part of the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Button(Command),
    Filter(Filter),
    View(View),
    Row(usize),
    Text,
    /// The commands for the wheel's two directions, down first.
    Wheel(Command, Command),
}

impl App {
    pub(in crate::tui) fn context(&self) -> Context {
        self.dialogs.last().map_or(self.view.context(), Dialog::context)
    }

    pub(super) fn take_terminal_event(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.take_key(key),
            Event::Paste(text) => self.dispatch(Input::Paste(text)),
            Event::Mouse(mouse) => self.take_mouse(mouse),
            Event::Resize(..) | Event::Key(_) | Event::FocusGained | Event::FocusLost => {}
        }
    }

    fn take_key(&mut self, key: KeyEvent) {
        self.notice.take_if(|notice| notice.is_failure && notice.until <= self.now);
        if self.keymap.command(key, Context::Queue) != Some(Command::Accept) {
            if self.guard.other_key() {
                self.accept();
                self.follow_selection();
            }
        } else if !self.dialogs.is_empty() && self.guard.is_still_held(self.now) {
            return;
        }
        let command = self.keymap.command(key, self.context());
        if self.is_stray_typing(key, command) {
            return;
        }
        match command {
            Some(command) => self.dispatch(Input::Command(command)),
            None if (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL) => {
                self.effects.push(Effect::Quit);
            }
            None => self.dispatch(Input::Key(key)),
        }
    }

    /// Words that are typed with no editor open must not run as a string of commands.
    fn is_stray_typing(&mut self, key: KeyEvent, command: Option<Command>) -> bool {
        let is_exposed = self.context() == Context::Queue && Key::from(key).is_text();
        let is_moving = matches!(command, Some(Command::Down | Command::Up));
        let is_space = key.code == KeyCode::Char(' ');
        let ends_a_word =
            self.guard.follows_a_letter(is_exposed && !is_moving && !is_space, self.now)
                && is_space;
        if !is_exposed || is_moving {
            return false;
        }
        if ends_a_word {
            self.guard.typing_may_follow(self.now);
        }
        if self.guard.is_still_typing(self.now) {
            self.tell("That looks like typing, and no editor is open. Pause, and keys work again.");
            return true;
        }
        if command.is_none() {
            self.guard.typing_may_follow(self.now);
        }
        false
    }

    fn take_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let mut under = self.geometry.targets.iter().rev().filter(|(area, _)| area.contains(at));
        let found = under.find(|(_, target)| match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => !matches!(target, Target::Wheel(..)),
            MouseEventKind::ScrollDown | MouseEventKind::ScrollUp => {
                matches!(target, Target::Wheel(..))
            }
            _ => false,
        });
        let Some(&(area, target)) = found else { return };
        match target {
            Target::Button(command) => self.dispatch(Input::Command(command)),
            Target::Filter(filter) => self.show_filter(filter),
            Target::View(view) => self.show_view(view),
            Target::Row(row) => self.dispatch(Input::Row(row)),
            Target::Text => self.dispatch(Input::Cell(Position::new(at.x - area.x, at.y - area.y))),
            Target::Wheel(down, up) => {
                let command = if mouse.kind == MouseEventKind::ScrollDown { down } else { up };
                self.dispatch(Input::Command(command));
            }
        }
    }

    pub(in crate::tui) fn dispatch(&mut self, input: Input) {
        (self.is_touched, self.was_led_here) = (true, false);
        let Some(mut dialog) = self.dialogs.pop() else {
            match (&input, self.view) {
                (&Input::Command(command), _) => self.run(command),
                (_, View::Trainer(tab)) => tab.take(&input, self),
                (&Input::Row(row), _) => self.queue.select_at(row),
                _ => {}
            }
            return;
        };
        // It goes back under any dialog that it opens.
        let depth = self.dialogs.len();
        match dialog.take(input, self) {
            Flow::Stay => self.dialogs.insert(depth, dialog),
            Flow::Close => {}
            Flow::CloseAll => self.dialogs.clear(),
        }
    }
}
