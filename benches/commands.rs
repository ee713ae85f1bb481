//! How long every command and every view takes on a desk that is in use, on both databases.
//!
//! `cargo bench --bench commands -- [sqlite|postgres] [PAIRS.jsonl] [TIMES] [--keep=DIR]`; see
//! `support/corpus.rs`. The desk has 10,000 requests waiting, and 2,000 that were answered on it.
//! An unoptimised build has a twentieth of each, to check that it runs.
//!
//! A stub on loopback stands in for the language model. `login` and `encoder fetch` only wait for
//! a server, and are left out. So are `correct pin`, `private` and `own`, which go the way of
//! `retire` and `replace` but are refused unless the corpus has something for them.

#[path = "support/clock.rs"]
mod clock;
#[path = "support/corpus.rs"]
mod corpus;
#[path = "../tests/it/http.rs"]
#[expect(dead_code, reason = "no request is looked at here")]
mod http;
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
use serde_json::{Value, json};

const SCALE: usize = if cfg!(debug_assertions) { 20 } else { 1 };
const ANSWERED: usize = 2_000 / SCALE;
const WAITING: usize = 10_000 / SCALE;
/// A command for several requests is given this many.
const SEVERAL: usize = WAITING / 10;
const APPROVED: usize = 200 / SCALE;
const ARTICLES: usize = 1_000 / SCALE;
/// A quick command is run this many times, and its median is reported.
const REPEATS: usize = 5;
/// On screen only while no dialog is open.
const QUEUE_FOOTER: &str = "S find";

fn main() {
    let mut corpus = Corpus::from_arguments();
    let history = corpus.write_history();
    let mut requests = corpus.new_pairs(ANSWERED + WAITING);
    for (number, (inquiry, _)) in (1..).zip(&mut requests) {
        (inquiry.email, inquiry.date) = (Some(format!("customer{number}@example.com")), None);
    }
    let model = model_that_writes(&requests[0].1);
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
        let settings = format!(
            "{settings}retention_days = 36500\n[drafting]\nurl = '{}/v1'\nmodel = 'stub'\n",
            model.url
        );
        fs::write(bench.desk.join("config.toml"), settings).unwrap();
        bench.fill(&history);
        bench.keep_topics();
        bench.keep_answers();
        bench.keep_articles();
        bench.look_things_up();
        bench.go_round_the_screen();
        bench.work();
        bench.work_on_several();
        bench.correct();
        bench.keep_house();
        bench.set_up_a_mailbox(&model);
    }
    let mut demo = Screen::start(&corpus.folder, &["demo"]);
    demo.press("demo, with candidates", "", "conf prec");
    demo.quit();
}

fn model_that_writes(text: &str) -> http::Server {
    let event = json!({"choices": [{"delta": {"content": text}}]});
    let body = format!("data: {event}\n\ndata: [DONE]\n\n");
    let head = "200 OK\r\ncontent-type: text/event-stream";
    http::Server::start(move |_, stream| http::respond(stream, head, &body))
}

/// The number of a request that was left waiting.
fn waiting(nth: usize) -> String {
    (ANSWERED + 1 + nth).to_string()
}

struct Screen(Pty);

impl Screen {
    fn start(home: &Path, words: &[&str]) -> Self {
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_replydesk"));
        command.env("XDG_CONFIG_HOME", home);
        command.args(words);
        Self(Pty::start(command, 200, 60))
    }

    /// A time runs from the key until an emulator shows what it asked for.
    fn press(&mut self, name: &str, keys: &str, effect: &str) {
        report(&format!("screen: {name}"), self.pass(keys, effect));
    }

    fn pass(&mut self, keys: &str, effect: &str) -> Duration {
        let time = timed(|| {
            self.0.send(keys);
            self.0.expect(effect);
        });
        // Keys that follow closely are taken for stray typing, or after Esc for one with Alt.
        std::thread::sleep(Duration::from_millis(400));
        time
    }

    /// Opens a dialog, and leaves it again.
    fn visit(&mut self, name: &str, keys: &str, effect: &str) {
        self.press(name, keys, effect);
        self.pass("\x1b", QUEUE_FOOTER);
    }

