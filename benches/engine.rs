//! How fast a desk trains and answers, through the command line and through the library.
//!
//! `cargo bench --bench engine -- [meaning] [PAIRS.jsonl] [TIMES] [--keep=DIR]`; see
//! `support/corpus.rs`. It goes by words, unless `meaning` asks for the encoder.

#[path = "support/clock.rs"]
mod clock;
#[path = "support/corpus.rs"]
mod corpus;
#[path = "support/meaning.rs"]
mod meaning;
#[path = "support/process.rs"]
mod process;
#[path = "../tests/it/pty.rs"]
mod pty;

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use clock::{median, report, timed};
use corpus::{Corpus, Exchange, huge_request};
use portable_pty::CommandBuilder;
use replydesk::{
    encoder::request_text,
    records::{Inquiry, LogPosition, Origin, Pair, PairId},
    suggest::{Engine, Seat, Training},
    text::{Language, key_of},
};
use tantivy::{
    TantivyDocument,
    collector::TopDocs,
    query::BooleanQuery,
    schema::{Schema, TEXT},
};

const ASKED: usize = 2_000;
const LEARNED: usize = 200;
const WAITING: usize = 500;

fn main() {
    let mut corpus = Corpus::from_arguments();
    let (history, asked) = (corpus.write_history(), corpus.new_pairs(ASKED));
    let desk = corpus.folder.join("desk");
    let by_meaning = std::env::args().any(|word| word == "meaning");
    fs::create_dir(&desk).unwrap();
    if !by_meaning {
        fs::write(desk.join("config.toml"), "[learning]\nencoder = \"none\"\n").unwrap();
    }
    report("import", process::run(&desk, &["import", &history]).time);
    let embeddings = by_meaning.then(|| {
        process::run(&desk, &["encoder", "fetch"]);
        let embeddings = meaning::encoder_of(&desk);
        match corpus.times {
            1 => report("the first train, which encodes", process::run(&desk, &["train"]).time),
            _ => meaning::stand_in_for(embeddings.clone(), &desk),
        }
        embeddings
    });
    command_line(&desk, &asked, &corpus);
    let (training, asked) =
        (Training { embeddings, ..Training::default() }, corpus.new_pairs(ASKED));
    library(&desk, &training, &asked, (corpus.times == 1).then_some(&corpus.pairs));
}

fn command_line(desk: &Path, asked: &[Exchange], corpus: &Corpus) {
    let training = process::run(desk, &["train"]);
    report(&format!("train, peak memory {} MiB", training.peak.unwrap_or(0) >> 20), training.time);
    let all = corpus.write("asked.jsonl", asked.to_vec());
    let batch = process::run(desk, &["suggest", "--json", &all]);
    assert_eq!(batch.output.iter().filter(|&&byte| byte == b'\n').count(), ASKED);
    report(&format!("suggest, {ASKED} requests"), batch.time);
    let one = corpus.write("one.jsonl", asked[..1].to_vec());
    let first_suggestion =
        || median((0..9).map(|_| process::run(desk, &["suggest", "--json", &one]).time));
    report("start to first suggestion", first_suggestion());
    let undated = asked
        .iter()
        .take(LEARNED)
        .map(|(inquiry, reply)| (Inquiry { date: None, ..inquiry.clone() }, reply.clone()));
    process::run(desk, &["import", &corpus.write("tail.jsonl", undated)]);
    let rehearsing = process::run(desk, &["suggest", "--json", &one]);
    report(&format!("the same, {LEARNED} pairs just imported"), rehearsing.time);
    report("the same again", first_suggestion());
    process::run(desk, &["receive", &corpus.write("waiting.jsonl", waiting(asked))]);
    report("the first full screen, then", median((0..7).map(|_| first_screen(desk))));
}

fn waiting(asked: &[Exchange]) -> impl Iterator<Item = Exchange> {
    asked.iter().rev().take(WAITING).map(|(inquiry, _)| (inquiry.clone(), String::new()))
}

/// From the start until the queue and a request's candidates are shown.
fn first_screen(desk: &Path) -> Duration {
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_replydesk"));
    command.env("REPLYDESK_DESK", desk);
    let started = Instant::now();
    let mut screen = pty::Pty::start(command, 200, 60);
    screen.expect("Sent-Hybrid");
    let time = started.elapsed();
    screen.send("q");
    assert!(screen.finish());
    time
}

