//! How quickly the real program answers a key with 10,000 requests waiting, and what it costs
//! when left alone. A time runs from writing a key to a pseudo-terminal until an emulator shows
//! its effect, so it includes the emulator's own work.
//!
//! With `--training=DIR`, where the engine's benchmark was told to `--keep` its desk, it times keys
//! while that desk's model is trained from nothing.

#[path = "../tests/it/pty.rs"]
mod pty;

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use portable_pty::CommandBuilder;
use pty::Pty;
use replydesk::{demo, records::Inquiry};
use serde_json::json;

const PROGRAM: &str = env!("CARGO_BIN_EXE_replydesk");
const WAITING: usize = 10_000;
const IDLE: Duration = Duration::from_secs(20);

fn main() {
    if let Some(desk) =
        std::env::args().find_map(|word| Some(word.strip_prefix("--training=")?.to_owned()))
    {
        return while_training(Path::new(&desk));
    }
    println!("{WAITING} requests waiting; times in ms");
    println!("{:<38} {:>7} {:>7} {:>7}", "", "median", "99%", "worst");
    for (columns, rows) in [(80, 24), (200, 60)] {
        let folder = tempfile::tempdir().unwrap();
        fill_desk(folder.path());
        let started = Instant::now();
        let mut screen = start(folder.path(), columns, rows);
        screen.expect("Sent-Hybrid");
        println!("{columns}x{rows}: first full screen after {:.0?}", started.elapsed());

        // Only the first and the last row keep their numbers as sensitive requests move to the front.
        let ends = [("G", format!(" {WAITING} of ")), ("g", " 1 of ".to_owned())];
        let end = |n: usize| (ends[n % 2].0.to_owned(), ends[n % 2].1.clone());
        screen.expect(&format!(" of {WAITING}"));
        println!("  the whole queue after {:.0?}", started.elapsed());
        time(&mut screen, "another request, while triaging", 0..200, end);
        wait_until_idle(&screen);
        press(&mut screen, "g", " 1 of ");
        time(&mut screen, "next request", 0..200, |n| ("j".to_owned(), format!(" {} of ", n + 2)));
        screen.send("S");
        screen.expect("Find requests");
        let words = "battery fan owner:nobody";
        let typed = |n: usize| (words[n..=n].to_owned(), format!(" {}", &words[..=n]));
        time(&mut screen, "a letter in a search", 0..words.len(), typed);
        screen.send("\x1b");
        screen.expect("a accept");
        screen.send("w");
        screen.expect("Editing");
        let letter = |n: usize| (b'a' + (n * 7 % 26) as u8) as char;
        let typed = |n| (letter(n).to_string(), (0..=n).map(letter).collect());
        time(&mut screen, "a letter in the editor", 0..70, typed);
        screen.send("\x13");
        screen.expect("u undoes");
        send_replies(&mut screen);

        sleep(Duration::from_secs(12));
        wait_until_idle(&screen);
        let before = cpu_time(&screen);
        sleep(IDLE);
        if let Some((before, after)) = before.zip(cpu_time(&screen)) {
            let share = 100.0 * (after - before).as_secs_f64() / IDLE.as_secs_f64();
            println!("  idle for {IDLE:?}: {:.1?} of CPU, {share:.3}% of a core", after - before);
        }
        screen.send("q");
        assert!(screen.finish());
    }
}

fn while_training(kept: &Path) {
    let mut receive = Command::new(PROGRAM);
    receive.current_dir(kept).args(["--desk", "desk", "receive", "asked.jsonl"]);
    assert!(receive.stdout(Stdio::null()).status().unwrap().success());
    fs::remove_dir_all(kept.join("desk/models")).unwrap();
    let (mut screen, started) = (start(kept, 200, 60), Instant::now());
    screen.expect(" 1 of ");
    screen.expect("training");
    let mut times = Vec::new();
    // The first and the last row keep their numbers when sensitive requests move to the front.
    while screen.emulator.screen().contents().contains(" training ") {
        times.push(press(&mut screen, "G", " 2000 of "));
        times.push(press(&mut screen, "g", " 1 of "));
    }
    println!(
        "{} keys in {:.0?} of training; median, 99% and worst in ms",
        times.len(),
        started.elapsed()
    );
    report("next request, while training", times);
}

