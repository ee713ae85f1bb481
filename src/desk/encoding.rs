//! Which sentence encoder a seat uses, and giving the desk's history its vectors.
//!
//! Vectors are a cache in the desk's folder, as models are. The database knows nothing of them, so
//! seats with different encoders, or with none, can share it.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use serde::Serialize;

use super::{DeskError, Result, at_path, create_private_folder, lock, open_shared, try_lock};
use crate::{
    encoder::{
        Downloaded, Embeddings, EncoderError, HubModel, Library, Source, reply_text, request_text,
    },
    records::{LogPosition, Pair},
    store::Store,
    suggest::ModelError,
    text::{Language, Worded},
};

/// The file in a desk's folder that names the usual encoder which suits its history.
const SUITED: &str = "encoder";
/// The history's language is told from so many runs of so many pairs.
const SAMPLE_RUNS: i64 = 8;
const SAMPLE_RUN: i64 = 60;
/// The share of requests in other languages from which an English desk takes the multilingual
/// encoder. It goes back only under half of that, since each change encodes the history again.
const FOREIGN_SHARE: f32 = 0.1;
/// Pairs are read and encoded this many at a time.
const PAIRS_PER_STEP: usize = 128;

/// Told how many pairs have their vectors, and how many there are.
pub type Encoded<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What a seat matches requests by.
#[derive(Clone, Debug)]
pub enum Encoder {
    /// By meaning.
    Ready(Arc<Embeddings>),
    /// By words, as the settings ask.
    Off,
    /// By words, until the encoder has been downloaded.
    NotFetched,
    /// By words, because the encoder cannot be used.
    Unusable(EncoderError),
}

/// What [`Encoding::fetch`] did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fetched {
    /// The encoder's name.
    pub encoder: String,
    /// Whether it was not there before.
    pub fetched: bool,
}

/// The user's encoders, and the one that this process has open.
#[derive(Debug)]
pub(super) struct Encoders {
    library: Library,
    open: Mutex<Option<(Source, Arc<Embeddings>)>>,
}

impl Encoders {
    pub fn new(folder: PathBuf) -> Self {
        Self { library: Library::new(folder), open: Mutex::default() }
    }
}

/// A desk's sentence encoder, and its vectors.
#[derive(Clone, Debug)]
pub struct Encoding {
    pub(super) store: Store,
    pub(super) desk_folder: PathBuf,
    /// The setting `learning.encoder`.
    pub(super) choice: String,
    pub(super) encoders: Option<Arc<Encoders>>,
}