fn library(desk: &Path, training: &Training, asked: &[Exchange], corpus: Option<&Vec<Exchange>>) {
    let files = fs::read_dir(desk.join("models")).unwrap().map(|entry| entry.unwrap().path());
    let file =
        files.into_iter().find(|path| path.extension().is_some_and(|it| it == "model")).unwrap();
    let open = || Engine::open(&file, training).unwrap();
    report(
        &format!("open the model, {} MiB", file.metadata().unwrap().len() >> 20),
        median((0..5).map(|_| timed(open))),
    );
    let (mut engine, seat) = (open(), Seat::default());
    let each = |work: &dyn Fn(&Inquiry)| {
        median(asked.iter().take(500).map(|(inquiry, _)| timed(|| work(inquiry))))
    };
    report("one warm suggestion, median", each(&|inquiry| drop(engine.suggest(inquiry, &seat))));
    if let Some(embeddings) = &training.embeddings {
        report("the same, already encoded", each(&|inquiry| drop(engine.suggest(inquiry, &seat))));
        let encode = |it: &Inquiry| drop(embeddings.embed(&[&(request_text(it) + ".")]));
        report("one bare encoding, median", each(&encode));
    }
    if let Some(corpus) = corpus {
        report("a bare tantivy top-10 query, median", bare_query(corpus, engine.language(), asked));
    }
    report("prepare completions", each(&|inquiry| drop(engine.completions(inquiry, &seat))));
    let completions = engine.completions(&asked[0].0, &seat).unwrap();
    report("complete a sentence", timed(|| completions.complete("Hello,\n\nPlease ")));
    report(
        "search as typed",
        each(&|inquiry| {
            drop(engine.search(&inquiry.text[..inquiry.text.floor_char_boundary(20)], 50))
        }),
    );
    let huge = huge_request(asked);
    report("suggest for a 1 MB request", timed(|| engine.suggest(&huge, &seat)));
    report("list the answers", timed(|| engine.answers()));
    report(
        "map the clusters and find the gaps",
        timed(|| (engine.cluster_map(), engine.gaps(seat.selection))),
    );
    let learn = |(inquiry, response): &Exchange| {
        let (inquiry, response) = (Inquiry { date: None, ..inquiry.clone() }, response.clone());
        let pair = Pair {
            id: PairId(0),
            inquiry,
            response,
            origin: Origin::Edited,
            use_until: None,
            needs_quotes: false,
        };
        timed(|| engine.learn(&[pair], LogPosition(0)))
    };
    report("learn one reply, median", median(asked.iter().take(LEARNED).map(learn)));
}

/// Tantivy alone, with its own tokeniser. Stop words are left out of the query, which makes it faster.
fn bare_query(corpus: &[Exchange], language: Language, asked: &[Exchange]) -> Duration {
    let mut schema = Schema::builder();
    let field = schema.add_text_field("text", TEXT);
    let index = tantivy::Index::create_in_ram(schema.build());
    let mut writer = index.writer_with_num_threads::<TantivyDocument>(1, 500_000_000).unwrap();
    for (inquiry, reply) in corpus {
        writer
            .add_document(
                tantivy::doc!(field => format!("{} {} {reply}", inquiry.subject, inquiry.text)),
            )
            .unwrap();
    }
    writer.commit().unwrap();
    let (searcher, mut tokeniser) =
        (index.reader().unwrap().searcher(), index.tokenizer_for_field(field).unwrap());
    let mut search = |inquiry: &Inquiry| {
        let mut terms = Vec::new();
        tokeniser.token_stream(&format!("{} {}", inquiry.subject, inquiry.text)).process(
            &mut |token| {
                terms.extend(
                    (!language.is_stop_word(key_of(&token.text)))
                        .then(|| tantivy::Term::from_field_text(field, &token.text)),
                );
            },
        );
        terms.sort();
        terms.dedup();
        searcher.search(
            &BooleanQuery::new_multiterms_query(terms),
            &TopDocs::with_limit(10).order_by_score(),
        )
    };
    median(asked.iter().take(500).map(|(inquiry, _)| timed(|| search(inquiry))))
}
