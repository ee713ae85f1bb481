//! How fast a desk trains and answers, through the command line and through the library.
//!
//! `cargo bench --bench engine -- [PAIRS.jsonl] [TIMES] [--keep=DIR]`. Without a file it uses the
//! demo's generator. `TIMES` makes the history that many times as long, with varied pairs.

#[path = "support/process.rs"]
mod process;

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use replydesk::{
    demo,
    import::{Record, jsonl},
    records::{Inquiry, LogPosition, Origin, Pair, PairId},
    suggest::{Engine, Seat, Training},
    text::{Language, key_of},
};
use serde_json::json;
use tantivy::{
    TantivyDocument,
    collector::TopDocs,
    query::BooleanQuery,
    schema::{Schema, TEXT},
};

type Exchange = (Inquiry, String);

const ASKED: usize = 2_000;
const LEARNED: usize = 200;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let times = words.iter().find_map(|word| word.parse().ok()).unwrap_or(1);
    let corpus = words
        .iter()
        .find(|word| word.ends_with(".jsonl"))
        .map_or_else(|| demo::history_of(10_000, 1, Timestamp::now()), |path| read(path));
    let temporary = tempfile::tempdir().unwrap();
    let folder = words
        .iter()
        .find_map(|word| word.strip_prefix("--keep="))
        .map_or(temporary.path().to_owned(), PathBuf::from);
    fs::create_dir_all(&folder).unwrap();

    let mut random = SmallRng::seed_from_u64(1);
    let history = corpus.iter().enumerate().flat_map(|(at, real)| {
        let more: Vec<_> = (1..times).map(|_| vary(&corpus, at, &mut random)).collect();
        more.into_iter().chain([real.clone()])
    });
    let history_file = write(&folder.join("history.jsonl"), history);
    // Asked requests are new too, so that none finds itself.
    let asked: Vec<Exchange> = (0..ASKED)
        .map(|_| vary(&corpus, random.random_range(0..corpus.len()), &mut random))
        .collect();
    println!("{} pairs", corpus.len() * times);

    let desk = folder.join("desk");
    command_line(&desk, &history_file, &asked, &folder);
    library(&desk, &asked, (times == 1).then_some(&corpus));
}

fn read(path: &str) -> Vec<Exchange> {
    let exchange = |record| match record {
        Record::Pair { request, reply, .. } => Some((request.content, reply.content.text)),
        _ => None,
    };
    jsonl::read(File::open(path).unwrap(), path).flatten().filter_map(exchange).collect()
}

fn write(path: &Path, exchanges: impl Iterator<Item = Exchange>) -> String {
    let mut out = BufWriter::new(File::create(path).unwrap());
    for (Inquiry { source_id, date, customer, subject, text, .. }, reply) in exchanges {
        let pair = json!({"id": source_id, "date": date, "customer": customer, "subject": subject, "request": text, "response": reply});
        writeln!(out, "{pair}").unwrap();
    }
    path.display().to_string()
}

/// A new pair like the one `at`: half of each text is a nearby pair's, and a few words are respelled.
fn vary(corpus: &[Exchange], at: usize, random: &mut SmallRng) -> Exchange {
    let (own, other) = (&corpus[at], &corpus[(at + random.random_range(1..200)) % corpus.len()]);
    let mut splice = |first: &str, second: &str| {
        let [first, second] =
            [first, second].map(|text| text.split_inclusive(". ").collect::<Vec<_>>());
        let text = [
            first[..first.len().div_ceil(2)].concat(),
            second[second.len().div_ceil(2)..].concat(),
        ]
        .join(" ");
        let respell = |word: &str| match word.len() > 3 && random.random_bool(0.03) {
            true => format!("{}{word}", random.random_range('a'..='z')),
            false => word.to_owned(),
        };
        text.split(' ').map(respell).collect::<Vec<_>>().join(" ")
    };
    let (text, reply) = (splice(&own.0.text, &other.0.text), splice(&own.1, &other.1));
    (Inquiry { source_id: Some(random.random::<u64>().to_string()), text, ..own.0.clone() }, reply)
}

fn report(what: &str, time: Duration) {
    println!("{what:<46} {:>10.2} ms", time.as_secs_f64() * 1e3);
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2]
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

fn command_line(desk: &Path, history: &str, asked: &[Exchange], folder: &Path) {
    report("import", process::run(desk, &["import", history]).time);
    let training = process::run(desk, &["train"]);
    report(&format!("train, peak memory {} MiB", training.peak.unwrap_or(0) >> 20), training.time);
    let all = write(&folder.join("asked.jsonl"), asked.iter().cloned());
    let batch = process::run(desk, &["suggest", "--json", &all]);
    assert_eq!(batch.output.iter().filter(|&&byte| byte == b'\n').count(), ASKED);
    report(&format!("suggest, {ASKED} requests"), batch.time);
    let one = write(&folder.join("one.jsonl"), asked.iter().take(1).cloned());
    let first_suggestion =
        || median((0..9).map(|_| process::run(desk, &["suggest", "--json", &one]).time));
    report("start to first suggestion", first_suggestion());
    let undated = asked
        .iter()
        .take(LEARNED)
        .map(|(inquiry, reply)| (Inquiry { date: None, ..inquiry.clone() }, reply.clone()));
    process::run(desk, &["import", &write(&folder.join("tail.jsonl"), undated)]);
    report(&format!("the same, {LEARNED} pairs after training"), first_suggestion());
}

fn library(desk: &Path, asked: &[Exchange], corpus: Option<&Vec<Exchange>>) {
    let files = fs::read_dir(desk.join("models")).unwrap().map(|entry| entry.unwrap().path());
    let file =
        files.into_iter().find(|path| path.extension().is_some_and(|it| it == "model")).unwrap();
    let open = || Engine::open(&file, &Training::default()).unwrap();
    report(
        &format!("open the model, {} MiB", file.metadata().unwrap().len() >> 20),
        median((0..5).map(|_| timed(open))),
    );
    let (mut engine, seat) = (open(), Seat::default());
    let each = |work: &dyn Fn(&Inquiry)| {
        median(asked.iter().take(500).map(|(inquiry, _)| timed(|| work(inquiry))))
    };
    report("one warm suggestion, median", each(&|inquiry| drop(engine.suggest(inquiry, &seat))));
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
    let huge = Inquiry {
        text: asked
            .iter()
            .map(|it| it.0.text.as_str())
            .cycle()
            .flat_map(str::chars)
            .take(1 << 20)
            .collect(),
        ..Inquiry::default()
    };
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