impl Encoding {
    /// What this seat matches requests by. It downloads nothing, and loads no weights.
    pub async fn encoder(&self) -> Result<Encoder> {
        let Some(Encoders { library, open }) = self.encoders.as_deref() else {
            return Ok(Encoder::Off);
        };
        let usual = [HubModel::ENGLISH, HubModel::MULTILINGUAL];
        if self.choice == "auto" && !usual.iter().any(|model| library.has(model)) {
            return Ok(Encoder::NotFetched);
        }
        let Some(source) = self.source().await? else { return Ok(Encoder::Off) };
        let mut open = open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, embeddings)) = open.as_ref().filter(|(opened, _)| *opened == source) {
            return Ok(Encoder::Ready(Arc::clone(embeddings)));
        }
        Ok(match library.open(&source) {
            Ok(Some(bert)) => {
                let embeddings = Arc::new(Embeddings::open(bert, &self.vectors_folder()));
                *open = Some((source, Arc::clone(&embeddings)));
                Encoder::Ready(embeddings)
            }
            Ok(None) => Encoder::NotFetched,
            Err(error) => Encoder::Unusable(error),
        })
    }

    pub(super) async fn embeddings(&self) -> Result<Option<Arc<Embeddings>>> {
        Ok(match self.encoder().await? {
            Encoder::Ready(embeddings) => Some(embeddings),
            _ => None,
        })
    }

    /// As [`Encoding::embeddings`], after a new look at the history's language.
    pub(super) async fn embeddings_afresh(&self) -> Result<Option<Arc<Embeddings>>> {
        self.reconsider().await?;
        self.embeddings().await
    }

    /// Downloads the encoder that suits the desk, unless it is there and sound.
    pub async fn fetch(&self, progress: Downloaded<'_>) -> Result<Fetched> {
        self.reconsider().await?;
        let (Some(source), Some(encoders)) = (self.source().await?, &self.encoders) else {
            return Err(EncoderError::Off.into());
        };
        let fetched = encoders.library.fetch(&source, progress).await?;
        if fetched {
            encoders.open.lock().unwrap_or_else(PoisonError::into_inner).take();
        }
        Ok(Fetched { encoder: source.name(), fetched })
    }

    /// The model to offer, if the desk has a history that it suits and this user has neither got
    /// it nor been offered it. The caller must put the question, for it is given only once.
    pub async fn offer(&self) -> Result<Option<HubModel>> {
        let Some(encoders) = &self.encoders else { return Ok(None) };
        if self.store.log_head().await?.position == LogPosition(0) {
            return Ok(None);
        }
        let Some(Source::Hub(model)) = self.source().await? else { return Ok(None) };
        Ok((!encoders.library.has(&model) && encoders.library.offer(&model)).then_some(model))
    }

    async fn source(&self) -> Result<Option<Source>> {
        let folder = self.desk_folder.join(&self.choice);
        Ok(Some(match (self.choice.as_str(), self.suited()) {
            ("none", _) => return Ok(None),
            ("auto", Some(suited)) => Source::Hub(suited),
            ("auto", None) => Source::Hub(self.find_suited().await?),
            _ if folder.is_dir() => Source::Folder(folder),
            (name, _) => HubModel::named(name).map_or(Source::Folder(folder), Source::Hub),
        }))
    }

    /// Looks at the history's language again, as after an import.
    pub async fn reconsider(&self) -> Result<()> {
        if self.choice == "auto" && self.encoders.is_some() {
            self.find_suited().await?;
        }
        Ok(())
    }

    fn suited(&self) -> Option<HubModel> {
        let name = fs::read_to_string(self.desk_folder.join(SUITED)).ok()?;
        [HubModel::ENGLISH, HubModel::MULTILINGUAL].into_iter().find(|usual| usual.name() == name)
    }

    async fn find_suited(&self) -> Result<HubModel> {
        let (head, before) = (self.store.log_head().await?.position.0, self.suited());
        let mut sample = Vec::new();
        let stride = (head / SAMPLE_RUNS).max(SAMPLE_RUN);
        for end in (1..=head).rev().step_by(stride as usize) {
            let run = self.store.logged_pairs(LogPosition(end - SAMPLE_RUN), LogPosition(end));
            sample.extend(run.await?);
        }
        if sample.is_empty() {
            return Ok(before.unwrap_or(HubModel::ENGLISH));
        }
        let suited = suited_to(&sample, before.as_ref());
        if before.as_ref() != Some(&suited) {
            let path = self.desk_folder.join(SUITED);
            let mut file = open_shared(&path)?;
            at_path(
                &path,
                file.set_len(0).and_then(|()| file.write_all(suited.name().as_bytes())),
            )?;
        }
        Ok(suited)
    }

    /// Gives the newest `most` pairs their vectors, newest first, on the current thread pool.
    pub(super) async fn encode(
        &self,
        embeddings: &Embeddings,
        most: usize,
        pool: Option<&rayon::ThreadPool>,
        progress: Encoded<'_>,
    ) -> Result<()> {
        let mut removal = self.store.last_removal().await?;
        let ids = self.store.pair_ids_newest_first().await?;
        let mut done = 0;
        for step in ids[..most.min(ids.len())].chunks(PAIRS_PER_STEP) {
            let pairs = self.store.pairs(step).await?;
            let encode = || encode_pairs(embeddings, &pairs);
            pool.map_or_else(encode, |pool| pool.install(encode))?;
            // A customer may have been erased while their text was in the encoder.
            if removal != self.store.last_removal().await? {
                removal = self.store.last_removal().await?;
                self.drop_erased().await?;
            }
            done += step.len();
            progress(done, ids.len());
        }
        Ok(())
    }

    /// Keeps only the vectors of the pairs that the desk still has, whichever encoder made them.
    pub(super) async fn drop_erased(&self) -> Result<()> {
        let folder = self.vectors_folder();
        if folder.exists() {
            let pairs = self.store.logged_pairs(LogPosition(0), LogPosition(i64::MAX)).await?;
            Embeddings::retain(&folder, pairs.iter().flat_map(texts))?;
        }
        Ok(())
    }

    /// Waits for the turn at a long encoding, so that two processes do not do the same work.
    pub(super) fn lock(&self) -> Result<File> {
        lock(&lock_file(&self.vectors_folder())?)
    }

    /// Whether some process is at a long encoding.
    pub fn is_running(&self) -> Result<bool> {
        Ok(try_lock(&lock_file(&self.vectors_folder())?)?.is_none())
    }

    fn vectors_folder(&self) -> PathBuf {
        self.desk_folder.join("vectors")
    }
}

