//! The program in a real pseudo-terminal, with an emulator to read its screen.

use std::{
    io::Write,
    sync::mpsc::{Receiver, channel},
    thread,
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Pty {
    pub child: Box<dyn Child + Send + Sync>,
    pub emulator: vt100::Parser,
    input: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    _master: Box<dyn MasterPty>,
}

impl Pty {
    pub fn start(command: CommandBuilder, cols: u16, rows: u16) -> Self {
        let pty =
            native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut reader = pty.master.try_clone_reader().unwrap();
        let (sender, output) = channel();
        thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..length].to_vec()).ok();
            }
        });
        Self {
            child: pty.slave.spawn_command(command).unwrap(),
            emulator: vt100::Parser::new(rows, cols, 0),
            input: pty.master.take_writer().unwrap(),
            output,
            _master: pty.master,
        }
    }

    pub fn send(&mut self, keys: &str) {
        self.input.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits until the screen shows a text.
    #[track_caller]
    pub fn expect(&mut self, text: &str) {
        let deadline = Instant::now() + PATIENCE;
        while !self.emulator.screen().contents().contains(text) {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.emulator.process(&bytes),
                Err(_) => panic!("no {text:?} on:\n{}", self.emulator.screen().contents()),
            }
        }
    }

    /// Reads until the program ends, and says whether it succeeded.
    pub fn finish(&mut self) -> bool {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.emulator.process(&bytes);
        }
        self.child.wait().unwrap().success()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.child.kill().ok();
        }
    }
}
