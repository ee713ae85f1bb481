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

/// One result, ready to be printed.
pub(super) struct Rendered(String);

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
        let result = self.render(value, text)?;
        self.print(&result)
    }

    /// What [`Output::report`] would print. Many results can be rendered at once.
    pub fn render(
        &self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> io::Result<Rendered> {
        Ok(Rendered(match self.json {
            true => harmless_json(serde_json::to_string(value)?),
            false => printable::text(&text()).to_string(),
        }))
    }

    pub fn print(&mut self, result: &Rendered) -> io::Result<()> {
        writeln!(self.stream, "{}", result.0)
    }

    /// Prints several results: each as a line of JSON under `--json`, and otherwise as one text.
    pub fn report_all(&mut self, values: &[impl Serialize], text: &impl Display) -> io::Result<()> {
        match self.json {
            true => values.iter().try_for_each(|value| self.report(value, String::new)),
            false => self.report(&(), || text.to_string()),
        }
    }

    pub fn json_line(&mut self, json: &str) -> io::Result<()> {
        self.print(&Rendered(harmless_json(json.trim_end().to_owned())))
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

/// JSON may hold some controls unescaped, which a terminal would obey.
fn harmless_json(json: String) -> String {
    let escape = |c: char| match printable::is_harmful(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    if json.contains(printable::is_harmful) { json.chars().map(escape).collect() } else { json }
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
