//! What the choice of replies rests on. Each request is answered by an engine that has not seen it.
//!
//! `cargo bench --bench quality -- PAIRS.jsonl [--encoder=FILE] [--drafts=BACK]`
//!
//! With `--drafts`, it learns all but the last BACK pairs and prints the drafts for the next 200
//! requests, which `fit_usefulness.py` reads. Without, it shows what the meta-learner's clusters add.
//! FILE is a fetched encoder, and its vectors are kept beside it.

use std::{fs, path::Path, sync::Arc};

use replydesk::{
    encoder::{self, Bert, Embeddings},
    evaluate::{Protocol, evaluate},
    records::{Inquiry, LogPosition, Origin, Pair, PairId},
    suggest::{Engine, Policy, Seat, Training},
};
use serde_json::{Value, json};

const ASKED: usize = 200;

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let option = |name| words.iter().find_map(|word| word.strip_prefix(name));
    let Some(file) = words.iter().find(|word| word.ends_with(".jsonl")) else {
        return eprintln!("name a file of pairs, in date order");
    };
    let pairs: Vec<Pair> = (1..).zip(fs::read_to_string(file).unwrap().lines()).map(pair).collect();
    let embeddings = option("--encoder=").map(|file| encode_all(Path::new(file), &pairs));
    let (training, seat) = (Training { embeddings, ..Training::default() }, Seat::default());

    if let Some(back) = option("--drafts=") {
        let (history, later) = pairs.split_at(pairs.len() - back.parse::<usize>().unwrap());
        let engine = Engine::train(history, LogPosition(0), &training, &|_| ()).unwrap();
        for Pair { inquiry, .. } in later.iter().take(ASKED) {
            let (drafts, context) = engine.drafts(inquiry, &seat).unwrap();
            println!(
                "{}",
                json!({"case": inquiry.source_id, "drafts": drafts, "context": context})
            );
        }
    } else {
        for (clusters, policy) in [(true, Policy::TUNED), (false, Policy::TUNED.without_clusters())]
        {
            let training = Training { policy, ..training.clone() };
            let report = evaluate(pairs.clone(), Protocol::Folds, &training, &seat, &|_, _| ());
            println!("{}", json!({"clusters": clusters, "report": report.unwrap()}));
        }
    }
}

fn pair((id, line): (i64, &str)) -> Pair {
    let row: Value = serde_json::from_str(line).unwrap();
    let field = |name| row[name].as_str().map(str::to_owned);
    let inquiry = Inquiry {
        source_id: field("id"),
        customer: field("customer"),
        subject: field("subject").unwrap_or_default(),
        text: field("request").unwrap(),
        ..Inquiry::default()
    };
    let (response, origin) = (field("response").unwrap(), Origin::Imported);
    Pair { id: PairId(id), inquiry, response, origin, use_until: None, needs_quotes: false }
}

fn encode_all(file: &Path, pairs: &[Pair]) -> Arc<Embeddings> {
    let embeddings =
        Embeddings::open(Bert::open("encoder", file).unwrap(), &file.with_extension("vectors"));
    let requests: Vec<_> = pairs.iter().map(|pair| encoder::request_text(&pair.inquiry)).collect();
    let texts = requests.iter().map(String::as_str).chain(pairs.iter().map(encoder::reply_text));
    embeddings.embed(&texts.collect::<Vec<_>>()).unwrap();
    Arc::new(embeddings)
}
