//! Fetching the sentence encoder, and what becomes of a desk's vectors.

#[path = "../../src/encoder/bert/small.rs"]
mod small;

use std::{
    fs,
    path::{Path, PathBuf},
};

use replydesk::{
    desk::Desk,
    encoder::{Bert, Embeddings, Encode, HubModel, Library, Source, cosine},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    fixture::{Fixture, PASSWORD_REPLY, PASSWORD_REQUEST},
    http::{Server, respond},
};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn small_model(folder: PathBuf) -> PathBuf {
    fs::create_dir_all(&folder).unwrap();
    small::publish_random(&folder, 1);
    folder
}

/// Serves the small model under every name, and sends the weights through `alter`.
fn hub(desk: &Fixture, alter: fn(&mut Vec<u8>)) -> Server {
    let folder = small_model(desk.home().join("hub"));
    Server::start(move |request, stream| {
        let name = request.path().splitn(6, '/').last().unwrap();
        let Ok(mut bytes) = fs::read(folder.join(name)) else {
            return respond(stream, "404 Not Found", "");
        };
        let checksum = Sha256::digest(&bytes);
        let head = format!("200 OK\r\nx-repo-commit: {COMMIT}\r\nx-linked-etag: \"{checksum:x}\"");
        if name == "model.safetensors" {
            alter(&mut bytes);
        }
        respond(stream, &head, bytes);
    })
}

/// Whether `encoder fetch` succeeded, and all that it printed.
fn fetch(desk: &Fixture, hub: &str) -> (bool, String) {
    let output = desk.command(&["encoder", "fetch"]).env("HF_ENDPOINT", hub).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn status(desk: &Fixture) -> Value {
    desk.json(&["status"]).remove(0)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect()
}

fn with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    files(folder).into_iter().filter(|file| file.extension() == Some(extension.as_ref())).collect()
}

fn with_folder_encoder() -> Fixture {
    let desk = Fixture::with_history();
    small_model(desk.desk().join("small"));
    desk.configure("learning.encoder = 'small'");
    desk
}

#[test]
fn only_fetch_downloads_and_only_once() {
    let desk = Fixture::with_history();
    desk.configure("learning.encoder = 'acme/small'");
    let hub = hub(&desk, |_| {});
    desk.command(&["train"]).env("HF_ENDPOINT", &hub.url).assert().success();
    assert!(hub.requests().is_empty());
    assert!(desk.ok(&["status"]).contains("matched by words; `replydesk encoder fetch`"));

    assert!(fetch(&desk, &hub.url).0);
    let requests = hub.requests();
    assert!(requests[1..].iter().all(|request| request.path().contains(COMMIT)));
    assert!(fetch(&desk, &hub.url).1.contains("already here"));
    assert_eq!(hub.requests().len(), requests.len());

    desk.ok(&["train"]);
    let status = status(&desk);
    assert_eq!(
        (&status["encoder"], &status["model"]["encoded_pairs"]),
        (&json!("acme/small"), &json!(240))
    );
}

#[test]
fn a_bad_download_is_refused_and_leaves_a_desk_that_works_by_words() {
    let desk = Fixture::with_history();
    let (cut, other) = (hub(&desk, |bytes| bytes.truncate(900)), hub(&desk, |_| {}));
    let busy = Server::start(|_, stream| respond(stream, "503 Service Unavailable", ""));
    let silent = Server::start(|_, _| {});
    for (encoder, hub, cause) in [
        ("auto", other.url.as_str(), "config.json that came has the wrong checksum"),
        ("acme/small", &cut.url, "model.safetensors that came has the wrong checksum"),
        ("auto", &busy.url, "503"),
        ("auto", &silent.url, "the connection to 127.0.0.1 failed"),
        ("auto", "mirror", "HF_ENDPOINT is not a URL"),
        ("none", &other.url, "nothing to fetch"),
        ("./absent", &other.url, "there is no folder"),
    ] {
        desk.configure(&format!("learning.encoder = '{encoder}'"));
        let (succeeded, said) = fetch(&desk, hub);
        assert!(!succeeded && said.contains(cause), "{said}");
        assert_eq!(status(&desk)["encoder"], Value::Null);
    }
    assert_eq!(files(&desk.home().join("cache")).len(), 1, "only the lock stays");
    let request = desk.lines("new.jsonl", &[json!({"request": PASSWORD_REQUEST})]);
    assert_eq!(desk.json(&["suggest", &request])[0]["reply"], PASSWORD_REPLY);
}

