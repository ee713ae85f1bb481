//! Results on standard output, as text or JSON, and messages on standard error.

use std::{
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Stdout, Write},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::printable;

/// Standard output. Whatever passes through [`Output::report`] is harmless to a terminal.
pub(super) struct Output {
    stream: BufWriter<Stdout>,
    json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { stream: BufWriter::with_capacity(1 << 16, io::stdout()), json }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints one result: `value` as a line of JSON under `--json`, and otherwise `text`.
    pub fn report(
        &mut self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> io::Result<()> {
        if self.json {
            self.json_line(&serde_json::to_string(value)?)
        } else {
            writeln!(self.stream, "{}", printable::text(&text()))
        }
    }

    /// Prints several results: each as a line of JSON under `--json`, and otherwise as one text.
    pub fn report_all(&mut self, values: &[impl Serialize], text: &impl Display) -> io::Result<()> {
        match self.json {
            true => values.iter().try_for_each(|value| self.report(value, String::new)),
            false => self.report(&(), || text.to_string()),
        }
    }

    /// Prints a line of JSON. JSON may hold some controls unescaped, which a terminal would obey.
    pub fn json_line(&mut self, json: &str) -> io::Result<()> {
        let mut rest = json.trim_end();
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| printable::is_harmful(c)) {
            write!(self.stream, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
            rest = &rest[at + c.len_utf8()..];
        }
        writeln!(self.stream, "{rest}")
    }

    /// Prints a line of a file's contents: exactly, unless a terminal is to show it.
    pub fn data(&mut self, line: &str) -> io::Result<()> {
        if line.contains(printable::is_harmful) && self.stream.get_ref().is_terminal() {
            return writeln!(self.stream, "{}", printable::text(line));
        }
        writeln!(self.stream, "{line}")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// Prints a message on standard error. A failure to do so is no reason to stop.
pub fn tell(message: impl Display) {
    writeln!(io::stderr(), "{}", printable::text(&message.to_string())).ok();
}

/// A bar that shows nothing until it moves, and clears itself when dropped.
pub(super) fn bar(template: &str) -> impl Fn(u64, u64) + Sync + use<> {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

/// Whether a command failed only because its reader, such as `head`, had enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe)
}

/// A text with each line indented.
pub(super) fn indented(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| format!("    {line}").trim_end().into()).collect();
    <[String]>::join(&lines, "\n")
}
