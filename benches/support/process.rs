//! Running the real program under a clock.

use std::{
    fs,
    io::Read,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

/// One finished run.
pub struct Run {
    pub time: Duration,
    /// The most memory that it had resident, in bytes, if the system tells.
    pub peak: Option<u64>,
    pub output: Vec<u8>,
}

/// Runs `replydesk --desk DESK WORDS…`, which must succeed.
pub fn run(desk: &Path, words: &[&str]) -> Run {
    let start = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_replydesk"));
    command.arg("--desk").arg(desk).args(words).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.stdin(Stdio::null()).spawn().expect("the program starts");
    let process = child.id();
    let watcher = thread::spawn(move || {
        let samples = std::iter::repeat_with(|| {
            thread::sleep(Duration::from_millis(10));
            peak_memory(process)
        });
        samples.map_while(|peak| peak).last()
    });
    let mut output = Vec::new();
    child.stdout.take().expect("it is piped").read_to_end(&mut output).expect("it can be read");
    assert!(child.wait().expect("it ends").success(), "{words:?} failed");
    Run { time: start.elapsed(), peak: watcher.join().expect("the watcher ends"), output }
}

fn peak_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