impl From<EncoderError> for DeskError {
    fn from(error: EncoderError) -> Self {
        ModelError::from(error).into()
    }
}

fn lock_file(folder: &Path) -> Result<PathBuf> {
    create_private_folder(folder)?;
    Ok(folder.join("encoding.lock"))
}

fn texts(pair: &Pair) -> [String; 2] {
    [request_text(&pair.inquiry), reply_text(pair).to_owned()]
}

/// Whether both of a pair's texts have their vectors.
pub(super) fn is_encoded(embeddings: &Embeddings, pair: &Pair) -> bool {
    embeddings.has(reply_text(pair)) && embeddings.has(&request_text(&pair.inquiry))
}

pub(super) fn encode_pairs<'a>(
    embeddings: &Embeddings,
    pairs: impl IntoIterator<Item = &'a Pair>,
) -> Result<(), EncoderError> {
    let texts: Vec<_> = pairs.into_iter().flat_map(texts).collect();
    embeddings.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>()).map(drop)
}

fn suited_to(sample: &[Pair], before: Option<&HubModel>) -> HubModel {
    let replies = Language::of_corpus(sample.iter().map(reply_text));
    let is_foreign = |pair: &&Pair| {
        let language = Language::ENGLISH.of_text(&Worded::new(&pair.inquiry.text));
        language.is_some_and(|language| language != Language::ENGLISH)
    };
    let foreign = sample.iter().filter(is_foreign).count() as f32 / sample.len() as f32;
    let limit = FOREIGN_SHARE / if before == Some(&HubModel::MULTILINGUAL) { 2.0 } else { 1.0 };
    match replies == Language::ENGLISH && foreign < limit {
        true => HubModel::ENGLISH,
        false => HubModel::MULTILINGUAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::{Inquiry, Origin, PairId};

    const ENGLISH: &str = "I have not been able to log in since the update, and it is urgent.";
    const ITALIAN: &str = "Non riesco ad accedere al mio conto e non ho ricevuto il codice.";

    fn history(italian_requests: usize, response: &str) -> Vec<Pair> {
        let pair = |at| Pair {
            id: PairId(0),
            inquiry: Inquiry {
                text: if at < italian_requests { ITALIAN } else { ENGLISH }.into(),
                ..Inquiry::default()
            },
            response: response.into(),
            origin: Origin::Imported,
            use_until: None,
            needs_quotes: false,
        };
        (0..100).map(pair).collect()
    }

    #[test]
    fn a_desk_takes_the_multilingual_encoder_if_it_or_enough_customers_write_otherwise() {
        assert_eq!(suited_to(&history(7, ENGLISH), None), HubModel::ENGLISH);
        assert_eq!(suited_to(&history(12, ENGLISH), None), HubModel::MULTILINGUAL);
        assert_eq!(suited_to(&history(0, ITALIAN), None), HubModel::MULTILINGUAL);
        let before = Some(&HubModel::MULTILINGUAL);
        assert_eq!(suited_to(&history(7, ENGLISH), before), HubModel::MULTILINGUAL);
        assert_eq!(suited_to(&history(2, ENGLISH), before), HubModel::ENGLISH);
    }
}