#[test]
fn doctor_finds_a_damaged_encoder_and_fetch_mends_it() {
    let desk = with_folder_encoder();
    assert!(desk.ok(&["doctor"]).contains("matched by meaning"));
    let file = with_extension(&desk.home().join("cache"), "encoder").remove(0);
    let mut bytes = fs::read(&file).unwrap();
    bytes[5_000] ^= 1;
    fs::write(file, bytes).unwrap();
    desk.fails(&["doctor"]);
    desk.ok(&["encoder", "fetch"]);
    desk.ok(&["doctor"]);
}

#[test]
fn seats_with_and_without_the_encoder_keep_their_own_models() {
    let desk = with_folder_encoder();
    let request = desk.lines("new.jsonl", &[json!({"request": PASSWORD_REQUEST})]);
    let colleague = desk.home().join("colleague");
    fs::create_dir_all(colleague.join("replydesk")).unwrap();
    let personal = fs::read_to_string(desk.personal_settings()).unwrap_or_default();
    let personal = format!("{personal}\n[learning]\nencoder = 'none'");
    fs::write(colleague.join("replydesk/config.toml"), personal).unwrap();
    let take_turns = || {
        desk.command(&["suggest", &request]).env("XDG_CONFIG_HOME", &colleague).assert().success();
        desk.ok(&["suggest", &request]);
        let models = with_extension(&desk.desk(), "model").into_iter();
        models.map(|file| (file.metadata().unwrap().modified().unwrap(), file)).collect::<Vec<_>>()
    };
    let models = take_turns();
    assert_eq!(models.len(), 2);
    assert_eq!(take_turns(), models);
}