    fn quit(mut self) {
        self.0.send("\x03");
        assert!(self.0.finish());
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

    /// The `name` of each thing that a command lists.
    fn names(&self, words: &[&str]) -> Vec<String> {
        let output = process::run(&self.desk, &[words, &["--json"]].concat()).output;
        let values = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
        values.map(|value| value.unwrap()["name"].as_str().unwrap().to_owned()).collect()
    }

    fn file(&self, name: &str, content: &str) -> String {
        let path = self.corpus.folder.join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    fn fill(&self, history: &str) {
        self.once("import --dry-run", &["import", history, "--dry-run"]);
        self.once("import", &["import", history]);
        self.once("import again", &["import", history]);
        self.once("train", &["train"]);
        let file = self.corpus.write("requests.jsonl", self.requests.to_vec());
        self.once(&format!("receive {}", self.requests.len()), &["receive", &file]);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(answer(&self.desk, &self.requests[..ANSWERED])).unwrap();
        process::run(&self.desk, &["train"]);
    }

    fn keep_topics(&self) {
        self.once("topics list, learning them", &["topics", "list"]);
        self.often("topics list", &["topics", "list"]);
        self.often("topics new", &["topics", "new"]);
        self.once("topics add", &["topics", "add", "A new phrase"]);
        self.once("topics rename", &["topics", "rename", "A new phrase", "Renamed"]);
        process::run(&self.desk, &["topics", "add", "Yet another phrase"]);
        self.once("topics merge", &["topics", "merge", "Yet another phrase", "Renamed"]);
        self.once("topics reset", &["topics", "reset", "Renamed"]);
        process::run(&self.desk, &["topics", "list"]);
    }

    fn keep_answers(&self) {
        self.once("answers propose", &["answers", "propose"]);
        for (verb, name) in ["approve", "reject"].iter().zip(self.names(&["answers", "propose"])) {
            self.once(&format!("answers {verb}"), &["answers", verb, "--", &name]);
        }
        self.once("answers reconsider", &["answers", "reconsider"]);
        let canned = self.requests[..APPROVED].iter().enumerate().map(|(at, (inquiry, reply))| {
            let (name, text) = (format!("Canned {at}"), format!("{reply} See leaflet {at}."));
            format!("{}\n", json!({"name": name, "text": text, "examples": [inquiry.text]}))
        });
        let file = self.file("canned.jsonl", &canned.collect::<String>());
        self.once(&format!("answers import {APPROVED}"), &["answers", "import", &file]);
        self.often("answers list", &["answers", "list"]);
        let text = self.file("answer.txt", "Please try again tomorrow.");
        self.once("answers edit", &["answers", "edit", "Canned 0", "--text-file", &text]);
        self.once("answers rename", &["answers", "rename", "Canned 0", "Tomorrow"]);
        self.once("answers remove", &["answers", "remove", "Canned 1"]);
        self.once("answers nominate", &["answers", "nominate", "1"]);
    }

    fn keep_articles(&self) {
        let folder = self.corpus.folder.join("articles");
        fs::create_dir_all(&folder).unwrap();
        for (at, (inquiry, reply)) in self.requests[..ARTICLES].iter().enumerate() {
            let page = format!("# Page {at}\n\n{}\n\n{reply}", inquiry.text);
            fs::write(folder.join(format!("{at}.md")), page).unwrap();
        }
        let (folder, base) = (folder.display().to_string(), "https://help.example.com/");
        let import = ["articles", "import", &folder, "--base-url", base];
        self.once(&format!("articles import {ARTICLES}"), &import);
        self.often("articles list", &["articles", "list"]);
        self.once("articles remove", &["articles", "remove", "Page 1"]);
    }

    fn look_things_up(&self) {
        let (open, words) = (waiting(0), self.search_words());
        let one = self.corpus.write("one.jsonl", [self.requests[0].clone()]);
        for command in [
            "status",
            "doctor",
            "outbox",
            "queue",
            "queue --all --json",
            "queue --older",
            "import --list",
            "receive --list",
            "train --if-due",
            "report --no-evaluation",
            "completions bash",
            "man",
        ] {
            self.often(command, &command.split(' ').collect::<Vec<_>>());
        }
        self.often("queue --search", &["queue", "--search", &words]);
        self.once("filter save", &["filter", "save", "Mine too", &format!("{words} is:any")]);
        self.often("filter list", &["filter", "list"]);
        self.often("queue --filter", &["queue", "--filter", "Mine too"]);
        self.once("filter remove", &["filter", "remove", "Mine too"]);
        self.often("show", &["show", &open]);
        self.often("suggest", &["suggest", &one]);
        self.often("explain, waiting", &["explain", &open]);
        self.often("explain, answered", &["explain", "1"]);
        self.often("search", &["search", &words]);
        self.often("search --for", &["search", &words, "--for", &open]);
        for command in [
            "report",
            "evaluate",
            "evaluate --replay",
            "evaluate --published",
            "export",
            "export --format csv",
        ] {
            self.once(command, &command.split(' ').collect::<Vec<_>>());
        }
    }

    fn search_words(&self) -> String {
        let words = self.requests[0].0.text.split(|c: char| !c.is_alphabetic());
        words.filter(|word| word.len() > 4).take(2).collect::<Vec<_>>().join(" ")
    }

    fn go_round_the_screen(&self) {
        let (desk, words) = (self.desk.display().to_string(), self.search_words());
        let mut screen = Screen::start(&self.corpus.folder, &["--desk", &desk]);
        screen.press("start, with candidates", "", "conf prec");
        for (view, effect) in [
            ("Why", "Why this reply to"),
            ("Clusters", "Principal components"),
            ("What if", "On the latest"),
            ("Answers", "[Commonest]"),
            ("Gaps", "What to write an answer for"),
            ("Review", "Flags and sample"),
            ("Results", "what became of the suggestions"),
            ("Approve", " to review, "),
            ("Topics", "What is new, in the seven days"),
            ("Guide", "Numbers, signs and holds"),
            ("back to the queue", QUEUE_FOOTER),
        ] {
            screen.press(view, "\t", effect);
        }
        screen.visit("the keys", "?", "Write a reply afresh");
        screen.visit("the commands", ":", "what do you want to do?");
        screen.visit("the conversation", "c", "From the customer");
        screen.visit("earlier requests", "H", "This customer's other requests");
        screen.visit("approved answers", "v", "Canned ");
        screen.visit("articles", &format!("b{words}"), "▸↗ Page");
        // Articles head the list, which is drawn once the past cases have come too.
        screen.visit("search", &format!("/{words}"), "▸↗ Page");
        screen.visit("select all", "*", "requests selected");
        screen.visit("the editor, with a completion", "w", "⇥");
        screen.press("sort", "=", "by priority");
        screen.press("find", &format!("S{words}"), "Found ");
        screen.quit();
    }

    /// Each command has requests of its own, but for those that undo the one before.
    fn work(&self) {
        let text = self.file("reply.txt", &self.requests[0].1);
        let commands = [
            (0, "note", vec!["Rang them."]),
            (0, "take", vec![]),
            (0, "attachments", vec![]),
            (0, "draft", vec!["--print-prompt"]),
            (0, "draft", vec![]),
            (0, "close", vec![]),
            (0, "reopen", vec![]),
            (1, "escalate", vec!["--note", "Yours."]),
            (2, "accept", vec!["--yes", "--text-file", &text]),
            (3, "accept", vec!["--yes", "--answer", "Tomorrow"]),
            (4, "block", vec![]),
        ];
        for (group, verb, rest) in &commands {
            let option = rest.iter().rfind(|word| word.starts_with("--")).unwrap_or(&"");
            self.on_each(format!("{verb} {option}").trim_end(), |turn| {
                let id = waiting(10 + group * REPEATS + turn);
                [&[*verb, &id], &rest[..]].concat().into_iter().map(str::to_owned).collect()
            });
        }
        let blocked = format!("customer{}@example.com", waiting(10 + 4 * REPEATS));
        self.once("unblock", &["unblock", &blocked]);

        let huge: Inquiry = huge_request(self.requests);
        let file = self.corpus.write("huge.jsonl", [(huge, String::new())]);
        let id = waiting(WAITING);
        self.once("1 MB request: receive", &["receive", &file]);
        self.often("1 MB request: show", &["show", &id]);
        self.once("1 MB request: accept", &["accept", &id, "--yes", "--text-file", &text]);

        let again = Inquiry {
            email: self.requests[ANSWERED].0.email.clone(),
            text: "Any news?".into(),
            ..Inquiry::default()
        };
        let file = self.corpus.write("again.jsonl", [(again, String::new())]);
        process::run(&self.desk, &["receive", &file]);
        self.once("merge", &["merge", &waiting(WAITING + 1), "--into", &waiting(0)]);
        let to = "new@example.com";
        self.once("compose", &["compose", "--to", to, "--subject", "News", "--text-file", &text]);
    }

    fn work_on_several(&self) {
        let ids: Vec<_> = (WAITING - SEVERAL..WAITING).map(waiting).collect();
        let text = self.file("outage.txt", "It works again.");
        for (verb, rest) in [
            ("tag", vec!["--add", "outage"]),
            ("priority", vec!["high"]),
            ("assign", vec!["Lee"]),
            ("snooze", vec!["2d"]),
            ("close", vec![]),
            ("accept", vec!["--yes", "--text-file", &text]),
        ] {
            let words = [verb].into_iter().chain(ids.iter().map(String::as_str)).chain(rest);
            self.once(&format!("{verb} {SEVERAL}"), &words.collect::<Vec<_>>());
            match verb {
                "tag" => self.often("show, with tags to advise from", &["show", &waiting(0)]),
                // Its undo time may be over by now.
                "accept" => {}
                _ => self.once(&format!("undo {verb} {SEVERAL}"), &["undo"]),
            }
        }
    }

    fn correct(&self) {
        let usual = &self.corpus.pairs.last().expect("there are pairs").1;
        self.once("correct retire", &["correct", "retire", usual]);
        let words = self.corpus.pairs[0].1.split(|c: char| !c.is_alphabetic());
        let fact = words.max_by_key(|word| word.len()).expect("the reply has words");
        self.once("correct replace", &["correct", "replace", fact, "something else"]);
        let write = ["correct", "write", "We open at nine.", "--example", "When do you open?"];
        self.once("correct write", &write);
        self.often("correct list", &["correct", "list"]);
        self.often("show, with corrections", &["show", &waiting(0)]);
        self.once("correct undo", &["correct", "undo", "1"]);
    }

    fn keep_house(&self) {
        let file = self.desk.with_extension("zip").display().to_string();
        self.once("backup", &["backup", &file]);
        self.once("restore", &["restore", &file, "--yes"]);
        let forgotten = process::run(&self.desk, &["forget", "customer7@example.com", "--yes"]);
        assert!(forgotten.output.starts_with(b"Erased 2 messages"));
        report("forget", forgotten.time);
        self.once("expire", &["expire", "--yes"]);
        // The import was the first run, and the queue came with the second.
        self.once("receive --undo", &["receive", "--undo", "2"]);
        self.once("import --undo", &["import", "--undo"]);
    }

    /// No mail is due, so `sync` connects to nothing. `init` only writes settings, and comes last.
    fn set_up_a_mailbox(&self, stub: &http::Server) {
        let file = self.desk.join("config.toml");
        let (host, port) = stub.url.trim_start_matches("http://").split_once(':').unwrap();
        let settings = fs::read_to_string(&file).unwrap();
        fs::write(&file, format!("{settings}[smtp]\nhost = '{host}'\nport = {port}\n")).unwrap();
        self.often("sync, with nothing due", &["sync"]);
        self.once(
            "init",
            &["init", "--force", "--preset", "imap", "--address", "help@example.com"],
        );
        fs::write(&file, settings).unwrap();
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