/// Opens the screen on the desk in a folder.
fn start(folder: &Path, columns: u16, rows: u16) -> Pty {
    let mut command = CommandBuilder::new(PROGRAM);
    command.env("REPLYDESK_DESK", folder.join("desk"));
    command.env("XDG_CONFIG_HOME", folder);
    Pty::start(command, columns, rows)
}

/// The demo's history, and its requests again and again from other senders.
fn fill_desk(folder: &Path) {
    let history = demo::history(Timestamp::now());
    let line = |inquiry: &Inquiry, email: Option<String>, response: Option<&str>| {
        let Inquiry { date, customer, subject, text, .. } = inquiry;
        let row = json!({
            "date": date, "customer": customer, "email": email, "subject": subject,
            "request": text, "response": response,
        });
        format!("{row}\n")
    };
    let pairs: String = history
        .iter()
        .map(|(asked, reply)| line(asked, asked.email.clone(), Some(reply)))
        .collect();
    let requests = history.iter().cycle().take(WAITING).enumerate();
    let requests: String = requests
        .map(|(n, (asked, _))| line(asked, Some(format!("n{n}@example.com")), None))
        .collect();
    fs::write(folder.join("pairs.jsonl"), pairs).unwrap();
    fs::write(folder.join("requests.jsonl"), requests).unwrap();
    for words in [&["import", "pairs.jsonl"][..], &["train"], &["receive", "requests.jsonl"]] {
        let mut command = Command::new(PROGRAM);
        command.current_dir(folder).env("XDG_CONFIG_HOME", folder).args(["--desk", "desk"]);
        assert!(command.args(words).stdout(Stdio::null()).status().unwrap().success());
    }
}

/// Times each step, which gives the keys to press and the text that then appears.
fn time(
    screen: &mut Pty,
    name: &str,
    steps: std::ops::Range<usize>,
    step: impl Fn(usize) -> (String, String),
) {
    let times = steps.map(step).map(|(keys, effect)| press(screen, &keys, &effect));
    report(name, times.collect());
}

fn send_replies(screen: &mut Pty) {
    let send = |n: usize| {
        press(screen, "w", "Ctrl+S send");
        press(screen, &format!("Done {n}."), &format!("Done {n}."));
        press(screen, "\x13", "a accept")
    };
    report("send, until the next request shows", (0..50).map(send).collect());
}

fn press(screen: &mut Pty, keys: &str, effect: &str) -> Duration {
    sleep(Duration::from_millis(15));
    let started = Instant::now();
    screen.send(keys);
    screen.expect(effect);
    started.elapsed()
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let at =
        |share: f64| 1e3 * times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64();
    println!("  {name:<36} {:>7.1} {:>7.1} {:>7.1}", at(0.5), at(0.99), at(1.0));
}

fn wait_until_idle(screen: &Pty) {
    let mut used = cpu_time(screen);
    loop {
        sleep(Duration::from_secs(1));
        match (std::mem::replace(&mut used, cpu_time(screen)), used) {
            (Some(before), Some(after)) if after.abs_diff(before) > Duration::from_millis(20) => {}
            _ => return,
        }
    }
}

/// The time that the program's threads have run for. Only Linux tells it this way.
fn cpu_time(screen: &Pty) -> Option<Duration> {
    let threads = fs::read_dir(format!("/proc/{}/task", screen.child.process_id()?)).ok()?;
    let nanoseconds = threads.flatten().filter_map(|thread| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        figures.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    });
    nanoseconds.reduce(|sum, one| sum + one)
}