#[test]
fn forgetting_a_customer_removes_their_vectors_even_from_a_seat_without_the_encoder() {
    let desk = with_folder_encoder();
    let secret = "My abcd card was stolen.";
    let pair = json!({"email": "ana@example.com", "request": secret, "response": "Call the bank."});
    desk.ok(&["import", &desk.lines("ana.jsonl", &[pair])]);
    desk.ok(&["train"]);
    let has_vector = |text| {
        let file = with_extension(&desk.home().join("cache"), "encoder").remove(0);
        Embeddings::open(Bert::open("", &file).unwrap(), &desk.desk().join("vectors")).has(text)
    };
    assert!(has_vector(secret) && has_vector("Call the bank."));
    desk.configure("learning.encoder = 'none'");
    desk.ok(&["forget", "ana@example.com", "--yes"]);
    assert!(!has_vector(secret) && !has_vector("Call the bank."));
    assert!(has_vector(PASSWORD_REQUEST));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_history_is_answered_by_words_while_its_newest_pairs_are_encoded_first() {
    let fixture = Fixture::on_sqlite();
    small_model(fixture.desk().join("small"));
    fixture.configure("learning.encoder = 'small'");
    // The file runs from the newest pair to the oldest.
    let pair = |n: i64| {
        let date = jiff::Timestamp::from_second(1_700_000_000 - n * 3_600).unwrap();
        let request = ["newest", "middle", "oldest"][usize::from(n > 0) + usize::from(n >= 3_000)];
        json!({"id": n.to_string(), "date": date, "request": request, "response": "Done."})
    };
    fixture.ok(&["import", &fixture.lines("all.jsonl", &(0..3_450).map(pair).collect::<Vec<_>>())]);
    let desk = Desk::open(&fixture.desk(), None, None).await.unwrap();
    let models = desk.with_encoders(Some(fixture.home().join("cache"))).models();
    assert_eq!(models.at_hand(&|_| {}).await.unwrap().0.pairs(), 3_450);
    for unencoded in [None, Some(450)] {
        assert_eq!(models.unencoded().await.unwrap(), unencoded);
        assert!(models.lacks_vectors().await.unwrap());
        models.encode_more(&|_, _| {}).await.unwrap();
    }
    assert!(!models.lacks_vectors().await.unwrap());
}

#[cfg(unix)]
mod in_a_terminal {
    use super::*;
    use crate::{pty::Pty, shift::on};

    fn start(desk: &Fixture, hub: &Server, words: &[&str]) -> Pty {
        desk.configure("learning.encoder = 'acme/small'");
        let mut command =
            portable_pty::CommandBuilder::new(assert_cmd::cargo::cargo_bin!("replydesk"));
        desk.environment().iter().for_each(|(name, value)| command.env(name, value));
        command.env("HF_ENDPOINT", &hub.url);
        command.args(words);
        Pty::start(command, 100, 24)
    }

    #[test]
    fn a_person_is_asked_once() {
        for (answer, encoder) in [("n\r", Value::Null), ("\r", json!("acme/small"))] {
            let desk = Fixture::with_history();
            let hub = hub(&desk, |_| {});
            let mut first = start(&desk, &hub, &["train"]);
            first.expect("Download acme/small from the model hub?");
            assert!(hub.requests().is_empty());
            first.send(answer);
            assert!(first.finish());
            assert!(start(&desk, &hub, &["train"]).finish());
            assert_eq!(status(&desk)["encoder"], encoder);
        }
    }

    #[test]
    fn the_screen_offers_the_encoder_and_suggests_meanwhile() {
        let desk = Fixture::with_history();
        desk.receive(&[("a@example.com", PASSWORD_REQUEST)]);
        let hub = hub(&desk, |_| {});
        let mut screen = start(&desk, &hub, &[]);
        screen.expect(PASSWORD_REPLY);
        screen.expect("M gets the encoder");
        assert!(hub.requests().is_empty());
        on(&mut screen, PASSWORD_REPLY, "M");
        let is_encoded = || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            status(&desk)["model"]["encoded_pairs"] == 240
        };
        assert!((0..600).any(|_| is_encoded()));
        screen.send("q");
        assert!(screen.finish());
    }
}

/// The expected cosines come from the published weights in 32-bit arithmetic.
#[tokio::test]
#[ignore = "downloads the real encoders"]
async fn the_real_encoders_agree_with_their_published_weights() {
    let library = Library::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("encoders"));
    let texts = [
        "I can't get into my account.",
        "My login fails with a wrong password.",
        "When will the parcel be delivered?",
        "Ich komme nicht mehr in mein Konto.",
        "Quando sarà consegnato il pacco?",
    ];
    for (model, expected) in [
        (HubModel::ENGLISH, [0.558, 0.001, 0.089, 0.085]),
        (HubModel::MULTILINGUAL, [0.627, -0.042, 0.85, 0.774]),
    ] {
        let source = Source::Hub(model);
        library.fetch(&source, &|_, _| {}).await.unwrap();
        let bert = library.open(&source).unwrap().unwrap();
        assert_eq!(bert.dimensions(), 384);
        let vectors = Embeddings::in_memory(bert).embed(&texts).unwrap();
        for ((a, b), expected) in [(0, 1), (0, 2), (0, 3), (2, 4)].into_iter().zip(expected) {
            let found = cosine(&vectors[a], &vectors[b]);
            assert!((found - expected).abs() < 0.025, "{source:?} {a} {b}: {found}");
        }
    }
}
