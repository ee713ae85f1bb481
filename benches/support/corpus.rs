//! The pairs that a benchmark runs on, as its command line names them.
//!
//! `PAIRS.jsonl` is any export; without it the demo's generator is used. A number makes the history
//! that many times as long, with varied pairs. `--keep=DIR` leaves the desk there.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::PathBuf,
};

use jiff::Timestamp;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use replydesk::{
    demo,
    import::{Record, jsonl},
    records::Inquiry,
};
use serde_json::json;
use tempfile::TempDir;

pub type Exchange = (Inquiry, String);

pub struct Corpus {
    pub pairs: Vec<Exchange>,
    pub times: usize,
    pub folder: PathBuf,
    random: SmallRng,
    _temporary: TempDir,
}

impl Corpus {
    pub fn from_arguments() -> Self {
        let words: Vec<String> = std::env::args().skip(1).collect();
        let temporary = tempfile::tempdir().unwrap();
        let kept = words.iter().find_map(|word| word.strip_prefix("--keep="));
        let folder = kept.map_or(temporary.path().to_owned(), PathBuf::from);
        fs::create_dir_all(&folder).unwrap();
        let file = words.iter().find(|word| word.ends_with(".jsonl"));
        Self {
            pairs: file
                .map_or_else(|| demo::history_of(10_000, 1, Timestamp::now()), |it| read(it)),
            times: words.iter().find_map(|word| word.parse().ok()).unwrap_or(1),
            folder,
            random: SmallRng::seed_from_u64(1),
            _temporary: temporary,
        }
    }

    /// Writes the whole history, and returns its path.
    pub fn write_history(&mut self) -> String {
        let (pairs, times, mut random) = (&self.pairs, self.times, self.random.clone());
        let history = pairs.iter().enumerate().flat_map(|(at, real)| {
            let more: Vec<_> = (1..times).map(|_| vary(pairs, at, &mut random)).collect();
            more.into_iter().chain([real.clone()])
        });
        let path = self.write("history.jsonl", history);
        self.random = random;
        println!("{} pairs", pairs.len() * times);
        path
    }

    /// Pairs that are not in the history, so that no request finds itself.
    pub fn new_pairs(&mut self, count: usize) -> Vec<Exchange> {
        let Self { pairs, random, .. } = self;
        (0..count).map(|_| vary(pairs, random.random_range(0..pairs.len()), random)).collect()
    }

    /// Writes pairs to a file in the folder, and returns its path.
    pub fn write(&self, name: &str, exchanges: impl IntoIterator<Item = Exchange>) -> String {
        let path = self.folder.join(name);
        let mut out = BufWriter::new(File::create(&path).unwrap());
        for (Inquiry { source_id, date, customer, email, subject, text, .. }, reply) in exchanges {
            let pair = json!({
                "id": source_id, "date": date, "customer": customer, "email": email,
                "subject": subject, "request": text, "response": reply,
            });
            writeln!(out, "{pair}").unwrap();
        }
        path.display().to_string()
    }
}

/// A request of 1 MB, made of these.
pub fn huge_request(exchanges: &[Exchange]) -> Inquiry {
    let texts = exchanges.iter().map(|(inquiry, _)| inquiry.text.as_str()).cycle();
    Inquiry { text: texts.flat_map(str::chars).take(1 << 20).collect(), ..Inquiry::default() }
}

fn read(path: &str) -> Vec<Exchange> {
    let exchange = |record| match record {
        Record::Pair { request, reply, .. } => Some((request.content, reply.content.text)),
        _ => None,
    };
    jsonl::read(File::open(path).unwrap(), path).flatten().filter_map(exchange).collect()
}

/// A new pair like the one `at`: half of each text is a nearby pair's, and a few words are respelled.
fn vary(corpus: &[Exchange], at: usize, random: &mut SmallRng) -> Exchange {
    let (own, other) = (&corpus[at], &corpus[(at + random.random_range(1..200)) % corpus.len()]);
    let mut splice = |first: &str, second: &str| {
        let [first, second] =
            [first, second].map(|text| text.split_inclusive(". ").collect::<Vec<_>>());
        let halves = [&first[..first.len().div_ceil(2)], &second[second.len().div_ceil(2)..]];
        let respell = |word: &str| match word.len() > 3 && random.random_bool(0.03) {
            true => format!("{}{word}", random.random_range('a'..='z')),
            false => word.to_owned(),
        };
        halves.map(<[_]>::concat).join(" ").split(' ').map(respell).collect::<Vec<_>>().join(" ")
    };
    let (text, reply) = (splice(&own.0.text, &other.0.text), splice(&own.1, &other.1));
    (Inquiry { source_id: Some(random.random::<u64>().to_string()), text, ..own.0.clone() }, reply)
}
