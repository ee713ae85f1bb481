//! How long every command and every view takes on a desk that is in use, on both databases.
//!
//! `cargo bench --bench commands -- [sqlite|postgres] [PAIRS.jsonl] [TIMES] [--keep=DIR]`; see
//! `support/corpus.rs`. The desk has 10,000 requests waiting, and 2,000 that were answered on it.

#[path = "support/clock.rs"]
mod clock;
#[path = "support/corpus.rs"]
mod corpus;
#[path = "../tests/it/postgres.rs"]
#[expect(dead_code, reason = "nothing is crashed here")]
mod postgres;
#[path = "support/process.rs"]
mod process;
#[path = "../tests/it/pty.rs"]
mod pty;

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use clock::{median, report, timed};
use corpus::{Corpus, Exchange, huge_request};
use jiff::{SignedDuration, Timestamp};
use portable_pty::CommandBuilder;
use pty::Pty;
use replydesk::{
    desk::{Answer, Basis, Desk, DeskError, Draft, Options, RequestId},
    records::Inquiry,
};

const ANSWERED: usize = 2_000;
const WAITING: usize = 10_000;
/// A quick command is run this many times, and its median is reported.
const REPEATS: usize = 5;

fn main() {
    let mut corpus = Corpus::from_arguments();
    let history = corpus.write_history();
    let mut requests = corpus.new_pairs(ANSWERED + WAITING);
    for (number, (inquiry, _)) in (1..).zip(&mut requests) {
        (inquiry.email, inquiry.date) = (Some(format!("customer{number}@example.com")), None);
    }
    let databases = ["sqlite", "postgres"];
    let chosen = env::args().find(|word| databases.contains(&word.as_str()));
    for database in databases.into_iter().filter(|&one| chosen.as_ref().is_none_or(|it| it == one))
    {
        println!("== {database}");
        let bench =
            Bench { corpus: &corpus, desk: corpus.folder.join(database), requests: &requests };
        fs::create_dir(&bench.desk).unwrap();
        let server = (database == "postgres").then(postgres::Postgres::start);
        let settings = server.as_ref().map_or("[desk]\n".to_owned(), postgres::Postgres::settings);
        // Nothing is this old, but every command has to make sure.
        fs::write(bench.desk.join("config.toml"), settings + "retention_days = 36500\n").unwrap();
        bench.fill(&history);
        bench.look_things_up();
        bench.go_round_the_screen();
        bench.work();
        bench.keep_house();
    }
}

struct Bench<'a> {
    corpus: &'a Corpus,
    desk: PathBuf,
    requests: &'a [Exchange],
}

