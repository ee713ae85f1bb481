//! Taking over the terminal, and giving it back whatever happens.

use std::{
    env, fs,
    io::{self, BufWriter, Stdout, Write},
    panic,
    process::Command,
};

use anyhow::{Context, Result, ensure};
use crossterm::{
    cursor::Show,
    event::{
        DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
        Event, EventStream, MouseEventKind,
    },
    execute,
    terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
};
use futures_util::StreamExt;
use ratatui::{Frame, Terminal, backend::CrosstermBackend};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    task::JoinHandle,
};

/// The terminal in full-screen mode, until this is dropped.
pub struct Screen {
    /// Taken only when dropping.
    terminal: Option<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Screen {
    pub fn enter(has_mouse: bool) -> io::Result<Self> {
        // A frame goes out in one write, so that it never shows half drawn.
        let output = BufWriter::with_capacity(1 << 16, io::stdout());
        let screen = Self { terminal: Some(Terminal::new(CrosstermBackend::new(output))?) };
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        if has_mouse {
            execute!(io::stdout(), EnableMouseCapture)?;
        }
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.as_mut().map_or(Ok(()), |terminal| terminal.draw(draw).map(drop))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // On a terminal that was closed, ratatui's own drop would panic while printing its error.
        std::mem::forget(self.terminal.take_if(|terminal| terminal.show_cursor().is_err()));
        restore();
    }
}

/// Keys, pastes, clicks and resizes.
///
/// They are read in a task of their own because polling crossterm's stream while it waits spins on
/// a lock, which on a busy machine cost the screen up to 100 ms for each report from a worker.
pub struct Input {
    events: UnboundedReceiver<Event>,
    reader: JoinHandle<()>,
}

impl Input {
    pub fn start() -> Self {
        let (sender, events) = unbounded_channel();
        let reader = tokio::spawn(async move {
            let mut stream = EventStream::new();
            while let Some(Ok(event)) = stream.next().await {
                if !matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved) {
                    sender.send(event).ok();
                }
            }
        });
        Self { events, reader }
    }

    /// The next event, or nothing once the terminal has gone.
    pub async fn next(&mut self) -> Option<Event> {
        self.events.recv().await
    }

    /// Leaves the keyboard to whatever runs next.
    pub async fn stop(self) {
        self.reader.abort();
        self.reader.await.ok();
    }
}

/// Has a panic on any thread give the terminal back before its message is printed.
pub fn restore_on_panic(then: impl Fn() + Send + Sync + 'static) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        restore();
        print(panic);
        then();
    }));
}

/// Gives the terminal back, if it is taken. There is nobody to tell if that fails.
fn restore() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        let mut output = io::stdout();
        execute!(output, DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, Show)
            .ok();
        disable_raw_mode().ok();
    }
}

/// Has the operator change a text in their own editor. The file is private, and removed after.
pub fn edit_outside(text: &str) -> Result<String> {
    let named = ["VISUAL", "EDITOR"].iter().filter_map(|name| env::var(name).ok());
    let usual = if cfg!(windows) { "notepad" } else { "vi" };
    let editor = named.into_iter().find(|name| !name.trim().is_empty()).unwrap_or(usual.into());
    let words = shell_words::split(&editor).with_context(|| format!("cannot run {editor:?}"))?;
    let (program, arguments) = words.split_first().context("$EDITOR names no program")?;

    let mut file = tempfile::Builder::new().prefix("reply-").suffix(".txt").tempfile()?;
    writeln!(file, "{text}")?;
    let file = file.into_temp_path();
    let status = Command::new(program).args(arguments).arg(&file).status();
    let status = status.with_context(|| format!("cannot run {program:?}; set $EDITOR"))?;
    ensure!(status.success(), "{program} ended with {status}, so the draft is as it was");
    let edited = fs::read(&file)?;
    Ok(String::from_utf8_lossy(&edited).trim_start_matches('\u{feff}').to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    const IS_CHILD: &str = "REPLYDESK_TEST_PANICS";

    /// Runs itself in a pseudo-terminal, where it takes the screen and panics.
    #[test]
    fn a_panic_is_printed_on_a_restored_terminal() {
        if env::var_os(IS_CHILD).is_some() {
            restore_on_panic(|| {});
            let _screen = Screen::enter(true).unwrap();
            panic!("planted");
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(env::current_exe().unwrap());
        command.args(["a_panic_is_printed_on_a_restored_terminal", "--nocapture"]);
        command.env(IS_CHILD, "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        pty.master.try_clone_reader().unwrap().read_to_end(&mut output).unwrap();
        assert!(!child.wait().unwrap().success());

        let mut terminal = vt100::Parser::new(60, 80, 0);
        terminal.process(&output);
        let screen = terminal.screen();
        assert!(screen.contents().contains("planted") && !screen.alternate_screen());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    }
}
