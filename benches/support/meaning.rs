//! The encoder that a benchmark's desk uses.

use std::{path::Path, sync::Arc};

use replydesk::{
    desk::{Desk, Encoder},
    encoder::{self, Embeddings, Encode, HashedWords},
};

/// The encoder that suits the desk, which must have been fetched.
pub fn encoder_of(desk: &Path) -> Arc<Embeddings> {
    on_desk(desk, async |desk| match desk.encoding().encoder().await.unwrap() {
        Encoder::Ready(embeddings) => embeddings,
        other => panic!("there is no encoder: {other:?}"),
    })
}

/// Gives a made-up history vectors that are made from its words, since encoding a million pairs
/// takes hours. They cost as much to store, fit and search as real ones.
pub fn stand_in_for(real: Arc<Embeddings>, desk: &Path) {
    let pairs = on_desk(desk, async |desk| desk.pairs().await.unwrap());
    let embeddings = Embeddings::open(StandIn(real), &desk.join("vectors"));
    for pairs in pairs.chunks(10_000) {
        let requests: Vec<_> = pairs.iter().map(|it| encoder::request_text(&it.inquiry)).collect();
        let texts =
            requests.iter().map(String::as_str).chain(pairs.iter().map(encoder::reply_text));
        embeddings.embed(&texts.collect::<Vec<_>>()).unwrap();
    }
}

fn on_desk<T>(folder: &Path, work: impl AsyncFnOnce(&Desk) -> T) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let desk = Desk::open(folder, None, None).await.unwrap();
        let desk = desk.with_encoders(Desk::encoders_folder());
        let done = work(&desk).await;
        desk.close().await;
        done
    })
}

#[derive(Debug)]
struct StandIn(Arc<Embeddings>);

impl Encode for StandIn {
    fn id(&self) -> u64 {
        self.0.id()
    }

    fn name(&self) -> &str {
        "stand-in"
    }

    fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    fn encode(&self, texts: &[&str]) -> encoder::Result<Vec<Vec<f32>>> {
        let openings: Vec<_> = texts.iter().map(|it| &it[..it.floor_char_boundary(120)]).collect();
        let widen = |vector: Vec<f32>| vector.into_iter().cycle().take(self.dimensions()).collect();
        Ok(HashedWords.encode(&openings)?.into_iter().map(widen).collect())
    }
}