impl Bench<'_> {
    fn once(&self, name: &str, words: &[&str]) {
        let run = process::run(&self.desk, words);
        let peak = run.peak.map(|peak| format!(" ({} MiB)", peak >> 20)).unwrap_or_default();
        report(&format!("{name}{peak}"), run.time);
    }

    fn often(&self, name: &str, words: &[&str]) {
        self.on_each(name, |_| words.iter().map(|&word| word.to_owned()).collect());
    }

    fn on_each(&self, name: &str, words: impl Fn(usize) -> Vec<String>) {
        let run = |turn| {
            let words = words(turn);
            process::run(&self.desk, &words.iter().map(String::as_str).collect::<Vec<_>>()).time
        };
        report(name, median((0..REPEATS).map(run)));
    }

    fn fill(&self, history: &str) {
        self.once("import", &["import", history]);
        self.once("import again", &["import", history]);
        self.once("train", &["train"]);
        let file = self.corpus.write("requests.jsonl", self.requests.to_vec());
        self.once(&format!("receive {}", self.requests.len()), &["receive", &file]);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(answer(&self.desk, &self.requests[..ANSWERED])).unwrap();
        process::run(&self.desk, &["train"]);
    }

    fn look_things_up(&self) {
        let (open, words) = ((ANSWERED + 1).to_string(), self.search_words());
        self.often("status", &["status"]);
        self.often("queue", &["queue"]);
        self.often("queue --all --json", &["queue", "--all", "--json"]);
        self.often("show", &["show", &open]);
        self.often("explain, waiting", &["explain", &open]);
        self.often("explain, answered", &["explain", "1"]);
        self.often("search", &["search", &words]);
        self.often("search --for", &["search", &words, "--for", &open]);
        self.often("import --list", &["import", "--list"]);
        self.often("report --no-evaluation", &["report", "--no-evaluation"]);
        self.once("report", &["report"]);
        self.once("evaluate", &["evaluate"]);
        self.once("evaluate --replay", &["evaluate", "--replay"]);
        self.once("export", &["export"]);
        self.once("export --format csv", &["export", "--format", "csv"]);
    }

    fn search_words(&self) -> String {
        let words = self.requests[0].0.text.split(|c: char| !c.is_alphabetic());
        words.filter(|word| word.len() > 4).take(2).collect::<Vec<_>>().join(" ")
    }

    /// A time runs from the key until an emulator shows what it asked for.
    fn go_round_the_screen(&self) {
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_replydesk"));
        command.env("REPLYDESK_DESK", &self.desk);
        command.env("XDG_CONFIG_HOME", &self.corpus.folder);
        let mut screen = Pty::start(command, 200, 60);
        let mut press = |name: &str, keys: &str, effect: &str| {
            let time = timed(|| {
                screen.send(keys);
                screen.expect(effect);
            });
            report(&format!("screen: {name}"), time);
            std::thread::sleep(Duration::from_millis(100));
        };
        press("start, with candidates", "", "Sent-Hybrid");
        press("Why", "\t", "Each method says");
        press("Clusters", "\t", "Principal components");
        press("What if", "\t", "On the latest");
        press("Answers", "\t", "[Commonest]");
        press("Gaps", "\t", "What to write an answer for");
        press("Review", "\t", "Flags and sample");
        press("Results", "\t", "What became of");
        press("back to the queue", "\t\t", "conf prec");
        press("search", &format!("/{}", self.search_words()), "as it was sent");
        press("leave the search", "\x1b", "a accept");
        press("the editor, with a completion", "w", "⇥");
        screen.send("\x03");
        assert!(screen.finish());
    }

    fn work(&self) {
        let text = self.corpus.folder.join("reply.txt").display().to_string();
        fs::write(&text, &self.requests[0].1).unwrap();
        let commands = [
            vec!["note", "Rang them."],
            vec!["close"],
            vec!["escalate", "--note", "Yours."],
            vec!["accept", "--text-file", &text],
        ];
        for (number, words) in commands.iter().enumerate() {
            self.on_each(words[0], |turn| {
                let mut words: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
                words.insert(1, (ANSWERED + 10 + number * REPEATS + turn).to_string());
                words
            });
        }
        let huge: Inquiry = huge_request(self.requests);
        let file = self.corpus.write("huge.jsonl", [(huge, String::new())]);
        let id = (self.requests.len() + 1).to_string();
        self.once("1 MB request: receive", &["receive", &file]);
        self.often("1 MB request: show", &["show", &id]);
        self.once("1 MB request: accept", &["accept", &id, "--text-file", &text]);
        let usual = &self.corpus.pairs.last().expect("there are pairs").1;
        self.once("correct retire", &["correct", "retire", usual]);
        let words = self.corpus.pairs[0].1.split(|c: char| !c.is_alphabetic());
        let fact = words.max_by_key(|word| word.len()).expect("the reply has words");
        self.once("correct replace", &["correct", "replace", fact, "something else"]);
        self.often("show, with two corrections", &["show", &(ANSWERED + 1).to_string()]);
    }

    fn keep_house(&self) {
        let file = self.desk.with_extension("zip").display().to_string();
        self.once("backup", &["backup", &file]);
        self.once("restore", &["restore", &file, "--yes"]);
        let forgotten = process::run(&self.desk, &["forget", "customer7@example.com", "--yes"]);
        assert!(forgotten.output.starts_with(b"Erased 2 messages"));
        report("forget", forgotten.time);
        self.once("import --undo", &["import", "--undo"]);
    }
}

/// Answers the first requests as an operator would, so that decisions hold their candidates.
async fn answer(folder: &Path, exchanges: &[Exchange]) -> Result<(), DeskError> {
    let desk = Desk::open(folder, None, None).await?;
    let engine = desk.models().current(&|_| ()).await?;
    for (id, (_, reply)) in (1..).zip(exchanges) {
        let request = Arc::new(desk.request(RequestId(id)).await?);
        let shown = Some(Arc::new(desk.suggest(&engine, &request)?));
        let options = Options::for_request(&request, desk.settings());
        let draft = Draft { text: reply.clone(), ..Draft::new(Basis::default(), options) };
        desk.answer(&Answer { request, draft, shown }, SignedDuration::ZERO).await?;
    }
    desk.housekeeper().run(Timestamp::now()).await.saved?;
    desk.close().await;
    Ok(())
}
